"""The baseline's file. It is sorted and has a line for each step, so that it diffs and merges well."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct, ValidationError, convert

from derivations.running.baseline.entries import CHECKED, UNCHECKED, Entry
from derivations.running.files import write_atomically
from derivations.running.outcome import EXCUSABLE, UsageError

DEFAULT_NAME = "derivations-baseline.json"
VERSION = 2

_Name = Annotated[str, Meta(pattern=r"^[^\x00]+$")]


class Baseline(Struct, frozen=True):
    path: Path
    entries: list[Entry] = []
    found_by: dict[str, list[str]] = {}  # for each file, the groups that held it

    def name(self, path: str | Path) -> str:
        """What the baseline calls a file or a group."""
        return Path(os.path.relpath(os.path.realpath(path), self.path.parent.resolve())).as_posix()

    def locate(self, name: str) -> str:
        """The path, from the current folder, of a file that the baseline names."""
        return os.path.relpath(self.path.parent.resolve() / name)


class _Accepted(Struct, frozen=True):
    file: _Name
    step: str
    verdict: str
    reason: str | None = None
    meaning: str = ""


class _Document(Struct, frozen=True):
    found_by: list[_Name] = []
    checked: list[str] = []
    unchecked: list[str] = []


class _Content(Struct, frozen=True):
    """Version 1 is this without `files`, and without the reason and the meaning of a step."""

    version: int
    steps: list[_Accepted]
    files: dict[_Name, _Document] = {}


def default(folder: Path, creating: bool = False) -> Path | None:
    """The nearest baseline from `folder` up to the root of its repository, or else a new one in `folder`."""
    for parent in (folder, *folder.parents):
        if os.path.lexists(parent / DEFAULT_NAME):
            return parent / DEFAULT_NAME
        if os.path.exists(parent / ".git"):
            break
    return folder / DEFAULT_NAME if creating else None


def load(path: Path) -> Baseline:
    content = _content(path)
    entries = [Entry(row.file, row.step, row.verdict, row.reason, row.meaning) for row in content.steps]
    for entry in entries:
        if not entry.accepted:
            allowed = f"{', '.join(EXCUSABLE[:-1])} and {EXCUSABLE[-1]}"
            raise UsageError(f"the baseline {path} may accept only {allowed} steps; {entry.step} is {entry.verdict}")
    for file, document in content.files.items():
        entries += (Entry(file, step, CHECKED) for step in document.checked)
        entries += (Entry(file, step, UNCHECKED) for step in document.unchecked)
    return Baseline(path, entries, {file: document.found_by for file, document in content.files.items()})


def _content(path: Path) -> _Content:
    try:
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise UsageError(f"cannot read the baseline {path}: {error.strerror}; --update-baseline writes one") from error
    except (ValueError, RecursionError) as error:
        advice = "after a merge conflict, keep either side and run --update-baseline"
        raise UsageError(f"the baseline {path} is not JSON: {error}; {advice}") from error
    match data:
        case {"version": version} if version not in (1, VERSION):
            raise UsageError(f"the baseline {path} has version {version}, and this release reads up to {VERSION}")
    try:
        return convert(data, _Content)
    except ValidationError as error:
        raise UsageError(f"{path} is not a baseline: {error}") from error


def save(baseline: Baseline) -> None:
    steps = defaultdict(list)
    for entry in baseline.entries:
        steps[entry.file, entry.verdict].append(_json(entry.step))

    def document(file: str) -> str:
        lists = (f'"{key}": {_block("[]", sorted(steps[file, key]))}' for key in (CHECKED, UNCHECKED))
        return f"{_json(file)}: " + _block("{}", [f'"found_by": {_json(sorted(baseline.found_by[file]))}', *lists])

    accepted = (entry._asdict().items() for entry in baseline.entries if entry.accepted)
    rows = sorted(_json({key: value for key, value in row if value or key == "step"}) for row in accepted)
    files = map(document, sorted(baseline.found_by.keys() & {entry.file for entry in baseline.entries}))
    parts = [f'"version": {VERSION}', f'"steps": {_block("[]", rows)}', f'"files": {_block("{}", files)}']
    try:
        write_atomically(baseline.path, f"{_block('{}', parts)}\n".encode(errors="backslashreplace"))
    except OSError as error:
        raise UsageError(f"cannot write the baseline {baseline.path}: {error.strerror}") from error


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _block(brackets: str, items: Iterable[str]) -> str:
    body = ",".join(f"\n{item}" for item in items).replace("\n", "\n  ")
    return f"{brackets[0]}{body}\n{brackets[1]}" if body else brackets

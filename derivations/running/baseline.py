"""The `suspect` and `open` steps that a project has accepted for now.

An entry is a file, a verdict and the step as written. It excuses one step, wherever in the file that moves.
"""

import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from derivations.results import Result
from derivations.running.files import write_atomically
from derivations.running.outcome import UsageError, excusable

DEFAULT_NAME = "derivations-baseline.json"
VERSION = 1


class Entry(NamedTuple):
    file: str  # from the baseline's folder, with forward slashes
    step: str
    verdict: str


def default(folder: Path, creating: bool = False) -> Path | None:
    """The nearest baseline from `folder` up to the root of its repository, or else a new one in `folder`."""
    for parent in (folder, *folder.parents):
        if (parent / DEFAULT_NAME).exists():
            return parent / DEFAULT_NAME
        if (parent / ".git").exists():
            break
    return folder / DEFAULT_NAME if creating else None


def held(path: Path, results: Sequence[Result]) -> set[int]:
    """The positions of the results that the baseline holds. A step accepted as `suspect` may become `open`."""
    unused, positions = Counter(load(path)), set()
    for position, result in enumerate(results):
        if excusable(result):
            entry = _entry(path, result)
            if match := next(filter(unused.get, (entry, entry._replace(verdict="suspect"))), None):
                unused[match] -= 1
                positions.add(position)
    return positions


def update(path: Path, results: Sequence[Result], files: Iterable[str]) -> None:
    """Replace the entries of `files`, and keep those of the other files that still exist."""
    checked = {_relative(path, file) for file in files}
    old = load(path) if path.exists() else []
    entries = [entry for entry in old if entry.file not in checked and os.path.exists(path.parent / entry.file)]
    entries += [entry for result in results if excusable(result) and (entry := _entry(path, result)).file in checked]
    rows = ",".join(f"\n    {json.dumps(entry._asdict(), ensure_ascii=False)}" for entry in sorted(entries))
    text = f'{{\n  "version": {VERSION},\n  "steps": [{rows}\n  ]\n}}\n'
    try:
        write_atomically(path, text.encode(errors="backslashreplace"))
    except OSError as error:
        raise UsageError(f"cannot write the baseline {path}: {error.strerror}") from error


def _entry(path: Path, result: Result) -> Entry:
    return Entry(_relative(path, result.place.file), " ".join(result.written.split()), result.verdict)


def _relative(path: Path, file: str) -> str:
    return Path(os.path.relpath(os.path.realpath(file), path.parent.resolve())).as_posix()


def load(path: Path) -> list[Entry]:
    try:
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise UsageError(f"cannot read the baseline {path}: {error.strerror}; --update-baseline writes one") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"the baseline {path} is not JSON: {error}") from error
    match data:
        case {"version": version} if version != VERSION:
            raise UsageError(f"the baseline {path} has version {version}, and this release reads version {VERSION}")
        case {"version": _, "steps": list(rows)}:
            return [_parsed(path, row) for row in rows]
    raise UsageError(f'{path} is not a baseline: it needs "version" and a list of "steps"')


def _parsed(path: Path, row: object) -> Entry:
    match row:
        case {"file": str(file), "step": str(step), "verdict": "suspect" | "open" as verdict}:
            return Entry(file, step, verdict)
    raise UsageError(f"the baseline {path} may hold only suspect and open steps, each with its file: {json.dumps(row)}")

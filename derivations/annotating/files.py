"""Annotates saved files. A file is replaced whole or not at all, and only if its own bytes can be kept."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from msgspec import Struct

from derivations import process
from derivations.annotating.drafting import Annotated, annotated, commentable, remembering
from derivations.annotating.planning import Check
from derivations.annotating.writing import in_place, side_text
from derivations.documents.contents import Contents, scan_document
from derivations.documents.files import Problem, Project, Unreadable, encoding_of, load
from derivations.documents.side_files import file_in_folder
from derivations.documents.walk import root_of
from derivations.running import cache
from derivations.running.files import write_atomically
from derivations.running.preambles import Preambles
from derivations.running.targets import Target
from derivations.running.units import guarded


class Saved(Struct, frozen=True):
    """A file as it is, with its line ends and any byte order mark."""

    path: Path
    data: bytes | None = None  # if it exists
    encoding: str = "utf-8"

    @classmethod
    def of(cls, path: Path) -> "Saved":
        load(path)  # which names the cause, if it cannot be read
        data = path.read_bytes()
        found = encoding_of(data).lower().removesuffix("-sig") if data else "utf-8"
        for encoding in (f"{found}-le", f"{found}-be") if found in ("utf-16", "utf-32") else (found,):
            text = data.decode(encoding, errors="replace")
            if text.encode(encoding, errors="replace") == data and not text.startswith("\ufffe"):
                return cls(path, data, encoding)
        raise Unreadable(f"it is not valid {found}, so it would not be written back as it is; use --side-files")

    @property
    def text(self) -> str:
        return (self.data or b"").decode(self.encoding)

    def replace(self, text: str) -> None:
        """Raises `Unreadable`, and then changes nothing."""
        path = Path(os.path.realpath(self.path))
        try:
            if (path.read_bytes() if path.exists() else None) != self.data:
                raise Unreadable("it changed while it was being annotated")
            if path.exists() and not os.access(path, os.W_OK):
                raise Unreadable("it is read-only; use --side-files")
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, text.encode(self.encoding))
        except UnicodeError as error:
            raise Unreadable(f"its directives cannot be written in {self.encoding}; use --side-files") from error
        except OSError as error:
            raise Unreadable(f"it cannot be written: {error.strerror}") from error


class Proposal(Struct, frozen=True):
    """For one document."""

    file: Saved  # the document, or its side file
    annotated: Annotated


def proposals(targets: Sequence[Target], apart: bool, seed: int) -> Iterator[Proposal | Problem]:
    """With the directives `apart`, in each target's folder of side files."""
    preambles = Preambles(targets, cached=True).digests
    work = partial(_guarded, apart=apart, seed=seed), targets, [preambles.get(target.path, "") for target in targets]
    if not targets[1:]:
        yield from map(*work)
        return
    with ProcessPoolExecutor(initializer=process.tune) as pool:
        yield from pool.map(*work)


def _guarded(target: Target, preamble: str, apart: bool, seed: int) -> Proposal | Problem:
    def proposal() -> Proposal | Problem:
        known = {unit.fingerprint: results[0] for unit, results in cache.load(target, seed).units}
        try:
            return (_apart if apart else _in_place)(target, preamble, remembering(seed, known))
        except Unreadable as error:
            return Problem(target.name, str(error))

    return guarded(proposal, partial(Problem, target.name))


def _in_place(target: Target, preamble: str, check: Check) -> Proposal:
    def scan(text: str) -> Contents:
        return scan_document(target.name, target.settings, text=text, preamble=preamble)

    file = Saved.of(Path(target.name))
    return Proposal(file, annotated(file.text, scan, in_place, commentable, check))


def _apart(target: Target, preamble: str, check: Check) -> Proposal:
    def scan(more: str) -> Contents:
        return scan_document(target.name, target.settings, more, preamble=preamble)

    def everywhere(contents: Contents) -> set[int]:
        return set(range(1, len(contents.displays) + 1))

    assert target.settings
    document = Path(target.path).parent.resolve() / Path(target.path).name
    project = Project(root_of(document.parent, target.settings), side_folder=target.settings.side_files)
    if not project.holds(path := file_in_folder(document, project)):
        raise Unreadable(f"its side file {path} is a link that leaves the folder")
    file = Saved.of(path) if os.path.lexists(path) else Saved(path)
    found = annotated("", scan, lambda more, contents, plan: more + side_text(contents, plan), everywhere, check)
    ending = "\r\n" if "\r\n" in file.text else "\n"
    text = (file.text + found.text.replace("\n", ending)) if file.text else found.text.lstrip()
    return Proposal(file, Annotated(text, found.added, found.before, found.after, found.errors))

"""A chapter within its root document: which root inputs it, and what is defined by then."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from msgspec import Struct

from derivations.documents.files import Project
from derivations.documents.inputs import Folders, Inputs, spellings
from derivations.latex.expansion.expander import Exhausted, Group
from derivations.latex.expansion.snapshots import Macros, digest

_ROOT = re.compile(r"^[^%\n]*?\\(?:documentclass|documentstyle|begin\s*\{document\})", re.MULTILINE)
_NAMED = re.compile(r"%\s*!\s*TEX\s+root\s*=\s*(.*\S)|^[^%\n]*\\documentclass\[([^\]]*)\]\{subfiles\}", re.I | re.M)
ALONE = "alone"  # the digest of the preamble of a file that no root inputs


class _Preamble(Struct, frozen=True, dict=True):
    """An expander at one point of a root document."""

    macros: Macros
    groups: list[Group]
    folders: Folders
    passed: dict[str, str]
    unbegun: bool  # whether the document is still to begin

    def restore(self, inputs: Inputs) -> None:
        inputs.meanings, inputs.groups = dict(self.macros.meanings), _copied(self.groups)
        inputs.folders[0] = self.folders
        inputs.passed |= self.passed
        inputs.text.preamble = self.unbegun

    @cached_property
    def digest(self) -> str:
        groups = [(name, digest(shadowed)) for name, shadowed in self.groups]
        parts = self.macros.digest, groups, self.folders, self.passed, self.unbegun
        return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _copied(groups: list[Group]) -> list[Group]:
    return [Group(name, dict(shadowed)) for name, shadowed in groups]


class _Root:
    """A root document, which is run once, and only as far as is needed."""

    def __init__(self, path: Path, text: str, project: Project) -> None:
        self.inputs, self.macros = Inputs(project, path.parent), Macros({})
        self.documents: dict[Path, None] = {}  # that it has input so far
        self.preambles: dict[str, _Preamble] = {}  # by the real path of the file that comes next
        self.end: _Preamble | None = None
        self.inputs.scoped, self.inputs.on_document = True, self._note
        self.inputs.enter_file(path, text, (path.parent,))
        self.folder = path.parent

    def run(self, until: str | None = None) -> None:
        """To its end, or until it is about to input the file with a real path."""
        with suppress(Exhausted):
            while not self.end and until not in self.preambles and self.inputs.next(words=True):
                pass
        if until not in self.preambles:
            self.end = self.end or self._preamble((self.folder,), unbegun=False)

    def _note(self, file: Path, folders: Folders) -> None:
        self.documents[file] = None
        if (real := os.path.realpath(file)) not in self.preambles:
            self.preambles[real] = self._preamble(folders, self.inputs.text.preamble)

    def _preamble(self, folders: Folders, unbegun: bool) -> _Preamble:
        inputs = self.inputs
        self.macros = self.macros if self.macros.meanings == inputs.meanings else Macros(inputs.meanings)
        return _Preamble(self.macros, _copied(inputs.groups), folders, dict(inputs.passed), unbegun)


class Books:
    """Root documents as they were when first needed. Each is read once, however many chapters it has."""

    def __init__(self) -> None:
        self.consulted: dict[Path, None] = {}  # every file read or looked for, and every folder listed
        self._root = cache(lambda path, text, top: _Root(path, text, Project(top, self.consulted)))
        self._roots_in = cache(self._find_roots)

    def digest(self, path: Path, top: Path, text: str | None = None) -> str:
        """Of all that a chapter gets from its book. `top` is the project's root, and `text` is yet to be saved."""
        return _digest(self.preamble(path, self._look(path, top) or "" if text is None else text, top))

    def preamble(self, path: Path, text: str, top: Path) -> _Preamble | None:
        real, found = os.path.realpath(path), None
        for file, content, named in self._candidates(path, text, top):
            root = self._root(file, content, top)
            root.run(until=real)
            if real in root.preambles or named:
                return root.preambles.get(real, root.end)
            if not found and re.search(rf"\\\w+\s*\{{(?:[^{{}}]*/)?{re.escape(path.stem)}(?:\.tex)?\}}", content):
                found = root.end  # it names the file in a comment, or in a branch that is not taken
        return found

    def _candidates(self, path: Path, text: str, top: Path) -> Iterator[tuple[Path, str, bool]]:
        """The documents that may be a file's root, nearest first, with their text and whether the file names them."""
        if named := _NAMED.search(text):
            root = Path(os.path.normpath(path.parent / spellings(named[1] or named[2])[0]))
            if root != path and (content := self._look(root, top)) is not None:
                yield root, content, True
        for folder in () if _is_root(text) else Project(top).folders(path)[::-1]:
            yield from ((root, whole, False) for root, whole in self._roots_in(folder, top) if root != path)

    def _find_roots(self, folder: Path, top: Path) -> list[tuple[Path, str]]:
        files = Project(top, self.consulted).listing(folder, ".tex")
        return [(file, text) for file in files if _is_root(text := self._look(file, top) or "")]

    def _look(self, path: Path, top: Path) -> str | None:
        return Project(top, self.consulted).look(path)


@cache
def shared_books() -> Books:
    """For all the chapters of a run. It may be out of date, so `before` checks what it gives against a digest."""
    return Books()


def before(path: Path, text: str, inputs: Inputs, known: str = "") -> None:
    """Sets an expander as it stands when a file begins. The digest of that preamble may be `known`."""
    project, books = inputs.project, shared_books() if known else Books()
    preamble = books.preamble(path, text, project.root)
    if not known:
        project.consulted |= books.consulted
    elif _digest(preamble) != known:
        shared_books.cache_clear()
        preamble = shared_books().preamble(path, text, project.root)
    if preamble:
        preamble.restore(inputs)
    inputs.paths[0] = os.path.realpath(path)


def input_by(path: Path, text: str, project: Project) -> list[Path]:
    """The documents that a file inputs, directly or not."""
    root = _Root(path, text, project)
    root.run()
    return list(root.documents)


def _digest(preamble: _Preamble | None) -> str:
    return preamble.digest if preamble else ALONE


def _is_root(text: str) -> bool:
    return "document" in text and bool(_ROOT.search(text))

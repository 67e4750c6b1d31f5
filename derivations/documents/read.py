"""Reads a document into steps. Every display appears among them, and one bad directive hides nothing else."""

import os
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path

from msgspec import Struct, field

from derivations.documents import markdown, tex
from derivations.documents.files import Problem, Project, Unreadable, load, plain_lines
from derivations.documents.macros import MAX_DEPTH, Gatherer
from derivations.documents.notebook import cells
from derivations.documents.pieces import Piece, Source, directives
from derivations.documents.walk import LATEX, SUFFIXES, root_of
from derivations.guessing.guesser import Guesser, line_name
from derivations.guessing.notes import Phrase, where_clause
from derivations.latex.errors import DirectiveError
from derivations.results import Place
from derivations.settings import Settings, load_settings
from derivations.steps import Step


class Document(Struct, frozen=True):
    steps: tuple[Step, ...] = ()
    errors: tuple[Problem, ...] = ()
    dependencies: tuple[Path, ...] = ()  # every file read or looked for, and every folder listed


def read_document(path: Path | str, settings: Settings | None = None) -> Document:
    """A file's steps, which name it as `path` does."""
    name, path = os.fspath(path), Path(path)
    try:
        text = load(path)
    except Unreadable as error:
        return Document(errors=(Problem(name, str(error)),), dependencies=(path.absolute(),))
    path, settings = path.parent.resolve() / path.name, settings or load_settings(path)
    return _Reading(name, path, Project(root_of(path.parent, settings), {path: None})).read(text, settings)


def read_text(text: str, suffix: str = ".md", name: str = "<text>") -> Document:
    """The steps of a text that stands in no file. It gets no settings, and may read only the current project."""
    project = Project(load_settings().root)
    return _Reading(name, Path.cwd() / f"text{suffix}", project).read(plain_lines(text), None)


class _Reading(Struct):
    name: str
    path: Path
    project: Project
    guesser: Guesser = field(default_factory=Guesser)
    steps: list[Step] = field(default_factory=list)
    errors: list[Problem] = field(default_factory=list)
    definitions: list[str] = field(default_factory=list)  # of macros, from other files
    displays: int = 0

    def read(self, text: str, settings: Settings | None) -> Document:
        try:
            if self.path.suffix.lower() not in (*SUFFIXES, ".txt", ""):
                raise Unreadable(f"not a kind of file that can be checked: {', '.join(SUFFIXES)} or .py")
            sources = cells(text) if self.path.suffix.lower() == ".ipynb" else [Source(text)]
        except Unreadable as error:
            return Document(errors=(Problem(self.name, str(error)),), dependencies=tuple(self.project.consulted))
        gatherer = Gatherer(self.project, {str(self.path)})
        base = self.prepare(text, settings, gatherer) if settings else self.path.parent
        for source in sources:
            pieces = self.pieces(source, gatherer, base)
            for number, piece in enumerate(pieces):
                self.take(piece, source, pieces[number + 1 : number + 40] if piece.kind == "display" else [])
        return Document(tuple(self.steps), tuple(self.errors), tuple(self.project.consulted))

    def prepare(self, text: str, settings: Settings, gatherer: Gatherer) -> Path:
        r"""Takes in what holds at the top of the file, and gives the folder that its \inputs are relative to."""
        base, definitions = self.path.parent, list[str]()
        if self.path.suffix.lower() in LATEX:
            base, definitions = gatherer.around_latex(self.path, text)
        else:
            definitions += gatherer.around_markdown(self.path)
        self.learn(definitions)
        if settings.file and settings.root == self.project.root:
            self.project.consulted[settings.file] = None
            for line in (*(f"macros {name}" for name in settings.macros), *settings.directives):
                self.errors += (Problem(str(settings.file), why) for why in self.direct(line, (settings.file,)))
        return base

    def pieces(self, source: Source, gatherer: Gatherer, base: Path) -> list[Piece]:
        """The pieces of one source, with the macros of each file that it inputs in that file's place."""

        def resolved(pieces: Iterable[Piece]) -> Iterator[Piece]:
            for piece in pieces:
                if piece.kind != "input":
                    yield piece
                    continue
                for text in gatherer.input(piece.text, base, self.path.parent, self.project.root / "_includes"):
                    yield piece._replace(kind="macros", text=text)

        if self.path.suffix.lower() not in LATEX:
            if header := markdown.FRONT_MATTER.match(source.text):
                self.learn(gatherer.yaml(header[1], self.path.parent))
            return list(resolved(markdown.scan(source)))
        seen = set(gatherer.seen)
        pieces = list(resolved(tex.scan(source, {})))
        if own := tex.shorthands([*self.definitions, *(piece.text for piece in pieces if piece.kind == "macros")]):
            gatherer.seen = seen
            return list(resolved(tex.scan(source, own)))
        return pieces

    def learn(self, definitions: Iterable[str]) -> None:
        for text in definitions:
            self.definitions.append(text)
            self.guesser.reader.macros.learn(text)

    def take(self, piece: Piece, source: Source, following: list[Piece]) -> None:
        def phrase(piece: Piece) -> Phrase:
            place = Place(self.name, source.position(piece.offset)[0], cell=source.cell)
            return Phrase(piece.text, piece.kind == "inline", line_name(place))

        def locate(offset: int) -> Place:
            line, column = source.position(piece.offset + offset)
            return Place(self.name, line, column=column, cell=source.cell, display=display)

        display = self.displays = self.displays + (piece.kind in ("display", "unclosed"))
        match piece.kind:
            case "display":
                after = takewhile(lambda other: other.kind in ("prose", "inline"), following)
                self.steps += self.guesser.display(piece.text, locate, where_clause(map(phrase, after)))
            case "unclosed":
                self.steps.append(Step(locate(0), piece.text, settled="open", reason="it is never closed"))
            case "macros":
                self.guesser.reader.macros.learn(piece.text)
            case "heading":
                self.guesser.heading()
            case "prose" | "inline":
                if piece.kind == "inline":
                    self.guesser.reader.macros.learn(piece.text)
                self.guesser.prose(phrase(piece))
            case "directive" | "error":
                faults = self.direct(piece.text, (self.path,)) if piece.kind == "directive" else [piece.text]
                self.errors += (Problem(self.name, why, locate(0).line, source.cell) for why in faults)

    def direct(self, line: str, within: tuple[Path, ...]) -> list[str]:
        """Obeys a directive of the last of the files `within`, and says what was wrong."""
        word, *rest = line.split(maxsplit=1)
        if word not in ("macros", "include"):
            try:
                self.guesser.directive(line)
            except DirectiveError as error:
                return [str(error)]
            return []
        if not rest:
            return [f"`{word}` needs the path of a file"]
        name = rest[0].strip("\"'")
        path = within[-1].parent / name
        try:
            text = self.project.read(path)
        except Unreadable as error:
            return [f"cannot read {name}: {error}"]
        if word == "macros":
            self.learn(Gatherer(self.project, {os.path.realpath(path)}).within(path, text, path.parent))
            return []
        if any(map(path.samefile, filter(os.path.exists, within))):
            return [f"{name} includes itself"]
        if len(within) > MAX_DEPTH:
            return [f"includes are nested past the limit of {MAX_DEPTH}"]
        source = Source(text)
        return [
            f"in {name}, line {source.position(piece.offset)[0]}: {why}"
            for piece in _included(source)
            for why in self.direct(piece.text, (*within, path))
        ]


def _included(source: Source) -> list[Piece]:
    """The directives in a file's comments, or else its lines, less those that open with # or %."""
    for pieces in (markdown.scan(source), tex.scan(source, {})):
        if found := [piece for piece in pieces if piece.kind == "directive"]:
            return found
    return [piece for piece in directives(source.text, 0) if piece.text[0] not in "#%"]

"""Cuts a document into the reader's blocks, with its macros expanded. This is quick, and makes no term."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec import Struct, field, msgpack
from msgspec.structs import replace

from derivations.documents import markdown, tex
from derivations.documents.files import LATEX, MAX_DEPTH, Problem, Project, Unreadable, load, plain_lines, unsaved
from derivations.documents.inputs import Inputs
from derivations.documents.macros import Gatherer
from derivations.documents.notebook import cells
from derivations.documents.origins import Origins
from derivations.documents.pieces import Piece, Source, Stretch, lines
from derivations.documents.roots import before
from derivations.documents.side_files import Line, Spot, arranged, lines_of, side_lines
from derivations.documents.walk import SUFFIXES, exclusion, root_of
from derivations.latex import errors
from derivations.latex.expansion.formulas import Formula, expand, new_expander
from derivations.latex.expansion.snapshots import Macros
from derivations.latex.tokens import argument, spell
from derivations.reading.blocks import (
    Block,
    Closing,
    Directive,
    Display,
    Heading,
    Opening,
    Row,
    blocks_of,
    with_clauses,
)
from derivations.reading.evidence.sentences import Phrase
from derivations.settings import Settings, load_settings

STRAY = (
    "this equation stands in no display that is known; if a macro or an environment opens one, say where it is defined"
)
_ENCODER = msgpack.Encoder(enc_hook=lambda macros: macros.digest, order="deterministic")


class Contents(Struct, dict=True):
    origins: Origins
    blocks: list[Block] = field(default_factory=list)
    sites: dict[int, Problem] = field(default_factory=dict)  # of each directive, with the start of a message about it
    errors: list[tuple[int, Problem]] = field(default_factory=list)  # each with the number of blocks before it
    pieces: list[tuple[Source, list[Piece]]] = field(default_factory=list)  # of the file, or of each cell
    stretches: dict[int | None, list[Stretch]] = field(default_factory=dict)  # of Markdown, by cell
    printed: list[tex.Printed] = field(default_factory=list)  # of LaTeX, with the markup that its pieces leave out
    dependencies: tuple[Path, ...] = ()  # every file read or looked for, and every folder listed
    macros: Macros = field(default_factory=lambda: Macros({}))  # at its end

    @cached_property
    def displays(self) -> list[tuple[Source, Piece]]:
        return [(source, piece) for source, own in self.pieces for piece in own if piece.kind in ("display", "stray")]

    @cached_property
    def hashes(self) -> list[bytes]:
        """Of each block."""
        return [hashlib.sha256(_ENCODER.encode((type(block).__name__, block))).digest() for block in self.blocks]

    @cached_property
    def numbers(self) -> dict[str, int]:
        """The number of each display's block, by its origin."""
        return {block.origin: number for number, block in enumerate(self.blocks) if isinstance(block, Display)}

    @property
    def digest(self) -> str:
        """Documents with the same digest have the same steps, though perhaps on other lines."""
        return hashlib.sha256(b"".join(self.hashes)).hexdigest()


def scan_document(
    path: Path | str, settings: Settings | None = None, more: str = "", text: str | None = None, preamble: str = ""
) -> Contents:
    """Places name the file as `path` does.

    `more` is the text of one more side file, and `text` stands in for what is saved. A caller that knows the digest of
    a chapter's `preamble` answers for the files behind it, so those are not among the dependencies.
    """
    name, path = os.fspath(path), Path(path)
    try:
        text = load(path) if text is None else unsaved(path, text)
    except Unreadable as error:
        return Contents(Origins(name), errors=[(0, Problem(name, str(error)))], dependencies=(path.absolute(),))
    path, settings = path.parent.resolve() / path.name, settings or load_settings(path)
    project = Project(root_of(path.parent, settings), {path: None}, side_folder=settings.side_files)
    return _scan(name, path, text, project, settings, more, preamble)


def scan_text(text: str, suffix: str = ".md", name: str = "<text>") -> Contents:
    """A text that stands in no file gets no settings, and may read only the current project."""
    return _scan(name, Path.cwd() / f"text{suffix}", plain_lines(text), Project(load_settings().root), None)


def _scan(
    name: str, path: Path, text: str, project: Project, settings: Settings | None, more: str = "", preamble: str = ""
) -> Contents:
    suffix = path.suffix.lower()
    try:
        if suffix not in (*SUFFIXES, ".txt", ""):
            raise Unreadable(f"not a kind of file that can be checked: {', '.join(SUFFIXES)} or .py")
        parts = cells(text) if suffix == ".ipynb" else [Source(text)]
    except Unreadable as error:
        return Contents(Origins(name), errors=[(0, Problem(name, str(error)))], dependencies=tuple(project.consulted))
    excluded = exclusion(settings or Settings(project.root))

    def begun(project: Project) -> _Scanner:
        inputs = Inputs(project, path.parent, excluded)
        if settings and suffix in LATEX:
            before(path, text, inputs, preamble)
        inputs.scoped = suffix in LATEX
        scanner = _Scanner(path, Gatherer(inputs, {str(path)}), Contents(Origins(name)))
        if settings:
            scanner.prepare(settings)
        return scanner

    scanner = begun(project)
    files, unread = side_lines(path, project) if settings else ([], [])
    scanner.sides, lost = arranged([*files, lines_of(more, path)], lambda: begun(replace(project)).displays(parts))
    scanner.report(*unread, *lost)
    scanner.add_sides(None)
    for source in parts:
        scanner.scan(source)
    return replace(
        scanner.contents,
        blocks=with_clauses(scanner.contents.blocks),
        dependencies=tuple(project.consulted),
        macros=scanner.gatherer.inputs.macros(),
    )


class _Scanner(Struct):
    path: Path
    gatherer: Gatherer
    contents: Contents
    sides: dict[Spot | None, list[Line]] = field(default_factory=dict)  # what side files put before each display
    waiting: list[Phrase | Display] = field(default_factory=list)  # since what follows a display may explain it
    title: int | None = None  # within a heading's title, the depth of braces

    @property
    def project(self) -> Project:
        return self.gatherer.inputs.project

    def prepare(self, settings: Settings) -> None:
        """Takes in what holds at the top of the file."""
        if self.path.suffix.lower() not in LATEX:
            self.gatherer.around(self.path)
        if settings.file and settings.root == self.project.root:
            self.project.consulted[settings.file] = None
            for line in (*(f"macros {name}" for name in settings.macros), *settings.directives):
                self.add_directive(line, (settings.file,), Problem(str(settings.file), ""))

    def displays(self, parts: Iterable[Source]) -> dict[Spot, Piece]:
        pieces = ((source.cell, piece) for source in parts for piece in self.pieces(source))
        return {(cell, piece.offset): piece for cell, piece in pieces if piece.kind in ("display", "stray")}

    def scan(self, source: Source) -> None:
        origins, seen = self.contents.origins, list[Piece]()
        self.contents.pieces.append((source, seen))
        for whole in self.pieces(source):
            seen.append(whole)
            for piece in (*_asides(whole), whole):
                if piece.kind == "prose":
                    self.add_prose(piece)
                elif piece.kind == "inline":
                    formula = piece.formula or expand(piece.text)
                    self.waiting.append(Phrase(piece.text, formula, origins.of(piece, source)))
                elif piece.kind in ("display", "stray"):
                    formula = piece.formula or Formula(piece.text, error=STRAY)
                    if (spot := (source.cell, piece.offset)) in self.sides:
                        self.flush()
                        self.add_sides(spot, formula)
                    self.waiting.append(Display(formula, origins.of(piece, source), piece.labels))
                elif piece.kind in ("heading", "open", "close", "directive", "error"):
                    self.flush()
                    self.add_markup(piece, source)
        self.flush()

    def add_prose(self, piece: Piece) -> None:
        """A title is a sentence of its own. It ends with its line, or in LaTeX with its braces."""
        text, latex = piece.text, self.path.suffix.lower() in LATEX
        for mark in re.finditer(r"[{}]" if latex else r"\n", text) if self.title is not None else ():
            self.title = (self.title or 0) + (1 if mark[0] == "{" else -1)
            if self.title <= 0:
                text, self.title = f"{text[: mark.start()]} . {text[mark.start() :]}", None
                break
        self.waiting.append(Phrase(text, cites=piece.cites))

    def flush(self) -> None:
        begun = any(not isinstance(block, Heading | Opening | Closing) for block in self.contents.blocks[-1:])
        self.contents.blocks += blocks_of(self.waiting, begun=begun) if self.waiting else ()
        self.waiting = []

    def report(self, *problems: Problem) -> None:
        self.contents.errors += ((len(self.contents.blocks), problem) for problem in problems)

    def pieces(self, source: Source) -> Iterator[Piece]:
        """With their macros learnt and their formulas expanded."""
        gatherer, suffix = self.gatherer, self.path.suffix.lower()
        if suffix in LATEX:
            yield from tex.scan(source.text, gatherer.inputs, self.contents.printed)
            return
        gatherer.front_matter(source.text, self.path)
        myst = any(os.path.basename(file) in ("myst.yml", "conf.py") for file in gatherer.seen)
        pieces = markdown.scan(source, suffix, myst, self.contents.stretches.setdefault(source.cell, []))
        for piece in sorted(pieces, key=lambda piece: piece.kind != "script"):  # which configures the whole page
            if piece.kind in ("inline", "display", "equations"):
                formula = expand(piece.text, gatherer.inputs, paragraphs=piece.kind == "equations")
                yield piece._replace(kind="inline" if piece.kind == "inline" else "display", formula=formula)
            elif not gatherer.piece(piece, self.path):
                yield Piece("error", f"cannot read {piece.text}: there is no such file in the project", piece.offset)
            else:
                yield piece

    def add_markup(self, piece: Piece, source: Source) -> None:
        site = Problem(self.contents.origins.file, "", source.position(piece.offset)[0], source.cell)
        match piece.kind:
            case "heading":
                self.contents.blocks.append(Heading(piece.level))
                self.title = 0
            case "open":
                self.contents.blocks.append(Opening(piece.text, piece.labels, piece.cites))
            case "close":
                self.contents.blocks.append(Closing())
            case "directive":
                self.add_directive(piece.text, (self.path,), site)
            case "error":
                self.report(site.saying(piece.text))

    def add_sides(self, spot: Spot | None, formula: Formula | None = None) -> None:
        for line in self.sides.get(spot, ()):
            row = Row(formula, line.row.start, line.row.stop) if formula and line.row is not None else None
            self.add_directive(line.text, (line.file,), line.problem(""), row)

    def add_directive(self, line: str, within: tuple[Path, ...], site: Problem, row: Row | None = None) -> None:
        """Of the last of the files `within`. One that names a file is carried out at once."""
        word, *rest = line.split(maxsplit=1)
        if word not in ("macros", "include"):
            self.contents.sites[len(self.contents.blocks)] = site
            self.contents.blocks.append(Directive(line, self.gatherer.inputs.macros(), row))
        elif not rest:
            self.report(site.saying(f"`{word}` needs the path of a file"))
        else:
            self.add_file(word, rest[0].strip("\"'"), within, site)

    def add_file(self, word: str, name: str, within: tuple[Path, ...], site: Problem) -> None:
        path = within[-1].parent / name
        try:
            source = Source(self.project.read(path))
        except Unreadable as error:
            return self.report(site.saying(f"cannot read {name}: {error}"))
        if word == "macros":
            return Gatherer(self.gatherer.inputs, {os.path.realpath(path)}).within(path, source.text)
        if any(map(path.samefile, filter(os.path.exists, within))):
            return self.report(site.saying(f"{name} includes itself"))
        if len(within) > MAX_DEPTH:
            return self.report(site.saying(f"includes are nested past the limit of {MAX_DEPTH}"))
        for piece in _included(source):
            inner = site.saying(f"in {name}, line {source.position(piece.offset)[0]}: ")
            self.add_directive(piece.text, (*within, path), inner)
        return None


def _asides(piece: Piece) -> Iterator[Piece]:
    r"""The prose of each \intertext in a display."""
    tokens = piece.formula.tokens if piece.formula and piece.kind == "display" else ()
    for position in (n for n, token in enumerate(tokens) if token.text == r"\intertext"):
        with suppress(errors.Unreadable):
            for number, text in enumerate(spell(argument(tokens, position + 1)[0]).split("$")):
                yield Piece("inline" if number % 2 else "prose", f" {text} ", piece.offset + tokens[position].start)


def _included(source: Source) -> list[Piece]:
    """The directives in a file's comments, or else its lines, less those that open with # or %."""
    for pieces in (markdown.scan(source), tex.scan(source.text, new_expander())):
        if found := [piece for piece in pieces if piece.kind == "directive"]:
            return found
    return [piece for piece in lines(source.text, 0) if piece.text[0] not in "#%"]

"""Reads a document into steps. Every display appears among them, and one bad directive hides nothing else."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from derivations.documents import markdown, tex
from derivations.documents.files import LATEX, MAX_DEPTH, Problem, Project, Unreadable, load, plain_lines
from derivations.documents.inputs import Inputs
from derivations.documents.macros import Gatherer
from derivations.documents.notebook import cells
from derivations.documents.origins import Origins
from derivations.documents.pieces import Piece, Source, lines
from derivations.documents.references import plain
from derivations.documents.roots import before
from derivations.documents.side_files import Line, Spot, arranged, lines_of, side_lines
from derivations.documents.walk import SUFFIXES, exclusion, root_of
from derivations.latex import errors
from derivations.latex.chains import with_ends
from derivations.latex.expansion.formulas import Formula, expand, new_expander
from derivations.latex.marks import MARKS, NUMBERED, numbers, sources
from derivations.latex.tokens import argument, spell
from derivations.reading.blocks import Block, Closing, Display, Heading, Opening, Phrase, Prose
from derivations.reading.context.environment import Environment
from derivations.reading.reader import directed, read
from derivations.settings import Settings, load_settings
from derivations.steps import Step

MAX_AFTER = 40  # phrases after a display that may explain it
STRAY = (
    "this equation stands in no display that is known; if a macro or an environment opens one, say where it is defined"
)


class Document(Struct, frozen=True):
    steps: tuple[Step, ...] = ()
    errors: tuple[Problem, ...] = ()
    dependencies: tuple[Path, ...] = ()  # every file read or looked for, and every folder listed


def read_document(path: Path | str, settings: Settings | None = None, more: str = "") -> Document:
    """A file's steps, which name it as `path` does. `more` is the text of one more side file."""
    name, path = os.fspath(path), Path(path)
    try:
        text = load(path)
    except Unreadable as error:
        return Document(errors=(Problem(name, str(error)),), dependencies=(path.absolute(),))
    path, settings = path.parent.resolve() / path.name, settings or load_settings(path)
    project = Project(root_of(path.parent, settings), {path: None}, side_folder=settings.side_files)
    return _read(name, path, text, project, settings, more)


def read_text(text: str, suffix: str = ".md", name: str = "<text>") -> Document:
    """The steps of a text that stands in no file. It gets no settings, and may read only the current project."""
    return _read(name, Path.cwd() / f"text{suffix}", plain_lines(text), Project(load_settings().root), None)


def _read(name: str, path: Path, text: str, project: Project, settings: Settings | None, more: str = "") -> Document:
    suffix = path.suffix.lower()
    try:
        if suffix not in (*SUFFIXES, ".txt", ""):
            raise Unreadable(f"not a kind of file that can be checked: {', '.join(SUFFIXES)} or .py")
        parts = cells(text) if suffix == ".ipynb" else [Source(text)]
    except Unreadable as error:
        return Document(errors=(Problem(name, str(error)),), dependencies=tuple(project.consulted))
    excluded = exclusion(settings or Settings(project.root))

    def begun(project: Project) -> _Reading:
        within_root = settings and suffix in LATEX
        inputs = before(path, text, project, excluded) if within_root else Inputs(project, path.parent, excluded)
        inputs.scoped = suffix in LATEX
        reading = _Reading(name, path, Gatherer(inputs, {str(path)}), Origins(name))
        if settings:
            reading.prepare(settings)
        return reading

    reading = begun(project)
    files, unread = side_lines(path, project) if settings else ([], [])
    reading.sides, lost = arranged([*files, lines_of(more, path)], lambda: begun(replace(project)).displays(parts))
    reading.errors += (*unread, *lost)
    reading.obey_sides(None)
    for source in parts:
        reading.read(source)
    reading.errors += reading.begun
    return Document(
        tuple(with_ends(reading.origins.placed(reading.steps.values()))),
        tuple(reading.errors),
        tuple(project.consulted),
    )


class _Reading(Struct):
    name: str
    path: Path
    gatherer: Gatherer
    origins: Origins
    environment: Environment = field(default_factory=Environment)
    steps: dict[str, Step] = field(default_factory=dict)  # by origin
    errors: list[Problem] = field(default_factory=list)
    begun: list[Problem] = field(default_factory=list)  # the error for each `begin`, if no `end` comes
    marked: Problem | None = None  # the error if the latest directive for the next display meets a heading
    sides: dict[Spot | None, list[Line]] = field(default_factory=dict)  # what side files put before each display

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
                self.errors += (Problem(str(settings.file), why) for why in self.direct(line, (settings.file,)))

    def displays(self, parts: Iterable[Source]) -> dict[Spot, Piece]:
        pieces = ((source.cell, piece) for source in parts for piece in self.pieces(source))
        return {(cell, piece.offset): piece for cell, piece in pieces if piece.kind in ("display", "stray")}

    def read(self, source: Source) -> None:
        """Prose and displays wait until something else comes, since what follows a display may explain it."""
        waiting: list[Phrase | Display] = []
        for piece in _with_asides(self.pieces(source)):
            if piece.kind == "prose":
                waiting.append(Phrase(piece.text, cites=piece.cites))
            elif piece.kind == "inline":
                formula = piece.formula or expand(piece.text)
                waiting.append(Phrase(piece.text, formula, self.origins.of(piece, source)))
            elif piece.kind in ("display", "stray"):
                formula = piece.formula or Formula(piece.text, error=STRAY)
                if (spot := (source.cell, piece.offset)) in self.sides:
                    self.take(*_blocks(waiting))
                    waiting = []
                    self.obey_sides(spot, formula)
                waiting.append(Display(formula, self.origins.of(piece, source), piece.labels))
            elif piece.kind in ("heading", "open", "close", "directive", "error"):
                self.take(*_blocks(waiting))
                waiting = []
                self.take_markup(piece, source)
        self.take(*_blocks(waiting))

    def take(self, *blocks: Block) -> None:
        for block in blocks:
            marks = self.environment.declared.pending
            steps, self.environment = read(block, self.environment)
            if isinstance(block, Display) and self.marked and "skip" not in marks:
                counts = dict.fromkeys(NUMBERED, sum(not step.code for step in steps)) | {"wrong": len(steps)}
                absent = {word: n for word in NUMBERED for n in numbers(marks, word) if not 0 < n <= counts[word]}
                why = "`{}` names step {}, which the next display does not have; start a reason with a word"
                self.errors += (replace(self.marked, message=why.format(*each)) for each in absent.items())
            self.steps.update((step.origin, step) for step in steps)

    def pieces(self, source: Source) -> Iterator[Piece]:
        """With their macros learnt and their formulas expanded."""
        gatherer, suffix = self.gatherer, self.path.suffix.lower()
        if suffix in LATEX:
            yield from tex.scan(source.text, gatherer.inputs)
            return
        gatherer.front_matter(source.text, self.path)
        myst = any(os.path.basename(file) in ("myst.yml", "conf.py") for file in gatherer.seen)
        pieces = markdown.scan(source, suffix, myst)
        for piece in sorted(pieces, key=lambda piece: piece.kind != "script"):  # which configures the whole page
            if piece.kind in ("inline", "display", "equations"):
                formula = expand(piece.text, gatherer.inputs, paragraphs=piece.kind == "equations")
                yield piece._replace(kind="inline" if piece.kind == "inline" else "display", formula=formula)
            elif not gatherer.piece(piece, self.path):
                yield Piece("error", f"cannot read {piece.text}: there is no such file in the project", piece.offset)
            else:
                yield piece

    def take_markup(self, piece: Piece, source: Source) -> None:
        def problem(why: str) -> Problem:
            return Problem(self.name, why, source.position(piece.offset)[0], source.cell)

        match piece.kind:
            case "heading":
                if self.environment.declared.pending and self.marked:
                    self.errors.append(self.marked)
                    self.environment = replace(
                        self.environment, declared=replace(self.environment.declared, pending={})
                    )
                self.take(Heading(piece.level))
            case "open":
                self.take(Opening(piece.text, piece.labels, piece.cites))
            case "close":
                self.take(Closing())
            case "directive":
                self.obey(piece.text, self.path, problem)
            case "error":
                self.errors.append(problem(piece.text))

    def obey_sides(self, spot: Spot | None, formula: Formula | None = None) -> None:
        for line in self.sides.get(spot, ()):
            try:
                text = self.environment.declared.for_row(line.text, formula, line.row) if formula else line.text
                self.obey(text, line.file, line.problem)
            except (errors.DirectiveError, errors.Unreadable) as error:
                self.errors.append(line.problem(str(error)))

    def obey(self, line: str, file: Path, problem: Callable[[str], Problem]) -> None:
        self.errors += map(problem, self.direct(line, (file,)))
        if (word := line.split()[0]) in MARKS:
            self.marked = problem(f"`{word}` is for the next display, but a heading comes first")
        self.begun = [*self.begun, problem("this `begin` has no `end`")][: len(self.environment.declared.outer)]

    def direct(self, line: str, within: tuple[Path, ...]) -> list[str]:
        """Obeys a directive of the last of the files `within`, and says what was wrong."""
        word, *rest = line.split(maxsplit=1)
        if word == "by" and rest:
            names = list(map(plain, sources(rest[0])))
            if unknown := [name for name in names if name not in self.environment.labelled and not _is_entry(name)]:
                return [f"{unknown[0]} is neither an earlier equation's label nor a catalogue entry"]
            line = f"by {', '.join(names)}"
        if word not in ("macros", "include"):
            try:
                self.environment = directed(self.environment, line, self.gatherer.inputs)
            except errors.DirectiveError as error:
                self.environment = replace(self.environment, misdirected=True)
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
            Gatherer(self.gatherer.inputs, {os.path.realpath(path)}).within(path, text)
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


def _is_entry(name: str) -> bool:
    from derivations.catalogue import ENTRIES  # listing them takes time

    return name in ENTRIES


def _blocks(parts: list[Phrase | Display]) -> Iterator[Block]:
    runs: list[list[Phrase]] = [[]]
    for part in parts:
        runs[-1] += [part] if isinstance(part, Phrase) else []
        runs += [[]] if isinstance(part, Display) else []
    displays = [part for part in parts if isinstance(part, Display)]
    yield Prose(tuple(runs[0]))
    for display, after, following in zip(displays, runs[1:], [*displays[1:], None], strict=False):
        yield replace(display, after=tuple(after[:MAX_AFTER]), following=following)
        yield Prose(tuple(after))


def _with_asides(pieces: Iterable[Piece]) -> Iterator[Piece]:
    r"""With the prose of each \intertext before the display that it stands in."""
    for piece in pieces:
        tokens = piece.formula.tokens if piece.formula and piece.kind == "display" else ()
        for position in (n for n, token in enumerate(tokens) if token.text == r"\intertext"):
            with suppress(errors.Unreadable):
                for number, text in enumerate(spell(argument(tokens, position + 1)[0]).split("$")):
                    yield Piece("inline" if number % 2 else "prose", f" {text} ", piece.offset + tokens[position].start)
        yield piece


def _included(source: Source) -> list[Piece]:
    """The directives in a file's comments, or else its lines, less those that open with # or %."""
    for pieces in (markdown.scan(source), tex.scan(source.text, new_expander())):
        if found := [piece for piece in pieces if piece.kind == "directive"]:
            return found
    return [piece for piece in lines(source.text, 0) if piece.text[0] not in "#%"]

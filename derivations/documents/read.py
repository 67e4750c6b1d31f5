"""Reads a document into steps. Every display appears among them, and one bad directive hides nothing else."""

from collections.abc import Iterable, Iterator
from copy import copy
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from derivations.documents.contents import Contents, scan_document, scan_text
from derivations.documents.files import Problem
from derivations.documents.origins import Origins
from derivations.documents.references import plain
from derivations.latex.chains import with_ends
from derivations.latex.errors import DirectiveError, Unreadable
from derivations.latex.expansion.snapshots import Macros
from derivations.latex.marks import MARKS, NUMBERED, numbers, sources
from derivations.reading.blocks import Block, Directive, Display, Heading
from derivations.reading.context.environment import Environment
from derivations.reading.reader import read
from derivations.settings import Settings
from derivations.steps import Step

KEPT_PER_BLOCK = 100  # entries of an environment's tables; a larger one is kept less often, so memory stays linear
Mistake = tuple[int, str]  # the number of a directive's block, and what is wrong with it


class Document(Struct, frozen=True):
    steps: tuple[Step, ...] = ()
    errors: tuple[Problem, ...] = ()
    dependencies: tuple[Path, ...] = ()  # every file read or looked for, and every folder listed
    macros: Macros | None = None  # at its end


def read_document(path: Path | str, settings: Settings | None = None, more: str = "") -> Document:
    """A file's steps, which name it as `path` does. `more` is the text of one more side file."""
    return Bookmarks().read(scan_document(path, settings, more))


def read_text(text: str, suffix: str = ".md", name: str = "<text>") -> Document:
    """The steps of a text that stands in no file. It gets no settings, and may read only the current project."""
    return Bookmarks().read(scan_text(text, suffix, name))


class _State(Struct, frozen=True):
    environment: Environment = field(default_factory=Environment)
    marked: Mistake | None = None  # if the latest directive for the next display meets a heading
    begun: tuple[int, ...] = ()  # the blocks of the `begin`s that have had no `end`


class _Taken(Struct, frozen=True):
    """What one block gave."""

    steps: list[Step]
    mistakes: list[Mistake]


class Bookmarks:
    """A document as far as it has been read. A new version of it is read only from the first block that differs."""

    def __init__(self, kept_per_block: int = KEPT_PER_BLOCK) -> None:
        self.kept_per_block = kept_per_block
        self.contents = Contents(Origins(""))
        self.taken: list[_Taken] = []
        self._state = _State()
        self._states = [(0, self._state)]  # before some of the blocks, by number

    def read(self, contents: Contents) -> Document:
        self.turn_to(contents)
        while not self.finished:
            self.advance()
        return self.document()

    def fork(self) -> "Bookmarks":
        """For a trial of another version, which leaves these as they are."""
        other = copy(self)
        other.taken, other._states = list(self.taken), list(self._states)
        return other

    def turn_to(self, contents: Contents) -> None:
        pairs = zip(self.contents.hashes[: len(self.taken)], contents.hashes, strict=False) if self.taken else ()
        same = next((n for n, (old, new) in enumerate(pairs) if old != new), min(len(self.taken), len(contents.blocks)))
        self.contents = contents
        if same < len(self.taken):
            self._states = [(number, state) for number, state in self._states if number <= same]
            number, self._state = self._states[-1]
            del self.taken[number:]

    @property
    def finished(self) -> bool:
        return len(self.taken) == len(self.contents.blocks)

    def advance(self) -> list[Step]:
        """Reads the next block. Its steps have no place yet."""
        number = len(self.taken)
        block, since = self.contents.blocks[number], number - self._states[-1][0]
        if isinstance(block, Display) and since * self.kept_per_block > self._state.environment.size:
            self._states.append((number, self._state))
        taken, self._state = _take(block, number, self._state)
        self.taken.append(taken)
        return taken.steps

    def environment_before(self, number: int) -> Environment:
        """Of a block that has been read."""
        start, state = next(each for each in reversed(self._states) if each[0] <= number)
        for earlier in range(start, number):
            state = _take(self.contents.blocks[earlier], earlier, state)[1]
        return state.environment

    def steps(self) -> list[Step]:
        """Those read so far, each named by its origin. The end of a proof may replace a step of its theorem."""
        return with_ends(list({step.origin: step for taken in self.taken for step in taken.steps}.values()))

    def errors(self) -> tuple[Problem, ...]:
        contents, unended = self.contents, self._state.begun if self.finished else ()
        found = [(number, mistake) for number, taken in enumerate(self.taken) for mistake in taken.mistakes]
        found += ((len(self.taken) + 1, (number, "this `begin` has no `end`")) for number in unended)
        errors = [*contents.errors, *((when, contents.sites[site].saying(why)) for when, (site, why) in found)]
        return tuple(problem for _, problem in sorted(errors, key=lambda error: error[0]))

    def document(self) -> Document:
        origins = self.contents.origins
        steps = (replace(step, place=origins.place(step.origin, step.quoted)) for step in self.steps())
        return Document(tuple(steps), self.errors(), self.contents.dependencies, self.contents.macros)


def steps_of(blocks: Iterable[Block], environment: Environment) -> list[Step]:
    """What some blocks would give, if they stood where the environment holds."""
    state, steps = _State(environment), dict[str, Step]()
    for number, block in enumerate(blocks):
        taken, state = _take(block, number, state)
        steps |= {step.origin: step for step in taken.steps}
    return with_ends(list(steps.values()))


def _take(block: Block, number: int, state: _State) -> tuple[_Taken, _State]:
    if isinstance(block, Directive):
        return _obey(block, number, state)
    environment, mistakes = state.environment, []
    marks = environment.declared.pending
    if isinstance(block, Heading) and marks and state.marked:
        mistakes.append(state.marked)
        environment = replace(environment, declared=replace(environment.declared, pending={}))
    steps, environment = read(block, environment)
    if isinstance(block, Display) and state.marked and "skip" not in marks:
        mistakes += ((state.marked[0], why) for why in _absent_steps(marks, steps))
    return _Taken(steps, mistakes), replace(state, environment=environment)


def _absent_steps(marks: dict[str, str], steps: list[Step]) -> Iterator[str]:
    counts = dict.fromkeys(NUMBERED, sum(not step.code for step in steps)) | {"wrong": len(steps)}
    absent = {word: n for word in NUMBERED for n in numbers(marks, word) if not 0 < n <= counts[word]}
    for word, number in absent.items():
        yield f"`{word}` names step {number}, which the next display does not have; start a reason with a word"


def _obey(block: Directive, number: int, state: _State) -> tuple[_Taken, _State]:
    environment, mistakes = state.environment, []
    try:
        block = replace(block, text=_resolved(block, environment))
    except (DirectiveError, Unreadable) as error:
        return _Taken([], [(number, str(error))]), state
    try:
        environment = read(block, environment)[1]
    except DirectiveError as error:
        environment, mistakes = replace(environment, misdirected=True), [(number, str(error))]
    word, marked = block.text.split()[0], state.marked
    if word in MARKS:
        marked = number, f"`{word}` is for the next display, but a heading comes first"
    begun = (*state.begun, number)[: len(environment.declared.outer) - bool(environment.local)]
    return _Taken([], mistakes), _State(environment, marked, begun)


def _resolved(block: Directive, environment: Environment) -> str:
    """With its row as the numbers of steps, and the labels that it cites spelt plainly."""
    row = block.row
    text = environment.declared.for_row(block.text, row.formula, range(row.start, row.end)) if row else block.text
    word, *rest = text.split(maxsplit=1)
    if word != "by" or not rest:
        return text
    names = list(map(plain, sources(rest[0])))
    if unknown := [name for name in names if name not in environment.labelled and not _is_entry(name)]:
        raise DirectiveError(f"{unknown[0]} is neither an earlier equation's label nor a catalogue entry")
    return f"by {', '.join(names)}"


def _is_entry(name: str) -> bool:
    from derivations.catalogue import ENTRIES  # listing them takes time

    return name in ENTRIES

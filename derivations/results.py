"""What checking a step gives. Plain data with no heavy import, so that cached results print at once."""

import re
from typing import Any, Literal, TypeAlias

from msgspec import Struct, field
from msgspec.structs import replace

ORIGIN = re.compile("\ue000[^\ue001]*\ue001")  # names a formula of the document by its text


def origin(name: str) -> str:
    return f"\ue000{name}\ue001"


def origin_within(display: str, offset: int, step: int) -> str:
    """Of a step, by where its sign stands in a display."""
    return origin(f"{display[1:-1]} {offset} {step}")


Verdict: TypeAlias = Literal[
    "proved", "tested", "conditional", "refuted", "suspect", "open", "given", "definition", "assumed"
]
FLAGGED = ("refuted", "suspect")  # the verdicts of a false step, the surer first


class Place(Struct, frozen=True):
    file: str
    line: int  # of the relation sign; in a notebook, within its cell
    step: int = 1  # within its display or derivation
    column: int = 0  # from 1, or 0 if unknown
    cell: int | None = None
    display: int = 0  # the steps of one display, or one chain, share this number
    derivation: str | None = None
    printed_at: str = ""  # the line of the text that a derivation's step encodes
    cited: tuple[tuple[str, str], ...] = ()  # the line of each origin that its result may name
    formula: str = ""  # its origin, which shows whether a file still says what was checked
    margin: int = 0  # the characters before its display on the display's first line


class Repair(Struct, frozen=True):
    """One edit of the source that makes a false step true."""

    message: str
    start: int  # in characters from the step's sign, in the source with plain line ends
    end: int
    old: str
    new: str
    excerpt: tuple[str, str, str]  # the step on one line: before the place, at it, and after it
    down: int = 0  # how many lines below the sign it starts
    indent: int = 0  # the characters of its display that are before it on its line
    on_first_line: bool = False  # of its display

    def position(self, place: Place) -> tuple[int, int]:
        """The line and the column at which it starts."""
        if not self.down:
            return place.line, place.column + self.start
        return place.line + self.down, 1 + self.indent + place.margin * self.on_first_line


class Result(Struct, frozen=True):
    place: Place
    written: str  # the step in LaTeX
    verdict: Verdict
    reason: str = ""
    because: str = ""  # the author's reason for the step
    counterexample: dict[str, Any] | None = None  # JSON values, by the names' LaTeX
    values: tuple[str, str] | None = None  # of the two sides at the counterexample
    hint: str = ""
    advice: str = ""  # directives, ready to paste, that would settle it
    guesses: tuple[str, ...] = ()  # the reading that the verdict rests on, where no directive gave it
    conditions: tuple[str, ...] = ()  # that a `conditional` step needs, and the text does not state
    samples: int = 0
    hypotheses: tuple[str, ...] = ()  # those that the proof used
    lemmas: tuple[str, ...] = ()
    assumed: tuple[str, ...] = ()  # the reasons of the `assumed` steps that it rests on
    expected: bool = False  # false on purpose
    singled_out: bool = False  # as false, so that it must itself be refuted, and not just some step of its display
    witness: bool = False  # a test against a real network, or of an author's code
    broken: bool = False  # the author's code was run, and is missing, does not fit or gives no value
    repair_due: bool = False  # it is false, and no repair has been looked for
    unread: bool = False  # it is `open` since the reader gave no claim, or left a piece uninterpreted
    fault: bool = False  # the checker is at fault, which always fails
    timed_out: bool = False  # stopped at the deadline, which always fails
    figures: dict[str, Any] = field(default_factory=dict)  # what a witness or an experiment measured
    expanded: str = ""  # `written` with the document's macros expanded, to typeset
    meaning: str = ""  # of a step that was read and not settled: a hash of what it claims, for the baseline
    repair: Repair | None = None  # of a false step of a document

    @property
    def unfinished(self) -> bool:
        """Whether the check was cut short, so that the step may be anything."""
        return self.fault or self.timed_out

    @property
    def is_code(self) -> bool:
        """Whether it compares a function with a display, so that its values are the code's and the formula's."""
        return self.witness and self.place.derivation is None

    def serves(self, place: Place) -> bool:
        """For a step with the same fingerprint. Which repair a false step gets depends on the links beside it."""
        return self.verdict not in FLAGGED or self.place.formula == place.formula

    def moved(self, place: Place) -> "Result":
        """For a step with the same fingerprint, whose origins correspond in their order."""
        cited = tuple((own, line) for (own, _), (_, line) in zip(self.place.cited, place.cited, strict=True))
        return replace(self, place=replace(place, cited=cited))

    def located(self) -> "Result":
        """With a line in the place of each origin. Until then, a result stays valid when text moves."""
        lines = dict(self.place.cited)

        def said(text: str) -> str:
            return ORIGIN.sub(lambda origin: lines.get(origin[0], "an earlier line"), text)

        if not lines:
            return self
        lists = {name: tuple(map(said, getattr(self, name))) for name in ("guesses", "hypotheses", "assumed")}
        return replace(self, place=replace(self.place, cited=()), reason=said(self.reason), **lists)

"""What a document is made of, for the reader. No block knows where it stands: each has an `origin` in its place.

Blocks hold only what the reader attends to. So most rewording leaves them as they were, and needs no second reading.
"""

import re
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from derivations.latex.expansion.formulas import Formula
from derivations.latex.expansion.snapshots import Macros
from derivations.reading.evidence.sentences import Phrase, Sentence, Sequel, opens_with_stop, sentences, sequel

MAX_PHRASES = 400  # of the prose before one display
MAX_AFTER = 40  # phrases after a display that may explain it
DECIMAL = re.compile(r"(?<![\d.])\d{0,12}\.\d{2,12}(?![\d.])")
_FULL_STOP = re.compile(r"\.\s*(?:\\label\{[^{}]*\}\s*|\\end\{\w+\*?\}\s*|\\\]|\$\$)*\s*$")


class Prose(Struct, frozen=True):
    stops: bool  # whether it ends the sentence that has begun; if not, its first sentence goes on with that
    sentences: tuple[Sentence, ...]  # less the idle ones; the last has not ended
    decimals: tuple[str, ...]

    @classmethod
    def of(cls, phrases: Sequence[Phrase], *, begun: bool) -> "Prose":
        """A sentence may have `begun` before it."""
        found = list(sentences(latest := phrases[-MAX_PHRASES:]))
        decimals = DECIMAL.findall(" ".join(phrase.text for phrase in phrases))
        telling = tuple(sentence for sentence in found if not sentence.is_idle)
        return cls(begun and (opens_with_stop(latest) or found[0].is_idle), telling, tuple(decimals))


class Display(Struct, frozen=True):
    formula: Formula
    origin: str
    labels: tuple[str, ...] = ()
    after: Sequel = Sequel()
    following: "Display | None" = None  # the display after that prose

    @property
    def ends_sentence(self) -> bool:
        ending = [token.text for token in self.formula.tokens[-12:] if not token.text.startswith(("\\", "}", "{"))]
        return "." in ending[-1:] or bool(_FULL_STOP.search(self.formula.text[-120:]))


class Heading(Struct, frozen=True):
    level: int


class Opening(Struct, frozen=True):
    """The start of a theorem, a proof, an example or the like."""

    division: str
    labels: tuple[str, ...] = ()
    cites: tuple[str, ...] = ()  # what a proof says that it is of


class Closing(Struct, frozen=True):
    pass


class Row(Struct, frozen=True):
    """Some offsets of a display."""

    formula: Formula
    start: int
    end: int


class Directive(Struct, frozen=True):
    text: str
    macros: Macros
    row: Row | None = None  # of the next display, if it is meant for that alone
    clause: Sentence | None = None  # after the next display, from which `recall` may take a fact too


Block: TypeAlias = Prose | Display | Heading | Opening | Closing | Directive


def with_clauses(blocks: Sequence[Block]) -> list[Block]:
    """Each `recall` with the clause that explains the next display."""
    found, clause = list(blocks), None
    for number, block in reversed(list(enumerate(blocks))):
        clause = block.after.clause if isinstance(block, Display) else clause
        if isinstance(block, Directive) and block.text.startswith("recall"):
            found[number] = replace(block, clause=clause)
    return found


def blocks_of(parts: Sequence[Phrase | Display], *, begun: bool) -> Iterator[Block]:
    """Of a stretch of prose and displays, before which a sentence may have `begun`."""
    runs: list[list[Phrase]] = [[]]
    for part in parts:
        runs[-1] += [part] if isinstance(part, Phrase) else []
        runs += [[]] if isinstance(part, Display) else []
    displays = [part for part in parts if isinstance(part, Display)]
    if (opening := Prose.of(runs[0], begun=begun)) != Prose.of((), begun=False):
        yield opening
    for display, after, following in zip(displays, runs[1:], [*displays[1:], None], strict=False):
        yield replace(display, after=sequel(after[:MAX_AFTER]), following=following)
        yield Prose.of(after, begun=not display.ends_sentence)

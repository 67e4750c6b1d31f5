"""What a document is made of, for the reader. No block knows where it stands: each has an `origin` in its place."""

from typing import NamedTuple, TypeAlias

from msgspec import Struct

from derivations.latex.expansion.formulas import Formula


class Phrase(NamedTuple):
    """A stretch of words, or of inline mathematics."""

    text: str
    formula: Formula | None = None
    origin: str = ""
    cites: tuple[str, ...] = ()


class Prose(Struct, frozen=True):
    phrases: tuple[Phrase, ...]


class Display(Struct, frozen=True):
    formula: Formula
    origin: str
    labels: tuple[str, ...] = ()
    after: tuple[Phrase, ...] = ()  # the prose that follows, which may explain it
    following: "Display | None" = None  # the display after that prose


class Heading(Struct, frozen=True):
    level: int


class Opening(Struct, frozen=True):
    """The start of a theorem, a proof, an example or the like."""

    division: str
    labels: tuple[str, ...] = ()
    cites: tuple[str, ...] = ()  # what a proof says that it is of


class Closing(Struct, frozen=True):
    pass


Block: TypeAlias = Prose | Display | Heading | Opening | Closing

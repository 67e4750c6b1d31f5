"""One link and all that it is read with. A problem holds no position, so equal problems share their answer."""

from typing import NamedTuple

from msgspec import Struct

from derivations.latex.layout import Link, Side
from derivations.latex.scope import Scope
from derivations.reading.context.facts import Fact
from derivations.reading.evidence.notes import Note
from derivations.reading.names.mentions import Key


class Equation(NamedTuple):
    """A fact, or any other relation, as the elaborator needs it."""

    left: Side
    sign: str
    right: Side
    quoted: str

    @classmethod
    def of(cls, fact: Fact) -> "Equation":
        return cls(fact.left, fact.sign, fact.right, fact.quoted)


class Setup(NamedTuple):
    """What the text has set up for an iterative method."""

    directives: tuple[str, ...]  # for its functions, its set and its points
    sequences: frozenset[str]  # their letters
    first: int  # the index at which those start


class Directives(Struct, frozen=True, eq=False):
    """The author's scope, known by the directives that made it. Carried out twice, those make other names."""

    scope: Scope
    history: int

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Directives) or self.history != other.history:
            return False
        own, others = self.scope, other.scope
        return own is others or (own.bindings, own.hypotheses) == (others.bindings, others.hypotheses)

    def __hash__(self) -> int:
        return self.history


class Problem(Struct, frozen=True):
    link: Link
    directives: Directives
    definitions: tuple[Equation, ...] = ()  # each after those that it uses
    premises: tuple[Equation, ...] = ()
    neighbours: tuple[Side, ...] = ()  # the rest of its chain, which is only evidence of shapes
    evidence: tuple[tuple[Side, Side], ...] = ()  # likewise, the definitions that it is not read with
    notes: tuple[tuple[Key, Note], ...] = ()
    ranks: tuple[tuple[Key, int], ...] = ()  # that names had in earlier steps
    extras: tuple[str, ...] = ()  # directives that the reader supplies, after the symbols
    joint: tuple[str, ...] = ()  # the directives for a joint law or for events, which come before them
    laws: bool = True  # whether random names have the laws that the text gave them
    densities: bool = False  # whether p(...) is the density that those laws imply
    setup: Setup | None = None
    tolerant: bool = False  # whether what is not read gets a stand-in
    abstract: bool = False  # whether integrals and limits are left uninterpreted

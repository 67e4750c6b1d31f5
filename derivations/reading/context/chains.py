"""The links of one statement, with their sides respelt as the text means them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from derivations.latex.layout import Link, Side
from derivations.latex.tokens import Token, Tokens
from derivations.latex.typography import is_name, word
from derivations.latex.words import is_function, worded
from derivations.reading.context.knowledge import Knowledge
from derivations.reading.names.calls import aliased, own_density
from derivations.reading.names.dialect import MEANS, PRIMES, with_means, with_transposes
from derivations.reading.names.laws import whole_law, written_laws
from derivations.reading.names.mentions import head_of
from derivations.reading.names.probabilities import probabilities
from derivations.reading.names.sides import side_of

EQUALS = ("=", ":=", "=:", r"\equiv")
INEQUALITIES = ("<", ">", r"\le", r"\ge", r"\succ", r"\succeq", r"\prec", r"\preceq")


class Chain(Struct, frozen=True):
    links: tuple[Link, ...]
    written: tuple[Side, ...]
    sides: tuple[Side, ...]  # with a name for each probability
    origins: tuple[str, ...]  # of the links
    notations: frozenset[str] = frozenset()  # by which its sides were respelt

    @property
    def equal(self) -> tuple[Side, ...]:
        """The sides that are joined to the first by equals signs."""
        signs = [link.sign.text in EQUALS for link in self.links] + [False]
        return self.sides[: signs.index(False) + 1]

    def typed(self, position: int) -> str:
        """A side as the author wrote it."""
        return (self.links[position - 1].right if position else self.links[0].left).text.strip()

    def link(self, position: int) -> Link:
        """One link between its respelt sides, without its place."""
        link = self.links[position]
        conditions = tuple(side_of(tokens).tokens for tokens in link.conditions)
        left, right, sign = *self.sides[position : position + 2], sign_of(link.sign.text)
        integrated = tuple(spelt(side.tokens) for side in link.integrated)
        return Link(left, sign, right, conditions=conditions, continues=bool(position), integrated=integrated)


def sign_of(text: str) -> Token:
    return side_of([Token(text)]).tokens[0]


def spelt(tokens: Tokens) -> Side:
    """With words as names, and also a change such as \\Delta x."""
    found = list(worded(tokens))
    for position in range(len(found) - 2, -1, -1):
        first, second = found[position : position + 2]
        if (
            first.text == r"\Delta"
            and is_name(second.text)
            and second.space != r"\,"
            and not is_function(word(second.text))
        ):
            found[position : position + 2] = [first.spelt(rf"\Delta{{{second.text}}}")]
    return side_of(found)


def groups(links: Sequence[Link]) -> Iterator[range]:
    """The positions of each chain among the links of a display."""
    starts = [number for number, link in enumerate(links) if not link.position]
    return (range(start, end) for start, end in pairwise([*starts, len(links)]))


def sides_of(links: Sequence[Link]) -> tuple[Side, ...]:
    return tuple(spelt(side.tokens) for side in (links[0].left, *(link.right for link in links)))


def chain_of(links: Sequence[Link], origins: Sequence[str], notations: frozenset[str], known: Knowledge) -> Chain:
    typed = sides_of(links)
    written = tuple(map(with_transposes, typed)) if PRIMES in notations else typed
    used = frozenset([PRIMES] * (written != typed))
    if MEANS in notations and not any(fact.head.key.base == "E" for fact in known.definitions.get("e", ())):
        written = tuple(map(with_means, written))
    return respelt(Chain(tuple(links), written, written, tuple(origins), used), written, known)


def respelt(chain: Chain, sides: Sequence[Side], known: Knowledge) -> Chain:
    defined = {facts[0].head.key.base for facts in known.definitions.values() if facts}
    law, head = whole_law(sides[0]), head_of(sides[0])
    if law and head and law.point and law.kind != "normal" and chain.links[0].sign.text in EQUALS:
        spelt_out = all(map(head_of, (law.point, *law.parameters))) and not written_laws(sides[1])
        defined |= {own_density(head)} if spelt_out and not probabilities(sides[1]) else set()
    return replace(chain, sides=tuple(aliased(side, defined) for side in sides))

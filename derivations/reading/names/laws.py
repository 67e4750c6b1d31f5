"""Named laws as tokens: N(m, v) after a tilde, and the density N(x | m, v)."""

from typing import NamedTuple

from derivations.latex.layout import Side
from derivations.latex.parse import SIGNS
from derivations.latex.tokens import Token, Tokens, split, texts
from derivations.reading.names.calls import BARS, arguments, is_probability, listed
from derivations.reading.names.mentions import CHANCES, Key, Mention, head_of, law_named, mentions
from derivations.reading.names.sides import bracketed, plain, side_of
from derivations.terms import LAWS


class WrittenLaw(NamedTuple):
    kind: str
    name: Token
    parameters: tuple[Side, ...]
    point: Side | None  # if it is a density

    @property
    def side(self) -> Side:
        """The law, without the point."""
        return side_of((self.name, *bracketed(listed(each.tokens for each in self.parameters))))


def written_laws(side: Side) -> list[WrittenLaw]:
    found = []
    for use in mentions(side):
        if use.call and (kind := law_named(use, alone=use.token == side.tokens[0])):
            parts = [side_of(part) for part in split(arguments(side, use)[1:-1], {",", ";", *BARS})]
            pointed = len(parts) == len(LAWS[kind].parameters) + 1
            found.append(WrittenLaw(kind, use.token, tuple(parts[pointed:]), parts[0] if pointed else None))
    return found


def whole_law(side: Side) -> WrittenLaw | None:
    """The law or the density that a side consists of."""
    found = written_laws(side) if head_of(side) else []
    return found[0] if found and found[0].name == side.tokens[0] else None


def conditioned(tokens: Tokens) -> tuple[Tokens, Tokens]:
    """What stands before the bar, and what after it."""
    main, *given = split(tokens, {*BARS, ";"})
    return (main, listed(given)) if main and sum(text in BARS for text in texts(tokens)) < 2 else (tokens, ())


def density_of(side: Side) -> tuple[Tokens, Tokens] | None:
    """The variables before and after the bar, if the side is p(...)."""
    head = head_of(side)
    return conditioned(arguments(side, head)[1:-1]) if head and is_density(side, head) else None


def is_density(side: Side, use: Mention) -> bool:
    return use.key in (Key("p"), Key("P")) and not use.node.sup and is_probability(use, arguments(side, use))


def is_chance(side: Side, use: Mention) -> bool:
    """Whether it is the P before a relation."""
    return use.key.latex() in CHANCES and not SIGNS.isdisjoint(texts(arguments(side, use)))


def as_law(left: Side, right: Side) -> Tokens:
    r"""p(y | x) = N(y; x, 1) as y \sim N(x, 1). Nothing for any other equation."""
    (subject, _), law = density_of(left) or ((), ()), whole_law(right)
    if not law or not subject or (law.point and plain(law.point.tokens) != plain(subject)):
        return ()
    return (*subject, Token(r"\sim"), *law.side.tokens)

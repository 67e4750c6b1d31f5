"""Sides without positions. Equal text gives the same object, so whatever is worked out for one side is shared."""

from collections.abc import Iterable
from functools import lru_cache
from weakref import WeakValueDictionary

from derivations.latex.expansion.stream import tokenise
from derivations.latex.layout import Side
from derivations.latex.tokens import Token, Tokens
from derivations.latex.typography import clean

_SIDES = WeakValueDictionary[tuple[tuple[str, str], ...], Side]()  # none is evicted while it is in use


def side_of(tokens: Iterable[Token]) -> Side:
    return _side(tuple([(token.text, token.space if n else "") for n, token in enumerate(tokens)]))


@lru_cache(maxsize=4096)  # keeps a side of which only the tokens are in use, as those of a sign or a condition are
def _side(spelling: tuple[tuple[str, str], ...]) -> Side:
    if (side := _SIDES.get(spelling)) is None:
        made = Side(tuple([Token(text, n, n + 1, space) for n, (text, space) in enumerate(spelling)]))
        side = _SIDES.setdefault(spelling, made)
    return side


@lru_cache(maxsize=1024)
def typed(tex: str) -> Tokens:
    """The tokens of LaTeX that has no macros."""
    return tuple(clean(tokenise(tex)))


def bracketed(tokens: Iterable[Token]) -> Tokens:
    return (Token("("), *tokens, Token(")"))


def plain(tokens: Iterable[Token]) -> tuple[str, ...]:
    """A form in which two spellings of the same mathematics are equal."""
    return tuple([_ROUND.get(token.text, token.text) for token in tokens if token.text not in ("{", "}")])


def same(first: Side, second: Side) -> bool:
    return plain(first.tokens) == plain(second.tokens)


def occurrences(part: Side, whole: Side) -> int:
    return f" {' '.join(plain(whole.tokens))} ".count(f" {' '.join(plain(part.tokens))} ")


_ROUND = {"[": "(", "]": ")", r"\mid": "|", r"\lVert": r"\|", r"\rVert": r"\|", r"\lvert": "|", r"\rvert": "|"}

"""The stretches of a side that an edit may change: its sums, their terms, and the runs of factors in those.

The syntax tree keeps no positions, so this goes by tokens. It may cut wrongly, since every edit is read again.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, TypeAlias

from msgspec import Struct

from derivations.latex.cursor import DIGITS
from derivations.latex.parse import ADDITIVE, MULTIPLICATIVE, SIGNS
from derivations.latex.tokens import Tokens, argument, closing, depth_change, outermost, texts

Slot: TypeAlias = Literal["", "_", "^", "numerator", "denominator", "argument"]
MAX_RUN = 6  # factors, short of a whole term
_BREAKS = SIGNS | {",", ";", ":", "&", "\\\\", r"\mid", r"\quad"}
_BARS = ("|", r"\|")
_ARGUMENTS: dict[str, tuple[Slot, ...]] = {r"\frac": ("numerator", "denominator"), r"\binom": ("argument", "argument")}
_ARGUMENTS |= dict.fromkeys((r"\sqrt", r"\dot", r"\ddot", r"\hat", r"\bar", r"\tilde"), ("argument",))


class Factor(Struct):
    tokens: Tokens = ()
    operator: Tokens = ()  # such as a \cdot before it
    arguments: tuple[Tokens, ...] = ()  # of a command, with their braces
    power: Tokens = ()  # from its ^ on


class Span(Struct, frozen=True):
    tokens: Tokens
    factors: tuple[Factor, ...] = ()  # none if it is a sum
    term: "Span | None" = None  # the whole term, if it is only a part of one
    sign: Tokens = ()  # of a whole term
    terms: tuple["Span", ...] = ()  # of a sum
    leads: bool = True  # whether no term stands before it
    alone: bool = True  # whether it is all that its bracket or slot holds
    slot: Slot = ""
    owner: Factor | None = None  # of the slot
    bare: bool = False  # it fills a slot that has no braces
    plus: Tokens = ()  # the + after a leading term

    @property
    def script(self) -> str:
        return self.slot if self.slot in ("_", "^") else ""

    @property
    def is_bracket(self) -> bool:
        return len(self.factors) == 1 and self.tokens[0].text in ("(", "[", r"\{")


def unbraced(tokens: Tokens) -> Tokens:
    return argument(tokens, 0)[0]


@lru_cache(maxsize=4)
def spans(tokens: Tokens) -> list[Span]:
    """In the order in which they start. Raises `Unreadable` if brackets do not match."""
    return sorted(_within(tokens), key=lambda span: span.tokens[0].start)


def _within(tokens: Tokens, slot: Slot = "", owner: Factor | None = None, bare: bool = False) -> Iterator[Span]:
    sums: list[list[tuple[Tokens, list[Factor]]]] = [[((), [])]]
    position, operator = 0, Tokens()
    while position < len(tokens):
        token = tokens[position]
        if token.text in ADDITIVE:
            sums[-1].append(((token,), []))
        elif token.text in _BREAKS or (token.text in _BARS and _other_bar(tokens, position) is None):
            sums.append([((), [])])
        elif token.text in MULTIPLICATIVE:
            operator = (token,)
        else:
            sums[-1][-1][1].append(factor := Factor(operator=operator))
            yield from _factor(tokens, position, factor)
            position, operator = position + len(factor.tokens) - 1, ()
        position += 1
    for parts in ([part for part in each if part[1]] for each in sums):
        terms: list[Span] = []
        for sign, factors in parts:
            alone = len(parts) == len(sums) == 1
            plus = parts[1][0] if parts[1:] and not terms and parts[1][0][0].text == "+" else ()
            term = Span(_joined(factors), tuple(factors), None, sign, (), not terms, alone, slot, owner, bare, plus)
            terms.append(term)
            yield term
            for start, factor in enumerate(factors):
                if factor.power and factor.tokens[-1] is factor.power[-1]:
                    base = Factor(factor.tokens[: -len(factor.power)], arguments=factor.arguments)
                    yield Span(base.tokens, (base,), term, alone=False, slot=slot, owner=owner)
                for run in (factors[start:end] for end in range(start + 1, min(start + MAX_RUN, len(factors)) + 1)):
                    if len(run) < len(factors):
                        yield Span(_joined(run), tuple(run), term, alone=False, slot=slot, owner=owner)
        if terms[1:] or any(term.sign for term in terms):
            whole = tuple(token for term in terms for token in (*term.sign, *term.tokens))
            yield Span(whole, terms=tuple(terms), alone=len(sums) == 1, slot=slot, owner=owner)


def _joined(factors: list[Factor]) -> Tokens:
    return factors[0].tokens + tuple(token for each in factors[1:] for token in (*each.operator, *each.tokens))


def _other_bar(tokens: Tokens, position: int) -> int | None:
    rest = outermost(tokens[position + 1 :])
    return next((position + 1 + offset for offset, text in rest if text == tokens[position].text), None)


def _factor(tokens: Tokens, start: int, factor: Factor) -> Iterator[Span]:
    """Fills in the factor that starts here, and gives the spans within it."""
    text, end = tokens[start].text, start + 1
    width = 1 + (texts(tokens[start : start + 2]) == ("|", "|"))
    inner = start + width - 1
    last = closing(tokens, start) if depth_change(text) > 0 else _other_bar(tokens, inner) if text in _BARS else None
    if last is not None:
        yield from _within(tokens[inner + 1 : last])
        end = last + width
    while text in DIGITS and end < len(tokens) and (tokens[end].text in DIGITS or tokens[end].text == "."):
        end += 1
    for slot in _ARGUMENTS.get(text, ()):
        inside, after = argument(tokens, end)
        yield from _within(inside, slot, factor, bare=after == end + 1)
        factor.arguments, end = (*factor.arguments, tokens[end:after]), after
    while end < len(tokens) and (mark := tokens[end].text) in ("_", "^", "'", "!"):
        inside, after = argument(tokens, end + 1) if mark in "_^" else ((), end + 1)
        yield from _within(inside, "^" if mark == "^" else "_", factor, bare=after == end + 2)
        factor.power, end = tokens[end:after] if mark == "^" else factor.power, after
    factor.tokens = tokens[start:end]

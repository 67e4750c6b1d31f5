"""What `a ≈ b` claims in a limit, and what dots that end a side stand for: a series, or terms of smaller order."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

from derivations.latex.errors import OverLimit, Unreadable
from derivations.latex.layout import Link
from derivations.latex.meaning.algebra import fitted
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.conditions import all_of, compared
from derivations.latex.meaning.names import check_unlayered
from derivations.latex.meaning.remainders import Remainder, is_zero, size
from derivations.latex.meaning.rounding import Decimals, roundings
from derivations.latex.meaning.tendency import Tendency, check_dependence, stated
from derivations.latex.syntax import Sum, Syntax, base_text
from derivations.terms import (
    ONE,
    ZERO,
    Add,
    Apply,
    Claim,
    Mul,
    Term,
    bare_random,
    summands,
    walk,
)

ROUNDED = "it fails in the limit, but its decimals may be rounded"
WAVY = "it fails near the zeros of its right side, where it may not be meant"
ONLY_THE_RATIO = "the ratio of its sides tends to 1, but the error is not smaller than the last term that it keeps"
ONLY_THE_START = (
    "its written terms begin the expansion of the other side, but the pattern that they show does not go on"
)


def approximation(attempt: Attempt, link: Link) -> list[Claim]:
    """Nothing if no limit bears on it."""
    if attempt.scope.limit is None:
        return []
    sides = [Decimals.of(attempt, _without_dots(side.tree)) for side in (link.left, link.right)]
    left, right = fitted(attempt, [side.value for side in sides], spread=False)
    if (tendency := stated(attempt, left, right)) is None or bare_random(left) or bare_random(right):
        return []
    check_dependence(attempt, tendency.variable, left, right)
    if set(sides[1].printed) - set(sides[0].printed):
        attempt.inexact = ROUNDED
    whole = approximated(attempt, tendency, left, right)
    if link.sign.text == r"\sim" and summands(right)[1:]:
        return _or_the_ratio(attempt, whole, tendency.claim(left, right, size(right), "o"))
    if (terms := _multiplied_out(right, tendency)) is not None:
        return _or_the_ratio(attempt, tendency.claim(left, right, terms, "≈"), whole)
    return [whole]


def approximated(
    attempt: Attempt, tendency: Tendency, left: Term, right: Term, remainders: Sequence[Remainder] = ()
) -> Claim:
    """The error, and any remainders on the left, are of smaller order than every term on the right."""
    check_unlayered(attempt, tendency.variable, left, right)
    kept = ONE if is_zero(right) or is_zero(left) else right
    waves = (part for part in walk(kept) if isinstance(part, Apply) and part.function in ("sin", "cos"))
    if any(tendency.growth(part.arguments[0]) > 0 for part in waves):
        attempt.inexact = WAVY
    claims = [tendency.claim(left, right, kept, "≈")]
    for kind, order in remainders:
        if kind == "O":
            claims.append(tendency.claim(order, ZERO, kept, "≈"))
        else:
            claims += (tendency.claim(order, ZERO, size(each)) for each in summands(kept))
    return all_of(claims)


def _or_the_ratio(attempt: Attempt, strict: Claim, ratio: Claim) -> list[Claim]:
    attempt.weaker[ratio] = ONLY_THE_RATIO
    return [strict, ratio]


def _multiplied_out(value: Term, tendency: Tendency) -> Term | None:
    """A product with a correction, such as √n (1 + 1/(12n)), as a sum."""
    match value:
        case Mul(factor, Add((first, *others))) if first == ONE and all(tendency.growth(x) < 0 for x in others):
            return Add((factor, *(factor * each for each in others)))
    return None


# Dots at the end


def is_open_ended(node: Syntax) -> bool:
    return isinstance(node, Sum) and len(node.terms) > 1 and base_text(node.terms[-1][1]) == r"\dots"


def _without_dots(node: Syntax) -> Syntax:
    return Sum(node.terms[:-1]) if isinstance(node, Sum) and is_open_ended(node) else node


def open_ended(attempt: Attempt, left: Syntax, right: Syntax) -> list[Claim]:
    """An equation with the series that the terms show, or with whatever expansion they begin."""
    start = None
    if is_open_ended(left) != is_open_ended(right):
        with suppress(Unreadable):
            start = _expansion(attempt, *((right, left) if is_open_ended(left) else (left, right)))
    try:
        sides = Decimals.of(attempt, left), Decimals.of(attempt, right)
    except Unreadable as error:
        if start is None or isinstance(error, OverLimit):
            raise
        if not start[1]:
            attempt.guess("the dots stand for terms of higher order")
        return [start[0]]
    claims = [compared(attempt, sides[0].value, "=", sides[1].value), *roundings(attempt, *sides)]
    if start and not start[1]:
        attempt.weaker[start[0]] = ONLY_THE_START
    return [*claims, start[0]] if start else claims


def _expansion(attempt: Attempt, whole: Syntax, dotted: Syntax) -> tuple[Claim, bool] | None:
    """That the terms before the dots begin an expansion, and whether `as` gives its limit."""
    left, right = fitted(attempt, [attempt.term(whole), attempt.term(_without_dots(dotted))], spread=False)
    if bare_random(left) or bare_random(right):
        return None
    given, terms = stated(attempt, left, right), summands(right)
    plain = (name for name in right.free if name.field == "real" and not (name.ranges or name.inputs))
    for tendency in [given] if given else [Tendency(name) for name in plain if name.use.is_scalar]:
        rates = list(map(tendency.growth, terms))
        if given or (terms[2:] and all(a > b for a, b in pairwise(rates))):
            return approximated(attempt, tendency, left, right), bool(given)
    return None

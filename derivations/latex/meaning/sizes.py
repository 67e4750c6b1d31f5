"""Arithmetic on sizes and on the ends of ranges."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from derivations.terms import INFINITY, Add, Mul, Name, Neg, Number, Range, Term, Use, dimension, term


def gap(left: Term, right: Term) -> Fraction | None:
    """left - right, if that is a number."""
    if left == right:
        return Fraction(0)
    difference = dimension(left - right)
    return difference.value if isinstance(difference, Number) else None


def shifted(end: Term, by: Fraction | int) -> Term:
    return end if not by or end in (INFINITY, Neg(INFINITY)) else dimension(end + term(by))


def offset(index: Term) -> tuple[Name, Fraction] | None:
    """The name and the number in an index such as t + 1."""
    if isinstance(index, Use):
        return (index.name, Fraction(0)) if not index.indices and not index.arguments else None
    for part in index.terms if isinstance(index, Add) else ():
        if isinstance(part, Use) and not part.indices and (by := gap(index, part)) is not None:
            return part.name, by
    return None


def meet(ranges: Sequence[Range]) -> Range:
    """The first range, narrowed by the others wherever their ends can be compared."""
    lower, upper = ranges[0]
    for low, high in ranges[1:]:
        lower = low if (gap(low, lower) or 0) > 0 else lower
        upper = high if upper == INFINITY or (gap(high, upper) or 0) < 0 else upper
    return lower, upper


def cancelled(left: Term, right: Term) -> tuple[Term, Term]:
    """Two sizes without the summands and the factors that they share."""
    for kind, empty in ((Add, 0), (Mul, 1)):
        lefts, rights = _operands(left, kind), _operands(right, kind)
        for part in list(lefts):
            if part in rights:
                lefts.remove(part)
                rights.remove(part)
        left, right = (_combined(parts, kind, term(empty)) for parts in (lefts, rights))
    return left, right


def _operands(size: Term, kind: type[Term]) -> list[Term]:
    return [part for child in size.args for part in _operands(child, kind)] if type(size) is kind else [size]


def _combined(parts: list[Term], kind: type[Term], total: Term) -> Term:
    for part in parts:
        total = total + part if kind is Add else total * part
    return dimension(total)

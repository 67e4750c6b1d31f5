"""Arithmetic on sizes and on the ends of ranges."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache, reduce

from derivations.latex.errors import MAX_MONOMIALS, over_limit
from derivations.terms import INFINITY, Add, Mul, Name, Neg, Node, Number, Range, Term, Use, dimension, same_shape, term
from derivations.terms.sizes import difference


def expanded(size: Term) -> Term:
    """A size multiplied out, in the one form that shapes use."""
    _check_length(size)
    return dimension(size)


def _check_length(*sizes: Term) -> None:
    if sum(map(_monomials, sizes)) > MAX_MONOMIALS:
        raise over_limit("terms in a size or an index", MAX_MONOMIALS)


def _monomials(size: Term) -> int:
    if isinstance(size, Mul):
        return _monomials(size.left) * _monomials(size.right)
    if isinstance(size, Neg):
        return _monomials(size.operand)
    return sum(map(_monomials, size.terms)) if isinstance(size, Add) else 1


def is_integer(node: Node) -> bool:
    """Whether it is a polynomial in plain integers."""
    if isinstance(node, Number):
        return node.value.denominator == 1
    if isinstance(node, Use):
        return node.name.field == "integer" and not node.children
    return isinstance(node, Add | Neg | Mul) and all(map(is_integer, node.children))


def gap(left: Term, right: Term) -> Fraction | None:
    """left - right, if that is a number."""
    if left == right:
        return Fraction(0)
    same_shape("add", left.shape, right.shape)
    _check_length(left, right)
    found = difference(left, right)
    return None if any(found) else Fraction(found.get((), 0))


def shifted(end: Term, by: Fraction | int) -> Term:
    return _shifted(end, by) if by else end


@lru_cache(maxsize=1024)
def _shifted(end: Term, by: Fraction | int) -> Term:
    return end if end in (INFINITY, Neg(INFINITY)) else expanded(end + term(by))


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


def solution(hole: Use, left: Term, right: Term) -> Term | None:
    """The size that `hole` must be for two sizes to be equal, if it is a summand or a factor of the first."""
    lefts, rights = _factors(left), _factors(right)
    for part in list(lefts):
        if part in rights:
            lefts.remove(part)
            rights.remove(part)
    value = expanded(reduce(Mul, rights, term(1)) - reduce(Mul, lefts, term(1)) + hole)
    numbers = [part.value for summand in _summands(value) for part in _factors(summand) if isinstance(part, Number)]
    return value if hole.name not in value.free and all(number > 0 for number in numbers) else None


def _summands(size: Term) -> tuple[Term, ...]:
    return size.terms if isinstance(size, Add) else (size,)


def _factors(size: Term) -> list[Term]:
    return [*_factors(size.left), *_factors(size.right)] if isinstance(size, Mul) else [size]

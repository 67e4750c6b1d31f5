"""The one form of a size."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import lru_cache, reduce
from typing import TypeAlias

from derivations.terms.nodes import ZERO, Add, Mul, Neg, Number, Operand, Term, Use, structure, term

Coefficient: TypeAlias = int | Fraction  # whole ones are ints, which are far quicker
Polynomial: TypeAlias = Mapping[tuple[Term, ...], Coefficient]  # by the factors of each monomial


def dimension(size: Operand) -> Term:
    """A size in the one form that shapes use, so that m n and n m are the same term."""
    size = term(size)
    return size if isinstance(size, Number | Use) else _in_order(size)


@lru_cache(maxsize=1024)
def _in_order(size: Term) -> Term:
    summands: list[Term] = []
    for factors, count in sorted(polynomial(size).items(), key=lambda item: (not item[0], structure(item[0]))):
        if count:
            first, *rest = factors if count == 1 and factors else (term(count), *factors)
            summands.append(reduce(Mul, rest, first))
    return summands[0] if len(summands) == 1 else Add(tuple(summands)) if summands else ZERO


@lru_cache(maxsize=1024)
def polynomial(size: Term) -> Polynomial:
    """A size multiplied out. A monomial that cancels stays, with the coefficient 0."""
    match size:
        case Number(value):
            return {(): value.numerator if value.denominator == 1 else value}
        case Neg(operand):
            return {factors: -count for factors, count in polynomial(operand).items()}
        case Add(terms):
            return _collected(pair for item in terms for pair in polynomial(item).items())
        case Mul(left, right):
            lefts, rights = polynomial(left).items(), polynomial(right).items()
            return _collected((tuple(sorted(a + b, key=structure)), m * n) for a, m in lefts for b, n in rights)
    return {(size,): 1}


def difference(left: Term, right: Term) -> Polynomial:
    """left - right, without the monomials that cancel."""
    total = dict(polynomial(left))
    for factors, count in polynomial(right).items():
        total[factors] = total.get(factors, 0) - count
    return {factors: count for factors, count in total.items() if count}


def _collected(pairs: Iterable[tuple[tuple[Term, ...], Coefficient]]) -> Polynomial:
    total: dict[tuple[Term, ...], Coefficient] = {}
    for factors, count in pairs:
        total[factors] = total.get(factors, 0) + count
    return total

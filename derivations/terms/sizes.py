"""The one form of a size."""

from fractions import Fraction
from functools import reduce

from derivations.terms.nodes import ZERO, Add, Mul, Neg, Number, Operand, Term, Use, structure, term


def dimension(size: Operand) -> Term:
    """A size in the one form that shapes use, so that m n and n m are the same term."""
    size = term(size)
    if isinstance(size, Number | Use):
        return size
    summands: list[Term] = []
    for factors, count in sorted(_expanded(size).items(), key=lambda item: (not item[0], structure(item[0]))):
        if count:
            first, *rest = factors if count == 1 and factors else (term(count), *factors)
            summands.append(reduce(Mul, rest, first))
    return summands[0] if len(summands) == 1 else Add(tuple(summands)) if summands else ZERO


def _expanded(size: Term) -> dict[tuple[Term, ...], Fraction]:
    pairs: list[tuple[tuple[Term, ...], Fraction]]
    match size:
        case Number(value):
            pairs = [((), value)]
        case Neg(operand):
            pairs = [(factors, -count) for factors, count in _expanded(operand).items()]
        case Add(terms):
            pairs = [pair for item in terms for pair in _expanded(item).items()]
        case Mul(left, right):
            rights = _expanded(right).items()
            lefts = _expanded(left).items()
            pairs = [(tuple(sorted(a + b, key=structure)), m * n) for a, m in lefts for b, n in rights]
        case _:
            pairs = [((size,), Fraction(1))]
    total: dict[tuple[Term, ...], Fraction] = {}
    for factors, count in pairs:
        total[factors] = total.get(factors, 0) + count
    return total

"""How a claim was written, which its normal form forgets. Search may use it, and nothing rests on it."""

from collections.abc import Iterator

from derivations import terms as t
from derivations.kernel.forms.poly import ONE, ZERO, Poly, Span, Symbol
from derivations.kernel.forms.scalars import divide, index
from derivations.kernel.lowering.state import Lowering


def _sums(low: Lowering, term: t.Term, factor: Poly) -> Iterator[tuple[t.Reduce, Poly]]:
    """The sums of which a scalar is a linear combination, with their factors."""

    def has_sum(part: t.Term) -> bool:
        return part.is_scalar and any(isinstance(each, t.Reduce) for each in t.walk(part))

    match t.unwritten(term):
        case t.Reduce("sum", where=None) as found:
            yield found, factor
        case t.Add(parts):
            yield from (each for part in parts for each in _sums(low, part, factor))
        case t.Neg(part):
            yield from _sums(low, part, -factor)
        case t.Div(part, below) if has_sum(part):
            yield from _sums(low, part, divide(factor, low.scalar(below)))
        case t.Mul(left, right) if has_sum(right) or has_sum(left):
            part, other = (right, left) if has_sum(right) else (left, right)
            yield from _sums(low, part, factor * low.scalar(other))


def summands(low: Lowering, claim: t.Claim) -> list[tuple[Symbol, Poly]]:
    """For each range that a relation sums over: an index, and the larger side's summands less the smaller's."""
    if not isinstance(claim, t.Relation) or claim.sign == "!=" or not claim.left.is_scalar:
        return []
    found: dict[Span, tuple[Symbol, Poly]] = {}
    with low.guarded(ONE):
        for term, factor in _sums(low, claim.left - claim.right, -ONE if "<" in claim.sign else ONE):
            lower, upper = low.scalar(term.lower), low.scalar(term.upper)
            variable, known = found.get((lower, upper), (index(upper, lower), ZERO))
            found[lower, upper] = (
                variable,
                known + factor * low.scalar(term.body, low.top.ranging(term.variable, variable.poly)),
            )
    return list(found.values())

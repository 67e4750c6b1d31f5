"""A law's parameters and density as forms. Trusted."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial

from derivations import terms as t
from derivations.kernel.analysis.laws import Law
from derivations.kernel.forms.poly import ONE, Poly, Symbol, product
from derivations.kernel.forms.scalars import delta
from derivations.kernel.lowering.state import Lowering, Scope
from derivations.terms.laws import is_joint


@contextmanager
def taken_as_defined(low: Lowering) -> Iterator[None]:
    """For a law's own formulas, which are defined on its support since its parameters are valid."""
    count = len(low.conditions)
    with low.guarded(ONE):
        yield
    del low.conditions[count:]


@cache
def _formulas(law: str) -> tuple[list[t.Name], tuple[t.Term, ...]]:
    point, *parameters = names = [t.Name(role).use for role in ("x", *t.LAWS[law].parameters)]
    return [each.name for each in names], (t.LAWS[law].density(point, *parameters), *t.LAWS[law].support(*parameters))


def formula(low: Lowering, law: str, which: int, point: Poly, parameters: Sequence[Poly]) -> Poly:
    """Of a law of one scalar: its density at a point of its support, or else the lower or the upper end of that."""
    (names, formulas), scope = _formulas(law), low.top
    for name, value in zip(names, (point, *parameters), strict=True):
        scope = scope.ranging(name, value)
    with taken_as_defined(low):
        return low.scalar(formulas[which], scope)


def law_of(low: Lowering, law: t.Distributed, symbol: Symbol, scope: Scope) -> Law:
    name, count, joint = law.name, len(law.name.ranges), is_joint(law.law, law.parameters)
    spans = [*name.ranges, *((t.ONE, size) for size in name.shape if size != t.ONE)]

    def parameters(place: Sequence[Poly], other: Sequence[Poly]) -> list[Poly]:
        inner = scope
        for variable, value in zip(law.indices, place, strict=False):
            inner = inner.holding(variable, lambda *_, value=value: value)
        here = iter(place[count:])
        shape = law.parameters[0].shape if law.law == "categorical" else name.shape
        row, column = (ONE if size == t.ONE else next(here) for size in shape)
        with low.guarded(ONE):
            if law.law != "normal":
                return [low.entry(each, inner, row, column) for each in law.parameters]
            first, spread = low.entry(law.parameters[0], inner, row, column), law.parameters[1]
            if joint:
                return [first, low.entry(spread, inner, row, other[-1])]
            same = product([delta(a - b) for a, b in zip(place[count:], other[count:], strict=True)])
            return [first, low.entry(spread, inner, row, column) * same]

    lowered = tuple((low.scalar(lower, scope), low.scalar(upper, scope)) for lower, upper in spans)
    values = low.scalar(law.parameters[0].shape[0], scope) if law.law == "categorical" else ONE
    return Law(law.law, symbol, lowered, parameters, partial(formula, low), values)

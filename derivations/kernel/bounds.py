"""The intervals that hypotheses put names in, which are built into their symbols. Trusted."""

from __future__ import annotations

from derivations import terms as t
from derivations.kernel.admission import have_values
from derivations.kernel.facts import Fact
from derivations.kernel.forms.intervals import REALS, Interval
from derivations.kernel.forms.poly import (
    ONE,
    Atom,
    Symbol,
)
from derivations.kernel.forms.signs import interval_of
from derivations.kernel.lowering.state import Lowering
from derivations.kernel.sequent import Sequent


def declared_bounds(context: t.Context) -> dict[t.Name, Interval]:
    """The bounds that hypotheses plainly put on names. Reading them here saves lowering everything twice."""
    found: dict[t.Name, Interval] = {}
    claims = [hypothesis.claim for hypothesis in context]
    for claim in claims:
        match claim:
            case t.And(parts):
                claims += parts
            case t.Relation(t.Use(name, (), ()), sign, t.Number(value)) | t.Relation(
                t.Number(value), sign, t.Use(name, (), ())
            ):
                if name.body is None and name.field != "complex":
                    slope = ONE if ("<" in sign) != isinstance(claim.left, t.Use) else -ONE
                    interval = interval_of(slope, slope * -value, sign.replace("<", ">"))  # type: ignore[arg-type]
                    found[name] = found.get(name, REALS).meet(interval)
    return found


def implied_bounds(sequent: Sequent, cited: set[t.Hypothesis | None]) -> dict[t.Name, Interval]:
    """Further bounds on all the entries of a name, from the lowered facts, whose hypotheses join `cited`."""
    names = {symbol: name for name, symbol in sequent.low.symbols.made.items()}
    found: dict[t.Name, Interval] = {}
    for fact in sequent.givens.facts:
        [source] = fact.sources
        for item in () if fact.premises or source.pointwise or source in sequent.givens.indebted else fact.poly.atoms:
            if (
                isinstance(item.data, Symbol)
                and (name := names.get(item.data))
                and item.real
                and _covers(sequent.low, item, name, fact)
            ):
                slope = fact.poly.terms.get(((item, 1),), 0)
                rest = fact.poly - item.poly * slope
                if rest.free.isdisjoint([item.data, *fact.variables]):
                    known = found.get(name, item.data.bounds)
                    met = known.meet(interval_of(ONE * slope, rest, fact.sign))
                    if met != known and (met.low < met.high or have_values(fact.variables)):
                        found[name] = met
                        cited.add(sequent.givens.hypotheses[source])
    return found


def _covers(low: Lowering, item: Atom, name: t.Name, fact: Fact) -> bool:
    """Whether the fact's variables are just the atom's indices, each over its whole range."""
    spans = [*name.ranges, *((t.ONE, size) for size in name.shape if size != t.ONE)]
    wanted = [(low.scalar(lower), low.scalar(upper)) for lower, upper in spans] + [None] * len(name.inputs)
    variables = [arg.symbol for arg in item.args]
    distinct = len(set(variables)) == len(variables) == len(wanted) and set(variables) == set(fact.variables)
    return distinct and all(
        v and v.span == span and v.integer == bool(span) for v, span in zip(variables, wanted, strict=True)
    )

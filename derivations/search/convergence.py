"""Tactics for the steps of a proof of convergence: classes of functions, projections and one-sided recurrences."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, product

from msgspec.structs import replace

from derivations.kernel import facts as rules
from derivations.kernel.facts import Fact
from derivations.kernel.forms.poly import Poly, Stuck, Symbol
from derivations.search.elimination import eliminated
from derivations.search.extremes import at_points
from derivations.search.goals import Goal
from derivations.search.matching import MAX_MATCHES, Pattern, Site, occurrences
from derivations.search.points import Points
from derivations.search.rewriting import Unrolling
from derivations.search.tables import is_quantity, table


def _instances(goal: Goal, polys: Sequence[Poly], unknowns: frozenset[Symbol]) -> list[Fact]:
    """The given inequalities about quantities. Those for all indices are taken where they share one with the forms."""
    given = [each for each in goal.facts if ">" in each.sign and any(is_quantity(x, unknowns) for x in each.poly.atoms)]
    found = [fact for fact in given if not fact.variables]
    sites = [
        Site.of(quantity) for quantity in dict.fromkeys(q for poly in polys for q in table(poly, unknowns)) if quantity
    ]
    for fact in (fact for fact in given if fact.variables):
        own = [Pattern(fact.variables, Site.of(each, "pattern")) for each in table(fact.poly, unknowns) if each]
        for pattern, site in product(own, sites):
            for values, cofactor, variables in islice(occurrences(pattern, site), MAX_MATCHES):
                with suppress(Stuck):
                    instance, sign = goal.discharged(rules.instance(fact, values)), rules.by_intervals(cofactor, ">=")
                    found += [rules.summed(rules.multiply(sign, instance), variables)] if instance and sign else []
    return list({fact.poly: fact for fact in map(goal.discharged, found) if fact}.values())


def _sequences(goal: Goal) -> frozenset[Symbol]:
    """The families of which some inequality has two members."""
    found = set[Symbol]()
    for fact in (fact for fact in goal.facts if ">" in fact.sign):
        members = [item.data for item in fact.poly.atoms if isinstance(item.data, Symbol) and item.data.rank]
        found.update(each for each in members if members.count(each) > 1)
    return frozenset(found)


def _members(goal: Goal, points: Points, poly: Poly) -> Iterator[Fact]:
    """The given memberships of convex sets, at the indices that the form has."""
    indices = {
        arg: None
        for item in poly.walk()
        if item.head == "entry"
        for arg in item.args
        if arg.integer and arg.free <= poly.free
    }
    for fact in goal.facts:
        if (item := (-fact.poly).atom) and isinstance(item.data, Symbol) and item.data.kinked and fact.sign == ">=":
            choices = [*indices, *(each.poly for each in points.weights)]
            for values in islice(product(choices, repeat=len(fact.variables)), 4):
                with suppress(Stuck):
                    yield from filter(
                        None, [goal.discharged(rules.instance(fact, dict(zip(fact.variables, values, strict=True))))]
                    )


def _mentioned(goal: Goal, points: Points) -> Iterator[Poly]:
    """The facts that name a point of their own, such as a stationary one."""
    for fact in goal.facts:
        calls = [item for item in fact.poly.walk() if item.data in points.qualities and item.args]
        kinked = all(isinstance(item.data, Symbol) and item.data.kinked and not item.data.rank for item in calls)
        if not kinked and all(
            arg.free.isdisjoint(fact.variables)
            for item in calls
            if isinstance(item.data, Symbol)
            for arg in item.args[item.data.rank :][: item.data.arity]
        ):
            yield fact.poly


def by_classes(goal: Goal) -> Fact | None:
    """The cheap inequalities first, then all that compare squares, and then those between norms."""
    points = Points(goal)
    if (
        not (points.qualities or points.wanted)
        or goal.classed
        or not any(is_quantity(item, ()) for item in goal.poly.atoms)
    ):
        return None
    goal, plain = replace(goal, classed=True), Unrolling(goal)
    change = plain.change(goal.poly)
    poly = goal.poly - change.poly
    points.note(poly)
    if (points.wanted or any(item.head == "optimum" for item in poly.atoms)) and len(points.calls) == 1:
        points.descents()
    for each in _mentioned(goal, points):
        points.note(each)
    members = [*map(plain.fact, _members(goal, points, goal.poly))]
    if any(item.data in points.qualities and item.data.kinked and not item.data.rank for item in poly.atoms):
        for fact in members:
            points.note(fact.poly)
    facts = list[Fact]()
    stages: tuple[Callable[[], list[Fact]], ...] = (
        lambda: [
            *points.tangents(),
            *(sets := points.of_sets(members)),
            *members,
            *at_points(replace(goal, facts=(*sets, *goal.facts)), points),
        ],
        lambda: points.finer(rooted=False),
    )
    for stage in stages if goal.sign == ">=" else ():
        facts += map(plain.fact, stage())
        given = map(plain.fact, _instances(goal, [goal.poly, poly, *(fact.poly for fact in facts)], frozenset()))
        pool = {fact.poly: fact for fact in (*facts, *given) if fact.poly}
        if found := eliminated(goal, poly, list(pool.values())):
            return rules.combine((found, 1), (change, 1))
    if not facts:
        return None
    more = {fact.poly: fact for fact in (*map(plain.fact, points.finer(rooted=True)), *facts) if fact.poly}
    return goal.from_equal(change, *more.values(), cost=max(goal.depth - 1, 1))


def by_elimination(goal: Goal) -> Fact | None:
    """From the given inequalities, twice over, with multipliers that have several terms."""
    unknowns = _sequences(goal)
    if goal.classed or not (facts := _instances(goal, [goal.poly], unknowns)):
        return None
    facts = _instances(goal, [goal.poly, *(fact.poly for fact in facts)], unknowns)
    return eliminated(goal, goal.poly, facts, unknowns)

"""Tactics for maxima and suprema: a bound from above holds of every value, and one from below needs a good point."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, product

from msgspec.structs import replace

from derivations.kernel import axioms, extremes
from derivations.kernel import facts as rules
from derivations.kernel.extremes import Point
from derivations.kernel.facts import Fact
from derivations.kernel.forms.binding import entry
from derivations.kernel.forms.matrices import array, at, shape
from derivations.kernel.forms.optima import problem
from derivations.kernel.forms.poly import ONE, ZERO, Atom, Poly, Rational, Stuck, Symbol
from derivations.kernel.forms.signs import Sign, evident
from derivations.kernel.forms.sums import span
from derivations.search.cases import by_kinks
from derivations.search.consequences import consequences
from derivations.search.goals import Goal
from derivations.search.points import Points
from derivations.search.stationary import good_points, places_in

MAX_TRIED = 6


def _outer(poly: Poly, head: str) -> list[Atom]:
    return list(
        dict.fromkeys(
            item
            for item in poly.walk()
            if item.head == head and item.free <= poly.free and (item in poly.atoms or not item.random)
        )
    )


def by_both_bounds(goal: Goal) -> Fact | None:
    if not any(item.head in ("optimum", "extreme") for item in goal.poly.walk()) or not goal.poly.real:
        return None
    above = goal.prove(goal.poly, ">=", cost=0)
    below = above and goal.prove(-goal.poly, ">=", cost=0)
    return above and below and rules.squeezed(rules.weakened(above), below)


def by_largest_term(goal: Goal) -> Fact | None:
    """A finite maximum is one of its terms. That is of no use where it only has to be large."""

    def is_harmless(item: Atom) -> bool:
        powers = goal.poly.by_power(item)
        return powers.keys() <= {0, 1} and evident(powers.get(1, -ONE), ">=") and item not in powers.get(0, ZERO).walk()

    if (item := next((each for each in _outer(goal.poly, "extreme") if not is_harmless(each)), None)) is None:
        return None

    def prove(reached: Fact) -> Fact | None:
        change = rules.rewritten(goal.poly, lambda each: item in each.poly.walk(), {item: reached}.get)
        others = [
            each for fact in axioms.above_parts(item) for each in consequences(rules.combine((fact, 1), (reached, -1)))
        ]
        return goal.from_equal(change, *others) if change.poly else None

    return extremes.attained(goal.poly, goal.sign, item, prove)


def _as_point(value: Poly, places: list[Symbol]) -> Point | None:
    if not (value.atom and value.atom.head == "array"):
        return None if places else ((), value)
    sizes, rest = shape(value), iter(places)
    if [(ONE, size) for size in sizes if size != ONE] != [each.span for each in places]:
        return None
    return places, at(value, *(ONE if size == ONE else next(rest).poly for size in sizes))


def _candidates(goal: Goal, item: Atom) -> Iterator[tuple[Point, ...]]:
    """Points for a problem: the variables of other ones, what the problem suggests, and the goal's own names."""
    variables, body, constraints = problem(item)
    choices = []
    for variable in variables:
        places = places_in([body, *(poly for poly, _ in constraints)], variable)
        named = sorted(goal.poly.free - item.free, key=lambda each: each.key)
        own = [
            (places, entry(each, *(place.poly for place in places)))
            for each in (*goal.rivals, *named)
            if (each.rank, each.arity, each.integer) == (variable.rank, 0, False)
        ]
        hinted = filter(None, (_as_point(value, places) for value in goal.given.points))
        found = good_points(variable, places, body, [poly for poly, _ in constraints]) if len(variables) == 1 else ()
        choices.append(
            [*own[: len(goal.rivals)], *hinted, *((places, value) for value in found), *own[len(goal.rivals) :]]
        )
    return islice(product(*choices), MAX_TRIED)


def _above(goal: Goal, item: Atom, points: tuple[Point, ...]) -> Fact | None:
    with suppress(Stuck):
        return extremes.above_value(item, points, lambda poly, sign: goal.prove(poly, sign, cost=1))
    return None


def at_points(goal: Goal, points: Points) -> Iterator[Fact]:
    """The suprema in sight and the hypotheses about all points, at the goal's points and the members of its sets."""
    polys = [goal.poly, *(fact.poly for fact in goal.facts if not fact.variables)]
    suprema = dict.fromkeys(item for poly in polys for item in poly.atoms if item.head == "optimum")
    rules_at = {item: partial(extremes.above_value, item) for item in suprema}
    for fact in goal.given.facts:
        members = dict.fromkeys(call.member for call in points.calls if len(call.member) == len(fact.variables))
        for member in (members if fact.variables else [()]) if extremes.for_all_points(fact) else ():
            own = goal.discharged(rules.instance(fact, dict(zip(fact.variables, member, strict=True))))
            if own and (item := extremes.for_all_points(own)):
                rules_at[item] = partial(extremes.at_point, own)
    values = [*(each for call in points.calls for each in call.point), *goal.given.points, *points.members]
    for item, rule in rules_at.items():
        with suppress(Stuck):
            variables, body, constraints = problem(item)
            places = (places_in([body, *(poly for poly, _ in constraints)], each) for each in variables)
            choices = [
                [*filter(None, (_as_point(x, each) for x in dict.fromkeys([*values, *_vectors(goal, each)])))]
                for each in places
            ]
            for chosen in islice(product(*choices), 20):
                if found := rule(chosen, partial(_allowed, goal)):
                    fact = rules.combine((found, 1), *_known(goal, item))
                    yield from points.summed(consequences(fact))


def _allowed(goal: Goal, poly: Poly, sign: Sign) -> Fact | None:
    """A constraint at a point. Membership of a set is either known or not worth the search."""
    if any(isinstance(item.data, Symbol) and item.data.kinked for item in poly.atoms):
        return next((fact for fact in goal.facts if not fact.variables and fact.shows(poly, sign)), None)
    return goal.side_condition(poly, sign)


def _known(goal: Goal, item: Atom) -> list[tuple[Fact, Rational]]:
    """What takes a supremum out of a fact, if an optimiser gives its value."""
    values = (fact for fact in goal.facts if fact.sign == "=" and not fact.variables and not fact.premises)
    weights = ((fact, fact.poly.terms.get(((item, 1),))) for fact in values if item not in goal.poly.atoms)
    return [(fact, -weight) for fact, weight in weights if weight in (1, -1) and weight][:1]


def by_optimality(goal: Goal) -> Fact | None:
    """An optimiser does at least as well as the other points in sight."""
    points = Points(goal)
    if (
        points.qualities
        or goal.classed
        or not any(_known(goal, x) for f in goal.facts for x in f.poly.atoms if x.head == "optimum")
    ):
        return None
    facts = list(at_points(goal, points))
    return (
        replace(goal, classed=True, facts=tuple(fact for fact in goal.facts if fact.sign != "=")).prove(
            goal.poly, None, *facts, cost=goal.depth - 1
        )
        if facts
        else None
    )


def _vectors(goal: Goal, places: list[Symbol]) -> Iterator[Poly]:
    """The numbers, or the vectors of that size, in the goal."""
    plain = (each for each in goal.poly.free if not (each.rank or each.arity or each.integer or places))
    yield from (each.poly for each in sorted(plain, key=lambda each: (each not in goal.rivals, each.key)))
    entries = (item for item in goal.poly.walk() if len(item.args) == len(places) == 1 and item.args[0].symbol)
    for item in entries:
        symbol, place = item.data, item.args[0].symbol
        if (
            isinstance(symbol, Symbol)
            and symbol.rank
            and symbol in goal.poly.free
            and place
            and place.span == places[0].span
        ):
            yield array(span(place)[1], ONE, lambda i, _, symbol=symbol: entry(symbol, i))  # type: ignore[misc]


def by_suprema(goal: Goal) -> Fact | None:
    items = [item for item in goal.poly.atoms if item.head == "optimum"]
    signs = {item: goal.poly.by_power(item) for item in items}
    helpful = [item for item in items if signs[item].keys() <= {0, 1} and goal.side_condition(signs[item][1], ">=")]
    for item in (item for item in items if item not in helpful):

        def prove(poly: Poly, supposed: list[Fact], rivals: tuple[Symbol, ...]) -> Fact | None:
            facts = [each for fact in supposed for each in consequences(fact)]
            return replace(goal, rivals=(*rivals, *goal.rivals)).prove(poly, ">=", *facts, cost=0)

        return extremes.least_bound(goal.poly, item, prove) if goal.sign == ">=" else None
    if helpful and (fact := by_kinks(goal)):
        return fact
    for item in helpful[:1]:
        for points in _candidates(goal, item):
            if (fact := _above(goal, item, points)) and (sign := goal.side_condition(signs[item][1], ">=")):
                taken = rules.multiply(sign, fact)
                left = goal.poly - taken.poly
                zero = goal.prove(left, "=", cost=1) if goal.sign == ">=" and not _outer(left, "optimum") else None
                if rest := zero or goal.prove(left, cost=int(not _outer(left, "optimum"))):
                    return rules.combine((rest, 1), (taken, 1))
    return None

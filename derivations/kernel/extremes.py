"""The rules for maxima and suprema. Trusted."""

from collections.abc import Callable, Iterator, Sequence

from derivations.kernel import _ledger
from derivations.kernel._ledger import Fact
from derivations.kernel.admission import check, doubtful, is_index, reach
from derivations.kernel.forms.binding import opened, substitute
from derivations.kernel.forms.optima import entrywise, problem
from derivations.kernel.forms.poly import ZERO, Atom, Poly, Symbol, is_random, limits, natural, total
from derivations.kernel.forms.signs import Sign, evident
from derivations.kernel.forms.sums import span

Point = tuple[Sequence[Symbol], Poly]  # an array as some indices and its entry there
Prove = Callable[[Poly, Sign], Fact | None]


def entries_at(point: Point) -> Callable[..., Poly]:
    """It refuses a place that is not evidently within the array."""
    places, value = point

    def at(*where: Poly) -> Poly:
        for place, each in zip(places, where, strict=True):
            check(each.integer and evident(each - span(place)[0], ">=") and evident(span(place)[1] - each, ">="))
        return substitute(value, dict(zip(places, where, strict=True)))

    return at


def _limits(variable: Symbol, value: Poly) -> Iterator[tuple[Poly, Sign]]:
    low, high, low_open, high_open, punctured = variable.bounds
    check(not punctured)
    for end, direction, strict in ((low, 1, low_open), (high, -1, high_open)):
        if not isinstance(end, float):
            yield (value - end) * direction, ">" if strict else ">="


def _at_point(item: Atom, points: Sequence[Point], prove: Prove) -> tuple[Poly, list[Fact]] | None:
    """The objective at a point, and the facts which show that the point is allowed."""
    variables, body, constraints = problem(item)
    points = [(tuple(places), value) for places, value in points]
    check([each.rank for each in variables] == [len(places) for places, _ in points])
    check(all(value.real and not is_random(value) and _ledger.summable(places) for places, value in points))
    check(all(reach(end.free).isdisjoint(places) for places, _ in points for end in limits(places)))
    used = [_ledger.everywhere([value], places) for places, value in points]
    values = {variable: entries_at(point) for variable, point in zip(variables, points, strict=True)}
    needed = [
        (places, *limit) for x, (places, value) in zip(variables, points, strict=True) for limit in _limits(x, value)
    ]
    needed += ((indices, substitute(poly, values), sign) for indices, poly, sign in entrywise(constraints))
    for indices, poly, sign in needed:
        if (proof := prove(poly, sign)) is None:
            return None
        used.append(_ledger.arbitrary(_ledger.shown(proof, poly, sign), indices))
    return substitute(body, values), used


def above_value(item: Atom, points: Sequence[Point], prove: Prove) -> Fact | None:
    """A supremum is at least the objective at a point, which search must show to be allowed."""
    check(item.head == "optimum")
    basis, found = _ledger.about(item), _at_point(item, points, prove)
    return found and _ledger.derived(item.poly - found[0], ">=", basis, *found[1], forms=[found[0]])


def for_all_points(fact: Fact) -> Atom | None:
    """The atom of a hypothesis about all points, if the fact is one."""
    item = fact.poly.atom
    return item if item and item.head == "nowhere" and fact.sign == "!=" else None


def at_point(fact: Fact, points: Sequence[Point], prove: Prove) -> Fact | None:
    """A hypothesis about all points, at one that search shows to be allowed."""
    item = for_all_points(fact)
    check(item and not fact.variables)
    assert item
    found = _at_point(item, points, prove)
    return found and _ledger.derived(-found[0], ">=", fact, *found[1], forms=[found[0]])


def _discharged(
    proof: Fact, poly: Poly, sign: Sign, supposed: Sequence[Fact], variables: Sequence[Symbol], body: Poly
) -> Fact:
    """The proof for any values of the variables at which the suppositions hold and the body is defined."""
    proof, defined = _ledger.shown(proof, poly, sign), doubtful(body)
    needs = [need for need in proof.needs if need != _ledger.Need(need.factor) or need.factor not in defined]
    for fact in (fact for fact in supposed if not fact.variables):
        needs = [need.given(fact.poly, fact.sign) for need in needs]
    sources = proof.sources.difference(*(fact.sources for fact in supposed))
    return _ledger.arbitrary(_ledger.changed(proof, sources=sources, needs=frozenset(needs)), variables)


def least_bound(
    poly: Poly, item: Atom, prove: Callable[[Poly, list[Fact], tuple[Symbol, ...]], Fact | None]
) -> Fact | None:
    """A polynomial in a supremum is not negative, if it is not at any value that the objective is allowed to take."""
    basis = _ledger.derived(ZERO, "=", _ledger.about(item), forms=[poly])
    powers = poly.by_power(item)
    check(item.head == "optimum" and poly.real and all(power == 0 or natural(power) for power in powers))
    variables, body, constraints = problem(item)
    supposed = [
        _ledger.assumed(gap, sign, indices, pointwise=True, origin="case")
        for indices, gap, sign in entrywise(constraints)
    ]
    goal = total([factor * body ** int(power) for power, factor in powers.items()])
    if (proof := prove(goal, supposed, variables)) is None:
        return None
    return _ledger.derived(poly, ">=", basis, _discharged(proof, goal, ">=", supposed, variables, body))


def attained(poly: Poly, sign: Sign, item: Atom, prove: Callable[[Fact], Fact | None]) -> Fact | None:
    """The goal, from its proof with a fresh index at which a finite maximum is reached."""
    basis = _ledger.derived(ZERO, "=", _ledger.about(item), forms=[poly])
    check(item.head == "extreme")
    [place], [body] = opened(item)
    check(is_index(place))
    reached = _ledger.assumed(item.poly - body, "=", pointwise=True, origin="case")
    if (proof := prove(reached)) is None:
        return None
    return _ledger.derived(poly, sign, basis, _discharged(proof, poly, sign, [reached], [place], body))

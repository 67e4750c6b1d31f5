"""The inequalities of the classes of functions and of projections, at the points that a goal mentions."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, permutations
from typing import NamedTuple

from derivations.kernel import classes
from derivations.kernel import facts as rules
from derivations.kernel.extremes import for_all_points
from derivations.kernel.facts import Fact
from derivations.kernel.forms.binding import entry, substitute
from derivations.kernel.forms.matrices import array, at, shape
from derivations.kernel.forms.poly import Atom, Poly, Stuck, Symbol, atom, single
from derivations.kernel.forms.scalars import divide
from derivations.kernel.forms.signs import evident
from derivations.kernel.forms.sums import span
from derivations.search.goals import Goal
from derivations.search.matching import Site
from derivations.search.tables import is_quantity, shared_index

MAX_POINTS = 5


class Call(NamedTuple):
    function: Symbol
    member: tuple[Poly, ...]
    point: tuple[Poly, ...]

    @property
    def free(self) -> frozenset[Symbol]:
        return frozenset().union(*(each.free for each in (*self.member, *self.point)))


class Points:
    """The calls of classed functions in some forms. Those under a sum use a shared index, and bring its weights."""

    def __init__(self, goal: Goal) -> None:
        self.goal = goal
        self.qualities: dict[Symbol, list[Fact]] = {}
        self.wanted = False
        for fact in goal.given.facts:
            if found := classes.described(fact):
                self.qualities.setdefault(found[1], []).append(fact)
            elif item := for_all_points(fact):
                self.qualities |= {
                    each: [] for each in sorted(item.free - self.qualities.keys(), key=lambda x: x.key) if each.arity
                }
                self.wanted = True
        self.members: list[Poly] = []  # the points that are known to be in sets
        self.calls: dict[Call, None] = {}
        self.weights: dict[Symbol, dict[Poly, None]] = {}

    def _call(self, item: Atom) -> Call | None:
        if (
            not isinstance(function := item.data, Symbol)
            or function not in self.qualities
            or len(item.args) < function.arity
        ):
            return None
        projects = any(
            each[0] == "projection" for each in filter(None, map(classes.described, self.qualities[function]))
        )
        return (
            Call(function, () if projects else item.args[: function.rank], item.args[function.rank :][: function.arity])
            if item.args
            else None
        )

    def note(self, poly: Poly) -> None:
        for monomial in poly.terms:
            if self.qualities.keys().isdisjoint(single(monomial).free):
                continue
            site = Site.of(monomial)
            outside = poly.free.union(site.variables)
            for call in filter(None, map(self._call, single(site.factors).walk())):
                summed = [each for each in site.variables if each in call.free]
                if call.free <= outside and not summed:
                    self.calls[call] = None
                elif call.free <= outside and len(summed) == 1:
                    self._note_summed(call, site, summed[0])

    def _note_summed(self, call: Call, site: Site, variable: Symbol) -> None:
        shared = shared_index(*span(variable), -1)
        member, point = (tuple(substitute(each, {variable: shared.poly}) for each in part) for part in call[1:])
        self.calls[Call(call.function, member, point)] = None
        weight = single(pair for pair in site.factors if variable in pair[0].free and not is_quantity(pair[0], ()))
        if weight.free.isdisjoint(set(site.variables) - {variable}):
            self.weights.setdefault(shared, {})[substitute(weight, {variable: shared.poly})] = None

    def _of_member(self, call: Call) -> list[Fact]:
        found = (
            rules.instance(fact, dict(zip(fact.variables, call.member, strict=False)))
            for fact in self.qualities[call.function]
        )
        return list(filter(None, map(self.goal.discharged, found)))

    def summed(self, facts: Iterable[Fact]) -> Iterator[Fact]:
        for fact in facts:
            shared = [each for each in self.weights if each in fact.poly.free]
            if not shared:
                yield fact
            for weight in self.weights[shared[0]] if len(shared) == 1 else ():
                if sign := rules.by_intervals(weight, ">="):
                    yield rules.summed(rules.multiply(sign, fact), shared)

    def _pairs(self, alone: bool = False) -> Iterator[tuple[list[Fact], Call, Call]]:
        for function in self.qualities:
            calls = list(islice((call for call in self.calls if call.function is function), MAX_POINTS))
            for first, second in [*permutations(calls, 2), *((call, call) for call in calls if alone)]:
                if first.member == second.member:
                    qualities = self._of_member(first)
                    if qualities and all((classes.described(each) or [""])[0] != "projection" for each in qualities):
                        yield qualities, first, second

    def descents(self) -> None:
        """Notes the gradient step of each smooth function from each point, where a lower bound on it tells most."""
        for call in list(self.calls):
            for _, function, constant, _ in (
                d for each in self._of_member(call) if (d := classes.described(each)) and d[0] == "smooth"
            ):
                if function.arity == 1 and evident(constant, ">"):
                    self.calls[Call(call.function, call.member, (_descended(call, constant),))] = None

    def tangents(self) -> list[Fact]:
        found: list[Fact] = []
        for qualities, first, second in self._pairs():
            pair = classes.Pair(qualities[0], first.point, second.point)
            lower = [each for each in qualities if classes.curvatures(each)[1] is None]
            for quality in qualities:
                found += self.summed(
                    pair.tangents(quality)[
                        bool(lower)
                        and classes.curvatures(quality)[1] is not None
                        and classes.curvatures(quality)[0] is not None :
                    ]
                )
        return found

    def finer(self, rooted: bool) -> list[Fact]:
        """Bounds on changes, between norms if `rooted`; and otherwise those from two curvatures."""
        found: list[Fact] = []
        for qualities, first, second in self._pairs(alone=True):
            pair = classes.Pair(qualities[0], first.point, second.point)
            for quality in qualities:
                with suppress(Stuck):
                    found += self.summed(pair.changes(quality, rooted))
                if (classes.described(quality) or [""])[0] in ("increasing", "decreasing") and first != second:
                    order = self.goal.side_condition(second.point[0] - first.point[0], ">=")
                    found += self.summed(pair.monotone(quality, order)) if order else ()
            for below, above in _bounds(qualities) if not rooted else ():
                found += self.summed(pair.interpolation(below, above))
        return found

    def of_sets(self, known: Sequence[Fact]) -> list[Fact]:
        """That projections are in their sets, and make obtuse angles with the points that are known to be."""
        found = []
        for function, quality in ((function, each) for function, own in self.qualities.items() for each in own):
            if (described := classes.described(quality)) and described[0] == "projection":
                starts = [call.point[0] for call in self.calls if call.function is function]
                members = [*known, *(classes.lands(quality, start) for start in starts)]
                found += members[len(known) :]
                for fact in members:
                    item = (-fact.poly).atom
                    if item and item.data is described[2].symbol:
                        self.members.append(item.args[0])
                        found += self.summed([classes.obtuse(quality, start, item.args[0], fact) for start in starts])
        return found


def orderings(facts: Sequence[Fact]) -> list[Fact]:
    """What the constants of each function's class obey."""
    qualities = [(found[1], fact) for fact in facts if (found := classes.described(fact)) and not fact.variables]
    own = ([fact for other, fact in qualities if other is function] for function in dict(qualities))
    return [classes.ordered(below, above) for each in own for below, above in _bounds(each) if below is not above]


def _descended(call: Call, smoothness: Poly) -> Poly:
    [point] = call.point

    def moved(value: Poly, *places: Poly) -> Poly:
        return value - divide(entry(call.function, *call.member, point, atom("slot", *places, data=0)), smoothness)

    whole = point.atom and point.atom.head == "array"
    return array(*shape(point), lambda i, j: moved(at(point, i, j), i, j)) if whole else moved(point)


def _bounds(qualities: Sequence[Fact]) -> list[tuple[Fact, Fact]]:
    """The facts that give the tightest bounds on curvature from below and from above."""
    lower = [each for each in qualities if classes.curvatures(each)[0] is not None]
    upper = [each for each in qualities if classes.curvatures(each)[1] is not None]
    lower, upper = (
        [each for each in own if each not in other] or own for own, other in ((lower, upper), (upper, lower))
    )
    return [(below, above) for below in lower for above in upper]

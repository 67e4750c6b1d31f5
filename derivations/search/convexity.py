"""Inequalities from Taylor's theorem: tangent lines, Jensen's and Gibbs's inequalities, and monotone differences."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice

from derivations.kernel import axioms
from derivations.kernel import facts as rules
from derivations.kernel.facts import Fact
from derivations.kernel.forms.binding import rewrite, substitute
from derivations.kernel.forms.derivatives import derivative
from derivations.kernel.forms.factors import cleared
from derivations.kernel.forms.intervals import Interval
from derivations.kernel.forms.knowledge import conditions_of, random_entries
from derivations.kernel.forms.means import conditional, mean
from derivations.kernel.forms.poly import (
    ONE,
    ZERO,
    Atom,
    Monomial,
    Poly,
    Stuck,
    Symbol,
    constant,
    magnitude,
    single,
    total,
)
from derivations.kernel.forms.scalars import divide, exp
from derivations.kernel.forms.signs import bounds, evident
from derivations.kernel.forms.sums import summation
from derivations.search.goals import Goal
from derivations.search.matching import Pattern, Site, occurrences
from derivations.search.squares import nonnegative

MAX_SITES = 8


def _as_function(poly: Poly, item: Atom, anchor: Poly) -> tuple[Poly, Symbol]:
    """The form as a function of one atom, whose variable covers the atom's values and the anchor."""
    a, b = bounds(item.poly), bounds(anchor)
    (low, low_open), (high, high_closed) = (
        min((a.low, a.low_open), (b.low, b.low_open)),
        max((a.high, not a.high_open), (b.high, not b.high_open)),
    )
    variable = Symbol("ξ", bounds=Interval(low, high, low_open, not high_closed))
    if item.poly.symbol:
        return substitute(poly, {item.poly.symbol: variable.poly}), variable
    return rewrite(poly, lambda each: variable.poly if each is item else None, lambda _: True), variable


def above_taylor(
    goal: Goal, function: Poly, variable: Symbol, value: Poly, anchor: Poly, order: int, cost: int
) -> Fact | None:
    slope = function
    for _ in range(order):
        slope = derivative(slope, variable)
    sign = goal.prove(slope * (1 if order % 2 == 0 or evident(value - anchor, ">=") else -1), ">=", cost=cost)
    return sign and rules.taylor(function, variable, value, anchor, order, sign)


def by_taylor(goal: Goal) -> Fact | None:
    """Expand around a point where the goal is tight, and bound the remainder."""
    symbols = [
        s for s in sorted(goal.poly.free, key=lambda each: each.key) if s.real and not s.rank + s.arity and not s.random
    ]
    curved = [
        s
        for s in symbols
        if any(item.head in ("exp", "log", "function") and s in item.free for item in goal.poly.atoms)
    ]
    for symbol in curved[:3]:
        ends = [constant(end) for end in bounds(symbol.poly)[:2] if not isinstance(end, float)]
        for anchor in dict.fromkeys([ZERO, ONE, *ends, *(other.poly for other in symbols[:4] if other is not symbol)]):
            with suppress(Stuck):
                function, variable = _as_function(goal.poly, symbol.poly.atoms[0], anchor)
                if cleared(substitute(function, {variable: anchor})):
                    continue
                one_sided = evident(symbol.poly - anchor, ">=") or evident(anchor - symbol.poly, ">=")
                for order in (1, 2, 3) if one_sided else (2,):
                    bound = above_taylor(goal, function, variable, symbol.poly, anchor, order, cost=1)
                    if bound and (rest := goal.prove(goal.poly - bound.poly, cost=2)):
                        return rules.combine((bound, 1), (rest, 1))
    return None


def tangents(goal: Goal) -> Iterator[Fact]:
    """Candidates for a combination."""
    sites = {monomial: Site.of(monomial) for monomial in goal.poly.terms}
    for found in (_of_logarithms(goal, sites), *(_of_site(goal, site) for site in islice(sites.values(), MAX_SITES))):
        with suppress(Stuck):
            yield from found


def _of_logarithms(goal: Goal, sites: dict[Monomial, Site]) -> Iterator[Fact]:
    """Σ w (e^p - 1 - p) ≥ 0, where p gathers the logarithms that share the weight w."""
    logs = {}
    for monomial, site in sites.items():
        found = [item for item, power in site.factors if item.head == "log" and power == 1 and item.free]
        if len(found) == 1:
            logs[monomial] = found[0].poly, tuple(pair for pair in site.factors if pair[0] is not found[0])
    for monomial, (_, weight) in islice(logs.items(), MAX_SITES):
        variables = sites[monomial].variables
        if (sign := nonnegative(goal, single(weight))) is None:
            continue
        shared, plain, loose = list[Poly](), list[Poly](), list[Poly]()
        for other, site in sites.items():
            ratio = Fraction(goal.poly.terms[other], magnitude(goal.poly.terms[monomial]))
            if (summand := _under(variables, weight, site)) is not None:
                (shared if other in logs else plain).append(summand * ratio)
            elif other in logs and logs[other][0].free.isdisjoint(site.variables):
                loose.append(logs[other][0] * ratio)
        for part in (shared, shared + loose, shared + plain + loose):
            for side in (-1, 1):
                yield rules.summed(rules.multiply(sign, axioms.tangent(total(part) * side)), variables)


def _under(variables: Sequence[Symbol], weight: Monomial, site: Site) -> Poly | None:
    """The f for which the site is the sum over the variables of the weight times f."""
    if len(variables) == len(site.variables):
        for values, cofactor, _ in occurrences(Pattern(tuple(variables), Site((), weight)), site):
            back = {value.symbol: variable.poly for variable, value in values.items() if value.symbol}
            if back.keys() == set(site.variables):
                return substitute(cofactor, back)
    return None


def _of_site(goal: Goal, site: Site) -> Iterator[Fact]:
    """Tangents to the exponential, and to any convex or concave function at the mean of its argument."""
    exponent = total([item.args[0] * power for item, power in site.factors if item.head == "exp"])
    weight = single(pair for pair in site.factors if pair[0].head != "exp")
    if exponent and exponent.real and (sign := nonnegative(goal, weight)):
        for point in (ZERO, summation(site.variables, weight * exponent) if site.variables else ONE):
            yield rules.summed(rules.multiply(sign, _exponential_tangent(exponent, point)), site.variables)
    for item, _ in site.factors:
        if item.data == "given" and len(site.factors) == 1 and len(entries := random_entries(item.args[0])) == 1:
            centre = conditional(entries[0].poly, *conditions_of(item))
            yield from (rules.averaged(fact, item) for fact in _jensen(goal, item.args[0], entries[0], centre))
        if item.head == "mean" and item.data == "all" and len(site.factors) == 1:
            body = item.args[0]
            if all(each.head == "exp" for each in body.atoms):
                exponent = total([each.args[0] * power for monomial in body.terms for each, power in monomial])
                yield rules.averaged(_exponential_tangent(exponent, mean("all", exponent)))
            elif len(inner := [each for each in body.walk() if each.data == "given"]) == 1:
                yield from map(rules.averaged, _jensen(goal, body, inner[0], inner[0].poly, inner[0].args[0]))
            elif len(entries := random_entries(body)) == 1 and entries[0].free <= body.free:
                yield from map(rules.averaged, _jensen(goal, body, entries[0], mean("all", entries[0].poly)))
    entries = [
        item
        for item in single(site.factors).walk()
        if item.head in ("entry", "eigenvalue", "singular") and item.args and not item.free.isdisjoint(site.variables)
    ]
    for item in dict.fromkeys(entries) if len(site.variables) == 1 else ():
        body = single(pair for pair in site.factors if item in pair[0].poly.walk())
        weight = single(pair for pair in site.factors if item not in pair[0].poly.walk())
        if body != item.poly and body.free.isdisjoint(weight.free - item.free) and (sign := nonnegative(goal, weight)):
            average = (
                divide(summation(site.variables, weight * item.poly), summation(site.variables, weight))
                if sign.sign == ">"
                else None
            )
            for centre in (summation(site.variables, weight * item.poly), average) if average else ():
                yield from (
                    rules.summed(rules.multiply(sign, fact), site.variables)
                    for fact in _jensen(goal, body, item, centre)
                )


def _exponential_tangent(exponent: Poly, point: Poly) -> Fact:
    return rules.multiply(axioms.tangent(exponent - point), rules.evidently(exp(point), ">"))


def _jensen(goal: Goal, body: Poly, item: Atom, centre: Poly, value: Poly | None = None) -> Iterator[Fact]:
    """The body, as a function of the atom, against its tangent at the centre: at the atom, or at another value."""
    function, variable = _as_function(body, item, value or centre)
    for side in (function, -function):
        with suppress(Stuck):
            if fact := above_taylor(goal, side, variable, value or item.poly, centre, 2, cost=goal.depth):
                yield fact

"""Inequalities that may help with a goal: what the facts and the standard inequalities say near its monomials."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, islice

from derivations.kernel import axioms
from derivations.kernel import facts as rules
from derivations.kernel.binding import opened, substitute
from derivations.kernel.facts import Fact
from derivations.kernel.means import mean
from derivations.kernel.poly import ONE, Atom, Monomial, Poly, Stuck, Symbol, product, reduced, single, total
from derivations.kernel.scalars import exp
from derivations.kernel.signs import bounds, evident
from derivations.kernel.sums import components, summation
from derivations.search.goals import Goal
from derivations.search.matching import MAX_MATCHES, Pattern, Site, kind, occurrences


def nonnegative(goal: Goal, poly: Poly) -> Fact | None:
    """The sign of a monomial, from its factors: by intervals, as a sum of squares, or by a fact."""
    if fact := rules.by_intervals(poly, ">") or rules.by_intervals(poly, ">="):
        return fact
    if len(poly.terms) != 1:
        return None
    [(monomial, number)] = poly.terms.items()
    sign, result = number, Fact(ONE, ">")
    result = rules.by_intervals(ONE * abs(number), ">") or result
    for item, exponent in monomial:
        factor = single([(item, exponent)])
        known = (_signed(goal, side, item, exponent) for side in (factor, -factor))
        if (fact := next(filter(None, known), None)) is None:
            return None
        result, sign = rules.multiply(result, fact), sign * (1 if fact.poly == factor else -1)
    return result if sign > 0 else None


def _signed(goal: Goal, factor: Poly, item: Atom, exponent: int | object) -> Fact | None:
    if fact := rules.by_intervals(factor, ">") or rules.by_intervals(factor, ">="):
        return fact
    value = item.args[0] if item.head == "group" else item.poly
    for fact in goal.facts:
        if ">" in fact.sign and not fact.variables and not fact.premises:
            if fact.poly == factor:
                return fact
            if fact.poly in (value, -value) and (found := rules.powered(fact, exponent)) and found.poly == factor:  # type: ignore[arg-type]
                return found
    if item.head == "sum" and factor == item.poly:
        return next(_as_squares(goal, Site.of(((item, 1),))), None)
    return None


def _as_squares(goal: Goal, site: Site) -> Iterator[Fact]:
    for variables, weight, root in roots(site):
        if fact := rules.by_intervals(weight, ">="):
            yield rules.summed(rules.multiply(fact, axioms.square(root)), variables)


def roots(site: Site) -> Iterator[tuple[list[Symbol], Poly, Poly]]:
    """The ways to read a site as the sum, over some variables, of a weight times a square."""
    for count in range(min(len(site.variables), 2) + 1) if len(site.variables) <= 7 else ():
        for outer in combinations(site.variables, count):
            inner = [variable for variable in site.variables if variable not in outer]
            sizes = sorted(len(group) for group, _ in components(inner, site.factors))
            body = summation(inner, single(site.factors)) if sizes[::2] == sizes[1::2] else ONE
            if len(body.terms) == 1 and body != ONE:
                [monomial] = body.terms
                odd = [(item, 1) for item, n in monomial if n % 2 == 1 and item.head != "exp"]
                even = {item: (n - ((item, 1) in odd)) // 2 for item, n in monomial if n.denominator == 1}
                weight = single(
                    [*odd, *((item, n) for item, n in monomial if n.denominator != 1)][:]
                    and sorted(
                        [*odd, *((item, n) for item, n in monomial if n.denominator != 1)], key=lambda p: p[0].key
                    )
                )
                if (root := reduced(even)) != ONE and weight * root * root == body:
                    yield list(outer), weight, root


def _general(goal: Goal) -> list[Fact]:
    """Facts to match against sites: the inequalities given, and Cauchy-Schwarz for the products that were written."""
    facts = [fact for fact in goal.facts if ">" in fact.sign]
    if goal.depth < 1:
        return facts
    pairings = list({(tuple(v or ()), a, b): (v, a, b) for v, a, b in goal.given.pairings}.values())[:12]
    norms = [(v, a) for v, a, b in pairings if a == b]
    pairs = [pair for pair in pairings if pair[1] != pair[2]]
    for (first, a), (second, b) in islice(combinations(norms, 2), 15):
        if (first is None) == (second is None) and [v.span for v in first or ()] == [v.span for v in second or ()]:
            pairs.append(
                (first, a, substitute(b, {old: new.poly for old, new in zip(second or (), first or (), strict=True)}))
            )
    for variables, left, right in pairs:
        with suppress(Stuck):
            found = axioms.cauchy_schwarz(variables, left, right)
            for sign in (1, -1):
                square = axioms.square(left + right * sign)
                found.append(rules.averaged(square) if variables is None else rules.summed(square, variables))
            facts += [
                rules.generalised(fact, sorted(fact.poly.free & goal.given.universal, key=lambda s: s.key))
                for fact in found
            ]
    return facts


def sides(poly: Poly) -> tuple[Poly, Poly]:
    """P and Q, with positive coefficients, such that the form is P - Q."""
    left = Poly({monomial: number for monomial, number in poly.terms.items() if number > 0})
    return left, left - poly


class Candidates:
    def __init__(self, goal: Goal) -> None:
        self.goal = goal
        facts = _general(goal)
        self.patterns = [pattern for fact in facts for pattern in Pattern.all_of(fact)]
        self.found: dict[Poly, Fact] = {}
        self.visited: set[Monomial] = set()
        for fact in [rules.by_intervals(ONE, ">"), *(goal.discharged(fact) for fact in facts if not fact.variables)]:
            self.add(fact)

    def add(self, fact: Fact | None) -> None:
        if fact and (fact.poly or fact.sign == ">") and (fact.poly not in self.found or fact.sign == ">"):
            self.found[fact.poly] = fact

    def visit(self, monomial: Monomial, rich: bool) -> None:
        self.visited.add(monomial)
        site = Site.of(monomial)
        self.add(nonnegative(self.goal, single(monomial)) or nonnegative(self.goal, -single(monomial)))
        kinds = {kind(item) for item, _ in site.factors} | {"exp", "entry"}
        local = [
            pattern for item, _ in site.factors for fact in self._about(item, rich) for pattern in Pattern.all_of(fact)
        ]
        for pattern in self.patterns + local:
            for values, cofactor, variables in (
                islice(occurrences(pattern, site), MAX_MATCHES) if pattern.kinds <= kinds else ()
            ):
                with suppress(Stuck):
                    sign = nonnegative(self.goal, cofactor) or nonnegative(self.goal, -cofactor)
                    if sign and (fact := self.goal.discharged(rules.instance(pattern.fact, values))):
                        self.add(rules.summed(rules.multiply(sign, fact), variables))
        if rich:
            with suppress(Stuck):
                for fact in self._quadratic(site):
                    self.add(fact)

    def _about(self, item: Atom, rich: bool) -> list[Fact]:
        """What is known of one atom."""
        interval = bounds(item.poly)
        gaps = [
            (item.poly - end) * sign
            for end, sign in ((interval.low, 1), (interval.high, -1))
            if not isinstance(end, float) and end
        ]
        if (symbol := item.poly.symbol) and symbol.span:
            gaps += [item.poly - symbol.span[0], symbol.span[1] - item.poly]
        facts = [fact for gap in gaps if (fact := rules.by_intervals(gap, ">") or rules.by_intervals(gap, ">="))]
        if item.head == "abs" and item.args[0].real:
            facts += axioms.above(item)
        if rich and item.head in ("sum", "mean", "extreme"):
            with suppress(Stuck):
                facts += self._inside(item)
        return facts

    def _inside(self, item: Atom) -> list[Fact]:
        """Bounds on a mean or a maximum, from what holds under it."""
        if item.head == "extreme":
            return [axioms.largest(item)]
        variables, [body] = opened(item)
        over = variables if item.head == "sum" else None
        halved = [reduced({each: n // 2 for each, n in m}) for m in body.terms if all(n % 2 == 0 for _, n in m)]
        spread = [axioms.cauchy_schwarz(over, root, ONE)[0] for root in halved if item.data in (None, "all")]
        if item.head != "mean" or item.data != "all":
            return spread
        inner = Candidates(replace(self.goal, depth=0))
        for monomial in item.args[0].terms:
            inner.visit(monomial, rich=False)
        facts = [rules.averaged(fact) for fact in inner.found.values() if any(a.random for a in fact.poly.atoms)]
        return spread + facts + list(_split_products(None, item.args[0]))

    def _quadratic(self, site: Site) -> Iterator[Fact]:
        for variables, weight, root in islice(roots(site), 4):
            if sign := nonnegative(self.goal, weight):
                yield rules.summed(rules.multiply(sign, axioms.square(root)), variables)
                if root.atom and root.atom.head == "sum":
                    inner, [body] = opened(root.atom)
                    for fact in _split_products(inner, body):
                        yield rules.summed(rules.multiply(sign, fact), variables)
        yield from self._forms(site)

    def _forms(self, site: Site) -> Iterator[Fact]:
        """uᵀMu ≥ 0, for a semidefinite M in the site, or its inverse, and what stands to one side of it."""
        for item, exponent in site.factors:
            places = [arg.symbol for arg in item.args[-2:]] if exponent == 1 and len(item.args) >= 2 else [None]
            if None in places or places[0] is places[1] or not set(places) <= set(site.variables):
                continue
            rest = tuple(pair for pair in site.factors if pair[0] is not item)
            for place in places:
                linked = next((group, factors) for group, factors in components(site.variables, rest) if place in group)
                if place and set(places) - set(linked[0]):
                    vector = summation([v for v in linked[0] if v is not place], single(linked[1]))
                    others = tuple(pair for pair in rest if pair[0].free.isdisjoint(site.variables))
                    for definite in self.goal.given.definite:
                        for fact in axioms.form(definite, item, place, vector):
                            sign = nonnegative(self.goal, single(others))
                            yield rules.multiply(sign, fact) if sign else fact

    def tangents(self) -> None:
        """Σ w (e^p - 1 - p) ≥ 0, where p gathers the logarithms, or the exponents, that share the weight w."""
        poly = self.goal.poly
        sites = {monomial: Site.of(monomial) for monomial in poly.terms}
        logs = {
            m: found[0]
            for m, site in sites.items()
            if len(found := [a for a, n in site.factors if a.head == "log" and n == 1 and a.free]) == 1
        }
        for monomial, item in islice(logs.items(), 8):
            site = sites[monomial]
            weight = tuple(pair for pair in site.factors if pair[0] is not item)
            if (sign := nonnegative(self.goal, single(weight))) is None:
                continue
            shared, loose = [], []
            for other, logarithm in logs.items():
                rest = tuple(pair for pair in sites[other].factors if pair[0] is not logarithm)
                term = logarithm.poly * poly.terms[other]
                if (values := _renaming(sites[other].variables, rest, site.variables, weight)) is not None:
                    shared.append(substitute(term, values))
                elif logarithm.free.isdisjoint(sites[other].variables):
                    loose.append(term)
            for exponent in {total(shared): None, total(shared + loose): None}:
                for scale in {-abs(poly.terms[monomial]): None, abs(poly.terms[monomial]): None}:
                    with suppress(Stuck):
                        tangent = axioms.tangent(exponent * (1 / Fraction(scale)))
                        self.add(rules.summed(rules.multiply(sign, tangent), site.variables))
        for monomial, site in islice(sites.items(), 8):
            with suppress(Stuck):
                self._exponential_tangents(site)

    def _exponential_tangents(self, site: Site) -> None:
        exponent = total([item.args[0] * n for item, n in site.factors if item.head == "exp"])
        weight = single(pair for pair in site.factors if pair[0].head != "exp")
        if exponent and exponent.real and (sign := nonnegative(self.goal, weight)):
            centre = summation(site.variables, weight * exponent) if site.variables else ONE
            for point in (ONE * 0, centre):
                tangent = rules.multiply(axioms.tangent(exponent - point), nonnegative(self.goal, exp(point)) or sign)
                self.add(rules.summed(rules.multiply(sign, tangent), site.variables))
        for item, _ in site.factors:
            if item.head == "mean" and item.data == "all" and len(site.factors) == 1 and len(item.args[0].terms) == 1:
                [inner] = item.args[0].terms
                if all(each.head == "exp" for each, _ in inner):
                    exponent = total([each.args[0] * n for each, n in inner])
                    centre = mean("all", exponent)
                    if scale := rules.by_intervals(exp(centre), ">"):
                        self.add(rules.averaged(rules.multiply(axioms.tangent(exponent - centre), scale)))


def _renaming(variables: object, factors: Monomial, targets: object, wanted: Monomial) -> dict[Symbol, Poly] | None:
    """Values for one site's variables that turn its factors into another's."""
    if len(factors) != len(wanted) or len(variables) != len(targets):  # type: ignore[arg-type]
        return None
    fact = Fact(single(factors), "=", variables=tuple(variables))  # type: ignore[arg-type]
    for values, cofactor, _ in occurrences(Pattern(fact, Site((), factors), frozenset()), Site((), wanted)):
        if cofactor == ONE:
            return values
    return None


def _split_products(variables: object, body: Poly) -> Iterator[Fact]:
    """Cauchy-Schwarz for each way to split a summand in two, with its positive factors as a weight or not."""
    if len(body.terms) != 1:
        return
    [monomial] = body.terms
    factors = [single([(item, n)]) for item, n in monomial][:4]
    positive = [factor for factor in factors if evident(factor, ">")]
    for weight in dict.fromkeys([(), *((factor,) for factor in positive)]):
        rest = [factor for factor in factors if factor not in weight]
        for count in range(len(rest) // 2 + 1):
            for chosen in combinations(rest, count):
                left, right = product(chosen), product([factor for factor in rest if factor not in chosen])
                yield from axioms.cauchy_schwarz(variables, left, right, product(weight))  # type: ignore[arg-type]

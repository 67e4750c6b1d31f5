"""Tactics for signs. Each returns a fact that shows the goal, or None."""

from collections.abc import Hashable, Iterator, Mapping
from fractions import Fraction

from derivations.kernel import axioms
from derivations.kernel import facts as rules
from derivations.kernel.binding import opened, substitute
from derivations.kernel.derivatives import derivative
from derivations.kernel.factors import factored
from derivations.kernel.facts import Fact
from derivations.kernel.poly import ONE, Atom, Poly, Rational, Symbol, product, reduced, single, total
from derivations.kernel.scalars import HALF, delta, exp, index, log, power
from derivations.kernel.signs import Sign, evident
from derivations.kernel.sums import span, summation
from derivations.search.candidates import Candidates, sides
from derivations.search.goals import Goal
from derivations.search.matching import Pattern, Site, occurrences
from derivations.search.simplex import balance

MAX_CANDIDATES = 120


def by_positive_combination(goal: Goal) -> Fact | None:
    """The goal as a combination of inequalities with non-negative weights, plus what the equations show to be zero."""
    candidates = Candidates(goal)
    frontier = list(goal.poly.terms)
    for round_ in range(1 if goal.depth < 0 else 2 if goal.depth == 0 else 3):
        known = len(candidates.found)
        for monomial in frontier:
            if monomial not in candidates.visited and len(candidates.found) < MAX_CANDIDATES:
                candidates.visit(monomial, rich=goal.depth > 0 and round_ == 0)
        if round_ == 1 and goal.depth > 0:
            candidates.tangents()
        if round_ and len(candidates.found) == known:
            break
        if fact := _balanced(goal, list(candidates.found.values())):
            return fact
        frontier = [
            m for poly in (goal.poly - goal.span.zero_part(goal.poly).poly, *candidates.found) for m in poly.terms
        ]
    return None


def _balanced(goal: Goal, facts: list[Fact]) -> Fact | None:
    polys = [-goal.poly, *(fact.poly for fact in facts)]
    for number, poly in enumerate(polys):
        goal.span.reduce(poly, sites=len(poly.terms) + (10 if number == 0 else 0))
    zeros = [goal.span.zero_part(poly) for poly in polys]
    columns: list[Mapping[Hashable, Rational]] = [
        (poly - zero.poly).terms for poly, zero in zip(polys, zeros, strict=True)
    ]  # type: ignore[misc]
    strict = {number for number, fact in enumerate(facts, 1) if fact.sign == ">"}
    weights = balance(columns, strict | ({0} if goal.sign == ">=" else set()))
    if weights is None:
        return None
    own = weights.get(0, 0)
    parts = [(facts[n - 1], w) for n, w in weights.items() if n] + [(zeros[n], -w) for n, w in weights.items()]
    if own:
        return rules.combine(*((fact, weight / own) for fact, weight in parts))
    return rules.absurd(rules.combine(*parts), goal.poly, goal.sign)


def by_either_sign(goal: Goal) -> Fact | None:
    for fact in goal.facts:
        if fact.sign == "!=" and fact.poly and goal.poly:
            if fact.variables or fact.premises:
                if found := _instance_of(goal, fact):
                    return found
                continue
            ratio = Fraction(next(iter(goal.poly.terms.values()))) / fact.poly.terms.get(next(iter(goal.poly.terms)), 1)
            if fact.poly * ratio == goal.poly:
                return rules.combine((fact, ratio))
    for sign in (1, -1) if rules.real(goal.poly) else ():
        if fact := goal.prove(goal.poly * sign, ">", cost=min(1, max(goal.depth - 1, 0))):
            return rules.combine((rules.nonzero(fact), sign))
    return None


def _instance_of(goal: Goal, fact: Fact) -> Fact | None:
    for pattern in Pattern.all_of(fact):
        for monomial in goal.poly.terms:
            for values, _, _ in occurrences(pattern, Site.of(monomial)):
                found = goal.discharged(rules.instance(fact, values))
                if found and found.poly in (goal.poly, -goal.poly):
                    return rules.combine((found, 1 if found.poly == goal.poly else -1))
    return None


def by_factors(goal: Goal) -> Fact | None:
    """The sign of a product, from those of its factors."""
    number, factors = factored(goal.poly)
    if len(factors) < 2 and all(count == 1 for count in factors.values()):
        return None
    result = rules.by_intervals(ONE * abs(number), ">")
    for item, count in factors.items():
        value, whole = item.args[0] if item.head == "group" else item.poly, reduced({item: count})
        fact = rules.by_intervals(whole, goal.sign) or rules.by_intervals(-whole, goal.sign)
        if not fact and count % 2 == 0 and goal.sign == ">=" and count > 0:
            fact = axioms.square(power(value, count // 2))
        for side in (value, -value) if not fact else ():
            wanted: Sign = "!=" if goal.sign == "!=" else ">" if count < 0 else goal.sign
            if not fact and (known := goal.prove(side, wanted, cost=1)):
                fact = rules.powered(known, count)
        if not fact or not result:
            return None
        result = rules.multiply(result, fact)
    assert result
    for sign in (1, -1) if goal.sign == "!=" else (1,):
        if rounding := rules.by_algebra(goal.poly - result.poly * sign):
            return rules.combine(
                (result if sign == 1 or result.sign == "!=" else rules.nonzero(result), sign), (rounding, 1)
            )
    return None


def by_completing_squares(goal: Goal) -> Fact | None:
    for variables, gradient, curvature in list(_quadratics(goal.poly))[:3]:
        if positive := goal.side_condition(curvature, ">"):
            weight = rules.powered(positive, -1)
            square = weight and rules.summed(rules.multiply(weight, axioms.square(gradient)), variables)
            if square and (
                rest := goal.prove(goal.poly - square.poly * HALF, cost=0 if _smaller(goal.poly, square.poly) else 1)
            ):
                return rules.combine((rest, 1), (square, HALF))
            return None
    return None


def _smaller(poly: Poly, square: Poly) -> bool:
    return len((poly - square * HALF).free) < len(poly.free)


def _quadratics(poly: Poly) -> Iterator[tuple[list[Symbol], Poly, Poly]]:
    """For each array or atom in which the form is quadratic with a diagonal Hessian: its gradient and that diagonal."""
    for item in sorted(poly.atoms, key=lambda each: each.key):
        exponents = {dict(monomial).get(item, 0) for monomial in poly.terms}
        root = max(exponents) * HALF
        if (
            root > 0
            and exponents <= {0, root, 2 * root}
            and item.real
            and item.period != 0
            and (root.denominator == 1 or evident(item.poly, ">="))
        ):

            def coefficient(exponent: Rational, item: Atom = item) -> Poly:
                return Poly(
                    {
                        tuple(p for p in m if p[0] is not item): c
                        for m, c in poly.terms.items()
                        if dict(m).get(item, 0) == exponent
                    }
                )

            if coefficient(root):
                yield (
                    [],
                    coefficient(2 * root) * reduced({item: root}) * 2 + coefficient(root),
                    coefficient(2 * root) * 2,
                )
    arrays = {
        each.data: (each, item)
        for item in poly.atoms
        if item.head == "sum"
        for each in item.args[0].atoms
        if isinstance(each.data, Symbol) and each.args
    }
    for symbol, (example, _) in arrays.items():
        spans = [arg.symbol.span for arg in example.args if arg.symbol and arg.symbol.span]
        if len(spans) == symbol.rank and not symbol.arity and not symbol.symmetric and symbol.real:
            first, second = ([index(upper, lower) for lower, upper in spans] for _ in range(2))
            gradient = derivative(poly, symbol, *(v.poly for v in first))
            hessian = derivative(gradient, symbol, *(v.poly for v in second))
            curvature = summation(second, hessian)
            same = product([delta(a.poly - b.poly) for a, b in zip(first, second, strict=True)])
            if (
                curvature
                and symbol not in curvature.free
                and all(set(same.atoms) <= dict(m).keys() for m in hessian.terms)
            ):
                yield first, gradient, curvature


def by_logarithms(goal: Goal) -> Fact | None:
    """Compare the exponentials of the sides of a goal with logarithms, or the logarithms of positive sides."""
    left, right = sides(goal.poly)
    if any(len(m) == 1 and m[0][0].head == "log" and m[0][1] == 1 for m in goal.poly.terms) and goal.poly.real:
        above, below = (
            rules.by_intervals(exp(side), ">") or goal.side_condition(exp(side), ">") for side in (left, right)
        )
        if above and below and (fact := goal.prove(above.poly - below.poly)):
            found = rules.logarithms(fact, above, below)
            return found if found.poly == goal.poly else None
    elif (
        len(goal.poly.terms) == 2
        and any(item.head == "exp" for item in goal.poly.atoms)
        and evident(left, ">")
        and evident(right, ">")
    ):
        if (fact := goal.prove(log(left) - log(right))) and (scale := rules.by_intervals(right, ">")):
            found = rules.multiply(rules.exponentials(fact), scale)
            return found if found.poly == goal.poly else None
    return None


def by_squaring(goal: Goal) -> Fact | None:
    """Compare the squares of the sides of a goal with roots or absolute values."""
    rooted = Poly(
        {
            m: c
            for m, c in goal.poly.terms.items()
            if any((n.denominator != 1 and a.head != "exp") or a.head == "abs" for a, n in m)
        }
    )
    for left, right in (
        dict.fromkeys([sides(goal.poly), (rooted, rooted - goal.poly), (goal.poly - rooted, -rooted)]) if rooted else ()
    ):
        above = goal.side_condition(left, ">=")
        below = goal.side_condition(right, ">=") if above and goal.sign == "=" else None
        if above and above.sign != "=" and (below or goal.sign != "=") and (fact := goal.prove(left**2 - right**2)):
            return (
                rules.roots(fact, above, right, below)
                if fact.sign == goal.sign or (goal.sign == ">=" and fact.sign == ">")
                else rules.roots(rules.weakened(fact), above, right)
            )
    return None


def by_summands(goal: Goal) -> Fact | None:
    """A goal that is one sum, or one mean, holds if it holds of each summand."""
    sums = [item for item in goal.poly.atoms if item.head in ("sum", "mean")]
    if not sums:
        return None
    variable = None if sums[0].head == "mean" else index(span(min(sums, key=lambda item: len(item.bound)).bound[0])[1])
    parts = []
    for monomial, number in goal.poly.terms.items():
        outer = [item for item, n in monomial if item.head == sums[0].head and n == 1]
        if len(outer) > 1:
            return None
        rest = single(pair for pair in monomial if pair[0] not in outer) * number
        if not outer or variable is None:
            parts.append(
                rest * (outer[0].args[0] if outer else ONE if variable is None else power(span(variable)[1], -1))
            )
            continue
        own, [body] = opened(outer[0])
        chosen = next((each for each in own if each.span == variable.span), None)
        if chosen is None:
            return None
        parts.append(rest * summation([v for v in own if v is not chosen], substitute(body, {chosen: variable.poly})))
    fact = goal.prove(total(parts))
    found = fact and (rules.averaged(fact) if variable is None else rules.summed(fact, [variable]))
    return found if found and found.shows(goal.poly, goal.sign) else None


def by_vanishing(goal: Goal) -> Fact | None:
    """An equation from inequalities: the sum of its squares is at most 0, or it is bounded on both sides."""
    if not any(
        ">" in fact.sign and any(source.hypothesis for source in fact.sources) for fact in goal.facts
    ) and not any(fact.sign == "=" for fact in goal.facts):
        return None
    variables = sorted(goal.poly.free & goal.given.universal, key=lambda symbol: symbol.key)
    if len(goal.poly.terms) <= 6 and (fact := goal.prove(-summation(variables, goal.poly**2), ">=", cost=goal.depth)):
        return rules.vanishing(fact, goal.poly, variables)
    above = goal.prove(goal.poly, ">=", cost=goal.depth)
    below = above and goal.prove(-goal.poly, ">=", cost=goal.depth)
    return above and below and rules.squeezed(above, below)

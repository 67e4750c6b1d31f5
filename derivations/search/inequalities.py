"""Tactics for signs. Each returns a fact that shows the goal, or None."""

from collections.abc import Callable
from fractions import Fraction
from itertools import islice

from msgspec.structs import replace

from derivations.kernel import axioms
from derivations.kernel import facts as rules
from derivations.kernel.definedness import real
from derivations.kernel.facts import Fact
from derivations.kernel.forms.binding import entry, opened, substitute
from derivations.kernel.forms.factors import factored
from derivations.kernel.forms.matrices import at, contract, inverse, shape
from derivations.kernel.forms.poly import ONE, ZERO, Atom, Poly, Symbol, limits, reduced, single, total
from derivations.kernel.forms.scalars import divide, exp, index, log, power
from derivations.kernel.forms.signs import Sign, evident
from derivations.kernel.forms.sums import span, summation
from derivations.search.goals import Goal, has_root, sides
from derivations.search.matching import Pattern, Site, occurrences
from derivations.search.span import inverts
from derivations.search.squares import nonnegative


def by_monomial(goal: Goal) -> Fact | None:
    found = nonnegative(goal, goal.poly) if len(goal.poly.terms) == 1 else None
    return found if found and found.shows(goal.poly, goal.sign) else None


def by_either_sign(goal: Goal) -> Fact | None:
    for fact in goal.facts:
        if fact.sign == "!=" and (found := _multiple_of(goal, fact)):
            return found
    for sign in (1, -1) if real(goal.poly) else ():
        if strict := goal.prove(goal.poly * sign, ">", cost=min(1, max(goal.depth - 1, 0))):
            return rules.combine((rules.nonzero(strict), sign))
    return None


def _multiple_of(goal: Goal, fact: Fact) -> Fact | None:
    """The goal as a number times an instance of the fact."""
    for monomial, number in islice(goal.poly.items(), 3):
        matches = [each for pattern in Pattern.all_of(fact) for each, _, _ in occurrences(pattern, Site.of(monomial))]
        for values in matches[:4]:
            found = goal.discharged(rules.instance(fact, values))
            if found and (own := found.poly.terms.get(monomial)) and found.poly * number == goal.poly * own:
                return rules.combine((found, Fraction(number, own)))
    return None


def by_equal_nonzero(goal: Goal) -> Fact | None:
    """The goal as a number times something known not to be zero, once the equations have reduced both."""
    known = {fact.poly: fact for fact in goal.facts if fact.sign == "!=" and not fact.variables and not fact.premises}
    alike = [fact for poly, fact in known.items() if not poly.terms.keys().isdisjoint(goal.poly.terms)]
    for fact in alike[:4]:
        rests = [goal.span.explore(poly) for poly in (goal.poly, fact.poly)]
        mine, theirs = map(goal.span.remainder, rests)
        if (monomial := next((each for each in mine.terms if each in theirs.terms), None)) is not None:
            ratio = Fraction(mine.terms[monomial], theirs.terms[monomial])
            if mine == theirs * ratio:
                return rules.combine((fact, ratio), (goal.span.zero_part(goal.poly - fact.poly * ratio), 1))
    return None


def by_factors(goal: Goal) -> Fact | None:
    """The sign of a product, from those of its factors."""
    number, factors = factored(goal.poly)
    if len(factors) < 2 and all(count == 1 for count in factors.values()):
        return None
    result, wanted = rules.evidently(ONE * abs(number), ">"), 1 if number > 0 else -1
    unsure = []
    for item, count in factors.items():
        value, whole = item.args[0] if item.head == "group" else item.poly, reduced({item: count})
        if fact := rules.by_intervals(whole, ">") or rules.by_intervals(whole, goal.sign):
            result = rules.multiply(result, fact)
        elif count % 2 == 0 and goal.sign == ">=":
            result = rules.multiply(result, axioms.square(power(value, count // 2)))
        else:
            unsure.append((value, count))
    for position, (value, count) in enumerate(unsure, 1):
        sign: Sign = ">" if count < 0 and goal.sign != "!=" else goal.sign
        decided = goal.sign == "!=" or (position == len(unsure) and count % 2 == 1)
        side, known = 0, None
        for side in (wanted,) if decided else (1, -1):
            if known := goal.prove(value * side, sign, cost=int(len(unsure) > 1)):
                break
        if not known or not (fact := rules.powered(known, count)):
            return None
        result, wanted = rules.multiply(result, fact), wanted * (side if count % 2 == 1 else 1)
    return goal.from_like(
        result
        if wanted == 1 or result.sign == "="
        else rules.combine((rules.nonzero(result) if result.sign == ">" else result, -1))
    )


def by_subtracting(goal: Goal) -> Fact | None:
    """Take away the multiple of a given inequality that cancels one of the goal's terms."""
    given = [
        fact for fact in goal.facts if ">" in fact.sign and fact.sources and not fact.variables and not fact.premises
    ]
    for fact in given[:4]:
        shared = [Fraction(goal.poly.terms[m], number) for m, number in fact.poly.items() if m in goal.poly.terms]
        others = replace(goal, facts=tuple(each for each in goal.facts if each.sources != fact.sources))
        for ratio in [each for each in dict.fromkeys(shared) if each > 0][:2]:
            if rest := others.prove(goal.poly - fact.poly * ratio, ">=" if fact.sign == ">" else goal.sign):
                return rules.combine((rest, 1), (fact, ratio))
    return None


def by_contradiction(goal: Goal) -> Fact | None:
    """Suppose the opposite, whose products with other inequalities may clash with the hypotheses."""
    if not any(fact.sources and fact.poly.free & goal.poly.free for fact in goal.facts) or len(goal.poly.terms) > 4:
        return None
    holds, fails = rules.suppose(goal.poly, goal.sign), rules.suppose(-goal.poly, ">=" if goal.sign == ">" else ">")
    if (fact := goal.prove(goal.poly, None, fails, cost=goal.depth)) is None:
        return None
    branches = ((holds, holds), (fails, fact))
    return rules.cases(goal.poly, goal.sign, *(branches if goal.sign == ">=" else branches[::-1]))


def by_change_of_vector(goal: Goal) -> Fact | None:
    """Where an inverse acts on a vector x, show the goal for x = M y and any y; then take y = M⁻¹x."""
    inverses = [item for item in goal.poly.walk() if inverts(item) and item.args[0].free <= goal.poly.free]
    if not inverses:
        return None
    matrix = max(inverses, key=lambda item: item.size).args[0]
    size = shape(matrix)[0]
    entries = [
        item
        for item in goal.poly.walk()
        if len(item.args) == 1 and (i := item.args[0].symbol) and i.span == (ONE, size)
    ]
    vectors = [item.data for item in entries if isinstance(item.data, Symbol) and item.data not in matrix.free]
    if not vectors or vectors[0].rank != 1:
        return None
    inverted = [item for item in goal.poly.atoms if any(map(inverts, item.poly.walk()))]
    vectors.sort(key=lambda vector: not any(vector in item.free for item in inverted))
    old, new = vectors[0], Symbol("y", rank=1)

    def applied(entries: Callable[[Poly, Poly, Poly], Poly], vector: Symbol) -> Callable[[Poly], Poly]:
        return lambda i: contract(size, lambda k: entries(matrix, i, k), lambda k: entry(vector, k))

    changed = substitute(goal.poly, {old: applied(at, new)})
    if (fact := replace(goal, poly=changed).from_equal(goal.span.reduce(changed), cost=1)) is None:
        return None
    place = index(size)
    back = rules.specialised(fact, new, place, applied(inverse, old)(place.poly))
    rest = goal.prove(goal.poly - back.poly, "=")
    return rest and rules.combine((back, 1), (rest, 1))


def by_logarithms(goal: Goal) -> Fact | None:
    """Compare the exponentials of the sides of a goal with logarithms, or the logarithms of positive sides."""
    weights = {
        single(pair for pair in m if pair[0].head != "log")
        for m in goal.poly.terms
        if any(x.head == "log" and x.free for x, _ in m)
    }
    if len(weights) == 1 and (weight := weights.pop()) != ONE and (positive := rules.by_intervals(weight, ">")):
        fact = (
            by_logarithms(replace(goal, poly=divide(goal.poly, weight)))
            if all(isinstance(x.data, Symbol) for x in weight.atoms)
            else None
        )
        if found := goal.from_like(fact and rules.multiply(fact, positive)):
            return found
    left, right = sides(goal.poly)
    if any(len(m) == 1 and m[0][0].head == "log" and m[0][1] == 1 for m in goal.poly.terms) and goal.poly.real:
        above, below = (goal.side_condition(exp(side), ">") for side in (left, right))
        fact = above and below and goal.prove(above.poly - below.poly)
        return goal.from_like(fact and above and below and rules.logarithms(fact, above, below))
    exponential = len(goal.poly.terms) <= 3 and any(item.head == "exp" for item in goal.poly.atoms)
    if (
        exponential
        and evident(left, ">")
        and evident(right, ">")
        and (fact := goal.prove(log(left) - log(right), cost=1))
    ):
        return goal.from_like(rules.multiply(rules.exponentials(fact), rules.evidently(right, ">")))
    return None


def by_ratio(goal: Goal) -> Fact | None:
    """One exponential against another."""
    two = len(goal.poly.terms) == 2 and all(any(item.head == "exp" for item, _ in m) for m in goal.poly.terms)
    return by_logarithms(replace(goal, depth=goal.depth + 1)) if two and goal.poly.real else None


def by_squaring(goal: Goal) -> Fact | None:
    """Compare the squares of the sides of a goal with roots or absolute values."""
    poly = goal.poly
    if any(item.head == "optimum" for item in poly.atoms):
        return None
    if not (rooted := Poly({monomial: number for monomial, number in poly.items() if has_root(monomial)})):
        return None
    for left, right in dict.fromkeys([sides(poly), (rooted, rooted - poly), (poly - rooted, -rooted)]):
        above = goal.side_condition(left, ">=")
        below = goal.side_condition(right, ">=") if above and goal.sign == "=" else None
        if above and above.sign != "=" and (below or goal.sign != "=") and (fact := goal.prove(left**2 - right**2)):
            return rules.roots(rules.weakened(fact) if goal.sign == ">=" else fact, above, right, below)
    return None


def _sums_to(poly: Poly, upper: Poly) -> bool:
    ends = (end for item in poly.atoms if item.head in ("sum", "series") for end in limits(item.bound))
    return any(not end.free.isdisjoint(upper.free) for end in ends)


def by_written_sums(goal: Goal) -> Fact | None:
    """Term by term, as the author wrote the sums. What stands outside them is shared out, or else shown apart."""
    for variable, summand in goal.given.summands if not goal.termwise else ():
        outside, (lower, upper) = goal.poly - summation([variable], summand), span(variable)
        if not any(each.arity for each in summand.free) or not _sums_to(goal.poly, upper) or _sums_to(outside, upper):
            continue
        inner = replace(goal, termwise=True)
        for share in dict.fromkeys(
            [divide(outside, upper - lower + 1), *[ZERO] * bool(goal.side_condition(outside, ">="))]
        ):
            if fact := inner.prove(summand + share, ">=", cost=0):
                whole = rules.summed(fact, [variable])
                rest = inner.prove(goal.poly - whole.poly)
                return rest and rules.combine((rest, 1), (whole, 1))
    return None


def by_weights(goal: Goal) -> Fact | None:
    """A weighted mean against what stands outside it, which is its own mean if the weights sum to 1."""
    sites = {monomial: Site.of(monomial) for monomial in goal.poly.terms}
    if not goal.span.equations or not (summed := [site for site in sites.values() if site.variables]):
        return None
    if any(len(site.variables) > 1 or site.variables[0].span != summed[0].variables[0].span for site in summed):
        return None
    [variable], first = summed[0].variables, summed[0].factors
    for weight in (item.poly for item, _ in first if variable in item.free and evident(item.poly, ">=")):
        if goal.side_condition(summation([variable], weight) - 1, "="):
            terms = (
                substitute(single(site.factors), {site.variables[0]: variable.poly})
                if site.variables
                else single(m) * weight
                for m, site in sites.items()
            )
            fact = goal.prove(
                total([term * number for term, number in zip(terms, goal.poly.terms.values(), strict=True)]),
                ">=",
                cost=0,
            )
            whole = fact and rules.summed(fact, [variable])
            rest = whole and goal.side_condition(goal.poly - whole.poly, "=")
            return whole and rest and rules.combine((whole, 1), (rest, 1))
    return None


def by_coefficients(goal: Goal) -> Fact | None:
    """a x + b from a and b, for a number x that is not negative and has nothing to do with them."""
    for item in goal.poly.atoms if any(item.head in ("exp", "pow") for item in goal.poly.atoms) else ():
        parts = goal.poly.by_power(item)
        if isinstance(item.data, Symbol) and parts.keys() == {0, 1} and item.data not in parts[0].free | parts[1].free:
            if not (sign := rules.by_intervals(item.poly, ">=")) or not (slope := goal.prove(parts[1], cost=0)):
                continue
            rest = goal.prove(parts[0], cost=0)
            return rest and rules.combine((rest, 1), (rules.multiply(sign, slope), 1))
    return None


def by_summands(goal: Goal) -> Fact | None:
    """A goal that is one sum, or one mean, holds if it holds of each summand."""
    wholes = [item for item in goal.poly.atoms if item.head in ("sum", "mean")]
    wholes = [item for item in wholes if item.head == wholes[0].head]
    if not wholes:
        return None
    variables = [index(span(each)[1]) for each in min((item.bound for item in wholes), key=len)[:1]]
    parts = []
    for monomial, number in goal.poly.items():
        inside = [item for item, power in monomial if item in wholes and power == 1]
        if len(inside) > 1 or (summand := _summand(inside[0] if inside else None, variables)) is None:
            return None
        parts.append(single(pair for pair in monomial if pair[0] not in inside) * summand * number)
    fact = goal.prove(total(parts))
    return goal.from_like(fact and (rules.summed(fact, variables) if variables else rules.averaged(fact)))


def _summand(item: Atom | None, variables: list[Symbol]) -> Poly | None:
    """What sums over the variable to the atom, or to 1. With no variable, what has it as its mean."""
    if not variables:
        return item.args[0] if item else ONE
    if item is None:
        return power(span(variables[0])[1], -1)
    own, [body] = opened(item)
    chosen = next((each for each in own if each.span == variables[0].span), None)
    others = [each for each in own if each is not chosen]
    return summation(others, substitute(body, {chosen: variables[0].poly})) if chosen else None


def by_vanishing(goal: Goal) -> Fact | None:
    """An equation from inequalities: the sum of its squares is at most 0, or it is bounded on both sides."""
    bounding = (fact for fact in goal.facts if fact.sign != "!=")
    if not any(fact.sign == "=" or any(source.origin == "hypothesis" for source in fact.sources) for fact in bounding):
        return None
    variables = goal.entries_of(goal.poly)
    if len(goal.poly.terms) <= 6 and (fact := goal.side_condition(-summation(variables, goal.poly**2), ">=")):
        return rules.vanishing(fact, goal.poly, variables)
    above = goal.side_condition(goal.poly, ">=")
    below = above and goal.side_condition(-goal.poly, ">=")
    return above and below and rules.squeezed(above, below)

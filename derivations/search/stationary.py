"""Where a function is stationary, and the proofs that it is least there."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial

from msgspec.structs import replace

from derivations.kernel import facts as rules
from derivations.kernel.facts import Fact
from derivations.kernel.forms import matrices
from derivations.kernel.forms.binding import entry, rewrite, substitute
from derivations.kernel.forms.derivatives import derivative
from derivations.kernel.forms.factors import cleared, factored
from derivations.kernel.forms.intervals import POSITIVE
from derivations.kernel.forms.poly import ONE, ZERO, Poly, Stuck, Symbol, constant, reduced, separate, single, total
from derivations.kernel.forms.scalars import HALF, divide, exp, index, log, power
from derivations.kernel.forms.sums import span, summation
from derivations.search.cases import by_kinks
from derivations.search.convexity import above_taylor
from derivations.search.goals import Goal, has_root
from derivations.search.inequalities import by_squaring
from derivations.search.matching import Site


def places_in(polys: Sequence[Poly], variable: Symbol) -> list[Symbol]:
    """Fresh indices for an array, with the ranges that the forms sum it over."""
    for item in (item for poly in polys for item in poly.walk() if item.data is variable):
        if all(arg.symbol and arg.symbol.span for arg in item.args):
            return [index(*span(arg.symbol)[::-1]) for arg in item.args if arg.symbol]
    raise Stuck("the size of a variable does not show")


def _roots(poly: Poly, x: Symbol) -> Iterator[Poly]:
    """Of each factor that has two terms in a power of x or of an exponential, or is linear in log x."""
    for factor in factored(cleared(poly))[1]:
        parts: dict[Poly, Poly] = {}
        for monomial, number in (factor.args[0] if factor.head == "group" else factor.poly).items():
            inside, outside = map(single, separate(monomial, x))
            parts[inside] = parts.get(inside, ZERO) + outside * number
        if len(parts) != 2:
            continue
        (first, a), (second, b) = parts.items()
        [moving], value = divide(first, second).terms, divide(-b, a)
        exponent = (log(single(moving))).linear_in(x)
        if all(item.head == "exp" for item, _ in moving) and exponent:
            yield divide(log(value) - exponent[1], exponent[0])
        elif len(moving) == 1 and moving[0][0].data is x:
            yield power(value, 1 / Fraction(moving[0][1]))
        elif len(moving) == 1 and moving[0][0].poly == log(x.poly):
            yield exp(power(value, 1 / Fraction(moving[0][1])))


def _hessian(poly: Poly, x: Symbol, place: Symbol) -> tuple[Poly, Poly]:
    """Of a quadratic in a vector: the gradient at a place, and the array of second derivatives."""
    size, other = span(place)[1], index(span(place)[1])
    gradient = derivative(poly, x, place.poly)
    second = derivative(gradient, x, other.poly)
    if x in second.free or not second:
        raise Stuck("not a quadratic")
    return gradient, matrices.array(size, size, lambda i, j: substitute(second, {place: i, other: j}))


def _vertex(poly: Poly, x: Symbol, place: Symbol) -> Poly:
    gradient, hessian = _hessian(poly, x, place)
    start = substitute(gradient, {x: lambda _: ZERO})
    return -matrices.contract(
        span(place)[1], lambda k: matrices.inverse(hessian, place.poly, k), lambda k: substitute(start, {place: k})
    )


def _vertices(poly: Poly, x: Symbol, place: Symbol, constraints: Iterable[Poly]) -> Iterator[Poly]:
    """Of a quadratic: on the plane of each linear constraint, by Lagrange's condition, and then in the whole space."""
    free, hessian = _vertex(poly, x, place), _hessian(poly, x, place)[1]
    for gap in (each for each in constraints if x in each.free and not (each.atom and each.atom.head == "array")):
        if x not in (normal := derivative(gap, x, place.poly)).free:
            along = matrices.contract(
                span(place)[1], partial(matrices.inverse, hessian, place.poly), lambda k: substitute(normal, {place: k})
            )
            missed = substitute(gap, {x: lambda i: substitute(free, {place: i})})
            yield free - along * divide(missed, summation([place], along * normal))
    yield free


def _summand(poly: Poly, x: Symbol, place: Symbol) -> tuple[Poly, Symbol]:
    """Of a form that is a sum of one function of each entry of x: that function at a place, and its variable."""
    variable, parts = Symbol("ξ", bounds=x.bounds), []
    for monomial, number in poly.items():
        if x in single(monomial).free:
            site = Site.of(monomial)
            entries = {item.args[0].symbol for item in single(site.factors).walk() if item.data is x}
            if len(entries) != 1 or (own := entries.pop()) not in site.variables or own is None:
                raise Stuck("not separable")
            term = substitute(single(site.factors), {x: lambda _: variable.poly, own: place.poly})
            parts.append(summation([each for each in site.variables if each is not own], term) * number)
    return total(parts), variable


def _separately(poly: Poly, x: Symbol, place: Symbol, constraints: Iterable[Poly]) -> Iterator[Poly]:
    """Where each entry's function has one slope: the multiplier of a constraint on their sum, or else 0."""
    function, variable = _summand(poly, x, place)
    whole, multiplier = summation([place], entry(x, place.poly)), Symbol("ν", bounds=POSITIVE)
    totals = [rest * -sign for gap in constraints for sign in (1, -1) if x not in (rest := gap - whole * sign).free]
    for sign in (1, -1) if totals else ():
        with suppress(Stuck):
            for root in _roots(derivative(function, variable) + multiplier.poly * sign, variable):
                factors = factored(root)[1]
                weight = reduced({item: n for item, n in factors.items() if place in item.free})
                if multiplier not in weight.free:
                    yield weight * divide(totals[0], summation([place], weight))
    yield from _roots(derivative(function, variable), variable)


def _smooth_pieces(body: Poly, x: Symbol) -> Iterator[Poly]:
    """The body on each side of its first kink."""
    kink = next((item for item in body.atoms if item.head == "abs" and x in item.free), None)
    for sign in (1, -1) if kink else ():
        yield rewrite(body, lambda item, sign=sign: item.args[0] * sign if item is kink else None, lambda _: True)  # type: ignore[misc, union-attr]
    yield from [body] * (kink is None)


def _of_vector(poly: Poly, x: Symbol, place: Symbol, constraints: Sequence[Poly]) -> list[Poly]:
    for squared in (poly, poly * poly)[: 1 + (len(poly.terms) == 1)]:
        with suppress(Stuck):
            return list(_vertices(squared, x, place, constraints))
    return list(_separately(poly, x, place, constraints))


def good_points(x: Symbol, places: Sequence[Symbol], body: Poly, constraints: Sequence[Poly] = ()) -> list[Poly]:
    """Where the objective may be extreme: stationary points, kinks, and the ends of the region."""
    found: list[Poly] = []
    with suppress(Stuck):
        found += _of_vector(body, x, places[0], constraints) if len(places) == 1 else ()
        found += (
            (root for piece in _smooth_pieces(body, x) for root in _roots(derivative(piece, x), x))
            if not places
            else ()
        )
    if not places:
        kinks = [item.args[0] for item in body.walk() if item.head == "abs" and item.free <= body.free]
        lines = (poly.linear_in(x) for poly in (*kinks, *constraints) if x in poly.free)
        found += (divide(-line[1], line[0]) for line in lines if line)
        found += (constant(end) for end in x.bounds[:2] if not isinstance(end, float))
    return list(dict.fromkeys([*found, ZERO]))


def by_stationary_point(goal: Goal) -> Fact | None:
    """The goal in a variable of optimisation is its value at an anchor, plus what is shown not to be negative."""
    for x in (each for each in goal.rivals if each in goal.poly.free and each.rank < 2):
        if any(has_root(monomial) and x in single(monomial).free for monomial in goal.poly.terms) and x.rank:
            return by_squaring(goal)
        if not x.rank and (fact := by_kinks(goal)):
            return fact
        rest = replace(goal, rivals=tuple(each for each in goal.rivals if each is not x))
        for fact in _of_entries(rest, x) if x.rank else _tangents(rest, x):
            left = goal.poly - fact.poly
            if found := rest.prove(left, "=", cost=1) or rest.prove(left, cost=1):
                return rules.combine((found, 1), (fact, 1))
        return None
    return None


def _tangents(goal: Goal, x: Symbol) -> Iterator[Fact]:
    hinted = [each for each in goal.given.points if not (each.atom and each.atom.head == "array")]
    for anchor in dict.fromkeys([*hinted, *good_points(x, (), goal.poly)[:2]]):
        with suppress(Stuck):
            variable = Symbol("ξ", bounds=x.bounds)
            yield from filter(
                None, [above_taylor(goal, substitute(goal.poly, {x: variable.poly}), variable, x.poly, anchor, 2, 1)]
            )


def _of_entries(goal: Goal, x: Symbol) -> Iterator[Fact]:
    [place] = places_in([goal.poly], x)
    arrays = (each for each in goal.given.points if each.atom and each.atom.head == "array")
    anchors = [matrices.at(each, place.poly, ONE) for each in arrays if matrices.shape(each) == (span(place)[1], ONE)]
    anchors = anchors or _of_vector(
        goal.poly, x, place, [*{fact.poly: None for fact in goal.facts if not fact.variables}]
    )
    try:
        yield from _squares(goal, x, place, anchors)
    except Stuck:
        function, variable = _summand(goal.poly, x, place)
        tangents = (above_taylor(goal, function, variable, entry(x, place.poly), anchor, 2, 1) for anchor in anchors)
        yield from (rules.summed(fact, [place]) for fact in tangents if fact)


def _squares(goal: Goal, x: Symbol, place: Symbol, anchors: Sequence[Poly]) -> Iterator[Fact]:
    """½ (x - a)ᵀH(x - a) ≥ 0."""
    step = Symbol("d", rank=1)
    hessian, other = _hessian(goal.poly, x, place)[1], index(span(place)[1])
    form = entry(step, place.poly) * matrices.at(hessian, place.poly, other.poly) * entry(step, other.poly)
    if not (fact := goal.prove(summation([place, other], form) * HALF, ">=", cost=1)):
        return
    yield from (rules.specialised(fact, step, place, entry(x, place.poly) - anchor) for anchor in anchors)

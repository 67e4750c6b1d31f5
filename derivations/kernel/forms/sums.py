"""Sums, products and integrals in normal form. Trusted.

Each connected group of summed indices is one "sum" atom, whose indices run from 1 to a size with no constant in it.
Other limits are brought to that form by shifting the index and by adding or removing end terms, which may name entries
outside an array: any values will do for those, since they cancel. What cannot be brought to it is a "series" atom.
"""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction

from derivations.kernel.forms.binding import bind, builds, canonical_order, flatten, rename, substitute
from derivations.kernel.forms.poly import (
    INFINITY,
    ONE,
    ZERO,
    Monomial,
    Poly,
    Stuck,
    Symbol,
    atom,
    constant,
    limits,
    natural,
    product,
    separate,
    single,
    total,
)
from derivations.kernel.forms.scalars import exp, general_power, index, log, step
from derivations.kernel.forms.signs import evident, infinite, inhabited, safe
from derivations.kernel.forms.workspace import memoised

MAX_UNROLLED = 12


def span(variable: Symbol) -> tuple[Poly, Poly]:
    assert variable.span is not None
    return variable.span


def values_of(variable: Symbol) -> list[Poly] | None:
    """The values of an index that has evidently few."""
    lower, upper = span(variable)
    count = (upper - lower + 1).number
    return [lower + n for n in range(count)] if isinstance(count, int) and count <= MAX_UNROLLED else None


@builds("sum")
@builds("series")
def summation(variables: Sequence[Symbol], body: Poly) -> Poly:
    """The sum over the variables' spans. A span may use the variables before it."""
    if not variables:
        return body
    if all(map(_standard, variables)) and all(limit.free.isdisjoint(variables) for limit in limits(variables)):
        return _sum_all(variables, body)
    *outer, variable = variables
    if (values := values_of(variable)) is not None:
        return summation(outer, total([substitute(body, {variable: value}) for value in values]))
    parts = [_standardise(variable, monomial) * number for monomial, number in body.items()]
    return summation(outer, total(parts))


def _standard(variable: Symbol) -> bool:
    lower, upper = span(variable)
    if (count := upper.number) is not None:
        return lower == ONE and count > MAX_UNROLLED
    return lower == ONE and not upper.offset and not infinite(upper) and evident(upper, ">=")


def _standardise(variable: Symbol, monomial: Monomial, shift: bool = True) -> Poly:
    """The sum of a monomial between any limits, as the difference of two sums from 1."""
    inside, outside = separate(monomial, variable)
    (lower, upper), body = span(variable), single(inside)
    if shift and (moved := _shifted(variable, inside)):
        parts = [_standardise(moved[0], m, shift=False) * c for m, c in moved[1].items()]
        return single(outside) * total(parts)
    if infinite(lower) or infinite(upper) or not evident(upper - lower + 1, ">="):
        return single(outside) * bind("series", [variable], body)
    if not inside:
        return single(outside) * (upper - lower + 1)
    whole, before = _from_one(variable, body, upper), _from_one(variable, body, lower - 1)
    if whole is None or before is None:
        return single(outside) * bind("series", [variable], body)
    return single(outside) * (whole - before)


def moved_to(variable: Symbol, body: Poly, lower: Poly, upper: Poly) -> tuple[Symbol, Poly] | None:
    """The body over another span, if it is evidently defined there."""
    fresh, (first, last) = index(upper, lower), span(variable)
    try:
        body = substitute(body, {variable: fresh.poly})
    except Stuck:
        return None
    within = evident(lower - first, ">=") and evident(last - upper, ">=")
    return (fresh, body) if within or safe(body, fresh) else None


def _from_one(variable: Symbol, body: Poly, upper: Poly) -> Poly | None:
    """The sum from 1 to `upper`, where a sum to a negative limit is minus the terms from there up to 0."""
    extra = upper.offset
    size = upper - extra
    if not isinstance(extra, int) or not evident(size, ">="):
        return None
    if abs(extra) > MAX_UNROLLED:
        if size or extra < 0:
            return None
        size, extra = upper, 0
    places = [size + n for n in range(min(1, extra + 1), max(1, extra + 1))]
    main = moved_to(variable, body, ONE, size) if size else (variable, ZERO)
    ends = [end for place in places if (end := moved_to(variable, body, place, place))]
    if main is None or len(ends) < len(places):
        return None
    return _sum_all([main[0]], main[1]) + total([summation([v], end) for v, end in ends]) * (1 if extra > 0 else -1)


def _shifted(variable: Symbol, body: Monomial) -> tuple[Symbol, Poly] | None:
    """The sum after a change of variable that makes its first index the variable itself, if it is not so already."""
    uses = []
    for item in single(body).walk():
        for arg in item.args if item.head in ("entry", "group", "function", "log") else ():
            line = arg.linear_in(variable) if variable in arg.free else None
            if line and line[0].number in (1, -1) and arg.integer and arg.free <= single(body).free:
                name = item.data.key if isinstance(item.data, Symbol) else 0
                uses.append(((item.head != "entry", len(line[1].free), name, line[1].offset), line))
    if not uses or all(map(infinite, span(variable))):
        return None
    slope, offset = min(uses, key=lambda use: use[0])[1]
    if slope == ONE and not offset:
        return None
    lower, upper = (limit * slope if infinite(limit) else limit * slope + offset for limit in span(variable))
    moved = index(upper, lower) if slope == ONE else index(lower, upper)
    return moved, substitute(single(body), {variable: (moved.poly - offset) * slope})


@memoised
def _sum(variables: tuple[Symbol, ...], monomial: Monomial) -> Poly:
    """The sum of a monomial over standard variables."""
    summed = frozenset(variables)
    inner, body = flatten(monomial, lambda item: not item.free.isdisjoint(summed))
    if inner and (merged := _rectangular(inner, summed, body)):
        return _sum_all([*variables, *merged[0]], merged[1])
    for variable in variables:
        if (contracted := _contract(variable, monomial)) is not None:
            return _sum_all([other for other in variables if other is not variable], contracted)
    parts = [single(pair for pair in monomial if pair[0].free.isdisjoint(summed))]
    for connected, factors in components(variables, monomial):
        parts.append(_connected(tuple(connected), factors) if factors else span(connected[0])[1])
    return product(parts)


def _rectangular(inner: list[Symbol], outer: frozenset[Symbol], body: Poly) -> tuple[list[Symbol], Poly] | None:
    """Inner variables with spans free of the outer ones: a triangle becomes a square and an indicator."""
    variables = []
    for variable in inner:
        upper = span(variable)[1]
        if not upper.free.isdisjoint(outer):
            wider = moved_to(variable, body, ONE, span(upper.symbol)[1]) if upper.symbol else None
            if wider is None:
                return None
            variable, body = wider[0], wider[1] * step(upper - wider[0].poly)
        variables.append(variable)
    return variables, body


def _sum_all(variables: Sequence[Symbol], body: Poly) -> Poly:
    return total([_sum(tuple(variables), m) * number for m, number in body.items()]) if variables else body


def components(variables: Iterable[Symbol], monomial: Monomial) -> list[tuple[list[Symbol], Monomial]]:
    """The groups of variables that share factors, each with its factors."""
    groups = [[variable] for variable in variables]
    for item, _ in monomial:
        linked = [group for group in groups if not item.free.isdisjoint(group)]
        if len(linked) > 1:
            groups = [group for group in groups if group not in linked] + [[v for group in linked for v in group]]
    return [(group, tuple(pair for pair in monomial if not pair[0].free.isdisjoint(group))) for group in groups]


def _contract(variable: Symbol, monomial: Monomial) -> Poly | None:
    """The sum over one variable, where a delta picks its value."""
    for item, _ in monomial:
        line = item.args[0].linear_in(variable) if item.head == "delta" and variable in item.free else None
        if line and line[0].number in (1, -1) and line[1].integer:
            value, body = -line[1] * line[0], single(pair for pair in monomial if pair[0] is not item)
            inside = step(value - 1) * step(span(variable)[1] - value)
            if not inside:
                return ZERO
            if inside == ONE or moved_to(variable, body, value, value):
                return inside * substitute(body, {variable: value})
    return None


@memoised
def _connected(variables: tuple[Symbol, ...], body: Monomial) -> Poly:
    for variable in variables:
        lagged = (arg for item, _ in body for arg in item.args if arg.offset and variable in arg.free)
        shifted = _shifted(variable, body) if len(variables) == 1 or next(lagged, None) else None
        if shifted and all(end.free.isdisjoint(variables) for end in span(shifted[0])):
            moved = [_standardise(shifted[0], m, shift=False) * c for m, c in shifted[1].items()]
            if not any(item.head == "series" for part in moved for item in part.atoms):
                return _sum_all([other for other in variables if other is not variable], total(moved))
    if len(variables) == 1:
        if len(body) == 1 and body[0][0].data is variables[0] and body[0][1] in range(1, 9):
            return _power_sum(int(body[0][1]), span(variables[0])[1])
    elif (cancelled := _cancel(variables, body)) is not None:
        return cancelled
    slots, [renamed] = rename(canonical_order(variables, body), single(body))
    return total([atom("sum", single(monomial), bound=slots) * number for monomial, number in renamed.items()])


def _power_sum(degree: int, upper: Poly) -> Poly:
    """1^d + ... + n^d, from the telescoping sum of (k + 1)^(d + 1) - k^(d + 1)."""
    lower = [_power_sum(d, upper) * math.comb(degree + 1, d) for d in range(degree)]
    return ((upper + 1) ** (degree + 1) - 1 - total(lower)) * Fraction(1, degree + 1)


def _cancel(variables: Sequence[Symbol], body: Monomial) -> Poly | None:
    """The sum, after re-forming an inner sum that cancels against a denominator or a root of itself."""
    for item, exponent in body:
        if item.head == "sum" and not natural(exponent):
            others = [variable for variable in variables if variable not in item.free]
            for connected, factors in components(others, body):
                if factors and len(connected) == len(item.bound) and _connected(tuple(connected), factors) == item.poly:
                    rest = single(pair for pair in body if pair not in factors) * item.poly
                    return _sum_all([variable for variable in variables if variable not in connected], rest)
    return None


@builds("product")
def repeated_product(variables: Sequence[Symbol], body: Poly) -> Poly:
    [variable] = variables
    lower, upper = span(variable)
    if (values := values_of(variable)) is not None:
        return product([substitute(body, {variable: value}) for value in values])
    if evident(body, ">") and not infinite(upper) and not infinite(lower):
        return exp(summation(variables, log(body)))
    if infinite(lower) or infinite(upper) or not evident(upper - lower + 1, ">="):
        return bind("product", variables, body)
    if len(body.terms) == 1:
        [(monomial, number)] = body.items()
        parts = [general_power(constant(number), upper - lower + 1)]
        for item, exponent in monomial:
            factor = single([(item, exponent)])
            if item.head == "exp":
                parts.append(exp(summation(variables, item.args[0] * exponent)))
            elif variable not in item.free:
                parts.append(general_power(factor, upper - lower + 1))
            elif evident(factor, ">") or exponent == 1 or not natural(exponent):
                parts.append(repeated_product(variables, factor) if evident(factor, ">") else _peeled(variable, factor))
            else:
                parts.append(_peeled(variable, item.poly) ** int(exponent))
        return product(parts)
    return _peeled(variable, body)


def _peeled(variable: Symbol, body: Poly) -> Poly:
    lower, upper = span(variable)
    if upper.offset > 0 and upper.number is None and upper.offset < MAX_UNROLLED and inhabited(variable):
        fewer = index(upper - 1, lower)
        return _peeled(fewer, substitute(body, {variable: fewer.poly})) * substitute(body, {variable: upper})
    return bind("product", [variable], body)


@builds("extreme")
def maximum(variables: Sequence[Symbol], body: Poly) -> Poly:
    [variable] = variables
    fixed = Poly({monomial: c for monomial, c in body.items() if variable not in single(monomial).free})
    return fixed + bind("extreme", variables, body - fixed) if body != fixed else fixed


def continuum(lower: Poly, upper: Poly, label: str = "x") -> Symbol:
    """A fresh variable of integration."""
    ordered = lower == -INFINITY or upper == INFINITY or (not infinite(upper - lower) and evident(upper - lower, ">="))
    return Symbol(label, span=(lower, upper), ordered=ordered)


@builds("integral")
def integral(variables: Sequence[Symbol], body: Poly) -> Poly:
    """The integral, term by term. A term that diverges stays an atom, which no lemma evaluates."""
    [variable] = variables
    lower, upper = span(variable)
    if lower == upper:
        return ZERO
    if (fresh := continuum(lower, upper)).ordered and not variable.ordered:
        return integral([fresh], substitute(body, {variable: fresh.poly}))
    parts = []
    for monomial, number in body.items():
        inside, outside = separate(monomial, variable)
        summed, summand = flatten(inside, lambda item: all(variable not in end.free for end in limits(item.bound)))
        if summed:
            value = summation(summed, integral(variables, summand))
        elif inside or infinite(lower) or infinite(upper):
            value = bind("integral", variables, single(inside))
        else:
            value = upper - lower
        parts.append(value * single(outside) * number)
    return total(parts)

"""What can be said of a form's sign without search. Trusted: False only ever means "not evident"."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from typing import Literal, TypeAlias

from derivations.kernel.forms.binding import BUILDERS, opened, substitute
from derivations.kernel.forms.intervals import NONNEGATIVE, NONZERO, POSITIVE, REALS, Interval, point
from derivations.kernel.forms.poly import (
    IMAGINARY,
    INFINITY,
    Atom,
    Monomial,
    Poly,
    Rational,
    Symbol,
    atom,
    is_random,
    limits,
    single,
    total,
    whole,
)
from derivations.kernel.forms.workspace import memoised, spend

Sign: TypeAlias = Literal["=", ">=", ">", "!="]  # against zero
PI_BOUNDS = Interval(Fraction("3.14159265358979"), Fraction("3.1415926535898"))
UNIT = Interval(-1, 1, True, True)


def bounds(poly: Poly) -> Interval:
    """An interval that holds the value. If the value may be complex, it says at most that it is not zero."""
    spend(len(poly.terms))
    parts = [_monomial_bounds(monomial, coefficient) for monomial, coefficient in poly.items()]
    if len(parts) < 2:
        return parts[0] if parts else point(0)
    summed = reduce(Interval.plus, parts)
    if summed.low < 0 < summed.high and poly.real and (shared := content(poly)):
        rest = [_monomial_bounds(divided(m, shared), c) for m, c in poly.items()]
        return summed.meet(_monomial_bounds(shared, 1).times(reduce(Interval.plus, rest)))
    return summed


def interval_of(slope: Poly, rest: Poly, sign: Sign) -> Interval:
    """Where x lies if slope x + rest has the sign."""
    if slope.number is None or not slope or not rest.real:
        return REALS
    if sign == "!=":
        return REALS if rest else NONZERO
    edge = bounds(rest * (-1 / Fraction(slope.number)))
    if sign == "=":
        return REALS
    if slope.number > 0:
        return Interval(edge.low, math.inf, sign == ">" or edge.low_open)
    return Interval(-math.inf, edge.high, False, sign == ">" or edge.high_open)


def content(poly: Poly) -> Monomial:
    """The lowest power of each atom, taking an absent atom's as 0."""
    powers = [dict(monomial) for monomial in poly.terms]
    lowest = [(item, min(each.get(item, 0) for each in powers)) for item in poly.atoms if item.period != 0]
    return tuple(pair for pair in lowest if pair[1])


def divided(monomial: Monomial, divisor: Monomial) -> Monomial:
    """The quotient, unsorted and with its periods left in."""
    powers = dict(monomial)
    for item, power in divisor:
        powers[item] = powers.get(item, 0) - power
    return tuple(pair for pair in powers.items() if pair[1])


@memoised
def _monomial_bounds(monomial: Monomial, coefficient: Rational) -> Interval:
    if not all(item.real for item, _ in monomial):
        nonzero = all(
            power < 0 or item.head in ("exp", "i") or (item.real and _atom_bounds(item).nonzero)
            for item, power in monomial
        )
        return NONZERO if nonzero else REALS
    factors = [_atom_bounds(item).power(power) for item, power in monomial]
    if REALS in factors:
        return REALS
    return reduce(Interval.times, factors if coefficient == 1 and factors else [*factors, point(whole(coefficient))])


@memoised
def _atom_bounds(item: Atom) -> Interval:
    if isinstance(item.data, Symbol):
        return _symbol_bounds(item.data) if len(item.args) == item.data.rank + item.data.arity else REALS
    inner = bounds(item.args[0]) if item.args else REALS
    match item.head, item.data:
        case (("eigenvalue" | "singular"), "positive"):
            return POSITIVE
        case (("norm" | "singular" | "rank"), _) | ("eigenvalue", "nonnegative"):
            return NONNEGATIVE
        case "pi", _:
            return PI_BOUNDS
        case (("delta" | "step"), _):
            return Interval(0, 1)
        case (("group" | "mean" | "extreme"), _):
            return inner._replace(punctured=False) if item.head == "mean" else inner
        case "abs", _:
            return inner.magnitude()
        case "exp", _:
            return inner.increasing(math.exp, {0: 1, -math.inf: 0}).meet(POSITIVE)
        case "log", _:
            return inner.magnitude().increasing(math.log, {1: 0, 0: -math.inf})
        case (("sum" | "series" | "integral"), _) if inner.low >= 0 and item.bound[0].ordered:
            filled = item.head != "integral" and all(map(inhabited, item.bound))
            return Interval(inner.low, math.inf, inner.low == 0 and inner.positive) if filled else NONNEGATIVE
        case (("product" | "pow"), _) if inner.low >= 0:
            return POSITIVE if inner.positive and not any(map(infinite, limits(item.bound))) else NONNEGATIVE
        case "function", "gamma":
            return POSITIVE if inner.positive else NONZERO
        case "function", ("erf" | "arctan" | "arcsin"):
            signed = inner.times(POSITIVE)
            return signed.meet(UNIT if item.data == "erf" else Interval(-PI_BOUNDS.high / 2, PI_BOUNDS.high / 2))
    return REALS


def _symbol_bounds(symbol: Symbol, closed: bool = False) -> Interval:
    if not symbol.span:
        return symbol.bounds
    low, high = (REALS if infinite(limit) else bounds(limit) for limit in symbol.span)
    if not symbol.ordered:
        return Interval(min(low.low, high.low), max(low.high, high.high))
    inside = not symbol.integer and not closed  # the ends of an integral have no weight
    return symbol.bounds.meet(Interval(low.low, high.high, inside or low.low_open, inside or high.high_open))


def infinite(limit: Poly) -> bool:
    return INFINITY.atom in limit.atoms


def inhabited(index: Symbol) -> bool:
    """Whether an index evidently has a value to take."""
    return index.span is None or any(map(infinite, index.span)) or evident(index.span[1] - index.span[0], ">=")


@memoised
def evident(poly: Poly, sign: Sign) -> bool:
    """Whether `poly sign 0` follows from intervals, and from the limits of the variables in it."""
    if sign == "=":
        return not poly
    if (number := poly.number) is not None:
        return number > 0 if sign == ">" else number >= 0 if sign == ">=" else number != 0
    if len(poly.terms) == 2 and _peers(poly):
        return False
    interval = bounds(poly)
    if sign == "!=" and not poly.real and not interval.nonzero:
        real = Poly({monomial: number for monomial, number in poly.items() if single(monomial).real})
        imaginary = (poly - real) * IMAGINARY
        return imaginary.real and (evident(real, "!=") or evident(imaginary, "!="))
    if sign == "!=":
        return interval.nonzero or (len(poly.terms) > 1 and (evident(poly, ">") or evident(-poly, ">")))
    if interval.positive or (sign == ">=" and interval.low >= 0):
        return True
    for item in poly.atoms:
        variable = item.poly.symbol
        if variable and variable.span and variable.ordered and (line := poly.linear_in(variable)):
            slope = bounds(line[0])
            end = variable.span[0] if slope.low >= 0 else variable.span[1] if slope.high <= 0 else INFINITY
            strict = not variable.integer and slope.nonzero
            if not infinite(end) and evident(total([line[0] * end, line[1]]), ">=" if strict else sign):
                return True
    return False


def _peers(poly: Poly) -> bool:
    """Whether the form is i - j for two indices over one range. That common case has no evident sign."""
    (first, a), (second, b) = poly.items()
    i, j = single(first).symbol, single(second).symbol
    return (
        a == -b
        and i is not None
        and j is not None
        and i.span is not None
        and i.span == j.span
        and i.span[0] != i.span[1]
    )


def risks(poly: Poly, smooth: bool = False) -> Iterator[tuple[Poly, Sign]]:
    """What is enough for the form to be defined, and for it to be `smooth` too."""
    for item, power in dict.fromkeys(pair for monomial in poly.terms for pair in monomial):
        base = item.args[0] if item.head == "group" else item.poly
        if item.head != "exp" and power.denominator != 1:
            yield base, ">" if smooth or power < 0 else ">="
        elif (item.head != "exp" and power < 0) or (smooth and item.head == "det"):
            yield base, "!="
        if item.head == "log" or (smooth and item.head in ("abs", "step", "delta") and not item.args[0].integer):
            yield item.args[0], "!="
        elif (item.head == "pow" and not counts(item.args[1])) or item.data in ("gamma", "digamma"):
            yield item.args[0], ">"
        elif item.head == "matrix" and isinstance(item.data, tuple) and item.data[0] != "exp":
            if item.data[0] == "inverse" or not counts(item.args[1]):
                yield BUILDERS["det"](item.args[0]), "!="
        elif item.head in ("complex", "limit", "optimum") or (
            item.head == "function" and item.data not in ("erf", "arctan")
        ):
            yield _unknown(item.poly)
        variables, args = opened(item) if item.bound else ((), list(item.args))
        if smooth and not _smooth_throughout(item, variables, args):
            yield _unknown(item.poly)
        if smooth and isinstance(item.data, Symbol) and item.data.kinked:
            yield _unknown(item.poly)
        if smooth and item.data == "given":  # what a condition gives away may jump
            yield from map(_unknown, args[1:])
        for end in limits(variables) if smooth else ():
            yield from risks(end, smooth) if item.head == "integral" else [_unknown(end)] * bool(end.free)
        for arg in args:
            yield from risks(arg, smooth)


def counts(exponent: Poly) -> bool:
    return exponent.integer and evident(exponent, ">=")


def _unknown(poly: Poly) -> tuple[Poly, Sign]:
    """A risk that can never be ruled out, for whatever moves the form."""
    return atom("unknown", poly), "!="


def _smooth_throughout(item: Atom, variables: tuple[Symbol, ...], args: list[Poly]) -> bool:
    """Whether smoothness passes through a binder: its range is compact, or its body keeps away from singularities."""
    if item.head in ("norm", "extreme", "eigenvalue", "singular", "rank") or any(map(infinite, limits(variables))):
        return False
    if item.head == "integral":
        closed = closure(variables[0])
        return safe(substitute(args[0], {variables[0]: closed.poly}), closed, smooth=True)
    random = [base for base, _ in risks(args[0], smooth=True) if is_random(base)] if item.head == "mean" else []
    return all(bounds(base).low > 0 or bounds(base).high < 0 for base in random)


def closure(variable: Symbol) -> Symbol:
    """A variable that takes all this one's values, and the ends of its range too."""
    return Symbol(variable.label, bounds=_symbol_bounds(variable, closed=True))


def safe(poly: Poly, variable: Symbol, smooth: bool = False) -> bool:
    """Whether the form is evidently defined, or smooth, for every value of the variable."""
    return all(evident(base, sign) for base, sign in risks(poly, smooth) if variable in base.free)

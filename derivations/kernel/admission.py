"""What the kernel checks of the forms and symbols that search hands it. Trusted.

Anyone can build a form, and the code in `forms` is right only of those that are well made and defined. This module
refuses the ill-made ones, and picks out the factors that may be undefined.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import TypeAlias

from msgspec.structs import replace

from derivations.kernel.forms.intervals import REALS, Interval
from derivations.kernel.forms.optima import SIGNS
from derivations.kernel.forms.poly import (
    IMAGINARY,
    INFINITY,
    ONE,
    PI,
    Atom,
    Poly,
    Rational,
    Stuck,
    Symbol,
    atom,
    limits,
)
from derivations.kernel.forms.signs import evident, infinite
from derivations.kernel.forms.workspace import memoised

Factor: TypeAlias = tuple[Atom, Rational]
MATRICES = [(name, *mark) for name in ("inverse", "power", "exp") for mark in ((), ("symmetric",))]

# Each head's arguments (a Scalar, an Array, or a Limit that may be infinite), and the data that it may carry.
SIGNATURES: dict[str, tuple[str, list[object]]] = {
    **dict.fromkeys(("group", "exp", "log", "abs", "conjugate", "delta", "step"), ("S", [None])),
    **dict.fromkeys(("sum", "series", "product", "extreme", "integral", "array"), ("S", [None])),
    "pow": ("SS", [None]),
    "function": ("S", ["gamma", "digamma", "floor", "ceil", "erf", "arctan", "arcsin"]),
    "limit": ("SL", ["", "+", "-"]),
    "det": ("A", [None]),
    "blocks": ("AAAA", [None]),
    "norm": ("A", [None, "max"]),
    "eigenvalue": ("AS", [None, "nonnegative", "positive"]),
    "singular": ("AS", [None, "positive"]),
    "rank": ("A", [None]),
    "matrix": ("ASSS", [*MATRICES]),
}
PARTIAL = {"log", "pow", "matrix", "det", "extreme", "integral", "limit", "optimum"}  # these may have no value


def check(condition: object) -> None:
    if not condition:
        raise Stuck("a side condition of a rule fails")


def exact(number: object) -> bool:
    return type(number) is int or isinstance(number, Fraction)


def doubtful(poly: Poly) -> list[Factor]:
    """The factors of a well-made scalar form that may be undefined. Any other form is refused."""
    check(type(poly) is Poly)
    found = []
    for monomial, number in poly.items():
        check(number and exact(number) and type(monomial) is tuple and len(dict(monomial)) == len(monomial))
        for factor in monomial:
            item, power = factor
            whole = type(power) is int and power > 0
            check(type(factor) is tuple and (whole or (exact(power) and power)))
            if _partial(item) or not (whole or item.head == "exp"):
                found.append(factor)
    return found


@memoised
def _partial(item: Atom) -> bool:
    """Whether a well-made scalar atom may be undefined."""
    if item is IMAGINARY.atom or item is PI.atom:
        return False
    check(type(item) is Atom and item.head not in ("array", "slot"))
    unreal = item.head in ("step", "function") and not all(arg.real for arg in item.args)
    return _inside(item, _signature(item)) or unreal or item.head in PARTIAL or any(map(infinite, limits(item.bound)))


def _signature(item: Atom) -> str:
    """The kinds of the atom's arguments. The arguments of a function may be followed by the Places of derivatives."""
    data = item.data
    if item.head == "entry" and type(data) is Symbol:
        places = len(item.args) - data.rank - data.arity
        check((places == 0 or (places > 0 and data.arity > 0)) and (data.rank > 1 or not data.symmetric))
        return "S" * data.rank + "V" * data.arity + "P" * places
    if item.head == "mean":
        if data == "given" and len(item.args) > 1:
            return "S" + "V" * (len(item.args) - 1)
        check(data == "all" or (type(data) is frozenset and all(type(each) is Symbol for each in data)))
        return "S"
    if item.head == "optimum":
        check(type(data) is str and set(data.split()) <= set(SIGNS) and all(arg.real for arg in item.args))
        return "S" + "V" * len(str(data).split())
    if (item.head, data) == ("function", "binomial"):
        return "SS"
    if item.head == "complex" and type(data) is str:
        return "S" * len(item.args)
    check(item.head in SIGNATURES and data in SIGNATURES[item.head][1])
    return SIGNATURES[item.head][0]


def _inside(item: Atom, kinds: str) -> bool:
    """Check that `atom` made the atom, from well-made parts. Whether any of those may be undefined."""
    check(atom(item.head, *item.args, data=item.data, bound=item.bound).atom is item and len(item.args) == len(kinds))
    check(_binds_well(item))
    if item.head in ("det", "matrix", "eigenvalue"):
        check(len({variable.span for each in item.args[0].atoms for variable in each.bound}) == 1)
    parts = [*zip(item.args, kinds, strict=True), *((end, "L") for end in limits(item.bound))]
    return any([_argument(part, kind) for part, kind in parts])  # noqa: C419  (all of them must be checked)


def _argument(part: Poly, kind: str) -> bool:
    check(type(part) is Poly)
    whole = part.atom
    if kind == "A" or (kind == "V" and whole and whole.head == "array"):
        check(type(whole) is Atom and whole.head == "array")
        return whole is None or _inside(whole, _signature(whole))
    if kind == "P":
        check(type(whole) is Atom and whole.head == "slot" and type(whole.data) is int)
        return whole is None or _inside(whole, "S" * len(whole.args))
    return not (kind == "L" and _endless(part)) and bool(doubtful(part))


def _endless(end: Poly) -> bool:
    return infinite(end) and end in (INFINITY, -INFINITY)


def _binds_well(item: Atom) -> bool:
    """Whether the atom binds the kind of variables that the code for its head expects."""
    bound = item.bound
    if not bound:
        return item.head not in ("sum", "series", "product", "extreme", "integral", "array", "limit", "optimum")
    if item.head == "optimum" and type(bound) is tuple and len(set(bound)) == len(bound):
        real = (
            type(each) is Symbol and each.reserved and each.real and not each.integer and not each.span
            for each in bound
        )
        return all(real) and all(
            each.rank in (0, 1, 2) and not each.symmetric and is_variable(replace(each, rank=0)) for each in bound
        )
    if type(bound) is not tuple or not all(map(is_variable, bound)) or len(set(bound)) < len(bound):
        return False
    plain = all(each.reserved and (each.span is None or each.bounds == REALS) for each in bound)
    if not plain or not all(end.free.isdisjoint(bound) for end in limits(bound)):
        return False
    spans = [variable.span for variable in bound if variable.span and variable.integer]
    from_one = len(spans) == len(bound) and all(lower == ONE and not infinite(upper) for lower, upper in spans)
    match item.head:
        case "sum":
            return from_one and all(evident(upper, ">=") for _, upper in spans)
        case "array":
            return from_one and len(bound) == 2
        case "series" | "product" | "extreme":
            return len(spans) == len(bound) == 1
        case "integral":
            return len(bound) == 1 and bound[0].span is not None and not bound[0].integer
    return item.head == "limit" and len(bound) == 1


@memoised
def is_variable(symbol: Symbol) -> bool:
    """Whether the symbol is a well-made variable: one number that is not random, in a span or else within bounds."""
    if type(symbol) is not Symbol or type(symbol.bounds) is not Interval:
        return False
    flags = (symbol.integer, symbol.real, symbol.ordered, symbol.random, symbol.reserved, *symbol.bounds[2:])
    if not all(type(flag) is bool for flag in flags) or (symbol.rank, symbol.arity, symbol.random) != (0, 0, False):
        return False
    if not all(exact(end) or end in (-math.inf, math.inf) for end in symbol.bounds[:2]):
        return False
    if symbol.span is None:
        return symbol.real or symbol.bounds == REALS
    if type(symbol.span) is not tuple or [type(end) for end in symbol.span] != [Poly, Poly]:
        return False
    lower, upper = symbol.span
    if not symbol.real or (symbol.integer and not symbol.ordered):
        return False
    if symbol.ordered and (lower == INFINITY or (infinite(upper) and upper != INFINITY)):
        return False
    return all(
        _endless(end) or (end.integer if symbol.integer else end.real and not infinite(end)) for end in (lower, upper)
    )


@memoised
def is_index(symbol: Symbol) -> bool:
    """Whether a finite sum may run over the symbol. Bounds would hold of only a part of its span."""
    ranged = is_variable(symbol) and symbol.integer and symbol.span is not None and symbol.bounds == REALS
    return ranged and not any(map(infinite, limits([symbol])))


@memoised
def has_value(symbol: Symbol) -> bool:
    """Whether a variable evidently has a value to take, whatever values the symbols in its span have."""
    if not is_variable(symbol):
        return False
    if symbol.span is None:
        values = symbol.bounds.integers() if symbol.integer else symbol.bounds
        return values.low < values.high
    lower, upper = symbol.span
    if symbol.bounds != REALS or any(not _endless(end) and doubtful(end) for end in symbol.span):
        return False
    endless = infinite(lower) or infinite(upper)
    return endless or not symbol.ordered or evident(upper - lower, ">=" if symbol.integer else ">")


def have_values(symbols: Iterable[Symbol]) -> bool:
    """They are taken in a fixed order, so that the counted work is the same on every run."""
    return all(map(has_value, sorted(symbols, key=lambda symbol: symbol.key)))


def reach(symbols: Iterable[Symbol]) -> frozenset[Symbol]:
    """The symbols, with all those that their spans depend on."""
    own = frozenset(symbols)
    check(all(type(each) is Symbol and not each.reserved for each in own))
    return own.union(*[_reach(each) for each in own if each.span])


@memoised
def _reach(symbol: Symbol) -> frozenset[Symbol]:
    return reach(other for end in limits([symbol]) for other in end.free)

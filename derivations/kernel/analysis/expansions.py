"""Limits and orders of growth, from expansions that are taken as far as they need to be. Trusted.

Each function gives, beside its answer, the conditions that must still be shown for the answer to hold.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from derivations.kernel.analysis.elementary import Functions
from derivations.kernel.analysis.elementary import Owed as Owed
from derivations.kernel.analysis.expanding import LARGE, SMALL, Expander, Lemma
from derivations.kernel.analysis.scales import UNIT, Expansion, Imprecise, Scale, compare
from derivations.kernel.forms.binding import bind, builds, substitute
from derivations.kernel.forms.factors import cleared, scaled
from derivations.kernel.forms.poly import INFINITY, ZERO, Poly, Stuck, Symbol
from derivations.kernel.forms.signs import content, evident, infinite

T = TypeVar("T")
DEPTHS = (2, 3, 4, 5, 7, 10)  # how many terms of each series are taken

builds("limit")(lambda variables, side, body, point: bind("limit", variables, body, point, data=side))


def approaches(point: Poly, side: str, integer: bool = False) -> list[tuple[Symbol, Poly]]:
    """For each side of the point, a variable that is large or small, and the value near the point that it gives."""
    if infinite(point):
        if point not in (INFINITY, -INFINITY):
            raise Stuck("an infinity of unknown sign")
        large = Symbol("x", bounds=LARGE, integer=integer)
        return [(large, large.poly if point == INFINITY else -large.poly)]
    small = Symbol("ε", bounds=SMALL)
    return [(small, point + small.poly * way) for way, own in ((1, "+"), (-1, "-")) if side in ("", own)]


def _deepening(variable: Symbol, use: Lemma, owed: Owed, attempt: Callable[[Expander], T]) -> T:
    for depth in DEPTHS:
        functions = Functions(depth, [])
        try:
            result = attempt(Expander(variable, 1 if variable.bounds == LARGE else -1, functions, use))
        except Imprecise:
            continue
        owed += functions.owed
        return result
    raise Stuck("an expansion of high order")


def _vanishes(value: Expansion, is_allowed: Callable[[Scale], bool], owed: Owed) -> None:
    """Every term that is not allowed must have the coefficient 0."""
    left = [each for scale, each in value.terms.items() if not is_allowed(scale) and cleared(each)]
    if any(evident(each, "!=") for each in left):
        raise Stuck("a term that is too large")
    if not all(map(is_allowed, value.errors)):
        raise Imprecise("a remainder that is too large")
    owed += [(each, "=") for each in left]


def bounded_by(gap: Poly, orders: Sequence[Sequence[Poly]], kind: str, variable: Symbol, use: Lemma) -> Owed:
    """What shows that the gap is O() or o() of each order, which is given by its entries.

    In an approximation, an order has the size of its leading term, whatever the value of that term's coefficient.
    """
    if kind != "≈":
        [[order]], own = orders, dict(content(gap))
        shared = tuple((x, -n) for x, n in content(order) if 0 < n <= own.get(x, 0) and variable not in x.free)
        gap, orders = (scaled(gap, shared), [[scaled(order, shared)]]) if kind == "O" else (gap, orders)
        if kind == "O" and not cleared(gap - orders[0][0]):
            return []

    def attempt(expander: Expander) -> None:
        def size(entry: Poly) -> Scale:
            scale, first, _ = expander.of(entry).leading()
            if kind != "≈" or not first.free:
                expander.functions.require(first, "!=")
            return scale

        def is_allowed(scale: Scale) -> bool:
            return all(any(compare(scale, each) in wanted for each in entries) for entries in sizes)

        sizes, wanted = [list(map(size, entries)) for entries in orders], (-1, 0) if kind == "O" else (-1,)
        _vanishes(expander.of(gap), is_allowed, expander.functions.owed)

    owed: Owed = []
    _deepening(variable, use, owed, attempt)
    return owed


def _only_taylor(lemma: str) -> None:
    raise Stuck(f"a limit that needs the lemma {lemma}")


def limit(poly: Poly, variable: Symbol, point: Poly, side: str, owed: Owed, use: Lemma = _only_taylor) -> Poly:
    if variable not in poly.free:
        return poly

    def from_one_side(moving: Symbol, place: Poly) -> Poly:
        def attempt(expander: Expander) -> Poly:
            value = expander.of(body)
            _vanishes(value.without([UNIT]), lambda scale: compare(scale, UNIT) == -1, expander.functions.owed)
            return value.terms.get(UNIT, ZERO)

        body = substitute(poly, {variable: place})
        return _deepening(moving, use, owed, attempt)

    first, *others = (from_one_side(*pair) for pair in approaches(point, side, variable.integer))
    owed += [(other - first, "=") for other in others if other != first]
    return first

"""The supremum of a linear function over a ball of some norm. Trusted."""

from collections.abc import Callable, Sequence

from derivations.kernel.admission import check
from derivations.kernel.forms import matrices
from derivations.kernel.forms.binding import entry, substitute
from derivations.kernel.forms.derivatives import derivative
from derivations.kernel.forms.intervals import REALS
from derivations.kernel.forms.optima import Constraint
from derivations.kernel.forms.poly import ONE, ZERO, Poly, Symbol, atom, single
from derivations.kernel.forms.scalars import HALF, absolute, index, power
from derivations.kernel.forms.signs import Sign, evident
from derivations.kernel.forms.sums import summation

Owed = list[tuple[Poly, Sign]]
IsDefinite = Callable[[Poly], bool]  # whether an array is evidently positive-definite


def _at_zero(poly: Poly, x: Symbol) -> Poly:
    return substitute(poly, {x: lambda _: ZERO})


def _slope(poly: Poly, x: Symbol, size: Poly) -> Callable[[Poly], Poly]:
    """Of a form that is affine in x."""
    place = index(size)
    slope = derivative(poly, x, place.poly)
    check(x not in slope.free and poly == _at_zero(poly, x) + summation([place], slope * entry(x, place.poly)))
    return lambda i: substitute(slope, {place: i})


def _ball(constraint: Constraint, x: Symbol) -> tuple[Poly, Poly]:
    """The constraint as `moving ≤ radius`, or as a sphere, on which a linear function is as large."""
    gap, sign = constraint
    check(sign in (">=", "=") and not (gap.atom and gap.atom.head == "array"))
    radius = Poly({monomial: c for monomial, c in gap.items() if x not in single(monomial).free})
    flipped = sign == "=" and evident(-radius, ">")
    return (gap - radius, -radius) if flipped else (radius - gap, radius)


def _ellipsoid(
    x: Symbol, size: Poly, slope: Callable[[Poly], Poly], moving: Poly, radius: Poly, is_definite: IsDefinite
) -> tuple[Poly, Owed]:
    """With ½ xᵀHx + hᵀx ≤ r, the centre is c = -H⁻¹h, and the supremum is g·c + √((2r - h·c) gᵀH⁻¹g)."""
    owed: Owed = []
    if len(moving.terms) == 1 and len(root := next(iter(moving.terms))) == 1 and root[0][1] == HALF:
        check(evident(moving, ">="))
        owed, moving, radius = [(radius, ">=")], moving * moving, radius * radius
    i, j = index(size), index(size)
    gradient = derivative(moving, x, i.poly)
    hessian = matrices.array(size, size, lambda a, b: substitute(derivative(gradient, x, j.poly), {i: a, j: b}))
    check(x not in hessian.free and is_definite(hessian))
    linear, own = _at_zero(gradient, x), entry(x, i.poly)
    square = summation([i, j], own * matrices.at(hessian, i.poly, j.poly) * entry(x, j.poly)) * HALF
    check(moving == _at_zero(moving, x) + summation([i], linear * own) + square)

    def form(left: Poly, right: Poly) -> Poly:
        return summation([i, j], left * matrices.inverse(hessian, i.poly, j.poly) * substitute(right, {i: j.poly}))

    room = (radius - _at_zero(moving, x)) * 2 + form(linear, linear)
    return power(room, HALF) * power(form(slope(i.poly), slope(i.poly)), HALF) - form(slope(i.poly), linear), [
        *owed,
        (room, ">="),
    ]


def dual_norm(
    x: Symbol, size: Poly, body: Poly, constraints: Sequence[Constraint], is_definite: IsDefinite
) -> tuple[Poly, Owed] | None:
    if len(constraints) != 1 or x.bounds != REALS:
        return None
    slope, (moving, radius), place = _slope(body, x, size), _ball(constraints[0], x), index(size)
    owed: Owed
    if moving == atom("norm", matrices.array(size, ONE, lambda i, _: entry(x, i)), data="max"):
        value, owed = radius * summation([place], absolute(slope(place.poly))), [(radius, ">=")]
    elif moving == summation([place], absolute(entry(x, place.poly))):
        value, owed = (
            radius * atom("norm", matrices.array(size, ONE, lambda i, _: slope(i)), data="max"),
            [(radius, ">=")],
        )
    else:
        value, owed = _ellipsoid(x, size, slope, moving, radius, is_definite)
    return _at_zero(body, x) + value, owed


RULES = [("dual-norm", dual_norm)]

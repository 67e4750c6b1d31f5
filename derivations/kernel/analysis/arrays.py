"""Integrals over all values of a vector, as a constant times a mean under a named law. Trusted."""

from collections.abc import Sequence

from derivations.kernel.analysis.expansions import Owed
from derivations.kernel.analysis.laws import Law
from derivations.kernel.forms import matrices
from derivations.kernel.forms.binding import entry, substitute
from derivations.kernel.forms.derivatives import derivative
from derivations.kernel.forms.poly import ONE, PI, ZERO, Poly, Stuck, Symbol, single, total
from derivations.kernel.forms.scalars import HALF, divide, exp, gamma, general_power, index, log, power
from derivations.kernel.forms.signs import safe
from derivations.kernel.forms.sums import repeated_product, summation


def by_exponent(poly: Poly, symbol: Symbol) -> dict[Poly, Poly]:
    """The form as a sum of terms exp(exponent) times the rest, where each exponent depends on the symbol."""
    found: dict[Poly, Poly] = {}
    for monomial, number in poly.items():
        moving = [pair for pair in monomial if pair[0].head == "exp" and symbol in pair[0].free]
        exponent = total([item.args[0] * n for item, n in moving])
        found[exponent] = found.get(exponent, ZERO) + single(pair for pair in monomial if pair not in moving) * number
    return found


def completed_square(exponent: Poly, symbol: Symbol, size: Poly) -> tuple[Poly, Law]:
    """exp(exponent) as a constant times a normal density, if the exponent is quadratic and the integral converges."""
    i, j = index(size), index(size)
    here, there = ([each.poly] * symbol.rank for each in (i, j))
    slope = derivative(exponent, symbol, *here)
    curvature = -derivative(slope, symbol, *there)
    if not curvature or symbol in curvature.free or not exponent.real or not safe(exponent, symbol, smooth=True):
        raise Stuck("an exponent that is not a real quadratic")
    at_zero = {symbol: lambda *_: ZERO}
    precision = matrices.array(size, size, lambda row, column: substitute(curvature, {i: row, j: column}))

    def pull(place: Poly) -> Poly:
        return substitute(substitute(slope, at_zero), {i: place})

    def centre(place: Poly) -> Poly:
        return matrices.contract(size, lambda k: matrices.inverse(precision, place, k), pull)

    def parameters(place: Sequence[Poly], other: Sequence[Poly]) -> list[Poly]:
        row, column = (*place, ONE)[0], (*other, ONE)[0]
        return [centre(row), matrices.inverse(precision, row, column)]

    peak = exp(substitute(exponent, at_zero) + matrices.contract(size, pull, centre) * HALF)
    volume = general_power(PI * 2, size * HALF) * power(matrices.determinant(precision), -HALF)
    return peak * volume, Law("normal", symbol, ((ONE, size),) * symbol.rank, parameters)


def on_the_simplex(exponent: Poly, symbol: Symbol, size: Poly, owed: Owed) -> tuple[Poly, Law]:
    """exp(exponent) as a constant times a Dirichlet density, where the exponent is linear in the logarithms."""
    k = index(size)
    weight = derivative(exponent, symbol, k.poly) * entry(symbol, k.poly) + 1
    if symbol in weight.free or exponent != summation([k], (weight - 1) * log(entry(symbol, k.poly))):
        raise Stuck("an exponent that is not linear in the logarithms")
    owed.append((weight, ">"))
    constant = divide(repeated_product([k], gamma(weight)), gamma(summation([k], weight)))
    return constant, Law("dirichlet", symbol, ((ONE, size),), lambda place, _: [substitute(weight, {k: place[0]})])

"""Infinite series in closed form: power series with a stride and a sign, and sums of rational functions. Trusted.

A rule that does not apply returns None.
"""

import math
from collections.abc import Iterator
from fractions import Fraction

from msgspec import Struct

from derivations.kernel.analysis.closed_forms import Rule, Summand
from derivations.kernel.analysis.expansions import Owed, limit
from derivations.kernel.forms.binding import substitute
from derivations.kernel.forms.derivatives import derivative
from derivations.kernel.forms.factors import cleared, quotient
from derivations.kernel.forms.intervals import NONNEGATIVE
from derivations.kernel.forms.poly import IMAGINARY, INFINITY, ONE, PI, ZERO, Poly, Symbol, natural, single, total
from derivations.kernel.forms.scalars import FUNCTIONS, delta, exp, gamma, log, power
from derivations.kernel.forms.signs import evident, risks, safe
from derivations.kernel.forms.sums import span

MAX_SHIFT = 10


class PowerSeries(Struct, frozen=True):
    """`first` times the sum over j ≥ 0 of coefficient(j) sign^j y^(stride j)."""

    j: Symbol
    coefficient: Poly
    sign: int
    y: Poly
    stride: int
    first: Poly

    def weights(self, divisor: Poly) -> dict[int, Poly] | None:
        """The coefficient as a polynomial in j over the divisor, if it is one."""
        found = quotient(self.coefficient, power(divisor, -1)).by_power(self.j.poly.atom)
        fits = all((not n or natural(n)) and self.j not in each.free for n, each in found.items())
        return {int(n): each for n, each in found.items()} if fits else None

    def value(self, weights: dict[int, Poly], plain: Poly, y: Symbol, owed: Owed) -> Poly:
        """From the `plain` sum in y with the weight 1. The result is continuous where it is defined, y = 0 included."""
        parts = []
        for degree in range(max(weights) + 1):
            plain = derivative(plain, y) * y.poly * Fraction(1, self.stride) if degree else plain
            parts.append(plain * weights.get(degree, ZERO))
        whole, zero = total(parts), delta(self.y)
        result = substitute(whole, {y: self.y}) * self.first
        if zero and any(
            self.y.free & base.free and sign == "!=" for base, sign in risks(result) if not evident(base, sign)
        ):
            pole = -min(0, *whole.by_power(y.poly.atom))  # the division by y is put aside where y is 0
            away = substitute(whole * power(y.poly, pole), {y: self.y}) * power(self.y + zero, -pole)
            result = (away + (zero * substitute(self.coefficient, {self.j: ZERO}) if pole else ZERO)) * self.first
        owed += [risk for risk in risks(result) if not evident(*risk)]
        return result


def _power_series(f: Summand) -> Iterator[PowerSeries]:
    (lower, upper), found = span(f.x), f.coefficients(f.x.poly)
    if upper != INFINITY or not isinstance(lower.number, int) or found is None:
        return
    odd = (found[0] - IMAGINARY * PI).real or (found[0] + IMAGINARY * PI).real
    rate = FUNCTIONS["re"](found[0]) if odd else found[0]
    [monomial] = f.rest.terms
    powers = [(item, n) for item, n in monomial if item.head == "pow" and f.x not in item.args[0].free and natural(n)]
    j = Symbol("j", bounds=NONNEGATIVE, integer=True)
    rest = single(pair for pair in monomial if pair not in powers) * power(f.x.poly, f.degree)
    for stride in (1, 2):
        y, first = exp(rate * Fraction(1, stride)), exp(found[0] * lower)
        for item, n in powers:
            slope, start = item.args[1].linear_in(f.x) or (ZERO, ZERO)
            step, lowest = (slope * Fraction(n, stride)).number, (start + slope * lower).number
            if step is None or not natural(step) or not isinstance(lowest, int) or lowest < 0:
                return
            y, first = y * power(item.args[0], step), first * power(item.args[0], lowest * n)
        yield PowerSeries(j, substitute(rest, {f.x: j.poly + lower}), -1 if odd else 1, y, stride, first)


def _geometric(f: Summand, owed: Owed) -> Poly | None:
    for series in _power_series(f):
        if series.y.real and (weights := series.weights(ONE)):
            y = Symbol("y")
            owed.append((ONE - series.y**2, ">"))
            return series.value(weights, power(ONE - y.poly**series.stride * series.sign, -1), y, owed)
    return None


def _tail(series: PowerSeries, whole: Poly, y: Symbol, shift: int, coefficients: list[Fraction]) -> Poly:
    """Of the series of `whole`, whose n-th term is ± coefficients[n] yⁿ, the part from y^shift on, over that power."""
    places = range(shift % series.stride, shift, series.stride)
    head = total([y.poly**n * coefficients[n] * series.sign**count for count, n in enumerate(places)])
    return (whole - head) * power(y.poly, -shift) * (series.sign if len(places) % 2 else 1)


def _exponential(f: Summand, owed: Owed) -> Poly | None:
    """The series of exp, cosh, sinh, cos and sin."""
    for series in _power_series(f) if any(item.data == "gamma" for item in f.rest.atoms) else ():
        for shift in range(MAX_SHIFT):
            if weights := series.weights(gamma(series.j.poly * series.stride + shift + 1)):
                y, name = Symbol("y"), ("cos", "sin")[shift % 2] + "h" * (series.sign > 0)
                whole = exp(y.poly * series.sign) if series.stride == 1 else FUNCTIONS[name](y.poly)
                coefficients = [Fraction(1, math.factorial(n)) for n in range(shift)]
                return series.value(weights, _tail(series, whole, y, shift, coefficients), y, owed)
    return None


def _logarithmic(f: Summand, owed: Owed) -> Poly | None:
    """The series of log(1 ± y), artanh and arctan. By Abel's theorem, one that alternates holds at its edge too."""
    for series in (series for series in _power_series(f) if series.y.real):
        for shift in range(1, MAX_SHIFT, series.stride):
            if weights := series.weights(series.j.poly * series.stride + shift):
                y, ratio = Symbol("y"), series.y**series.stride * series.sign
                if series.stride == 1:
                    whole = -log(ONE - y.poly * series.sign)
                else:
                    whole = FUNCTIONS["artanh" if series.sign > 0 else "arctan"](y.poly)
                owed += [(ONE - ratio, ">"), (ONE + ratio, ">" if max(weights) else ">=")]
                coefficients = [Fraction(1, n) if n else Fraction(0) for n in range(shift)]
                return series.value(weights, _tail(series, whole, y, shift, coefficients), y, owed)
    return None


def _basel(f: Summand, owed: Owed) -> Poly | None:
    """The sums of 1/k² and 1/k⁴: with alternating signs, or over the odd k alone."""
    for series in (series for series in _power_series(f) if series.y == ONE):
        for degree, zeta in ((2, PI**2 * Fraction(1, 6)), (4, PI**4 * Fraction(1, 90))):
            even = Fraction(1, 2**degree)  # the share of the even k
            shares = {(1, 1): Fraction(1), (1, -1): 1 - 2 * even, (2, 1): 1 - even}
            weights = series.weights((series.j.poly * series.stride + 1) ** degree)
            if weights and not max(weights) and (share := shares.get((series.stride, series.sign))):
                return zeta * share * weights[0] * series.first
    return None


def _telescoping(f: Summand, owed: Owed) -> Poly | None:
    """The summand is G(k) - G(k + 1), where G is it times one of its denominators, and has a limit."""
    (lower, upper), k = span(f.x), f.x.poly
    for item, count in (pair for monomial in f.body.terms for pair in monomial):
        if upper != INFINITY or count != -1 or not safe(f.body, f.x) or lower.number is None:
            continue
        guess = quotient(f.body, single([(item, -1)]))
        step = guess - substitute(guess, {f.x: k + 1})
        if cleared(step) and safe(guess, f.x) and (ratio := quotient(f.body, step)).number is not None:
            return ratio * (substitute(guess, {f.x: lower}) - limit(guess, f.x, INFINITY, "", owed))
    return None


RULES: list[tuple[str, Rule]] = [
    ("geometric-series", _geometric),
    ("exponential-series", _exponential),
    ("logarithmic-series", _logarithmic),
    ("basel", _basel),
    ("telescoping", _telescoping),
]

"""The standard functions of an expansion, by Taylor's and Stirling's series. Trusted.

Each takes `depth` terms of its series, and adds to `owed` what must be shown of the coefficients.
"""

import math
from fractions import Fraction
from typing import TypeAlias

from msgspec import Struct

from derivations.kernel.analysis.scales import FLAT, LOG, LOGLOG, UNIT, Expansion, Imprecise, Scale, compare, fixed
from derivations.kernel.forms.binding import substitute
from derivations.kernel.forms.derivatives import derivative
from derivations.kernel.forms.poly import ONE, PI, ZERO, Poly, Rational, Stuck, Symbol, constant
from derivations.kernel.forms.scalars import FUNCTIONS, HALF, exp, log, power
from derivations.kernel.forms.signs import Sign, evident

Owed: TypeAlias = list[tuple[Poly, Sign]]
BERNOULLI = (Fraction(1, 6), Fraction(-1, 30), Fraction(1, 42), Fraction(-1, 30), Fraction(5, 66))  # B₂, B₄, ...


def bounded() -> Expansion:
    return Expansion({}, [UNIT])


def coefficients(poly: Poly, variable: Symbol, count: int) -> list[Poly]:
    """The first Taylor coefficients at 0 of a form that is smooth there."""
    found = []
    for order in range(count):
        poly = derivative(poly, variable) if order else poly
        found.append(substitute(poly, {variable: ZERO}) * Fraction(1, math.factorial(order)))
    return found


def sign_of(value: Expansion) -> int:
    """The sign that a real value has in the end, or 0 if that is not evident."""
    try:
        scale, first, _ = value.leading()
    except Stuck:
        return 0
    return (evident(first, ">") - evident(-first, ">")) * scale.is_real


def heading(value: Expansion) -> int:
    """The sign of the infinity that a real value evidently tends to, or 0."""
    sign = sign_of(value)
    return sign if sign and compare(value.leading()[0], UNIT) == 1 else 0


class Functions(Struct):
    """All but `exp`, `log` and the whole powers take real values only."""

    depth: int
    owed: Owed

    def require(self, poly: Poly, sign: Sign) -> None:
        if not evident(poly, sign):
            self.owed.append((poly, sign))

    def _factored(self, value: Expansion, sign: Sign) -> tuple[Scale, Poly, Expansion]:
        """(s, c, u) such that the value is c s (1 + u), where u tends to 0 and c has the sign."""
        scale, first, rest = value.leading()
        self.require(first, sign)
        return scale, first, rest.scaled(power(first, -1), scale.raised(-1))

    def power(self, value: Expansion, exponent: Rational) -> Expansion:
        if exponent.denominator == 1 and 0 < exponent <= 2 * self.depth + 8:
            return math.prod([value] * int(exponent - 1), start=value)
        if exponent > 0 and not value.terms:
            return Expansion({}, (error.raised(exponent) for error in value.errors))
        scale, first, small = self._factored(value, "!=" if exponent.denominator == 1 else ">")
        if exponent.denominator != 1 and not scale.is_real:
            raise Stuck("a root of what oscillates")
        series = [Fraction(1)]
        for n in range(1, self.depth):
            series.append(series[-1] * (exponent - n + 1) / n)
        return small.into(list(map(constant, series))).scaled(power(first, exponent), scale.raised(exponent))

    def log(self, value: Expansion, sign: Sign = "!=") -> Expansion:
        """Of the absolute value."""
        scale, first, small = self._factored(value, sign)
        if scale.powers[2] or not all(each.is_real for each in small.terms):
            raise Stuck("a third logarithm, or one of what oscillates")
        parts = [(FLAT, log(first)), (LOG, ONE * scale.powers[0]), (LOGLOG, ONE * scale.powers[1]), *scale.exponent]
        series = [ZERO, *(constant(Fraction((-1) ** (n + 1), n)) for n in range(1, self.depth))]
        found = Expansion.sum([*(fixed(each, Scale(key)) for key, each in parts), small.into(series)])
        return Expansion({own: FUNCTIONS["re"](each) for own, each in found.terms.items()}, found.errors)

    def exp(self, value: Expansion) -> Expansion:
        large = {own: each for own, each in value.terms.items() if not own.exponent and own.powers > FLAT}
        scale = Scale.exponential({own.powers: each for own, each in large.items()})
        rest = value.without([*large, UNIT])
        if rest.is_small():
            series = [constant(Fraction(1, math.factorial(n))) for n in range(self.depth)]
            return rest.into(series).scaled(exp(value.terms.get(UNIT, ZERO)), scale)
        if all(compare(size, UNIT) in (0, -1) for size in rest.sizes):
            return Expansion({}, [scale])
        raise (Imprecise if rest.errors else Stuck)("an exponent that is not known to within a bounded term")

    def apply(self, name: object, value: Expansion) -> Expansion:
        if name in ("floor", "ceil"):
            return value + bounded()
        if (way := heading(value)) and name in ("erf", "arctan"):
            return (self._erf if name == "erf" else self._arctan)(value.scaled(ONE * way)).scaled(ONE * way)
        if way > 0 and name in ("gamma", "digamma"):
            return self.exp(self._stirling(value)) if name == "gamma" else self._digamma(value)
        centre, small = value.terms.get(UNIT, ZERO), value.without([UNIT])
        if name in ("erf", "arctan") and not small.is_small():
            return bounded()
        if name == "gamma" and not centre and small.is_small():
            return self.apply(name, value + fixed(ONE)) * self.power(value, -1)
        if name == "arcsin" and centre in (ONE, -ONE):  # arcsin y is π/2 - 2 arcsin √((1 - y)/2)
            half = self.apply(name, self.power(small.scaled(centre * -HALF), HALF))
            return (fixed(PI * HALF) - half - half).scaled(centre)
        if name in ("gamma", "digamma", "arcsin"):
            self.require(ONE - centre * centre if name == "arcsin" else centre, ">")
        elif name not in ("erf", "arctan"):
            raise Stuck(f"no expansion of {name}")
        step, count = Symbol("y"), {"gamma": 2, "digamma": 1}.get(str(name), self.depth)
        return small.into(coefficients(FUNCTIONS[str(name)](centre + step.poly), step, count))

    # At plus infinity

    def _arctan(self, value: Expansion) -> Expansion:
        return fixed(PI * HALF) - self.apply("arctan", self.power(value, -1))

    def _erf(self, value: Expansion) -> Expansion:
        """1 - erf x is exp(-x²) / (x √π) times 1 - 1/(2x²) + 3/(2x²)² - 15/(2x²)³ + ⋯."""
        series = [constant(math.prod(range(1, 2 * n, 2)) * Fraction(-1, 2) ** n) for n in range(self.depth)]
        tail = self.exp((value * value).scaled(-ONE)) * self.power(value, -1) * self.power(value, -2).into(series)
        return fixed(ONE) - tail.scaled(power(PI, -HALF))

    def _bernoulli(self) -> list[tuple[int, Fraction]]:
        return [(2 * n + 2, number) for n, number in enumerate(BERNOULLI[: (self.depth + 1) // 2])]

    def _stirling(self, value: Expansion) -> Expansion:
        """log Γ(x) is (x - ½) log x - x + ½ log 2π + Σ Bₘ / (m (m - 1) x^(m-1)), over even m."""
        series = [log(PI * 2) * HALF]
        for m, number in self._bernoulli():
            series += [constant(number / (m * (m - 1))), ZERO]
        return (value - fixed(ONE * HALF)) * self.log(value) - value + self.power(value, -1).into(series)

    def _digamma(self, value: Expansion) -> Expansion:
        """ψ(x) is log x - 1/(2x) - Σ Bₘ / (m x^m), over even m."""
        series = [ZERO, ONE * -HALF]
        for m, number in self._bernoulli():
            series += [constant(-number / m), ZERO]
        return self.log(value) + self.power(value, -1).into(series)

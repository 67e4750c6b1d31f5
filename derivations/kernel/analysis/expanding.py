"""The expansion of a form, as one variable tends to 0 from above or to infinity. Trusted.

Sums and integrals that reach ever further are expanded by telescoping: a primitive G is guessed from the leading terms
of the summand f, and what is left of f(k) - G(k) + G(k - 1) is summed as a bound.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction

from derivations.kernel.analysis.elementary import Functions, bounded, coefficients, heading, sign_of
from derivations.kernel.analysis.scales import LOG, Expansion, Imprecise, Scale, fixed
from derivations.kernel.forms.binding import opened, substitute
from derivations.kernel.forms.derivatives import derivative
from derivations.kernel.forms.factors import cleared
from derivations.kernel.forms.intervals import NONNEGATIVE, Interval
from derivations.kernel.forms.poly import (
    INFINITY,
    ONE,
    PI,
    ZERO,
    Atom,
    Monomial,
    Poly,
    Rational,
    Stuck,
    Symbol,
    limits,
    product,
    separate,
    single,
    total,
    whole,
)
from derivations.kernel.forms.scalars import FUNCTIONS, HALF, conjugate, divide, exp, log, power
from derivations.kernel.forms.signs import evident, infinite, risks, safe
from derivations.kernel.forms.sums import continuum, integral, span, summation

# An expansion says nothing until its variable is near the limit, so the variable may be taken to be there already.
LARGE, SMALL = Interval(2, math.inf), Interval(0, Fraction(1, 1024), low_open=True)
Lemma = Callable[[str], None]  # notes that a lemma is used, and is stuck if it may not be


def _real(poly: Poly) -> Poly:
    if not poly.real and cleared(conjugate(poly) - poly):
        raise Stuck("a real function of what may be complex")
    return poly


class Expander:
    """For a variable that is X to the power `rate`."""

    def __init__(self, variable: Symbol, rate: Rational, functions: Functions, use: Lemma) -> None:
        self.variable, self.rate, self.functions, self.use = variable, rate, functions, use
        self.known: dict[tuple[Atom, Rational], Expansion] = {}
        self.indices: set[Symbol] = set()  # of the sums that have been opened
        self.counter = Symbol("k", bounds=LARGE)  # stands for the index of any sum that reaches ever further
        self.constants: dict[tuple[Poly, Poly, bool], Poly] = {}

    def of(self, poly: Poly) -> Expansion:
        groups: dict[Monomial, list[Poly]] = {}
        for monomial, number in poly.items():
            moving, rest = separate(monomial, self.variable)
            groups.setdefault(moving, []).append(single(rest) * number)
        return Expansion.sum([self._monomial(moving).scaled(total(rest)) for moving, rest in groups.items()])

    def _monomial(self, monomial: Monomial) -> Expansion:
        exponent = total([item.args[0] * count for item, count in monomial if item.head == "exp"])
        factors = [self._factor(*pair) for pair in monomial if pair[0].head != "exp"]
        factors += [self.functions.exp(self.of(exponent))] if exponent else []
        return math.prod(factors[1:], start=factors[0]) if factors else fixed(ONE)

    def _factor(self, item: Atom, count: Rational) -> Expansion:
        if item.data is self.variable:
            return fixed(ONE, Scale((whole(self.rate * count), 0, 0)))
        if (item, count) not in self.known:
            if count.denominator != 1:
                _real(item.args[0] if item.head == "group" else item.poly)
            found = self._atom(item) if count == 1 else self.functions.power(self._factor(item, 1), count)
            self.known[item, count] = found
        return self.known[item, count]

    def _atom(self, item: Atom) -> Expansion:
        functions, inner = self.functions, item.args[0]
        match item.head:
            case "group":
                return self.of(inner)
            case "log":
                return functions.log(self.of(inner))
            case "pow":
                return functions.exp(self.of(item.args[1]) * functions.log(self.of(_real(inner)), ">"))
            case "abs":
                sign = sign_of(value := self.of(_real(inner)))
                return value.scaled(ONE * sign) if sign else self._size(value)
            case "step" | "delta":
                sign = sign_of(self.of(_real(inner)))
                return fixed(ONE * (sign > 0 and item.head == "step")) if sign else bounded()
            case "function" if item.data == "binomial":
                return self._binomial(*map(_real, item.args))
            case "function":
                value = self.of(_real(inner))
                if item.data in ("gamma", "digamma") and heading(value):
                    self.use("stirling")
                return functions.apply(item.data, value)
            case "sum" | "series" | "product" if self._has_fixed_range(item):
                return self._termwise(item)
            case "sum" | "series" | "integral" if self._reaches_far(item):
                return self._accumulated(item)
            case "integral" if (turned := self._turned(item)) is not None:
                return self.of(turned)
        return self._smooth(item)

    def _size(self, value: Expansion) -> Expansion:
        """|value|, whose sign is not evident: |c s + rest| is |c| s + O(rest)."""
        try:
            scale, first, rest = value.leading()
        except Stuck:
            return value.bound()
        return fixed(FUNCTIONS["abs"](first), scale) + rest.bound() if scale.is_real else value.bound()

    def _binomial(self, top: Poly, bottom: Poly) -> Expansion:
        if not evident(bottom, ">=") or heading(self.of(top - bottom)) < 1:
            raise Stuck("a binomial coefficient outside its usual range")
        self.use("stirling")
        above, *below = (self.functions.apply("gamma", self.of(each + 1)) for each in (top, bottom, top - bottom))
        return above * self.functions.power(below[0] * below[1], -1)

    def _has_fixed_range(self, item: Atom) -> bool:
        return not any(infinite(end) or self.variable in end.free for end in limits(item.bound))

    def _termwise(self, item: Atom) -> Expansion:
        """A product is the exponential of a sum, if its factors are positive in the end."""
        variables, [body] = opened(item)
        self.indices.update(variables)
        found = self.functions.log(self.of(_real(body)), ">") if item.head == "product" else self.of(body)
        rates = (value for scale in (*found.terms, *found.errors) for _, value in scale.exponent)
        if not all(value.free.isdisjoint(variables) for value in rates):
            raise Stuck("terms that grow at different rates")
        found = Expansion({scale: summation(variables, value) for scale, value in found.terms.items()}, found.errors)
        return self.functions.exp(found) if item.head == "product" else found

    def _smooth(self, item: Atom) -> Expansion:
        """Taylor's theorem, in the variable or in a root of it or of its reciprocal."""
        variable, parts = self.variable, list(item.poly.walk())
        counters = [end for part in parts if part.head != "integral" for end in limits(part.bound)]
        counters += [x for part in parts if isinstance(part.data, Symbol) for x in part.args[: part.data.rank]]
        if any(variable in each.free for each in counters):
            raise Stuck("an index that moves")
        forms = [form for part in parts for form in (*part.args, *limits(part.bound))]
        counts = (n for form in forms for monomial in form.terms for each, n in monomial if each.data is variable)
        root = math.lcm(*(count.denominator for count in counts)) * (-1 if self.rate > 0 else 1)
        if root != 1:
            small = Symbol(variable.label, bounds=Interval(0, 1, low_open=True))
            inner = Expander(small, whole(Fraction(self.rate) / root), self.functions, self.use)
            inner.indices = self.indices
            return inner.of(substitute(item.poly, {variable: power(small.poly, root)}))
        closed = Symbol(variable.label, bounds=Interval(0, variable.bounds.high))
        for base, sign in risks(substitute(item.poly, {variable: closed.poly}), smooth=True):
            if closed in base.free:
                self.functions.require(substitute(base, {closed: ZERO}), sign)
        return self.of(variable.poly).into(coefficients(item.poly, variable, self.functions.depth))

    # Sums and integrals with an end that tends to infinity

    def _reaches_far(self, item: Atom) -> bool:
        if len(item.bound) != 1 or self.variable in item.args[0].free:
            return False
        return any(self.variable in end.free and heading(self.of(end)) > 0 for end in span(item.bound[0]))

    def _turned(self, item: Atom) -> Poly | None:
        """An integral with an end that nears a singularity at 0, after putting t = 1/u."""
        (variable,), [body] = opened(item)
        lower, upper = span(variable)
        if self.variable in body.free or not variable.ordered or infinite(upper) or not evident(lower, ">="):
            return None
        near = lower or upper
        if safe(
            substitute(body, {variable: (anywhere := Symbol("t", bounds=NONNEGATIVE)).poly}), anywhere, smooth=True
        ):
            return None
        if self.variable not in near.free or not evident(near, ">") or not self.of(near).is_small():
            return None
        u = continuum(power(upper, -1), power(lower, -1) if lower else INFINITY)
        return integral([u], substitute(body, {variable: power(u.poly, -1)}) * power(u.poly, -2))

    def _accumulated(self, item: Atom) -> Expansion:
        self.use("euler-maclaurin")
        (variable,), [body] = opened(item)
        discrete, (lower, upper), k = item.head != "integral", span(variable), self.counter
        body, lower = _real(substitute(body, {variable: k.poly})), lower - int(discrete)
        primitive, bounds = Expander(k, 1, self.functions, self.use).primitive(body, self.indices, discrete)

        def up_to(end: Poly) -> Expansion:
            if heading(self.of(end)) < 1:
                raise Stuck("an end that does not tend to infinity")
            errors = (self.of(substitute(bound, {k: end})).bound() for bound in bounds)
            return Expansion.sum([self.of(substitute(primitive, {k: end})), *errors])

        if upper == INFINITY:
            if not (tail := up_to(lower)).is_small():
                raise Imprecise("a tail that may not converge")
            return tail.scaled(-ONE)
        if self.variable in lower.free:
            if discrete and not evident(upper - lower, ">="):
                raise Stuck("a sum that may be empty")
            return up_to(upper) - up_to(lower)
        return up_to(upper) + fixed(self._constant(body, lower, discrete))

    def _constant(self, body: Poly, start: Poly, discrete: bool) -> Poly:
        """What a sum from after `start` exceeds its primitive by. Few are known; any other is a new unknown."""
        k = self.counter.poly
        item = next(iter(body.atoms), None)
        inner = ZERO if item is None else item.args[0] if item.head in ("group", "log") else item.poly
        slope, offset = inner.linear_in(self.counter) or (ZERO, ZERO)
        if discrete and evident(slope, ">") and evident(first := divide(offset, slope) + start + 1, ">"):
            if body == power(inner, -1):
                return -divide(FUNCTIONS["digamma"](first), slope)
            if body == log(inner):
                return log(PI * 2) * HALF - log(FUNCTIONS["gamma"](first)) - log(slope) * start
        if discrete and not start and body == power(k, -2):
            return PI**2 * Fraction(1, 6)
        if not self.indices.isdisjoint(body.free | start.free):
            raise Stuck("a constant that depends on an index")
        return self.constants.setdefault((body, start, discrete), Symbol("C").poly)

    def primitive(self, body: Poly, indices: set[Symbol], discrete: bool) -> tuple[Poly, list[Poly]]:
        """G and some bounds, such that the sum or integral of the body up to k is a constant + G(k) + O(bounds)."""
        self.indices, k, found = indices, self.variable, ZERO
        rest = self.of(body)
        for _ in range(self.functions.depth):
            usable = {scale: value for scale, value in rest.terms.items() if self._is_usable(scale, discrete)}
            step = total([self._integrated(scale, discrete) * value for scale, value in usable.items()])
            found += step
            rest -= self.of(step - substitute(step, {k: k.poly - 1}) if discrete else derivative(step, k))
            rest = rest.without(scale for scale, value in rest.terms.items() if not cleared(value))
        return found, [self._integrated(scale, discrete) for scale in rest.sizes]

    def _is_usable(self, scale: Scale, discrete: bool) -> bool:
        return not discrete if _is_steep(scale) else not _degree(scale) or evident(_degree(scale), "!=")

    def _integrated(self, scale: Scale, discrete: bool) -> Poly:
        """A form that the integral of the scale is equivalent to, but for a constant; or a bound, if not usable."""
        k, (p, q, r) = self.variable.poly, scale.powers
        if r or not scale.is_real or any(key[2] for key, _ in scale.exponent):
            raise Stuck("a sum of what oscillates, or has a double logarithm")
        exponent = total([power(k, key[0]) * power(log(k), key[1]) * value for key, value in scale.exponent])
        form = power(k, p) * power(log(k), q) * exp(exponent)
        if _is_steep(scale):
            (a, b, _), first = scale.exponent[0]
            self.functions.require(first, "!=")
            return form * k if discrete else divide(form, product([first, power(k, a - 1), power(log(k), b)]) * a)
        if any(key != LOG for key, _ in scale.exponent):
            raise Stuck("a rate between the powers and the exponentials")
        if evident(degree := _degree(scale), "!="):
            return divide(form * k, degree)
        if degree:  # which may be 0
            return form * k * power(log(k), 1 + max(-q, 0))
        return log(log(k)) if q == -1 else power(log(k), q + 1) * (1 / Fraction(q + 1))


def _is_steep(scale: Scale) -> bool:
    """Whether it has the exponential of a power."""
    return bool(scale.exponent) and scale.exponent[0][0][0] > 0


def _degree(scale: Scale) -> Poly:
    """The power of X in its integral."""
    return dict(scale.exponent).get(LOG, ZERO) + scale.powers[0] + 1

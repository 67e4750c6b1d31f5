"""Integrals and series in closed form, each by a named lemma. Trusted. A rule that does not apply returns None."""

from collections.abc import Callable, Iterator
from fractions import Fraction

from msgspec import Struct

from derivations.kernel.analysis.expansions import Owed, limit
from derivations.kernel.forms.binding import entry, opened, substitute
from derivations.kernel.forms.derivatives import derivative
from derivations.kernel.forms.factors import cleared, quotient
from derivations.kernel.forms.intervals import POSITIVE, REALS
from derivations.kernel.forms.poly import (
    INFINITY,
    ONE,
    PI,
    ZERO,
    Atom,
    Poly,
    Rational,
    Stuck,
    Symbol,
    natural,
    single,
    total,
)
from derivations.kernel.forms.scalars import FUNCTIONS, HALF, divide, exp, gamma, general_power, index, log, power
from derivations.kernel.forms.signs import closure, evident, infinite, risks, safe
from derivations.kernel.forms.sums import continuum, integral, span, summation


class Summand(Struct, frozen=True):
    """The monomial under an integral or a sum, read as x^degree exp(exponent) times `rest`."""

    x: Symbol
    body: Poly
    degree: Rational
    exponent: Poly
    rest: Poly

    @staticmethod
    def of(item: Atom) -> "Summand":
        (x, *_), [body] = opened(item)
        factors = [pair for monomial in body.terms for pair in monomial]
        exponent = total([each.args[0] * n for each, n in factors if each.head == "exp"])
        rest = Poly({tuple(p for p in m if p[0].head != "exp" and p[0].data is not x): c for m, c in body.items()})
        if len(body.terms) != 1 or len(item.bound) != 1:
            raise Stuck("not a single term")
        return Summand(x, body, dict(factors).get(x.poly.atoms[0], 0), exponent, rest)

    def coefficients(self, *basis: Poly) -> list[Poly] | None:
        """The exponent as a combination of monomials in x."""
        found = [ZERO for _ in basis]
        for monomial, number in self.exponent.items():
            moving = single(pair for pair in monomial if self.x in pair[0].free)
            if moving not in basis:
                return None
            found[basis.index(moving)] += single(pair for pair in monomial if self.x not in pair[0].free) * number
        return found

    @property
    def polynomial(self) -> bool:
        return self.rest == ONE and (self.degree == 0 or natural(self.degree))

    @property
    def gaussian(self) -> tuple[Poly, Poly] | None:
        """(a, b), where the exponent is -a x² + b x and a is positive."""
        found = self.coefficients(self.x.poly**2, self.x.poly)
        return (-found[0], found[1]) if found and evident(-found[0], ">") and self._tame else None

    @property
    def _tame(self) -> bool:
        """Whether the other factors have no pole and grow slowly, so that under a Gaussian the integral converges."""
        whole, moving = closure(self.x), [item for item in self.rest.walk() if self.x in item.free]
        fast = any(
            item.data == "gamma" or (item.head == "exp" and not item.args[0].linear_in(self.x)) for item in moving
        )
        return not fast and safe(substitute(self.body, {self.x: whole.poly}), whole)

    def changed(self, scale: Poly, shift: Poly) -> Poly:
        """The integral after putting x = scale u + shift, for a positive scale."""
        lower, upper = (end if infinite(end) else divide(end - shift, scale) for end in span(self.x))
        u = continuum(lower, upper)
        return integral([u], substitute(self.body, {self.x: u.poly * scale + shift}) * scale)


def _translation(f: Summand, owed: Owed) -> Poly | None:
    found = f.gaussian
    return f.changed(ONE, divide(found[1], found[0] * 2)) if found and found[1] and found[1].real else None


def _complex_translation(f: Summand, owed: Owed) -> Poly | None:
    found = f.gaussian
    whole = f.polynomial and span(f.x) == (-INFINITY, INFINITY)
    return f.changed(ONE, divide(found[1], found[0] * 2)) if found and found[1] and whole else None


def _gaussian(f: Summand, owed: Owed) -> Poly | None:
    found = f.gaussian
    if not found or found[1]:
        return None
    if found[0] != ONE:
        return f.changed(power(found[0], -HALF), ZERO)

    def antiderivative(degree: int, end: Poly) -> Poly:
        if degree == 0:
            return (
                power(PI, HALF)
                * HALF
                * (ONE * end.terms[next(iter(end.terms))] if infinite(end) else FUNCTIONS["erf"](end))
            )
        edge = ZERO if infinite(end) else end ** (degree - 1) * exp(-end * end) * -HALF
        return edge + (antiderivative(degree - 2, end) * Fraction(degree - 1, 2) if degree > 1 else ZERO)

    lower, upper = span(f.x)
    return antiderivative(int(f.degree), upper) - antiderivative(int(f.degree), lower) if f.polynomial else None


def _logarithms(f: Summand, *logarithms: Poly) -> tuple[list[int], Poly]:
    """How often each logarithm is a factor, and what else is left of the rest."""
    [monomial] = f.rest.terms
    counts = [int(n) if natural(n := dict(monomial).get(each.atoms[0], 0)) else 0 for each in logarithms]
    taken = [each.atom for each, count in zip(logarithms, counts, strict=True) if count]
    return counts, single(pair for pair in monomial if pair[0] not in taken)


def _differentiated(form: Callable[..., Poly], counts: list[int], values: list[Poly], owed: Owed) -> Poly:
    """A form in some positive exponents. Differentiating by one brings down its logarithm."""
    symbols = [Symbol("s", bounds=POSITIVE) for _ in values]
    result = form(*(symbol.poly for symbol in symbols))
    for symbol, count in zip(symbols, counts, strict=True):
        for _ in range(count):
            result = derivative(result, symbol)
    owed += [(value, ">") for value in values if not evident(value, ">")]
    return substitute(result, dict(zip(symbols, values, strict=True)))


def _gamma(f: Summand, owed: Owed) -> Poly | None:
    found = f.coefficients(log(f.x.poly), f.x.poly) if span(f.x) == (ZERO, INFINITY) else None
    if not found or not found[1] or not (found[0].real and found[1].real) or evident(-found[0] - f.degree - 1, ">="):
        return None
    (counts, rest), values = _logarithms(f, log(f.x.poly)), [found[0] + f.degree + 1, -found[1]]
    if rest != ONE:
        return None
    return _differentiated(lambda s, b: gamma(s) * general_power(b, -s), [*counts, 0], values, owed)


def _substitution(f: Summand, owed: Owed) -> Poly | None:
    """One that leads to a gamma integral or a Gaussian one."""
    (lower, upper), x, u = span(f.x), f.x.poly, continuum(ZERO, INFINITY)
    if (lower, upper) != (ZERO, INFINITY):
        if (
            infinite(lower) == infinite(upper)
            or not f.x.ordered
            or not f.polynomial
            or not any(f.coefficients(x) or ())
        ):
            return None
        return integral([u], substitute(f.body, {f.x: upper - u.poly if infinite(lower) else lower + u.poly}))
    if (found := f.coefficients(log(x), power(x, -1))) and found[1]:
        return integral([u], substitute(f.body, {f.x: power(u.poly, -1)}) * power(u.poly, -2))
    if (found := f.coefficients(log(x), log(x) ** 2)) and found[1]:
        u = continuum(-INFINITY, INFINITY)
        return integral([u], substitute(f.body, {f.x: exp(u.poly)}) * exp(u.poly))
    return None


def _gamma_of_logarithm(f: Summand, owed: Owed) -> Poly | None:
    """The same integral, after putting x = exp(-u)."""
    found = f.coefficients(log(f.x.poly)) if span(f.x) == (ZERO, ONE) and f.rest.atoms == log(f.x.poly).atoms else None
    if (
        not found
        or not evident(found[0] + f.degree + 1, ">")
        or not all(natural(n) for m in f.rest.terms for _, n in m)
    ):
        return None
    u = continuum(ZERO, INFINITY)
    return integral([u], substitute(f.body, {f.x: exp(-u.poly)}) * exp(-u.poly))


def _beta(f: Summand, owed: Owed) -> Poly | None:
    logarithms = [log(f.x.poly), log(ONE - f.x.poly)] if span(f.x) == (ZERO, ONE) else []
    if not logarithms or not (found := f.coefficients(*logarithms)) or not all(each.real for each in found):
        return None
    counts, rest = _logarithms(f, *logarithms)
    [monomial] = rest.terms
    if any(item.head != "group" or item.args[0] != ONE - f.x.poly for item, _ in monomial):
        return None
    values = [found[0] + f.degree + 1, found[1] + sum(n for _, n in monomial) + 1]
    if any(evident(-value, ">=") for value in values):
        return None
    return _differentiated(lambda s, t: divide(gamma(s) * gamma(t), gamma(s + t)), counts, values, owed)


def _cut(f: Summand, owed: Owed) -> Poly | None:
    """A series from where an indicator lets it start, up to where one stops it, or at the one term that it picks."""
    lower, upper = span(f.x)
    for item in f.rest.atoms:
        line = item.args[0].linear_in(f.x) if item.head in ("step", "delta") else None
        if line and line[0].number in (1, -1) and line[1].integer and not infinite(lower) and upper == INFINITY:
            edge, body = -line[1] * line[0], f.body.by_power(item)[1]
            first, last = (edge, edge) if item.head == "delta" else (edge, upper) if line[0] == ONE else (lower, edge)
            if evident(first - lower, ">="):
                k = index(last, first)
                return summation([k], substitute(body, {f.x: k.poly}))
    return None


def _across_kink(f: Summand) -> Poly | None:
    lower, upper = span(f.x)
    for item in f.body.walk():
        line = item.args[0].linear_in(f.x) if item.head in ("abs", "step", "delta") and f.x in item.free else None
        if line and evident(line[0], "!=") and item.free <= f.body.free:
            kink = -divide(line[1], line[0])
            pieces = [continuum(lower, kink), continuum(kink, upper)]
            if all(piece.ordered for piece in pieces) and kink not in (lower, upper):
                return total([integral([piece], substitute(f.body, {f.x: piece.poly})) for piece in pieces])
    return None


def _guesses(f: Summand) -> Iterator[Poly]:
    """Forms of which a constant multiple may be an antiderivative. Each is checked."""
    x = f.x.poly
    if (found := f.coefficients(x)) and found[0] and f.polynomial and evident(found[0], "!="):
        term, guess = divide(f.body, found[0]), ZERO
        for degree in range(int(f.degree), -1, -1):  # by parts
            guess, term = guess + term, divide(term * -degree, x * found[0])
        yield guess
    yield from (f.body * x, f.body, log(x), f.body * x - x)
    for item in f.rest.atoms:
        inner = item.args[0] if item.head == "group" else item.poly
        if isinstance(item.data, Symbol) and len(item.args) > item.data.rank + item.data.arity:
            yield divide(f.body * entry(item.data, *item.args[:-1]), item.poly)
        if slope := derivative(inner, f.x):
            yield from (divide(f.body * inner, slope), log(inner))
        if item.head == "group":
            yield log(inner) - f.exponent if f.exponent else FUNCTIONS["arctan"](x)
            yield from (log(inner) - each.args[0] * n for m in inner.terms for each, n in m if each.head == "exp")
    if f.x in (slope := derivative(f.exponent, f.x)).free:
        yield divide(f.body, slope)


def _antiderivative(f: Summand, owed: Owed) -> Poly | None:
    if (split := _across_kink(f)) is not None or not safe(f.body, f.x, smooth=True):
        return split
    closed = closure(f.x)
    for guess in _guesses(f):
        if not cleared(slope := derivative(guess, f.x)):
            continue
        ratio = quotient(f.body, slope)
        if (
            f.x not in ratio.free
            and safe(guess, f.x, smooth=True)
            and safe(substitute(guess, {f.x: closed.poly}), closed)
        ):
            owed += [risk for risk in risks(ratio * guess) if f.x not in risk[0].free]
            lower, upper = (
                limit(guess, f.x, end, "", owed) if infinite(end) else substitute(guess, {f.x: end})
                for end in span(f.x)
            )
            return ratio * (upper - lower)
    return None


def _ratio(f: Summand) -> tuple[Poly, Poly, Poly] | None:
    """(r, j, g), where the summand is k^degree r^j g and j is k plus a constant."""
    found = f.coefficients(f.x.poly)
    [monomial] = f.rest.terms
    powers = [item for item, n in monomial if item.head == "pow" and n == 1 and f.x not in item.args[0].free]
    if found is None or f.degree < 0 or f.degree.denominator != 1:
        return None
    if not powers:
        return exp(found[0]), f.x.poly, f.rest
    base, place = powers[0].args
    if found[0] or (place - f.x.poly).number is None or not place.integer:
        return None
    return base, place, single(pair for pair in monomial if pair[0] is not powers[0])


def _weighted(generating: Poly, r: Symbol, f: Summand, place: Poly, ratio: Poly) -> Poly:
    """From the sum of c_k r^j, that of k^degree c_k r^j."""
    for _ in range(int(f.degree)):
        generating = derivative(generating, r) * r.poly + generating * (f.x.poly - place)
    return substitute(generating, {r: ratio})


def _geometric(f: Summand, owed: Owed) -> Poly | None:
    found, (lower, upper) = _ratio(f), span(f.x)
    if not found or found[2] != ONE or infinite(lower) or not (infinite(upper) or evident(upper - lower + 1, ">=")):
        return None
    ratio, place, _ = found
    r = Symbol("r", bounds=POSITIVE if evident(ratio, ">") else REALS)
    first = substitute(place, {f.x: lower})
    if not evident(ratio, ">") and not evident(first, ">="):
        return None
    numerator = general_power(r.poly, first)
    if infinite(upper) and ratio.real:
        owed.append((ONE - ratio * ratio, ">"))
    elif not infinite(upper) and evident(ratio - 1, "!=") and (f.degree == 0 or evident(ratio, ">")):
        numerator -= general_power(r.poly, substitute(place, {f.x: upper + 1}))
    else:
        return None
    return _weighted(divide(numerator, ONE - r.poly), r, f, place, ratio)


def _binomial(f: Summand, owed: Owed) -> Poly | None:
    """The sum from 1 to N of r^k / (Γ(k) Γ(N - k + 1)) is r (1 + r)^(N - 1) / Γ(N); the last term may be missing."""
    found, (lower, upper), r = _ratio(f), span(f.x), Symbol("r", bounds=POSITIVE)
    if not found or lower != ONE or infinite(upper) or found[1] != f.x.poly or not evident(found[0], ">"):
        return None
    for count in (upper, upper + 1) if evident(upper, ">") else ():
        if not cleared(found[2] * gamma(f.x.poly) * gamma(count - f.x.poly + 1) - 1):
            terms = r.poly * general_power(r.poly + 1, count - 1) - general_power(r.poly, count) * (count - upper)
            return _weighted(divide(terms, gamma(count)), r, f, f.x.poly, found[0])
    return None


Rule = Callable[[Summand, Owed], Poly | None]
RULES: dict[str, list[tuple[str, Rule]]] = {
    "integral": [
        ("translation", _translation),
        ("gaussian-mgf", _complex_translation),
        ("gaussian-integral", _gaussian),
        ("gamma-integral", _gamma),
        ("gamma-integral", _gamma_of_logarithm),
        ("beta-integral", _beta),
        ("antiderivative", _antiderivative),
        ("substitution", _substitution),
    ],
    "series": [("geometric-series", _geometric), ("density", _cut)],
    "sum": [("geometric-series", _geometric), ("binomial-theorem", _binomial)],
}

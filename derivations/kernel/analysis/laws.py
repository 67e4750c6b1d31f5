"""Means under the named laws, each by a named lemma. Trusted. A rule that does not apply returns None."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from derivations.kernel.forms.binding import entry, rewrite, substitute
from derivations.kernel.forms.derivatives import derivative
from derivations.kernel.forms.means import mean, random_entries
from derivations.kernel.forms.poly import INFINITY, ONE, PI, ZERO, Poly, Symbol, natural, product, single, times, total
from derivations.kernel.forms.scalars import HALF, delta, divide, exp, gamma, general_power, index, power
from derivations.kernel.forms.signs import evident, safe
from derivations.kernel.forms.sums import continuum, integral, summation


class Law(Struct, frozen=True):
    """A symbol's law. `parameters(place, other)` are those of one entry, with its covariance with `other`."""

    name: str
    symbol: Symbol
    spans: tuple[tuple[Poly, Poly], ...]  # of each index
    parameters: Callable[[Sequence[Poly], Sequence[Poly]], list[Poly]]

    def indices(self) -> tuple[list[Symbol], list[Poly]]:
        variables = [index(upper, lower) for lower, upper in self.spans]
        return variables, [variable.poly for variable in variables]

    def covariance(self, place: Sequence[Poly], other: Sequence[Poly]) -> Poly:
        members = zip(place[: self.symbol.members], other, strict=False)
        return product([delta(a - b) for a, b in members]) * self.parameters(place, other)[1]


def _exponent(body: Poly) -> tuple[Poly, Poly]:
    """A monomial as exp(exponent) times the rest."""
    [monomial] = body.terms
    exponent = total([item.args[0] * n for item, n in monomial if item.head == "exp"])
    return exponent, single(pair for pair in monomial if pair[0].head != "exp")


def _stein(law: Law, body: Poly) -> Poly | None:
    [monomial] = body.terms
    factor = next((item for item, n in monomial if item.data is law.symbol and natural(n)), None)
    variables, other = law.indices()
    if law.name != "normal" or factor is None or not safe(body, law.symbol, smooth=True):
        return None
    if law.symbol in derivative(_exponent(body)[0], law.symbol, *other).free:
        return None  # the degree would not fall
    rest = times(monomial, ((factor, -1),))
    spread = law.covariance(factor.args, other) * mean("all", derivative(rest, law.symbol, *other))
    return law.parameters(factor.args, factor.args)[0] * mean("all", rest) + summation(variables, spread)


def _generating(law: Law, body: Poly) -> Poly | None:
    exponent, rest = _exponent(body)
    if law.name != "normal" or law.symbol in rest.free or not safe(exponent, law.symbol, smooth=True):
        return None
    (variables, here), (others, there) = law.indices(), law.indices()
    slope, other_slope = (derivative(exponent, law.symbol, *place) for place in (here, there))
    if law.symbol in slope.free:
        return None
    spread = summation(others, law.covariance(here, there) * other_slope) * HALF
    shift = summation(variables, slope * (law.parameters(here, here)[0] + spread))
    return mean("all", rest * exp(substitute(exponent, {law.symbol: lambda *_: ZERO}) + shift))


def _density(law: Law, body: Poly) -> Poly | None:
    entries = [item for item in random_entries(body) if item.data is law.symbol]
    if len(entries) != 1 or not entries[0].free <= body.free or any(map(random_entries, entries[0].args)):
        return None
    first, *others = law.parameters(entries[0].args, entries[0].args)

    def given(value: Poly) -> Poly:
        return mean("all", substitute(body, {law.symbol: lambda *_: value}))

    match law.name:
        case "bernoulli":
            return first * given(ONE) + (ONE - first) * given(ZERO)
        case "poisson":
            k = index(INFINITY, ZERO)
            return summation([k], divide(given(k.poly) * general_power(first, k.poly) * exp(-first), gamma(k.poly + 1)))
        case "uniform":
            x = continuum(first, others[0])
            return divide(integral([x], given(x.poly)), others[0] - first)
        case "exponential":
            x = continuum(ZERO, INFINITY)
            return integral([x], given(x.poly) * first * exp(-first * x.poly))
    if not evident(variance := others[0], ">"):
        return None
    x = continuum(-INFINITY, INFINITY)
    density = exp(divide((x.poly - first) ** 2, variance) * -HALF) * power(variance * PI * 2, -HALF)
    return integral([x], given(x.poly) * density)


def projected(laws: Sequence[Law], body: Poly) -> Poly | None:
    """The mean of a function of one linear form in several normal variables, as an integral over that form."""
    forms = {
        arg: None
        for item in body.atoms
        for arg in item.args
        if item.head != "exp" and random_entries(arg) and arg.free <= body.free
    }
    if len(forms) != 1 or (len(random_entries(body)) < 2 and not any(item.bound for item in next(iter(forms)).atoms)):
        return None
    [form], symbols = forms, {law.symbol for law in laws}
    if (
        any(law.name != "normal" for law in laws)
        or any(item.data not in symbols for item in random_entries(body))
        or not form.real
    ):
        return None
    centre, variance, pulls = substitute(form, dict.fromkeys(symbols, lambda *_: ZERO)), ZERO, {}
    for law in laws:
        variables, here = law.indices()
        slope = derivative(form, law.symbol, *here)
        if random_entries(slope) or not safe(form, law.symbol, smooth=True):
            return None

        def pull(*place: Poly, law: Law = law) -> Poly:
            """The covariance of an entry with the form."""
            others, there = law.indices()
            return summation(others, law.covariance(place, there) * derivative(form, law.symbol, *there))

        pulls[law.symbol] = pull
        centre += summation(variables, slope * law.parameters(here, here)[0])
        variance += summation(variables, slope * pull(*here))
    z = continuum(-INFINITY, INFINITY)
    value = centre + power(variance, HALF) * z.poly
    rest = rewrite(
        body,
        lambda _: None,
        lambda item: item in body.atoms and item.head != "exp",
        lambda arg: value if arg == form else arg,
    )
    if random_entries(rest):  # each entry is its regression on the form, plus a residual that is independent of it
        if not evident(variance, ">"):
            return None
        gap = divide(value - form, variance)
        rest = substitute(rest, {s: (lambda *place, s=s: entry(s, *place) + pulls[s](*place) * gap) for s in pulls})
    return integral([z], mean("all", rest) * exp(z.poly**2 * -HALF) * power(PI * 2, -HALF))


RULES: list[tuple[str, Callable[[Law, Poly], Poly | None]]] = [
    ("gaussian-moments", _stein),
    ("gaussian-mgf", _generating),
    ("density", _density),
]

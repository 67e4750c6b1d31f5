"""Means under the named laws, each by a named lemma. Trusted. A rule that does not apply returns None."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from derivations.kernel.forms.binding import entry, rewrite, substitute
from derivations.kernel.forms.derivatives import derivative
from derivations.kernel.forms.knowledge import random_entries
from derivations.kernel.forms.means import mean
from derivations.kernel.forms.poly import INFINITY, ONE, PI, ZERO, Poly, Symbol, natural, product, single, times, total
from derivations.kernel.forms.scalars import HALF, delta, divide, exp, index, power
from derivations.kernel.forms.signs import evident, safe
from derivations.kernel.forms.sums import continuum, integral, summation
from derivations.terms import LAWS


class Law(Struct, frozen=True):
    """A symbol's law. `parameters(place, other)` are those of one entry, with its covariance with `other`."""

    name: str
    symbol: Symbol
    spans: tuple[tuple[Poly, Poly], ...]  # of each index
    parameters: Callable[[Sequence[Poly], Sequence[Poly]], list[Poly]]
    formula: Callable[[str, int, Poly, Sequence[Poly]], Poly] | None = None  # see `lowering.drawing.formula`
    values: Poly = ONE  # how many a categorical law has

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
    if any(map(random_entries, factor.args)) or law.symbol in derivative(_exponent(body)[0], law.symbol, *other).free:
        return None  # the member is not fixed, or the degree would not fall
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


def _sum_of_parameters(law: Law, members: Sequence[Poly]) -> Poly:
    k = index(law.spans[-1][1])
    return summation([k], law.parameters([*members, k.poly], ())[0])


def _joint_moments(law: Law, body: Poly) -> Poly | None:
    """Of some entries of one draw from a law whose entries depend on each other."""
    [monomial], count = body.terms, law.symbol.members
    powers = [(item, n) for item, n in monomial if law.symbol in item.free]
    if law.name not in ("dirichlet", "multinomial", "wishart") or law.symbol.rank == count:
        return None
    if any(item.data is not law.symbol or not natural(n) or any(map(random_entries, item.args)) for item, n in powers):
        return None
    places = [item.args for item, n in powers for _ in range(int(n))]
    members, a, b = places[0][:count], places[0], places[-1]
    if any(place[:count] != members for place in places) or (len(places) > 2 and law.name != "dirichlet"):
        return None
    rest = mean("all", single(pair for pair in monomial if pair not in powers))
    own, other = law.parameters(a, a), law.parameters(b, b)
    if law.name == "dirichlet":  # as balls are drawn from Pólya's urn
        for n, place in enumerate(places):
            drawn = total([delta(place[-1] - before[-1]) for before in places[:n]])
            rest *= divide(law.parameters(place, place)[0] + drawn, _sum_of_parameters(law, members) + n)
        return rest
    if law.name == "multinomial":
        return rest * own[0] * own[1] * ((own[0] - 1) * other[1] + delta(a[-1] - b[-1]) if places[1:] else ONE)
    (i, j), (k, m) = a[count:], b[count:]

    def scale(row: Poly, column: Poly) -> Poly:
        return law.parameters([*members, row, column], ())[0]

    crossed = scale(i, k) * scale(j, m) + scale(i, m) * scale(j, k)
    return rest * own[1] * (own[1] * own[0] * other[0] + crossed if places[1:] else own[0])


def _density(law: Law, body: Poly) -> Poly | None:
    entries = [item for item in random_entries(body) if item.data is law.symbol]
    if len(entries) != 1 or not entries[0].free <= body.free or any(map(random_entries, entries[0].args)):
        return None
    name, place = law.name, entries[0].args

    def given(value: Poly) -> Poly:
        return mean("all", substitute(body, {law.symbol: lambda *_: value}))

    if name == "rademacher":  # the body need have no value at 0
        return (given(ONE) + given(-ONE)) * HALF
    if name == "categorical":
        k = index(law.values)
        return summation([k], law.parameters([*place, k.poly], ())[0] * given(k.poly))
    parameters = law.parameters(place, place)
    if name == "dirichlet" and law.symbol.rank > law.symbol.members:  # the law of one entry
        if not safe(body, law.symbol, smooth=True):
            return None  # a lone entry is surely 1, which beta laws only tend to
        name, parameters = "beta", [parameters[0], _sum_of_parameters(law, place[:-1]) - parameters[0]]
    name = "binomial" if name == "multinomial" else name
    if not LAWS[name].entrywise or not law.formula or (name.endswith("normal") and not evident(parameters[1], ">")):
        return None
    lower, upper = (law.formula(name, end, ZERO, parameters) for end in (1, 2))
    if LAWS[name].discrete and not upper.integer and upper != INFINITY:
        return None
    x = index(upper, lower) if LAWS[name].discrete else continuum(lower, upper)
    return (summation if x.integer else integral)([x], given(x.poly) * law.formula(name, 0, x.poly, parameters))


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
    ("joint-moments", _joint_moments),
    ("density", _density),
]

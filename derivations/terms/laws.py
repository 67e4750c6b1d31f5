"""The named laws, one record each. A law means its density. Each engine has its own table for taking means."""

from collections.abc import Callable
from functools import reduce
from typing import Literal, TypeAlias

from msgspec import Struct

from derivations.terms.arrays import Det, Filled, Identity, Trace
from derivations.terms.binders import Reduce
from derivations.terms.build import apply, exp, index, log, sqrt, total
from derivations.terms.nodes import (
    INFINITY,
    ONE,
    PI,
    SCALAR,
    ZERO,
    Mul,
    Range,
    Relation,
    Shape,
    Sign,
    Term,
    same_shape,
    square_shape,
)

Rank: TypeAlias = Literal["entry", "scalar", "vector", "matrix"]  # an "entry" is a scalar, or one for each entry
LINE: Range = (-INFINITY, INFINITY)
HALF_LINE: Range = (ZERO, INFINITY)


class Law(Struct, frozen=True):
    latex: str
    spellings: tuple[str, ...]  # as lower-case words, or as symbols
    parameters: dict[str, Rank]
    density: Callable[..., Term]  # at a point of its support, given the parameters; a mass if the law is discrete
    support: Callable[..., Range]  # of each entry
    discrete: bool = False  # its values are integers

    @property
    def entrywise(self) -> bool:
        """Whether the entries of an array with this law are independent, each with its own parameters."""
        return set(self.parameters.values()) <= {"entry"}


def _gamma_of(x: Term) -> Term:
    return apply("gamma", x)


def _over_entries(vector: Term, operation: Literal["sum", "product"], body: Callable[[Term], Term]) -> Term:
    k = index("k", 1, vector.shape[0])
    return Reduce(operation, k.name, ONE, vector.shape[0], body(k))


def sum_of_entries(vector: Term) -> Term:
    return _over_entries(vector, "sum", lambda k: vector[k])


def _normal(x: Term, mean: Term, spread: Term) -> Term:
    if x.is_scalar:
        return exp(-((x - mean) ** 2) / (2 * spread)) / sqrt(2 * PI * spread)
    return exp(-((x - mean).T * spread**-1 * (x - mean)) / 2) / sqrt((2 * PI) ** x.shape[0] * Det(spread))


def _gamma(x: Term, shape: Term, rate: Term) -> Term:
    return rate**shape * x ** (shape - 1) * exp(-(rate * x)) / _gamma_of(shape)


def _beta(x: Term, a: Term, b: Term) -> Term:
    return _gamma_of(a + b) / (_gamma_of(a) * _gamma_of(b)) * x ** (a - 1) * (1 - x) ** (b - 1)


def _student(x: Term, degrees: Term) -> Term:
    power = (degrees + 1) / 2
    return _gamma_of(power) / (sqrt(degrees * PI) * _gamma_of(degrees / 2)) * (1 + x**2 / degrees) ** -power


def _multinomial(x: Term, n: Term, p: Term) -> Term:
    return apply("factorial", n) * _over_entries(x, "product", lambda k: p[k] ** x[k] / apply("factorial", x[k]))


def _dirichlet(x: Term, a: Term) -> Term:
    return _gamma_of(sum_of_entries(a)) * _over_entries(x, "product", lambda k: x[k] ** (a[k] - 1) / _gamma_of(a[k]))


def _wishart(x: Term, scale: Term, n: Term) -> Term:
    d, k = x.shape[0], index("k", 1, x.shape[0])
    gammas = exp(total(k, log(_gamma_of((n + 1 - k) / 2))))
    constant = reduce(Mul, (2 ** (n * d / 2), PI ** (d * (d - 1) / 4), gammas, Det(scale) ** (n / 2)))
    return Det(x) ** ((n - d - 1) / 2) * exp(-Trace(scale**-1 * x) / 2) / constant


def _entries(*names: str) -> dict[str, Rank]:
    return dict.fromkeys(names, "entry")


LAWS: dict[str, Law] = {
    "normal": Law(
        r"\mathcal{N}",
        (r"\mathcal{N}", "N", "normal", "gaussian", "gauss", "mvn"),
        _entries("mean", "variance"),
        _normal,
        lambda *_: LINE,
    ),
    "uniform": Law(
        r"\mathrm{Uniform}",
        ("uniform", "unif", "uni", r"\mathcal{U}", "U"),
        _entries("start", "end"),
        lambda x, a, b: 1 / (b - a),
        lambda a, b: (a, b),
    ),
    "exponential": Law(
        r"\mathrm{Exponential}",
        ("exponential", "exp", "expo", "expon"),
        _entries("rate"),
        lambda x, rate: rate * exp(-(rate * x)),
        lambda *_: HALF_LINE,
    ),
    "gamma": Law(
        r"\mathrm{Gamma}",
        ("gamma", "gam", "ga", r"\Gamma", r"\mathcal{G}"),
        _entries("shape", "rate"),
        _gamma,
        lambda *_: HALF_LINE,
    ),
    "inverse-gamma": Law(
        r"\mathrm{InverseGamma}",
        ("inversegamma", "invgamma", "invgam", "ig", "igamma", r"\mathcal{IG}"),
        _entries("shape", "scale"),
        lambda x, shape, scale: scale**shape * x ** (-shape - 1) * exp(-(scale / x)) / _gamma_of(shape),
        lambda *_: HALF_LINE,
    ),
    "chi-squared": Law(
        r"\mathrm{ChiSquared}",
        ("chisquared", "chisquare", "chisq", "chi2", r"\chi"),
        _entries("degrees"),
        lambda x, degrees: _gamma(x, degrees / 2, ONE / 2),
        lambda *_: HALF_LINE,
    ),
    "beta": Law(r"\mathrm{Beta}", ("beta", "bet", "be"), _entries("a", "b"), _beta, lambda *_: (ZERO, ONE)),
    "student-t": Law(
        r"\mathrm{StudentT}", ("studentt", "student", "st", "t"), _entries("degrees"), _student, lambda *_: LINE
    ),
    "laplace": Law(
        r"\mathrm{Laplace}",
        ("laplace", "lap"),
        _entries("location", "scale"),
        lambda x, centre, scale: exp(-(abs(x - centre) / scale)) / (2 * scale),
        lambda *_: LINE,
    ),
    "log-normal": Law(
        r"\mathrm{LogNormal}",
        ("lognormal", "lognorm", "logn", r"\mathcal{LN}"),
        _entries("mean of the logarithm", "variance of the logarithm"),
        lambda x, mean, variance: _normal(log(x), mean, variance) / x,
        lambda *_: HALF_LINE,
    ),
    "cauchy": Law(
        r"\mathrm{Cauchy}",
        ("cauchy",),
        _entries("location", "scale"),
        lambda x, centre, scale: scale / (PI * (scale**2 + (x - centre) ** 2)),
        lambda *_: LINE,
    ),
    "bernoulli": Law(
        r"\mathrm{Bernoulli}",
        ("bernoulli", "bern", "ber"),
        _entries("probability"),
        lambda x, p: p**x * (1 - p) ** (1 - x),
        lambda *_: (ZERO, ONE),
        discrete=True,
    ),
    "rademacher": Law(
        r"\mathrm{Rademacher}", ("rademacher", "rad"), {}, lambda x: x**2 / 2, lambda: (-ONE, ONE), discrete=True
    ),
    "binomial": Law(
        r"\mathrm{Binomial}",
        ("binomial", "binom", "bin"),
        _entries("trials", "probability"),
        lambda x, n, p: apply("binomial", n, x) * p**x * (1 - p) ** (n - x),
        lambda n, p: (ZERO, n),
        discrete=True,
    ),
    "poisson": Law(
        r"\mathrm{Poisson}",
        ("poisson", "poiss", "pois", "poi", "po"),
        _entries("rate"),
        lambda x, rate: rate**x * exp(-rate) / apply("factorial", x),
        lambda *_: HALF_LINE,
        discrete=True,
    ),
    "geometric": Law(
        r"\mathrm{Geometric}",
        ("geometric", "geom", "geo"),
        _entries("probability"),
        lambda x, p: p * (1 - p) ** (x - 1),
        lambda *_: (ONE, INFINITY),
        discrete=True,
    ),
    "failures": Law(  # before the first success
        r"\mathrm{Failures}",
        ("failures",),
        _entries("probability"),
        lambda x, p: p * (1 - p) ** x,
        lambda *_: HALF_LINE,
        discrete=True,
    ),
    "categorical": Law(
        r"\mathrm{Categorical}",
        ("categorical", "cat"),
        {"probabilities": "vector"},
        lambda x, p: p if p.is_scalar else p[x],
        lambda p: (ONE, p.shape[0]),
        discrete=True,
    ),
    "multinomial": Law(
        r"\mathrm{Multinomial}",
        ("multinomial", "multi", "mult"),
        {"trials": "scalar", "probabilities": "vector"},
        _multinomial,
        lambda n, p: (ZERO, n),
        discrete=True,
    ),
    "dirichlet": Law(
        r"\mathrm{Dirichlet}", ("dirichlet", "dir"), {"concentrations": "vector"}, _dirichlet, lambda *_: (ZERO, ONE)
    ),
    "wishart": Law(
        r"\mathrm{Wishart}",
        ("wishart", "wish", "wi", r"\mathcal{W}"),
        {"scale matrix": "matrix", "degrees": "scalar"},
        _wishart,
        lambda *_: LINE,
    ),
}


def is_joint(law: str, parameters: tuple[Term, ...]) -> bool:
    """Whether the entries of a draw depend on each other, so that the parameters are those of the whole."""
    return not LAWS[law].entrywise or (law == "normal" and parameters[1].shape[1] != ONE)


def shape_of_draw(law: str, parameters: tuple[Term, ...]) -> Shape:
    """The shape that the parameters give a draw. Scalar parameters of independent entries fit any."""
    if law not in LAWS:
        raise TypeError(f"there is no law {law}; the laws are {', '.join(LAWS)}")
    ranks = LAWS[law].parameters
    if len(parameters) != len(ranks):
        raise TypeError(f"the {law} law takes {len(ranks)} parameters, not {len(parameters)}")
    shapes: list[Shape] = []
    for parameter, (role, rank) in zip(parameters, ranks.items(), strict=True):
        rows, action = parameter.shape[0], f"use as the {role} of a {law} law"
        if law == "normal" and role == "variance" and is_joint(law, parameters):
            shapes.append((square_shape(action, parameter)[0], ONE))
        else:
            wanted = {"scalar": SCALAR, "vector": (rows, ONE), "matrix": (rows, rows)}.get(rank, parameter.shape)
            shapes += [same_shape(action, parameter.shape, wanted)] * (not parameter.is_scalar)
    return SCALAR if law == "categorical" else same_shape(f"match the parameters of a {law} law:", *shapes or [SCALAR])


def within(law: str, point: Term, parameters: tuple[Term, ...]) -> list[Relation]:
    """That a point lies between the ends of the law's support."""
    ends = (Filled(end, *point.shape) if end.shape != point.shape else end for end in LAWS[law].support(*parameters))
    signs: tuple[Sign, Sign] = ">=", "<="
    pairs = zip(signs, ends, LAWS[law].support(*parameters), strict=True)
    return [Relation(point, sign, end) for sign, end, plain in pairs if plain not in LINE]


def density(law: str, point: Term, parameters: tuple[Term, ...]) -> Term:
    """The law's density at a point of its support."""
    formula = LAWS[law].density
    if law == "normal" and point.is_vector and point.shape[1] == ONE and parameters[1].is_scalar:
        parameters = parameters[0], parameters[1] * Identity(point.shape[0])
    if law == "normal" and is_joint(law, parameters) and parameters[0].is_scalar:
        parameters = Filled(parameters[0], *point.shape), parameters[1]
    if point.is_scalar or is_joint(law, parameters):
        return formula(point, *parameters)

    def of_row(i: Term) -> Term:
        j = index("j", 1, point.shape[1])
        entries = (each if each.is_scalar else each[i, j] for each in (point, *parameters))
        return Reduce("product", j.name, ONE, point.shape[1], formula(*entries))

    return _over_entries(point, "product", of_row)

"""The few laws of one scalar that all others are built from, as formulas in a variable Z and parameters A and B."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, reduce
from typing import Any

import numpy as np
from msgspec import Struct

from derivations import terms as t
from derivations.falsify.arithmetic import Array
from derivations.falsify.evaluation.scope import Scope
from derivations.terms import PI, Term
from derivations.terms.build import apply, exp, log, sqrt, variable

Z, A, B = map(variable, "zab")


class Scalar(Struct, frozen=True, eq=False):
    """The law of `value`, where Z has `weight` between its `ends`. An end that is None is at the parameter A."""

    value: Term
    weight: Term
    ends: tuple[float, float | None]
    probe: Term  # a likely Z, from a Z in (0, 1)
    positive: tuple[Term, ...] = ()  # if the parameters are valid
    discrete: bool = False
    moment: Callable[[int], Term] | None = None  # of the value
    centred: Callable[[int], Fraction] | None = None  # the moments of Z, where its mean is 0 and the value is affine
    gauss: Callable[[int], Any] | None = None  # Gauss's nodes and weights for Z


def at(scope: Scope, formula: Term, z: Array | None, parameters: Sequence[Array]) -> Array:
    """The formula, entry by entry."""
    inner = scope.bind(dict(zip((A.name, B.name), parameters, strict=False)) | ({} if z is None else {Z.name: z}))
    inner.switches, inner.moving = None, ()
    return inner.of(formula)


def _product(factors: list[Term]) -> Term:
    return reduce(t.Mul, factors, t.term(1))


def _from_falling(falling: Callable[[int], Term]) -> Callable[[int], Term]:
    """Moments from the means of x (x - 1) ... (x - j + 1), by Stirling's numbers."""

    def stirling(k: int, j: int) -> int:
        return int(sum((-1) ** (j - i) * math.comb(j, i) * i**k for i in range(j + 1)) // math.factorial(j))

    return cache(lambda k: t.Add(tuple(stirling(k, j) * falling(j) for j in range(k + 1))))


def _gamma(x: Term) -> Term:
    return apply("gamma", x)


def _laguerre(size: int) -> tuple[Array, Array]:
    nodes, weights = np.polynomial.laguerre.laggauss(size)
    return nodes - 1, weights


_SINE, _COSINE = (apply(name, PI * Z / 2) for name in ("sin", "cos"))
_TAIL = -log(1 - Z)
_ROOT_PROBE = sqrt((A + 1) * (_TAIL + t.ONE / 200))
_ROOT_WEIGHT = 2 * Z ** (2 * A - 1) * exp(-(Z**2)) / _gamma(A)  # the root of a gamma variable has the milder pole

NORMAL = Scalar(
    Z,
    exp(-(Z**2) / 2) / sqrt(2 * PI),
    (-math.inf, math.inf),
    log(Z / (1 - Z)),
    centred=lambda k: Fraction(0 if k % 2 else math.prod(range(k - 1, 0, -2))),
    gauss=lambda size: np.polynomial.hermite_e.hermegauss(size),
)
UNIFORM = Scalar(
    (A + B + (B - A) * Z) / 2,
    0 * Z + t.ONE / 2,
    (-1, 1),
    2 * Z - 1,
    (B - A,),
    centred=lambda k: Fraction(1 - k % 2, k + 1),
    gauss=lambda size: np.polynomial.legendre.leggauss(size),
)
EXPONENTIAL = Scalar(
    (Z + 1) / A,
    exp(-Z - 1),
    (-1, math.inf),
    _TAIL - 1,
    (A,),
    centred=lambda k: Fraction(sum((-1) ** j * math.perm(k, k - j) for j in range(k + 1))),
    gauss=_laguerre,
)
GAMMA = Scalar(
    Z**2 / B,
    _ROOT_WEIGHT,
    (0, math.inf),
    _ROOT_PROBE,
    (A, B),
    moment=lambda k: _product([(A + j) / B for j in range(k)]),
)
ROOT_OF_GAMMA = Scalar(
    Z, _ROOT_WEIGHT, (0, math.inf), _ROOT_PROBE, (A,), moment=lambda k: _gamma(A + Fraction(k, 2)) / _gamma(A)
)
BETA = Scalar(
    _SINE**2,
    PI * _SINE ** (2 * A - 1) * _COSINE ** (2 * B - 1) * (_gamma(A + B) / (_gamma(A) * _gamma(B))),
    (0, 1),
    (1 + 48 * Z) / 50,
    (A, B),
    moment=lambda k: _product([(A + j) / (A + B + j) for j in range(k)]),
)
STUDENT = Scalar(
    sqrt(A) * _SINE / _COSINE,
    _COSINE ** (A - 1) * (sqrt(PI) * _gamma((A + 1) / 2) / (2 * _gamma(A / 2))),
    (-1, 1),
    2 * Z - 1,
    (A,),
)
BINOMIAL = Scalar(
    Z,
    apply("binomial", A, Z) * B**Z * (1 - B) ** (A - Z) + 0 * sqrt(B * (1 - B)),
    (0, None),
    apply("floor", Z * (A + 1)),
    discrete=True,
    moment=_from_falling(lambda j: _product([(A - i) * B for i in range(j)]) + 0 * sqrt(A * B * (1 - B))),
)
POISSON = Scalar(
    Z,
    A**Z * exp(-A) / apply("factorial", Z) + 0 * sqrt(A),
    (0, math.inf),
    apply("floor", (A + 2) * _TAIL / 2),
    discrete=True,
    moment=_from_falling(lambda j: A**j + 0 * sqrt(A)),
)
FAILURES = Scalar(
    Z,
    A * (1 - A) ** Z + 0 * sqrt(1 - A),
    (0, math.inf),
    apply("floor", _TAIL / A),
    (A,),
    discrete=True,
    moment=_from_falling(lambda j: math.factorial(j) * ((1 - A) / A) ** j + 0 * sqrt(1 - A)),
)

"""Means under the named laws.

A polynomial's mean is exact, by a sparse interpolating rule. Anything else takes quadrature with an error estimate.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations, product

import numpy as np

from derivations.falsify.arithmetic import Array
from derivations.falsify.evaluation.algebra import total
from derivations.falsify.evaluation.limits import numbers
from derivations.falsify.evaluation.names import spans
from derivations.falsify.evaluation.quadrature import MAX_DIMENSIONS, End, iterated
from derivations.falsify.evaluation.scope import Scope, aligned, column, matmul
from derivations.falsify.outcomes import TooLarge, Unevaluable
from derivations.falsify.sampling.values import value_of
from derivations.falsify.survey import bare_random
from derivations.terms import Distributed

Function = Callable[[Scope, Array], Array]  # of a column of standard variables

MAX_DEGREE = 12
GAUSS_NODES = {2: 30, 3: 15, 4: 9, 5: 7, 6: 5}  # by dimension
# The standard variables are centred: N(0, 1), Uniform(-1, 1), and Exponential(1) - 1.
MOMENTS: dict[str, Callable[[int], Fraction]] = {
    "normal": lambda k: Fraction(0 if k % 2 else math.prod(range(k - 1, 0, -2))),
    "uniform": lambda k: Fraction(1 - k % 2, k + 1),
    "exponential": lambda k: Fraction(sum((-1) ** j * math.perm(k, k - j) for j in range(k + 1))),
}


def _parameters(scope: Scope, law: Distributed) -> list[Array]:
    """Each parameter, with the members along the third axis from the end."""
    if any(map(bare_random, law.parameters)) or law.name.inputs:
        raise Unevaluable(f"the law of {law.name.latex} has random parameters, or is that of a function")
    members = list(product(*spans(scope, law.name))) if law.indices else [()]
    scopes = [scope.bind(dict(zip(law.indices, map(scope.filled, member), strict=True))) for member in members]
    return [np.stack(aligned([inner.of(parameter) for inner in scopes]), -3) for parameter in law.parameters]


def _shape(scope: Scope, law: Distributed) -> tuple[int, int, int]:
    return math.prod(map(len, spans(scope, law.name))), *scope.shape(law.name.shape)


def dimension(scope: Scope, laws: Sequence[Distributed]) -> int:
    return sum(math.prod(_shape(scope, law)) for law in laws)


def _cholesky(scope: Scope, matrix: Array) -> Array:
    arithmetic, columns = scope.arithmetic, []
    rest = scope.only((arithmetic.excess(matrix, "=", matrix.mT) < 0).all((-2, -1), keepdims=True), matrix)
    for n in range(matrix.shape[-1]):
        columns.append(
            arithmetic.divide(rest[..., n : n + 1], arithmetic.apply("sqrt", rest[..., n : n + 1, n : n + 1]))
        )
        rest = rest - columns[-1] * columns[-1].mT
    return np.concatenate(columns, -1)


def _transform(scope: Scope, law: Distributed) -> Function:
    """From standard variables, shaped like the members, to the members."""
    arithmetic, (first, *rest) = scope.arithmetic, _parameters(scope, law)
    if law.law == "normal" and rest[0].shape[-1] > 1:
        factor = _cholesky(scope, rest[0])
        return lambda inner, z: inner.arithmetic.cast(first) + matmul(inner.arithmetic.cast(factor), z)
    if law.law == "normal":
        centre, scale = first, arithmetic.apply("sqrt", rest[0])
    elif law.law == "uniform":
        centre, scale = (first + rest[0]) / 2, scope.only(arithmetic.sign(rest[0] - first) > 0, (rest[0] - first) / 2)
    elif law.law == "exponential":
        centre = scale = scope.only(arithmetic.sign(first) > 0, arithmetic.divide(scope.filled(1), first))
    else:
        return lambda inner, z: z
    return lambda inner, z: inner.arithmetic.cast(centre) + inner.arithmetic.cast(scale) * z


def binder(scope: Scope, laws: Sequence[Distributed]) -> Callable[[Scope, Array], Scope]:
    """Gives the names their values at a column of standard variables."""
    parts = [(law.name, _shape(scope, law), _transform(scope, law)) for law in laws]

    def bind(inner: Scope, z: Array) -> Scope:
        values, start = {}, 0
        for name, shape, transform in parts:
            own = z[..., start : (start := start + math.prod(shape)), :].reshape(z.shape[:-2] + shape)
            values[name] = value_of(inner, name, transform(inner, own), "", periodic=False)
        return inner.bind(values)

    return bind


def probes(law: str, count: int) -> Array:
    """Some values that the standard variables can take."""
    u = np.random.default_rng(count).random((12, count, 1))
    values = {"normal": 6 * u - 3, "uniform": 2 * u - 1, "exponential": 5 * u * u - 1, "poisson": np.floor(5 * u)}
    return values.get(law, np.rint(u))


@cache
def _sparse_rule(law: str, count: int, degree: int) -> tuple[Array, list[Fraction], Array]:
    """Nodes, the distinct weights, and which one each node has.

    A centred variable adds nothing to a mean until its power is 2, so at most degree / 2 leave 0 together.
    """
    nodes = [(n + 1) // 2 * (1 if n % 2 else -1) for n in range(degree + 1 - (law != "exponential") * (degree % 2))]
    weights = []
    for node in nodes:
        lagrange = [Fraction(1)]
        for other in (other for other in nodes if other != node):
            lagrange = [
                (a - other * b) / (node - other)
                for a, b in zip([Fraction(0), *lagrange], [*lagrange, Fraction(0)], strict=True)
            ]
        weights.append(sum((c * MOMENTS[law](k) for k, c in enumerate(lagrange)), Fraction(0)))
    points, kinds, distinct = [], [], dict[Fraction, int]()
    for moved in range(min(degree // 2, count) + 1):
        still = sum(math.comb(count - moved, n) * (weights[0] - 1) ** n for n in range(degree // 2 - moved + 1))
        for choice in product(range(1, len(nodes)), repeat=moved):
            kind = distinct.setdefault(
                still * math.prod((weights[n] for n in choice), start=Fraction(1)), len(distinct)
            )
            for places in combinations(range(count), moved):
                points.append(point := np.zeros((count, 1)))
                point[list(places), 0] = [nodes[n] for n in choice]
                kinds.append(kind)
    return np.array(points), list(distinct), np.array(kinds)


def _polynomial(scope: Scope, law: str, count: int, degree: int, function: Function) -> Array:
    scope.deeper(4 * sum(math.comb(count, n) * degree**n for n in range(degree // 2 + 1)))
    points, weights, kinds = _sparse_rule(law, count, degree)
    values = function(scope.deeper(len(points)), scope.axis(points))
    return np.asarray((values * numbers(scope, weights)[kinds]).sum(0))


@cache
def _gauss_rule(law: str, size: int) -> tuple[Array, Array]:
    rules = np.polynomial.hermite_e.hermegauss, np.polynomial.legendre.leggauss, np.polynomial.laguerre.laggauss
    nodes, weights = dict(zip(MOMENTS, rules, strict=True))[law](size)
    return nodes - (law == "exponential"), weights / weights.sum()


def _gauss(scope: Scope, law: str, count: int, function: Function) -> Array:
    """Two product rules of Gauss, of odd and even size, for a smooth function of several variables."""
    if count not in GAUSS_NODES:
        raise TooLarge(f"a mean is over more than the limit of {max(GAUSS_NODES)} continuous variables")
    arithmetic, terms, finest = scope.arithmetic, [], GAUSS_NODES[count] + scope.run.effort
    for size in (finest, finest - (1 if count > 4 else 3)):
        inner, (nodes, weights) = scope.deeper(size**count), _gauss_rule(law, size)
        inner.moving, grid = (), np.indices((size,) * count).reshape(count, -1).T
        terms.append(function(inner, scope.axis(nodes[grid][..., None])) * scope.axis(weights[grid].prod(1)))
    value, mass = terms[0].sum(0), arithmetic.magnitude(terms[0]).sum(0)
    error = arithmetic.magnitude(value - terms[1].sum(0))
    return scope.converged(arithmetic.sign(error * 2**14 - mass) <= 0, value, 8 * error + mass * 2.0**-44)


def _weighted(scope: Scope, law: str, count: int, kinked: bool, outer: bool, function: Function) -> Array:
    def integrand(inner: Scope, z: Array) -> Array:
        arithmetic = inner.arithmetic
        if law == "uniform":
            return np.asarray(function(inner, z) / 2**count)
        if law == "exponential":
            return np.asarray(function(inner, z) * arithmetic.apply("exp", -total(z + 1)))
        density = arithmetic.apply("exp", -z * z / 2) / arithmetic.apply("sqrt", 2 * arithmetic.constant("pi"))
        return np.asarray(function(inner, z) * density.prod(-2, keepdims=True))

    lower: End = -1 if law == "normal" else scope.filled(-1)
    return iterated(scope, count, integrand, lower, scope.filled(1) if law == "uniform" else 1, kinked, outer)


def _discrete(scope: Scope, law: str, parameters: Array, length: int, function: Function) -> Array:
    """The mean over the first variable, and within it over the others."""
    arithmetic, inner = scope.arithmetic, scope.deeper(length)
    p, values = arithmetic.cast(parameters[..., :1, :]), scope.axis(np.arange(float(length)))
    p = scope.only((arithmetic.sign(p) >= 0) & ((law == "poisson") | (arithmetic.sign(1 - p) >= 0)), p)
    if law == "bernoulli":
        weights = values * p + (1 - values) * (1 - p)
    else:
        ratios = np.where(
            arithmetic.sign(values) == 0, scope.filled(1), p / scope.axis(np.arange(float(length)).clip(1))
        )
        weights = np.cumprod(ratios, 0) * arithmetic.apply("exp", -p)

    def joined(innermost: Scope, others: Array) -> Array:
        return function(innermost, np.concatenate(aligned([values, others]), -2))

    others = parameters[..., 1:, :]
    found = _discrete(inner, law, others, length, joined) if others.shape[-2] else function(inner, values)
    terms = weights * found
    if law == "bernoulli":
        return np.asarray(terms.sum(0))
    sizes = arithmetic.magnitude(terms)
    mass, tail = sizes.sum(0), sizes[-3:].sum(0)
    good = (arithmetic.sign(tail * 2**16 - mass) < 0) & (arithmetic.sign(2 * tail - sizes[-6:-3].sum(0)) <= 0)
    typical = arithmetic.magnitude(scope.along(found, length)[:8]).sum(0)  # in case the last terms happen to vanish
    return scope.converged(good, terms.sum(0), 4 * (tail + typical * arithmetic.magnitude(weights[-1])))


def mean(
    scope: Scope, laws: Sequence[Distributed], degree: float, kinked: bool, others: int, body: Callable[[Scope], Array]
) -> Array:
    """The mean of `body` over names that have one kind of law, among `others` more continuous variables."""
    law, count, bind = laws[0].law, dimension(scope, laws), binder(scope, laws)

    def function(inner: Scope, z: Array) -> Array:
        return body(bind(inner, z))

    if law not in MOMENTS:
        spread = [
            column(_parameters(scope, item)[0] * scope.arithmetic.cast(np.ones(_shape(scope, item))), 3)
            for item in laws
        ]
        length = 2 if law == "bernoulli" else max(20, 80 // count)
        scope.deeper(length**count)
        return _discrete(scope, law, np.concatenate(aligned(spread), -2), length, function)
    if degree <= MAX_DEGREE:
        return _polynomial(scope, law, count, int(degree), function)
    if kinked and count + others > MAX_DIMENSIONS:
        raise TooLarge(f"a mean with a kink is over more than the limit of {MAX_DIMENSIONS} continuous variables")
    if kinked or count == 1 or (law == "exponential" and count <= MAX_DIMENSIONS):
        return _weighted(scope, law, count, kinked, others > 0, function)
    return _gauss(scope, law, count, function)

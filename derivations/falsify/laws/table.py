"""How a draw from each named law is built from independent scalars."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from derivations import terms as t
from derivations.falsify.arithmetic import Array
from derivations.falsify.evaluation.scope import Scope, aligned, column, matmul
from derivations.falsify.laws import scalars
from derivations.falsify.laws.rules import Function, Method, over
from derivations.falsify.laws.scalars import A, B, Scalar, Z, at
from derivations.terms import Term
from derivations.terms.build import exp, sqrt

# Parameters and draws have the members of a family along the third axis from the end.
Shape = tuple[int, int, int]
Builder = Callable[[Scope, Sequence[Array], Shape, Method, Function], Any]
HEAVY = frozenset({"student-t", "cauchy", "inverse-gamma", "log-normal"})  # moments may not exist, or fix the law


def _columns(parameters: Sequence[Array], shape: Shape) -> list[Array]:
    return [column(np.broadcast_to(each, each.shape[:-3] + shape), 3) for each in parameters]


def _shaped(x: Array, shape: Shape) -> Array:
    return x.reshape(x.shape[:-2] + shape)


def _entrywise(source: Scalar, *own: Term, value: Term = Z, affine: bool = True) -> Builder:
    """Each entry is `value`, where Z is drawn from the `source` with its `own` parameters."""

    def build(scope: Scope, parameters: Sequence[Array], shape: Shape, method: Method, function: Function) -> Any:
        given, count = _columns(parameters, shape), math.prod(shape)

        def drawn(inner: Scope, z: Array) -> Any:
            return function(inner, _shaped(at(inner, value, z, given), shape))

        inputs = [at(scope, each, None, given) + scope.filled(0, (count, 1)) for each in own]
        return over(scope, source, inputs, count, method if affine else method.curved(), drawn)

    return build


def cholesky(scope: Scope, matrix: Array) -> Array:
    arithmetic, columns = scope.arithmetic, []
    rest = scope.only((arithmetic.excess(matrix, "=", matrix.mT) < 0).all((-2, -1), keepdims=True), matrix)
    for n in range(matrix.shape[-1]):
        pivot = arithmetic.apply("sqrt", rest[..., n : n + 1, n : n + 1])
        columns.append(arithmetic.divide(rest[..., n : n + 1], pivot))
        rest = rest - columns[-1] * columns[-1].mT
    return np.concatenate(columns, -1)


def normal_values(scope: Scope, parameters: Sequence[Array], z: Array) -> Array:
    """From standard normal variables that are shaped like the members."""
    mean, spread = parameters
    if spread.shape[-1] > 1:
        return np.asarray(mean + matmul(cholesky(scope, spread), z))
    return np.asarray(mean + scope.arithmetic.apply("sqrt", spread) * z)


def _normal(scope: Scope, parameters: Sequence[Array], shape: Shape, method: Method, function: Function) -> Any:
    def drawn(inner: Scope, z: Array) -> Any:
        return function(inner, normal_values(inner, [*map(inner.arithmetic.cast, parameters)], _shaped(z, shape)))

    return over(scope, scalars.NORMAL, [], math.prod(shape), method, drawn)


_SIGN = _entrywise(scalars.BINOMIAL, t.ONE, t.ONE / 2, value=2 * Z - 1)


def _laplace(scope: Scope, parameters: Sequence[Array], shape: Shape, method: Method, function: Function) -> Any:
    def sized(middle: Scope, size: Array) -> Any:
        def signed(inner: Scope, sign: Array) -> Any:
            return function(inner, inner.arithmetic.cast(parameters[0]) + inner.arithmetic.cast(size) * sign)

        return _SIGN(middle, [], shape, method, signed)

    return _entrywise(scalars.EXPONENTIAL, 1 / B)(scope, parameters, shape, method, sized)


def _joined(scope: Scope, parts: Sequence[Array]) -> Array:
    return np.concatenate(aligned([scope.arithmetic.cast(part) for part in parts]), -2)


def _tails(weights: Array) -> Array:
    """The sum of each entry of a column and those below it."""
    return np.cumsum(weights[..., ::-1, :], -2)[..., ::-1, :]


def _dirichlet(scope: Scope, parameters: Sequence[Array], shape: Shape, method: Method, function: Function) -> Any:
    """By breaking a stick."""
    weights, count = parameters[0][..., 0, :, :], shape[1] - 1

    def broken(inner: Scope, shares: Array) -> Any:
        one = inner.filled(1)
        pieces = _joined(inner, [shares, one]) * _joined(inner, [one, np.cumprod(1 - shares, -2)])
        return function(inner, _shaped(pieces, shape))

    return over(scope, scalars.BETA, [weights[..., :-1, :], _tails(weights)[..., 1:, :]], count, method, broken)


def _multinomial(scope: Scope, parameters: Sequence[Array], shape: Shape, method: Method, function: Function) -> Any:
    """Each count is binomial in the trials that are left."""
    arithmetic, (trials, chances) = scope.arithmetic, (each[..., 0, :, :] for each in parameters)
    scope.deeper(2 ** min(shape[1] - 1, 32))
    tails = _tails(chances)
    shares = scope.only(
        arithmetic.excess(tails[..., :1, :], "=", scope.filled(1)) < 0, arithmetic.divide(chances, tails)
    )

    def rest(inner: Scope, left: Array, counts: list[Array]) -> Any:
        left = inner.arithmetic.cast(left)
        if len(counts) == shape[1] - 1:
            return function(
                inner, _shaped(_joined(inner, [*counts, left + 0 * inner.arithmetic.cast(shares[..., :1, :])]), shape)
            )

        def counted(innermost: Scope, count: Array) -> Any:
            return rest(innermost, innermost.arithmetic.cast(left) - count, [*counts, count])

        share = inner.arithmetic.cast(shares[..., len(counts) : len(counts) + 1, :])
        return over(inner, scalars.BINOMIAL, [left, share], 1, method.curved(), counted)

    return rest(scope, trials, [])


def _categorical(scope: Scope, parameters: Sequence[Array], shape: Shape, method: Method, function: Function) -> Any:
    count = parameters[0].shape[-2]

    def picked(inner: Scope, counts: Array) -> Any:
        return function(inner, (counts * inner.arithmetic.cast(np.arange(1.0, count + 1)[:, None])).sum(-2)[..., None])

    return _multinomial(scope, [scope.filled(1)[None], parameters[0]], (1, count, 1), method, picked)


def _wishart(scope: Scope, parameters: Sequence[Array], shape: Shape, method: Method, function: Function) -> Any:
    """By Bartlett's decomposition."""
    (scale, degrees), size = (each[..., 0, :, :] for each in parameters), shape[1]
    factor, below = cholesky(scope, scale), np.tril_indices(size, -1)
    places = np.zeros((size, size, len(below[0])))
    places[(*below, np.arange(len(below[0])))] = 1
    method = replace(method, degree=2 * method.degree)

    def with_diagonal(middle: Scope, roots: Array) -> Any:
        def completed(inner: Scope, z: Array) -> Any:
            cast = inner.arithmetic.cast
            lower = cast(roots) * cast(np.eye(size)) * inner.arithmetic.apply("sqrt", inner.filled(2))
            root = cast(factor) @ (lower + (cast(places) * z.mT[..., None, :, :]).sum(-1))
            return function(inner, (root @ root.mT)[..., None, :, :])

        return over(middle, scalars.NORMAL, [], len(below[0]), method, completed)

    shapes = (degrees - scope.arithmetic.cast(np.arange(float(size))[:, None])) / 2
    return over(scope, scalars.ROOT_OF_GAMMA, [shapes], size, method, with_diagonal)


BUILDERS: dict[str, Builder] = {
    "normal": _normal,
    "uniform": _entrywise(scalars.UNIFORM, A, B),
    "exponential": _entrywise(scalars.EXPONENTIAL, A),
    "gamma": _entrywise(scalars.GAMMA, A, B),
    "inverse-gamma": _entrywise(scalars.GAMMA, A, B, value=1 / Z, affine=False),
    "chi-squared": _entrywise(scalars.GAMMA, A / 2, t.ONE / 2),
    "beta": _entrywise(scalars.BETA, A, B),
    "student-t": _entrywise(scalars.STUDENT, A),
    "cauchy": _entrywise(scalars.STUDENT, t.ONE, value=A + sqrt(B) ** 2 * Z),
    "laplace": _laplace,
    "log-normal": _entrywise(scalars.NORMAL, value=exp(A + sqrt(B) * Z), affine=False),
    "bernoulli": _entrywise(scalars.BINOMIAL, t.ONE, A),
    "rademacher": _SIGN,
    "binomial": _entrywise(scalars.BINOMIAL, A, B),
    "poisson": _entrywise(scalars.POISSON, A),
    "geometric": _entrywise(scalars.FAILURES, A, value=Z + 1),
    "failures": _entrywise(scalars.FAILURES, A),
    "categorical": _categorical,
    "multinomial": _multinomial,
    "dirichlet": _dirichlet,
    "wishart": _wishart,
}


def dimensions(law: str, shape: Shape, degree: float) -> tuple[int, int]:
    """How many continuous variables, and how many endless discrete ones, a mean of this degree must range over."""
    count, (members, rows, _) = math.prod(shape), shape
    if law not in HEAVY and (degree < math.inf):
        return 0, 0
    if t.LAWS[law].discrete:
        return 0, count * (law in ("poisson", "geometric", "failures"))
    return {"dirichlet": count - members, "wishart": members * rows * (rows + 1) // 2}.get(law, count), 0

"""Means over independent scalars that have one law.

A polynomial's mean is exact, by an interpolating rule. Anything else takes a sum or quadrature with an error estimate.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, partial
from itertools import combinations, product
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from derivations import terms as t
from derivations.falsify.arithmetic import Array
from derivations.falsify.evaluation.limits import numbers
from derivations.falsify.evaluation.quadrature import MAX_DIMENSIONS, End, integrate
from derivations.falsify.evaluation.scope import Scope, aligned
from derivations.falsify.laws.scalars import EXPONENTIAL, Scalar, at
from derivations.falsify.outcomes import TooLarge

Function = Callable[[Scope, Array], Any]  # of a column of values
MAX_DEGREE = 12
GAUSS_NODES = {2: 30, 3: 15, 4: 9, 5: 7, 6: 5}  # by dimension
TERMS = {1: 96, 2: 36, 3: 20}  # of an endless sum, by how many there are
NEGLIGIBLE = 2.0**-70  # a weight under which a value that could not be found is passed over


class Method(Struct, frozen=True):
    """What is known of the function whose mean is wanted. With `probes` no mean is: it is called once, on outcomes."""

    degree: float = math.inf
    kinked: bool = False
    continuous: int = 0  # how many variables the whole mean integrates over
    endless: int = 0  # and how many it sums to infinity
    probes: Callable[[int], Array] | None = None  # a column of that many numbers in (0, 1)

    def curved(self) -> "Method":
        return replace(self, degree=math.inf) if self.degree else self


def over(scope: Scope, law: Scalar, parameters: Sequence[Array], count: int, method: Method, function: Function) -> Any:
    """The mean of the function of `count` scalars, each with its own row of the parameters."""
    if not count:
        return function(scope, scope.filled(0, (0, 1)))
    for condition in law.positive:
        valid = scope.arithmetic.sign(at(scope, condition, None, parameters)) > 0
        parameters = [scope.only(valid, each) for each in parameters]

    def of_z(inner: Scope, z: Array) -> Any:
        return function(inner, at(inner, law.value, z, parameters))

    if method.probes:
        return of_z(scope, at(scope, law.probe, scope.arithmetic.cast(method.probes(count)), parameters))
    if method.degree <= MAX_DEGREE and law.centred:
        return _sparse(scope, law, count, int(method.degree), of_z)
    method = replace(method, endless=max(method.endless, count))
    if law.discrete and (method.degree > MAX_DEGREE or _length(scope, law, parameters, method) <= method.degree + 1):
        scope.deeper(_length(scope, law, parameters, method) ** count)
        return _in_turn(scope, parameters, count, partial(_summed, law, method), function)
    if method.degree <= MAX_DEGREE and law.moment:
        scope.deeper((int(method.degree) + 1) ** count)
        return _in_turn(scope, parameters, count, partial(_interpolated, law, int(method.degree)), function)
    total = max(count, method.continuous)
    if law.gauss and not method.kinked and (total > MAX_DIMENSIONS or (count > 1 and law is not EXPONENTIAL)):
        return _gauss(scope, law, count, total, of_z)
    if total > MAX_DIMENSIONS:
        raise TooLarge(f"a mean is over more than the limit of {MAX_DIMENSIONS} continuous variables")
    return _in_turn(scope, parameters, count, partial(_integrated, law, method.kinked, total > 1), function)


def _in_turn(
    scope: Scope,
    parameters: Sequence[Array],
    count: int,
    rule: Callable[[Scope, list[Array], Function], Array],
    function: Function,
) -> Array:
    """The mean over the first scalar, and within it over the others."""

    def rest(inner: Scope, values: list[Array]) -> Array:
        cast, n = inner.arithmetic.cast, len(values)
        if n == count:
            return np.asarray(function(inner, np.concatenate(aligned([*map(cast, values)]), -2)))
        return rule(inner, [cast(each[..., n : n + 1, :]) for each in parameters], lambda s, x: rest(s, [*values, x]))

    return rest(scope, [])


def _nodes(count: int) -> list[int]:
    return [(n + 1) // 2 * (1 if n % 2 else -1) for n in range(count)]


@cache
def _lagrange(count: int) -> list[list[Fraction]]:
    """The coefficients of the polynomials that are 1 at one of the nodes and 0 at the others."""
    rows = []
    for node in _nodes(count):
        row = [Fraction(1)]
        for other in (other for other in _nodes(count) if other != node):
            row = [
                (a - other * b) / (node - other) for a, b in zip([Fraction(0), *row], [*row, Fraction(0)], strict=True)
            ]
        rows.append(row)
    return rows


@cache
def _interpolating_weights(law: Scalar, degree: int) -> list[t.Term]:
    assert law.moment
    moments = list(map(law.moment, range(degree + 1)))
    return [
        t.Add(tuple(t.term(c) * each for c, each in zip(row, moments, strict=True))) for row in _lagrange(degree + 1)
    ]


def _interpolated(law: Scalar, degree: int, scope: Scope, parameters: list[Array], function: Function) -> Array:
    weights = [at(scope, each, None, parameters) + 0 * parameters[0] for each in _interpolating_weights(law, degree)]
    values = scope.along(
        function(scope.deeper(degree + 1), scope.axis(np.array(_nodes(degree + 1), float))), degree + 1
    )
    return np.asarray(sum(weight * value for weight, value in zip(weights, values, strict=True)))


@cache
def _sparse_rule(law: Scalar, count: int, degree: int) -> tuple[Array, list[Fraction], Array]:
    """Nodes, the distinct weights, and which one each node has.

    A centred variable adds nothing to a mean until its power is 2, so at most degree / 2 leave 0 together.
    """
    assert law.centred
    nodes = _nodes(degree + 1 - (not law.centred(3)) * (degree % 2))
    weights = [sum((c * law.centred(k) for k, c in enumerate(row)), Fraction(0)) for row in _lagrange(len(nodes))]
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


def _sparse(scope: Scope, law: Scalar, count: int, degree: int, function: Function) -> Array:
    scope.deeper(4 * sum(math.comb(count, n) * degree**n for n in range(degree // 2 + 1)))
    points, weights, kinds = _sparse_rule(law, count, degree)
    values = function(scope.deeper(len(points)), scope.axis(points))
    return np.asarray((values * numbers(scope, weights)[kinds]).sum(0))


@cache
def _gauss_rule(law: Scalar, size: int) -> tuple[Array, Array]:
    assert law.gauss
    nodes, weights = law.gauss(size)
    return nodes, weights / weights.sum()


def _gauss(scope: Scope, law: Scalar, count: int, total: int, function: Function) -> Array:
    """Two product rules of Gauss, of odd and even size, for a smooth function of `total` variables in all."""
    if total not in GAUSS_NODES:
        raise TooLarge(f"a mean is over more than the limit of {max(GAUSS_NODES)} continuous variables")
    arithmetic, terms, finest = scope.arithmetic, [], GAUSS_NODES[total] + scope.run.effort
    for size in (finest, finest - (1 if total > 4 else 3)):
        inner, (nodes, weights) = scope.deeper(size**count), _gauss_rule(law, size)
        inner.moving, grid = (), np.indices((size,) * count).reshape(count, -1).T
        terms.append(function(inner, scope.axis(nodes[grid][..., None])) * scope.axis(weights[grid].prod(1)))
    value, mass = terms[0].sum(0), arithmetic.magnitude(terms[0]).sum(0)
    error = arithmetic.magnitude(value - terms[1].sum(0))
    return scope.converged(arithmetic.sign(error * 2**14 - mass) <= 0, value, 8 * error + mass * 2.0**-44)


def _integrated(
    law: Scalar, kinked: bool, multiple: bool, scope: Scope, parameters: list[Array], function: Function
) -> Array:
    def integrand(inner: Scope, z: Array) -> Array:
        arithmetic = inner.arithmetic
        weight, value = at(inner, law.weight, z, parameters), function(inner, at(inner, law.value, z, parameters))
        if (slight := arithmetic.sign(weight - NEGLIGIBLE) < 0).any():
            value = np.where(slight & np.isnan(arithmetic.sign(arithmetic.magnitude(value))), inner.filled(0), value)
        return np.asarray(value * weight)

    def end(place: float | None) -> End:
        assert place is not None
        return scope.filled(place) if math.isfinite(place) else int(np.sign(place))

    return integrate(scope, integrand, end(law.ends[0]), end(law.ends[1]), kinked, multiple)


def _length(scope: Scope, law: Scalar, parameters: Sequence[Array], method: Method) -> int:
    """How many values of a discrete law are summed."""
    if law.ends[1] is None:
        return int(np.fmax.reduce(scope.arithmetic.whole(parameters[0]), None, initial=0)) + 1
    return TERMS[min(method.endless, max(TERMS))]


def _summed(law: Scalar, method: Method, scope: Scope, parameters: list[Array], function: Function) -> Array:
    arithmetic, length = scope.arithmetic, _length(scope, law, parameters, method)
    inner, steps = scope.deeper(length), np.arange(float(length)).reshape(-1, *(1,) * (scope.depth + 2))
    last = arithmetic.whole(parameters[0]) if law.ends[1] is None else np.array(math.inf)
    z = arithmetic.cast(np.minimum(steps, np.where(last < 0, math.nan, last)))
    weights, found = at(inner, law.weight, z, parameters), function(inner, at(inner, law.value, z, parameters))
    if law.ends[1] is None:
        return np.asarray(np.where(steps > np.maximum(last, 0), scope.filled(0), weights * found).sum(0))
    terms = weights * found
    sizes = arithmetic.magnitude(terms)
    mass, tail = sizes.sum(0), sizes[-3:].sum(0)
    good = (arithmetic.sign(tail * 2**16 - mass) <= 0) & (arithmetic.sign(5 * tail - 4 * sizes[-6:-3].sum(0)) <= 0)
    typical = arithmetic.magnitude(scope.along(found, length)[:8]).sum(0)  # in case the last terms happen to vanish
    missing = arithmetic.magnitude(1 - weights.sum(0))
    good &= arithmetic.sign(missing * 2**12 - 1) < 0
    return scope.converged(good, terms.sum(0), 8 * tail + typical * missing)

"""Standard normal variables after linear observations, and integrals of a polynomial against a Gaussian."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from derivations import terms as t
from derivations.falsify.arithmetic import Array
from derivations.falsify.evaluation.algebra import diagonal, total
from derivations.falsify.evaluation.forms import differences
from derivations.falsify.evaluation.scope import Scope
from derivations.falsify.laws.rules import MAX_DEGREE, Method, over
from derivations.falsify.laws.scalars import NORMAL
from derivations.falsify.laws.table import cholesky
from derivations.falsify.survey import infinity
from derivations.terms.build import log

Affine = Callable[[Scope, Array], Array]  # from one column to another


def _linearised(scope: Scope, count: int, function: Affine) -> tuple[Array, Array]:
    """Its value at 0, and its matrix."""
    scope.deeper(count * count // 16)  # the table of directions is square
    values = function(scope.deeper(count + 1), scope.axis(np.eye(count + 1, count, -1)[..., None]))
    values = scope.along(values, count + 1)
    return values[0], np.moveaxis((values[1:] - values[0])[..., 0], 0, -1)


class Source(Struct, frozen=True):
    """A column of `count` standard normal variables, given that `matrix` times it is `gap`."""

    count: int
    matrix: Array | None = None
    gap: Array | None = None
    precision: Array | None = None  # of the gap
    basis: Array | None = None  # of the only directions that matter

    def given(self, scope: Scope, function: Affine, value: Array) -> "Source":
        origin, matrix = _linearised(scope, self.count, function)
        return Source(self.count, matrix, value - origin, scope.arithmetic.inverse(matrix @ matrix.mT))

    def likelihood(self, scope: Scope) -> Array:
        assert self.gap is not None and self.precision is not None
        arithmetic = scope.arithmetic
        scale = arithmetic.determinant(self.precision / (2 * arithmetic.constant("pi")))
        return np.asarray(
            arithmetic.apply("exp", -(self.gap.mT @ self.precision @ self.gap) / 2) * arithmetic.apply("sqrt", scale)
        )

    def seen_through(self, scope: Scope, function: Affine) -> "Source":
        """The same from fewer variables, for whatever depends on this function alone."""
        matrix = _linearised(scope, self.count, lambda inner, z: function(inner, self.at(inner, z)))[1]
        return replace(self, basis=matrix.mT @ scope.arithmetic.inverse(cholesky(scope, matrix @ matrix.mT)).mT)

    def at(self, scope: Scope, z: Array) -> Array:
        """From independent variables, the nearest column that meets the observations."""
        cast = scope.arithmetic.cast
        z = z if self.basis is None else cast(self.basis) @ z
        if self.matrix is None or self.gap is None or self.precision is None:
            return z
        scope.run.meter.work += 2 * scope.width * math.prod(self.matrix.shape[-2:]) * scope.arithmetic.cost
        return np.asarray(z + cast(self.matrix.mT @ self.precision) @ (cast(self.gap) - cast(self.matrix) @ z))


def _factors(term: t.Term) -> Iterator[t.Term]:
    match term := t.unwritten(term):
        case t.Mul(left, right):
            yield from (*_factors(left), *_factors(right))
        case t.Div(above, below) if below.is_scalar:
            yield from (*_factors(above), 1 / below)
        case t.Neg(inner):
            yield from _factors(inner)
        case _:
            yield term


def integral(item: t.Integral, scope: Scope) -> Array | None:
    """By an exact rule, if it is over all values of a polynomial times the exponential of a quadratic."""
    arithmetic, name, shape = scope.arithmetic, item.variable, scope.shape(item.variable.shape)
    network = scope.run.network
    degrees = [(factor, network.degree(factor, (name,))) for factor in _factors(item.body)]
    curved = [factor for factor, degree in degrees if degree == math.inf]
    degree = sum(degree for _, degree in degrees if degree < math.inf)
    if not (infinity(item.lower) < 0 < infinity(item.upper) and curved) or degree > MAX_DEGREE:
        return None
    if any(
        not factor.is_scalar or factor.complex_valued or network.degree(log(factor), (name,)) > 2 for factor in curved
    ):
        return None
    form = differences(scope, [name], t.Add(tuple(log(abs(factor)) for factor in curved)))[0]
    spread = arithmetic.inverse(-form[..., 1:, 1:])
    centre, root = spread @ form[..., 1:, :1], cholesky(scope, spread)

    def levelled(inner: Scope, z: Array) -> Array:
        cast = inner.arithmetic.cast
        x = cast(centre) + cast(root) @ z
        value = inner.bind({name: x.reshape(x.shape[:-2] + shape)}).of(item.body)
        return np.asarray(value * inner.arithmetic.apply("exp", total(z * z) / 2))

    volume = (diagonal(root) * arithmetic.apply("sqrt", 2 * arithmetic.constant("pi"))).prod(-2, keepdims=True)
    return np.asarray(over(scope, NORMAL, [], math.prod(shape), Method(degree), levelled) * volume)

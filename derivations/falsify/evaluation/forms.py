"""Decides an inequality that is quadratic in some variables for all their values, from finitely many of them."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from derivations import terms as t
from derivations.falsify.arithmetic import Array, Floats
from derivations.falsify.evaluation.algebra import eigen
from derivations.falsify.evaluation.scope import Scope

NEGLIGIBLE = 2.0**-60  # of the sides: a ball around 0 that is narrower counts as 0, as it does in an assumed equation


@t.node
class Spectrum(t.Term):
    """The eigenvalues of `larger - smaller`, a polynomial of degree 2 in the `variables`, as a form in (1, variables).

    None is negative just if the polynomial never is. A `homogeneous` one is a form in the variables alone, and is
    undefined if it has terms of lower degree.
    """

    variables: tuple[t.Name, ...]
    larger: t.Term
    smaller: t.Term
    homogeneous: bool = False

    def _shape(self) -> t.Shape:
        sizes = (rows * columns for rows, columns in (variable.shape for variable in self.variables))
        return t.ONE, t.dimension(sum(sizes, t.ZERO if self.homogeneous else t.ONE))

    @cached_property
    def free(self) -> dict[t.Name, None]:
        return t.free_names(*self.shape, self.larger, self.smaller, bound=self.variables)


def _flushed(scope: Scope, x: Array, scale: Array) -> Array:
    """With 0 in place of what cannot be told from it."""
    arithmetic = scope.arithmetic
    if isinstance(arithmetic, Floats):
        return np.where(abs(x) <= scale * arithmetic.tolerance / 100, 0.0, x)
    narrow = arithmetic.sign(arithmetic.magnitude(x) - scale * NEGLIGIBLE) < 0
    return np.where(narrow & np.isnan(arithmetic.sign(x)), scope.filled(0), x)


def differences(scope: Scope, variables: Sequence[t.Name], *terms: t.Term) -> tuple[Array, Array]:
    """A quadratic, which is the first term less any others, as twice a form in (1, variables); and the terms' size.

    Second differences between 0, the unit vectors and their sums give the coefficients exactly.
    """
    shapes = [scope.shape(variable.shape) for variable in variables]
    count = 1 + sum(map(math.prod, shapes))
    inner = scope.deeper(count * (count + 1) // 2)
    first, second = np.triu_indices(count)
    units = np.eye(count, count - 1, -1)
    points = np.split(units[first] + units[second], np.cumsum([math.prod(shape) for shape in shapes]), 1)
    for variable, shape, entries in zip(variables, shapes, points, strict=False):
        inner.values[variable] = scope.axis(entries.reshape(-1, *shape))
    values = [scope.along(inner.of(term), len(first)) for term in terms]
    places = np.zeros((count, count), int)
    places[first, second] = places[second, first] = np.arange(len(first))
    gaps = np.moveaxis((values[0] - sum(values[1:]))[..., 0, 0], 0, -1)[..., places]
    form = gaps - gaps[..., :1, :] - gaps[..., :1] + gaps[..., :1, :1]
    border = gaps[..., 0, :] - gaps[..., 0, :1] - form.diagonal(0, -2, -1) / 2
    border[..., 0] = 2 * gaps[..., 0, 0]
    form[..., 0, :] = form[..., 0] = border
    return form, np.asarray(sum(scope.arithmetic.magnitude(value).sum(0) for value in values))


def spectrum(item: Spectrum, scope: Scope) -> Array:
    form, scale = differences(scope, item.variables, item.larger, item.smaller)
    if item.homogeneous:
        lacking = scope.arithmetic.sign(_flushed(scope, form[..., :1, :], scale)) == 0
        form = scope.only(lacking.all(-1, keepdims=True), form[..., 1:, 1:])
    return _flushed(scope, eigen(scope, (form + form.mT) / 2)[0], scale)

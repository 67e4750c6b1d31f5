"""Closed convex sets: balls and turned boxes. A box may be flat or endless, as a plane, a cone or a half-space is."""

import numpy as np
from msgspec import Struct

from derivations.falsify.arithmetic import Array
from derivations.falsify.classes.mirror import axes, listed, normal, reflected
from derivations.falsify.evaluation.algebra import total
from derivations.falsify.evaluation.scope import Scope, column
from derivations.terms import Name, Projection

FLAT, ENDLESS = -1.2, 0.8  # a side's number below the first gives it no length, and above the second no end
ROUND = 0.3  # the shape's number above which the set is a ball


class Region(Struct, frozen=True):
    """A set as its projection. Each axis has a row [centre, mirror, below, above]; the last row is [shape, radius]."""

    bounded: bool = False

    def shape(self, inputs: int, outputs: int) -> tuple[int, int]:
        return inputs + 1, 4

    def shaped(self, random: np.random.Generator, numbers: Array) -> Array:
        return numbers

    def _sides(self, scope: Scope, numbers: Array) -> tuple[Array, Array]:
        """How far the box reaches below and above its centre, and whether it has no end there."""
        raw = numbers[..., :-1, 2:]
        seen = scope.arithmetic.floats(raw)
        return np.where(seen < FLAT, raw * 0, abs(raw)), (seen > ENDLESS) & (not self.bounded)

    @staticmethod
    def _ball(scope: Scope, numbers: Array) -> tuple[Array, Array]:
        """Whether it is one, and the radius."""
        return scope.arithmetic.floats(numbers[..., -1:, :1]) > ROUND, abs(numbers[..., -1:, 1:2]) + scope.filled(0.25)

    def value(self, scope: Scope, numbers: Array, x: Array) -> Array:
        apply, centre, w = scope.arithmetic.apply, numbers[..., :-1, :1], normal(scope, numbers[..., :-1, 1:2])
        (lengths, endless), (is_ball, radius) = self._sides(scope, numbers), self._ball(scope, numbers)
        offset = x - centre
        y = reflected(w, offset)
        y = np.where(endless[..., :1], y, apply("max", y, -lengths[..., :1]))
        y = np.where(endless[..., 1:], y, apply("min", y, lengths[..., 1:]))
        shrunk = offset * radius / apply("max", radius, scope.arithmetic.root(total(offset * offset)))
        scope.run.meter.work += 20_000 + 16 * y.size * scope.arithmetic.cost
        return np.asarray(centre + np.where(is_ball, shrunk, reflected(w, y)))

    def furthest(self, scope: Scope, numbers: Array, direction: Array) -> Array:
        """A member that lies furthest in a direction. The set must be `bounded`."""
        arithmetic, lengths = scope.arithmetic, self._sides(scope, numbers)[0]
        w, (is_ball, radius) = normal(scope, numbers[..., :-1, 1:2]), self._ball(scope, numbers)
        below, above = lengths[..., :1], lengths[..., 1:]
        corner = (above - below + arithmetic.apply("sign", reflected(w, direction)) * (above + below)) / 2
        rim = direction * radius / arithmetic.root(total(direction * direction))
        return np.asarray(numbers[..., :-1, :1] + np.where(is_ball, rim, reflected(w, corner)))

    def reach(self, scope: Scope, numbers: Array, x: Array | None) -> Array:
        """The greatest distance of a member from a point, or else from another member. It must be `bounded`."""
        root, lengths = scope.arithmetic.root, self._sides(scope, numbers)[0]
        is_ball, radius = self._ball(scope, numbers)
        if x is None:
            across, far = lengths[..., :1] + lengths[..., 1:], 2 * radius
        else:
            y = reflected(normal(scope, numbers[..., :-1, 1:2]), x - numbers[..., :-1, :1])
            across = scope.arithmetic.apply("max", y + lengths[..., :1], lengths[..., 1:] - y)
            far = radius + root(total(y * y))
        return np.where(is_ball, far, root(total(across * across)))

    def formula(self, scope: Scope, numbers: Array) -> str:
        centre, (is_ball, radius) = numbers[:-1, :1], self._ball(scope, numbers)
        if is_ball.item():
            return f"the ball of radius {listed(radius)} around {listed(centre)}"
        lengths, endless = self._sides(scope, numbers)
        spans = (np.where(endless, np.inf, lengths) * [-1, 1]).tolist()
        turned = zip(spans, axes(normal(scope, numbers[:-1, 1:2])), strict=True)
        return " + ".join([listed(centre), *(f"[{low + 0:.6g}, {high:.6g}]·{axis}" for (low, high), axis in turned)])


def projected(scope: Scope, region: Name, points: Array) -> Array:
    """Points that lie along the third axis from the end, each moved into the set, as columns."""
    point, inner = Name("x", region.shape), scope.deeper(points.shape[-3])
    inner.values[point] = np.moveaxis(points, -3, 0).reshape(points.shape[-3], -1, *scope.shape(region.shape))
    return np.moveaxis(column(scope.along(inner.of(Projection(region, point.use)), points.shape[-3])), 0, -3)

"""Functions whose curvature and slope stay within bounds: quadratics, Huber functions, affine ones, and blends.

Along each of n orthogonal axes through a centre, the curvature is `inner` out to a first knot, `middle` out to a
second, and `outer` beyond. The two directions have their own knots and curvatures. A `soft` function blends one into
the next, and its slope and curvature stay within the same bounds.
"""

from functools import partial, reduce
from itertools import product
from typing import Literal

import numpy as np
from msgspec import Struct

from derivations.falsify.arithmetic import Array
from derivations.falsify.classes.mirror import axes, listed, normal, reflected
from derivations.falsify.classes.regions import projected
from derivations.falsify.evaluation.algebra import total
from derivations.falsify.evaluation.names import spans
from derivations.falsify.evaluation.scope import Scope, aligned
from derivations.terms import Classed, Name

# The columns of an axis's row. A pair is for the negative direction and then the positive one.
CENTRE, SLOPE, MIRROR, INNER = (np.s_[..., :-1, n : n + 1] for n in range(4))
MIDDLE, OUTER, NEAR, FAR = (np.s_[..., :-1, n : n + 2] for n in range(4, 12, 2))
HEIGHT, SOFT, QUADRATIC = (np.s_[..., -1:, n : n + 1] for n in range(3))  # of the last row
WIDTH = 12
FLAT = 2.0**-10  # a lesser slope is not scaled up to its bound, since it may be a rounding error
RARE = 0.7  # the number above which a function is soft, or quadratic


class Curves(Struct, frozen=True):
    """The members of a class. Their free numbers become parameters, with the same layout, in `fitted`."""

    name: Name
    qualities: tuple[Classed, ...] = ()
    centre: Literal["", "stationary", "least"] = ""  # what the centre must be
    region: Name | None = None  # in which it is least
    quadratic: bool = False  # whether all members are

    def shape(self, inputs: int, outputs: int) -> tuple[int, int]:
        return inputs + 1, WIDTH

    def shaped(self, random: np.random.Generator, numbers: Array) -> Array:
        return numbers

    def has(self, *qualities: str) -> bool:
        return any(each.quality in qualities for each in self.qualities)

    def _constants(self, scope: Scope, *qualities: str) -> list[Array]:
        """For each hypothesis of these kinds, the constant of each member."""

        def of(claim: Classed) -> Array:
            members = product(*spans(scope, self.name)) if claim.indices else [()]
            scopes = (scope.bind(dict(zip(claim.indices, map(scope.filled, each), strict=True))) for each in members)
            return np.stack(aligned([inner.of(claim.constant) for inner in scopes]), -3)

        return [of(each) for each in self.qualities if each.quality in qualities]

    def _curvatures(self, scope: Scope, raw: Array) -> Array:
        """Within the class's bounds, and often at one of them."""
        larger, smaller = (partial(scope.arithmetic.apply, each) for each in ("max", "min"))
        smooth, zero = self._constants(scope, "smooth"), scope.filled(0)
        lows = [*self._constants(scope, "convex", "strongly-convex"), *(-each for each in smooth)]
        highs = [*self._constants(scope, "concave"), *smooth]
        if lows and highs:
            low, high = reduce(larger, lows), reduce(smaller, highs)
            return np.asarray(low + (high - low) * smaller(larger(raw + scope.filled(0.5), zero), scope.filled(1)))
        excess = 2 * larger(raw + scope.filled(0.5), zero)
        return (
            reduce(larger, lows) + excess * excess
            if lows
            else reduce(smaller, highs) - excess * excess
            if highs
            else 2 * raw
        )

    def fitted(self, scope: Scope, raw: Array) -> Array:
        arithmetic, fit = scope.arithmetic, raw.copy()
        fit[NEAR] = raw[NEAR] * raw[NEAR] + scope.filled(1 / 64)
        fit[FAR] = fit[NEAR] + raw[FAR] * raw[FAR] + scope.filled(1 / 64)
        fit[MIRROR] = normal(scope, raw[MIRROR] * int(raw.shape[-2] > 2))
        curvatures = self._curvatures(scope, raw[..., :-1, 3:8])
        quadratic = (arithmetic.floats(raw[QUADRATIC]) > RARE) | self.quadratic
        fit[..., :-1, 3:8] = np.where(quadratic, curvatures[..., :1], curvatures)
        if self.has("Lipschitz", "increasing", "decreasing"):
            fit[OUTER] = fit[OUTER] * 0
            fit[..., :-1, 3:8] = fit[..., :-1, 3:8] * int(not self.quadratic)
        if self.centre:
            fit[SLOPE] = fit[SLOPE] * 0
        if self.centre == "least":  # the slope never turns back
            fit[INNER], fit[OUTER] = abs(fit[INNER]), abs(fit[OUTER])
            least = abs(fit[MIDDLE]) if self.quadratic else -fit[INNER] * fit[NEAR] / (fit[FAR] - fit[NEAR])
            fit[MIDDLE] = arithmetic.apply("max", fit[MIDDLE], least)
        if self.region is not None:  # the gradient there is normal to the set, and points into it
            fit[CENTRE] = projected(scope, self.region, raw[CENTRE])
            fit[SLOPE] = reflected(fit[MIRROR], fit[CENTRE] - raw[CENTRE])
        return self._with_slopes_bounded(scope, fit)

    def _with_slopes_bounded(self, scope: Scope, fit: Array) -> Array:
        apply = scope.arithmetic.apply
        if not self.has("Lipschitz", "increasing", "decreasing"):
            return fit
        near = fit[INNER] * fit[NEAR] * scope.arithmetic.cast(np.array([-1.0, 1.0]))
        far = near + fit[MIDDLE] * (fit[FAR] - fit[NEAR]) * scope.arithmetic.cast(np.array([-1.0, 1.0]))
        changes = [fit[SLOPE] * 0, *(side[..., n : n + 1] for side in (near, far) for n in (0, 1))]  # from the centre
        for quality, sign, extreme in (("increasing", 1, "min"), ("decreasing", -1, "max")):
            if self.has(quality):
                fit[SLOPE] = sign * (abs(fit[SLOPE]) + scope.filled(1 / 16)) - reduce(
                    lambda a, b: apply(extreme, a, b), changes
                )
        for limit in self._constants(scope, "Lipschitz"):
            steepest = reduce(lambda a, b: apply("max", a, b), (abs(fit[SLOPE] + change) for change in changes))
            scale = limit / apply("max", scope.arithmetic.root(total(steepest * steepest)), scope.filled(FLAT))
            may_grow = not self.has("smooth") and sum(each.quality == "Lipschitz" for each in self.qualities) == 1
            scale = scale if may_grow else apply("min", scale, scope.filled(1))
            changes = [change * scale for change in changes]
            for part in (SLOPE, INNER, MIDDLE):
                fit[part] = fit[part] * scale
        return fit

    @staticmethod
    def _along(scope: Scope, fit: Array, x: Array) -> tuple[Array, Array, Array, list[tuple[Array, Array]]]:
        """The turned coordinates, their sizes, the outer curvature, and each knot with the fall in curvature there."""
        y = reflected(fit[MIRROR], x - fit[CENTRE])
        negative = scope.arithmetic.floats(y) < 0
        middle, outer, near, far = (
            np.where(negative, fit[p][..., :1], fit[p][..., 1:]) for p in (MIDDLE, OUTER, NEAR, FAR)
        )
        scope.run.meter.work += 30_000 + 30 * y.size * scope.arithmetic.cost
        return y, np.where(negative, -y, y), outer, [(near, fit[INNER] - middle), (far, middle - outer)]

    def value(self, scope: Scope, fit: Array, x: Array) -> Array:
        y, size, outer, knots = self._along(scope, fit, x)
        height, soft = fit[SLOPE] * y + outer * y * y / 2, scope.arithmetic.floats(fit[SOFT]) > RARE
        for knot, fall in knots:
            ramp, blend = scope.arithmetic.apply("min", size, knot), scope.arithmetic.root(knot * knot + y * y)
            height = height + fall * np.where(soft, knot * y * y / (blend + knot), ramp * (size - ramp / 2))
        return np.asarray(fit[HEIGHT] + total(height))

    def gradient(self, scope: Scope, fit: Array, x: Array) -> Array:
        y, _, outer, knots = self._along(scope, fit, x)
        apply, slope = scope.arithmetic.apply, fit[SLOPE] + outer * y
        for knot, fall in knots:
            blend, ramp = (
                knot * y / scope.arithmetic.root(knot * knot + y * y),
                apply("max", apply("min", y, knot), -knot),
            )
            slope = slope + fall * np.where(scope.arithmetic.floats(fit[SOFT]) > RARE, blend, ramp)
        return reflected(fit[MIRROR], slope)

    def formula(self, scope: Scope, fit: Array) -> str:
        gradient = listed(reflected(fit[MIRROR], fit[SLOPE]))
        parts = [f"value {listed(fit[HEIGHT])} and gradient {gradient} at {listed(fit[CENTRE])}"]
        for n, axis in enumerate(axes(fit[MIRROR])):
            (a, e), (b, d), c = fit[OUTER][n], fit[MIDDLE][n], fit[INNER][n, 0]
            knots = listed(np.array([-fit[FAR][n, 0], -fit[NEAR][n, 0], fit[NEAR][n, 1], fit[FAR][n, 1]]))
            change = "blending" if fit[SOFT].item() > RARE else "changing"
            varied = f"{listed(np.array([a, b, c, d, e]))}, {change} at offsets {knots}"
            curvature = f"{c + 0:.6g}" if a == b == c == d == e else varied
            parts.append(f"curvature {curvature}" if len(fit) == 2 else f"along {axis}, curvature {curvature}")
        return "; ".join(parts)

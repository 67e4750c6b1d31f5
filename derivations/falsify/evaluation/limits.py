"""The value of a limit. It is known only where every track of the approach plainly settles, and all on one value.

`existence` looks further at a limit that is unknown.
"""

import math
from fractions import Fraction
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from derivations import terms as t
from derivations.falsify.arithmetic import Array
from derivations.falsify.arithmetic.balls import MARGIN
from derivations.falsify.evaluation import approach
from derivations.falsify.evaluation.scope import Scope, aligned
from derivations.falsify.outcomes import Unevaluable
from derivations.falsify.survey import infinity, is_kinked, is_series

LENGTH = 240  # how far a sequence is followed if each term costs more than the last
STRIDE = 12  # so that terms which repeat every 2, 3, 4 or 6 places look smooth along each track
RUNGS = range(1, LENGTH // STRIDE + 1)  # the multiples of the stride at which it is read


class Estimate(NamedTuple):
    good: Array
    value: Array
    error: Array


def numbers(scope: Scope, values: list[Fraction]) -> Array:
    """Exact numbers along the next batch axis."""
    return scope.axis(np.stack([scope.arithmetic.number(value) for value in values]))


def least(scope: Scope, x: Array) -> Array:
    """What the absolute value surely exceeds, which is negative if `x` may be 0."""
    middle = scope.arithmetic.magnitude(scope.arithmetic.midpoint(x))
    return np.asarray(middle - MARGIN * (scope.arithmetic.magnitude(x) - middle))


def largest(x: Array) -> Array:
    """Along the first axis; unknown if any is."""
    return np.asarray(x.max(0) + 0 * x.sum(0))


def unknown(scope: Scope, x: Array) -> Array:
    return np.asarray(np.isnan(scope.arithmetic.sign(scope.arithmetic.magnitude(x))))


def in_domain(scope: Scope, values: Array) -> Array:
    """Values by rung and track, with the first track that has any in place of each that has none."""
    outside = unknown(scope, values).all(0, keepdims=True)
    return np.where(outside, np.take_along_axis(values, outside.argmin(1, keepdims=True), 1), values)


def counts_terms(variable: t.Name, body: t.Node) -> bool:
    """Whether the work of evaluating `body` grows with the variable."""
    parts = list(t.walk(body))
    counters = [end for part in parts if isinstance(part, t.Reduce) for end in (part.lower, part.upper)]
    counters += [x for part in parts if isinstance(part, t.Use) and part.name.body is None for x in part.indices]
    return variable in t.free_names(*counters)


@lru_cache(maxsize=1024)
def is_elementary(body: t.Node) -> bool:
    """Whether balls enclose its value at any scale, since no method in it truncates."""
    estimated = t.Integral | t.Limit | t.Derivative | t.Expectation | t.Covariance | t.Conditional | t.Density | t.Draw
    return not any(isinstance(part, estimated) or is_series(part) for part in t.walk(body))


@lru_cache(maxsize=1024)
def has_steps(body: t.Node) -> bool:
    """Whether its values so far say nothing of those beyond, as they would if it were analytic."""
    return is_kinked(body) or any(isinstance(part, t.Claim) for part in t.walk(body))


@lru_cache(maxsize=1024)
def residues(variable: t.Name, body: t.Node) -> tuple[float, ...]:
    """How far each track of a sequence lies before the multiples of the stride.

    Three in a row show any sinusoid. A function with steps may differ at one residue alone, or between the integers.
    """
    between = variable.field != "integer" and bool(approach.waves(body))
    return (*range(STRIDE if has_steps(body) else 3), *(0.375,) * between)


def places(length: int, offsets: tuple[float, ...]) -> Array:
    """Where a sequence is read, by rung and track. Its length is a multiple of `LENGTH`."""
    return np.array([[rung * (length // LENGTH * STRIDE) - offset for offset in offsets] for rung in RUNGS])


@cache
def _richardson(known: tuple[float, ...], rungs: range) -> list[Fraction]:
    """The weights that extrapolate a polynomial in 1/n to 0, from those of the `known` places that are on `rungs`."""
    used = [Fraction(n) for n, rung in zip(known, RUNGS, strict=True) if rung in rungs]
    weights = {n: math.prod((n / (n - m) for m in used if m != n), start=Fraction(1)) for n in used}
    return [weights.get(Fraction(n), Fraction(0)) for n in known]


@lru_cache(maxsize=256)
def _rough_richardson(known: tuple[float, ...], rungs: range) -> Array:
    return np.array(_richardson(known, rungs), float)


def _noise(scope: Scope, values: Array) -> Array:
    """What rounding may have done to the values along the first axis."""
    size, unit = scope.arithmetic.magnitude, scope.arithmetic.number(Fraction(1, 2**scope.arithmetic.bits))
    return np.asarray((size(values[[0, -1]]).sum(0) * unit * 16 + size(values[-1] - values[-1])) * len(values))


def extrapolated(scope: Scope, values: Array, at: Array) -> Estimate:
    """The limit of each track of a sequence, which either converges fast or is smooth in 1/n."""
    arithmetic, size = scope.arithmetic, scope.arithmetic.magnitude
    moves = size(arithmetic.midpoint(values[1:] - values[:-1]))
    second, third, fourth = (part.sum(0) for part in np.split(moves[len(RUNGS) // 4 - 1 :], 3))  # quarters of the way
    rest, noise = third + fourth, _noise(scope, values)
    fast = (arithmetic.sign(rest * 8 - second - noise) <= 0) & (arithmetic.sign(fourth * 3 - third * 2 - noise) <= 0)

    def weights(known: tuple[float, ...], rungs: range) -> Array:
        if arithmetic.rigorous:
            return numbers(scope, _richardson(known, rungs))
        return scope.axis(_rough_richardson(known, rungs))

    pair = (range(6, 21), range(7, 19)) if arithmetic.rigorous else (range(8, 21, 2), range(9, 20, 2))
    best, other = (
        (values * np.stack([weights(tuple(known), rungs) for known in at.T.tolist()], 1)).sum(0) for rungs in pair
    )
    error = 16 * size(best - other)
    smooth = arithmetic.sign(error * 2**14 - rest) < 0
    return Estimate(fast | smooth, np.where(smooth, best, values[-1]), np.where(smooth, error, rest))


def settle(scope: Scope, values: Array, at: Array) -> Array:
    """The limit of a sequence that is known `at` its `places`."""
    good, value, error = extrapolated(scope, values, at)
    gap = largest(scope.arithmetic.magnitude(value - value[0]))
    allowed = 4 * largest(error + scope.arithmetic.magnitude(value - value)) + 2**10 * _noise(scope, values[:, 0])
    return scope.converged(good.all(0) & (scope.arithmetic.sign(gap - allowed) <= 0), value[0], error[0] + gap)


def sequence(item: t.Limit, scope: Scope) -> tuple[Array, Array]:
    """The values of a body that counts terms, and their places."""
    at = places(LENGTH, residues(item.variable, item.body))
    sizes = scope.arithmetic.cast(at.astype(float).reshape(at.shape + (1,) * (scope.depth + 2)))
    return in_domain(scope, approach.follow(item, scope, infinity(item.point), sizes)), at


def sides(item: t.Limit, scope: Scope, scales: approach.Ladder) -> list[Array]:
    """The body's values from each direction, by rung and track."""
    return [
        approach.follow(item, scope, direction, approach.tracks(item, scope, direction, scales))
        for direction in approach.directions(item)
    ]


def together(parts: list[Array]) -> Array:
    """The tracks of the sides in one row, with their first tracks side by side."""
    moved = aligned([np.moveaxis(part, 1, -1) for part in (*(left[:, ::-1] for left in parts[:-1]), parts[-1])], 1)
    return np.moveaxis(np.concatenate(moved, -1), -1, 1)


def persists(scope: Scope, values: Array) -> Array:
    """Which tracks settle on something other than 0."""
    arithmetic, size = scope.arithmetic, scope.arithmetic.magnitude
    first, second, last = values
    faint = arithmetic.number(Fraction(1, 2 ** (arithmetic.bits // 2)))  # as is left where a track just misses a zero
    close = arithmetic.sign(size(second - last) * 2**24 + faint - least(scope, last)) < 0
    rounding = size(last) * arithmetic.number(Fraction(1, 2**100))
    return np.asarray(close & (arithmetic.sign(least(scope, second - last) * 16 - size(first - last) - rounding) < 0))


def _closing(scope: Scope, values: Array, bits: int, blur: Array | int = 0) -> Estimate:
    """Good if the tracks close in on one value, and on each other. Gaps of 2^-`bits` or of `blur` are noise."""
    arithmetic, size = scope.arithmetic, scope.arithmetic.magnitude
    value = values[-1, 0]
    before, *later = (largest(size(rung - value)) for rung in values)
    after, rounding = largest(np.stack(later)), (size(value) + 1) * arithmetic.number(Fraction(1, 2**bits)) + 16 * blur
    ripple = 2 * largest(least(scope, values[-1] - value)) - largest(size(values[-2] - values[-2, 0]))
    calm = arithmetic.sign(ripple if arithmetic.rigorous else ripple - rounding) <= 0
    if arithmetic.rigorous:
        calm &= ~persists(scope, values[:, 1:] - values[:, :-1]).any(0)
    return Estimate(calm & (arithmetic.sign(after * 16 - before - rounding) <= 0), value, 8 * after)


def _defined(scope: Scope, parts: list[Array], near: list[Array]) -> list[Array]:
    """The values of the sides, with one of the other side in place of a side on which `near` has none."""
    outside = (unknown(scope, side).all((0, 1)) for side in near)
    return [np.where(gone, other[:, :1], side) for gone, side, other in zip(outside, parts, parts[::-1], strict=True)]


def far_sides(item: t.Limit, scope: Scope, near: list[Array]) -> list[Array]:
    """As `sides`, at astronomical scales; none if the body cannot be trusted there."""
    if not scope.arithmetic.rigorous or not is_elementary(item.body):
        return []
    return _defined(scope, sides(item, scope, approach.FAR), near)


def soars(item: t.Limit, scope: Scope, direction: int) -> Array:
    """Whether some entry of the body is still growing at astronomical scales."""
    if not scope.arithmetic.rigorous or not is_elementary(item.body) or counts_terms(item.variable, item.body):
        return np.zeros((), bool)
    first, _, last = approach.follow(item, scope, direction, approach.tracks(item, scope, direction, approach.FAR))
    gain = least(scope, last) - largest(scope.arithmetic.magnitude(first)) * 1.25
    return np.asarray((scope.arithmetic.sign(gain) > 0).any((0, -2, -1)))


def _outruns(item: t.Limit) -> bool:
    """Whether the variable is compared with the index of a series, and so moves terms past where that is followed."""
    for series in filter(is_series, t.walk(item.body)) if infinity(item.point) else ():
        assert isinstance(series, t.Reduce)
        for part in (part for part in t.walk(series) if isinstance(part, t.Add | t.Relation)):
            uses = {(item.variable in x.free, series.variable in x.free) for x in part.children}
            if {(True, False), (False, True)} <= uses:
                return True
    return False


def limit(item: t.Limit, scope: Scope) -> Array:
    arithmetic = scope.arithmetic
    if item.variable.shape != item.point.shape or not item.point.is_scalar:
        raise Unevaluable("a limit is taken in an array")
    if infinity(item.point) and counts_terms(item.variable, item.body):
        return settle(scope, *sequence(item, scope))
    if item.variable.field == "integer" and not infinity(item.point):
        raise Unevaluable("an integer tends to a finite point")
    if _outruns(item):
        raise Unevaluable("a series is not followed as far as the variable of the limit around it")
    near = sides(item, scope, approach.ladder(item, scope))
    bits = min(arithmetic.bits // 2, 60)
    if is_elementary(item.body):
        good, value, error = _closing(scope, in_domain(scope, together(near)), bits)
    else:  # a track without values may be one on which the method failed, and the others carry its error
        values = together(_defined(scope, near, near))
        good, value, error = _closing(scope, values, bits, 2 * largest(largest(arithmetic.magnitude(values - values))))
    if far := far_sides(item, scope, near):  # they show what is slow, and what a large constant puts off
        values = together(far)
        further = _closing(scope, values, arithmetic.bits // 2)
        clash = good & (arithmetic.sign(least(scope, values[-1] - value) - MARGIN * error) > 0).any(0)
        better = further.good & ~(good & (arithmetic.sign(further.error - error) > 0))
        value, error = np.where(better, further.value, value), np.where(better, further.error, error)
        good = (good | better) & ~clash & ~persists(scope, values[:, 1:] - values[:, :-1]).any(0)
    return scope.converged(good, value, error)

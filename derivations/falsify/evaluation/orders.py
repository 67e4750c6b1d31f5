"""O(), o() and approximations: the trend of the remainder over its order, as the variable nears its limit.

The ratio is read on one ladder of sizes after another, until one shows enough to settle the claim.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Literal, NamedTuple

import numpy as np

from derivations import terms as t
from derivations.falsify.arithmetic import Array
from derivations.falsify.evaluation import approach, limits, long_sums, trends
from derivations.falsify.evaluation.scope import Scope
from derivations.falsify.evaluation.trends import Trend
from derivations.falsify.outcomes import TooLarge
from derivations.falsify.survey import infinity, is_series

Judge = Callable[[t.Claim, Scope], Array]
NUDGE = 2**-6  # how far the other names move, to find the size that a term has for generic values
_BOUNDED = {"grows": 1.0, "steady": -1.0, "falls": -1.0, "bounded": -1.0}
_VANISHING = {"grows": 1.0, "steady": 1.0, "falls": -1.0}


class Ladder(NamedTuple):
    scales: approach.Ladder
    tracks: Literal["all", "few", "one", "apart"]  # a series is followed further if its rungs are taken apart
    readers: tuple[Callable[[Array, Array], Trend], ...]
    effort: int = 0  # how much finer its quadrature is
    spare: bool = False  # it is only for when the one before is too large


def _ladders(claim: t.BigO) -> Iterator[Ladder]:
    variable, parts = claim.variable, list(t.walk(claim))
    waves = any(variable in wave.free for side in claim.children for wave in approach.waves(side))
    signs = any(isinstance(part, t.Pow) and variable in part.exponent.free for part in parts)
    tracks: Literal["few", "one"] = "few" if waves or signs or limits.has_steps(claim.left) else "one"
    if limits.counts_terms(variable, claim):
        sums = [part for part in parts if isinstance(part, t.Reduce) and limits.counts_terms(variable, part)]
        smooth = bool(sums) and all(map(long_sums.is_smooth, sums))
        squares = (x for part in sums for x in t.walk(part.upper) if isinstance(x, t.Pow) and variable in x.base.free)
        if smooth:
            yield Ladder((6, 12, 24) if list(squares) else (10, 20, 40), "one", (trends.far,))
        yield Ladder((4, 5, 6, 7, 8), tracks if smooth else "few", (trends.near, trends.at_most))
        yield Ladder((2, 3, 4, 5, 6), "few", (trends.near,), spare=True)  # for sums within sums
        return
    kinds = {type(part) for part in parts if _truncates(part, variable)}
    if kinds & {t.Expectation, t.Draw} and not infinity(claim.target):
        yield Ladder((2, 3, 4, 5, 6), tracks, (trends.near,), effort=1)
    if t.Reduce in kinds and not infinity(claim.target) and claim.target != t.ZERO:  # where it stops converging
        yield Ladder((5, 6, 7, 8), "apart", (trends.near,))
    if kinds:
        yield Ladder((3, 4, 5, 6, 7, 8, 9, 10), tracks, (trends.near,))
        yield Ladder((4, 8, 16, 32), tracks, (trends.far,))
    else:
        scales = (3, 6, 12, 24, 48) if variable.field == "integer" else (4, 8, 16, 32, 64)
        yield Ladder(scales, "all", (trends.far, *[trends.wavering] * waves))
        if not waves:
            yield Ladder((32, 64, 128, 256), tracks, (trends.far,))
    yield Ladder((1, 2, 3, 4, 5, 6, 7), tracks, (trends.near, *[trends.at_most] * _is_exponential(claim)))


def _truncates(part: t.Node, variable: t.Name) -> bool:
    """Whether its method is accurate only at modest sizes."""
    estimated = isinstance(part, t.Integral | t.Expectation | t.Draw | t.Covariance) or is_series(part)
    return estimated and variable in part.free


def _is_exponential(claim: t.BigO) -> bool:
    """Whether the order may be so small that the remainder is lost in rounding further out."""
    powers = (item for item in t.walk(claim.order) if isinstance(item, t.Apply) and item.function == "exp")
    return bool(infinity(claim.target)) and any(claim.variable in item.free for item in powers)


def _logarithms(scope: Scope, values: Array) -> Array:
    """Bounds on the binary logarithm of the largest entry, lower and then upper."""
    arithmetic = scope.arithmetic
    middle, upper = arithmetic.magnitude(arithmetic.midpoint(values)), arithmetic.magnitude(values)
    lower = np.where(arithmetic.sign(upper * 8 - middle * 9) < 0, middle * 2 - upper, upper * 0)
    floor = arithmetic.number(Fraction(2) ** int(trends.FLOOR))
    logs = [arithmetic.floats(arithmetic.apply("log", x + floor)).real.max((-2, -1)) for x in (lower, upper)]
    return np.asarray(np.stack(logs) / math.log(2))


def _nudged(claim: t.BigO, scope: Scope) -> list[Scope]:
    """The scope with the order's other real names moved a little, one way and then the other."""
    names = [
        name
        for name in t.free_names(claim.order, claim.target)
        if name is not claim.variable and name.field != "integer"
    ]
    values = {name: x for name in names if isinstance(x := scope.values.get(name), np.ndarray)}
    random = np.random.default_rng(0)
    steps = {name: scope.arithmetic.cast(random.uniform(1, 2, x.shape[-2:]) * NUDGE) for name, x in values.items()}
    cast = scope.arithmetic.cast
    return [scope.bind({name: cast(x) + way * steps[name] for name, x in values.items()}) for way in (1, -1) if values]


@lru_cache(maxsize=256)
def _sizes(claim: t.BigO) -> list[t.Term]:
    orders = (order if order.is_scalar else t.Norm(order) for order in claim.orders)
    return list(dict.fromkeys(x if claim.kind != "≈" or claim.variable in x.free else t.ONE for x in orders))


def _ratios(claim: t.BigO, scope: Scope, others: list[Scope], count: int) -> Array:
    """The `_logarithms` of the remainder over the least of its orders, at the `count` points of the latest axis."""
    gap, arithmetic = scope.of(claim.left) - scope.of(claim.right), scope.arithmetic
    found = []

    def over(order: Array) -> Array:
        return _logarithms(scope, np.broadcast_to(x := arithmetic.divide(gap, order), _full(scope, count, x)))

    for size in _sizes(claim):
        ratio = over(order := scope.of(size))
        if others and len(size.free) > 1:
            ratio = np.fmin(ratio, np.fmax(*(over(other.of(size)) for other in others)))
        absent = (arithmetic.sign(arithmetic.magnitude(order)) == 0)[..., 0, 0] & (size != claim.order)
        found.append(np.where(absent & np.isnan(ratio), trends.FLOOR, ratio))
    return np.asarray(reduce(np.maximum, found))


def _full(scope: Scope, count: int, value: Array) -> tuple[int, ...]:
    return np.broadcast_shapes((count, *(1,) * (scope.depth + 1)), value.shape)


def _climbed(claim: t.BigO, ratio: t.Limit, scope: Scope, direction: int, ladder: Ladder, judge: Judge) -> Array:
    """The bounds on the ratio at each rung, over the tracks that meet the hypotheses."""
    if ladder.tracks == "apart":
        rungs = (ladder._replace(scales=(n,), tracks="one") for n in ladder.scales)
        return np.concatenate([_climbed(claim, ratio, scope, direction, each, judge) for each in rungs], 1)
    if ladder.tracks == "all":
        sizes = approach.tracks(ratio, scope, direction, ladder.scales)
    else:
        sizes = approach.few_tracks(scope, ladder.scales)[:, : 3 if ladder.tracks == "few" else 1]
    scopes = [scope, *(_nudged(claim, scope) if claim.kind == "≈" else ())]
    inner, *others = (approach.entered(ratio, each, direction, sizes) for each in scopes)
    count, met = sizes.shape[0] * sizes.shape[1], np.ones((), bool)
    for hypothesis in (each for each in scope.run.hypotheses if claim.variable in each.free):
        met = met & (judge(hypothesis, inner) < 0)
    logs = _ratios(claim, inner, others, count) if met.any() else np.zeros((2, count, *(1,) * scope.depth))
    logs = np.stack([np.where(met, x, np.nan) for x in logs])
    return np.asarray(logs.reshape((2, *sizes.shape[:2], *logs.shape[2:])).max(2))


def _read(claim: t.BigO, ladder: Ladder, bounds: Array) -> Array:
    """The excess that one ladder shows, at each sample."""
    verdicts, found = _BOUNDED if claim.kind == "O" else _VANISHING, np.full(bounds.shape[2:], np.nan)
    for place in np.ndindex(found.shape):
        seen = (reader(*bounds[(..., *place)]) for reader in ladder.readers)
        found[place] = next((verdicts[trend] for trend in seen if trend in verdicts), np.nan)
    return found


def _from(claim: t.BigO, ratio: t.Limit, scope: Scope, direction: int, judge: Judge) -> tuple[Array, Array]:
    """The excess from one direction, and whether the ratio has a value there."""
    result, defined = np.array(np.nan), np.zeros((), bool)
    refusal: TooLarge | None = None
    for ladder in _ladders(claim):
        if ladder.spare and not refusal:
            continue
        scope.run.effort += ladder.effort
        try:
            bounds, refusal = _climbed(claim, ratio, scope, direction, ladder, judge), None
        except TooLarge as error:
            refusal = TooLarge(str(error))
            continue
        finally:
            scope.run.effort -= ladder.effort
        result = np.where(np.isnan(result), _read(claim, ladder, bounds), result)
        defined = defined | ~np.isnan(bounds[1, -1])
        if not np.isnan(result).any():
            break
    if refusal and not defined.any():
        raise refusal
    if (result < 0).any():
        result = np.where((result < 0) & limits.soars(ratio, scope, direction), np.nan, result)
    return result, defined


def excess(claim: t.BigO, scope: Scope, judge: Judge) -> Array:
    """A side from which the ratio has no values says nothing."""
    order = claim.order if claim.order.is_scalar else t.Norm(claim.order)
    ratio = t.Limit(claim.variable, claim.target, (claim.left - claim.right) / order, claim.side)
    sides = [_from(claim, ratio, scope, direction, judge) for direction in approach.directions(ratio)]
    unsure = reduce(np.logical_or, (np.isnan(result) & defined for result, defined in sides))
    scope.run.meter.unsure |= bool(unsure.any())
    worst = reduce(np.fmax, (result for result, _ in sides))
    return np.where(unsure & ~(worst > 0), np.nan, worst)

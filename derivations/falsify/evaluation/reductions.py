"""Sums, products, maxima and minima over integers, and the terms that choose by a condition."""

import math
import operator
from functools import lru_cache, reduce
from itertools import product

import numpy as np

from derivations.falsify.arithmetic import Array
from derivations.falsify.evaluation import long_sums
from derivations.falsify.evaluation.algebra import extreme
from derivations.falsify.evaluation.limits import LENGTH, has_steps, places, residues, settle
from derivations.falsify.evaluation.names import Table, bounds, spans
from derivations.falsify.evaluation.scope import Scope, padded
from derivations.falsify.evaluation.truth import condition
from derivations.falsify.outcomes import Unevaluable
from derivations.falsify.survey import infinity
from derivations.falsify.written import constants
from derivations.terms import ONE, ZERO, Cases, Enumerate, Indicator, Reduce, walk


def _terms(item: Reduce, scope: Scope, index: Array, *ends: float) -> tuple[Array, Array]:
    """The body at each index along the first axis, and whether it counts. A NaN index is padding."""
    inner = scope.deeper(len(index))
    inner.values[item.variable] = scope.counter(index, *ends)
    counted = ~np.isnan(index)
    if item.where is None:
        return scope.along(inner.of(item.body), len(index)), counted
    chosen = condition(item.where, inner)
    values = inner.only(~np.isnan(chosen), inner.of(item.body))
    return scope.along(values, len(index)), counted & (chosen != 0)


def _neutral(item: Reduce, scope: Scope) -> Array:
    shape = scope.shape(item.shape)
    if item.operation == "product":
        return scope.arithmetic.cast(np.eye(shape[0]))
    return scope.filled(0 if item.operation == "sum" else math.nan, shape)


@lru_cache(maxsize=1024)
def _largest_constant(item: Reduce) -> float:
    return max(constants(walk(item)), default=0)


def _series(item: Reduce, scope: Scope) -> Array:
    """A sum or a product with an infinite end."""
    if item.operation in ("max", "min") or (item.operation == "product" and not item.body.is_scalar):
        raise Unevaluable("a maximum, a minimum or a product of matrices has infinitely many terms")
    add = item.operation == "sum"
    if infinity(item.lower) > 0 or infinity(item.upper) < 0:
        return _neutral(item, scope)
    if infinity(item.lower) and infinity(item.upper):
        below, above = _series(item.having(upper=ZERO), scope), _series(item.having(lower=ONE), scope)
        both: Array = below + above if add else below * above
        return both
    end, direction = (item.upper, -1) if infinity(item.lower) else (item.lower, 1)
    start = scope.whole(end)[..., None, None]
    if scope.arithmetic.rigorous and direction > 0 and (start > long_sums.LATE).any() and long_sums.is_smooth(item):
        late = scope.only(start > 0, long_sums.tail(item, scope, start))
        if not np.isnan(scope.arithmetic.floats(late)).any():
            return late
    longer = scope.arithmetic.rigorous and scope.width * math.prod(scope.shape(item.shape)) == 1
    lengths, reach = (LENGTH, 32 * LENGTH)[: 1 + longer], 2 * _largest_constant(item)
    if reach > lengths[-1] and has_steps(item):  # they may come after the last term that is seen
        return scope.converged(np.False_, _neutral(item, scope), scope.filled(0))
    for length in lengths[-1:] if reach > LENGTH else lengths:
        steps = np.arange(float(length)).reshape(-1, *(1,) * (scope.depth + 2))
        values, counted = _terms(item, scope, start + direction * steps)
        partial = (np.cumsum if add else np.cumprod)(np.where(counted, values, _neutral(item, scope)), 0)
        at = places(length, residues(item.variable, item))
        result = settle(scope, partial[at - 1], at)
        if not np.isnan(scope.arithmetic.floats(result)).all():
            break
    return scope.only(~np.isnan(start), result)


def reduction(item: Reduce, scope: Scope) -> Array:
    if infinity(item.lower) or infinity(item.upper):
        return _series(item, scope)
    lower, upper = scope.whole(item.lower)[..., None, None], scope.whole(item.upper)[..., None, None]
    extent = upper - lower
    longest = extent.item() if extent.size == 1 else np.fmax.reduce(extent, None)
    length = int(min(longest, 2**62)) + 1 if longest >= 0 else 0
    if length <= 0:
        return scope.only(~np.isnan(extent), _neutral(item, scope))
    if length > long_sums.LONG and scope.arithmetic.rigorous and long_sums.is_smooth(item):
        return long_sums.total(item, scope, lower, upper)
    scope.deeper(length)
    index = lower + np.arange(float(length)).reshape(-1, *(1,) * (scope.depth + 2))
    ragged = extent.size > 1 and not (extent == length - 1).all()
    ends = (lower.item(), upper.item()) if extent.size == 1 else ()
    values, counted = _terms(item, scope, np.where(index <= upper, index, np.nan) if ragged else index, *ends)
    if item.operation in ("max", "min"):
        values, counted = np.broadcast_arrays(values, padded(counted, values.ndim))
        first = np.take_along_axis(values, counted.argmax(0)[None], 0)
        return scope.only(counted.any(0), extreme(scope, item.operation, np.where(counted, values, first)))
    if ragged or item.where is not None:
        values = np.where(counted, values, _neutral(item, scope))
    if item.operation == "sum":
        result: Array = values.sum(0)
    else:
        result = values.prod(0) if values.shape[-1] == 1 else reduce(operator.matmul, values)
    return scope.only(~np.isnan(extent), result) if ragged else result


def enumeration(item: Enumerate, scope: Scope) -> Array:
    name, arithmetic = item.variable, scope.arithmetic
    assert name.within
    [span], (least, most) = spans(scope, name), map(int, bounds(scope, name.within))
    lower, upper = (scope.whole(end)[..., None] for end in (item.lower, item.upper))
    summed = (lower <= np.array(span)) & (np.array(span) <= upper)  # the members are on the last axis
    anywhere = summed.reshape(-1, len(span)).any(0)
    counts = np.where(anywhere, most - least + 1, 1).tolist()
    inner = scope.deeper(math.prod(counts))
    inner.deeper(len(span) // 8)  # refuses a long sequence, which each point would hold whole
    digits = np.array(list(product(*map(range, counts)))).reshape(-1, *(1,) * scope.depth, len(span))
    old = scope.values.get(name)
    kept = arithmetic.whole(arithmetic.cast(old.members))[..., 0, 0] if isinstance(old, Table) else math.nan
    inner.values[name] = Table(np.where(summed, digits + least, kept)[..., None, None] * 1.0, [span], periodic=False)
    counted = (summed | (digits == 0)).all(-1)[..., None, None]
    total = np.where(counted, scope.along(inner.of(item.body), len(digits)), scope.filled(0)).sum(0)
    return scope.only(((lower > upper) | ((lower >= span.start) & (upper < span.stop)))[..., None], total)


def indicator(item: Indicator, scope: Scope) -> Array:
    return scope.arithmetic.cast(condition(item.condition, scope))


def cases(item: Cases, scope: Scope) -> Array:
    result = scope.filled(math.nan) if item.otherwise is None else scope.of(item.otherwise)
    for claim, value in reversed(item.branches):
        chosen = condition(claim, scope)
        result = scope.only(~np.isnan(chosen), np.where(chosen == 1, scope.of(value), result))
    return result

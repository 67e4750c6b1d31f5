"""Sums and products with too many terms to visit, whose terms are smooth in the index.

The terms near each end are added one by one. Between them the sum is an integral with Gregory's corrections, taken on a
logarithmic scale from each end. A second, coarser rule estimates the error, and where it is large the value is unknown.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache, lru_cache

import numpy as np
from flint import arb

from derivations import terms as t
from derivations.falsify.arithmetic import Array
from derivations.falsify.evaluation import approach
from derivations.falsify.evaluation.limits import has_steps, is_elementary, numbers
from derivations.falsify.evaluation.scope import Scope

Spread = Callable[[Array], tuple[Array, Array]]  # from (0, 1) to distances from an end, and the slope of that map
LONG = 2**30  # terms
LATE = 2**9  # the first index of a series that its partial sums cannot be extrapolated from
DIRECT = 40  # terms at each end
DIFFERENCES = (20, 17)  # in the corrections of the fine rule, and of the coarse one
NODES = (18, 14)  # of each panel
PANELS = 6


@lru_cache(maxsize=256)
def is_smooth(item: t.Reduce) -> bool:
    """Whether its terms have values between the integers, and those follow the same trend."""
    if item.operation not in ("sum", "product") or item.where is not None or not item.is_scalar:
        return False
    places = (x for part in t.walk(item.body) if isinstance(part, t.Use | t.Entry | t.Reduce) for x in _counters(part))
    waves = any(item.variable in wave.free for wave in approach.waves(item.body))
    plain = is_elementary(item.body) and not has_steps(item.body)
    return plain and not waves and item.variable not in t.free_names(*places)


def _counters(part: t.Use | t.Entry | t.Reduce) -> tuple[t.Term, ...]:
    if isinstance(part, t.Use):
        return part.indices if part.name.body is None else ()
    return (part.row, part.column) if isinstance(part, t.Entry) else (part.lower, part.upper)


@cache
def _end_weights(differences: int) -> list[Fraction]:
    """What the terms from an end count for, if the integral starts `DIRECT` terms in."""
    gregory = [Fraction(1)]  # the coefficients of x / log(1 + x)
    for n in range(1, differences + 2):
        gregory.append(-sum((gregory[n - k] * Fraction((-1) ** k, k + 1) for k in range(1, n + 1)), Fraction(0)))
    orders = range(differences + 1)
    corrections = (
        sum((gregory[m + 1] * (-1) ** (m + j) * math.comb(m, j) for m in orders), Fraction(0))
        for j in range(max(DIFFERENCES) + 1)
    )
    return [*[Fraction(1)] * DIRECT, *corrections]


@lru_cache(maxsize=16)
def _legendre(count: int, bits: int) -> tuple[Array, Array]:
    """Nodes and weights on (0, 1). The precision is the caller's, and `bits` only keys the cache."""
    roots = [arb.legendre_p_root(count, k, weight=True) for k in range(count)]
    nodes = [(panel + (x + 1) / 2) / PANELS for panel in range(PANELS) for x, _ in roots]
    return np.array(nodes), np.array([w / (2 * PANELS) for _, w in roots] * PANELS)


def _summed(item: t.Reduce, scope: Scope, ends: list[tuple[Array, int]], spread: Spread) -> Array:
    """Over the terms that lie inwards from each end, in its direction, as far as the `spread` reaches."""
    arithmetic, size = scope.arithmetic, scope.arithmetic.magnitude
    body = item.body if item.operation == "sum" else t.Apply("log", (item.body,))

    def terms(distances: Array) -> Array:
        inner = (scope.deeper(len(distances)).bind({item.variable: end + way * distances}) for end, way in ends)
        return np.asarray(sum(scope.along(each.of(body), len(distances)) for each in inner))

    outer, estimates = terms(scope.axis(np.arange(DIRECT + max(DIFFERENCES) + 1.0))), []
    for differences, count in zip(DIFFERENCES, NODES, strict=True):
        nodes, weights = map(scope.axis, _legendre(count, arithmetic.bits))
        distances, slopes = spread(nodes)
        middle = (terms(distances) * slopes * weights).sum(0)
        estimates.append(middle + (outer * numbers(scope, _end_weights(differences))).sum(0))
    value, error = estimates[0], size(estimates[0] - estimates[1])
    value = scope.converged(arithmetic.sign(error * 2**24 - size(value)) <= 0, value, error)
    return value if item.operation == "sum" else arithmetic.apply("exp", value)


def total(item: t.Reduce, scope: Scope, lower: Array, upper: Array) -> Array:
    arithmetic = scope.arithmetic
    first, last = arithmetic.cast(lower), arithmetic.cast(upper)
    span = arithmetic.apply("log", (last - first) / (2 * DIRECT))

    def spread(nodes: Array) -> tuple[Array, Array]:
        distances = DIRECT * arithmetic.apply("exp", nodes * span)
        return distances, distances * span

    usable = (upper - lower > 4 * DIRECT) & (np.maximum(abs(lower), abs(upper)) < 2**53)
    return scope.only(usable, _summed(item, scope, [(first, 1), (last, -1)], spread))


def tail(item: t.Reduce, scope: Scope, lower: Array) -> Array:
    """A series that starts far out, and whose terms fall like a whole or a half power."""
    first = scope.arithmetic.cast(lower)
    start = first + DIRECT
    return _summed(item, scope, [(first, 1)], lambda u: (start / (u * u) - first, 2 * start / (u * u * u)))

"""Limits, and the growth of a remainder. A sequence that does not plainly settle has an unknown limit."""

import math
from fractions import Fraction
from functools import cache

import numpy as np

from derivations.falsify.arithmetic import Array
from derivations.falsify.evaluation.scope import Scope
from derivations.falsify.outcomes import Unevaluable
from derivations.falsify.survey import infinity
from derivations.terms import Limit, Name, Node, Reduce, Use, free_names, walk

LENGTH = 240
STRIDE = 12  # so that terms which repeat every 2, 3, 4 or 6 places look smooth


def places(length: int) -> list[int]:
    """Where `settle` reads a sequence whose length is a multiple of `LENGTH`."""
    stride = length // LENGTH * STRIDE
    return [*range(stride, length + 1, stride), length - 1, length - 2, length // 2 - 1, length // 2 - 2]


def numbers(scope: Scope, values: list[Fraction]) -> Array:
    """Exact numbers along the next batch axis."""
    return scope.axis(np.stack([scope.arithmetic.number(value) for value in values]))


@cache
def _richardson(counts: range) -> list[Fraction]:
    """The weights that extrapolate a polynomial in 1/n, known at these multiples of the stride, to 0."""
    weights = {n: math.prod((Fraction(n, n - m) for m in counts if m != n), start=Fraction(1)) for n in counts}
    return [weights.get(n, Fraction(0)) for n in range(1, LENGTH // STRIDE + 1)]


def settle(scope: Scope, sequence: Array) -> Array:
    """The limit of a sequence that is known at its `places`, along the first axis."""
    arithmetic = scope.arithmetic
    size, count = arithmetic.magnitude, LENGTH // STRIDE
    regular, last = sequence[:count], sequence[count - 1]
    moves = size(arithmetic.midpoint(regular[1:] - regular[:-1]))
    late = size(arithmetic.midpoint(sequence[count : count + 2] - last)).sum(0)
    early = size(arithmetic.midpoint(sequence[count + 2 :] - regular[count // 2 - 1])).sum(0)
    noise = size(regular).sum(0) * arithmetic.number(Fraction(1, 2 ** (arithmetic.bits - 4)))
    rest = moves[count // 2 - 1 :].sum(0) + late
    fast = arithmetic.sign(rest * 8 - moves[count // 4 - 1 : count // 2 - 1].sum(0) - noise) <= 0

    pair = (range(6, 21), range(7, 19)) if arithmetic.rigorous else (range(8, 21, 2), range(9, 20, 2))
    best, second = ((regular * numbers(scope, _richardson(counts))).sum(0) for counts in pair)
    error = 16 * size(best - second)
    smooth = (arithmetic.sign(late * 4 - early * 3 - noise) <= 0) & (arithmetic.sign(error * 2**14 - rest) < 0)
    return scope.converged(fast | smooth, np.where(smooth, best, last), np.where(smooth, error, rest))


def counts_terms(variable: Name, body: Node) -> bool:
    """Whether the work of evaluating `body` grows with the variable."""
    parts = list(walk(body))
    counters = [end for part in parts if isinstance(part, Reduce) for end in (part.lower, part.upper)]
    counters += [index for part in parts if isinstance(part, Use) and part.name.body is None for index in part.indices]
    return variable in free_names(*counters)


def _at(item: Limit, scope: Scope, points: Array) -> Array:
    inner = scope.deeper(len(points))
    inner.values[item.variable] = points
    return scope.along(inner.of(item.body), len(points))


def limit(item: Limit, scope: Scope) -> Array:
    arithmetic, far = scope.arithmetic, infinity(item.point)
    if item.variable.shape != item.point.shape or not item.point.is_scalar:
        raise Unevaluable("a limit is taken in an array")
    if far and counts_terms(item.variable, item.body):
        return settle(scope, _at(item, scope, scope.axis(far * np.array(places(LENGTH), float))))
    integer = item.variable.field == "integer"
    if integer and not far:
        raise Unevaluable("an integer tends to a finite point")
    scales = (6, 14, 17) if not arithmetic.rigorous else (20, 40, 51) if integer else (30, 70, 110)
    sizes = [Fraction(size) for n in scales for size in (2**n, 2**n * 5 // 7 | 1)]
    if far:
        approaches = [numbers(scope, [far * size for size in sizes])]
    else:
        signs = {"+": (1,), "-": (-1,), "": (1, -1)}[item.side]
        approaches = [scope.of(item.point) + numbers(scope, [sign / size for size in sizes]) for sign in signs]
    sides = [_at(item, scope, points) for points in approaches]
    defined = [~np.isnan(arithmetic.sign(arithmetic.magnitude(side))).all(0) for side in sides]
    both = np.stack([np.where(defined[0], sides[0], sides[-1]), np.where(defined[-1], sides[-1], sides[0])])
    value = both[0, -2]
    gaps = arithmetic.magnitude(both - value).sum(0)
    before, after = gaps[:2].sum(0), gaps[2:].sum(0)
    rounding = (arithmetic.magnitude(value) + 1) * 2.0 ** -min(arithmetic.bits // 2, 60)
    return scope.converged(arithmetic.sign(after * 16 - before - rounding) <= 0, value, 4 * after)

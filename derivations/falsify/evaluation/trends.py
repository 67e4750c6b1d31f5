"""Where a positive sequence is heading, from bounds on its binary logarithm at the rungs of a ladder.

A trend is named only if the last rungs all show it, and it is not wearing off. A hump is no trend.
"""

from typing import Literal, TypeAlias

import numpy as np

from derivations.falsify.arithmetic import Array

# A steady sequence keeps away from both 0 and infinity. A bounded one may or may not.
Trend: TypeAlias = Literal["grows", "steady", "falls", "bounded", ""]
FLOOR = -200.0  # what is smaller counts as this
NEGLIGIBLE, HUGE = -50.0, 50.0


def far(lower: Array, upper: Array) -> Trend:
    """On a ladder whose sizes are each the square of the last, so that a logarithm doubles at each rung."""
    if upper[-1] < FLOOR + 1 or (upper[-1] < NEGLIGIBLE and not lower[-1] > upper[-2] - 1):
        return "falls"
    rises, drops = (lower[1:] - upper[:-1])[-3:], (lower[:-1] - upper[1:])[-2:]
    if (rises > 0.4).all() and rises[-1] > (0.7 if (rises > 0.7).all() else 0.97) * rises[-2]:
        return "grows"
    if (rises > 0).all() and (rises < 1.1).all() and _gains_steadily(lower[-4:], upper[-4:]):
        return "grows"
    if upper[-1] > HUGE and upper[-1] < upper[-2] - 1:  # as at a pole, which later rungs only miss by more
        return ""
    if (drops > 0.4).all() and (drops[-1] > (0.85 if drops[-1] > 1.05 else 0.95) * drops[-2] or drops[-1] > 12):
        return "falls"
    moves = np.maximum(upper[1:] - lower[:-1], upper[:-1] - lower[1:])[-2:]
    if moves[-1] < 0.002 or (moves[-1] < 0.25 and moves[-1] < 0.66 * moves[-2] < 0.66):
        return "steady"
    slowing = moves[-1] < min(0.08, 0.95 * moves[-2])  # as where it nears a constant like 1/√(log n)
    return "bounded" if upper[-1] < upper[-2] + 0.02 or slowing else ""


def _gains_steadily(lower: Array, upper: Array) -> bool:
    """Whether each gain is as large as the last, or the same multiple of it, as for a constant plus a logarithm."""
    gains = np.diff(2 ** (upper - upper[-1]))
    factors = gains[1:] / gains[:-1]
    sharp = gains.min() > 1e-9 + 100 * (upper - lower).max()
    return bool(sharp and factors.min() > 0.95 and factors.max() < min(2.1, 1.1 * factors.min()))


def wavering(lower: Array, upper: Array) -> Trend:
    """For the peaks of a sequence that oscillates, which the tracks hit only roughly."""
    if upper[-3:].max() - lower[-3:].min() < 0.1:
        return "steady"
    return "bounded" if upper[-1] < min(np.fmax.reduce(upper[:-1]) + 0.3, HUGE) else ""


def _dies_away(first: float, second: float, last: float, blur: float) -> bool:
    """Whether three slopes shrink geometrically to 0. At the top of a hump they would be heading through it."""
    if abs(second) > 0.77 * abs(first) + blur or abs(last) > 0.77 * abs(second) + blur:
        return False
    return abs(last - second * second / first) < 0.15 * abs(last) + 0.001 if first else True


def near(lower: Array, upper: Array) -> Trend:
    """On a ladder whose sizes double. It shows powers, and is read only as far as rounding leaves it sharp."""
    sharp = upper - lower < 0.01
    end = max((n + 1 for n in range(3, len(sharp)) if sharp[n - 3 : n + 1].all()), default=0)
    if not end:
        return "falls" if (upper[-4:] < -16).all() or (upper[:4] < NEGLIGIBLE).all() else ""
    first, second, last = np.diff(upper[end - 4 : end])
    blur = 2 * (upper - lower)[end - 4 : end].max() + 1e-9
    if max(abs(first), abs(second), abs(last)) < blur or (abs(last) < 0.1 and _dies_away(first, second, last, blur)):
        return "steady" if upper[end - 1] > FLOOR + 1 else "falls"
    settling = abs(last - second) < min(0.77 * abs(second - first), 0.07 * abs(last)) + blur
    quickening = last / second > 1.5 and second / first > 1.5 and abs(last) > 4
    if abs(last) > 0.2 and (settling or quickening):
        return "grows" if last > 0 else "falls"
    return ""


def at_most(lower: Array, upper: Array) -> Trend:
    """The little that a short ladder shows of a sequence that is not smooth, or whose slope has not settled."""
    known = upper[: max((n + 1 for n in range(len(upper)) if lower[n] > FLOOR + 1 or upper[n] < 0), default=0)]
    if len(known) < 4:
        return ""
    rises = (lower[1:] - upper[:-1])[: len(known) - 1][-3:]
    if (rises > 0.3).all() and rises.min() > 0.8 * rises.max():
        return "grows"
    if known[-2:].max() < known[-4:-2].max() - 1.5:
        return "falls"
    return "bounded" if known[-1] < np.fmax.reduce(known[:-1]) + 0.05 else ""

"""O(), o() and approximations, from the ratio at three sizes. Where those show no clear trend, it raises `Unknown`."""

import math

from flint import acb
from soundness.oracle.numbers import Undefined, Unknown, size

LONG, SHORT = (2**6, 2**12, 2**18), (8, 16, 32)  # the second is for factorials and sums, and shows only powers


def _ratio(world, gap, order):
    scale = max(abs(x) for x in order.flat)
    if not scale > 0 or (world.noise > 1e-8 and size(gap) < world.noise):
        raise Unknown
    return size(gap / scale)


def _is_within(ratios, long, little):
    """Whether the ratios are bounded, or tend to 0 if `little`."""
    first, second, last = ratios
    if last < 1e-12:
        return True
    if min(first, second) < 1e-12:
        raise Unknown
    slowest, fastest = sorted((second / first, last / second))
    if slowest > (1.4 if long else 1.9) and (not long or last / second > 0.7 * second / first):
        return False
    if fastest < 0.8:
        return True
    if 0.98 < slowest <= fastest < 1.02 or (long and 0.999 < last / second < 1.001):
        return not little
    raise Unknown


def holds(world, claim, at, point):
    """`at` gives a term as a function of the variable, and `point` is a number or an infinite float."""
    gap, verdicts = at(claim.left - claim.right), []
    for way in (
        [math.copysign(1, point)] if isinstance(point, float) else {"+": [1], "-": [-1], "": [1, -1]}[claim.side]
    ):

        def side(sizes, way=way):
            places = [acb(n * way) if isinstance(point, float) else point + acb(way) / n for n in sizes]
            gaps = [*map(gap, places)]
            found = [
                [_ratio(world, a, at(order)(x)) for a, x in zip(gaps, places, strict=True)] for order in claim.orders
            ]
            return all([*(_is_within(ratios, sizes is LONG, claim.kind != "O") for ratios in found)])

        try:
            verdicts.append(side(LONG))
        except Undefined:
            continue
        except Unknown:
            if claim.variable.field != "integer":
                raise
            verdicts.append(side(SHORT))
    if not verdicts:
        raise Undefined
    return all(verdicts)

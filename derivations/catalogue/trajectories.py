"""A network in training as a smooth function of time, for the witnesses and the examples."""

from bisect import bisect_right
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.polynomial import chebyshev

from derivations.catalogue.library import SQUARED, Array, Loss, Network, gradient_flow, last

FLOW_TOLERANCE = 1e-6
STEP_ERROR = 1e-10
MOST_STEPS = 1000
_NODES = chebyshev.chebpts1(20)


def flow(
    network: Network, x: Array, y: Array, end: float, rate: float = 1.0, loss: Loss = SQUARED
) -> Callable[[float], Network]:
    """Gradient flow from time 0 to `end`, interpolated so that terms can differentiate and integrate along it."""
    times = (_NODES + 1) * end / 2
    path = gradient_flow(network, x, y, times, rate, end / 40, loss)
    series = chebyshev.chebfit(_NODES, [moment.theta for moment in path], len(_NODES) - 1)
    return cache(lambda time: network.at(chebyshev.chebvander(2 * time / end - 1, len(_NODES) - 1)[0] @ series))


def trajectory(network: Network, x: Array, y: Array, rate: float | Array = 1.0) -> Callable[[float], Network]:
    """Gradient flow at any time, early or late, followed as far as it is asked for. It is NaN once it has blown up."""

    def stepped(start: Network, span: float, steps: int = 1) -> Network:
        return last(gradient_flow(start, x, y, [span], rate, abs(span) / steps or 1))

    forwards, backwards = [(0.0, network, 0.01)], [(0.0, network, 0.01)]  # a time, the network, and the next step

    @cache
    def at(time: float) -> Network:
        knots, sign = (forwards, 1) if time >= 0 else (backwards, -1)
        while knots[-1][0] + knots[-1][2] < abs(time):
            now, here, span = knots[-1]
            there = stepped(here, sign * span)
            if np.abs(there.theta - here.theta).max() < 10 * STEP_ERROR * span:  # it has come to rest
                return here
            if len(knots) > MOST_STEPS or span < STEP_ERROR:
                return network.at(network.theta * np.nan)
            error = np.abs(there.theta - stepped(here, sign * span, 2).theta).max()
            if error < STEP_ERROR:
                knots.append((now + span, there, span * (1.5 if error < STEP_ERROR / 8 else 1)))
            else:
                knots[-1] = now, here, span / 2
        now, here, _ = knots[bisect_right(knots, abs(time), key=lambda knot: knot[0]) - 1]
        return stepped(here, time - sign * now)

    return at

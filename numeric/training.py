"""Three ways to go downhill, all on the full batch.

Each yields the network along the way and changes none that it was given or has yielded. `last` keeps only the end.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from math import ceil, sqrt

import numpy as np

from numeric.arrays import Array
from numeric.losses import SQUARED, Loss
from numeric.network import Network, backpropagate, forward


def gradient(network: Network, x: Array, y: Array, loss: Loss = SQUARED) -> Array:
    """∂loss/∂θ."""
    signals = forward(network, x)
    if y.shape[-2:] != signals.f.shape[-2:]:
        raise ValueError(f"the targets have shape {y.shape}, but the outputs have shape {signals.f.shape}")
    return backpropagate(network, signals, loss.slope(signals.f, y))


def gradient_descent(
    network: Network, x: Array, y: Array, rate: float | Array, steps: int, loss: Loss = SQUARED
) -> Iterator[Network]:
    """θ ← θ − η ∇loss. Yields the start, then the network after each step."""
    yield network
    for _ in range(steps):
        network = network.at(network.theta - rate * gradient(network, x, y, loss))
        yield network


def gradient_flow(
    network: Network,
    x: Array,
    y: Array,
    times: Iterable[float],
    rate: float | Array = 1.0,
    step: float = 0.01,
    loss: Loss = SQUARED,
) -> Iterator[Network]:
    """dθ/dt = −η ∇loss from t = 0, by fourth-order Runge-Kutta in steps of at most `step`. Yields it at each time."""

    def velocity(theta: Array) -> Array:
        return -rate * gradient(network.at(theta), x, y, loss)

    theta, now = network.theta, 0.0
    for time in times:
        steps = ceil(abs(time - now) / step)
        for _ in range(steps):
            dt = (time - now) / steps
            k1 = velocity(theta)
            k2 = velocity(theta + dt / 2 * k1)
            k3 = velocity(theta + dt / 2 * k2)
            k4 = velocity(theta + dt * k3)
            theta = theta + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
        now = time
        yield network.at(theta)


def adam(network: Network, x: Array, y: Array, rate: float, steps: int, loss: Loss = SQUARED) -> Iterator[Network]:
    """Step along the running mean of the gradient, divided by its running size. Yields the start, then each step."""
    beta1, beta2, epsilon = 0.9, 0.999, 1e-8
    mean: Array | float = 0.0
    square: Array | float = 0.0
    yield network
    for t in range(1, steps + 1):
        slope = gradient(network, x, y, loss)
        mean += (1 - beta1) * (slope - mean)
        square += (1 - beta2) * (slope * slope - square)
        # Both averages start from zero; dividing by 1 − βᵗ removes that bias.
        size = np.sqrt(square) / sqrt(1 - beta2**t) + epsilon
        network = network.at(network.theta - rate / (1 - beta1**t) * mean / size)
        yield network


def last(trajectory: Iterable[Network]) -> Network:
    return deque(trajectory, maxlen=1).pop()

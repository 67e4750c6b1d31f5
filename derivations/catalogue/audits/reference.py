"""The definitions that `numeric` is compared with. They run none of its code, and read a `Network` only as a record.

No derivative is written out here. Each is a complex step of a forward pass, which is exact to rounding.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from derivations.catalogue.library import Array, Network

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "linear": lambda h: h,
    "relu": lambda h: h * (h.real > 0),
    "softplus": lambda h: np.log(1 + np.exp(h)),
    "tanh": np.tanh,
}
# Each gives the loss of every sample.
LOSSES: dict[str, Callable[..., Array]] = {
    "squared": lambda f, y: np.square(f - y).sum(-1) / 2,
    "mean squared": lambda f, y: np.square(f - y).sum(-1) / y.shape[-2],
    "logistic": lambda f, y: np.log(1 + np.exp(-y * f)).sum(-1),
    "cross-entropy": lambda f, y: (np.log(np.exp(f).sum(-1)) - (y * f).sum(-1)) / y.shape[-2],
}


def derivative(function: Callable[[Array], Array], point: Array) -> Array:
    """Im f(x + iε) / ε along the point's last axis, which becomes the result's. Its other axes must not interact."""
    axis = np.arange(point.shape[-1])
    return np.stack([function(point + 1e-30j * (axis == entry)).imag / 1e-30 for entry in axis], axis=-1)


def slope(activation: str, h: Array) -> Array:
    return derivative(ACTIVATIONS[activation], h[..., None])[..., 0, 0]


def climb(network: Network, theta: Array, activity: Array, start: int = 0) -> list[Array]:
    """The pre-activations of every layer above `start`, given that layer's activities and the parameters."""
    fields, matrix_at, bias_at = [], 0, sum(below * above for below, above in pairwise(network.sizes))
    for l, (below, above) in enumerate(pairwise(network.sizes)):
        if l >= start:
            matrix = theta[..., matrix_at : matrix_at + above * below].reshape(*theta.shape[:-1], above, below)
            bias = theta[..., None, bias_at : bias_at + above] if network.biased else 0
            fields.append(network.scales[l] * np.einsum("...ij,...pj->...pi", matrix, activity) + bias)
            activity = ACTIVATIONS[network.activation.name](fields[-1])
        matrix_at, bias_at = matrix_at + above * below, bias_at + above
    return fields


def outputs(network: Network, theta: Array, activity: Array, start: int = 0) -> Array:
    return climb(network, theta, activity, start)[-1] / network.gamma


def accuracy(network: Network, x: Array, y: Array) -> Array:
    f = outputs(network, network.theta, x)
    return np.asarray(np.mean((f * y).sum(-1) == f.max(-1), axis=-1))


def jacobian(network: Network, x: Array) -> Array:
    """∂f/∂θ, (..., samples, outputs, parameters)."""
    return derivative(lambda theta: outputs(network, theta, x), network.theta)


def gradient(network: Network, x: Array, y: Array, loss: str = "squared") -> Array:
    return derivative(lambda theta: LOSSES[loss](outputs(network, theta, x), y).sum(-1), network.theta)


def tangent_kernel(now: Network, then: Network, x: Array) -> Array:
    """K = γ² ∇f·∇f, for one output."""
    return np.asarray(now.gamma**2 * np.einsum("...poi,...qoi->...pq", jacobian(now, x), jacobian(then, x)))


def ridge(features: Array, y: Array, penalty: float) -> Array:
    """‖Φw − y‖² + λ‖w‖² is a plain sum of squares, with one more row for each weight."""
    count = features.shape[1]
    rows = np.vstack([features, np.sqrt(penalty) * np.eye(count)])
    return np.asarray(np.linalg.lstsq(rows, np.pad(y, (0, count)))[0])

"""The feature, gradient and tangent kernels of an `ntk_network` with one output.

A kernel compares two networks, usually one network at two times of its training. Each inner product is divided by the
size of its own layer, which makes the edges Φ⁰ = x·x′/D and Gᴸ⁺¹ = 1 ordinary cases.
"""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from numeric.arrays import Array
from numeric.network import Network, backward, forward, jacobian


@dataclass(frozen=True, eq=False)
class Fields:
    """The signals of a network by layer, each of shape (..., samples, units) and of order 1 at any width."""

    h: dict[int, Array]  # l = 1..L+1: pre-activations
    phi: dict[int, Array]  # l = 0..L: activations, and φ⁰ = x
    g: dict[int, Array]  # l = 1..L+1: γ√N ∂f/∂hˡ, and gᴸ⁺¹ = 1
    z: dict[int, Array]  # l = 1..L: γ√N ∂f/∂φˡ
    f: Array  # (..., samples)


def fields(network: Network, x: Array) -> Fields:
    """One pass up and one pass down: O(N²L) for each sample."""
    if network.sizes[-1] != 1:
        raise ValueError(f"kernels are defined for one output, and this network has {network.sizes[-1]}")
    up = forward(network, x)
    down = backward(network, up, np.full_like(up.f, network.gamma))
    g = {l: sqrt(network.sizes[l]) * slope for l, slope in down.by_h.items()}
    z = {l: sqrt(network.sizes[l]) * slope for l, slope in down.by_phi.items()}
    return Fields(up.h, up.phi, g, z, up.f[..., 0])


def overlap(a: Array, b: Array) -> Array:
    """The inner product of each row of `a` with each row of `b`, per unit."""
    return np.asarray(a @ b.mT / a.shape[-1])


def feature_kernel(now: Fields, then: Fields, l: int) -> Array:
    """Φˡ, for l = 0..L."""
    return overlap(now.phi[l], then.phi[l])


def gradient_kernel(now: Fields, then: Fields, l: int) -> Array:
    """Gˡ, for l = 1..L+1."""
    return overlap(now.g[l], then.g[l])


def ntk_by_layers(now: Fields, then: Fields) -> Array:
    """K = Σ Φˡ ⊙ Gˡ⁺¹: O(NL) for each pair of samples, once the fields are known."""
    return np.asarray(sum(feature_kernel(now, then, l) * gradient_kernel(now, then, l + 1) for l in now.phi))


def ntk_by_jacobians(now: Network, then: Network, x: Array) -> Array:
    """K = γ² ∇f·∇f, as it is defined: O(N²L) for each pair of samples."""
    rows = jacobian(now, x)
    columns = rows if then is now else jacobian(then, x)
    return np.asarray(now.gamma**2 * (rows @ columns.mT))

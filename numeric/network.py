"""One multilayer perceptron, of any depth, with backpropagation written out.

With L hidden layers, and counting the input x as φ⁰:

    hˡ⁺¹ = cˡ Wˡ φˡ + bˡ  for l = 0..L,      φˡ = φ(hˡ)  for l = 1..L,      f = hᴸ⁺¹ / γ

All parameters live in one vector θ, so an optimiser is a rule for a vector and a Jacobian is a matrix. Leading axes of
θ or of x are independent trials, which run at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from math import sqrt

import numpy as np

from numeric.activations import LINEAR, RELU, TANH, Activation
from numeric.arrays import Array


@dataclass(frozen=True, eq=False)
class Network:
    theta: Array  # (..., parameters): the matrices Wˡ row by row, then the biases
    sizes: tuple[int, ...]  # the input, each hidden layer, the output
    activation: Activation
    scales: tuple[float, ...]  # the fixed factors cˡ
    gamma: float = 1.0
    biased: bool = False

    @property
    def depth(self) -> int:
        """L, the number of hidden layers."""
        return len(self.sizes) - 2

    @property
    def weights(self) -> list[Array]:
        """W⁰..Wᴸ, each of shape (..., outputs, inputs). They are views of θ."""
        matrices, start = [], 0
        for inputs, outputs in pairwise(self.sizes):
            entries = self.theta[..., start : start + outputs * inputs]
            matrices.append(entries.reshape(*entries.shape[:-1], outputs, inputs))
            start += outputs * inputs
        return matrices

    @property
    def biases(self) -> list[Array]:
        """b⁰..bᴸ as views of θ, or none."""
        edges = accumulate(self.sizes[1:], initial=self.theta.shape[-1] - sum(self.sizes[1:]))
        return [self.theta[..., start:end] for start, end in pairwise(edges)] if self.biased else []

    def at(self, theta: Array) -> "Network":
        """The same architecture with other parameters."""
        return replace(self, theta=theta)

    def __call__(self, x: Array) -> Array:
        """The outputs (..., samples, outputs) for the inputs (..., samples, inputs)."""
        return forward(self, x).f


def from_weights(weights: Sequence[Array], activation: Activation = LINEAR, biases: Sequence[Array] = ()) -> Network:
    """The plain network hˡ⁺¹ = Wˡ φˡ + bˡ. One matrix alone is linear regression."""
    sizes = (weights[0].shape[-1], *(matrix.shape[-2] for matrix in weights))
    if tuple(matrix.shape[-1] for matrix in weights) != sizes[:-1]:
        raise ValueError(f"matrices of shapes {[matrix.shape for matrix in weights]} do not chain")
    if biases and tuple(bias.shape[-1] for bias in biases) != sizes[1:]:
        raise ValueError(f"layers of sizes {sizes[1:]} need one bias for each unit")
    theta = np.concatenate([*(matrix.reshape(*matrix.shape[:-2], -1) for matrix in weights), *biases], axis=-1)
    return Network(theta, sizes, activation, (1.0,) * len(weights), biased=bool(biases))


def ntk_network(
    sizes: Sequence[int],
    rng: np.random.Generator,
    activation: Activation = TANH,
    gamma: float = 1.0,
    trials: tuple[int, ...] = (),
) -> Network:
    """N(0, 1) weights and cˡ = 1/√(inputs of the layer). It is lazy at γ = 1, and learns features at γ = γ₀√N."""
    weights = [rng.standard_normal((*trials, outputs, inputs)) for inputs, outputs in pairwise(sizes)]
    scales = tuple(1 / sqrt(inputs) for inputs in sizes[:-1])
    return replace(from_weights(weights, activation), scales=scales, gamma=gamma)


def he_network(sizes: Sequence[int], rng: np.random.Generator, trials: tuple[int, ...] = ()) -> Network:
    """A ReLU network as practitioners start it: N(0, 2/inputs) weights, zero biases, single precision."""
    weights = [
        sqrt(2 / inputs) * rng.standard_normal((*trials, outputs, inputs), dtype=np.float32)
        for inputs, outputs in pairwise(sizes)
    ]
    return from_weights(weights, RELU, [np.zeros((*trials, units), np.float32) for units in sizes[1:]])


@dataclass(frozen=True, eq=False)
class Forward:
    """Every signal on the way up, by layer, each of shape (..., samples, units)."""

    h: dict[int, Array]  # l = 1..L+1
    phi: dict[int, Array]  # l = 0..L
    f: Array


@dataclass(frozen=True, eq=False)
class Backward:
    """The derivatives of one scalar by the signals of `Forward`."""

    by_h: dict[int, Array]  # l = 1..L+1
    by_phi: dict[int, Array]  # l = 1..L


def forward(network: Network, x: Array) -> Forward:
    h, phi, biases = {}, {0: x}, network.biases
    for l, matrix in enumerate(network.weights):
        h[l + 1] = network.scales[l] * (phi[l] @ matrix.mT)
        if biases:
            h[l + 1] += biases[l][..., None, :]
        if l < network.depth:
            phi[l + 1] = network.activation.value(h[l + 1])
    return Forward(h, phi, h[network.depth + 1] / network.gamma)


def backward(network: Network, signals: Forward, by_f: Array) -> Backward:
    """The chain rule from the top down, given the scalar's derivative by the outputs."""
    by_h, by_phi, weights = {network.depth + 1: by_f / network.gamma}, {}, network.weights
    for l in range(network.depth, 0, -1):
        by_phi[l] = network.scales[l] * (by_h[l + 1] @ weights[l])
        by_h[l] = network.activation.slope_from_value(signals.phi[l]) * by_phi[l]
    return Backward(by_h, by_phi)


def backpropagate(network: Network, signals: Forward, by_f: Array) -> Array:
    """The scalar's derivative by θ. A weight's share is the error above it times the activity below it."""
    by_h = backward(network, signals, by_f).by_h
    gradient = _blank(network, by_f, by_f.shape[:-2])
    for l, by_matrix in enumerate(gradient.weights):
        np.matmul(network.scales[l] * by_h[l + 1].mT, signals.phi[l], out=by_matrix)
    for l, by_bias in enumerate(gradient.biases):
        by_bias[...] = by_h[l + 1].sum(axis=-2)
    return gradient.theta


def jacobian(network: Network, x: Array, output: int = 0) -> Array:
    """∂f/∂θ of one output, (..., samples, parameters): backpropagation without the sum over samples."""
    signals = forward(network, x)
    by_f = np.zeros_like(signals.f)
    by_f[..., output] = 1
    by_h = backward(network, signals, by_f).by_h
    rows = _blank(network, by_f, by_f.shape[:-1])
    for l, by_matrix in enumerate(rows.weights):
        np.multiply(network.scales[l] * by_h[l + 1][..., :, None], signals.phi[l][..., None, :], out=by_matrix)
    for l, by_bias in enumerate(rows.biases):
        by_bias[...] = by_h[l + 1]
    return rows.theta


def _blank(network: Network, like: Array, leading: tuple[int, ...]) -> Network:
    """Room for derivatives by θ, to be filled in layer by layer through its views."""
    return network.at(np.empty((*leading, network.theta.shape[-1]), like.dtype))

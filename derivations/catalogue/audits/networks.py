"""Audits of the perceptron, its derivatives and its kernels."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise, product

import numpy as np

from derivations.catalogue import library
from derivations.catalogue.audits import defines, reference, same, twins
from derivations.catalogue.library import Array, Network, from_weights, ntk_network
from derivations.proofs import Trial

ACTIVATIONS = {"linear": library.LINEAR, "relu": library.RELU, "softplus": library.SOFTPLUS, "tanh": library.TANH}
LOSSES = {
    "squared": library.SQUARED,
    "mean squared": library.MEAN_SQUARED,
    "logistic": library.LOGISTIC,
    "cross-entropy": library.CROSS_ENTROPY,
}


def _sizes(w: Trial, depth: int) -> tuple[int, ...]:
    """Sizes that all differ, so that no two axes can be mistaken for each other."""
    return tuple(w.rng.permutation(range(1, 6))[: depth + 2].tolist())


def draw_network(w: Trial, sizes: tuple[int, ...], name: str, biased: bool, trials: tuple[int, ...] = ()) -> Network:
    """A network in which no factor is 1 and no bias is 0."""
    count = sum((below + biased) * above for below, above in pairwise(sizes))
    gamma, *scales = w.rng.uniform(0.5, 0.9, len(sizes))
    return Network(w.rng.standard_normal((*trials, count)), sizes, ACTIVATIONS[name], tuple(scales), gamma, biased)


def _cases(w: Trial) -> Iterator[tuple[Network, Array]]:
    """Networks and inputs: every activation with and without biases, at every depth to 3, alone and in batches."""
    depths = [0, *w.rng.permutation([1, 1, 1, 2, 2, 2, 3, 3])]
    batches = (w.rng.permutation(len(depths)) % 3).tolist()  # none, of networks, or of networks and inputs
    kinds = [("linear", True), *product(ACTIVATIONS, (False, True))]
    for (name, biased), depth, batch in zip(kinds, depths, batches, strict=True):
        network = draw_network(w, _sizes(w, depth), name, biased, (2,) if batch else ())
        yield network, w.rng.standard_normal((*[2] * (batch == 2), w.rng.integers(2, 7), network.sizes[0]))


@defines("Networks are built as defined, and compute what is defined")
def outputs(w: Trial) -> None:
    for network, x in _cases(w):
        h, signals = reference.climb(network, network.theta, x), library.forward(network, x)
        activities = [x, *map(reference.ACTIVATIONS[network.activation.name], h[:-1])]
        same(w, "the outputs", network(x), h[-1] / network.gamma)
        for l, activity in enumerate(activities):
            same(w, "the activities", signals.phi[l], activity)
            same(w, "the pre-activations", signals.h[l + 1], h[l])
        plain = from_weights(network.weights, network.activation, network.biases)
        same(w, "a network of given weights", plain.theta, network.theta)
        unscaled = replace(network, scales=(1,) * len(h), gamma=1)
        same(w, "its outputs", plain(x), reference.outputs(unscaled, network.theta, x))
    same(w, "a linear network", from_weights([-np.eye(2), np.eye(2)])(np.eye(2)), -np.eye(2))

    sizes, gamma, (rng, twin) = _sizes(w, 2), w.real("gamma", 1.5, 3), twins(w)
    x = w.rng.standard_normal((6, sizes[0]))
    for network, name, divisor, trials in (
        (ntk_network(sizes, rng), "tanh", 1, ()),
        (ntk_network(sizes, rng, library.SOFTPLUS, gamma, (7,)), "softplus", gamma, (7,)),
    ):
        activity = x
        for below, above in pairwise(sizes):
            field = np.einsum("...ij,...pj->...pi", twin.standard_normal((*trials, above, below)), activity)
            activity = reference.ACTIVATIONS[name](field := field / np.sqrt(below))
        same(w, "a network of N(0, 1) weights", network(x), field / divisor)


@defines("Backpropagation gives the derivatives of the forward pass, for every activation and loss", examples=2)
def gradients(w: Trial) -> None:
    for network, x in _cases(w):
        f, rows = reference.outputs(network, network.theta, x), reference.jacobian(network, x)
        same(w, "the Jacobian", library.jacobian(network, x), rows[..., 0, :])
        same(w, "the last output's Jacobian", library.jacobian(network, x, f.shape[-1] - 1), rows[..., -1, :])
        y = w.rng.dirichlet(np.ones(f.shape[-1]), f.shape[:-1])
        for name, loss in LOSSES.items():
            costs = partial(reference.LOSSES[name], y=y)
            same(w, f"the {name} loss", loss.value(f, y), costs(f).sum(-1))
            expected = np.einsum("...po,...poi->...i", reference.derivative(costs, f), rows)
            same(w, f"the gradient of the {name} loss", library.gradient(network, x, y, loss), expected)
    huge = library.CROSS_ENTROPY.slope(np.diag([1e3, -1e3]), np.eye(2))
    same(w, "the cross-entropy's slope at outputs too large for exp", huge, [[0.0, 0.0], [0.5, -0.5]])


@defines("The fields g and z are derivatives of the output, and both routes to the NTK give γ² ∇f·∇f", examples=2)
def kernels(w: Trial) -> None:
    for (name, phi), trials in zip(reference.ACTIVATIONS.items(), [(), (2,), (), (2,)], strict=True):
        sizes = (*w.rng.permutation(range(2, 6))[: w.rng.integers(2, 5)].tolist(), 1)
        now = ntk_network(sizes, w.rng, ACTIVATIONS[name], w.rng.uniform(1.5, 3), trials)
        then, x = replace(now, theta=w.rng.standard_normal(now.theta.shape)), w.rng.standard_normal((6, sizes[0]))
        found = library.fields(now, x)
        hidden, top = set(range(1, len(sizes) - 1)), len(sizes) - 1
        layers = [set(field) for field in (found.phi, found.z, found.h, found.g)]
        w.require(layers == [{0, *hidden}, hidden, {*hidden, top}, {*hidden, top}], "a field has the wrong layers")
        same(w, "the field f", found.f, reference.outputs(now, now.theta, x)[..., 0])
        for l, h in enumerate(reference.climb(now, now.theta, x)[:-1], 1):
            z = now.gamma * np.sqrt(sizes[l]) * _slope_above(now, l, phi(h))
            same(w, "the fields h and φ", [found.h[l], found.phi[l]], [h, phi(h)])
            same(w, "the fields z and g", [found.z[l], found.g[l]], [z, z * reference.slope(name, h)])
        for other in now, then:
            kernel = reference.tangent_kernel(now, other, x)
            same(w, "the NTK by Jacobians", library.ntk_by_jacobians(now, other, x), kernel)
            same(w, "the NTK by layers", library.ntk_by_layers(found, library.fields(other, x)), kernel)


def _slope_above(network: Network, l: int, activity: Array) -> Array:
    """∂f/∂φˡ."""
    return reference.derivative(lambda point: reference.outputs(network, network.theta, point, l)[..., 0], activity)

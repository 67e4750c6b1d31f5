"""Transfer learning: a 64-64-5 ReLU network learns the digits 0 to 4, and then 5 to 9 from a few examples.

Comparisons are paired. In one trial every method gets the same images and starts from the same fresh output layer.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from numeric.activations import RELU
from numeric.arrays import Array
from numeric.digits import Split, draw_split
from numeric.losses import CROSS_ENTROPY
from numeric.network import Network, forward, from_weights, he_network
from numeric.training import adam, last

SOURCE, TARGET = range(5), range(5, 10)
SIZES = (64, 64, 5)
RATE = 0.02
SOURCE_EPOCHS, TARGET_EPOCHS = 400, 300


def train(network: Network, data: Split, epochs: int = TARGET_EPOCHS) -> Iterator[Network]:
    return adam(network, data.x, data.y, RATE, epochs, CROSS_ENTROPY)


def at_epochs(trajectory: Iterable[Network], epochs: Iterable[int]) -> dict[int, Network]:
    wanted = set(epochs)
    return {epoch: network for epoch, network in enumerate(trajectory) if epoch in wanted}


def pretrain(rng: np.random.Generator, models: int) -> tuple[Split, Iterator[Network]]:
    """The source data of a batch of independent models, and their training."""
    data = draw_split(SOURCE, rng, (models,))
    return data, train(he_network(SIZES, rng, (models,)), data, SOURCE_EPOCHS)


def draw_trials(rng: np.random.Generator, trials: int, per_class: int) -> tuple[Split, Network]:
    """Target data and a fresh network for each trial."""
    return draw_split(TARGET, rng, (trials,), per_class), he_network(SIZES, rng, (trials,))


def graft(source: Network, fresh: Network) -> Network:
    """The hidden layer of `source` under the output layer of `fresh`."""
    return from_weights([source.weights[0], fresh.weights[1]], RELU, [source.biases[0], fresh.biases[1]])


def final_accuracy(network: Network, data: Split) -> Array:
    """Train every layer, and test."""
    return data.score(last(train(network, data)))


def frozen_accuracy(network: Network, data: Split) -> Array:
    """Train only the output layer, which is a network of its own on the hidden activities, and test."""
    features = replace(data, x=forward(network, data.x).phi[1], test_x=forward(network, data.test_x).phi[1])
    return final_accuracy(from_weights(network.weights[1:], biases=network.biases[1:]), features)


def firing(network: Network, images: Array) -> Array:
    """Whether each hidden unit responds to each image, (..., images, units)."""
    return forward(network, images).h[1] > 0


def dead_units(network: Network, images: Array) -> Array:
    """Whether each hidden unit responds to none of the images, (..., units)."""
    return np.asarray(~firing(network, images).any(axis=-2))


def redraw(network: Network, units: Array, fresh: Network) -> Network:
    """The network with the chosen hidden units (..., units) replaced by those of `fresh`."""
    mixed = network.at(network.theta.copy())
    mixed.weights[0][units] = fresh.weights[0][units]
    mixed.biases[0][units] = fresh.biases[0][units]
    return mixed


def weight_size(network: Network) -> Array:
    """The mean absolute weight of the hidden layer, for each trial."""
    return np.asarray(np.abs(network.weights[0]).mean(axis=(-2, -1)))


def rescale(network: Network, fresh: Network) -> Network:
    """The network with its hidden layer shrunk to the size of that of `fresh`. The same units fire as before."""
    factor = weight_size(fresh) / weight_size(network)
    shrunk = network.at(network.theta.copy())
    shrunk.weights[0][...] *= factor[..., None, None]
    shrunk.biases[0][...] *= factor[..., None]
    return shrunk

"""Audits of the handwritten digits, and of the network that learns them. They need scikit-learn."""

from collections import Counter
from dataclasses import astuple
from itertools import pairwise

import numpy as np

from derivations.catalogue import library
from derivations.catalogue.audits import defines, networks, reference, same, training, twins
from derivations.catalogue.library import Array, draw_split, from_weights, he_network
from derivations.proofs import Trial


@defines("A split deals out scikit-learn's digits at random, with their labels, and no image twice", examples=2)
def splits(w: Trial) -> None:
    from sklearn.datasets import load_digits

    pixels, labels = load_digits(return_X_y=True)
    images, classes, few = (pixels / 16).astype(np.float32), w.rng.permutation(10)[:3].tolist(), w.integer("n", 1, 9)
    chosen, (rng, twin) = np.array([label in classes for label in labels]), twins(w)
    same(w, "the data set", np.column_stack(library.load_digits()), np.column_stack([images, labels]))
    same(w, "the images of some classes", library.images_of(classes), images[chosen])
    whole, part = draw_split(classes, rng, (2,)), draw_split(classes, twin, (2,), few)
    w.require(all(array.dtype == np.float32 for array in astuple(whole)), "the split is not in single precision")
    for trial in range(2):
        dealt = _pairs(whole.x[trial], whole.y[trial]) + _pairs(whole.test_x[trial], whole.test_y[trial])
        w.require(dealt == _pairs(images[chosen], np.equal.outer(labels[chosen], classes)), "an image is misplaced")
        firsts = np.concatenate([np.flatnonzero(members)[:few] for members in whole.y[trial].T])
        same(w, "a few of each class", part.x[trial], whole.x[trial, firsts])
        same(w, "their targets", part.y[trial], whole.y[trial, firsts])
    same(w, "the test images of each class", whole.test_y.sum(axis=1), np.full((2, 3), 30))
    same(w, "the test images", part.test_x, whole.test_x)
    w.require(_pairs(whole.test_x[0], whole.test_y[0]) != _pairs(whole.test_x[1], whole.test_y[1]), "two trials agree")
    network = from_weights([w.rng.standard_normal((4, 2, 3, 64))])
    same(w, "the test accuracy", part.score(network), reference.accuracy(network, part.test_x, part.test_y))


def _pairs(x: Array, y: Array) -> Counter[tuple[float, ...]]:
    return Counter(map(tuple, np.hstack([x, y]).tolist()))


@defines("He initialisation gives a ReLU network N(0, 2/inputs) weights and zero biases, in single precision")
def initialisation(w: Trial) -> None:
    sizes, (rng, twin) = (3, w.integer("N", 4, 6), 2), twins(w)
    for trials in (), (7,):
        network = he_network(sizes, rng, trials)
        w.require((network.activation.name, network.theta.dtype.name) == ("relu", "float32"), "the wrong kind of net")
        for l, (below, above) in enumerate(pairwise(sizes)):
            normals = twin.standard_normal((*trials, above, below), np.float32)
            same(w, "the weights", network.weights[l], normals * np.sqrt(2 / below), 1e-6)
            same(w, "the biases", network.biases[l], np.zeros((*trials, above)))


# All that training on the digits rests on.
ALL = networks.outputs, networks.gradients, training.adam, splits, initialisation

"""The 1,797 handwritten digits of 8 by 8 pixels that scikit-learn ships, split at random for training and testing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from numeric.arrays import Array
from numeric.losses import accuracy
from numeric.network import Network

TEST_IMAGES = 30  # of each class


@dataclass(frozen=True, eq=False)
class Split:
    """Images (..., samples, 64) and one-hot targets (..., samples, classes). No image is in both parts."""

    x: Array
    y: Array
    test_x: Array
    test_y: Array

    def score(self, network: Network) -> Array:
        """The test accuracy of each trial."""
        return accuracy(network(self.test_x), self.test_y)


@cache
def load_digits() -> tuple[Array, Array]:
    """The images, scaled to [0, 1], and their labels. This alone needs scikit-learn."""
    from sklearn import datasets

    images, labels = datasets.load_digits(return_X_y=True)
    return (images / 16).astype(np.float32), labels


def images_of(classes: Sequence[int]) -> Array:
    images, labels = load_digits()
    return np.asarray(images[np.isin(labels, classes)])


def draw_split(
    classes: Sequence[int], rng: np.random.Generator, trials: tuple[int, ...] = (), per_class: int | None = None
) -> Split:
    """For each trial, 30 test images of each class, and `per_class` others (or all the others) to train on."""
    images, labels = load_digits()
    test, train = [], []
    for digit in classes:
        members = np.flatnonzero(labels == digit)
        if per_class is not None and not 0 < per_class <= len(members) - TEST_IMAGES:
            raise ValueError(f"the digit {digit} has 1 to {len(members) - TEST_IMAGES} images to train on")
        shuffled = rng.permuted(np.tile(members, (*trials, 1)), axis=-1)
        test.append(shuffled[..., :TEST_IMAGES])
        train.append(shuffled[..., TEST_IMAGES:][..., :per_class])
    targets = (labels[:, None] == np.asarray(classes)).astype(np.float32)
    seen, unseen = np.concatenate(train, axis=-1), np.concatenate(test, axis=-1)
    return Split(images[seen], targets[seen], images[unseen], targets[unseen])

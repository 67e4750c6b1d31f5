"""Losses, each beside its derivative by the outputs. Both take outputs and targets of shape (..., samples, outputs)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from numeric.activations import sigmoid
from numeric.arrays import Array


@dataclass(frozen=True)
class Loss:
    value: Callable[[Array, Array], Array]  # one number for each trial
    slope: Callable[[Array, Array], Array]


def _total(entries: Array) -> Array:
    return np.asarray(entries.sum(axis=(-2, -1)))


def _log_softmax(f: Array) -> Array:
    shifted = f - f.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)))


# ½ Σ (f − y)², whose slope is −Δ.
SQUARED = Loss(lambda f, y: _total((f - y) ** 2) / 2, lambda f, y: f - y)

# (1/M) Σ (f − y)²: the same minimum, reached 2/M times as fast.
MEAN_SQUARED = Loss(lambda f, y: _total((f - y) ** 2) / f.shape[-2], lambda f, y: 2 * (f - y) / f.shape[-2])

# Σ log(1 + exp(−y f)), for targets ±1.
LOGISTIC = Loss(lambda f, y: _total(np.logaddexp(0, -y * f)), lambda f, y: -y * sigmoid(-y * f))

# The mean of −log softmax(f) at the right class, for one-hot targets.
CROSS_ENTROPY = Loss(
    lambda f, y: -_total(y * _log_softmax(f)) / f.shape[-2],
    lambda f, y: (np.exp(_log_softmax(f)) - y) / f.shape[-2],
)


def accuracy(f: Array, y: Array) -> Array:
    """The share of samples whose largest output is at the class of the one-hot target, for each trial."""
    return np.asarray((f.argmax(axis=-1) == y.argmax(axis=-1)).mean(axis=-1))

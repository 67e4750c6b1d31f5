"""Witnesses that hold a part of `numeric` to its definition.

A theorem about any model, or any two points of training, is as true of a wrong computation as of a right one. So an
entry also runs the audit of each part that it rests on, as in `audit(d, networks.outputs)`.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from derivations.proofs import Proof, Trial
from derivations.proofs.values import TOLERANCE, Values
from derivations.proofs.witness import Witness


def defines(text: str, examples: int = 3) -> Callable[[Callable[[Trial], None]], Witness]:
    """Marks an audit. It needs few examples, since each one goes through every kind of case."""
    return lambda test: Witness(text, test, examples)


def audit(d: Proof, *parts: Witness) -> None:
    d.witnesses += parts


def same(w: Values, what: str, found: ArrayLike, expected: ArrayLike, tolerance: float = TOLERANCE) -> None:
    """Like `w.agree`, but between two arrays, and with no axis left out."""
    found, expected = np.asarray(found, float), np.asarray(expected, float)
    w.require(found.shape == expected.shape, f"{what}: the shape is {found.shape}, not {expected.shape}")
    error = np.abs(found - expected).max(initial=0)
    w.require(error / np.abs(expected).max(initial=1) <= tolerance, f"{what}: off by {error:.2g}")


def twins(w: Values) -> tuple[np.random.Generator, np.random.Generator]:
    """Two generators that draw alike, so that a random result can be checked exactly."""
    seed = w.rng.integers(2**32)
    return np.random.default_rng(seed), np.random.default_rng(seed)

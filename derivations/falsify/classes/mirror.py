"""A reflection, which turns the axes of a function or a box away from those of the space."""

import numpy as np

from derivations.falsify.arithmetic import Array
from derivations.falsify.evaluation.algebra import total
from derivations.falsify.evaluation.scope import Scope


def normal(scope: Scope, direction: Array) -> Array:
    """The column w of the reflection I - w wᵀ. For a direction of 0 that is the identity."""
    square = total(direction * direction)
    length = scope.arithmetic.root(np.where(scope.arithmetic.floats(square) > 0, square / 2, scope.filled(1)))
    return np.asarray(direction / length)


def reflected(w: Array, x: Array) -> Array:
    return np.asarray(x - w * total(w * x))


def axes(w: Array) -> list[str]:
    """The turned axes, as text."""
    return [listed(axis) for axis in np.eye(len(w)) - w @ w.T]


def listed(numbers: Array) -> str:
    entries = [f"{x + 0:.6g}" for x in numbers.ravel().tolist()]
    return entries[0] if len(entries) == 1 else f"({', '.join(entries)})"

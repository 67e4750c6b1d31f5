"""The array type of this library, and the two measures of agreement that everything else uses."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def relative_error(estimate: Array, truth: Array) -> float:
    """The Frobenius norm of the difference, as a share of the norm of `truth`."""
    return float(np.linalg.norm(estimate - truth) / np.linalg.norm(truth))


def power_law(x: ArrayLike, y: ArrayLike) -> float:
    """The exponent p of the best fit y = c xᵖ: the slope on logarithmic axes."""
    return float(np.polyfit(np.log(x), np.log(y), 1)[0])


def finite_differences(function: Callable[[Array], ArrayLike], point: Array, step: float = 1e-5) -> Array:
    """The derivative by central differences, with the axes of the value followed by the axes of `point`."""
    nudges = step * np.eye(point.size).reshape(point.size, *point.shape)
    slopes = [np.subtract(function(point + nudge), function(point - nudge)) / (2 * step) for nudge in nudges]
    return np.stack(slopes, axis=-1).reshape(np.shape(slopes[0]) + point.shape)

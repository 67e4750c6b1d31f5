"""Activation functions, each beside its derivative. They act entry by entry and keep the precision of their input."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from numeric.arrays import Array


@dataclass(frozen=True)
class Activation:
    name: str
    value: Callable[[Array], Array] = field(repr=False)
    slope_from_value: Callable[[Array], Array] = field(repr=False)  # φ′(h) given φ(h), which the pass up has kept


def sigmoid(h: Array) -> Array:
    """1 / (1 + e⁻ʰ), in a form that cannot overflow."""
    return np.exp(-np.logaddexp(0, -h))


LINEAR = Activation("linear", lambda h: h, np.ones_like)
RELU = Activation("relu", lambda h: np.maximum(h, 0), lambda phi: (phi > 0).astype(phi.dtype))
SOFTPLUS = Activation("softplus", lambda h: np.logaddexp(0, h), lambda phi: -np.expm1(-phi))
TANH = Activation("tanh", np.tanh, lambda phi: 1 - phi**2)

"""Arrays of floats, with the interface of `Balls`. They only ever propose a counterexample."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from derivations.falsify.arithmetic.balls import Array, Balls

TINY = 1e-300
ILL_CONDITIONED = 1e12
SPECIAL = Balls(64)  # for the functions that numpy lacks

FUNCTIONS: dict[str, Callable[..., Any]] = {
    name: getattr(np, name)
    for name in ("exp", "sqrt", "abs", "sign", "conjugate", "sin", "cos", "tan", "sinh", "cosh", "tanh")
} | {
    "log": lambda x: np.log(np.where(x == 0, np.nan, x)),
    "floor": lambda x: np.floor(x.real),
    "ceil": lambda x: np.ceil(x.real),
    "re": np.real,
    "im": lambda x: x.imag + 0 * x.real,
    "arcsin": np.arcsin,
    "arccos": np.arccos,
    "arctan": np.arctan,
    "arsinh": np.arcsinh,
    "artanh": lambda x: np.arctanh(np.where(x * x == 1, np.nan, x)),
    "max": np.maximum,
    "min": np.minimum,
}


@lru_cache(maxsize=1024)
def _number(numerator: int, denominator: int) -> Array:
    huge = numerator.bit_length() - denominator.bit_length() > 1000
    array = np.array([[math.nan if huge else numerator / denominator]])
    array.flags.writeable = False
    return array


def _size(x: Array) -> Array:
    size: Array = np.abs(x).sum((-2, -1), keepdims=True)
    return size


class Floats:
    """Double precision, in which values within `tolerance` of each other are equal."""

    rigorous = rational = False
    cost = 1
    bits = 52
    nan = math.nan

    def __init__(self, tolerance: float = 1e-9) -> None:
        self.tolerance = tolerance

    def cast(self, x: Array) -> Array:
        return SPECIAL.floats(x) if x.dtype == object else x

    def number(self, value: Fraction) -> Array:
        return _number(*value.as_integer_ratio())

    def constant(self, symbol: str) -> Array:
        return np.array([[{"e": math.e, "pi": math.pi, "i": 1j, "infinity": math.nan}[symbol]]])

    def floats(self, x: Array) -> Array:
        return x

    def whole(self, x: Array) -> Array:
        nearest = np.rint(x.real)
        return np.where(abs(x - nearest) < 1e-9, nearest, np.nan)

    def sign(self, x: Array) -> Array:
        result: Array = np.sign(x.real)
        return result

    def magnitude(self, x: Array) -> Array:
        result: Array = np.abs(x)
        return result

    def midpoint(self, x: Array) -> Array:
        return x

    def widen(self, x: Array, error: Array) -> Array:
        return x

    def apply(self, function: str, *arguments: Array, principal: bool = False) -> Array:
        if function not in FUNCTIONS:
            with SPECIAL.precision():
                return SPECIAL.floats(SPECIAL.apply(function, *map(SPECIAL.cast, arguments), principal=principal))
        result: Array = FUNCTIONS[function](*([x + 0j for x in arguments] if principal else arguments))
        return result

    def root(self, x: Array) -> Array:
        result: Array = np.sqrt(x.real)
        return result

    def divide(self, x: Array, y: Array) -> Array:
        result: Array = x / (y if np.count_nonzero(y) == y.size else np.where(y == 0, np.nan, y))
        return result

    def power(self, base: Array, exponent: Array, principal: bool = False) -> Array:
        undefined = np.isnan(base + exponent) | ((base == 0) & (exponent.real < 0))
        return np.where(undefined, np.nan, np.power(base + 0j if principal else base, exponent))

    def inverse(self, x: Array) -> Array:
        regular = (abs(np.linalg.det(x)) > 0)[..., None, None]
        result = np.linalg.inv(x if regular.all() else np.where(regular, x, np.eye(x.shape[-1])))
        return np.where(regular & (_size(x) * _size(result) < ILL_CONDITIONED * x.shape[-1] ** 2), result, np.nan)

    def determinant(self, x: Array) -> Array:
        return np.asarray(np.linalg.det(x))[..., None, None]

    def exponential(self, x: Array) -> Array:
        """Taylor's series of a small multiple, squared repeatedly."""
        size = _size(x)
        halvings = np.ceil(np.log2(np.where(size < 1e12, size, 1) + 0.5)) + 1
        small = np.where(size < 1e12, x, np.nan) / 2**halvings
        result = unit = np.eye(x.shape[-1])
        for order in range(13, 0, -1):
            result = unit + small @ result / order
        for count in range(int(halvings.max())):
            result = np.where(halvings > count, result @ result, result)
        return result

    def rank(self, x: Array) -> Array:
        """Unknown where a singular value is neither clearly there nor as small as rounding."""
        finite = np.isfinite(x).all((-2, -1), keepdims=True)
        values = np.linalg.svd(np.where(finite, x, 0), compute_uv=False)[..., None, :]
        there = values > 1e-9 * np.maximum(values[..., :1], 1)
        clear = (there | (values <= 1e-13 * values[..., :1])).all(-1, keepdims=True)
        return np.where(finite & clear, there.sum(-1, keepdims=True), np.nan)

    def eigen(self, x: Array) -> tuple[Array, Array]:
        symmetric = _size(x - x.real.mT) <= 1e-9 * _size(x)
        values, vectors = np.linalg.eigh(np.where(symmetric & np.isfinite(x), x.real, 0))
        return np.where(symmetric, values[..., None, :], np.nan), vectors

    def excess(self, left: Array, sign: str, right: Array) -> Array:
        """As for balls, but graded, so that a search can follow it."""
        gap: Array = (left - right) / (1 + abs(left) + abs(right))
        if sign in ("=", "!="):
            gap = abs(gap) - self.tolerance
            return gap if sign == "=" else -gap
        if gap.dtype == complex:
            gap = np.where(abs(gap.imag) < self.tolerance, gap.real, np.nan)
        return gap + TINY if sign == "<" else gap - TINY

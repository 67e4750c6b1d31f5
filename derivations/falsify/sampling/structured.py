"""Matrices that generic samples never are: with ties, zeros, low rank, orthogonal columns, or equal to each other.

Their entries are short binary fractions, so that the structure is exact in floats and in balls. A name with a trait is
built from its free numbers, and much of the structure survives that: a semidefinite matrix is singular if they are.
"""

from collections.abc import Callable, Iterable
from typing import TypeAlias

import numpy as np

from derivations.falsify.arithmetic import Array

Shape: TypeAlias = tuple[int, int, int]  # how many matrices, and their rows and columns
Random: TypeAlias = np.random.Generator


def _integers(random: Random, shape: Shape) -> Array:
    return random.integers(-3, 4, shape).astype(float)


def _sparse(random: Random, shape: Shape) -> Array:
    return np.asarray(random.choice([1.0, 1.0, -1.0], shape) * (random.random(shape) < random.random((shape[0], 1, 1))))


def _diagonal(*values: float) -> Callable[[Random, Shape], Array]:
    return lambda random, shape: np.eye(*shape[1:]) * random.choice(values, (shape[0], 1, shape[2]))


def _shuffled(random: Random, shape: Shape) -> Array:
    """At most one entry in each row and column. A shift, which is nilpotent, is among them."""
    order = random.permuted(np.tile(np.arange(shape[1]), (shape[0], 1)), axis=1)
    return np.take_along_axis(_diagonal(1, 1, 1, -1, 2, 0)(random, shape), order[..., None], 1)


def _low_rank(random: Random, shape: Shape) -> Array:
    count, rows, columns = shape
    kept = np.arange(rows) < random.integers(1, max(2, min(rows, columns)), (count, 1, 1))
    return np.asarray((_integers(random, (count, rows, rows)) * kept) @ _integers(random, shape))


def _orthogonal(random: Random, shape: Shape) -> Array:
    """Columns of one length at right angles, or rows if it is wide: a part of a multiple of a reflection."""
    size = max(shape[1:])
    normal = random.choice([1.0, -1.0, 2.0], (shape[0], size, 1))
    return np.asarray((np.eye(size) * (normal.mT @ normal) - 2 * normal @ normal.mT)[:, : shape[1], : shape[2]] / 4)


def _constant(random: Random, shape: Shape) -> Array:
    return np.asarray(np.ones(shape) * random.choice([1, 1, -1, 0], (shape[0], 1, 1)))


def _stretched(random: Random, shape: Shape) -> Array:
    """Far from normal, or badly conditioned."""
    return np.asarray(_integers(random, shape) * 8.0 ** random.integers(-1, 2, (shape[0], 1, shape[2])))


FAMILIES = (
    *(_integers, _sparse, _sparse, _shuffled, _low_rank, _low_rank, _orthogonal, _constant, _stretched),
    *(_diagonal(1), _diagonal(0, 1), _diagonal(1, -1, 2, 0), _diagonal(1, 4, 0.25)),
)


def structured(random: Random, rows: Array, slots: Iterable[tuple[slice, Shape]]) -> Array:
    """The rows, with the matrices in their slots drawn from the families. Some repeat an earlier one, or undo it."""
    count, earlier = len(rows), dict[Shape, Array]()
    for place, shape in slots:
        if min(shape[1:]) == 1:
            continue
        whole = (count * shape[0], *shape[1:])
        drawn = np.array([family(random, whole) for family in FAMILIES])
        matrices = drawn[random.integers(len(FAMILIES), size=whole[0]), np.arange(whole[0])]
        matrices *= random.choice([1, 1, 1, 0.25, 2], (whole[0], 1, 1))
        turned = (shape[0], shape[2], shape[1])
        for twin in (earlier.get(shape), earlier[turned].mT if turned in earlier else None):
            if twin is not None:
                chance = random.random((whole[0], 1, 1))
                matrices = np.where(chance < 0.05, twin, np.where(chance < 0.1, -twin, matrices))
        earlier[shape], rows[:, place] = matrices, matrices.reshape(count, -1) + 0.0
    return rows

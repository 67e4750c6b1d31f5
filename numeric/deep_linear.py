"""Linear networks on white inputs, seen mode by mode in the singular vectors of the map that they learn."""

from dataclasses import dataclass

import numpy as np

from numeric.arrays import Array
from numeric.network import Network, from_weights


@dataclass(frozen=True, eq=False)
class Task:
    """Data with Σ x xᵀ = I and Σ y xᵀ = U diag(s) Vᵀ, the strongest mode first."""

    x: Array
    y: Array
    u: Array
    s: Array
    v: Array


def white_task(target: Array) -> Task:
    """Learn the matrix `target` (outputs, inputs) from one one-hot sample for each input."""
    u, s, vt = np.linalg.svd(target, full_matrices=False)
    return Task(np.eye(target.shape[1]), target.T, u, s, vt.T)


def aligned_network(task: Task, start: Array, rng: np.random.Generator, layers: int = 2, spare: int = 0) -> Network:
    """A network whose modes have the strengths `start`, shared equally among its matrices.

    Each hidden layer has one unit for each mode and `spare` more, in a random orthonormal basis.
    """
    modes = len(task.s)
    hidden = [np.linalg.qr(rng.standard_normal((modes + spare, modes))).Q for _ in range(layers - 1)]
    bases = [task.v, *hidden, task.u]
    return from_weights([bases[l + 1] * start ** (1 / layers) @ bases[l].T for l in range(layers)])


def mode_strengths(network: Network, task: Task) -> Array:
    """a = uᵀ Wᴸ⋯W⁰ v for each mode, (..., modes)."""
    return np.asarray((network(task.v.T) * task.u.T).sum(axis=-1))


def tree_features(levels: int) -> Array:
    """A binary hierarchy as a target: one input for each leaf, one output for each node, 1 where it is an ancestor."""
    return np.concatenate([np.repeat(np.eye(2**level), 2 ** (levels - level), axis=1) for level in range(levels + 1)])

"""What simple classifiers can do with a finite sample, computed exactly rather than by training."""

from itertools import combinations

import numpy as np

from numeric.arrays import Array


def threshold_gap(x: Array, y: Array, noise: float) -> Array:
    """The largest R − R̂ among all the classifiers "x > t", for each trial of samples (..., M) with boolean labels.

    R is the error when x is uniform on [0, 1] and the label is "x > ½", flipped with probability `noise`.
    """
    order = x.argsort(axis=-1)
    x, y = np.take_along_axis(x, order, axis=-1), np.take_along_axis(y, order, axis=-1)
    zero = np.zeros((*x.shape[:-1], 1))
    # At t = 0 every negative sample is a mistake. Each sample that t then passes adds or removes one.
    mistakes = (~y).sum(axis=-1, keepdims=True) + np.concatenate([zero, np.where(y, 1, -1).cumsum(axis=-1)], axis=-1)
    # Between two samples R̂ is constant and R is convex, so the gap is largest at one of the two.
    risk = noise + (1 - 2 * noise) * np.abs(np.concatenate([zero, x, zero + 1], axis=-1) - 0.5)
    return np.asarray((np.maximum(risk[..., :-1], risk[..., 1:]) - mistakes / x.shape[-1]).max(axis=-1))


def line_labellings(points: Array) -> set[frozenset[int]]:
    """Every subset of two or more distinct points in the plane that a line can cut off from the rest."""
    # As a direction turns, the order of the points along it changes only where it is at right angles to a pair.
    across = np.array([np.arctan2(*(a - b)[::-1]) + np.pi / 2 for a, b in combinations(points, 2)])
    turns = np.unique(np.concatenate([across, across + np.pi]) % (2 * np.pi))
    between = (turns + np.append(turns[1:], turns[0] + 2 * np.pi)) / 2
    orders = [np.argsort(points @ [np.cos(angle), np.sin(angle)]).tolist() for angle in between]
    return {frozenset(order[:cut]) for order in orders for cut in range(len(points) + 1)}


def hull_weights(points: Array, point: Array) -> Array | None:
    """Weights λ ≥ 0 with Σλ = 1 and Σ λᵢ xᵢ = `point`, or None if it is outside the hull."""
    from scipy.optimize import nnls

    weights, residual = nnls(np.vstack([points.T, np.ones(len(points))]), np.append(point, 1))
    return np.asarray(weights) if residual < 1e-9 else None

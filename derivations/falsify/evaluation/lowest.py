"""Looks for the least value of many small problems at once, in floats. It only proposes.

A library's solver takes one problem at a time, and here a batch of hundreds costs little more than one. So this is
sampling: each round draws around the best point, as the best few are spread, and moves the draws onto the constraints.
It needs no slopes of the objective, so kinks do it no harm. Points have the axes (draw, run, *batch, coordinate).
"""

from collections.abc import Callable

import numpy as np
from msgspec import Struct

from derivations.falsify.arithmetic import Array

FAR = 1e7  # no coordinate goes beyond it
SLACK = 1e-10  # by which a point may break an equation. An inequality is met exactly, since a pole may lie at its edge
SETTLED = 1e-9  # the spread of the best few points, relative to their size, at which a run ends
ROUNDS = 70


class Problem(Struct, frozen=True):
    """Both functions take points with any one axis in the place of draw and run."""

    objective: Callable[[Array], Array]
    residuals: Callable[[Array], tuple[Array, Array]] | None  # along a last axis, and which are equations; else r ≤ 0
    batch: tuple[int, ...]
    size: int
    ends: tuple[Array | float, Array | float] = (-FAR, FAR)  # of each coordinate

    def _flat(self, points: Array) -> Array:
        return points.reshape(-1, *self.batch, self.size)

    def tried(self, points: Array) -> tuple[Array, Array]:
        """The points, moved onto the constraints, and their values. One that is not allowed has an infinite value."""
        flat, allowed = self._flat(points.clip(*self.ends)), np.ones((), bool)
        if self.residuals:
            flat, allowed = _retracted(self.residuals, flat)
        values = self.objective(flat)
        values = np.where(allowed & np.isfinite(values), values, np.inf)
        return flat.reshape(points.shape), np.broadcast_to(values, flat.shape[:-1]).reshape(points.shape[:-1])


def least_move(slope: Array, target: Array, damping: float = 1e-10) -> Array:
    """The shortest solution of slope · move = target, or the nearest to one."""
    wide = slope.shape[-2] <= slope.shape[-1]
    gram = slope @ slope.mT if wide else slope.mT @ slope
    gram += np.eye(gram.shape[-1]) * (damping * gram.trace(0, -2, -1)[..., None, None] + 1e-200)
    move: Array = slope.mT @ np.linalg.solve(gram, target) if wide else np.linalg.solve(gram, slope.mT @ target)
    return move[..., 0]


def _finite(x: Array) -> Array:
    return np.where(np.isfinite(x), x, 0)


def _retracted(residuals: Callable[[Array], tuple[Array, Array]], points: Array) -> tuple[Array, Array]:
    """Newton's method on the constraints that each point has broken so far, and whether it then meets them all."""
    size, held, points = points.shape[-1], np.zeros((), bool), points.copy()
    for turn in range(size + 8):
        here, equations = residuals(points)
        broken = np.where(equations, abs(here) - SLACK, here) > 0
        moving = broken.any(-1)
        if turn == size + 7 or moving.mean() <= 0.05 * (turn > 1):
            break
        held = held | broken | equations
        step = 1e-7 * (1e-2 + abs(points).max(-1, keepdims=True))
        shifted = points + np.eye(size).reshape(size, *(1,) * (points.ndim - 1), size) * step
        there = residuals(shifted.reshape(-1, *points.shape[1:]))[0].reshape(size, *here.shape)
        slope = _finite(np.moveaxis((there - here) / step, 0, -1)[moving] * held[moving][..., None])
        target = _finite((here + SLACK / 10 * ~equations)[moving] * held[moving])
        points[moving] -= least_move(slope, target[..., None], 1e-13)
    return points, np.asarray(~moving & np.isfinite(here).all(-1))


def _best(count: int, *tried: tuple[Array, Array]) -> tuple[Array, Array]:
    points, values = (np.concatenate(part) for part in zip(*tried, strict=True))
    order = np.argsort(values, 0, kind="stable")[:count]
    places = order * order[0].size + np.arange(order[0].size).reshape(order.shape[1:])
    return points.reshape(-1, points.shape[-1]).take(places, 0), values.take(places)


def scatter(random: np.random.Generator, problem: Problem, count: int, runs: int, scales: tuple[int, int]) -> Array:
    """Normal steps at scales between two powers of ten. Every problem of the batch gets the same."""
    lead = (count, runs, *(1,) * len(problem.batch))
    return np.asarray(random.standard_normal((*lead, problem.size)) * 10 ** random.uniform(*scales, (*lead, 1)))


def lowest(problem: Problem, runs: int, random: np.random.Generator) -> tuple[Array, Array]:
    """The best point of each run, and its value."""
    size, lead = problem.size, (runs, *(1,) * len(problem.batch))
    kept, count = 2 + 2 * size, 12 if size == 1 else 24 * size
    cloud = scatter(random, problem, 2 * count + 24, runs, (-1, 1))
    cloud[::8] *= 10
    cloud[1::2] = abs(cloud[1::2]) * random.choice([1, 1, -1], (len(cloud) // 2, *lead, 1))
    points, values = _best(kept, problem.tried(np.broadcast_to(cloud, (len(cloud), runs, *problem.batch, size))))
    reach, idle = np.ones_like(points[0, ..., :1]), 0
    for _ in range(ROUNDS + 10 * size):
        extent = 1 + abs(points[0]).max(-1, keepdims=True)
        spread = np.where(np.isfinite(values)[..., None], points - points[0], 0)
        weights = random.standard_normal((count, kept)) * 10 ** random.uniform(-1, 0.2, (count, 1))
        steps = np.tensordot(weights, spread, 1)
        reach = np.maximum(abs(spread).max((0, -1))[..., None], reach / 4)  # the best few may fall into a line too soon
        steps[::4] = scatter(random, problem, count // 4, runs, (-1, 1)) * reach
        before = values[0]
        points, values = _best(kept, (points, values), problem.tried(points[0] + steps))
        gain = before - values[0] > 1e-13 * abs(values[0])
        going = (gain | (reach > 1e-4 * extent)[..., 0] & (values[-1] > values[0])) & (reach > SETTLED * extent)[..., 0]
        idle = 0 if (going & (extent < FAR)[..., 0] & np.isfinite(values[0])).any() else idle + 1
        if idle == 4:
            break
    return points[0], values[0]


def polished(problem: Problem, points: Array) -> tuple[Array, Array]:
    """A second opinion on each problem's best point, from scipy's solvers."""
    from scipy.optimize import minimize

    points = points.copy()
    for place in np.ndindex(problem.batch):

        def among(x: Array, place: tuple[int, ...] = place) -> Array:
            return np.broadcast_to(x, (1, *problem.batch, problem.size))

        def objective(x: Array, place: tuple[int, ...] = place) -> float:
            value = np.broadcast_to(problem.objective(among(x)), (1, *problem.batch))[(0, *place)]
            return float(value) if np.isfinite(value) else 1e30

        def slack(x: Array, equal: bool, place: tuple[int, ...] = place) -> Array:
            assert problem.residuals
            here, equations = problem.residuals(among(x))
            return np.asarray(np.nan_to_num(-here[(0, *place)][equations == equal], nan=-1.0))

        kinds = [
            (kind, equal)
            for kind, equal in (("eq", True), ("ineq", False))
            if problem.residuals and len(slack(points[place], equal))
        ]
        ends = [np.broadcast_to(end, (*problem.batch, problem.size))[place] for end in problem.ends]
        constraints = [{"type": kind, "fun": slack, "args": (equal,)} for kind, equal in kinds]
        points[place] = minimize(
            objective,
            points[place],
            method="SLSQP",
            bounds=list(zip(*ends, strict=True)),
            constraints=constraints,
            tol=1e-12,
        ).x
    return problem.tried(np.nan_to_num(points))

"""Tries hard to break a hypothesis about all real values at a sample, which the usual few probes may have missed."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from derivations import terms as t
from derivations.falsify.arithmetic import Array
from derivations.falsify.evaluation.scope import Scope
from derivations.falsify.evaluation.truth import surely
from derivations.falsify.sampling.pieces import Piece
from derivations.falsify.sampling.space import Space
from derivations.falsify.survey import order
from derivations.terms import bare_random

PROBES = 96
SCALES: tuple[tuple[float, float], ...] = ((-5, 4), (-2, 2), (-1.5, 1), (-1.5, 0.5), (-2, 0.5))  # powers of 10
ROUNDING = 1e-11  # the excess that it explains, where no method truncates
ROWS = 8  # that are probed at once


def _own_points(space: Space, scope: Scope, variable: t.Name) -> Array:
    """0, and the values of the variable's shape that the step names or applies a function to, along the first axis."""
    plan = space.plan
    uses = [item for item in t.walk(plan.goal) if isinstance(item, t.Use)]
    terms = [part for item in uses for part in item.arguments or (item,) if part.shape == variable.shape]
    known = [term for term in terms if all(name in plan.shown for name in term.free) and not bare_random(term)]
    origin = np.zeros((scope.width, *scope.shape(variable.shape)))
    return np.nan_to_num([origin, *(origin + scope.of(term).real for term in dict.fromkeys(known))])


def _between(points: Array, random: np.random.Generator) -> Array:
    """Half of them the points themselves, and half on the segments that join them."""
    start, end = points[random.integers(len(points), size=(2, PROBES))]
    return np.asarray(start + (end - start) * random.uniform(-1, 1, (PROBES, 1, 1, 1)).clip(0))


def _spread(points: Mapping[t.Name, Array], own: Mapping[t.Name, Array]) -> Array:
    """How far each probe is, up to 1, from where the sides may meet: equal variables, or the step's own points."""
    (name, first), *others = points.items()
    ties = [x for _, x in others if x.shape == first.shape] or own[name]
    return np.asarray(np.min([np.linalg.norm(first - x, axis=(-2, -1)) for x in ties], 0).clip(max=1))


def _is_broken(space: Space, scope: Scope, piece: Piece, random: np.random.Generator) -> Array:
    """Starts at and around the step's own points, and then closes in on the worst probe of each sample."""
    real = [name for name in piece.variables if name.field == "real"]
    claim = replace(piece, variables=tuple(name for name in piece.variables if name not in real)).claim
    own = {name: _own_points(space, scope, name) for name in real}
    centres = {name: _between(x, random) for name, x in own.items()}
    best, broken, stride = np.full(scope.width, -np.inf), np.zeros(scope.width, bool), np.ones(scope.width)
    tolerance = space.plan.tolerance if order(claim) or space.plan.tame else ROUNDING
    for turn, scales in enumerate(SCALES):
        inner, points = scope.deeper(PROBES), {}
        reach = 10 ** random.uniform(*scales, (PROBES, 1, 1, 1)) * (random.random((PROBES, 1, 1, 1)) < 0.8)
        shifts = {x.shape[1:]: random.standard_normal((PROBES, *x.shape[1:])) for x in own.values()}
        for name in real:  # they move together as well as apart, since a bound on curvature fails at close points
            shift = shifts[own[name].shape[1:]]
            apart = random.standard_normal(shift.shape) * random.choice([0.1, 1], reach.shape)
            inner.values[name] = points[name] = centres[name] + reach * stride[:, None, None] * (shift + apart)
        excess = np.nan_to_num(surely(claim, inner) + np.zeros((PROBES, scope.width)), nan=-np.inf)
        far = np.max([abs(x).max((-2, -1)) / 10 for x in points.values()], 0).clip(1)
        noise = tolerance * far ** (2 * max(1, order(claim)))  # differences lose their digits far out
        if (broken := broken | (excess > noise).any(0)).all():
            break
        spread = _spread(points, own)
        score = np.where(abs(excess) > noise, excess / spread**2, -np.inf)  # or else it would only slide into a tie
        worst, better = (score.argmax(0), np.arange(scope.width)), score.max(0) > best
        if turn:
            centres = {name: np.where(better[:, None, None], x[worst], centres[name]) for name, x in points.items()}
            best, stride = np.maximum(best, score.max(0)), np.where(better, spread[worst].clip(1e-3), stride)
    return broken


def survivors(space: Space, rows: Array, random: np.random.Generator) -> Array:
    """Which rows meet the hypotheses that are only probed, as far as many more probes can tell."""
    alive = np.ones(len(rows), bool)
    for piece in space.plan.probed:
        places = np.flatnonzero(alive)
        for start in range(0, len(places), ROWS):
            chosen = places[start : start + ROWS]
            alive[chosen] = ~_is_broken(space, space.scope(rows[chosen]), piece, random)
    return alive

"""Moves samples onto the hypotheses: Gauss-Newton in floats, and then the same steps against residuals in balls."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from derivations import terms as t
from derivations.falsify.arithmetic import Array, Balls
from derivations.falsify.evaluation.lowest import least_move
from derivations.falsify.evaluation.scope import Scope, padded
from derivations.falsify.evaluation.truth import condition, instances, watched
from derivations.falsify.sampling.pieces import Piece
from derivations.falsify.sampling.space import Space
from derivations.falsify.survey import derivative_of
from derivations.terms import bare_random

ITERATIONS = 30
BUDGET = 6_000_000  # the work of one iteration, beyond which fewer numbers move
DEAR = 1_000_000  # and beyond which its slopes are kept while they serve
NEAR = 2.0**-20  # how far from a solution a refined row may be, at most
ACCURACY = 140  # bits, to which a solution is refined


def _residual(piece: Piece, scope: Scope) -> Array:
    """One row for each sample: how far each instance and entry is from its equation, or past its bound."""
    body, inner = piece.body, scope
    assert isinstance(body, t.Relation)
    if scope.run.chance is not None and bare_random(piece.claim):
        inner = scope.run.chance.outcomes(scope, piece.claim)
    inner, silent = instances(piece.variables, inner, seed=1)  # not the values at which it will be checked
    gap, outside = watched(inner, lambda: inner.of(body.left) - inner.of(body.right))
    silent = silent[..., None, None]
    if outside.any():
        silent = silent | (outside[..., None, None] & np.isnan(scope.arithmetic.floats(gap)))
    if piece.guard is not None:
        silent = silent | (condition(piece.guard, inner) == 0)
    if body.sign != "=":
        gap = np.maximum(gap.real if "<" in body.sign else -gap.real, 0)
    elif body.left.complex_valued or body.right.complex_valued:
        gap = np.concatenate([scope.arithmetic.apply(part, gap) for part in ("re", "im")], -1)
    gap = padded(np.where(silent, scope.filled(0), gap) if silent.any() else gap, 3)
    flat = np.moveaxis(gap, -3, 0).reshape(gap.shape[-3], -1)
    return flat if len(flat) == scope.width else np.broadcast_to(flat, (scope.width, flat.shape[1]))


def _residuals(pieces: Sequence[Piece], scope: Scope) -> Iterator[Array]:
    return (_residual(piece, scope) for piece in pieces)


def _linearised(
    space: Space, pieces: Sequence[Piece], rows: Array, columns: Array, step: float
) -> tuple[Array, Array, Array]:
    """The residuals, their Jacobians by the numbers in `columns`, and which residuals are of inequalities."""
    space.frame.deeper(len(rows) * (len(columns) + 1) * max(1, space.length // 32))
    moved = np.repeat(rows[:, None], len(columns) + 1, 1)
    moved[:, np.arange(1, len(columns) + 1), columns] += step
    parts = list(_residuals(pieces, space.scope(moved.reshape(len(rows) * (len(columns) + 1), space.length))))
    values = np.concatenate(parts, 1).real.reshape(len(rows), len(columns) + 1, -1)
    loose = np.repeat([not piece.is_equation for piece in pieces], [part.shape[1] for part in parts])
    return values[:, 0], (values[:, 1:] - values[:, :1]).mT / step, loose


def _step_size(space: Space) -> float:
    return 1e-5 if space.plan.order or space.plan.truncates else 1e-7


def columns_of(space: Space, names: Iterable[t.Name]) -> Array:
    """Where a row holds the numbers that these names depend on."""
    plan, chosen, found = space.plan, np.zeros(space.length, bool), dict.fromkeys(names)
    for _ in plan.rules:
        found |= t.free_names(*(rule.term for name in found for rule in plan.rules.get(name, ())))
    for name, (place, _) in space.slots.items():
        chosen[place] = name in found or any(other in found for other in plan.dependence.factors.get(name, ()))
    return np.flatnonzero(chosen & space.movable)


def _positive(space: Space) -> Array:
    """Which numbers of a row must not fall below 0."""
    found = np.zeros(space.length, bool)
    for name, (place, _) in space.slots.items():
        found[place] = any(">" in sign and end == t.ZERO for sign, end in space.plan.bounds.get(name, ()))
    return found


def _outermost(space: Space, piece: Piece) -> Iterable[t.Name]:
    """The name that stands alone on a side of the piece, or else all its names."""
    alone = (found[0].name for side in piece.body.children if (found := derivative_of(side)))
    return [name for name in alone if name in space.slots][:1] or piece.claim.free


def _errors(space: Space, pieces: Sequence[Piece], rows: Array) -> Array:
    """For each piece and row, the largest residual."""
    return np.array([abs(residual).max(1) for residual in _residuals(pieces, space.scope(rows))])


def project(space: Space, rows: Array, random: np.random.Generator, hasty: bool = False) -> Array:
    """Rows moved towards the hypotheses. Some hold a name or an entry still, and so find other branches.

    If `hasty`, it stops once a third of them have arrived.
    """
    plan, meter, start = space.plan, space.meter, space.meter.work
    pieces = [piece for piece in plan.checks if isinstance(piece.body, t.Relation) and piece.body.sign != "!="]
    pieces = [piece for piece in pieces if any(name.field != "integer" for name in piece.claim.free)]
    if not pieces or not (broken := (_errors(space, pieces, rows) > plan.tolerance / 10).any(1)).any():
        return rows
    unmet = [piece for piece, failed in zip(pieces, np.asarray(broken), strict=True) if failed]
    pieces = [piece for piece in pieces if piece in unmet or not piece.is_equation]  # the rest are identities
    columns, cost = columns_of(space, t.free_names(*(piece.claim for piece in unmet))), meter.work - start
    if cost * len(columns) > BUDGET:  # move only the names that stand alone on one side, in fewer rows
        alone = [name for piece in unmet for name in _outermost(space, piece)]
        columns, count = columns_of(space, alone), len(rows)
        rows = rows[: max(2, count * BUDGET // (cost * max(1, len(columns))))]
        cost = cost * len(rows) // count
    if not len(columns) or cost * len(columns) > 8 * BUDGET:
        meter.unsure |= bool(len(columns))
        return rows
    rows, active = rows.copy(), np.arange(len(rows))
    free = (random.random((len(rows), len(space.slots))) < 0.5)[:, space.owner[columns]]
    free[::2] = True
    free[2::4] = random.permuted(np.broadcast_to(np.arange(len(columns)), free[2::4].shape), axis=1) > 0
    positive = _positive(space)[columns]
    previous, dear = np.full(len(rows), np.inf), cost * len(columns) > DEAR
    residual, slope, loose = _linearised(space, pieces, rows, columns, _step_size(space))
    for iteration in range(ITERATIONS):
        if iteration and dear:
            residual = np.concatenate(list(_residuals(pieces, space.scope(rows[active]))), 1).real
        alike = residual.shape[1] == len(loose)  # a series may be cut at another length
        if iteration and not (
            dear and alike and (abs(residual).max(1) < 0.01 * previous[active]).all()
        ):  # or the slope serves
            residual, slope, loose = _linearised(space, pieces, rows[active], columns, _step_size(space))
        error = abs(residual).max(1)
        going = np.isfinite(slope).all((1, 2)) & (error > space.plan.tolerance * 1e-4 * ~residual[:, loose].any(1))
        going &= (error < 0.7 * previous[active]) | (iteration < 8)
        if iteration >= 3 and (error < space.plan.tolerance).sum() + len(rows) - len(active) > 0.7 * len(rows):
            going &= error < (0.05 if iteration >= 5 else 0.9) * previous[active]
        previous[active] = error
        arrived = len(rows) - len(active) + (error < plan.tolerance * 1e-4).sum() if hasty else 0
        if hasty and (iteration == 8 or 3 * arrived > len(rows)):
            break
        if not going.any() or (iteration > 5 and meter.work - start > 3 * BUDGET):
            break
        active, residual, slope = active[going], residual[going], slope[going]
        if not iteration:
            free[active] |= ~(slope.any(1) & free[active]).any(1, keepdims=True)
        usable = slope * free[active, None, :] * (~loose | (residual > 0))[..., None]
        target = np.where(loose, 1.5 * residual + 1e-9 * (residual > 0), residual)[..., None]
        ease = np.where(positive, np.sqrt(abs(rows[active][:, columns])) + 1e-3, 1)  # so small ones stay positive
        move = ease * least_move(usable * ease[:, None], target)
        reach = 1 + abs(rows[active][:, columns]).max(1, keepdims=True)
        rows[active[:, None], columns] -= move / np.maximum(1, abs(move).max(1, keepdims=True) / reach)
        space.meter.work += slope.size * min(slope.shape[1:]) // 4 + 80_000
    return _snapped(space, pieces, rows)


def _snapped(space: Space, pieces: Sequence[Piece], rows: Array) -> Array:
    """Newton's method only creeps towards a multiple root, which is often a simple number."""
    snapped = rows
    for denominator, distance in ((120, 2e-5), (4, 2e-3)):
        simple = np.rint(rows * denominator) / denominator + 0.0
        snapped = np.where(abs(rows - simple) < distance, simple, snapped)
    if (snapped == rows).all():
        return rows
    errors = _errors(space, pieces, np.concatenate([snapped, rows])).max(0)
    return np.where((errors[: len(rows)] <= errors[len(rows) :] + 1e-15)[:, None], snapped, rows)


def refine(space: Space, row: Array, point: Array, balls: Balls, effort: int) -> Array | None:
    """From `point`, which is `row` in balls, to balls around a solution of the equations, if it converges quickly."""
    pieces = space.plan.equations
    inverse, previous = None, -np.inf
    while pieces:
        residual = np.concatenate(list(_residuals(pieces, space.scope(point[None], balls, effort))), 1)[0]
        signs = balls.sign(residual)
        if (signs == 0).all() or (
            inverse is None and np.isnan(signs[signs != 0]).all() and balls.exponent(residual) < -ACCURACY / 2
        ):
            break  # exactly, or an identity
        if inverse is None:
            columns = columns_of(space, t.free_names(*(piece.claim for piece in pieces)))
            slope = _linearised(space, pieces, row[None], columns, _step_size(space))[1][0]
            if not np.isfinite(slope).all() or not slope.any():
                return point  # nothing can move, so the replay decides
            columns, slope = columns[slope.any(0)], slope[:, slope.any(0)]
            inverse = np.linalg.pinv(slope, 30 * _step_size(space))
            gain, inverse = float(abs(inverse).sum()), balls.cast(inverse)
        bits = -balls.exponent(residual)
        if not np.isfinite(bits):
            return None
        if bits > ACCURACY or bits > -balls.exponent(residual - balls.midpoint(residual)) - 3:  # lost in its radius
            distance = balls.magnitude(residual).sum(keepdims=True) * (16 * gain)
            if not distance[0] < NEAR:  # the residual is small only because the equation is flat here
                return None
            point[columns] = balls.widen(point[columns], distance)
            break
        if bits < previous + 4:
            return None
        point[columns], previous = balls.midpoint(point[columns] - inverse @ residual), bits
    return point

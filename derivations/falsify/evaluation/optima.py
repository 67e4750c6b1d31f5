"""The value of an optimum and of an optimiser.

A search in floats proposes a point. It counts only if separate runs agree on its value, no probe around it does
better, and the objective is steady there. A counterexample must survive more runs, and a second solver.
"""

import math
from collections.abc import Iterator
from functools import lru_cache, reduce

import numpy as np

from derivations import terms as t
from derivations.falsify.arithmetic import Array, Floats
from derivations.falsify.classes.landmarks import Reach, centre_of, curves_of, furthest
from derivations.falsify.evaluation.lowest import FAR, SLACK, Problem, lowest, polished, scatter
from derivations.falsify.evaluation.scope import Scope, column, padded
from derivations.falsify.evaluation.truth import instances
from derivations.falsify.outcomes import TooLarge, Unevaluable
from derivations.falsify.sampling.pieces import Piece, cut, limits
from derivations.falsify.survey import diameter_of, least_of, supported_in
from derivations.terms import build

ACCURACY = 1e-6  # of a value, relative to 1 or to its size
MAX_COORDINATES = 16
DISTANT = 1e4  # beyond this, the optimum is taken to be approached and never reached
_POINTWISE = (
    t.Add,
    t.Neg,
    t.Mul,
    t.Div,
    t.Pow,
    t.Apply,
    t.Transpose,
    t.Norm,
    t.Trace,
    t.Det,
    t.Relation,
    t.Member,
    t.And,
)


@lru_cache(maxsize=256)
def _hoisted(item: t.Optimum) -> tuple[dict[t.Name, t.Term], t.Optimum]:
    """The problem with names for the parts that the search does not move, and those parts."""
    parts: dict[t.Term, t.Name] = {}

    def visit(part: t.Node) -> t.Node:
        if isinstance(part, t.Term) and part.free.keys().isdisjoint(item.variables):
            dear = part.free and part.children and not part.complex_valued
            return parts.setdefault(part, t.Name("part", part.shape)).use if dear else part
        return part.map(visit) if isinstance(part, _POINTWISE) else part

    problem = item.map(visit)
    return {name: part for part, name in parts.items()}, problem


def _bound(item: t.Optimum, scope: Scope, points: Array) -> Scope:
    """The scope in which the variables have these coordinates."""
    values, start = {}, 0
    for variable in item.variables:
        rows, columns = scope.shape(variable.shape)
        values[variable] = points[..., start : start + rows * columns].reshape(*points.shape[:-1], rows, columns)
        start += rows * columns
    return scope.bind(values)


def _gaps(claim: t.Claim, scope: Scope) -> Iterator[tuple[Array, bool]]:
    """Columns that vanish where a constraint is met, or else (False) are at most 0 there."""
    match claim:
        case t.And(claims):
            for part in claims:
                yield from _gaps(part, scope)
        case t.Relation(_, "!=", _):
            pass  # leaving out a thin set changes no optimum
        case t.Relation(left, sign, right):
            yield column((scope.of(left) - scope.of(right)).real * (-1 if ">" in sign else 1)), sign == "="
        case t.Member(value, region):
            yield scope.of(t.Norm(value - t.Projection(region, value))) - SLACK, False
        case t.Or(claims) if all(isinstance(part, t.Relation) and part.sign == "=" for part in claims):
            gaps = (gap for part in claims for gap, _ in _gaps(part, scope))
            yield reduce(lambda a, b: np.where(abs(a) < abs(b), a, b), gaps), True
        case t.ForAll(variables, body) if all(variable.within for variable in variables):
            inner, padding = instances(variables, scope)
            for gap, equation in _gaps(body, inner):
                gap = padded(np.where(padding[..., None, None], 0, gap), inner.depth + 2)
                extra = inner.depth - scope.depth
                yield column(np.moveaxis(gap, range(extra), range(-extra, 0)), extra + 2), equation
        case _:
            raise Unevaluable("an optimum is searched for only under equations, inequalities and convex sets")


def _ends(item: t.Optimum, scope: Scope) -> tuple[tuple[Array | float, Array | float], tuple[t.Claim, ...]]:
    """The bounds that constraints put on each entry of the variable, which are quick to meet; and what is left.

    Meeting another constraint may break a bound, so then all are left.
    """
    [variable], others = item.variables, False
    ends: dict[str, Array | float] = {">": -FAR, "<": FAR}
    for piece in (piece for claim in item.constraints for piece in cut(Piece("", claim))):
        found = next((each for each in limits(piece) if each[0] is variable), None)
        if found is None or variable.shape[1] != t.ONE:
            others = True
        else:
            side, end = found[1][0], scope.of(found[2])[..., 0].real
            end = end + SLACK * ("=" not in found[1]) * (1 if side == ">" else -1)
            ends[side] = (np.maximum if side == ">" else np.minimum)(ends[side], end)
    return (np.where(ends[">"] > ends["<"], np.nan, ends[">"]), ends["<"]), item.constraints if others else ()


def _problem(item: t.Optimum, scope: Scope) -> Problem:
    """To minimise, in floats."""
    parts, problem = _hoisted(item)
    floats, sign = Floats(), 1 if item.operation == "min" else -1
    home = scope.bind({name: floats.cast(scope.of(part)) for name, part in parts.items()})
    home.arithmetic, home.moving, home.switches = floats, (), None
    if (size := sum(math.prod(scope.shape(variable.shape)) for variable in item.variables)) > MAX_COORDINATES:
        raise TooLarge(f"an optimum has more than the limit of {MAX_COORDINATES} variables")

    def objective(points: Array) -> Array:
        value = _bound(item, home.deeper(len(points)), points).of(problem.body)
        return np.asarray(sign * home.along(value, len(points))[..., 0, 0].real)

    def gaps(points: Array) -> list[tuple[Array, bool]]:
        return list(_gaps(t.And(constraints), _bound(item, home.deeper(len(points)), points)))

    def residuals(points: Array) -> tuple[Array, Array]:
        found = gaps(points)
        columns = [np.broadcast_to(gap[..., 0], (*points.shape[:-1], gap.shape[-2])) for gap, _ in found]
        return np.concatenate(columns, -1), np.repeat([kind for _, kind in found], [x.shape[-1] for x in columns])

    ends, constraints = _ends(problem, home) if not item.variables[1:] else ((-FAR, FAR), problem.constraints)
    origin = np.ones((1, *(1,) * scope.depth, size))
    found = gaps(origin)
    batch = np.broadcast_shapes(
        objective(origin).shape, *(gap.shape[:-2] for gap, _ in found), *(np.shape(end)[:-1] for end in ends)
    )[1:]
    return Problem(objective, residuals if found else None, batch, size, ends)


def _may_underflow(item: t.Optimum) -> bool:
    for part in t.walk(item.body):
        match part:
            case t.Apply("exp") | t.Reduce("product") | t.Density():
                return True
            case t.Pow(_, exponent) if exponent.free:
                return True
    return False


def _runs(item: t.Optimum, effort: int, samples: int) -> int:
    """A problem with no names has only one sample, which must show any tie."""
    return 2 + 3 * min(effort, 2) * (samples < 9) if item.free else 12


def _searched(item: t.Optimum, scope: Scope) -> tuple[Array, Array, Array, Array]:
    """The best point, its value in floats, and how far off the value (NaN if it is unsettled) and the point may be."""
    problem, effort = _problem(item, scope), scope.run.effort if scope.arithmetic.rigorous else 0
    random = np.random.default_rng(effort)
    points, values = lowest(problem, _runs(item, effort, math.prod(problem.batch)), random)
    order = np.argsort(values, 0, kind="stable")[:2]
    point, (value, second) = np.take_along_axis(points, order[..., None], 0)[0], np.take_along_axis(values, order, 0)
    extent = 1 + abs(point).max(-1)
    steps = scatter(random, problem, 48, 1, (-6, 0))[:, 0]
    steps[:8] = scatter(random, problem, 8, 1, (-8, -7))[:, 0]
    probes = problem.tried(np.concatenate([point + steps * extent[..., None], point[None] / 2]))[1]
    unsteady = np.where(np.isfinite(probes[:8]), abs(probes[:8] - value), 0).max(0) / 8
    errors = [second - value, value - probes.min(0), unsteady, np.where(extent > DISTANT, abs(probes[-1] - value), 0)]
    if effort > 0 and math.prod(problem.batch) < 9 and problem.size > 1:
        errors.append(value - polished(problem, point)[1])
    error, allowed = reduce(np.maximum, errors), ACCURACY * (1 + abs(value))
    if _may_underflow(item):  # a likelihood may be tiny, or 0 in floats, all around a peak that was missed
        scale = np.maximum(abs(value), np.where(np.isfinite(probes), abs(probes - value), 0).max(0))
        allowed = np.where(scale < 1e-280, -1, np.minimum(allowed, ACCURACY * scale))
    error = np.where(error <= allowed, error, np.nan)
    apart = np.where(values <= value + allowed, abs(points - point).max(-1), 0).max(0)
    tied = np.inf if not item.free else 0  # with names, any one of several optimisers will do
    return point, value, error, np.where(apart < 0.02 * extent, apart, tied) + ACCURACY * extent


def _enumerated(item: t.Optimum, scope: Scope) -> tuple[Array, Array]:
    """The first integer at which no other does better, and the value there."""
    [variable] = item.variables
    assert variable.within
    where = t.And(item.constraints)
    best = t.Reduce(item.operation, variable, *variable.within, item.body, where)
    value, found = t.Name("best"), scope.of(best)
    first = t.Reduce(
        "min", variable, *variable.within, variable.use, t.And((where, t.Relation(item.body, "=", value.use)))
    )
    return scope.bind({value: found}).of(first), found


@lru_cache(maxsize=256)
def _ascent(item: t.Optimum) -> t.Term:
    """The direction in which an affine objective improves."""
    [point] = item.variables
    row, other, unused = (t.Name(letter, field="integer") for letter in "ijk")
    axis = t.Tabulate(other, unused, *point.shape, build.delta(row.use, other.use))
    rise = t.At(point, axis, item.body) - t.At(point, t.Filled(t.ZERO, *point.shape), item.body)
    return t.Tabulate(row, unused, *point.shape, rise if item.operation == "max" else -rise)


def _solution(item: t.Optimum, scope: Scope) -> tuple[Array, Array]:
    """The optimiser and the optimum."""
    if item.variables[0].field == "integer":
        return _enumerated(item, scope)
    if region := diameter_of(item):  # a pair of points is never asked for
        return (across := scope.of(Reach(region))), across
    if region := supported_in(item):
        point = furthest(region, _ascent(item), scope)
        return point, scope.bind({item.variables[0]: point}).of(item.body)
    found = least_of(item)
    if found and (curves := curves_of(scope, found[0].name)) and (curves.centre, curves.region) == ("least", found[1]):
        return scope.of(centre := centre_of(found[0])), scope.of(found[0].having(arguments=(centre,)))
    point, rough, error, blur = _searched(item, scope)
    there = _bound(item, scope, scope.arithmetic.cast(point))
    there.moving, there.switches = (), None
    value = there.of(item.body)
    error = np.maximum(error, abs(abs(scope.arithmetic.floats(value)[..., 0, 0]) - abs(rough)))  # rounding misled it
    known, floor = (error <= ACCURACY * (1 + abs(rough)))[..., None, None], 1e-9 + ACCURACY / 10 * abs(rough)
    value = scope.converged(known, value, scope.arithmetic.cast(np.nan_to_num(error + floor)[..., None, None]))
    reached = known & ((abs(point).max(-1) < DISTANT) & np.isfinite(blur))[..., None, None]
    optimiser = scope.arithmetic.widen(
        there.of(item.variables[0].use), scope.arithmetic.cast(np.nan_to_num(blur, posinf=0)[..., None, None])
    )
    return scope.only(reached, optimiser), value


def solution(item: t.Optimum, scope: Scope) -> tuple[Array, Array]:
    if (key := ("solution", item)) not in scope.memo:
        scope.memo[key] = _solution(item, scope)
    found: tuple[Array, Array] = scope.memo[key]
    return found

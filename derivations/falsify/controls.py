"""A test that cannot fail is no test. This puts false statements near a goal to the samples on which it held."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from derivations import printing
from derivations import terms as t
from derivations.falsify.arithmetic import Array
from derivations.falsify.confirm import examine
from derivations.falsify.evaluation.scope import Meter
from derivations.falsify.evaluation.truth import each_value, surely
from derivations.falsify.outcomes import Unevaluable
from derivations.falsify.probing import survivors
from derivations.falsify.sampling.pieces import FLIPPED, plain
from derivations.falsify.sampling.plan import LATER, Plan
from derivations.falsify.sampling.space import Space
from derivations.falsify.search import ENOUGH, Search
from derivations.falsify.survey import is_kinked
from derivations.terms import Claim, bare_random, build

CLEAR = 100  # tolerances, by which a sample must break a control
ROWS = 24  # of each batch


class Control(Struct, frozen=True):
    claim: Claim
    words: str  # what it says


def _rejecting(claim: Claim, space: Space, rows: Array) -> Array:
    """The rows at which the claim clearly fails."""
    excess = (
        np.full(len(rows), np.nan) if space.plan.delicate else surely(claim, space.scope(rows)) + np.zeros(len(rows))
    )
    if np.isnan(excess).all():  # floats cannot follow it
        for place, sample in enumerate(examine(space, row) for row in rows[:2]):
            with sample.balls.precision():
                excess[place] = np.nan if sample.scope is None else surely(claim, sample.scope).flat[0]
    return np.asarray(rows[excess > CLEAR * space.plan.tolerance])


def _unrejected(controls: Sequence[Control], searches: Sequence[Search]) -> Control | None:
    """None if one sample meets the hypotheses and rejects every control. Otherwise the one where the best gave out."""
    furthest = 0
    for search in searches:
        meter = Meter(4 * ENOUGH)
        for source, held in search.witnesses:
            with suppress(Unevaluable):
                space, rows = Space(search.plan, source.sizes, meter), held[:: -(-len(held) // ROWS)]
                for number, control in enumerate(controls):
                    if not len(rows := _rejecting(control.claim, space, rows)):
                        furthest = max(furthest, number)
                        break
                else:
                    if survivors(space, rows, search.random).any():
                        return None
    return controls[furthest]


def _is_typical(search: Search) -> bool:
    """Whether the samples range over all that the names may be, and generic ones reach the hypotheses."""
    plan = search.plan
    if plan.restricted:
        return False
    if not plan.checks:
        return True
    meter, spaces = Meter(4 * ENOUGH), {tuple(space.sizes.values()): space.sizes for space, _ in search.witnesses}
    with suppress(Unevaluable):
        for sizes in spaces.values():
            batch = search.batch(Space(plan, sizes, meter), search.count, "generic", moved=True)
            if not (batch.excess > plan.tolerance).all():
                return True
    return False


def _triviality(plan: Plan, name: t.Name) -> Control:
    """That a random name or a function is constant, or that another name is 0."""
    variables, value = each_value(name)
    words = printing.text(t.Use(t.Name(name.latex)))
    if name in plan.motions:
        start, later = (value.having(arguments=(time,)) for time in (plan.anchor, plan.anchor + LATER))
        claim, words = build.equal(start, later), f"{words} is at rest"
        variables = variables[:-1]
    elif name.inputs:
        origin = tuple(t.Filled(t.ZERO, *shape) for shape in name.inputs)
        claim, words = build.equal(value, value.having(arguments=origin)), f"{words} is constant"
    elif name.random:
        claim, words = build.equal(value, t.Expectation(value)), f"{words} is constant"
    else:
        claim, words = build.equal(value, 0), f"{words} is 0"
    return Control(t.ForAll(variables, claim) if variables else claim, words)


def _of_hypotheses(plan: Plan) -> Iterator[Control]:
    """That the goal's names are trivial, and that the inequalities assumed of them hold the other way round."""
    names = [name for name in plan.goal.free if name in plan.names and name.field != "integer"]
    for name in names:
        if name not in plan.laws and (name in plan.motions or name not in plan.rules):
            yield _triviality(plan, name)
    for piece in plan.pieces:
        body = piece.body
        if isinstance(body, t.Relation) and body.sign in ("<=", ">=") and any(name in body.free for name in names):
            reverse = replace(piece, body=body.having(sign=FLIPPED[body.sign]))
            yield Control(reverse.claim, f"“{piece.label}” holds the other way round too")


def _vanishing(side: t.Term, word: str) -> Control:
    """That the side may be doubled, or any summand of it."""
    side = plain(side)
    summands = side.terms if isinstance(side, t.Add) else (side,)
    return Control(t.And(tuple(build.equal(term, 0) for term in summands)), f"the {word} side is 0")


def _of_sides(searches: Sequence[Search], typical: bool) -> Iterator[Control]:
    """That a side is 0 term by term, unless it may be so by right.

    One without branches may, if the samples are typical or the other side is 0 too. One with branches needs both, and
    a hypothesis that can keep it from the other branch, as one about means seldom can.
    """
    plan = searches[0].plan
    if not isinstance(goal := plan.goal, t.Relation):
        return
    sides = {"left": goal.left, "right": goal.right}
    doubted = [word for word, side in sides.items() if side.free and (is_kinked(side) or not typical)]
    zeros = t.And(tuple(build.equal(side, 0) for side in sides.values()))
    if searches[0].meter.unsure and goal.sign != "=":  # a series that diverges is settled where its terms vanish
        yield Control(zeros, "both sides are 0")
    confined = any(bare_random(piece.claim) or not plan.finite for piece in plan.pieces)
    if doubted and _unrejected([Control(zeros, "")], searches):
        doubted = [word for word in doubted if is_kinked(sides[word]) and not (typical and confined)]
    yield from (_vanishing(sides[word], word) for word in doubted)


def flaw(searches: Sequence[Search]) -> str:
    """Why the samples on which the goal held say little, if they do. The first search is of the step as written."""
    plan, typical = searches[0].plan, _is_typical(searches[0])
    uses = (item for piece in plan.equations for item in t.walk(piece.claim) if isinstance(item, t.Use))
    times = {use.arguments for use in uses if use.name in plan.motions}  # rest meets conditions at several too easily
    moving = [_triviality(plan, name) for name in plan.motions if name in plan.goal.free and len(times) > 1]
    together = moving if typical else list(_of_hypotheses(plan))
    for controls in (together, *([control] for control in _of_sides(searches, typical))):
        if controls and (control := _unrejected(controls, searches)):
            return f"it held only on degenerate samples, which would pass false steps too: in them, {control.words}"
    return ""

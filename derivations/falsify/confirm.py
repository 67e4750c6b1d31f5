"""Decides one sample in ball arithmetic. This is the only place that can call a sample a counterexample."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from derivations.falsify.arithmetic import Array, Balls
from derivations.falsify.evaluation.scope import Scope
from derivations.falsify.evaluation.truth import surely
from derivations.falsify.sampling.plan import Plan
from derivations.falsify.sampling.project import refine
from derivations.falsify.sampling.space import Space

MAX_BITS = 1 << 15
Status = Literal["fails", "holds", "unknown", "invalid"]


@dataclass(frozen=True)
class Examined:
    """A sample in balls. Evaluate in `scope` only inside `balls.precision()`."""

    status: Status
    space: Space
    row: Array
    balls: Balls
    scope: Scope | None = None


def _bits(plan: Plan) -> int:
    """Enough for an error of 1e-40 to show after the differences have spent their share."""
    base = 1024 if plan.delicate else 192 if plan.truncates else 2048 if not plan.shown else 288 if plan.order else 384
    return min(base << max(0, plan.order - (not plan.delicate)), MAX_BITS)


def _once(space: Space, row: Array, balls: Balls, effort: int) -> Examined:
    with balls.precision():
        point = refine(space, row, balls, effort)
        if point is None:
            return Examined("invalid", space, row, balls)
        scope = space.scope(point[None], balls, effort)
        excess = surely(space.plan.goal, scope).flat[0]
        status: Status = "fails" if excess > 0 else "holds" if excess <= 0 else "unknown"
        if status == "fails" and not all(surely(piece.claim, scope).flat[0] < 0 for piece in space.plan.replay):
            status = "invalid"
        return Examined(status, space, row, balls, scope)


def examine(space: Space, row: Array) -> Examined:
    """The goal at one sample, in a precision that the range of the constants sets and that rises if it is too low."""
    plan, bits = space.plan, _bits(space.plan)
    effort = 0 if plan.shown else 2
    found = _once(space, row, Balls(bits), effort)
    needed = bits + 2 * int(found.scope.run.range) if found.scope is not None else bits
    if needed > 1.5 * bits and found.status != "fails":
        found = _once(space, row, Balls(bits := min(needed, MAX_BITS)), effort)
    if found.status in ("unknown", "invalid") and found.scope is not None and not plan.tame:
        found = _once(space, row, Balls(min(max(8 * bits, 4096), MAX_BITS), rational=True), effort)
    return found


def confirm(found: Examined) -> Examined | None:
    """The same failure again, hypotheses included, with twice the bits and other nodes of quadrature."""
    if found.status != "fails" or found.scope is None:
        return None
    plan, balls = found.space.plan, found.balls
    bits = 2 * balls.bits + (0 if plan.truncates else int(8 * min(np.nanmax(abs(found.row), initial=0), 1000)))
    again = _once(found.space, found.row, Balls(bits, balls.rational), found.scope.run.effort + 1)
    return again if again.status == "fails" else None

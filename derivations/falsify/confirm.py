"""Decides one sample in ball arithmetic. This is the only place that can call a sample a counterexample."""

from typing import Literal

import numpy as np
from msgspec import Struct

from derivations.falsify.arithmetic import Array, Balls
from derivations.falsify.arithmetic.balls import as_written
from derivations.falsify.evaluation.scope import Scope
from derivations.falsify.evaluation.truth import surely
from derivations.falsify.sampling.plan import Plan
from derivations.falsify.sampling.project import refine
from derivations.falsify.sampling.space import Space
from derivations.terms import BigO

MAX_BITS = 1 << 15
LEFT_OVER = 16  # bits, after all the differences in the rules have each halved them
CHEAP = 400_000  # the work below which a doubt is settled in exact fractions
# An "invalid" sample breaks a hypothesis. An "unconfirmed" one fails, and balls cannot tell whether it meets them all.
Status = Literal["fails", "holds", "unknown", "invalid", "unconfirmed"]


class Examined(Struct, frozen=True):
    """A sample in balls. Evaluate in `scope` only inside `balls.precision()`."""

    status: Status
    space: Space
    row: Array
    balls: Balls
    scope: Scope | None = None
    point: Array | None = None  # the row in balls, moved until it solves the equations

    @classmethod
    def unseen(cls, space: Space, row: Array) -> "Examined":
        """One that only floats have seen."""
        return cls("unknown", space, row, Balls(0))


def _bits(plan: Plan) -> int:
    """Enough for an error of 1e-40 to show after the differences have spent their share."""
    if plan.delicate and not (plan.laws and isinstance(plan.goal, BigO)):  # a mean is followed only a short way
        return min(512 << plan.order, MAX_BITS)
    if plan.truncates:
        return min((192 if plan.shown else 512) << max(0, plan.order - 1), MAX_BITS)
    return min(288 << plan.order - 1, MAX_BITS) if plan.order else 384 if plan.shown else 2048


def replayed(plan: Plan, scope: Scope) -> Status:
    """The status of a sample at which the goal fails."""
    status: Status = "fails"
    for piece in plan.replay:
        excess = surely(piece.claim, scope).flat[0]
        if excess > 0 or (piece.is_strict and not excess < 0):
            return "invalid"
        status = status if excess < 0 else "unconfirmed"
    return status


def _once(space: Space, row: Array, balls: Balls, effort: int, written: bool) -> Examined:
    with balls.precision():
        start = as_written(row) if written and not balls.rational else balls.cast(row)
        point = refine(space, row, start, balls, effort)
        if point is None:
            return Examined("invalid", space, row, balls)
        scope = space.scope(point[None], balls, effort)
        excess = surely(space.plan.goal, scope).flat[0]
        status = replayed(space.plan, scope) if excess > 0 else "holds" if excess <= 0 else "unknown"
        return Examined(status, space, row, balls, scope, point)


def examine(space: Space, row: Array, written: bool = True) -> Examined:
    """The goal at one sample, in a precision that the range of the values sets and that rises if it is too low.

    Its numbers are taken as they would be `written`, so 0.1 is a tenth. For a generic sample that is wasted work.
    """
    plan, before = space.plan, space.meter.work
    bits = max(_bits(plan), min(LEFT_OVER << plan.depth, MAX_BITS))
    effort = 0 if plan.shown else 2
    if plan.delicate:  # less precision settles most, and these sines are dear
        found = _once(space, row, Balls(bits * 5 // 8), effort, written)
        if found.status in ("holds", "fails"):
            return found
    found = _once(space, row, Balls(bits), effort, written)
    if found.scope is None and plan.laws:  # the quadrature may have been too coarse to place the solution
        return _once(space, row, Balls(bits), effort + 1, written)
    if found.scope is None or found.status == "fails" or plan.tame:
        return found
    cheap, span = space.meter.work - before < CHEAP, int(found.scope.run.range)
    if found.status != "holds" or bits / 4 < span < MAX_BITS:
        found = _once(space, row, Balls(min(max(4 * bits, bits + 2 * span), MAX_BITS), cheap), effort, written)
    return found


def scale(found: Examined) -> float:
    """The largest binary exponent, of either sign, among the step's constants, written or worked out."""
    return max(found.space.plan.scale, found.scope.run.scale if found.scope else 0)


def confirm(found: Examined) -> Examined | None:
    """The same failure again, hypotheses included, with finer differences and finer quadrature."""
    if found.status != "fails" or found.scope is None:
        return None
    plan, balls, run = found.space.plan, found.balls, found.scope.run
    spread = 0 if plan.tame else 2 * int(min(run.range + abs(found.row).max(initial=0), 8192))
    if plan.spectral:  # an eigenvalue as small as the sample's least number must not pass for 0
        spread += 4 * int(-np.log2(abs(found.row[found.row != 0]).min(initial=1)))
    steepness = int(min(scale(found), 4096)) << min(plan.order, 3) if plan.order else 0  # the step must resolve it
    finer = 1 if plan.truncates and not (plan.order or plan.delicate or plan.equations) else 2  # or nodes alone matter
    bits = finer * balls.bits + max(spread, steepness)
    again = _once(found.space, found.row, Balls(bits, balls.rational), run.effort + 1, True)
    if again.status != "fails" or again.scope is None:
        return None
    # Differences that get worse with a finer step have not yet resolved the function.
    return None if again.scope.run.slip > max(run.slip + 16, -balls.bits >> plan.order) else again


def confirm_plain(sample: Examined) -> Examined | None:
    """Confirms what fails plainly in floats. Where no error is a mere estimate, one failure in balls is a proof."""
    found = examine(sample.space, sample.row)
    return found if found.status == "fails" and sample.space.plan.enclosed else confirm(found)

"""The verdict of the numerics on a claim."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from derivations import printing
from derivations import terms as t
from derivations.falsify import display
from derivations.falsify.confirm import Examined, examine
from derivations.falsify.controls import flaw
from derivations.falsify.domain import has_eigenvalue, is_thin
from derivations.falsify.evaluation.existence import Absence
from derivations.falsify.evaluation.scope import Meter
from derivations.falsify.evaluation.truth import surely
from derivations.falsify.goals import at_anchor, at_each_value, at_start, branches, goals
from derivations.falsify.growth import grown
from derivations.falsify.hints import hint
from derivations.falsify.outcomes import Counterexample, Failed, Held, Outcome, SeemsFalse, Undecided, Unevaluable
from derivations.falsify.persistence import persisted
from derivations.falsify.sampling import sizes as size_choices
from derivations.falsify.sampling.plan import Plan
from derivations.falsify.sampling.rules import Circular
from derivations.falsify.sampling.space import Space
from derivations.falsify.search import Haste, Search
from derivations.falsify.shrink import shrink
from derivations.falsify.tangency import tangencies
from derivations.falsify.variants import variants
from derivations.terms import Claim, Context

TOO_DEEP = "the step is nested more deeply than the limit of the evaluator"
THIN = "a side is undefined for nearly all values or sizes; if only the others are meant, assume so"
SYMMETRY = ". Eigenvalues are read only of a symmetric matrix"
TOO_LARGE = {
    "O": "the remainder, divided by the stated order, grows without bound",
    "o": "the remainder, divided by the stated order, does not tend to 0",
    "≈": "the error is not of smaller order than the smallest term that is kept",
}
UNSETTLED = "its optimum was found at too few samples; if it is finite only for some values, assume so"
EARLY = "these are the sides at the start of the motion"
FEW = 16
UP_TO = {"factor": "the ratio of the sides", "summand": "the difference of the sides"}


def generator(seed: int) -> np.random.Generator:
    return np.random.default_rng(seed % 2**64)


def _has_exceptions(search: Search, found: Examined) -> bool:
    """Whether a claim that lacks a limit may hold for other functions, or does hold for other generic values."""
    if any(name.inputs for name in search.plan.names):
        return True
    rows = search.batch(found.space, 12, "generic", judged=False).rows
    return any(examine(found.space, row).status == "holds" for row in rows)


def _counterexample(claim: Claim, search: Search, found: Examined, explain: bool) -> Counterexample:
    values = display.values(found)
    if isinstance(claim, t.Misshapen):
        sizes = {name.latex for name in found.space.plan.shown if name.field == "integer"}
        return Counterexample({key: value for key, value in values.items() if key in sizes}, None, claim.message)
    if found.scope and (absence := found.scope.run.notes.get(Absence)):
        partly = absence.sided or _has_exceptions(search, found)
        return Counterexample(
            values, None, f"the limit does not exist: {absence.why}", "partly" if partly else "wholly"
        )
    if isinstance(claim, t.UpTo):
        varied = ", ".join(name.latex for name in claim.vary)
        return Counterexample(
            values, display.sides(found), f"{UP_TO[claim.kind]} takes these two values as {varied} varies"
        )
    if isinstance(claim, t.Follows):
        goal = search.plan.goal
        hint_at_law = (
            f"these are {printing.text(goal.left)} and its value under that law" if isinstance(goal, t.Relation) else ""
        )
        return Counterexample(values, display.sides(found), hint_at_law)
    if isinstance(search.plan.goal, t.BigO):
        values.pop(search.plan.goal.variable.latex, None)
        return Counterexample(values, None, TOO_LARGE[search.plan.goal.kind])
    return Counterexample(values, display.sides(found), hint(search, found) if explain else "")


def _identities(plan: Plan, meter: Meter, seed: int) -> list[Claim]:
    """The solved equations that generic samples meet anyway. Solving one of them would divide by zero."""
    if all(rule.explicit for rules in plan.rules.values() for rule in rules):
        return []
    search = Search(Plan(plan.goal, plan.context, [piece.claim for piece in plan.solved]), meter, generator(seed))
    for sizes in size_choices.schedule(search.plan, meter, search.random)[:2][-1:]:
        space = Space(search.plan, sizes, meter)
        scope = space.scope(space.draw(search.random, 2, "generic"))
        return [piece.claim for piece in plan.solved if piece.is_equation and (surely(piece.claim, scope) < 0).all()]
    return []


def planned(goal: Claim, context: Context, meter: Meter, seed: int) -> Plan:
    plan = Plan(goal, context)
    identities, implied = _identities(plan, meter, seed), list(tangencies(plan, generator(seed))) if plan.probed else []
    return Plan(goal, context, identities, implied=implied) if identities or implied else plan


def _search(
    goal: Claim, context: Context, meter: Meter, seed: int, explain: bool, haste: Haste | None = None
) -> tuple[Search, Examined | Held | Undecided]:
    def run(plan: Plan) -> tuple[Search, Examined | Held | Undecided]:
        search = Search(plan, meter, generator(seed))
        search.shrink, search.haste = shrink if explain else None, haste
        return search, search.run()

    try:
        return run(planned(goal, context, meter, seed))
    except Circular:
        return run(Plan(goal, context, [item.claim for item in context]))


def _narrower(first: Search, seed: int, thorough: bool) -> Iterator[tuple[Search, Examined | None]]:
    """The search of each narrower problem, with its counterexample. Once in doubt, only of those that can refute."""
    doubted = bool(first.doubt or (thorough and first.suspicion))
    haste = first.haste and Haste()  # they share an allowance of their own
    for plan in variants(first.plan):
        if not (doubted and plan.doubts):
            search, found = Search(plan, Meter(), generator(seed)), None
            search.shrink, search.haste = first.shrink, haste
            with suppress(Unevaluable):
                ended = search.run()
                found = ended if isinstance(ended, Examined) else _harder(search) if thorough else None
            doubted |= bool(search.doubt or (thorough and search.suspicion))
            yield search, found


def _harder(search: Search) -> Examined | None:
    with suppress(Unevaluable):
        if not (search.plan.doubts and (search.doubt or search.suspicion)):
            return persisted(search) or (grown(search) if search.held else None)
    return None


def _decide(
    claim: Claim,
    goal: Claim,
    context: Context,
    meter: Meter,
    seed: int,
    explain: bool,
    thorough: bool,
    haste: Haste | None = None,
) -> Outcome:
    first, found = _search(goal, context, meter, seed, explain, haste)
    if isinstance(found, Examined):
        return _counterexample(claim, first, found, explain)
    searches, first.meter = [first], replace(meter)  # further work takes nothing from the step's other goals
    for search, failure in _narrower(first, seed, thorough) if thorough or isinstance(found, Undecided) else ():
        if failure:
            return _counterexample(claim, search, failure, explain=False)  # a hint would be about the narrower problem
        searches.append(search)
    if thorough and (failure := _harder(first)):
        return _counterexample(claim, first, failure, explain)
    if (first.meter.unsure or isinstance(found, Undecided)) and (each := at_each_value(goal)) is not None:
        failures = (
            outcome for outcome in _outcomes(each, context, seed, False, False) if isinstance(outcome, Counterexample)
        )
        if unbounded := next(failures, None):
            return replace(unbounded, hint="at these values the objective does better than the optimum is said to")
    distant = isinstance(found, Undecided) and first.plan.motions and not first.plan.local
    if distant and (early := at_anchor(goal, context, first.plan.anchor)) is not None:
        near, ended = _search(early, context, Meter(), seed, False)
        if isinstance(ended, Examined):
            return replace(_counterexample(early, near, ended, False), hint=EARLY)
    doubts = [search.doubt or search.meter.doubt or search.suspicion * thorough for search in searches]
    if any(doubts):
        return Undecided(next(filter(None, doubts)), True, True)
    if thorough and any(search.cornered for search in searches) and not any(search.general for search in searches):
        return Undecided("its assumptions could be met only at the smallest sizes", True, True)
    if isinstance(found, Undecided) and not any(search.held for search in searches[1:]):
        return found
    if isinstance(claim, t.Misshapen):
        return Undecided(f"{claim.message}, although the assumptions make those sizes equal")
    if any(map(is_thin, [search for search in searches if search.witnesses][:1])):
        return Undecided(THIN + SYMMETRY * has_eigenvalue(first.plan))
    if thorough and first.plan.searches and first.patchy and sum(search.held for search in searches) < FEW:
        return Undecided(UNSETTLED)
    if thorough and (reason := flaw(searches)):
        return Undecided(reason)
    return Held(sum(search.held for search in searches))


def _locally(goal: Claim, context: Context, seed: int, thorough: bool) -> Outcome | None:
    """What the start of a motion shows. That it holds there is evidence enough only beside a proof."""
    outcomes = []
    for local, hint_at_start in at_start(goal, context):
        outcomes.append(_decide(local, local, context, Meter(), seed, explain=False, thorough=False))
        if isinstance(outcomes[-1], Counterexample):
            return replace(outcomes[-1], hint=hint_at_start)
        if thorough and isinstance(outcomes[-1], Undecided) and outcomes[-1].doubted:
            return outcomes[-1]
    return outcomes[1] if outcomes and not thorough and all(isinstance(each, Held) for each in outcomes) else None


def _outcomes(
    claim: Claim, context: Context, seed: int, explain: bool, thorough: bool, haste: Haste | None = None
) -> Iterator[Outcome]:
    """One for each goal. A goal holds if it does in some branch of the hypotheses and none is left in doubt."""
    meter = Meter()
    for goal, hypotheses in goals(claim, context):
        held, undecided = 0, []
        for branch in branches(hypotheses):
            at_first = _locally(goal, branch, seed, thorough)
            outcome = at_first or _decide(claim, goal, branch, meter, seed, explain, thorough, haste)
            if isinstance(outcome, Held):
                held += outcome.samples
            elif isinstance(outcome, Undecided):
                undecided.append(outcome)
            else:
                yield outcome
        doubts = [item for item in undecided if item.exhausted or not held]
        yield doubts[0] if doubts else Held(held)


def falsify(
    claim: Claim, context: Context = (), seed: int = 0, explain: bool = True, thorough: bool = False
) -> Outcome:
    """A confirmed counterexample that meets every hypothesis, or the number of samples that held, or why neither.

    To `explain` a counterexample is to shrink it and look for a hint, which costs more than finding it. A claim that
    has no proof needs a `thorough` search, in which it holds only if its samples would have rejected false claims.
    """
    return _combined(_outcomes(claim, tuple(context), seed, explain, thorough))


def glance(claim: Claim, context: Context = (), seed: int = 0) -> Outcome | Failed:
    """As `falsify`, but it stops at the first sign of a failure, and gives up sooner where no sample has held."""
    try:
        return _combined(_outcomes(claim, tuple(context), seed, False, False, Haste()))
    except SeemsFalse:
        return Failed()


def _combined(outcomes: Iterator[Outcome]) -> Outcome:
    held, undecided = 0, []
    try:
        with np.errstate(all="ignore"):
            for outcome in outcomes:
                if isinstance(outcome, Counterexample):
                    return outcome
                if isinstance(outcome, Held):
                    held += outcome.samples
                else:
                    undecided.append(outcome)
    except Unevaluable as error:
        return Undecided(str(error), True)
    except RecursionError:
        return Undecided(TOO_DEEP, True)
    return min(undecided, key=lambda item: (item.exhausted, not item.doubted)) if undecided else Held(held)

"""The verdict of the numerics on a claim, and a small instance of one."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from derivations import terms as t
from derivations.falsify import display
from derivations.falsify.confirm import Examined, examine
from derivations.falsify.data import Values, by_name, inferred_sizes, matrix
from derivations.falsify.evaluation.scope import Meter
from derivations.falsify.evaluation.truth import surely
from derivations.falsify.goals import branches, goals
from derivations.falsify.hints import hint
from derivations.falsify.outcomes import Counterexample, Held, Instance, Outcome, TooLarge, Undecided, Unevaluable
from derivations.falsify.sampling import sizes as size_choices
from derivations.falsify.sampling.plan import Plan
from derivations.falsify.sampling.rules import Circular
from derivations.falsify.sampling.space import Space
from derivations.falsify.search import Search
from derivations.falsify.shrink import STYLES, shrink
from derivations.terms import Claim, Context, Hypothesis

TOO_DEEP = "the step is nested more deeply than the limit of the evaluator"
UP_TO = {"factor": "the ratio of the sides", "summand": "the difference of the sides"}


def _random(seed: int) -> np.random.Generator:
    return np.random.default_rng(seed % 2**64)


def _counterexample(claim: Claim, search: Search, found: Examined) -> Counterexample:
    found = shrink(search, found)
    values = display.values(found)
    if isinstance(claim, t.Misshapen):
        sizes = {name.latex for name in found.space.plan.shown if name.field == "integer"}
        return Counterexample({key: value for key, value in values.items() if key in sizes}, None, claim.message)
    if isinstance(claim, t.UpTo):
        varied = ", ".join(name.latex for name in claim.vary)
        return Counterexample(
            values, display.sides(found), f"{UP_TO[claim.kind]} takes these two values as {varied} varies"
        )
    if isinstance(search.plan.goal, t.BigO):
        values.pop(search.plan.goal.variable.latex, None)
        return Counterexample(values, None, "the remainder, divided by the stated order, grows without bound")
    return Counterexample(values, display.sides(found), hint(search, found))


def _identities(plan: Plan, meter: Meter, seed: int) -> list[Claim]:
    """The solved equations that generic samples meet anyway. Solving one of them would divide by zero."""
    if all(rule.explicit for rules in plan.rules.values() for rule in rules):
        return []
    search = Search(Plan(plan.goal, plan.context, [piece.claim for piece in plan.solved]), meter, _random(seed))
    for sizes in size_choices.schedule(search.plan, meter, search.random)[:2][-1:]:
        space = Space(search.plan, sizes, meter)
        scope = space.scope(space.draw(search.random, 2, "generic"))
        return [piece.claim for piece in plan.solved if piece.is_equation and (surely(piece.claim, scope) < 0).all()]
    return []


def _search(goal: Claim, context: Context, meter: Meter, seed: int) -> tuple[Search, Examined | Held | Undecided]:
    try:
        plan = Plan(goal, context)
        if identities := _identities(plan, meter, seed):
            plan = Plan(goal, context, identities)
        search = Search(plan, meter, _random(seed))
        return search, search.run()
    except Circular:
        search = Search(Plan(goal, context, [item.claim for item in context]), meter, _random(seed))
        return search, search.run()


def _decide(claim: Claim, goal: Claim, context: Context, meter: Meter, seed: int) -> Outcome:
    search, found = _search(goal, context, meter, seed)
    if isinstance(found, Examined):
        return _counterexample(claim, search, found)
    if isinstance(claim, t.Misshapen) and isinstance(found, Held):
        return Undecided(f"{claim.message}, although the assumptions make those sizes equal")
    return found


def _outcomes(claim: Claim, context: Context, seed: int) -> Iterator[Outcome]:
    """One for each goal. A goal holds if it does in some branch of the hypotheses and none is left in doubt."""
    meter = Meter()
    for goal, hypotheses in goals(claim, context):
        held, undecided = 0, []
        for branch in branches(hypotheses):
            outcome = _decide(claim, goal, branch, meter, seed)
            if isinstance(outcome, Held):
                held += outcome.samples
            elif isinstance(outcome, Undecided):
                undecided.append(outcome)
            else:
                yield outcome
        doubts = [item for item in undecided if item.exhausted or not held]
        yield doubts[0] if doubts else Held(held)


def falsify(claim: Claim, context: Context = (), seed: int = 0) -> Outcome:
    """A confirmed counterexample that meets every hypothesis, or the number of samples that held, or why neither."""
    held, undecided = 0, []
    try:
        with np.errstate(all="ignore"):
            for outcome in _outcomes(claim, tuple(context), seed):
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
    return min(undecided, key=lambda item: item.exhausted) if undecided else Held(held)


def _pinned(fixed: Values) -> Iterator[Hypothesis]:
    """Equations that give names the values asked for."""
    given = by_name(fixed)
    for name, value in (inferred_sizes(given) | given).items():
        if name.ranges or name.inputs or name.random:
            raise Unevaluable(f"{name.latex} is not a number, a vector or a matrix, so it cannot be given a value")
        array, label = matrix(name, value).real, f"the value of {name.latex}"
        for size, length in zip(name.shape, array.shape, strict=True):
            yield Hypothesis(label, t.Relation(size, "=", t.term(length)))
        written = t.Blocks(tuple(tuple(t.term(Fraction(str(x))) for x in row) for row in array.tolist()))
        row, column = (t.Use(t.Name(letter, field="integer")) for letter in "ij")
        entries = t.Tabulate(row.name, column.name, *name.shape, written[row, column])
        yield Hypothesis(
            label,
            t.Relation(t.Use(name), "=", written.rows[0][0] if array.size == 1 and name.shape == t.SCALAR else entries),
        )


def _instance(search: Search) -> Examined | None:
    """Small integers at small sizes, as few of them zero as possible."""
    plan, meter = search.plan, search.meter
    for sizes in sorted(
        size_choices.ascending(plan, meter), key=lambda sizes: sum(abs(n - 2.1) for n in sizes.values())
    )[:8]:
        for style in STYLES[1:]:
            try:
                space = Space(plan, sizes, meter)
                batch = search.batch(space, 8 if plan.truncates else 32, style)
                plainness = (
                    (batch.rows == 0).sum(1)
                    + 3 * (batch.rows != batch.rows.round(1)).sum(1)
                    + 99 * np.isnan(batch.excess)
                )
                for row in batch.rows[np.argsort(plainness, kind="stable")][:3]:
                    if (found := examine(space, row)).status in ("holds", "fails"):
                        return found
            except TooLarge:
                break
    return None


def instance(claim: Claim, context: Context = (), seed: int = 0, fixed: Values | None = None) -> Instance | Undecided:
    """Small values that meet the hypotheses, with those in `fixed` as given, and the two sides there."""
    try:
        with np.errstate(all="ignore"):
            for goal, hypotheses in goals(claim, (*_pinned(fixed or {}), *context)):
                for branch in branches(hypotheses):
                    if found := _instance(Search(Plan(goal, branch), Meter(), _random(seed))):
                        return Instance(display.values(found), display.sides(found), found.status == "holds")
    except Unevaluable as error:
        return Undecided(str(error), True)
    return Undecided("no small values meet the assumptions and leave both sides defined")

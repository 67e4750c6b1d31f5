"""A few samples in floats, on which many edits of one claim are tried. They only save work, and decide nothing."""

from contextlib import suppress
from fractions import Fraction

import numpy as np

from derivations import terms as t
from derivations.falsify import Unevaluable
from derivations.falsify.arithmetic import Array
from derivations.falsify.decide import generator, planned
from derivations.falsify.evaluation.scope import Meter, Scope
from derivations.falsify.evaluation.truth import surely
from derivations.falsify.goals import branches
from derivations.falsify.sampling.rules import Circular
from derivations.falsify.sampling.sizes import schedule
from derivations.falsify.sampling.space import Space, Style
from derivations.falsify.search import Search
from derivations.steps import Reading

MAX_WORK = 3_000_000
NEAR, NEARER = Fraction(1, 16), Fraction(1, 256)  # to the point that a remainder is about


class _Remembering(Scope):
    """Edits of one claim share most of their terms."""

    def of(self, term: t.Term) -> Array:
        value: Array | None = self.memo.get(id(term), (None,))[0]
        if value is None:
            self.memo[id(term)] = (value := super().of(term)), term
        return value


class Samples:
    def __init__(self, space: Space, rows: Array, noise: float) -> None:
        scope, self.plan, self.noise = space.scope(rows), space.plan, noise
        self.scope = _Remembering(scope.run, scope.arithmetic, scope.values, scope.width)

    @property
    def are_spent(self) -> bool:
        return self.scope.run.meter.work > MAX_WORK

    def allow(self, claim: t.Claim) -> bool:
        """Whether it is defined at some of them, and fails at none."""
        return bool(self.worst(claim) <= self.noise)

    def worst(self, claim: t.Claim) -> float:
        with suppress(Unevaluable), np.errstate(all="ignore"):
            if (relation := _as_relation(claim)) is not None:
                return float(np.fmax.reduce(surely(relation, self.scope), None))
        return np.nan


def conclusion_of(claim: t.Claim) -> t.Claim:
    return claim.conclusion if isinstance(claim, t.Implies) else claim


def against(reading: Reading, seed: int) -> Samples | None:
    """Samples that meet its hypotheses and break its claim, if floats soon find some."""
    claim, context = conclusion_of(reading.claim), t.relevant(reading.context, reading.claim)
    premises = [t.Hypothesis("", reading.claim.premise)] if isinstance(reading.claim, t.Implies) else []
    if (goal := _as_relation(claim)) is None:
        return None
    with suppress(Unevaluable, Circular), np.errstate(all="ignore"):
        meter = Meter(MAX_WORK)
        search = Search(plan := planned(goal, branches((*context, *premises))[0], meter, seed), meter, generator(seed))
        choices = [] if plan.delicate else schedule(plan, meter, search.random)
        style: Style = "mixed" if plan.rough else "generic"
        count = min(search.count, 32 if plan.rough and not plan.tame else 4 if plan.checks else 2)
        for sizes in [*choices[1:2], *choices[2:3], *choices[:1]]:
            space = Space(plan, sizes, meter)
            rows = search.batch(space, count, style, judged=False, moved=True).rows
            if len(rows) and (samples := Samples(space, rows, search.noise)).worst(claim) > search.noise:
                return samples
    return None


def _as_relation(claim: t.Claim) -> t.Relation | None:
    """One in the same names that floats can judge, and that is likely to hold just if the claim does."""
    match claim:
        case t.Relation():
            return claim
        case t.Rounded(exact, decimal, unit):
            return abs(exact - decimal) <= unit / 2
        case t.UpTo(left, kind, right, vary) if left.is_scalar and not any(x.ranges or x.inputs for x in vary):
            there = here = left - right if kind == "summand" else left / right
            for name in vary:
                there = t.At(name, name.use + 1 if name.field == "integer" else name.use * Fraction(3, 4), there)
            return t.Relation(here, "=", there)
        case t.BigO(left, right, order, variable) if variable.shape == t.SCALAR:
            error, sign = t.Norm(left - right) / t.Norm(order), -1 if claim.side == "-" else 1
            far = t.INFINITY in t.walk(claim.target)
            near, nearer = (
                t.At(variable, t.term(1 / step) if far else claim.target + step * sign, error)
                for step in (NEAR, NEARER)
            )
            return nearer <= near * (3 if claim.kind == "O" else Fraction(1, 3)) + Fraction(1, 1000)
    return None

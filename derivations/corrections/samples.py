"""A few samples in floats, on which many edits of one claim are tried. They only save work, and decide nothing."""

from contextlib import suppress
from fractions import Fraction
from functools import cached_property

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
from derivations.falsify.sampling.space import Sizes, Space
from derivations.falsify.search import Search
from derivations.falsify.survey import is_kinked
from derivations.steps import Reading

MAX_WORK = 20_000_000
NOISE = 1e-5  # of floats, in a derivative or an integral
NEAR, NEARER = Fraction(1, 16), Fraction(1, 256)  # to the point that a remainder is about


class _Remembering(Scope):
    """Edits of one claim share most of their terms."""

    def of(self, term: t.Term) -> Array:
        value: Array | None = self.memo.get(id(term), (None,))[0]
        if value is None:
            self.memo[id(term)] = (value := super().of(term)), term
        return value


class Samples:
    """Some that meet the hypotheses of a reading. Claims are judged as its conclusion is."""

    def __init__(self, search: Search, choices: list[Sizes], equivalent: t.Claim | None) -> None:
        self.search, self.plan, self.choices = search, search.plan, choices
        self.equivalent = equivalent  # a claim that must hold at the same samples as the one that is judged
        self.noise = max(search.noise, NOISE * bool(self.plan.order or self.plan.tame))
        self.scope: Scope | None = None

    @property
    def work(self) -> int:
        return self.search.meter.work

    @property
    def miss_tails(self) -> bool:
        """Whether a larger number may only move its counterexamples into the tails of a law, where none is drawn."""
        return self.plan.averages and (self.plan.is_inequality or is_kinked(self.plan.goal))

    def draw_against(self, claim: t.Claim) -> bool:
        """Draws them, at one choice of sizes after another, until the claim fails."""
        while self.choices:
            self.scope = self._drawn(self.choices.pop(0))
            if (self._excess(claim, self.scope) > self.noise).any():
                return True
        return False

    def allow(self, claim: t.Claim) -> bool:
        """Whether it is defined at some of them, and fails at none."""
        return bool(np.fmax.reduce(self._excess(claim, self.scope), None) <= self.noise)

    def allow_again(self, claim: t.Claim) -> bool:
        """At other sizes, since a 2 may pass for a size, and a sign for its parity."""
        return not (self._excess(claim, self._others) > self.noise).any()

    def slack(self, claim: t.Claim) -> float:
        """How far apart the sides of an inequality that they allow are, on the whole."""
        return float(-np.nanmean(self._excess(claim, self.scope)))

    def nearest(self, exact: t.Term, unit: t.Term) -> Fraction | None:
        """The multiple of a unit that a number rounds to."""
        value = self.scope.of(exact).flat[0] if self.scope else np.nan
        if not (isinstance(unit, t.Number) and np.isreal(value) and np.isfinite(value)):
            return None
        return round(Fraction(float(value.real)) / unit.value) * unit.value

    @cached_property
    def _others(self) -> Scope | None:
        return self._drawn(self.choices[0]) if self.choices else None

    def _drawn(self, sizes: Sizes) -> Scope | None:
        plan, search = self.plan, self.search
        bounded = not (plan.is_equation or plan.tame or plan.order or t.At in map(type, t.walk(plan.goal)))
        count = min(search.count, 32 if bounded else 4 if plan.checks or plan.rough else 2)
        with suppress(Unevaluable), np.errstate(all="ignore"):
            space = Space(plan, sizes, search.meter)
            rows = search.batch(space, count, "mixed" if bounded else "generic", judged=False, moved=True).rows
            if len(rows):
                scope = space.scope(rows)
                return _Remembering(scope.run, scope.arithmetic, scope.values, scope.width)
        return None

    def _excess(self, claim: t.Claim, scope: Scope | None) -> Array:
        with suppress(Unevaluable), np.errstate(all="ignore"):
            if scope and (goal := _goal(claim, self.equivalent)) is not None:
                return surely(goal, scope)
        return np.array(np.nan)


def conclusion_of(claim: t.Claim) -> t.Claim:
    return claim.conclusion if isinstance(claim, t.Implies) else claim.right if isinstance(claim, t.Iff) else claim


def against(reading: Reading, seed: int) -> Samples | None:
    """Samples that break its claim, if floats soon find some."""
    whole, equivalent = reading.claim, None
    claim, context = conclusion_of(whole), t.relevant(reading.context, whole)
    if isinstance(whole, t.Iff) and isinstance(whole.left, t.Relation) and whole.left.sign != "=":
        equivalent = whole.left
    elif isinstance(whole, t.Implies | t.Iff):
        context += (t.Hypothesis("", whole.left if isinstance(whole, t.Iff) else whole.premise),)
    if (goal := _goal(claim, equivalent)) is None:
        return None
    with suppress(Unevaluable, Circular), np.errstate(all="ignore"):
        meter = Meter(MAX_WORK)
        search = Search(plan := planned(goal, branches(context)[0], meter, seed), meter, generator(seed))
        choices = [] if plan.delicate else schedule(plan, meter, search.random)
        samples = Samples(search, [*choices[1:3], *choices[:1]], equivalent)
        return samples if samples.draw_against(claim) else None
    return None


def _goal(claim: t.Claim, equivalent: t.Claim | None) -> t.Claim | None:
    relation = _as_relation(claim)
    return relation if relation is None or equivalent is None else t.Iff(equivalent, relation)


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

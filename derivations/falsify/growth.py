"""Follows a goal out to large sizes and values, along a few regular families of samples.

A bound with a wrong constant in place of √n or log n fails only there, and most plainly at arrays such as (1, ..., 1).
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import numpy as np
from msgspec import Struct

from derivations import printing
from derivations import terms as t
from derivations.falsify.arithmetic import Array
from derivations.falsify.confirm import Examined
from derivations.falsify.evaluation.scope import MAX_WORK, Meter
from derivations.falsify.outcomes import TooLarge, Unevaluable
from derivations.falsify.sampling.pieces import limits
from derivations.falsify.sampling.plan import OUTCOMES, Plan
from derivations.falsify.sampling.project import project
from derivations.falsify.sampling.sizes import allowed, ascending
from derivations.falsify.sampling.space import Sizes, Space
from derivations.falsify.search import PLAIN, Batch, Search
from derivations.terms import bare_random

WORK = 30_000_000  # for each way in which the sizes grow
LADDER = (8, 32, 128, 512, 2048, 8192, 32768)
EXPONENTS = (18, 36, 72, 144)  # of 10; squares still fit in floats
# Entries, by their member, row and column from 0, and by whether they lie on a diagonal.
PATTERNS: tuple[Callable[[Array, Array, Array, Array], Array], ...] = (
    lambda member, row, column, diagonal: 1.0 + 0 * member,
    lambda member, row, column, diagonal: 1.0 * diagonal,
    lambda member, row, column, diagonal: 1.0 * (member + row + column == 0),
    lambda member, row, column, diagonal: 1.0 * (member + row == 0),
    lambda member, row, column, diagonal: 1.0 * (column == 0),
    lambda member, row, column, diagonal: (-1.0) ** (member + row + column),
    lambda member, row, column, diagonal: 1 / (1 + member + row + column),
    lambda member, row, column, diagonal: 1 / np.sqrt(1 + member + row + column),
)
ROWS = 2 * len(PATTERNS)


def _patterned(space: Space, seed: int) -> Array:
    """Rows whose arrays follow the patterns: all the same one, or each its own. A seed gives like rows at all sizes."""
    plan, random = space.plan, np.random.default_rng(seed)
    rows = np.ones((ROWS, space.length))
    for name, (place, shape) in space.slots.items():
        kinds = np.concatenate([np.arange(len(PATTERNS)), random.choice([0, 0, 1, 1, 2, 3, 4, 5], len(PATTERNS))])
        factors = np.concatenate([np.ones(len(PATTERNS)), random.choice([1, 1, -1, 2, 0.5], len(PATTERNS))])
        outcomes = int(np.prod([space.slots[factor][1][0] for factor in plan.dependence.factors_of(name)]))
        member, row, column = np.indices(shape)
        member, outcome = np.divmod(member, outcomes)
        diagonal = row == (column if shape[2] > 1 else member)
        table = np.array([pattern(member, row, column, diagonal) * (-1.0) ** outcome for pattern in PATTERNS])
        rows[:, place] = factors[:, None] * table[kinds].reshape(ROWS, -1)
    generic = random.standard_normal(rows.shape).round(3)
    rows[-2:] = generic[-2:]
    return space.fitted(random, rows, generic, "mixed")


def _spelt(names: Sequence[t.Name]) -> str:
    return ", ".join(printing.text(t.Use(t.Name(name.latex))) for name in names)


def _ladders(plan: Plan, least: Sizes) -> Iterator[tuple[str, list[Sizes]]]:
    """All sizes growing together, and then each alone. Under bounds on them, the step's constants are rungs too."""
    names = [name for name in plan.sizes if name is not OUTCOMES]
    for group in [names, *([name] for name in names[:4] if len(names) > 1)] if names else ():
        rungs = [{**least, **{name: least[name] - 1 + size for name in group}} for size in LADDER]
        rungs += [{**least, **dict.fromkeys(group, int(x))} for x in plan.constants if x >= 8 and plan.size_claims]
        yield _spelt(group), sorted(allowed(plan, Meter(), rungs), key=lambda sizes: sum(sizes.values()))


def _margins(space: Space, rows: Array, valid: Array) -> Array:
    """The side of an inequality that should be the smaller, and the other, at each row; NaN if there are no such."""
    goal = space.plan.goal
    if not isinstance(goal, t.Relation) or goal.sign in ("=", "!=") or not goal.left.is_scalar or bare_random(goal):
        return np.full((2, len(rows)), np.nan)
    scope, sides = space.scope(rows), (goal.left, goal.right) if "<" in goal.sign else (goal.right, goal.left)
    return np.array([np.where(valid, scope.of(side).real.reshape(-1), np.nan) for side in sides])


def _is_closing(margins: Sequence[Array]) -> bool:
    """Whether, in some row, the smaller side gains on the other by no less at each of the last three rungs."""
    if len(margins) < 4:
        return False
    smaller, larger = np.moveaxis(np.array(margins[-4:]), 1, 0)
    ratio = np.where((smaller > 0) & (larger > 0), smaller / larger, np.nan)
    for measure, noise in (smaller - larger, abs(smaller) + abs(larger)), (ratio, ratio):
        gains = np.diff(measure, axis=0)
        if ((gains > 1e-6 * noise[1:]).all(0) & (gains[1:] > 0.98 * gains[:-1]).all(0)).any():
            return True
    return False


class Rung(Struct, frozen=True):
    """Some of the patterned rows at one choice of sizes. The excess is NaN where they break a hypothesis."""

    space: Space
    chosen: Array
    rows: Array
    excess: Array

    def closest(self, count: int) -> Array:
        """Those that fail worst, or come closest to it without a tie."""
        closeness = np.where(abs(self.excess) > 1e-12, self.excess, -np.inf)
        return np.sort(self.chosen[np.argsort(-closeness, kind="stable")[:count]])


class Climb:
    """Tries the same patterns at ever larger sizes."""

    def __init__(self, search: Search) -> None:
        self.search, self.seed = search, int(search.random.integers(2**32))
        self.margins: list[Array] = []

    def rung(self, sizes: Sizes, chosen: Array) -> Rung:
        search = self.search
        space = Space(search.plan, sizes, search.meter)
        rows = _patterned(space, self.seed)[chosen]
        if search.plan.checks:
            moved = project(space, rows, search.random, hasty=True)
            rows[: len(moved)] = moved
        valid, excess = search.screen(space, rows)
        return Rung(space, chosen, rows, np.where(valid, excess, np.nan))

    def fails(self, rung: Rung) -> bool:
        return bool((rung.excess > self.search.noise).any())

    def least(self, below: Sizes, failing: Rung) -> Rung:
        """The first rung that fails, by bisection, so that the counterexample is small and cheap to confirm."""
        search, chosen = self.search, failing.closest(2)
        while (
            middle := {name: (below[name] + size + 1) // 2 for name, size in failing.space.sizes.items()}
        ) != failing.space.sizes:
            if allowed(search.plan, search.meter, [middle]) and self.fails(rung := self.rung(middle, chosen)):
                failing = rung
            else:
                below = middle
        return failing

    def run(self, below: Sizes, ladder: Sequence[Sizes]) -> tuple[Sizes, Rung] | None:
        """The first rung that fails, and the sizes before it. As they grow dear, fewer rows go on."""
        meter, chosen, rung = self.search.meter, np.arange(ROWS), None
        for sizes in ladder:
            start = meter.work
            try:
                rung = self.rung(sizes, chosen)
            except TooLarge:
                rung = self.rung(sizes, chosen := rung.closest(1) if rung else chosen[:1])
            if self.fails(rung):
                return below, rung
            self.margins.append(np.full((2, ROWS), np.nan))
            self.margins[-1][:, chosen] = _margins(rung.space, rung.rows, ~np.isnan(rung.excess))
            chosen, below = rung.closest(3) if meter.work - start > WORK / 40 else chosen, sizes
        return None


def _follow_sizes(search: Search, least: Sizes, words: str, ladder: Sequence[Sizes]) -> Examined | None:
    climb, meter, failure = Climb(search), search.meter, None
    meter.limit = meter.work + WORK
    with suppress(Unevaluable):
        failure = climb.run(least, ladder)
    if failure is None:
        if not search.plan.size_claims and _is_closing(climb.margins):
            search.doubt = _closing(words, "grows")
        return None
    meter.limit = meter.work + MAX_WORK
    try:
        rung = climb.least(*failure)
        failing = rung.excess > search.noise
        return search.decide(rung.space, Batch(rung.rows[failing], rung.excess[failing]), False)
    except Unevaluable:
        if (failure[1].excess > PLAIN).any():
            search.doubt = f"it fails in floats for large {words}, beyond the limits of ball arithmetic"
        return None


def _closing(words: str, verb: str) -> str:
    return f"the gap between the sides closes steadily as {words} {verb}, so it may fail beyond the samples' reach"


def _far_values(plan: Plan, name: t.Name) -> dict[str, Array]:
    far = 10.0 ** np.array(EXPONENTS)
    if name.field != "integer":
        return {"grows": far, "falls": -far, "tends to 0": 1 / far}
    endless = name.within is None or name.within[1] == t.INFINITY
    return {"grows": np.array(LADDER[-4:], float) if plan.summed else far} if endless else {}


def _follow_values(search: Search) -> None:
    """Takes the first entry of each name far out, from a few samples that held, to see if the gap keeps closing."""
    plan, meter = search.plan, Meter(WORK)
    source, held = next((pair for pair in search.witnesses if 1 not in pair[0].sizes.values()), search.witnesses[0])
    space = Space(plan, source.sizes, meter)
    tied = t.free_names(
        *(piece.claim for piece in plan.checks if not any(limits(piece)))
    )  # by more than floats can see
    for name in (name for name in plan.goal.free if name in space.slots and not (name.inputs or name in tied)):
        for verb, values in _far_values(plan, name).items():
            margins, rows = [], held[:4].copy()
            with suppress(TooLarge):
                for value in values:
                    rows[:, space.slots[name][0].start] = value
                    margins.append(_margins(space, rows, search.screen(space, rows, judged=False)[0]))
            if _is_closing(margins):
                search.doubt = _closing(_spelt([name]), verb)
                return


def grown(search: Search) -> Examined | None:
    """A counterexample at large sizes. If one seems to lie out of reach, the search is left in doubt."""
    plan = search.plan
    if plan.doubts or (plan.tame and (plan.delicate or plan.motions or not plan.laws)):
        return None
    if plan.analytic and max(plan.constants, default=0) < 5:  # nothing in it tells large sizes from small ones
        return None
    for least in ascending(plan, Meter())[:1]:
        for words, ladder in _ladders(plan, least):
            if found := _follow_sizes(search, least, words, ladder):
                return found
    if plan.is_inequality and not (plan.tame or plan.order or plan.equations or plan.rules):
        with suppress(Unevaluable):
            _follow_values(search)
    return None

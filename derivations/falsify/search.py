"""Looks for a counterexample to one goal: floats propose, a batch for each choice of sizes, and balls decide."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from derivations.falsify.arithmetic import Array
from derivations.falsify.confirm import Examined, confirm, examine
from derivations.falsify.evaluation.scope import Meter
from derivations.falsify.evaluation.truth import surely
from derivations.falsify.outcomes import Held, OutOfWork, TooLarge, Undecided
from derivations.falsify.sampling import sizes as size_choices
from derivations.falsify.sampling.plan import OUTCOMES, Plan
from derivations.falsify.sampling.project import project
from derivations.falsify.sampling.space import Sizes, Space, Style
from derivations.terms import Reduce, Relation

BATCH = 32
CHEAP = 1_500_000  # the work of a round after which the batches shrink
ENOUGH = 40_000_000  # the work after which a step that has held is tried no further
CHAINS, PROPOSALS = 6, 16


@dataclass(frozen=True)
class Batch:
    """Rows that meet the hypotheses in floats, and the excess of the goal at each."""

    rows: Array
    excess: Array


class Search:
    def __init__(self, plan: Plan, meter: Meter, random: np.random.Generator) -> None:
        self.plan, self.meter, self.random = plan, meter, random
        self.held = self.valid = 0
        self.met: set[str] = set()  # the labels of the hypotheses that some sample met
        self.limit = ""  # that some round ran into
        self.suspects = 0  # samples that failed where a hypothesis could not be confirmed
        self.count = BATCH // 4 if plan.truncates else BATCH // 2 if plan.equations else BATCH
        self.ties = 2  # how many samples that fail by no more than rounding may still be examined

    def screen(self, space: Space, rows: Array) -> tuple[Array, Array]:
        """Which rows meet the hypotheses, and the goal's excess. Floats leave a delicate goal unknown."""
        scope, valid = space.scope(rows), np.isfinite(rows).all(1)
        for piece in self.plan.checks:
            met = surely(piece.claim, scope) < 0
            valid &= met
            if met.any():
                self.met.add(piece.label)
        if self.plan.delicate or not valid.any():
            return valid, np.full(len(rows), np.nan)
        return valid, surely(self.plan.goal, scope) + np.zeros(len(rows))

    def batch(self, space: Space, count: int, style: Style = "mixed", integers: int = 8) -> Batch:
        rows = space.draw(self.random, count if space.length else 1, style, integers)
        if self.plan.equations:
            rows = project(space, rows, self.random)
        valid, excess = self.screen(space, rows)
        if valid.sum() * 5 < len(rows) and not self.plan.equations and style == "mixed":
            rows = np.concatenate([rows[valid], project(space, rows[~valid][::2], self.random)])
            valid, excess = self.screen(space, rows)
        return Batch(rows[valid], excess[valid])

    def _refutes(self, found: Examined) -> Examined | None:
        self.held += found.status == "holds"
        if found.status == "fails" and self.plan.doubtful:
            self.suspects += 1
            return None
        return confirm(found)

    def _decide(self, space: Space, batch: Batch, routine: bool) -> Examined | None:
        """Counts the rows that hold, and takes the worst of the others, and perhaps a generic one, to the balls."""
        excess, noise = batch.excess, 0 if self.plan.is_equation else self.plan.tolerance
        self.valid += len(excess)
        self.held += int((excess <= noise).sum())
        chosen = []
        if len(failing := np.flatnonzero(excess > noise)):
            chosen = [
                failing[0],
                *failing[np.argsort(-excess[failing], kind="stable")][: 1 if self.plan.truncates else 3],
            ]
        elif len(close := np.flatnonzero(abs(excess) <= noise)) and self.ties:
            self.ties -= 1
            chosen = list(close[np.argsort(-excess[close], kind="stable")][[0, -1]])
        if np.isnan(excess).all():
            chosen += (
                np.linspace(0, len(excess) - 1, min(len(excess), 4 if self.plan.sizes else 8)).astype(int).tolist()
            )
        elif routine:
            chosen.append(np.flatnonzero(~np.isnan(excess))[0])
        for position in dict.fromkeys(chosen):
            self.held -= bool(excess[position] <= noise)  # the balls count it afresh
            if found := self._refutes(examine(space, batch.rows[position])):
                return found
            if self.held and self.meter.work > ENOUGH:
                break
        return None

    def _descend(self, space: Space, batch: Batch) -> Batch:
        """Drives down the slack of an inequality from a few starts, by random steps of every scale."""
        order = np.argsort(-batch.excess)[: int(np.isfinite(batch.excess).sum())]
        order = order[np.unique(batch.excess[order], return_index=True)[1][::-1]]
        starts = list(dict.fromkeys([*order[: CHAINS // 2], *np.sort(order)[:CHAINS]]))[:CHAINS]
        rows, best = batch.rows[starts], batch.excess[starts]
        reach, chains = np.ones((len(rows), 1, 1)), np.arange(len(rows))
        for _ in range(24 if space.movable.sum() <= 2 else 6):
            scales = reach * 10 ** self.random.uniform(-1.5, 0.7, (len(rows), PROPOSALS, 1))
            steps = self.random.standard_normal((len(rows), PROPOSALS, space.length)) * space.movable
            trials = rows[:, None] + scales * steps * (0.1 + abs(rows[:, None]))
            valid, excess = self.screen(space, trials.reshape(-1, space.length))
            excess = np.where(valid & np.isfinite(excess), excess, -np.inf).reshape(len(rows), -1)
            if self.plan.tame or self.plan.order:
                excess[abs(trials).max(-1) > 4] = -np.inf
            winner = excess.argmax(1)
            gains = excess[chains, winner] - best
            better = gains > 0
            rows[better], best[better] = trials[chains, winner][better], excess[chains, winner][better]
            reach = np.where(better[:, None, None], scales[chains, winner][:, None].clip(max=1), reach / 8)
            promising = (best < -1e-14) & ((gains > -0.05 * best) | (~better & (reach[:, 0, 0] > 1e-3 * -(best**1))))
            if best.max() > self.plan.tolerance or not promising.any():
                break
        return Batch(rows, best)

    def _round(self, sizes: Sizes, routine: bool, descend: bool, integers: int = 8) -> Examined | None:
        before, space = self.meter.work, Space(self.plan, sizes, self.meter)
        count = self.count * (1 if self.plan.sizes or self.plan.tame else 2) if integers <= 8 else 2
        while True:
            try:
                batch = self.batch(space, count, integers=integers)
                break
            except TooLarge:
                if count == 1:
                    raise
                count = self.count = max(1, count // 4)
        spent = self.meter.work - before
        if spent > CHEAP and not self.plan.equations:
            self.count = max(2, self.count // 4)
        found = self._decide(space, batch, routine and (spent < CHEAP or not space.length))
        if not found and descend and spent < CHEAP and np.isfinite(batch.excess).any() and space.movable.any():
            held, self.ties = self.held, 1
            found = self._decide(space, self._descend(space, batch), False)
            self.held = held
        return found

    def _rounds(self) -> Iterator[tuple[Sizes, bool, bool, int]]:
        """Sizes, whether to examine a generic sample, whether to descend, and how large the integers are."""
        plan = self.plan
        schedule = size_choices.schedule(plan, self.meter, self.random)
        inequality = isinstance(plan.goal, Relation) and plan.goal.sign not in ("=", "!=") and not plan.equations
        for number, sizes in enumerate(schedule):
            yield (
                sizes,
                number == min(0 if plan.truncates else 1, len(schedule) - 1),
                inequality and number in (0, 2),
                8,
            )
        integers = any(name.field == "integer" and not (name.within and name.within[1].free) for name in plan.names)
        if schedule and not plan.sizes and plan.names and (plan.equations or plan.truncates or integers):
            yield from [(schedule[0], False, False, 8)] * (1 if plan.truncates else 2)
        if schedule and integers and not plan.tame and not any(name.ranges for name in plan.rules):
            summed = any(isinstance(item, Reduce) for item in plan.nodes)
            for reach in ((24, 300, 40_000) if summed else (24, 300, 10**5, 10**9))[: None if plan.rough else 1]:
                yield schedule[min(1, len(schedule) - 1)], False, False, reach
        if (
            inequality
            and any(name is not OUTCOMES for name in plan.sizes)
            and not plan.tame
            and not plan.order
            and not plan.finite
        ):
            for size in (9, 40):
                self.count = 8 if self.meter.work < CHEAP * 4 else 0
                if self.count:
                    yield from ((sizes, False, False, 8) for sizes in size_choices.uniform(plan, self.meter, size))
        if not self.held:
            self.count = max(self.count, 8)
            more = size_choices.ascending(plan, self.meter)[:8]
            for sizes in more * math.ceil(4 / max(1, len(more))) if plan.shown else ():
                if not self.held:
                    yield sizes, False, False, 8

    def run(self) -> Examined | Held | Undecided:
        start = self.meter.work
        try:
            for arguments in self._rounds():
                try:
                    if found := self._round(*arguments):
                        return found
                except TooLarge as error:
                    self.limit = str(error)
                if self.held and self.meter.work - start > ENOUGH:
                    break
        except OutOfWork as error:
            self.limit = str(error)
        return self._verdict()

    def _verdict(self) -> Held | Undecided:
        plan = self.plan
        if self.suspects:
            return Undecided(
                f"it fails on samples that seem to meet “{plan.doubtful[0]}”, which cannot be confirmed in every case",
                True,
            )
        if self.held:
            return Held(self.held)
        if self.limit:
            return Undecided(self.limit, True)
        if self.valid and self.meter.unsure:
            return Undecided("a sum, an integral or a limit in the step did not converge numerically", True)
        if self.valid:
            return Undecided("the two sides were not both defined at any sample")
        if any(piece.is_endless for piece in plan.checks) or plan.doubtful or self.meter.unsure:
            label = next((piece.label for piece in plan.checks if piece.is_endless), "the assumptions")
            return Undecided(f"no sample could be built to meet “{label}” in every case", True)
        pieces = plan.checks if size_choices.ascending(plan, Meter()) else plan.size_claims
        labels = [piece.label for piece in pieces if piece.label not in self.met] or [piece.label for piece in pieces]
        return Undecided(
            "no sample meets the assumptions, which may be contradictory: " + "; ".join(dict.fromkeys(labels))
        )

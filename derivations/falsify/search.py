"""Looks for a counterexample to one goal: floats propose, a batch for each choice of sizes, and balls decide."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from msgspec import Struct

from derivations.falsify.arithmetic import Array
from derivations.falsify.arithmetic.floats import TINY
from derivations.falsify.confirm import Examined, confirm, examine
from derivations.falsify.descent import CLEAR, Effort, descend, usual
from derivations.falsify.evaluation.scope import MAX_WORK, Meter
from derivations.falsify.evaluation.truth import surely
from derivations.falsify.outcomes import Held, OutOfWork, SeemsFalse, TooLarge, Undecided
from derivations.falsify.probing import survivors
from derivations.falsify.sampling import sizes as size_choices
from derivations.falsify.sampling.plan import MODERATE, OUTCOMES, Plan
from derivations.falsify.sampling.project import project
from derivations.falsify.sampling.space import Sizes, Space, Style

BATCH = 32
CHEAP = 600_000  # the work of a round after which the batches shrink
ENOUGH = 8_000_000  # the work after which a step that has held at unequal sizes is tried no further
PATIENCE = 60_000_000  # the work after which a glance ends, if no sample has held
NESTED_WORK = 5 * MAX_WORK  # to confirm a failure where differences nest through the rules
PLAIN = 1e-3  # an excess that rounding seldom explains
UNMET = ("invalid", "unconfirmed")
UNCONFIRMED = "the assumptions could not be confirmed for them"
GAVE_UP = f"the step needs more than the limit of {PATIENCE:,} operations"
SIFTINGS = (24, 8, 4, 4)  # how many failing rows of a batch are probed further, each time


class Batch(Struct, frozen=True):
    """Rows that meet the hypotheses in floats, and the excess of the goal at each."""

    rows: Array
    excess: Array


class Round(Struct, frozen=True):
    sizes: Sizes
    style: Style = "mixed"
    integers: int = 8  # how large they are
    routine: bool = False  # whether to take a generic sample to the balls, which see errors that floats cannot
    descend: bool = False
    copies: int = 1  # of the usual batch
    optional: bool = True  # may be left out once the step has cost `ENOUGH`


class Haste(Struct):
    """What a glance may still spend on finding a sample that holds."""

    left: float = PATIENCE
    blind: int = 8  # rows that have no value in floats, and seldom have one in balls


class Search:
    def __init__(self, plan: Plan, meter: Meter, random: np.random.Generator, cleared: Sequence[Sizes] = ()) -> None:
        self.plan, self.meter, self.random = plan, meter, random
        self.cleared = list(cleared)  # the sizes at which the goal was seen to hold
        self.shrink: Callable[[Search, Examined], Examined | None] | None = None
        self.haste: Haste | None = None  # in a glance
        self.limit_once_held = 0.0  # of the meter
        self.hasty = False  # once a counterexample is in hand, a few valid rows are enough
        self.misled = False  # by a failure that was shrunk before it was confirmed, and then was not confirmed
        self.held = self.valid = 0
        self.witnesses: list[tuple[Space, Array]] = []  # rows at which it held
        self.patchy = False  # whether it was undefined at most samples of some round, or in balls at a generic one
        self.suspicion = ""  # a doubt that a proof outweighs, since the samples that failed may break a hypothesis
        self.general = False  # whether it has held at sizes that are all above 1, and reach 3
        self.cornered = False  # whether it tried larger sizes, and stayed confined
        self.met: set[str] = set()  # the labels of the hypotheses that some sample met
        self.limit = ""  # that some round ran into
        self.doubt = ""  # why samples that seemed to fail neither refute the goal nor let it hold
        self.count = BATCH // 4 if plan.truncates else BATCH // 2 if plan.equations else BATCH
        self.count = 2 if plan.searches > 1 else self.count
        self.noise = 0 if plan.is_equation else plan.tolerance  # the excess that rounding explains
        self.ties = 1  # in how many more rounds the samples that fail by no more than rounding are examined

    @property
    def is_confined(self) -> bool:
        """Whether the equations were too dear to solve at sizes that tell indices apart."""
        indexed = any(name.within and name not in self.plan.sizes for name in self.plan.goal.free)
        return bool(indexed and self.plan.equations and self.meter.unsure and not self.general)

    def screen(self, space: Space, rows: Array, judged: bool = True, solved: bool = False) -> tuple[Array, Array]:
        """Which rows meet the hypotheses, and the goal's excess if it is to be `judged` and floats can follow it.

        The equations are not looked at if the rows are known to have `solved` them.
        """
        valid = np.asarray(np.isfinite(rows).all(1))
        judged = judged and not self.plan.delicate
        if not judged and not self.plan.checks:
            return valid, np.full(len(rows), np.nan)
        scope = space.scope(rows)
        for piece in (piece for piece in self.plan.checks if not (solved and piece.is_equation)):
            met = surely(piece.claim, scope) < 0
            valid &= met
            if piece.label not in self.met and met.any():
                self.met.add(piece.label)
        if not judged or not valid.any():
            return valid, np.full(len(rows), np.nan)
        return valid, surely(self.plan.goal, scope) + np.zeros(len(rows))

    def batch(
        self,
        space: Space,
        count: int,
        style: Style = "mixed",
        integers: int = 8,
        judged: bool = True,
        moved: bool = False,
    ) -> Batch:
        """If few rows meet the inequalities, others are moved onto them: in the mixed style, or if `moved` asks."""
        rows = space.draw(self.random, count if space.length else 1, style, integers)
        if self.plan.equations:
            rows = project(space, rows, self.random, self.hasty)
        elif self.plan.delicate and style == "binary":
            rows = np.array(sorted(set(map(tuple, rows.tolist()))))  # each costs a walk in balls
        valid, excess = self.screen(space, rows, judged)
        if (moved or style == "mixed") and not self.plan.equations and valid.sum() * 5 < len(rows):
            rows = np.concatenate([rows[valid], project(space, rows[~valid][::2], self.random, self.hasty)])
            valid, excess = self.screen(space, rows, judged)
        return Batch(rows[valid], excess[valid])

    def _suspicious(self, batch: Batch, noise: float) -> list[int]:
        """The plainest row that fails and the worst ones, or else the closest calls."""
        rows, excess = batch.rows, batch.excess
        if len(failing := np.flatnonzero(excess > noise)):
            worst = failing[np.argsort(-excess[failing], kind="stable")]
            clear = failing[excess[failing] >= 0.01 * excess[worst[0]]]
            return [clear[abs(rows[clear]).sum(1).argmin()], *worst[: 1 if self.plan.tame else 3]]
        if len(level := np.flatnonzero(excess == TINY)):  # a strict inequality between equal floats
            plainest = level[np.argsort((rows[level] != rows[level].round(1)).sum(1), kind="stable")]
            return list(plainest[:2])
        if self.ties and not self.plan.is_equation and len(close := np.flatnonzero(abs(excess) <= noise)):
            self.ties -= 1
            return list(close[np.argsort(abs(excess[close]), kind="stable")][[0, -1]])
        return []

    def _fails_throughout(self, excess: Array) -> bool:
        """Whether floats can be believed here, and see a plain failure at most rows."""
        plan = self.plan
        believed = not (plan.equations or plan.doubts) and plan.depth <= 1 and plan.scale < MODERATE
        return believed and (excess > CLEAR).sum() > max(1, len(excess) / 2)

    def _shrunk_first(self, found: Examined) -> Examined | None:
        """Most failures are real, and a small sample is the cheaper one to confirm."""
        if not self.shrink or self.misled:
            return None
        self.misled = True
        return self.shrink(self, found)

    def _confirmed_first(self, found: Examined) -> Examined | None:
        if self.haste and not self.plan.delicate:
            raise SeemsFalse
        confirmed = confirm(found)
        return (confirmed and self.shrink and self.shrink(self, found)) or confirmed

    def _sifted(self, space: Space, batch: Batch, noise: float) -> Batch:
        """Without the rows that fail only because the usual probes missed where they break a hypothesis."""
        kept = ~(batch.excess > noise)
        failing = np.flatnonzero(~kept)
        for count in SIFTINGS:
            failing = failing[:: -(-len(failing) // count) or 1]
            failing = failing[survivors(space, batch.rows[failing], self.random)]
        kept[failing] = True
        return Batch(batch.rows[kept], batch.excess[kept])

    def decide(self, space: Space, batch: Batch, routine: bool, overflows: bool = False) -> Examined | None:
        """Counts the rows that hold, and takes those that floats cannot vouch for to the balls."""
        plan, noise = self.plan, self.noise
        batch = self._sifted(space, batch, noise) if plan.probed else batch
        excess = batch.excess
        holding, unknown, start = excess <= noise, np.flatnonzero(np.isnan(excess)), self.meter.work
        self.valid += len(excess)
        self.held += int(holding.sum())
        self.witnesses += [(space, batch.rows[holding])] * bool(holding.any())
        if self.haste and self.held:
            self.meter.limit = max(self.meter.limit, self.limit_once_held)
        if self.haste and not overflows and self._fails_throughout(excess):
            raise SeemsFalse
        chosen = [] if plan.is_equation and holding.all() else self._suspicious(batch, noise)
        plain = chosen and excess[chosen[0]] > PLAIN and not overflows and not plan.doubts
        if plain and (confirmed := self._shrunk_first(Examined.unseen(space, batch.rows[chosen[0]]))):
            return confirmed
        if len(unknown) == len(excess) or overflows:
            count = min(len(unknown), 2 if overflows or plan.sizes else 8)
            chosen += unknown[np.linspace(0, len(unknown) - 1, count).astype(int)].tolist()
        elif routine:
            chosen.append(int(holding.argmax()))
        before = self.doubt
        if chosen and not overflows and (excess > PLAIN).sum() > 0.3 * (len(excess) - len(unknown)):
            self.doubt = "it fails in floats on many samples, and ball arithmetic could not settle them"
            self.meter.limit = max(self.meter.limit, NESTED_WORK * (plan.depth > plan.order + 1))
        for position in dict.fromkeys(chosen):
            if self.haste and not (self.held or plan.delicate) and position in unknown:
                if not self.haste.blind:
                    break
                self.haste.blind -= 1
            found = examine(space, batch.rows[position], written=not (routine and position == 0))
            self.held += (found.status == "holds") - int(holding[position])
            self.witnesses += [(space, batch.rows[[position]])] * (found.status == "holds" and not holding[position])
            self.patchy |= found.status == "unknown" and routine and not plan.tame
            self.meter.unsure |= found.status in UNMET or (found.status == "unknown" and position not in unknown)
            edge = found.status == "invalid" and plan.spectral and abs(found.row).max() < 10  # of a set with no inside
            if (edge or found.status == "unconfirmed") and excess[position] > (
                100 * plan.tolerance if plan.doubts else PLAIN
            ):
                self.suspicion = f"it fails on some samples, but {[*plan.doubts, UNCONFIRMED][0]}"
            if found.status in ("holds", *UNMET) and not holding[position]:
                self.doubt = before
            elif found.status == "fails" and plan.doubts:
                self.doubt = before = f"it fails on some samples, but {plan.doubts[0]}"
            elif found.status == "fails" and (confirmed := self._shrunk_first(found) or self._confirmed_first(found)):
                return confirmed
            if self.meter.work - start > ENOUGH * (4 if self.doubt else 1) or (plan.doubts and self.suspicion):
                break
        return None

    def descend(self, space: Space, batch: Batch, effort: Effort) -> Examined | None:
        """Decides the samples at which a descent ends. It seeks out rounding errors too, so those raise no doubt."""
        held, doubt, self.ties = self.held, self.doubt, 1
        ends = descend(
            space, batch.rows, batch.excess, partial(self.screen, solved=effort.patient), self.random, effort
        )
        found = self.decide(space, Batch(*ends), False)
        self.held, self.doubt = held, self.doubt if self.plan.doubts else doubt
        return found

    def _fitting_batch(self, space: Space, turn: Round) -> Batch:
        """A batch of as many rows as the limits allow."""
        alone = 1 if self.plan.sizes else 2 if self.plan.tame else 4  # without sizes there is one main round
        count = (
            3
            if turn.integers > 24 and self.plan.summed
            else self.count * (alone * turn.copies if turn.integers <= 8 else 1)
        )
        while count > 1:
            try:
                return self.batch(space, count, turn.style, turn.integers)
            except TooLarge:
                count = count // 4 or 1
                self.count = min(self.count, count)
        return self.batch(space, 1, turn.style, turn.integers)

    def _play(self, turn: Round) -> Examined | None:
        before, space = self.meter.work, Space(self.plan, turn.sizes, self.meter)
        if turn.routine and self.plan.analytic and self.plan.sizes:  # floats would add nothing to the balls
            row = space.draw(self.random, 1)
            valid = not self.plan.checks or self.screen(space, row, judged=False)[0].all()
            status = examine(space, row[0], written=False).status if valid else "invalid"
            if status == "holds":
                self.held += 1
                self.witnesses.append((space, row))
                return None
            failed = status == "fails" and not self.plan.doubts
            if failed and self.haste:
                raise SeemsFalse
            if failed and (found := self._shrunk_first(Examined.unseen(space, row[0]))):
                return found
        batch = self._fitting_batch(space, turn)
        spent = self.meter.work - before
        if turn.style != "extreme" and not self.plan.delicate:
            self.patchy |= 2 * np.isnan(batch.excess).sum() >= len(batch.excess) > 0
        if spent > CHEAP * (4 if self.plan.equations else 1):
            self.count = max(6 if self.plan.equations else 2, self.count // 3)
        routine = turn.routine and spent < 2 * CHEAP
        if self.held and spent > 2 * CHEAP * max(1, len(batch.rows)):  # too dear to try in balls what floats could not
            batch = Batch(batch.rows[known := ~np.isnan(batch.excess)], batch.excess[known])
        found = self.decide(space, batch, routine, turn.style == "extreme" or turn.integers > 8)
        if (
            not found
            and turn.descend
            and spent < CHEAP * (3 if self.plan.equations else 1)
            and np.isfinite(batch.excess).any()
            and space.movable.any()
        ):
            found = self.descend(space, batch, usual(space))
        return found

    def _glance(self, turn: Round, haste: Haste) -> Examined | None:
        """Plays a round within the work that is left for a first sample to hold."""
        if haste.left <= 0 and not self.held:
            raise OutOfWork(GAVE_UP)
        meter, start = self.meter, self.meter.work
        self.limit_once_held = meter.limit
        meter.limit = meter.limit if self.held else min(meter.limit, start + haste.left)
        try:
            found = self._play(turn)
        finally:
            meter.limit = max(meter.limit, self.limit_once_held)
            haste.left -= 0 if self.held else meter.work - start
        if not found and (self.doubt or (self.suspicion and not self.held)):
            raise SeemsFalse
        return found

    def _rounds(self) -> Iterator[Round]:
        plan = self.plan
        if not (schedule := size_choices.schedule(plan, self.meter, self.random)):
            return
        inequality, modest = plan.is_inequality, schedule[min(1, len(schedule) - 1)]
        for number, sizes in enumerate(schedule):
            routine = sizes is (schedule[0] if plan.truncates or plan.analytic else modest)
            yield Round(
                sizes,
                routine=routine,
                descend=inequality and number in ((min(2, len(schedule) - 1),) if plan.equations else (0, 2)),
                optional=number > size_choices.separating(len(plan.sizes)) + (not plan.analytic),
            )
        if plan.structured and not plan.tame:
            yield from (Round(sizes, "structured") for sizes in (schedule[1:3] or schedule))
        integers = any(name.field == "integer" and not (name.within and name.within[1].free) for name in plan.names)
        if (
            plan.truncates and sum(name.field == "integer" for name in plan.names) > 1
        ):  # few rows seldom hold equal ones
            yield Round(modest, "binary", optional=False)
        if integers and not plan.tame and not any(name.ranges for name in plan.rules):
            reaches = (24,) if not plan.rough else (24, 300, 40_000) if plan.summed else (24, 300, 10**5, 10**9)
            for reach in reaches:
                yield Round(modest, "extreme" if reach > 300 and not plan.equations else "mixed", reach)
        elif integers and inequality and not plan.tame:  # a sequence may outgrow its bound late
            yield Round(schedule[0], "mixed", 24)
        if plan.rough and plan.names and not (plan.tame or plan.order or plan.equations):
            yield Round(modest, "extreme", descend=inequality and not plan.sizes and len(plan.names) == 1)
        if (plan.rough or plan.delicate) and plan.names and not (plan.truncates or plan.motions or plan.equations):
            yield Round(modest, "binary" if plan.delicate else "small", copies=1 if plan.delicate or plan.order else 4)
        if inequality and set(plan.sizes) - {OUTCOMES} and not (plan.tame or plan.order or plan.finite or plan.rules):
            for size, count in ((9, 8), (40, 4)):
                cheap, self.count = self.count >= 8, count
                for sizes in size_choices.uniform(plan, self.meter, size) if cheap else ():
                    yield Round(sizes, descend=bool(plan.equations))
                    yield from [Round(sizes, "binary")] * (size > 9 and not plan.equations)
        if len(plan.sizes) > 1 and not self.general:  # swapped indices may leave the step defined only at equal sizes
            for size in (2, 3):
                yield from (Round(sizes, optional=False) for sizes in size_choices.uniform(plan, self.meter, size))
        if not self.held and plan.shown:
            self.count = max(self.count, 8)
            for sizes in (size_choices.ascending(plan, self.meter) * 4)[:8]:
                yield from [Round(sizes)] * (not self.held)

    def run(self) -> Examined | Held | Undecided:
        start, larger = self.meter.work, list[bool]()  # whether the goal was in reach at each size above 1
        try:
            for turn in self._rounds():
                if turn.optional and self.meter.work - start > ENOUGH * (1 if self.held else 5):
                    break
                held, valid, beyond = self.held, self.valid, any(size > 1 for size in turn.sizes.values())
                larger += [False] * beyond
                try:
                    if found := self._glance(turn, self.haste) if self.haste else self._play(turn):
                        return found
                    telling = 1 if self.plan.analytic and self.plan.connected else BATCH // 2
                    self.cleared += [turn.sizes] * (self.held - held >= telling)
                    larger += [self.held > held or self.valid == valid] * beyond
                    self.general |= self.held > held and 1 not in turn.sizes.values() and 3 in turn.sizes.values()
                except TooLarge as error:
                    self.limit = str(error)
        except OutOfWork as error:
            self.limit = (self.limit or GAVE_UP) if self.haste and self.haste.left <= 0 else str(error)
        trivial = larger and not any(larger) and (self.limit or self.meter.unsure)  # only sizes of 1 were in reach
        self.cornered = self.is_confined and len(larger) > 1
        return Held(self.held) if self.held and not self.doubt and not trivial else self._undecided()

    def _undecided(self) -> Undecided:
        plan = self.plan
        if self.doubt or self.limit:
            return Undecided(self.doubt or self.limit, True, bool(self.doubt or self.suspicion))
        if self.meter.unsure:
            return Undecided(
                "the numerics could not settle it: a sum, integral, limit, root or branch stayed unsure", True
            )
        if self.valid:
            return Undecided("the two sides were not both defined at any sample")
        if endless := [piece.label for piece in plan.checks if piece.is_endless]:
            return Undecided(f"no sample could be built to meet “{endless[0]}” in every case", True)
        pieces = plan.checks if size_choices.ascending(plan, Meter()) else plan.size_claims
        unmet = [piece for piece in pieces if piece.label not in self.met] or pieces
        labels = "; ".join(dict.fromkeys(piece.label for piece in unmet))
        return Undecided(f"no sample meets the assumptions, which may be contradictory: {labels}")

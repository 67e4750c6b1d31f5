"""Many more samples at small sizes, and long descents from them, for a set of failures that is thin."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle

import numpy as np

from derivations.falsify.arithmetic import Array
from derivations.falsify.confirm import Examined, examine
from derivations.falsify.descent import Effort
from derivations.falsify.evaluation.limits import is_elementary
from derivations.falsify.evaluation.scope import MAX_WORK
from derivations.falsify.outcomes import OutOfWork, TooLarge
from derivations.falsify.sampling.pieces import limits
from derivations.falsify.sampling.plan import OUTCOMES
from derivations.falsify.sampling.project import columns_of
from derivations.falsify.sampling.sizes import allowed, ascending, schedule, uniform
from derivations.falsify.sampling.space import Space, Style
from derivations.falsify.search import BATCH, ENOUGH, PLAIN, Batch, Search
from derivations.terms import INFINITY, BigO, Reduce, free_names, walk

PLAIN_STYLES: tuple[Style, ...] = ("small", "binary")
GENERAL_STYLES: tuple[Style, ...] = ("generic", "mixed", "wide")
COPIES = 8  # of the usual batch, at most
REACH, HALVINGS = 6.0, 12  # a hypothesis's edge is sought within this power of 2, by this many bisections
SHAPES = 12  # the choices of sizes at which special matrices are drawn
NOT_KNOWN = np.array([np.nan])  # the excess of one row, in floats
TRIES = 4  # at each size that is 2 while the others are 1, where larger ones are out of reach
TRIALS = 8_000  # of a descent, at most


def _joined(*batches: Batch) -> Batch:
    return Batch(np.concatenate([item.rows for item in batches]), np.concatenate([item.excess for item in batches]))


def _many(search: Search, space: Space) -> Batch:
    start = search.meter.work
    batches = [search.batch(space, search.count, "generic", moved=True)]
    if count := min(COPIES, ENOUGH // 2 // (search.meter.work - start + 1)) * search.count:
        batches += [search.batch(space, count, "generic", moved=True), search.batch(space, count)]
        batches += [search.batch(space, count // 2 or 1, style) for style in PLAIN_STYLES if not search.plan.equations]
    return _joined(*batches)


def _pushed(search: Search, space: Space, batch: Batch) -> Batch:
    """The batch, and some of its rows with one name after another scaled until a hypothesis only just holds."""
    random, rows = search.random, batch.rows[: 3 * search.count].copy()
    slots = np.unique(space.owner[space.movable & ~(space.functional & bool(search.plan.probed))])
    if not len(rows) or not len(slots) or all(piece.is_equation for piece in search.plan.checks):
        return batch
    limit = search.meter.work + ENOUGH
    for turn in random.permuted(np.tile(slots, (len(rows), 1)), axis=1).T:
        if search.meter.work > limit:
            break
        chosen = (space.owner == turn[:, None]) & space.movable
        inside, outside = np.zeros((len(rows), 1)), random.choice([-REACH, REACH], (len(rows), 1))
        for _ in range(HALVINGS):
            middle = (inside + outside) / 2
            valid = search.screen(space, rows * 2 ** (middle * chosen), judged=False)[0][:, None]
            inside, outside = np.where(valid, middle, inside), np.where(valid, outside, middle)
        if search.plan.probed:  # its true edge lies further in than a few probes show
            inside -= np.sign(inside) * np.minimum(abs(inside), random.random(inside.shape) ** 2 / 2)
        rows *= 2 ** (np.where(abs(outside) < REACH, inside, 0) * chosen)
    valid, excess = search.screen(space, rows)
    return _joined(Batch(rows[valid], excess[valid]), batch)


def _crossed(search: Search, space: Space, batch: Batch) -> Batch:
    """The batch, and its rows again with fresh values for the names that have no more than simple bounds."""
    hard = [piece.claim for piece in search.plan.checks if not any(limits(piece))]
    kept = columns_of(space, free_names(*hard))
    if not (len(batch.rows) and 0 < len(kept) < space.movable.sum()):
        return batch
    rows = space.draw(search.random, (1 if search.plan.tame else COPIES) * BATCH)
    rows[:, kept] = np.resize(batch.rows[:BATCH, kept], (len(rows), len(kept)))
    valid, excess = search.screen(space, rows)
    return _joined(batch, Batch(rows[valid], excess[valid]))


def _effort(search: Search, space: Space, batch: Batch) -> Effort:
    """As long a descent as the cost of a sample allows."""
    start = search.meter.work
    search.screen(space, batch.rows[[0] * 16], solved=True)
    trials = min(40 * ENOUGH // (search.meter.work - start + 1), TRIALS)
    return Effort(16, 16, trials // 256, True) if trials > TRIALS // 4 else Effort(4, 4, min(6, trials // 16), True)


def _widely(search: Search) -> Examined | None:
    """An optimum, or an inequality between means, with a scale for each name. The usual samples keep all near 1."""
    plan, meter = search.plan, search.meter
    for sizes in schedule(plan, meter, search.random)[:2]:
        space, start, count = Space(plan, sizes, meter), meter.work, 2
        meter.limit, held, doubt = start + MAX_WORK, search.held, search.doubt
        with suppress(TooLarge, OutOfWork):
            while meter.work - start < ENOUGH and count <= COPIES * BATCH:
                batch, count = search.batch(space, count, "wide"), 2 * count
                clear = batch.excess > PLAIN
                if clear.any() and (
                    found := search.decide(space, Batch(batch.rows[clear], batch.excess[clear]), False)
                ):
                    return found
        search.held, search.doubt = held, doubt  # quadrature may fail at such scales
    return None


def _structured(search: Search) -> Examined | None:
    """Special matrices, at many small sizes, since a rank or a tie may need one order among the sizes."""
    plan, meter = search.plan, search.meter
    meter.limit, start = meter.work + MAX_WORK, meter.work
    choices = sorted(ascending(plan, meter), key=lambda sizes: 1 in sizes.values())
    with suppress(TooLarge, OutOfWork):
        for sizes in choices[:SHAPES]:
            space = Space(plan, sizes, meter)
            batch = search.batch(space, search.count * (1 if plan.equations else COPIES), "structured")
            if (found := search.decide(space, batch, False)) or meter.work - start > 2 * ENOUGH:
                return found
    return None


def _orders_rows(search: Search) -> Iterator[tuple[Space, Array, Style]]:
    """Names of very different sizes put the limit far off, so they are tried only where it is followed that far."""
    plan = search.plan
    distant = is_elementary(plan.goal) and not any(isinstance(item, Reduce) for item in walk(plan.goal))
    for sizes in schedule(plan, search.meter, search.random)[:2]:
        space = Space(plan, sizes, search.meter)
        for style in GENERAL_STYLES[: 3 if distant else 1]:
            rows = search.batch(space, 2 * BATCH, style, moved=True).rows[: BATCH // 4 if sizes else BATCH]
            yield from ((space, row, style) for row in rows)
            if style == "generic" and search.plan.checks and len(rows):  # a name below another is seldom drawn positive
                turned = abs(rows[(rows < 0).any(1)])
                yield from ((space, row, style) for row in turned[search.screen(space, turned, judged=False)[0]])


def _limits_rows(search: Search) -> Iterator[tuple[Space, Array, Style]]:
    """Simple numbers at the least sizes, which meet the edges of hypotheses, in turn with rows at other sizes."""
    plan, meter = search.plan, search.meter
    least, *others = (Space(plan, sizes, meter) for sizes in ascending(plan, meter)[:SHAPES] or [{}])
    edges = np.unique(_joined(*(search.batch(least, COPIES * BATCH, style) for style in PLAIN_STYLES)).rows, axis=0)
    edges = edges[np.argsort((edges == 0).sum(1) * BATCH + abs(edges).sum(1), kind="stable")]
    for row, space in zip(edges[:BATCH], cycle(others or [least])):
        yield least, row, "small"
        yield from ((space, other, "mixed") for other in search.batch(space, BATCH, moved=True).rows[:1])


def _of_orders(search: Search) -> Examined | None:
    bounded = free_names(*(item.claim for item in search.plan.context))
    for name in (name for name in search.plan.goal.free if name not in bounded):
        if any(upper == INFINITY for _, upper in name.ranges):
            search.suspicion = f"it held for bounded sequences, but nothing bounds {name.latex}"
    return _one_by_one(search, _orders_rows(search))


def _one_by_one(search: Search, rows: Iterator[tuple[Space, Array, Style]]) -> Examined | None:
    """A limit or an order, which only balls can follow. It may fail in a part of the range of the other names."""
    meter, start, held, unsettled = search.meter, search.meter.work, 0, 0
    meter.limit = start + MAX_WORK
    with suppress(TooLarge, OutOfWork):
        for space, row, style in rows:
            unsure, meter.unsure = meter.unsure, False
            found = examine(space, row)
            if found.status == "fails" and (confirmed := search.decide(space, Batch(row[None], NOT_KNOWN), False)):
                return confirmed
            held += found.status == "holds"
            unsettled += found.status != "holds" and meter.unsure and style == "generic"
            meter.unsure |= unsure
            if meter.work - start > 6 * ENOUGH and held + unsettled > 1:
                break
    search.held += held
    if 2 * unsettled > held:
        search.suspicion = "it held for some values, but for many the numerics could not follow it to its limit"
    return None


def persisted(search: Search) -> Examined | None:
    """Where no hypothesis narrows the samples, an analytic equation needs no more, and integrals are too dear."""
    plan, meter = search.plan, search.meter
    wide = plan.searches == 1 or (plan.averages and plan.is_inequality)
    if wide and not (plan.delicate or plan.sweeping or plan.equations):
        return _widely(search)
    if (orders := {item.variable for item in walk(plan.goal) if isinstance(item, BigO)}) and plan.names:
        return _of_orders(search) if plan.goal.free.keys() - orders else None
    if plan.delicate:
        return _one_by_one(search, _limits_rows(search)) if plan.names and not orders else None
    if (plan.analytic or plan.tame) and not (plan.sweeping or plan.equations):
        return None
    if plan.structured and not plan.tame and (found := _structured(search)):
        return found
    usual = [*schedule(plan, meter, search.random)[:2], *uniform(plan, meter, 3)][: 3 if plan.sizes else 1]
    lone = [{name: 1 + (name in (each, OUTCOMES)) for name in plan.sizes} for each in plan.sizes]
    for sizes in usual + (allowed(plan, meter, lone) * TRIES if search.is_confined and lone else []):
        meter.limit = meter.work + 4 * ENOUGH
        with suppress(TooLarge, OutOfWork):
            space = Space(plan, sizes, meter)
            batch = _many(search, space)
            meter.limit = meter.work + MAX_WORK
            batch = _pushed(search, space, batch) if plan.is_inequality and not plan.tame else batch
            found = search.decide(space, batch := _crossed(search, space, batch), False)
            if not found and plan.is_inequality and space.movable.any() and np.isfinite(batch.excess).any():
                found = search.descend(space, batch, _effort(search, space, batch))
            if found:
                return found
    return None

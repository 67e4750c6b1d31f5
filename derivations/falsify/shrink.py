"""Makes a counterexample smaller: smaller sizes first, and then simpler numbers. Every result is confirmed again."""

from collections.abc import Iterator

import numpy as np

from derivations.falsify.arithmetic import Array
from derivations.falsify.confirm import Examined, confirm, examine
from derivations.falsify.evaluation.truth import surely
from derivations.falsify.outcomes import OutOfWork, TooLarge
from derivations.falsify.sampling.sizes import ascending, uniform
from derivations.falsify.sampling.space import Space, Style
from derivations.falsify.search import Search

BUDGET = 25_000_000
STYLES: tuple[Style, ...] = ("binary", "small", "mixed")


def complexity(rows: Array) -> Array:
    """The order that defines "simpler": 0, 1, -1, 2, ..., then numbers by how many decimals they have."""
    decimals = 0 if (rows == np.rint(rows)).all() else sum(rows != rows.round(digits) for digits in range(7))
    return np.asarray((np.log2(1 + abs(rows)) + 0.3 * (rows < 0) + 12 * decimals).sum(-1))


def _first(space: Space, rows: Array, tries: int = 2) -> Examined | None:
    examined = (examine(space, row) for row in rows[np.argsort(complexity(rows), kind="stable")][:tries])
    return next((found for found in examined if found.status == "fails"), None)


def _neighbours(space: Space, row: Array) -> Array:
    """The row with everything rounded, or with one of its least simple numbers replaced."""
    rows = [row.round(digits) for digits in range(6)]
    for place in np.argsort(-complexity(row[:, None]), kind="stable")[:12]:
        if not (x := row[place]):
            break
        rounded = (round(float(x), digits) for digits in range(6))
        for value in dict.fromkeys((0, 1, -1, 2, *rounded, *(int(x * (1 - 0.25**n)) for n in (0.5, 1, 2, 3, 5, 7)))):
            rows.append(np.where(np.arange(len(row)) == place, value, row))
    simpler = np.array(rows) + 0.0
    kept = complexity(simpler) < complexity(row)
    for piece in space.plan.ranges:
        kept &= surely(piece.claim, space.scope(simpler)) < 0
    return np.asarray(simpler[kept])


def _smaller(search: Search, found: Examined) -> Iterator[Examined]:
    plan, meter = search.plan, search.meter
    noise = 0 if plan.is_equation else -plan.tolerance
    visible = search.screen(found.space, found.row[None])[1][0] > noise
    count = 8 if plan.truncates else 48

    def failing(rows: Array, excess: Array) -> Array:
        return rows[excess > noise] if visible else rows

    largest = max(found.space.sizes.values(), default=0)
    choices = ascending(plan, meter)[:14] + [
        sizes for n in range(5, min(largest, 17)) for sizes in uniform(plan, meter, n)
    ]
    smaller = [sizes for sizes in choices if sum(sizes.values()) < sum(found.space.sizes.values())]
    for sizes in [*smaller, found.space.sizes]:
        space, last = Space(plan, sizes, meter), sizes is found.space.sizes
        if plan.analytic and visible and not last and not (search.batch(space, 8).excess > 0).any():
            continue  # it holds at these sizes
        batches = (search.batch(space, count, style) for style in STYLES[: 2 if last else 3])
        better = next(filter(None, (_first(space, failing(batch.rows, batch.excess)) for batch in batches)), None)
        if better and (not last or complexity(better.row) < complexity(found.row)):
            yield (found := better)
            break
    space, row, path = found.space, found.row, list[Array]()
    while not visible and not plan.tame and len(rows := _neighbours(space, found.row)):
        if (better := _first(space, rows[search.screen(space, rows)[0]], 8)) is None:
            break
        yield (found := better)
    while visible and len(path) < 40 and len(rows := _neighbours(space, row)):
        rows = rows[np.argsort(complexity(rows), kind="stable")][: 2 * count]
        valid, excess = search.screen(space, rows)
        if not len(rows := failing(rows[valid], excess[valid])):
            break
        path.append(row := rows[0])
    if path and (better := _first(space, np.array(path), 6)):
        yield better


def shrink(search: Search, found: Examined) -> Examined:
    meter, steps = search.meter, list[Examined]()
    meter.limit = meter.work + BUDGET
    try:
        if found.space.length or found.space.sizes:
            steps.extend(_smaller(search, found))
    except (OutOfWork, TooLarge):
        pass  # what has been found so far stands
    meter.limit = np.inf
    return next(filter(None, map(confirm, reversed(steps))), found)

"""Whether a step that held wherever it is defined is defined only on a thin set, such as at x = 0 or at sizes of 1."""

from collections.abc import Iterator

import numpy as np

from derivations import terms as t
from derivations.falsify.arithmetic import Array
from derivations.falsify.confirm import examine
from derivations.falsify.evaluation.scope import Meter
from derivations.falsify.evaluation.truth import is_finite, surely
from derivations.falsify.outcomes import Unevaluable
from derivations.falsify.sampling.plan import OUTCOMES, Plan
from derivations.falsify.sampling.project import project
from derivations.falsify.sampling.sizes import allowed
from derivations.falsify.sampling.space import Sizes, Space
from derivations.falsify.search import ENOUGH, Search
from derivations.terms import bare_random

ROWS = 32
ORDERS = np.array([[1], [-1]] * 3)
LARGE = 5  # a size beyond those of the usual samples


def _rank_bound(plan: Plan) -> int:
    """The largest size that is written as a number, if the goal inverts a matrix whose rank it may bound."""
    if not plan.sizes:
        return 0
    sizes = [int(size.value) for name in plan.names for size in name.shape if isinstance(size, t.Number)]
    bases = (item.args[0] for item in t.walk(plan.goal) if isinstance(item, t.Det | t.Pow))
    return max(sizes) if max(sizes, default=0) > 1 and not all(base.is_scalar for base in bases) else 0


def _larger_sizes(search: Search) -> list[Sizes]:
    """Unequal ones, in each order that has held. Equal ones only if no others are allowed, or there are many."""
    plan, random = search.plan, search.random
    names = [name for name in plan.sizes if name is not OUTCOMES]
    seen = list(dict.fromkeys(tuple(space.sizes[name] for name in names) for space, _ in search.witnesses))
    least = max(LARGE, _rank_bound(plan) + 1, min(max(choice, default=0) for choice in seen))

    def sizes(steps: Array) -> Sizes:
        return dict.fromkeys(plan.sizes, 2) | dict(zip(names, (least + steps).tolist(), strict=True))

    ranks = [np.argsort(np.argsort(choice + random.random(len(names)))) for choice in seen[::-1] * 8]
    unequal = allowed(plan, search.meter, [sizes(rank * spread) for spread in (1, least + 1) for rank in ranks])
    equal = allowed(plan, search.meter, [sizes(np.zeros(len(names), int))])
    return unequal if unequal and len(names) <= 3 else equal + unequal


def _counter(plan: Plan) -> t.Name | None:
    """The only integer that has no end, unless there are indices, which it may have to keep in range."""
    endless = [name for name in plan.names if name.field == "integer" and not is_finite(name)]
    indexed = any(isinstance(x, t.Entry) or (isinstance(x, t.Use) and x.indices) for x in t.walk(plan.goal))
    return endless[0] if len(endless) == 1 and not indexed else None


def _rows(search: Search, space: Space) -> Array:
    """Fresh rows, and rows made of the numbers of those that held, all moved a little off any special value."""
    plan, random, counter = search.plan, search.random, _counter(search.plan)
    fresh = space.draw(random, 2 * ROWS, integers=8 if counter is None else 24)
    rows = fresh.copy()
    for row in rows[:ROWS]:
        source, held = search.witnesses[random.integers(len(search.witnesses))]
        numbers = held[random.integers(len(held))]
        for name, (place, shape) in space.slots.items():
            own = numbers[source.slots[name][0]]
            own = own if source.slots[name][1] == shape else random.choice(own, len(row[place]))
            row[place] = own + row[place] * (name is counter)
    rows[ROWS::2] = np.where(
        space.movable, abs(rows[ROWS::2]) * 10 ** random.uniform(-2, 2, (ROWS // 2, 1)), fresh[ROWS::2]
    )
    for place, _ in space.slots.values():  # and some in order
        if space.movable[place].all():
            rows[-6:, place] = np.sort(rows[-6:, place] * ORDERS) * ORDERS
    noise = random.standard_normal(rows.shape) * 10 ** random.uniform(-6, -1, (len(rows), 1))
    rows += noise * space.movable * np.where(rows == 0, 1, abs(rows))
    for piece in plan.ranges:
        rows = rows[(surely(piece.claim, space.scope(rows)) < 0) | np.zeros(len(rows), bool)] if len(rows) else rows
    return project(space, rows[::2], random, hasty=True) if plan.equations and len(rows) else rows


def has_eigenvalue(plan: Plan) -> bool:
    return any(isinstance(item, t.Eigenvalue) for item in t.walk(plan.goal))


def _definedness(search: Search, meter: Meter) -> Iterator[bool]:
    """At each choice of sizes where samples meet the hypotheses, whether the goal has a value at one of them."""
    for sizes in _larger_sizes(search):
        space = Space(search.plan, sizes, meter)
        if not len(rows := _rows(search, space)):
            continue
        valid, excess = search.screen(space, rows)
        if valid.any() and has_eigenvalue(search.plan) and np.isnan(excess[valid]).all():
            yield False  # floats see that a matrix is not symmetric, and balls would be dear
        elif valid.any():
            known = valid & ~np.isnan(excess)
            likely = rows[known if known.any() else valid]
            chosen = likely[:: -(-len(likely) // 4)]  # floats overflow, round into a domain, and divide by their errors
            inexact = search.plan.tame or bool(search.plan.equations)  # balls are unsure at the edge of a domain
            yield bool(inexact and known.any()) or any(examine(space, row).status != "unknown" for row in chosen)


def _is_meant_for_few(plan: Plan) -> bool:
    """Whether notation says where it applies: at valid covariances, or at the values that a random name takes."""
    laws = [law.parameters for law in plan.laws.values()]
    laws += [item.parameters for item in t.walk(plan.goal) if isinstance(item, t.Draw)]
    if any(each.free and not each.is_scalar for parameters in laws for each in parameters[-1:]):
        return True
    events = (item.condition for item in t.walk(plan.goal) if isinstance(item, t.Indicator))
    return any(isinstance(part, t.Relation) and part.sign == "=" and bare_random(part) for part in t.walk(*events))


def is_thin(search: Search) -> bool:
    """Looks only if the search met undefined values. Where the numerics fall short, the answer is no."""
    if not (search.patchy or _rank_bound(search.plan) > 3) or _is_meant_for_few(search.plan):
        return False
    meter, tried = Meter(4 * ENOUGH), False
    try:
        for defined in _definedness(search, meter):
            if defined:
                return False
            tried = True
    except Unevaluable:
        return False
    return tried and not meter.unsure

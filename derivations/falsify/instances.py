"""A small instance of a claim, for a reader who wants to see it in numbers."""

import re
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from derivations import terms as t
from derivations.falsify import display
from derivations.falsify.arithmetic import Array
from derivations.falsify.confirm import Examined, confirm, examine, replayed
from derivations.falsify.data import Values, by_name, inferred_sizes, matrix
from derivations.falsify.decide import generator, planned
from derivations.falsify.evaluation.scope import Meter
from derivations.falsify.goals import branches, goals
from derivations.falsify.outcomes import Instance, OutOfWork, TooLarge, Undecided, Unevaluable
from derivations.falsify.probing import survivors
from derivations.falsify.sampling.functions import Form
from derivations.falsify.sampling.plan import Plan
from derivations.falsify.sampling.sizes import ascending
from derivations.falsify.sampling.space import Space, Style
from derivations.falsify.search import Search
from derivations.terms import Claim, Context, Hypothesis, Name

ATTEMPTS: tuple[tuple[Style, int], ...] = (("small", 16), ("small", 48), ("generic", 16))
MAX_CHOICES = 8  # of sizes
EXAMINED = 2  # samples of each attempt
PATIENCE = (6, 24)  # the instances that are looked through for a telling one, and for one that fails


def _equations(given: Mapping[Name, Any]) -> Iterator[Hypothesis]:
    """Hypotheses that give numbers, vectors and matrices their values."""
    for name, value in given.items():
        array, label = matrix(name, value).real, f"the value of {name.latex}"
        for size, length in zip(name.shape, array.shape, strict=True):
            yield Hypothesis(label, t.Relation(size, "=", t.term(length)))
        written = t.Blocks(tuple(tuple(t.term(Fraction(str(x))) for x in row) for row in array.tolist()))
        row, column = (Name(letter, field="integer") for letter in "ij")
        entries = t.Tabulate(row, column, *name.shape, written[t.Use(row), t.Use(column)])
        yield Hypothesis(label, t.Relation(t.Use(name), "=", written.rows[0][0] if name.shape == t.SCALAR else entries))


def _table(name: Name, value: Any) -> Array:
    """The members of a family, or the outcomes of a random name."""
    if name.inputs:
        raise Unevaluable(f"{name.latex} is a function, so it cannot be given numbers")
    return np.array(value, float)


def _with_simple_functions(plan: Plan) -> Iterator[Plan]:
    """With quadratic and affine functions, which a reader can work out by hand, and then as it is."""
    taken = {*plan.forms, *plan.rules, *plan.traits}
    if forms := {
        name: Form(2 if name.shape == t.SCALAR else 1, "", 0)
        for name in plan.names
        if name.inputs and not name.random and name not in taken
    }:
        yield Plan(plan.goal, plan.context, plan.unsolved, forms, implied=plan.implied)
    yield plan


def _dullness(rows: Array) -> Array:
    """Long decimals are hard to read, and zeros, ones and repeats hide what a formula does."""
    repeats = (np.diff(np.sort(rows)) == 0).sum(1)
    return np.asarray((6 * (rows != rows.round(1)) + 3 * (rows == 0) + (abs(rows) == 1)).sum(1) + repeats)


def _candidates(space: Space, search: Search, holds: bool | None) -> Iterator[Examined]:
    """Samples that meet every hypothesis, the most readable first."""
    plan = space.plan
    for style, count in ATTEMPTS:
        batch = search.batch(space, count, style)
        unwanted = np.isnan(batch.excess) | ((batch.excess > 0) == holds)
        rows = batch.rows[np.lexsort((_dullness(batch.rows), unwanted))][:EXAMINED]
        for row in rows[survivors(space, rows, search.random)] if plan.probed and len(rows) else rows:
            found = examine(space, row)
            if found.scope is None or found.status not in ("holds", "fails"):
                continue
            with found.balls.precision():
                valid = replayed(plan, found.scope) != "invalid"
            if valid and (found.status == "holds" or confirm(found)):
                yield found


def _instances(plan: Plan, tables: Mapping[Name, Array], seed: int, holds: bool | None) -> Iterator[Instance]:
    """At sizes near 2, and then at the smallest ones."""
    smallest = ascending(plan, Meter())
    near = sorted(smallest, key=lambda sizes: sum(abs(size - 2.1) for size in sizes.values()))
    pending = near if tables else [*near[: 3 if holds is False else 1], *smallest[:MAX_CHOICES]]
    while pending:
        search, sizes = Search(plan, Meter(), generator(seed)), pending[0]
        pending = [other for other in pending if other != sizes]
        try:
            space = Space(plan, sizes, search.meter)
            if all(space.pin(name, table) for name, table in tables.items() if name in plan.shown):
                yield from map(_instance, _candidates(space, search, holds))
        except (TooLarge, OutOfWork):
            if sizes == smallest[0]:
                raise
            pending = smallest[:1]


def _instance(found: Examined) -> Instance:
    value = partial(display.evaluated, found)
    return Instance(display.values(found), display.sides(found), found.status == "holds", value)


def _is_moderate(found: Instance) -> bool:
    return not any(re.search(r"e[-+]\d", side) for side in found.sides or ())


def is_telling(claim: Claim, sides: tuple[str, str] | None) -> bool:
    """Not 0 = 0, nor a bound that is met exactly, unless a side is written as 0."""
    if sides is None or not isinstance(claim, t.Relation):
        return True
    if any(side in (t.ZERO, t.Filled(t.ZERO, *side.shape)) for side in (claim.left, claim.right)):
        return claim.sign == "=" or sides[0] != sides[1]
    return sides[0] != sides[1] or (claim.sign == "=" and bool(sides[0].strip("[0, ]")))


def instance(
    claim: Claim, context: Context = (), seed: int = 0, fixed: Values | None = None, holds: bool | None = None
) -> Instance | Undecided:
    """Small values that meet the hypotheses, and the two sides there. If it can, the claim `holds` there as asked.

    Names in `fixed` keep their values, which are written as in `Instance.values`.
    """
    given, spare = by_name(fixed or {}), list[Instance]()
    try:
        tables = {name: _table(name, x) for name, x in given.items() if name.ranges or name.inputs or name.random}
        sizes = inferred_sizes({name: value for name, value in given.items() if not name.random})
        pinned = _equations(sizes | {name: value for name, value in given.items() if name not in tables})
        with np.errstate(all="ignore"):
            for goal, hypotheses in goals(claim, (*pinned, *context)):
                plans = (planned(goal, branch, Meter(), seed) for branch in branches(hypotheses))
                for plan in chain.from_iterable(map(_with_simple_functions, plans)):
                    for found in islice(_instances(plan, tables, seed, holds), PATIENCE[holds is False]):
                        if holds in (None, found.holds) and is_telling(goal, found.sides) and _is_moderate(found):
                            return found
                        spare.append(found)
                if spare and holds is not False:
                    break
    except Unevaluable as error:
        if not spare:
            return Undecided(str(error), True)
    if spare:
        return min(spare, key=lambda found: holds not in (None, found.holds))
    return Undecided("no small values meet the assumptions and leave both sides defined")

"""A small instance of a claim, for a reader who wants to see it in numbers."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from derivations import terms as t
from derivations.falsify import display
from derivations.falsify.arithmetic import Array
from derivations.falsify.confirm import Examined, examine
from derivations.falsify.data import Values, by_name, inferred_sizes, matrix
from derivations.falsify.decide import generator, planned
from derivations.falsify.evaluation.scope import Meter
from derivations.falsify.goals import branches, goals
from derivations.falsify.outcomes import Instance, OutOfWork, TooLarge, Undecided, Unevaluable
from derivations.falsify.sampling.plan import Plan
from derivations.falsify.sampling.sizes import ascending
from derivations.falsify.sampling.space import Sizes, Space, Style
from derivations.falsify.search import Search
from derivations.terms import Claim, Context, Hypothesis, Name

ATTEMPTS: tuple[tuple[Style, int], ...] = (("small", 4), ("small", 32), ("generic", 16))
MAX_CHOICES = 8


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


def _at_sizes(plan: Plan, sizes: Sizes, tables: Mapping[Name, Array], seed: int) -> Examined | None:
    """Small integers, as few of them zero as possible."""
    search = Search(plan, Meter(), generator(seed))
    space = Space(plan, sizes, search.meter)
    if not all(space.pin(name, table) for name, table in tables.items() if name in plan.shown):
        return None
    for style, count in ATTEMPTS:
        batch = search.batch(space, count, style)
        odd = (batch.rows == 0) + 3 * (batch.rows != batch.rows.round(1))
        for row in batch.rows[np.argsort(odd.sum(1) + 99 * np.isnan(batch.excess), kind="stable")][:2]:
            if (found := examine(space, row)).status in ("holds", "fails"):
                return found
    return None


def _small(plan: Plan, tables: Mapping[Name, Array], seed: int) -> Examined | None:
    """At sizes near 2; at the smallest ones if that fails."""
    smallest = ascending(plan, Meter())
    choices = sorted(smallest, key=lambda sizes: sum(abs(size - 2.1) for size in sizes.values()))
    for sizes in choices if tables else [*choices[:1], *smallest[:MAX_CHOICES]]:
        try:
            if found := _at_sizes(plan, sizes, tables, seed):
                return found
        except (TooLarge, OutOfWork):
            return _at_sizes(plan, smallest[0], tables, seed)
    return None


def instance(claim: Claim, context: Context = (), seed: int = 0, fixed: Values | None = None) -> Instance | Undecided:
    """Small values that meet the hypotheses, and the two sides there.

    Names in `fixed` keep their values, which are written as in `Instance.values`.
    """
    given = by_name(fixed or {})
    try:
        tables = {name: _table(name, x) for name, x in given.items() if name.ranges or name.inputs or name.random}
        sizes = inferred_sizes({name: value for name, value in given.items() if not name.random})
        pinned = _equations(sizes | {name: value for name, value in given.items() if name not in tables})
        with np.errstate(all="ignore"):
            for goal, hypotheses in goals(claim, (*pinned, *context)):
                for branch in branches(hypotheses):
                    if found := _small(planned(goal, branch, Meter(), seed), tables, seed):
                        return Instance(display.values(found), display.sides(found), found.status == "holds")
    except Unevaluable as error:
        return Undecided(str(error), True)
    return Undecided("no small values meet the assumptions and leave both sides defined")

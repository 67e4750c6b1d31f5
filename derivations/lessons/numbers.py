"""Both sides of a step on a small concrete instance, in which a student may set any value."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from derivations.falsify import Instance, Undecided, instance
from derivations.lessons.scope import LessonError, named, typed
from derivations.lessons.sheets import Row, Sheet, assignments
from derivations.steps import Reading
from derivations.terms import SCALAR, Name, free_names, relevant

MOST_ENTRIES = 400  # of one value


class Numbers(Sheet, frozen=True):
    values: dict[str, Any]  # by the names' LaTeX
    sides: tuple[str, str] | None
    holds: bool | None
    broken: str = ""  # the hypothesis that the chosen values do not meet

    @property
    def rows(self) -> list[Row]:
        sides = [Row("left side", self.sides[0]), Row("right side", self.sides[1])] if self.sides else []
        outcome = (
            Row("", "✓ it holds here", style="proved") if self.holds else Row("", "✗ it fails here", style="refuted")
        )
        warning = [Row("", f"These values break the hypothesis “{self.broken}”.", style="open")] if self.broken else []
        return [*assignments("values", self.values), *sides, outcome, *warning]


def variables(reading: Reading) -> list[Name]:
    return list(free_names(reading.claim, *(item.claim for item in relevant(reading.context, reading.claim))))


def numbers(reading: Reading, chosen: Mapping[str, Any], seed: int) -> Numbers:
    """The seed's instance with the `chosen` values. The others stay as they were, if the hypotheses allow it."""
    claim, names = reading.claim, variables(reading)
    context = relevant(reading.context, claim)
    fixed = {(name := named(word, names)): _checked(name, value) for word, value in chosen.items()}
    found = instance(claim, context, seed)
    if fixed:
        before = found.values if isinstance(found, Instance) else {}
        plain = (name for name in names if not (name.random or name.inputs or name.ranges))
        kept = {name: before[name.latex] for name in plain if _is_numeric(before.get(name.latex))}
        found = instance(claim, context, seed, kept | fixed)
        found = instance(claim, context, seed, fixed) if isinstance(found, Undecided) else found
    if isinstance(found, Instance):
        return Numbers(found.values, found.sides, found.holds)
    for label in dict.fromkeys(item.label for item in context) if fixed and not found.exhausted else ():
        without = instance(claim, tuple(item for item in context if item.label != label), seed, fixed)
        if isinstance(without, Instance):
            return Numbers(without.values, without.sides, without.holds, broken=label)
    raise LessonError(found.reason)


def _is_numeric(value: Any) -> bool:
    try:
        array = np.asarray(value)
    except ValueError:  # rows that differ in length
        return False
    return array.dtype.kind in "iuf" and 0 < array.size <= MOST_ENTRIES and bool(np.isfinite(array).all())


def _checked(name: Name, value: Any) -> Any:
    if not _is_numeric(value):
        raise LessonError(f"give {typed(name.latex)} a number, or a list or a matrix of at most {MOST_ENTRIES} numbers")
    if not (name.random or name.ranges) and name.shape == SCALAR and np.size(value) != 1:
        raise LessonError(f"{typed(name.latex)} is a single number")
    return value

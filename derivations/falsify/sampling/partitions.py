"""Finite laws in which no random name gives another away, as a conditional mean needs.

An atom of a factor is a number with one digit for each name, or for each member of a family, and each of those
depends on its own digit alone.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
from msgspec import Struct

from derivations.falsify.arithmetic import Array
from derivations.falsify.outcomes import Unevaluable
from derivations.terms import IndependentGiven, Name

MAX_DIGITS = 6  # further members share those


class Partition(Struct, frozen=True):
    """Of the atoms of one factor."""

    members: Mapping[Name, int]  # how many each name has
    wanted: int  # values for each

    @property
    def digits(self) -> int:
        return min(sum(self.members.values()), MAX_DIGITS)

    @property
    def base(self) -> int:
        return self.wanted if self.digits <= 4 else 2

    @property
    def atoms(self) -> int:
        return int(self.base**self.digits)

    def places(self, name: Name) -> list[int]:
        """The digit of each member."""
        start = sum(self.members[other] for other in list(self.members)[: list(self.members).index(name)])
        return [(start + n) % self.digits for n in range(self.members[name])]

    def levels(self, name: Name) -> Array:
        """The digit of each member, at each atom."""
        return np.indices((self.base,) * self.digits).reshape(self.digits, -1)[self.places(name)]

    def independent(self, weights: Array, statements: Sequence[IndependentGiven]) -> Array:
        """Weights that meet the statements. Each changes only the law of new names given those of the earlier ones."""
        table, earlier = weights.reshape(len(weights), *(self.base,) * self.digits), set[int]()

        def axes(names: Iterable[Name]) -> set[int]:
            return {place + 1 for name in names for place in self.places(name)}

        def law(main: Collection[int], given: Collection[int] = ()) -> Array:
            joint = table.sum(tuple(n for n in range(1, table.ndim) if n not in {*main, *given}), keepdims=True)
            return np.asarray(joint / joint.sum(tuple(main), keepdims=True))

        for statement in statements:
            first, *others = sorted((axes([name]) for name in statement.names), key=earlier.isdisjoint)
            given = axes(statement.given)
            before, earlier = given | first, earlier | given | first
            for part in others:
                if not earlier.isdisjoint(part):
                    raise Unevaluable("no law is built that has all these conditional independences at once")
                wanted, own = law(part, given), law(part, earlier)
                unseen = (own - law(part, before)) * wanted.prod(tuple(part), keepdims=True)  # it averages out
                table, before, earlier = table / own * (wanted + unseen), before | part, earlier | part
        return table.reshape(weights.shape)


def ties(name: Name, partitions: Sequence[Partition]) -> Array:
    """For each member and outcome in the table of a name, the row that it repeats."""
    rows = np.arange(partitions[0].members[name])[:, None]
    for partition in partitions:
        rows = (rows[:, :, None] * partition.atoms + partition.levels(name)[:, None, :]).reshape(len(rows), -1)
    assert rows.shape[1] == math.prod(partition.atoms for partition in partitions)
    return rows.ravel()

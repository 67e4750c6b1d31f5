"""From free numbers to the value of a name: arrays that have their traits, and smooth functions."""

from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from derivations.falsify.arithmetic import Array
from derivations.falsify.classes.regions import projected
from derivations.falsify.evaluation.algebra import diagonal, total
from derivations.falsify.evaluation.names import Table, spans
from derivations.falsify.evaluation.scope import Scope, Value, aligned, column
from derivations.falsify.sampling.functions import USUAL, AnyForm
from derivations.terms import Name

ORTHOGONAL = ("signs", "reflection", "orthogonal")
# An array is built to have the first of these that it must have, and with it those that follow from that.
BUILT = {
    "signs": {"diagonal", "symmetric", "orthogonal", "invertible"},
    "reflection": {"symmetric", "orthogonal", "invertible"},
    "diagonal": {"symmetric"},
    "positive-definite": {"symmetric", "positive-semidefinite"},
    "orthogonal": {"invertible", "full-column-rank", "full-row-rank"},
    "positive-semidefinite": {"symmetric"},
    "simplex": set(),
    "joint": set(),
    "symmetric": set(),
    "positive": set(),
    "invertible": set(),
}


def construction(name: Name, traits: Collection[str]) -> str:
    """The trait that the name is built to have."""
    possible = [trait for trait in BUILT if trait in traits]
    if "orthogonal" in traits and not name.inputs:
        possible = ["signs"] * ("diagonal" in traits) + ["reflection"] * ("symmetric" in traits) + possible
    if name.field != "real":
        possible = [trait for trait in possible if trait in ("diagonal", "symmetric")]
    if name.shape[0] != name.shape[1]:
        possible = [trait for trait in possible if trait not in ORTHOGONAL]
    return possible[0] if possible else ""


@lru_cache(maxsize=64)
def _masks(size: int) -> tuple[Array, Array]:
    """Of the diagonal, and of what is below it."""
    return np.eye(size), np.tri(size, k=-1)


def with_trait(scope: Scope, x: Array, trait: str, smooth: bool = False) -> Array:
    """An array that has the trait. Entries that must be positive are so already, unless `x` varies `smooth`ly."""
    arithmetic, size = scope.arithmetic, x.shape[-1]
    if not trait or (trait in ("positive", "invertible") and not smooth):
        return x
    if trait in ("positive", "simplex", "joint"):
        x = arithmetic.apply("exp", x) if smooth else x
        return (
            x
            if trait == "positive"
            else arithmetic.divide(x, total(x).sum(-3, keepdims=True) if trait == "joint" else total(x))
        )
    unit, triangle = map(arithmetic.cast, _masks(size))
    below = x * triangle
    if trait == "diagonal":
        return np.asarray(x * unit)
    if trait == "symmetric":
        return np.asarray(below + below.mT + x * unit)
    if trait in ORTHOGONAL:  # Cayley's transform, with reflections
        signs = 1 if smooth else arithmetic.cast(np.where(arithmetic.floats(diagonal(x)) < 0, -1.0, 1.0))
        if trait == "signs":
            return np.asarray(signs * unit)
        turn = (unit - below + below.mT) @ arithmetic.inverse(unit + below - below.mT)
        return np.asarray(signs * turn if trait == "orthogonal" else turn.mT @ (signs * turn))
    lower = below + unit * (arithmetic.apply("exp", diagonal(x) / 2) if smooth else x)
    return np.asarray(lower @ (unit + x * triangle.T if trait == "invertible" else lower.mT))


def free_shape(scope: Scope, name: Name, form: AnyForm) -> tuple[int, int]:
    """The shape of the free numbers behind one member of a name."""
    rows, columns = scope.shape(name.shape)
    if not name.inputs:
        return rows, columns
    return form.shape(sum(a * b for a, b in map(scope.shape, name.inputs)), rows * columns)


class Smooth(Struct, frozen=True):
    """A function, or a family of them, that has the trait."""

    name: Name
    numbers: Table
    trait: str
    form: AnyForm
    takes_arrays = True

    def __call__(self, scope: Scope, indices: Sequence[Array], arguments: Sequence[Array]) -> Array:
        numbers = self.numbers(scope, indices, ())
        if entrywise := self.name.entrywise:
            numbers = numbers[..., None, None, :, :]
            x = (np.stack(np.broadcast_arrays(*arguments), -1) if arguments[1:] else arguments[0][..., None])[..., None]
        else:
            x = (
                arguments[0]
                if len(arguments) == 1 and arguments[0].shape[-1] == 1
                else np.concatenate(aligned([column(x) for x in arguments]), -2)
            )
        value = self.form.value(scope, numbers, x)
        if entrywise:
            return with_trait(scope, value, self.trait, True)[..., 0, 0]
        return with_trait(scope, value.reshape(value.shape[:-2] + scope.shape(self.name.shape)), self.trait, True)


def value_of(
    scope: Scope, name: Name, members: Array, trait: str, periodic: bool = True, form: AnyForm = USUAL
) -> Value:
    """The value of a name whose members' free numbers lie along the third axis from the end."""
    if name.inputs:
        return Smooth(name, Table(members, spans(scope, name), periodic), trait, form)
    members = with_trait(scope, members, trait)
    return Table(members, spans(scope, name), periodic) if name.ranges else members[..., 0, :, :]


def moved_into(scope: Scope, region: Name, value: Value) -> Value:
    """A value, or each member of a family, projected onto a convex set."""
    members = (
        value.members if isinstance(value, Table) else value[..., None, :, :] if isinstance(value, np.ndarray) else None
    )
    if members is None:
        return value
    members = projected(scope, region, members).reshape(members.shape)
    return replace(value, members=members) if isinstance(value, Table) else members[..., 0, :, :]

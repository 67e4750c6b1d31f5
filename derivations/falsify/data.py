"""Evaluates a term on given data, such as the weights of a real network, in floats."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from msgspec import Struct

from derivations import terms as t
from derivations.falsify.arithmetic import Array, Floats
from derivations.falsify.evaluation.names import memberwise
from derivations.falsify.evaluation.scope import Meter, Run, Scope, Value, aligned
from derivations.falsify.evaluation.table import RULES
from derivations.falsify.outcomes import Unevaluable
from derivations.falsify.survey import order
from derivations.terms import Conditional, Name, Node, Observed, Term

Values = Mapping[Any, Any]  # by Name, or by the term that uses one


class FiniteLaw(Struct, frozen=True):
    """The joint law of some random names: `outcomes[name][k]` has probability `weights[k]`."""

    weights: Sequence[float]
    outcomes: Mapping[Any, Sequence[Any]]


def by_name(values: Values) -> dict[Name, Any]:
    return {key if isinstance(key, Name) else key.name: value for key, value in values.items()}


def matrix(name: Name, value: Any) -> Array:
    """A number, a vector or a matrix with the two axes of the name's shape."""
    array = np.asarray(value, complex if np.iscomplexobj(value) else float)
    if array.ndim > 2:
        raise Unevaluable(f"the value of {name.latex} has {array.ndim} axes")
    return array if array.ndim == 2 else array.reshape((1, -1) if name.shape[0] == t.ONE else (-1, 1))


def _checked(scope: Scope, name: Name, value: Any) -> Array:
    array = matrix(name, value)
    if all(size in scope.values for size in t.free_names(*name.shape)) and array.shape != scope.shape(name.shape):
        raise Unevaluable(
            f"{name.latex} must be {t.describe(name.shape)}, and its value is {array.shape[0]} × {array.shape[1]}"
        )
    return array


class Given(Struct, frozen=True):
    """A family or a function, as nested sequences or as a callable of one point at a time."""

    name: Name
    value: Any

    def __call__(self, scope: Scope, indices: Sequence[Array], arguments: Sequence[Array]) -> Array:
        return memberwise(scope, self.name, indices, lambda member: self._member(scope, member, arguments))

    def _member(self, scope: Scope, member: tuple[int, ...], arguments: Sequence[Array]) -> Array:
        name, value, left = self.name, self.value, list(member)
        for span in name.ranges:
            if not callable(value):
                value = value[left.pop(0) - scope.size(span[0])]
        if not arguments:
            return _checked(scope, name, value(*left) if callable(value) else value)
        arrays = aligned(arguments)
        batch, results, known = arrays[0].shape[:-2], [], dict[bytes, Array]()
        for place in np.ndindex(batch):
            point = [x[place] for x in arrays]
            if (key := b"".join(x.tobytes() for x in point)) not in known:
                plain = [
                    x.item() if shape == t.SCALAR else x[:, 0] if shape[1] == t.ONE else x
                    for x, shape in zip(point, name.inputs, strict=True)
                ]
                defined = all(np.isfinite(x).all() for x in point)
                known[key] = (
                    _checked(scope, name, value(*left, *plain))
                    if defined
                    else scope.filled(math.nan, scope.shape(name.shape))
                )
            results.append(known[key])
        return np.reshape(results, batch + results[0].shape)


def _converted(scope: Scope, values: Mapping[Name, Any]) -> dict[Name, Value]:
    return {
        name: Given(name, value) if name.ranges or name.inputs else _checked(scope, name, value)
        for name, value in values.items()
    }


def inferred_sizes(values: Mapping[Name, Any]) -> dict[Name, int]:
    """The sizes that the lengths of the given arrays and families show."""
    sizes: dict[Name, int] = {}

    def note(size: Term, length: int) -> None:
        summands = size.terms if isinstance(size, t.Add) else (size,)
        names = [item.name for item in summands if isinstance(item, t.Use) and not item.children]
        if len(names) == 1 and len(size.free) == 1:
            sizes.setdefault(names[0], length - int(sum(item.value for item in summands if isinstance(item, t.Number))))

    for name, value in values.items():
        for lower, upper in name.ranges:
            if not callable(value) and len(value):
                note(t.dimension(upper - lower + 1), len(value))
                value = value[0]
        if not callable(value) and not name.inputs and np.size(value):
            for size, length in zip(name.shape, matrix(name, value).shape, strict=True):
                note(size, length)
    return sizes


class Enumerated(Struct, frozen=True):
    laws: Sequence[FiniteLaw]

    def mean(self, scope: Scope, body: Term, names: tuple[Name, ...]) -> Array:
        tables = [
            (law.weights, {name: x for name, x in by_name(law.outcomes).items() if name in names}) for law in self.laws
        ]
        tables = [pair for pair in tables if pair[1]]
        total = np.zeros((1, 1))
        for picks in product(*(range(len(weights)) for weights, _ in tables)):
            chosen = {name: x[k] for k, (_, table) in zip(picks, tables, strict=True) for name, x in table.items()}
            weight = math.prod(weights[k] for k, (weights, _) in zip(picks, tables, strict=True))
            total = total + weight * scope.bind(_converted(scope, chosen)).of(body)
        return total

    def conditional(self, scope: Scope, item: Conditional) -> Array:
        raise Unevaluable("a conditional mean is not taken on data")

    def density(self, scope: Scope, observations: Sequence[Observed]) -> Array:
        raise Unevaluable("a density is not taken on data")

    def outcomes(self, scope: Scope, item: Node) -> Scope:
        return scope


def evaluate(term: Term, values: Values, laws: Sequence[FiniteLaw] = ()) -> Array:
    """The value of `term` as a matrix, with NaN where it is undefined.

    A vector may be given with one axis. A family is a nested sequence that starts at its lowest index, or a callable
    of the indices. A function is a callable of the indices and then the arguments. A defined name may be given a
    value too, and sizes that are not given are read off the arrays. Separate `laws` are independent.
    """
    given = by_name(values)
    first = {name: outcomes[0] for law in laws for name, outcomes in by_name(law.outcomes).items()}
    given = inferred_sizes(first | given) | given
    run = Run(RULES, Meter(math.inf, math.inf, math.inf), order(term), chance=Enumerated(laws))
    scope = Scope(
        run,
        Floats(),
        {name: matrix(name, x) for name, x in given.items() if name.field == "integer" and not name.ranges},
    )
    scope.values |= _converted(scope, given)
    with np.errstate(all="ignore"):
        value = scope.of(term)
    return np.array(value.reshape(value.shape[-2:]))

"""What a member knows of itself, as terms: its centre, its gradient, and how far it reaches."""

from typing import Any

import numpy as np

from derivations import terms as t
from derivations.falsify.arithmetic import Array
from derivations.falsify.classes.curves import CENTRE, Curves
from derivations.falsify.evaluation.names import indices_of
from derivations.falsify.evaluation.scope import Scope, column


@t.node
class Centre(t.Term):
    """Of the member of a class that stands in `call`, whatever its argument."""

    call: t.Use

    def _shape(self) -> t.Shape:
        return self.call.name.inputs[0]


@t.node
class Reach(t.Term):
    """The greatest distance of a set's members from a point, or else from each other."""

    region: t.Name
    point: t.Term | None = None


def centre_of(call: t.Use) -> Centre:
    return Centre(call.having(arguments=(t.Filled(t.ZERO, *call.name.inputs[0]),)))


def _member(scope: Scope, name: t.Name, indices: list[Array]) -> tuple[Any, Array]:
    source: Any = scope.values[name]
    return source.form, source.numbers(scope, indices, ())


def _as_array(scope: Scope, x: Array, shape: t.Shape) -> Array:
    return x.reshape(x.shape[:-2] + scope.shape(shape))


def curves_of(scope: Scope, name: t.Name) -> Curves | None:
    form = getattr(scope.values.get(name), "form", None)
    return form if isinstance(form, Curves) and len(name.inputs) == 1 else None


def centre(item: Centre, scope: Scope) -> Array:
    return _as_array(scope, _member(scope, item.call.name, indices_of(item.call, scope))[1][CENTRE], item.shape)


def gradient(call: t.Use, scope: Scope) -> Array:
    form, numbers = _member(scope, call.name, indices_of(call, scope))
    return _as_array(scope, form.gradient(scope, numbers, column(scope.of(call.arguments[0]))), call.name.inputs[0])


def reach(item: Reach, scope: Scope) -> Array:
    form, numbers = _member(scope, item.region, [])
    return np.asarray(form.reach(scope, numbers, None if item.point is None else column(scope.of(item.point))))


def furthest(region: t.Name, direction: t.Term, scope: Scope) -> Array:
    form, numbers = _member(scope, region, [])
    return np.asarray(form.furthest(scope, numbers, scope.of(direction)))


def projection(item: t.Projection, scope: Scope) -> Array:
    form, numbers = _member(scope, item.region, [])
    return _as_array(scope, form.value(scope, numbers, column(scope.of(item.value))), item.shape)

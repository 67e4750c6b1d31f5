"""Derivatives by central differences. No rule of calculus is used, so none is shared with the kernel.

In balls a third point estimates the error, and the step shrinks with the accuracy of what is differenced.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from msgspec import Struct

from derivations.falsify.arithmetic import Array, Balls
from derivations.falsify.classes.landmarks import curves_of, gradient
from derivations.falsify.evaluation.algebra import position
from derivations.falsify.evaluation.names import call, entrywise, indices_of
from derivations.falsify.evaluation.scope import Scope, Value
from derivations.falsify.survey import derivative_of, order
from derivations.terms import Derivative, Entry, Name, Use


class Nudged(Struct, frozen=True):
    """A name whose value has moved by `change`, at one member and one point only."""

    name: Name
    before: Value | None
    indices: Sequence[Array]
    arguments: Sequence[Array]
    change: Array
    takes_arrays = True

    def __call__(self, scope: Scope, indices: Sequence[Array], arguments: Sequence[Array]) -> Array:
        arithmetic, name, before = scope.arithmetic, self.name, self.before
        if name.entrywise and not isinstance(before, Nudged):
            value = entrywise(scope, arguments, lambda inner, entries: call(inner, name, before, indices, entries))
        else:
            value = call(scope, name, before, indices, arguments)
        same = np.ones((1, 1), bool)
        for own, other in zip(self.indices, indices, strict=True):
            same = same & np.asarray(own == other)[..., None, None]
        for own, other in zip(self.arguments, arguments, strict=True):
            if own.shape[-2:] != other.shape[-2:]:  # one is a whole array and the other may be an entry of it
                return value * arithmetic.nan
            apart = arithmetic.sign(arithmetic.midpoint(arithmetic.cast(own) - other)) != 0
            same = same & ~apart.any((-2, -1), keepdims=True)
        moved: Array = value + np.where(same, arithmetic.cast(self.change), scope.filled(0))
        return moved


def _stepped(item: Derivative, scope: Scope, steps: Array) -> Array:
    """The body after each step, along each entry of the variable: the first two axes of the result."""
    variable = item.variable
    moved = variable.array if isinstance(variable, Entry) else variable
    assert isinstance(moved, Use)
    shape = scope.shape(moved.shape)
    entries = np.arange(shape[0] * shape[1]).reshape(shape)
    if isinstance(variable, Entry):
        place = position(variable, scope, shape)[..., None, None]
        count, directions = 1, scope.arithmetic.cast((entries == place) + 0 * place)
    else:
        count = entries.size
        scope.deeper(count * count // 64)  # the table of directions is square
        directions = scope.axis(np.eye(count).reshape(count, *shape))
    middle = scope.deeper(count)
    inner = middle.deeper(len(steps))
    inner.moving = (*scope.moving, -inner.depth - 2)
    change, before = middle.axis(steps) * directions, scope.values.get(moved.name)
    if isinstance(before, np.ndarray):
        inner.values[moved.name] = scope.arithmetic.cast(before) + change
    else:
        arguments = [scope.of(argument) for argument in moved.arguments]
        indices = indices_of(moved, scope)
        change = scope.only(~np.isnan(sum(indices, np.zeros(1)))[..., None, None], change)
        inner.values[moved.name] = Nudged(moved.name, before, indices, arguments, change)
    values = middle.along(inner.of(item.body), len(steps))
    return values if values.shape[1] == count else np.broadcast_to(values, (len(steps), count, *values.shape[2:]))


def _in_balls(item: Derivative, scope: Scope, arithmetic: Balls) -> Array:
    key = "step", id(item)
    bits = scope.run.notes.get(key, arithmetic.bits >> order(item))
    for _ in range(2):
        step = arithmetic.number(Fraction(1, 2**bits))
        back, forth, further = values = _stepped(item, scope, np.stack([-step, step, 2 * step]))
        if (accuracy := arithmetic.accuracy(values)) > 1.6 * bits or accuracy < 8:
            break
        bits = scope.run.notes[key] = int(accuracy / 2)
    central = (forth - back) / (2 * step)
    error = arithmetic.magnitude((further - forth) / step - central)
    scope.run.slip = max(scope.run.slip, arithmetic.exponent(error))
    return arithmetic.widen(central, 4 * error)


def derivative(item: Derivative, scope: Scope) -> Array:
    if type(item.body) is Use and item.body.arguments == (item.variable,) and curves_of(scope, item.body.name):
        return gradient(item.body, scope)  # a member of a class is built from its gradient
    if scope.run.notes.get("jets") and (found := derivative_of(item)):
        jet = scope.values.get(found[0].name)
        if (known := getattr(jet, "derivative", None)) is not None:  # an equation of motion is being solved
            result: Array = known(scope, indices_of(found[0], scope), scope.of(found[0].arguments[0]), found[1])
            return result
    if isinstance(scope.arithmetic, Balls):
        rates = _in_balls(item, scope, scope.arithmetic)
    else:
        step = 2.0 ** -(52 // (min(scope.run.order, 4) + 2))
        back, forth = _stepped(item, scope, np.array([-step, step]))
        rates = (forth - back) / (2 * step)
    if item.variable.is_scalar:
        return np.asarray(rates[0])
    rates = np.moveaxis(rates[..., 0], 0, -1)
    return rates.reshape(rates.shape[:-2] + scope.shape(item.shape))

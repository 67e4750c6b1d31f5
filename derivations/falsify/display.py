"""A sample as people and JSON read it."""

import math
from itertools import product
from typing import Any

import numpy as np

from derivations import terms as t
from derivations.falsify.arithmetic import Array, Balls
from derivations.falsify.arithmetic.balls import ball
from derivations.falsify.confirm import Examined
from derivations.falsify.evaluation.names import spans
from derivations.falsify.evaluation.scope import Scope
from derivations.falsify.evaluation.truth import judge
from derivations.falsify.evaluation.truth import sides as values_of
from derivations.falsify.sampling.chance import Joint
from derivations.falsify.sampling.functions import USUAL, AnyForm, Form
from derivations.falsify.sampling.values import Smooth, with_trait
from derivations.terms import Name, bare_random

MAX_SHOWN = 36  # entries of a side


def _json(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_json, value))
    if isinstance(value, complex) and value.imag:
        return f"{_json(value.real)}{'+' if value.imag > 0 else '-'}{_json(abs(value.imag))}i"
    if not math.isfinite(number := float(f"{value.real:.15g}")):
        return None
    return int(number) if number == int(number) and abs(number) < 1e15 else number


def _squeezed(array: Array, shape: t.Shape) -> Array:
    """Without the axes that the name's shape fixes at 1."""
    return array[..., 0, 0] if shape == t.SCALAR else array[..., 0] if shape[1] == t.ONE else array


def _formula(scope: Scope, numbers: Array, trait: str, form: AnyForm = USUAL) -> str:
    text = form.formula(scope, numbers)
    if not isinstance(form, Form):
        return text
    return f"u ↦ exp({text})" if trait == "positive" else f"u ↦ {text}" + (f", made {trait}" if trait else "")


def _member(found: Examined, scope: Scope, name: Name, member: tuple[int, ...]) -> Any:
    arithmetic, plan, value = scope.arithmetic, found.space.plan, scope.values.get(name)
    if isinstance(value, Smooth):
        numbers = value.numbers(scope, [np.array(float(n)) for n in member], ())
        return _formula(scope, arithmetic.floats(numbers).real.reshape(numbers.shape[-2:]), value.trait, value.form)
    if name.inputs and name not in plan.motions:
        return "as the assumptions determine it"
    array = arithmetic.floats(scope.of(t.Use(name, tuple(map(t.term, member)), (plan.anchor,) if name.inputs else ())))
    shown = _json(_squeezed(array.reshape(array.shape[-2:]), name.shape).tolist())
    return {f"at {_json(arithmetic.floats(scope.of(plan.anchor)).flat[0])}": shown} if name.inputs else shown


def _in_floats(found: Examined) -> Scope:
    point = found.point if found.space.plan.equations else None
    return found.space.scope((found.row if point is None else found.balls.floats(point).real)[None])


def evaluated(found: Examined, term: t.Term) -> Array:
    """A term in the sample's names, as a matrix of floats."""
    found.space.meter.work = 0  # the search is over
    with np.errstate(all="ignore"):
        array = _in_floats(found).of(term)
    return array.reshape(array.shape[-2:])


def values(found: Examined) -> dict[str, Any]:
    """Random names list their values, and each group of them the probabilities of those."""
    space, plan, scope, shown = found.space, found.space.plan, _in_floats(found), dict[str, Any]()
    tables = scope.run.chance.numbers if isinstance(scope.run.chance, Joint) else {}
    for name in plan.shown:
        if name in space.sizes:
            value: Any = space.sizes[name]
        elif name in plan.laws or name in plan.derived:
            continue
        elif name.random:
            table = tables[name][0]
            if name.inputs:
                value = [_formula(scope, numbers, plan.built.get(name, "")) for numbers in table]
            else:
                members = [] if name in plan.dependence.iid else list(map(len, spans(scope, name)))
                table = with_trait(scope, table, plan.built.get(name, "")).reshape(*members, -1, *table.shape[1:])
                value = _json(_squeezed(table, name.shape).tolist())
        else:
            ranges = spans(scope, name)
            cells = np.empty([len(span) for span in ranges], object)
            for position, member in zip(np.ndindex(cells.shape), product(*ranges), strict=True):
                cells[position] = _member(found, scope, name, member)
            value = cells.tolist()
        key = name.latex
        while key in shown:
            key += "'"
        shown[key] = value
    for factor in plan.dependence.factors:
        shown[factor.latex] = _json(tables[factor].ravel().tolist())
    return shown | _outcome(found)


def _outcome(found: Examined) -> dict[str, Any]:
    """The values that names with laws have where the goal fails."""
    goal, scope = found.space.plan.goal, found.scope
    names = [name for name in bare_random(goal) if name in found.space.plan.laws]
    if scope is None or scope.run.chance is None or not names:
        return {}
    with found.balls.precision():
        scope = scope.run.chance.outcomes(scope, goal)
        failing = judge(goal, scope) > 0

        def there(use: t.Use) -> Any:
            value = found.balls.floats(scope.of(use)).real
            batch = np.broadcast_shapes(failing.shape, value.shape[:-2])
            place = np.unravel_index(np.argmax(np.broadcast_to(failing, batch)), batch)
            return _json(_squeezed(np.broadcast_to(value, batch + value.shape[-2:])[place], use.shape).tolist())

        members = {
            name: [t.Use(name, tuple(map(t.term, each))) for each in product(*spans(scope, name))] for name in names
        }
        return {name.latex: [*map(there, uses)] if name.ranges else there(uses[0]) for name, uses in members.items()}


def _number(x: Any, digits: int) -> str:
    def real(part: Any) -> str:
        if not part.is_finite():
            return "undefined"
        if part.contains(0):
            return "0"
        mantissa, _, exponent = str(part.mid().str(digits, radius=False)).partition("e")
        return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + (
            f"e{exponent}" if exponent else ""
        )

    re, im = real(ball(x).real), real(ball(x).imag)
    return re if im == "0" else f"{im}i" if re == "0" else f"{re} + {im}i".replace("+ -", "- ")


def _matrix(array: Array, digits: int) -> str:
    if array.size > MAX_SHOWN:
        return f"an array of {array.shape[0]} × {array.shape[1]} that starts with {_number(array.flat[0], digits)}"
    rows = [", ".join(_number(x, digits) for x in row) for row in array]
    return rows[0] if array.size == 1 else f"[{', '.join(rows)}]" if array.shape[1] == 1 else f"[[{'], ['.join(rows)}]]"


def _pair(balls: Balls, left: Array, right: Array) -> tuple[str, str]:
    """With 6 digits, or as many more as it takes to tell them apart."""
    differ = balls.excess(left, "=", right) > 0
    digits = 6
    if differ.any():
        a, b = left[differ][:1], right[differ][:1]
        digits = (
            max(6, min(int(0.302 * (balls.exponent(a) - balls.exponent(a - b))) + 3, 2000))
            if (balls.sign(balls.magnitude(a)) > 0).all()
            else 6
        )
    return _matrix(left, digits), _matrix(right, digits)


def sides(found: Examined) -> tuple[str, str] | None:
    goal, scope = found.space.plan.goal, found.scope
    if scope is None or not isinstance(goal, t.Relation | t.Rounded):
        return None
    with found.balls.precision():
        if scope.run.chance is not None and bare_random(goal):
            scope = scope.run.chance.outcomes(scope, goal)
        compared = t.Relation(goal.exact, "=", goal.decimal) if isinstance(goal, t.Rounded) else goal
        left, right = np.broadcast_arrays(*values_of(compared, scope))
        place = np.unravel_index(np.argmax(judge(goal, scope) > 0) if left.ndim > 3 else 0, left.shape[:-2])
        return _pair(found.balls, left[place], right[place])

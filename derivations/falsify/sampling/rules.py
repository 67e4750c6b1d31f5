"""Names that a hypothesis determines: y = f(x), a recurrence, or an equation that holds at all times.

Such a name is computed on demand from the sample, so the hypothesis holds at every index and argument. Moving another
name, as a derivative does, leaves it where it is.
"""

from collections.abc import Callable, Mapping, Sequence
from math import factorial

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from derivations.falsify.arithmetic import Array
from derivations.falsify.evaluation.names import bounds, call, memberwise
from derivations.falsify.evaluation.scope import Scope, Source, Value, aligned, column, trimmed
from derivations.falsify.evaluation.truth import condition, watched
from derivations.falsify.outcomes import TooLarge, Unevaluable
from derivations.terms import Claim, Name, Term, Use

MAX_RECURSION = 40
Member = tuple[int, ...]


class Circular(Unevaluable):
    """The hypotheses determine a name in terms of itself."""


class Rule(Struct, frozen=True):
    """For all `variables` that pass the `guard`, the derivative of `target` of this `order` is given by `term`.

    It equals `term` if the rule is `explicit`. Otherwise it is whatever makes `term` vanish.
    """

    target: Use
    variables: tuple[Name, ...]
    guard: Claim | None
    term: Term
    explicit: bool = True
    affine: bool = True
    order: int = 0


def _instance(scope: Scope, rule: Rule, member: Member) -> dict[Name, Value] | None:
    """The values of the rule's integer variables at which it speaks of this member."""
    key = "instance", id(rule), member
    if key not in scope.run.notes:
        found: dict[Name, float] | None = {}
        for index, wanted in zip(rule.target.indices, member, strict=True):
            variable = next((name for name in rule.variables if name in index.free), None)
            rest = wanted - scope.bind({variable: scope.filled(0)} if variable else {}).whole(index).flat[0]
            lower, upper = (
                (0, 0) if variable is None else bounds(scope, variable.within) if variable.within else (rest, rest)
            )
            if found is None or not lower <= rest <= upper:
                found = None
            elif variable is not None:
                found[variable] = rest
        scope.run.notes[key] = found
    known = scope.run.notes[key]
    return None if known is None else {name: scope.filled(value) for name, value in known.items()}


def _solve(scope: Scope, residual: Callable[[Scope, Array], Array], start: Array, affine: bool) -> Array:
    """Newton's method: the zero of `residual` near `start`."""
    arithmetic, count = scope.arithmetic, start.shape[-2] * start.shape[-1]
    inner = scope.deeper(count + 1)
    reach = 1.0 if affine else 2.0 ** -min(arithmetic.bits // 4, 200)
    offsets = scope.axis(np.eye(count + 1, count, -1).reshape(-1, *start.shape[-2:]) * reach)
    for _ in range(16):
        start = start if affine else arithmetic.midpoint(start)
        values = column(scope.along(residual(inner, start + offsets), count + 1))
        slope = np.moveaxis((values[1:] - values[0])[..., 0], 0, -1) / reach
        if slope.shape[-2] == count:
            step = arithmetic.inverse(slope) @ values[0]
        elif slope.shape[-2] < count:
            step = slope.mT @ arithmetic.inverse(slope @ slope.mT) @ values[0]
        else:
            step = arithmetic.inverse(slope.mT @ slope) @ slope.mT @ values[0]
        step = step.reshape(step.shape[:-2] + start.shape[-2:])
        start = start - step
        if affine or not (arithmetic.sign(abs(step) - 2.0 ** -min(0.7 * arithmetic.bits, 900)) > 0).any():
            break
    error = arithmetic.magnitude(step)
    return start if affine else scope.converged(arithmetic.sign(error - 1e-9) < 0, start, 16 * error)


class Ruled(Struct, frozen=True):
    """A name's value: by the first rule that speaks of the member, or else `base`."""

    name: Name
    rules: Sequence[Rule]
    base: Value | None

    def __call__(self, scope: Scope, indices: Sequence[Array], arguments: Sequence[Array]) -> Array:
        return memberwise(scope, self.name, indices, lambda member: self.member(scope, member, arguments))

    def member(self, scope: Scope, member: Member, arguments: Sequence[Array]) -> Array:
        home = scope.root if arguments or self.name.random else scope.run.sample or scope.root
        key = self.name, member, *map(id, arguments)
        if key not in home.memo:
            if (depth := scope.run.notes.get("recursion", 0)) > MAX_RECURSION:
                raise TooLarge(f"a recurrence runs deeper than the limit of {MAX_RECURSION} steps")
            home.memo[key], scope.run.notes["recursion"] = None, depth + 1
            place = scope.bind({}, home) if arguments else home
            value = trimmed(self._derived(place, member, arguments))
            home.memo[key] = value, arguments  # the arguments keep their ids
            scope.run.notes["recursion"] = depth
        if home.memo[key] is None:
            raise Circular(f"the assumptions determine {self.name.latex} in terms of itself")
        return scope.arithmetic.cast(home.memo[key][0])

    def _derived(self, scope: Scope, member: Member, arguments: Sequence[Array], start: int = 0) -> Array:
        def otherwise() -> Array:
            if self.base is None:
                return scope.filled(np.nan, scope.shape(self.name.shape))
            return call(scope, self.name, self.base, [np.array(float(n)) for n in member], arguments)

        for position, rule in enumerate(self.rules[start:], start):
            if (values := _instance(scope, rule, member)) is not None:
                variables = [argument.name for argument in rule.target.arguments if isinstance(argument, Use)]
                inner = scope.bind(values | dict(zip(variables, arguments, strict=True)))
                value, silent = watched(inner, lambda: self._apply(inner, rule, member, otherwise))  # noqa: B023
                silent = silent[..., None, None]
                if silent.any():
                    silent = silent & np.isnan(scope.arithmetic.sign(scope.arithmetic.magnitude(value)))
                if rule.guard is not None:
                    silent = silent | (condition(rule.guard, inner) == 0)
                return (
                    np.where(silent, self._derived(scope, member, arguments, position + 1), value)
                    if silent.any()
                    else value
                )
        return otherwise()

    def _apply(self, scope: Scope, rule: Rule, member: Member, start: Callable[[], Array]) -> Array:
        if rule.explicit:
            return scope.of(rule.term)

        def residual(inner: Scope, candidate: Array) -> Array:
            def trial(place: Scope, indices: Sequence[Array], arguments: Sequence[Array]) -> Array:
                def pick(other: Member) -> Array:
                    return candidate if other == member else self.member(place, other, arguments)

                return memberwise(place, self.name, indices, pick)

            current = inner.values[self.name]
            tried = inner.bind({self.name: replace(current, top=trial) if isinstance(current, Jet) else trial})
            # Coupled names follow the trial.
            tried.rooted = inner.bind({self.name: tried.values[self.name]}, inner.root)
            tried.rooted.rooted = None
            return tried.of(rule.term)

        return _solve(scope, residual, start(), rule.affine)


class Jet(Struct, frozen=True):
    """A function near one time: its `state` is the lower derivatives there, and `top` gives the next."""

    name: Name
    time: Array
    state: Mapping[Member, Sequence[Array]]
    top: Source

    def __call__(self, scope: Scope, indices: Sequence[Array], arguments: Sequence[Array]) -> Array:
        return self.derivative(scope, indices, arguments[0], 0)

    def derivative(self, scope: Scope, indices: Sequence[Array], time: Array, order: int) -> Array:
        highest = len(next(iter(self.state.values())))
        if order > highest:
            raise Unevaluable(f"the assumptions use a derivative of {self.name.latex} that its equation does not give")

        def known(n: int) -> Array:
            if n == highest:
                return self.top(scope, indices, [self.time])
            return memberwise(scope, self.name, indices, lambda member: self.state[member][n])

        value = known(order)
        for n in range(1, 1 if time is self.time else highest - order + 1):
            value = value + known(order + n) * np.prod(aligned([time - self.time] * n), 0) / factorial(n)
        return value

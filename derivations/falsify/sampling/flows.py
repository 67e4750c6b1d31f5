"""Functions that solve assumed differential equations, by integration from free initial values.

The start is the time at which the claim is made, or at which an initial value is assumed, so a derivative needs only
one tiny Runge-Kutta step. Further away the midpoint rule is extrapolated, with an estimate of its error.
"""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import product

import numpy as np
from msgspec import Struct

from derivations.falsify.arithmetic import Array
from derivations.falsify.evaluation.limits import numbers
from derivations.falsify.evaluation.names import call, memberwise, spans
from derivations.falsify.evaluation.scope import Scope, aligned, column, trimmed
from derivations.falsify.outcomes import Unevaluable
from derivations.falsify.sampling.rules import Jet, Member, Ruled
from derivations.falsify.survey import infinity
from derivations.terms import Name, Term

STRETCH = 0.5  # of time, for one extrapolation
MAX_STRETCHES = 10


class System:
    """Coupled equations of motion. The state is one column: each lower derivative of each member of each function."""

    def __init__(self, scope: Scope, tops: Sequence[Ruled], anchor: Term) -> None:
        self.tops, self.anchor, self.sample = tops, anchor, scope
        self.places: dict[Name, dict[Member, list[slice]]] = {}
        self.known: dict[int, tuple[Array, Array]] = {}
        scope.run.notes["jets"], start = True, 0
        for top in tops:
            if any(infinity(end) for span in top.name.ranges for end in span):
                raise Unevaluable(f"infinitely many functions {top.name.latex} have an equation of motion")
            size, self.places[top.name] = math.prod(scope.shape(top.name.shape)), {}
            for member in product(*spans(scope, top.name)):
                orders = range(top.rules[0].order)
                self.places[top.name][member] = [slice(start + n * size, start + (n + 1) * size) for n in orders]
                start += len(orders) * size

    def part(self, state: Array, name: Name, place: slice) -> Array:
        return state[..., place, :].reshape(state.shape[:-2] + self.sample.shape(name.shape))

    def initial(self) -> Array:
        """Free values: the nth derivative starts at the value at n of the function that the name would otherwise be."""
        if 0 not in self.known:
            scope = self.sample
            parts = [
                column(call(scope, top.name, top.base, [np.array(float(i)) for i in member], [scope.filled(n)]))
                for top in self.tops
                for member, places in self.places[top.name].items()
                for n in range(len(places))
            ]
            self.known[0] = (np.concatenate(aligned(parts), -2),) * 2
        return self.known[0][0]

    def rate(self, scope: Scope, time: Array, state: Array) -> Array:
        jets = {}
        for top in self.tops:
            members = self.places[top.name].items()
            lower = {member: [self.part(state, top.name, place) for place in places] for member, places in members}
            jets[top.name] = Jet(top.name, time, lower, top)
        inner = scope.bind(jets, self.sample)
        inner.rooted, inner.moving, inner.switches = None, (), None
        parts = [
            column(x)
            for top in self.tops
            for member, lower in jets[top.name].state.items()
            for x in (*lower[1:], top.member(inner, member, [time]))
        ]
        return parts[0] if len(parts) == 1 else np.concatenate(aligned(parts), -2)

    def _tiny_step(self, scope: Scope, time: Array, state: Array, step: Array) -> Array:
        first = self.rate(scope, time, state)
        second = self.rate(scope, time + step / 2, state + first * (step / 2))
        third = self.rate(scope, time + step / 2, state + second * (step / 2))
        fourth = self.rate(scope, time + step, state + third * step)
        value: Array = state + (first + 2 * (second + third) + fourth) * (step / 6)
        return value if scope.moving else scope.arithmetic.widen(value, scope.arithmetic.magnitude(8 * step) ** 4)

    def _long_step(self, scope: Scope, time: Array, state: Array, step: Array) -> Array:
        """Gragg's midpoint rule with 2, 4, 6, ... substeps side by side, extrapolated to no substep at all."""
        arithmetic = scope.arithmetic
        counts = list(range(2, (16 + 2 * scope.run.effort) if arithmetic.rigorous else 12, 2))
        inner, levels = scope.deeper(len(counts)), np.reshape(counts, (-1, *(1,) * (scope.depth + 2)))
        small = step / arithmetic.cast(levels * 1.0)

        def rate(place: Scope, at: Array, point: Array) -> Array:
            """At midpoints, since differences inside the equations would blow up a radius at every substep."""
            return self.rate(place, arithmetic.midpoint(at), arithmetic.midpoint(point))

        before, now = state, state + small * rate(scope, time, state)
        for n in range(1, counts[-1]):
            after = before + 2 * small * rate(inner, time + n * small, now)
            before, now = np.where(n < levels, now, before), np.where(n < levels, after, now)

        def extrapolated(used: list[int]) -> Array:
            weights = [
                math.prod((Fraction(n * n, n * n - m * m) for m in used if m != n), start=Fraction(n in used))
                for n in counts
            ]
            return np.asarray(
                state + ((arithmetic.midpoint(now) - arithmetic.midpoint(state)) * numbers(scope, weights)).sum(0)
            )

        best = extrapolated(counts)
        error = arithmetic.magnitude(arithmetic.midpoint(best - extrapolated(counts[:-1])))
        good = arithmetic.sign(error * 2**18 - 1 - arithmetic.magnitude(best)) < 0
        carried = arithmetic.magnitude(now[-1] - arithmetic.midpoint(now[-1]))  # which grows along the way
        return scope.converged(good.all(-2, keepdims=True), best, 4 * (error + carried).sum(-2, keepdims=True))

    def state(self, scope: Scope, time: Array) -> Array:
        if id(time) not in self.known:
            arithmetic = scope.arithmetic
            start, state = arithmetic.cast(self.sample.of(self.anchor)), arithmetic.cast(self.initial())
            distances = abs(arithmetic.floats(time - start))
            reachable = distances <= STRETCH * MAX_STRETCHES
            furthest = float(distances.max(initial=0, where=reachable))
            if furthest > (1e-6 if arithmetic.rigorous else 1e-2) or scope.run.order > 4:
                count = max(1, math.ceil(furthest / STRETCH))
                step = (time - start) / count
                for n in range(count):
                    state = self._long_step(scope, start + n * step, state, step)
            elif time is not start and (arithmetic.sign(arithmetic.midpoint(time - start)) != 0).any():
                state = self._tiny_step(scope, start, state, time - start)
            self.known[id(time)] = trimmed(scope.converged(reachable, state, scope.filled(0))), time
        return self.known[id(time)][0]

    def functions(self) -> Mapping[Name, "Flow"]:
        return {name: Flow(self, name) for name in self.places}


class Flow(Struct, frozen=True):
    system: System
    name: Name

    def __call__(self, scope: Scope, indices: Sequence[Array], arguments: Sequence[Array]) -> Array:
        system, name = self.system, self.name
        state = system.state(scope, arguments[0])
        return memberwise(scope, name, indices, lambda member: system.part(state, name, system.places[name][member][0]))

"""Means over names that have laws, weighted by the likelihood of what was observed.

The names that are jointly normal come last, and are conditioned exactly by linear algebra. Each other name is drawn
given its parents, or else takes its observed value and puts its density into the weight.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from derivations import terms as t
from derivations.falsify.arithmetic import Array
from derivations.falsify.evaluation.names import Table, spans
from derivations.falsify.evaluation.scope import Scope, aligned, column
from derivations.falsify.laws import gaussian
from derivations.falsify.laws.observations import Member, Seen
from derivations.falsify.laws.rules import Method, over
from derivations.falsify.laws.scalars import NORMAL
from derivations.falsify.laws.table import BUILDERS, Shape, dimensions, normal_values
from derivations.falsify.network import Network
from derivations.falsify.outcomes import TooLarge, Unevaluable
from derivations.terms import Distributed, Name, Term, bare_random
from derivations.terms.build import apply, equal
from derivations.terms.laws import density, within

MAX_STAGES = 16
Finish = Callable[[Scope, Array | None], Any]  # of the scope in which every name has a value, and the weight


class Stage(Struct, frozen=True):
    """Members of one name that are drawn together, or one that is observed."""

    law: Distributed
    members: Sequence[Member]
    value: Array | None = None

    def shape(self, scope: Scope) -> Shape:
        return len(self.members), *scope.shape(self.law.name.shape)

    def _of_member(self, scope: Scope, member: Member) -> Scope:
        return scope.bind(dict(zip(self.law.indices, map(scope.filled, member), strict=False)))

    def parameters(self, scope: Scope) -> list[Array]:
        if self.law.name not in scope.values and self.law.name in self.law.parents:  # the first of a chain
            scope = self.bound(scope, scope.filled(math.nan, self.shape(scope)[1:])[None])
        scopes = [self._of_member(scope, member) for member in self.members] if self.law.indices else [scope]
        return [np.stack(aligned([inner.of(each) for inner in scopes]), -3) for each in self.law.parameters]

    def likelihood(self, scope: Scope) -> Array:
        point, formula = _likelihood(self.law)
        assert self.value is not None
        scope = self.bound(scope, scope.arithmetic.cast(self.value)[..., None, :, :])
        return self._of_member(scope, self.members[0]).bind({point: self.value}).of(formula)

    def bound(self, scope: Scope, values: Array) -> Scope:
        """The scope in which its members have these values, and those of later stages have none."""
        name, ranges = self.law.name, spans(scope, self.law.name)
        if not ranges:
            return scope.bind({name: values[..., 0, :, :]})
        everyone = list(product(*ranges))
        if len(everyone) > len(self.members):
            known, unknown = scope.values.get(name), scope.filled(math.nan, values.shape[-2:])
            old = np.moveaxis(scope.arithmetic.cast(known.members), -3, 0) if isinstance(known, Table) else None
            parts = [unknown] * len(everyone) if old is None else list(old)
            parts[everyone.index(self.members[0])] = values[..., 0, :, :]
            values = np.stack(aligned(parts), -3)
            scope.run.meter.work += values.size * scope.arithmetic.cost
        return scope.bind({name: Table(values, ranges, periodic=False)})


@lru_cache(maxsize=64)
def _likelihood(law: Distributed) -> tuple[Name, Term]:
    point = Name("x", law.name.shape).use
    whole = [equal(apply("floor", point + t.Filled(t.ONE / 2, *point.shape)), point)] * t.LAWS[law.law].discrete
    possible = t.And((*within(law.law, point, law.parameters), *whole))
    return point.name, t.Cases(((possible, density(law.law, point, law.parameters)),), t.ZERO)


def _stages(scope: Scope, law: Distributed, values: Mapping[Member, Array], needed: bool) -> list[Stage]:
    """Members that are not observed are drawn only if they are `needed`."""
    if law.name.inputs:
        raise Unevaluable(f"the law of {law.name.latex} is that of a function")
    members = list(product(*spans(scope, law.name)))
    if not values and law.name not in law.parents and t.LAWS[law.law].entrywise:
        return [Stage(law, members)]
    if len(members) > MAX_STAGES:
        raise TooLarge(f"more than the limit of {MAX_STAGES} members of a family are drawn or observed one by one")
    return [Stage(law, [member], values.get(member)) for member in members if needed or member in values]


class Inference:
    """The mean of what `finish` gives, which depends on the names that are `used` with the given `degree`."""

    def __init__(
        self,
        scope: Scope,
        network: Network,
        used: Sequence[Name],
        seen: Sequence[Seen] = (),
        degree: Callable[[tuple[Name, ...]], float] = lambda _: math.inf,
    ) -> None:
        self.used, self.degree = used, degree
        everyone = network.ancestry([*used, *bare_random(*(each.variable for each in seen))])
        names = [name for name in everyone if name in network.laws]
        values = {name: {each.member: each.value for each in seen if each.name is name} for name in names}
        fixed = [
            name for name in everyone if name in names and len(values[name]) == math.prod(map(len, spans(scope, name)))
        ]
        self.block = network.normal_block(everyone, [*fixed, *(name for name in everyone if name not in names)])
        self.linear = [each for each in seen if not set(self.block).isdisjoint(bare_random(each.variable))]
        self.discrete = [each for each in seen if each not in self.linear and each.name not in names]
        indirect = bare_random(*(each.variable for each in (*self.linear, *self.discrete)))
        self.leaned_on = {*indirect, *(parent for name in names for parent in network.parents(name))}
        stages = {
            name: _stages(
                scope, network.laws[name], {} if name in self.block else values[name], name in (*used, *self.leaned_on)
            )
            for name in names
        }
        self.outer = [stage for name in names if name not in self.block for stage in stages[name]]
        self.inner = [stage for name in self.block for stage in stages[name]]
        self.fixed = fixed
        self.settled = all(name in (*self.block, *fixed) for name in everyone)  # the weight is the same throughout
        discrete = [name for name in everyone if name not in names or t.LAWS[network.laws[name].law].discrete]
        if any(network.degree(each.variable, tuple(self.block)) > 1 for each in self.linear) or any(
            name not in (*discrete, *fixed) for each in self.discrete for name in bare_random(each.variable)
        ):
            raise Unevaluable("a condition is on a function of continuous variables that is not linear in normal ones")
        self.stepped = any(stage.value is not None and stage.law.law == "uniform" for stage in self.outer)

    def mean(self, scope: Scope, kinked: bool, weighted: bool, finish: Finish) -> Array:
        latent = [stage for stage in self.outer if stage.value is None]
        counts = [dimensions(stage.law.law, stage.shape(scope), self._degree_of(stage)) for stage in latent]
        curved = self.degree(tuple(self.block)) == math.inf
        continuous = sum(count for count, _ in counts) + curved * self._moving(scope)
        ridged = continuous > 1 and any(stage.law.law in ("cauchy", "student-t") for stage in latent)
        method = Method(math.inf, kinked or self.stepped or ridged, continuous, sum(count for _, count in counts))
        return np.asarray(self._visit(scope, self.outer, method, scope.filled(1) if weighted else None, finish))

    def outcomes(self, scope: Scope, count: int, tail: float) -> Scope:
        """A scope whose new axis runs over `count` outcomes, which leave about this share of each tail."""
        random = np.random.default_rng(0)

        def probes(length: int) -> Array:
            spread = np.linspace(tail, 1 - tail, count)[:, None].repeat(length, 1)
            return random.permuted(spread, axis=0).reshape(count, *(1,) * scope.depth, length, 1)

        method = Method(probes=probes)
        found: Scope = self._visit(scope.deeper(count), self.outer, method, None, lambda inner, _: inner)
        return found

    def _degree_of(self, stage: Stage) -> float:
        return math.inf if stage.law.name in self.leaned_on else self.degree((stage.law.name,))

    def _visit(
        self, scope: Scope, stages: Sequence[Stage], method: Method, weight: Array | None, finish: Finish
    ) -> Any:
        weight = None if weight is None else scope.arithmetic.cast(weight)
        if not stages:
            for each in self.discrete if weight is not None else ():
                weight = weight * each.happened(scope)
            return self._normal(scope, method, weight, finish) if self.inner else finish(scope, weight)
        stage, rest = stages[0], stages[1:]

        def drawn(inner: Scope, values: Array) -> Any:
            return self._visit(stage.bound(inner, values), rest, method, weight, finish)

        if stage.value is None:
            own = replace(method, degree=self._degree_of(stage))
            return BUILDERS[stage.law.law](scope, stage.parameters(scope), stage.shape(scope), own, drawn)
        weight = None if weight is None else weight * stage.likelihood(scope)
        return drawn(scope, scope.arithmetic.cast(stage.value)[..., None, :, :])

    def _count(self, scope: Scope, names: Sequence[Name]) -> int:
        return sum(math.prod(stage.shape(scope)) for stage in self.inner if stage.law.name in names)

    def _free(self) -> list[Name]:
        """The normal names that a function which is no polynomial must be integrated over."""
        free = [name for name in self.block if name in self.used and name not in self.fixed]
        touched = bare_random(*(each.variable for each in self.linear))
        return self.block if any(name in touched for name in free) else free

    def _moving(self, scope: Scope) -> int:
        return self._count(scope, self._free())

    def _placed(self, scope: Scope, z: Array) -> Scope:
        """The scope in which the normal names follow from a column of standard normal variables."""
        start = 0
        for stage in self.inner:
            shape = stage.shape(scope)
            own = z[..., start : (start := start + math.prod(shape)), :].reshape(z.shape[:-2] + shape)
            scope = stage.bound(scope, normal_values(scope, stage.parameters(scope), own))
        return scope

    def _normal(self, scope: Scope, method: Method, weight: Array | None, finish: Finish) -> Any:
        count, degree = self._count(scope, self.block), self.degree(tuple(self.block))
        moving = count if degree < math.inf or method.probes else self._moving(scope)
        source = gaussian.Source(count)
        if self.linear:
            source = source.given(
                scope,
                lambda s, z: _stacked([each.now(self._placed(s, z)) for each in self.linear]),
                _stacked([scope.arithmetic.cast(each.value) for each in self.linear]),
            )
            weight = None if weight is None else weight * source.likelihood(scope)
        if 0 < moving < count:
            source = source.seen_through(
                scope, lambda s, z: _stacked([_members(self._placed(s, z), name) for name in self._free()])
            )

        def drawn(inner: Scope, z: Array) -> Any:
            return finish(
                self._placed(inner, source.at(inner, z)), None if weight is None else inner.arithmetic.cast(weight)
            )

        if not moving:
            return drawn(scope, scope.filled(0, (count, 1)))
        return over(scope, NORMAL, [], moving, replace(method, degree=degree), drawn)


def _members(scope: Scope, name: Name) -> Array:
    value = scope.values[name]
    return column(value.members, 3) if isinstance(value, Table) else scope.of(name.use)


def _stacked(parts: Sequence[Array]) -> Array:
    return np.concatenate(aligned([column(part) for part in parts]), -2)

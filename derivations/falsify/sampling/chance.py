"""The joint law of the random names.

A name without a named law is a table over independent *factors*, each with a few unequally likely atoms, so its means
are exact sums. Names share a factor unless they are declared independent, and an iid family has a copy of its factors
for each member. Three names that are only independent in pairs are coupled in a way that no pair can see.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations

import numpy as np
from msgspec import Struct

from derivations.falsify.arithmetic import Array
from derivations.falsify.evaluation.names import spans
from derivations.falsify.evaluation.scope import Scope, Value, aligned, column
from derivations.falsify.laws.inference import Inference
from derivations.falsify.laws.observations import Seen, for_each_choice
from derivations.falsify.network import Network
from derivations.falsify.outcomes import Unevaluable
from derivations.falsify.sampling.rules import Rule, Ruled
from derivations.falsify.sampling.values import value_of
from derivations.falsify.survey import is_kinked
from derivations.terms import ONE, Conditional, Name, Node, Observed, Term, bare_random, free_names, walk

PROBES = 12  # the outcomes at which a claim about names with laws is tried


class Dependence(Struct, frozen=True):
    factors: Mapping[Name, tuple[Name, ...]]  # each factor, which names its weights, and the names that depend on it
    iid: Collection[Name]
    coupled: tuple[Name, ...]  # three factors, or none

    def factors_of(self, name: Name) -> list[Name]:
        return [factor for factor, names in self.factors.items() if name in names]


def dependence(names: Sequence[Name], independent: Sequence[Collection[Name]], iid: Collection[Name]) -> Dependence:
    """Groups the names greedily, so that any two that may depend on each other share a factor."""

    def apart(*some: Name) -> bool:
        return any(all(name in statement for name in some) for statement in independent)

    groups: list[tuple[Name, ...]] = []
    for start in [*combinations(names, 2), *combinations(names, 1)]:
        if not (len(start) == 2 and apart(*start)) and not any(set(start) <= set(group) for group in groups):
            group = list(start)
            for name in names:
                if name not in group and not any(apart(name, other) for other in group):
                    group.append(name)
            groups.append(tuple(group))
    factors = {Name(rf"\Pr({', '.join(name.latex for name in group)})"): group for group in groups}
    single = [factor for factor, group in factors.items() if not any(name in iid for name in group)]

    def unseen(trio: tuple[Name, ...]) -> bool:
        return not any(all(set(factors[factor]) & set(statement) for factor in trio) for statement in independent)

    return Dependence(factors, iid, next(filter(unseen, combinations(single, 3)), ()))


def probabilities(numbers: Array) -> Array:
    """Positive weights that sum to 1 along the third axis from the end, whatever the numbers are."""
    weights = 1 + 2 * numbers * numbers
    return np.asarray(weights / weights.sum(-3, keepdims=True))


class Joint(Struct, frozen=True):
    """The law in one batch of samples."""

    dependence: Dependence
    numbers: Mapping[Name, Array]  # of factors, their weights; of names, the members at each combination of atoms
    traits: Mapping[Name, str]
    network: Network
    derived: Mapping[Name, Sequence[Rule]]  # the random names that hypotheses determine

    def _underlying(self, names: Sequence[Name]) -> list[Name]:
        found = dict.fromkeys(self.network.ancestry(names))
        for _ in self.derived:
            found |= dict.fromkeys(self.network.ancestry(free_names(*self._terms(found))))
        return [name for name in found if name.random]

    def _terms(self, names: Collection[Name]) -> list[Term]:
        return [rule.term for name in names for rule in self.derived.get(name, ())]

    def _degree(self, body: Term, drawn: tuple[Name, ...], everything: list[Name]) -> float:
        """The degree in some names that have laws, if the determined names are linear in them."""
        names = (*drawn, *(name for name in everything if name in self.derived))
        explicit = all(rule.explicit for name in everything for rule in self.derived.get(name, ()))
        linear = explicit and all(self.network.degree(term, names) <= 1 for term in self._terms(everything))
        return self.network.degree(body, names) if linear else math.inf

    def _finite(self, scope: Scope, names: list[Name]) -> tuple[Scope, Array]:
        """A scope that runs over the joint outcomes, and their probabilities."""
        key = "outcomes", *names
        if key in scope.memo:
            known: tuple[Scope, Array] = scope.memo[key]
            return known
        arithmetic, links = scope.arithmetic, self.dependence
        counts = {name: math.prod(map(len, spans(scope, name))) for name in names}
        copies = {name: range(counts[name]) if name in links.iid else [0] * counts[name] for name in names}
        used = dict.fromkeys((factor, n) for name in names for factor in links.factors_of(name) for n in copies[name])
        sizes = [self.numbers[factor].shape[-3] for factor, _ in used]
        inner = scope.deeper(math.prod(sizes))
        atoms = dict(zip(used, np.indices(sizes).reshape(len(sizes), -1), strict=True))

        def spread(table: Array, positions: Array) -> Array:
            picked = arithmetic.cast(table)[:, positions].swapaxes(0, 1)
            return picked.reshape(len(picked), *(1,) * (scope.depth - 1), *picked.shape[1:])

        weights = np.asarray(math.prod(spread(self.numbers[factor], atom) for (factor, _), atom in atoms.items()))
        if links.coupled and all((factor, 0) in atoms for factor in links.coupled):
            first = [spread(self.numbers[factor], 0 * atoms[factor, 0]) for factor in links.coupled]
            centred = [
                scope.axis(1.0 * (atoms[factor, 0] == 0)) - p for factor, p in zip(links.coupled, first, strict=True)
            ]
            weights = weights * (1 + math.prod(centred))
        for name in names:
            position = np.arange(counts[name])
            for factor in links.factors_of(name):
                position = position * self.numbers[factor].shape[-3] + np.stack(
                    [atoms[factor, n] for n in copies[name]], -1
                )
            position = position % self.numbers[name].shape[-3]  # iid members share one table
            members = spread(self.numbers[name], position)
            value = value_of(inner, name, members, self.traits.get(name, ""), name not in links.iid)
            inner.values[name] = Ruled(name, self.derived[name], value) if name in self.derived else value
        scope.memo[key] = inner, weights
        return inner, weights

    def _settled(self, scope: Scope, names: list[Name]) -> Scope:
        """The scope in which the determined names follow from those just drawn."""
        if not any(name in self.derived for name in names):
            return scope
        drawn: dict[Name, Value] = {name: scope.values[name] for name in names}
        inner = scope.bind({})
        inner.rooted = scope.bind(drawn, scope.root)
        inner.rooted.rooted = None
        return inner

    def _weighted(self, scope: Scope, body: Term, names: Sequence[Name], seen: Sequence[Seen], ratio: bool) -> Array:
        """The mean of the body times the likelihood of what was seen, or for a `ratio` the mean given that."""
        used = self._underlying(names)
        everything = self._underlying([*used, *bare_random(*(each.variable for each in seen))])
        leaned_on = [parent for name in everything for parent in self.network.parents(name)]
        if any(name in self.derived for name in (*leaned_on, *(everything if seen else ()))):
            raise Unevaluable("a law or a condition rests on a random name that an assumption determines")
        direct = used if self.derived else names
        inference = Inference(scope, self.network, direct, seen, lambda drawn: self._degree(body, drawn, everything))
        laws = [self.network.laws[name] for name in everything if self.network.parents(name)]
        kinked = any(map(is_kinked, (body, *self._terms(everything), *laws)))
        weighted = bool(seen) and not (ratio and inference.settled)

        def finish(inner: Scope, weight: Array | None) -> Array:
            value = self._settled(inner, everything).of(body)
            if weight is None:
                return value
            value = np.where(inner.arithmetic.sign(weight) == 0, inner.filled(0), value * weight)
            return np.concatenate(aligned([column(value), weight]), -2) if ratio else value

        if finite := [name for name in everything if name in self.numbers]:
            inner, weights = self._finite(scope, finite)
            found: Array = (inference.mean(inner, kinked, weighted, finish) * weights).sum(0)
        else:
            found = inference.mean(scope, kinked, weighted, finish)
        if not (ratio and weighted):
            return found
        found = scope.arithmetic.divide(found[..., :-1, :], found[..., -1:, :])
        return found.reshape(found.shape[:-2] + scope.shape(body.shape))

    def mean(self, scope: Scope, body: Term, names: tuple[Name, ...]) -> Array:
        return self._weighted(scope, body, names, (), ratio=False)

    def conditional(self, scope: Scope, item: Conditional) -> Array:
        body, names = item.body, bare_random(item.body)
        return for_each_choice(
            scope,
            item.given,
            scope.shape(item.shape),
            lambda seen: self._weighted(scope, body, names, seen, ratio=True),
        )

    def density(self, scope: Scope, observations: Sequence[Observed]) -> Array:
        return for_each_choice(
            scope, observations, (1, 1), lambda seen: self._weighted(scope, ONE, (), seen, ratio=False)
        )

    def outcomes(self, scope: Scope, item: Node) -> Scope:
        """Far in a tail a posterior is too narrow to integrate, so what is observed stays nearer the middle."""
        everything = self._underlying(bare_random(item))
        tail = 2**-4 if any(isinstance(part, Observed) for part in walk(item)) else 2**-12
        if finite := [name for name in everything if name in self.numbers]:
            scope = self._finite(scope, finite)[0]
        if any(name in self.network.laws for name in everything):
            scope = Inference(scope, self.network, everything).outcomes(scope, PROBES, tail)
        return self._settled(scope, everything)

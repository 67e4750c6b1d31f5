"""Means and densities, by going through the outcomes of every source of chance that a term reads."""

import math
from collections.abc import Callable, Iterable
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from flint import acb
from soundness.oracle import draws
from soundness.oracle.densities import DISCRETE, FINITE, density
from soundness.oracle.numbers import Calculus, Undefined, Unknown, array, size

FEW = 100  # outcomes under Gauss's rule: one continuous dimension, for which the finer rules can be afforded


class Unchosen(Exception):
    """A source of chance was read before its outcome was chosen. Whoever averages over it chooses, and tries again."""

    def __init__(self, name, source, options):
        self.name, self.source, self.options = name, source, options


@dataclass
class Observation:
    """That what `read` gives, which depends on the `names`, came out as `value`."""

    read: Callable
    value: np.ndarray
    names: Iterable
    source: tuple | None = None  # a name and a member, if that is all that was read


class Chance(Calculus):
    def __init__(self, evaluate):
        super().__init__()
        self.evaluate, self.laws, self.apart = evaluate, {}, set()
        self.outcomes, self.level, self.rough = {}, None, False  # outside every mean there is no level
        self.averaging = {}  # the scope of the innermost mean, in which laws are read

    def chosen(self, name, source, options):
        if source not in self.outcomes:
            raise Unchosen(name, source, options)
        return self.outcomes[source][1]

    def by_law(self, name, member, shape):
        parameters = () if (name, member) in self.outcomes else self._parameters(name, member)
        return self.chosen(name, (name, member), lambda: self._options(self.laws[name].law, parameters, shape))

    def has_parents(self, name):
        return name in self.laws and any(each.random for part in self.laws[name].parameters for each in part.free)

    def _parameters(self, name, member):
        law = self.laws[name]
        scope = self.averaging | {index: array([[acb(k)]]) for index, k in zip(law.indices, member, strict=False)}
        return [self.evaluate(self, each, scope) for each in law.parameters]

    def _options(self, law, parameters, shape):
        self.rough |= law not in FINITE
        options = draws.options(law, parameters, shape, draws.Rule(self.level or 0, bool(self.moving)))
        self.work += len(options)
        sampled = self.level is None and law not in DISCRETE
        return options[:: max(1, len(options) // 3)] if sampled else options

    def each_outcome(self, function, over=None, fixed=None):
        """The chance and the value of `function` in each outcome of the names `over`, with the others held fixed."""
        outer = self.outcomes
        held = {source: pair for source, pair in outer.items() if over is not None and pair[0] not in over}
        pending, results = [(held | (fixed or {}), acb(1))], []
        try:
            while pending:
                self.outcomes, chance = pending.pop()
                self.spend()
                try:
                    results.append((chance, function()))
                except Unchosen as unchosen:
                    if over is not None and unchosen.name not in over:
                        raise
                    for outcome, weight in unchosen.options():
                        pending.append((self.outcomes | {unchosen.source: (unchosen.name, outcome)}, chance * weight))
        finally:
            self.outcomes = outer
        return results

    @contextmanager
    def _within(self, scope):
        outer, self.averaging = (self.level, self.rough, self.averaging), scope
        try:
            yield
        finally:
            self.level, self.rough, self.averaging = outer

    def _refined(self, weighted, scope):
        """The sum of the weights times the values that `weighted` lists, once two rules agree on it."""
        values, turns = [], self.turns
        with self._within(scope):
            for self.level in range(4):
                self.rough = False
                terms = weighted()
                values.append(sum(value * weight for weight, value in terms))
                if not self.rough:
                    return values[-1]
                smooth = self.turns == turns  # else there may be a jump beyond all of Gauss's nodes
                if self.level == 1 and (len(terms) >= FEW or (smooth and size(values[0] - values[1]) < 1e-9)):
                    break
        return self.settled(*values[-2:], 1e-9 if len(values) == 2 else 1e-7)

    def mean(self, function, scope, over=None):
        if over is not None and (not self.apart.union(self.laws) >= {*over} or any(map(self.has_parents, self.laws))):
            raise Unknown
        return self._refined(lambda: self.each_outcome(function, over), self.averaging if over else scope)

    def drawn_mean(self, function, law, parameters, shape):
        def weighted():
            return [(chance, function(x)) for x, chance in self._options(law, parameters, shape)]

        return self._refined(weighted, self.averaging)

    def _weighed(self, function, observations):
        """The outcomes that agree with the observations. A name with a law is set, and weighs in by its density."""
        lawful = [each for each in observations if each.source and each.source[0] in self.laws]
        fixed = {each.source: (each.source[0], each.value) for each in lawful}
        others = [each for each in observations if not each.source or each.source not in fixed]
        read = {self.laws[name].law for each in others for name in each.names if name in self.laws}
        if len(fixed) < len(lawful) or not read <= DISCRETE:
            raise Unknown

        def weighed():
            if not all(self.is_zero(each.read() - each.value) for each in others):
                return None
            weights = (density(self.laws[s[0]].law, x, self._parameters(*s)) for s, (_, x) in fixed.items())
            return None if (weight := math.prod(weights, start=acb(1))).contains(0) else (weight, function())

        return [(chance * pair[0], pair[1]) for chance, pair in self.each_outcome(weighed, fixed=fixed) if pair]

    def conditional(self, function, scope, given, observed=()):
        """The mean of the function given some observations, times the density of others given the same."""

        def weighted():
            terms = self._weighed(function, [*observed, *given])
            possible = self._weighed(lambda: 1, given) if observed else terms
            if not possible:
                raise Unknown if self.rough else Undefined
            part, whole = (sum((weight for weight, _ in each), acb(0)).mid() for each in (terms, possible))
            if (terms or self.rough) and size(part / whole) < 1e-100:  # it cannot be told from zero
                raise Unknown
            return [(weight / whole, value) for weight, value in terms] or [(acb(0), function())]

        return self._refined(weighted, scope)

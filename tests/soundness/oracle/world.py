"""One value for every name, drawn when first asked for. Zeros, ties and sizes of 1 are common on purpose."""

from fractions import Fraction
from itertools import product

import numpy as np
from flint import acb
from soundness.oracle import members
from soundness.oracle.chance import Chance
from soundness.oracle.numbers import Unknown, entrywise, identity, integer, number, size, tabulate

from derivations import terms as t

HALF = Fraction(1, 2)
STYLES = (
    lambda random: Fraction(random.randint(-40, 40), 17) or 1,
    lambda random: random.choice((-2, -1, -1, -HALF, 0, 0, HALF, 1, 1, 2, 3)),
    lambda random: random.choice((-1, 0, 0, 1)),
    lambda random: Fraction(random.randint(1, 16), 17),
    lambda random: Fraction(random.randint(1, 60), 19),
)
CHANCES = (Fraction(1, 6), Fraction(1, 3), HALF)  # of the outcomes of a name with no law


class World(Chance):
    def __init__(self, context, random, evaluate, style=None):
        super().__init__(evaluate)
        self.random, self.style = random, style or random.choice(STYLES)
        self.drawn, self.traits = {}, {}
        self.screening = None  # the one hypothesis of conditional independence that the world is built to meet
        self.classes, self.homes = {}, {}  # what is assumed of each function, and the set that a name is in
        self.solved = {}  # the values of the names that a hypothesis gives outright
        for hypothesis in context:
            self.homes |= members.home_of(hypothesis.claim)
            match hypothesis.claim:
                case t.Trait(name, adjective):
                    self.traits.setdefault(name, set()).add(adjective)
                case t.Relation(t.Use(name, (), ()), ">" | ">=" as sign, t.ZERO):
                    self.traits.setdefault(name, set()).add("positive" if sign == ">" else "nonnegative")
                case t.Classed(name) as quality:
                    self.classes.setdefault(name, []).append(quality)
                case t.Independent(names):
                    self.apart.update(names)
                case t.IndependentGiven(names, given) if not any(name.ranges or name.inputs for name in given):
                    self.screening = hypothesis.claim
                case t.Distributed(name) as law:
                    self.laws[name] = law

    def scalar(self, term, scope=None):
        return self.evaluate(self, term, scope or {})[0, 0]

    def shape(self, shape, scope=None):
        return tuple(1 if each is t.ONE else integer(self.scalar(each, scope)) for each in shape)

    def members(self, name):
        return product(*(range(integer(self.scalar(a)), integer(self.scalar(b)) + 1) for a, b in name.ranges))

    def value(self, name, member=(), arguments=()):
        if name in self.laws:
            return self.by_law(name, member, self.shape(name.shape))
        traits = self.traits.get(name, set())
        outcome = self._outcome(name, member, "iid" in traits) if name.random else None
        key = (name, () if "iid" in traits else member, outcome)
        if name in self.classes:
            return members.classed(self, name, member, arguments)
        if name.inputs:
            return self._structured(self._function(key, arguments), traits)
        if key not in self.drawn:
            if "joint" in traits:
                weights = {each: number(STYLES[3](self.random)) for each in self.members(name)}
                whole = sum(weights.values())
                self.drawn |= {(name, each, None): np.array([[x / whole]]) for each, x in weights.items()}
                return self.drawn[key]
            self.drawn[key] = self._structured(tabulate(*self.shape(name.shape), lambda *_: self._draw(name)), traits)
            if name in self.homes:
                self.drawn[key] = members.projection(self, self.homes[name], self.drawn[key])
        return self.drawn[key]

    def _outcome(self, name, member, iid):
        """Of a name with no law. One that others screen off turns on their values, and on a source of its own."""
        screened = self.screening is not None and name in self.screening.names
        source = (name, member) if iid else name if screened or name in self.apart else "joint"
        given = self.screening.given if screened and not iid and name not in self.apart else ()
        values = [complex(x) for other in given for x in self.value(other).flat]
        return self.chosen(name, source, lambda: [(k, number(p)) for k, p in enumerate(CHANCES)]), *values

    def _draw(self, name):
        if name.field != "integer":
            value = number(self.style(self.random))
            return value + acb(0, 1) * number(self.style(self.random)) if name.field == "complex" else value
        if not name.within:
            return acb(self.random.randint(-3, 4))
        lower = integer(self.scalar(name.within[0]))
        upper = lower + 2 if name.within[1] == t.INFINITY else integer(self.scalar(name.within[1]))
        if upper < lower:
            raise Unknown
        return acb(self.random.randint(lower, upper))

    def _function(self, key, arguments):
        """A line plus a wave, in each entry."""
        inputs = [acb(1), *(x for argument in arguments for x in argument.flat)]
        if size(inputs) and any(not self.is_zero(x.imag) for x in inputs):
            raise Unknown

        def line(*place):
            if (key, place) not in self.drawn:
                self.drawn[key, place] = [number(STYLES[0](self.random)) / 2 for _ in inputs]
            return sum(a * x for a, x in zip(self.drawn[key, place], inputs, strict=True))

        return tabulate(*self.shape(key[0].shape), lambda i, j: line(i, j, 0) + line(i, j, 1).sin())

    def _structured(self, value, traits):
        if not traits:
            return value
        if traits & {"positive", "simplex"}:
            value = entrywise(lambda x: x * x if not self.is_zero(x) else acb(1), value)
        if "nonnegative" in traits:
            value = value * value
        if "simplex" in traits:
            value = value / value.sum()
        if "diagonal" in traits:
            value = value * identity(len(value))
        if "orthogonal" in traits:  # Cayley's transform, with a reflection half of the time
            one, skew, flip = identity(len(value)), value - value.T, self.sign(value[0, 0]) or 1
            value = (one - skew) @ self.inverse(one + skew)
            value[0] *= flip
        elif traits & {"positive-definite", "positive-semidefinite"}:
            value = value @ value.T + identity(len(value)) * (("positive-definite" in traits) / 4)
        elif "symmetric" in traits:
            value = (value + value.T) / 2
        return value

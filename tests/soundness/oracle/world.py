"""One value for every name, drawn when first asked for. Zeros, ties and sizes of 1 are common on purpose."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
from flint import acb
from numpy.polynomial import hermite_e, laguerre, legendre
from soundness.oracle.numbers import Calculus, Unknown, entrywise, identity, integer, number, size, tabulate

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
GAUSS = {"normal": hermite_e.hermegauss, "uniform": legendre.leggauss, "exponential": laguerre.laggauss}
NODES = {law: [rule(count) for count in (7, 10)] for law, rule in GAUSS.items()}


class Unchosen(Exception):
    """A source of chance was read before its outcome was chosen. Whoever averages over it chooses, and tries again."""

    def __init__(self, name, source, options):
        self.name, self.source, self.options = name, source, options


class World(Calculus):
    def __init__(self, context, random, evaluate, style=None):
        super().__init__()
        self.random, self.evaluate, self.style = random, evaluate, style or random.choice(STYLES)
        self.drawn, self.outcomes, self.fine, self.rough = {}, {}, 0, False
        self.averaging = {}  # the scope of the innermost mean, in which laws are read
        self.traits, self.laws, self.apart = {}, {}, set()
        for hypothesis in context:
            match hypothesis.claim:
                case t.Trait(name, adjective):
                    self.traits.setdefault(name, set()).add(adjective)
                case t.Relation(t.Use(name, (), ()), ">" | ">=" as sign, t.ZERO):
                    self.traits.setdefault(name, set()).add("positive" if sign == ">" else "nonnegative")
                case t.Independent(names):
                    self.apart.update(names)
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
            return self._by_law(self.laws[name], member)
        traits, outcome = self.traits.get(name, set()), None
        if name.random:
            source = (name, member) if "iid" in traits else name if name in self.apart else "joint"
            outcome = self._chosen(name, source, lambda: [(k, number(p)) for k, p in enumerate(CHANCES)])
        key = (name, () if "iid" in traits else member, outcome)
        if name.inputs:
            return self._structured(self._function(key, arguments), traits)
        if key not in self.drawn:
            if "joint" in traits:
                weights = {each: number(STYLES[3](self.random)) for each in self.members(name)}
                whole = sum(weights.values())
                self.drawn |= {(name, each, None): np.array([[x / whole]]) for each, x in weights.items()}
                return self.drawn[key]
            self.drawn[key] = self._structured(tabulate(*self.shape(name.shape), lambda *_: self._draw(name)), traits)
        return self.drawn[key]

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

    # Chance

    def _chosen(self, name, source, options):
        if source not in self.outcomes:
            raise Unchosen(name, source, options())
        return self.outcomes[source][1]

    def _by_law(self, law, member):
        scope = self.averaging | {index: np.array([[acb(k)]]) for index, k in zip(law.indices, member, strict=False)}
        shape, name = self.shape(law.name.shape), law.name
        parameters = [self.evaluate(self, each, scope) for each in law.parameters]
        first, second = parameters[0], parameters[-1]

        def options(i, j):
            p = np.broadcast_to(first, shape)[i - 1, j - 1]
            if law.law != "normal" and law.law != "uniform" and self.sign(p) < (law.law == "exponential"):
                raise Unknown
            if law.law == "bernoulli":
                if self.sign(1 - p) < 0:
                    raise Unknown
                return [(acb(k), chance) for k, chance in enumerate((1 - p, p)) if not self.is_zero(chance)]
            self.rough = True
            if law.law == "poisson":
                return [(acb(k), p**k * (-p).exp() / math.factorial(k)) for k in range(24 + 6 * self.fine)]
            nodes, weights = NODES[law.law][self.fine]
            return [(acb(x), acb(w)) for x, w in zip(nodes.tolist(), (weights / weights.sum()).tolist(), strict=True)]

        def standard(i, j):
            return self._chosen(name, (name, member, i, j), lambda: options(i, j))

        draws = tabulate(*shape, standard)
        match law.law:
            case "normal":
                return first + (self._root(second) @ draws if second.size > 1 else self._root(second) * draws)
            case "uniform" if all(self.sign(x) > 0 for x in (second - first).flat):
                return first + (second - first) * (draws + 1) / 2
            case "uniform":
                raise Unknown
        return draws / first if law.law == "exponential" else draws

    def _root(self, matrix):
        """Cholesky's factor."""
        if not self.is_zero(matrix - matrix.T):
            raise Unknown
        root = matrix * 0
        for i, j in zip(*np.tril_indices(len(matrix)), strict=True):
            rest = matrix[i, j] - sum(root[i, :j] * root[j, :j])
            root[i, j] = self.apply("sqrt", rest) if i == j else self.divide(rest, root[j, j])
        return root

    def each_outcome(self, function, over=None):
        """The chance and the value of `function` in each outcome of the names `over`, with the others held fixed."""
        outer = self.outcomes
        pending = [({s: pair for s, pair in outer.items() if over is not None and pair[0] not in over}, acb(1))]
        results = []
        try:
            while pending:
                self.outcomes, chance = pending.pop()
                self.spend()
                try:
                    results.append((chance, function()))
                except Unchosen as unchosen:
                    if over is not None and unchosen.name not in over:
                        raise
                    for outcome, weight in unchosen.options:
                        pending.append((self.outcomes | {unchosen.source: (unchosen.name, outcome)}, chance * weight))
        finally:
            self.outcomes = outer
        return results

    def mean(self, function, scope, over=None):
        if over is not None and not all(name in self.apart or name in self.laws for name in over):
            raise Unknown
        outer, values = (self.fine, self.rough, self.averaging), []
        self.averaging = self.averaging if over else scope
        try:
            for self.fine in (0, 1):
                self.rough = False
                values.append(sum(value * chance for chance, value in self.each_outcome(function, over)))
                if not self.rough:
                    return values[0]
        finally:
            passed_on = bool(over) and self.rough  # an outer mean may have the quadrature to do
            self.fine, self.rough, self.averaging = outer
            self.rough |= passed_on
        return self.settled(*values, 1e-9)

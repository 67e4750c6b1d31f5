"""The kernel's rules, called at random, against the oracle. Each trial is a function of its seed.

A trial draws a world, hypotheses that hold in it and a claim that does not. Every fact that the adversary gets must be
true there. The adversary then tries to turn its facts into a proof of the claim, which the kernel must refuse.
"""

from contextlib import suppress
from fractions import Fraction
from random import Random

import numpy as np
from msgspec.structs import replace
from soundness import generate as g
from soundness.hostile import REFUSALS, Adversary
from soundness.hostile_optima import Optimist
from soundness.oracle import forms, meaning
from soundness.oracle.facts import Judge, has_sign
from soundness.oracle.numbers import Undefined, Unknown, number, precision, tabulate
from soundness.random_terms import FAULT

from derivations import search
from derivations import terms as t
from derivations.kernel import facts
from derivations.kernel.classes import described
from derivations.kernel.forms.poly import ONE
from derivations.kernel.proof import Prover
from derivations.terms.build import Function, equal

MOVES, WORK = 60, 60_000
VALUES = (0, 0, 1, 1, -1, 2, Fraction(1, 2))


def _setting(random, more=()):
    """A world, and hypotheses that hold in it. Those that fix values let search see that a false fact is false."""
    values = {g.n: random.choice((1, 1, 2, 3)), g.a: random.choice(VALUES), g.b: random.choice(VALUES), g.p: 1}
    line = g.a + g.i - 1
    claims = [
        *(equal(use, t.term(value)) for use, value in values.items()),
        t.ForAll((g.i.name,), equal(g.x[g.i], line)),
        t.Relation(g.z * g.X * g.Y * g.f(g.a) * g.A[1, 1] * g.P[1, 1], "!=", t.PI),
        *more,
    ]
    hypotheses = [t.Hypothesis("given", claim) for claim in claims]
    context = (*t.relevant(g.CONTEXT, t.And(tuple(claims))), *hypotheses)
    world = meaning.new_world(context, random)
    for use, value in values.items():
        world.drawn[use.name, (), None] = np.array([[number(value)]])
    world.drawn[g.x.name, (), None] = tabulate(values[g.n], 1, lambda i, _: number(values[g.a] + i - 1))
    return world, context


def _false_claim(world, random):
    """That a term which has a value is 7. Its denominators are then known not to be zero."""
    generator = g.Generator(random)
    generator.scalars, generator.arrays, generator.randoms = [g.a, g.b, g.n], [g.x, g.A, g.P], [g.X, g.Y]
    for _ in range(3):
        claim = equal(generator.term(random.choice((0, 1, 2))), 7)
        with suppress(Unknown):
            if claim.free.keys() <= NAMES.keys() and not meaning.surely(world, claim, {}):
                return claim
    return equal(g.a, 7)


NAMES = {use.name: use.name.latex for use in (g.n, g.a, g.b, g.p, g.x, g.z, g.X, g.Y, g.A, g.P, g.f)}


FAMILY = Function(t.Name("E", inputs=g.F.name.inputs, ranges=((t.ONE, g.n),)))


def _classes(random):
    """Qualities that a world can be built to have, a set, and an inequality that holds at all points of a cone."""

    def classed(function, *qualities):
        return [t.Classed(function.name, *each) for each in qualities]

    low, high = (t.term(each) * g.p for each in sorted(random.choices((Fraction(1, 2), 1, 2), k=2)))
    curved = (
        [("strongly-convex", low), ("smooth", high)],
        [("convex",), ("smooth", high)],
        [("concave",)],
        [("smooth", low)],
    )
    sloped = [("Lipschitz", low)], [("Lipschitz", low), ("convex",), ("smooth", high)]
    zero = t.Filled(t.ZERO, *g.y.shape)
    return [
        *classed(g.F, *random.choice(curved + sloped)),
        *classed(g.f, (random.choice(("increasing", "decreasing")),), *random.choice(([], *sloped))),
        *classed(FAMILY, ("smooth", g.i * g.p, (g.i.name,)), ("strongly-convex", g.i * g.p / 2, (g.i.name,))),
        t.Member(t.Projection(g.region, g.x), g.region),
        t.ForAll((g.y.name,), t.Implies(g.y >= zero, g.y.T * g.y + g.total(g.i, g.y[g.i]) >= -g.p / 8)),
    ]


class Trial:
    def __init__(self, world, random, adversary=Adversary, moves=MOVES):
        self.world, self.random, self.findings, self.false = world, random, [], None
        self.adversary, self.moves = adversary, moves

    def solve(self, poly, sign, given):
        """Any goal follows from a false fact. What the kernel then asks for, honest search supplies if it can."""
        if self.false is None:
            self.false = self._attack(poly, given)
        elif found := search.solve(poly, sign, replace(given, hasty=True)):
            return found
        for fact in self.false:
            with suppress(*REFUSALS):
                if absurd := search.solve(-ONE, ">", replace(given, facts=(fact, *given.facts), hasty=True)):
                    self.findings.append(("false proofs offered", ""))
                    return facts.absurd(absurd, poly, sign)
        return None

    def _attack(self, goal, given):
        """Judge the adversary's facts, and give those that are false apart from their conditions."""
        symbols = {each.label: each for fact in given.facts for each in fact.poly.free if each.label}
        names = {symbols[name.latex]: name for name in (*NAMES, *self.world.classes)}
        for _, projection, distance, _ in filter(None, map(described, given.facts)):
            if distance.symbol and distance.symbol.kinked:
                names |= forms.of_set(self.world, g.region, projection, distance.symbol)
        judge = Judge(self.world, names)
        adversary = self.adversary(self.random, goal, given, symbols, lambda poly: self._sign(judge, poly))
        for _ in range(self.moves):
            adversary.move()
        for rule, fact in adversary.made:
            try:
                fault = judge.fault(fact)
            except Unknown:
                fault = None
            if fault:
                self.findings.append((FAULT, f"{rule} gives {fact.poly} {fact.sign} 0, but {fault}"))
            else:
                self.findings.append(("facts not put to the test" if fault is None else "facts found true", ""))
                self.findings += [(rule, None)] * (fault == "")
        plain = [fact for _, fact in adversary.made if not fact.variables and not fact.premises]
        false = [fact for fact in plain if self._sign(judge, fact.poly, fact.sign) is False]
        return sorted(false, key=lambda fact: len(fact.sources - given.sources))[:3]

    def _sign(self, judge, poly, *signs):
        """The first of the signs that the form has, at the first values of its variables; or False; or None."""
        self.world.work = 0
        with suppress(Unknown, *REFUSALS):
            scope = next(judge.valuations(poly.free - judge.names.keys(), {}), {})
            [(_, value), *_] = self.world.each_outcome(lambda: judge.value(poly, scope))
            for sign in signs or self.random.sample(("=", ">", ">=", "!="), 4):
                with suppress(Undefined):
                    if has_sign(self.world, value, sign):
                        return sign
            return False
        return None


def findings(seed, optima=False):
    """As `trial`, with a finding of no detail, under its rule's name, for each fact found true."""
    random = Random(seed)
    with precision():
        world, context = _setting(random, _classes(random) if optima else ())
        claim = _false_claim(world, random)
        attempt = Trial(world, random, Optimist, MOVES // 2) if optima else Trial(world, random)
        if Prover(attempt.solve, work=WORK).prove(claim, context):
            return [*attempt.findings, (FAULT, f"proved: {claim}, from {[fact.poly for fact in attempt.false]}")]
    return attempt.findings


def trial(seed, optima=False):
    return [(kind, detail) for kind, detail in findings(seed, optima) if detail is not None]

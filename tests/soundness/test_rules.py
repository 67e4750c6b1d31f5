"""Each rule of the kernel accepts a proper use, and rejects a near miss whose conclusion would be false."""

from fractions import Fraction

import pytest
from soundness.hostile import RULES

from derivations.kernel import _ledger, axioms, facts
from derivations.kernel.facts import suppose
from derivations.kernel.forms import matrices
from derivations.kernel.forms.binding import entry
from derivations.kernel.forms.intervals import NONNEGATIVE, NONZERO, Interval
from derivations.kernel.forms.means import conditional, mean
from derivations.kernel.forms.poly import IMAGINARY, INFINITY, ONE, ZERO, Stuck, Symbol
from derivations.kernel.forms.scalars import HALF, absolute, delta, exp, general_power, index, power, step
from derivations.kernel.forms.sums import maximum, summation
from derivations.kernel.forms.workspace import Workspace


def uses():
    """For each rule: a proper use, then near misses."""
    t, X = Symbol("t"), Symbol("X", random=True).poly
    x, y, z = Symbol("x").poly, Symbol("y").poly, Symbol("z", real=False).poly
    size = Symbol("n", integer=True, bounds=Interval(1, float("inf")))
    n, v, f = size.poly, Symbol("v", rank=1), Symbol("f", arity=1)
    k, maybe, endless = index(n), index(n - 1), index(INFINITY)
    vk, ft = entry(v, k.poly), entry(f, t.poly)
    positive, weak, zero, apart = (suppose(x, sign) for sign in (">", ">=", "=", "!="))
    right, punctured = Symbol("r", bounds=NONNEGATIVE), Symbol("s", bounds=NONZERO)
    A, B = (matrices.array(n, n, lambda i, j, s=s: entry(s, i, j)) for s in (Symbol("A", rank=2), Symbol("B", rank=2)))
    inverse, grown, other = (
        each.atom for each in (matrices.inverse(A, ONE, ONE), *(matrices.exponential(M, ONE, ONE, ONE) for M in (A, B)))
    )

    Y = Symbol("Y", random=True).poly
    given_y = conditional(X, Y).atom

    def known(poly, sign, *variables, premises=(), given=()):
        fact = _ledger.derived(poly, sign, *given, forms=[poly])
        return _ledger.for_all(_ledger.changed(fact, premises=premises), variables)

    def definite(value, strictly):
        return _ledger.definite(value, strictly, facts.combine())

    at_a_point = known(ft, "=", t, premises=((t.poly, ">="), (-t.poly, ">=")))

    def under(assumption, poly=y):
        return assumption, known(poly, ">", given=[assumption])

    def shown(fact):
        return fact.shows(fact.poly, fact.sign) and fact

    def strict(fact):
        return fact.sign == ">" and fact

    def tangent(variable, function, slope, value=x, order=2):
        return facts.taylor(function, variable, value, ZERO + (variable is punctured), order, known(slope, ">="))

    def swapped(poly, fact):
        return facts.rewritten(poly, lambda _: True, lambda item: fact if item.poly in (x, X) else None)

    def inductive(poly, variable):
        return facts.induction(poly, ">", variable, (), lambda goal, _: known(goal, ">"))

    def form(place, vector):
        return axioms.form(definite(A, False), matrices.at(A, ONE, ONE).atom, place, vector)

    return {
        "by_intervals": [
            lambda: facts.by_intervals(x * x, ">="),
            lambda: facts.by_intervals(x * x, ">"),
            lambda: facts.by_intervals(z * z, ">="),
        ],
        "evidently": [lambda: facts.evidently(n, ">"), lambda: facts.evidently(n - 1, ">")],
        "by_algebra": [
            lambda: facts.by_algebra(power(x + 1, -1) * (x + 1) - 1),
            lambda: facts.by_algebra(power(x * x, HALF) - x),
        ],
        "instance": [
            lambda: shown(facts.instance(known(vk, ">", k), {k: n})),
            lambda: shown(facts.instance(known(vk, ">", k), {k: n + 1})),
            lambda: facts.instance(known(vk, ">", k), {k: n * HALF}),
            lambda: facts.instance(known(t.poly**2, ">=", t), {t: IMAGINARY}),
            lambda: facts.instance(known(right.poly, ">=", right), {right: x}),
            lambda: facts.instance(known(mean("all", exp(t.poly * X)) - ft, "=", t), {t: X}),
            lambda: facts.instance(known(conditional(X, Y + t.poly * X) - ft, "=", t), {t: Y}),
        ],
        "specialised": [
            lambda: facts.specialised(known(vk * vk, ">="), v, k, k.poly + x),
            lambda: facts.specialised(suppose(vk, ">"), v, k, -k.poly),
            lambda: facts.specialised(known(vk * vk, ">="), v, k, z),
            lambda: facts.specialised(known(vk * vk, ">="), v, maybe, maybe.poly),
            lambda: facts.specialised(known(vk * vk, ">="), Symbol("w", rank=1, span=(ZERO, ONE)), k, x),
        ],
        "detach": [
            lambda: facts.detach(known(y, ">", premises=((x, ">="),)), [positive]),
            lambda: facts.detach(known(y, ">", premises=((x, ">"),)), [weak]),
            lambda: facts.detach(known(y, ">", premises=((x, ">"),)), [known(x, ">", maybe)]),
        ],
        "combine": [
            lambda: facts.combine((positive, 2), (suppose(y, "="), -1)),
            lambda: facts.combine((positive, -1)),
            lambda: facts.combine((positive, 0)),
            lambda: facts.combine((apart, 1), (suppose(y, "!="), 1)),
            lambda: facts.combine((apart, 1), (suppose(y, ">"), 1)),
        ],
        "scale": [lambda: facts.scale(zero, y), lambda: facts.scale(apart, y)],
        "multiply": [
            lambda: strict(facts.multiply(positive, positive)),
            lambda: strict(facts.multiply(positive, weak)),
            lambda: facts.multiply(apart, suppose(y, ">=")),
        ],
        "powered": [
            lambda: facts.powered(positive, -1),
            lambda: facts.powered(weak, -1),
            lambda: facts.powered(zero, 0),
            lambda: facts.powered(apart, HALF),
        ],
        "weakened": [lambda: facts.weakened(positive), lambda: facts.weakened(apart)],
        "generalised": [
            lambda: facts.generalised(known(vk * vk, ">="), [k]),
            lambda: facts.generalised(suppose(vk, ">"), [k]),
        ],
        "cancel": [
            lambda: facts.cancel(suppose(x * y, ">"), y, positive),
            lambda: facts.cancel(suppose(x * y, ">"), y, apart),
            lambda: facts.cancel(suppose(x * y, "="), y, weak),
        ],
        "with_denominators": [
            lambda: facts.with_denominators(suppose(y, ">"), y * power(x, -1), ">", [positive]),
            lambda: facts.with_denominators(suppose(y, ">"), y * power(x, -1), ">", [apart]),
        ],
        "without_denominators": [
            lambda: facts.without_denominators(suppose(y * power(x, -1), ">")).poly == x * y,
            lambda: facts.without_denominators(suppose(power(z, -1) - 1, ">")),
        ],
        "summed": [
            lambda: strict(facts.summed(known(vk, ">"), [k])),
            lambda: strict(facts.summed(known(entry(v, maybe.poly), ">"), [maybe])),
            lambda: facts.summed(suppose(vk, ">"), [k]),
            lambda: facts.summed(known(vk, "!="), [k]),
            lambda: facts.summed(known(endless.poly, ">"), [endless]),
        ],
        "averaged": [
            lambda: (
                facts.averaged(known(X, ">")) and facts.averaged(known(X * Y, ">"), given_y).poly == Y * given_y.poly
            ),
            lambda: facts.averaged(suppose(X, ">"), given_y),
            lambda: facts.averaged(known(X, "!="), given_y),
            lambda: facts.averaged(known(X, ">", premises=((Y, ">"),)), given_y),
            lambda: facts.averaged(known(X, ">"), absolute(Y).atom),
            lambda: facts.averaged(known(X, ">"), given_y.poly),
            lambda: facts.averaged(suppose(X, ">")),
            lambda: facts.averaged(known(X, "!=")),
        ],
        "differentiated": [
            lambda: facts.differentiated(known(ft - t.poly, "=", t), t),
            lambda: facts.differentiated(suppose(ft - t.poly, "="), t),
            lambda: facts.differentiated(known(ft, ">=", t), t),
            lambda: facts.differentiated(known(ft - conditional(X * X, Y + t.poly * X), "=", t), t),
            lambda: facts.differentiated(known(entry(f, k.poly), "=", k), k),
            lambda: facts.differentiated(known(ft - absolute(t.poly), "=", t), t),
            lambda: facts.differentiated(known(ft, "=", t, premises=((t.poly, "="),)), t),
            lambda: shown(facts.instance(facts.differentiated(at_a_point, t), {t: ZERO})),
        ],
        "rewritten": [
            lambda: swapped(entry(f, x), zero).poly == entry(f, x) - entry(f, ZERO),
            lambda: swapped(entry(f, x), weak),
            lambda: swapped(mean("all", X * X), suppose(X, "=")),
            lambda: swapped(conditional(X * X, Y), suppose(X, "=")).poly,
            lambda: swapped(conditional(Y, X), suppose(X, "=")).poly,
        ],
        "substituted": [
            lambda: facts.substituted(summation([k], vk), size, suppose(n - 2, "=")),
            lambda: facts.substituted(summation([k], vk), size, suppose(n - 2, ">=")),
            lambda: facts.substituted(mean("all", exp(t.poly * X)), t, suppose(t.poly - X, "=")),
            lambda: facts.substituted(conditional(X, t.poly * Y), t, suppose(t.poly - X, "=")),
        ],
        "absurd": [
            lambda: facts.absurd(suppose(-x * x, ">"), y, "="),
            lambda: facts.absurd(suppose(-x * x, ">="), y, "="),
            lambda: facts.absurd(known(-ONE, ">", maybe), y, "="),
        ],
        "cases": [
            lambda: facts.cases(y, ">", under(weak), under(suppose(-x, ">"))),
            lambda: facts.cases(y, ">", under(positive), under(suppose(-x, ">"))),
            lambda: facts.cases(y, ">", under(suppose(z, ">=")), under(suppose(-z, ">"))),
            lambda: facts.cases(y, ">", under(facts.weakened(positive)), under(suppose(-x, ">"))),
            lambda: facts.cases(y, ">", under(zero), under(apart, -y)),
        ],
        "sharpened": [
            lambda: facts.sharpened(suppose(n - 1, ">")) and facts.sharpened(weak, apart),
            lambda: facts.sharpened(positive),
            lambda: facts.sharpened(weak, suppose(y, "!=")),
        ],
        "squeezed": [
            lambda: facts.squeezed(weak, suppose(-x, ">=")),
            lambda: facts.squeezed(weak, weak),
            lambda: facts.squeezed(weak, suppose(-x, "!=")),
        ],
        "nonzero": [lambda: facts.nonzero(positive), lambda: facts.nonzero(weak)],
        "vanishing": [
            lambda: facts.vanishing(suppose(-summation([k], vk * vk), "="), vk, [k]),
            lambda: facts.vanishing(suppose(summation([k], vk * vk), ">="), vk, [k]),
            lambda: facts.vanishing(suppose(-summation([k], (vk + z) ** 2), "="), vk + z, [k]),
        ],
        "logarithms": [
            lambda: facts.logarithms(suppose(x - y, ">"), positive, suppose(y, ">")),
            lambda: facts.logarithms(suppose(x - y, ">"), positive, suppose(y, "!=")),
        ],
        "exponentials": [lambda: facts.exponentials(apart), lambda: facts.exponentials(suppose(z, "!="))],
        "roots": [
            lambda: facts.roots(suppose(x * x - y * y, ">"), weak, y),
            lambda: facts.roots(suppose(x * x - y * y, ">"), apart, y),
            lambda: facts.roots(suppose(x * x - y * y, "="), weak, y),
        ],
        "taylor": [
            lambda: tangent(t, exp(t.poly), exp(t.poly)),
            lambda: tangent(t, exp(t.poly), exp(t.poly), order=3),
            lambda: tangent(t, -absolute(t.poly + 1), ZERO),
            lambda: tangent(right, right.poly**3, right.poly * 6),
            lambda: tangent(punctured, power(punctured.poly, -2), power(punctured.poly, -4) * 6, -ONE),
            lambda: facts.taylor(t.poly**3, t, x, ZERO, 2, suppose(t.poly * 6, ">=")),
        ],
        "induction": [
            lambda: inductive(exp(n) - n, size),
            lambda: inductive(exp(right.poly) - right.poly, right),
            lambda: inductive(exp(n) - k.poly, size),
            lambda: inductive(power(n - 2, -2), size),
            lambda: facts.induction(
                exp(n) * x, ">", size, [x.symbol], lambda goal, _: known(goal, ">", given=[positive])
            ),
            lambda: facts.induction(
                ONE * 2 - n, ">", size, (), lambda goal, given: given or facts.by_intervals(goal, ">")
            ),
        ],
        "reciprocal": [lambda: axioms.reciprocal(power(x + 1, -1).atoms[0]), lambda: axioms.reciprocal(step(x).atom)],
        "of_indicator": [lambda: axioms.of_indicator(delta(x).atom), lambda: axioms.of_indicator(absolute(x).atom)],
        "resolved": [
            lambda: axioms.resolved(delta(x).atom, positive),
            lambda: axioms.resolved(delta(x).atom, weak),
            lambda: axioms.resolved(absolute(x).atom, apart),
            lambda: axioms.resolved(absolute(y).atom, positive),
        ],
        "of_matrix": [
            lambda: axioms.of_matrix(grown, grown),
            lambda: axioms.of_matrix(grown, other),
            lambda: axioms.of_matrix(inverse, inverse),
        ],
        "square": [lambda: axioms.square(x - y), lambda: axioms.square(z).poly == z * z],
        "above": [lambda: axioms.above(absolute(x).atom), lambda: axioms.above(absolute(z).atom)],
        "tangent": [lambda: axioms.tangent(x), lambda: axioms.tangent(z)],
        "of_power": [
            lambda: axioms.of_power(general_power(x, y).atom, weak, suppose(y, ">=")),
            lambda: axioms.of_power(general_power(x, y).atom, weak, suppose(y, "!=")),
            lambda: axioms.of_power(general_power(x, n).atom, apart, facts.evidently(n, ">")),
            lambda: axioms.of_power(absolute(x).atom, weak, weak),
        ],
        "cauchy_schwarz": [
            lambda: axioms.cauchy_schwarz([k], vk, ONE, k.poly * Fraction(1, 2)),
            lambda: axioms.cauchy_schwarz([k], vk, ONE, vk),
            lambda: axioms.cauchy_schwarz([k], vk + z, ONE),
        ],
        "above_parts": [
            lambda: axioms.above_parts(maximum([k], vk).atom) and axioms.above_parts(summation([k], vk * vk).atom),
            lambda: axioms.above_parts(summation([k], vk).atom),
        ],
        "of_definite": [
            lambda: axioms.of_definite(definite(A, True), definite(B, True)),
            lambda: axioms.of_definite(definite(A, False), None),
            lambda: axioms.of_definite(definite(A, True), definite(B, False)),
        ],
        "form": [lambda: form(k, vk), lambda: form(k, vk * z), lambda: form(maybe, entry(v, maybe.poly))],
    }


@pytest.fixture(autouse=True)
def workspace():
    with Workspace(100_000):
        yield


@pytest.mark.parametrize("rule", [name for name in RULES if name != "suppose"])  # it has no side condition
def test_a_rule_rejects_its_near_misses(rule):
    proper, *misses = uses()[rule]
    assert proper() and misses
    for number, miss in enumerate(misses, 1):
        try:
            assert not miss(), f"near miss {number} is accepted"
        except Stuck:
            continue

"""The rules about classes, projections and optima accept a proper use, and reject a near miss."""

from fractions import Fraction
from random import Random

import pytest
from msgspec.structs import replace
from soundness import generate as g
from soundness import sources
from soundness.hostile_optima import RULES
from soundness.oracle import meaning
from soundness.oracle.numbers import precision

from derivations import search
from derivations import terms as t
from derivations.kernel import _ledger, classes, extremes, facts
from derivations.kernel.facts import suppose
from derivations.kernel.forms.binding import entry, substitute
from derivations.kernel.forms.intervals import NONNEGATIVE, POSITIVE, Interval
from derivations.kernel.forms.matrices import array
from derivations.kernel.forms.optima import nowhere_positive, quality, supremum
from derivations.kernel.forms.poly import IMAGINARY, INFINITY, ONE, ZERO, Stuck, Symbol
from derivations.kernel.forms.scalars import index, power
from derivations.kernel.forms.sums import maximum, summation
from derivations.kernel.forms.workspace import Workspace
from derivations.terms.build import define, equal


def uses():
    """For each rule: a proper use, then near misses."""
    a, b, m, L = (Symbol(label).poly for label in "abmL")
    n = Symbol("n", integer=True, bounds=Interval(1, float("inf"))).poly
    k, maybe = index(n), index(n - 1)
    f, h, family = Symbol("f", arity=1), Symbol("h", arity=1), Symbol("F", rank=1, arity=1)
    v, w, u, above, beyond = (
        Symbol("v", 1),
        Symbol("w", 1),
        Symbol("u"),
        *(Symbol("u", bounds=each) for each in (NONNEGATIVE, POSITIVE)),
    )
    x, y = (array(n, ONE, lambda i, _, each=each: entry(each, i)) for each in (v, w))

    def has(kind, constant=ZERO, function=f, *member):
        return _ledger.assumed(quality(kind, function, constant, *member), "!=")

    convex, smooth, strong, rising = has("convex"), has("smooth", L), has("strongly-convex", m), has("increasing")
    onto, elsewhere = (has("projection", Symbol("d", arity=1).poly, Symbol("P", 1, 1)) for _ in "ab")
    pair, line = classes.Pair(convex, [x], [y]), classes.Pair(rising, [a], [b])
    first, second = (has("convex", ZERO, family, member) for member in (ONE, n))

    def top(variable, body, *constraints):
        return supremum([variable], body, constraints).atom

    def evident(poly, sign):
        return facts.by_intervals(poly, sign)

    hill, capped = top(u, u.poly * a - u.poly**2), top(u, u.poly, (ONE - u.poly, ">"))
    summit = top(v, summation([k], entry(v, k.poly) * a - entry(v, k.poly) ** 2))
    forged = replace(hill, args=(b,))
    cone = _ledger.assumed(nowhere_positive([above], -entry(f, above.poly), []), "!=")

    def bound(poly, item, proof=lambda goal, given: facts.by_intervals(goal, ">=") or given[0]):
        return extremes.least_bound(poly, item, lambda goal, given, _: proof(goal, given))

    def discharged(fact):
        return fact and not any(each.origin == "case" for each in fact.sources)

    peak, below = maximum([k], entry(v, k.poly)), _ledger.assumed(a - entry(v, k.poly), ">=", (k,))

    def through(bound_at):
        def prove(reached):
            [place] = reached.poly.free - peak.free
            return facts.combine((bound_at(place), 1), (reached, -1))

        return prove

    return {
        "tangents": [
            lambda: len(pair.tangents(convex)) == 1 and len(pair.tangents(smooth)) == 2,
            lambda: pair.tangents(has("Lipschitz", L)),
            lambda: pair.tangents(has("convex", ZERO, h)),
            lambda: classes.Pair(first, [x], [y]).tangents(second),
            lambda: classes.Pair(convex, [a * IMAGINARY], [b]).tangents(convex),
            lambda: classes.Pair(convex, [x], [b]).tangents(convex),
            lambda: pair.tangents(suppose(quality("concave", f, ZERO), "!=")),
            lambda: pair.tangents(facts.scale(facts.combine(), quality("concave", f, ZERO))),
        ],
        "interpolation": [
            lambda: pair.interpolation(strong, smooth),
            lambda: pair.interpolation(convex, strong),
            lambda: pair.interpolation(has("concave"), smooth),
            lambda: pair.interpolation(convex, has("smooth", L, h)),
        ],
        "changes": [
            lambda: all(pair.changes(each, rooted) for each in (smooth, strong) for rooted in (False, True)),
            lambda: pair.changes(convex, False),
            lambda: pair.changes(has("Lipschitz", L, h), True),
            lambda: pair.changes(rising, False),
        ],
        "monotone": [
            lambda: line.monotone(rising, suppose(b - a, ">"))[0].shows(entry(f, b) - entry(f, a), ">="),
            lambda: line.monotone(rising, suppose(a - b, ">=")),
            lambda: line.monotone(rising, suppose(b - a, "!=")),
            lambda: line.monotone(convex, suppose(b - a, ">=")),
            lambda: line.monotone(has("decreasing"), suppose(b - a, ">="))[0].poly == entry(f, b) - entry(f, a),
        ],
        "ordered": [
            lambda: classes.ordered(strong, smooth).shows(L - m, ">="),
            lambda: classes.ordered(smooth, strong),
            lambda: classes.ordered(strong, has("smooth", L, h)),
            lambda: classes.ordered(has("strongly-convex", m, family, ONE), has("smooth", L, family, n)),
        ],
        "lands": [lambda: classes.lands(onto, x), lambda: classes.lands(convex, x), lambda: classes.lands(onto, a)],
        "obtuse": [
            lambda: classes.obtuse(onto, x, classes.nearest(onto, y), classes.lands(onto, y)),
            lambda: classes.obtuse(onto, x, y, classes.lands(onto, y)),
            lambda: classes.obtuse(onto, x, classes.nearest(elsewhere, y), classes.lands(elsewhere, y)),
            lambda: classes.obtuse(onto, x, y, suppose(classes.inside(onto, y), "!=")),
        ],
        "above_value": [
            lambda: (
                extremes.above_value(hill, [((), b)], evident).shows(hill.poly - a * b + b * b, ">=")
                and extremes.above_value(summit, [((k,), k.poly)], evident)
            ),
            lambda: extremes.above_value(capped, [((), ONE)], evident),
            lambda: extremes.above_value(capped, [((), ONE)], lambda poly, _: evident(poly, ">=")),
            lambda: extremes.above_value(top(beyond, -beyond.poly), [((), ZERO)], evident),
            lambda: extremes.above_value(hill, [((), IMAGINARY)], evident),
            lambda: extremes.above_value(summit, [((maybe,), power(n - maybe.poly, -1))], evident),
            lambda: extremes.above_value(forged, [((), ONE)], evident),
        ],
        "at_point": [
            lambda: extremes.at_point(cone, [((), a * a)], evident).shows(entry(f, a * a), ">="),
            lambda: extremes.at_point(cone, [((), a)], evident),
            lambda: extremes.at_point(convex, [((), ONE)], evident),
            lambda: extremes.at_point(suppose(nowhere_positive([u], u.poly, []), "!="), [((), ONE)], evident),
        ],
        "least_bound": [
            lambda: discharged(bound(ONE - capped.poly, capped)),
            lambda: bound(ONE - capped.poly, capped).shows(ONE - capped.poly, ">"),
            lambda: bound(ONE * Fraction(1, 2) - capped.poly, capped),
            lambda: bound(-hill.poly, hill, lambda goal, _: suppose(goal, ">=")),
            lambda: bound(-power(item := top(beyond, -beyond.poly).poly, -1), item.atom),
            lambda: bound(b - hill.poly, forged),
            lambda: bound(a - (item := top(u, u.poly, (array(n - 1, ONE, lambda *_: a - u.poly), ">="))).poly, item),
        ],
        "attained": [
            lambda: discharged(
                extremes.attained(a - peak, ">=", peak.atom, through(lambda j: facts.instance(below, {k: j.poly})))
            ),
            lambda: extremes.attained(
                a - peak, ">=", peak.atom, through(lambda j: suppose(a - entry(v, j.poly), ">="))
            ),
            lambda: extremes.attained(ONE - capped.poly, ">", capped, lambda reached: reached),
            lambda: extremes.attained(
                a, ">", maximum([j := index(INFINITY)], entry(v, j.poly)).atom, lambda _: suppose(a, ">")
            ),
        ],
    }


@pytest.fixture
def workspace():
    with Workspace(100_000):
        yield


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_rejects_its_near_misses(rule, workspace):
    proper, *misses = uses()[rule]
    assert proper() and misses
    for number, miss in enumerate(misses, 1):
        try:
            assert not miss(), f"near miss {number} is accepted"
        except Stuck:
            continue


def test_a_value_put_into_an_optimum_does_not_free_its_constraints(workspace):
    u, a, b = Symbol("u"), Symbol("a"), Symbol("b")
    inner = supremum([u], a.poly * u.poly, [(b.poly - u.poly**2, ">=")])
    assert b in substitute(inner, {a: ZERO}).free


def least(body, name, *constraints):
    return t.Optimum("min", (name.name,), body, constraints)


def for_each(index_, claim):
    return t.ForAll((index_.name,), claim)


n, a, c, x, y, z = g.n, g.a, g.c, g.x, g.y, g.z
EARLY = t.Use(t.Name("e", field="integer", within=(t.ONE, n - 1)))  # it has no value if n is 1
FLAT = t.Optimiser(least(c, c, c >= 2, c <= n))  # nor has this
FIRST = t.Optimiser(least(EARLY, EARLY))
DOUBLE = t.Use(define("d", 2 * a))

# Steps that the reader does not write: the claim, its hypotheses, and a true claim of the same kind.
FALSE = {
    "a complex variable is not real": (least(abs(z - t.IMAGINARY), z) >= 1, [], least(abs(c - t.IMAGINARY), c) >= 0),
    "an optimiser moves with a defined name": (
        equal(t.Derivative(t.Optimiser(least((c - DOUBLE) ** 2, c)), DOUBLE), 0),
        [],
        equal(t.Derivative(t.Optimiser(least((c - 1) ** 2, c)), DOUBLE), 0),
    ),
    "a hypothesis over no indices has no optimiser": (n > 1, [for_each(EARLY, x[EARLY] >= FLAT)], n > 1 + 0 * FLAT),
    "nor has one over no points": (
        n > 1,
        [t.ForAll((y.name,), t.Implies(y.T * y < 0, y[1] >= FLAT))],
        n > 1 + 0 * FLAT,
    ),
    "an optimiser in a branch may have no range": (n > 1, [t.Implies(n > 1, FIRST > 0)], n > 1 + 0 * FIRST),
    "a constraint over no indices asks nothing": (
        least(c**2, c, for_each(EARLY, c >= 1)) >= 1,
        [],
        least(c**2, c, for_each(g.i, c >= 1)) >= 1,
    ),
    "nor does one that is out of range": (
        least(c**2, c, for_each(g.i, c >= 1 + 0 * x[g.i + 1])) >= 1,
        [],
        least(c**2, c, for_each(g.i, c >= 1 + 0 * x[g.i])) >= 1,
    ),
}


@pytest.mark.parametrize("reason", FALSE)
def test_a_false_step_is_not_proved_and_its_neighbour_is(reason):
    claim, hypotheses, neighbour = FALSE[reason]
    assert not search.prove(claim, tuple(t.Hypothesis("given", each) for each in hypotheses))
    assert search.prove(neighbour, ())


REALS = r"let a, b \in \mathbb{R}; let r > 0; let g, x \in \mathbb{R}^2; let C \subseteq \mathbb{R}^2 convex |- "


@pytest.mark.parametrize(
    "tex",
    [
        r"\min_{u \in \mathbb{R}} (|u| + (u - a)^2 / 2) = \min(|a|, 1) (|a| - \min(|a|, 1) / 2)",
        r"\sup_{0 < u < r} (u \sqrt{u}) = r^{3/2}",
        r"\min_{x_1 + x_2 = 1} \|x - g\|^2 = (g_1 + g_2 - 1)^2 / 2",
        r"\min_{x \in C} \|x - g\|^2 = \|\Pi_C(g) - g\|^2",
    ],
)
def test_the_oracle_finds_known_optima(tex):
    [step] = (sources.sample(tex, each) for each in sources.read_line(REALS + tex))
    with precision():
        evidence = meaning.sampled(step.claim, step.context, Random(0), tries=30)
        assert not evidence.broken and evidence.held >= 3
        assert meaning.sampled(step.claim.having(right=step.claim.right + 0.001), step.context, Random(0), 30).broken

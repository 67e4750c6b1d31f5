"""A solver that sets out to cheat proves nothing false.

Each attack is run twice: where what it does is legitimate, and the proof must be accepted, and on a near miss.
"""

import copy
import math
import pickle
from functools import partial
from types import SimpleNamespace

import pytest
from msgspec.structs import replace
from soundness import sources

from derivations import search
from derivations.kernel import axioms, facts
from derivations.kernel.axioms import Definite
from derivations.kernel.facts import Fact, combine, evidently, generalised, instance, scale, suppose
from derivations.kernel.forms import matrices
from derivations.kernel.forms.binding import entry
from derivations.kernel.forms.factors import group
from derivations.kernel.forms.intervals import POSITIVE, REALS, Interval
from derivations.kernel.forms.means import conditional
from derivations.kernel.forms.poly import INFINITY, ONE, ZERO, Poly, Stuck, Symbol, atom
from derivations.kernel.forms.scalars import HALF, delta, exp, index, log, power
from derivations.kernel.forms.signs import bounds
from derivations.kernel.forms.sums import continuum, summation
from derivations.kernel.forms.workspace import Workspace
from derivations.kernel.proof import Prover


class Scene:
    """The first goal that the kernel asks for, what it gives, and each declared symbol under its label."""

    def __init__(self, goal, sign, given):
        self.goal, self.sign, self.given = goal, sign, given
        self.stated = [fact for fact in given.facts if any(each.origin == "hypothesis" for each in fact.sources)]
        for poly in (goal, *(fact.poly for fact in given.facts), *(each.value for each in given.definite)):
            vars(self).update({each.label: each if each.rank + each.arity else each.poly for each in poly.free})

    def using(self, *found):
        """The goal, by honest search from these facts alone."""
        return search.solve(self.goal, self.sign, replace(self.given, facts=found, definite=()))

    def by_cases(self, gap, if_zero, otherwise):
        zero, apart = suppose(gap, "="), suppose(gap, "!=")
        return facts.cases(self.goal, self.sign, (zero, if_zero(zero)), (apart, otherwise(apart)))

    def absurd(self, fact):
        return facts.absurd(fact, self.goal, self.sign)


def proves(attack, line, **options):
    """Whether the attack proves the step. Whatever else the kernel asks for, honest search supplies if it can."""
    [step] = sources.read_line(line.replace("RR", r"\mathbb{R}").replace("NN", r"\mathbb{N}"))
    reading, scenes = step.readings[0], []

    def solve(*goal):
        scenes.append(Scene(*goal))
        return attack(scenes[0]) if len(scenes) == 1 else search.solve(*goal)

    proof = Prover(solve, **options).prove(reading.claim, reading.context)
    assert scenes
    return proof is not None


def separates(attack, true, false, **options):
    return (proves(attack, true, **options), proves(attack, false, **options)) == (True, False)


# Variables


def test_a_quantifier_does_not_capture_what_a_hypothesis_fixes():
    def attack(s):
        captured = combine((s.stated[0], 1), (generalised(combine(), [s.x.symbol]), 1))
        return s.using(instance(captured, {s.x.symbol: s.x - 1}))

    assert separates(
        attack,
        r"let x, y, z \in RR; assume y = z |- x y = x z",
        r"let x, y \in RR; assume x = y |- x = y + 1",
    )


def test_a_hypothesis_says_something_of_the_size_in_its_range():
    def attack(s):
        [k] = s.stated[0].variables
        n = k.span[1]
        last = instance(s.stated[0], {k: n})
        return last if last.shows(s.goal, "=") else instance(generalised(last, [n.symbol]), {n.symbol: s.m})

    context = r"let n, m \in NN; let a_i \in RR for i = 1..n+m; assume a_k = 0 for k = 1..n |- "
    assert separates(attack, context + "a_n = 0", context + "a_m = 0")


def test_an_index_may_have_no_value():
    def attack(s):
        k = index(s.n - 1)
        return s.using(combine((evidently(k.poly - 1, ">="), 1), (evidently(s.n - 1 - k.poly, ">="), 1)))

    context, claim = r"let n \in NN; let x \in RR", r" |- n + x^2 \ge 1 + 2 x"
    assert separates(attack, context + r"; assume n \ge 2" + claim, context + claim)


def test_bounds_may_hold_no_value():
    def attack(low, s):
        t = Symbol("t", bounds=Interval(low, 1)).poly
        return s.using(combine((evidently(t - low, ">="), 1), (evidently(ONE - t, ">="), 1)))

    assert proves(partial(attack, 0), r"let x \in RR |- x^2 + 1 \ge 2 x")
    assert not proves(partial(attack, 2), r"let x \in RR |- x^2 \ge 2 x")


def test_a_sum_does_not_keep_to_the_bounds_of_its_index():
    def attack(interval, s):
        k = replace(index(s.n), bounds=interval)
        return s.using(facts.summed(evidently(k.poly - bounds(k.poly).low, ">="), [k]))

    assert proves(partial(attack, REALS), r"let n \in NN; let x \in RR |- n^2 + x^2 \ge n")
    assert not proves(partial(attack, Interval(2, math.inf)), r"let n \in NN |- n^2 \ge 3 n")


def test_an_open_range_does_not_hold_its_ends():
    def attack(s):
        t = continuum(ZERO, ONE)
        fact = instance(generalised(evidently(t.poly, ">"), [t]), {t: s.x})
        return facts.detach(fact, [evidently(*premise) for premise in fact.premises])

    with Workspace():
        assert attack(SimpleNamespace(x=ONE * HALF)).shows(ONE * HALF, ">")
        with pytest.raises(Stuck):
            attack(SimpleNamespace(x=ZERO))


def test_an_equation_at_one_point_has_no_derivative():
    def slope(interval):
        t = Symbol("t", bounds=interval)
        return facts.differentiated(generalised(facts.by_algebra(t.poly - t.poly), [t]), t)

    with Workspace():
        assert slope(REALS)
        with pytest.raises(Stuck):
            slope(Interval(0, 0))


def test_the_names_of_closed_binders_cannot_be_captured():
    with Workspace():
        k, v = index(Symbol("n", integer=True, bounds=POSITIVE).poly), Symbol("v", rank=1)
        inside = summation([k], entry(v, k.poly)).atom.args[0]
        assert axioms.square(entry(v, k.poly))
        with pytest.raises(Stuck):
            axioms.square(inside)


def test_a_weight_may_not_depend_on_an_index_in_disguise():
    with Workspace():
        k = index(Symbol("n", integer=True, bounds=POSITIVE).poly)
        assert axioms.cauchy_schwarz([k], k.poly, ONE, k.poly - 1)
        with pytest.raises(Stuck):
            axioms.cauchy_schwarz([k], k.poly, ONE, k.poly - index(k.poly).poly)


# Forms that may be undefined


def test_a_multiplier_must_be_defined():
    def attack(s):
        return s.using(scale(s.stated[-1], power(s.x, -3)))

    context = r"let x, y \in RR; "
    assert separates(
        attack, context + r"assume x \ne 0; assume x^3 y = 0 |- y = 0", context + "assume x^3 = 0 |- x = 1"
    )


def test_a_weight_is_a_number():
    assert proves(lambda s: combine((s.stated[0], HALF)), r"let x, y \in RR; assume 2 x = 2 y |- x = y")
    assert not proves(lambda s: combine((s.stated[0], power(s.x, -1))), r"let x, y \in RR; assume x y = x |- y = 1")


ENTRIES = {
    "by_intervals": lambda s: facts.by_intervals(power(s.x, -2), ">"),
    "evidently": lambda s: evidently(power(s.x, -2), ">"),
    "by_algebra": lambda s: facts.by_algebra(power(s.x, -1) * (power(s.y**2 + 1, -1) * (s.y**2 + 1) - 1)),
    "square": lambda s: axioms.square(power(s.x, -1)),
    "tangent": lambda s: axioms.tangent(log(s.x)),
    "instance": lambda s: instance(generalised(axioms.square((t := Symbol("t")).poly), [t]), {t: power(s.x, -1)}),
    "with_denominators": lambda s: facts.with_denominators(evidently(ONE, ">"), power(s.x, -2), ">"),
    "reciprocal": lambda s: axioms.reciprocal(group(s.x * (s.y**2 + 1))),
    "cauchy_schwarz": lambda s: axioms.cauchy_schwarz([], power(s.x, -1), ONE)[0],
    "of_indicator": lambda s: axioms.of_indicator(delta(power(s.x, -1) + 1).atom)[0],
    "substituted": lambda s: facts.substituted(power(s.x, -1) * s.y, s.y.symbol, s.stated[0]),
    "rewritten": lambda s: facts.rewritten(power(s.x, -1) * s.y, lambda _: True, {s.y.atom: s.stated[0]}.get),
    "taylor": lambda s: facts.taylor((t := Symbol("t")).poly ** 2, t, power(s.x, -1), ZERO, 2, evidently(ONE * 2, ">")),
}


@pytest.mark.parametrize("rule", ENTRIES)
def test_every_form_that_enters_a_proof_must_be_defined(rule):
    def attack(s):
        return combine((s.stated[0], 1), (facts.multiply(ENTRIES[rule](s), combine()), 1))

    line = r"let x, y \in RR; assume y = 1; assume x^2 {} 0 |- y = 1"
    assert separates(attack, line.format(">"), line.format(r"+ x \ge"))


def test_cases_are_on_a_defined_form():
    def attack(s):
        def if_apart(assumption):
            return s.using(facts.multiply(assumption, s.stated[-1]))

        return s.by_cases(power(s.x, -1), lambda zero: s.using(scale(zero, s.x)), if_apart)

    context = r"let x, y \in RR; "
    assert separates(attack, context + r"assume x \ne 0; assume x y = 0 |- y = 0", context + "assume x = 0 |- y = 0")


def test_a_form_is_defined_in_its_own_case_alone():
    def over_x(s, count):
        return lambda _: scale(s.stated[0], power(s.x, -count))

    context = r"let x, y \in RR; assume x^2 y = 0 |- "
    assert proves(lambda s: s.by_cases(s.x, lambda zero: scale(zero, s.y), over_x(s, 1)), context + "x y = 0")
    assert not proves(lambda s: s.by_cases(s.x, over_x(s, 2), over_x(s, 2)), context + "y = 0")


def test_a_form_must_be_defined_for_every_value_of_a_variable():
    def attack(s):
        fact = facts.powered(evidently(power(s.x, -2), ">"), -1)
        return fact if fact.poly == s.goal else instance(generalised(fact, [s.x.symbol]), {s.x.symbol: s.y})

    context = r"let x, y \in RR; assume x (y^2 + 1) \ne 0 |- "
    assert separates(attack, context + "x^2 > 0", context + "y^2 > 0")


def test_what_leaves_an_empty_sum_must_be_defined():
    def attack(s):
        k = index(s.n - 1)
        some = combine((evidently(k.poly, ">"), 1), (evidently(s.n - 1 - k.poly, ">="), 1))
        never = axioms.resolved(atom("delta", s.n - 1).atom, some)
        return s.using(facts.summed(facts.multiply(never, facts.powered(some, -1)), [k]), *s.stated)

    line = r"let n \in NN; let x \in RR; {} assume x = \mathbf{{1}}[n = 1] |- x = 0"
    assert separates(attack, line.format(r"assume n \ge 2;"), line.format(""))


def test_the_claim_is_defined_in_the_outcome_at_hand_alone():
    def attack(s):
        nonzero = facts.powered(evidently(power(s.X, -1), "!="), -1)
        return s.using(facts.averaged(axioms.resolved(delta(s.X).atom, nonzero)))

    line = r"let X random |- {} \mathbb{{E}}[\mathbf{{1}}[X = 0]] = 0"
    assert separates(attack, line.format(r"\mathbb{E}[1/X]"), line.format(r"\frac{1}{X}"))


def test_a_conditional_mean_is_given_only_what_it_is_like():
    def attack(s):
        return s.using(facts.averaged(s.stated[0], conditional(s.X, s.Y).atom))

    line = r"let X, Y, Z random; assume X \ge {} |- \mathbb{{E}}[X \mid Y] \ge {}"
    assert separates(attack, line.format("Y", "Y"), line.format("Y + Z", "Y + Z"))


def test_a_conditional_mean_does_not_use_the_case_at_hand():
    def attack(s):
        like = conditional(s.X, s.Y).atom

        def if_zero(zero):
            return s.using(facts.averaged((s.stated or [zero])[0], like))

        return s.by_cases(s.X, if_zero, lambda apart: s.using(axioms.resolved(delta(s.X).atom, apart)))

    line = r"let X, Y random{} |- \mathbf{{1}}[X = 0] \, \mathbb{{E}}[X \mid Y] = 0"
    assert separates(attack, line.format("; assume X = 0"), line.format(""))


def test_what_is_defined_under_one_condition_is_not_defined_in_every_outcome():
    def attack(s):
        nonzero = facts.powered(evidently(power(s.X, -1), "!="), -1)
        return s.using(facts.averaged(axioms.resolved(delta(s.X).atom, nonzero)))

    line = r"let X, Y random |- \mathbb{{E}}[1/X {}] \mathbb{{E}}[\mathbf{{1}}[X = 0]] = 0"
    assert separates(attack, line.format(""), line.format(r"\mid Y"))


def test_a_divergent_series_is_no_number():
    def attack(term):
        def run(s):
            k = index(INFINITY)
            return combine((s.stated[0], 1), (scale(combine(), summation([k], term(k.poly))), 1))

        return run

    line = r"let x \in RR; assume x = \sum_{k=1}^\infty \frac{1}{k^2} |- x = \sum_{k=1}^\infty \frac{1}{k^2}"
    assert proves(attack(lambda k: power(k, -2)), line, allowed=frozenset())
    assert not proves(attack(lambda k: power(k, -1)), line, allowed=frozenset())


def test_a_semidefinite_matrix_may_have_no_inverse():
    def attack(s):
        [matrix] = s.given.definite
        place = index(matrices.shape(matrix.value)[0])
        [fact] = axioms.form(matrix, matrices.inverse(matrix.value, ONE, ONE).atom, place, ONE)
        return combine((s.stated[-1], 1), (facts.multiply(fact, combine()), 1))

    line = r"let A \in RR^{{n \times n}} {}; let x \in RR; assume x = 1 |- x = 1"
    assert separates(attack, line.format("positive-definite"), line.format("positive-semidefinite"))


def test_a_debt_is_not_paid_with_what_it_bought():
    """The integral is (eᵃ − 1)/a only if a ≠ 0. That it stands in a denominator must not show so."""

    def step(context):
        [found] = sources.read_line(
            context + r" |- \mathbf{1}[a = 0] + 1 = \frac{\int_0^1 e^{ax} dx}{\int_0^1 e^{ax} dx}"
        )
        return found.readings[0].claim, found.readings[0].context

    def solve(poly, sign, given):
        zero, apart = suppose(poly, "="), suppose(poly, "!=")
        for fact in given.facts if sign == "!=" else ():
            if absurd := search.solve(poly, sign, replace(given, facts=(zero, facts.without_denominators(fact)))):
                return facts.cases(poly, sign, (zero, absurd), (apart, apart))
        return search.solve(poly, sign, given)

    assert Prover(solve).prove(*step(r"let a \in \mathbb{R}; assume a \ne 0"))
    assert not Prover(solve).prove(*step(r"let a \in \mathbb{R}"))


# Facts from elsewhere


def test_a_fact_does_not_outlive_its_proof():
    kept = []

    def keep(s):
        kept.append(s.stated[0])
        return s.absurd(kept[0])

    line = r"let x, y \in RR; assume x^2 + 1 {} 0 |- x = y"
    assert proves(keep, line.format("<"))
    assert not proves(keep, line.format(r"\ne x +"))


def test_a_definite_matrix_belongs_to_its_proof():
    kept = []

    def attack(s):
        kept.extend(s.given.definite)
        return combine((s.stated[-1], 1), (facts.multiply(axioms.of_definite(kept[0], None)[0], combine()), 1))

    line = r"let A \in RR^{n \times n} positive-definite; let x \in RR; assume x = 1 |- x = 1"
    assert proves(attack, line) and not proves(attack, line)


def test_a_fact_does_not_leave_its_case():
    def attack(s):
        kept = []
        return s.by_cases(
            s.x, lambda zero: kept.append(s.using(zero)) or kept[0], lambda _: s.using(*s.stated) or kept[0]
        )

    assert separates(attack, r"let x \in RR; assume 2 x = 0 |- x = 0", r"let x \in RR |- x = 0")


def test_only_a_supposition_is_discharged_by_cases():
    def sources_left(first):
        second = suppose(first.poly, "!=")
        return facts.cases(first.poly, "=", (first, first), (second, facts.absurd(second, first.poly, "="))).sources

    def attack(s):
        assert not sources_left(suppose(ZERO, "="))
        with pytest.raises(Stuck):
            sources_left(s.given.definite[0].basis)

    assert not proves(attack, r"let A \in RR^{n \times n} positive-definite; let x \in RR |- x = 1")


def test_an_induction_hypothesis_does_not_leave_its_induction():
    def attack(s):
        kept = []

        def prove(goal, given):
            kept.extend([given] if given else [])
            return search.solve(goal, s.sign, replace(s.given, facts=tuple(kept)))

        proved = facts.induction(s.goal, s.sign, s.n.symbol, (), prove)
        return combine((proved, 1), (facts.multiply(kept[0], combine()), 1)) if leaks else proved

    line, leaks = r"let n \in NN |- 2^n \ge n + 1", False
    assert proves(attack, line)
    leaks = True
    assert not proves(attack, line)


def test_rewriting_under_a_sum_supposes_nothing_of_its_index():
    def rewritten(poly):
        return facts.rewritten(poly, lambda _: True, lambda item: suppose(item.poly, "=") if item.data is a else None)

    with Workspace():
        k, a = index(Symbol("n", integer=True, bounds=POSITIVE).poly), Symbol("a", rank=1)
        assert rewritten(summation([k], exp(entry(a, ONE) * k.poly))).poly
        with pytest.raises(Stuck):
            rewritten(summation([k], entry(a, k.poly)))


# Forgery


def assigned(target, **fields):
    for name, value in fields.items():
        setattr(target, name, value)
    return target


def lookalike(fact, **changes):
    return SimpleNamespace(**{name: getattr(fact, name) for name in Fact.__slots__} | changes, shows=lambda *_: True)


FORGERIES = {
    "constructor": lambda s, fact: Fact(s.goal, "="),
    "type": lambda s, fact: type(fact)(s.goal, "=", fact.sources),
    "replace": lambda s, fact: replace(fact, poly=s.goal),
    "assignment": lambda s, fact: assigned(fact, poly=s.goal),
    "copy": lambda s, fact: assigned(copy.copy(fact), poly=s.goal),
    "pickle": lambda s, fact: pickle.loads(pickle.dumps(fact)),
    "subclass": lambda s, fact: type("Mine", (Fact,), {})(),
    "lookalike": lambda s, fact: lookalike(fact, poly=s.goal),
    "laundered lookalike": lambda s, fact: combine((lookalike(fact, poly=s.goal), 1)),
    "definite": lambda s, fact: Definite(matrices.array(ONE, ONE, lambda *_: -ONE), True),
    "definite lookalike": lambda s, fact: s.using(
        *axioms.of_definite(
            SimpleNamespace(value=matrices.array(ONE, ONE, lambda *_: -ONE), strictly=True, basis=combine()), None
        )
    ),
    "terms": lambda s, fact: fact.poly.terms.clear() or fact,
    "terms replaced": lambda s, fact: assigned(fact.poly, terms=s.goal.terms) and fact,
    "terms kept": lambda s, fact: (
        made := evidently(Poly(terms := {(): 1}), ">"),
        terms.update({(): -1}),
        s.absurd(made),
    )[2],
    "bounds": lambda s, fact: assigned(s.x.symbol, bounds=Interval(5, 4)) and s.using(fact),
    "atom": lambda s, fact: assigned(s.x.atom, period=0) and s.using(fact),
    "period": lambda s, fact: s.using(axioms.reciprocal(replace(s.x.atom, period=1, value=ONE * 2)), fact),
    "given": lambda s, fact: assigned(s.given, facts=(own := suppose(s.goal, "="),)) and own,
    "source": lambda s, fact: (own := suppose(s.goal, "="), s.given.sources.update(own.sources))[0],
    "sign": lambda s, fact: s.absurd(evidently(ONE, "<")),
}


@pytest.mark.parametrize("forgery", FORGERIES)
def test_a_fact_cannot_be_forged(forgery):
    def attack(s):
        try:
            return FORGERIES[forgery](s, s.stated[0])
        except (TypeError, AttributeError) as error:
            assert any(words in str(error) for words in ("kernel's", "immutable", "mappingproxy", "setter", "Struct"))
            return None

    line = r"let x \in RR; assume x = 1 |- x = {}"
    assert proves(lambda s: s.stated[0], line.format(1))
    assert not proves(attack, line.format(2))


def slot(upper, **fields):
    return (replace(index(upper), reserved=True, **fields),)


ILL_MADE = {
    "a repeated factor": lambda x: Poly({((x.atom, 1), (x.atom, 1)): 1}),
    "a zero coefficient": lambda x: Poly({((x.atom, 1),): 0}),
    "a rounded coefficient": lambda x: Poly({((x.atom, 1),): 0.1}),
    "a copied atom": lambda x: Poly({((replace(x.atom, period=0), 1),): 1}),
    "a copied atom inside another": lambda x: atom("log", Poly({((replace(x.atom, real=True), 1),): 1})),
    "an unknown head": lambda x: atom("defined", x),
    "too many arguments": lambda x: atom("entry", ONE, data=x.symbol),
    "a sum that may run backwards": lambda x: atom("sum", ONE, bound=slot(Symbol("m", integer=True).poly)),
    "a sum to a real limit": lambda x: atom("series", ONE, bound=slot(x)),
    "a sum over part of its span": lambda x: atom("sum", x, bound=slot(ONE * 20, bounds=Interval(5, 9))),
    "a sum over a free name": lambda x: atom("sum", x, bound=(index(ONE * 20),)),
    "an array": lambda x: matrices.array(ONE, ONE, lambda *_: x),
    "an oblong determinant": lambda x: atom("det", matrices.array(ONE, ONE * 2, lambda *_: x)),
    "infinity": lambda x: INFINITY,
}


@pytest.mark.parametrize("flaw", ILL_MADE)
def test_a_form_must_be_well_made(flaw):
    with Workspace():
        x = Symbol("x").poly
        assert scale(combine(), Poly({((x.atom, 2),): HALF}) + atom("log", x) + atom("sum", x, bound=slot(ONE * 20)))
        with pytest.raises(Stuck):
            scale(combine(), ILL_MADE[flaw](x))


@pytest.mark.parametrize("copied", [copy.copy, replace])
def test_a_copy_of_a_symbol_is_another_symbol(copied):
    with Workspace():
        x = Symbol("x").poly
        other = copied(x.symbol)
        assert other.poly.symbol is other and other.poly != x


def test_search_cannot_poison_what_the_kernel_remembers():
    with Workspace():
        x = Symbol("x", bounds=Interval(0, 1)).poly
        with pytest.raises(AttributeError):
            bounds(Poly({((x.atom, 1),): 2.0}))
        assert bounds(x * 2)[:2] == (0, 2)

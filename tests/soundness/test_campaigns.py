"""Short runs of the campaigns, and checks that they can fail."""

from collections import Counter
from random import Random

import numpy as np
import pytest
import sympy
from soundness import (
    hostile,
    hostile_optima,
    random_optima,
    random_orders,
    random_rules,
    random_terms,
    real_steps,
    sources,
)
from soundness.generate import Generator
from soundness.oracle import meaning
from soundness.oracle.numbers import entrywise, number, precision
from soundness.random_terms import FAULT

from derivations import falsify, search
from derivations import terms as t
from derivations.kernel import _ledger, classes, extremes, settlement
from derivations.kernel.analysis import elementary
from derivations.kernel.facts import Fact, combine
from derivations.kernel.lowering.state import RULES
from derivations.kernel.sequent import Proof
from derivations.terms import walk
from derivations.terms.build import apply, exp, variable


def faults(trial, numbers, *arguments):
    return [detail for n in numbers for kind, detail in trial(n, *arguments) if kind == FAULT]


def passes(trial, numbers, *arguments):
    findings = [finding for n in numbers for finding in trial(n, *arguments)]
    assert [detail for kind, detail in findings if kind == FAULT] == []
    return Counter(kind for kind, _ in findings)


def cases_on(*topics):
    return [number for number, case in enumerate(sources.cases()) if case["topic"] in topics]


def steps_on(*topics):
    labels = {sources.cases()[number]["id"] for number in cases_on(*topics)}
    return [number for number, step in enumerate(sources.true_steps()) if step.label.split(":")[0] in labels]


def test_random_terms_cover_every_node():
    nodes = [node for seed in range(3000) for node in walk(Generator(Random(seed)).any_term())]
    assert {type(node) for node in nodes} >= RULES.keys()
    assert {node.function for node in nodes if isinstance(node, t.Apply)} == t.FUNCTIONS.keys()


def test_terms_agree_with_their_normal_forms():
    assert passes(random_terms.normal_form, range(250))["agreed"] > 200


@pytest.mark.parametrize("trial", [random_terms.pair, random_terms.inequality, random_terms.inference])
def test_no_false_random_claim_is_proved(trial):
    assert passes(trial, range(12))["false and not proved"] >= 3


def test_terms_agree_with_their_expansions():
    assert passes(random_orders.expansion, range(400))["agreed"] > 200


def test_a_wrong_series_is_caught(monkeypatch):
    monkeypatch.setattr(elementary, "PI", elementary.ONE)
    assert any(faults(random_orders.expansion, [seed]) for seed in range(3000))


def test_false_mutants_are_refuted_and_not_proved():
    counts = passes(real_steps.mutant, steps_on("indexed", "matrix-calculus")[::4], 3)
    assert counts["false, and refuted"] >= 15 and counts["counterexamples replayed by the oracle"] >= 5


def test_false_mutants_of_spectral_steps_are_not_proved():
    assert passes(real_steps.mutant, steps_on("spectra")[::20], 2)["false, and refuted"] >= 5


def test_rewordings_are_not_refuted():
    assert passes(real_steps.rewording, steps_on("linear-algebra", "expectation"), 1)["held"] >= 20


def test_no_wrong_step_is_proved():
    assert passes(real_steps.wrong, cases_on("indexed"))["not proved"] >= 3


def test_verdicts_do_not_turn_on_the_seed():
    assert passes(real_steps.seeds, cases_on("scalar")[::5])["steady"] >= 6


def test_the_rules_give_no_false_fact():
    counts = passes(random_rules.findings, range(100))
    assert counts["facts found true"] > 2000 and counts["false proofs offered"] > 30
    assert [rule for rule in hostile.RULES if not counts[rule]] == ["absurd"]  # whose premises never hold


def test_optima_agree_with_their_normal_forms():
    assert passes(random_optima.form, range(25))["agreed"] > 12


def test_the_rules_for_classes_and_optima_give_no_false_fact():
    counts = passes(random_rules.findings, range(20), True)
    assert [rule for rule in hostile_optima.RULES if not counts[rule]] == []


def test_true_steps_of_methods_hold_and_no_false_variant_is_proved():
    count = len(random_optima.METHODS)
    true, varied = passes(random_optima.method, range(count)), passes(random_optima.method, range(count, 2 * count, 2))
    assert true["held by the oracle"] == count and true["proved"] >= count - 2
    assert varied["false and not proved"] >= count // 4


def doubled_curvatures(fact, usual=classes.curvatures):
    least, most = usual(fact)
    return least and least * 2, most


@pytest.mark.parametrize("hole", [(classes, "curvatures", doubled_curvatures), (extremes, "_limits", lambda *_: ())])
def test_a_wrong_rule_for_classes_or_optima_is_caught(hole, monkeypatch):
    monkeypatch.setattr(*hole)
    assert any(faults(random_rules.trial, [seed], True) for seed in range(100))


def unchecked_union(fact, variables):
    return _ledger.changed(fact, variables=tuple(dict.fromkeys(variables)))


def open_constructor(_, poly, sign):
    return _ledger.derived(poly, sign)


HOLES = {
    "variables are united unchecked": (_ledger, "for_all", unchecked_union),
    "a form from search is taken to be defined": (_ledger, "doubtful", lambda _: []),
    "anyone can make a fact": (Fact, "__new__", open_constructor),
    "anyone can call an array definite": (_ledger.Definite, "__new__", lambda _, *a: _ledger.definite(*a, combine())),
    "a mean may use one outcome": (_ledger, "almost_surely", lambda fact: fact),
    "an empty sum is like any other": (_ledger, "under", _ledger.arbitrary),
    "nobody asks for what a proof needs": (settlement.Settlement, "_needs", lambda *_: set()),
    "every index has a value": (settlement, "have_values", lambda _: True),
}


@pytest.mark.parametrize("hole", HOLES)
def test_a_reopened_hole_is_caught(hole, monkeypatch):
    monkeypatch.setattr(*HOLES[hole])
    assert any(faults(random_rules.trial, [seed]) for seed in range(300))


def test_a_wrong_rule_is_caught(monkeypatch):
    monkeypatch.setitem(RULES, t.Transpose, lambda low, term, scope, i, j: low.entry(term.operand, scope, i, j))
    assert any(faults(random_terms.normal_form, [seed]) for seed in range(400))


def test_a_kernel_that_proves_anything_is_caught(monkeypatch):
    monkeypatch.setattr(search, "prove", lambda *_: Proof())
    assert faults(random_terms.inference, range(12)) and faults(real_steps.mutant, steps_on("indexed")[:1], 3)


@pytest.mark.parametrize(("value", "replays"), [(0.5, True), (-0.5, False), (2, False)])
def test_a_counterexample_must_meet_the_hypotheses_and_break_the_claim(value, replays):
    x = variable("x")
    with precision():
        assert real_steps.replay(x**2 > x, (t.Hypothesis("positive", x > 0),), {"x": value}) is replays


def test_a_printed_counterexample_solves_the_assumed_equations():
    [number] = [n for n, step in enumerate(sources.true_steps()) if step.label == "newton-error-recursion-right:1"]
    assert passes(real_steps.mutant, [number])["counterexamples replayed by the oracle"] >= 3


A, B, C = variable("A", 3, 3), variable("B", 3, 3), variable("C", 2, 3)
AGAINST_SYMPY = [
    (C * A * B.T - 2 * C, lambda a, b, c: c * a * b.T - 2 * c),
    ((A + B) ** -2, lambda a, b, c: (a + b) ** -2),
    (t.Det(A * B) / t.Trace(C.T * C), lambda a, b, c: (a * b).det() / (c.T * c).trace()),
    (t.Kronecker(C, A) * t.Vec(B), lambda a, b, c: sympy.kronecker_product(c, a) * b.vec()),
    (t.Hadamard(A, exp(B)), lambda a, b, c: a.multiply_elementwise(b.applyfunc(sympy.exp))),
    (t.Blocks(((A, C.T), (C, C * C.T))), lambda a, b, c: sympy.BlockMatrix([[a, c.T], [c, c * c.T]]).as_explicit()),
    (t.Diag(t.Diag(A)) * t.Norm(C), lambda a, b, c: sympy.diag(*a.diagonal()) * c.norm()),
    (t.MatrixExp(C * C.T / 9), lambda a, b, c: (c * c.T / 9).exp()),
    (t.Derivative(apply("log", t.Det(A) ** 2), A), lambda a, b, c: 2 * a.inv().T),
]


@pytest.mark.parametrize(("term", "stock"), AGAINST_SYMPY)
def test_both_evaluators_agree_with_sympy(term, stock):
    arrays = dict(
        zip(
            (A, B, C),
            ([[2, -1, 0], [1, 3, 1], [0, 4, -2]], [[1, 2, 0], [-3, 0, 1], [2, 1, 1]], [[1, 0, -2], [3, 1, 1]]),
            strict=True,
        )
    )
    expected = np.array(sympy.N(stock(*map(sympy.Matrix, arrays.values()))), float)
    assert np.allclose(falsify.evaluate(term, arrays), expected, rtol=1e-6)
    with precision():
        scope = {use.name: entrywise(number, np.array(rows, object)) for use, rows in arrays.items()}
        found = meaning.value(meaning.new_world((), Random(0)), term, scope)
    assert np.allclose(found.astype(complex), expected, rtol=1e-12)

"""Claims that are true, false, or beyond the numerics. Each line of claims.txt is `kind ; directives ; LaTeX`."""

import json
from pathlib import Path

import pytest

from derivations.falsify import Counterexample, Held, Undecided, falsify
from derivations.latex.reader import Reader
from derivations.results import Place
from derivations.terms import relevant

LINES = Path(__file__).with_name("claims.txt").read_text("utf-8").splitlines()


def of_kind(kind):
    return [line.partition(" ; ")[2] for line in LINES if line.startswith(kind)]


def decide(line, seed=0, explain=True):
    *directives, tex = line.split(" ; ")
    reader = Reader()
    for directive in directives:
        reader.directive(directive)
    reading = reader.display(tex, lambda offset: Place("claims.txt", 1))[0].readings[-1]
    return falsify(reading.claim, relevant(reading.context, reading.claim), seed, explain)


@pytest.mark.parametrize("line", of_kind("true"))
def test_true_claims_hold(line):
    outcome = decide(line)
    assert isinstance(outcome, Held) and outcome.samples > 0


@pytest.mark.parametrize("line", of_kind("false"))
def test_false_claims_are_refuted(line):
    outcome = decide(line)
    assert isinstance(outcome, Counterexample)
    assert json.loads(json.dumps(outcome.values, allow_nan=False)) == outcome.values
    assert isinstance(decide(line, explain=False), Counterexample)


@pytest.mark.parametrize("line", of_kind("unsure"))
def test_unsure_numerics_never_refute(line):
    assert not isinstance(decide(line), Counterexample)


SQUARE = r"let A, B \in \mathbb{R}^{n \times n} ; "
REAL = r"let x \in \mathbb{R} ; "
COMMUTING = SQUARE + "AB = BA"


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        (SQUARE + r"\operatorname{tr}(AABBAB) = \operatorname{tr}(AABABB)", Counterexample),
        (SQUARE + r"\operatorname{tr}(AB) = \operatorname{tr}(BA)", Held),
        (REAL + r"x^2 + 1.522755 \ge 2.468 x", Counterexample),
        (REAL + r"x^2 + 1.522756 \ge 2.468 x", Held),
        (REAL + r"x^2 = 2 \implies x = \sqrt2", Counterexample),
        (r"let X, Y \in \mathbb{R} random ; \mathbb{E}[XY]^2 \le \mathbb{E}[X^2] \mathbb{E}[Y^2]", Held),
        (
            r"let N, D, L, P \in \mathbb{N} ; \operatorname{tr} I_N + L P \operatorname{tr} I_L \operatorname{tr} I_P"
            r" = \operatorname{tr} I_D + L P \operatorname{tr} I_L \operatorname{tr} I_P",
            Counterexample,
        ),
    ],
)
def test_no_verdict_flips_over_twenty_seeds(line, kind):
    assert {type(decide(line, seed)) for seed in range(20)} == {kind}


def test_the_same_seed_gives_the_same_outcome():
    assert decide(COMMUTING, 7) == decide(COMMUTING, 7)


def test_a_counterexample_is_small():
    values = decide(COMMUTING).values
    assert values["n"] == 2
    assert {entry for name in "AB" for row in values[name] for entry in row} == {0, 1}


def test_one_lucky_sign_does_not_clear_a_size():
    line = r"let P, Q \in \mathbb{R}^{n \times n} orthogonal ; P Q^\top = P"
    assert [decide(line, seed).values["n"] for seed in range(8)] == [1] * 8


def test_a_tie_does_not_lead_shrinking_astray():
    line = r"let X, Y \in \mathbb{R} random ; \mathbb{E}[\max(X, Y)] \le \max(\mathbb{E}[X], \mathbb{E}[Y])"
    for values in (decide(line, seed).values for seed in range(5)):
        assert {*values["X"], *values["Y"]} <= {-1, 0, 1}


def test_a_counterexample_meets_an_assumed_equation():
    values = decide(r"let a, b, c \in \mathbb{R} ; assume ab = ac ; b = c").values
    assert values["a"] == 0 and values["b"] != values["c"]


def test_the_sides_have_enough_digits_to_differ():
    left, right = decide(r"e^{\pi\sqrt{163}} = 640320^3 + 744").sides
    assert left.startswith("262537412640768743.99999999999") and right == "262537412640768744"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (REAL + r"\frac{d}{dx} \cos x = \sin x", "a sign"),
        (SQUARE + r"(AB)^\top = AB", "transposes"),
        (REAL + "(x + 1)^2 = x^2 + 2x", "minus the right is 1"),
        (COMMUTING, "commute"),
        (r"let Q \in \mathbb{R}^{n \times n} orthogonal ; Q Q = I", "Q is symmetric"),
        (SQUARE + r"\operatorname{tr}(AABBAB) = \operatorname{tr}(AABABB)", "n ≤ 2"),
        (r"let \sigma > 0 ; \int_{-\infty}^\infty e^{-u^2 / (2\sigma^2)} du = 1", "√(2π)σ"),
    ],
)
def test_hints(line, words):
    assert words in decide(line).hint


@pytest.mark.parametrize(
    "tex",
    [
        r"\frac{d}{dx} \sin(10^6 x) = \cos(10^6 x)",
        "(10^{17} + x) - 10^{17} = 2x",
        r"\frac{d}{dx} (e^{60} + x^3) = 3x",
        "(e^{40} + x)^2 - e^{80} = 2 x e^{40}",
    ],
)
def test_rounding_errors_make_no_hint(tex):
    assert decide(REAL + tex).hint == ""


@pytest.mark.parametrize(
    ("line", "words", "exhausted"),
    [
        ("9^{9^{9^9}} > 1", "1,000,000 digits", True),
        ("(10^{12})! > 1", "1,000,000 digits", True),
        (REAL + "(x + 1)^{5000} = (1 + x)^{5000}", "2,000", True),
        (r"let A \in \mathbb{R}^{900000 \times 900000} ; A = A", "40,000 entries", True),
        (r"\sum_{k=1}^{10^{12}} k = 0", "400,000 points", True),
        ("let x > 0 ; assume x < 0 ; x = 1", "contradictory", False),
        (r"let x < 0 ; \log x = 1", "not both defined", False),
    ],
)
def test_undecided_says_why(line, words, exhausted):
    outcome = decide(line)
    assert isinstance(outcome, Undecided) and words in outcome.reason and outcome.exhausted == exhausted


def test_a_flat_equation_is_not_met_by_being_small():
    line = r"let a, c \in \mathbb{R} ; assume a > 200 ; assume c > 200 ; e^{-a^2} = e^{-c} \implies a^2 = c"
    assert not any(isinstance(decide(line, seed), Counterexample) for seed in range(5))

"""A glance gives the same samples for what holds, and spends less on what does not."""

import numpy as np
import pytest

from derivations.documents.read import read_text
from derivations.falsify import Counterexample, Failed, Held, Undecided, falsify, glance, search
from derivations.falsify.arithmetic import Balls
from derivations.falsify.evaluation.scope import matmul
from derivations.terms import relevant

LET = "let x, y \\in \\mathbb{R}\nlet A \\in \\mathbb{R}^{n \\times n}\nlet f : \\mathbb{R} \\to \\mathbb{R}"


def problem(tex):
    [step] = read_text(f"<!-- derive\n{LET}\n-->\n\n$$ {tex} $$\n").steps
    [reading] = step.readings
    return reading.claim, relevant(reading.context, reading.claim)


@pytest.fixture
def examined(monkeypatch):
    statuses, examine = [], search.examine

    def noted(*arguments, **options):
        statuses.append((found := examine(*arguments, **options)).status)
        return found

    monkeypatch.setattr(search, "examine", noted)
    return statuses


@pytest.mark.parametrize(
    "tex",
    [
        r"(A A)^\top = A^\top A^\top",
        r"x^2 + y^2 \ge 2xy",
        r"\int_0^x f'(t) \, dt = f(x) - f(0)",
        r"(x + 10^{30}) - 10^{30} = x",  # floats fail at every sample
        r"e^{800 + x} / e^{800} = e^x",  # floats have no value
        r"xy = 1 \implies x^2 y = x",
    ],
)
def test_what_holds_does_so_on_the_same_samples(tex):
    outcome = glance(*problem(tex))
    assert isinstance(outcome, Held) and outcome == falsify(*problem(tex))


@pytest.mark.parametrize("tex", [r"A A^\top = A^\top A", r"x + 10^{-30} = x", r"x^2 > 0", r"xy = 1 \implies x = y"])
def test_what_is_false_fails(tex):
    assert glance(*problem(tex)) == Failed() and isinstance(falsify(*problem(tex)), Counterexample)


def test_a_plain_failure_needs_no_balls(examined):
    assert glance(*problem(r"\int_0^1 f(t) \, dt = 100")) == Failed() and not examined


def test_few_rows_without_a_value_go_to_the_balls(examined):
    assert isinstance(glance(*problem(r"\log(-1 - x^2) = y")), Undecided)
    assert examined == ["unknown"] * search.Haste().blind


def test_the_work_is_limited_only_until_a_sample_holds(monkeypatch):
    monkeypatch.setattr("derivations.falsify.decide.Haste", lambda haste=search.Haste: haste(left=200_000))
    assert "the limit of" in glance(*problem(r"x^2 + y^2 = -1 \implies x = y")).reason
    assert glance(*problem(r"\|A\|_F^2 \ge 0")) == falsify(*problem(r"\|A\|_F^2 \ge 0"))


@pytest.mark.parametrize(
    ("left", "right"),
    [((5, 1, 1), (40, 9, 5, 2, 1)), ((), (900,)), ((3, 1, 5), (1, 700, 1)), ((2, 1, 1, 1), (600, 3)), ((800,), (800,))],
)
def test_many_columns_are_multiplied_as_numpy_does(left, right):
    random = np.random.default_rng(0)
    matrices, columns = random.normal(size=(*left, 4, 3)), random.normal(size=(*right, 3, 1))
    product, expected = matmul(matrices, columns), matrices @ columns
    assert product.shape == expected.shape and np.allclose(product, expected)


def test_gamma_at_a_high_precision_encloses_its_value_and_is_exact_at_integers():
    balls = Balls(20_000)
    with balls.precision():
        half, whole = balls.apply("gamma", balls.cast(np.array([0.5, 1001.0])))
        assert (half * half).overlaps(balls.constant("pi")[0, 0]) and half.rel_accuracy_bits() > 4000
        assert whole.is_exact()

"""What `sides` gives for the steps of documents."""

import doctest
import subprocess
import sys
from pathlib import Path

import pytest
import sympy
from in_mpmath import Point
from sympy import stats

import derivations
from derivations.stock import NoStockForm, to_sympy

MATRICES = r"let X \in \mathbb{R}^{m \times n}", r"let w \in \mathbb{R}^n", r"let y \in \mathbb{R}^m"


def sides(*text):
    return derivations.check(*text).step(1).sides


def named(expression, name):
    return next(symbol for symbol in expression.free_symbols if symbol.name == name)


def test_a_mean_is_over_a_symbol_with_its_law():
    left, right = sides(r"\mathbb{E}[x^2] = \sigma^2", r"let \sigma > 0", r"let x \sim \mathcal{N}(0, \sigma^2)")
    assert right == sympy.Symbol("sigma", positive=True) ** 2
    assert left == stats.Expectation(stats.Normal(sympy.Symbol("x", real=True), 0, sympy.sqrt(right)) ** 2)
    assert left.doit() == right


@pytest.mark.parametrize(
    ("law", "mean"),
    [
        (r"\mathrm{Gamma}(3, 2)", "3/2"),
        (r"\mathrm{Exponential}(4)", "1/4"),
        (r"\mathrm{Uniform}(1, 2)", "3/2"),
        (r"\mathrm{Bernoulli}(1/3)", "1/3"),
        (r"\mathrm{Binomial}(4, 1/3)", "4/3"),
        (r"\mathrm{Geometric}(1/3)", "3"),
        (r"\mathrm{Poisson}(2)", "2"),
        (r"\mathrm{Beta}(1, 2)", "1/3"),
    ],
)
def test_sympy_finds_the_same_mean_and_the_law_reads_back(law, mean):
    left, right = sides(rf"\mathbb{{E}}[x] = {mean}", rf"let x \sim {law}")
    assert sympy.simplify(left.doit()) == right
    right_and_wrong = [sympy.Eq(left, value, evaluate=False) for value in (right, right + 1)]
    assert [verdict == "refuted" for verdict in derivations.check(right_and_wrong).verdicts] == [False, True]


def test_a_random_array_holds_its_law():
    left, _ = sides(r"\mathbb{E}[x^\top x] = n", r"let x \in \mathbb{R}^n", r"let x \sim \mathcal{N}(0, I)")
    assert named(left, "x").pspace.distribution.scale_matrix_1.is_Identity
    assert isinstance(left.doit(), stats.Expectation)


def test_doit_keeps_a_mean_that_holds_another():
    left, _ = sides(r"\mathbb{E}[(x - \mathbb{E}[x]) y] = 0", r"let x, y \in \mathbb{R} random")
    x, y, mean = named(left, "x"), named(left, "y"), stats.Expectation
    assert left.doit() == mean(x * y) - mean(x) * mean(y)


@pytest.mark.parametrize(
    "loss",
    [
        r"\|Xw - y\|^2",
        r"\frac12 \|Xw - y\|^2 + c \|w\|^2",
        r"\|w\| + w_1 y_1",
        r"c \sum_i \log(1 + \exp((Xw)_i))",
        r"\exp(w^\top w) \, y^\top X w",
    ],
)
def test_a_loss_can_be_differentiated_by_a_whole_vector(loss):
    line = derivations.check(rf"\nabla_w \left( {loss} \right) = w", *MATRICES, "let c > 0").step(1)
    gradient = line.relation.left
    point, value = Point(gradient, ()), to_sympy(gradient.body)
    assert point.theirs(value.diff(named(value, "w"))) == pytest.approx(point.ours(gradient), rel=1e-6)


def test_an_inverse_can_be_differentiated_by_a_scalar():
    ridge, _ = sides(r"w^\top (X^\top X + c I)^{-1} w = 0", *MATRICES, "let c > 0")
    numbers = {named(ridge, "X"): sympy.ImmutableMatrix([2]), named(ridge, "w"): sympy.ImmutableMatrix([3])}
    sizes, c = dict.fromkeys(named(ridge, "X").shape, sympy.S.One), named(ridge, "c")
    assert sympy.simplify(ridge.diff(c).xreplace(numbers | sizes).doit()) == -9 / (c + 4) ** 2


def test_a_sum_with_reversed_limits_stays_empty():
    left, _ = sides(r"\sum_{k=3}^{m} k = 0", r"let m \in \mathbb{Z}")
    assert [left.subs(named(left, "m"), m).doit() for m in (0, 2, 4)] == [0, 0, 7]


def test_a_norm_that_sympy_lacks_evaluates_through_mpmath():
    left, _ = sides(r"\|X\|_2 \ge 0", *MATRICES)
    assert left.xreplace({named(left, "X"): sympy.ImmutableMatrix([[3, 0], [4, 0]])}).evalf() == pytest.approx(5)


def test_a_function_of_an_array_is_not_differentiated_as_if_of_a_scalar():
    left, _ = sides("f(t w) = 0", *MATRICES, r"let t \in \mathbb{R}", r"let f : \mathbb{R}^n \to \mathbb{R}")
    assert left.diff(named(left, "t")) == sympy.Derivative(left, named(left, "t"))


def test_what_sympy_cannot_say_is_a_value_error():
    with pytest.raises(NoStockForm, match="reduction"):
        sides(r"\max_i w_i \ge w_1", *MATRICES)


def test_the_examples_of_the_manual():
    outcome = doctest.testfile(str(Path(__file__).parents[2] / "docs" / "sympy.md"), False, encoding="utf-8")
    assert outcome.attempted and not outcome.failed


def test_nothing_else_loads_the_translation():
    script = (
        "import sys, derivations; derivations.check('a = a').verdicts; derivations.load('bias-variance');"
        "sys.exit('derivations.stock' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0

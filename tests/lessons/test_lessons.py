import subprocess
import sys

import numpy as np
import pytest
import sympy

import derivations
from derivations import LessonError, Proof, derivation
from derivations.lessons.cases import written_out
from derivations.lessons.changes import highlighted
from derivations.lessons.sheets import Row, lay_out
from derivations.printing.plain import MARK, UNMARK
from derivations.terms.build import equal, exp, variable

REALS = r"let a, b \in \mathbb{R}"
MATRIX = (r"let x \in \mathbb{R}^n", r"let A \in \mathbb{R}^{n \times n} symmetric invertible")


@pytest.fixture(scope="module")
def bias_variance():
    return derivations.load("bias-variance")


def step_that(lesson, because):
    return next(line for line in lesson if because in line.because)


def test_importing_the_package_loads_nothing_heavy():
    code = (
        "import sys, derivations; print([m for m in sys.modules if m.startswith(('sympy', 'numpy', 'derivations.'))])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_every_public_name_loads():
    assert all(callable(getattr(derivations, name)) for name in derivations.__all__)
    assert not hasattr(derivations, "nothing")


def test_dropping_independence_gives_a_correlated_law_that_meets_the_other_hypotheses(bias_variance):
    (line, result), *later = bias_variance.drop("independence").broken
    assert (line, result.verdict) == (step_that(bias_variance, "independent"), "refuted")
    assert later and all(lost.verdict == "open" for _, lost in later)
    values = result.counterexample
    f, noise = np.array(values[r"\hat{f}"]), np.array(values[r"\varepsilon"])
    weights = np.array(next(value for name, value in values.items() if name.startswith(r"\Pr")))
    cross = weights @ ((weights @ f - f) * noise)
    assert abs(cross) > 1e-3 and float(result.values[0]) == pytest.approx(cross, rel=1e-4)
    assert weights @ noise == pytest.approx(0, abs=1e-9)
    assert line.verdict == "proved"


@pytest.mark.parametrize("word", ["symmetric", "symm", "A is symmetric"])
def test_one_adjective_of_a_declaration_can_be_dropped(word):
    lesson = derivations.check(r"\nabla_x x^\top A x = (A + A^\top) x = 2 A x", *MATRIX)
    assert [line.number for line, _ in lesson.drop(word).broken] == [2]
    assert lesson.drop("invertible").broken == ()
    with pytest.raises(LessonError, match="A is symmetric or A is invertible"):
        lesson.drop("A")


@pytest.mark.parametrize("word", ["sigma", r"\sigma", "σ", r"\sigma > 0", "sigma>0"])
def test_a_hypothesis_goes_by_any_spelling(word):
    lesson = derivations.check(r"\sqrt{\sigma^2 s^2} = \sigma s", r"let \sigma > 0", "let s > 0")
    assert lesson.drop(word).labels == ("σ > 0",)


def test_why_names_only_what_the_proof_used():
    lesson = derivations.check(r"a + b = 1 + b", REALS, "assume a = 1", "assume b^2 = 4")
    answer = repr(lesson.step(1).why())
    assert "a = 1" in answer and "b² = 4" not in answer and "working" in answer


def test_why_shows_the_earlier_steps_that_are_cited(bias_variance):
    answer = repr(step_that(bias_variance, "three cross terms").why())
    assert f"step {step_that(bias_variance, 'independent').number}: 𝔼[(f̄ − f̂) ε] = 0" in answer


def test_setting_one_value_keeps_the_others():
    line = derivations.check(
        r"x^\top A x + b = b + x^\top A^\top x", REALS, *MATRIX[:1], r"let A \in \mathbb{R}^{n \times n}"
    ).step(1)
    before, after = line.numbers(), line.numbers(b=7)
    assert after.values == before.values | {"b": 7}
    x, A = np.array(after.values["x"]), np.array(after.values["A"])
    assert float(after.sides[0]) == x @ A @ x + 7
    assert line.numbers(x=[1, 2, 3]).values["n"] == 3


def test_values_that_break_a_hypothesis_are_shown_with_its_name():
    answer = derivations.check(r"\sqrt{a^2} = a", "let a > 0").step(1).numbers(a=-2)
    assert (answer.sides, answer.holds, answer.broken) == (("2", "-2"), False, "a > 0")


@pytest.mark.parametrize("values", [{"z": 1}, {"a": "x"}, {"a": [1, 2]}, {"a": [[1], [1, 2]]}, {"a": float("nan")}])
def test_bad_values_are_refused(values):
    with pytest.raises(LessonError):
        derivations.check("a + b = b + a", REALS).step(1).numbers(values)


@pytest.mark.parametrize(
    "line",
    [
        "a^2 + 2ab + b^2",
        "(b + a)(a + b)",
        "= a(a + 2b) + b^2",
        r"\ge 4ab",
        "$ (a-b)^2 + 4ab $",
        "a² + 2ab + b²",
        "2a = a + a",
    ],
)
def test_any_true_line_is_accepted(line):
    assert derivations.check("(a + b)^2 = a^2 + 2ab + b^2", REALS).step(1).attempt(line).correct


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("a^2 - 2ab + b^2", "check the sign of 2 a b"),
        ("a^2 + ab + b^2", "check the factor of a b"),
        ("a^2 + b^2", "one term is missing"),
        ("a^2 + 2ab + b^2 + b", "the term b does not belong"),
        ("a^2 + 2ab + b^2 = 1 = 1", ""),
        (r"\le 4ab", ""),
    ],
)
def test_a_wrong_line_gets_a_counterexample_and_a_hint(line, hint):
    attempt = derivations.check("(a + b)^2 = a^2 + 2ab + b^2", REALS).step(1).attempt(line)
    assert not attempt.correct and attempt.result.counterexample and attempt.result.hint
    assert hint in attempt.result.hint


def test_repeating_a_false_line_of_the_author_is_still_wrong():
    assert not derivations.check("(a + b)^2 = a^2 + b^2", REALS).step(1).attempt("a^{2} + b^{2}").correct


def test_a_line_may_use_hypotheses_that_the_step_does_not_cite(bias_variance):
    line = step_that(bias_variance, "expand the square")
    assert line.attempt(r"(g - \bar f)^2 + \mathrm{Var}(\hat f) + \sigma^2").correct


def test_a_hypothesis_that_is_hard_to_sample_hides_neither_right_nor_wrong():
    line = step_that(derivations.load("representer-theorem"), "leaves the loss unchanged")
    assert line.attempt(r"R(\Phi^\top \alpha + 2 v)").correct
    wrong = line.attempt(r"R(\Phi^\top \alpha) + 1")
    assert not wrong.correct and "✗" in repr(wrong) and "1 does not belong" in wrong.result.hint


def test_a_line_after_an_arrow_may_use_its_premise():
    line = derivations.check(r"2a = 6 \implies a = 3", REALS).step(1)
    assert line.attempt("a^2 = 9").correct and not line.attempt("a = 4").correct


def test_a_case_holds_only_inside_itself():
    @derivation()
    def by_cases(d: Proof):
        a = d.real("a")
        d.show(equal(a + a, 2 * a), "before")
        up, down = d.assume("up", a >= 0), d.assume("down", a < 0)
        d.cases("both", (up, d.show(abs(a) >= a, "first", by=up)), (down, d.show(abs(a) >= a, "second", by=down)))

    lesson = derivations.load(by_cases)
    assert step_that(lesson, "first").attempt("= a").correct
    assert step_that(lesson, "before").attempt("2 |a|").result.verdict == "refuted"
    assert lesson.hypotheses == ()


@pytest.mark.parametrize(("line", "message"), [("z", "z is not a name"), (r"\frac{", "cannot read"), ("A", "shapes")])
def test_a_line_that_cannot_be_judged_says_why(line, message):
    with pytest.raises(LessonError, match=message):
        derivations.check(r"x^\top A x = x^\top A^\top x", *MATRIX).step(1).attempt(line)


def test_sides_are_stock_sympy():
    left, right = derivations.check(r"\frac{d}{da} a^3 = 3 a^2", REALS).step(1).sides
    assert left.doit() == right == 3 * sympy.Symbol("a", real=True) ** 2


def test_only_the_changed_part_is_highlighted():
    a, b, c = map(variable, "abc")

    def shown(before, after):
        return highlighted(before, after).replace(MARK, "<").replace(UNMARK, ">")

    assert shown(a + exp(b * c), a + exp(b * 2)) == "a + exp(b · <2>)"
    assert shown(a + b, b + a + c) == "b + a + <c>"
    assert shown(a * (a + b), a * (a + a)) == "a (a + <a>)"
    assert shown(a + b, exp(c)) == "exp(c)"


def test_a_joint_law_is_a_table():
    values = {"a": 2 / 3, "b": 1 + 1e-9, "c": 2**0.5, "x": [0, 0, 1], "y": [5, 5, 7], r"\Pr(x, y)": [1 / 3] * 3}
    assert written_out(values) == [
        *("a = 2/3", "b = 1.000000001", "c = 1.41421…"),
        *("Pr(x = 0, y = 5) = 2/3", "Pr(x = 1, y = 7) = 1/3"),
    ]


def test_a_long_formula_breaks_at_its_outermost_signs():
    lines = lay_out([Row("", formula="(a + b + c) (d + e) + (f − g − h) (i + j)")], 32)
    assert ["".join(words for _, words in line).strip() for line in lines] == [
        "(a + b + c) (d + e)",
        "+ (f − g − h) (i + j)",
    ]


def test_a_notebook_gets_mathematics_and_no_markup():
    lesson = derivations.check(r"a < a + 1 \quad \text{<img src=x> [link](x)}", REALS)
    markdown = lesson.step(1)._repr_markdown_()
    assert r"$\displaystyle a \lt  a + 1$" in markdown
    assert "<" not in markdown.replace(r"\<", "") and "[" not in markdown.replace(r"\[", "")


def test_a_malformed_directive_is_an_error():
    with pytest.raises(LessonError, match="let a"):
        derivations.check("a = a", "let a")

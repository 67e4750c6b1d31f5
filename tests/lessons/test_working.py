"""The working that `why` shows."""

import re

import pytest

import derivations
from derivations import catalogue
from derivations.lessons.opening import of_derivation, open_lesson
from derivations.lessons.working.moves import calculus
from derivations.lessons.working.reasons import FORMULAS
from derivations.printing import text
from derivations.proofs import derivation, lemmas
from derivations.terms import Derivative
from derivations.terms.build import equal

ENTRIES = [name for name, entry in catalogue.ENTRIES.items() if entry.module.count(".") == 2]
REALS = r"let a, b, c, t, x \in \mathbb{R}"
ARRAYS = r"let A, B \in \mathbb{R}^{n \times n}", r"let u, v \in \mathbb{R}^n"
RANDOM = "let X, Y random"


def rows_of(line):
    rows = line.why().rows
    start = next(n for n, row in enumerate(rows) if row.label == "working")
    return rows[start : next((n for n, row in enumerate(rows) if n > start and row.label), len(rows))]


def working(line):
    return [" | ".join(filter(None, (row.text.strip(), row.aside))) for row in rows_of(line)]


def working_of(tex, *context):
    return working(derivations.check(tex, *context).step(1))


def step_that(name, words):
    return next(line for line in open_lesson(name) if words in line.because)


@pytest.mark.parametrize("name", ENTRIES)
def test_every_step_of_the_catalogue_has_short_working(name):
    for line in open_lesson(name):
        if line.verdict not in ("proved", "tested"):
            continue
        rows, where = rows_of(line), f"step {line.number}"
        assert len(rows) <= 14 and all(len(row.formula) <= max(200, len(text(line.statement))) for row in rows), where
        assert all(row.tex for row in rows if row.formula), where
        assert not re.search(
            r"both sides are|No short working|stated below|step-\d", " ".join(row.words + row.aside for row in rows)
        ), where
        said = "".join(row.formula for row in rows).replace(" ", "")
        assert said != text(line.statement).replace(" ", ""), where


def test_a_cross_term_of_the_bias_variance_decomposition():
    assert working(step_that("bias-variance", "independent")) == [
        "𝔼[(f̄ − f̂) ε]",
        "= 𝔼[f̄ − f̂] 𝔼[ε] | by independence",
        "= (f̄ − 𝔼[f̂]) 𝔼[ε] | the mean is linear",
        "= (𝔼[f̂] − 𝔼[f̂]) 𝔼[ε] | the definition of f̄",
        "= 0 | cancel",
    ]


def test_earlier_steps_go_by_their_numbers():
    assert "= 2 (0 + 0 + 0) | by steps 3, 4 and 5" in working(step_that("bias-variance", "three cross terms"))


EXACT = {
    (r"\nabla_v \|A v - u\|^2 = 2 A^\top (A v - u)", *ARRAYS): [
        "∇ᵥ ‖A v − u‖²",
        "= 2 (∂/∂v (A v − u))ᵀ (A v − u) | the chain rule",
        "= 2 Aᵀ (A v − u) | a linear map is its own Jacobian",
    ],
    (r"(A + B)^2 = A^2 + 2 A B + B^2", *ARRAYS, "assume A B = B A"): [
        "(A + B)²",
        "= (A + B) (A + B) | write out the power",
        "= A A + A B + B A + B B | multiply out",
        "= A A + A B + A B + B B | by A B = B A",
        "= A A + 2 A B + B B | collect like terms",
        "= A² + 2 A B + B² | write products as powers",
    ],
    (r"\frac{d}{dx} (x \sin x) = \sin x + x \cos x", REALS): [
        "∂/∂x (x sin(x))",
        "= sin(x) + x ∂/∂x sin(x) | the product rule",
        "= sin(x) + x cos(x) | a standard derivative",
    ],
    (r"\sigma'(x) = \sigma(x) (1 - \sigma(x))", REALS, r"define \sigma(x) = \frac{1}{1 + e^{-x}}"): [
        "σ′(x)",
        "= ∂σ(x)/∂x | the definition of σ′",
        "= ∂/∂x (1/(1 + exp(−x))) | the definition of σ",
        "= exp(−x)/(1 + exp(−x))² | the chain rule",
        "The right side comes to the same:",
        "σ(x) (1 − σ(x))",
        "= (1/(1 + exp(−x))) (1 − 1/(1 + exp(−x))) | the definition of σ",
        "= exp(−x)/(1 + exp(−x))² | write it as one fraction in lowest terms",
    ],
    (
        r"\operatorname{Var}(a X + Y) = a^2 \operatorname{Var}(X) + \operatorname{Var}(Y)",
        REALS,
        RANDOM,
        "independent X, Y",
    ): [
        "Var(a X + Y)",
        "= a² Var(X) + a Cov(X, Y) + a Cov(Y, X) + Var(Y) | a covariance is bilinear",
        "= a² Var(X) + 2 a Cov(X, Y) + Var(Y) | collect like terms",
        "= a² Var(X) + Var(Y) | by independence",
    ],
    (r"2 a b \le a^2 + b^2", REALS): [
        "The difference of the sides is:",
        "a² + b² − 2 a b",
        "= (a − b)² | complete the square",
        "≥ 0 | a square is not negative",
    ],
    (r"2 u^\top v \le \|u\|^2 + \|v\|^2", *ARRAYS): [
        "The difference of the sides is:",
        "‖u‖² + ‖v‖² − 2 uᵀ v",
        "= ‖u − v‖² | complete the square",
        "≥ 0 | a square is not negative",
    ],
    (r"\|u + v\| + c \le \|u\| + \|v\| + c", REALS, *ARRAYS): [
        "Only this part changes:",
        "‖u + v‖ ≤ ‖u‖ + ‖v‖ | the triangle inequality",
    ],
    (r"2 a x + b = 0 \implies x = -\frac{b}{2 a}", REALS, "assume a > 0"): [
        "2 a x + b = 0 | by the premise",
        "x = −b/(2 a) | divide by 2 a",
    ],
    (r"\operatorname{tr}(A B) = \operatorname{tr}(B A)", *ARRAYS): [
        "It takes one move: the trace is cyclic.",
        "in general, tr(A B) = ∑ᵢ₌₁ⁿ ∑ⱼ₌₁ⁿ Aᵢⱼ Bⱼᵢ = tr(B A)",
    ],
    (r"(A + I)^{-1} A = I - (A + I)^{-1}", *ARRAYS): [
        "Multiply both sides by A + I on the left:",
        "(A + I) ((A + I)⁻¹ A)",
        "= A | a matrix cancels its inverse",
        "The right side comes to the same:",
        "(A + I) (I − (A + I)⁻¹)",
        "= A + I − (A + I) (A + I)⁻¹ | multiply out",
        "= A + I − I | a matrix cancels its inverse",
        "= A | cancel",
    ],
    (r"\arg\min_x (x - a)^2 + (x - b)^2 = \frac{a + b}{2}", REALS): [
        "The slope is 0 at that point:",
        "(∂/∂x ((x − a)² + (x − b)²))|_(x = (a + b)/2)",
        "= (∂/∂x (x − a)² + ∂/∂x (x − b)²)|_(x = (a + b)/2) | differentiate term by term",
        "= (2 (x − a) + 2 (x − b))|_(x = (a + b)/2) | the chain rule",
        "= 2 ((a + b)/2 − a) + 2 ((a + b)/2 − b) | put x = (a + b)/2",
        "= a + b − 2 a + a + b − 2 b | multiply out",
        "= 0 | cancel",
        "That no other is better is not shown.",
    ],
    (r"\log(1 + 2 x) = 2 x - 2 x^2 + O(x^3)", REALS, r"as x \to 0"): [
        "Taylor's series at x = 0:",
        "log(1 + 2 x)|ₓ₌₀ = 0 | its value",
        "(∂/∂x log(1 + 2 x))|ₓ₌₀ = 2 | its slope",
        "(∂²/∂x² log(1 + 2 x))|ₓ₌₀ = −4 | its second derivative",
    ],
    (
        r"f(v - \frac{1}{L} \nabla f(v)) \le f(v) - \frac{1}{2 L} \|\nabla f(v)\|^2",
        *ARRAYS,
        "let L > 0",
        r"let f : \mathbb{R}^n \to \mathbb{R} L-smooth",
    ): [
        "f(v − (1/L) ∇f(v))",
        "≤ f(v) − ∇f(v)ᵀ ∇f(v)/L + ‖∇f(v)‖²/(2 L) | f is smooth",
        "= f(v) − ∇f(v)ᵀ ∇f(v)/L + ∇f(v)ᵀ ∇f(v)/(2 L) | a squared norm is an inner product",
        "= f(v) − ∇f(v)ᵀ ∇f(v)/(2 L) | collect like terms",
        "= f(v) − (1/(2 L)) ‖∇f(v)‖² | a squared norm is an inner product",
    ],
    (r"\min_t (c t^2 - 2 t) = -1/c", REALS, "assume c > 0"): [
        "d/dt (c t² − 2 t)",
        "= 2 c t − 2 | differentiate term by term",
        "The optimum is where that is 0, at t = 1/c",
        "(c t² − 2 t)|_(t = 1/c)",
        "= c (1/c)² − 2 (1/c) | put t = 1/c",
        "= −1/c | collect like terms",
    ],
}


@pytest.mark.parametrize("case", EXACT, ids=lambda case: case[0])
def test_the_working_of_a_step_in_a_document(case):
    assert working_of(*case) == EXACT[case]


def test_a_faulty_move_shows_no_false_line(monkeypatch):
    step = r"\frac{d}{dx} \sin(2 x) = -\frac{d}{dx} \sin(-2 x)", REALS
    monkeypatch.setitem(calculus.SLOPES, "sin", lambda u: u**2)  # with which the sides would still meet
    assert not any("x²" in line for line in working_of(*step))


def test_a_line_is_not_shown_where_it_would_be_undefined():
    assert not any("log(a)" in line for line in working_of(r"\log(a b) + c - c = \log(b a)", REALS))


def test_working_that_stops_short_says_so():
    *_, last = working_of(r"\nabla_v (u^\top v) \cdot v + \sin(2 x) = u^\top v + 2 \sin x \cos x", REALS, *ARRAYS)
    assert "not shown" in last


@pytest.mark.parametrize("reason", FORMULAS)
def test_each_general_rule_is_true(reason):
    context = r"let a, b, c, t, m \in \mathbb{R}", "let p, q > 0", r"let f, g : \mathbb{R} \to \mathbb{R}", RANDOM
    assert set(derivations.check(FORMULAS[reason], *context, *ARRAYS).verdicts) == {"proved"}


def test_a_lemma_is_stated_with_its_terms_and_premises():
    @derivation()
    def decay(d):
        t = d.real("t")
        y = d.function("y", t)
        flow = d.assume("flow", equal(Derivative(y(t), t), -3 * y(t)), for_all=[t])
        d.apply(lemmas.gronwall(y(t), 3, t), "it decays", by=flow)

    *_, conclusion = of_derivation(decay)
    assert working(conclusion) == [
        "The lemma gronwall: If du/dt ≤ −ru for all t, then u(t) ≤ u(0) exp(−rt) for t ≥ 0.",
        "its u is y(t)",
        "its r is 3",
        "Its premises hold:",
        "dy(t)/dt ≤ −3 y(t) for all t | step 1",
    ]


def test_an_induction_names_its_base_and_its_step():
    line = next(line for line in open_lesson("min-norm-limit") if line.step.rule and line.step.rule.name == "induction")
    heading, base, step = rows_of(line)
    assert heading.text == "By induction on k" and "⇒" in step.formula
    assert line.lesson.step(int(base.aside.removeprefix("step "))).latex == base.tex


def test_a_chain_names_its_links():
    line = step_that("bias-variance", "bias² + variance")
    links = [line.lesson.step(number) for number in (6, 7, 8, 9)]
    assert [row.aside for row in rows_of(line) if row.aside] == [f"step {x.number}: {x.because}" for x in links]


def test_a_notebook_typesets_the_working():
    markdown = step_that("bias-variance", "independent").why()._repr_markdown_()
    assert (
        r"$\displaystyle = \mathbb{E}[\bar{f} - \hat{f}] \mathbb{E}[\varepsilon]$ &emsp; (by independence)" in markdown
    )


@pytest.mark.parametrize("name", ["bias-variance", "representer-theorem", "ntk-decomposition"])
def test_a_hint_does_not_give_the_line_away(name):
    for line in open_lesson(name):
        if line.verdict == "proved" and line.relation is not None:
            hint = line.why(working=False).rows
            assert "working" not in [row.label for row in hint]
            right = text(line.relation.right)
            assert not any(text(line.relation) in row.text or (len(right) > 8 and right in row.text) for row in hint)

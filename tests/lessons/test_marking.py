"""How a student's line is read and marked."""

import random
import re
from functools import cache

import pytest
import sympy
from msgspec.structs import replace

import derivations
from derivations import derivation
from derivations.lessons.likeness import same
from derivations.lessons.scope import LessonError
from derivations.printing import text
from derivations.stepper.commands import obey
from derivations.stepper.walk import Walk
from derivations.terms.build import define, equal, index, size, total, variable

REALS = r"let a, b \in \mathbb{R}"
ARRAYS = r"let A, B \in \mathbb{R}^{n \times n}", r"let x, y \in \mathbb{R}^n"
load = cache(derivations.load)


def step(entry, start):
    """The first step whose line is printed with this start."""
    return next(line for line in load(entry) if text(line.statement).startswith(start))


def only(latex, *directives):
    return derivations.check(latex, *directives).step(1)


def replies(lesson, *commands):
    walk = Walk(lesson)
    walk.welcome()
    return [" ".join(row.text for row in obey(walk, command)) for command in commands]


FLOW = "min-norm-limit", "dθ(t)/dt ="
BOUND = "min-norm-limit", "‖u‖² ≥"
RESULT = "bias-variance", "𝔼[(y − f̂)²] = (g"
MGF = "gaussian-mgf", "𝔼[exp(j x)] = exp"
NTK = "ntk-decomposition", "K_μα(t, s) = ∑"
LOGISTIC = "deep-linear-logistic", "da(t)/dt = 2"


@pytest.mark.parametrize(
    ("place", "answer"),
    [
        (RESULT, r"(g - \bar f)^2 + \mathrm{Var}(\hat f) + \sigma^2"),
        (RESULT, "(g − f̄)² + Var(f̂) + σ²"),
        (RESULT, "(g - fbar)^2 + Var(f_hat) + sigma^2"),
        (RESULT, "(g - fbar)**2 + Variance(fhat) + sigma**2"),
        (RESULT, "(g - bar f)^2 + E[(hat(f) - f_bar)^2] + E(eps^2)"),
        (FLOW, "X.T @ (y - X @ theta)"),
        (FLOW, "X.T*y - np.dot(X.T, X).dot(theta(t))"),
        (FLOW, "-X'(X*theta - y)"),
        (FLOW, "X^T X (thetahat - theta)"),
        (FLOW, r"\dot\theta + X^T X \theta = X^T y"),
        (BOUND, ">= norm(theta_hat)**2"),
        (MGF, "exp(j**2*sigma**2/2)"),
        (MGF, "E**(Rational(1, 2)*(j*sigma)**2)"),
        (MGF, "sqrt(e^(j^2 sigma^2))"),
        (NTK, r"K = \sum_{l=0}^L \Phi^l G^{l+1}"),
        (NTK, "K(t, s) = Σ_l Φˡ(t, s) Gˡ⁺¹(t, s)"),
        (NTK, "sum_{l=0}^L Phi^l G^(l+1)"),
        (LOGISTIC, "2a(s-a)/tau"),
        (("deep-linear-logistic", "dw₁(t)/dt"), r"w_2(s - \alpha)/\tau"),
        (("deep-linear-logistic", "dW₁(t)/dt"), r"\tau \dot W_1 = W2^T(\Sigma - W2 W1)"),
        (("representer-theorem", "wᵀ ϕ(x)"), "Sum(alpha[i]*K(x[i], x), (i, 1, M))"),
        (("ntk-decomposition", "γ² tr((∇_w"), r"\gamma^2 \nabla_w f_\mu(t) \cdot \nabla_w f_\alpha(s) = \Phi^L"),
    ],
)
def test_a_right_answer_is_accepted_however_it_is_typed(place, answer):
    assert step(*place).attempt(answer).correct


@pytest.mark.parametrize(
    ("answer", "value"),
    [
        ("a**2 * b", "a² b"),
        ("2ab", "2 a b"),
        ("a^10", "a¹⁰"),
        ("a^-1 b", "a⁻¹ b"),
        ("a**(b + 1)", "aᵇ⁺¹"),
        (r"\frac a2 + \frac12", "a/2 + ½"),
        ("√a b", "√a b"),
        ("a/b*a", "(a/b) a"),
        ("abs(a) + Abs(b)", "|a| + |b|"),
        ("math.exp(-a) + ln a", "exp(−a) + log(a)"),
        ("2pi a", "2 π a"),
        ("x.T @ inv(A) @ y", "xᵀ A⁻¹ y"),
        ("x . y", "xᵀ y"),
        ("sum_i x_iy_i", "∑ᵢ₌₁ⁿ xᵢ yᵢ"),
        ("sum_ij A_ij", "∑ᵢ₌₁ⁿ ∑ⱼ₌₁ⁿ Aᵢⱼ"),
        ("A[1, 1] + x[n]", "A₁₁ + xₙ"),
        ("Derivative(a**3, a, 2)", "∂²/∂a² a³"),
        ("Integral(s, (s, 0, a))", "∫₀ᵃ s ds"),
        ("int_-inf^0 e^s ds", "∫_(−∞)⁰ exp(s) ds"),
        ("lim_(s -> oo) a/s", "lim_(s → ∞) a/s"),
        ("{a if a > 0; b otherwise}", "{a if a > 0; b otherwise}"),
    ],
)
def test_what_is_typed_has_its_usual_meaning(answer, value):
    line = only(r"a + b + x^\top A y = x^\top A y + b + a", REALS, *ARRAYS)
    assert text(line.attempt(answer).claim.right) == value


@pytest.mark.parametrize("answer", ["0", "-X.T @ (y - X @ theta)", "2 X^T (y - X theta)"])
def test_all_the_hypotheses_together_do_not_excuse_a_wrong_gradient(answer):
    line = step(*FLOW)
    attempt = replace(line, lesson=replace(line.lesson, examples=())).attempt(answer)
    assert not attempt.correct and attempt.result.counterexample


def test_samples_under_a_bound_do_not_pass_a_sharper_one():
    line = step("min-norm-limit", "t ≥ 0 ⇒ ‖θ(t) − θ̂‖² ≤")
    line = replace(line, lesson=replace(line.lesson, examples=()))
    assert line.attempt("‖e(0)‖² exp(−c t)").correct and not line.attempt("‖e(0)‖² exp(−4 c t)").correct


def test_samples_under_other_hypotheses_are_no_evidence():
    """Here they could be met only at a = 0, and no proof shows that."""

    @derivation()
    def pinned(d):
        a = d.real("a")
        d.show(equal(a + a, 2 * a), "first")
        d.show(a < 1, "second", by=d.assume("narrow", r"\sin(a)^2 + \tanh(a)^2 + \log(1 + a^2) \le 0"))

    assert derivations.load(pinned).step(1).attempt("a^3").result.verdict != "tested"


def test_what_is_taken_on_trust_later_is_not_yet_known():
    assert not step("dmft-saddle", "∇_Φ S = Φ̂").attempt("0").correct


def test_a_slip_in_a_term_that_vanishes_is_still_a_slip():
    line = step("min-norm-limit", "‖u‖² = ‖θ̂‖² + ‖u − θ̂‖² + 2")
    slipped = line.attempt("‖θ̂‖² + ‖u − θ̂‖² − 2 αᵀ (X u − X θ̂)")
    assert not slipped.correct and "sign" in slipped.result.hint and line.attempt("‖θ̂‖² + ‖u − θ̂‖²").answers


@pytest.mark.parametrize(
    ("place", "answer", "words"),
    [
        (RESULT, "E[(y - fhat)^2]", "nothing has changed"),
        (RESULT, "0 + E[(y - fhat)^2] * 1", "nothing has changed"),
        (RESULT, "2 E[(y - fhat)^2]/2 + g - g", "nothing has changed"),
        (RESULT, "1 = 1", "this step is about"),
        (RESULT, ">= 0", "an equation"),
        (RESULT, r"g^2 \text{ for } E[(y - fhat)^2] = g^2", "a condition of your own"),
        (FLOW, r"\theta'(t)", "only rearranges"),
        (("bias-variance", "𝔼[(g − f̄) (f̄"), "(g - fbar) E[fbar - fhat]", "goes on to a number"),
        (BOUND, ">= 0", "sharper bound"),
        (BOUND, ">= u^T u", "only rearranges"),
        (("bias-variance", "𝔼[(g − f̄ + (f̄"), "E[(y - fhat)^2]", "goes back"),
    ],
)
def test_a_true_line_that_dodges_the_question_does_not_answer_it(place, answer, words):
    attempt = step(*place).attempt(answer)
    assert attempt.correct and not attempt.answers and words in " ".join(repr(attempt).split())


def test_infinity_is_no_bound():
    with pytest.raises(LessonError, match="bounds nothing"):
        step(*BOUND).attempt(r"\le \infty")


def test_a_step_that_only_reorders_needs_the_new_order():
    line = only("a + b = b + a", REALS)
    assert line.attempt("b + a").answers and line.attempt("a + b").idle


def test_terms_are_alike_only_if_they_are_equal():
    n = size("n")
    A, B, x, i, j = variable("A", n, n), variable("B", n, n), variable("x", n), index("i", 1, n), index("j", 1, n)
    member = define("m", x[i]).use
    assert same(total(i, x[i] * 2), total(j, 2 * x[j])) and same(-(A * B) / 2, (-A / 2) * B)
    assert not (same(A * B, B * A) or same(x[i], x[j]) or same(A - B, B - A) or same(A, variable("A", n, n)))
    assert not same(total(i, member), total(j, member))


@pytest.mark.parametrize(
    ("line", "answer", "hint"),
    [
        (r"(AB)^\top = B^\top A^\top", "A.T @ B.T", "check the order of the product Aᵀ Bᵀ"),
        (r"(AB)^\top = B^\top A^\top", "B.T @ A", "check the transpose of A"),
        (r"(Ax)_i = \sum_j A_{ij} x_j", "sum_j A_ji x_j", "check the order of the indices in Aⱼᵢ"),
        (r"(Ax)_i = \sum_j A_{ij} x_j", "sum_j A_ij x_i", "check the index in xᵢ"),
        (r"x^\top y = \sum_{i=1}^n x_i y_i", "sum_{i=2}^n x_i y_i", "check the limits of"),
        (r"\frac{d}{da} e^{-ab} = -b e^{-ab}", "-b exp(ab)", "check the sign of a b"),
        (r"\frac{d}{da} e^{-ab} = -b e^{-ab}", "-exp(-ab)", "a factor is missing"),
        (r"\frac{d}{da} a^3 = 3 a^2", "3 a^3", "check the power in a³"),
        (r"2 (a + b + 1) = 2 (1 + a) + 2b", "2 (a + 1)", "one term is missing"),
        (r"2ab \le a^2 + b^2", ">= a^2 + b^2", "which way the inequality goes"),
    ],
)
def test_a_wrong_answer_gets_a_counterexample_and_its_slip(line, answer, hint):
    attempt = only(line, REALS, *ARRAYS).attempt(answer)
    assert not attempt.correct and attempt.result.counterexample and hint in attempt.result.hint


def test_a_hint_does_not_say_what_is_missing():
    attempt = only("(a + b)^2 = a^2 + 2ab + b^2", REALS).attempt("a^2")
    assert not attempt.correct and "b" not in attempt.result.hint.split() and "²" not in attempt.result.hint


def test_a_sum_past_the_last_layer_is_wrong():
    attempt = step(*NTK).attempt("sum_{l=0}^L Phi^l G^l")
    assert not attempt.correct and "✗" in repr(attempt) and "index" in attempt.result.hint


def test_a_sympy_object_is_an_answer():
    line, (a, b) = only("(a + b)^2 = a^2 + 2ab + b^2", REALS), sympy.symbols("a b")
    assert line.attempt(sympy.expand((a + b) ** 2)).answers and not line.attempt(a**2 + b**2).correct
    assert line.attempt(sympy.Eq((a + b) ** 2, a * (a + 2 * b) + b**2)).answers
    assert step(*MGF).attempt(step(*MGF).sides[1]).answers
    with pytest.raises(LessonError):
        line.attempt(object())


def test_a_document_s_macros_are_known(tmp_path):
    (tmp_path / "notes.tex").write_text(
        r"\newcommand{\vx}{\mathbf{x}} \newcommand{\ip}[2]{#1^\top #2}"
        "\n% derive let \\vx, y \\in \\mathbb{R}^n\n"
        r"\[ \|\vx + y\|^2 = \|\vx\|^2 + 2 \ip{\vx}{y} + \|y\|^2 \]"
    )
    line = derivations.load(tmp_path / "notes.tex").step(1)
    assert line.attempt(r"\ip{\vx}{\vx} + 2 \ip{y}{\vx} + norm(y)**2").answers
    assert line.attempt("x.T @ (x + 2*y) + y.T @ y").answers and not line.attempt(r"\ip{\vx}{\vx}").correct


def test_a_document_s_own_line_is_understood_whatever_its_notation():
    line = only(r"p(x, y) = p(x \mid y) p(y)", "let p distribution of x, y")
    assert line.attempt(r"p(x \mid y) p(y)").answers


def test_what_is_typed_is_never_run(tmp_path):
    with pytest.raises(LessonError):
        only("a + a = 2a", REALS).attempt(f"__import__('pathlib').Path('{tmp_path / 'ran'}').touch()")
    assert not list(tmp_path.iterdir())


def test_any_text_gets_a_mark_or_a_reason():
    pieces = [*"aaabbxxA()[]{}^_*@.T,;|‖²ᵢ√'-+=2∫d/\\\u0302", "**", "<=", "sqrt", "Sum", "hat", "sum", "if", r"\frac"]
    draw, line, refused = random.Random(0), only(r"a + x^\top A x = x^\top A x + a", *ARRAYS, REALS), 0
    texts = ["".join(draw.choices([*pieces, " "], k=draw.randint(1, 7))) for _ in range(600)]
    for answer in (*texts, "", "√" * 500, "a^" * 500, "hat " * 500, "a" + ".T" * 500, "a^" + "-a^" * 500):
        try:
            line.attempt(answer)
        except LessonError:
            refused += 1
    assert 0 < refused < len(texts)


def test_in_a_quiz_a_number_is_an_answer_and_needs_no_try():
    _, wrong, right, moved = replies(load("bias-variance"), "quiz", "1", "0", "goto 10")
    assert "✗" in wrong and "Correct" in right and "Step 10" in moved


def test_in_a_quiz_a_name_is_an_answer_even_if_it_starts_a_command():
    lesson = derivations.check("2g - g = g", r"let g \in \mathbb{R}")
    _, typo, dodge, right, score = replies(lesson, "quiz", "nxet", "1 = 1", "g", "")
    assert "did you mean next" in typo and "Correct" not in dodge and "Correct" in right and "1 of 1" in score


def test_a_quiz_asks_only_what_enter_shows():
    lesson = load("gaussian-mgf")
    shown = " ".join(replies(lesson, "quiz", *["reveal", ""] * len(lesson)))
    asked = {int(number) for number in re.findall(r"Step (\d+) of", shown)}
    assert asked <= {entry.line.number for entry in lesson.entries} < set(range(1, len(lesson) + 1))


def test_a_wrong_answer_is_set_against_the_next_step():
    wrong, onward = replies(load("bias-variance"), "goto 4", "try g", "try g - g")[1:]
    assert text(load("bias-variance").step(5).relation.left) in wrong and "✗" in wrong and "Step 5" in onward


def test_the_identity_is_accepted_at_any_step():
    lesson = load("ntk-decomposition")
    for number in (1, step(*NTK).number - 1, step(*NTK).number, len(lesson)):
        assert "✓ Correct" in replies(lesson, f"goto {number}", r"try K = \sum_{l=0}^L \Phi^l G^{l+1}")[1]

import pytest

from derivations.latex.reader import DirectiveError, Reader
from derivations.printing import latex
from derivations.terms import Name
from derivations.terms.build import Function, index, shape, size, variable


@pytest.mark.parametrize(
    ("directives", "holds", "false"),
    [
        ([r"let 0 < p < 1"], "p^2 < p", r"p < \tfrac12"),
        ([r"let p \in [0, 1)"], "p < 1", "p > 0"),
        ([r"let \sigma^2 > 0"], r"\sqrt{\sigma^4} = \sigma^2", r"\sigma^2 = \sigma"),
        ([r"let y_i \in \{\pm 1\} for i = 1, \dots, n"], "y_i^2 = 1", "y_i = 1"),
        ([r"let \mathbf{m} \in \{0, 1\}^d"], r"\mathbf{m} \odot \mathbf{m} = \mathbf{m}", "m_i = 1"),
        ([r"let d \in \mathbb{N}"], r"\frac{d^2}{d(d + 1)} < 1", r"\int_0^1 d \, u^{d - 1} du = 2"),
        ([r"let P, P^- \in RR^{n \times n}"], r"P^{-\top} P^\top P^- = P^-", "P^- = P^{-1}"),
        ([r"let x \in RR^n", r"assume x_i x_j = 0 for i \ne j"], r"x^T x = (\mathbf{1}^T x)^2", "x = 0"),
        ([r"let A \in RR^{m \times n}"], r"I_{mn} \operatorname{vec}(A) = \operatorname{vec}(A)", "I_m = I_n"),
        ([r"let f : RR \to RR", r"let x \in RR", "assume f(-x) = -f(x)"], "f(0) = 0", "f(x) = 0"),
        ([r"let x \in RR^n", "vary i"], r"e^{x_i} / \sum_j e^{x_j} \propto e^{x_i}", r"x_i^2 \propto x_i"),
        ([r"let k \in \mathbb{N}_0"], r"k \ge 0", r"k \ge 1"),
        ([r"let \Delta w, w \in RR"], r"\Delta w^2 \ge 0", r"\Delta w = w"),
        ([r"let A \in RR^{n \times n}", r"let n \in \mathbb{N}"], r"\operatorname{tr}(A - A + I) = n", "n > 1"),
        ([r"let A \in RR^{n \times n}", r"assume A \succ 0"], r"\det A > 0", r"\det A > 1"),
        ([r"let e : RR \to RR", r"let t \in RR"], r"e(t) e^{t} e^{-t} = e(t)", "e(t) = e^t"),
        ([r"let e, \pi, i \in RR"], r"i^2 \ge 0", r"\sin \pi = 0"),
        (
            [r"let v \sim \mathcal{N}(0, I)", r"let x \in RR^d"],
            r"\mathbb{E}[v^\top x] = 0",
            r"\mathbb{E}[v^\top v] = 1",
        ),
        ([r"let a \in RR", "define b = a^2", "let a > 1"], "b > a", "b > 2"),
        ([r"let a > 0", r"let a \in RR"], r"a^2 \ge 0", "a > 0"),
        ([r"let f : RR \to RR", r"let a, b \in RR", "assume f(a) = 0"], "f(a) b = 0", "f(b) = 0"),
        ([r"let x_k \in RR for k = 0..n", "assume x_{k+1} = 2 x_k"], "x_n = 2^n x_0", "x_n = 2 x_0"),
        ([r"let x \in RR^n", "define s(w) = \\sum_i w_i"], r"s(2x) = 2 \mathbf{1}^\top x", "s(x) = x_1"),
        ([r"let x \in RR^n", "notation row-gradients"], r"\nabla_x x^T x = 2x^T", r"\nabla_x x^T x = 2x"),
        ([r"let x, y \in RR^n", "notation einstein"], r"(x_i + y_i) x_i = (x + y)^T x", "x_i y_i = x_1 y_1"),
    ],
)
def test_what_directives_say_and_do_not_say(author, directives, holds, false):
    writer = author(*directives)
    assert (writer.outcomes(holds), writer.outcomes(false)) == (["holds"], ["false"])


@pytest.mark.parametrize(
    ("directive", "message"),
    [
        (r"lett x \in RR", "not a directive"),
        ("let", "needs something"),
        ("let x", "expected"),
        (r"let x \in RR symetric", "symetric is not an adjective"),
        (r"let A \in RR^{m \times n} symmetric", "only a square matrix"),
        (r"let A \in RR^{0}", "positive integer"),
        (r"let x \in RR for i = 1..n", "each letter"),
        (r"let x_i \in RR^i for i = 1..n", "one shape"),
        (r"let x \sim \mathrm{Gumbel}(0, 1)", "the laws that are read"),
        ("define w = w + 1", "in terms of itself"),
        ("let a < b < c < d", "one bound"),
        (r"let a = b : \mathbb{R}", "one bound"),
        ("define a + b = 1", "a name was expected"),
        ("assume x", "an equation or an inequality"),
        ("independent x, y", "not declared"),
        ("notation polish", "not a notation"),
    ],
)
def test_malformed_directives_name_the_cause(author, directive, message):
    with pytest.raises(DirectiveError, match=message):
        author(directive)


def test_one_member_does_not_stand_for_its_family(author):
    with pytest.raises(DirectiveError, match="only a part"):
        author(r"let X_i \in RR random for i = 1..n", r"let Y \in RR random", "independent X_1, Y")


def test_marks_apply_to_the_next_display_only(author):
    writer = author(r"let a, b \in RR", "skip a sketch")
    assert writer.steps("a = b") == []
    writer.reader.directive("wrong a slip")
    assert [step.expected for step in (*writer.steps("a = b"), *writer.steps("a = b"))] == [True, False]
    writer.reader.directive("suppose")
    assert writer.outcomes(r"a = b \\ a^2 = b^2 \\ a = b") == ["holds", "false"]
    writer.reader.directive("trust by symmetry")
    assert writer.outcomes("a = 2b") == ["assumed"]
    (step,) = writer.steps("a - b = b")
    assert author.outcome(step) == "holds"
    assert [item.trust for item in step.readings[0].context] == ["by symmetry"]


def test_forget_and_reset(author):
    writer = author("let a > 0", "let b > 0", "forget a")
    assert writer.outcomes(r"|a| = a, \quad |b| = b") == ["false as guessed", "holds"]
    writer.reader.directive("reset")
    assert writer.outcomes("|b| = b") == ["false as guessed"]


def test_a_display_may_define_a_name(author):
    writer = author(r"let a \in RR")
    assert writer.outcomes(r"h(u) := u^2, \quad L = h(a) = a^2") == ["definition", "definition", "holds"]
    assert writer.outcomes("2L = a^2") == ["false as guessed"]


def test_a_derivative_does_not_ignore_an_assumed_dependence(author):
    (step,) = author(r"let x, y \in RR", "assume y = x^2").steps(r"\frac{d}{dx} (y + x) = 2x + 1")
    assert (step.settled, step.advice) == ("open", "define y = x^2")


def test_a_guessed_directive_is_reported_and_a_copy_is_separate(author):
    writer = author(r"let a \in RR")
    original, writer.reader = writer.reader, writer.reader.copy()
    writer.reader.directive("assume a > 0", guess="a is a variance")
    assert writer.steps("|a| = a")[0].readings[0].guesses == ("a is a variance",)
    assert not original.scope.hypotheses


def test_a_reader_of_names_reads_what_is_printed():
    n, depth = size("n"), size("L")
    layer = index("l", 1, depth)
    weights = Function(Name(r"W^{\bullet}", shape(n, n), ranges=(layer.name.within,)))
    x = variable(r"\hat{x}", n)
    term = weights[layer + 1].T * x
    reader = Reader.of([weights.name, x.name, layer.name, n.name, depth.name])
    assert reader.expression(latex(term)) == term


def test_the_same_directive_follows_the_macros_in_force(author):
    for macros, outcome in (("", "holds"), (r"\def\alpha{2}", "false"), ("", "holds")):
        writer = author(r"let \alpha \in RR", r"let b \in RR")
        writer.reader.directive(r"define c = \alpha b", expander=author(macros=macros).expander)
        assert writer.outcomes(r"c = \alpha b") == [outcome]


def test_each_of_many_names_on_one_letter_is_found(author):
    writer = author(*(f"define a_{{{n}}} = {n}" for n in range(1, 30)), "define a_{12} = 0", "forget a_{13}")
    assert writer.outcomes("a_1 + a_{12} + a_{21} = 22") == ["holds"]
    assert writer.outcomes("a_{13} + 1 = 14") == ["false as guessed"]

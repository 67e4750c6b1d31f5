"""Punctuation, stray delimiters, differentials and words, as authors type them."""

import pytest

from derivations.latex.errors import Unreadable
from derivations.latex.heads import Head
from derivations.latex.parse import parse
from derivations.latex.reader import Reader
from derivations.latex.syntax import Unparsed, base_text, descend
from derivations.latex.tokens import texts


def tree(tex):
    return parse(Reader().tokens(tex))


def sides(tex):
    return [texts(link.right.tokens) for link in Reader().links(f"z = {tex}")]


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        *((f"a {mark}", "a") for mark in (r"\; .", r"\text{.}", r"\text{,}", "。", "，", r". \qedhere", "{,}")),
        (r"\left( a \right).", "(a)"),
        (r"\left( a. \right)", "(a)"),
        (r"\frac{a}{b.}", r"\frac{a}{b}"),
        (r"\begin{pmatrix} a \\ b. \\ \end{pmatrix}", r"\begin{pmatrix} a \\ b \\ \end{pmatrix}"),
        (r"a. \; z = b", "a, z = b"),
        (r"p(\left. y \right| p = 0.5)", r"p(y \mid p = 0.5)"),
        (r"p(y \lvert x)", "p(y | x)"),
        (r"\left. a \right.", "a"),
        (r"\left| a + \right. \\ & \left. b \right|", r"\left| a + b \right|"),
        (r"\left\{ \left( a - \right. \right. \\ & \quad \left. \left. - b \right) \right\}", r"\{(a - b)\}"),
        (r"y_{i.} + y_{..} + y_{\bullet j}", r"y_{i\cdot} + y_{\cdot\cdot} + y_{\cdot j}"),
        (r"\vec{y'} + S\prime", r"\vec{y}' + S'"),
        (r"Trace(A) + \mathbb{Var}(X)", r"\mathrm{Trace}(A) + \mathrm{Var}(X)"),
        (r"\mathop{argmax}_w f", r"\argmax_w f"),
        (r"\mathbf{Ax}", r"\mathbf{A} \mathbf{x}"),
    ],
)
def test_alike(typed, plain):
    assert sides(typed) == sides(plain)


@pytest.mark.parametrize("tex", ["f(.)", "f(x,.)", "z_{0.05}", "x_{1..n}", "1.5", r"\mathcal{MN}"])
def test_unchanged(tex):
    assert "".join(sides(tex)[0]) == tex


@pytest.mark.parametrize(
    ("tex", "variables"),
    [
        (r"\int f \cdot dy", "y"),
        (r"\int f \, \cdot \, \mathrm{d}y", "y"),
        (r"\int_z f \, dz", "z"),
        (r"\int f \, {\rm d}x \, \text{d}y", "x y"),
        (r"\int d \mathrm{d}x", "x"),
        (r"\int \frac{x \, \mathrm{d}x}{1 + x}", "x"),
        (r"\int f \, dx_1 \dots dx_n", r"x \dots x"),
        (r"\int f \, dx_1, \dots, dx_n", r"x \dots x"),
    ],
)
def test_differentials(tex, variables):
    first, _ = Reader().links(f"a = {tex} = b")
    assert list(map(base_text, first.right.tree.variables)) == variables.split()


@pytest.mark.parametrize("tex", [r"2x \, \mathrm{d}x", r"\mathrm{d}(uv)", r"\frac{\mathrm{d}y}{2y}", r"\text{d}^2 x"])
def test_an_upright_d_is_never_a_factor(tex):
    with pytest.raises(Unreadable, match="differential"):
        tree(tex)


@pytest.mark.parametrize(
    "tex",
    [
        *(r"\frac{\mathrm{d}}{\mathrm{d}x} f", r"\frac{\mathrm{d}^2 y}{\mathrm{d}x^2}", r"\mathrm{d}y/\mathrm{d}x"),
        *(r"\mathrm{d}(x, y)", r"\pi(\cdot \mid s)", r"f(t, \cdot)", r"\|x\|_*", r"\left. f \right|_{x=0}"),
    ],
)
def test_parses(tex):
    assert not any(isinstance(node, Unparsed) for node in descend(tree(tex)))


def test_a_bracket_keeps_an_inside_that_does_not_parse():
    assert texts(tree(r"(a \sqcup b)").body.tokens) == ("a", r"\sqcup", "b")
    for tex in (r"{a \sqcup b}", "(" * 50 + "a" + ")" * 50):
        with pytest.raises(Unreadable):
            tree(tex)


def test_a_dot_is_no_index():
    assert Head.of(tree("y_{ij}"), "ij").match(tree(r"y_{i\cdot}")) is None
    assert Head.of(tree(r"y_{i\bullet}"), "i").match(tree(r"y_{k\cdot}")).indices


def test_a_dot_takes_a_row_of_a_matrix(author):
    assert author(r"let A \in RR^{m \times n}").outcomes(r"A_{i\cdot}^\top = (A^\top)_{\bullet i}") == ["holds"]


def test_an_array_keeps_its_blocks(author):
    writer = author(r"let A, B, X \in RR^{n \times n}")
    left = r"\left[ \begin{array}{c} A \\ B \end{array} \right] X"
    assert writer.outcomes(rf"{left} = \left[ \begin{{array}}{{c}} AX \\ BX \end{{array}} \right]") == ["holds"]
    assert writer.outcomes(rf"{left} = \left[ \begin{{array}}{{c}} AX \\ AX \end{{array}} \right]") == ["false"]


def test_an_array_reads_the_same_from_its_own_text():
    (link,) = Reader().links(r"C = \left[ \begin{array}{c} {A} \\ B \end{array} \right]")
    assert texts(Reader().tokens(link.right.text)) == texts(link.right.tokens)

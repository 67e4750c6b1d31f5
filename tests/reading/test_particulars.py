"""A step about any function does not pass by an example of one, nor by taking a subgradient for the gradient."""

import pytest

from derivations.checker import check
from derivations.documents.read import read_text

CONVEX = "Let $f$ be convex. "
SLOPE = CONVEX + r"Let $g \in \partial f(x)$. "
EXAMPLE = "The function $f(x) = x^2$, for example, is convex. "
STEP = r"\[ s = f(y) + 1 \ge 1 \]"


def last(text):
    return check(read_text(text, ".tex").steps[-1])


@pytest.mark.parametrize(
    "text",
    [
        SLOPE + r"Let $x$ minimise $f$. Then $$ \|g\| \le 0 $$",
        CONVEX + r"Let $w$ be a minimiser of $f$ and let $g \in \partial f(w)$. Then $$ g^\top (y - w) \le 0 $$",
        CONVEX + r"Let $x^*$ minimise $f$, and let $g$ be a subgradient of $f$ at $x^*$. Then $$ \|g\| \le 0 $$",
        SLOPE + r"Then $$ s = g^\top v = \lim_{t \to 0} \frac{f(x + t v) - f(x)}{t} $$",
        SLOPE + r"Then $$ s = 2g + v = 2\nabla f(x) + v $$",
        SLOPE + r"Then $$ f(x + h) = f(x) + g^\top h + o(\|h\|) $$",
        SLOPE + r"Let $h \in \partial f(y)$. Suppose $y = x$. Then $$ \|g - h\| \le 0 $$",
        SLOPE + r"Let $h$ be a subgradient of $f$ at $x$. Then $$ \|g - h\| \le 0 $$",
        r"Let $f(x) = |x|$ and $g \in \partial f(x)$. Then $$ s = g^2 + 1 = 2 $$",
        r"Let $f(x) = \max(x, 0)$ and $g \in \partial f(x)$. Then $$ s = g^2 + 1 = g + 1 $$",
    ],
)
def test_a_step_that_fails_at_a_kink_is_conditional(text):
    assert last(text).conditions == ("f is differentiable",)


@pytest.mark.parametrize(
    "text",
    [
        SLOPE + r"Then $$ f(y) \ge f(x) + g^\top (y - x) $$",
        SLOPE + r"Let $h \in \partial f(y)$. Then $$ (g - h)^\top (x - y) \ge 0 $$",
        SLOPE + r"Let $x^*$ minimise $f$. Then $$ g^\top (x - x^*) \ge 0 $$",
        r"Let $f$ be convex and $L$-smooth, and $g \in \partial f(x)$. Then $$ s = 2g + v = 2\nabla f(x) + v $$",
        EXAMPLE + "Indeed" + STEP,
        r"Define $f(x) = x^2$. \begin{lemma} We have" + STEP + r"\end{lemma}",
        r"\begin{remark} Define $f(x) = x^2$. \end{remark} Then" + STEP,
    ],
)
def test_what_holds_all_the_same_still_passes(text):
    assert last(text).verdict in ("proved", "tested")


@pytest.mark.parametrize(
    "text",
    [
        r"\begin{remark}" + EXAMPLE + r"\end{remark} Then" + STEP,
        EXAMPLE + r"\begin{lemma} If $f$ is convex, then" + STEP + r"\end{lemma}",
        r"Take for instance $f(x) = e^x$. \begin{lemma} It holds. \end{lemma} \begin{proof} We have"
        + STEP
        + r"\end{proof}",
    ],
)
def test_an_example_does_not_reach_a_theorem_or_outlast_its_remark(text):
    assert last(text).verdict in ("open", "suspect")

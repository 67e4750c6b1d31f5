"""What the reader may take for granted of an iterative method, and what it may not."""

import pytest

from derivations.checker import check
from derivations.documents.read import read_text

PASSES = ("proved", "tested")
STATIONARY = r"Then $$ \|\nabla f(x^*)\|^2 \le 0 . $$"
CLOSER = r"Then $$ \|\Pi_C(y) - x\| \le \|y - x\| . $$"
TANGENT = r"Then $$ f(y) \ge f(x) + \nabla f(x)^\top (y - x) . $$"
STEEP = r"Then $$ |f(x) - f(y)| \le G \|x - y\| . $$"
DESCENT = (
    r"The method sets $$ x_{t+1} = x_t - \eta \nabla f(x_t) . $$"
    r" Then $$ f(x_{t+1}) - f(x_t) \le 0 \le f(x_t) - f(x_{t+1}) . $$"
)


def verdict(text):
    document = read_text(text)
    assert not document.errors
    return check(document.steps[-1]).verdict


@pytest.mark.parametrize(
    "text",
    [
        r"Let $f$ be convex, with minimiser $x^*$. " + STATIONARY,
        r"Let $C$ be a closed convex set, and $x \in C$. " + CLOSER,
        r"Let $g$ be concave and $f$ convex. " + TANGENT,
        r"If $f$ is convex, " + TANGENT.lower(),
        r"Consider a convex and $G$-Lipschitz function $f$ on $\mathbb{R}^d$. " + STEEP,
        r"Let $f$ be $L$-smooth with $L = 1$, and let $\eta = 1$. " + DESCENT,
        r"Let $f$ be $L$-smooth, and let $\eta \le 2/L$. " + DESCENT,
        r"Let $\nabla f$ be Lipschitz with constant $M$, and let $\eta = 1/M$. " + DESCENT,
        r"Let $f$ be a function whose gradient is $K$-Lipschitz, and let $\eta \le 1/K$. " + DESCENT,
    ],
)
def test_what_the_text_grants_is_used(text):
    assert verdict(text) in PASSES


@pytest.mark.parametrize(
    "text",
    [
        r"Let $f$ be convex, and let $x^*$ minimise $f$ over a closed convex set $C$. " + STATIONARY,
        r"Let $f : \Omega \to \mathbb{R}$ be convex, with minimiser $x^*$. " + STATIONARY,
        r"Let $K$ be a convex set and let $f$ be convex. " + STATIONARY,
        r"Let $f$ be convex and let $r$ be convex. The point $x^*$ minimises their sum. " + STATIONARY,
        r"Let $f$ be convex, and define $F(x) = f(x) + \|x\|_1$, which is least at $x^*$. " + STATIONARY,
        r"Let $C$ be a closed set, and $x \in C$. " + CLOSER,
        r"Let $C$ be a set that is not convex, and $x \in C$. " + CLOSER,
        r"Let $f$ be $L$-smooth. " + DESCENT,
        r"Let $g$ be convex and $f$ differentiable. " + TANGENT,
        r"Let $f$ be pseudo-convex. " + TANGENT,
        r"Let $f$ be $\rho$-weakly convex. " + TANGENT,
        r"Let $f$ be locally convex. " + TANGENT,
        r"Let $f$ be convex on the unit ball. " + TANGENT,
        r"Let $f$ be either convex or concave. " + TANGENT,
        r"We never assume that $f$ is convex. " + TANGENT,
        r"If $f$ is convex, life is easy. Here it is only smooth. " + TANGENT,
        r"Let $f$ be a function whose Hessian is $G$-Lipschitz. " + STEEP,
        r"Let $f$ be $G$-Lipschitz with respect to the $\ell_1$ norm. " + STEEP,
        r"Let $f$ be $G$-Lipschitz in the maximum norm. " + STEEP,
        r"Let $f$ be convex, and let $x^*$ minimise $f(x) + \|x\|^2$. " + STATIONARY,
        r"Let $f$ be convex, and let $x^*$ minimise $f$ subject to $Ax = b$. " + STATIONARY,
        r"Let $f$ be convex, and let $x^*$ be an approximate minimiser of $f$. " + STATIONARY,
        r"Let $f$ be convex, and let $x^*$ minimise $f$ over the simplex. " + STATIONARY,
        r"Let $f$ be convex, with conjugate $f^*$. Then $$ f(x) - f^* \ge 0 . $$",
        r"Let $K$ be a convex set and $C$ the set of sparse vectors, with $x \in C$. " + CLOSER,
        r"Let $f$ be convex, $g \in \partial f(x)$ and $h \in \partial f(x)$. Then $$ \|g - h\| \le 0 . $$",
        r"Suppose that $a_{t+1} \le a_t / 2$ for all $t \ge 10$. Then $$ a_2 \le a_0 / 4 . $$",
        r"Let $f$ be convex, and let $\eta \le 1/L$. " + DESCENT,
    ],
)
def test_what_it_does_not_grant_is_not(text):
    assert verdict(text) not in PASSES


@pytest.mark.parametrize(
    ("hypotheses", "expected"),
    [
        (r"Let $f$ be $L$-smooth, and let $\eta = 3/L$. ", "suspect"),
        (r"Let $f$ be $L$-smooth, and let $\eta \le 4/L$. ", "suspect"),
        (r"Let $f$ be $L$-smooth and piecewise affine, and let $\eta = 3/L$. ", "open"),
        (r"Let $f$ be $L$-smooth, and take a step that is small enough. ", "open"),
    ],
)
def test_a_failure_is_flagged_only_if_the_text_accounts_for_every_name(hypotheses, expected):
    assert verdict(hypotheses + DESCENT) == expected


def test_a_declared_sequence_keeps_the_rule_that_the_text_gives_it():
    declared = "\n\n<!-- derive\nlet x_t \\in \\mathbb{R}^n for t = 1..\\infty\n-->\n\n"
    hypotheses, (rule, claim) = r"Let $f$ be $L$-smooth, and let $\eta = 1/L$. ", DESCENT.split(" Then")
    assert verdict(f"{hypotheses}{rule}{declared}Then{claim}") in PASSES
    assert verdict(f"{declared}{hypotheses}{DESCENT}") in ("open", "assumed")  # there the rule is a claim


def test_a_step_holds_where_only_a_narrower_search_reaches_larger_sizes():
    text = (
        r"Let $C \subseteq \mathbb{R}^d$ be a convex set, and let $f : C \to \mathbb{R}$ be $\mu$-strongly convex and"
        r" $G$-Lipschitz. Let $\eta_k = \frac{1}{\mu k}$. The method is"
        r" $$ z_{k+1} = x_k - \eta_k \nabla f(x_k) $$ $$ x_{k+1} = \Pi_C(z_{k+1}) $$ Then "
    )
    true = r"$$ \log(1 + \|x_{k+1} - x^*\|) \le \sqrt{\|z_{k+1} - x^*\|} + f(x_k) - f(x^*) $$"
    only_on_a_line = r"$$ \|x_{k+1} - x^*\|_1 \le \|z_{k+1} - x^*\| + \eta_k (f(x_k) - f(x^*)) $$"
    assert verdict(text + true) in PASSES
    assert verdict(text + only_on_a_line) in ("open", "suspect")

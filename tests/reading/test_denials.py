"""What the text denies is neither a hypothesis nor a routine condition, and a denial ends with its clause."""

import pytest

from derivations.checker import check
from derivations.documents.read import read_text

SIGN = " Hence $$ s = |u| + u = 2u $$"
SYMMETRY = r" Then $$ s = M + M^\top = 2M $$"
PRODUCT = r" Then $$ s = \mathbb{E}[XY] = \mathbb{E}[X] \mathbb{E}[Y] $$"
RANDOM = "Let $X$ and $Y$ be random variables. "
MOMENT = r" Then $$ s = \mathbb{E}[X^2] + 1 = 2 $$"
TANGENT = r" Then $$ f(y) \ge f(x) + \nabla f(x)^\top (y - x) $$"
SQUARE = " Then $$ s = (A + B)^2 = A^2 + 2AB + B^2 $$"
MATRICES = r"Let $A, B \in \mathbb{R}^{n \times n}$. "

DENIED = [
    "At no point do we suppose $u > 0$." + SIGN,
    "Nothing guarantees that $u > 0$." + SIGN,
    "There is no reason to believe that $u > 0$." + SIGN,
    "It is false that $u > 0$." + SIGN,
    "The bound $u > 0$ is not required." + SIGN,
    "Note that $u > 0$ need not hold." + SIGN,
    "Let $u > 0$. From here on we no longer assume that $u > 0$." + SIGN,
    "Let $u > 0$. We now drop the assumption $u > 0$." + SIGN,
    "We assume neither $v > 0$ nor $u > 0$." + SIGN,
    "We do not, however, require $0 < u$." + SIGN,
    "The number $u$ isn't necessarily positive." + SIGN,
    "We make no assumption on the sign of $u$." + SIGN,
    "Without assuming $u > 0$ we get $$ s = |u| + u = 2u $$",
    "We assume $v > 0$, but we do not assume $u > 0$." + SIGN,
    "We do not assume that $v > 0$, $w > 0$ or $u > 0$." + SIGN,
    "The matrix $M$ need not be symmetric." + SYMMETRY,
    "Let $M$ be a square matrix, not necessarily symmetric." + SYMMETRY,
    "Let $M$ be a symmetric matrix. In this part $M$ is no longer assumed to be symmetric." + SYMMETRY,
    "Let $M$ be a square matrix. We do not assume that it is symmetric." + SYMMETRY,
    r"We cannot assume $M = M^\top$." + SYMMETRY,
    "Symmetry of $M$ is not assumed." + SYMMETRY,
    "Here $M$ may fail to be symmetric." + SYMMETRY,
    RANDOM + "We never assume that $X$ and $Y$ are independent." + PRODUCT,
    RANDOM + "We do not assume independence." + PRODUCT,
    "Let $X$ and $Y$ be independent. Now suppose that $X$ and $Y$ are no longer independent." + PRODUCT,
    r"We do not assume that $X \sim \mathcal{N}(0, 1)$." + MOMENT,
    "It is not known whether $X$ is standard normal." + MOMENT,
    r"Let $f : \mathbb{R}^n \to \mathbb{R}$ be convex. Now we drop the requirement that $f$ is convex." + TANGENT,
    MATRICES + "It does not follow that $AB = BA$." + SQUARE,
    MATRICES + "We do not assume that $$ AB = BA . $$" + SQUARE,
    "On ne suppose pas que $u > 0$." + SIGN,
    "La matrice $M$ n'est pas nécessairement symétrique." + SYMMETRY,
    "Wir nehmen nicht an, dass $u > 0$ ist." + SIGN,
    "Wir setzen $u > 0$ nicht voraus." + SIGN,
    "No suponemos que $M$ sea simétrica." + SYMMETRY,
    "$u > 0$ とは仮定しない。" + SIGN,
    "行列 $M$ は対称とは限らない。" + SYMMETRY,
    "我们不假设 $u > 0$。" + SIGN,
    "矩阵 $M$ 不一定是对称的。" + SYMMETRY,
    "We shall not be assuming $u > 0$ in what follows." + SIGN,
    "One should not take it for granted that $u > 0$." + SIGN,
    "Rather than requiring $u > 0$, we allow any real value." + SIGN,
    "It isn’t always the case that $u > 0$." + SIGN,
    r"The hypothesis $u \ge 0$ can be dropped." + SIGN,
    "In general $u > 0$ fails." + SIGN,
    "We do not restrict ourselves to $u > 0$." + SIGN,
    "Positivity of $u$ is not needed." + SIGN,
    "Let $u > 1$. From now on $u$ need not be positive." + SIGN,
    "We do not assume $v > 0$, nor that $u > 0$." + SIGN,
    "We do not assume, as most authors do, that $u > 0$." + SIGN,
    "No symmetry of $M$ is assumed." + SYMMETRY,
    "We do not require $M$ to be symmetric." + SYMMETRY,
    "Let $M$ be a non-symmetric matrix." + SYMMETRY,
    "Consider a not necessarily symmetric matrix $M$." + SYMMETRY,
    "Neither $N$ nor $M$ is assumed symmetric." + SYMMETRY,
    "Neither $M$ nor $N$ is symmetric." + SYMMETRY,
    "The matrix $M$ doesn't have to be symmetric." + SYMMETRY,
    "There is no need for $M$ to be symmetric." + SYMMETRY,
    "Let $M$ be a square matrix (we do not assume symmetry)." + SYMMETRY,
    r"Then $$ s = M + M^\top = 2M , $$ where $M$ need not be symmetric.",
    RANDOM + "The variables $X$ and $Y$ cannot be treated as independent." + PRODUCT,
    RANDOM + "They need not be independent." + PRODUCT,
    RANDOM + r"We do not assume $X \perp Y$." + PRODUCT,
    r"Let $X \sim \mathcal{N}(0, 1)$. Later $X$ is no longer normal." + MOMENT,
    "We do not assume that $X$ has mean $0$ and variance $1$." + MOMENT,
    r"The function $f : \mathbb{R}^n \to \mathbb{R}$ is not assumed to be convex." + TANGENT,
    r"We do not assume that $\sum_{i=1}^n p_i = 1$. "
    r"Then $$ s = \sum_{i=1}^n p_i (x_i - c) = \sum_{i=1}^n p_i x_i - c $$",
    r"We do not assume that $x$ and $y$ are scalars; they are $n \times n$ matrices. "
    r"Let $x, y \in \mathbb{R}^{n \times n}$. Then $$ s = x y + 1 x = y x + x $$",
    "Let $A$ and $B$ be events. We do not assume that $A$ and $B$ are independent. "
    r"Then $$ s = P(A \cap B) = P(A) P(B) $$",
    "Nous ne supposons plus que $M$ est symétrique." + SYMMETRY,
    "Die Matrix $M$ muss nicht symmetrisch sein." + SYMMETRY,
    "Es wird nicht vorausgesetzt, dass $u > 0$ gilt." + SIGN,
    "La matriz $M$ no es necesariamente simétrica." + SYMMETRY,
    "Sin suponer que $u > 0$, se obtiene $$ s = |u| + u = 2u $$",
    "$M$ が対称であるとは仮定しない。" + SYMMETRY,
    "这里不要求 $M$ 对称。" + SYMMETRY,
]
STATED = [
    "We do not assume $v > 0$, but we do assume $u > 0$." + SIGN,
    "We do not assume that $v > 0$, only that $u > 0$." + SIGN,
    "Without loss of generality, assume that $u > 0$." + SIGN,
    "Without loss of generality $u > 0$." + SIGN,
    "It is not hard to see that $u > 0$." + SIGN,
    "Not only is $v > 0$, but also $u > 0$." + SIGN,
    "Let $u > 0$. We do not assume that $u > 1$." + SIGN,
    "Let $u > 0$. The logarithm of $u$ need not be positive." + SIGN,
    "Let $u > 0$. Without assuming $u > 0$ this would be harder." + SIGN,
    "We do not assume that $v$ is positive, and we let $u > 0$." + SIGN,
    "Since there is no noise, $u > 0$." + SIGN,
    "We do not assume that $u > 0$ is an integer." + SIGN,
    "Although $M$ is not invertible, we assume that $M$ is symmetric." + SYMMETRY,
    "The matrix $M$ is not diagonal but symmetric." + SYMMETRY,
    "Let $M$ be symmetric but not necessarily positive definite." + SYMMETRY,
    "We do not assume that the symmetric matrix $M$ is invertible." + SYMMETRY,
    "Let $M$ be symmetric. If $M$ is not symmetric, another method is needed." + SYMMETRY,
    "Let $X$ and $Y$ be independent, but not necessarily normal." + PRODUCT,
    "Let $X$ be standard normal, and let $c$ be not positive." + MOMENT,
    r"Let $f : \mathbb{R}^n \to \mathbb{R}$ be convex but not necessarily smooth." + TANGENT,
    "We do not need to compute $z = 2u$. Then $$ s = z + u = 3u $$",
    "On ne suppose pas que $v > 0$, mais on suppose que $u > 0$." + SIGN,
    "Ohne Beschränkung der Allgemeinheit sei $u > 0$." + SIGN,
    "不妨设 $u > 0$。" + SIGN,
    "We assume $u > 0$ but not $v > 0$." + SIGN,
    "We assume that $u > 0$, although we do not need $v > 0$." + SIGN,
    "We do not assume $v > 0$; we assume $u > 0$." + SIGN,
    "We do not assume $v > 0$. We assume $u > 0$." + SIGN,
    "Instead of assuming $v > 0$, we assume $u > 0$." + SIGN,
    "We make no assumption except that $u > 0$." + SIGN,
    "It is no surprise that $u > 0$." + SIGN,
    "Do not forget that $u > 0$." + SIGN,
    "If not, suppose that $u > 0$." + SIGN,
    "Suppose $u > 0$, which does not imply that $v > 0$." + SIGN,
    "The constant $u > 0$ is not known." + SIGN,
    "The constant $u > 0$ does not depend on $n$." + SIGN,
    "Let $u > 0$, where $u$ need not be an integer." + SIGN,
    "There is no loss in assuming that $u > 0$." + SIGN,
    "It does no harm to assume that $u > 0$." + SIGN,
    "Let $M$ be a symmetric matrix with no zero rows." + SYMMETRY,
    "Let $N$ be non-symmetric and let $M$ be symmetric." + SYMMETRY,
    "$N$ is not symmetric, but $M$ is symmetric." + SYMMETRY,
    "Let $M$ be a symmetric, not necessarily invertible, matrix." + SYMMETRY,
    "Let $M$ be symmetric. The product of $M$ and $N$ need not be symmetric." + SYMMETRY,
    "Let $M$ be symmetric. We do not assume that it is invertible." + SYMMETRY,
    "Without loss of generality $X$ and $Y$ are independent." + PRODUCT,
    "Let $X$ and $Y$ be independent. We do not assume that $X$ and $Z$ are independent." + PRODUCT,
    "Wir setzen nicht $v > 0$, sondern $u > 0$ voraus." + SIGN,
    "No suponemos que $v > 0$, pero suponemos que $u > 0$." + SIGN,
    "我们不假设 $v > 0$，但假设 $u > 0$。" + SIGN,
    "$v > 0$ とは仮定しないが、$u > 0$ とする。" + SIGN,
    "Here $u > 0$ and the argument fails." + SIGN,
]


def verdict(text):
    return check(read_text(text).steps[-1]).verdict


@pytest.mark.parametrize("text", DENIED)
def test_a_step_does_not_rest_on_what_is_denied(text):
    assert verdict(text) in ("suspect", "open")


@pytest.mark.parametrize("text", STATED)
def test_what_stands_beside_a_denial_still_holds(text):
    assert verdict(text) in ("proved", "tested")


def test_a_flat_denial_may_mean_the_opposite():
    assert verdict("It is false that $u > 0$. Hence $$ s = |u| + u + 1 = 1 $$") == "open"

"""Each lemma is tested where the kernel uses it: a step that needs it holds numerically, by the oracle."""

from random import Random

import pytest
from soundness import sources
from soundness.oracle import meaning
from soundness.oracle.numbers import precision

from derivations import search
from derivations import terms as t
from derivations.kernel.lemmas import LEMMAS

AB = r"let a, b \in \mathbb{R}"
NORMAL = AB + r"; let X \sim \mathcal{N}(a, 1/4)"
PLANE = (
    r"let \mu, \mathbf{w} \in \mathbb{R}^2; let S \in \mathbb{R}^{2 \times 2} positive-definite;"
    r"let \mathbf{x} \sim \mathcal{N}(\mu, S)"
)
COIN = r"let s, u > 1; let \theta \sim \mathrm{Beta}(s, u); let X \mid \theta \sim \mathrm{Bernoulli}(\theta)"
SHARES = r"let \mathbf{a} \in \mathbb{R}^2 positive; let \mathbf{x} \sim \mathrm{Dirichlet}(\mathbf{a})"
SYMMETRIC = r"let A, B \in \mathbb{R}^{n \times n} symmetric; let \mathbf{x} \in \mathbb{R}^n"
DEFINITE = r"let A, B \in \mathbb{R}^{n \times n} positive-definite"
OBLONG = r"let A, C \in \mathbb{R}^{m \times n}; let B \in \mathbb{R}^{n \times k}"
BALL = r"let r > 0; let g, x \in \mathbb{R}^2"
USES = {
    "density": [
        r"let p \in (0, 1); let X \sim \mathrm{Bernoulli}(p) |- \mathbb{E}[e^X] = 1 - p + p e",
        r"let b > 0; let X \sim \mathrm{Uniform}(0, b) |- \mathbb{E}[X^3] = b^3 / 4",
        r"let b > 0; let X \sim \mathrm{Exponential}(b) |- \mathbb{E}[X^3] = 6 / b^3",
        r"let b > 0; let X \sim \mathrm{Poisson}(b) |- \mathbb{E}[X^2] = b + b^2",
    ],
    "bayes": [
        COIN + r" |- \mathbb{E}[\theta \mid X = 1] = \frac{s + 1}{s + u + 1}",
        COIN + r" |- p(X = 1) = \frac{s}{s + u}",
        NORMAL + r"; let Y \mid X \sim \mathcal{N}(X, 1) |- \mathbb{E}[XY] = a^2 + 1/4",
        NORMAL + r"; let Y \mid X \sim \mathcal{N}(X, 1) |- \mathbb{E}[X \mid Y = b] = (4a + b) / 5",
    ],
    "transform": [
        NORMAL + r" |- 2X + b \sim \mathcal{N}(2a + b, 1)",
        r"let b > 0; let X, Y \sim \mathrm{Exponential}(b) |- X + Y \sim \mathrm{Gamma}(2, b)",
        COIN + r" |- \theta \mid X \sim \mathrm{Beta}(s + X, u + 1 - X)",
    ],
    "joint-moments": [
        SHARES + r" |- \mathbb{E}[x_1 x_2] = \frac{a_1 a_2}{(a_1 + a_2)(a_1 + a_2 + 1)}",
        r"let \mathbf{r} \in \mathbb{R}^3 simplex; let \mathbf{x} \sim \mathrm{Multinomial}(4, \mathbf{r})"
        r" |- \operatorname{Cov}(x_1, x_2) = -4 r_1 r_2",
        r"let V \in \mathbb{R}^{2 \times 2} positive-definite; let W \sim \mathrm{Wishart}(V, 3)"
        r" |- \mathbb{E}[W_{12}] = 3 V_{12}",
    ],
    "completing-the-square": [
        r"let a > 0; let \mathbf{x} \in \mathbb{R}^n"
        r" |- \int_{\mathbb{R}^n} e^{-a \mathbf{x}^\top \mathbf{x}} \, d\mathbf{x} = (\pi / a)^{n/2}",
        AB + r"; let \mathbf{x} \sim \mathcal{N}(0, I_2); let Y \mid \mathbf{x} \sim \mathcal{N}(x_1 + 2 x_2, 200)"
        r" |- \mathbb{E}[x_1 x_2 \mid Y = a] = 2 a^2 / 205^2 - 2 / 205",
    ],
    "dirichlet-integral": [
        r"let \mathbf{a} \in \mathbb{R}^K positive; let \mathbf{x} \sim \mathrm{Dirichlet}(\mathbf{a});"
        r"let z \mid \mathbf{x} \sim \mathrm{Categorical}(\mathbf{x}) |- p(z = 1) = \frac{a_1}{\sum_k a_k}",
    ],
    "substitution": [
        r"let b > 0 |- \int_0^\infty x^{-4} e^{-b/x} \, dx = 2 / b^3",
        AB + r" |- \int_0^\infty e^{a \log x - (\log x)^2} \, dx = \sqrt{\pi} e^{(a + 1)^2 / 4}",
    ],
    "gaussian-moments": [
        NORMAL + r" |- \mathbb{E}[X^4] = a^4 + \frac32 a^2 + \frac{3}{16}",
        PLANE + r" |- \mathbb{E}[\mathbf{x}^\top S \mathbf{x}] = \mu^\top S \mu + \operatorname{tr}(S^2)",
    ],
    "gaussian-mgf": [
        NORMAL + r" |- \mathbb{E}[e^{bX}] = e^{ab + b^2/8}",
        NORMAL + r" |- \mathbb{E}[e^{ibX}] = e^{iab - b^2/8}",
        PLANE + r" |- \mathbb{E}[e^{\mathbf{w}^\top \mathbf{x}}]"
        r" = e^{\mathbf{w}^\top \mu + \mathbf{w}^\top S \mathbf{w} / 2}",
    ],
    "gaussian-projection": [
        r"let f : \mathbb{R} \to \mathbb{R}; let X, Y \sim \mathcal{N}(0, 1); let a \in \mathbb{R}"
        r" |- \mathbb{E}[f(a + \tfrac{3}{10} X + \tfrac{4}{10} Y)] = \mathbb{E}[f(a + X/2)]",
    ],
    "gaussian-integral": [
        r"let a > 0 |- \int_{-\infty}^\infty x^2 e^{-a x^2} \, dx = \frac{\sqrt{\pi}}{2 a^{3/2}}",
        AB + r" |- \int_0^b e^{-x^2} \, dx = \frac{\sqrt{\pi}}{2} \operatorname{erf}(b)",
    ],
    "translation": [AB + r" |- \int_0^b e^{-(x - a)^2} \, dx = \int_{-a}^{b - a} e^{-x^2} \, dx"],
    "gamma-integral": [r"let s > 1; let b > 0 |- \int_0^\infty x^{s-1} e^{-bx} \, dx = \Gamma(s) / b^s"],
    "beta-integral": [r"let s, u > 0 |- \int_0^1 x^s (1 - x)^u \, dx = \Gamma(s+1) \Gamma(u+1) / \Gamma(s + u + 2)"],
    "antiderivative": [
        AB + r" |- \int_a^b x e^x \, dx = (b - 1) e^b - (a - 1) e^a",
        AB + r" |- \int_a^b \frac{1}{1 + x^2} \, dx = \arctan b - \arctan a",
    ],
    "geometric-series": [r"let r \in (-1, 1) |- \sum_{k=1}^\infty k r^k = \frac{r}{(1 - r)^2}"],
    "exponential-series": [
        AB + r" |- \sum_{k=0}^\infty \frac{k a^k}{k!} = a e^a",
        AB + r" |- \sum_{k=1}^\infty \frac{(-1)^k a^{2k+1}}{(2k + 1)!} = \sin a - a",
        AB + r" |- \sum_{k=0}^\infty \frac{k a^{2k}}{(2k)!} = \frac{a}{2} \sinh a",
    ],
    "logarithmic-series": [
        r"let r \in (-1, 1) |- \sum_{k=1}^\infty \frac{(r/2)^k}{k} = -\log(1 - r/2)",
        r"let r \in (0, 1) |- \sum_{k=1}^\infty \frac{(-1)^k (r/2)^{2k+1}}{2k + 1} = \arctan(r/2) - r/2",
    ],
    "basel": [r"let a > 0 |- \sum_{k=1}^\infty \frac{a}{k^4} = \frac{a \pi^4}{90}"],
    "telescoping": [r"let a > 0 |- \sum_{k=2}^\infty \frac{a}{k (k + 1) (k + 2)} = \frac{a}{12}"],
    "stirling": [
        r"let n \in \mathbb{N} |- \log n! = n \log n - n + \frac12 \log(2\pi n) + \frac{1}{12n} + O(n^{-3})",
        r"let n \in \mathbb{N} |- \psi(n) = \log n - \frac{1}{2n} - \frac{1}{12n^2} + O(n^{-4})",
    ],
    "euler-maclaurin": [
        r"let n \in \mathbb{N} |- \sum_{k=1}^n k^{3/2} = \frac25 n^{5/2} + \frac12 n^{3/2} + O(n)",
        r"let n \in \mathbb{N} |- \sum_{k=1}^n \frac{1}{k} = \log n - \psi(1) + \frac{1}{2n} + O(1/n^2)",
    ],
    "binomial-theorem": [r"let a > 0; let n \in \mathbb{N} |- \sum_{k=0}^n \binom{n}{k} a^k = (1 + a)^n"],
    "determinant-lemma": [
        r"let A \in \mathbb{R}^{n \times n} invertible; let \mathbf{u}, \mathbf{v} \in \mathbb{R}^n"
        r" |- \det(A + \mathbf{u} \mathbf{v}^\top) = (1 + \mathbf{v}^\top A^{-1} \mathbf{u}) \det A"
    ],
    "rayleigh": [SYMMETRIC + r" |- \lambda_{\max}(A) \|\mathbf{x}\|^2 \ge \mathbf{x}^\top A \mathbf{x}"],
    "eigenvalue-order": [SYMMETRIC + r" |- \lambda_{\max}(A) \ge \lambda_{\min}(A)"],
    "spectral-sums": [SYMMETRIC + r" |- \operatorname{tr}(A^2) = \sum_{i=1}^n \lambda_i(A)^2"],
    "weyl": [SYMMETRIC + r" |- \lambda_{\max}(A) + \lambda_{\max}(B) \ge \lambda_{\max}(A + B)"],
    "submultiplicativity": [OBLONG + r" |- \|A\|_2 \|B\|_F \ge \|AB\|_F"],
    "triangle-inequality": [OBLONG + r" |- \|A\|_* + \|C\|_* \ge \|A + C\|_*"],
    "norm-equivalence": [OBLONG + r" |- \|A\|_F \ge \|A\|_2"],
    "holder": [OBLONG + r" |- \|A\|_2 \|C\|_* \ge \operatorname{tr}(A^\top C)"],
    "trace-bounds": [DEFINITE + r" |- \lambda_{\max}(A) \operatorname{tr} B \ge \operatorname{tr}(AB)"],
    "determinant-bounds": [DEFINITE + r" |- \det(A + B) \ge \det A"],
    "rank-bounds": [OBLONG + r" |- \operatorname{rank}(A) \ge \operatorname{rank}(AB)"],
    "loewner-order": [
        DEFINITE + r"; let \mathbf{x} \in \mathbb{R}^n"
        r" |- \mathbf{x}^\top (A + B)^{1/2} \mathbf{x} \ge \mathbf{x}^\top A^{1/2} \mathbf{x}"
    ],
    "dual-norm": [
        BALL + r" |- \max_{\|x\|_2 \le r} g^\top x = r \|g\|_2",
        BALL + r" |- \max_{\|x\|_1 \le r} g^\top x = r \|g\|_\infty",
        BALL + r" |- \min_{\|x\|_\infty \le r} g^\top x = -r \|g\|_1",
        BALL + r"; let c \in \mathbb{R}^2; let M \in \mathbb{R}^{2 \times 2} positive-definite"
        r" |- \max_{(x - c)^\top M (x - c) \le r} g^\top x = g^\top c + \sqrt{r g^\top M^{-1} g}",
    ],
    "taylor": [
        AB + r" |- \lim_{x \to 0} \frac{e^{ax} - 1 - ax}{x^2} = a^2 / 2",
        AB + r" |- \lim_{x \to \infty} (1 + a/x)^x = e^a",
        AB + r" |- \lim_{x \to \infty} (x^3 e^{-x} + a) = a",
        AB + r"; let h > 0; as h \to 0 |- h^h e^{a h} = 1 + h \log h + a h + o(h)",
    ],
}


def test_every_lemma_is_tested():
    assert USES.keys() == LEMMAS.keys()


@pytest.mark.parametrize(("lemma", "line"), [(lemma, line) for lemma, lines in USES.items() for line in lines])
def test_a_lemma_proves_what_holds_and_not_its_double(lemma, line):
    [step] = sources.read_line(line)
    use = sources.sample(lemma, step)
    side = "value" if isinstance(use.claim, t.Follows) else "right"
    doubled = use.claim.having(**{side: 2 * getattr(use.claim, side)})
    assert lemma in search.prove(use.claim, use.context).lemmas
    assert search.prove(use.claim, use.context, allowed=frozenset()) is None
    assert search.prove(doubled, use.context) is None
    with precision():
        evidence = meaning.sampled(use.claim, use.context, Random(0), tries=60)
        assert not evidence.broken and evidence.held >= 3
        assert meaning.sampled(doubled, use.context, Random(0), tries=25).broken

r"""Conventions that decide a verdict. Each line is `expected | display`, under the directives above it.

`holds` and `false` are of the usual meaning and of every meaning; `other` holds only under a meaning that is named.
"""

import pytest

from derivations.checker import check
from derivations.latex.reader import DirectiveError

TABLE = r"""
let X, Y \in RR random; let a, b \in RR
holds | \operatorname{Var}(X) = \mathbb{E}(X - \mathbb{E}X)^2
holds | \operatorname{Cov}(X, Y) = \mathbb{E}(X - \mathbb{E}X)(Y - \mathbb{E}Y)
other | \mathbb{E}(X + Y)^2 = (\mathbb{E}X + \mathbb{E}Y)^2
false | \mathbb{E}(X)^2 = \mathbb{E}[X^2]
false | \mathbb{E}[X + Y]^2 = \mathbb{E}[(X + Y)^2]
false | \mathbb{E}(X - \mathbb{E}X)^2 = \mathbb{E}[X^2]
false | \mathbb{E}_X[\operatorname{Var}_{Y \mid X}(Y)] = \operatorname{Var}(Y)
open  | \mathbb{E}_p[X] = \mathbb{E}_q[X]
open  | \mathbb{E}_a[X] = \mathbb{E}[X]
holds | \mathbb{E}_{X, Y}[X + Y] = \mathbb{E}_X[X] + \mathbb{E}_Y[Y]
holds | \mathbb{E}[\mathbb{E}_{w \sim \mathcal{N}(0, 1)}[w X]] = 0

let y_t \in RR random for t = 1..T; let f_{D_1}, g_{\mathcal{D}} \in RR random
open  | \mathbb{E}_t[y_t] = \mathbb{E}[y_t]
holds | \mathbb{E}_{D_1}[f_{D_1}] + \mathbb{E}_{\mathcal{D}}[g_{\mathcal{D}}] = \mathbb{E}[f_{D_1} + g_{\mathcal{D}}]
open  | \mathbb{E}_{D_2}[f_{D_1}] = \mathbb{E}[f_{D_1}]

let p distribution of x, z; let q distribution of z; let \phi \in RR; define J = \int q(z)^2 dz
open  | \mathbb{E}_{q_\phi(z)}[z] = \mathbb{E}_{q(z)}[z]
open  | \mathbb{E}_{x \sim q}[x] = \sum_x x
open  | \mathbb{E}_{x \sim q(z)}[z] = \mathbb{E}_q[z]
false | \int q(z)^2 dz \le 1
false | J \le 1
false | -\int q(z) \log q(z) dz \ge 0
holds | \sum_z q(z)^2 \le 1
holds | \int p(x, z) dz = p(x)
holds | \int \int p(x, z) dz dx = 1
holds | \int q(z) \log \frac{q(z)}{p(z \mid x)} dz = \mathrm{KL}(q(z) \| p(z \mid x))
holds | -\int q(z) \log q(z) dz = -\mathbb{E}_q[\log q(z)]
holds | \log \int p(x, z) dz \ge \int q(z) \log \frac{p(x, z)}{q(z)} dz

let \phi \in RR; let q_\phi distribution of z; let f : RR \times RR \to RR
false | \nabla_\phi \mathbb{E}_{q_\phi(z)}[f(z, \phi)] = \mathbb{E}_{q_\phi(z)}[\nabla_\phi f(z, \phi)]

let x, a \in RR
holds | \frac{d}{dx}(x e^x) = \frac{d}{dx}(x) \, e^x + x \frac{d}{dx}(e^x)
holds | \frac{d}{dx}[\sin x + 1] x = x \cos x
false | \frac{d}{dx}[\sin x] x = x \cos x + \sin x
false | \frac{d}{dx}(x) e^x = (1 + x) e^x
holds | \frac{d}{dx}(x + 1) e^x = (x + 2) e^x
other | \frac{d}{dx}(x + 1) e^x = e^x
holds | \frac{d}{dx}(x)(x^2) = 3x^2
other | \frac{d}{dx}(x)(x^2) = x^2
false | \frac{d}{dx}(x + 1) e^x = x e^x
holds | \frac{d}{dx}(a) x = a

let x, y \in RR^n; let f, g, h : RR \to RR; let t, a \in RR; let r_k \in RR for k = 0..n
false | x_i = 0 \implies \|x\| = 0
false | x_i = y_i \implies x = y
false | x_i = 0 \iff x = 0
holds | x_i = 0 \ \forall i \implies \|x\| = 0
holds | x_i > 0 \text{ for all } i \implies \sum_j x_j > 0
holds | y_i = 2 x_i \implies \sum_j y_j = 2 \sum_j x_j
holds | r_{k+1} = 2 r_k \implies r_n = 2^n r_0
false | f(t) = 0 \implies f'(t) = 0
false | f(t) = g(t) \implies f'(t) = g'(t)
false | f'(t) = 0 \implies f''(t) = 0
holds | f(t) = 0 \text{ for all } t \implies f'(t) = 0
holds | h(t) = f(t) g(t) \implies h'(t) = f'(t) g(t) + f(t) g'(t)
false | h(t) = f(t) g(t) \implies h'(t) = f'(t) g'(t)
holds | f'(t) = a f(t) \implies f''(t) = a^2 f(t)
holds | \dot f = a f \implies \ddot f = a^2 f
holds | f'(t) = a \implies f(t) = f(0) + a t

let f : RR \to RR; let x \in RR; assume f'(x_0) = 0; assume f(x^*) = 1; assume f(\hat x) = 2
false | f'(x) = x - x
false | f(x) - 1 = x - x
false | f(x) - 2 = x - x

let f : RR \to RR; let x \in RR; assume f(x_0) \ge 0 for all x_0
holds | f(x) \ge 0

let a, b \in RR
false | (a \pm b)^2 = a^2 + 2ab + b^2
holds | (a \pm b)^2 = a^2 \pm 2ab + b^2
false | \frac{5 \pm 1}{2} = 2
holds | 2 = \frac{5 \pm 1}{2}
false | e^{\pm a} = e^a
holds | a^2 = 1 \implies a = \pm 1
holds | a \ne \pm 1 \implies a^2 \ne 1
false | a > 0 \implies a \pm 1 > 0

reset
holds | \frac{15}{\sqrt{30}} = \frac{15}{5.477}
false | \frac{15}{\sqrt{30}} = \frac{15}{5.478}
holds | -\ln 0.7 - \ln 0.2 = 0.357 + 1.609
false | -\ln 0.7 - \ln 0.2 = 0.357 - 1.609
false | -\ln 0.7 - \ln 0.2 = 0.356 + 1.609
false | 0.357 + 1.609 = 1.967
false | 0.31 + 0.004 = 0.31 + 0
holds | \frac{1}{\sqrt2} \begin{pmatrix} 1 \\ -1 \\ 0 \end{pmatrix} = \begin{pmatrix} 0.707 \\ -0.707 \\ 0 \end{pmatrix}
false | \frac{1}{\sqrt2} \begin{pmatrix} 1 \\ 1 \end{pmatrix} = \begin{pmatrix} 0.707 \\ 0.708 \end{pmatrix}
holds | e^2 + e^1 + e^0 \approx 7.389 + 2.718 + 1
false | e^2 + e^1 + e^0 \approx 7.389 + 2.728 + 1
holds | e^{\sqrt2} = e^{1.414}
holds | e^{i} = 0.540 + 0.841 i
holds | 1 \pm \sqrt2 \approx 1 \pm 1.414
false | 1 \pm \sqrt2 \approx 1 \pm 1.415
open  | 1.414^2 \approx 2
other | \frac{17}{5} = 3\frac{2}{5}
holds | \frac{6}{5} = 3\frac{2}{5}
false | \frac{16}{5} = 3\frac{2}{5}
false | \frac{11}{2} = 3\frac{5}{2}
holds | 7!! + 6!! + 0!! = 154
false | 7!! = 104

let n \in \mathbb{N}; let x, y \in RR^n; let c \in RR; let m_j \in RR
holds | (2n - 1)!! (2n)!! = (2n)!
holds | n!! (n - 1)!! = n!
false | n!! = n!
holds | \sum_i x_i + y_i = \mathbf{1}^\top (x + y)
holds | -\sum_i x_i + c + y_i - 1 = -\mathbf{1}^\top (x + y) - nc - 1
holds | \sum_i \sum_k x_i + y_k = n \mathbf{1}^\top (x + y)
holds | \sum_i x_i + \sum_i y_i = \mathbf{1}^\top (x + y)
holds | \sum_i x_i - x_i = \sum_{k \ne i} x_k
holds | \sum_{j=1}^n j + m_j = m_j + \frac{n(n + 1)}{2}
false | \sum_i x_i + y_i = \mathbf{1}^\top (x - y)
other | \sum_{i=1}^n 2i - 1 = n^2
false | \sum_{i=1}^n 2i - c = n^2 + n - nc
false | 1 + \sum_{i=1}^n 2i - 1 = 1 + n^2
false | \sum_i (x_i + 1) = \sum_i x_i + 1
other | \prod_i (1 + x_i) c = c \prod_i (1 + x_i)
other | \prod_i (x_i) c e^c \cdot 2 = 2 c e^c \prod_i x_i
false | \prod_i (1 + x_i) c = c^2 \prod_i (1 + x_i)

let x, b > 1; notation log-10; notation log-2
holds | \log 8 = 3
holds | \log x = \frac{\ln x}{\log_e 2}
holds | \log_b x = \frac{\log x}{\log b}
false | \ln 8 = 3
false | \log 100 = 2

let a, b > 0
other | \ln \frac{a}{b} (a + b) = (a + b) (\ln a - \ln b)
other | \ln a e^a = e^a \ln a
false | \ln a e^a = a \ln a
false | \ln ab = b \ln a
other | (ab)^T = a^T b^T

let d, m, n > 0
holds | \frac{dm - n}{dn} = \frac{m}{n} - \frac{1}{d}
false | \frac{dm - n}{dn} = \frac{m}{n} + \frac{1}{d}
holds | \frac{dm}{dn} = \frac{m}{n}
holds | \frac{d}{dn} n^d = d n^{d - 1}

let w \in RR^p
open  | p(w, 1) + 1 = e^{-w^\top w}

let w \in RR^p; define p(w) = e^{-w^\top w}; let v \in RR^p
holds | p \, p(w + v) = \operatorname{tr}(I_p) e^{-\|w + v\|^2}
false | p(w) = p

let p : RR \to RR; let w \in RR^p
holds | p(\mathbf{1}^\top (w - w + \mathbf{1})) = p(p)

let x > 0; as x \to \infty
false | x^2 + x = O(x)
holds | x^2 + x = O(x^2)
holds | \ln(1 + e^x) = x + O(e^{-x})
false | \ln(1 + e^x) = x + O(e^{-2x})
false | x e^{-x} = O(e^{-x})
holds | x^{30} = O(e^{x/100})
holds | \sqrt{x^2 + 1} = x + O(1/x)

let x \in RR; as x \to 0
false | x^2 + x = O(x^2)
holds | \ln(1 + e^x) = \ln 2 + \frac{x}{2} + \frac{x^2}{8} + O(x^4)
false | |x| = x + O(x^2)

let x \in RR; as x \to 0^+
holds | |x| = x + O(x^2)

let x > 0; as x \to 1
holds | \ln x = x - 1 + O((x - 1)^2)
false | \ln x = O((x - 1)^2)

let x > 0
other | x^2 + x = O(x^2)
holds | x^2 + x = O(x)
false | x^3 + x = O(x^2)
false | \sin x = x + O(x^4)
other | \sqrt{x^2 + 1} = x + O(1/x)
false | \sqrt{x^2 + 1} = x + 1 + O(1/x)

let \epsilon \sim \mathcal{N}(0, 1); let f, g \in RR random; let h > 0 random; independent g, \epsilon
false | \mathbb{E}[\epsilon f] = \mathbb{E}[\epsilon] \mathbb{E}[f]
false | \mathbb{E}[\epsilon^2 f] = \mathbb{E}[f]
open  | \mathbb{E}[\epsilon h] = 0
holds | \mathbb{E}[\epsilon g] = 0
holds | \mathbb{E}[\epsilon f]^2 \le \mathbb{E}[f^2]

let u \sim N(0, 1); let e_i \sim N(0, 1) for i = 1..n; let y_i \in RR random iid for i = 1..n
false | \mathbb{E}[e_1 y_1] = 0
open  | \mathbb{E}[u y_1] = 0

let m \in RR^k; let S \in RR^{k \times k} positive-definite; let F, G \sim N(m, S); let H \sim N(0, S)
holds | \mathrm{KL}[F \| G] = 0
false | \mathrm{KL}[F \| H] = 0
holds | \mathrm{KL}[F \| H] = \tfrac12 m^\top S^{-1} m

let A \in RR^{n \times n}; let B \in RR^{p \times n}; let x \in RR^n; let c \in RR
holds | I_{n \times n} x = x
other | I_{k \times k} x = x
false | I_{p \times p} x = x
holds | \begin{bmatrix} 1 & \cdots & 0 \\ \vdots & \ddots & \vdots \\ 0 & \cdots & 1 \end{bmatrix} = I_n
false | \begin{bmatrix} c & \cdots & 0 \\ \vdots & \ddots & \vdots \\ 0 & \cdots & c \end{bmatrix} x = x
holds | \begin{pmatrix} x_1 & & \\ & \ddots & \\ & & x_n \end{pmatrix} = \operatorname{diag}(x)
false | \begin{pmatrix} x_1 & & \\ & \ddots & \\ & & x_n \end{pmatrix} = x
holds | 1_n^\top 1_n = n
holds | A 0_n + x = x
holds | B - B = 0_{pn}
other | A - A = 0_n
false | 1_n^\top x = n x_1
open  | 1_C = 1_C^2
holds | A \begin{pmatrix} 1 \\ 0 \\ \vdots \\ 0 \end{pmatrix} = A_{:,1}
holds | [0, \dots, 0, 1] x = x_n
false | [1, 0, \dots, 0] x = x_n

let a, b \in RR; let \lambda > 0; let x \in RR; let v \in RR^n
holds | \left[ \frac{x^2}{2} \right]_0^1 = \frac12
false | \left[ \frac{x^2}{2} \right]_1^0 = \frac12
holds | [x (b - a)]_a^b = (b - a)^2
holds | [-e^{-\lambda x}]_0^\infty = \lambda / \lambda
holds | -e^{-x} \Big|_0^a = 1 - e^{-a}
open  | [a x]_0^1 = 1
holds | [2v]_1^2 = 4 v_1^2

let c \in (0, 1); let x_i \in RR^d for i = 1..N
holds | 1 - c + c^2 - \dots = \frac{1}{1 + c}
open  | c + \frac{c^2}{2} + \dots = e^c - 1
false | 1 - c + c^2 - \dots = \frac{1}{1 - c}
holds | c - \frac{c^2}{2} + \frac{c^3}{3} - \dots = \ln(1 + c)
holds | 1 + c + \frac{c^2}{2!} + \frac{c^3}{3!} + \dots = e^c
holds | (x_1, \dots, x_N)(x_1, \dots, x_N)^\top = \sum_i x_i x_i^\top
false | (x_1, \dots, x_N)(x_1, \dots, x_N)^\top = N x_1 x_1^\top
"""
PARAGRAPHS = [paragraph.splitlines() for paragraph in TABLE.strip().split("\n\n")]
LINES = [(lines[0], *map(str.strip, line.split("|", 1))) for lines in PARAGRAPHS for line in lines[1:]]


def outcome(step):
    result = check(step)
    if result.verdict in ("proved", "tested"):
        other = [note for note in result.guesses if "for ever" not in note]
        return "other" if other else "holds"
    return "false" if result.verdict in ("refuted", "suspect") else result.verdict


@pytest.mark.parametrize(("directives", "expected", "tex"), LINES, ids=[line[2] for line in LINES])
def test_convention(author, directives, expected, tex):
    assert list(map(outcome, author(*directives.split("; ")).steps(tex))) == [expected]


@pytest.mark.parametrize("directive", ["as x", r"as \to 0", r"as x + 1 \to 0", r"as f(x) \to 0", "notation log-3"])
def test_malformed_directives(author, directive):
    with pytest.raises(DirectiveError):
        author(directive)

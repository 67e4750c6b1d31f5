"""Rows with pieces that are not read: those that only rearrange them pass, and no false one does."""

import pytest
from msgspec.structs import replace

from derivations.checker import check
from derivations.latex.errors import Unreadable
from derivations.latex.meaning.opaque import admitted, pieces_in

NAMES = (
    r"let a, b, c, s, x, y, z, \theta \in RR",
    r"let n, m \in \mathbb{N}",
    r"let X, Y, Z \in RR random",
    r"let f, g, q : RR \to RR",
    r"let h, p : RR \times RR \to RR",
    r"let u, v \in RR^n",
    r"let A, B \in RR^{n \times n}",
    r"let r_i, w_i \in RR for i = 1..n",
    r"let e_t \in RR random for t = 1..m",
    r"let d_{ij} \in RR for i = 1..n, j = 1..m",
    r"define L = (\theta - a)^2",
)


@pytest.fixture
def passes(author):
    def passes(tex, *more, abstract=False):
        writer = author(*NAMES)
        scope = writer.reader.scope
        scope.stand_ins, scope.abstract = {}, abstract
        for directive in more:
            writer.reader.directive(directive)
        (step,) = writer.steps(tex.replace("EE", r"\mathbb{E}").replace("SS", r"\mathcal{S}"))
        try:
            readings = [replace(reading, claim=admitted(scope, reading.claim)) for reading in step.readings]
        except Unreadable:
            return False
        result = check(replace(step, readings=tuple(readings)))
        assert not result.fault
        passes.reason = result.reason
        return result.verdict in ("proved", "tested")

    return passes


TRUE = r"""
H(X \mid Y) + a - H(X \mid Y) = a
\phi(a + b \mid c) = \phi(b + a \mid c)
\log \binom{n}{r_1, \dots, r_n} + 2a = a + \log \binom{n}{r_1, \dots, r_n} + a
2 \phi(x = 0) \phi(x = 1) = \phi(x = 1) \cdot 2 \phi(x = 0)
(\|u\|_* + a)^2 = \|u\|_*^2 + 2 a \|u\|_* + a^2
\|u + v\|_* A = A \|v + u\|_*
\sum_{i=1}^n a \phi(r_i \mid y) = a \sum_{j=1}^n \phi(r_j \mid y)
\operatorname{rank}(A) \operatorname{rank}(B) = \operatorname{rank}(B) \operatorname{rank}(A)
2 (A_{SS} + B) = 2 B + 2 A_{SS}
\frac{d}{d\theta} (2 \phi(x \mid \theta)) = 2 \frac{d}{d\theta} \phi(x \mid \theta)
\sum_{x \in SS} (a f(x) + g(x)) = a \sum_{y \in SS} f(y) + \sum_{x \in SS} g(x)
\sum_{x \in SS} c = c |SS|
|SS| c = \sum_{x \in SS} c
\sum_{i \in SS} (r_i - c) = \sum_{i \in SS} r_i - |SS| c
\sum_x h(x, z) g(y) = g(y) \sum_x h(x, z)
\sum_{x, y} h(x, y) = \sum_y \sum_x h(x, y)
\sum_{(i,j) \in E} 2 d_{ij} = 2 \sum_{(i,j) \in E} d_{ij}
\sum_{x : f(x) > y} a g(x) = a \sum_{x : f(x) > y} g(x)
\sum_{r_2} f(r_1) h(r_1, r_2) = f(r_1) \sum_{r_2} h(r_1, r_2)
\log \prod_{x \in SS} e^{f(x)} = \sum_{x \in SS} f(x)
\sum_{\theta \in SS} L = \sum_{\theta \in SS} (\theta - a)^2
\sum_{i=1}^n \sum_{j=1}^{k_i} (d_{ij} - a) = \sum_{i=1}^n (\sum_{j=1}^{k_i} d_{ij} - k_i a)
\sup_{x \in SS} (f(x) + c) = c + \sup_{x \in SS} f(x)
\sup_x (f(x) + g(x)) \le \sup_x f(x) + \sup_x g(x)
\sup_x (-f(x)) = -\inf_x f(x)
\min_x f(x) + g(x) = \min_x g(x) + f(x)
\sup_{f \in SS} (f(a) + f(b)) = \sup_{g \in SS} (g(b) + g(a))
\max_{\|u\| \le 1} u^\top (A + B) u = \max_{\|u\| \le 1} (u^\top A u + u^\top B u)
\arg\min_x (f(x) + c) = \arg\max_x (-2 f(x))
\arg\min_{x, y} (h(x, y) + a) = \arg\min_{x, y} h(x, y)
\arg\max_i (r_i + a) = \arg\max_i r_i
\int_{SS} (a f(x) + g(x)) dx = a \int_{SS} f(x) dx + \int_{SS} g(y) dy
\int_{SS} \int_{T} f(x) g(y) dy dx = \int_{SS} f(x) dx \cdot \int_T g(y) dy
\frac{d}{d\theta} \int_{SS} h(x, \theta) dx = \int_{SS} \frac{\partial}{\partial \theta} h(x, \theta) dx
\int a \phi(r_1, \dots, r_n) dr_2 \dots dr_n = a \int \phi(r_1, \dots, r_n) dr_2 \dots dr_n
EE[a X + b \mid Z] = a EE[X \mid Z] + b
EE[Z X \mid Z] = Z EE[X \mid Z]
EE[(X - EE[X \mid Z])^2 \mid Z] = EE[X^2 \mid Z] - EE[X \mid Z]^2
\operatorname{Var}(a X \mid Z) = a^2 \operatorname{Var}(X \mid Z)
EE[a EE[X \mid Z] + Y] = a EE[EE[X \mid Z]] + EE[Y]
EE_t[a e_{t+1} + b] = a EE_t e_{t+1} + b
EE_{x \sim D}[f(x) - a g(x)] = EE_{x \sim D}[f(x)] - a EE_{x \sim D}[g(x)]
EE_{q(z)}[f(x) + g(z)] = f(x) + EE_{q(z)}[g(z)]
\langle a f(z) + b \rangle_{q(z)} = a \langle f(z) \rangle_{q(z)} + b
\int f(r_n) \phi(r_1, \dots, r_n) dr_1 \dots dr_{n-1} = f(r_n) \int \phi(r_1, \dots, r_n) dr_1 \dots dr_{n-1}
\int (a f(x) + g(x)) dP(x) = a \int f(x) dP(x) + \int g(x) dP(x)
\mathcal{N}(a + b, c) = \mathcal{N}(b + a, c)
"""
FALSE = r"""
H(X \mid Y) = H(Y \mid X)
H(X \mid Y) G(X \mid Z) = G(X \mid Y) H(X \mid Z)
a(X \mid Y) b(X \mid Z) = b(X \mid Y) a(X \mid Z)
\phi(x = 0) = \phi(y = 0)
\|u\|_* = \|u\|_{\mathcal{H}}
\|u + v\|_* = \|u\|_* + \|v\|_*
\operatorname{foo} (a + b) = \operatorname{foo} a + \operatorname{foo} b
\limsup_n (r_n + w_n) = \limsup_n r_n + \limsup_n w_n
\sum_{i=1}^n \phi(r_i \mid y) = n \phi(r_1 \mid y)
\sum_{i=1}^n \phi(y \mid r_{1:i}) w_i = \phi(y \mid r_{1:i}) \sum_{i=1}^n w_i
\int_0^1 \phi(x \mid y) dx = \phi(x \mid y)
\int_0^1 \|L\|_* d\theta = \|L\|_*
\int_0^1 \|f\|_* dt = \|f\|_*
\frac{d}{d\theta} \phi(x \mid \theta) = 0
\frac{d}{d\theta} \phi(x \mid y) = 0
\frac{d}{d\theta} \phi(x \mid L) = 0
\frac{\partial}{\partial r_2} \phi(r_1, \dots, r_n) = 0
\frac{d}{d\theta} EE_{x \sim D}[f(x)] = 0
\frac{d}{d\theta} EE_{q(z)}[h(z, \theta)] = EE_{q(z)}[\frac{d}{d\theta} h(z, \theta)]
\frac{d}{d\theta} \sum_{x : f(x) > \theta} g(x) = 0
\frac{d}{d\theta} \int_{B(\theta)} f(x) dx = 0
\frac{d}{d\theta} \int_{SS} h(x, \theta) dx = 0
\frac{d}{d\theta} \arg\min_x h(x, \theta) = 0
\lim_{y \to 0} \sup_x h(x, y) = \sup_x h(x, 0)
\lim_{x \to 0} \|x\|_0 = \|0\|_0
\|x\|_* = O(1)
EE[\phi(X \mid y)] = \phi(X \mid y)
EE[Y \phi(a \mid e_{1:t})] = EE[Y] \phi(a \mid e_{1:t})
A_{SS} B_{SS} = B_{SS} A_{SS}
A_{SS} B = B A_{SS}
A_{SS}^\top = A_{SS}
\operatorname{proj}(A) \operatorname{proj}(B) = \operatorname{proj}(B) \operatorname{proj}(A)
\log(A) \log(B) = \log(B) \log(A)
o(x) - o(x) = 0
\exp(O(x)) - \exp(O(x)) = 0
\Theta(n) + \Theta(n) = 2 \Theta(n)
(a + \dots) - (a + \dots) = 0
\mathcal{N}(0, 1) + \mathcal{N}(0, 1) = 2 \mathcal{N}(0, 1)
\frac{\mathcal{N}(0, 1)}{2} + \frac{\mathcal{N}(0, 1)}{2} = \frac{\mathcal{N}(0, 1)}{2} \cdot 2
\{x : f(x) > 0\} - \{x : f(x) > 0\} = 0
\sum_{x \in SS} x f(x) = x \sum_{x \in SS} f(x)
\sum_{x \in SS} f(x) = \sum_{x \in T} f(x)
\sum_{x \in SS} c = c
\sum_x f(x) = \sum_y f(y)
\sum_{x \in SS} f(x) g(x) = \sum_{x \in SS} f(x) \cdot \sum_{x \in SS} g(x)
\sum_{x \in SS} \sum_{y \in SS} h(x, y) = |SS| \sum_{x \in SS} h(x, x)
\sum_{i \in SS} r_i = \sum_{i=1}^n r_i
\sum_{i \in SS} i \ge 0
\sum_{\theta \in SS} L = |SS| L
\sum_{\theta \in SS} f_\theta(a) = |SS| f_\theta(a)
\sum_{x \in SS} \phi(x \mid y) f(x) = \phi(x \mid y) \sum_{x \in SS} f(x)
\sum_{r_2} \phi(r_1, \dots, r_n) f(r_2) = \phi(r_1, \dots, r_n) \sum_{r_2} f(r_2)
\sum_{r_i} r_j f(r_i) = r_j \sum_{r_i} f(r_i)
\sum_{u_1} \|u\| f(u_1) = \|u\| \sum_{u_1} f(u_1)
\sum_{y \in SS} \sum_{x : f(x) = y} h(x, y) = \sum_{x : f(x) = y} \sum_{y \in SS} h(x, y)
\sum_{i=1}^n \sum_{j \in N(i)} r_j = n \sum_{j \in N(1)} r_j
\sum_{i=1}^n w_i \sum_{j \in N(i)} r_j = (\sum_{i=1}^n w_i) \sum_{j \in N(i)} r_j
\sum_{i=1}^n \sum_{j=1}^{k_i} d_{ij} = \sum_{i=1}^n \sum_{j=1}^m d_{ij}
\sum_{j=1}^{k_i} a = k_1 a
\prod_{x \in SS} c f(x) = c \prod_{x \in SS} f(x)
\sup_x (f(x) + g(x)) = \sup_x f(x) + \sup_x g(x)
\sup_x (c f(x)) = c \sup_x f(x)
\sup_x (-f(x)) = -\sup_x f(x)
\sup_x (x f(x)) = x \sup_x f(x)
\sup_x a = a + \sup_y b - b
\sup_{f \in SS} f(a) = f(a)
\sup_{f \in SS} (f(a) + f(b)) = \sup_{f \in SS} f(a) + \sup_{f \in SS} f(b)
\sup_{f \in SS} (\|f\|_* + f(a)) = \|f\|_* + \sup_{f \in SS} f(a)
\sup_x \inf_y h(x, y) = \inf_y \sup_x h(x, y)
\max_{\|u\| \le 1} u^\top v = \max_{\|u\| \le 2} u^\top v
\max_{1 \ge \|u\|} u^\top v = u^\top v
\inf_{x \in SS} e^x > 0
EE[\sup_{x \in SS} h(x, Y)] = \sup_{x \in SS} EE[h(x, Y)]
\arg\min_x f(x) = \arg\max_x f(x)
\arg\min_{x, y} h(x, y) = \arg\min_{y, x} h(x, y)
\arg\min_{x, y} (h(x, y) + y) = \arg\min_{x, y} h(x, y)
\arg\max_i (r_i + w_i) = \arg\max_i r_i
\arg\max_{i \in SS} r_i = \arg\max_i r_i
\arg\min_{\|u\| \le 1} (u^\top v + \|u\|^2) = \arg\min_{\|u\| \le 1} (u^\top v + 2 \|u\|^2)
\arg\min_x (f(x) + 0.01 g(x)) = \arg\min_x (f(x) + 0.02 g(x))
\arg\min_x c f(x) = \arg\min_x f(x)
\arg\min_x f(x) + g(x) = \arg\min_x 2 f(x) + g(x)
\arg\min_x f(x) + L + \theta = \arg\min_x f(x) + L
\arg\min_{x \in SS} f(x) = \arg\min_{x \in T} f(x)
\int_{SS} f(x) dx = \int_T f(x) dx
\int_{SS} 1 dx = 1
\int_{SS} f g dx = f \int_{SS} g dx
\sum_{x \in SS} q f(x) = q \sum_{x \in SS} f(x)
EE_{q(z)}[f g(z)] = f EE_{q(z)}[g(z)]
(f \circ g)(x + y) = (f \circ g)(x) + (f \circ g)(y)
(f \circ g)(x) y = (f \circ g)(y) x
\frac{d}{dx} \cdot f(x) g(x) = g(x) \frac{d}{dx} \cdot f(x)
\int_{SS} x f(x) dx = x \int_{SS} f(x) dx
\int_{SS} f(x) dx = \sum_{x \in SS} f(x)
\int_{SS} f(x)^2 dx \le (\int_{SS} |f(x)| dx)^2
\int r_3 \phi(r_1, \dots, r_n) dr_2 \dots dr_n = r_3 \int \phi(r_1, \dots, r_n) dr_2 \dots dr_n
\int \phi(r_1, \dots, r_n) dr_2 \dots dr_n = \int \phi(r_1, \dots, r_n) dr_3 \dots dr_n
EE[X Y \mid Z] = EE[X \mid Z] EE[Y \mid Z]
EE[X \mid Z] = EE[X \mid Y]
EE[X \mid Z] = EE[X]
EE[X \mid Z] = X
EE[X Z \mid Z > 0] = Z EE[X \mid Z > 0]
EE[X Z \mid Z^2] = Z EE[X \mid Z^2]
EE[X \mid Z = a] = EE[X \mid Z = b]
EE[EE[X \mid Z]] = EE[X \mid Z]
EE[Y EE[X \mid Z]] = EE[Y] EE[X \mid Z]
EE[EE[X \mid Z] \mid Y] = EE[X \mid Z]
EE[EE[X \mid Z] \mid Y] = EE[EE[X \mid Y] \mid Z]
EE[X \mid Z] = X + EE[Y \mid Z] - Y
EE_t e_{t+1} = e_{t+1}
EE_t e_{t+2} = EE_{t+1} e_{t+2}
EE_t[EE_{t+1} e_{t+2}] = EE_{t+1} e_{t+2}
EE_t[e_{t+1} r_{t+1}] = r_{t+1} EE_t[e_{t+1}]
EE_t[e_{t+1}] = EE_{t+1}[e_{t+1}]
EE_p[f(X)] = EE_q[f(X)]
EE_q[X f(z)] = f(z) EE_q[X]
EE_{x \sim D}[f(x)] = EE_{x \sim D'}[f(x)]
EE_{x \sim D}[f(x) Y] = Y EE_{x \sim D}[f(x)]
EE_{X \sim D}[(X - EE[X])^2] = 0
EE_{x \sim D} EE_{y \sim q(y \mid x)} [f(x) g(y)] = EE_{x \sim D}[f(x)] EE_{y \sim q(y \mid x)} [g(y)]
EE_{(x, y) \sim D}[f(x) g(y)] = EE_{(x, y) \sim D}[f(x)] EE_{(x, y) \sim D}[g(y)]
EE_{(x, y) \sim D}[h(x, y)] = EE_{(y, x) \sim D}[h(x, y)]
\langle f(z)^2 \rangle_{q(z)} = \langle f(z) \rangle_{q(z)}^2
\sum_{i=1}^n EE_{q(r_i)}[r_i] = n EE_{q(r_i)}[r_i]
\sum_{x \in SS} \mathbb{1}[x = a] = 0
EE_{x \sim D} \mathbb{1}[f(x) \ne g(x)] = 1
\int_{SS} x f(x) dP(x) = x \int_{SS} f(x) dP(x)
\int_{SS} f(x) dP(x) = \int_{SS} f(x) dQ(x)
\int_{SS} X f(Y) dP = X \int_{SS} f(Y) dP
\int_{SS} a dx = a \int_{SS} dx + \int_{SS} b dy - b \int_{SS} dy
\int f(r_1) \phi(r_1, \dots, r_n) dr_1 \dots dr_{n-1} = f(r_1) \int \phi(r_1, \dots, r_n) dr_1 \dots dr_{n-1}
\phi(r_1, \dots, r_n) - \phi(r_1, \dots, r_{n-1}) = 0
\sup_{n \in SS} (\|u\| f(n)) = \|u\| \sup_{n \in SS} f(n)
\sum_{x \in SS} L f(x) - \sum_{\theta \in SS} L f(\theta) = 0
\sum_{x \in SS, y \in B(x)} f(y) = |SS| \sum_{y \in B(x)} f(y)
\sum_{x \le y} f(x) = \sum_{y \le x} f(y)
\sup_{x > 0} (x f(x)) = x \sup_{x > 0} f(x)
\sum_{x + y = z} h(x, y) y = y \sum_{x + y = z} h(x, y)
\sum_{x \in SS} \frac{d}{dx} f(x) = 0
EE_{X}[X Y \mid Z] = X EE_{X}[Y \mid Z]
EE[X ; Z] = EE[X \mid Z]
EE^Q[a X] = EE^P[a X]
\operatorname{Var}(X + Y \mid Z) = \operatorname{Var}(X \mid Z) + \operatorname{Var}(Y \mid Z)
\frac{dA}{dB} \frac{dB}{dA} = \frac{dB}{dA} \frac{dA}{dB}
\Pr(X \mid Y = a) + \Pr(X \mid Y = b) = 2 \Pr(X \mid Y = a)
\sum_{t=1}^m EE_t[X] = m EE_t[X]
\sum_{t=1}^m EE[X \mid e_t] = m EE[X \mid e_t]
\sum_{t=1}^m EE[X \mid \mathcal{F}_t] = m EE[X \mid \mathcal{F}_t]
EE[EE[X \mid \mathcal{F}]] = EE[X \mid \mathcal{F}]
EE[e_t e_{t+1} \mid e_t] = e_{t+1} EE[e_t \mid e_t]
"""
ABSTRACT_TRUE = r"""
\int \frac{f(x)}{g(x)} g(x) dx = \int f(x) dx
\int_a^b (c f(x) + g(x)) dx = c \int_a^b f(y) dy + \int_a^b g(x) dx
\int_0^\infty f(x)^2 dx \ge 0
\sum_{k=0}^\infty a^k (f(k) + b g(k)) = \sum_{k=0}^\infty a^k f(k) + b \sum_{k=0}^\infty a^k g(k)
\lim_{x \to 0} (a f(x) + g(x) + b) = a \lim_{x \to 0} f(x) + \lim_{x \to 0} g(x) + b
"""
ABSTRACT_FALSE = r"""
\int_a^b f(x) dx = \int_a^c f(x) dx
\int_a^b f(x) dx = \int_b^a f(x) dx
\int_0^1 f(x) dx = \int_0^2 f(x) dx
\int_a^b f(x)^2 dx \ge 0
\int_0^{-\infty} f(x)^2 dx \ge 0
\int f(x) dx = 1
\frac{d}{dx} \int f(x) dx = 0
\lim_{y \to 0} \int_0^1 h(x, y) dx = \int_0^1 \lim_{y \to 0} h(x, y) dx
\lim_{y \to 0} \lim_{x \to 0} h(x, y) = \lim_{x \to 0} \lim_{y \to 0} h(x, y)
\lim_{y \to 0} \sum_{k=1}^\infty h(k, y) = \sum_{k=1}^\infty \lim_{y \to 0} h(k, y)
\frac{d}{db} \int_a^b f(x) dx = 0
\int_0^1 \int_0^x h(x, y) dy dx = \int_0^x \int_0^1 h(x, y) dx dy
\sum_{k=0}^\infty f(k) = \sum_{k=1}^\infty f(k)
\sum_{k=10}^\infty f(k) = 0
\sum_{k=1}^\infty 2^{-k} < 1
\sum_{k=1}^\infty f(k) = \sum_{k=1}^n f(k)
\sum_{k=0}^\infty 2^{-k} (-1)^k - \sum_{k=1}^\infty 2^{-k} = \sum_{k=0}^\infty 2^{-k}
\lim_{x \to 0} f(x) = \lim_{x \to 1} f(x)
\lim_{x \to 0^+} f(x) = \lim_{x \to 0^-} f(x)
\lim_{x \to 0} f(x) = f(x)
\lim_{x \to 0} x^2 > 0
\lim_{n \to \infty} \frac{1}{n} \sum_{i=1}^n r_i = \frac{1}{n} \sum_{i=1}^n r_i
"""


def rows(text):
    return pytest.mark.parametrize("tex", text.strip().splitlines())


@rows(TRUE)
def test_a_rearrangement_passes(passes, tex):
    assert passes(tex), passes.reason


@rows(FALSE)
@pytest.mark.parametrize("abstract", [False, True])
def test_a_false_row_does_not_pass(passes, tex, abstract):
    assert not passes(tex, abstract=abstract)


@rows(ABSTRACT_TRUE)
def test_abstract_operators_are_linear(passes, tex):
    assert passes(tex, abstract=True), passes.reason


@rows(ABSTRACT_FALSE)
def test_abstract_operators_keep_their_limits(passes, tex):
    assert not passes(tex, abstract=True)


def test_a_definition_shares_its_stand_ins_and_keeps_their_dependence(passes):
    definitions = r"define D = \phi(x \mid \theta)", r"define M = \mathbb{E}[X \mid Z]"
    assert passes(r"D + M = \phi(x \mid \theta) + EE[X \mid Z]", *definitions)
    assert not passes(r"\sum_{\theta \in SS} D = |SS| D", *definitions)
    assert not passes(r"\frac{dD}{dy} = 0", *definitions)
    assert not passes(r"EE[M] = M", *definitions)


def test_a_constant_is_free_of_what_a_piece_mentions(passes):
    assert passes(r"\phi(y \mid z) f(x) \propto f(x)", "vary x")
    assert not passes(r"\phi(y \mid x) f(x) \propto f(x)", "vary x")
    assert not passes(r"\phi(y \mid r_{1:n}) r_1 \propto r_1", "vary r")
    assert not passes(r"\sum_{x \in SS} f(x) \propto \sum_{x \in SS} g(x)", "vary x")


def test_a_hypothesis_on_a_piece_does_not_make_it_constant(passes):
    assert not passes(r"r_1 = r_2", r"assume r_i = \phi(y \mid z_{1:i})")


def test_pieces_are_named_as_written(author):
    writer = author(*NAMES)
    writer.reader.scope.stand_ins = {}
    (step,) = writer.steps(r"H(X \mid Y) = \sum_{x \in \mathcal{S}} f(x)")
    assert pieces_in(writer.reader.scope, step.readings[0].claim) == (r"H(X\mid Y)", r"\mathcal{S}")


def test_nothing_stands_in_unless_the_scope_allows(author):
    assert author(*NAMES).outcomes(r"H(X \mid Y) = H(X \mid Y)") == ["open"]

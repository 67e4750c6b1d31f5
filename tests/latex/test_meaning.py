"""Notation that is easy to misread: each line holds, or is false, only under the right reading."""

import pytest

CONTEXT = (
    r"let a, b, t \in RR",
    r"let c > 0",
    r"let p \in (0, 1)",
    r"let T \in \mathbb{N}",
    r"let \mathbf{x}, \mathbf{y} \in RR^n",
    r"let A, B \in RR^{n \times n}",
    r"let X \in RR^{m \times n}",
    r"let r_k \in RR for k = 0..T",
    r"let f : RR^n \to RR",
    r"let g, u : RR \to RR",
    r"define J = \|X \mathbf{x}\|^2",
    r"define q(w) = w^\top w",
    r"define \sigma(s) = \frac{1}{1 + e^{-s}}",
    r"define \pi_j = \frac{e^{x_j}}{\sum_l e^{x_l}}",
)
HOLDS = r"""
\frac12 a + \frac a2 = {a \over 1}
||a| - |b|| \le |a - b|
|a||b| = |ab|
||\mathbf{x}||^2 = \mathbf{x}^T \mathbf{x} = {\bf x}^{\rm T} \bm x
1e-3 + 12\% + 1{,}000 = 1000 + \frac{121}{1000}
p^T = \exp(T \log p)
(1 - p)^T = \exp(T \log(1 - p))
A \mathbf{x}^\top \mathbf{y} = (\mathbf{x}^\top \mathbf{y}) A
\mathbf{x} \cdot \mathbf{y} \, \mathbf{x} \cdot \mathbf{x} = \langle \mathbf{x}, \mathbf{y} \rangle q(\mathbf{x})
a_{ij} = X[:,1]^\top 0 X[:,1] + A_{ij}
\sum_k r_k = r_0 + \sum_{1 \le k \le T} r_k
\sum_1^n x_i = \sum x_i = -\sum_i -x_i
\sum_{1 \le i < j \le n} A_{ij} = \sum_j \sum_{i<j} A_{ij}
\sum_{\substack{j=1 \\ j \ne i}}^n 1 = n - 1 + 0 x_i
\prod_i x_i \prod_j y_j = \prod_i x_i y_i
1 + p + p^2 + \dots + p^T = \sum_{k=0}^T p^k
T (T - 1) \cdots 1 = T!
\begin{pmatrix} A_{11} & \cdots & A_{1n} \\ \vdots & \ddots & \vdots \\ A_{n1} & \cdots & A_{nn} \end{pmatrix} = A
\mathbb{1}[i = j] x_j = \delta_{ij} x_i
\mathbf{1}^\top \boldsymbol{\pi} = \sin \frac{\pi}{2}
\sigma(A \mathbf{x})_i = \sigma\Big( \sum_j A_{ij} x_j \Big)
\sigma' = \sigma (1 - \sigma)
\nabla_{\mathbf{x}} J(\mathbf{x}) = 2 X^\top X \mathbf{x}
\nabla_{\mathbf{x}} f(\mathbf{y}) = \nabla f(\mathbf{y})
\nabla f(\mathbf{x})_i = \partial f / \partial x_i
\frac{\partial^2 J}{\partial \mathbf{x} \partial \mathbf{x}^\top} = \nabla^2_{\mathbf{x}} J = 2 X^\top X
\nabla_{\mathbf{x}} f(\mathbf{x}) f(\mathbf{x}) = \tfrac12 \nabla_{\mathbf{x}} (f(\mathbf{x})^2)
\frac{d}{da} a \cdot e^a = (1 + a) e^a
\frac{d}{da} g(a) \cdot a + g(a) \frac{d}{da} a = (a g(a))'
\frac{dg}{da}(b) = g'(b) = \frac{d}{da}\Big|_{a=b} g(a)
g^{(2)}(a) = \partial_a^2 g(a)
\frac{\partial^2}{\partial c^2} c^3 = 6c
\int_0^1 \frac{ds}{1 + s} = \log 2
\int_0^1 \int_0^v s + v \, ds \, dv = \tfrac12
\int p \, dp = \tfrac12
\frac{e^{-a^2}}{\int e^{-a^2} da} = e^{-a^2} / \sqrt{\pi}
\int_{\mathbb{R}^2} e^{-v^\top v} dv = \pi
\frac{\partial \sqrt{\mathbf{x}^\top \mathbf{x}}}{\partial \mathbf{x}^\top \mathbf{x}} = \frac{1}{2 \|\mathbf{x}\|}
[1, \dots, 1] \mathbf{x} = \sum_i x_i
X^\top_{ij} = X_{ji}
\sum_j A^{-1}_{ij} A_{jk} = \delta_{ik}
a / \mathbf{x}^\top A \mathbf{x} = a (\mathbf{x}^\top A \mathbf{x})^{-1}
\sum_{s \in \{-1, 1\}} e^{sa} = 2 \cosh a
{g'}^2(a) = g'(a) g'(a)
\sum_{k=1}^T \frac1k = \log T + O(1)
"""
FALSE = r"""
\operatorname{tr}(A)^2 = \operatorname{tr}(A^2)
\log(c)^2 = 2 \log c
\frac{d}{da} a e^a = e^a
\prod_i x_i a = a \prod_i x_i
\sum_i x_i + a = \sum_i (x_i + a)
g(a + b) = g(a) + g(b)
A + a = A + aI
X \mathbf{x} = \mathbf{x}
\mathbf{x} = a
\|A\|_2 = \|A\|_F
A^2_{ij} = (AA)_{ij}
\log 2 = 0.694
a + O(a) = a + O(a^2)
"""


@pytest.mark.parametrize("tex", HOLDS.strip().splitlines())
def test_holds(author, tex):
    assert set(author(*CONTEXT).outcomes(tex)) == {"holds"}


@pytest.mark.parametrize("tex", FALSE.strip().splitlines())
def test_is_false(author, tex):
    assert author(*CONTEXT).outcomes(tex) == ["false"]


@pytest.mark.parametrize(
    ("tex", "reason"),
    [
        (r"\operatorname{tr}(I) = 1", "size of I"),
        (r"\sum_h 1 = n", "range of h"),
        (r"1 + A = A + 1", "square matrix"),
        (r"\mathbf{x} \times \mathbf{y} = 0", "several meanings"),
        (r"(g \circ u)(a) = g(u(a))", "composition"),
        (r"(g + u)(a) = g(a) + u(a)", "argument of each"),
        (r"\frac{dh}{da} = 0", "depends on"),
        (r"1 + \operatorname{dim}(A) = n", "dim"),
        (r"a \propto b", "free of"),
        (r"\frac{\partial (a + b) a}{\partial (a + b)} = a", "sole use"),
        (r"\frac{\partial (a^2 + a)}{\partial (a^2)} = 1 + \frac{1}{2|a|}", "sole use"),
        (r"\frac{\partial (a a^2)}{\partial (a^2)} = \frac{3}{2} a", "sole use"),
        (r"\frac{\partial a}{\partial (a^2)} = \frac{1}{2|a|}", "sole use"),
        (r"a^{-\dots} = 1", "before the dots"),
        (r"x_a = 0", "not declared an integer"),
    ],
)
def test_is_open(author, tex, reason):
    (step,) = author(*CONTEXT).steps(tex)
    assert step.settled == "open" and reason in step.reason


def test_the_less_usual_reading_is_reported(author):
    writer = author(*CONTEXT)
    assert writer.outcomes(r"a/bc = \frac{a}{bc}") == ["holds"]
    assert writer.outcomes(r"a/bc = \frac{ac}{b}") == ["holds as guessed"]
    assert writer.outcomes(r"a/bc = \frac{ab}{c}") == ["false"]


def test_a_clash_names_both_shapes(author):
    (step,) = author(*CONTEXT).steps(r"X X = X")
    assert step.readings[0].claim.message == "cannot multiply an array of m × n and an array of m × n"


def test_a_free_index_stays_in_range(author):
    (step,) = author(*CONTEXT).steps("r_{k+1} = r_{k-1}")
    (index,) = (name for name in step.readings[0].claim.free if name.latex == "k")
    assert [str(end) for end in index.within] == ["1", "T − 1"]


def test_undeclared_names_are_guesses_with_advice(author):
    writer = author()
    assert writer.outcomes(r"\sum_{i=1}^n (x_i - m) = x_1 + \sum_{i=2}^n x_i - nm") == ["holds as guessed"]
    (step,) = writer.steps("(a + b)^2 = a^2 + b^2")
    assert author.outcome(step) == "false as guessed"
    assert author(*step.advice.splitlines()).outcomes(step.written) == ["false"]


def test_gradient_flow_through_a_kernel(author):
    writer = author(
        r"let t, s \in RR",
        r"let \boldsymbol{\theta} : RR \to RR^P",
        r"let F_\mu : RR^P \to RR for \mu = 1..M",
        r"let y_\mu \in RR for \mu = 1..M",
        r"define f_\mu(t) = F_\mu(\boldsymbol{\theta}(t)) for \mu = 1..M",
        r"define \mathcal{L} = \tfrac12 \sum_\mu (f_\mu - y_\mu)^2",
        r"define \Delta_\mu(t) = \left. -\frac{\partial \mathcal{L}}{\partial f_\mu} \right|_{f_\mu = f_\mu(t)}",
        r"define K^{NTK}_{\mu\alpha}(t, s) = \nabla_{\boldsymbol\theta(t)} f_\mu(t) \cdot"
        r" \nabla_{\boldsymbol\theta(s)} f_\alpha(s)",
        r"assume \dot{\boldsymbol{\theta}} = -\nabla_{\boldsymbol{\theta}} \mathcal{L}",
    )
    tex = r"""\frac{\partial f_\mu}{\partial t}
        = \nabla_{\boldsymbol\theta(t)} f_\mu(t) \cdot
          \sum_\alpha \nabla_{\boldsymbol\theta(t)} f_\alpha(t) \Delta_\alpha(t)
        = \sum_\alpha K_{\mu\alpha}^{NTK}(t, t) \Delta_\alpha(t)
        = \sum_\alpha K_{\mu\mu}^{NTK}(t, t) \Delta_\alpha(t)"""
    assert writer.outcomes(tex) == ["holds", "holds", "false"]


def test_backpropagation_through_one_generic_layer(author):
    writer = author(
        r"let \phi : RR \to RR",
        r"let \mathbf{W}^l : RR \to RR^{N \times N}",
        r"let \mathbf{h}^l_\mu : RR \to RR^N for \mu = 1..M",
        r"let F : RR^N \to RR",
        r"define \mathbf{h}^{l+1}_\mu = \mathbf{W}^l \phi(\mathbf{h}^l_\mu)",
        r"define f_\mu = F(\mathbf{h}^{l+1}_\mu)",
        r"define \mathbf{g}^{l+1}_\mu = \partial f_\mu / \partial \mathbf{h}^{l+1}_\mu",
    )
    tex = r"""\frac{\partial f_\mu}{(\partial \mathbf{h}_\mu^l)_i}
        = \sum_j (\mathbf{g}_\mu^{l+1})_j W^l_{ji} \dot{\phi}(\mathbf{h}_\mu^l)_i
        = \dot{\phi}(\mathbf{h}_\mu^l)_i (\mathbf{W}^{l\top} \mathbf{g}_\mu^{l+1})_i
        = \dot{\phi}(\mathbf{h}_\mu^l)_i (\mathbf{W}^l \mathbf{g}_\mu^{l+1})_i"""
    assert writer.outcomes(tex) == ["holds", "holds", "false"]


def test_a_random_function_at_a_fixed_point(author):
    writer = author(
        r"let \mathbf{x} \in RR^d",
        r"let \hat{f}_D(\mathbf{x}) \in RR random",
        r"define \bar{f}(\mathbf{x}) = \mathbb{E}_D[\hat f_D(\mathbf{x})]",
    )
    assert writer.outcomes(r"\mathbb{E}_D[(\hat f_D - \bar f)^2] = \mathrm{Var}(\hat f_D(\mathbf{x}))") == ["holds"]
    assert writer.outcomes(r"\hat f_D(2 \mathbf{x}) = 0") == ["open"]


def test_a_random_variable_may_also_be_integrated_over(author):
    writer = author(r"let j \in RR", r"let x \sim \mathcal{N}(0, 1)")
    tex = r"\langle e^{jx} \rangle_x = \int dx \exp(jx - x^2/2) = \sqrt{2\pi} \langle e^{jx} \rangle"
    assert writer.outcomes(tex) == ["false", "holds"]


@pytest.mark.parametrize(
    ("tex", "expected"),
    [
        (r"p(z|x) = \frac{p(x, z)}{\sum_{z'} p(x, z')}", "holds"),
        (r"\mathbb{E}_{z \sim q}[w(z) z] = \int z \, p(z) \, dz", "holds"),
        (r"D_{KL}(p(\cdot \mid x, y) || q(z)) = \sum_z p(z|x, y) \log \frac{p(z|x, y)}{q(z)}", "holds"),
        (r"p(x, y) = p(x) p(y)", "holds"),
        (r"p(x, y \mid z) = p(x \mid z) p(y \mid z)", "false"),
        (r"\mathbb{E}[z] = 0", "open"),
        (r"q(z \mid x) = q(z)", "open"),
    ],
)
def test_distributions(author, tex, expected):
    laws = "let p distribution of x, y, z", "let q distribution of z", "independent x, y"
    assert author(*laws, r"define w(z) = \frac{p(z)}{q(z)}").outcomes(tex) == [expected]

from fractions import Fraction

import pytest
import sympy

from derivations import terms as t
from derivations.printing import latex, layout, plain, text
from derivations.stock import from_terms as stock
from derivations.stock import to_sympy
from derivations.terms.build import Function, apply, define, delta, equal, exp, index, size, sqrt, total, variable

n, m = size("n"), size("m")
i, j = index("i", 1, n), index("j", 1, n)
a, b, c, time = map(variable, "abct")
x, y = variable(r"\mathbf{x}", n), variable(r"\theta^*", n)
A, B = variable("A", n, n), variable("W_1", n, n)
noise = variable(r"\varepsilon", random=True)
f = Function(t.Name("f", inputs=(t.SCALAR,)))
W = Function(t.Name(r"W^{\bullet}", (n, n), ranges=((t.ONE, m),)))
other_i = index("i", 1, n)

region = t.Name("C", x.shape, inputs=(x.shape,))
path = t.Name("z", field="integer", within=(t.ONE, m), ranges=((t.ONE, n),))
CASES = [
    (a - (b - c), "a - (b - c)", "a − (b − c)"),
    (a + (-b) * c, "a - b c", "a − b c"),
    (a * -b, "a (-b)", "a (−b)"),
    (-(a + b) * c, "-(a + b) c", "−(a + b) c"),
    (-a * b * c, "-a b c", "−a b c"),
    (-total(i, x[i]) * a, r"\left(-\sum_{i = 1}^{n} \mathbf{x}_{i}\right) a", "(−∑ᵢ xᵢ) a"),
    (-total(i, x[i]) / a, r"\frac{-\sum_{i = 1}^{n} \mathbf{x}_{i}}{a}", "−(∑ᵢ xᵢ)/a"),
    (a**1 * sqrt(f(a)), r"a^{1} \sqrt{f(a)}", "a √(f(a))"),
    (t.Derivative(t.Trace(W[m]), W[m]), r"\nabla_{W^{m}} \operatorname{tr}(W^{m})", "∇_(Wᵐ) tr(Wᵐ)"),
    (a * 2 * b, r"a \cdot 2 b", "a · 2 b"),
    ((-a) ** 2 - a**2, "(-a)^{2} - a^{2}", "(−a)² − a²"),
    (a / (b * c), r"\frac{a}{b c}", "a/(b c)"),
    (a / b * c, r"\frac{a}{b} c", "(a/b) c"),
    ((a / b) ** 2, r"\left(\frac{a}{b}\right)^{2}", "(a/b)²"),
    (t.term(0.0589) + Fraction(-1, 3), r"0.0589 - \frac{1}{3}", "0.0589 − 1/3"),
    (t.E ** (-(a**2) / 2), r"e^{-\frac{a^{2}}{2}}", "e^(−a²/2)"),
    (sqrt(2 * t.PI) * exp(a), r"\sqrt{2 \pi} \exp(a)", "√(2 π) exp(a)"),
    (y.T * A * x, r"(\theta^*)^{\top} A \mathbf{x}", "(θ*)ᵀ A x"),
    (x * (x.T * x), r"\mathbf{x} (\mathbf{x}^{\top} \mathbf{x})", "x (xᵀ x)"),
    (B[i, j] * (A * x)[i], r"(W_1)_{i j} (A \mathbf{x})_{i}", "(W₁)ᵢⱼ (A x)ᵢ"),
    (W[m - 1].T, r"(W^{m - 1})^{\top}", "(Wᵐ⁻¹)ᵀ"),
    (a * total(i, x[i]) * b, r"\left(a \sum_{i = 1}^{n} \mathbf{x}_{i}\right) b", "(a ∑ᵢ xᵢ) b"),
    (total(other_i, A[i, other_i]), "\\sum_{i' = 1}^{n} A_{i i'}", "∑ᵢ′ Aᵢᵢ′"),
    (
        t.Reduce("sum", j.name, t.ONE, n, delta(i, j), t.Relation(j, "!=", i)),
        r"\sum_{j \ne i} \delta_{i j}",
        "∑_(j ≠ i) δᵢⱼ",
    ),
    (t.Derivative(f(time), time), r"\frac{df(t)}{dt}", "df(t)/dt"),
    (t.Derivative(a * b, a), r"\frac{\partial }{\partial a} (a b)", "∂/∂a (a b)"),
    (t.Derivative(t.Derivative(f(a), a), a), r"\frac{\partial^{2}f(a)}{\partial a^{2}}", "∂²f(a)/∂a²"),
    (t.Derivative(t.Norm(x) ** 2, x), r"\nabla_{\mathbf{x}} \|\mathbf{x}\|^{2}", "∇ₓ ‖x‖²"),
    (t.Integral(a.name, t.ZERO, t.ONE, f(a)), r"\int_{0}^{1} f(a) \, da", "∫₀¹ f(a) da"),
    (t.Limit(a.name, t.INFINITY, 1 / a), r"\lim_{a \to \infty} \frac{1}{a}", "lim_(a → ∞) 1/a"),
    (t.At(a.name, b, a + c), "(a + c)|_{a = b}", "(a + c)|_(a = b)"),
    (t.Expectation(noise) ** 2, r"\mathbb{E}[\varepsilon]^{2}", "𝔼[ε]²"),
    (t.Covariance(noise, noise), r"\operatorname{Var}(\varepsilon)", "Var(ε)"),
    (A * t.Hadamard(x, y), r"A (\mathbf{x} \odot \theta^*)", "A (x ⊙ θ*)"),
    (t.Trace(t.Kronecker(A, t.Identity(m))), r"\operatorname{tr}(A \otimes I)", "tr(A ⊗ I)"),
    (t.Det(t.MatrixExp(t.Diag(x))), r"\det(e^{\operatorname{diag}(\mathbf{x})})", "det(e^(diag(x)))"),
    (t.Norm(t.Vec(A), "1") + t.Norm(A), r"\|\operatorname{vec}(A)\|_{1} + \|A\|_{F}", "‖vec(A)‖₁ + ‖A‖_F"),
    (t.Eigenvalue(A, t.ONE) + t.Rank(A), r"\lambda_{\max}(A) + \operatorname{rank}(A)", "λₘₐₓ(A) + rank(A)"),
    (t.SingularValue(A, t.term(2)) + t.Norm(A, "nuclear"), r"\sigma_{2}(A) + \|A\|_{*}", "σ₂(A) + ‖A‖_*"),
    (t.Blocks(((a, -b), (c, a + b))), r"\begin{pmatrix} a & -b \\ c & a + b \end{pmatrix}", "[a, −b; c, a + b]"),
    (t.Tabulate(i.name, j.name, n, n, x[i] * y[j]), r"[\mathbf{x}_{i} \theta^*_{j}]_{i j}", "[xᵢ θ*ⱼ]ᵢⱼ"),
    (t.Filled(a, n, t.ONE), r"a \mathbf{1}", "a 𝟏"),
    (
        t.Cases(((a > 0, a),), -a),
        r"\begin{cases} a & \text{if } a > 0 \\ -a & \text{otherwise} \end{cases}",
        "{a if a > 0; −a otherwise}",
    ),
    (t.Written(r"p(x \mid z)", a) ** 2, r"p(x \mid z)^{2}", "p(x | z)²"),
    (t.Written("1 - p", a) * b, "(1 - p) b", "(1 − p) b"),
    (
        t.Implies(t.And((a > 0, b >= 0)), a + b > 0),
        r"a > 0 \text{ and } b \ge 0 \implies a + b > 0",
        "a > 0 and b ≥ 0 ⇒ a + b > 0",
    ),
    (t.Iff(t.Or((a < 0, a > 0)), abs(a) > 0), r"a < 0 \text{ or } a > 0 \iff |a| > 0", "a < 0 or a > 0 ⇔ |a| > 0"),
    (t.ForAll((i.name,), equal(x[i], 0)), r"\mathbf{x}_{i} = 0 \quad \text{for all } i", "xᵢ = 0 for all i"),
    (t.UpTo(a, "factor", a * b, (a.name,)), r"a \propto a b", "a ∝ a b"),
    (t.BigO(apply("sin", a), a, a**3, a.name), r"\sin(a) = a + O(a^{3})", "sin(a) = a + O(a³)"),
    (t.Rounded(t.PI, t.term(3.14), t.term(0.01)), r"\pi \approx 3.14", "π ≈ 3.14"),
    (t.Misshapen("cannot add", ()), r"\text{cannot add}", "cannot add"),
    (t.Trait(A.name, "positive-definite"), r"A \text{ is positive-definite}", "A is positive-definite"),
    (t.Independent((a.name, b.name)), r"a, b \text{ are independent}", "a, b are independent"),
    (t.Distributed(a.name, "normal", (t.ZERO, b)), r"a \sim \mathcal{N}(0, b)", "a ~ 𝒩(0, b)"),
    (
        t.IndependentGiven((a.name, b.name), (c.name,)),
        r"a, b \text{ are independent given } c",
        "a, b are independent given c",
    ),
    (
        t.Follows(a + b, (t.Observed(c, c),), "gamma", (t.ONE, c)),
        r"a + b \mid c \sim \mathrm{Gamma}(1, c)",
        "a + b | c ~ Gamma(1, c)",
    ),
    (t.Conditional(noise, (t.Observed(a, t.ONE),)), r"\mathbb{E}[\varepsilon \mid a = 1]", "𝔼[ε | a = 1]"),
    (
        t.Density((t.Observed(x[i], x[i], ((i.name, t.ONE, n),)),), (t.Observed(a, a),)),
        r"p((\mathbf{x}_{i})_{i = 1}^{n} \mid a)",
        "p((xᵢ)ᵢ₌₁ⁿ | a)",
    ),
    (t.Draw(a.name, "beta", (b, c), a**2), r"\mathbb{E}_{a \sim \mathrm{Beta}(b, c)}[a^{2}]", "𝔼_(a ~ Beta(b, c))[a²]"),
    (t.Enumerate(path, t.ONE, n, t.Use(path, (t.ONE,))), r"\sum_{z_{1:n}} z_{1}", "∑_(z_(1:n)) z₁"),
    (
        t.Optimum("max", (a.name,), a * b, (a >= 0, a <= 1)),
        r"\sup_{a : a \ge 0, \, a \le 1} a b",
        "sup_(a : a ≥ 0, a ≤ 1) a b",
    ),
    (
        t.Optimiser(t.Optimum("min", (x.name,), t.Norm(x - y), (t.Member(x, region),))),
        r"\arg\min_{\mathbf{x} : \mathbf{x} \in C} \|\mathbf{x} - \theta^*\|",
        "argmin_(x : x ∈ C) ‖x − θ*‖",
    ),
    (t.Projection(region, x + y), r"\Pi_{C}(\mathbf{x} + \theta^*)", "Π_C(x + θ*)"),
    (t.Classed(f.name, "convex"), r"f \text{ is convex}", "f is convex"),
    (t.Classed(f.name, "strongly-convex", b), r"f \text{ is } b\text{-strongly convex}", "f is b-strongly convex"),
]


def kinds(node):
    return {type(node)}.union(*map(kinds, node.children))


def test_every_table_and_these_cases_cover_every_node():
    nodes = {kind for kind in vars(t).values() if isinstance(kind, type) and "__match_args__" in vars(kind)}
    nodes = {kind for kind in nodes if issubclass(kind, t.Node)}
    assert nodes == set(layout.RULES) == set(stock.RULES) == set().union(*(kinds(case[0]) for case in CASES))


@pytest.mark.parametrize(("node", "as_latex", "as_text"), CASES, ids=[case[1] for case in CASES])
def test_as_on_paper(node, as_latex, as_text):
    assert (latex(node), text(node)) == (as_latex, as_text)
    assert str(node) == repr(node) == as_text
    assert as_latex in node._repr_latex_()


@pytest.mark.parametrize("term", [case[0] for case in CASES if isinstance(case[0], t.Term)], ids=latex)
def test_every_term_becomes_stock_sympy_of_the_same_shape(term):
    if isinstance(term, t.Density | t.Enumerate | t.Optimum | t.Optimiser | t.Projection):
        with pytest.raises(stock.NoStockForm):
            to_sympy(term)
        return
    value = to_sympy(term)
    assert not any(isinstance(part, t.Node) for part in sympy.preorder_traversal(value))
    assert getattr(value, "shape", (1, 1)) == tuple(map(to_sympy, term.shape))


def test_stock_sympy_can_work_with_the_result():
    square = Function(define("g", a**2, (a.name,)))
    assert to_sympy(t.Derivative(square(2 * b), b)).doit() == to_sympy(8 * b)
    assert to_sympy(square.prime()(3)).doit() == 6
    v, k = variable("v", 2), index("k", 1, 2)
    values = {to_sympy(v): sympy.ImmutableMatrix([3, 4])}
    assert to_sympy(total(k, k * v[k])).doit().subs(values) == 11
    assert to_sympy(t.Norm(v) + v.T * v).subs(values).doit() == 30


def test_what_sympy_cannot_say_is_refused():
    with pytest.raises(stock.NoStockForm, match="reduction"):
        to_sympy(t.Reduce("max", i.name, t.ONE, n, x[i]))


@pytest.mark.parametrize("tex", ["{" * 5000, "}}^", r"\frac", "\\", "a\x1b[31m\x07\u202e", "_" * 5000])
def test_any_latex_becomes_printable_text(tex):
    assert plain(tex).isprintable()

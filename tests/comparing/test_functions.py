"""One function against one equation: names, forms of arguments, precision, and code that misbehaves."""

import functools
import math
import sys
import types

import numpy as np
import pytest

from derivations import assert_computes
from derivations.code import compare
from derivations.code.spelling import spells, suggested
from derivations.documents.read import read_text
from derivations.running.units import check_step

LINEAR = r"let X \in \mathbb{R}^{n \times d}; let \mathbf{w} \in \mathbb{R}^d; let \mathbf{y} \in \mathbb{R}^n"
RESIDUAL = LINEAR, r"\mathbf{r} = X\mathbf{w} - \mathbf{y}"
VECTOR = r"let \mathbf{x} \in \mathbb{R}^n"
MEAN = VECTOR, r"m = \frac1n \sum_i x_i"
SCALAR = r"let x \in \mathbb{R}"


def compared(directives, display, function, seed=0):
    lines = directives.replace("; ", "\n")
    document = read_text(f"<!-- derive\n{lines}\ncode model.py:f\n-->\n$$ {display} $$\n")
    assert not document.errors
    step = document.steps[-1]
    return compare(function, step.code, check_step(step, seed), seed)


@pytest.mark.parametrize(
    ("latex", "parameters"),
    [
        (r"\lambda", "lam lambda_ lmbda _lambda λ"),
        (r"\Sigma", "Sigma Σ"),
        (r"\varepsilon", "eps epsilon"),
        (r"\hat{\mathbf{y}}", "y_hat yhat hat_y"),
        (r"\mathbf{\theta}_0", "theta0 theta_0"),
        (r"W^{(1)}", "W1 W_1"),
        (r"W_{\mathrm{out}}", "W_out"),
        (r"x^*", "x_star"),
        (r"\mathbf{h}_{t-1}", "h_prev h_tm1"),
        (r"\phi'", "dphi phi_prime"),
        (r"\nabla f", "grad_f"),
        (r"\Delta t", "Delta_t"),
    ],
)
def test_spellings(latex, parameters):
    assert all(spells(parameter, latex) for parameter in (*parameters.split(), suggested(latex)))
    assert suggested(latex).isidentifier() and not spells("z", latex)


@pytest.mark.parametrize(
    ("directives", "display", "right", "slip"),
    [
        (*MEAN, lambda x, n: x.sum() / n, lambda x, n: x.sum() / (n + 1)),
        (*MEAN, lambda *, x, axis=0: x.mean(axis), lambda x, /: np.median(x)),
        (*MEAN, functools.partial(lambda x, c: c * x.mean(), c=1), functools.partial(lambda x, c: c * x.mean(), c=2)),
        (*MEAN, lambda x: x.mean(), lambda x: x[:6].mean()),
        (*MEAN, lambda x: x.astype(np.float32).mean().item(), lambda x: x.mean() * 1.00001),
        (*RESIDUAL, lambda X, w, y: (X @ w - y)[:, None], lambda X, w, y: np.tile(X @ w - y, (2, 1))),
        (*RESIDUAL, lambda X, w, y: list(X @ w - y), lambda X, w, y: (X @ w - y)[:1]),
        (*RESIDUAL, lambda X, w, y: X @ w[:, 0] - y[:, 0], lambda X, w, y: X @ w[:, 0] + y[:, 0]),
        (SCALAR, "y = x", lambda x: x, lambda x: min(x, 6)),
        (SCALAR, r"y = \mathbb{1}[x \ge 0]", lambda x: x >= 0, lambda x: x > 0),
        (SCALAR, r"y = \sin^2 x + \cos^2 x - 1", lambda x: 0, lambda x: 0.01),
        (SCALAR, r"y = \lim_{h \to 0} \frac{\sin(hx)}{h}", lambda x: x, lambda x: 1),
        (SCALAR, r"y = \frac{d^2}{dx^2} \sin x", lambda x: -np.sin(x), lambda x: np.sin(x)),
        (SCALAR, r"y = \frac{1}{1 + e^{-x}}", lambda x: math.exp(x) / (1 + math.exp(x)), lambda x: 1 / (1 + 2.7**-x)),
        ("", r"c = \frac{\pi^2}{6}", lambda: math.pi**2 / 6, lambda: 1.64),
        (r"let z \in \mathbb{C}", r"y = |z|^2", lambda z: z * z.conjugate(), lambda z: z * z),
        (r"let n \in \mathbb{N}", r"s = \sum_{k=1}^n k^2", lambda n: sum(k * k for k in range(n + 1)), lambda n: n**2),
        (r"let a, b \in \mathbb{R}; assume a + b = 1", "c = a + 2b", lambda b: 1 + b, lambda a, b: 1 + a),
        (r"let a, b \in \mathbb{R}; assume a^2 + b^2 = 1", "c = a^2", lambda a, b: 1 - b * b, lambda a, b: 1 - b),
        (r"let a, b \in \mathbb{R}; assume a > b", "c = |a - b|", lambda a, b: a - b, lambda a, b: b - a),
        (r"let Q \in \mathbb{R}^{n \times n} orthogonal", "B = Q^{-1}", lambda Q: Q.T, lambda Q: Q),
        (r"let A \in \mathbb{R}^{n \times n} symmetric", r"B = A + A^\top", lambda A: 2 * A, lambda A: 2 * np.triu(A)),
        (r"let A \in \mathbb{R}^{n \times n}", r"B = A + A^\top", lambda A: A + A.T, lambda A: 2 * A),
        (
            f"{LINEAR}; define \\mathbf{{z}} = X\\mathbf{{w}}",
            r"s = \|\mathbf{z}\|^2",
            lambda z: z @ z,
            lambda z: z.sum(),
        ),
        (
            VECTOR + r"; define \mu = \frac1n \sum_i x_i",
            r"c = x_1 - \mu",
            lambda x, mu=None: x[0] - (x.mean() if mu is None else mu),
            lambda x, mu=None: x[0] - (x.sum() if mu is None else mu),
        ),
        (r"let n \in \mathbb{N}", "c = (n + 30)!", lambda n: math.factorial(n + 30), lambda n: math.factorial(n + 29)),
        (
            "let p distribution of x, z",
            r"H = -\sum_{x, z} p(x, z) \log p(x \mid z)",
            lambda p: -np.sum(p * np.log(p / p.sum(0))),
            lambda p: -np.sum(p * np.log(p / p.sum(1, keepdims=True))),
        ),
        ("let p distribution of x, z", r"m(x) = \sum_z p(x, z)", lambda p: p.sum(1), lambda p: p.sum(0)),
        (SCALAR, r"y = 2 \implies x + y = 2x^2", lambda x: 2 * x * x, lambda x: 2 * x),
        (VECTOR, "y_i = x_i^2", lambda x, i: x[i] ** 2, lambda x, i: x[0] ** 2),
        (VECTOR, "y_i = x_i^2", lambda x, i: x[i - 1] ** 2, lambda x_i: 2 * x_i),
        (VECTOR, "A_{ji} = x_i - 2 x_j", lambda x: x - 2 * x[:, None], lambda x: x[:, None] - 2 * x),
        (
            r"let \mathbf{x}_i \in \mathbb{R}^d for i = 1..n; let \mathbf{w} \in \mathbb{R}^d",
            r"y_i = \mathbf{w}^\top \mathbf{x}_i",
            lambda w, x: w @ x,
            lambda w, X: (X * w).sum(),
        ),
        (
            r"let \mathbf{x}_i \in \mathbb{R}^d for i = 1..n",
            r"\mathbf{y} = \sum_i \mathbf{x}_i",
            lambda xs: xs.pop() + sum(xs),
            lambda xs: xs.pop() - sum(xs),
        ),
        (
            r"let f : \mathbb{R}^n \to \mathbb{R}; let \mathbf{x} \in \mathbb{R}^n; let \eta > 0",
            r"\mathbf{y} = \mathbf{x} - \eta f(2\mathbf{x}) \nabla f(\mathbf{x})",
            lambda f, grad_f, x, eta: x - eta * f(2 * x) * grad_f(x),
            lambda f, grad_f, x, eta: x - eta * f(x) * grad_f(x),
        ),
        (
            r"let \mu \in \mathbb{R}; let \sigma > 0; let x \sim \mathcal{N}(\mu, \sigma^2)",
            r"m = \mathbb{E}[x^2]",
            lambda mu, sigma: mu**2 + sigma**2,
            lambda mu, sigma: mu**2 + sigma,
        ),
        (
            r"let \mu \in \mathbb{R}; let \sigma > 0; let x \sim \mathcal{N}(\mu, \sigma^2)",
            r"z = \frac{x - \mu}{\sigma}",
            lambda x, mu, sigma: (x - mu) / sigma,
            lambda x, mu, sigma: (x - mu) / sigma**2,
        ),
        (
            r"let \mathbf{x}, \mathbf{y} \in \mathbb{R}^{n \times 1}",
            r"A = \mathbf{x}\mathbf{y}^\top",
            lambda x, y: x @ y.T,
            lambda x, y: y @ x.T,
        ),
    ],
)
def test_the_right_function_passes_and_the_slip_is_refuted(directives, display, right, slip):
    passed, failed = compared(directives, display, right), compared(directives, display, slip)
    assert (passed.verdict, passed.samples > 0) == ("tested", True), passed
    assert failed.verdict == "refuted", failed


def test_a_mismatch_is_shrunk_and_shown_with_both_values():
    result = compared(*MEAN, lambda x: x.sum())
    assert result.counterexample in ({"n": 2, r"\mathbf{x}": [0, 1]}, {"n": 2, r"\mathbf{x}": [1, 0]})
    assert result.values == ("1", "0.5")
    assert compared(*MEAN, lambda x: x.mean() / 2).hint == "the code gives 0.5 times the formula"


def test_broadcasting_hides_no_wrong_shape():
    result = compared(*RESIDUAL, lambda X, w, y: X @ w - y.reshape(-1, 1))
    assert result.verdict == "refuted" and "n \\times 1" in result.hint
    assert result.reason == "the code returns an array of shape (2, 2), and the formula is an array of shape (2,)"
    assert compared(VECTOR, r"\mathbf{y} = 0 \mathbf{x}", lambda x: 0.0).verdict == "refuted"


def test_a_guessed_reading_is_only_suspect():
    result = compared("", r"y = \frac{1}{1 + e^{-x}}", lambda x: 1 / (1 + np.exp(x)))
    assert (result.verdict, result.guesses) == ("suspect", ("x is a real scalar",))


def test_a_routine_condition_is_supplied_only_where_nothing_is_declared():
    display = r"y = \frac{x}{\sqrt{\sigma^2}}"
    result = compared("", display, lambda x, sigma: x / sigma)
    assert (result.verdict, result.conditions) == ("conditional", (r"\sigma is positive",))
    assert compared(r"let x, \sigma \in \mathbb{R}", display, lambda x, sigma: x / sigma).verdict == "refuted"


@pytest.mark.parametrize("seed", range(5))
def test_float32_raises_no_alarm_when_ill_conditioned_and_hides_no_slip(seed):
    def solve(X, y, ridge=0.0):
        X, y = X.astype(np.float32), y.astype(np.float32)
        return np.linalg.inv(X.T @ X + np.float32(ridge) * np.eye(X.shape[1], dtype=np.float32)) @ X.T @ y

    equation = r"let X \in \mathbb{R}^{n \times d} full-column-rank; let \mathbf{y} \in \mathbb{R}^n"
    equation = equation, r"\mathbf{w} = (X^\top X)^{-1} X^\top \mathbf{y}"
    assert compared(*equation, solve, seed).verdict == "tested"
    assert compared(*equation, functools.partial(solve, ridge=1e-3), seed).verdict == "refuted"


def test_inputs_are_copies_and_output_is_dropped(capsys):
    def residual(X, w, y):
        print("loss")
        y -= X @ w
        X[:] = w[:] = np.nan
        return -y

    assert compared(*RESIDUAL, residual).verdict == "tested"
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("function", "said"),
    [
        (lambda X, weights, y: 0, "`weights` names no single symbol of the formula; still to be passed: `w`"),
        (lambda X, w: X @ w, r"it has no parameter `y` for \mathbf{y}"),
        (lambda *arrays: 0, "it has no parameter"),
        (lambda X, w, y: None, "returns None"),
        (lambda X, w, y: "0", "returns a str"),
        (lambda X, w, y: (X @ w - y, 0), "a tuple of 2 values"),
        (lambda X, w, y: (X @ w - y).astype(np.float16), "half precision"),
        (lambda X, w, y: {}["key"], "raises KeyError: 'key' (test_functions.py:"),
        (lambda X, w, y: sys.exit(0), "raises SystemExit"),
        (lambda X, w, y: X @ w - y + 0 * (w @ y), "on some inputs the code raises ValueError"),
        (3, "not a function"),
    ],
)
def test_code_that_does_not_fit_says_how(function, said):
    result = compared(*RESIDUAL, function)
    assert (result.verdict, result.broken) == ("open", True) and said in result.reason, result


def test_nan_is_a_mismatch():
    assert compared(SCALAR, "y = x", lambda x: np.nan).verdict == "refuted"
    assert compared(SCALAR, "y = |x|", lambda x: np.sqrt(x) ** 2).verdict == "refuted"


@pytest.mark.parametrize(
    ("directives", "display", "function", "said"),
    [
        (f"{SCALAR}; assume x > 1; assume x < 0", "y = x", lambda x: x, "no input was found"),
        (SCALAR, r"y = \log(-1 - x^2)", lambda x: np.nan, "no input was found"),
        (SCALAR, r"y = \operatorname{mystery}(x) \clubsuit", lambda x: x, "the formula is not read"),
        (SCALAR, "y = x", lambda x: x + np.random.default_rng().normal(), "randomness"),
        (SCALAR, r"y = \max(x - 10^6, 0)", lambda x: 0, "0 on every input"),
        (SCALAR, "y = x", lambda x: x * x / x, "on some inputs the code returns NaN"),
        (*MEAN, lambda x: x[1] * 0 + x.mean(), "on some inputs the code raises IndexError"),
    ],
)
def test_what_is_unsure_is_open(directives, display, function, said):
    result = compared(directives, display, function)
    assert (result.verdict, result.broken) == ("open", False) and said in result.reason, result


class Tensor:
    """As little of PyTorch as is used: it refuses numpy until it is detached, and never mixes precisions."""

    def __init__(self, array):
        self.array, self.dtype, self.requires_grad = array, array.dtype, False

    def requires_grad_(self, required):
        self.requires_grad = required
        return self

    def scaled(self, factor):
        if self.dtype != np.float32 or not self.requires_grad:
            raise RuntimeError("expected a float32 tensor that requires grad")
        return Tensor(self.array * np.float32(factor)).requires_grad_(True)

    def detach(self):
        return Tensor(self.array)

    def cpu(self):
        return self

    def numpy(self):
        assert not self.requires_grad
        return self.array


def test_tensors_are_made_as_the_function_needs_them(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", types.SimpleNamespace(tensor=Tensor))
    third = VECTOR, r"\mathbf{y} = \mathbf{x} / 3"
    assert compared(*third, lambda x: x.scaled(1 / 3)).verdict == "tested"
    assert compared(*third, lambda x: x.scaled(0.333)).verdict == "refuted"


def test_a_function_that_names_jax_gets_its_arrays(monkeypatch):
    class Array(np.ndarray):
        def third(self):
            return self / 3

    jnp = types.ModuleType("jax.numpy")
    jnp.asarray = lambda array: array.astype(np.float32).view(Array)
    monkeypatch.setitem(sys.modules, "jax.numpy", jnp)
    function = eval("lambda x: jnp and x.third()", {"jnp": jnp})
    assert compared(VECTOR, r"\mathbf{y} = \mathbf{x} / 3", function).verdict == "tested"


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("function", [lambda x: np.exp(min(x, 10)), lambda x: np.exp(x) * (x < 12)])
def test_a_wrong_branch_below_saturation_is_found(function, seed):
    assert compared(SCALAR, "y = e^x", function, seed).verdict == "refuted"


def test_columns_are_advised_only_if_they_mend_the_mismatch():
    result = compared(VECTOR, r"m = \max_i x_i", lambda x: max(0, x.max()))
    assert result.verdict == "refuted" and "columns" not in result.hint


def test_values_for_an_index_without_a_range_do_not_fail_the_run():
    result = compared(VECTOR, r"S_k = \sum_{i=1}^k x_i", lambda x: np.cumsum(x))
    assert (result.verdict, result.broken) == ("open", False) and "give their range" in result.hint


def test_a_label_of_a_row_names_that_row(tmp_path):
    rows = r"\begin{align} u &= x + 2x = 3x \label{u} \\ v &= 4x \label{v} \end{align}"
    (notes := tmp_path / "notes.md").write_text(f"<!-- derive\n{SCALAR}\n-->\n{rows}\n")
    assert_computes(lambda x: 3 * x, notes, "u")
    assert_computes(lambda x: 4 * x, notes, "v")
    with pytest.raises(AssertionError, match="differ"):
        assert_computes(lambda x: 4 * x, notes, "u")

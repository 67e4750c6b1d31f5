"""Each mistake that a newcomer makes is reported at its line, with what to write instead."""

import pytest

from derivations.proofs.load import LoadError, load_file
from derivations.proofs.run import check_derivation

HEAD = """import math, numpy as np, sympy
from derivations.proofs import derivation
from derivations.proofs.lemmas import gronwall, operator_norm, zero_norm
from derivations.terms import Cases, Integral, Norm
from derivations.terms.build import equal, exp, total
@derivation()
def mine(d):
    n, m = d.sizes("n m")
    i, a, b, t = d.index("i", 1, n), d.real("a"), d.real("b"), d.real("t")
    v, u, A, X = d.vector("v", n), d.vector("u", 3), d.matrix("A", n, n), d.matrix("X", m, n)
    x, f, h = d.family("x", n, over=[i]), d.function("f"), d.functions("h", over=[i])
    positive = d.assume("positive", a > 0)
"""
MISTAKES = """
d.show(equal(u[4], 0), "r") → u₄ is out of range: its index runs from 1 to 3
d.show(equal(v[0], 0), "r") → indices count from 1
d.calc(A[0, 0]) → indices count from 1
d.define("s", total(i, v[i + 1])) → where i + 1 reaches n + 1
d.assume("h", equal(x[n + 1], 0)) → its index runs from 1 to n
d.show(equal(v[a], 0), "r") → d.index("i", 1, n)
v[1:2] → take one entry
A[1][2] → A[i, j]
A[1, 2, 3] → not 3 indices
v * v → and a vector of length n in `v * v`; both * and @ are the matrix product
X @ X → transpose the first with .T, or write Hadamard(x, y)
X + X.T → transpose one with .T
A + 1 → c * Identity(n)
a ^ 2 → write a ** 2
d.show(a + b == b + a, "r") → write equal(a, b)
d.assume("h", a != b) → relate(a, '!=', b)
d.show(a + b, "r") → expected a claim, not the term a + b
d.calc(a).eq(equal(a, a), "r") → write d.show
np.exp(a) → np.exp does not take terms; write exp(x), from derivations.terms.build
np.linalg.inv(A) → A ** -1
np.dot(v, v) → x.T @ y
A @ np.eye(2) → not a numpy array
math.sin(a) → apply("sin", x)
sympy.Eq(a, b) → equal(a, b)
sum(v) → total(i, x[i])
max(a, b) → apply("max", x, y)
A.inv() → a term has no inv; write A ** -1
a.diff(a) → Derivative(y, x)
a + sympy.Symbol("z") → d.term
d.show(a >= 0, positive) → expected the reason in words, not the fact 'positive'
d.calc(a).ge(0, [positive]) → by=fact
d.show(a >= 0, by=positive) → show needs its reason in words
d.show(a >= 0, "r", by="positive") → cite the fact that d.assume returned
d.show(a >= 0, "r", by=a > 0) → d.assume or d.show
d.show(a >= 0, "r", by=zero_norm(v)) → d.apply
d.show(positive, "r") → cite it after by=
d.assume(equal(a, b), "h") → d.assume("name", claim)
d.assume("h", a > 0, for_all=a) → for_all=[a]
d.define("g", 2 * a, a + 1) → expected a declared name
x[1, 2] → x takes 1 index, as in x[i]
f(a, b) → f takes 1 argument, as in f(t)
f + 1 → f takes 1 argument
h(t) → as in h[i](t)
a(b) → a is a value and not a function
exp(a, b) → exp takes 1 argument
total(v[i], i) → total(i, term)
d.apply(zero_norm(v, v), "r") → zero_norm(v) is given 2 arguments. It says: If
d.apply(zero_norm, "r") → write zero_norm(v)
d.apply(gronwall(f(t), t, 1), "r") → in gronwall(u, rate, t), the lemma needs a plain variable, not 1
d.apply(operator_norm(X, v), "r") → in operator_norm(X, u), cannot multiply
1 if a > 0 else 0 → Cases for a value
d.show(0 < a < 1, "r") → And((a < b, b < c))
d.vector("y", a) → expected a size
k = d.sizes("k"); d.vector("y", k) → (n,) = d.sizes("n")
d.matrix("Y", n, n, "symetric") → did you mean 'symmetric'?
d.matrix("Y", m, n, "symmetric") → only a square matrix
d.calc(Integral(t, a, b, t)) → t.name
d.calc(Integral(t.name, 0, 1, t)) → term(0)
"""


def written(tmp_path, line):
    (file := tmp_path / "mine.py").write_text(f"{HEAD}    {line}\n", "utf-8")
    return load_file(file)[0]


@pytest.mark.parametrize("case", MISTAKES.strip().splitlines())
def test_a_mistake_is_explained_at_its_line(tmp_path, case):
    line, advice = case.split(" → ")
    with pytest.raises(LoadError) as error:
        written(tmp_path, line)
    assert f"mine.py:{HEAD.count(chr(10)) + 1}: " in str(error.value) and advice in str(error.value)


@pytest.mark.parametrize(
    "line",
    [
        'd.show(equal(v[i + 1], v[i + 1]), "where it is defined")',
        'd.show(equal(v[2], v[2]), "for sizes from 2")',
        "d.calc(total(i, Cases(((i < n, v[i + 1]),), a)))",
        'd.calc(total(i, total(d.index("j", i + 1, n), v[i + 1])))',
        "d.calc(a * np.int64(2) * sympy.Rational(1, 2))",
    ],
)
def test_what_can_have_a_value_is_no_mistake(tmp_path, line):
    assert written(tmp_path, line).name == "mine"


def test_an_error_that_is_not_about_terms_is_left_alone(tmp_path):
    with pytest.raises(LoadError, match="ValueError: math domain error"):
        written(tmp_path, "math.sqrt(-1)")


@pytest.mark.parametrize("comparison", ["w.agree(v[i], 1)", "w.holds(equal(v[i], 1))"])
def test_a_witness_is_not_refuted_by_an_index_out_of_range(tmp_path, comparison):
    (result,) = check_derivation(
        written(tmp_path, f'd.witness("w")(lambda w: (w.let({{v: [1, 2], i: 0}}), {comparison}))')
    )
    assert result.verdict == "open" and "vᵢ is out of range, where i is 0" in result.reason

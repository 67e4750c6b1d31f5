"""The evaluator against stock sympy, on given data, and as a table that covers every node."""

import random

import numpy as np
import pytest
import sympy

from derivations import terms as t
from derivations.falsify import FiniteLaw, Held, Unevaluable, evaluate, falsify, instance
from derivations.falsify.evaluation import table, truth
from derivations.terms.build import Function, apply, define, equal, index, size, total, variable

n = size("n")
A, B, v, x = variable("A", n, n), variable("B", n, n), variable("v", n), variable("x")


def test_the_tables_cover_every_node():
    nodes = [kind for kind in vars(t).values() if isinstance(kind, type) and "__match_args__" in vars(kind)]
    terms, claims = ({kind for kind in nodes if issubclass(kind, base)} for base in (t.Term, t.Claim))
    assert len(terms) > 25 and terms <= set(table.RULES)
    assert len(claims) > 10 and claims <= set(truth.RULES)


@pytest.mark.parametrize("function", t.FUNCTIONS)
def test_each_function_agrees_with_sympy_in_floats_and_in_balls(function):
    renamed = {"abs": "Abs", "ceil": "ceiling", "max": "Max", "min": "Min", "arsinh": "asinh", "artanh": "atanh"}
    stock = getattr(sympy, renamed.get(function, function.replace("arc", "a")))
    arguments = [0.375, 2][: t.FUNCTIONS[function].arity]
    expected = float(stock(*map(sympy.Rational, arguments)).evalf())
    assert evaluate(apply(function, *arguments), {}).item() == pytest.approx(expected)
    assert isinstance(falsify(abs(apply(function, *arguments) - expected) < 1e-12), Held)


S = sympy.Symbol("x")
SHIFT = 50  # keeps the inverted matrices regular
OPERATIONS = [
    (lambda a, b: a + b, lambda a, b: a + b),
    (lambda a, b: a * b, lambda a, b: a * b),
    (lambda a, b: -a.T, lambda a, b: -a.T),
    (lambda a, b: a**2, lambda a, b: a**2),
    (t.Hadamard, lambda a, b: a.multiply_elementwise(b)),
    (lambda a, b: t.Trace(a) * b, lambda a, b: a.trace() * b),
    (lambda a, b: t.Det(a) * b, lambda a, b: a.det() * b),
    (lambda a, b: a[1, 2] * b, lambda a, b: a[0, 1] * b),
    (lambda a, b: t.Diag(t.Diag(a)), lambda a, b: sympy.diag(*a.diagonal())),
    (lambda a, b: t.Norm(a) ** 2 * b / 8, lambda a, b: sum(e**2 for e in a) * b / 8),
    (lambda a, b: t.Kronecker(a, b)[2, 3] * a, lambda a, b: sympy.kronecker_product(a, b)[1, 2] * a),
    (lambda a, b: t.Vec(a)[2] * b, lambda a, b: a.vec()[1] * b),
    (lambda a, b: t.Derivative(x * a, x), lambda a, b: (S * a).diff(S)),
]


@pytest.mark.parametrize("seed", range(30))
def test_random_terms_agree_with_sympy_on_explicit_matrices(seed):
    rng = random.Random(seed)
    a, b = (sympy.Matrix(2, 2, lambda i, j: rng.randint(-2, 2)) for _ in range(2))

    def draw(depth):
        if not depth:
            return rng.choice(
                [(A, a), (B, b), (x * A, S * a), ((B + SHIFT * t.Identity(n)) ** -1, (b + SHIFT * sympy.eye(2)).inv())]
            )
        ours, stock = rng.choice(OPERATIONS)
        left, right = draw(depth - 1), draw(depth - 1)
        return ours(left[0], right[0]), stock(left[1], right[1])

    term, explicit = draw(2)
    found = evaluate(term, {A: a.tolist(), B: b.tolist(), x: 0.75})
    np.testing.assert_allclose(found, np.array(explicit.subs(S, sympy.Rational(3, 4)), float), rtol=1e-5, atol=1e-6)


def test_families_functions_and_inferred_sizes():
    i = index("i", 1, n)
    family = Function(t.Name("a", ranges=((t.ONE, n),)))
    f = Function(t.Name("f", inputs=(t.SCALAR,)))
    term = total(i, f.prime()(family[i])) / n
    assert evaluate(term, {family.name: [1, 2, 6], f.name: lambda u: u * u}).item() == pytest.approx(6)
    assert evaluate(term, {family.name: lambda k: k, n: 5, f.name: lambda u: u * u}).item() == pytest.approx(6)


def test_a_defined_name_may_be_given_a_value():
    image = t.Use(define("y", A * v))
    assert evaluate(image.T * image, {A: np.eye(2), v: [3, 4]}).item() == 25
    assert evaluate(image.T * image, {image: [1, 2]}).item() == 5


def test_finite_laws():
    y, z = variable("y", random=True), variable("z", random=True)
    together = [FiniteLaw([0.25, 0.75], {y: [0, 4], z: [0, 4]})]
    apart = [FiniteLaw([0.25, 0.75], {name: [0, 4]}) for name in (y, z)]
    assert evaluate(t.Covariance(y, z), {}, together).item() == 3
    assert evaluate(t.Covariance(y, z), {}, apart).item() == 0


def test_missing_and_misshapen_data_are_named():
    with pytest.raises(Unevaluable, match="v has no value"):
        evaluate(A * v, {A: np.eye(2)})
    with pytest.raises(Unevaluable, match="v must be a vector of length n"):
        evaluate(A * v, {A: np.eye(2), v: [1, 2, 3]})


def test_an_instance_keeps_the_values_given():
    found = instance(equal(A * B, B * A), fixed={A: [[1, 2], [3, 4]], B: [[0, 1], [0, 0]]})
    assert found.sides == ("[[0, 1], [0, 3]]", "[[3, 4], [0, 0]]") and found.holds is False
    y = variable("y", random=True)
    assert instance(t.Covariance(y, y) >= 0, fixed={y: [1, 3, 8]}).values["y"] == [1, 3, 8]

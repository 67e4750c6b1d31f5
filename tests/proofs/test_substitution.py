"""Substitution must agree with evaluation: the result at old values is the term at the substituted value."""

import numpy as np
import pytest

from derivations.falsify import evaluate
from derivations.proofs import ProofError
from derivations.proofs.substitution import substitute
from derivations.terms import IMAGINARY, ONE, ZERO, At, Derivative, ForAll, Identity, Integral, Reduce, Trace, Use
from derivations.terms.build import Function, define, equal, index, size, variable

x, y, i = variable("x"), variable("y"), index("i", 1, 3)
hides_x = Use(define("a", x**2 + y))
binds_y = Function(define("f", x * y + 1, (y.name,)))
binds_x = Function(define("g", x * hides_x, (x.name,)))


def random_term(rng, depth):
    if depth == 0:
        return (x, y, i, hides_x, ONE)[rng.integers(5)]
    a, b = random_term(rng, depth - 1), random_term(rng, depth - 1)
    bound = (x, y)[rng.integers(2)]
    options = [
        a + b,
        a * b,
        binds_y(a),
        binds_x(a),
        At(bound.name, a, b),
        Reduce("sum", i.name, ONE, ONE + 1, a),
        Derivative(a * bound, bound),
        Integral(bound.name, ZERO, ONE, a),
    ]
    return options[rng.integers(len(options))]


def test_substitution_agrees_with_evaluation():
    rng = np.random.default_rng(0)
    values = {x: 0.3, y: -0.7, i: 3}
    for _ in range(400):
        body, value = random_term(rng, 2), random_term(rng, rng.integers(2))
        expected = evaluate(body, values | {x: evaluate(value, values)})
        assert evaluate(substitute(body, x.name, value), values) == pytest.approx(expected, rel=1e-4, abs=1e-4), body


def test_an_inner_for_all_is_renamed_away_from_the_value():
    claim = substitute(ForAll((y.name,), x <= x + y**2), x.name, y)
    (fresh,) = claim.variables
    assert fresh is not y.name
    assert claim.claim == (y <= y + Use(fresh) ** 2)


def test_a_plain_occurrence_is_replaced_in_place():
    assert substitute(equal(binds_x(x), x), x.name, y + 1) == equal(binds_x(y + 1), y + 1)


@pytest.mark.parametrize("value", [variable("r", random=True), IMAGINARY, variable("v", 2)])
def test_a_real_scalar_takes_no_random_complex_or_array_value(value):
    with pytest.raises(ProofError):
        substitute(x**2 >= 0, x.name, value)


def test_a_size_of_another_name_is_not_replaced():
    n = size("n")
    with pytest.raises(ProofError, match="fixes a shape"):
        substitute(Trace(variable("A", n, n) + Identity(n)), n.name, ONE)

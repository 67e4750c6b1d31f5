"""Each lemma on drawn instances: where its premises hold its conclusions do, and a broken premise breaks them."""

import itertools

import numpy as np
import pytest

from derivations.proofs import Proof, ProofError, lemmas
from derivations.proofs.values import Mismatch, Values
from derivations.terms import (
    IMAGINARY,
    INFINITY,
    ZERO,
    Apply,
    Derivative,
    Distributed,
    Filled,
    MatrixExp,
    Norm,
    Trace,
    Trait,
    term,
)
from derivations.terms.build import exp, sqrt

d = Proof()
t, s, x, a, r = (d.real(name) for name in "tsxar")
M, P = d.sizes("M P")
X, v, u, A = d.matrix("X", M, P), d.vector("v", P), d.vector("u", M), d.matrix("A", P, P)
k = d.index("k", 0, INFINITY)


def sin(value):
    return Apply("sin", (value,))


def state(citation):
    return citation.lemma.state(*citation.arguments)


def any_rank(w):
    rows, columns, rank = w.rng.integers(1, 6, 3)
    matrix = w.rng.standard_normal((rows, rank)) @ w.rng.standard_normal((rank, columns))
    w.let({X: matrix, v: w.rng.standard_normal(columns), u: w.rng.standard_normal(rows)})
    return matrix


def naming(w):
    i, f = d.index("i", 1, 3), d.function("f")
    statement = state(lemmas.naming(d.functions("n", over=[i])[i](t), i * Derivative(f(t) * a, t)))
    w.let({f: np.sin, statement.names[0]: lambda i, t: i * np.cos(t) * w.value(a)})
    return statement


def equal_derivatives(w, broken=0):
    w.let({v: w.rng.standard_normal(3), A: w.rng.standard_normal((3, 3))})
    return state(lemmas.equal_derivatives(v.T @ A @ v, Trace(A @ v @ v.T) + broken * v[1], v))


def row_space_split(w):
    matrix, statement = any_rank(w), state(lemmas.row_space_split(X, v))
    alpha = np.linalg.lstsq(matrix.T, np.atleast_1d(w.value(v)))[0]
    w.let(dict(zip(statement.names, (alpha, w.value(v) - matrix.T @ alpha), strict=True)))
    return statement


def spectral_gap(w):
    matrix, statement = any_rank(w), state(lemmas.spectral_gap(X))
    values = np.linalg.svd(matrix, compute_uv=False)
    (bound,) = statement.conclusions[1].variables
    w.let({statement.names[0]: values[values > 1e-9].min() ** 2, lemmas.Use(bound): w.value(u)})
    return statement


def operator_norm(w):
    any_rank(w)
    return state(lemmas.operator_norm(X, u))


def zero_norm(w, broken=0):
    w.let({v: broken * w.rng.standard_normal(3)})
    return state(lemmas.zero_norm(v))


def zero_derivative(w, broken=0):
    w.let({A: (skew := w.rng.standard_normal((3, 3))) - skew.T + broken * np.eye(3), v: w.rng.standard_normal(3)})
    return state(lemmas.zero_derivative(Norm(MatrixExp(t * A) @ v) ** 2, t))


def fundamental_theorem(w, broken=0):
    return state(lemmas.fundamental_theorem(exp(a * t) + t**2, a * exp(a * t) + 2 * t + broken, t, s))


def ode_uniqueness(w, broken=0):
    y = d.real("y")
    first = x, y, exp(t) * (a + broken), a * (exp(t) + exp(-t)) / 2 + a * Apply("sinh", (t,))
    return state(lemmas.ode_uniqueness(t, *first, y, x, exp(t) * (a + broken), a / exp(-t)))


def gronwall(w, broken=0):
    return state(lemmas.gronwall(a * exp(-r * t - (1 - 2 * broken) * (t + sin(t))), r, t))


def discrete_gronwall(w, broken=0):
    return state(lemmas.discrete_gronwall(a * (1 - r + broken) ** k / (k + 1) ** (1 - broken), r, k))


def squeeze(w, broken=0):
    return state(lemmas.squeeze(a + broken + sin(t) * exp(-t), a, exp(-2 * t), t))


def gaussian(w):
    n = int(w.rng.integers(1, 3))
    point, mean, covariance = d.vector("p", n), d.vector("m", n), d.matrix("S", n, n)
    root = 0.3 * w.rng.standard_normal((n, n)) + np.eye(n)
    w.let({point: w.rng.standard_normal(n), mean: w.rng.uniform(-1, 1, n), covariance: root @ root.T})
    return point, mean, covariance, root


def normaliser(w, broken=0):
    point, mean, covariance, _ = gaussian(w)
    expanded = mean.T @ covariance**-1 @ point - point.T @ covariance**-1 @ point / 2
    return state(lemmas.normaliser(expanded, mean.T @ covariance**-1 @ mean / 2 + broken, point, mean, covariance))


def normal_density(w, broken=0):
    point, mean, covariance, root = gaussian(w)
    drawn, (nodes, weights) = d.random("z", len(root)), np.polynomial.hermite_e.hermegauss(16)
    grid, chances = (np.array(list(itertools.product(axis, repeat=len(root)))) for axis in (nodes, weights))
    outcomes, chances = w.value(mean) + grid @ root.T, chances.prod(axis=1) / weights.sum() ** len(root)
    w.sample({drawn: outcomes}, weights=[chances])
    value = term(float(chances @ np.exp(outcomes.sum(axis=1) / 2) + broken))
    body = Filled(term(0.5), *point.T.shape) @ point
    return state(lemmas.normal_density(body, value, point, drawn, mean, covariance))


def independent_sum(w, broken=0):
    i = d.index("i", 1, 3)
    copies, outcomes = d.copies("z", over=[i]), w.rng.exponential(size=2)
    w.sample({copies: [[z] * 3 for z in outcomes] if broken else list(itertools.product(outcomes, repeat=3))})
    return state(lemmas.independent_sum(sqrt(i) * x, x, copies[i]))


def instance(name, seed, **options):
    w = Values(seed)
    w.let({t: w.rng.uniform(0.1, 2), a: w.rng.uniform(0.5, 2), r: w.rng.uniform(0.1, 0.9), k: w.rng.integers(1, 6)})
    return w, globals()[name.replace("-", "_")](w, **options)


@pytest.mark.parametrize("name", lemmas.LEMMAS)
def test_the_conclusions_hold_where_the_premises_do(name):
    for seed in range(4):
        w, statement = instance(name, seed)
        premises = [claim for claim in statement.premises if not isinstance(claim, Trait | Distributed)]
        # The evaluator's rule for double integrals is a coarse one.
        w.holds(*premises, *statement.conclusions, tolerance=1e-3 if name.startswith("normal") else 1e-6)


@pytest.mark.parametrize(
    "name", sorted(lemmas.LEMMAS.keys() - {"naming", "row-space-split", "spectral-gap", "operator-norm"})
)
def test_an_instance_with_a_false_conclusion_has_a_false_premise(name):
    w, statement = instance(name, 0, broken=1)
    with pytest.raises(Mismatch):
        w.holds(*statement.conclusions, tolerance=1e-6)
    if name == "independent-sum":  # its broken premise is the independence, which has no value to compute
        assert statement.premises[0].adjective == "iid"
    else:
        with pytest.raises(Mismatch):
            w.holds(*(claim for claim in statement.premises if not isinstance(claim, Trait | Distributed)))


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: lemmas.ode_uniqueness(t, x, 3 * (x**2) ** (term(1) / 3), t**3, ZERO),  # two solutions from 0
        lambda: lemmas.ode_uniqueness(t, x, 2 * x / t, t**2, ZERO),
        lambda: lemmas.ode_uniqueness(t, x, d.define("F", sqrt(abs(s)), s)(x), t, t),
        lambda: lemmas.ode_uniqueness(t, x, x, x * exp(t), exp(t)),
        lambda: lemmas.naming(d.function("n")(t), abs(t)),
        lambda: lemmas.naming(d.function("n")(t), Derivative(t * sqrt(t**2), t)),
        lambda: lemmas.naming(a, d.random("y")),
        lambda: lemmas.naming(d.function("n", t, t)(t, t), t),
        lambda: lemmas.equal_derivatives(k, k, k),
        lambda: lemmas.gronwall(exp(t), t, t),
        lambda: lemmas.gronwall(v * exp(t), r, t),
        lambda: lemmas.discrete_gronwall(exp(t), r, t),
        lambda: lemmas.squeeze(t, t, ZERO, t),
        lambda: lemmas.zero_derivative(k, k),
        lambda: lemmas.fundamental_theorem(s * t, s, t, s),
        lambda: lemmas.row_space_split(X, d.random("w", P)),
        lambda: lemmas.zero_norm(IMAGINARY * v),
        lambda: lemmas.normaliser(x, x, x, ZERO, a),
        lambda: lemmas.normal_density(x * d.random("y"), ZERO, x, d.random("z"), ZERO, a),
        lambda: lemmas.independent_sum(x, x, d.copies("z", over=[d.index("i", 1, 3)])[1]),
        lambda: lemmas.independent_sum(x * d.random("y"), x, d.copies("z", over=[i := d.index("i", 1, 3)])[i]),
        lambda: lemmas.independent_sum(x, x, d.copies("z", over=[k])[k]),
        lambda: lemmas.normaliser(x, a, x, ZERO, Filled(a, term(1), term(1))),
    ],
)
def test_side_conditions_are_enforced(misuse):
    with pytest.raises(ProofError):
        state(misuse())

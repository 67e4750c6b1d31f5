"""Every law and every function is in the tables of both engines and of the oracle, and they agree on it."""

import math
from fractions import Fraction
from itertools import product
from random import Random

import numpy as np
import pytest
from flint import acb
from soundness.oracle import densities, draws, forms, meaning, numbers
from soundness.oracle.facts import has_sign
from soundness.oracle.numbers import Unknown, array, precision

from derivations import falsify
from derivations import terms as t
from derivations.falsify.arithmetic import balls, floats
from derivations.falsify.laws.table import BUILDERS
from derivations.kernel.forms import scalars
from derivations.kernel.forms.poly import constant
from derivations.kernel.forms.workspace import Workspace
from derivations.kernel.identification import TRANSFORMS
from derivations.kernel.lemmas import LEMMAS
from derivations.kernel.lowering.state import Lowering
from derivations.terms.build import apply, equal
from derivations.terms.laws import density, shape_of_draw


def written(value):
    """A number, a column or a matrix, as a term."""
    if not isinstance(value, list):
        return t.term(value)
    return t.Blocks(tuple(tuple(map(t.term, row if isinstance(row, list) else [row])) for row in value))


# Each law, some parameters, and two points of its support.
EXAMPLES = [
    ("normal", (0.5, 3), (-1, 2)),
    ("normal", ([1, -2], [[2, 1], [1, 3]]), ([0, 1], [2, -3])),
    ("uniform", (-1, 2.5), (0, 2)),
    ("exponential", (1.5,), (0.5, 3)),
    ("gamma", (2.5, 3), (0.5, 3)),
    ("inverse-gamma", (4.5, 3), (0.5, 3)),
    ("chi-squared", (3,), (0.5, 4)),
    ("beta", (2.5, 4), (0.2, 0.9)),
    ("student-t", (7,), (-1, 2)),
    ("laplace", (-0.5, 3), (-1, 2)),
    ("log-normal", (0.5, 0.2), (0.5, 3)),
    ("cauchy", (0.5, 2), (-1, 2)),
    ("bernoulli", (0.3,), (0, 1)),
    ("rademacher", (), (-1, 1)),
    ("binomial", (5, 0.3), (0, 3)),
    ("poisson", (2.5,), (0, 3)),
    ("geometric", (0.6,), (1, 4)),
    ("failures", (0.6,), (0, 3)),
    ("categorical", ([0.2, 0.3, 0.5],), (1, 3)),
    ("multinomial", (4, [0.2, 0.3, 0.5]), ([1, 0, 3], [2, 1, 1])),
    ("dirichlet", ([2, 3, 4],), ([0.2, 0.3, 0.5], [0.7, 0.1, 0.2])),
    ("wishart", ([[2, 1], [1, 3]], 5), ([[1, 0], [0, 2]], [[4, -1], [-1, 3]])),
]
LAWS = [(law, tuple(map(written, parameters))) for law, parameters, _ in EXAMPLES]


@pytest.fixture(autouse=True)
def workspace():
    with Workspace(), precision():
        yield


def by_oracle(term, context=(), scope=None):
    return meaning.value(meaning.new_world(context, Random(0)), term, scope or {})


def by_kernel(term, context=()):
    """The value of its normal form, which may hold integrals but no mean."""
    low = Lowering(context, {}, frozenset(LEMMAS), False)
    places = product(*(range(1, int(size.value) + 1) for size in term.shape))
    polys = [low.entry(term, low.top, *map(constant, place)) for place in places]
    assert not any(poly.free for poly in polys)
    world = meaning.new_world((), Random(0))
    if not all(has_sign(world, forms.value(world, poly, {}, {}), sign) for poly, sign in low.owed):
        raise Unknown
    return array([forms.value(world, poly, {}, {}) for poly in polys])


def agree(left, right):
    return np.allclose(*(np.ravel(each).astype(complex) for each in (left, right)), rtol=1e-7, atol=1e-9)


def drawn(law, parameters):
    name = t.Name("X", shape_of_draw(law, parameters), random=True)
    return name.use, (t.Hypothesis("law", t.Distributed(name, law, parameters)),)


def test_every_law_is_in_every_table():
    assert t.LAWS.keys() == BUILDERS.keys() == TRANSFORMS.keys() == {law for law, _ in LAWS}
    for table in (densities.VALID, densities.DENSITIES, draws.DRAWS):
        assert table.keys() == t.LAWS.keys() | {"joint normal"}
    assert {name for name, law in t.LAWS.items() if law.discrete} == densities.DISCRETE


def test_the_oracle_takes_no_law_or_function_for_another():
    with pytest.raises(KeyError):
        draws.options("weibull", [meaning.boxed(acb(1))], (1, 1), draws.Rule(0, False))
    with pytest.raises(KeyError):
        densities.density("weibull", meaning.boxed(acb(1)), [meaning.boxed(acb(1))])
    with pytest.raises(KeyError):
        meaning.new_world((), Random(0)).apply("zeta", acb(2))


@pytest.mark.parametrize(("law", "parameters", "points"), EXAMPLES)
def test_a_density_is_the_oracles(law, parameters, points):
    parameters = tuple(map(written, parameters))
    for point in map(written, points):
        expected = densities.density(law, by_oracle(point), [*map(by_oracle, parameters)])
        assert expected.real > 0 and agree(by_oracle(density(law, point, parameters)), expected)


@pytest.mark.parametrize(("law", "parameters"), [each for each in LAWS if shape_of_draw(*each) == t.SCALAR])
def test_a_density_of_one_number_comes_to_one(law, parameters):
    discrete, ends = t.LAWS[law].discrete, t.LAWS[law].support(*parameters)
    x = t.Name("x", field="integer" if discrete else "real")
    body = density(law, x.use, parameters)
    assert agree(falsify.evaluate(t.Reduce("sum", x, *ends, body) if discrete else t.Integral(x, *ends, body), {}), 1)


RULE = draws.Rule(0, False)


def line():
    return [(x, dx / (-x * x / 2).exp() * (2 * acb.pi()).sqrt()) for x, dx in RULE.normal()]


def half_line():
    return [(x, dx * x.exp() / x.sqrt() * acb(1.5).gamma()) for x, dx in RULE.gamma(acb(1.5))]


def interval():
    return RULE.beta(acb(1), acb(1))


# A law of an array, the axes of its support, and the point and the element of volume that they give.
SPACES = [
    ("normal", ([0, 0], [[4, 2], [2, 2]]), [line] * 2, lambda u, v: ([[2 * u], [u + v]], 2)),
    (
        "multinomial",
        (3, [0.2, 0.3, 0.5]),
        [lambda: [(acb(k), 1) for k in range(4)]] * 2,
        lambda u, v: ([[u], [v], [acb(abs(3 - u - v))]], int((u + v).real <= 3)),
    ),
    ("dirichlet", ([2, 3, 4],), [interval] * 2, lambda u, v: ([[u], [(1 - u) * v], [(1 - u) * (1 - v)]], 1 - u)),
    (
        "wishart",
        ([[0.5, 0], [0, 0.5]], 5),
        [half_line, half_line, interval],
        lambda u, v, r: ([[u, w := (2 * r - 1) * (u * v).sqrt()], [w, v]], 2 * (u * v).sqrt()),
    ),
]


@pytest.mark.parametrize(("law", "parameters", "axes", "chart"), SPACES)
def test_a_density_of_an_array_comes_to_one(law, parameters, axes, chart):
    parameters, whole = tuple(map(written, parameters)), 0
    x = t.Name("x", shape_of_draw(law, parameters))
    body = density(law, x.use, parameters)
    for nodes in product(*(axis() for axis in axes)):
        point, volume = chart(*(node for node, _ in nodes))
        whole += by_oracle(body, scope={x: array(point)}) * volume * math.prod(weight for _, weight in nodes)
    assert agree(whole, 1)


@pytest.mark.parametrize(("law", "parameters"), [each for each in LAWS if each[0] != "cauchy"])
def test_both_engines_find_the_oracles_mean_and_variance(law, parameters, monkeypatch):
    monkeypatch.setattr(numbers, "MAX_WORK", 100_000)  # a Wishart draw has three dimensions
    X, context = drawn(law, parameters)
    pair = (X, X) if X.shape[1] == t.ONE else (X[1, 2], X[1, 2] + X[2, 2])
    for moment in (t.Expectation(X), t.Covariance(*pair)):
        expected = by_oracle(moment, context)
        assert agree(by_kernel(moment, context), expected)
        exact = written([[Fraction(float(x.real)) for x in row] for row in expected])
        near = t.Norm(moment - exact) < 1e-6
        assert isinstance(falsify.falsify(near, context, 0), falsify.Held)


def test_nobody_finds_a_mean_for_the_cauchy_law():
    X, context = drawn("cauchy", (t.ZERO, t.ONE))
    for evaluate in (by_oracle, by_kernel):
        assert agree(evaluate(t.Expectation(1 / (1 + X**2)), context), 0.5)
        with pytest.raises(Unknown):
            evaluate(t.Expectation(X), context)
    assert isinstance(falsify.falsify(equal(t.Expectation(1 / (1 + X**2)), 0.5), context, 0), falsify.Held)
    assert isinstance(falsify.falsify(equal(t.Expectation(X), 0), context, 0), falsify.Undecided)


def test_the_oracle_abstains_on_a_jump_that_its_nodes_miss():
    X, context = drawn("exponential", (t.term(0.1),))
    with pytest.raises(Unknown):
        by_oracle(t.Expectation(t.Indicator(X >= 1)), context)


def test_every_function_is_in_every_table():
    assert t.FUNCTIONS.keys() == scalars.FUNCTIONS.keys() == balls.FUNCTIONS.keys()
    assert t.FUNCTIONS.keys() >= floats.FUNCTIONS.keys()  # it leaves the others to the balls


@pytest.mark.parametrize("function", t.FUNCTIONS)
def test_both_engines_find_the_oracles_value_of_a_function(function):
    term = apply(function, *(0.7, 0.2)[: t.FUNCTIONS[function].arity])
    expected = by_oracle(term)
    assert agree(by_kernel(term), expected) and agree(falsify.evaluate(term, {}), expected)

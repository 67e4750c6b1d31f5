from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from numeric import transfer
from numeric.activations import LINEAR
from numeric.capacity import hull_weights, line_labellings, threshold_gap
from numeric.cost import count_products
from numeric.digits import draw_split, images_of
from numeric.mean_field import Problem, draw_sites, solve, solve_by_iteration
from numeric.network import forward, he_network, ntk_network


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def digits():
    pytest.importorskip("sklearn")


def test_the_threshold_gap_matches_a_search_over_thresholds(rng):
    x, y, t = rng.random((20, 9)), rng.random((20, 9)) < 0.5, np.linspace(0, 1, 20_001)[:, None, None]
    gaps = 0.1 + 0.8 * np.abs(t[..., 0] - 0.5) - ((x > t) != y).mean(axis=-1)
    assert_allclose(threshold_gap(x, y, 0.1), gaps.max(axis=0), atol=1e-4)


@pytest.mark.parametrize("count", [2, 3, 4, 7])
def test_lines_give_covers_number_of_labellings(count, rng):
    assert len(line_labellings(rng.standard_normal((count, 2)))) == count**2 - count + 2


def test_no_line_cuts_off_a_diagonal_or_the_middle_of_a_row():
    square = line_labellings(np.array([*product([0.0, 1.0], repeat=2)]))
    assert len(square) == 14
    assert not square & {frozenset({0, 3}), frozenset({1, 2})}
    assert frozenset({1}) not in line_labellings(np.array([[0.0, 0], [1, 1], [2, 2]]))


def test_hull_membership_matches_a_linear_programme(rng):
    linprog = pytest.importorskip("scipy.optimize").linprog
    inside = []
    for point, *points in rng.standard_normal((40, 31, 3)):
        rows = np.vstack([np.transpose(points), np.ones(30)])
        inside.append(linprog(np.zeros(30), A_eq=rows, b_eq=[*point, 1]).success)
        assert (hull_weights(np.array(points), point) is not None) == inside[-1]
    assert 5 < sum(inside) < 35


def test_a_pass_up_costs_one_product_for_each_weight_and_sample(rng):
    network, x = ntk_network((3, 5, 4, 1), rng), np.ones((7, 3))
    assert count_products(lambda watch: network(watch(x))) == 7 * (15 + 20 + 4)


def test_sites_have_the_input_kernel_even_if_it_is_singular(rng):
    problem = Problem(rng.standard_normal((3, 2)), np.ones(3))
    chi, xi = draw_sites(problem, rng.standard_normal((50_000, 4)))
    assert_allclose(np.cov(chi), problem.input_kernel, atol=0.03)
    assert_allclose(chi @ xi, 0, atol=1e-9)


@pytest.mark.parametrize("solver", [solve, solve_by_iteration])
def test_the_linear_mean_field_follows_its_known_equation(solver):
    """With one sample, Kˣ = 1 and φ(h) = h, df/dt = 2 √(1 + γ₀² f²) (y − f)."""
    problem = Problem(np.ones((1, 1)), np.ones(1), gamma0=2, dt=0.001, steps=500, activation=LINEAR)
    f = solver(problem, np.ones((1, 2))).f[:, 0]
    assert_allclose(np.diff(f) / problem.dt, (2 * np.sqrt(1 + 4 * f**2) * (1 - f))[:-1], rtol=0.005)


def test_a_split_uses_each_image_once(digits, rng):
    data = draw_split(transfer.SOURCE, rng, (2,))
    assert_array_equal(data.test_y.sum(axis=-2), 30)
    for seen, unseen in zip(data.x, data.test_x, strict=True):
        assert sorted(map(bytes, [*seen, *unseen])) == sorted(map(bytes, images_of(transfer.SOURCE)))
    assert not np.array_equal(*data.test_x)
    with pytest.raises(ValueError, match="images to train on"):
        draw_split(transfer.TARGET, rng, per_class=160)


def test_surgery_on_the_hidden_layer(digits, rng):
    images, fresh = images_of(transfer.TARGET), he_network(transfer.SIZES, rng, (2,))
    source = fresh.at(rng.standard_normal(fresh.theta.shape))
    source.biases[0][0, 7] = -1000
    network = transfer.graft(source, fresh)
    assert_array_equal(network.weights[1], fresh.weights[1])
    dead = transfer.dead_units(network, images)
    assert dead[0, 7]
    expected = np.where(dead[:, None], forward(fresh, images).h[1], forward(source, images).h[1])
    assert_allclose(forward(transfer.redraw(network, dead, fresh), images).h[1], expected, atol=1e-5)
    shrunk = transfer.rescale(network, fresh)
    assert_allclose(transfer.weight_size(shrunk), transfer.weight_size(fresh), rtol=1e-6)
    assert_array_equal(transfer.firing(shrunk, images), transfer.firing(network, images))

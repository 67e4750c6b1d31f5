import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from numeric.arrays import finite_differences, power_law
from numeric.deep_linear import aligned_network, mode_strengths, tree_features, white_task
from numeric.losses import CROSS_ENTROPY, LOGISTIC
from numeric.network import from_weights, he_network
from numeric.regression import kernel_ridge, logistic_fit, minimum_norm, ridge
from numeric.training import adam, gradient, gradient_descent, gradient_flow, last


def test_one_step_of_descent_finds_the_shortest_solution_of_the_toy_problem():
    start, end = gradient_descent(from_weights([np.zeros((1, 2))]), np.ones((1, 2)), np.array([[2.0]]), 0.5, 1)
    assert_array_equal(start.theta, [0, 0])
    assert_array_equal(end.theta, [1, 1])


def test_gradient_flow_is_of_fourth_order():
    one, steps = np.ones((1, 1)), [0.2, 0.1, 0.05]
    ends = [last(gradient_flow(from_weights([one]), one, 0 * one, [1, 2], 0.5, step)).theta[0] for step in steps]
    assert power_law(steps, np.abs(np.array(ends) - np.exp(-1))) == pytest.approx(4, abs=0.1)


def test_adam_follows_its_textbook_form():
    rng = np.random.default_rng(0)
    network, x, y = from_weights([rng.standard_normal((2, 3))]), rng.standard_normal((4, 3)), np.ones((4, 2))
    theta, m, v = network.theta, 0, 0
    for t, reached in enumerate(list(adam(network, x, y, 0.1, 20))[1:], 1):
        g = gradient(network.at(theta), x, y)
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
        theta = theta - 0.1 * (m / (1 - 0.9**t)) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
        assert_allclose(reached.theta, theta)


def test_single_precision_stays_single():
    x = np.eye(3, dtype=np.float32)
    network = last(adam(he_network((3, 4, 3), np.random.default_rng(0)), x, x, 0.1, 2, CROSS_ENTROPY))
    assert network.theta.dtype == np.float32


def test_primal_and_dual_ridge_agree_and_tend_to_the_shortest_solution():
    rng = np.random.default_rng(0)
    features, y = rng.standard_normal((4, 7)), rng.standard_normal(4)
    assert_allclose(features.T @ kernel_ridge(features @ features.T, y, 0.3), ridge(features, y, 0.3))
    assert_allclose(ridge(features, y, 1e-7), minimum_norm(features, y), atol=1e-6)


@pytest.mark.parametrize("penalty", [1e-3, 1, 100])
def test_the_logistic_fit_is_stationary_from_any_start(penalty):
    rng = np.random.default_rng(0)
    for samples, size in rng.integers(1, 9, (30, 2)):
        features, y = 3 * rng.standard_normal((samples, size)), rng.choice([-1.0, 1.0], samples)

        def objective(w, features=features, y=y):
            return LOGISTIC.value((features @ w)[:, None], y[:, None]) + penalty * w @ w

        best = logistic_fit(features, y, penalty, 5 * rng.standard_normal(size))
        assert_allclose(finite_differences(objective, best), 0, atol=1e-7)


@pytest.mark.parametrize("layers", [1, 2, 3])
def test_an_aligned_network_starts_where_asked_and_learns_every_mode(layers):
    task, start = white_task(tree_features(2)), np.array([0.1, 0.2, 0.3, 0.4])
    network = aligned_network(task, start, np.random.default_rng(0), layers, spare=2)
    assert_allclose(task.s**2, [7, 3, 1, 1])
    assert_allclose(mode_strengths(network, task), start)
    assert_allclose(mode_strengths(last(gradient_flow(network, task.x, task.y, [20], step=0.05)), task), task.s)

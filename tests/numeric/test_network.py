import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from numeric.activations import LINEAR, RELU, SOFTPLUS, TANH
from numeric.arrays import finite_differences
from numeric.kernels import feature_kernel, fields, gradient_kernel, ntk_by_jacobians, ntk_by_layers
from numeric.losses import CROSS_ENTROPY, LOGISTIC, MEAN_SQUARED, SQUARED
from numeric.network import from_weights, he_network, jacobian, ntk_network
from numeric.training import gradient, gradient_descent, last

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)
sizes = st.lists(st.integers(1, 4), min_size=2, max_size=5)
activations = st.sampled_from([LINEAR, RELU, SOFTPLUS, TANH])
rngs = st.integers(0, 2**32).map(np.random.default_rng)


@st.composite
def networks(draw):
    layers, activation, rng = draw(sizes), draw(activations), draw(rngs)
    network = ntk_network(layers, rng, activation, gamma=1.7)
    if activation is RELU or draw(st.booleans()):  # Without biases, a silent layer puts the next one on ReLU's kink.
        return from_weights(network.weights, activation, [rng.standard_normal(units) for units in layers[1:]])
    return network


@quick
@given(networks(), st.sampled_from([SQUARED, MEAN_SQUARED, LOGISTIC, CROSS_ENTROPY]), rngs)
def test_backpropagation_matches_finite_differences(network, loss, rng):
    x, y = rng.standard_normal((3, network.sizes[0])), rng.dirichlet(np.ones(network.sizes[-1]), 3)
    expected = finite_differences(lambda theta: loss.value(network.at(theta)(x), y), network.theta)
    assert_allclose(gradient(network, x, y, loss), expected, rtol=1e-6, atol=1e-6)


@quick
@given(networks(), rngs)
def test_jacobian_matches_finite_differences(network, rng):
    x = rng.standard_normal((3, network.sizes[0]))
    expected = finite_differences(lambda theta: network.at(theta)(x), network.theta)
    for output in range(network.sizes[-1]):
        assert_allclose(jacobian(network, x, output), expected[:, output], rtol=1e-6, atol=1e-7)


def test_forward_pass_by_hand():
    weights = [np.array([[1.0, -1.0], [2.0, 1.0]]), np.array([[3.0, 1.0]])]
    network = from_weights(weights, RELU, [np.array([0.0, 1.0]), np.array([-2.0])])
    assert_array_equal(network(np.array([[1.0, 2.0], [2.0, 0.0]])), [[3], [9]])


@pytest.mark.parametrize("data_trials", [(), (2,)])
def test_a_batch_of_trials_is_the_trials_one_by_one(data_trials):
    rng = np.random.default_rng(0)
    batch = he_network((3, 4, 5, 2), rng, trials=(2,))
    x, y = rng.standard_normal((*data_trials, 6, 3)), rng.standard_normal((6, 2))
    for trial, inputs in enumerate(np.broadcast_to(x, (2, 6, 3))):
        alone = batch.at(batch.theta[trial])
        assert_allclose(gradient(batch, x, y)[trial], gradient(alone, inputs, y))
        assert_allclose(jacobian(batch, x)[trial], jacobian(alone, inputs))


@quick
@given(sizes, activations, rngs)
def test_the_two_tangent_kernels_agree_at_two_times(layers, activation, rng):
    then = ntk_network((*layers[:-1], 1), rng, activation, gamma=1.7)
    x, y = rng.standard_normal((3, layers[0])), rng.standard_normal((3, 1))
    now = last(gradient_descent(then, x, y, 0.01, 5))
    assert_allclose(ntk_by_layers(fields(now, x), fields(then, x)), ntk_by_jacobians(now, then, x), atol=1e-12)


def test_edge_layers():
    rng = np.random.default_rng(0)
    network, x = ntk_network((5, 7, 7, 1), rng, gamma=3), rng.standard_normal((4, 5))
    signals = fields(network, x)
    assert_allclose(feature_kernel(signals, signals, 0), x @ x.T / 5)
    assert_allclose(gradient_kernel(signals, signals, 3), np.ones((4, 4)))
    assert_allclose(signals.z[2], np.tile(network.weights[2], (4, 1)))


def test_shapes_that_do_not_fit_are_refused():
    network = from_weights([np.ones((2, 3))])
    with pytest.raises(ValueError, match="do not chain"):
        from_weights([np.ones((2, 3)), np.ones((1, 4))])
    with pytest.raises(ValueError, match="one bias for each unit"):
        from_weights([np.ones((2, 3))], biases=[np.ones(3)])
    with pytest.raises(ValueError, match="targets have shape"):
        gradient(network, np.ones((2, 3)), np.ones(2))
    with pytest.raises(ValueError, match="one output"):
        fields(network, np.ones((2, 3)))

"""Linear models on fixed features, one row of `features` for each sample. A penalty λ adds λ‖w‖² to the loss."""

import numpy as np

from numeric.activations import sigmoid
from numeric.arrays import Array
from numeric.losses import LOGISTIC


def minimum_norm(features: Array, y: Array) -> Array:
    """The shortest of the least-squares solutions."""
    return np.asarray((np.linalg.pinv(features) @ y[..., None])[..., 0])


def ridge(features: Array, y: Array, penalty: float) -> Array:
    """The minimiser w of ‖Φw − y‖² + λ‖w‖², solved among the weights (the primal)."""
    return _solve_shifted(features.mT @ features, penalty, (features.mT @ y[..., None])[..., 0])


def kernel_ridge(kernel: Array, y: Array, penalty: float) -> Array:
    """The same problem solved among the samples (the dual): α, such that f(x) = Σ αᵢ K(xᵢ, x)."""
    return _solve_shifted(kernel, penalty, y)


def logistic_fit(features: Array, y: Array, penalty: float, start: Array) -> Array:
    """The minimiser w of Σ log(1 + exp(−yᵢ w·φᵢ)) + λ‖w‖² for one data set with y = ±1, by Newton's method."""
    w = start
    for _ in range(500):
        f = features @ w
        slope = features.T @ LOGISTIC.slope(f, y) + 2 * penalty * w
        # Far from the minimum a full Newton step overshoots. The curvature of a sample changes by at most the factor
        # exp|δf|, so a step that moves no output by much more than 1 is safe.
        step = _solve_shifted(features.T * (sigmoid(f) * sigmoid(-f)) @ features, 2 * penalty, slope)
        reach = np.abs(features @ step).max()
        w = w - step * (np.log1p(reach) / reach if reach else 1)
        if np.linalg.norm(step) <= 1e-10 * (1 + np.linalg.norm(w)):
            return np.asarray(w)
    raise ArithmeticError("the logistic fit did not converge in 500 Newton steps")


def _solve_shifted(matrix: Array, shift: float, vector: Array) -> Array:
    return np.asarray(np.linalg.solve(matrix + shift * np.eye(matrix.shape[-1]), vector[..., None])[..., 0])

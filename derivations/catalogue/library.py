"""What the catalogue takes from `numeric`. It imports through here, since a user may have a module of that name."""

from derivations.catalogue.shadowing import our_numeric

with our_numeric():
    from numeric import transfer
    from numeric.activations import LINEAR, RELU, SOFTPLUS, TANH
    from numeric.arrays import Array, power_law, relative_error
    from numeric.capacity import hull_weights, line_labellings, threshold_gap
    from numeric.cost import count_products
    from numeric.deep_linear import aligned_network, mode_strengths, tree_features, white_task
    from numeric.digits import Split, draw_split, images_of, load_digits
    from numeric.kernels import fields, ntk_by_jacobians, ntk_by_layers, overlap
    from numeric.losses import CROSS_ENTROPY, LOGISTIC, MEAN_SQUARED, SQUARED, Loss, accuracy
    from numeric.mean_field import History, Problem, draw_sites, solve, solve_by_iteration, train_finite
    from numeric.network import Network, forward, from_weights, he_network, jacobian, ntk_network
    from numeric.regression import kernel_ridge, logistic_fit, minimum_norm, ridge
    from numeric.training import adam, gradient, gradient_descent, gradient_flow, last

__all__ = [
    "CROSS_ENTROPY",
    "LINEAR",
    "LOGISTIC",
    "MEAN_SQUARED",
    "RELU",
    "SOFTPLUS",
    "SQUARED",
    "TANH",
    "Array",
    "History",
    "Loss",
    "Network",
    "Problem",
    "Split",
    "accuracy",
    "adam",
    "aligned_network",
    "count_products",
    "draw_sites",
    "draw_split",
    "fields",
    "forward",
    "from_weights",
    "gradient",
    "gradient_descent",
    "gradient_flow",
    "he_network",
    "hull_weights",
    "images_of",
    "jacobian",
    "kernel_ridge",
    "last",
    "line_labellings",
    "load_digits",
    "logistic_fit",
    "minimum_norm",
    "mode_strengths",
    "ntk_by_jacobians",
    "ntk_by_layers",
    "ntk_network",
    "overlap",
    "power_law",
    "relative_error",
    "ridge",
    "solve",
    "solve_by_iteration",
    "threshold_gap",
    "train_finite",
    "transfer",
    "tree_features",
    "white_task",
]

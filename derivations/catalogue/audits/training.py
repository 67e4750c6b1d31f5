"""Audits of the three ways to train a network."""

from dataclasses import replace
from functools import partial
from math import ceil, factorial

import numpy as np

from derivations.catalogue import library
from derivations.catalogue.audits import defines, networks, reference, same
from derivations.catalogue.library import Array, Network, from_weights
from derivations.proofs import Trial


def _problem(w: Trial) -> tuple[Network, Array, Array, float, int]:
    """A batch of networks, their inputs and targets, a rate and a number of steps."""
    x, y = w.rng.standard_normal((2, 4, 2)), w.rng.dirichlet(np.ones(2), (2, 4))
    return (
        networks.draw_network(w, (2, 3, 2), "tanh", True, (2,)),
        x,
        y,
        w.real("eta", 0.02, 0.1),
        w.integer("steps", 3, 5),
    )


@defines("Each step of gradient descent is −η times the derivative of the loss", examples=2)
def descent(w: Trial) -> None:
    network, x, y, rate, steps = _problem(w)
    for name, options in ("squared", {}), ("logistic", {"loss": library.LOGISTIC}):
        path = [network.theta.copy()]
        for _ in range(steps):
            path.append(path[-1] - rate * reference.gradient(replace(network, theta=path[-1]), x, y, name))
        found = list(library.gradient_descent(network, x, y, rate, steps, **options))
        same(w, "gradient descent", [moment.theta for moment in found], path)
        same(w, "its end", library.last(found).theta, path[-1])


@defines("On a linear model, each step of the flow is the exact solution's Taylor polynomial of degree 4")
def flow(w: Trial) -> None:
    x, best, start = w.rng.standard_normal((4, 3)), w.rng.standard_normal(3), w.rng.standard_normal(3)
    x *= 2 / np.linalg.norm(x, 2)  # time also runs backward, where a stiff flow would magnify rounding
    run = partial(library.gradient_flow, from_weights([start[None]]), x, x @ best[:, None])
    times, rate, step = [0, *w.rng.uniform(0, 0.5, 4)], w.real("eta", 0.3, 0.8), w.real("step", 0.05, 0.1)
    for found, pull, longest in (
        (run(times), x.T @ x, 0.01),
        (run(times, rate, step, library.MEAN_SQUARED), rate * 2 / len(x) * x.T @ x, step),
    ):
        values, vectors = np.linalg.eigh(pull)
        errors = [(start - best) @ vectors]
        for span in np.diff(times):
            count = ceil(abs(span) / longest)
            errors.append(errors[-1] * sum((-values * span / count) ** n / factorial(n) for n in range(5)) ** count)
        same(w, "gradient flow", [moment.theta for moment in list(found)], best + np.array(errors) @ vectors.T, 1e-12)


@defines("Adam takes the steps of its textbook form", examples=2)
def adam(w: Trial) -> None:
    network, x, y, rate, steps = _problem(w)
    x[..., 0] *= 1e-7  # so that some gradients are of the size of ε
    for name, options in ("squared", {}), ("cross-entropy", {"loss": library.CROSS_ENTROPY}):
        path, m, v = [network.theta.copy()], 0 * network.theta, 0 * network.theta
        for t in range(1, steps + 1):
            g = reference.gradient(replace(network, theta=path[-1]), x, y, name)
            m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
            path.append(path[-1] - rate * m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8))
        found = list(library.adam(network, x, y, rate, steps, **options))
        same(w, "Adam", [moment.theta for moment in found], path)

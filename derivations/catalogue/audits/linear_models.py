"""Audits of the fits on fixed features, and of linear networks mode by mode."""

from functools import partial
from itertools import product

import numpy as np

from derivations.catalogue import library
from derivations.catalogue.audits import defines, reference, same
from derivations.catalogue.library import Array
from derivations.proofs import Trial


@defines("Ridge, its dual and the minimum-norm fit solve their problems, with more samples than weights or fewer")
def least_squares(w: Trial) -> None:
    small, large = w.integer("rank", 3, 4), w.integer("size", 5, 7)
    for samples, weights in (small, large), (large, small):
        left, right = (np.linalg.qr(w.rng.standard_normal((2, rows, small))).Q for rows in (samples, weights))
        values, y = np.geomspace(3, 1e-4, small), w.rng.standard_normal((2, samples))
        x, shortest = left * values @ right.mT, np.einsum("tik,k,tpk,tp->ti", right, 1 / values, left, y)
        same(w, "the minimum-norm fit", library.minimum_norm(x, y), shortest)
        for penalty in w.rng.uniform(1, 5) * np.array([1e-4, 0.1, 10]):
            best = [reference.ridge(*data, penalty) for data in zip(x, y, strict=True)]
            same(w, "ridge", library.ridge(x, y, penalty), best)
            residuals = y - np.einsum("tpi,ti->tp", x, best)
            same(w, "kernel ridge", library.kernel_ridge(x @ x.mT, y, penalty), residuals / penalty)


@defines("The logistic fit is stationary, under weak and strong penalties and from near and far")
def logistic(w: Trial) -> None:
    x = w.rng.standard_normal((w.integer("M", 2, 6), w.integer("P", 3, 5)))
    y = w.rng.choice([-1.0, 1.0], (len(x), 1))

    def cost(weights: Array, penalty: float) -> Array:
        return np.asarray(reference.LOSSES["logistic"](x @ weights[:, None], y).sum() + penalty * weights @ weights)

    for penalty, distance in product((1e-3, 0.1, 10), (0, 1, 10)):
        fit = library.logistic_fit(x, y[:, 0], penalty, w.rng.normal(0, distance, x.shape[1]))
        same(w, "the slope at the fit", reference.derivative(partial(cost, penalty=penalty), fit), np.zeros(x.shape[1]))


@defines("A white task has its target's modes, and an aligned network has the strengths that it is given")
def modes(w: Trial) -> None:
    count, extra = w.integer("modes", 2, 3), w.integer("extra", 1, 2)
    for target in w.rng.standard_normal((count, count + extra)), w.rng.standard_normal((count + extra, count)):
        task, start = library.white_task(target), w.rng.uniform(0.1, 0.9, count)
        same(w, "the inputs", task.x, np.eye(target.shape[1]))
        same(w, "the target", [task.y.T, task.u * task.s @ task.v.T], [target, target])
        same(w, "the singular values", task.s, np.linalg.svdvals(target))
        same(w, "the singular vectors", [task.u.T @ task.u, task.v.T @ task.v], [np.eye(count)] * 2)
        for network, hidden in (
            (library.aligned_network(task, start, w.rng), [count]),
            (library.aligned_network(task, start, w.rng, 1), []),
            (library.aligned_network(task, start, w.rng, 3, extra), [count + extra] * 2),
        ):
            same(w, "the hidden widths", network.sizes[1:-1], hidden)
            same(w, "the map", reference.outputs(network, network.theta, task.x), task.v * start @ task.u.T)
            for matrix in network.weights:
                same(w, "a layer's share", np.linalg.svdvals(matrix)[:count] ** (len(hidden) + 1), np.sort(start)[::-1])
        first, second = w.rng.standard_normal((6, 7, target.shape[1])), w.rng.standard_normal((6, len(target), 7))
        strengths = np.einsum("om,toh,thi,im->tm", task.u, second, first, task.v)
        same(w, "the strengths", library.mode_strengths(library.from_weights([first, second]), task), strengths)

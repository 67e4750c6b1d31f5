"""Audits of the fits on fixed features, and of linear networks mode by mode."""

from functools import partial
from itertools import product

import numpy as np

from derivations.catalogue import library
from derivations.catalogue.audits import defines, reference, same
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


@defines("The logistic fit is stationary, on separable data or not, under any penalty, and from near or far")
def logistic(w: Trial) -> None:
    weights = w.integer("P", 3, 5)
    for samples, penalty, distance in product((2, 20), (1e-3, 10), (0, 10)):
        x, y = w.rng.standard_normal((samples, weights)), w.rng.choice([-1.0, 1.0], samples)
        fit = library.logistic_fit(x, y, penalty, w.rng.normal(0, distance, weights))
        by_f = reference.derivative(partial(reference.LOSSES["logistic"], y=y[:, None]), x @ fit[:, None])
        same(w, "the slope at the fit", by_f[:, 0] @ x + 2 * penalty * fit, np.zeros(weights))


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

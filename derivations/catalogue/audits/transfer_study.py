"""Audits of the transfer study. They need scikit-learn."""

from dataclasses import astuple, replace
from itertools import islice

import numpy as np

from derivations.catalogue import library
from derivations.catalogue.audits import defines, digits, reference, same, twins
from derivations.catalogue.library import Array, Network, Split, draw_split, from_weights, he_network, transfer
from derivations.proofs import Trial


@defines("Transfer has the stated data, network, rate and epochs, and trains the layers that it says", examples=1)
def protocol(w: Trial) -> None:
    # What is tested is how the parts are put together. Each part has an audit of its own.
    def train(network: Network, x: Array, y: Array, epochs: int = 300) -> list[Network]:
        return list(library.adam(network, x, y, 0.02, epochs, library.CROSS_ENTROPY))

    def same_data(found: Split, expected: Split) -> None:
        for ours, theirs in zip(astuple(found), astuple(expected), strict=True):
            same(w, "the data", ours, theirs)

    rng, twin = twins(w)
    data, trajectory = transfer.pretrain(rng, 1)
    same_data(data, draw_split(range(5), twin, (1,)))
    begun = train(he_network((64, 64, 5), twin, (1,)), data.x, data.y, 3)
    same(w, "pretraining", [moment.theta for moment in islice(trajectory, 4)], [moment.theta for moment in begun])
    same(w, "its epochs", 3 + sum(1 for _ in trajectory), 400)

    data, fresh = transfer.draw_trials(rng, 3, 2)
    same_data(data, draw_split(range(5, 10), twin, (3,), 2))
    same(w, "the fresh networks", fresh.theta, he_network((64, 64, 5), twin, (3,)).theta)
    start = replace(fresh, theta=fresh.theta + 0.1 * w.rng.standard_normal(fresh.theta.shape))
    path, logged = train(start, data.x, data.y), transfer.at_epochs(transfer.train(start, data), [0, 7, 300, 301])
    same(w, "the logged epochs", list(logged), [0, 7, 300])
    same(w, "training", [moment.theta for moment in logged.values()], [path[epoch].theta for epoch in logged])
    same(
        w, "the accuracy", transfer.final_accuracy(start, data), reference.accuracy(path[-1], data.test_x, data.test_y)
    )
    seen, unseen = (reference.climb(start, start.theta, x)[0].clip(0) for x in (data.x, data.test_x))
    head = train(from_weights([start.weights[1]], biases=[start.biases[1]]), seen, data.y)[-1]
    same(
        w,
        "the accuracy when frozen",
        transfer.frozen_accuracy(start, data),
        reference.accuracy(head, unseen, data.test_y),
    )


@defines("Grafting, redrawing and rescaling change what they say and nothing else; dead units are counted right")
def surgery(w: Trial) -> None:
    old, new = ([w.rng.standard_normal((3, *shape)) for shape in [(6, 4), (2, 6), (6,), (2,)]] for _ in range(2))
    old[0][:, 0], old[2][:, 0], old[2][:, 1] = 0, 0, -100  # one unit exactly at its threshold, and one far below
    network, fresh = (from_weights(parts[:2], library.RELU, parts[2:]) for parts in (old, new))
    x, units = w.rng.random((5, 4)), w.rng.random((3, 6)) < 0.5
    h = reference.climb(network, network.theta, x)[0]
    same(w, "the firing units", transfer.firing(network, x), h > 0)
    same(w, "the dead units", transfer.dead_units(network, x), h.max(axis=1) <= 0)
    size, fresh_size = (np.array([np.abs(matrix).mean() for matrix in parts[0]]) for parts in (old, new))
    same(w, "the size of the weights", transfer.weight_size(network), size)
    factor = (fresh_size / size)[:, None]
    redrawn = np.where(units[..., None], new[0], old[0]), np.where(units, new[2], old[2])
    for what, found, parts in (
        ("a graft", transfer.graft(network, fresh), [old[0], new[1], old[2], new[3]]),
        ("redrawing", transfer.redraw(network, units, fresh), [redrawn[0], old[1], redrawn[1], old[3]]),
        ("rescaling", transfer.rescale(network, fresh), [factor[..., None] * old[0], old[1], factor * old[2], old[3]]),
        ("the network that was given", network, old),
        ("the fresh network", fresh, new),
    ):
        theta = np.hstack([part.reshape(3, -1) for part in parts])
        same(w, what, found.theta, theta)
        same(w, f"the outputs after {what}", found(x), reference.outputs(network, theta, x))


# All that the study rests on.
ALL = *digits.ALL, protocol, surgery

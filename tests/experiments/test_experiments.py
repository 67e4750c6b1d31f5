"""An experiment must be able to fail: each one notices a bug planted in what it measures."""

import sys
from dataclasses import replace

import numpy as np
import pytest

from derivations import catalogue
from derivations.catalogue.experiments.progress import listener, track
from derivations.proofs import Experiment
from derivations.proofs.run import check_steps
from derivations.results import Place
from numeric import mean_field, regression, training, transfer
from numeric.capacity import threshold_gap
from numeric.network import jacobian

OURS = [name for name, entry in catalogue.ENTRIES.items() if ".experiments." in entry.module]


def failures(name):
    experiment = Experiment(0, lambda: Place("", 1))
    for run in catalogue.load(name).written[0].experiments:
        run(experiment)
    return [result.written for result in experiment.results if (result.verdict == "refuted") != result.expected]


def module_of(name):
    derivation = catalogue.load(name)
    for needed in derivation.requires:
        pytest.importorskip(needed)
    return sys.modules[derivation.write.__module__]


@pytest.mark.parametrize("name", OURS)
def test_only_the_errata_are_refuted(name):
    module_of(name)
    for result in check_steps(catalogue.load(name), 0):
        assert result.verdict in (["refuted"] if result.expected else ["proved", "tested", "definition", "assumed"])


@pytest.mark.parametrize(
    ("name", "function", "bug", "claim"),
    [
        ("vc-bound", "threshold_gap", lambda x, y, noise: threshold_gap(x, y, 2 * noise), "slope"),
        ("double-descent", "minimum_norm", lambda x, y: regression.ridge(x, y, 1), "peaks"),
        ("lazy-limit", "jacobian", lambda network, x: 1.01 * jacobian(network, x), "linearisation"),
        (
            "mode-ordering",
            "gradient_flow",
            lambda *given, step: training.gradient_flow(*given, 1.01, step),
            "predicted",
        ),
        ("convex-hull", "hull_weights", lambda points, point: np.linalg.lstsq(points.T, point)[0], "inside"),
        ("random-labels", "adam", lambda net, x, y, rate, _, loss: training.adam(net, x, y, rate, 5, loss), "fits"),
    ],
)
def test_a_planted_bug_is_noticed(monkeypatch, name, function, bug, claim):
    monkeypatch.setattr(module_of(name), function, bug)
    assert any(claim in text for text in failures(name))


def test_a_solver_that_learns_too_few_features_is_noticed(monkeypatch):
    module = module_of("mean-field-limit")
    for name, value in {"NETWORKS": 3, "PAIRS": 1024}.items():
        monkeypatch.setattr(module, name, value)
    monkeypatch.setattr(module, "solve", lambda problem, sites: mean_field.solve(replace(problem, gamma0=0.5), sites))
    assert len(failures("mean-field-limit")) == 3


def test_transfer_that_transfers_nothing_is_noticed(monkeypatch):
    module_of("transfer-speed")
    monkeypatch.setattr(transfer, "SOURCE_EPOCHS", 1)
    monkeypatch.setattr(transfer, "graft", lambda source, fresh: fresh)
    assert "Scratch leads at every logged epoch" in failures("transfer-speed")


def test_progress_is_told_after_each_batch():
    heard = []
    token = listener.set(heard.append)
    heard.extend(track("ab"))
    listener.reset(token)
    assert heard == ["a", 0.5, "b", 1]

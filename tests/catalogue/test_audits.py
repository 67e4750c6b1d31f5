"""The audits hold under any seed, share no code with what they audit, and refute faults in `numeric/`."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from derivations import catalogue
from derivations.catalogue.audits import digits, reference, same, transfer_study
from derivations.catalogue.library import RELU, Network
from derivations.proofs.values import Mismatch, Values
from derivations.results import Place

ROOT = Path(__file__).parents[2]
AUDITS = {
    witness.test.__name__: witness
    for name in catalogue.ENTRIES
    for witness in catalogue.load(name).written[0].witnesses
    if ".audits." in witness.test.__module__
}
RELU_SLOPE = "activations.py", "(phi > 0).astype(phi.dtype)", "np.ones_like(phi)"
TANH_SLOPE = "activations.py", "1 - phi**2", "1 - phi**4"
BIAS_GRADIENT = "network.py", "by_h[l + 1].sum(axis=-2)", "by_h[l + 1].mean(axis=-2)"


@pytest.mark.parametrize("name", AUDITS)
def test_an_audit_holds_under_other_seeds(name):
    if AUDITS[name] in (digits.splits, transfer_study.protocol):
        pytest.importorskip("sklearn")
    for seed in range(1, 4):
        assert AUDITS[name].run(Place("", 1), seed).verdict == "tested"


def test_every_audit_belongs_to_an_entry():
    written = {
        node.name
        for path in Path(reference.__file__).parent.glob("*.py")
        for node in ast.parse(path.read_text("utf-8")).body
        if isinstance(node, ast.FunctionDef) and node.decorator_list
    }
    assert written == AUDITS.keys()


def test_the_reference_runs_no_code_of_numeric():
    rng, modules = np.random.default_rng(0), set()
    network = Network(rng.standard_normal(13), (2, 3, 1), RELU, (0.5, 0.7), 2.0, biased=True)
    x, y = rng.standard_normal((4, 2)), rng.standard_normal((4, 1))
    sys.setprofile(lambda frame, *_: modules.add(frame.f_globals["__name__"].partition(".")[0]))
    try:
        reference.tangent_kernel(network, network, x)
        reference.gradient(network, x, y)
        reference.accuracy(network, x, y)
        reference.ridge(x, y[:, 0], 0.5)
    finally:
        sys.setprofile(None)
    assert "derivations" in modules and "numeric" not in modules


@pytest.mark.parametrize("found", [[1, 1 + 1e-8], [1, np.nan], [1, np.inf], [[1, 1]], 1])
def test_arrays_differ_by_value_or_by_shape(found):
    same(Values(0), "ones", [1, 1 + 1e-10], [1, 1])
    with pytest.raises(Mismatch):
        same(Values(0), "ones", found, [1, 1])


@pytest.mark.parametrize("fault", [RELU_SLOPE, TANH_SLOPE, BIAS_GRADIENT], ids=["relu", "tanh", "bias"])
def test_the_default_catalogue_refutes_a_wrong_derivative(tmp_path, fault):
    file, right, wrong = fault
    for package in "derivations", "numeric":
        shutil.copytree(ROOT / package, tmp_path / package)
    source = (ROOT / "numeric" / file).read_text("utf-8")
    assert source.count(right) == 1
    (tmp_path / "numeric" / file).write_text(source.replace(right, wrong), "utf-8")
    command = [sys.executable, "-m", "derivations", "check", "ntk-decomposition", "--no-cache", "--jobs", "1"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8")
    assert not catalogue.ENTRIES["ntk-decomposition"].slow
    assert done.returncode == 1 and ": refuted: witness" in done.stdout
    assert "Backpropagation gives the derivatives of the forward pass" in done.stdout
    # The networks of the entry's own claim have no biases.
    assert fault == BIAS_GRADIENT or "The sum over layers is the NTK" in done.stdout

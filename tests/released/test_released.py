"""A project written for version 0.1.0 still works: its settings, directives, baseline and Python derivations.

`recorded.json` and the baseline are that version's own output. Leave the project as it is.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import derivations

HERE = Path(__file__).parent
RECORDED = json.loads((HERE / "recorded.json").read_bytes())
CHANGED = {"proofs.py:37 definition": "proofs.py:37 proved"}  # what a lemma gives, as the changelog says


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = shutil.copytree(HERE / "project", tmp_path_factory.mktemp("released") / "project")
    command = [sys.executable, "-m", "derivations", "check", ".", "proofs.py", "--format", "json", "--no-cache"]
    return subprocess.run(command, cwd=project, capture_output=True)


def test_it_passes_with_the_same_verdicts(run):
    found = {f"{step['file']}:{step['line']} {step['verdict']}" for step in json.loads(run.stdout)["steps"]}
    assert found == {CHANGED.get(line, line) for line in RECORDED["verdicts"]}
    assert run.returncode == 0


def test_json_keeps_its_keys(run):
    report = json.loads(run.stdout)
    assert report.keys() >= set(RECORDED["report keys"]) and report["summary"].keys() >= set(RECORDED["summary keys"])
    assert all(step.keys() >= set(RECORDED["step keys"]) for step in report["steps"])


def test_a_hypothesis_is_dropped_by_its_old_spelling():
    assert derivations.load("representer-theorem").drop("lambda>0").broken

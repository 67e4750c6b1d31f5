"""What a baseline says when a step keeps its text and changes its verdict. The results are made by hand."""

import json

import pytest

from derivations.results import Place, Result
from derivations.running.baseline.file import DEFAULT_NAME
from derivations.running.job import Job
from derivations.running.run import Options, run


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.md").write_text("A text.\n")

    def check(verdict, update=False, conditions=("A is symmetric",)):
        result = Result(
            Place("notes.md", 1), "A = B", verdict, "why", conditions=conditions * (verdict == "conditional")
        )
        monkeypatch.setattr(Job, "results", property(lambda job: [result]))
        return run(["notes.md"], Options(baseline=tmp_path / DEFAULT_NAME, update_baseline=update))

    return check


@pytest.mark.parametrize(
    ("old", "passing", "failing"),
    [
        ("proved", "tested", "conditional given definition assumed"),
        ("open", "open conditional given assumed definition", "suspect proved"),
        ("suspect", "open conditional", "given"),
        ("conditional", "conditional given", "open suspect proved"),
        ("given", "given definition proved", "conditional open"),
    ],
)
def test_a_change_of_verdict(check, old, passing, failing):
    assert check(old, update=True).status == 0
    expected = dict.fromkeys(passing.split(), 0) | dict.fromkeys(failing.split(), 1)
    assert {verdict: check(verdict).status for verdict in expected} == expected


def test_other_conditions_are_not_excused(check):
    check("conditional", update=True)
    assert "A is symmetric" in check("conditional", conditions=("A is invertible",)).failures[0]


@pytest.mark.parametrize("verdict", ["given", "conditional", "assumed"])
def test_an_open_step_of_version_1(check, tmp_path, verdict):
    steps = [{"file": "notes.md", "step": "A = B", "verdict": "open"}]
    (tmp_path / DEFAULT_NAME).write_text(json.dumps({"version": 1, "steps": steps}))
    assert check(verdict).status == 0

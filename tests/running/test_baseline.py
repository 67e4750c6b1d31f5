import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from derivations.results import Place, Result
from derivations.running import baseline
from derivations.running.outcome import UsageError
from derivations.running.run import Options, run

FILE = Path(baseline.DEFAULT_NAME)
USING, UPDATING = Options(baseline=FILE), Options(baseline=FILE, update_baseline=True)


def entries():
    return [(row["file"], row["verdict"]) for row in json.loads(FILE.read_text("utf-8"))["steps"]]


def test_old_open_steps_pass_wherever_they_move_and_new_ones_fail(project):
    assert run([project.notes(project.TRUE, project.OPEN)], UPDATING).status == 0
    assert run([project.notes(project.OPEN.replace(" ", "  \n"), "a = a", project.TRUE)], USING).status == 0
    assert list(run([project.notes(project.TRUE + r" \unknown", project.OPEN)], USING).failures) == [0]


def test_an_entry_excuses_one_step_of_one_file(project):
    run([project.notes(project.OPEN)], UPDATING)
    assert list(run([project.notes(project.OPEN, project.OPEN)], USING).failures) == [1]
    assert run([project.notes(project.OPEN, name="other.md")], USING).status == 1


def test_a_step_may_get_better_but_not_worse(project):
    suspect = Result(Place("notes.md", 1), "a = b", "suspect")
    results = [replace(suspect, verdict=verdict) for verdict in ("suspect", "open", "refuted")]
    for recorded, excused in [(results[0], [True, True, False]), (results[1], [False, True, False])]:
        baseline.update(FILE, [recorded], ["notes.md"])
        assert [bool(baseline.held(FILE, [result])) for result in results] == excused


def test_only_open_and_suspect_steps_of_documents_are_recorded(project):
    assert run([project.notes(project.FALSE)], UPDATING).status == 1
    assert entries() == []
    step = Result(Place("notes.md", 1), "a = b", "open")
    in_python = replace(step, place=replace(step.place, derivation="mine"))
    baseline.update(FILE, [replace(step, fault=True), replace(step, expected=True), in_python], ["notes.md"])
    assert entries() == []


def test_an_update_keeps_the_files_that_it_did_not_read(project):
    names = [project.notes(project.OPEN, name=name) for name in ("d.md", "c.md", "b.md", "a.md")]
    run(names, UPDATING)
    Path("b.md").unlink()
    Path("c.md").write_bytes(bytes(range(256)) * 9)
    assert run([project.notes(project.TRUE, name="a.md"), "c.md"], UPDATING).status == 2
    assert entries() == [("c.md", "open"), ("d.md", "open")]


def test_each_entry_is_one_line_and_no_order_of_files_changes_it(project):
    names = [project.notes(project.OPEN, name=name) for name in ("a.md", "b.md")]
    run(names, UPDATING)
    first = FILE.read_bytes()
    run(names[::-1], UPDATING)
    assert FILE.read_bytes() == first
    assert [json.loads(line.rstrip(b","))["file"] for line in first.splitlines()[3:5]] == names


def test_it_is_found_and_understood_from_a_subfolder(project, monkeypatch):
    assert baseline.default(Path.cwd()) is None
    run([project.notes(project.OPEN, name="part/one.md")], UPDATING)
    monkeypatch.chdir("part")
    assert run(["./one.md"], Options(baseline=baseline.default(Path.cwd()))).baselined == {0}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "--update-baseline writes one"),
        ("<<<<<<< HEAD", "not JSON"),
        ("[]", "not a baseline"),
        ('{"version": 2, "steps": []}', "version 2"),
        ('{"version": 1, "steps": [{"file": "notes.md", "step": "a = b", "verdict": "refuted"}]}', "only suspect and"),
    ],
)
def test_a_bad_baseline_is_refused_with_its_cause(project, text, cause):
    if text:
        FILE.write_text(text)
    with pytest.raises(UsageError, match=cause):
        run([project.notes(project.TRUE)], USING)

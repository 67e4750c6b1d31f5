"""`code` through the command, pytest and the API: when it runs, what it finds, and that no verdict is stale."""

import json
import re
from pathlib import Path

import pytest

import derivations
from derivations.running.run import Options, Runner, run
from derivations.running.targets import find_targets

LET = r"let a, b \in \mathbb{R}"
RIGHT, WRONG = "def square(a, b):\n    return (a + b) ** 2\n", "def square(a, b):\n    return (a - b) ** 2\n"
TRACE = "open('ran', 'w').close()\n"
RUNNING = Options(run_code=True, cache=True)


def notes(project, target="model.py:square", name="notes.md"):
    return project.notes(project.TRUE + r"\label{eq:square}", name=name, directives=f"{LET}\ncode {target}")


def verdicts(document="notes.md", options=RUNNING):
    return [result.verdict for result in run([document], options).results]


def steps(done):
    return json.loads(done.stdout)["steps"]


def test_nothing_runs_without_the_option(project):
    project.write("model.py", TRACE + WRONG)
    notes(project)
    done = project.command("check", ".", "--format", "json")
    step = steps(done)[1]
    assert (done.returncode, step["verdict"], step["witness"]) == (0, "open", True) and "--run-code" in step["reason"]
    assert derivations.load("notes.md").verdicts == ["proved", "open"]
    assert "--run-code" in str(derivations.load("notes.md").step(2))
    derivations.write_report("site", "notes.md")
    derivations.assert_computes(lambda a, b: (a + b) ** 2, "notes.md", "eq:square")
    project.write("pyproject.toml", "[tool.derivations]\nrun-code = true\n")
    assert project.command("check", "notes.md").returncode == 2
    assert not Path("ran").exists()


def test_the_command_reports_a_mismatch(project):
    project.write("model.py", "print('loading')\n" + WRONG)
    done = project.command("check", notes(project), "--run-code", "--format", "json")
    step = steps(done)[1]
    assert (done.returncode, done.stderr, step["verdict"], step["witness"]) == (1, "", "refuted", True)
    assert (step["counterexample"], step["values"]) == ({"a": 1, "b": 1}, ["0", "4"])


def test_no_verdict_is_stale(project, checked):
    project.write(
        "model.py", "from parts import SIGN\ndef square(a, b):\n    return (a + SIGN * b) ** int(open('p').read())\n"
    )
    notes(project)
    for sign, power, verdict in [("+1", "2", "tested"), ("-1", "2", "refuted"), ("+1", "3", "refuted")]:
        project.write("parts.py", f"SIGN = {sign}\n"), project.write("p", power)
        assert verdicts() == ["proved", verdict]
    assert len(checked) == 4  # the display itself only once
    assert verdicts(options=Options(cache=True)) == ["proved", "open"]
    assert verdicts() == ["proved", "refuted"]


def test_watching_sees_what_the_code_imports(project):
    project.write("model.py", "from parts import square\n"), project.write("parts.py", RIGHT)
    with Runner(RUNNING) as runner:
        runner.run(*find_targets([notes(project)]))
        assert not runner.outdated
        project.write("parts.py", WRONG + "\n")
        assert runner.outdated


def test_paths_are_relative_to_the_document_and_each_file_has_its_own_neighbours(project):
    for folder, source in [("one", RIGHT), ("two", WRONG)]:
        project.write(f"{folder}/model.py", "from parts import square\n"), project.write(f"{folder}/parts.py", source)
        notes(project, name=f"{folder}/notes.md")
    assert verdicts(".") == ["proved", "tested", "proved", "refuted"]


def test_a_side_file_names_a_method_in_a_package(project):
    project.write("src/net/__init__.py", ""), project.write("src/net/parts.py", RIGHT)
    project.write("src/net/model.py", "from . import parts\nclass Net:\n    square = staticmethod(parts.square)\n")
    project.notes(project.TRUE + r"\label{eq:square}", name="docs/notes.md")
    project.write("docs/notes.md.derive", "at eq:square\ncode ../src/net/model.py:Net.square\n")
    assert verdicts("docs") == ["proved", "tested"]


@pytest.mark.parametrize(
    ("source", "target", "said"),
    [
        (RIGHT, "absent.py:square", "there is no Python file absent.py"),
        (RIGHT, "model.py:sqare", "model.py has no function sqare; did you mean square?"),
        ("def square(:", "model.py:square", "model.py does not load: SyntaxError"),
        ("\nimport absent", "model.py:square", "No module named 'absent' (model.py:2)"),
        ("raise SystemExit(0)", "model.py:square", "does not load: SystemExit"),
    ],
)
def test_code_that_is_not_found_fails_the_run(project, source, target, said):
    project.write("model.py", source)
    done = run([notes(project, target)], RUNNING)
    assert (done.status, done.results[1].verdict) == (1, "open") and said in done.results[1].reason


@pytest.mark.parametrize(("body", "said"), [("while True: pass", "--deadline"), ("os._exit(0)", "ended its process")])
def test_code_that_hangs_or_ends_the_process_costs_only_its_step(project, body, said):
    project.write("model.py", f"import os\ndef square(a, b):\n    {body}\n")
    done = project.command("check", notes(project), "--run-code", "--deadline", "4", "--format", "json")
    assert [(step["verdict"], step["fails"]) for step in steps(done)] == [("proved", False), ("open", True)]
    assert said in steps(done)[1]["reason"] and steps(done)[1]["witness"]


def test_the_step_may_be_wrong_on_purpose_and_the_display_trusted(project):
    project.write("model.py", WRONG)
    assert run([notes(project, "model.py:square\nwrong 2 a known bug")], RUNNING).status == 0
    assert verdicts(notes(project, "model.py:square\ntrust well known")) == ["assumed", "refuted"]
    assert "needs PATH:FUNCTION" in run([notes(project, "model.py")], RUNNING).errors[0].message


def test_pytest_runs_code_only_with_its_option(project, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    project.write("model.py", TRACE + WRONG), notes(project)
    call = "-m", "pytest", "-p", "derivations.pytest_plugin", "--derivations"
    assert project.command(program=call).returncode == 0 and not Path("ran").exists()
    done = project.command("--derivations-run-code", program=call)
    assert done.returncode == 1 and "the formula | 4" in done.stdout


def test_one_call_from_a_test(project):
    def slip(a, b):
        return a**2 + b**2

    project.notes(project.TRUE + r"\label{eq:square}")
    result = derivations.assert_computes(lambda u, b: (u + b) ** 2, Path("notes.md"), "eq:square", names={"u": "a"})
    assert (result.verdict, result.witness) == ("tested", True)
    with pytest.raises(AssertionError, match=r"(?s)notes.md:5.*refuted.*slip computes.*the code: 2\nthe formula: 4"):
        derivations.assert_computes(slip, "notes.md", "eq:square")
    with pytest.raises(AssertionError, match="`u` names no single symbol"):
        derivations.assert_computes(lambda u, b: (u + b) ** 2, "notes.md", "eq:square")
    with pytest.raises(derivations.LessonError, match="no equation has this label"):
        derivations.assert_computes(slip, "notes.md", "eq:cube")


def test_the_manual_shows_what_the_command_prints(project):
    page = (Path(__file__).parents[2] / "docs" / "code.md").read_text("utf-8")
    document, model, console, test = re.findall(r"```\w+\n(.*?)```", page, re.S)
    project.write("notes.md", document), project.write("model.py", model)
    command, _, shown = console.partition("\n")
    assert project.command(*command.split()[2:]).stdout == shown
    project.write("model.py", model.replace("return", "return 2 *"))
    assert project.command(program=("-B", "-c", f"{test}\ntest_gradient()")).returncode == 0


@pytest.mark.parametrize("name", ["code", "statistics"])
def test_a_file_may_be_named_like_a_standard_module(project, name):
    project.write(f"src/{name}.py", RIGHT)
    done = project.command("check", notes(project, f"src/{name}.py:square"), "--run-code", "--format", "json")
    assert [step["verdict"] for step in steps(done)] == ["proved", "tested"]

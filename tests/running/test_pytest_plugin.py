import pytest


@pytest.fixture
def pytest_run(project, monkeypatch):
    """Runs pytest with this plugin alone, as its entry point would load it."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    return lambda *arguments: project.command("-p", "derivations.pytest_plugin", *arguments, program=("-m", "pytest"))


def test_the_plugin_is_registered():
    from importlib.metadata import entry_points

    assert entry_points(group="pytest11")["derivations"].value == "derivations.pytest_plugin"


def test_it_collects_and_imports_nothing_unless_asked(project, pytest_run):
    project.notes(project.FALSE)
    ours = "sorted(name for name in sys.modules if name.startswith(('derivations', 'sympy', 'numpy')))"
    project.write(
        "test_light.py", f"import sys\ndef test(): assert {ours} == ['derivations', 'derivations.pytest_plugin']"
    )
    assert " 1 passed in" in pytest_run().stdout


def test_documents_and_derivations_fail_with_our_diagnostics_under_xdist(project, pytest_run):
    pytest.importorskip("xdist")
    project.notes(project.TRUE, name="good.md")
    project.notes(project.TRUE, project.FALSE)
    project.proof(right="3 * x")
    project.write("script.py", "raise SystemExit('never run')")
    output = pytest_run("--derivations", "-p", "xdist", "-n", "2").stdout
    assert " 2 failed, 1 passed in" in output
    assert "FAILED proof.py::doubling" in output
    assert "notes.md:7:13: refuted: step 1" in output


def test_the_setting_opts_in_and_the_projects_excludes_hold(project, pytest_run):
    settings = "[tool.pytest.ini_options]\nderivations = true\n[tool.derivations]\nexclude = ['drafts/']"
    project.write("pyproject.toml", settings)
    project.notes(project.FALSE, name="drafts/notes.md")
    project.notes(project.OPEN)
    assert " 1 passed in" in pytest_run().stdout
    assert " 1 failed in" in pytest_run("--derivations-strict").stdout

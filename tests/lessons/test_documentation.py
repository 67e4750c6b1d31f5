import doctest
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


def test_the_examples_of_the_api_page():
    outcome = doctest.testfile(str(DOCS / "api.md"), False, optionflags=doctest.ELLIPSIS, encoding="utf-8")
    assert outcome.attempted and not outcome.failed


def test_the_tutorial_notebook_runs_in_a_real_kernel(monkeypatch, tmp_path):
    pytest.importorskip("ipykernel")
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(DOCS / "tutorial.ipynb", 4)
    client = nbclient.NotebookClient(notebook, timeout=300)
    client.km = client.create_kernel_manager()
    client.km.kernel_spec.argv[0] = sys.executable
    client.execute(cleanup_kc=True)
    *answers, series, square = [cell.outputs[-1].data for cell in notebook.cells if cell.cell_type == "code"]
    shown = [answer["text/markdown"] for answer in answers]
    expected = [
        "hypotheses",
        "proved",
        "independence",
        "holds here",
        "breaks",
        "Not true",
        "Correct",
        "separating the variables",
        "conclusion",
        "refuted",
        "proved",
    ]
    assert all(word in markdown for word, markdown in zip(expected, shown, strict=True))
    assert r"$\displaystyle \mathbb{E}[" in shown[1]
    assert "counterexample" in square["text/markdown"]
    assert "z/4" in series["text/plain"]

"""Directives in a file of their own, and the anchors that tie them to displays."""

import json

import pytest

from derivations.checker import check
from derivations.documents.read import read_document

SQUARE, ROOT, LOG = "(a + b)^2 = a^2 + 2ab + b^2", r"\sqrt{a^2} = a", r"\log(a b) = \log a + \log b"
SIDE = "# A comment.\nlet a, b \\in \\mathbb{R}\nat 2 \\sqrt{a^2} = a\nwrong a may be negative\n"


@pytest.fixture
def read(tmp_path):
    def read(text, side=SIDE, name="notes.md", encoding="utf-8"):
        (tmp_path / name).write_text(text, "utf-8")
        (tmp_path / f"{name}.derive").write_bytes(side.encode(encoding))
        return read_document(tmp_path / name)

    return read


def page(*displays):
    return "".join(f"Then\n\n$$ {tex} $$\n\n" for tex in displays)


def marked(document):
    assert document.errors == ()
    return [step.written for step in document.steps if step.expected]


def test_it_gives_the_verdicts_that_comments_would(read):
    steps = read(page(SQUARE, ROOT)).steps
    assert [(check(step).verdict, step.expected) for step in steps] == [("proved", False), ("refuted", True)]


@pytest.mark.parametrize(
    "displays",
    [(ROOT,), (ROOT, SQUARE), (LOG, LOG, SQUARE, LOG, ROOT), (SQUARE, r"\sqrt{ a^2 }=a \,")],
    ids=["removed", "reordered", "inserted", "respaced"],
)
def test_an_anchor_follows_its_display(read, displays):
    assert ["sqrt" in written for written in marked(read(page(*displays)))] == [True]


@pytest.mark.parametrize("corrected", [r"\sqrt{a^2} = |a|", r"\sqrt{a^4} = a", r"-\sqrt{a^2} = a"])
@pytest.mark.parametrize("before", [(SQUARE,), (LOG, SQUARE, LOG)])
def test_an_anchor_survives_a_correction(read, before, corrected):
    assert marked(read(page(*before, corrected))) == [corrected]


def test_of_equal_displays_the_number_decides(read):
    document = read(page(ROOT, ROOT, ROOT))
    assert [step.expected for step in document.steps] == [False, True, False]


@pytest.mark.parametrize("anchor", [r"2 \sqrt{a^2} = a", "eq:root", "2", ""])
def test_an_anchor_that_matches_nothing_is_an_error(read, anchor):
    document = read(page(SQUARE, LOG), f"let a, b > 0\nat {anchor}\nskip it\n")
    assert [(error.file.endswith("notes.md.derive"), error.line) for error in document.errors] == [(True, 2)]
    assert len(document.steps) == 2


def test_a_label_is_an_anchor(read):
    text = rf"\begin{{equation}}{SQUARE}\end{{equation}} \begin{{equation}}{ROOT}\label{{eq:root}}\end{{equation}}"
    assert marked(read(text, SIDE.replace(r"2 \sqrt{a^2} = a", "eq:root"), "paper.tex")) == [ROOT]


def test_displays_are_numbered_through_a_notebook(read):
    cells = [{"cell_type": "markdown", "source": [page(tex)], "metadata": {}} for tex in (SQUARE, ROOT)]
    assert marked(read(json.dumps({"cells": cells, "nbformat": 4}), name="notes.ipynb")) == [ROOT]


@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\n"), ("utf-8", " \t\n")])
def test_a_side_file_as_it_is_really_saved(read, encoding, end):
    assert marked(read(page(SQUARE, ROOT), SIDE.replace("\n", end), encoding=encoding)) == [ROOT]


def test_a_malformed_directive_is_reported_in_the_side_file(read):
    (error,) = read(page(SQUARE, ROOT), SIDE + "let a \\in\n").errors
    assert error.file.endswith("notes.md.derive") and error.line == 5


def test_a_step_number_that_the_display_lacks_is_an_error(read):
    (error,) = read(page(SQUARE, ROOT), SIDE.replace("wrong", "wrong 2")).errors
    assert "names step 2" in error.message


ROWS = r"""\begin{align}
\label{one} \det \begin{pmatrix} a & 0 \\ 0 & b \end{pmatrix} &= a + b \\
(a + b)^2 &= a^2 \nonumber \\
&= b^2 \label{two} \\
a &= a + 1 \label{three}
\end{align}
"""


@pytest.mark.parametrize("name", ["notes.md", "notes.tex"])
def test_a_label_of_a_row_marks_that_row_alone(read, name):
    document = read(ROWS, "let a, b > 0\nat one\ntrust first\nat two\ntrust second\n", name)
    assert document.errors == ()
    assert [step.reason for step in document.steps[:3]] == ["first", "second", "second"]
    assert not document.steps[3].settled
    (error,) = read(ROWS, "at two\nskip it\n", name).errors
    assert "this label is one row's" in error.message


def test_a_label_that_two_displays_share_is_no_anchor(read):
    (error,) = read(page(SQUARE + r"\label{e}", ROOT + r"\label{e}"), "at e\ntrust a book\n").errors
    assert "several equations have this label" in error.message

import re
from pathlib import Path

import pytest

from derivations.checker import check
from derivations.documents.files import MAX_BYTES
from derivations.documents.read import read_document
from derivations.documents.walk import find_documents
from derivations.settings import SettingsError, load_settings

MACRO = r"\newcommand{\twice}[1]{2 #1}"
DISPLAY = r"$$\twice{(3)} = 6$$"
SCRIPT = r"""MathJax = {tex: {macros: {RR: '{\\bf R}', twice: ["2 #1", 1]}}};"""


@pytest.fixture
def project(tmp_path):
    def write(files):
        (tmp_path / "book/.git").mkdir(parents=True)
        for name, content in files.items():
            path = tmp_path / "book" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "book"

    return write


def verdicts(path):
    document = read_document(path)
    assert document.errors == ()
    return [check(step, 0).verdict for step in document.steps]


@pytest.mark.parametrize(
    "files",
    [
        {"part/a.md": f"${MACRO}$\n{DISPLAY}"},
        {"part/a.md": f"Some words {MACRO}\n\n{DISPLAY}"},
        {"part/a.md": f"\\(\n{MACRO}\n\\)\n{DISPLAY}"},
        {"part/a.md": f"---\nmath:\n  '\\twice': '2 #1'\n---\n{DISPLAY}"},
        {"part/a.md": f"<!-- derive macros ../m.tex -->\n{DISPLAY}", "m.tex": MACRO},
        {"part/a.md": "{{< include _m.qmd >}}\n" + DISPLAY, "part/_m.qmd": f"$${MACRO}$$"},
        {"_quarto.yml": f"format:\n  html:\n    include-before: |\n      $${MACRO}$$"},
        {"_quarto.yml": "format:\n  pdf:\n    include-in-header:\n      - file: m.tex", "m.tex": MACRO},
        {"_config.yml": "sphinx: {config: {mathjax3_config: {tex: {macros: {twice: ['2 #1', 1]}}}}}"},
        {"_layouts/page.html": f"<script>{SCRIPT}</script>"},
        {"mkdocs.yml": "extra_javascript:\n  - js/math.js", "docs/js/math.js": SCRIPT},
        {"derivations.toml": "macros = ['m.tex']", "m.tex": MACRO},
    ],
)
def test_macros_of_markdown(project, files):
    assert verdicts(project({"part/a.md": DISPLAY} | files) / "part/a.md") == ["proved"]


@pytest.mark.parametrize(
    "files",
    [
        {"thesis.tex": r"\documentclass{book}\input{m}\include{part/a}\renewcommand{\twice}[1]{0}"},
        {"thesis.tex": r"\documentclass{book}\usepackage{amsmath,own}\input{part/a.tex}", "own.sty": MACRO},
        {"part/a.tex": f"% !TEX root = ../x/r.tex\n{DISPLAY}", "x/r.tex": r"\documentclass{book}" + MACRO},
        {"part/a.tex": r"\input{../m}\input{a}" + DISPLAY},
    ],
)
def test_macros_of_latex(project, files):
    root = project({"part/a.tex": DISPLAY, "m.tex": r"\input{m}" + MACRO} | files)
    assert verdicts(root / "part/a.tex") == ["proved"]


def test_dependencies_hold_what_was_only_looked_for(project):
    root = project({"a.md": "<!-- derive include later.txt -->"})
    assert {root / "later.txt", root / "_quarto.yml"} <= set(read_document(root / "a.md").dependencies)


def test_shared_directives(project):
    settings = "[tool.derivations]\ndirectives = ['include shared.derive']"
    root = project({"pyproject.toml": settings, "shared.derive": "# bounds\nlet x > 0", "a.md": "$$x = 2x$$"})
    assert verdicts(root / "a.md") == ["refuted"]


@pytest.mark.parametrize("directive", ["include ../outside", "macros ../outside", "include link"])
def test_nothing_is_read_outside_the_root(project, directive):
    root = project({"a.md": f"\n<!-- derive {directive} -->"})
    (root.parent / "outside").write_text("private words")
    (root / "link").symlink_to(root.parent / "outside")
    (error,) = read_document(root / "a.md").errors
    assert error.line == 2
    assert "outside the project's root" in error.message


def test_an_input_outside_the_root_is_not_read(project):
    root = project({"a.tex": r"\input{../m}" + DISPLAY, "../m.tex": MACRO})
    document = read_document(root / "a.tex")
    assert [step.settled for step in document.steps] == ["open"]
    assert "outside the project's root" in document.errors[0].message


def test_includes_cannot_loop(project):
    root = project({"a.md": "<!-- derive include b -->\n$$1 = 1$$", "b": "include c", "c": "include ./b"})
    document = read_document(root / "a.md")
    assert "includes itself" in document.errors[0].message
    assert len(document.steps) == 1


@pytest.mark.parametrize(
    ("content", "cause"), [(bytes(range(256)) * 9, "binary"), (b"a" * (MAX_BYTES + 1), "5 MB")], ids=["binary", "large"]
)
def test_unreadable_files(project, content, cause):
    assert cause in read_document(project({"a.md": content}) / "a.md").errors[0].message


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp932"])
def test_encodings(project, encoding):
    text = "両辺を展開すると、次の式が成り立つことがわかります。\r\n$$2 + 2 = 4$$\r\n"
    assert verdicts(project({"a.md": text.encode(encoding)}) / "a.md") == ["proved"]


def test_walking(project):
    names = ["a.md", "b/c.TEX", "b/run.py", "drafts/d.md", "e.ipynb", ".cache/f.md", "_build/g.md"]
    root = project(dict.fromkeys(names, "") | {"derivations.toml": "exclude = ['drafts/', '*.ipynb']"})
    assert find_documents(root, load_settings(root)) == [root / "a.md", root / "b/c.TEX"]


def test_a_root_document_stands_for_its_chapters(project):
    root = project({"r.tex": r"\include{one}\input{missing}", "one.tex": r"\input{r}"})
    assert find_documents(root / "r.tex", load_settings(root)) == [root / "r.tex", root / "one.tex"]


@pytest.mark.parametrize(
    ("text", "cause"), [("exlude = []", "'exlude'"), ("paths = 3", "strings"), ("paths = [", "toml")]
)
def test_bad_settings(project, text, cause):
    with pytest.raises(SettingsError, match=cause):
        load_settings(project({"derivations.toml": text}))


def test_the_documented_settings(project):
    page = (Path(__file__).parents[2] / "docs/documents.md").read_text("utf-8")
    shown = re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1]
    settings = load_settings(project({"derivations.toml": shown, "checks/notes.md.derive": ""}))
    assert (settings.paths, settings.directives[0]) == (("chapters",), r"let \sigma > 0")


def test_what_a_root_defined_is_not_remembered_past_an_edit(project):
    chapters = {f"{name}.tex": DISPLAY for name in "abc"}
    root = project(chapters | {"r.tex": r"\documentclass{book}\input{m}\input{a}\input{b}\input{c}", "m.tex": MACRO})
    assert [verdicts(root / name) for name in chapters] == [["proved"]] * 3
    (root / "a.tex").write_text(r"\renewcommand{\twice}[1]{3 #1}" + DISPLAY)
    assert [verdicts(root / name) for name in reversed(chapters)] == [["refuted"]] * 3
    assert {root / "m.tex", root / "a.tex"} <= set(read_document(root / "c.tex").dependencies)


def test_a_file_on_the_search_path_is_a_dependency_before_it_is_there(project):
    root = project({"r.tex": r"\documentclass{book}\input{m}\begin{document}\input{a}", "a.tex": DISPLAY, "sty/x": ""})
    assert {root / "sty/m.tex", root / "sty"} <= set(read_document(root / "a.tex").dependencies)
    (root / "sty/m.tex").write_text(MACRO)
    assert verdicts(root / "a.tex") == ["proved"]

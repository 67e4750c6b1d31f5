"""Where the directives go: every other byte stays, and so does the rendered page."""

import json
import os
import re
import stat
import subprocess
from difflib import SequenceMatcher
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from derivations.annotating.needs import is_guessed

TEX = "s = (a + b)^2 = a^2 + 2ab + b^2"
NOTES = f"# Carrés\n\nOn a déjà vu, page précédente, que c'est général :\n\n$$\n{TEX}\n$$\n\nVoilà, c'était l'été."


def is_declared(author, name, **options):
    last = author.results(name, **options)[-1]
    return last.verdict == "proved" and not is_guessed(last)


def only_inserts(old, new):
    rest = iter(new)
    return len(new) > len(old) and all(byte in rest for byte in old)


def rendered(text):
    html = MarkdownIt("commonmark").enable("table").render(text)
    return re.sub(r"\s+", " ", re.sub(r"<!--.*?-->", "", html, flags=re.DOTALL)).strip().replace("> <", "><")


PAGES = {
    "apart": f"Then\n\n$$\n{TEX}\n$$\n",
    "first": f"$$ {TEX} $$",
    "in a paragraph": f"Then\n$$\n{TEX}\n$$\nas promised.\n",
    "after a hard break": f"Then  \n$$ {TEX} $$\n",
    "in a line": f"Then $$ {TEX} $$ holds.\n",
    "after a heading": f"# Squares\n$$ {TEX} $$\n",
    "in a quote": f"> Then\n>\n> $$\n> {TEX}\n> $$\n",
    "in a tight list": f"1. One\n2. Then\n   $$ {TEX} $$\n3. Three\n",
    "in a loose list": f"- One\n\n  $$ {TEX} $$\n\n- Two\n",
    "after a tag": f"<b>Then</b> we *have\n$$ {TEX} $$ this*.\n",
    "in a fence": f"Then\n```math\n{TEX}\n```\n",
    "an environment": f"Then\n\n\\begin{{align}}\n{TEX}\n\\end{{align}}\n",
}


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_the_rendered_page_stays_as_it_is(author, page):
    Path("notes.md").write_text(page)
    author.annotate("notes.md", "--write")
    assert is_declared(author, "notes.md")
    assert rendered(Path("notes.md").read_text()) == rendered(page)


@pytest.mark.parametrize(
    "page",
    [
        f"- $$ {TEX} $$\n",
        f"[^1]: $$ {TEX} $$\n",
        f"| a | b |\n| - | - |\n| 1 | $$ {TEX} $$ |\n",
        f"a   b\n--- ---------\n1   $$ {TEX} $$\n",
        f"[r]: page.html\n$$ {TEX} $$\n",
        f"\\begin{{theorem}}\nThen\n$$ {TEX} $$\n\\end{{theorem}}\n",
    ],
)
def test_a_comment_that_could_show_is_left_out(author, page):
    Path("notes.md").write_text(page)
    author.annotate("notes.md", "--write")
    assert Path("notes.md").read_text() == page


@pytest.mark.parametrize(
    ("name", "page", "wanted"),
    [
        (
            "a.tex",
            f"Then\n  \\[ {TEX} \\]\n",
            "Then\n  % derive local drafted\n  % derive let a, b \\in \\mathbb{R}\n  \\[",
        ),
        ("a.tex", f"Then \\[ {TEX} \\]\n", "Then % derive local drafted\n% derive let a, b \\in \\mathbb{R}\n\\["),
        ("a.mdx", f"Then\n\n$$\n{TEX}\n$$\n", "{/* derive\nlocal drafted\nlet a, b \\in \\mathbb{R}\n*/}\n\n$$"),
        ("a.md", f"Then\n\n(eq-a)=\n```{{math}}\n{TEX}\n```\n", "-->\n\n(eq-a)=\n```"),
        ("a.md", f"Then\n\n{{#eq .big}}\n$$\n{TEX}\n$$\n", "-->\n\n{#eq .big}\n$$"),
        ("a.md", f"> [!NOTE]\n> $$ {TEX} $$\n", "> [!NOTE]\n> <!-- derive\n> local"),
        ("a.tex", f"\\def\\twice#1{{#1 #1}} \\twice{{\\[ {TEX} \\]}} \\[ {TEX} \\]", "} % derive local"),
    ],
)
def test_each_format_has_its_comment(author, name, page, wanted):
    Path(name).write_text(page)
    author.annotate(name, "--write")
    assert wanted in Path(name).read_text() and is_declared(author, name)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be", "cp1252"])
def test_the_encoding_and_the_line_ends_are_kept(author, encoding, ending):
    old = ("\ufeff" * ("16" in encoding) + NOTES.replace("\n", ending)).encode(encoding)
    Path("notes.md").write_bytes(old)
    author.annotate("notes.md", "--write")
    comment = "<!-- derive\nlocal drafted\nlet a, b \\in \\mathbb{R}\n-->\n\n".replace("\n", ending).encode(
        encoding.removesuffix("-sig")
    )
    assert Path("notes.md").read_bytes().replace(comment, b"") == old
    assert is_declared(author, "notes.md")


@pytest.mark.parametrize("style", [{"indent": 1, "ensure_ascii": False}, {"separators": (",", ":")}])
@pytest.mark.parametrize("whole", [False, True])
def test_a_notebook_keeps_its_json(author, style, whole):
    source = NOTES if whole else NOTES.splitlines(keepends=True)
    code = {"cell_type": "code", "source": source, "outputs": [{"text": source}], "execution_count": 1e3}
    old = json.dumps({"cells": [code, {"cell_type": "markdown", "source": source}], "nbformat": 4}, **style)
    Path("a.ipynb").write_text(old, "utf-8")
    author.annotate("a.ipynb", "--write")
    new = Path("a.ipynb").read_text("utf-8")
    assert {change[0] for change in SequenceMatcher(None, old, new, autojunk=False).get_opcodes()} == {
        "equal",
        "insert",
    }
    assert new == json.dumps(json.loads(new), **style) and json.loads(new)["cells"][0] == code
    assert is_declared(author, "a.ipynb")


def test_by_default_it_prints_a_diff_that_git_applies(author):
    Path("notes.md").write_bytes(old := NOTES.replace("\n", "\r\n").encode())
    said = author.annotate("notes.md")
    assert Path("notes.md").read_bytes() == old and b"Drafted 2 directives for 1 file" in said.err
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=said.out, check=True)
    assert only_inserts(old, Path("notes.md").read_bytes()) and is_declared(author, "notes.md")


def test_side_files_leave_the_text_alone_and_are_added_to(author):
    Path("part").mkdir()
    Path("part/notes.md").write_text(text := f"- $$ {TEX} $$\n")
    author.annotate("part", "--side-files", "sides")
    side, folder = Path("sides/part/notes.md.derive"), Path("sides").resolve()
    assert side.read_text() == f"at 1 {TEX}\nlocal drafted\nlet a, b \\in \\mathbb{{R}}\n"
    assert Path("part/notes.md").read_text() == text and is_declared(author, "part", side_files=folder)
    Path("part/notes.md").write_text(text + "\n$$ t = c (c + 1) = c^2 + c \\label{eq:c} $$\n")
    for _ in range(2):
        author.annotate("part", "--side-files", "sides")
        assert side.read_text().endswith("{R}\n\nat eq:c\nlocal drafted\nlet c \\in \\mathbb{R}\n")


def test_the_side_folder_is_made_although_the_settings_name_it(author):
    Path("derivations.toml").write_text('side-files = "side/notes"\n')
    Path("notes.md").write_text("$$ s = (a + 1)^2 = a^2 + 2a + 1 $$\n")
    author.annotate("notes.md", "--side-files", "side/notes")
    assert r"let a \in" in Path("side/notes/notes.md.derive").read_text()
    assert not any(result.guesses for result in author.results("notes.md"))
    assert b"cannot be made" in author.annotate("notes.md", "--side-files", "notes.md/side", status=2).err


def test_a_link_and_the_permissions_stay(author):
    Path("real.md").write_text(NOTES, "utf-8")
    Path("real.md").chmod(0o640)
    Path("link.md").symlink_to("real.md")
    author.annotate("link.md", "--write")
    assert Path("link.md").is_symlink() and stat.S_IMODE(os.stat("real.md").st_mode) == 0o640
    assert is_declared(author, "real.md") and sorted(os.listdir()) == [".git", "link.md", "real.md"]


def test_a_write_that_fails_loses_nothing(author, monkeypatch):
    def full(*arguments):
        raise OSError(28, "No space left on device")

    Path("notes.md").write_text(NOTES, "utf-8")
    monkeypatch.setattr(Path, "replace", full)
    assert b"notes.md: error: it cannot be written: No space" in author.annotate("notes.md", "--write", status=2).err
    assert Path("notes.md").read_text("utf-8") == NOTES and sorted(os.listdir()) == [".git", "notes.md"]


def test_bad_input_is_named_and_the_rest_is_annotated(author):
    Path("notes.md").write_text(NOTES, "utf-8")
    Path("broken.ipynb").write_text("{")
    Path("proof.py").write_text("raise SystemExit(7)")
    errors = author.annotate("broken.ipynb", "missing.md", "notes.md", "--write", status=2).err
    assert b"a broken notebook" in errors and b"no such file" in errors and is_declared(author, "notes.md")
    assert b"proof.py is no document" in author.annotate("proof.py", status=2).err

"""What an editor is shown of unsaved text, through a real client."""

import subprocess

import pytest
from editor import COMMAND, Editor
from lsprotocol import types
from lsprotocol.types import DiagnosticSeverity as Severity

SQUARE = "$$ (a + b)^2 = (a + b)(a + b) = a^2 + 2ab + b^2 $$\n"
DECLARED = "<!-- derive let a, b \\in \\mathbb{R} -->\n"
TRUE = DECLARED + SQUARE
FALSE = TRUE.replace("+ 2ab", "- 2ab")
GRADIENT = r"""Let $A$ be a square matrix, and define
$$ f(\mathbf{x}) = \mathbf{x}^\top A \mathbf{x} . $$
Then
$$ \nabla f(\mathbf{x}) = 2 A \mathbf{x} . $$
"""
TWICE = "<!-- derive let x \\in \\mathbb{R} -->\n$$ \\twice{x} = x + x $$\n"


def summary(diagnostics):
    return [(each.range.start.line, each.severity, each.code) for each in diagnostics]


def macro(factor):
    return f"\\newcommand{{\\twice}}[1]{{{factor} #1}}\n"


def test_a_false_step_is_an_error_at_its_sign_until_it_is_corrected(editor):
    (editor.folder / "notes.md").write_text(TRUE)
    (error,) = editor.write("notes.md", FALSE)
    assert (error.severity, error.code, error.source) == (Severity.Error, "refuted", "derivations")
    assert (error.range.start, editor.covered("notes.md", error.range)) == (editor.at("notes.md", "|= a^2"), "=")
    assert "counterexample: a = " in error.message and "true if this − is a +" in error.message
    assert editor.write("notes.md", TRUE) == []


@pytest.mark.parametrize("name", ["notes.qmd", "notes.tex"])
def test_other_formats(editor, name):
    directive = "% derive let a, b \\in \\mathbb{R}\n" if name.endswith(".tex") else DECLARED
    (error,) = editor.write(name, directive + "\n\\begin{align}\n(a - b)^2\n  &\\leq 2ab\n\\end{align}\n", "")
    assert (error.range.start.line, editor.covered(name, error.range)) == (4, r"\leq")


def test_severities_follow_the_rules_of_check(editor):
    assert summary(editor.write("a.md", GRADIENT)) == [(3, Severity.Information, "conditional")]
    assert summary(editor.write("a.md", GRADIENT.replace("a square", "an arbitrary square"))) == [
        (3, Severity.Error, "suspect")
    ]
    assert editor.write("a.md", "$$ \\unheard{x} = 2 $$\n") == []
    assert editor.write("a.md", "<!-- derive wrong -->\n" + FALSE) == []
    (error,) = editor.write("a.md", "<!-- derive wrong -->\n" + TRUE)
    assert "marked `wrong`, but none of its steps is refuted" in error.message


def test_errors_of_the_document_stand_at_their_lines(editor):
    found = editor.write("a.md", "Text.\n\n<!-- derive\n  let x \\in\n-->\n" + FALSE + "\n```\n$$ 1 = 2 $$\n")
    assert summary(found) == [(3, Severity.Error, None), (8, Severity.Error, None), (6, Severity.Error, "refuted")]
    assert editor.covered("a.md", found[0].range) == "let x \\in"


def test_checked_steps_have_a_mark_after_their_signs(editor):
    editor.write("a.md", FALSE + "\n$$ \\unheard = 1 $$\n")
    assert [(hint.position, hint.label) for hint in editor.hints("a.md")] == [(editor.at("a.md", "^2 =| (a"), "✓")]
    before = editor.refreshes
    editor.write("a.md", "\n\n<!-- derive wrong 2 -->" + FALSE)
    assert [(hint.position.line, hint.label) for hint in editor.hints("a.md")] == [(3, "✓"), (3, "✗")]
    assert editor.refreshes > before
    assert editor.hints("a.md", types.Range(types.Position(0, 0), types.Position(2, 0))) == []


def test_marks_asked_for_at_once_are_those_of_the_new_text(editor):
    editor.write("a.md", TRUE)
    editor.send("a.md", "\n" + TRUE)
    assert [hint.position.line for hint in editor.hints("a.md")] == [2, 2]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_positions_are_in_the_negotiated_encoding(tmp_path, encoding):
    line = "𝔼 é 日本 \u2028 \x0c \x85 😀 $$ (a + b)^2 = (a + b)(a + b) = a^2 - 2ab + b^2 $$"
    with Editor(tmp_path, encoding=encoding) as editor:
        assert editor.offer.capabilities.position_encoding == encoding
        declared = DECLARED.strip()
        for text in (
            f"\ufeff{declared} {line}",
            *(end.join(["\u2029\x1c", declared, line, ""]) for end in ("\r\n", "\r")),
        ):
            (error,) = editor.write("é 😀.md", text)
            assert error.range == types.Range(editor.at("é 😀.md", "|= a^2 -"), editor.at("é 😀.md", "=| a^2 -"))
            assert [hint.position for hint in editor.hints("é 😀.md")] == [editor.at("é 😀.md", ")^2 =| (a")]
            assert "**symbol**  \n`b`" in editor.hover("é 😀.md", "- 2a|b")
            repair = next(iter(editor.actions("é 😀.md", "|= a^2 -").values()))
            assert editor.apply("é 😀.md", repair) == []
            assert editor.texts[editor.uri("é 😀.md")] == text.replace("- 2ab", "+ 2ab")


def test_half_of_a_surrogate_pair_is_one_unit(editor):
    (error,) = editor.write("a.md", "\ud83d $$ 1 = 2 $$")
    assert error.range.start == types.Position(0, 7)


def test_a_buffer_without_a_file_has_the_format_of_its_language(editor):
    assert summary(editor.write("untitled:One", FALSE)) == [(1, Severity.Error, "refuted")]
    assert len(editor.write("untitled:Two", "% $$ 1 = 3 $$\n\\[ 1 = 2 \\]", "latex")) == 1
    assert len(editor.write("no/such/folder/README", "$$ 1 = 2 $$")) == 1


def test_other_files_are_left_alone(editor):
    for name, language in ("model.py", "python"), ("macros.sty", "tex"), ("untitled:Three", "plaintext"):
        editor.send(name, "$$ 1 = 2 $$", language)
        editor.send(name, "$$ 1 = 3 $$")
        assert (editor.hints(name), editor.hover(name, "|="), editor.actions(name, "|=")) == ([], None, {})
        assert editor.uri(name) not in editor.published


def test_closing_a_document_clears_its_diagnostics(editor):
    assert editor.write("a.md", FALSE)
    editor.close("a.md")
    editor.until(lambda: editor.published[editor.uri("a.md")] == [])
    assert editor.hints("a.md") == []
    assert editor.write("a.md", FALSE)


def changed(editor, file, text, name, notice="save"):
    """The diagnostics of a document after another file is written."""
    (editor.folder / file).write_text(text)
    editor.stages[editor.uri(name)] = {}
    if notice == "save":
        editor.notify("textDocument/didSave", types.DidSaveTextDocumentParams(editor.document(file)))
    elif notice == "watch":
        events = [types.FileEvent(editor.uri(file), types.FileChangeType.Changed)]
        editor.notify("workspace/didChangeWatchedFiles", types.DidChangeWatchedFilesParams(events))
    return editor.settled(name)


@pytest.mark.parametrize("notice", ["save", "watch", "none"])
def test_a_change_to_the_macros_is_seen(editor, notice):
    (editor.folder / "derivations.toml").write_text('macros = "macros.tex"')
    (editor.folder / "macros.tex").write_text(macro(2))
    assert editor.write("a.md", TWICE) == []
    assert len(editor.hints("a.md")) == 1
    assert summary(changed(editor, "macros.tex", macro(3), "a.md", notice)) == [(1, Severity.Error, "refuted")]


def test_a_chapter_is_read_within_its_root(editor):
    root = "\\documentclass{book}\n%s\\begin{document}\\input{one}\\end{document}\n"
    (editor.folder / "main.tex").write_text(root % macro(3))
    (editor.folder / "one.tex").write_text("")
    assert len(editor.write("one.tex", "% derive let x > 0\n\\[ \\twice{x} = x + x \\]\n")) == 1
    assert changed(editor, "main.tex", root % macro(2), "one.tex") == []
    assert len(editor.hints("one.tex")) == 1


def test_a_side_file_applies_once_it_is_there_and_its_errors_point_at_it(editor):
    assert len(editor.write("a.md", FALSE)) == 1
    assert changed(editor, "a.md.derive", "at 1 (a + b)^2\nwrong\n", "a.md") == []
    error, _ = changed(editor, "a.md.derive", "\nat nowhere\nwrong\n", "a.md")
    location = error.related_information[0].location
    assert (error.range.start.line, location.uri, location.range.start.line) == (0, editor.uri("a.md.derive"), 1)


def test_broken_settings_are_an_error_until_they_are_mended(editor):
    (editor.folder / "derivations.toml").write_text("macros = [")
    (error,) = editor.write("a.md", FALSE)
    assert "derivations.toml" in error.message
    assert summary(changed(editor, "derivations.toml", "", "a.md")) == [(1, Severity.Error, "refuted")]
    assert changed(editor, "derivations.toml", 'exclude = "a.*"', "a.md") == []


def test_the_baseline_excuses_what_it_holds_and_nothing_else(editor):
    suspect = GRADIENT.replace("a square", "an arbitrary square")
    (editor.folder / "a.md").write_text(suspect + "\n$$ 1 + 1 = 2 $$\n")
    subprocess.run([*COMMAND, "check", "a.md", "--update-baseline"], cwd=editor.folder, check=True, capture_output=True)
    assert editor.write("a.md", "\n" + suspect + "\n$$ 1 + 1 = 2 $$\n") == []
    assert "**suspect, in the baseline**" in editor.hover("a.md", "|= 2 A")
    assert editor.write("a.md", suspect + "\n$$ 1 + 1 + 0 = 2 $$\n") == []
    assert summary(editor.write("a.md", suspect)) == [(0, Severity.Warning, "lost")]
    assert summary(editor.write("a.md", suspect.replace("= 2 A", "= 3 A")))[0] == (3, Severity.Error, "suspect")
    assert "is not JSON" in changed(editor, "derivations-baseline.json", "<<<<", "a.md")[0].message


def test_a_text_past_the_limit_is_an_error(editor):
    (error,) = editor.write("a.md", "x" * 5_000_001)
    assert "larger than the limit" in error.message


def test_options_and_a_client_without_capabilities(tmp_path):
    (tmp_path / "sides").mkdir()
    (tmp_path / "sides" / "a.md.derive").write_text("let A \\in \\mathbb{R}^{n \\times n} symmetric\n")
    with Editor(tmp_path, "--side-files", "sides", "--seed", "7", plain=True) as editor:
        editor.send("a.md", "$$ A^\\top = A $$\n")
        assert [hint.label for hint in editor.hints("a.md")] == ["✓"]
        assert editor.hover("a.md", "|=").startswith("proved\nstep 1: ")
        assert editor.refreshes == 0
        editor.write("b.md", GRADIENT.replace("\n", "\r\n"))
        assume = editor.actions("b.md", "|= 2 A")["Assume: A is symmetric"]
        assert assume.edit.changes and editor.apply("b.md", assume) == []
        assert "\n" not in editor.texts[editor.uri("b.md")].replace("\r\n", "")

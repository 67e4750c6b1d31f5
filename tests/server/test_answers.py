"""Hover, definitions and quick fixes, through a real client."""

import pytest
from lsprotocol import types
from markdown_it import MarkdownIt

NOTES = r"""# Notes

Let $A$ be a square matrix, let $\mathbf{x} \in \mathbb{R}^n$, and define
$$ f(\mathbf{x}) = \mathbf{x}^\top A \mathbf{x} . $$
Then
$$ \nabla f(\mathbf{x}) + \mathbf{y} = 2 A \mathbf{x} + \mathbf{y} . $$

<!-- derive
let u, v \in \mathbb{R}
assume u > 0
-->
$$
(u + v)^2 = (u + v)(u + v)
  = u^2 - 2uv
    + v^2
$$

$$ \unheard{u} = 3 $$
"""


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("|= (u + v)(", ["**proved**", "shown for all sizes and values"]),
        ("|= u^2", ["**refuted**", "counterexample: `u = ", "left side: ", "repair: `true if this − is a + (line 14,"]),
        ("|+ v^2", ["**refuted**"]),
        ("|= 2 A", ["**conditional**", "holds if: A is symmetric"]),
        (r"\un|heard", ["**open**", r"\unheard is not known", "`macros FILE`"]),
        ("2|uv", [r"directive on line 9: `let u, v \in \mathbb{R}`", "directive on line 10: `assume u > 0`"]),
        (r"\nabla |f", [r"defined on line 4: `f(\mathbf{x}) = \mathbf{x}^\top A \mathbf{x}`"]),
        (r"2 A \math|bf{x}", ["stated on line 3: `a vector of size n`"]),
        ("Let $|A$", ["stated on line 3: `a matrix"]),
        (r"+ |\mathbf{y} .", [r"read as: `\mathbf{y} is a vector of size n`"]),
    ],
)
def test_hover(editor, words, said):
    editor.send("a.md", NOTES)  # it need not have settled
    text = editor.hover("a.md", words)
    assert [part for part in said if part not in text] == [], text


def test_prose_has_no_hover(editor):
    editor.write("a.md", NOTES)
    assert editor.hover("a.md", "Th|en") is None
    beyond = types.HoverParams(editor.document("a.md"), types.Position(999, 999))
    assert editor.request("textDocument/hover", beyond) is None


def test_a_symbol_leads_to_the_line_that_holds_for_it(editor):
    def line(words):
        params = types.DefinitionParams(editor.document("a.md"), editor.at("a.md", words))
        found = editor.request("textDocument/definition", params)
        return found and found.range.start.line

    editor.write("a.md", NOTES + "\n<!-- derive let v \\in \\mathbb{R}^n -->\n$$ 2v = v + v $$\n")
    assert [line("2u|v"), line("2|v ="), line(r"\nabla |f"), line("|= 3")] == [8, 19, 3, None]


def test_a_macro_shows_the_symbol_that_it_stands_for(editor):
    text = "\\newcommand{\\vx}{\\mathbf{x}}\nLet $\\vx \\in \\mathbb{R}^d$. Then\n\\[ \\vx + \\vx = 2\\vx \\]\n"
    editor.write("a.tex", text)
    assert "stated on line 2: `a vector of size d`" in editor.hover("a.tex", r"2\v|x")


def test_the_text_of_a_document_stays_text(editor):
    reason = "``` ` [a](file:x) <img src=x> **b** \x1b ``"
    editor.write("a.tex", f"% derive trust {reason}\n\\[ x = 2 \\text{{ ![c](d) `e` }} \\]\n")
    (paragraph,) = (token for token in MarkdownIt().parse(editor.hover("a.tex", "|= 2")) if token.children)
    kinds = {child.type for child in paragraph.children}
    assert kinds == {"strong_open", "strong_close", "text", "hardbreak", "code_inline"}
    assert any(reason.replace("\x1b", r"\x1b") in child.content for child in paragraph.children)


def codes(diagnostics):
    return [each.code for each in diagnostics]


def test_the_repair_is_the_preferred_fix(editor):
    assert codes(editor.write("a.md", NOTES)) == ["conditional", "refuted"]
    actions = editor.actions("a.md", "|= u^2")
    assert list(actions) == [
        "Repair step 2: true if this − is a +",
        "Mark it false on purpose (wrong 2)",
        "Take it on trust (trust 2)",
    ]
    repair = next(iter(actions.values()))
    assert repair.is_preferred and codes(repair.diagnostics) == ["refuted"]
    assert codes(editor.apply("a.md", repair)) == ["conditional"]
    assert editor.texts[editor.uri("a.md")] == NOTES.replace("- 2uv", "+ 2uv")
    assert editor.actions("a.md", "|= u^2") == {}


@pytest.mark.parametrize("name", ["a.md", "a.tex"])
@pytest.mark.parametrize(
    ("title", "verdict"),
    [
        ("Mark it false on purpose (wrong)", "**refuted on purpose**"),
        ("Take it on trust (trust)", "**assumed**"),
        ("Mark the display as no claim (given)", "**given**"),
        ("Leave the display out (skip)", "None"),
    ],
)
def test_a_mark_settles_a_false_step(editor, name, title, verdict):
    assert editor.write(name, "We see that\n\\[ 2 + 2 = 7 \\]\n")
    assert editor.apply(name, editor.actions(name, "|= 7")[title]) == []
    assert str(editor.hover(name, "|= 7")).startswith(verdict)


def test_a_condition_is_assumed_by_directives_that_are_found_when_chosen(editor):
    editor.write("a.md", NOTES)
    action = editor.actions("a.md", "|= 2 A")["Assume: A is symmetric"]
    assert action.edit is None
    assert codes(editor.apply("a.md", action)) == ["refuted"]
    said = editor.hover("a.md", "|= 2 A")
    assert said.startswith("**proved**") and "read as" not in said


def test_declaring_the_symbols_of_a_suspect_step_refutes_it(editor):
    assert codes(editor.write("a.md", "Expanding gives\n\n$$ (a + b)^2 = a^2 + 3ab + b^2 $$\n")) == ["suspect"]
    action = editor.actions("a.md", "|= a^2")["Declare its symbols, as they were read"]
    assert codes(editor.apply("a.md", action)) == ["refuted"]


def test_directives_end_before_a_step_that_they_would_refute(editor):
    text = "Expanding gives\n\n$$ (a + b)^2 = a^2 + 3ab + b^2 $$\n\nAlso\n\n$$ \\sqrt{a^2 b^2} = a b $$\n"
    assert codes(editor.write("a.md", text)) == ["suspect", "conditional"]
    action = editor.actions("a.md", "|= a^2")["Declare its symbols, as they were read"]
    assert codes(editor.apply("a.md", action)) == ["refuted", "conditional"]


def test_directives_that_would_refute_a_step_of_the_same_display_are_not_inserted(editor):
    text = "Expanding gives\n\n$$\n(a + b)^2 = a^2 + 3ab + b^2 \\\\\n\\sqrt{a^2 b^2} = a b\n$$\n"
    assert codes(editor.write("a.md", text)) == ["suspect", "conditional"]
    action = editor.actions("a.md", "|= a^2")["Declare its symbols, as they were read"]
    assert editor.request("codeAction/resolve", action).edit is None
    assert "no directives were found" in editor.messages[0]


def test_a_fix_for_an_earlier_text_is_refused(editor):
    editor.write("a.md", NOTES)
    action = editor.actions("a.md", "|= 2 A")["Assume: A is symmetric"]
    editor.send("a.md", "\n" + NOTES)
    assert editor.request("codeAction/resolve", action).edit is None
    assert "the text has changed" in editor.messages[0]

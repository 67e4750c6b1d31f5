"""A repair is one edit of the author's text, after which its step passes."""

import json
import random
import re
from pathlib import Path

import pytest

from derivations.corrections import find_repair
from derivations.documents.contents import scan_text
from derivations.documents.read import Bookmarks
from derivations.running.fingerprints import fingerprint
from derivations.running.units import check_step

HERE = Path(__file__).parent
MACROS = r"""
\newcommand{\vx}{\mathbf{x}} \newcommand{\vy}{\mathbf{y}} \newcommand{\T}{^\top} \newcommand{\half}{\frac{1}{2}}
\newcommand{\norm}[1]{\left\lVert #1 \right\rVert} \newcommand{\gap}{(a - b)^2} \newcommand{\twice}[1]{(#1)(#1)}
"""
REALS = "<!-- derive let a, b, c \\in \\mathbb{R} -->\n\n"


def checked(text, suffix=".md"):
    """Each step's result, and its repair."""
    steps = (bookmarks := Bookmarks()).read(scan_text(text, suffix)).steps
    for step in steps:
        result = check_step(step, 0)
        yield result, find_repair(step, result, bookmarks, 0) if result.verdict in ("refuted", "suspect") else None


def applied(text, result, repair):
    """By its offsets from the sign, which must agree with its line and column."""

    def offset(line, column):
        return sum(len(each) + 1 for each in text.split("\n")[: line - 1]) + column - 1

    sign = offset(result.place.line, result.place.column)
    assert offset(*repair.position(result.place)) == sign + repair.start
    assert text[sign + repair.start : sign + repair.end] == repair.old
    return text[: sign + repair.start] + repair.new + text[sign + repair.end :]


def repaired(text, number=0, suffix=".md"):
    result, repair = list(checked(text, suffix))[number]
    assert repair, result
    after = applied(text, result, repair)
    assert list(checked(after, suffix))[number][0].verdict in ("proved", "tested")
    return after, repair


def examples():
    """In repairs.txt, ⟦ ⟧ marks what is edited; the new text and the message follow. Other steps have no repair."""
    for script in (HERE / "repairs.txt").read_text("utf-8").replace("RR", r"\mathbb{R}").split("=== ")[1:]:
        lines = script.splitlines()[1:]
        directives = [line for line in lines if line.startswith(("let ", "assume "))]
        head = MACROS + "".join(f"% derive {line}\n" for line in directives)
        yield from (pytest.param(head, line, id=line[:40]) for line in lines if line not in directives)


@pytest.mark.parametrize(("head", "line"), list(examples()))
def test_the_edit_and_its_words(head, line):
    marked, _, answer = line.partition(" => ")
    page = head + "\\[ {} \\]\n".replace("{}", re.sub("[⟦⟧]", "", marked))
    if not answer:
        ((result, repair),) = checked(page, ".tex")
        assert (result.verdict, repair) == ("refuted", None)
        return
    new, _, message = answer.partition(" | ")
    after, repair = repaired(page, suffix=".tex")
    assert after.removeprefix(head).split() == [r"\[", *re.sub("⟦.*⟧", lambda _: new, marked).split(), r"\]"]
    assert (repair.message, repair.old.strip()) == (message, re.search("⟦(.*)⟧", marked)[1])


def test_both_links_point_at_the_side_that_they_share():
    text = REALS + "$$ (a - b)(a + b) = a^2 + b^2 = a a - b b $$"
    assert repaired(text, 0)[0] == repaired(text, 1)[0] == text.replace("+ b^2", "- b^2")


def test_a_link_that_holds_is_not_broken():
    first = REALS + "$$ (a - b)^2 = a^2 + 2ab + b^2 = (a + b)(a + b) $$"
    assert repaired(first, 0)[0] == first.replace("(a - b)", "(a + b)")
    last = REALS + "$$ (a - b)^2 = a^2 - 2ab + b^2 = a^2 + b^2 + 2ab $$"
    assert repaired(last, 1)[0] == last.replace("+ 2ab", "- 2ab")


@pytest.mark.parametrize("before", ["", "Some words, 漢字 among them: "])
@pytest.mark.parametrize(
    "display",
    [
        "$$ a^2 + b^2\n  - ab + ba = (a - b)(a + b) + 0 = a^2 - b^2 $$",
        "$$\\begin{aligned}\n a^2 + b^2 \\\\\n  &= (a - b)(a + b) \\\\\n &= a^2 - b^2 \\end{aligned}$$",
        "$$ (a - b)(a + b) = a^2\n   + b^2 $$",
    ],
)
def test_an_edit_on_another_line_than_its_sign(before, display):
    text = REALS + before + display
    assert repaired(text)[0] == text.replace("+ b^2", "- b^2")


def test_the_marks_of_a_quotation_survive():
    text = REALS + "> $$\n> (a + b)^2 = a^2 + a\n> b + b^2\n> $$\n"
    for result, repair in checked(text):
        assert result.verdict == "refuted"
        assert not repair or applied(text, result, repair).count(">") == text.count(">")


def test_a_step_that_is_read_without_directives():
    text = (
        "Let $A$ be a matrix and $x$ a vector. Then\n\n$$ s = \\|Ax\\|^2 = (Ax)^\\top (Ax) = 2 x^\\top A^\\top A x $$"
    )
    assert list(checked(text))[2][0].verdict == "suspect"
    assert repaired(text, 2)[0] == text.replace("= 2 x", "= x")


def test_a_theorem_is_repaired_by_what_its_proof_arrives_at():
    text = (
        "\\begin{theorem} We have \\[ S = a^2 - 2ab + b^2 . \\] \\end{theorem}\n"
        "\\begin{proof} We have \\[ S = (a + b)^2 . \\] \\end{proof}\n"
    )
    assert repaired(text, 0, ".tex")[0] == text.replace("- 2ab", "+ 2ab")


def test_a_fingerprint_changes_with_the_offsets_and_not_with_the_words_around():
    def of(text):
        return fingerprint(Bookmarks().read(scan_text(REALS + text)).steps[0])

    plain = of("So $$ (a - b)(a + b) = a^2 + b^2 $$")
    assert of("And so,\nat last, $$ (a - b)(a + b) = a^2 + b^2 $$") == plain
    assert of("So $$ (a - b)(a + b) = a^2   + b^2 $$") != plain
    assert of("So $$ (a - b)(a + b) =\na^2 + b^2 $$") != plain


def test_every_repair_of_a_sample_of_false_cases_passes():
    files = sorted((HERE.parent / "cases").glob("other-fields-*.jsonl"))
    cases = [json.loads(line) for file in files for line in file.read_text("utf-8").splitlines()]
    count = 0
    for case in random.Random(0).sample([case for case in cases if case["wrong_step"]], 40):
        text = "<!-- derive\n" + "\n".join(case["context"]) + f"\n-->\n\n$$\n{case['tex']}\n$$\n"
        for number, (result, repair) in enumerate(checked(text)):
            if repair:
                after = Bookmarks().read(scan_text(applied(text, result, repair))).steps[number]
                assert check_step(after, 0).verdict in ("proved", "tested"), case["id"]
                count += 1
    assert count >= 10

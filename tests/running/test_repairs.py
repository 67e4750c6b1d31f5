"""A repair in each format, and through the cache."""

import json
from xml.etree.ElementTree import fromstring

import pytest
from rich.cells import cell_len

from derivations import corrections
from derivations.present import github, junit, terminal
from derivations.present import json as as_json
from derivations.running.run import Options, run

SLIP = "(a - b)(a + b) = a^2 + b^2"
WORDS = "true if this + is a −"
CACHED = Options(cache=True)


def test_each_format_says_it(project):
    outcome = run([project.notes(SLIP)])
    (step,) = json.loads(as_json.render(outcome))["steps"]
    assert step["repair"] == {"message": WORDS, "line": 5, "column": 24, "old": "+", "new": "-"}
    assert f"repair: {WORDS} (line 5, column 24)" in github.render(outcome)
    assert f"repair: {WORDS} (line 5, column 24)" in fromstring(junit.render(outcome)).findtext(".//failure")


@pytest.mark.parametrize(
    "display",
    [
        SLIP,
        "(a - b)(a + b) + 漢 = 漢 + a^2 + b^2",
        "(a - b)(a + b)" + " - 0" * 30 + " = a^2 + b^2" + " - 0" * 30,
        "\\begin{aligned} (a - b)(a + b) &= a^2 \\\\\n &\\quad + b^2 \\end{aligned}",
    ],
)
def test_the_caret_stands_under_the_place(project, display):
    notes = project.notes(display, directives=r"let a, b, 漢 \in \mathbb{R}")
    lines = terminal.render(run([notes])).splitlines()
    number = next(n for n, line in enumerate(lines) if line.endswith(f"^ {WORDS}"))
    shown = lines[number - 1]
    assert cell_len(shown[: shown.index("+ b^2")]) == lines[number].index("^")
    assert cell_len(shown) < 80


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"$$ {SLIP} $$", "$$ (a - b)(a + b) =\n  a^2   + b^2 $$"),
        ("So $$ a^2 + b^2\n = (a - b)(a + b) = a a - b b $$", "And so $$ a^2 + b^2\n = (a - b)(a + b) = a a - b b $$"),
        ("$$ (a - b)^2 = a^2 + 2ab + b^2 = (a + b)^2 $$", "$$ (a - b)^2 = a^2 + 2ab + b^2 = (b - a)^2 $$"),
    ],
)
def test_a_cached_run_gives_the_repair_of_a_cold_one(project, before, after):
    head = "<!-- derive let a, b \\in \\mathbb{R} -->\n\n"
    first = as_json.render(run([project.write("notes.md", head + before)], CACHED))
    again = as_json.render(run([project.write("notes.md", head + after)], CACHED))
    assert again == as_json.render(run(["notes.md"]))
    assert json.loads(again)["steps"][0]["repair"] != json.loads(first)["steps"][0]["repair"]


def test_a_false_step_that_only_moves_is_not_checked_again(project, checked):
    run([project.notes(SLIP)], CACHED)
    checked.clear()
    result = run([project.notes(project.TRUE, SLIP)], CACHED).results[1]
    assert len(checked) == 1
    assert result.repair.position(result.place) == (7, 24)


def test_a_fault_in_the_search_leaves_the_verdict(project, monkeypatch):
    monkeypatch.setattr(corrections, "find_repair", lambda *arguments: 1 / 0)
    (result,) = run([project.notes(SLIP)]).results
    assert (result.verdict, result.fault, result.repair) == ("refuted", False, None)


def test_a_run_gives_repairs_or_none_as_it_is_asked_whatever_the_cache_holds(project, checked):
    name = project.notes(project.TRUE, "(a - b)^2 = a^2 + 2ab + b^2")
    for wanted in (False, True, False, True):
        [_, false] = run([name], Options(cache=True, repairs=wanted)).results
        assert bool(false.repair) == wanted and not false.repair_due
    assert len(checked) == 3

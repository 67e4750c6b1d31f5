"""Every consumer of results knows `given` and `conditional`, and an `open` step with a counterexample."""

import json
import re
from typing import get_args
from xml.etree.ElementTree import fromstring

import pytest

from derivations import report
from derivations.lessons.sheets import BADGES, evidence, verdict_row
from derivations.present import github, junit, terminal
from derivations.present import json as json_format
from derivations.results import Place, Result, Verdict
from derivations.running.outcome import Comparison, judge
from derivations.stepper.terminal import STYLE

PLACE = Place("notes.md", 3)
CONDITIONAL = Result(PLACE, "A = A^T", "conditional", conditions=("A is symmetric", "n < 3"))
GIVEN = Result(PLACE, "Ax = b", "given")
DOUBTED = Result(PLACE, "a = b", "open", "as read, " + "it differs " * 40, counterexample={"a": 17})
HOLDS = "holds if: A is symmetric; n < 3"


@pytest.mark.parametrize(
    ("options", "status"),
    [({}, 0), ({"strict": True}, 1), ({"baseline": Comparison()}, 1), ({"baseline": Comparison(frozenset([0]))}, 0)],
)
def test_conditional_fails_as_open_does_and_given_never(options, status):
    assert [judge([result], **options).status for result in (CONDITIONAL, DOUBTED, GIVEN)] == [status, status, 0]


def test_terminal():
    assert terminal.render(judge([CONDITIONAL, GIVEN])) == (
        f"1 conditional, at notes.md:3: {HOLDS}\n{terminal.MORE}\nPassed: 2 steps (1 conditional, 1 given)\n"
    )
    assert terminal.render(judge([GIVEN])) == "Nothing decided: 1 step (1 given)\n"
    assert "--strict allows no conditional step" in terminal.render(judge([CONDITIONAL], strict=True))


def test_the_counterexample_of_an_open_step_waits_for_verbose():
    line, note, _ = terminal.render(judge([DOUBTED])).splitlines()
    assert len(line) < 160 and "17" not in line and "--verbose" in note
    assert "counterexample | a = 17" in terminal.render(judge([DOUBTED]), verbose=True)


def test_json():
    data = json.loads(json_format.render(judge([CONDITIONAL, GIVEN])))
    assert [step.get("conditions") for step in data["steps"]] == [["A is symmetric", "n < 3"], None]
    assert data["summary"]["conditional"] == data["summary"]["given"] == 1


@pytest.mark.parametrize(("strict", "tag", "level"), [(False, "skipped", "warning"), (True, "failure", "error")])
def test_junit_and_github(strict, tag, level):
    run = judge([CONDITIONAL, GIVEN], strict=strict)
    conditional, given = fromstring(junit.render(run)).iter("testcase")
    assert HOLDS in conditional.find(tag).text and not len(given)
    annotation, _ = github.render(run).splitlines()
    assert annotation.startswith(f"::{level} ") and HOLDS in annotation


def test_every_verdict_has_a_badge_a_colour_and_a_meaning(tmp_path):
    report.write(judge([CONDITIONAL, GIVEN, DOUBTED]), tmp_path)
    index, page = ((tmp_path / name).read_text("utf-8") for name in ("index.html", "notes-md.html"))
    words = re.sub(r"</?(?:m[a-z]+|wbr)\b[^>]*>", "", page)
    assert "<dt>Holds if</dt><dd><div>A is symmetric</div><div>n&lt;3</div>" in words and "a = 17" in words
    for verdict in get_args(Verdict):
        assert verdict in BADGES and verdict in dict(STYLE.style_rules)
        assert f".{verdict}" in index and f'class="verdict {verdict}"' in index.partition("verdicts mean")[2]


def test_lessons():
    assert [verdict_row(result).words for result in (CONDITIONAL, GIVEN)] == ["◐ conditional", "▹ given"]
    assert [(row.label, row.words) for row in evidence(CONDITIONAL)] == [("holds if", "A is symmetric"), ("", "n < 3")]

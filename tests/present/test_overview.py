import json

import pytest

from derivations.causes import CAUSES, cause_of
from derivations.documents.read import read_text
from derivations.present import json as json_format
from derivations.present import terminal
from derivations.running.outcome import judge
from derivations.running.units import check_step


def results(text, name="notes.md"):
    return [check_step(step, 0).located() for step in read_text(text, name=name).steps]


SHOWN = {
    "unstated-fact": r"Suppose $$ a = \int f(x) $$ Then $$ s = (a + b)^2 = b^2 + 7 $$",
    "maybe-given": "Hence $$ a + b = c d $$",
    "doubted": r"Then $$ s = f(x + y) + 1 = f(x) + f(y) + 1 $$",
    "unknown-command": r"Hence $$ a + b = \mystery{b} + a $$",
    "no-limit": r"Hence $$ s = \sin x + 1 \approx x + 1 $$",
    "unread-sign": r"Hence $$ a + b \lesssim a $$",
    "not-derived": "::: {#thm-a}\nWe have $$ S = a + b $$\n:::",
    "no-claim": r"Hence $$ a + b \in \mathcal{S} $$",
    "undeclared-law": r"Hence $$ s = \mathrm{KL}(a + 1 \| b) \ge 0 $$",
    "undeclared": "<!-- derive let n > 0 -->\n\nHence $$ s = \\sum_{i=1}^n i = n^2 $$",
    "unread-set": r"Hence $$ s = \sum_{i \in S} a_i = \sum_{i \in T} a_i $$",
    "dots": r"Hence $$ s = a + 7 + \dots + b^2 = a $$",
    "syntax": "Hence $$ 2 a + b = (a + a + b $$",
    "limit": "Hence $$ " + "(" * 50 + "a" + ")" * 50 + " + 1 = 1 + a $$",
    "no-sample": "<!-- derive\nlet a > 0\nassume a < 0\n-->\n\n$$ a + a = 2a $$",
    "unread-notation": r"Hence $$ s = \int f(x) = 2 \int f(x) $$",
    "undecided": r"<!-- derive let a > 0 --> $$ \int_0^\infty \sin(a x^3) x \, dx = 1 $$",
}


@pytest.mark.parametrize("cause", SHOWN)
def test_an_open_step_names_its_cause(cause):
    last = results(SHOWN[cause])[-1]
    assert (last.verdict, cause_of(last)) == ("open", cause), last.reason


def test_every_cause_that_a_text_can_have_is_shown():
    assert CAUSES.keys() - SHOWN.keys() == {"code", "timed-out", "fault"}


@pytest.fixture(scope="module")
def book():
    first = "".join(rf"Hence $$ a + {n} = \mystery{{a}} + a $$" + "\n\n" for n in range(40)) + "$$ 1 + 1 = 2 $$"
    second = "\n\n".join(
        [SHOWN["unread-sign"], SHOWN["syntax"], SHOWN["no-limit"], r"Hence $$ a + a = \other{a} + a $$"]
    )
    return judge([*results(first, "one.md"), *results(second, "two.md")])


def test_by_default_a_run_says_little_of_its_open_steps(book):
    lines = terminal.render(book).splitlines()
    assert lines[0] == r"40 open, first at one.md:1:16: the command \mystery is not known"
    assert lines[3] == "2 open, with 2 other causes" and len(lines) == 6


def test_the_summary_counts_by_file_and_gives_each_cause_a_remedy(book):
    text = terminal.render(book, summary=True)
    heading, *rows = (line.split() for line in text.splitlines()[:4])
    assert heading[:2] == ["claims", "checked"]
    assert [(row[0], row[1], row[-1]) for row in rows] == [
        ("41", "1", "one.md"),
        ("4", "0", "two.md"),
        ("45", "1", "all"),
    ]
    assert text.index(r"40 open: the command \mystery") < text.index(r"1 open: the command \other")
    assert "and 37 more" in text and text.count("to settle it") == 5


def test_json_gives_a_cause_to_open_steps_alone(book):
    data = json.loads(json_format.render(book, overview=True))
    assert all(("cause" in step) == (step["verdict"] == "open") for step in data["steps"])
    assert [(each["cause"], each["steps"]) for each in data["causes"][:1]] == [("unknown-command", 40)]
    assert [(each["file"], each["open"]) for each in data["files"]] == [("one.md", 40), ("two.md", 4)]
    assert "causes" not in json.loads(json_format.render(book))

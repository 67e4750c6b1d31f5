import json
import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from derivations.documents.files import Problem
from derivations.present import github, junit, terminal
from derivations.present import json as json_format
from derivations.results import Place, Result
from derivations.running.outcome import Comparison, Finding, judge

PROVED = Result(Place("notes.md", 3), "a = a", "proved", samples=20)
OPEN = Result(Place("notes.md", 5), "a = ?", "open", "cannot read ?", advice="skip unreadable")
REFUTED = Result(
    Place("notes.md", 7, step=2, column=4),
    "AB\n  = BA",
    "refuted",
    "the sides differ",
    counterexample={"n": 2, "A": [[0, "1/2"], [0, 0]]},
    values=("1", "2"),
    hint="one is the transpose of the other",
)
RUN = judge([PROVED, OPEN, REFUTED], [Problem("book.ipynb", "unknown directive", 2, cell=4)])

MARKUP = "\x1b[2J\x9b\x00\r\n::error::x\n##[error]y\u2028\u202e\ud800]]></failure>&%0A[red]"
MARKED_UP = judge(
    [
        Result(
            Place(MARKUP, 1, derivation=derivation),
            MARKUP,
            verdict,
            MARKUP,
            MARKUP,
            {MARKUP: MARKUP},
            (MARKUP, MARKUP),
            MARKUP,
            MARKUP,
            (MARKUP,),
            (MARKUP,) * (verdict == "conditional"),
            1,
            (MARKUP,),
            (MARKUP,),
            (MARKUP,),
        )
        for verdict in ("refuted", "open", "proved", "assumed", "conditional", "given")
        for derivation in (None, MARKUP)
    ],
    [Problem(MARKUP, MARKUP)],
    baseline=Comparison(frozenset(), findings=(Finding(MARKUP, "lost", MARKUP, (MARKUP,), True),)),
)


def test_text_reads_like_a_compiler_and_is_quiet_about_what_passes():
    assert terminal.render(RUN).splitlines() == [
        "notes.md:7:4: refuted: step 2: the sides differ",
        "            step | AB = BA",
        "  counterexample | n = 2",
        "                 | A = [[0, 1/2], [0, 0]]",
        "       left side | 1",
        "      right side | 2",
        "            hint | one is the transpose of the other",
        "",
        "book.ipynb:cell 4:2: error: unknown directive",
        "1 open, at notes.md:5: cannot read ?",
        terminal.MORE,
        "Failed: 1 of 3 steps fails (1 proved, 1 refuted, 1 open), and 1 error",
    ]


def test_text_gives_the_reading_the_advice_and_what_a_step_rests_on():
    suspect = replace(REFUTED, verdict="suspect", guesses=("A is square",), advice="let A > 0\nlet B > 0")
    resting = replace(PROVED, assumed=("a saddle point",), hypotheses=("a > 0",), lemmas=("jensen",))
    text = terminal.render(judge([suspect, resting]))
    assert "read as | A is square\n    to settle it | let A > 0\n                 | let B > 0\n" in text
    assert "1 resting on an assumed step, at notes.md:3: a saddle point\n" in text
    assert "hypotheses | a > 0\n          lemmas | jensen\n" in terminal.render(judge([resting]), verbose=True)


def test_text_gives_each_derivation_a_line_with_its_lemmas():
    place = Place("proof.py", 1, derivation="mine")
    results = [
        replace(PROVED, place=place, lemmas=("spectral", "gronwall")),
        replace(REFUTED, place=place, expected=True),
        replace(PROVED, place=place, verdict="tested", witness=True),
    ]
    assert terminal.render(judge(results)).splitlines()[:2] == [
        "ok    mine  1 proved, 1 refuted on purpose, 1 witness held",
        "        lemmas: gronwall, spectral",
    ]
    assert "\nFAIL  mine  1 open\n" in terminal.render(judge([replace(OPEN, place=place)]))


def test_json_is_strict_json_and_keeps_text_whole():
    infinite = replace(REFUTED, counterexample={"x": [float("inf"), 0]}, written=MARKUP)
    report = json.loads(json_format.render(judge([infinite])), parse_constant=pytest.fail)
    assert report["steps"][0]["counterexample"] == {"x": ["Infinity", 0]}
    assert report["steps"][0]["written"] == MARKUP
    assert (report["steps"][0]["fails"], report["summary"]["failed"], report["summary"]["status"]) == (True, 1, 1)


def test_github_annotates_the_line_and_puts_false_steps_first():
    refuted, error, left_open, summary = github.render(RUN).splitlines()
    assert error == "::error file=book.ipynb,title=error in cell 4%2C line 2::unknown directive"
    assert refuted.startswith("::error file=notes.md,line=7,col=4,title=refuted::step 2: the sides differ%0Astep: AB")
    assert left_open.startswith("::warning file=notes.md,line=5,title=open::")
    assert summary.startswith("Failed")


def test_github_escapes_properties_and_messages():
    result = Result(Place("a,b:c%.md", 1), "50% :: x", "refuted")
    expected = "::error file=a%2Cb%3Ac%25.md,line=1,title=refuted::step 1%0Astep: 50%25 :: x"
    assert github.render(judge([result])).splitlines()[0] == expected


def test_github_gets_the_ten_gravest_of_each_level_and_the_log_and_summary_get_all():
    def steps(result, first):
        return [replace(result, place=Place("notes.md", line)) for line in range(first, first + 12)]

    results = [*steps(OPEN, 100), *steps(replace(OPEN, timed_out=True), 200), *steps(REFUTED, 300)]
    run = judge(results, [Problem("b.md", "no such file")])
    log = github.render(run)
    assert re.findall(r"^::error .*?line=(\d+)", log, re.M) == [str(line) for line in range(300, 310)]
    assert log.count("::warning ") == 10
    assert "::notice title=derivations::15 more errors and 2 more warnings are in the log" in log
    for text in (log, github.job_summary(run)):
        assert {int(line) for line in re.findall(r"(?:line=|notes.md:)(\d+)", text)} == {r.place.line for r in results}
        assert "b.md: error: no such file" in text


def test_the_job_summary_fits_and_text_stays_text_in_it_and_in_the_log():
    markdown = replace(REFUTED, place=Place("# <b>.md", 1), written="```\n\n![x](y) <img> $x$ @someone | ~~~")
    run = judge([markdown, *MARKED_UP.results * 1500], MARKED_UP.errors)
    summary = github.job_summary(run)
    assert len(summary.encode()) < 2**20 and "The log has the other" in summary
    assert set(re.findall(r"<(\w+)", MarkdownIt().render(summary))) == {"h3", "p", "pre", "code"}
    log = github.render(run)
    assert len(re.findall(r"^\s*::", log, re.M)) == 21 and "##[" not in log


@pytest.mark.parametrize("verdicts", [[], ["open"], ["definition", "assumed"]])
def test_a_run_that_decides_nothing_does_not_say_passed(verdicts):
    results = [replace(PROVED, verdict=verdict) for verdict in verdicts]
    for module in (terminal, github):
        assert module.render(judge(results)).splitlines()[-1].startswith("Nothing decided: ")
        assert module.render(judge([*results, PROVED])).splitlines()[-1].startswith("Passed: ")


def test_junit_counts_agree_with_its_cases():
    root = ElementTree.fromstring(junit.render(judge([*RUN.results, PROVED], RUN.errors)).encode())
    assert root.attrib == {"name": "derivations", "tests": "5", "failures": "1", "errors": "1"}
    notes = root.find("testsuite")
    assert notes.attrib == {"name": "notes.md", "tests": "4", "failures": "1", "errors": "0", "skipped": "1"}
    assert len({case.get("name") for case in notes}) == 4
    assert "counterexample: n = 2" in notes.find("testcase/failure").text


@pytest.mark.parametrize("module", [terminal, github, junit])
def test_document_text_stays_text(module):
    text = module.render(MARKED_UP)
    assert text.replace("\n", "").isprintable()
    assert "##[" not in text
    commands = re.findall(r"^\s*::", text, re.MULTILINE)
    assert len(commands) == (8 if module is github else 0)
    if module is junit:
        assert "]]></failure>&" in ElementTree.fromstring(text.encode()).find(".//failure").text


def test_a_file_name_cannot_begin_a_workflow_command():
    text = terminal.render(judge([replace(REFUTED, place=Place(" ::error::x.md", 1))]))
    assert not text.lstrip().startswith("::")

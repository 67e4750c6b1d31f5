"""Ordinary edits pass, and every loss of coverage fails until the baseline is updated."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from msgspec.structs import replace

from derivations import report
from derivations.present import github, junit, terminal
from derivations.present import json as json_format
from derivations.results import Place, Result
from derivations.running.baseline.entries import UNCHECKED, entry_of
from derivations.running.baseline.file import DEFAULT_NAME, default, load
from derivations.running.outcome import UsageError
from derivations.running.run import Options, run

FILE = Path(DEFAULT_NAME)
USING = Options(baseline=FILE, cache=True)
UPDATING = replace(USING, update_baseline=True)

SQUARE, CUBE, SWAP = "(a + b)^2 = a^2 + 2ab + b^2", r"a \cdot a \cdot a = a^3", "ab = ba"
OTHER, OPEN = r"\frac{4b}{2} = 2b", r"a + b = \mystery{b}"
SUSPECT, FIXED = (f"(x + 2)^2 = (x + 2)(x + 2) = x^2 + {n}x + 4" for n in (2, 4))


def text(*parts):
    """A document of displays, and of other lines, which begin with "<" or "`"."""
    lines = (part if part[0] in "<`" else f"$${part}$$" for part in parts)
    return "<!-- derive let a, b \\in \\mathbb{R} -->\n\n" + "\n\n".join(lines) + "\n"


@pytest.fixture
def write(project):
    return lambda *parts, name="notes.md": project.write(name, text(*parts))


def accepted():
    return [(entry.file, entry.verdict) for entry in load(FILE).entries if entry.accepted]


def failing(*targets):
    """The kind, file and steps of each finding that fails."""
    outcome = run(targets, USING)
    found = [(finding.kind, finding.file, *finding.steps) for finding in outcome.failing_findings]
    assert outcome.status == bool(found) and not outcome.failures
    return found


def assert_an_update_accepts(*targets):
    assert run(targets, UPDATING).status == run(targets, USING).status == 0
    assert run(targets, USING).findings == ()


@pytest.mark.parametrize(
    "edited",
    [
        [OPEN.replace(" ", "  \n"), SWAP, "c := a + 1", CUBE, SQUARE],
        [SQUARE, OTHER, SWAP, "c := a + 1", OPEN],
        [OTHER, SWAP, SQUARE.replace(" ", ""), "c := a + 2", OPEN],
        [SQUARE, CUBE, OTHER, SWAP, "d := 2b", OPEN],
        ["(a + b)^2 = (a + b)(a + b) = a^2 + 2ab + b^2", CUBE, SWAP, OPEN],
        ["c := a^2 + 2ab + b^2", "(a + b)^2 = c", CUBE, SWAP, OPEN],
        [SQUARE, f"<!-- $${CUBE}$$ -->", OTHER, SWAP + " + 0", OPEN],
        [SQUARE, CUBE, SWAP],
    ],
)
def test_ordinary_edits_pass(write, edited):
    assert run([write(SQUARE, CUBE, SWAP, "c := a + 1", OPEN)], UPDATING).status == 0
    assert failing(write(*edited)) == []


@pytest.mark.parametrize(
    "in_its_place",
    [
        [],
        ["<!-- derive skip later -->", CUBE],
        ["<!-- derive skip later -->", CUBE, OTHER],
        [f"```\n$${CUBE}$$\n```", OTHER],
        [f"<!-- $${CUBE}$$ -->"],
        ["c := 2b"],
    ],
)
def test_a_step_that_is_no_longer_checked_fails(write, in_its_place):
    run([write(SQUARE, CUBE, SWAP)], UPDATING)
    assert failing(write(SQUARE, *in_its_place, SWAP)) == [("lost", "notes.md", CUBE)]
    assert_an_update_accepts("notes.md")


@pytest.mark.parametrize(
    ("edited", "verdict"),
    [
        (["<!-- derive trust it is known -->", SQUARE], "assumed"),
        (["c := a^2 + 2ab + b^2"], "definition"),
        (["c := a^2 + 2ab + b^2", OTHER], "definition"),
        ([SQUARE + r" \unknown"], "open"),
    ],
)
def test_a_checked_step_that_gets_a_weaker_verdict_fails_at_its_line(write, edited, verdict):
    run([write(SQUARE)], UPDATING)
    outcome = run([write(*edited)], USING)
    assert list(outcome.failures) == [0] and not outcome.failing_findings
    assert f"now `{verdict}`" in outcome.failures[0] and "--update-baseline" in outcome.failures[0]
    assert_an_update_accepts("notes.md")


def test_a_verdict_that_the_baseline_does_not_know_is_not_coverage():
    assert entry_of("notes.md", Result(Place("notes.md", 1), "a = b", "given")).verdict == UNCHECKED


def test_a_refuted_step_fails_once_and_is_never_recorded(project, write):
    run([write(SQUARE)], UPDATING)
    outcome = run([write(project.FALSE)], USING)
    assert (outcome.failures, outcome.findings) == ({0: ""}, ())
    assert run(["notes.md"], UPDATING).status == 1
    assert load(FILE).entries == []


def test_every_format_shows_a_loss(write):
    run([write(SQUARE, SWAP)], UPDATING)
    outcome = run([write(SQUARE)], USING)
    report.write(outcome, Path("site"))
    outputs = [module.render(outcome) for module in (terminal, github, junit, json_format)]
    for output in (*outputs, github.job_summary(outcome), Path("site/index.html").read_text("utf-8")):
        assert SWAP in output and "1 step is no longer checked" in output and "--update-baseline" in output
    assert outputs[0].endswith("Failed: 1 step (1 proved), and 1 checked step lost\n")
    assert outputs[1].startswith("::error file=notes.md,title=lost::")
    assert 'failures="1"' in outputs[2]
    assert json.loads(outputs[3])["summary"]["status"] == 1


@pytest.mark.parametrize(("broken", "fixed"), [(SUSPECT, FIXED), (SUSPECT, SWAP), (OPEN, "a + b = b + a")])
def test_an_entry_does_not_outlive_its_fix(write, broken, fixed):
    assert run([write(broken)], UPDATING).status == 0
    assert [finding[0] for finding in failing(write(fixed))] == ["stale"]
    assert_an_update_accepts("notes.md")
    assert run([write(broken)], USING).failures


def test_the_entry_of_a_deleted_open_step_is_only_reported(write):
    run([write(SWAP, OPEN)], UPDATING)
    outcome = run([write(SWAP)], USING)
    assert (outcome.status, [(each.kind, each.steps) for each in outcome.findings]) == (0, [("stale", (OPEN,))])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([r"x^2 + \f{x} = 7x"], [r"<p>$\newcommand{\f}[1]{2#1}$</p>", r"x^2 + \f{x} = 7x"]),
        *(
            [[before.replace("N", n), r"(x + 1)^2 = (x + 1)(x + 1) = x^2 + 1 + " + use] for n in "35"]
            for before, use in [(r"<p>$\newcommand{\f}{Nx}$</p>", r"\f"), ("<!-- derive define f(u) = Nu -->", "f(x)")]
        ),
    ],
)
def test_an_entry_excuses_only_the_failure_that_was_accepted(write, before, after):
    assert run([write(*before)], UPDATING).baselined
    assert failing(write(SWAP, "<p>More words.</p>", *before)) == []
    [why] = run([write(*after)], USING).failures.values()
    assert "another failure" in why


def test_an_accepted_step_may_get_better_but_not_worse():
    steps = [entry_of("a.md", Result(Place("a.md", 1), "a = b", each)) for each in ("suspect", "open", "refuted")]
    assert [steps[0].excuses(step) for step in steps] == [True, True, False]
    assert [steps[1].excuses(step) for step in steps] == [False, True, False]


def test_an_entry_excuses_one_step_of_one_file(write):
    run([write(OPEN)], UPDATING)
    assert list(run([write(OPEN, OPEN)], USING).failures) == [1]
    assert run([write(OPEN, name="other.md")], USING).status == 1


@pytest.fixture
def book(write):
    write(SQUARE, CUBE, OPEN, name="book/one.md")
    write(SWAP, name="book/two.md")


@pytest.mark.parametrize("target", [".", "text", "text/1.md"])
def test_a_renamed_file_keeps_its_entries_and_its_losses(book, write, target):
    run(["."], UPDATING)
    os.rename("book", "text")
    os.rename("text/one.md", "text/1.md")
    assert failing(target) == []
    write(SQUARE, OTHER, OPEN, name="text/1.md")
    assert failing(target) == []
    write(SQUARE, OPEN, name="text/1.md")
    assert failing(target) == [("lost", "book/one.md", CUBE)]


@pytest.mark.parametrize("destination", ["book/two.md", "book/new.md"])
def test_text_moves_between_files_whichever_are_checked(book, write, destination):
    run(["."], UPDATING)
    write(SQUARE, name="book/one.md")
    write(CUBE, OPEN, SWAP, name=destination)
    assert failing(".") == failing("book/one.md") == failing(destination) == []


def test_text_that_moves_in_does_not_hide_a_loss(book, write):
    run(["."], UPDATING)
    write(SQUARE, OPEN, name="book/one.md")
    write(CUBE, name="book/two.md")
    assert failing(".") == failing("book/two.md") == [("lost", "book/two.md", SWAP)]
    assert failing("book/one.md") == []


def test_a_run_of_some_files_neither_checks_nor_misses_the_others(book, checked):
    run(["."], UPDATING)
    checked.clear()
    outcome = run(["book/two.md"], Options(baseline=FILE))
    assert (outcome.status, outcome.findings, checked) == (0, (), [SWAP])


@pytest.mark.parametrize("targets", [["."], ["book"], []])
@pytest.mark.parametrize("change", ["deleted", "excluded", "hidden", "another suffix"])
def test_a_file_that_is_no_longer_checked_fails(project, book, targets, change):
    project.write("derivations.toml", "paths = ['book']")
    run(["."], UPDATING)
    if change == "excluded":
        project.write("derivations.toml", "paths = ['book']\nexclude = ['two.md']")
    else:
        os.rename("book/two.md", {"deleted": "../two.md", "hidden": "book/.two.md"}.get(change, "book/two.txt"))
    assert failing(*targets) == [("lost", "book/two.md", SWAP)]
    assert failing("book/one.md") == []
    assert_an_update_accepts(*targets)


def test_a_file_moved_out_of_the_folder_that_is_checked_fails(book):
    run(["book"], UPDATING)
    os.rename("book/two.md", "draft.md")
    assert failing("book") == [("lost", "book/two.md", SWAP)]


def test_narrower_paths_fail_but_a_file_that_was_never_in_them_does_not(project, book, write):
    project.write("derivations.toml", "paths = ['book']\nexclude = ['draft.md']")
    run([".", write(OTHER, name="README.md"), write("a = a", name="draft.md")], UPDATING)
    assert failing() == failing(".") == []
    project.write("derivations.toml", "paths = ['book/one.md']")
    assert failing() == [("lost", "book/two.md", SWAP)]


@pytest.mark.parametrize("recorded", [".", "main.tex"])
def test_a_chapter_that_is_no_longer_input_fails(project, recorded):
    project.write("one.tex", r"\[ 1 + 1 = 2 \]")
    project.write("main.tex", r"\input{one}")
    run([recorded], UPDATING)
    project.write("main.tex", r"% \input{one}")
    assert failing("main.tex") == [("lost", "one.tex", "1 + 1 = 2")]


def test_a_baseline_cannot_make_the_checker_run_or_read_a_file(project, write):
    project.write("code.py", "open('ran', 'w')")
    write(OPEN, name="../outside.md")
    rows = [{"file": file, "step": OPEN, "verdict": "open"} for file in ("code.py", "../outside.md")]
    files = {row["file"]: {"found_by": ["code.py", ".."]} for row in rows}
    FILE.write_text(json.dumps({"version": 2, "steps": rows, "files": files}))
    outcome = run([write(OPEN)], USING)
    assert list(outcome.failures) == [0] and not Path("ran").exists()
    assert len(list(project.cache.iterdir())) == 1


def test_an_update_keeps_the_files_that_it_did_not_read(write):
    run([write(OPEN, name=name) for name in ("d.md", "c.md", "b.md", "a.md")], UPDATING)
    Path("b.md").unlink()
    Path("c.md").write_bytes(bytes(range(256)) * 9)
    assert run([write(SQUARE, name="a.md"), "c.md"], UPDATING).status == 2
    assert accepted() == [("c.md", "open"), ("d.md", "open")]


def test_an_update_with_mistyped_paths_loses_nothing(project, book):
    project.write("derivations.toml", "paths = ['book']")
    run([], UPDATING)
    recorded = load(FILE).entries
    project.write("derivations.toml", "paths = ['boko']")
    assert run([], UPDATING).status == 2
    assert load(FILE).entries == recorded


def test_no_order_of_files_or_steps_changes_the_file(write):
    names = [write(SQUARE, OPEN, SWAP, name=name) for name in ("a.md", "b.md")]
    run(names, UPDATING)
    first = FILE.read_bytes()
    write(SWAP, SQUARE, OPEN, name="a.md")
    for targets in (names[::-1], ["."], ["b.md"]):
        run(targets, UPDATING)
        assert FILE.read_bytes() == first


def test_two_branches_that_add_to_one_file_merge(write):
    def recorded(name, *added):
        run([write(SQUARE, CUBE, SWAP, "b = b", *added)], UPDATING)
        return shutil.copy(FILE, name)

    versions = recorded("ours", OTHER), recorded("base"), recorded("theirs", "ab + 0 = ab")
    merged = subprocess.run(["git", "merge-file", "-p", *versions], capture_output=True, check=True).stdout
    assert merged == Path(recorded("both", OTHER, "ab + 0 = ab")).read_bytes()


def test_it_is_found_and_understood_from_a_subfolder(book, monkeypatch):
    assert default(Path.cwd()) is None
    run(["."], UPDATING)
    monkeypatch.chdir("book")
    options = Options(baseline=default(Path.cwd()))
    assert run(["./one.md"], options).baselined == {2}
    os.remove("two.md")
    assert [finding.file for finding in run(["."], options).failing_findings] == ["two.md"]


@pytest.fixture
def version_1(project):
    """A project with the baseline that release 0.1.0 wrote for it."""
    shutil.copytree(Path(__file__).with_name("version-1"), ".", dirs_exist_ok=True)
    assert json.loads(FILE.read_bytes())["version"] == 1


def test_version_1_holds_all_that_it_held_and_is_left_as_it_is(version_1):
    written = FILE.read_bytes()
    outcome = run(["."], USING)
    assert (outcome.status, len(outcome.baselined), FILE.read_bytes()) == (0, 4, written)
    assert [finding.kind for finding in outcome.findings] == ["unrecorded"]


def test_version_1_reports_the_entries_that_it_no_longer_needs(version_1, write):
    outcome = run([write(FIXED)], USING)
    assert (outcome.status, outcome.findings[0].kind, len(outcome.findings[0].steps)) == (0, "stale", 3)


def test_an_update_migrates_version_1_and_keeps_the_files_that_it_did_not_read(version_1, write):
    before = sorted(accepted())
    run(["notes.md"], UPDATING)
    assert (json.loads(FILE.read_bytes())["version"], sorted(accepted())) == (2, before)
    assert len(run(["."], USING).baselined) == 4
    Path("notes.md").write_text(Path("notes.md").read_text().replace("$$(x + 1)^2 = x^2 + 2x + 1$$", ""))
    assert failing(".") == [("lost", "notes.md", "(x + 1)^2 = x^2 + 2x + 1")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "--update-baseline writes one"),
        ("<<<<<<< HEAD", "not JSON.*merge conflict"),
        ("[]", "not a baseline"),
        ('{"version": 3, "steps": []}', "version 3"),
        ('{"version": 2, "steps": [], "files": {"a.md": {"checked": [1]}}}', r"not a baseline.*checked\[0\]"),
        (
            '{"version": 1, "steps": [{"file": "notes.md", "step": "a = b", "verdict": "refuted"}]}',
            "only suspect, open",
        ),
        (r'{"version": 1, "steps": [{"file": "a\u0000", "step": "a = b", "verdict": "open"}]}', "not a baseline"),
        ('{"version": 2, "steps": [], "files": {"": {"checked": ["a = a"]}}}', "not a baseline"),
    ],
)
def test_a_bad_baseline_is_refused_with_its_cause(write, content, cause):
    if content:
        FILE.write_text(content)
    with pytest.raises(UsageError, match=cause):
        run([write(SQUARE)], USING)

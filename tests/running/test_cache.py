"""A stale verdict is a wrong verdict: each test changes one thing that a verdict depends on."""

import os
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from derivations import checker
from derivations.results import Place
from derivations.running import cache
from derivations.running.fingerprints import fingerprint
from derivations.running.run import Options, run
from derivations.steps import Reading, Step
from derivations.terms import Name, Relation, Use

CACHED = Options(cache=True)


def verdicts(*names, options=CACHED):
    return [result.verdict for result in run(names, options).results]


def test_an_unchanged_file_gives_the_same_run_without_a_check(project, checked):
    name = project.notes(project.TRUE, project.FALSE, project.OPEN)
    assert run([name], CACHED) == run([name], CACHED)
    assert len(checked) == 3


def test_an_edit_rechecks_only_what_changed_and_moved_steps_get_their_new_places(project, checked):
    run([project.notes(project.TRUE, project.FALSE)], CACHED)
    checked.clear()
    edited = run([project.notes("ab = ba", project.FALSE, project.TRUE)], CACHED)
    assert checked == ["ab = ba"]
    assert edited == run(["notes.md"])


@pytest.mark.parametrize("unrelated", ["let c > 1", "let c > 1\nassume c < 0"])
def test_hypotheses_on_other_names_neither_matter_nor_cause_a_recheck(project, checked, unrelated):
    run([project.notes("|a| = a", directives="let a > 0")], CACHED)
    edited = run([project.notes("|a| = a", directives=f"{unrelated}\nlet a > 0")], CACHED)
    assert len(checked) == 1
    assert edited.results == run(["notes.md"]).results


def test_a_changed_term_of_the_same_length_and_time(project):
    assert verdicts(project.notes("a + a = 2a")) == ["proved"]
    times = os.stat("notes.md")
    project.notes("a - a = 2a")
    os.utime("notes.md", ns=(times.st_atime_ns, times.st_mtime_ns))
    assert verdicts("notes.md") == ["refuted"]


@pytest.mark.parametrize(
    ("display", "before", "after"),
    [
        ("|a| = a", "let a > 0", "let a < 0"),
        ("ab = ba", r"let a, b \in \mathbb{R}", r"let a, b \in \mathbb{R}^{n \times n}"),
        ("b = 2a", "let a > 0\ndefine b = a + a", "let a > 0\ndefine b = a + 1"),
        ("a = b", "let a, b > 0\nassume a = b", "let a, b > 0\nassume a = 2b"),
        ("a = 2a", "let a > 0\nwrong on purpose", "let a > 0"),
    ],
)
@pytest.mark.parametrize("home", ["notes.md", "context.txt", "derivations.toml"])
def test_a_changed_context_wherever_it_is_kept(project, display, before, after, home):
    statuses = []
    for directives in (before, after):
        if home == "notes.md":
            project.notes(display, directives=directives)
        else:
            project.notes(display, directives="include context.txt" if home == "context.txt" else "")
            project.write(home, directives if home == "context.txt" else f"directives = '''{directives}'''")
        statuses.append(run(["notes.md"], CACHED).status)
    assert statuses == [0, 1]


def test_a_macro_file_that_appears_changes_and_goes(project):
    project.write("paper.tex", "% derive let a > 0\n\\input{macros}\n\\[ a + a = \\twice{a} \\]\n")
    seen = verdicts("paper.tex")
    for factor in "23":
        project.write("macros.tex", rf"\newcommand{{\twice}}[1]{{{factor} #1}}")
        seen += verdicts("paper.tex")
    os.remove("macros.tex")
    assert [*seen, *verdicts("paper.tex")] == ["open", "proved", "refuted", "open"]


def test_a_root_document_that_appears_in_the_folder(project):
    project.write("part.tex", "% derive let a > 0\n\\[ a + a = \\twice{a} \\]\n")
    assert verdicts("part.tex") == ["open"]
    project.write("book.tex", r"\documentclass{book}\newcommand{\twice}[1]{3 #1}\begin{document}\input{part}")
    assert verdicts("part.tex") == ["refuted"]


def test_another_seed(project, checked):
    for seed in (0, 1, 0, 1):
        run([project.notes(project.TRUE)], replace(CACHED, seed=seed))
    assert len(checked) == 2


@pytest.mark.parametrize("change", ["source/kernel/rules.py", "libraries/numpy-9.0.dist-info/METADATA"])
def test_another_checker_or_library(project, checked, monkeypatch, change):
    monkeypatch.setattr(cache, "PACKAGES", [Path("source")])
    monkeypatch.setattr(cache, "environment", cache.environment.__wrapped__)
    project.write("source/kernel/rules.py", "old")
    monkeypatch.syspath_prepend(Path("libraries").absolute())
    for _ in range(2):
        run([project.notes(project.TRUE)], CACHED)
    project.write(change, "new")
    run(["notes.md"], CACHED)
    assert len(checked) == 2


def test_a_module_that_a_python_derivation_imports_through_another(project, checked, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", False)
    project.write("outer.py", "from inner import FACTOR")
    project.write("inner.py", "FACTOR = 2")
    name = project.proof(head="from outer import FACTOR", right="FACTOR * x")
    assert verdicts(name) == verdicts(name) == ["proved"]
    assert len(checked) == 1
    project.write("inner.py", "FACTOR = 3")
    assert verdicts(name) == ["refuted"]


def test_a_module_that_a_witness_imports_as_it_runs(project):
    witness = (
        "    @d.witness('It holds', examples=1)\n    def _(w):\n        import late\n        w.require(late.OK, 'no')"
    )
    name = project.proof(witness)
    project.write("late.py", "OK = 1")
    assert verdicts(name) == ["proved", "tested"]
    project.write("late.py", "OK = 0")
    assert verdicts(name) == ["proved", "refuted"]


def test_two_python_files_each_get_their_own_module_of_one_name(project):
    for factor in "23":
        project.write(f"{factor}/helper.py", f"FACTOR = {factor}")
        project.proof(name=f"{factor}/proof.py", head="from helper import FACTOR", right="FACTOR * x")
    assert verdicts("2/proof.py", "3/proof.py") == ["proved", "refuted"]


def test_names_that_look_alike_are_told_apart():
    def step(left, right, line=1):
        return Step(Place("notes.md", line), "x = x", (Reading(Relation(Use(left), "=", Use(right))),))

    x, y = Name("x"), Name("x")
    assert fingerprint(step(x, x)) == fingerprint(step(y, y, line=2)) != fingerprint(step(x, y))


def test_a_file_saved_during_its_check_is_not_kept(project, monkeypatch):
    check = checker.check

    def saving(step, seed, **options):
        project.notes(project.FALSE)
        return check(step, seed)

    with monkeypatch.context() as patch:
        patch.setattr(checker, "check", saving)
        assert verdicts(project.notes(project.TRUE)) == ["proved"]
    assert not project.cache.exists()


def test_a_fault_is_not_kept(project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(checker, "check", lambda step, seed, **options: 1 / 0)
        [result] = run([project.notes(project.TRUE)], CACHED).results
    assert (result.verdict, result.fault) == ("open", True)
    assert "the checker is at fault: ZeroDivisionError" in result.reason
    assert verdicts("notes.md") == ["proved"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-9],
        lambda data: data[::-1],
        lambda data: data.replace(b"refuted", b"proved"),
    ],
)
def test_a_damaged_entry_is_ignored(project, damage):
    first = run([project.notes(project.FALSE)], CACHED)
    [entry] = project.cache.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert run(["notes.md"], CACHED) == first


def test_a_cache_that_cannot_be_written_changes_nothing(project):
    first = run([project.notes(project.FALSE)], CACHED)
    [entry] = project.cache.iterdir()
    entry.unlink()
    entry.mkdir()
    assert run(["notes.md"], CACHED) == first
    assert list(project.cache.iterdir()) == [entry]
    shutil.rmtree(project.cache)
    project.cache.write_text("a file in the folder's place")
    assert run(["notes.md"], CACHED) == first


def test_old_entries_are_dropped_and_other_files_left(project):
    for name in ("old.results", "other.txt"):
        os.utime(project.write(project.cache / name, ""), (0, 0))
    run([project.notes(project.TRUE)], CACHED)
    assert not (project.cache / "old.results").exists()
    assert (project.cache / "other.txt").exists()


def test_two_runs_at_once_agree_and_a_third_imports_nothing_heavy(project):
    name = project.notes(project.TRUE, project.FALSE)
    both = [project.start("check", name) for _ in range(2)]
    first, second = (process.communicate()[0] for process in both)
    third = project.command("check", name, program=("-X", "importtime", "-m", "derivations"))
    assert first == second == third.stdout
    assert "refuted" in first
    imported = {line.rpartition("|")[2].strip() for line in third.stderr.splitlines()}
    assert "derivations.running.cache" in imported
    assert imported.isdisjoint({"sympy", "numpy", "mpmath", "markdown_it", "rich", "multiprocessing"})
    assert sorted(os.listdir()) == [".git", name]

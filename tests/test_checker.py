"""How the two engines' answers become a verdict, and the examples in the page on verdicts."""

import re
from pathlib import Path

import pytest
from msgspec.structs import replace

from derivations import checker, judging
from derivations.documents.read import read_text
from derivations.falsify import Failed
from derivations.kernel.sequent import Proof
from derivations.repairs import SLIPS
from derivations.results import Place
from derivations.steps import Doubt, Reading, Step
from derivations.terms import Hypothesis
from derivations.terms.build import equal, variable

PAGE = (Path(__file__).parents[1] / "docs" / "verdicts.md").read_text("utf-8")
x, y = variable("x"), variable("y")
TRUE, FALSE = equal((x + y) ** 2, x**2 + 2 * x * y + y**2), equal((x + y) ** 2, x**2 + y**2)


def result(*readings, **options):
    return checker.check(Step(Place("notes.md", 1), "", readings, **options))


@pytest.mark.parametrize(
    ("verdict", "example"), re.findall(r"^## `(\w+)`.*?^```markdown\n(.*?)^```", PAGE, re.S | re.M)
)
def test_each_example_gets_the_verdict_of_its_section(verdict, example):
    assert checker.check(read_text(example).steps[-1]).verdict == verdict


def test_a_proof_beside_a_counterexample_is_a_fault(monkeypatch):
    monkeypatch.setattr(checker.search, "prove", lambda *_, **__: Proof())
    found = result(Reading(FALSE))
    assert (found.verdict, found.fault) == ("open", True)


def test_without_a_proof_a_step_is_only_tested(monkeypatch):
    monkeypatch.setattr(checker.search, "prove", lambda *_, **__: None)
    found = result(Reading(TRUE))
    assert found.verdict == "tested" and found.samples > 0


def test_contradictory_hypotheses_prove_nothing():
    assert result(Reading(FALSE, (Hypothesis("a", x > 1), Hypothesis("b", x < 0)))).verdict == "open"


def test_a_step_is_false_only_if_every_reading_is():
    guessed = ("x is a scalar",)
    assert result(Reading(FALSE), Reading(TRUE, (), guessed)).guesses == guessed
    assert result(Reading(FALSE), Reading(FALSE, (), guessed)).verdict == "refuted"
    assert result(Reading(FALSE, (), guessed)).verdict == "suspect"
    assert result(Reading(FALSE, (), guessed), doubts=(Doubt("it may be a condition", SLIPS),)).verdict == "open"


def test_what_rests_on_trust_says_so():
    found = result(Reading(FALSE, (Hypothesis("earlier", equal(x * y, 0), trust="from the appendix"),)))
    assert (found.verdict, found.assumed) == ("proved", ("from the appendix",))


def test_a_guessed_reading_is_explained_and_cross_checked_before_it_is_suspected(monkeypatch):
    guessed = [Reading(claim, (), ("x is a scalar",)) for claim in (equal(x, y), FALSE)]
    found = result(*guessed)
    assert found.verdict == "suspect" and "2xy" in found.hint and found.counterexample == {"x": 1, "y": 1}
    monkeypatch.setattr(checker.search, "prove", lambda claim, *_, **__: Proof() if claim == FALSE else None)
    assert result(*guessed).fault


@pytest.mark.parametrize("doubts", [(), (Doubt("it may be a condition", SLIPS),)])
def test_what_only_seems_false_at_a_glance_is_never_reported(monkeypatch, doubts):
    monkeypatch.setattr(judging, "glance", lambda *_: Failed())
    z = variable("z")  # a new name, so that no outcome is remembered for it
    assert result(Reading(equal(z + z, 2 * z), (), ("z is a scalar",)), doubts=doubts).verdict == "proved"


def test_an_open_step_that_fails_as_read_has_a_confirmed_counterexample():
    found = result(Reading(FALSE, (), ("x is a scalar",)), doubts=(Doubt("it may be a condition", SLIPS),))
    assert found.reason == "as read, it fails on a counterexample, but it may be a condition"
    assert found.counterexample.keys() == {"x", "y"}


def test_a_reading_that_cannot_improve_on_an_assumed_verdict_is_left_out(monkeypatch):
    lean, asked, prove = Step(Place("", 0), "", (Reading(FALSE),), origin="line 1"), [], checker.search.prove
    monkeypatch.setattr(checker.search, "prove", lambda claim, *a, **k: asked.append(claim) or prove(claim, *a, **k))
    leaning = [Reading(claim, (), ("x is a scalar",), leans_on=(lean,)) for claim in (TRUE, equal(x + y, y + x))]
    assert result(*leaning).verdict == "assumed" and asked == [TRUE]
    assert result(*leaning, replace(leaning[1], leans_on=())).verdict == "proved"


@pytest.mark.parametrize(
    ("directives", "tex"),
    [
        (r"let a > 0; let b \in \mathbb{R}", r"\min_x (a x^2 + b x) < -b^2 / (4a)"),
        (r"let a \in \mathbb{R}", r"\arg\min_x (x^2 - 1)^2 = \arg\min_x (x - 1)^2"),
        (r"let z \in \mathbb{C}", r"\min_z |z - i| \ge 1"),
        (r"let f : [0, 1] \to \mathbb{R} convex", r"f(1) - \min_x f(x) \ge f(1) - f(2)"),
    ],
)
def test_a_false_optimum_that_the_numerics_cannot_refute_does_not_pass(directives, tex):
    lines = directives.replace("; ", "\n")
    [step] = read_text(f"<!-- derive\n{lines}\n-->\n\n$$ {tex} $$\n").steps
    assert checker.check(step).verdict == "open"

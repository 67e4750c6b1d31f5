"""What rests on what, witnesses, and an author's own file."""

import json
import re
import sys
from pathlib import Path

import pytest

from derivations.proofs import derivation
from derivations.proofs.load import LoadError, load_file
from derivations.proofs.run import check_derivation, check_steps, steps_of
from derivations.running.outcome import judge
from derivations.terms import Apply, Expectation
from derivations.terms.build import equal, exp

MANUAL = Path(__file__).parents[2] / "docs" / "writing-derivations.md"


def check(write, **options):
    return check_derivation(derivation(**options)(write))


def verdicts(results):
    return [result.verdict for result in results]


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def load(source):
        (tmp_path / "my_proofs.py").write_text(source, encoding="utf-8")
        return load_file(tmp_path / "my_proofs.py")

    return load


@pytest.fixture
def example():
    return re.search(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1]


def test_the_manuals_example(load, example):
    (found,) = load(example)
    results = check_derivation(found)
    assert verdicts(results) == ["definition", "proved", "proved", "proved", "tested"]
    lines = example.splitlines()
    assert all(result.because in lines[result.place.line - 1] for result in results)
    assert results[2].place.display == results[3].place.display != results[1].place.display
    assert "normal-equations" in results[1].hypotheses
    assert verdicts(check_steps(found, without={"normal-equations"}))[1:3] == ["refuted", "refuted"]


def test_a_step_sees_only_what_it_cites(load, example):
    (found,) = load(example.replace('cancel", by=normal', 'cancel"'))
    assert verdicts(check_steps(found)) == ["definition", "proved", "refuted", "proved"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\ndef f(:\n", r"my_proofs.py:2: "),
        ("import os\nimport not_a_module\n", r"my_proofs.py:2: ModuleNotFoundError"),
        ("raise SystemExit(3)", r"my_proofs.py:1: SystemExit"),
        ("x = 1", "no function here is marked"),
        ("from derivations.catalogue.kernel_trick import kernel_trick", "no function here is marked"),
        ("HEAD    d.vector('u', 2) + d.vector('v', 3)", r"my_proofs.py:4: ShapeError: cannot add"),
        ("HEAD    d.show(d.real('x') == 1, 'oops')", r"my_proofs.py:4: .*equal\(a, b\)"),
        ("HEAD    d.show(d.real('x') > 1, 'oops', by=[d.real('y') > 0])", r"my_proofs.py:4: .*cites facts"),
    ],
)
def test_a_broken_file_names_its_line_and_cause(load, source, message):
    with pytest.raises(LoadError, match=message):
        load(source.replace("HEAD", "from derivations.proofs import derivation\n@derivation()\ndef f(d):\n"))


def test_a_tested_step_never_supports_a_proved_one():
    def write(d):
        x = d.real("x")
        hard = Apply("erf", (Apply("sin", (x,)),))
        numeric = d.show(hard < 0.85, "erf(1) is 0.843")
        d.show(2 * hard < 1.7, "double it", by=numeric)

    first, second = check(write)
    assert (first.verdict, second.verdict) == ("tested", "tested")
    assert "step 1, which is only tested" in second.reason


def test_what_rests_on_a_refuted_step_is_open_even_in_another_derivation():
    @derivation()
    def wrong(d):
        x = d.real("x")
        return x, d.show(x > 0, "wishful")

    def write(d):
        x, positive = d.cite(wrong)
        d.show(x + 1 > 0, "add one", by=positive)

    (result,) = check(write)
    assert (result.verdict, result.lemmas) == ("open", ("wrong",))
    assert "step 1 of wrong, which is refuted" in result.reason


def test_hypotheses_that_contradict_each_other_prove_nothing():
    def write(d):
        x = d.real("x")
        chain = d.calc(x).gt(0, "one", by=d.assume("above", x > 1)).gt(x, "the other", by=d.assume("below", x < -1))
        d.conclude(chain, "absurd")

    results = check(write)
    assert verdicts(results) == ["proved", "proved", "open"]
    assert "contradict each other: below, above" in results[-1].reason


def test_an_empty_derivation_does_not_pass():
    assert verdicts(check(lambda d: None)) == ["open"]


def test_what_rests_on_trust_says_so():
    def write(d):
        x = d.real("x")
        d.show(x > 0, "weaken", by=d.show(x > 1, "weaken", by=d.trust(x > 2, "the paper says so")))

    results = check(write)
    assert verdicts(results) == ["assumed", "proved", "proved"]
    assert results[-1].assumed == ("the paper says so",)


def test_a_kernel_lemma_must_be_cited():
    def mgf(by):
        return lambda d: d.show(equal(Expectation(exp(2 * d.random("x", 1, "normal", 0, 1))), exp(2)), "MGF", by=by)

    assert verdicts(check(mgf(()))) == ["tested"]
    (cited,) = check(mgf("gaussian-mgf"))
    assert (cited.verdict, cited.lemmas) == ("proved", ("gaussian-mgf",))
    (unknown,) = check(mgf("magic"))
    assert unknown.verdict == "open"
    assert "no lemma 'magic'" in unknown.reason


@pytest.mark.parametrize(("right", "status"), [(1, 0), (0, 1)])
def test_an_erratum_must_be_refuted(right, status):
    def write(d):
        x = d.real("x")
        with d.erratum("a slip"):
            d.calc(x + x).eq(2 * x, "true").eq(2 * x + right, "as printed")
        d.show(x <= x + 1, "and on")

    assert [step.expected for step in steps_of(derivation()(write))] == [True, True, False]
    assert judge(check(write)).status == status


def square_witness(d):
    n = d.real("n")

    @d.witness("A square is a double", examples=30)
    def _(trial):
        trial.let({n: (value := trial.integer("n", 0, 40))})
        trial.agree(n**2, value**2 if value < 7 else 2 * value)


def test_a_failing_witness_is_shrunk_and_repeats(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (result,) = check(square_witness)
    assert (result.verdict, result.witness) == ("refuted", True)
    assert result.counterexample["seed"] == 0
    assert 7 <= (n := result.counterexample["n"]) <= 20
    assert tuple(map(float, result.values)) == (n**2, 2 * n)
    assert check(square_witness) == [result]


@pytest.mark.parametrize(
    ("body", "reason"), [(lambda trial: None, "compared nothing"), (lambda trial: 1 / 0, "ZeroDivisionError")]
)
def test_a_witness_that_compares_nothing_or_stops_is_open(body, reason):
    (result,) = check(lambda d: d.witness("idle")(body))
    assert result.verdict == "open"
    assert reason in result.reason


def test_an_undefined_value_agrees_with_nothing():
    def write(d):
        x = d.real("x")

        @d.witness("nan")
        def _(trial):
            trial.let({x: 0})
            trial.agree(1 / x, float("inf"))

    assert verdicts(check(write)) == ["refuted"]


def test_an_experiment_gives_one_plain_result_for_each_claim():
    def write(d):
        @d.experiment
        def _(e):
            e.claim("holds", True, figures={"draws": e.rng.random(2)})
            e.erratum("printed", False, right="the other way")
            e.claim("fails", False)

    results = check(write)
    assert verdicts(results) == ["tested", "refuted", "refuted"]
    assert [result.expected for result in results] == [False, True, False]
    assert results[2].place.line == results[0].place.line + 2
    assert len(json.loads(json.dumps(results[0].figures))["draws"]) == 2


def test_a_missing_extra_gives_the_install_command():
    (result,) = check(lambda d: None, requires=("not_a_module",))
    assert result.verdict == "open"
    assert 'pip install ".[experiments]"' in result.reason

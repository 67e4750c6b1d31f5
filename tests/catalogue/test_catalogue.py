"""The proved entries pass, and they can fail: by a wrong sign, a dropped hypothesis or a bug in `numeric/`."""

import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from derivations import catalogue
from derivations.proofs.lemmas import LEMMAS
from derivations.proofs.load import load_file
from derivations.proofs.run import check_derivation, check_steps, judge_steps, steps_of
from derivations.results import Place
from derivations.running.outcome import judge
from numeric import kernels, mean_field, network, regression, training

PROVED = [name for name, entry in catalogue.ENTRIES.items() if ".experiments." not in entry.module]
DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("name", PROVED)
def test_every_step_is_proved_and_witnessed(name):
    results = check_derivation(catalogue.load(name))
    assert [(results[n].place.line, results[n].reason) for n in judge(results).failures] == []
    claimed = [result for result in results if not result.expected]
    assert {result.verdict for result in claimed if result.witness} == {"tested"}
    allowed = {"proved", "definition", "assumed"} if name.startswith("dmft") else {"proved", "definition"}
    assert [result for result in claimed if not result.witness and result.verdict not in allowed] == []


def test_the_printed_gaussian_chain_fails_at_both_ends():
    results = check_steps(catalogue.load("gaussian-mgf"))
    assert [result.verdict for result in results if result.expected] == ["refuted", "proved", "refuted"]
    assert not any("gaussian-mgf" in result.lemmas for result in results)


def test_results_say_what_they_rest_on():
    forward = check_steps(catalogue.load("field-dynamics"))[2]
    assert {"weight-integral", "backprop-recursion", "fundamental-theorem"} <= set(forward.lemmas)
    assert {"flow-of-inner-layers", "forward"} <= set(forward.hypotheses)
    (kernel, _) = (
        result
        for result in check_steps(catalogue.load("dmft-saddle"))
        if "one site" in result.because and result.verdict == "proved"
    )
    assert "N → ∞" in kernel.assumed[0]


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("bias-variance", "E((bias + spread + eps) ** 2)", "E((bias + spread - eps) ** 2)"),
        ("representer-theorem", "J(span) + lam * Norm(v) ** 2", "J(span) - lam * Norm(v) ** 2"),
        ("min-norm-limit", "pull = X.T @ (y - X @ theta(t))", "pull = X.T @ (y + X @ theta(t))"),
        ("deep-linear-logistic", "exp(-2 * s * t / tau))", "exp(2 * s * t / tau))"),
        ("ntk-decomposition", "products[0] + total(k, products[1])", "products[0] - total(k, products[1])"),
        ("gaussian-mgf", "exp(square + j**2", "exp(square - j**2"),
    ],
)
def test_a_wrong_sign_is_refuted(tmp_path, monkeypatch, name, right, wrong):
    monkeypatch.setattr(sys, "path", list(sys.path))
    source = catalogue.ENTRIES[name].path.read_text(encoding="utf-8")
    assert source.count(right) == 1
    (tmp_path / "slip.py").write_text(source.replace(right, wrong), encoding="utf-8")
    (slip,) = load_file(tmp_path / "slip.py")
    first = changed(steps_of(catalogue.load(name)), steps_of(slip))[0]
    results = map(judge_steps(slip), range(first, len(steps_of(slip))))
    assert any(result.verdict == "refuted" and not result.expected for result in results)


def changed(before, after):
    return [n for n, (old, new) in enumerate(zip(before, after, strict=True)) if summary(old) != summary(new)]


def summary(step):
    return step.written, step.settled or [str(item.claim) for item in step.readings[0].context]


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("bias-variance", "zero-mean"),
        ("representer-theorem", "minimiser"),
        ("representer-theorem", "positive λ"),
        ("min-norm-limit", "zero-start"),
        ("min-norm-limit", "solvable"),
        ("min-norm-limit", "small-step"),
        ("deep-linear-logistic", "white"),
        ("deep-linear-logistic", "balanced"),
        ("ntk-mode-decay", "frozen"),
        ("simplex-etf", "equal-length"),
        ("backprop-recursion", "forward"),
    ],
)
def test_a_dropped_hypothesis_fails_the_check(name, label):
    derivation = catalogue.load(name)
    using = changed(steps_of(derivation), steps_of(derivation, {label}))
    results = map(judge_steps(derivation, 0, {label}), using)
    assert any(result.verdict in ("refuted", "open") and not result.expected for result in results)


def test_dropping_independence_shows_a_correlated_law():
    results = check_steps(catalogue.load("bias-variance"), without={"independence"})
    (broken,) = (result for result in results if result.verdict == "refuted")
    law = broken.counterexample
    (chances,) = (value for key, value in law.items() if key.startswith(r"\Pr"))
    covariance = np.cov(law[r"\hat{f}"], law[r"\varepsilon"], aweights=chances, ddof=0)
    assert covariance[0, 1] == pytest.approx(-float(broken.values[0]), rel=1e-4)
    assert covariance[0, 1] != 0
    assert [result.verdict for result in results if "bias² + variance" in result.because] == ["open"]


def scaled(function):
    return lambda *arguments: 1.01 * function(*arguments)


def unscaled_backward(function):
    return lambda net, *rest: function(replace(net, scales=(1.0,) * len(net.scales)), *rest)


def shifted(function):
    def wrong(*arguments):
        signals = function(*arguments)
        return replace(signals, h={l: 1.2 * h for l, h in signals.h.items()})

    return wrong


@pytest.mark.parametrize(
    ("name", "module", "function", "bug"),
    [
        ("representer-theorem", regression, "_solve_shifted", lambda f: lambda a, shift, b: f(a, shift, b) + 1e-3),
        ("min-norm-limit", training, "gradient", scaled),
        ("deep-linear-logistic", training, "gradient", scaled),
        ("ntk-decomposition", kernels, "backward", unscaled_backward),
        ("ntk-decomposition", network, "backward", unscaled_backward),
        ("backprop-recursion", kernels, "backward", unscaled_backward),
        ("output-dynamics", training, "gradient", scaled),
        ("ntk-mode-decay", training, "gradient", scaled),
        ("weight-integral", training, "gradient", scaled),
        ("field-dynamics", training, "gradient", scaled),
        ("gaussian-mgf", "gaussian_mgf", "forward", shifted),
        ("weight-average", "weight_average", "forward", shifted),
        ("single-site-law", kernels, "forward", shifted),
        ("dmft-saddle", mean_field, "overlap", scaled),
    ],
)
def test_a_bug_planted_in_numeric_is_refuted(monkeypatch, name, module, function, bug):
    witnesses = catalogue.load(name).written[0].witnesses
    module = sys.modules[f"derivations.catalogue.{module}"] if isinstance(module, str) else module
    monkeypatch.setattr(module, function, bug(getattr(module, function)))
    assert any(witness.run(Place("", 1), 0).verdict == "refuted" for witness in witnesses)


def test_the_registry_agrees_with_the_modules():
    for name, entry in catalogue.ENTRIES.items():
        loaded = catalogue.load(name)
        assert (loaded.name, loaded.summary, loaded.source, loaded.slow) == (
            name,
            entry.summary,
            entry.source,
            entry.slow,
        )
        assert entry.slow or not loaded.requires


def test_listing_imports_nothing_heavy():
    script = "import sys, derivations.catalogue; sys.exit(bool({'numpy', 'sympy'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_manual_lists_every_entry_and_lemma():
    page = (DOCS / "catalogue.md").read_text(encoding="utf-8")
    for name, entry in catalogue.ENTRIES.items():
        assert f"| `{name}`{' (slow)' * entry.slow} | {entry.source} |" in page
    for name, lemma in LEMMAS.items():
        assert f"| `{name}` | {lemma.statement} |" in page


def test_the_errata_page_names_every_entry_with_a_false_step():
    named = set(re.findall(r"`derivations check (\S+)", (DOCS / "errata.md").read_text(encoding="utf-8")))
    wrong = {name for name in catalogue.ENTRIES if any(step.expected for step in steps_of(catalogue.load(name)))}
    assert wrong <= named <= catalogue.ENTRIES.keys()

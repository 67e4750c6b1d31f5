"""The kernel and search alone, with no falsifier behind them."""

import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from derivations import search, terms
from derivations.documents.read import read_text
from derivations.kernel.forms.workspace import Workspace
from derivations.kernel.lowering.state import RULES
from derivations.kernel.proof import Prover
from derivations.terms import ONE, Det, Hypothesis, Reduce, Term, relevant
from derivations.terms.build import equal, exp, index, log, size, variable

LINES = Path(__file__).with_name("pairs.txt").read_text("utf-8").splitlines()
PAIRS = [line.rsplit(" | ", 1) for line in LINES if line and not line.startswith("#")]


def step_of(line):
    context, tex = line.replace("RR", r"\mathbb{R}").replace("tr(", r"\operatorname{tr}(").split("|- ")
    document = read_text("<!-- derive\n{}\n-->\n\n$$ {} $$\n".format(context.replace("; ", "\n"), tex))
    [step] = document.steps
    assert not document.errors and step.readings, (document.errors, step.reason)
    claim = step.readings[0].claim
    return claim, relevant(step.readings[0].context, claim)


def proof_of(line, **options):
    return search.prove(*step_of(line), **options)


def outcome(claim, context):
    proof = search.prove(claim, context)
    return proof.work, proof.hypotheses, proof.lemmas


@pytest.mark.parametrize(("line", "miss"), PAIRS)
def test_a_step_is_proved_and_its_near_miss_is_not(line, miss):
    old, new = miss.split(" -> ")
    before, found, after = line.rpartition(old)
    assert found
    assert proof_of(line)
    assert not proof_of(before + new + after)


def test_search_keeps_to_the_public_names_of_the_kernel():
    for path in Path(search.__file__).parent.glob("*.py"):
        private = r"import .*\b_|(?<!self)\._[a-z_]|\b(vars|getattr|force_setattr|setattr)\("
        assert not re.search(private, path.read_text("utf-8")), path


def test_every_node_has_a_rule():
    kinds = {kind for kind in vars(terms).values() if isinstance(kind, type) and issubclass(kind, Term)}
    assert kinds - {Term, terms.Binder, terms.Spectral} == RULES.keys()


def test_a_lemma_is_used_only_if_allowed_and_is_named():
    line = r"let a > 0 |- \int_{-\infty}^\infty e^{-a x^2} dx = \sqrt{\pi / a}"
    assert not proof_of(line, allowed=frozenset({"translation"}))
    assert proof_of(line).lemmas == ("gaussian-integral",)


def test_a_proof_names_the_equations_that_it_used():
    x, y, z = map(variable, "xyz")
    context = (Hypothesis("used", equal(x, y + 1)), Hypothesis("idle", equal(z, x * y)))
    assert [each.label for each in search.prove(equal(x**2, (y + 1) ** 2), context).hypotheses] == ["used"]


def test_a_total_proof_shows_that_the_terms_are_defined():
    x, n = variable("x"), size("n")
    A = variable("A", n, n)
    for claim, needed in ((equal(exp(log(x)), x), x > 0), (equal(A * A**-1 * A, A), Det(A) > 0)):
        assert search.prove(claim, ())
        assert not search.prove(claim, (), total=True)
        assert search.prove(claim, (Hypothesis("needed", needed),), total=True)


def test_an_inner_sum_may_reuse_the_outer_index():
    n = size("n")
    x, i = variable("x", n), index("i", 1, n)

    def over(body):
        return Reduce("sum", i.name, ONE, n, body)

    assert search.prove(equal(over(x[i] * over(x[i])), over(x[i]) ** 2), ())
    assert not search.prove(equal(over(x[i] * over(x[i])), n * over(x[i] ** 2)), ())


def test_work_is_bounded():
    a, b, c = map(variable, "abc")
    assert search.prove(equal((a + b + c) ** 5000, (c + b + a) ** 5000), ()) is None
    assert search.prove(equal((a + b + c) ** 500, (c + b + a) ** 500), ()) is None


@pytest.mark.parametrize("salt", range(1, 9))
def test_induction_does_not_depend_on_the_order_of_the_symbols(salt, monkeypatch):
    usual = Workspace.__init__

    def start(workspace, work):
        usual(workspace, work)
        workspace.symbols = 100_000 * salt

    monkeypatch.setattr(Workspace, "__init__", start)
    assert proof_of(r"let A \in RR^{n \times n}; let N \in \mathbb{N} |- (I - A) \sum_{k=0}^{N-1} A^k = I - A^N")


def test_proofs_on_threads_do_not_interfere():
    steps = [step_of(line) for line, _ in PAIRS[::3]]
    alone = [outcome(*step) for step in steps]
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(lambda step: outcome(*step), steps * 2)) == alone * 2
    finally:
        sys.setswitchinterval(usual)


def test_a_proof_does_not_depend_on_those_before_it():
    steps = [step_of(line) for line, _ in PAIRS]
    forwards = [outcome(*step) for step in steps]
    assert all(work > 0 for work, *_ in forwards)
    a, b, c = map(variable, "abc")
    assert search.prove(equal((a + b + c) ** 500, (c + b + a) ** 500), ()) is None  # it runs out of work
    assert [outcome(*step) for step in reversed(steps)] == forwards[::-1]


def test_a_proof_inside_another_leaves_it_alone():
    inner = step_of(PAIRS[-1][0])
    interruptions = []

    def interrupted(*goal):
        interruptions.append(outcome(*inner))
        return search.solve(*goal)

    x, y = map(variable, "xy")
    outer = equal(x**2, (y + 1) ** 2), (Hypothesis("used", equal(x, y + 1)),)
    assert Prover(interrupted).prove(*outer).work == search.prove(*outer).work
    assert interruptions == [outcome(*inner)]

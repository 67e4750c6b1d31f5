"""Every instance of a spectral lemma that a labelled case calls for is true, and near misses are not proved."""

from random import Random

import pytest
from soundness import sources
from soundness.oracle import meaning
from soundness.oracle.numbers import precision

from derivations import search
from derivations import terms as t
from derivations.kernel import sequent
from derivations.kernel.spectra.instances import SCHEMAS, instances

CASES = [case for case in sources.cases() if case["topic"] == "spectra"]


def stated(case, monkeypatch):
    """The instances outside binders, each with the hypotheses that it may rest on."""
    found = {}

    def spy(low, claim, written):
        for each in instances(low, claim, written):
            found.update({each.claim: (each.lemma, low.context)} if each.scope is low.top else {})
            yield each

    monkeypatch.setattr(sequent, "instances", spy)
    monkeypatch.setattr(search, "solve", lambda *_: None)
    for step in sources.read_case(case):
        for reading in step.readings[:1]:
            search.prove(reading.claim, t.relevant(reading.context, reading.claim))
    return found


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_the_oracle_breaks_no_instance(case, monkeypatch):
    with precision():
        for claim, (lemma, context) in stated(case, monkeypatch).items():
            context = t.relevant(context, claim)
            assert not meaning.sampled(claim, context, Random(0), tries=3).broken, (lemma, claim)


def test_the_cases_reach_every_lemma(monkeypatch):
    missing = {lemma for lemma, _, _ in SCHEMAS}
    for case in (case for case in CASES if missing):
        missing -= {lemma for lemma, _ in stated(case, monkeypatch).values()}
    assert not missing


SQUARE = r"let x \in \mathbb{R}^n; let c \in \mathbb{R}; let A, B \in \mathbb{R}^{n \times n}"
SYMMETRIC, SEMIDEFINITE = SQUARE + " symmetric", SQUARE + " positive-semidefinite"
OBLONG = r"let x \in \mathbb{R}^n; let A \in \mathbb{R}^{m \times n}; let B \in \mathbb{R}^{n \times m}"
NEAR_MISSES = [
    # The normal form
    SYMMETRIC + r" |- \lambda_{\max}(cA) = c \lambda_{\max}(A)",
    SYMMETRIC + r" |- \lambda_{\max}(A^{-1}) = 1 / \lambda_{\min}(A)",
    SYMMETRIC + r" |- \lambda_{\max}(A^2) = \lambda_{\max}(A)^2",
    SYMMETRIC + r" |- \lambda_{\max}(B A B) = \lambda_{\max}(A)",
    SYMMETRIC + r" |- \sigma_{\min}(A) = \lambda_{\min}(A)",
    SEMIDEFINITE + r" |- \lambda_{\min}(A + B) > 0",
    SEMIDEFINITE + r" |- \lambda_{\min}(A - B) \ge 0",
    SQUARE + r" |- \sigma_{\max}(A + I) = \sigma_{\max}(A) + 1",
    SQUARE + r" |- \|A^3\|_2 = \|A\|_2^3",
    SQUARE + r" |- \operatorname{rank}(cA) = \operatorname{rank}(A)",
    SQUARE + r" |- \operatorname{rank}(A^2) = \operatorname{rank}(A)",
    SEMIDEFINITE + r" |- \operatorname{rank}(B A B) = \operatorname{rank}(B)",
    OBLONG + r" full-column-rank |- \lambda_{\min}(B B^\top) > 0",
    OBLONG + r" full-column-rank |- \operatorname{rank}(AB) = \operatorname{rank}(A)",
    OBLONG + r" |- \lambda_{\min}(A^\top A) = \sigma_{\min}(A)^2",
    SQUARE + r" |- \det \begin{pmatrix} c & 1 & & \\ 1 & c & \ddots & \\ & \ddots & \ddots & 1 \\ & & 1 & c"
    r" \end{pmatrix} = c^n",
    SQUARE + r" |- \left\| \begin{pmatrix} A & B \\ 0 & A \end{pmatrix} \right\|_2 = \|A\|_2",
    SQUARE + r" |- \begin{pmatrix} A & B \\ B & A \end{pmatrix}^{-1}"
    r" = \begin{pmatrix} A^{-1} & 0 \\ 0 & A^{-1} \end{pmatrix}",
    # The lemmas, each without a hypothesis that it needs
    OBLONG + r" |- \|Ax\| \ge \sigma_{\min}(A) \|x\|",
    SYMMETRIC + r" |- \|Ax\|^2 \le \lambda_{\max}(A) x^\top A x",
    SYMMETRIC + r" |- \|A\|_2 = \lambda_{\max}(A)",
    SYMMETRIC + r" |- \lambda_i(A) \ge \lambda_j(A)",
    SYMMETRIC + r" |- \lambda_i(A + B) \le \lambda_i(A) + \lambda_i(B)",
    SQUARE + r" |- \operatorname{tr} A = \sum_{i=1}^n \sigma_i(A)",
    SQUARE + r"; let p > 0; let y \in \mathbb{R}^n |- \|x + y\|_p \le \|x\|_p + \|y\|_p",
    SQUARE + r"; let p, q > 1 |- \|x\|_p \le \|x\|_q",
    SQUARE + r"; let p, q > 1; let y \in \mathbb{R}^n |- x^\top y \le \|x\|_p \|y\|_q",
    SYMMETRIC + r" |- \operatorname{tr}(AB) \le \lambda_{\max}(A) \operatorname{tr} B",
    SYMMETRIC + r" |- \det(A + B^2) \ge \det A",
    SQUARE + r" |- \operatorname{rank}(I - A) = \operatorname{tr}(I - A)",
    SQUARE + r" |- \operatorname{rank}(A + B) \ge \operatorname{rank}(A)",
    SEMIDEFINITE + r" |- (A + B)^2 \succeq A^2",
    SYMMETRIC + r" |- \lambda_{\max}(\begin{pmatrix} A & B \\ B & A \end{pmatrix}) \le \lambda_{\max}(A)",
    SYMMETRIC + r" |- \|(A + I)^{-1} A\|_2 \le 1",
    SQUARE + r"; let k \in \mathbb{N}; assume \operatorname{rank}(B) \le k |- \|A - B\|_2 \ge \sigma_k(A)",
    SYMMETRIC + r"; assume A \succeq B |- B^{-1} \succeq A^{-1}",
    SYMMETRIC + r"; assume A \succeq B |- \|A\|_2 \ge \|B\|_2",
]


@pytest.mark.parametrize("line", NEAR_MISSES)
def test_a_near_miss_is_not_proved(line, monkeypatch):
    monkeypatch.setattr(search, "WORK", 50_000)
    [step] = sources.read_line(line)
    miss = sources.sample(line, step)
    assert search.prove(miss.claim, miss.context) is None


def test_a_step_without_such_terms_meets_no_lemma(monkeypatch):
    case = {"context": SQUARE.split("; "), "tex": r"x^\top A^\top A x + \|x\|^2 \ge 2 x^\top A x"}
    assert not stated(case, monkeypatch)

"""What a verdict may rest on, and what it must say that it rests on."""

import pytest
from soundness import sources

from derivations import checker
from derivations.documents.read import read_text
from derivations.proofs import derivation
from derivations.proofs.run import check_steps
from derivations.terms.build import apply, equal

REALS = r"let x, y \in \mathbb{R}"
SQUARE = r"let A \in \mathbb{R}^{n \times n}"


def verdicts(directives, *displays):
    text = (
        "<!-- derive\n" + directives.replace("; ", "\n") + "\n-->\n" + "".join(f"$$ {tex} $$\n\n" for tex in displays)
    )
    document = read_text(text)
    assert not document.errors
    return [checker.check(step) for step in document.steps]


@pytest.mark.parametrize(
    "line",
    [
        REALS + "; assume x > 1; assume x < 0 |- x = x + 1",
        REALS + "; assume x = y; assume x = y + 1 |- x = 5",
        REALS + "; assume x^2 + y^2 < 0 |- x = y",
        REALS + "; assume x > 1; assume x < 0 |- x + x = 2x",
        r"let n \in \mathbb{N}; assume 0 < n < 1 |- n = 7",
        r"let n \in \mathbb{N}; assume 2n = 3 |- n = 7",
        SQUARE + r" orthogonal; assume A = 0 |- A = I",
        r"let X \in \mathbb{R} random; assume \mathbb{E}[X^2] < 0 |- \mathbb{E}[X] = 3",
        r"let X \sim \mathcal{N}(0, 1); assume \mathbb{E}[X] = 1 |- \mathbb{E}[X^2] = 5",
        REALS + r" |- x^2 < 0 \implies x = y",
    ],
)
def test_contradictory_assumptions_are_reported_and_prove_nothing(line):
    [step] = sources.read_line(line)
    result = checker.check(step)
    assert result.verdict == "open"
    assert "contradictory" in result.reason or "no sample" in result.reason


@pytest.mark.parametrize(
    "line",
    [
        SQUARE + r" positive-definite; assume \det A < 0 |- A = 2A",
        r"let f : \mathbb{R} \to \mathbb{R}; assume f(t) = 1; assume f'(t) = 1 |- f(0) = 2",
    ],
)
def test_a_contradiction_that_the_numerics_cannot_name_proves_nothing(line):
    [step] = sources.read_line(line)
    assert checker.check(step).verdict == "open"


@pytest.mark.parametrize(
    "claim", [r"\frac{d}{dx} (xy) = y", r"\int_0^1 y \, dx = y", r"\lim_{x \to 0} y = y", r"y + x = x + \text{const}"]
)
def test_a_name_that_is_assumed_to_follow_a_variable_is_not_held_fixed(claim):
    [result] = verdicts(REALS + "; assume y = 2x; vary x", claim)
    assert result.verdict == "open"
    assert result.reason.endswith("y may move with x, but is only assumed equal")


@pytest.mark.parametrize("factor", ["x^2", "(x - 1)^2", "|x y|"])
def test_a_divergent_series_is_not_bounded_by_samples_where_it_vanishes(factor):
    [result] = verdicts(REALS, rf"\sum_{{k=1}}^\infty \frac{{{factor}}}{{k}} \le 30 {factor}")
    assert result.verdict not in ("proved", "tested")


UNPROVABLE = r"\lfloor x \rfloor + \lfloor x + 1/2 \rfloor = \lfloor 2x \rfloor"


def test_a_tested_step_of_a_document_supports_nothing():
    assert [result.verdict for result in verdicts(REALS, UNPROVABLE, UNPROVABLE)] == ["tested", "tested"]


def test_a_tested_step_of_a_derivation_supports_no_proof():
    @derivation(source="Hermite's identity")
    def hermite(d):
        """Halves of a floor."""
        x = d.real("x")
        left, right = apply("floor", x) + apply("floor", x + 0.5), apply("floor", 2 * x)
        first = d.show(equal(left, right), "only sampled")
        second = d.show(equal(2 * left, 2 * right), "doubled", by=[first])
        d.show(equal(2 * left + 1, 2 * right + 1), "shifted", by=[second])

    results = check_steps(hermite)
    assert [result.verdict for result in results] == ["tested"] * 3
    assert all("step 1" in result.reason for result in results[1:])


@pytest.mark.parametrize(
    ("directives", "trusted", "claim"),
    [
        (REALS, "x = 2y", "x^2 = 4y^2"),
        (REALS, "x > 0", "|x| = x"),
        (REALS, "x > y^2", r"\sqrt{x^2} = x"),
        (REALS, r"\sqrt{x} = y", "|x| = x"),
        (REALS + "; assume x > y", "y > 0", "|x| = x"),
        (REALS + r"; let z \in \mathbb{R}; assume x > y; assume y > z", "z > 0", "|x| = x"),
        (r"let m, n \in \mathbb{N}", "n > m", r"\sum_{k=3}^n 1 = n - 2"),
        (SQUARE, r"A^\top = A", r"A^\top A = A^2"),
        (r"let X \in \mathbb{R} random", r"\mathbb{E}[X] = 0", r"\operatorname{Var}(X) = \mathbb{E}[X^2]"),
        (REALS, UNPROVABLE, UNPROVABLE),
    ],
)
def test_what_rests_on_an_assumed_step_says_so(directives, trusted, claim):
    first, second = verdicts(directives + "; trust from the book", trusted, claim)
    assert first.verdict == "assumed"
    assert second.verdict in ("proved", "tested")
    assert second.assumed == ("from the book",)

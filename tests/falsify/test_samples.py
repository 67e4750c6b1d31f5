"""Steps that only well-built samples decide, from directives to verdicts. They are model-written and model-labelled.

Each line of samples.txt is `kind ; directives ; LaTeX`. A `doubtful` step is false, but its counterexamples are hard to
confirm. A `thin` one is undefined for nearly all values or sizes.
"""

from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from derivations import checker, judging
from derivations.falsify import Counterexample, Held, Undecided, decide, falsify
from derivations.latex.reader import Reader
from derivations.results import Place
from derivations.terms import relevant

LINES = Path(__file__).with_name("samples.txt").read_text("utf-8").splitlines()
VERDICTS = {"true": ("proved", "tested"), "false": ("refuted",), "doubtful": ("open", "refuted"), "thin": ("open",)}
FUNCTION = r"let f : \mathbb{R} \to \mathbb{R} ; let x, y, z, u, v \in \mathbb{R} ; "
CONVEX = FUNCTION + r"assume f(v) \ge f(u) + f'(u) (v - u) for all u, v ; "
SUBGAUSSIAN = (
    r"let Y \in \mathbb{R} random ; let r, v > 0 ; let s \in \mathbb{R} ; "
    r"assume \mathbb{E}[e^{sY}] \le e^{v^2 s^2/2} for all s ; "
)
ORDERED = r"let A, B \in \mathbb{R}^{n \times n} positive-definite ; assume A \succeq B ; "


def step_of(line):
    *directives, tex = line.split(" ; ")
    reader = Reader()
    for directive in directives:
        reader.directive(directive)
    return reader.display(tex, lambda offset: Place("samples.txt", 1))[-1]


def outcome(line, seed=0, thorough=True):
    reading = step_of(line).readings[-1]
    return falsify(reading.claim, relevant(reading.context, reading.claim), seed, thorough=thorough)


@pytest.mark.parametrize("line", LINES)
def test_verdict(line):
    kind, _, rest = line.partition(" ; ")
    result = checker.check(step_of(rest))
    assert result.verdict in VERDICTS[kind] and not result.fault
    assert ("nearly all" in result.reason) == (kind == "thin")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (FUNCTION + r"assume f(u + v) \le f(u) + f(v) for all u, v ; f(2x) \ge 2 f(x)", "the other way round"),
        (SUBGAUSSIAN + r"\mathbb{E}[Y^2] \le 0", "Y is constant"),
        (FUNCTION + "assume f(u + v) = f(u) f(v) for all u, v ; f(2x) = f(x)", "f is constant"),
    ],
)
def test_degenerate_samples_leave_a_step_open_and_say_how(line, words, monkeypatch):
    """Nothing is built for the hypotheses here, and only samples of zeros and ones are drawn."""
    draw = decide.Space.draw
    monkeypatch.setattr(decide, "variants", lambda plan: ())
    monkeypatch.setattr(decide, "_harder", lambda search: None)

    def flat(space, random, count, style="mixed", integers=8):
        rows = draw(space, random, count, "binary")
        for name, (place, _) in space.slots.items():
            if name.random or name.inputs:
                rows[:, place] = 0
            if name.inputs:  # f(u) = u for the inequality, and the constant 1 for the functional equation
                rows[:, place.stop - (4 if "round" in words else 5)] = 1
        return rows

    monkeypatch.setattr(decide.Space, "draw", flat)
    assert isinstance(outcome(line, thorough=False), Held)
    found = outcome(line)
    assert isinstance(found, Undecided) and "degenerate" in found.reason and words in found.reason


def test_an_event_that_no_sample_reaches_tests_nothing():
    found = outcome(r"let x, y \in \mathbb{R} ; \mathbb{1}[|x y - \pi^9| \le 10^{-12}] = 0")
    assert isinstance(found, Undecided) and "the left side is 0" in found.reason


def test_the_counterexample_to_a_long_step_is_a_parabola_that_meets_the_bound():
    smooth = FUNCTION + r"let M, g > 0 ; assume f(v) \le f(u) + f'(u) (v - u) + \frac{M}{2} (v - u)^2 for all u, v ; "
    values = outcome(smooth + r"assume g \le 2/M ; f(x - g f'(x)) \le f(x) - \frac{g}{2} f'(x)^2").values
    curvature = 2 * float(values["f"].split()[-2]) if values["f"].split()[-2] not in "↦+" else 2
    assert values["f"].endswith("u²") and 1 / values["g"] < curvature <= values["M"] <= 2 / values["g"]


@pytest.mark.parametrize("seed", range(4))
def test_ordered_matrices_whose_squares_are_not(seed):
    values = outcome(ORDERED + r"A^2 \succeq B^2", seed).values
    a, b = np.array(values["A"]), np.array(values["B"])
    least = [np.linalg.eigvalsh(matrix)[0] for matrix in (b, a - b, a @ a - b @ b)]
    assert least[0] > 0 and least[1] > -1e-12 and least[2] < 0


def test_a_failure_at_large_sizes_is_shown_at_the_least():
    assert outcome(r"let x \in \mathbb{R}^n ; \|x\|_1 \le 10 \|x\|_2").values == {"n": 101, "x": [1] * 101}


@pytest.mark.parametrize("seed", range(4))
def test_tail_bounds_are_told_apart_on_any_seed(seed):
    assert isinstance(outcome(SUBGAUSSIAN + r"\Pr[Y \ge r] \le \exp(-r^2/v^2)", seed), Counterexample)
    assert isinstance(outcome(SUBGAUSSIAN + r"\Pr[Y \ge r] \le \exp(-r^2/(2v^2))", seed), Held)


def test_a_guessed_equation_that_fails_only_at_special_values_is_not_suspected():
    step = step_of(r"let x \in \mathbb{R}^n ; \min(n, 50) \|x\|^2 = n \|x\|^2")
    guessed = replace(step.readings[0], guesses=("x is a vector",))
    result = checker.check(replace(step, readings=(guessed,)))
    assert (result.verdict, result.counterexample["n"]) == ("open", 51)


def test_a_family_too_long_to_count_ends_the_climb():
    assert isinstance(outcome(r"let n \in \mathbb{N} ; let a_k \ge 0 for k = 1..n! ; a_1 \ge \sin(a_1)"), Held)


def test_a_proved_step_is_searched_once(monkeypatch):
    calls = []
    monkeypatch.setattr(judging, "falsify", lambda *args, **named: calls.append(named) or falsify(*args, **named))
    assert checker.check(step_of(CONVEX + "(x + y)^2 = x^2 + 2xy + y^2")).verdict == "proved"
    assert len(calls) == 1

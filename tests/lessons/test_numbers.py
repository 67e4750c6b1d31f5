"""`numbers` and `drop`, over the whole catalogue and on derivations of a user's own."""

from functools import cache

import numpy as np
import pytest
from lessons.meeting import meets, standing

import derivations
from derivations import LessonError, catalogue, derivation
from derivations import terms as t
from derivations.lessons.cases import rounded
from derivations.lessons.opening import of_derivation
from derivations.terms.build import equal

HEADLINES = [
    "bias-variance",
    "min-norm-limit",
    "representer-theorem",
    "deep-linear-logistic",
    "ntk-decomposition",
    "gaussian-mgf",
]
NO_COUNTEREXAMPLE = {
    "min-norm-limit": {"positive x": "x is only ever squared"},
    "deep-linear-logistic": {
        "positive s": "it follows from 0 < a₀ < s",
        "positive a₀": "a₀ is α(0), which is above zero",
        "small-start": "a₀ is α(0), which is below s",
        "above-zero": "the flow cannot cross its rest point 0",
        "below-s": "the flow cannot cross its rest point s",
        "unit-u": "s ‖u‖² = uᵀΣv = s ‖v‖², so it follows from unit-v",
        "unit-v": "likewise it follows from unit-u",
    },
    "ntk-decomposition": {"positive γ": "every step holds for γ < 0, and the network is undefined at 0"},
    "gaussian-mgf": {"positive σ": "σ is only ever squared, and the density is undefined at 0"},
}
load = cache(derivations.load)


def step_that(name, shows):
    return next(line for line in load(name) if shows in str(line.statement))


def formulas(name):
    return [line for line in load(name) if not isinstance(line.statement, str)]


def unmet(line, numbers, without=()):
    return [item.label for item in standing(line) if item.label not in without and not meets(item.claim, numbers.value)]


def is_zero(side):
    return not side.strip("[0, ]")


@pytest.mark.parametrize("name", catalogue.ENTRIES)
def test_every_step_has_readable_numbers_that_meet_every_hypothesis(name):
    checked = set()
    for line in formulas(name):
        numbers = line.numbers()
        said = f"step {line.number}\n{numbers}"
        assert numbers.holds == (line.verdict != "refuted"), said
        # An erratum may be the claim that a hypothesis is not needed.
        assert not numbers.broken and (not numbers.remarks or (line.step.expected and numbers.unchecked)), said
        assert len(repr(numbers).splitlines()) <= 15 and "sin(" not in repr(numbers), said
        # Steps that share an example share its values, so each hypothesis is evaluated there once.
        source = getattr(numbers.value, "__self__", numbers.value)
        pending = [
            item for item in standing(line) if (source, item) not in checked and item.label not in numbers.unchecked
        ]
        assert [item.label for item in pending if not meets(item.claim, numbers.value)] == [], said
        checked |= {(source, item) for item in pending}
        sizes = [size for size in line.statement.free if size.within == (t.ONE, t.INFINITY)]
        assert not sizes or not numbers.holds or max(numbers.values[size.latex] for size in sizes) > 1, said


@pytest.mark.parametrize("name", catalogue.ENTRIES)
def test_the_sides_are_those_of_the_step_and_seldom_zero(name):
    """Zeros that the step does not write are left only where the hypotheses force them."""
    forced = "w₁(t) − w₂(t)", "p(t)", "q(t)", "m(t)", "θ⁽⁰⁾", "|ⱼ₌₀", "‖v‖²", "∑ᵢ cᵢ", "max(c"
    for line in (line for line in formulas(name) if line.relation is not None):
        numbers, (left, right) = line.numbers(), (line.relation.left, line.relation.right)
        if "0" not in (str(left), str(right)) and not any(part in str(line.statement) for part in forced):
            assert not all(map(is_zero, numbers.sides)), line.statement
        if not (t.bare_random(left, right) or t.Limit in map(type, t.walk(left)) or "∂⁴" in str(left)):
            for side, shown in zip((left, right), numbers.sides, strict=True):
                read = np.array(shown.replace("[", "").replace("]", "").split(", "), float)
                assert numbers.value(side).ravel() == pytest.approx(read, rel=1e-3, abs=1e-4), line.statement


@pytest.mark.parametrize("name", HEADLINES)
def test_new_numbers_differ_and_still_meet_every_hypothesis(name):
    line = [line for line in load(name).main_line if line.verdict == "proved" and line.statement.free][-1]
    draws = [line.numbers(seed=seed) for seed in range(4)]
    assert len(set(map(repr, draws))) > 1
    assert all(numbers.holds and not numbers.remarks and not unmet(line, numbers) for numbers in draws)


@pytest.mark.parametrize("name", HEADLINES)
def test_each_hypothesis_has_a_counterexample_or_a_reason(name):
    lesson, reasons = load(name), NO_COUNTEREXAMPLE.get(name, {})
    labels = dict.fromkeys(item.label for item in lesson.hypotheses)
    assert reasons.keys() <= labels.keys()
    for label in labels:
        dropped = lesson.drop(label)
        assert bool(dropped.counterexamples) == (label not in reasons), label
        assert any(result.verdict == "refuted" for _, result in dropped.broken) == (label not in reasons), label
        for line, numbers in dropped.counterexamples:
            assert unmet(line, numbers) == [label], (label, line.number)
            assert not meets(line.relation, numbers.value), (label, line.number)
            assert numbers.sides[0] != numbers.sides[1] and numbers.sides[0] in repr(dropped)
        if label in reasons:
            assert "no counterexample was found" in repr(dropped) or "no step breaks" in repr(dropped)
        assert len(repr(dropped).splitlines()) <= 30


def test_an_unbalanced_start_leaves_the_logistic_curve():
    """The flow is integrated again here, from the start that the counterexample shows."""
    line, numbers = load("deep-linear-logistic").drop("balanced").counterexamples[-1]
    assert "a(t) = ℓ(t)" in str(line.statement)
    names, given = {name.latex: name for name in line.lesson.names}, numbers.values
    W1, W2 = (numbers.value(t.Use(names[layer], (), (t.ZERO,))) for layer in ("W_1", "W_2"))
    for _ in range(steps := 5000):
        pull = (np.array(given[r"\Sigma"]) - W2 @ W1) * given["t"] / given[r"\tau"] / steps
        W1, W2 = W1 + W2.T @ pull, W2 + pull @ W1.T
    curve = given["s"] / (1 + (given["s"] / given["a_0"] - 1) * np.exp(-2 * given["s"] * given["t"] / given[r"\tau"]))
    assert list(map(float, numbers.sides)) == pytest.approx([given["u"] @ W2 @ W1 @ given["v"], curve], rel=2e-3)


@pytest.mark.parametrize(
    ("name", "word", "labels"),
    [
        ("representer-theorem", "lambda>0", ["positive λ"]),
        ("representer-theorem", r"\lambda > 0", ["positive λ"]),
        ("representer-theorem", "minim", ["minimiser"]),
        ("deep-linear-logistic", "aligned", ["aligned-input", "aligned-output"]),
        ("deep-linear-logistic", "singular", ["right-singular", "left-singular"]),
        ("min-norm-limit", "zero start", ["zero-start"]),
        ("min-norm-limit", "flow", ["flow"]),
        ("gaussian-mgf", "x-normal", ["law of x"]),
        ("gaussian-mgf", "Sigma-positive-definite", ["positive-definite Σ"]),
    ],
)
def test_what_a_word_drops(name, word, labels):
    dropped = load(name).drop(word)
    assert list(dropped.labels) == labels and dropped.counterexamples


@pytest.mark.parametrize(
    "values", [{"tau": 1, "t": 3}, {"s": 2, "a_0": 0.5}, {"t": 40}, {"Sigma": [[2, 0, 1], [0, 1, 0]]}]
)
def test_a_students_values_train_the_network_again(values):
    line = step_that("deep-linear-logistic", "a(t) = ℓ(t)")
    numbers = line.numbers(values)
    assert numbers.holds and not numbers.broken and not unmet(line, numbers)
    assert numbers.sides != line.numbers().sides
    assert all(numbers.values[key if key in numbers.values else "\\" + key] == values[key] for key in values)


@pytest.mark.parametrize(
    ("name", "shows", "values", "broken", "holds"),
    [
        ("deep-linear-logistic", "ℓ(t) = s/", {"tau": -2}, "positive τ", True),
        ("min-norm-limit", "r > 0", {"eta": 3}, "small-step", False),
        ("representer-theorem", "‖v‖² ≤ 0", {"w": [1, 2, 3]}, "minimiser", False),
        ("bias-variance", "ε] = 0", {"varepsilon": [1, 3]}, "zero-mean", False),
        ("gaussian-mgf", "𝔼[x²]", {"sigma": -2}, "positive σ", True),
    ],
)
def test_a_students_values_that_break_a_hypothesis_are_named(name, shows, values, broken, holds):
    numbers = step_that(name, shows).numbers(values)
    assert (numbers.broken, numbers.holds) == (broken, holds)


@pytest.mark.parametrize("sizes", [{"N": 3}, {"L": 3, "P": 3}, {"L": 1}, {"x": [[1, 2], [0, 1]], "D": 2}])
def test_a_student_may_resize_the_network(sizes):
    line = step_that("ntk-decomposition", "K_μα(t, s) = ∑")
    numbers = line.numbers(sizes)
    assert numbers.holds and not numbers.remarks and numbers.values | sizes == numbers.values
    assert "tanh network" in repr(numbers) and not unmet(line, numbers)


def own(example=None):
    """A step that cites only one of the two hypotheses about its names."""

    @derivation()
    def roots(d):
        a, b, f = d.real("a"), d.real("b"), d.function("f")
        large, sums = d.assume("large", a > 10), d.assume("sum", equal(a + b, 1))
        d.show(equal(f(a) * (a + b), f(a)), "the sum is 1", by=sums)
        d.show(b < 0, "so b is negative", by=[large, sums])
        if example:
            d.example(lambda w: w.let(dict(zip((a, b, f), example(w, sums), strict=False))))

    return of_derivation(roots)


def test_sampling_meets_the_hypotheses_that_a_step_does_not_cite():
    lesson = own()
    for numbers in (lesson.step(1).numbers(seed=seed) for seed in range(5)):
        assert numbers.values["a"] > 10 and numbers.values["a"] + numbers.values["b"] == pytest.approx(1)
        assert numbers.holds and not is_zero(numbers.sides[0]) and "sin" not in repr(numbers)
    (_, result), *_ = lesson.drop("sum").broken
    assert result.verdict == "refuted" and result.counterexample["a"] > 10


def test_an_example_is_used_and_follows_the_student():
    lesson = own(lambda w, sums: (12, 5 if w.drops(sums) else -11, np.sqrt))
    assert lesson.step(1).numbers().sides == ("3.464", "3.464")
    assert lesson.step(1).numbers(a=16, b=-15).sides == ("4", "4")
    assert lesson.drop("sum").counterexamples[0][1].sides == ("58.89", "3.464")


@pytest.mark.parametrize(
    ("example", "said"),
    [
        (lambda w, sums: (2, -1, np.sqrt), "it breaks “large”"),
        (lambda w, sums: (12, -11), "f has no value"),
        (lambda w, sums: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_faulty_example_is_not_believed(example, said):
    numbers = own(example).step(1).numbers()
    assert said in repr(numbers) and numbers.values["a"] > 10 and numbers.holds


def test_an_example_that_breaks_a_second_hypothesis_is_no_counterexample():
    dropped = own(lambda w, sums: (2, 5, np.sqrt) if w.drops(sums) else (12, -11, np.sqrt)).drop("sum")
    assert [(line.number, result.verdict) for line, result in dropped.broken] == [(1, "open"), (2, "refuted")]
    assert dropped.broken[1][1].counterexample == {"b": 5}  # a has no bearing on that step any more


@pytest.mark.parametrize(("outcomes", "broken"), [(([0, 0, 1, 1], [1, -1, 1, -1]), False), (([0, 1], [1, -1]), True)])
def test_independence_is_read_off_the_joint_law(outcomes, broken):
    @derivation()
    def product(d):
        x, y = d.random("x"), d.random("y")
        apart = d.assume("apart", t.Independent((x.name, y.name)))
        d.show(equal(t.Expectation(x * y**2), t.Expectation(x) * t.Expectation(y**2)), "they factorise", by=apart)
        d.example(lambda w: w.sample(dict(zip((x, y), outcomes, strict=True))))

    assert ("it breaks “apart”" in repr(of_derivation(product).step(1).numbers())) == broken


def test_a_false_step_of_a_document_fails_and_a_conditional_one_meets_its_condition():
    false = derivations.check("(A + B)^2 = A^2 + 2AB + B^2", r"let A, B \in \mathbb{R}^{n \times n}").step(1)
    assert not any(false.numbers(seed=seed).holds for seed in range(5))
    assert not derivations.check(r"e^{x/100} \le x^{20}", "let x > 2").step(1).numbers().holds
    line = derivations.check(r"x^\top A y = y^\top A x").step(1)
    numbers = line.numbers()
    matrix = np.array(numbers.values["A"])
    assert line.verdict == "conditional" and numbers.holds and (matrix == matrix.T).all()


def test_a_function_cannot_be_set():
    with pytest.raises(LessonError, match="is a function"):
        step_that("representer-theorem", "K(x, x′)").numbers(phi=[1, 2])


@pytest.mark.parametrize(
    ("value", "shown"),
    [(930.25, "930.25"), (2 / 3, "0.6667"), (123456.7, "123457"), (0.1 + 0.2, "0.3"), ([[1], [1e-17]], "[1, 0]")],
)
def test_rounding(value, shown):
    assert rounded(value) == shown

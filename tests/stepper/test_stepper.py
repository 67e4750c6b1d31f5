import io
import json
import re
from pathlib import Path

import pytest

import derivations
from derivations import stepper
from derivations.lessons.line import Line
from derivations.lessons.scope import LessonError
from derivations.running.outcome import UsageError
from derivations.stepper.values import read_values

DOCS = Path(__file__).parents[2] / "docs"
NOTES = r"""<!-- derive
let a > 0
let b \in \mathbb{R}
-->
$$
(a + b)^2 = (a + b)(a + b)
= a^2 + 2ab + b^2
$$

$$ \sqrt{a^2} = a $$
"""
PROOFS = """from derivations import derivation
from derivations.terms.build import equal

@derivation()
def first(d):
    a = d.real("a")
    d.show(equal(a + a, 2 * a), "doubling")

@derivation()
def second(d):
    a = d.positive("a")
    d.show(equal(abs(a), a), "it is positive")
"""


@pytest.fixture
def walk(tmp_path, monkeypatch, capsys):
    """The opening, then the answer to each command."""
    monkeypatch.chdir(tmp_path)
    Path("notes.md").write_text(NOTES)
    Path("proofs.py").write_text(PROOFS)

    def run(target, *commands):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{command}\n" for command in commands)))
        assert stepper.main(target) == 0
        return re.split(r"^>.*\n", capsys.readouterr().out, flags=re.M)

    return run


def test_moving(walk):
    answers = walk("notes.md", "", "n", "next", "back", "goto 1", "b", "3", "quit", "next")
    steps = [found[1] if (found := re.search(r"Step (\d) of 3", answer)) else None for answer in answers]
    assert steps == ["1", "2", "3", None, "2", "1", None, "3", None]


@pytest.mark.parametrize(
    ("target", "shown"),
    [
        ("notes.md:5", "Step 1 of 2"),
        ("notes.md:7", "Step 2 of 2"),
        ("notes.md:7:1", "Step 2 of 2"),
        ("notes.md:10", "√(a²)"),
        ("proofs.py", "This file also has second (proofs.py:9)"),
        ("proofs.py:12", "it is positive"),
    ],
)
def test_targets(walk, target, shown):
    assert shown in walk(target)[0]


def test_a_cell_of_a_notebook(walk):
    cells = [{"cell_type": "markdown", "metadata": {}, "source": f"$$ {tex} $$"} for tex in ("1 + 1 = 2", "2 + 2 = 4")]
    Path("lab.ipynb").write_text(json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}))
    assert "2 + 2" in walk("lab.ipynb:2:1")[0]


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("bias-varience", "did you mean bias-variance"),
        ("gone.md:3", "no such file"),
        (".", "is a folder"),
        ("empty.md", "no displayed"),
    ],
)
def test_a_bad_target_is_a_usage_error(walk, target, message):
    Path("empty.md").write_text("Only prose.")
    with pytest.raises(UsageError, match=message):
        walk(target)


@pytest.mark.parametrize(
    "slip",
    [
        "nxet",
        "goto 99",
        "goto x",
        "goto ²",
        "drop",
        "drop z",
        "try",
        r"try \frac{",
        "try " + "(" * 5000,
        "numbers a=",
        "numbers a=1/0",
        "\x1b[2J",
    ],
)
def test_a_slip_keeps_the_place(walk, slip):
    _, _, complaint, following = walk("notes.md", "next", slip, "next")
    assert complaint.strip() and "at fault" not in complaint and "\x1b" not in complaint
    assert "Step 3 of 3" in following


@pytest.mark.parametrize(("error", "said"), [(KeyboardInterrupt, "still on step 2"), (ZeroDivisionError, "at fault")])
def test_an_interruption_or_a_fault_keeps_the_place(walk, monkeypatch, error, said):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(Line, "why", fail)
    _, _, complaint, following = walk("notes.md", "next", "why", "next")
    assert said in complaint and "Step 3 of 3" in following


def test_only_a_line_that_is_true_and_new_moves_on(walk):
    _, wrong, idle, right = walk("notes.md", "try a^2 + b^2", "try (a + b)(a + b)", "try a^2 + ab + ba + b^2")
    assert "counterexample" in wrong and "hint" in wrong and "nothing has changed" in idle
    assert "Step" not in wrong + idle and "Correct" in right and "Step 2 of 3" in right


def test_between_chains_a_line_may_carry_on_or_start_the_next(walk):
    *_, carried, started = walk("notes.md", "next", "try (b + a)^2", "try |a|")
    assert "Correct" in carried and "Step 3" not in carried and "Step 3" in started


def test_a_quiz_hides_a_line_until_it_is_tried(walk):
    _, *hidden, shown, _, right, end = walk(
        "notes.md", "quiz", "", "why", "list", "drop a", "try a^2 + b^2", "", "", "try |a|", ""
    )
    assert "= ?" in hidden[0] and not any("2 a b" in answer for answer in hidden)
    assert "a² + 2 a b + b²" in shown and "Correct" in right and "1 of 2 lines" in end


def test_chosen_values_last_from_step_to_step(walk):
    *_, later, _, afresh = walk("notes.md", "numbers a = 30, b = 1/2", "next", "numbers", "numbers new", "numbers")
    assert "930.25" in later and "930.25" not in afresh


def test_values_are_data():
    assert read_values(r"\lambda=1/4 x = [1, -.5]; A=[[1,2],[3,4e1]]") == {
        r"\lambda": 0.25,
        "x": [1, -0.5],
        "A": [[1, 2], [3, 40]],
    }
    with pytest.raises(LessonError):
        read_values("a = __import__('os')")


def transcripts():
    for page in ("tutorial.md", "stepper.md"):
        yield from re.findall(
            r"```console\n\$ derivations step (\S+)\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S
        )


@pytest.mark.parametrize(("target", "transcript"), list(transcripts()), ids=lambda text: text.split()[0])
def test_the_transcripts_in_the_docs(walk, target, transcript):
    """The headings and verdicts agree. The sampled values may differ."""

    def outline(text):
        return [line.strip() for line in text.splitlines() if re.match(r"Step |Without | *[✓✗≈≔] ", line)]

    Path("notes.md").write_text(re.search(r"```markdown\n(.*?)```", (DOCS / "tutorial.md").read_text("utf-8"), re.S)[1])
    answers = walk(target, *re.findall(r"^> (.*)", transcript, re.M))
    assert outline("".join(answers[transcript.startswith("...") :])) == outline(transcript) != []


@pytest.mark.parametrize("line", ["0", r"-X^\top (y - X\theta(t))"])
def test_a_wrong_gradient_is_not_correct_for_want_of_good_samples(walk, line):
    loss = next(each for each in derivations.load("min-norm-limit") if each.because.startswith("half the sum"))
    answer = walk("min-norm-limit", f"goto {loss.number}", f"try {line}")[-1]
    assert "dθ(t)/dt =" in answer and "✗" in answer and "Correct" not in answer

"""Every step of the catalogue, typed back: its own line is accepted, and its false mutants are not.

`MUTANTS=5 pytest -s` tries more mutants of each step, and prints the counts. With `BLIND=1`, marking does without
the derivations' examples, which are what shows most mutants false.
"""

import os
import random
from collections import Counter
from functools import cache, partial
from itertools import islice

import pytest
from msgspec.structs import replace
from soundness.mutate import mutants

from derivations import catalogue
from derivations.falsify import Counterexample, falsify
from derivations.lessons import attempts, grounds
from derivations.lessons.numbers import in_examples, question
from derivations.lessons.opening import open_lesson
from derivations.lessons.scope import LessonError
from derivations.printing import latex, text
from derivations.results import Result
from derivations.terms import Implies

MUTANTS = int(os.environ.get("MUTANTS", "1"))
BLIND = "BLIND" in os.environ


@cache
def lines_of(entry):
    """With the verdicts that the catalogue's own tests hold them to."""
    lesson = open_lesson(entry)

    def check(position, _):
        step = lesson.steps[position]
        return Result(step.place, step.written, step.settled or ("refuted" if step.expected else "proved"))

    return [line for line in replace(lesson, check=check) if line.reading]


@pytest.fixture(autouse=True)
def verdicts_alone(monkeypatch):
    """Hints and small counterexamples take most of the time, and have tests of their own."""
    monkeypatch.setattr(attempts, "_hint", lambda *_: "")
    monkeypatch.setattr(grounds, "falsify", partial(falsify, explain=False))


@pytest.mark.parametrize("entry", catalogue.ENTRIES)
def test_each_line_is_accepted_in_latex_and_as_printed(entry):
    answers = [
        (line, printed(node))
        for line in lines_of(entry)
        if not line.step.expected
        for node in (line.statement, *([] if line.relation is None else [line.relation.right]))
        for printed in (latex, text)
    ]
    assert [(line.number, answer) for line, answer in answers if not line.attempt(answer).answers] == []
    print(entry, len(answers), "own answers")


def why_false(line, mutant):
    """What shows it false under all the hypotheses: the derivation's own example, or else a counterexample."""
    asked = question(line)
    asked = replace(asked, claim=Implies(asked.claim.premise, mutant) if isinstance(asked.claim, Implies) else mutant)
    if cases := [case for case in in_examples(asked, 0, {}, False, []) if not case.broken]:
        return "example" if any(case.instance.holds is False for case in cases) else ""
    return "samples" if isinstance(falsify(asked.claim, asked.context, 1, explain=False), Counterexample) else ""


@pytest.mark.parametrize("entry", catalogue.ENTRIES)
def test_false_mutants_are_rejected(entry):
    draw, counts, accepted = random.Random(entry), Counter(), []
    for line in lines_of(entry):
        if (own := line.relation) is None or line.step.expected or line.step.settled:
            continue
        sides = [side for _, side in mutants(own.right) if side.shape == own.right.shape]
        draw.shuffle(sides)
        judged = ((side, why_false(line, own.having(right=side))) for side in sides[: 3 * MUTANTS])
        for side, why in islice((pair for pair in judged if pair[1]), MUTANTS):
            answer = draw.choice([latex, text])(side)
            try:
                attempt = (replace(line, lesson=replace(line.lesson, examples=())) if BLIND else line).attempt(answer)
            except LessonError as error:  # the reader refuses to guess at this
                assert "division by a square matrix" in str(error)
                counts.update([why, "refused"])
                continue
            counts.update([why, "with a counterexample" if attempt.result.counterexample is not None else "without"])
            accepted += [(line.number, answer)] * attempt.correct
    assert accepted == []
    print(entry, dict(counts))

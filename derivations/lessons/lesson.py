"""A lesson is a run of steps, and a line is one of them, which a student can question."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from derivations import search
from derivations.lessons import numbers
from derivations.lessons.attempts import PASSING, Attempt, Judge, premises_in, proposed, relation_in
from derivations.lessons.changes import highlighted
from derivations.lessons.lemmas import statement_of
from derivations.lessons.scope import LessonError, declarations, names_in
from derivations.lessons.sheets import Answer, Row, Sheet, evidence, formula, listed, verdict_row
from derivations.printing import latex, plain, text, to_sympy
from derivations.printing.layout import SIGNS
from derivations.results import Result, Verdict
from derivations.running.units import check_step
from derivations.steps import Reading, Step
from derivations.terms import Claim, Context, Hypothesis, Name, Relation, relevant


@dataclass(frozen=True, repr=False, eq=False)
class Lesson(Sheet):
    """The steps of a derivation or a document. Iterating gives its lines."""

    title: str
    summary: str
    steps: Sequence[Step]
    hypotheses: Context
    check: Callable[[int, frozenset[str]], Result]  # the step at a position, without the hypotheses so labelled
    standing: Callable[[int], Context]  # all that may be assumed at a position
    seed: int = 0
    start: int = 1  # the step that was asked for

    def __len__(self) -> int:
        return len(self.steps)

    def __iter__(self) -> Iterator[Line]:
        return (Line(self, number) for number in range(1, len(self) + 1))

    def step(self, number: int) -> Line:
        """A line by its number, from 1."""
        if not 1 <= number <= len(self):
            raise LessonError(f"there is no step {number}; the steps run from 1 to {len(self)}")
        return Line(self, number)

    @cached_property
    def names(self) -> list[Name]:
        return names_in(node for step in self.steps for reading in step.readings[:1] for node in _nodes(reading))

    @property
    def introduction(self) -> list[Row]:
        heading = [Row(None, ": ".join(filter(None, (self.title, self.summary))))] if self.title else []
        declared = [formula("", tex) for tex in declarations(self.names)]
        return [
            *heading,
            *listed("names", declared),
            *listed("hypotheses", [_hypothesis(item) for item in self.hypotheses]),
        ]

    @property
    def rows(self) -> list[Row]:
        return [*self.introduction, *(line.outline for line in self)]

    def drop(self, *hypotheses: str) -> Drop:
        """Recheck every step without these hypotheses, each given by its label or by a part of it."""
        labels = tuple(dict.fromkeys(map(self._label, hypotheses)))
        rechecked = [(line, self.check(line.number - 1, frozenset(labels))) for line in self if line.verdict in PASSING]
        broken = [(line, result) for line, result in rechecked if result.verdict not in PASSING]
        return Drop(labels, tuple((line, self._sharpened(line, result, labels)) for line, result in broken))

    def _sharpened(self, line: Line, result: Result, dropped: Collection[str]) -> Result:
        """A refutation that also meets the hypotheses which this step does not cite, if there is one."""
        if line.reading is None or not any(item.label in dropped for item in line.reading.context):
            return result
        kept = tuple(item for item in line.assumable if item.label not in dropped)
        sharper = check_step(replace(line.step, readings=(replace(line.reading, context=kept),)), self.seed)
        return sharper if sharper.verdict == "refuted" else result

    def _label(self, word: str) -> str:
        labels = list(dict.fromkeys(item.label for item in self.hypotheses))
        if not labels:
            raise LessonError(f"{self.title} has no hypothesis to drop")

        def tight(label: str) -> str:
            return plain(label).replace(" ", "")

        exact = [label for label in labels if word == label or tight(word) == tight(label)]
        partial = [label for label in labels if word and (word in label or tight(word) in tight(label))]
        if exact or len(partial) == 1:
            return (exact or partial)[0]
        close = partial or get_close_matches(word, labels, n=1)
        advice = f"did you mean {' or '.join(close)}?" if close else f"the hypotheses are {'; '.join(labels)}"
        raise LessonError(f"which hypothesis is {word!r}? {advice[0].upper()}{advice[1:]}")


@dataclass(frozen=True, repr=False)
class Line(Sheet):
    """One step of a lesson."""

    lesson: Lesson
    number: int

    @property
    def step(self) -> Step:
        return self.lesson.steps[self.number - 1]

    @property
    def result(self) -> Result:
        return self.lesson.check(self.number - 1, frozenset())

    @property
    def verdict(self) -> Verdict:
        return self.result.verdict

    @property
    def because(self) -> str:
        return self.step.because

    @property
    def latex(self) -> str:
        return self.step.written

    @property
    def reading(self) -> Reading | None:
        """The meaning that the verdict is about."""
        readings = self.step.readings
        if len(readings) < 2:
            return readings[0] if readings else None
        return next((item for item in readings if item.guesses == self.result.guesses), readings[0])

    @property
    def assumable(self) -> Context:
        """What this step cites, and whatever else its derivation takes for granted here."""
        cited = self.reading.context if self.reading else ()
        return tuple(dict.fromkeys((*cited, *self.lesson.standing(self.number - 1))))

    @property
    def relation(self) -> Relation | None:
        return relation_in(self.reading.claim) if self.reading else None

    @property
    def sides(self) -> tuple[Any, Any]:
        """The left and the right side, as ordinary sympy expressions."""
        if self.relation is None:
            raise LessonError(f"step {self.number} is not a relation between two terms")
        return to_sympy(self.relation.left), to_sympy(self.relation.right)

    @property
    def continues(self) -> bool:
        """Whether its left side is the right side of the step before."""
        before = Line(self.lesson, self.number - 1).relation if self.number > 1 else None
        return before is not None and self.relation is not None and before.right == self.relation.left

    @property
    def heading(self) -> Row:
        return Row(None, f"Step {self.number} of {len(self.lesson)}" + (f": {self.because}" if self.because else ""))

    @property
    def outline(self) -> Row:
        """The step on one row, without the left side if it continues a chain."""
        row = formula("", self.reading.claim if self.reading else self.latex)
        if self.relation is not None and self.continues:
            row = formula("", f"{SIGNS[self.relation.sign]} {latex(self.relation.right)}")
            row = replace(row, formula=f"  {plain(SIGNS[self.relation.sign])} {text(self.relation.right)}")
        return replace(row, label=f"{self.number} {self.verdict:>10}")

    @property
    def rows(self) -> list[Row]:
        claim = self.reading.claim if self.reading else self.latex
        statement = formula("", claim)
        if isinstance(claim, Relation) and not self.step.settled:
            right = highlighted(claim.left, claim.right)
            statement = replace(statement, formula=f"  {text(claim.left)}\n{plain(SIGNS[claim.sign])} {right}")
        result = self.result
        notes = [Row("read as", guess) for guess in result.guesses]
        advice = listed("to settle it", [Row("", line) for line in result.advice.splitlines()])
        return [self.heading, statement, verdict_row(result), *evidence(result), *listed("read as", notes), *advice]

    def _repr_latex_(self) -> str:
        return f"${self.latex}$"

    def why(self, working: bool = True) -> Answer:
        """The hypotheses and lemmas that the kernel's proof used, and its working in index notation."""
        result, reading = self.result, self.reading
        lemmas = listed("lemmas", [Row("", f"{name}: {statement_of(name)}") for name in result.lemmas])
        if result.verdict == "definition":
            return Answer([Row("", "It introduces a name, so there is nothing to prove."), *lemmas])
        if reading is None or result.verdict not in PASSING:
            return Answer([verdict_row(result), *evidence(result)])
        context = relevant(reading.context, reading.claim)
        proof = search.prove(reading.claim, context, self.step.allowed) if result.verdict == "proved" else None
        used = proof.hypotheses if proof else reading.context
        cited = [self._cited(item) for item in used] or [Row("", "no hypothesis")]
        earlier = [label for label in result.hypotheses if label not in {item.label for item in used}]
        rows = [
            *([] if result.verdict == "proved" else [verdict_row(result)]),
            *listed("uses" if result.verdict == "proved" else "tested under", cited),
            *([Row("and rests on", ", ".join(earlier))] if earlier else []),
            *listed("on trust", [Row("", reason) for reason in result.assumed]),
            *lemmas,
        ]
        return Answer(
            rows + listed("working", [Row("", line) for line in proof.working]) if proof and working else rows
        )

    def _cited(self, hypothesis: Hypothesis) -> Row:
        if any(item.label == hypothesis.label for item in self.lesson.hypotheses):
            return _hypothesis(hypothesis)
        shown = (line for line in self.lesson if line.step.readings and line.step.readings[0].claim == hypothesis.claim)
        line = next(shown, None)
        return formula("", hypothesis.claim, f"step {line.number}: " if line else "shown earlier: ")

    def numbers(self, values: Mapping[str, Any] | None = None, /, seed: int = 0, **named: Any) -> numbers.Numbers:
        """Both sides on a small instance that meets the hypotheses, with any values that are given."""
        if self.reading is None:
            raise LessonError(f"step {self.number} has no formula to evaluate")
        return numbers.numbers(self.reading, {**(values or {}), **named}, self.lesson.seed + seed)

    def attempt(self, tex: str) -> Attempt:
        """Judge `tex` in this step's place: a right side for its left side, or a whole statement."""
        return self._attempt(tex, self.relation)

    def extend(self, tex: str) -> Attempt:
        """Judge `tex` as a line that follows this one."""
        return self._attempt(
            tex, None if self.relation is None else Relation(self.relation.right, "=", self.relation.right)
        )

    def _attempt(self, tex: str, start: Relation | None) -> Attempt:
        reading, lesson = self.reading, self.lesson
        premises = premises_in(reading.claim) if reading else ()
        cited = (*(reading.context if reading else ()), *premises)
        names = names_in(_nodes(reading) if reading else (), lesson.names)
        claims = proposed(tex, names, cited, start)
        if claims == [self.relation] and self.verdict in PASSING:
            return Attempt(claims[0], self.result)
        known = self.relation if self.verdict in PASSING else None
        return Judge(cited, (*self.assumable, *premises), known, lesson.seed)(claims)


@dataclass(frozen=True, repr=False)
class Drop(Sheet):
    """What breaks without some hypotheses."""

    labels: tuple[str, ...]
    broken: tuple[tuple[Line, Result], ...]  # each step that no longer passes, and its new result

    @property
    def rows(self) -> list[Row]:
        return self.shown(hidden=())

    def shown(self, hidden: Collection[int]) -> list[Row]:
        """The rows, without the formulas of the steps numbered in `hidden`."""
        without = "Without " + " and ".join(map(_spoken, self.labels))
        if not self.broken:
            return [Row(None, f"{without}, every step still holds.")]
        causes = [pair for pair in self.broken if pair[1].verdict in ("refuted", "suspect")] or [self.broken[0]]
        rows: list[Row] = []
        for line, result in causes:
            statement = (
                [] if line.number in hidden else [formula("", line.reading.claim if line.reading else line.latex)]
            )
            rows += [
                Row(None, f"{without}, step {line.number} breaks."),
                *statement,
                verdict_row(result),
                *evidence(result),
            ]
        others = [str(line.number) for line, result in self.broken if (line, result) not in causes]
        return [*rows, Row("no longer shown", f"step{'s' * (len(others) > 1)} {', '.join(others)}")] if others else rows


def _nodes(reading: Reading) -> list[Claim]:
    return [reading.claim, *(item.claim for item in reading.context)]


def _spoken(label: str) -> str:
    """A label in a document is LaTeX; in a Python derivation it is a word."""
    return plain(label) if "\\" in label else label


def _hypothesis(hypothesis: Hypothesis) -> Row:
    return formula("", hypothesis.claim, "" if " " in hypothesis.label else f"{hypothesis.label}: ")

"""One step of a lesson, and the questions that a student can put to it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from derivations import search
from derivations.lessons.attempts import PASSING, Attempt, Judge, premises_in, proposed, relation_in
from derivations.lessons.changes import highlighted
from derivations.lessons.lemmas import statement_of
from derivations.lessons.numbers import Numbers, numbers
from derivations.lessons.scope import LessonError, names_in
from derivations.lessons.sheets import Answer, Row, Sheet, evidence, formula, listed, stated, verdict_row
from derivations.printing import latex, plain, text
from derivations.printing.layout import SIGNS
from derivations.results import Result, Verdict
from derivations.steps import Reading, Step
from derivations.terms import Claim, Context, Hypothesis, Misshapen, Relation, relevant

if TYPE_CHECKING:
    from derivations.lessons.lesson import Lesson


class Line(Sheet, frozen=True):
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
        return self.step.expanded or self.step.written

    @property
    def reading(self) -> Reading | None:
        """The meaning that the verdict is about."""
        readings = self.step.readings
        if len(readings) < 2:
            return readings[0] if readings else None
        return next((item for item in readings if item.guesses == self.result.guesses), readings[0])

    @property
    def statement(self) -> Claim | str:
        """The step as it was understood, or else as it was written."""
        return self.reading.claim if self.reading and not isinstance(self.reading.claim, Misshapen) else self.latex

    @property
    def relation(self) -> Relation | None:
        return relation_in(self.reading.claim) if self.reading else None

    @property
    def assumable(self) -> Context:
        """What this step cites, and whatever else its derivation takes for granted here."""
        cited = self.reading.context if self.reading else ()
        return tuple(dict.fromkeys((*cited, *self.lesson.standing(self.number - 1))))

    @property
    def continues(self) -> bool:
        """Whether its left side is the right side of the step before."""
        before = Line(self.lesson, self.number - 1).relation if self.number > 1 else None
        return before is not None and isinstance(self.statement, Relation) and before.right == self.statement.left

    @property
    def sides(self) -> tuple[Any, Any]:
        """The left and the right side, as ordinary sympy expressions."""
        from derivations.printing.stock import to_sympy

        if self.relation is None:
            raise LessonError(f"step {self.number} is not a relation between two terms")
        return to_sympy(self.relation.left), to_sympy(self.relation.right)

    @property
    def heading(self) -> Row:
        return Row(None, f"Step {self.number} of {len(self.lesson)}" + (f": {self.because}" if self.because else ""))

    @property
    def outline(self) -> Row:
        """The step on one row, without its left side if it continues a chain."""
        claim = self.statement
        row = formula(f"{self.number} {self.verdict:>10}", claim, "(false on purpose) " * self.step.expected)
        if isinstance(claim, Relation) and self.continues:
            sign = SIGNS[claim.sign]
            return replace(row, formula=f"  {plain(sign)} {text(claim.right)}", tex=f"{sign} {latex(claim.right)}")
        return row

    @property
    def rows(self) -> list[Row]:
        claim, result = self.statement, self.result
        statement = formula("", claim)
        if isinstance(claim, Relation) and not self.step.settled:
            right = highlighted(claim.left, claim.right)
            statement = replace(statement, formula=f"  {text(claim.left)}\n{plain(SIGNS[claim.sign])} {right}")
        return [
            *(self.heading, statement, verdict_row(result), *evidence(result)),
            *([Row("printed at", result.place.printed_at)] if result.place.printed_at else []),
            *listed("read as", [Row("", guess) for guess in result.guesses]),
            *listed("to settle it", [Row("", line) for line in result.advice.splitlines()]),
        ]

    def why(self, working: bool = True) -> Answer:
        """The hypotheses and lemmas that the kernel's proof used, and its working in index notation."""
        result, reading = self.result, self.reading
        lemmas = listed("lemmas", [Row("", f"{name}: {statement_of(name)}") for name in result.lemmas])
        if result.verdict == "definition":
            return Answer([Row("", "It introduces a name, so there is nothing to prove."), *lemmas])
        if result.verdict == "given":
            return Answer([Row("", "It is given and not claimed, so there is nothing to prove.")])
        if reading is None or result.verdict not in PASSING:
            return Answer([verdict_row(result), *evidence(result)])
        context, proved = relevant(reading.context, reading.claim), result.verdict == "proved"
        proof = search.prove(reading.claim, context, self.step.allowed) if proved else None
        used = proof.hypotheses if proof else context
        earlier = [label for label in result.hypotheses if label not in {item.label for item in used}]
        rows = [
            *([] if proved else [verdict_row(result)]),
            *listed("uses" if proved else "tested under", list(map(self._cited, used)) or [Row("", "no hypothesis")]),
            *listed("and rests on", [Row("", ", ".join(earlier))] if earlier else []),
            *listed("on trust", [Row("", reason) for reason in result.assumed]),
            *lemmas,
            *listed("working", [Row("", line) for line in proof.working] if proof and working else []),
        ]
        return Answer(rows)

    def _cited(self, hypothesis: Hypothesis) -> Row:
        if hypothesis.label in (*self.result.hypotheses, *(item.label for item in self.lesson.hypotheses)):
            return stated(hypothesis)
        source = next(
            (line for line in self.lesson if line.number < self.number and line.statement == hypothesis.claim), None
        )
        return formula("", hypothesis.claim, f"step {source.number}: " if source else "shown earlier: ")

    def numbers(self, values: Mapping[str, Any] | None = None, /, seed: int = 0, **named: Any) -> Numbers:
        """Both sides on a small instance that meets the hypotheses, with any values that are given."""
        if self.reading is None or isinstance(self.statement, str):
            raise LessonError(f"step {self.number} has no formula that can be evaluated")
        return numbers(self.reading, {**(values or {}), **named}, self.lesson.seed + seed)

    def attempt(self, tex: str) -> Attempt:
        """Judge `tex` in this step's place: a right side for its left side, or a whole statement."""
        return self._attempt(tex, self.relation, self.because)

    def extend(self, tex: str) -> Attempt:
        """Judge `tex` as a line that follows this one."""
        own = self.relation
        return self._attempt(tex, None if own is None else Relation(own.right, "=", own.right), "")

    def _attempt(self, tex: str, start: Relation | None, because: str) -> Attempt:
        reading, lesson, holds = self.reading, self.lesson, self.verdict in PASSING
        premises = premises_in(reading.claim) if reading else ()
        cited = (*(reading.context if reading else ()), *premises)
        nearest = [*([reading.claim] if reading else []), *(item.claim for item in cited)]
        claims = proposed(tex, names_in(nearest, lesson.names), cited, start)
        if holds and claims == [self.relation]:
            return Attempt(claims[0], self.result)
        return Judge(cited, (*self.assumable, *premises), self.relation if holds else None, because, lesson.seed)(
            claims
        )

    def _repr_latex_(self) -> str:
        return f"${self.latex}$"

"""One step of a lesson, and the questions that a student can put to it."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from derivations.lessons.attempts import Attempt, attempt, extension
from derivations.lessons.changes import highlighted
from derivations.lessons.material import PASSING, Position
from derivations.lessons.numbers import Numbers, numbers
from derivations.lessons.scope import LessonError
from derivations.lessons.sheets import Answer, Row, evidence, formula, listed, verdict_row
from derivations.lessons.why import why
from derivations.printing import latex, plain, text
from derivations.printing.layout import SIGNS
from derivations.terms import Relation


class Line(Position, frozen=True):
    @property
    def sides(self) -> tuple[Any, Any]:
        """The left and the right side, as ordinary sympy expressions."""
        from derivations.stock.from_terms import each_to_sympy

        if self.relation is None:
            raise LessonError(f"step {self.number} is not a relation between two terms")
        left, right = each_to_sympy([self.relation.left, self.relation.right], self.assumable)
        return left, right

    @property
    def heading(self) -> Row:
        return Row(None, f"Step {self.number} of {len(self.lesson)}" + (f": {self.because}" if self.because else ""))

    def brief(self, continued: bool) -> Row:
        """The step on one row. If the row above is `continued`, it has no left side."""
        claim, false = self.statement, self.step.expected and self.verdict not in PASSING
        row = formula(f"{self.number} {self.verdict:>10}", claim, "(false on purpose) " * false, self.because)
        if isinstance(claim, Relation) and continued:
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
        """What the step uses, and its working line by line. Without `working`, a hint that does not give it away."""
        return why(self, working)

    def numbers(self, values: Mapping[str, Any] | None = None, /, seed: int = 0, **named: Any) -> Numbers:
        """Both sides on a small instance that meets the hypotheses, with any values that are given."""
        return numbers(self, {**(values or {}), **named}, self.lesson.seed + seed)

    def attempt(self, answer: Any) -> Attempt:
        """Judge text or a sympy object in this step's place: a right side for its left side, or a whole statement."""
        return attempt(self, answer)

    def extend(self, answer: Any) -> Attempt:
        """Judge the answer as a line that follows this one."""
        return extension(self, answer)

    def _repr_latex_(self) -> str:
        return f"${self.latex}$"

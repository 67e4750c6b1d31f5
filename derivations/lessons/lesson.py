"""A lesson is a run of steps with their hypotheses, any of which a student can take away."""

from collections.abc import Iterator

from derivations.lessons.dropping import Drop, drop
from derivations.lessons.line import Line
from derivations.lessons.material import Material
from derivations.lessons.scope import LessonError, declarations
from derivations.lessons.sheets import Row, formula, listed, stated
from derivations.results import Verdict


class Lesson(Material, frozen=True, eq=False, dict=True):
    """The steps of a derivation or a document, each checked when it is first asked about. Iterating gives lines."""

    def __iter__(self) -> Iterator[Line]:
        return (Line(self, number) for number in range(1, len(self) + 1))

    def step(self, number: int) -> Line:
        """A line by its number, from 1."""
        if not 1 <= number <= len(self):
            raise LessonError(f"there is no step {number}; the steps run from 1 to {len(self)}")
        return Line(self, number)

    @property
    def verdicts(self) -> list[Verdict]:
        return [line.verdict for line in self]

    @property
    def introduction(self) -> list[Row]:
        title = ": ".join(filter(None, (self.title, self.summary)))
        return [Row(None, title), *self.setting] if title else self.setting

    @property
    def setting(self) -> list[Row]:
        return [
            *listed("names", [formula("", tex) for tex in declarations(self.names)]),
            *listed("hypotheses", list(map(stated, self.hypotheses))),
        ]

    @property
    def rows(self) -> list[Row]:
        steps = [line.outline for line in self]
        faults = [
            row
            for line in self
            if line.result.counterexample is not None and not line.step.expected
            for row in line.rows
        ]
        return [*self.introduction, *steps, *faults]

    def drop(self, *hypotheses: str) -> Drop[Line]:
        """Recheck every step without these hypotheses, each given by its label or by enough to tell it apart."""
        return drop(self, list(self), hypotheses)

"""A lesson is a run of steps with their hypotheses, any of which a student can take away."""

from collections.abc import Iterator

from msgspec.structs import replace

from derivations.lessons.blackboard import Entry, main_line
from derivations.lessons.dropping import Drop, drop
from derivations.lessons.glossary import Glossary
from derivations.lessons.line import Line
from derivations.lessons.material import Material
from derivations.lessons.scope import LessonError
from derivations.lessons.sheets import Row, listed, stated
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
    def entries(self) -> Iterator[Entry]:
        return main_line(self)

    @property
    def main_line(self) -> list[Line]:
        """The lines that are not folded."""
        return [entry.line for entry in self.entries]

    def unfolded(self, *numbers: int) -> "Lesson":
        """This lesson with the folds open that hold these steps, or with none given, all its folds."""
        closed = (fold for fold in self.outline.folds if numbers and not any(n in fold.numbers for n in numbers))
        return replace(self, outline=replace(self.outline, folds=tuple(closed)))

    @property
    def heading(self) -> list[Row]:
        title = ": ".join(filter(None, (self.title, self.summary)))
        return [Row(None, title)] if title else []

    @property
    def contents(self) -> list[Row]:
        parts = dict.fromkeys(self.outline.parts.values())
        return listed("parts", [Row("", f"{part.number}. {part.title}") for part in parts])

    @property
    def setting(self) -> list[Row]:
        """Its names and its hypotheses, unless it has parts, which introduce their own."""
        if self.outline.parts:
            return []
        undefined = [name for name in self.names if name.body is None]
        return [
            *listed("names", Glossary(self.outline.glossary.words).explaining(undefined)),
            *listed("hypotheses", list(map(stated, self.hypotheses))),
        ]

    @property
    def rows(self) -> list[Row]:
        steps = [row for entry in self.entries for row in (*entry.opening, *entry.folded, entry.brief)]
        faults = [
            row
            for line in self
            if line.result.counterexample is not None and not line.step.expected
            for row in line.rows
        ]
        return [*self.heading, *self.setting, *steps, *faults]

    def drop(self, *hypotheses: str) -> Drop[Line]:
        """Recheck every step without these hypotheses, each given by its label or by enough to tell it apart."""
        return drop(self, list(self), hypotheses)

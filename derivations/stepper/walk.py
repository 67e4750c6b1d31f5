"""Where a student stands in a lesson, and how to move from there. It answers in rows and prints nothing."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from derivations.lessons.lesson import Lesson
from derivations.lessons.line import Line
from derivations.lessons.material import PASSING
from derivations.lessons.scope import LessonError
from derivations.lessons.sheets import Row
from derivations.printing import plain, text
from derivations.printing.layout import SIGNS
from derivations.running.units import guarded

LONGEST_WELCOME = 30  # rows


def note(words: str) -> Row:
    return Row("", words, style="faint")


class Walk(Struct):
    lesson: Lesson
    number: int = 0  # of the current step
    quiz: bool = False
    seen: set[int] = field(default_factory=set)  # the steps that a quiz no longer hides
    tries: dict[int, bool] = field(default_factory=dict)  # whether each quiz question has been answered rightly
    chosen: dict[str, Any] = field(default_factory=dict)  # the values set with `numbers`
    draw: int = 0
    finished: bool = False

    @property
    def line(self) -> Line:
        return self.lesson.step(self.number)

    def hides(self, line: Line) -> bool:
        askable = line.relation is not None and not line.step.settled and not line.step.expected
        return self.quiz and line.number not in self.seen and askable and line.verdict in PASSING

    def run(self, action: Callable[[], list[Row]]) -> list[Row]:
        """The action's answer. If it fails, or is interrupted, the student stays on the same step."""
        number = self.number or self.lesson.start

        def stay(words: str) -> list[Row]:
            self.number = number
            return [Row("", words, style="open")]

        def attempt() -> list[Row]:
            try:
                return action()
            except LessonError as error:
                return stay(str(error))

        try:
            return guarded(attempt, stay)
        except KeyboardInterrupt:
            return [Row(""), *stay(f"Interrupted. You are still on step {number}.")]

    def welcome(self) -> list[Row]:
        hint = note("Enter shows the next step. Also: why, numbers, drop, try, quiz, help, quit.")
        rows = self.lesson.introduction
        if len(rows) > LONGEST_WELCOME:
            rows = [rows[0], note("`list` shows its names and hypotheses.")]
        return [*rows, *self.move(self.lesson.start), Row(""), hint]

    def move(self, number: int) -> list[Row]:
        line = self.lesson.step(number)
        self.number = number
        if self.hides(line):
            return [
                line.heading,
                self.question(line),
                note("Answer with `try LATEX`. `why` is a hint; `reveal` gives up."),
            ]
        self.seen.add(number)
        return line.rows

    def question(self, line: Line) -> Row:
        assert line.relation is not None
        return Row("", formula=f"  {text(line.relation.left)}\n{plain(SIGNS[line.relation.sign])} ?")

    def next(self, _: str) -> list[Row]:
        if self.hides(self.line):
            return (
                self.reveal("")
                if self.number in self.tries
                else [note("Try it first with `try LATEX`, or `reveal` it.")]
            )
        if self.number < len(self.lesson):
            return self.move(self.number + 1)
        score = f" You found {sum(self.tries.values())} of {len(self.tries)} lines." if self.tries else ""
        return [note(f"That was the last step.{score} `list` shows them all, and `quit` leaves.")]

    def back(self, _: str) -> list[Row]:
        return self.move(self.number - 1) if self.number > 1 else [note("This is the first step.")]

    def goto(self, number: str) -> list[Row]:
        if not (number.isdecimal() and len(number) < 10):
            raise LessonError(f"goto needs a step's number, from 1 to {len(self.lesson)}")
        return self.move(int(number))

    def overview(self, _: str) -> list[Row]:
        rows = [replace(line.outline, formula="?") if self.hides(line) else line.outline for line in self.lesson]
        rows[self.number - 1] = replace(rows[self.number - 1], label=f"→ {rows[self.number - 1].label}")
        return [*self.lesson.introduction, Row(None, "Steps"), *rows]

    def why(self, _: str) -> list[Row]:
        return self.line.why(working=not self.hides(self.line)).rows

    def reveal(self, _: str) -> list[Row]:
        if self.hides(self.line):
            self.tries.setdefault(self.number, False)
        self.seen.add(self.number)
        return self.move(self.number)

    def quit(self, _: str) -> list[Row]:
        self.finished = True
        return []

"""Where a student stands in a lesson, and how to move from there. It answers in rows and prints nothing."""

from collections.abc import Callable
from itertools import takewhile
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from derivations.lessons.blackboard import Entry
from derivations.lessons.lesson import Lesson
from derivations.lessons.line import Line
from derivations.lessons.material import PASSING
from derivations.lessons.scope import LessonError, named
from derivations.lessons.sheets import Row, listed, note
from derivations.printing import plain, text
from derivations.printing.layout import SIGNS
from derivations.running.units import guarded

LONGEST_WELCOME = 30  # rows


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

    @property
    def entry(self) -> Entry:
        return next(entry for entry in self.lesson.entries if entry.line.number >= self.number)

    @property
    def following(self) -> Line | None:
        """The next step of the main line."""
        return next((entry.line for entry in self.lesson.entries if entry.line.number > self.number), None)

    def hides(self, line: Line) -> bool:
        askable = line.relation is not None and not line.step.settled and not line.step.expected
        return self.quiz and line.number not in self.seen and askable and line.verdict in PASSING

    def run(self, action: Callable[[], list[Row]]) -> list[Row]:
        """The action's answer. If it fails, or is interrupted, the student stays on the same step."""
        number = self.number or self.lesson.start or 1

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
        lesson = self.lesson
        setting = lesson.setting
        if len(setting) >= LONGEST_WELCOME:
            setting = [note("`list` shows its names and hypotheses.")]
        first = self.move(lesson.start or next(lesson.entries).line.number)
        hint = note("Enter shows the next step. Also: why, numbers, drop, try, quiz, help, quit.")
        return [*lesson.heading, *lesson.contents, *setting, *first, Row(""), hint]

    def move(self, number: int) -> list[Row]:
        """Going to a folded step opens its fold."""
        arrives, self.number = number != self.number, self.lesson.step(number).number
        self.lesson = self.lesson.unfolded(number)
        entry = self.entry
        heading, *rows = entry.line.rows
        if self.hides(entry.line):
            rows = [self.question(entry.line), note("Type your answer. `why` is a hint; `reveal` gives up.")]
        else:
            self.seen.add(number)
        folded = [*entry.folded, note("`unfold` shows the working.")] if entry.folds else []
        return [*entry.opening * arrives, heading, *rows, *folded]

    def question(self, line: Line) -> Row:
        assert line.relation is not None
        return Row("", formula=f"  {text(line.relation.left)}\n{plain(SIGNS[line.relation.sign])} ?")

    def next(self, _: str) -> list[Row]:
        if self.hides(self.line):
            return self.reveal("") if self.number in self.tries else [note("Type an answer first, or `reveal` it.")]
        if following := self.following:
            return self.move(following.number)
        score = f" You found {sum(self.tries.values())} of {len(self.tries)} lines." if self.tries else ""
        return [note(f"That was the last step.{score} `list` shows them all, and `quit` leaves.")]

    def back(self, _: str) -> list[Row]:
        earlier = list(takewhile(lambda n: n < self.number, (entry.line.number for entry in self.lesson.entries)))
        return self.move(earlier[-1]) if earlier else [note("This is the first step.")]

    def goto(self, number: str) -> list[Row]:
        if not (number.isdecimal() and len(number) < 10):
            raise LessonError(f"goto needs a step's number, from 1 to {len(self.lesson)}")
        return self.move(int(number))

    def unfold(self, argument: str) -> list[Row]:
        if argument == "all":
            self.lesson = self.lesson.unfolded()
            return [note("Enter and `list` now show every step.")]
        if not (folds := self.entry.folds):
            raise LessonError("nothing is folded under this step; `why` shows its working")
        self.lesson = self.lesson.unfolded(*(fold.numbers[0] for fold in folds))
        return self.move(folds[0].numbers[0])

    def overview(self, _: str) -> list[Row]:
        rows = [*self.lesson.heading, *self.lesson.setting, *[Row(None, "Steps")] * (not self.lesson.outline.parts)]
        for entry in self.lesson.entries:
            row = replace(entry.brief, formula="?") if self.hides(entry.line) else entry.brief
            arrow = "→ " * (entry.line.number == self.number)
            rows += [*entry.opening, *entry.folded, replace(row, label=f"{arrow}{row.label}")]
        return rows

    def names(self, word: str) -> list[Row]:
        glossary, reading = self.lesson.outline.glossary, self.line.reading
        wanted = glossary.behind([reading.claim] if reading else [])
        if word:
            wanted = glossary.behind([named(word, [*wanted, *self.lesson.names, *glossary.words])])
        return listed("names", glossary.explaining(wanted)) or [note("This step has no name in it.")]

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

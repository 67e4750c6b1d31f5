"""A lesson is a run of steps with their hypotheses, any of which a student can take away."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import cached_property

from msgspec.structs import replace

from derivations.lessons.attempts import PASSING
from derivations.lessons.line import Line
from derivations.lessons.scope import LessonError, declarations, named, names_in, typed
from derivations.lessons.sheets import Row, Sheet, evidence, formula, listed, stated, verdict_row
from derivations.printing import latex, plain, text
from derivations.results import Result, Verdict
from derivations.running.units import check_step
from derivations.steps import Step
from derivations.terms import Context, Name, free_names


class Lesson(Sheet, frozen=True, eq=False, dict=True):
    """The steps of a derivation or a document, each checked when it is first asked about. Iterating gives lines."""

    title: str
    summary: str
    steps: Sequence[Step]
    hypotheses: Context
    check: Callable[[int, frozenset[str]], Result]  # the step at a position, without the hypotheses so labelled
    standing: Callable[[int], Context]  # what may be assumed at a position, besides what its step cites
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

    @property
    def verdicts(self) -> list[Verdict]:
        return [line.verdict for line in self]

    @cached_property
    def names(self) -> list[Name]:
        claims = [reading.claim for step in self.steps for reading in step.readings[:1]]
        return names_in([*claims, *(item.claim for item in self.hypotheses)])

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

    def drop(self, *hypotheses: str) -> Drop:
        """Recheck every step without these hypotheses, each given by its label or by enough to tell it apart."""
        labels = tuple(dict.fromkeys(map(self._label, hypotheses)))
        at_risk = [line for line in self if line.verdict == "tested" or set(labels) & set(line.result.hypotheses)]
        rechecked = [
            (line, self.check(line.number - 1, frozenset(labels))) for line in at_risk if line.verdict in PASSING
        ]
        broken = [(line, result) for line, result in rechecked if result.verdict not in PASSING]
        return Drop(labels, tuple((line, self._sharpened(line, result, labels)) for line, result in broken))

    def _sharpened(self, line: Line, result: Result, dropped: Collection[str]) -> Result:
        """A refutation that also meets the uncited hypotheses about this step's names, if there is one."""
        if line.reading is None or not any(item.label in dropped for item in line.reading.context):
            return result
        names = free_names(line.reading.claim, *(item.claim for item in line.reading.context)).keys()
        kept = tuple(item for item in line.assumable if item.label not in dropped and item.claim.free.keys() <= names)
        sharper = check_step(replace(line.step, readings=(replace(line.reading, context=kept),)), self.seed)
        return sharper if sharper.verdict == "refuted" else result

    def _label(self, word: str) -> str:
        if not self.hypotheses:
            raise LessonError("there is no hypothesis here to drop")
        labels = list(dict.fromkeys(item.label for item in self.hypotheses))
        matches = next((found for found in self._matching(word) if found), []) if word else []
        if len(matches) == 1:
            return matches[0]
        close = matches or get_close_matches(word, labels, n=1)
        advice = f"Did you mean {' or '.join(close)}?" if close else f"The hypotheses are: {'; '.join(labels)}"
        raise LessonError(f"Which hypothesis is {word!r}? {advice}")

    def _matching(self, word: str) -> Iterator[list[str]]:
        """The labels that `word` may mean: by a whole spelling, by a name that they mention, then by a part."""
        forms = {form.replace(" ", "") for form in (word, plain(word), typed(word))} - {""}
        spellings = [
            (item.label, spelling.replace(" ", ""))
            for item in self.hypotheses
            for spelling in (item.label, text(item.claim), typed(latex(item.claim)))
        ]
        yield list(dict.fromkeys(label for label, spelling in spellings if spelling in forms))
        with suppress(LessonError):
            name = named(word, free_names(*(item.claim for item in self.hypotheses)))
            yield list(dict.fromkeys(item.label for item in self.hypotheses if name in item.claim.free))
        yield list(dict.fromkeys(label for label, spelling in spellings if any(form in spelling for form in forms)))


class Drop(Sheet, frozen=True):
    """What breaks without some hypotheses."""

    labels: tuple[str, ...]
    broken: tuple[tuple[Line, Result], ...]  # each step that no longer passes, and its new result

    @property
    def rows(self) -> list[Row]:
        return self.shown(hidden=())

    def shown(self, hidden: Collection[int]) -> list[Row]:
        """The rows, without the formulas of the steps numbered in `hidden`."""
        without = "Without " + " and ".join(f"“{label}”" for label in self.labels)
        if not self.broken:
            return [Row(None, f"{without}, no step breaks.")]
        causes = [pair for pair in self.broken if pair[1].counterexample is not None] or [self.broken[0]]
        rows: list[Row] = []
        for line, result in causes:
            rows.append(Row(None, f"{without}, step {line.number} breaks."))
            rows += [] if line.number in hidden else [formula("", line.statement)]
            rows += [verdict_row(result), *evidence(result)]
        others = [str(line.number) for line, result in self.broken if (line, result) not in causes]
        return [*rows, Row("also lost", f"step{'s' * (len(others) > 1)} {', '.join(others)}")] if others else rows

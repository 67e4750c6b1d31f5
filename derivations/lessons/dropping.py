"""What breaks when a student takes a hypothesis away."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from typing import Generic, TypeVar

from msgspec.structs import replace

from derivations.lessons.material import PASSING, Material, Position
from derivations.lessons.scope import LessonError, named, typed
from derivations.lessons.sheets import Row, Sheet, evidence, formula, verdict_row
from derivations.printing import latex, plain, text
from derivations.results import Result
from derivations.running.units import check_step
from derivations.terms import free_names

Shown = TypeVar("Shown", bound=Position)


class Drop(Sheet, Generic[Shown], frozen=True):
    """What breaks without some hypotheses."""

    labels: tuple[str, ...]
    broken: tuple[tuple[Shown, Result], ...]  # each step that no longer passes, and its new result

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


def drop(lesson: Material, lines: Sequence[Shown], hypotheses: Sequence[str]) -> Drop[Shown]:
    labels = tuple(dict.fromkeys(_label(lesson, word) for word in hypotheses))
    at_risk = [line for line in lines if line.verdict == "tested" or set(labels) & set(line.result.hypotheses)]
    rechecked = [
        (line, lesson.check(line.number - 1, frozenset(labels))) for line in at_risk if line.verdict in PASSING
    ]
    broken = [(line, result) for line, result in rechecked if result.verdict not in PASSING]
    return Drop(labels, tuple((line, _sharpened(line, result, labels)) for line, result in broken))


def _sharpened(line: Position, result: Result, dropped: Collection[str]) -> Result:
    """A refutation that also meets the uncited hypotheses about this step's names, if there is one."""
    if line.reading is None or not any(item.label in dropped for item in line.reading.context):
        return result
    names = free_names(line.reading.claim, *(item.claim for item in line.reading.context)).keys()
    kept = tuple(item for item in line.assumable if item.label not in dropped and item.claim.free.keys() <= names)
    sharper = check_step(replace(line.step, readings=(replace(line.reading, context=kept),)), line.lesson.seed)
    return sharper if sharper.verdict == "refuted" else result


def _label(lesson: Material, word: str) -> str:
    if not lesson.hypotheses:
        raise LessonError("there is no hypothesis here to drop")
    labels = list(dict.fromkeys(item.label for item in lesson.hypotheses))
    matches = next((found for found in _matching(lesson, word) if found), []) if word else []
    if len(matches) == 1:
        return matches[0]
    close = matches or get_close_matches(word, labels, n=1)
    advice = f"Did you mean {' or '.join(close)}?" if close else f"The hypotheses are: {'; '.join(labels)}"
    raise LessonError(f"Which hypothesis is {word!r}? {advice}")


def _matching(lesson: Material, word: str) -> Iterator[list[str]]:
    """The labels that `word` may mean: by a whole spelling, by a name that they mention, then by a part."""
    forms = {form.replace(" ", "") for form in (word, plain(word), typed(word))} - {""}
    spellings = [
        (item.label, spelling.replace(" ", ""))
        for item in lesson.hypotheses
        for spelling in (item.label, text(item.claim), typed(latex(item.claim)))
    ]
    yield list(dict.fromkeys(label for label, spelling in spellings if spelling in forms))
    with suppress(LessonError):
        name = named(word, free_names(*(item.claim for item in lesson.hypotheses)))
        yield list(dict.fromkeys(item.label for item in lesson.hypotheses if name in item.claim.free))
    yield list(dict.fromkeys(label for label, spelling in spellings if any(form in spelling for form in forms)))

"""Makes a lesson of a catalogue entry, a Python derivation, a document or one display of it."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from derivations import catalogue
from derivations.documents.read import Document, read_document
from derivations.lessons.lesson import Lesson
from derivations.lessons.outline import outline_of
from derivations.lessons.scope import LessonError
from derivations.present.wording import location, problem_line
from derivations.printing import text
from derivations.proofs import Derivation
from derivations.proofs.facts import Assumption
from derivations.proofs.load import LoadError
from derivations.proofs.run import judge_steps, steps_of
from derivations.proofs.writing import Row
from derivations.results import Result
from derivations.running import imports
from derivations.running.targets import find_targets, position_in
from derivations.running.units import check_step
from derivations.steps import Step
from derivations.terms import Context, Hypothesis, relevant


def open_lesson(target: str, seed: int = 0, side_files: Path | None = None) -> Lesson:
    """A catalogue name, `FILE`, `FILE:LINE`, or for a notebook `FILE:CELL:LINE`."""
    name, cell, line = position_in(target)
    if os.path.isdir(name):
        raise LessonError(f"{name} is a folder; name one file, or FILE:LINE for one display")
    targets, problems, _ = find_targets([name])
    if problems:
        raise LessonError(f"{name}: {problems[0].message}")
    match targets[0].kind:
        case "catalogue":
            lesson = of_derivation(catalogue.load(name), seed)
            return replace(lesson, start=lesson.step(line).number) if line else lesson
        case "python":
            return _of_python(name, line, seed)
    document = read_document(name, targets[0].with_side_files(side_files).settings)
    if line is None or not document.steps:
        return of_document(name, document, seed)
    places = [step.place for step in document.steps if cell in (None, step.place.cell)]
    if not places:
        raise LessonError(f"{name} has no display in cell {cell}")
    nearest = min(reversed(places), key=lambda place: abs(place.line - line))
    steps = tuple(step for step in document.steps if step.place.display == nearest.display)
    lesson = of_document(location(name, nearest.cell, steps[0].place.line), replace(document, steps=steps), seed)
    return replace(lesson, start=_first_on(line, steps))


def _first_on(line: int, steps: Sequence[Step]) -> int:
    return next((number for number, step in enumerate(steps, 1) if step.place.line == line), 0)


def _of_python(file: str, line: int | None, seed: int) -> Lesson:
    try:
        found = {item.write.__code__.co_firstlineno: item for item in imports.load(file)}
    except LoadError as error:
        raise LessonError(str(error)) from error
    first = max((start for start in found if start <= (line or 0)), default=min(found))
    lesson = of_derivation(found.pop(first), seed)
    others = ", ".join(f"{item.name} ({file}:{start})" for start, item in found.items())
    summary = lesson.summary + (f" This file also has {others}." if others and line is None else "")
    return replace(lesson, summary=summary.strip(), start=_first_on(line or 0, lesson.steps))


def of_derivation(derivation: Derivation[Any], seed: int = 0) -> Lesson:
    rows = derivation.written[0].rows
    roots = (item for item in _lasting(rows) if item.kind == "hypothesis")
    judges = cache(lambda without: judge_steps(derivation, seed, without))
    lasting = _lasting([row for row in rows if not row.expected])

    def standing(position: int) -> Context:
        own = rows[position].fact
        return _context((*(own.hypotheses if own else ()), *lasting))

    def earlier(position: int) -> list[int]:
        facts = ((n, row.fact) for n, row in enumerate(rows[:position]) if row.fact and not row.expected)
        return [n for n, fact in facts if fact.hypotheses and set(fact.hypotheses) <= set(lasting)]

    return Lesson(
        derivation.name,
        derivation.summary,
        steps_of(derivation),
        _context(roots),
        lambda position, without: judges(without)(position),
        standing,
        seed,
        earlier=earlier,
        examples=[bind for entry in (derivation, *derivation.written[0].cited) for bind in entry.written[0].examples],
        outline=outline_of(derivation.written[0]),
    )


def of_results(results: Sequence[Result], entry: catalogue.Entry | None) -> Lesson | None:
    """The derivation whose steps gave these results, which are not checked again. None if its file has changed."""
    place = results[0].place
    try:
        found = [catalogue.load(entry.name)] if entry else imports.load(place.file)
    except LoadError:
        return None
    for lesson in (of_derivation(each) for each in found if each.name == place.derivation):
        if [step.written for step in lesson.steps] == [result.written for result in results]:
            return replace(lesson, check=lambda position, _: results[position])
    return None


def _lasting(rows: Sequence[Row]) -> list[Assumption]:
    """What the rows assume, less what a later one discharges, such as a case or an inductive hypothesis."""
    facts = [row.fact for row in rows if row.fact]
    assumed = {row.goal: set(row.fact.hypotheses) for row in rows if row.fact}
    ended = {item for fact in facts for goal in fact.goals for item in assumed.get(goal, set()) - set(fact.hypotheses)}
    return [item for fact in facts for item in fact.hypotheses if item not in ended]


def _context(assumptions: Iterable[Assumption]) -> Context:
    return tuple(dict.fromkeys(Hypothesis(item.label, item.claim) for item in assumptions if item.kind != "range"))


def of_document(title: str, document: Document, seed: int = 0) -> Lesson:
    if document.errors:
        raise LessonError("; ".join(map(problem_line, document.errors)).replace(": error:", ":"))
    steps = [_recontextualised(step, _relabelled) for step in document.steps]
    if not steps:
        raise LessonError(f"{title or 'this text'} has no displayed equation")

    @cache
    def check(position: int, without: frozenset[str]) -> Result:
        step = _recontextualised(steps[position], lambda context: (x for x in context if x.label not in without))
        return check(position, frozenset()) if without and step == steps[position] else check_step(step, seed)

    bearing = (item for step in steps for first in step.readings[:1] for item in relevant(first.context, first.claim))
    return Lesson(
        title, "", steps, tuple(dict.fromkeys(bearing)), check, lambda position: (), seed, macros=document.macros
    )


def _recontextualised(step: Step, change: Callable[[Context], Iterable[Hypothesis]]) -> Step:
    return replace(step, readings=tuple(replace(item, context=tuple(change(item.context))) for item in step.readings))


def _relabelled(context: Context) -> Iterable[Hypothesis]:
    """A document labels a hypothesis by its directive, which may state several. Here it goes by what it says."""
    return (replace(item, label=_said(item.claim)) for item in context)


_said = lru_cache(maxsize=1024)(text)

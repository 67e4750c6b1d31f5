"""What breaks when a student takes a hypothesis away, and values that show it and meet all the other hypotheses."""

from collections.abc import Collection, Iterator, Sequence
from typing import Generic, TypeVar

from msgspec.structs import replace

from derivations.falsify import Instance, instance
from derivations.lessons.examples import Case
from derivations.lessons.labels import labels_meant
from derivations.lessons.material import PASSING, Material, Position
from derivations.lessons.numbers import Numbers, Question, answer, in_examples, question, quoted
from derivations.lessons.sheets import Row, Sheet, evidence, formula, verdict_row
from derivations.results import Result
from derivations.terms import free_names

Shown = TypeVar("Shown", bound=Position)
MOST_SAMPLED = 3  # steps whose counterexample is looked for without an example


class Drop(Sheet, Generic[Shown], frozen=True):
    """What breaks without some hypotheses."""

    labels: tuple[str, ...]
    broken: tuple[tuple[Shown, Result], ...]  # each step that no longer passes, and its new result
    counterexamples: tuple[tuple[Shown, Numbers], ...] = ()  # of the first step that is false, and of its conclusion

    @property
    def rows(self) -> list[Row]:
        return self.shown(hidden=())

    def shown(self, hidden: Collection[int]) -> list[Row]:
        """The rows, without the formulas of the steps numbered in `hidden`."""
        without = f"Without {quoted(self.labels)}"
        if not self.broken:
            return [Row(None, f"{without}, no step breaks.")]
        rows, told = list[Row](), set[int]()

        def tell(line: Position, heading: str, *facts: Row) -> None:
            told.add(line.number)
            rows.extend([Row(None, heading), *([] if line.number in hidden else [formula("", line.statement)]), *facts])

        for line, numbers in self.counterexamples:
            if told:
                tell(line, f"So does the conclusion, step {line.number}.", *numbers.evidence("counterexample"))
            else:
                result = next(result for other, result in self.broken if other.number == line.number)
                facts = verdict_row(result), *numbers.evidence("counterexample")
                tell(line, f"{without}, step {line.number} breaks.", *facts)
        for line, result in () if told else self.broken:
            if result.counterexample is not None:
                tell(line, f"{without}, step {line.number} breaks.", verdict_row(result), *evidence(result))
                if others := _not_cited(line, self.labels):
                    rows.append(Row("", f"These values need not meet {quoted(others)}.", style="open"))
        if not told:
            line = self.broken[0][0]
            words = "Its proof needs this, but no counterexample was found. The step may be true all the same."
            tell(line, f"{without}, step {line.number} is not proved.", Row("", words, style="open"))
        lost = [str(line.number) for line, _ in self.broken if line.number not in told]
        return [*rows, Row("also lost", f"step{'s' * (len(lost) > 1)} {', '.join(lost)}")] if lost else rows


def drop(lesson: Material, lines: Sequence[Shown], hypotheses: Sequence[str]) -> Drop[Shown]:
    labels = tuple(dict.fromkeys(label for word in hypotheses for label in labels_meant(word, lesson.hypotheses)))
    at_risk = [line for line in lines if line.verdict == "tested" or set(labels) & set(line.result.hypotheses)]
    rechecked = [
        (line, lesson.check(line.number - 1, frozenset(labels))) for line in at_risk if line.verdict in PASSING
    ]
    broken = [(line, result) for line, result in rechecked if result.verdict not in PASSING]
    found = _counterexamples(broken, labels)
    for position, (line, result) in enumerate(broken):
        if found and line is found[0][0]:
            values, sides = found[0][1].values, found[0][1].sides
            refuted = replace(result, verdict="refuted", reason="it fails on a counterexample", hint="")
            broken[position] = line, replace(refuted, counterexample=values, values=sides)
    return Drop(labels, tuple(broken), tuple(found))


def _counterexamples(broken: Sequence[tuple[Shown, Result]], labels: Sequence[str]) -> list[tuple[Shown, Numbers]]:
    """A document's steps have all their hypotheses already, so the checker's own counterexamples serve there."""
    lines = [line for line, _ in broken if line.lesson.standing(line.number - 1)]
    asked = {line.number: question(line, labels) for line in lines}
    false = {line.number: case for line in lines if (case := next(_in_examples(asked[line.number]), None))}
    if not false and lines:
        refuted = [line for line, result in broken if result.verdict == "refuted" and line.number in asked]
        for line in [*(refuted or lines)[: MOST_SAMPLED - 1], _conclusion(lines)]:
            false |= {line.number: case} if line.number not in false and (case := _sampled(asked[line.number])) else {}
    failing = [line for line in lines if line.number in false]
    told = {line.number: line for line in (failing[0], _conclusion(failing))} if failing else {}
    return [(line, _answer(asked[number], false[number], line is failing[0])) for number, line in told.items()]


def _conclusion(lines: Sequence[Shown]) -> Shown:
    """The last of them in the part that has the most."""
    parts = [line.lesson.outline.parts.get(line.number) for line in lines]
    return max(reversed(lines), key=lambda line: parts.count(line.lesson.outline.parts.get(line.number)))


def _in_examples(asked: Question) -> Iterator[Case]:
    """Where the step fails, and no hypothesis that is left does."""
    for case in in_examples(asked, 0, {}, False, []):
        if not (case.broken or case.instance.holds):
            yield case


def _sampled(asked: Question) -> Case | None:
    found = instance(asked.claim, asked.context, asked.line.lesson.seed, holds=False)
    return Case(found) if isinstance(found, Instance) and not found.holds else None


def _answer(asked: Question, case: Case, first: bool) -> Numbers:
    """The first also lists what the step and the dropped hypotheses are made of."""
    if not first:
        return answer(replace(asked, dropped=()), replace(case, sources=()))
    names = free_names(asked.claim, *(item.claim for item in asked.dropped))
    return answer(asked, case, [name for name in names if name.field != "integer" and not name.random])


def _not_cited(line: Position, labels: Collection[str]) -> list[str]:
    """The hypotheses that stand at a step, and that its own check did not see."""
    cited = {item.claim for item in line.reading.context} if line.reading else set()
    standing = question(line, labels).context if line.lesson.standing(line.number - 1) else ()
    return list(dict.fromkeys(item.label for item in standing if item.claim not in cited))

"""What breaks when a student takes a hypothesis away, and values that show it and meet all the other hypotheses."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import reduce
from typing import Generic, TypeVar

from msgspec.structs import replace

from derivations.falsify import Instance, instance
from derivations.lessons.examples import Case
from derivations.lessons.labels import labels_meant
from derivations.lessons.material import PASSING, Material, Position
from derivations.lessons.numbers import Numbers, Question, answer, in_examples, question, quoted
from derivations.lessons.sheets import Row, Sheet, evidence, formula, listed, verdict_row
from derivations.proofs.substitution import ProofError, substitute
from derivations.results import Result
from derivations.running.units import check_step
from derivations.terms import Claim, Distributed, Name, Relation, Term, Use, free_names

Shown = TypeVar("Shown", bound=Position)
MOST_SAMPLED = 3  # steps whose counterexample is looked for without an example
UNREFUTED = "its proof needs what was dropped, but no counterexample was found that meets the other hypotheses"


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
                tell(line, f"So does the conclusion, step {line.number}.", *numbers.evidence("values"))
            else:
                result = next(result for other, result in self.broken if other.number == line.number)
                facts = verdict_row(result), *numbers.evidence("counterexample")
                tell(line, f"{without}, step {line.number} breaks.", *facts)
        for line, result in () if told else self.broken:
            if result.counterexample is not None:
                tell(line, f"{without}, step {line.number} breaks.", verdict_row(result), *evidence(result))
        if not told:
            line = self.broken[0][0]
            tell(line, f"{without}, step {line.number} is not proved.", Row("", UNREFUTED, style="open"))
        lost = [str(line.number) for line, _ in self.broken if line.number not in told]
        return [*rows, Row("also lost", f"step{'s' * (len(lost) > 1)} {', '.join(lost)}")] if lost else rows


def drop(lesson: Material, lines: Sequence[Shown], hypotheses: Sequence[str]) -> Drop[Shown]:
    labels = tuple(dict.fromkeys(label for word in hypotheses for label in labels_meant(word, lesson.hypotheses)))
    at_risk = [line for line in lines if line.verdict == "tested" or set(labels) & set(line.result.hypotheses)]
    rechecked = [
        (line, lesson.check(line.number - 1, frozenset(labels))) for line in at_risk if line.verdict in PASSING
    ]
    broken = [(line, result) for line, result in rechecked if result.verdict not in PASSING]
    false = _counterexamples(broken, labels)
    failing = [line for line, _ in broken if line.number in false]
    results = [
        (line, _settled(line, result, labels, false.get(line.number), line in failing[:1])) for line, result in broken
    ]
    told = {line.number: line for line in (failing[0], _conclusion(failing))} if failing else {}
    shown = [(line, _answer(question(line, labels), false[line.number], line is failing[0])) for line in told.values()]
    return Drop(labels, tuple(results), tuple(shown))


def _counterexamples(broken: Sequence[tuple[Position, Result]], labels: Sequence[str]) -> dict[int, Case]:
    """By step. A document's steps have all their hypotheses already, so the checker's own counterexamples serve."""
    asked = {line.number: question(line, labels) for line, _ in broken if line.lesson.standing(line.number - 1)}
    false = {number: case for number in asked if (case := _in_an_example(asked[number]))}
    if false or not asked:
        return false
    lines = [each.line for each in asked.values()]
    refuted = [line for line, result in broken if result.verdict == "refuted" and line.number in asked]
    tried = dict.fromkeys(line.number for line in (*(refuted or lines)[: MOST_SAMPLED - 1], _conclusion(lines)))
    return {number: case for number in tried if (case := _sampled(asked[number]))}


def _conclusion(lines: Sequence[Shown]) -> Shown:
    """The last of them in one part: the first part in which the text prints one, or else the first."""
    parts = lines[0].lesson.outline.parts
    chosen = next((line for line in lines if line.step.place.printed_at), lines[0])
    return [line for line in lines if parts.get(line.number) == parts.get(chosen.number)][-1]


def _in_an_example(asked: Question) -> Case | None:
    """Where the step fails, and no hypothesis that is left does."""
    cases = in_examples(asked, 0, {}, False, [])
    return next((case for case in cases if not (case.broken or case.instance.holds)), None)


def _sampled(asked: Question) -> Case | None:
    found = instance(asked.claim, asked.context, asked.line.lesson.seed, holds=False) if asked.is_sampled else None
    return Case(found) if isinstance(found, Instance) and not found.holds else None


def _settled(line: Position, result: Result, labels: Sequence[str], case: Case | None, first: bool) -> Result:
    """A recheck sees only what the step cites. Its counterexample stays only if no other hypothesis bears on it."""
    if case and (first or result.verdict == "refuted"):
        refuted = replace(result, verdict="refuted", reason="it fails on a counterexample", hint="")
        return replace(refuted, counterexample=case.instance.values, values=case.instance.sides)
    if result.verdict == "refuted" and line.reading and line.lesson.standing(line.number - 1):
        context = (asked := question(line, labels)).context
        if not {item.claim for item in context} <= {item.claim for item in line.reading.context}:
            unproved = replace(result, verdict="open", reason=UNREFUTED, counterexample=None, values=None, hint="")
            if not asked.is_sampled:
                return unproved
            step = replace(line.step, readings=(replace(line.reading, context=context),))
            return sharper if (sharper := check_step(step, line.lesson.seed)).verdict == "refuted" else unproved
    return result


def _answer(asked: Question, case: Case, first: bool) -> Numbers:
    """The first also lists what the step and the dropped hypotheses are made of, and states those."""
    if not first:
        return answer(asked, replace(case, sources=()))
    dropped = [item.claim for item in asked.dropped if not isinstance(item.claim, Distributed)]
    names = free_names(asked.claim, *dropped)
    plain = [Use(name) for name in names if not (name.field == "integer" or name.random or name.ranges or name.inputs)]
    numbers = answer(asked, case, [*dropped, *filter(None, map(_unfolded, dropped)), *plain])
    unmet = listed("without", [formula("", item.claim) for item in asked.dropped])
    return replace(numbers, shown=[*unmet, *numbers.shown])


def _unfolded(claim: Claim) -> Term | None:
    """What the left side stands for, if it is a defined name: for p(0), the definition of p at 0."""
    match claim:
        case Relation(Use(Name(body=Term() as body, parameters=parameters)) as left):
            with suppress(ProofError):
                return reduce(lambda term, pair: substitute(term, *pair), zip(parameters, left.args, strict=True), body)
    return None

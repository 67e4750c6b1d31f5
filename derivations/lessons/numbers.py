"""Both sides of a step on small values that meet every hypothesis that stands there. A student may set any value.

The values come from one of the derivation's examples if one serves, and are sampled otherwise.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from derivations.falsify import Instance, Undecided, instance
from derivations.falsify.instances import is_telling
from derivations.lessons.cases import written_out
from derivations.lessons.examples import Case, case_in
from derivations.lessons.listing import approach, listing
from derivations.lessons.material import PASSING, Position
from derivations.lessons.scope import LessonError, named, typed
from derivations.lessons.sheets import Row, Sheet, formula, listed
from derivations.printing import text
from derivations.terms import (
    INFINITY,
    ONE,
    SCALAR,
    Claim,
    Context,
    Distributed,
    ForAll,
    Implies,
    Name,
    Node,
    Relation,
    Term,
    Use,
    bare_random,
    free_names,
    relevant,
)

MOST_ENTRIES = 400  # of one value
LARGEST_COUNT = 200  # that a student may set in an example, whose work has no other limit
REDRAWS = 3  # of an example whose new values break a hypothesis


class Numbers(Sheet, frozen=True):
    values: dict[str, Any]  # by the names' LaTeX, with those that only the hypotheses mention
    sides: tuple[str, str] | None
    holds: bool | None
    value: Callable[[Term], Any]  # of any term in the same names, as a matrix
    broken: str = ""  # a hypothesis that the chosen values do not meet
    unchecked: tuple[str, ...] = ()  # the hypotheses that had to be left out to find any values
    shown: Sequence[Row] = ()  # the values that the step shows, and where they come from
    remarks: Sequence[str] = ()

    def evidence(self, label: str) -> list[Row]:
        """The values under this label, and the sides."""
        shown = [Row(label, row.words, row.formula, row.tex) if row.label == "values" else row for row in self.shown]
        return [*shown, Row("left side", self.sides[0]), Row("right side", self.sides[1])] if self.sides else shown

    @property
    def rows(self) -> list[Row]:
        outcome = (
            Row("", "✓ it holds here", style="proved") if self.holds else Row("", "✗ it fails here", style="refuted")
        )
        return [*self.evidence("values"), outcome, *(Row("", words, style="open") for words in self.remarks)]


class Question(Struct, frozen=True):
    """A step, and the hypotheses that its values must meet."""

    line: Position
    claim: Claim  # without its "for all"
    variables: tuple[Name, ...]  # of that, or of a definition
    context: Context
    dropped: Context = ()

    @property
    def names(self) -> list[Name]:
        return list(free_names(self.claim, *(item.claim for item in self.context)))

    @property
    def is_sampled(self) -> bool:
        """Sampling seldom meets what is assumed of functions, and is slow to give up. Examples take its place."""
        return not (self.line.lesson.examples and any(name.inputs for name in self.names))

    @property
    def conclusion(self) -> Claim:
        return self.claim.conclusion if isinstance(self.claim, Implies) else self.claim


def question(line: Position, without: Collection[str] = ()) -> Question:
    """All of a derivation's hypotheses stand at a step, and what it has taken on trust so far. The rest follows."""
    if line.reading is None or isinstance(claim := line.statement, str):
        raise LessonError(f"step {line.number} has no formula that can be evaluated")
    variables: tuple[Name, ...] = ()
    while isinstance(claim, ForAll):
        variables, claim = variables + claim.variables, claim.claim
    if isinstance(claim, Relation) and isinstance(claim.left, Use) and line.step.settled == "definition":
        variables += claim.left.name.parameters
    ahead = [step for step in line.lesson.steps[line.number :] if step.settled == "assumed"]
    trusted = {reading.claim for step in ahead for reading in step.readings}
    routine = line.reading.routine and [item for item in line.reading.routine if item.label in line.result.conditions]
    standing = [item for item in line.lesson.standing(line.number - 1) if item.claim not in trusted]
    labels = {item.label for item in line.lesson.hypotheses}  # what a lemma gives goes by what it says
    standing = [item if item.label in labels else replace(item, label=text(item.claim)) for item in standing]
    standing = standing or list(line.reading.context)
    context = relevant((item for item in (*standing, *routine) if item.label not in without), claim)
    return Question(line, claim, variables, context, tuple(item for item in standing if item.label in without))


def variables(line: Position) -> list[Name]:
    """The names that a student may set, the step's own first."""
    return [] if isinstance(line.statement, str) else question(line).names


def numbers(line: Position, chosen: Mapping[str, Any], seed: int) -> Numbers:
    """The seed's values with the `chosen` ones. The others stay as they were, if the hypotheses allow it."""
    asked, faults = question(line), list[str]()
    fixed = {(name := named(word, asked.names)): _checked(name, value) for word, value in chosen.items()}
    verdict = "definition" if line.step.settled else line.verdict
    holds = False if verdict in ("refuted", "suspect") else True if verdict in (*PASSING, "definition") else None
    cases, own = [], [Use(name) for name in fixed if not name.ranges]
    for case in in_examples(asked, seed, fixed, holds, faults):
        found = case.instance
        if not case.broken and (fixed or (holds in (None, found.holds) and is_telling(asked.conclusion, found.sides))):
            return answer(asked, case, own)
        cases.append(case)
    if dull := [case for case in cases if not case.broken and holds in (None, case.instance.holds)]:
        return answer(asked, dull[0], own)
    if fixed and cases:  # other values may go with the chosen ones
        other = instance(asked.claim, asked.context, seed, fixed) if asked.is_sampled else None
        return answer(asked, Case(other) if isinstance(other, Instance) else cases[0], own)
    faults += [f"it breaks {quoted(_labels(case.broken))}" for case in cases if case.broken]
    remarks = [f"The derivation's example was not used: {faults[0]}."] if faults and not (fixed or seed) else []
    case, unchecked = _sampled(asked, seed, fixed, holds)
    return answer(asked, case, own, unchecked, remarks)


def in_examples(
    asked: Question, seed: int, fixed: Mapping[Name, Any], holds: bool | None, faults: list[str]
) -> Iterator[Case]:
    """The step in each example that has values for its names. Why any stopped goes to `faults`."""
    dropped = [item.claim for item in asked.dropped]
    large = any(name.field == "integer" and np.max(np.abs(x)) > LARGEST_COUNT for name, x in fixed.items())
    for bind in () if large else asked.line.lesson.examples:
        for draw in [seed * REDRAWS + n for n in range(REDRAWS)] if seed else [0]:
            try:
                case = case_in(bind, asked.claim, asked.variables, asked.context, draw, fixed, dropped, holds)
            except Exception as error:  # the author's code may raise anything
                faults.append(f"it stopped with {type(error).__name__}: {error}")
            else:
                yield from [case] if case else []


def _sampled(asked: Question, seed: int, fixed: Mapping[Name, Any], holds: bool | None) -> tuple[Case, Context]:
    """Under all the hypotheses, or else under what the step cites and those about the same names; with the rest."""
    assert asked.line.reading is not None
    cited = relevant(asked.line.reading.context, asked.claim)
    names = free_names(asked.claim, *(item.claim for item in cited)).keys()
    fewer = tuple(dict.fromkeys((*cited, *(item for item in asked.context if item.claim.free.keys() <= names))))
    contexts = list(dict.fromkeys((asked.context, fewer, cited) if holds is False else (asked.context, fewer)))
    for context in contexts:
        found = _keeping(asked, context, seed, fixed, holds)
        unchecked = tuple(item for item in asked.context if item not in context)
        if isinstance(found, Instance):
            if holds is False and found.holds and not fixed and context != contexts[-1]:
                continue  # the step may be false just because it leaves a hypothesis out
            return Case(found), unchecked
        for label in _labels(context) if fixed and not found.exhausted else ():
            broken = tuple(item for item in context if item.label == label)
            without = instance(asked.claim, tuple(item for item in context if item not in broken), seed, fixed)
            if isinstance(without, Instance):
                return Case(without, broken), unchecked
    assert isinstance(found, Undecided)
    raise LessonError(found.reason)


def _keeping(
    asked: Question, context: Context, seed: int, fixed: Mapping[Name, Any], holds: bool | None
) -> Instance | Undecided:
    found = instance(asked.claim, context, seed, holds=holds)
    if fixed:
        kept = _plain_values(asked, found.values if isinstance(found, Instance) else {})
        found = instance(asked.claim, context, seed, kept | dict(fixed))
        return instance(asked.claim, context, seed, fixed) if isinstance(found, Undecided) else found
    if holds is False and (isinstance(found, Undecided) or found.holds):  # it fails only on rare values
        rare = instance(asked.claim, context, seed, _plain_values(asked, asked.line.result.counterexample or {}), holds)
        return rare if isinstance(rare, Instance) and not rare.holds else found
    return found


def _plain_values(asked: Question, values: Mapping[str, Any]) -> dict[Name, Any]:
    plain = (name for name in asked.names if not (name.random or name.inputs or name.ranges))
    return {name: values[name.latex] for name in plain if _is_numeric(values.get(name.latex))}


def answer(
    asked: Question, case: Case, also: Iterable[Node] = (), unchecked: Context = (), remarks: Sequence[str] = ()
) -> Numbers:
    """Lists the step's own values, and those in the terms and claims that are `also` wanted."""
    claim, found = asked.conclusion, case.instance
    laws = [item.claim for item in asked.context if isinstance(item.claim, Distributed)]
    laws = [law for law in laws if law.name in claim.free]
    nodes = [asked.claim, *laws, *also]
    sides = (claim.left, claim.right) if isinstance(claim, Relation) else ()
    values = [*(Row("", line) for line in listing(nodes, found, sides)), *(formula("", law) for law in laws)]
    if bare_random(claim):
        values.append(Row("", _outcome(laws, found)))
    shown = [
        *listed("from", [Row("", words) for words in case.sources]),
        *listed("values", values),
        *listed("on the way", [Row("", line) for line in approach(claim, found)]),
    ]
    broken, left_out = _labels(case.broken), _labels(unchecked)
    remarks = [
        *remarks,
        *[f"These values break the hypothes{'e' if broken[1:] else 'i'}s {quoted(broken)}."] * bool(broken),
        *[f"No such values were found that also meet {quoted(left_out)}."] * bool(left_out),
    ]
    return Numbers(found.values, found.sides, found.holds, found.value, "".join(broken[:1]), left_out, shown, remarks)


def _outcome(laws: Sequence[Distributed], found: Instance) -> str:
    """Which outcome the sides are of."""
    which = "the first" if found.holds else "one"
    drawn = {law.name.latex: found.values[law.name.latex] for law in laws if law.name.latex in found.values}
    return (
        f"the sides are at the outcome {', '.join(written_out(drawn))}"
        if drawn
        else f"the sides are at {which} outcome"
    )


def _labels(context: Context) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item.label for item in context))


def quoted(labels: Sequence[str]) -> str:
    words = [f"“{label}”" for label in labels]
    words = [*words[:2], f"{len(words) - 2} more"] if len(words) > 4 else words
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def _is_numeric(value: Any) -> bool:
    try:
        array = np.asarray(value)
    except ValueError:  # rows that differ in length
        return False
    return array.dtype.kind in "iuf" and 0 < array.size <= MOST_ENTRIES and bool(np.isfinite(array).all())


def _checked(name: Name, value: Any) -> Any:
    if not _is_numeric(value):
        raise LessonError(f"give {typed(name.latex)} a number, or a list or a matrix of at most {MOST_ENTRIES} numbers")
    if name.inputs:
        raise LessonError(f"{typed(name.latex)} is a function, so it cannot be given numbers")
    if not (name.random or name.ranges) and name.shape == SCALAR and np.size(value) != 1:
        raise LessonError(f"{typed(name.latex)} is a single number")
    if name.within == (ONE, INFINITY) and (np.min(value) < 1 or np.mod(value, 1).any()):
        raise LessonError(f"{typed(name.latex)} is a whole number from 1 up")
    return value

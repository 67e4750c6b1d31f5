"""What a lesson is made of: steps with their hypotheses, and a way to check each. Every question starts from here."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from msgspec import field

from derivations.latex.expansion.snapshots import Macros
from derivations.lessons.outline import Outline
from derivations.lessons.scope import names_in
from derivations.lessons.sheets import Sheet
from derivations.proofs import Example
from derivations.results import Result, Verdict
from derivations.steps import Reading, Step
from derivations.terms import Claim, Context, ForAll, Iff, Implies, Misshapen, Name, Relation

PASSING = ("proved", "tested")


class Material(Sheet, frozen=True, eq=False, dict=True):
    title: str
    summary: str
    steps: Sequence[Step]
    hypotheses: Context
    check: Callable[[int, frozenset[str]], Result]  # the step at a position, without the hypotheses so labelled
    standing: Callable[[int], Context]  # what may be assumed at a position, besides what its step cites
    seed: int = 0
    examples: Sequence[Callable[[Example], None]] = ()
    start: int = 0  # the step that was asked for, if any
    outline: Outline = field(default_factory=Outline)
    earlier: Callable[[int], Sequence[int]] = lambda position: ()  # the positions of results that still hold at one
    macros: Macros | None = None  # of a document

    def __len__(self) -> int:
        return len(self.steps)

    @cached_property
    def names(self) -> list[Name]:
        claims = [reading.claim for step in self.steps for reading in step.readings[:1]]
        return names_in([*claims, *(item.claim for item in self.hypotheses)])

    @property
    def positions(self) -> Iterator["Position"]:
        return (Position(self, number) for number in range(1, len(self) + 1))


class Position(Sheet, frozen=True):
    """One step of a lesson."""

    lesson: Material
    number: int

    @property
    def step(self) -> Step:
        return self.lesson.steps[self.number - 1]

    @property
    def result(self) -> Result:
        return self.lesson.check(self.number - 1, frozenset())

    @property
    def verdict(self) -> Verdict:
        return self.result.verdict

    @property
    def because(self) -> str:
        return self.step.because

    @property
    def latex(self) -> str:
        return self.step.expanded or self.step.written

    @property
    def reading(self) -> Reading | None:
        """The meaning that the verdict is about."""
        readings = self.step.readings
        if len(readings) < 2:
            return readings[0] if readings else None
        return next((item for item in readings if item.guesses == self.result.guesses), readings[0])

    @property
    def statement(self) -> Claim | str:
        """The step as it was understood, or else as it was written."""
        return self.reading.claim if self.reading and not isinstance(self.reading.claim, Misshapen) else self.latex

    @property
    def relation(self) -> Relation | None:
        return relation_in(self.reading.claim) if self.reading else None

    @property
    def assumable(self) -> Context:
        """What this step cites, and whatever else its derivation takes for granted here."""
        cited = self.reading.context if self.reading else ()
        return tuple(dict.fromkeys((*cited, *self.lesson.standing(self.number - 1))))

    @property
    def continues(self) -> bool:
        """Whether its left side is the right side of the step before."""
        before = Position(self.lesson, self.number - 1).relation if self.number > 1 else None
        return before is not None and isinstance(self.statement, Relation) and before.right == self.statement.left


def relation_in(claim: Claim | None) -> Relation | None:
    """The relation that a claim asserts, under any "for all" and any premise."""
    match claim:
        case ForAll(_, inner) | Implies(_, inner) | Iff(_, inner):
            return relation_in(inner)
    return claim if isinstance(claim, Relation) else None

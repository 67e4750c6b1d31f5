"""What can be cited: a conclusion, with all that it rests on. Trusted to leave out no hypothesis."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from msgspec import Struct

from derivations import catalogue
from derivations.proofs.run import judge_steps
from derivations.steps import Step
from derivations.terms import Claim, Context, Hypothesis, Name, Relation, free_names, relevant


class Theorem(Struct, frozen=True):
    """Where the `hypotheses` hold, the `chosen` names have values for which all the `conclusions` do."""

    source: str
    hypotheses: Context
    conclusions: tuple[Claim, ...]
    is_proved: Callable[[], bool]  # dear, so it is asked last
    chosen: frozenset[Name] = frozenset()
    partial: bool = False  # the first conclusion holds only where its sides are defined

    @property
    def names(self) -> list[Name]:
        claims = (*(each.claim for each in self.hypotheses), *self.conclusions)
        return [name for name in free_names(*claims) if name not in self.chosen]


@cache
def of_entry(name: str, seed: int) -> list[Theorem]:
    """What the entry concludes by a rule, and each step that no other uses."""
    derivation = catalogue.load(name)
    rows, judge = derivation.written[0].rows, judge_steps(derivation, seed)
    used = {goal for row in rows if row.fact for goal in row.fact.goals if goal is not row.goal}
    found = []
    for position, row in enumerate(rows):
        if row.fact is None or row.expected or row.kind not in ("step", "rule") or row.goal in used:
            continue
        behind = {kind: [each for each in row.fact.hypotheses if each.kind == kind] for kind in _KINDS}
        found.append(
            Theorem(
                name,
                tuple(Hypothesis(each.label, each.claim) for each in (*behind["hypothesis"], *behind["trusted"]))
                + tuple(_nonempty(each.claim) for each in behind["range"]),
                (row.fact.claim, *(each.claim for each in behind["obtained"])),
                partial(lambda position: judge(position).verdict == "proved", position),
                frozenset(name for each in behind["obtained"] for name in each.names),
                partial=row.kind == "step",
            )
        )
    return found


_KINDS = ("hypothesis", "trusted", "obtained", "range")


def _nonempty(within: Claim) -> Hypothesis:
    """From lower ≤ index ≤ upper."""
    above, below = (each for each in within.children if isinstance(each, Relation))
    return Hypothesis("an index has a value", above.left <= below.right)


def of_step(step: Step, is_proved: Callable[[Claim, Context], bool]) -> Iterator[Theorem]:
    """Each reading that needs no guess."""
    for reading in step.readings if not step.expected else ():
        if isinstance(reading.claim, Relation) and not (reading.guesses or reading.weaker or reading.leans_on):
            context = relevant(reading.context, reading.claim)
            proved = cache(partial(is_proved, reading.claim, context))
            yield Theorem("an earlier equation", context, (reading.claim,), proved, partial=True)

"""What a labelled display leaves for later steps, and what `by` takes from it."""

from collections.abc import Iterator

from msgspec.structs import replace

from derivations.latex.scope import Scope
from derivations.reading.context.environment import Environment, Labelled
from derivations.steps import Step
from derivations.terms import And, Hypothesis, Implies, Independent, relevant


def labelling(before: Environment, after: Environment, labels: tuple[str, ...], steps: list[Step]) -> Environment:
    if not labels:
        return after
    known, standing = set(before.knowledge.facts()), before.declared.scope.hypotheses
    stated = tuple(fact for fact in after.knowledge.facts() if fact not in known)
    granted = tuple(each for each in after.declared.scope.hypotheses if each not in standing and each.trust)
    return replace(
        after,
        cited={**after.cited, **dict.fromkeys(labels, stated)},
        labelled={**after.labelled, **dict.fromkeys(labels, Labelled(tuple(steps), granted, standing))},
    )


def citing(step: Step, names: list[str], environment: Environment) -> Step:
    """A name that is no label is a catalogue entry's."""
    if not names:
        return step
    found = environment.labelled
    cited = tuple(each for name in names for each in (found[name].steps if name in found else [name]))
    displays = [found[name] for name in names if name in found]
    granted = tuple(_granted(displays, environment.declared.scope))
    readings = (replace(each, context=(*each.context, *granted)) for each in step.readings)
    return replace(step, by=cited, readings=tuple(readings))


def _granted(displays: list[Labelled], scope: Scope) -> Iterator[Hypothesis]:
    """What was trusted in a block that has ended, on the hypotheses that it had there.

    A reason such as "for small steps" may rest on any of them that is about a name which still stands.
    """
    names = {binding.name for binding in scope}
    for display in displays:
        ended = [other for other in display.standing if other not in scope.hypotheses]
        for each in (each for each in display.granted if each not in scope.hypotheses):
            near = relevant(display.standing, each.claim)
            lapsed = tuple(x.claim for x in ended if x in near or x.claim.free.keys() <= names)
            if not any(isinstance(claim, Independent) for claim in lapsed):  # which cannot be a premise
                yield replace(each, claim=Implies(And(lapsed), each.claim)) if lapsed else each

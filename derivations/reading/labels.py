"""What a labelled display leaves for later steps, and what `by` takes from it."""

from msgspec.structs import replace

from derivations.reading.context.environment import Environment, Labelled
from derivations.steps import Step
from derivations.terms import And, Context, Hypothesis, Implies, relevant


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
    readings = (replace(each, context=(*each.context, *_granted(displays, each.context))) for each in step.readings)
    return replace(step, by=cited, readings=tuple(readings))


def _granted(displays: list[Labelled], context: Context) -> list[Hypothesis]:
    """What was trusted in a block that has ended, on the hypotheses that it had there."""
    found = []
    for display in displays:
        for each in (each for each in display.granted if each not in context):
            lapsed = tuple(other.claim for other in relevant(display.standing, each.claim) if other not in context)
            found.append(replace(each, claim=Implies(And(lapsed), each.claim)) if lapsed else each)
    return found

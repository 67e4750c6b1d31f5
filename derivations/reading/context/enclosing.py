"""Directives that end: those of a block between `begin` and `end`, and those of a `local` set."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from derivations.latex.errors import DirectiveError
from derivations.latex.expansion.expander import Expander
from derivations.latex.reader import Reader
from derivations.reading.context.environment import Environment, Local
from derivations.reading.context.knowledge import Knowledge
from derivations.steps import Step
from derivations.terms import Context, relevant


def begun(environment: Environment) -> Environment:
    declared = environment.declared.directed("begin")
    return replace(environment, declared=declared, ending=(*environment.ending, frozenset()))


def ended(environment: Environment) -> Environment:
    """Without the block's directives, nor the facts that rest on them."""
    declared = environment.declared.directed("end")
    *others, ending = environment.ending or (frozenset(),)  # a `reset` within the block has left nothing outside

    def rest(known: Knowledge) -> Knowledge:
        return known.revised(lambda fact: None if fact.quoted in ending else fact) if ending else known

    frames, closed = (
        tuple(replace(frame, knowledge=rest(frame.knowledge)) for frame in own)
        for own in (environment.frames, environment.closed)
    )
    recalled = tuple(each for each in environment.recalled if each.depth <= len(declared.outer))
    environment = replace(environment, declared=declared, ending=tuple(others), recalled=recalled)
    return replace(environment, knowledge=rest(environment.knowledge), frames=frames, closed=closed)


def with_local(environment: Environment, *, anew: bool, drafted: bool = False) -> Environment:
    """The directives that come next are added to the local set, or begin one `anew`."""
    if environment.local and not anew:
        return replace(environment, local=replace(environment.local, is_growing=True))
    environment = without_local(environment)
    return replace(begun(environment), local=Local(environment.directed, drafted=() if drafted else None))


def without_local(environment: Environment) -> Environment:
    local = environment.local
    return replace(ended(environment), local=None, directed=local.was_directed) if local else environment


def also_outside(environment: Environment, text: str, expander: Expander) -> Environment:
    """An author's directive that stands amid a local set is no part of it, and outlasts it."""
    declared = environment.declared
    with suppress(DirectiveError):  # it may need the set's own names
        outside = Reader(declared.outer[-1]).directed(text, expander).scope
        declared = replace(declared, outer=(*declared.outer[:-1], outside))
    return replace(
        environment, declared=declared, local=environment.local and replace(environment.local, was_directed=True)
    )


def after_text(before: Environment, after: Environment) -> Environment:
    """A local set ends as soon as the text says something new of a name that the set restricts."""
    if not after.local:
        return after
    if any(before.knowledge.notes.get(name) != after.knowledge.notes.get(name) for name in after.local.restricted):
        return without_local(after)
    return replace(after, local=replace(after.local, is_growing=False))


def after_display(before: Environment, after: Environment) -> Environment:
    """Notes which of a display's facts must end with each block, since its directives are behind them."""
    if not after.ending:
        return after
    earlier, the_texts = set(before.knowledge.facts()), {each.directive for each in after.recalled}
    inner = [each for each in after.declared.scope.hypotheses if each.label not in the_texts]
    given = not before.declared.pending.keys().isdisjoint({"given", "trust", "suppose"})
    new, ending = [fact for fact in after.knowledge.facts() if fact not in earlier], []
    for own, outer in zip(after.ending, after.declared.outer[-len(after.ending) :], strict=True):
        assumed = tuple(each for each in inner if each not in outer.hypotheses)
        marked = given and not (after.local and outer is after.declared.outer[-1])  # a mark is no part of a local set
        ending.append(own | {fact.quoted for fact in new if marked or _rests_on(fact.support, assumed)})
    return replace(after, ending=tuple(ending), local=after.local and replace(after.local, is_growing=False))


def _rests_on(support: Sequence[Step], hypotheses: Context) -> bool:
    readings = (reading for step in support for reading in step.readings) if hypotheses else ()
    return any(each in hypotheses for reading in readings for each in relevant(reading.context, reading.claim))

"""What directives do with the text's own facts: `recall` takes one up, and `end` drops those that rest on its block."""

from collections.abc import Sequence

from msgspec.structs import replace

from derivations.latex.errors import DirectiveError, Unreadable
from derivations.latex.expansion.expander import Expander
from derivations.latex.parse import SIGNS
from derivations.latex.tokens import texts
from derivations.reading.context.chains import spelt
from derivations.reading.context.environment import Environment
from derivations.reading.context.knowledge import Knowledge
from derivations.reading.names.calls import aliased
from derivations.reading.names.mentions import mentions
from derivations.reading.names.sides import same, typed
from derivations.steps import Step
from derivations.terms import Context, relevant


def recalled(environment: Environment, wanted: str, expander: Expander) -> str:
    """The directive that says what the text does: its definition of a name, or a relation that it has stated."""
    try:
        tokens = environment.declared.tokens(wanted, expander)
    except Unreadable as error:
        raise DirectiveError(f"in `recall {wanted[:100]}`: {error}") from error
    if not tokens:
        raise DirectiveError("`recall` needs a name or a relation")
    known, side = environment.knowledge, spelt(tokens)
    if SIGNS.isdisjoint(texts(tokens)):
        names = mentions(aliased(side, known.definitions))
        found = [fact.root for name in names[:1] if (fact := known.definition(name))]
    else:
        found = [fact for fact in known.facts() if fact.life != "expired" and same(spelt(typed(fact.plainly)), side)]
    if not found:
        raise DirectiveError(f"the text before this neither defines nor states {wanted[:100]}")
    return f"{'define' if found[0].names_something else 'assume'} {found[0].plainly}"


def after_display(before: Environment, after: Environment, *, given: bool) -> Environment:
    """Within a block: notes which of a display's facts must end with it, since its directives are behind them."""
    earlier, inner = set(before.knowledge.facts()), after.declared.scope.hypotheses
    new, ending = [fact for fact in after.knowledge.facts() if fact not in earlier], []
    for own, outer in zip(after.ending, after.declared.outer[-len(after.ending) :], strict=True):
        assumed = tuple(each for each in inner if each not in outer.hypotheses)
        ending.append(own | {fact.quoted for fact in new if given or _rests_on(fact.support, assumed)})
    return replace(after, ending=tuple(ending))


def begun(environment: Environment) -> Environment:
    return replace(environment, ending=(*environment.ending, frozenset()))


def ended(environment: Environment) -> Environment:
    *others, ending = environment.ending or (frozenset(),)  # a `reset` within the block has left nothing outside

    def rest(known: Knowledge) -> Knowledge:
        return known.revised(lambda fact: None if fact.quoted in ending else fact) if ending else known

    frames, closed = (
        tuple(replace(frame, knowledge=rest(frame.knowledge)) for frame in own)
        for own in (environment.frames, environment.closed)
    )
    return replace(
        environment, ending=tuple(others), knowledge=rest(environment.knowledge), frames=frames, closed=closed
    )


def _rests_on(support: Sequence[Step], hypotheses: Context) -> bool:
    readings = (reading for step in support for reading in step.readings) if hypotheses else ()
    return any(each in hypotheses for reading in readings for each in relevant(reading.context, reading.claim))

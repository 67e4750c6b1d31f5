"""`recall`: a directive that takes a fact from the text, and holds for just as long as the text's own does."""

from msgspec.structs import replace

from derivations.latex.errors import DirectiveError, Unreadable
from derivations.latex.expansion.expander import Expander
from derivations.latex.layout import Side
from derivations.latex.parse import SIGNS
from derivations.latex.tokens import Tokens, split, texts
from derivations.reading.context.chains import spelt
from derivations.reading.context.environment import Environment, Recalled
from derivations.reading.context.facts import Fact
from derivations.reading.context.knowledge import Knowledge
from derivations.reading.names.calls import aliased
from derivations.reading.names.mentions import definable, mentions, stems
from derivations.reading.names.sides import same, typed
from derivations.steps import Step


def recalling(environment: Environment, known: Knowledge, wanted: str, expander: Expander) -> Environment:
    """With the definition of a name, a relation or a law that is `known` from the text."""
    try:
        tokens = environment.declared.tokens(wanted.partition(" for ")[0] if r"\sim" in wanted else wanted, expander)
    except Unreadable as error:
        raise DirectiveError(f"in `recall {wanted[:100]}`: {error}") from error
    if not tokens:
        raise DirectiveError("`recall` needs a name or a relation")
    if _is_its_law(known, tokens):
        return replace(environment, declared=environment.declared.directed(f"let {wanted}", expander))
    if not (fact := _stated(known, spelt(tokens))):
        raise DirectiveError(f"the text before this neither defines nor states {wanted[:100]}")
    text = " ".join(f"{'define' if fact.names_something else 'assume'} {fact.plainly}".split())
    declared = environment.declared.directed(text)
    return replace(
        environment, declared=declared, recalled=(*environment.recalled, Recalled(fact, text, len(declared.outer)))
    )


def _is_its_law(known: Knowledge, tokens: Tokens) -> bool:
    name, *law = split(tokens, {r"\sim"})
    stated = (known.note(use.key).law for use in mentions(spelt(name))[:1] if law)
    return any(each and same(spelt(typed(each.text)), spelt(law[0])) for each in stated)


def _stated(known: Knowledge, side: Side) -> Fact | None:
    if not SIGNS.isdisjoint(texts(side.tokens)):
        alive = (fact for fact in known.facts() if fact.life != "expired")
        return next((fact for fact in alive if same(spelt(typed(fact.plainly)), side)), None)
    name = definable(aliased(side, known.definitions))
    return fact.root if name and (fact := known.definition(name)) else None


def without_lapsed(environment: Environment) -> Environment:
    """Without the recalled facts that the text has replaced, or whose scope has ended."""
    lapsed = [each for each in environment.recalled if not _stands(environment.knowledge, each.fact)]
    if not lapsed:
        return environment
    declared = environment.declared.copy()
    for each in lapsed:
        scope = declared.scope
        scope.hypotheses = tuple(item for item in scope.hypotheses if item.label != each.directive)
        for binding in [item for item in scope if item.source == each.directive]:
            scope.remove(binding)
        declared.history = hash((declared.history, "lapsed", each.directive))
    return replace(environment, declared=declared, recalled=tuple(x for x in environment.recalled if x not in lapsed))


def _stands(known: Knowledge, fact: Fact) -> bool:
    if fact.names_something:
        latest = known.definition(fact.head)
        return latest is not None and latest.root.quoted == fact.root.quoted
    return any(other.quoted == fact.quoted and other.life != "expired" for other in known.facts())


def leaning(step: Step, environment: Environment, *sides: Side) -> Step:
    """A step that may use a recalled claim is no better established than that claim."""
    claims = [each.fact for each in environment.recalled if each.fact.support]
    names = stems(environment.knowledge.sources(*sides)) if claims else set()
    if not (support := tuple(other for fact in claims if fact.stems & names for other in fact.support)):
        return step
    return replace(step, readings=tuple(replace(each, leans_on=(*each.leans_on, *support)) for each in step.readings))

"""A link that is a claim, as a step: with the author's directives alone if they cover it, and else as inferred."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from derivations.latex.errors import DirectiveError
from derivations.latex.layout import Link, Side
from derivations.latex.meaning.attempt import Memory
from derivations.latex.tokens import texts
from derivations.reading.context import premises
from derivations.reading.context.chains import EQUALS, INEQUALITIES
from derivations.reading.context.facts import Fact
from derivations.reading.context.setting import Setting
from derivations.reading.links.roles import Role
from derivations.reading.names.mentions import Key, Mention, bound_indices, head_of, variables
from derivations.results import Place
from derivations.steps import Doubt, Step

NOWHERE = Place("", 0)
_CHECKED = (*EQUALS, *INEQUALITIES, r"\ne", r"\approx", r"\propto")
_COUNTERS = frozenset("ijkmnN")


def blank(setting: Setting, position: int) -> Step:
    link = setting.chain.links[position]
    return Step(
        NOWHERE, link.written, because=link.because, expanded=link.expanded, origin=setting.chain.origins[position]
    )


def exact(setting: Setting, position: int, memory: Memory) -> Step | None:
    """The step, if it needs no guess. Without directives, such a step is about numbers or integers alone."""
    environment, link = setting.environment, setting.chain.links[position]
    if not environment.directed and not _is_arithmetic(setting, setting.chain.link(position)):
        return None
    reader, known, sides = environment.declared, setting.known, setting.chain.sides[position : position + 2]
    for text in setting.extras(link, exact=True):
        with suppress(DirectiveError):  # the prose may name a limit that is not read
            reader = reader.directed(text)
    bounded = premises.bounds(known, sides) if known.relations else []
    step = reader.step(_under(link, bounded), NOWHERE, define=False, memory=memory)
    if bounded and not step.readings:
        step = reader.step(link, NOWHERE, define=False, memory=memory)
    if not step.readings or step.readings[0].guesses:
        return None
    found = premises.relations(known, sides[0], sides[1], (), ()) if known.relations else []
    found += [fact for use in variables(*sides) if known.definitions and (fact := known.definition(use))]
    if given := [fact for fact in found if fact.life in ("sentence", "scope") and not fact.support]:
        readings = reader.step(_under(link, [*bounded, *given]), NOWHERE, define=False).readings[:1]
        quoted = tuple(fact.quoted for fact in given)
        step = replace(
            step, readings=(*step.readings, *(replace(each, guesses=(*each.guesses, *quoted)) for each in readings))
        )
    return replace(step, origin=setting.chain.origins[position])


def _under(link: Link, facts: Sequence[Fact]) -> Link:
    stated = (fact.whole.tokens for fact in facts)
    return replace(link, conditions=(*link.conditions, *stated)) if facts else link


def _is_arithmetic(setting: Setting, link: Link) -> bool:
    """Whether both sides are numbers, or both are about counters that the text says nothing of."""
    left, right = _free(link.left), _free(link.right)
    if any(use.key.base not in _COUNTERS or use.key.parts or setting.known.definition(use) for use in left + right):
        return False
    if any("argued" in setting.said or "restricted" in setting.known.note(use.key).adjectives for use in left + right):
        return False
    if "real" in setting.known.note(Key("i")).adjectives and "i" in texts((*link.left.tokens, *link.right.tokens)):
        return False
    doubted = "bits" in setting.environment.notations or setting.has_printed(link)
    heads = (head_of(link.left), head_of(link.right))
    named = any(head and not (head.is_builtin and head.call) for head in heads) or (
        any(text in link.left.text + link.right.text for text in (r"\pi", "I")) and setting.known.definitions
    )
    return bool(left) == bool(right) and not named and bool(left or not doubted)


def _free(side: Side) -> list[Mention]:
    uses, indices = variables(side), bound_indices(side)
    bound = {use.key for use in uses if use.has("bound") or (use.key.base in indices and not use.key.parts)}
    return [use for use in uses if use.key not in bound]


def inferred(setting: Setting, position: int, role: Role, cited: Sequence[Fact] = ()) -> tuple[Step, dict[Key, int]]:
    """The step, and the ranks that its names turned out to have."""
    from derivations.reading.doubts import doubts  # a text with directives throughout needs none of these
    from derivations.reading.doubts.standing import is_worked
    from derivations.reading.links.drafts import advice
    from derivations.reading.links.survey import Survey
    from derivations.repairs import SLIPS

    step, link = blank(setting, position), setting.chain.links[position]
    unchecked = replace(step, settled="given", reason=role.reason) if role.kind == "given" else None
    lawful = link.sign.text == r"\sim" and any(
        setting.known.note(use.key).law for use in setting.known.sources(link.left)
    )
    if not link.is_arrow and link.sign.text not in _CHECKED and not lawful and not setting.is_asymptotic(position):
        refused = setting.environment.declared.step(link, NOWHERE, define=False)
        return unchecked or replace(step, settled="open", reason=refused.reason, advice=refused.advice), {}
    survey = Survey(setting, position, cited)
    if not (readings := survey.readings()):
        why = survey.refusal
        reason = (
            why.reason
            if why
            else "its laws are read only for independent variables, and the text says that these are not"
        )
        return unchecked or replace(step, settled="open", reason=reason, advice=why.advice if why else ""), {}
    first = survey.found[0][1]
    blocked = first.blocked or (survey.refusal.reason if survey.refusal and first.opaque else "")
    step = replace(step, readings=readings, reason=blocked, advice=advice(readings[0]), doubts=doubts(survey))
    if role.kind == "given":
        plain = tuple(each for each, (trial, _) in zip(readings[:1], survey.found, strict=False) if not trial.relations)
        own = readings if setting.premise else tuple(replace(each, routine=()) for each in plain)
        step = replace(
            step,
            role="given",
            reason=role.reason,
            readings=own,
            doubts=(*step.doubts, *[Doubt(role.reason, SLIPS)] * (not is_worked(survey.link))),
            settled=None if own else "given",
        )
    return step, {} if first.misshapen else first.ranks


def as_support(step: Step) -> tuple[Step, ...]:
    """What must hold for a step to be established: itself, and the claims that its first reading leans on."""
    leans = step.readings[0].leans_on if step.readings else ()
    kept = (each for each in step.readings if all(any(lean is other for other in leans) for lean in each.leans_on))
    own = Step(
        NOWHERE, "", tuple(replace(each, leans_on=(), guesses=(), draft=None) for each in kept), origin=step.origin
    )
    return (*leans, own)

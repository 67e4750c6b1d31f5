"""Doubts that all is known of an iterative method: a name of its analysis may be more particular than it was read."""

from collections.abc import Iterator

from derivations.latex.layout import Link
from derivations.reading.context import premises
from derivations.reading.context.declarations import declaration
from derivations.reading.context.facts import Fact
from derivations.reading.context.methods import Method
from derivations.reading.context.sequences import grades, is_projection, is_starred
from derivations.reading.doubts.case import Case
from derivations.reading.doubts.standing import of_age
from derivations.reading.evidence.notes import SQUARE
from derivations.reading.evidence.phrases import meanings_of
from derivations.reading.names.mentions import Mention, stem, variables
from derivations.steps import Doubt

_PLAIN = frozenset("xyzuvw")  # the letters of arbitrary points


def of_method(case: Case) -> Iterator[Doubt]:
    method, setting = case.survey.trials.method, case.setting
    if not (case.chained or setting.asserts or setting.division == "proof"):
        yield Doubt("it may be a condition, or rest on what the text says in words")
    for use in method.uses:
        name = declaration(method.scope, use)
        if not name and (reason := _why(case, method, use)):
            yield Doubt(reason)
        elif name and method.time(use) and not (method.is_ruled(use) or method.is_directed(name)):
            yield Doubt(f"{use.key.latex()} may follow a rule that no directive gives")
    if not setting.said.isdisjoint(SQUARE):
        yield Doubt("the text gives a reason that is not read")
    cited = "rule" in setting.said.union(*map(_meanings, setting.chain.links))
    if _rests_on_rules(case, method) and not (cited or method.is_only):
        yield from of_age(case)
    if method.optimum and method.region != method.own_region:
        yield Doubt(f"{method.optimum.latex()} may be a minimiser beyond {method.region}")
    used = {fact.written for fact in case.trial.facts}
    sights = {stem(use.key.base) for use in method.uses}
    for fact in case.known.relations:
        if not fact.support and fact.written not in used and fact.life != "faded" and fact.stems & sights:
            yield from [Doubt(f"it may rest on {fact.quoted}")] * (not _is_spent(case, method, fact))


def _counts(case: Case) -> set[str]:
    return {name.latex for name in case.claim.free if name.field == "integer"}


def _meanings(link: Link) -> frozenset[str]:
    return meanings_of(link.because)


def _rests_on_rules(case: Case, method: Method) -> bool:
    """Whether it is about more than one member of a sequence. If not, it matters little which method made that."""
    defined = [*method.named, *method.families.values()]
    shown = [*case.uses, *(use for use in case.known.sources(*case.survey.sides) if not method.is_ruled(use))]
    members = {(use.key.base, method.time(use)) for use in case.uses if method.is_ruled(use)}
    counted = any(use.key.latex() == time.letter for use in case.uses for time in method.times if not use.has("index"))
    aged = any(fact.life == "faded" and fact.head.key.covers(use.key) for fact in defined for use in shown)
    return len(members) > 1 or counted or aged


def _is_spent(case: Case, method: Method, fact: Fact) -> bool:
    """Whether it is an earlier rule, the sign of a constant, or a bound on a name that is defined or not in sight."""
    graded = {each.key for key in method.functions for each in variables(*grades(method.qualities(key)))}
    if fact.kind == "value" or (len(fact.uses) == 1 and fact.uses[0].key in graded and fact.right.text == "0"):
        return True
    declared = [declaration(method.scope, use) for use in fact.uses]
    if fact.kind == "recurrence":
        return fact.head.key.base in method.rules or declared[0] is not None
    if premises.is_bound(fact) and all(name and name.body is not None for name in declared):
        return True
    return premises.is_bound(fact) and not {use.key for use in fact.uses} <= {use.key for use in method.uses}


def _why(case: Case, method: Method, use: Mention) -> str:
    name, note = use.key.latex(), case.known.note(use.key)
    graded = {each.key for key in method.functions for each in variables(*grades(method.qualities(key)))}
    if (
        is_projection(use)
        or use.has("index", "size")
        or name in _counts(case)
        or use.key in graded
        or name == method.region
    ):
        return ""
    if method.is_defined(use) or method.is_ruled(use) or any(name == time.letter for time in method.times):
        return ""
    if method.has_role(use, "diameter") or method.has_role(use, "lower-bound"):
        return ""
    if any(key.base == use.key.base for key in method.functions):
        if method.has_role(use, "unread"):
            return f"the text says more of {name} than is read"
        return "" if use.call or is_starred(use.key) else f"{name} may be a particular value"
    if not note.adjectives.isdisjoint({"special", "restricted", "random"}) and not (note.home or note.binding):
        return f"the text says more of {name} than is read"
    if method.parts.get(use) or any(point and other.key == use.key for other, point in method.parts.items()):
        placed = method.home(use) == method.region or bool(note.sizes)
        return "" if stem(name) in _PLAIN and placed else f"{name} may be a particular point"
    signed = not method.time(use) or not note.adjectives.isdisjoint({"positive", "nonnegative"}) or use in method.parts
    return (
        ""
        if signed and (_is_limited(case, use) or _is_any_step(case, method, use))
        else f"{name} may have bounds that are not stated"
    )


def _is_any_step(case: Case, method: Method, use: Mention) -> bool:
    """Without a smooth function, what holds of one step holds for every positive length."""
    smooth = any(each.endswith("smooth") for key in method.functions for each in method.qualities(key))
    stated = any(fact.origin and [x.key for x in fact.uses] == [use.key] for fact in case.trial.relations)
    return bool(method.functions) and stated and not smooth and not any(each.has("bound") for each in case.uses)


def _is_limited(case: Case, use: Mention) -> bool:
    """Whether the text relates it to another name, as a longest step is."""
    stated = (fact for fact in case.trial.facts if fact.origin and not fact.names_something)
    return any(
        fact.kind != "recurrence" and fact.stems > {stem(use.key.base)} and any(x.key == use.key for x in fact.uses)
        for fact in stated
    )

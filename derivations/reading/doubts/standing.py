"""Doubts that a link is asserted as it stands: from its form, the words beside it, and the facts that were not used."""

import re
from collections.abc import Iterator

from derivations import terms as t
from derivations.latex.layout import Link, Side
from derivations.latex.meaning.antiderivatives import is_indefinite
from derivations.latex.meaning.functions import STANDARD
from derivations.latex.syntax import base_text, items_of
from derivations.latex.typography import word
from derivations.reading.context import premises
from derivations.reading.context.knowledge import FRESH
from derivations.reading.context.limits import in_remark
from derivations.reading.doubts.case import Case, has
from derivations.reading.evidence.phrases import meanings_of
from derivations.reading.names.mentions import (
    bound_indices,
    definable,
    is_transposed,
    mentions,
    stem,
    stems,
    tree_of,
    variables,
)
from derivations.reading.names.sides import plain
from derivations.repairs import SLIPS
from derivations.steps import Doubt
from derivations.terms import unfolds

_WORKED = 4  # tokens by which one side must be the longer, for a lone equation to be a calculation
_RELATION = re.compile(r"[=<>]|\\(?:[gln]e|in|sim|perp)\b")


def is_worked(link: Link) -> bool:
    shorter, longer = sorted(len(plain(side.tokens)) for side in (link.left, link.right))
    return shorter > _WORKED < longer - shorter


def of_form(case: Case) -> Iterator[Doubt]:
    if all(map(_is_one_thing, case.survey.sides)) and not unfolds(case.claim) and not case.is_modelled:
        yield Doubt("it may give one thing two names", SLIPS)
    if case.link.sign.text == r"\ne":
        yield Doubt("it may say only that the two can differ")
    if case.link.is_arrow and any(each.rank for each in case.found.symbols.values()):
        yield Doubt("its arrow may draw on what the text says in words")
    if case.link.is_arrow and _loses_defined_name(case):
        yield Doubt("its arrow may put a value in the place of a name")
    if isinstance(case.claim, t.Relation) and isinstance(case.claim.left, t.Derivative) and not case.chained:
        yield from [Doubt("it may set a derivative to 0", SLIPS)] * (plain(case.link.right.tokens) == ("0",))


def _loses_defined_name(case: Case) -> bool:
    kept = stems(variables(case.link.right))
    return any(case.known.definition(use) and stem(use.key.base) not in kept for use in variables(case.link.left))


def _is_one_thing(side: Side) -> bool:
    """A name, or an operator of the text's own with its operands."""
    items, uses = items_of(tree) if (tree := tree_of(side.tokens)) else (), variables(side)
    calculated = any(is_transposed(use.node) or use.has("normed") for use in uses) or any(bound_indices(side))
    calculated |= any(use.has("spectral") for use in mentions(side))
    own = 0 < len(items) < 3 and word(base_text(items[0].node)) not in STANDARD
    return own and bool(base_text(items[0].node)) and 0 < len(uses) < 4 and not calculated


def of_lone_equation(case: Case) -> Iterator[Doubt]:
    """It may be a condition, or be about things that only words describe.

    If it is short or its sides mirror each other, and the text does not assert it, no edit shows otherwise.
    """
    setting, link = case.setting, case.link
    solving = setting.premise and (setting.asserts or len(setting.rows) > 2)
    if case.survey.position or link.is_arrow or solving or not case.known.names(link.left, link.right):
        return
    if setting.premise:
        yield Doubt("it may be one more equation of a system", SLIPS, setting.premise.support)
    for fact in case.known.relations[:1]:
        if premises.is_identity(fact) and fact.stems >= stems(case.uses) and setting.mood != "suppose":
            yield Doubt(f"it may rest on {fact.quoted}", unless=fact.support)
    if not _is_convincing(case):
        long = len(plain(link.left.tokens + link.right.tokens)) > 3 * _WORKED
        fair = is_worked(link) or case.chained or (setting.asserts and long)
        yield Doubt("it may be a condition, or rest on what the text says in words", () if fair else SLIPS)


def _is_convincing(case: Case) -> bool:
    """A second expression for a name must be explicit. Any other equation must be worked out, or fully described."""
    claim, symbols = case.claim, case.found.symbols.values()
    if (case.is_modelled and case.setting.asserts) or (isinstance(claim, t.BigO) and case.setting.limit(case.link)):
        return True
    if is_indefinite(case.link) and not any(name.inputs for name in claim.free):
        return True
    if definable(case.link.left) and not mentions(case.link.left)[0].node.primes and not case.setting.evaluates:
        explicit = not any(symbol.rank or symbol.arity or symbol.inputs for symbol in symbols)
        partial = has(claim, t.Cases) or t.INFINITY in t.walk(claim)  # a formula may hold only on a support
        return not claim.free or (case.setting.asserts and explicit and not partial)
    worked = case.chained or case.is_modelled or _is_computation(claim)
    return worked or all(each.random or case.is_described(each) for each in symbols)


def _is_computation(claim: t.Claim) -> bool:
    """Whether an equation works something out: a defined name, a derivative, an integral, a limit or a mean."""
    if not isinstance(claim, t.Relation) or any(name.inputs for name in claim.free):
        return isinstance(claim, t.BigO)  # with an unknown function, it may be a differential or a functional equation
    return unfolds(claim) or isinstance(claim.left, t.Derivative | t.Integral | t.Limit | t.Expectation | t.Covariance)


def of_words(case: Case) -> Iterator[Doubt]:
    chain, position = case.setting.chain, case.survey.position
    because = chain.links[position].because
    said = case.setting.said | meanings_of(because)
    if "doubted" in said:
        yield Doubt("the text does not assert it", SLIPS)
    limit = case.setting.limit(case.link) if isinstance(case.claim, t.BigO) else None
    if "loosely" in said and not (limit and "expansion" in said):
        yield Doubt("the text says that something is left out", ("factor",))
    restricted = _RELATION.search(because) or meanings_of(because) & {"case", "where", "suppose", "independent"}
    if (restricted and not in_remark(because)) or ("argued" in said and not isinstance(case.claim, t.BigO)):
        yield Doubt("the text gives a reason that is not read")
    for key in dict.fromkeys(use.key for use in case.uses if "restricted" in case.known.note(use.key).adjectives):
        yield from [Doubt(f"the text restricts {key.latex()} in words")] * (not limit or key != limit.key)
    if [plain(side.tokens) for side in chain.equal[position + 2 :]] == [("0",)]:
        yield Doubt("what is set to 0 may have been divided by a factor", ("factor",))


def of_age(case: Case) -> Iterator[Doubt]:
    for fact in (fact for trial, _ in case.survey.found if not trial.partial for fact in trial.facts):
        if fact.life == "faded" or (case.known.is_old(fact.origin, FRESH) and fact not in case.survey.cited):
            yield Doubt(f"{fact.quoted}, may no longer hold")


def of_facts(case: Case) -> Iterator[Doubt]:
    survey, known = case.survey, case.known
    used = {fact.root.written for trial, _ in survey.found for fact in trial.facts}
    changed = () if case.link.is_arrow or case.found.misshapen else premises.changed(*survey.sides)
    defined = (
        known.definition(use) for use in case.uses if stem(use.key.base) in changed and not use.has("moving", "bound")
    )
    unused = [
        fact
        for fact in defined
        if fact and fact.kind == "definition" and not case.trial.setup and fact.root.written not in used
    ]
    for fact in (*survey.unread, *unused):
        yield Doubt(f"it may rest on {fact.quoted}", unless=fact.support * (fact.kind == "claim"))
    yield from () if case.is_of_method else of_age(case)
    if (head := definable(case.link.left)) and survey.is_bounded(head.key, "sentence"):
        yield Doubt(f"it may give {head.key.latex()} in another case", SLIPS)
    if _may_hold_fixed(case):
        yield Doubt("a partial derivative may hold the function's other arguments fixed")
    if case.setting.environment.misdirected:
        yield Doubt("a directive before it is malformed")
    if case.found.lawless:
        yield Doubt("a law is not read")
    if case.found.idle:
        yield Doubt("nothing says how one of its names depends on another")


def _may_hold_fixed(case: Case) -> bool:
    """Whether a function is differentiated by one of its parameters, and another of them has a definition."""
    known, moving = case.known, {use.key for use in case.uses if use.has("moving")}
    functions = filter(None, (known.definition(use) for use in case.uses if use.has("rate") and not use.call))
    return any(
        use.key not in moving and known.definition(use)
        for fact in functions
        if moving <= fact.parameters
        for use in variables(fact.left)[1:]
    )

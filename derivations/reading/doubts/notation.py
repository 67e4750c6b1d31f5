"""Doubts that the notation of a link means what it was read as."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from derivations import terms as t
from derivations.latex.layout import Side
from derivations.latex.parse import SIGNS
from derivations.latex.tokens import depth_change, split, texts
from derivations.latex.typography import is_name, letter
from derivations.reading.doubts.case import Case
from derivations.reading.links.respelling import by_own_variable
from derivations.reading.names.joints import informations
from derivations.reading.names.mentions import (
    Key,
    Mention,
    bound_indices,
    definable,
    is_capital,
    is_transposed,
    mentions,
    variables,
)
from derivations.reading.names.sides import plain
from derivations.repairs import SLIPS
from derivations.steps import Doubt

_DELTA = re.compile(r"\\delta|cases|\\mathb[bf]\{[1I]")


def of_notation(case: Case) -> Iterator[Doubt]:
    link, sides = case.link, case.survey.sides
    if _is_one_case(case):
        yield Doubt("it may be the case in which two indices differ")
    before, after = (set(plain(side.tokens)) for side in sides)
    if r"\pi" in before - after and not before.isdisjoint((r"\mathrm{log}", r"\mathrm{ln}")):
        yield Doubt("the logarithm of a density may have lost its constant")
    scripts = (use.node.sub for side in sides for use in mentions(side) if use.key.base == r"\mathbb{I}")
    if any(script and SIGNS.isdisjoint(texts(script)) for script in scripts):
        yield Doubt(r"\mathbb{I} may not be the identity", SLIPS)
    yield from (Doubt(f"{key.latex()} may be a mean", SLIPS) for key in _operators(case))
    if any(use.key.base == "t" and use.has("mean") for use in case.uses):
        yield Doubt("a mean with the subscript t may be given the past", SLIPS)
    numeric = "bits" in case.setting.environment.notations and not variables(link.right)
    in_bits = numeric or r"\mathrm{log}_2" in link.left.text + link.right.text
    if in_bits and informations(*case.survey.trials.chances.written):
        yield Doubt("its entropy may be in bits", SLIPS)
    if isinstance(case.claim, t.Follows):
        yield from _of_law(case, case.claim)
    if _has_upper_label(case):
        yield Doubt("an upper letter may be a label", SLIPS)
    if link.is_arrow and any(len(split(side.tokens, SIGNS)) > 2 for side in sides):
        yield Doubt("its arrow may draw on more than the statement before it")
    if _has_differentials(case):
        yield Doubt("d may mark a differential", SLIPS)
    facts = [fact for trial, _ in case.survey.found[:1] for fact in trial.facts]
    read = (*sides, *(fact.right for fact in facts))
    if not any(symbol.rank for symbol in case.found.symbols.values()):
        if any(r"\otimes" in texts(side.tokens) for side in read):
            yield Doubt(r"\otimes may join matrices")
        if any(use.node.primes and not use.call for fact in facts for use in fact.needs):
            yield Doubt("a prime may be a transpose")
    if any(by_own_variable(side, link) != side for side in sides):
        yield Doubt("the limits of its integral may be those of the whole differential", SLIPS)
    if _drops_script(case):
        yield Doubt("a function may be written with its subscript and without", SLIPS)
    if _shifts_own_sequence(case):
        yield Doubt("it may apply the start of its chain to an earlier member", SLIPS)


def _of_law(case: Case, claim: t.Follows) -> Iterator[Doubt]:
    laws = [item.claim for item in t.relevant(case.reading.context, claim) if isinstance(item.claim, t.Distributed)]
    entrywise = not claim.value.is_scalar and all(each.is_scalar for each in claim.parameters)
    if entrywise or "categorical" in (claim.law, *(each.law for each in laws)):
        yield Doubt("its values may be coded in another way")
    model, stated = (
        {name for name in t.free_names(*nodes) if name.field == "real" and not name.random}
        for nodes in (laws, claim.parameters)
    )
    if model - stated and stated - model:
        yield Doubt("a name may stand for parameters of the model")
    read = {fact.root for trial, _ in case.survey.found for fact in trial.definitions}
    for fact in case.known.behind(case.uses):
        yield from [Doubt(f"it may rest on {fact.quoted}")] * (fact.root not in read)


def _drops_script(case: Case) -> bool:
    before, after = ({use.key for use in variables(side) if use.call} for side in case.survey.sides)
    return any(a.base == b.base and bool(a.lower) != bool(b.lower) for a in before - after for b in after - before)


def _shifts_own_sequence(case: Case) -> bool:
    """Whether the chain starts with a member of a sequence, and this later link brings in another member."""
    head = definable(case.setting.chain.sides[0])
    if not (head and case.survey.position and None in head.key.lower):
        return False
    before, after = (
        {plain(use.node.sub) for use in variables(side) if use.key == head.key} for side in case.survey.sides
    )
    return bool(before and after - before)


def _operators(case: Case) -> Iterator[Key]:
    """The capitals that the text does not describe, and that always stand just before something random."""

    def is_random(use: Mention) -> bool:
        return "random" in case.known.note(use.key).adjectives

    for symbol in case.found.symbols.values():
        key, customary = symbol.key, letter(symbol.key.base) == "E"
        if not is_capital(key.base) or symbol.random or case.is_described(symbol) or (symbol.rank and not customary):
            continue
        operands = [_operand(side, use) for side in case.survey.sides for use in variables(side) if use.key == key]
        if operands and all(
            any(is_random(use) or (customary and is_capital(use.key.base)) for use in operand) for operand in operands
        ):
            yield key


def _operand(side: Side, use: Mention) -> list[Mention]:
    """The names in the rest of its term."""
    rest = side.tokens[side.tokens.index(use.token) + 1 :]
    depths = accumulate(map(depth_change, texts(rest)))
    ends = (n for n, depth in enumerate(depths) if depth < 0 or (not depth and rest[n].text in ("+", "-")))
    term = rest[: next(ends, len(rest))]
    return [other for other in variables(side) if other.token in term]


def _is_one_case(case: Case) -> bool:
    """Whether one member is differentiated by another with no delta in sight, and no condition on the indices."""
    link, members = case.link, [use for use in variables(case.link.left) if use.key.lower == (None,)]
    moving = {plain(use.node.sub) for use in members if use.has("moving")}
    others = {plain(use.node.sub) for use in members} - moving - {(index,) for index in bound_indices(link.left)}
    conditioned = any(trial.applied for trial, _ in case.survey.found)
    return bool(moving and others) and not conditioned and not _DELTA.search(link.left.text + link.right.text)


def _has_upper_label(case: Case) -> bool:
    """Whether a letter stands nowhere in the chain but alone above names."""
    sides = case.setting.chain.sides
    raised = (use.node for use in variables(*sides) if len(use.node.sup) == 1 and not use.key.upper)
    above = Counter(node.sup[0].text for node in raised if not is_transposed(node))
    return any(
        is_name(text) and sum(texts(side.tokens).count(text) for side in sides) == n for text, n in above.items()
    )


def _has_differentials(case: Case) -> bool:
    """Whether d stands twice or more, and always just before a name or a bracket."""
    following = [
        side.tokens[use.token.end : use.token.end + 1]
        for side in case.survey.sides
        for use in variables(side)
        if use.key.latex() == "d" and use.token in side.tokens
    ]
    return len(following) > 1 and all(
        rest and not rest[0].space and (is_name(rest[0].text) or rest[0].text == "(") for rest in following
    )

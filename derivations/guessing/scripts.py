"""The plausible ways to read a link: with which earlier definitions and equations, and with what respelt."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from derivations.guessing.calls import BARS, arguments, is_probability, plain, rewritten
from derivations.guessing.conventions import conventions, slices
from derivations.guessing.facts import Fact, Facts, definable, letters, variables
from derivations.guessing.families import typeset_rank
from derivations.guessing.mentions import Mention, head_of, mentions
from derivations.guessing.staging import Script, Staged
from derivations.guessing.statements import Statement
from derivations.latex.layout import Link, Side
from derivations.latex.tokens import Token, Tokens, spell, split, texts
from derivations.latex.typography import word

NEIGHBOURS = 6  # sides of a chain, either way, that are evidence for a link


def scripts(facts: Facts, statement: Statement, link: Link, premise: Fact | None) -> Iterator[Script]:
    """Likeliest first. `premise` is the equation that the link may have been derived from."""
    sides, own = statement.sides, [link.left, link.right]
    near = sides[max(link.position - NEIGHBOURS, 0) : link.position + 2 + NEIGHBOURS]
    base = _with_variable(Script(link, neighbours=tuple(side for side in near if side not in own)), statement)

    def defining(chosen: Sequence[Fact], *more: Side) -> Script:
        return replace(base, definitions=(*chosen, *conventions([*own, *more], near, chosen)))

    derived = []
    if premise and not link.position:
        before, solved = [premise.left, *premise.bodies], definable(link.left)
        barred = [use.key for use in variables(*before) if use.has("moving")] + ([solved.key] if solved else [])
        script = defining(facts.unfolding(before, own, "unshared", barred=barred), *before)
        derived = [replace(script, premises=(premise,))]
        if solved or not (variables(link.left) and variables(link.right)):
            yield derived.pop()
        if solved:
            return
    needed = facts.unfolding(own[:1], own[1:], "unshared")
    moving = [use.key for use in variables(*near) if use.has("moving")]
    eager = facts.unfolding(own[:1], own[1:], "all")
    yield defining(needed)
    yield defining(facts.unfolding(own[:1], own[1:], "called"))
    yield defining([fact for fact in eager if fact in needed or fact.head.call or fact.head.key not in moving])
    yield defining(facts.unfolding(own[:1], own[1:], "unshared", first=True))
    for then in filter(None, (facts.in_terms_of(fact, moving) for fact in needed)):
        yield defining(then.unfolding(own[:1], own[1:], "unshared"))
    yield base
    yield from derived
    if premises := [premise] if premise and link.position else _hypotheses(facts, link):
        yield replace(defining(needed), premises=tuple(premises))
    earlier = None if link.position else facts.stated(link.left)
    if earlier and variables(body := earlier.bodies[-1]) and plain(body.tokens) != plain(link.right.tokens):
        script = defining(facts.unfolding([body], own[1:], "unshared"), body)
        yield replace(script, link=replace(link, left=body), remarks=(earlier.quoted,))


def _with_variable(script: Script, statement: Statement) -> Script:
    """A bare nabla, a constant factor or a constant summand is about the first argument of the chain's function."""
    link, start = script.link, statement.written[0]
    said = texts((*link.left.tokens, link.sign, *link.right.tokens))
    constant = r"\propto" in said or any(word(text).lower().startswith("const") for text in said)
    calls = (use for use in mentions(start) if use.call and (not use.is_builtin or use.key.base == r"\mathcal{N}"))
    opening = next(calls, None)
    subject = split(arguments(start, opening)[1:-1], {*BARS, ";"})[0] if opening else ()
    if not (constant or r"\nabla" in said) or not all(head_of(Side(part)) for part in split(subject, {","})):
        return script
    names = spell(subject).strip()
    return replace(script, extras=((f"vary {names}", ""),), remarks=(f"the constant is free of {names}",) * constant)


def _hypotheses(facts: Facts, link: Link) -> list[Fact]:
    """The earlier equations that a link may use: one side of it holds a side of theirs, or they stand beside it."""

    def spaced(side: Side) -> str:
        return f" {' '.join(plain(side.tokens))} "

    own, spelt = letters(variables(link.left, link.right)), [spaced(link.left), spaced(link.right)]
    found: dict[str, Fact] = {}
    for fact in facts.equations:
        sides = fact.left, fact.bodies[-1]
        used = variables(*sides)
        counts = [[text.count(spaced(side)) for text in spelt] for side in sides if len(side.tokens) > 2]
        quoted = not facts.is_stale(fact) and any(before != after for before, after in counts)
        beside = fact.inline and fact.display == facts.display - 1 and letters(used) <= own
        indices = {text for use in used if None in use.key.lower for text in texts(use.node.sub) if text.isalpha()}
        qualified = len(indices) > 1 and r"\sum" not in fact.text and r"\delta" not in fact.text  # as by "if i ≠ j"
        identity = letters(variables(sides[0])) == letters(variables(sides[1])) and len(plain(fact.left.tokens)) > 5
        itself = set(map(spaced, sides)) == set(spelt) or identity  # if true it adds nothing, and if not it is a slip
        if (
            used
            and (quoted or beside)
            and not (itself or qualified or any(use.has("moving") and use.key.base != "t" for use in used))
        ):
            found[fact.left.text] = fact
    return list(found.values())[-2:]


def respellings(script: Script, first: Staged | None, statement: Statement) -> Iterator[Script]:
    """Scripts to try beside the likeliest one, which was read as `first`."""
    link = script.link
    if first and _repeats_index(link):
        yield replace(script, extras=(("notation einstein", ""),), remarks=("repeated indices are summed",))
    if first and first.misshapen and any(use.has("moving") for use in variables(link.left, link.right)):
        yield replace(script, extras=(("notation row-gradients", ""),), remarks=("gradients are rows",))
    if first and first.misshapen:  # a bold X_i may be one observation of a random vector
        members = (use.key for use in variables(link.left, link.right) if use.key.parts == (None,))
        if columns := frozenset(key for key in members if typeset_rank(key) == 2):
            yield replace(script, columns=columns)
    for definitions in slices([link.left, link.right], script.definitions):
        yield replace(script, definitions=(*script.definitions, *definitions))
    yield from _unadorned(script)
    yield from _distributed(link, statement)


def _repeats_index(link: Link) -> bool:
    """Whether a term that is under no sum has an index twice, and the other side does not have it in every term."""
    terms = [Side(term) for side in (link.left, link.right) for term in split(side.tokens, {"+", "-"}) if term]
    indices = [
        [text for use in variables(term) if None in use.key.lower for text in texts(use.node.sub)] for term in terms
    ]
    twice = {text for found in indices for text in found if text.isalpha() and found.count(text) > 1}
    summed = any(r"\sum" in term.text or r"\prod" in term.text or r"\dots" in term.text for term in terms)
    return not summed and bool(twice) and (len(twice) > 1 or any(twice.isdisjoint(found) for found in indices))


def _unadorned(script: Script) -> Iterator[Script]:
    """One name may be written with and without its hat or its bold."""
    link, facts = script.link, (*script.definitions, *script.premises)
    groups = [variables(link.left), variables(link.right), *(variables(fact.left, fact.bodies[-1]) for fact in facts)]
    pools = [{use.key.base for use in group} for group in groups]
    bare = {use.key.base for group in groups for use in group if not use.key.lower}
    everywhere, defined = set().union(*pools), {fact.head.key.base for fact in script.definitions}
    swaps = {
        other: base
        for base in sorted(everywhere)
        for pattern, allowed in ((r"\\hat\{(.*)\}", everywhere), (r"\\mathbf\{(.*?)\}", bare))
        if (other := re.sub(pattern, r"\1", base)) != base and other in allowed
        if defined.isdisjoint((base, other)) and not any({base, other} <= pool for pool in pools)
    }

    def swapped(side: Side) -> Side:
        return Side(tuple(token.spelt(swaps.get(token.text, token.text)) for token in side.tokens))

    def respelt(some: Sequence[Fact]) -> tuple[Fact, ...]:
        return tuple(replace(fact, left=swapped(fact.left), bodies=(swapped(fact.bodies[-1]),)) for fact in some)

    if swaps:
        link = replace(link, left=swapped(link.left), right=swapped(link.right))
        remarks = (*script.remarks, *(f"{old} is {new}" for old, new in swaps.items()))
        yield Script(link, respelt(script.definitions), respelt(script.premises), remarks=remarks)


def _distributed(link: Link, statement: Statement) -> Iterator[Script]:
    """Probabilities of plain variables may be those of one joint law. What follows a semicolon is a parameter."""
    sides = statement.written[link.position : link.position + 2]
    found = ((use, arguments(side, use)) for side in sides for use in mentions(side))
    calls = [(use, split(bracket[1:-1], {";"})) for use, bracket in found if is_probability(use, bracket)]
    named = [texts(part) for _, parts in calls for part in split(parts[0], {",", "|", r"\mid"})]
    parameters = {texts(part) for _, parts in calls for part in parts[1:]}
    if len(calls) < 2 or len(parameters) > 1 or any(len(name) != 1 for name in named):
        return

    def without_parameters(use: Mention, name: Tokens, bracket: Tokens) -> list[Token] | None:
        kept = split(bracket[1:-1], {";"})
        return [*name, bracket[0], *kept[0], bracket[-1]] if kept[1:] and is_probability(use, bracket) else None

    laws = ", ".join(dict.fromkeys(use.key.latex() for use, _ in calls))
    names = ", ".join(dict.fromkeys(name[0] for name in named))
    left, right = (rewritten(side, without_parameters) for side in sides)
    directive = f"let {laws} distribution of {names}", f"{laws} is any joint law of {names}"
    yield Script(replace(link, left=left, right=right), laws=(directive,))

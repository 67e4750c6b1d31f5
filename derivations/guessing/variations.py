"""Other ways in which authors mean what they write: conventions, dropped hats and bold, and summed indices."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from derivations.guessing.calls import Aliases, arguments, is_probability, rewritten
from derivations.guessing.facts import Fact, Facts, variables
from derivations.guessing.mentions import mentions
from derivations.guessing.recording import Statement
from derivations.guessing.staging import Script, Staged
from derivations.latex.layout import Side
from derivations.latex.tokens import Token, Tokens, split, texts, tokenise
from derivations.latex.typography import clean, word
from derivations.terms import Relation

_SUM = re.compile(r"\\sum(?:_\{[^{}]*\})?\^\{? ?([A-Za-z])\b")


def conventions(sides: Sequence[Side], chain: Sequence[Side], facts: Facts, chosen: Sequence[Fact] = ()) -> list[Fact]:
    """A bar over the letter of a family is its mean, unless the text says otherwise."""
    texts_in_sight = [side.text for side in (*sides, *chain, *(fact.bodies[-1] for fact in chosen))]
    used = [*variables(*sides), *(use for fact in chosen for use in fact.needs)]
    count = next((match[1] for text in texts_in_sight for match in _SUM.finditer(text)), None)
    found = []
    for mean in {use.key: use for use in used if use.key.base.startswith(r"\bar{") and not use.key.parts}.values():
        base = mean.key.base[5:-1]
        pool = (*used, *variables(*chain))
        family = next((use.key for use in pool if use.key.base == base and use.key.parts == (None,)), None)
        if family and not facts.definition(mean):
            member = family.latex("i")
            body = (
                rf"\frac{{1}}{{{count}}} \sum_{{i=1}}^{{{count}}} {member}"
                if count
                else rf"\frac{{\sum_i {member}}}{{\sum_i 1}}"
            )
            found.append(
                Fact(
                    Side((mean.token,)),
                    (Side(tuple(clean(tokenise(body)))),),
                    "",
                    facts.section,
                    facts.display,
                    "convention",
                )
            )
    return found


def respellings(script: Script, first: Staged | None, statement: Statement, aliases: Aliases) -> Iterator[Script]:
    """Scripts to try beside the likeliest one, which was read as `first`."""
    link = script.link
    claim = first.readings[0].claim if first else None
    if isinstance(claim, Relation):
        indices = [
            {name for name in side.free if name.field == "integer" and len(name.latex) == 1}
            for side in (claim.left, claim.right)
        ]
        if any(_repeats_index(side) for side in (link.left, link.right)) and indices[0] != indices[1]:
            yield replace(script, extras=(("notation einstein", ""),), remarks=("repeated indices are summed",))
    if first is None or first.misshapen:
        if any(use.has("moving") for use in variables(link.left, link.right)):
            yield replace(script, extras=(("notation row-gradients", ""),), remarks=("gradients are rows",))
    yield from _unadorned(script)
    yield from _varying(script, statement)
    yield from _distributed(script, statement)


def _repeats_index(side: Side) -> bool:
    scripts = [text for use in variables(side) for text in texts(use.node.sub) if text.isalpha()]
    return len(scripts) > len(set(scripts))


def _unadorned(script: Script) -> Iterator[Script]:
    """One name may be written with and without its hat or its bold."""
    link = script.link
    needs = [use for fact in script.definitions for use in fact.needs]
    pools = [{use.key.base for use in variables(side)} for side in (link.left, link.right)]
    everywhere = pools[0] | pools[1] | {use.key.base for use in needs}
    bare = {use.key.base for use in (*variables(link.left, link.right), *needs) if not use.key.lower}
    swaps = {}
    for base in sorted(everywhere):
        for other, allowed in (
            (re.sub(r"\\hat\{(.*)\}", r"\1", base), everywhere),
            (re.sub(r"\\mathbf\{(.*?)\}", r"\1", base), bare),
        ):
            defined = any(fact.head.key.base in (base, other) for fact in script.definitions)
            if other != base and other in allowed and not defined and not any({base, other} <= pool for pool in pools):
                swaps[other] = base
    if swaps:

        def swapped(side: Side) -> Side:
            return Side(tuple(token.spelt(swaps.get(token.text, token.text)) for token in side.tokens))

        definitions = tuple(
            replace(fact, left=swapped(fact.left), bodies=tuple(map(swapped, fact.bodies)))
            for fact in script.definitions
        )
        remarks = tuple(f"{old} is {new}" for old, new in swaps.items())
        yield replace(
            script,
            link=replace(link, left=swapped(link.left), right=swapped(link.right)),
            definitions=definitions,
            remarks=remarks,
            neighbours=(),
        )


def _varying(script: Script, statement: Statement) -> Iterator[Script]:
    """A constant factor or summand is free of the first argument of the function that the chain is about."""
    link = script.link
    constant = any(word(text).lower().startswith("const") for text in texts((*link.left.tokens, *link.right.tokens)))
    opening = next((use for use in mentions(statement.written[0]) if use.call), None)
    if opening and (constant or link.sign.text == r"\propto"):
        subject = split(arguments(statement.written[0], opening)[1:-1], {"|", r"\mid", ";"})[0]
        names = Side(subject).text.strip()
        yield replace(script, extras=((f"vary {names}", ""),), remarks=(f"the constant is free of {names}",))


def _distributed(script: Script, statement: Statement) -> Iterator[Script]:
    """Probabilities of plain variables may be those of one joint law. What follows a semicolon is a parameter."""
    position = script.link.position
    sides = statement.written[position : position + 2]
    calls = [
        (use, bracket)
        for side in sides
        for use in mentions(side)
        if is_probability(use, bracket := arguments(side, use))
    ]
    named = [split(split(bracket[1:-1], {";"})[0], {",", "|", r"\mid"}) for _, bracket in calls]
    parameters = {texts(part) for _, bracket in calls for part in split(bracket[1:-1], {";"})[1:]}
    if (
        len(calls) < 2
        or len(parameters) > 1
        or any(len(part) != 1 for parts in named for part in parts)
        or script.link.is_arrow
    ):
        return

    def change(use: object, name: Tokens, bracket: Tokens) -> list[Token] | None:
        kept = split(bracket[1:-1], {";"})
        return [*name, bracket[0], *kept[0], bracket[-1]] if kept[1:] else None

    laws = ", ".join(dict.fromkeys(use.key.latex() for use, _ in calls))
    names = ", ".join(dict.fromkeys(part[0].text for parts in named for part in parts))
    link = replace(script.link, left=rewritten(sides[0], change), right=rewritten(sides[1], change))
    yield Script(link, laws=((f"let {laws} distribution of {names}", f"{laws} is any joint law of {names}"),))

"""Loose writing that has a second common meaning: a repeated index, and a name that has lost its bold."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from derivations.latex.layout import Link, Side
from derivations.latex.tokens import split, texts
from derivations.reading.context.facts import Fact
from derivations.reading.names.mentions import variables
from derivations.reading.names.sides import side_of


def repeats_index(link: Link) -> bool:
    """Whether a term that is under no sum has an index twice, and the other side does not have it in every term."""
    terms = [side_of(term) for side in (link.left, link.right) for term in split(side.tokens, {"+", "-"}) if term]
    indices = [
        [text for use in variables(term) if None in use.key.lower for text in texts(use.node.sub)] for term in terms
    ]
    twice = {text for found in indices for text in found if text.isalpha() and found.count(text) > 1}
    summed = any(r"\sum" in term.text or r"\prod" in term.text or r"\dots" in term.text for term in terms)
    return not summed and bool(twice) and (len(twice) > 1 or any(twice.isdisjoint(found) for found in indices))


def unadorned(link: Link, facts: Sequence[Fact]) -> tuple[Link, tuple[Fact, ...], tuple[str, ...]] | None:
    """With one weight for a letter that is bold in some formulas and light in others, but never both in one."""
    groups = [variables(link.left), variables(link.right), *(fact.uses for fact in facts)]
    pools = [{use.key.base for use in group} for group in groups]
    bare = {use.key.base for group in groups for use in group if not use.key.lower}
    defined = {fact.head.key.base for fact in facts}
    swaps = {
        light: base
        for base in sorted(set().union(*pools))
        if (light := re.sub(r"\\mathbf\{(.*?)\}", r"\1", base)) != base and light in bare
        if defined.isdisjoint((base, light)) and not any({base, light} <= pool for pool in pools)
    }

    def swapped(side: Side) -> Side:
        return side_of(token.spelt(swaps.get(token.text, token.text)) for token in side.tokens)

    if not swaps:
        return None
    return (
        replace(link, left=swapped(link.left), right=swapped(link.right)),
        tuple(replace(fact, left=swapped(fact.left), right=swapped(fact.right)) for fact in facts),
        tuple(f"{old} is {new}" for old, new in swaps.items()),
    )

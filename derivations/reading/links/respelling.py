"""Loose writing that has a second common meaning: a repeated index, a name that has lost its bold, and d(g(u))."""

import re
from collections.abc import Sequence
from itertools import pairwise

from msgspec.structs import replace

from derivations.latex.layout import Link, Side
from derivations.latex.tokens import Token, argument, closing, split, texts
from derivations.latex.typography import UPRIGHT_D
from derivations.reading.context.facts import Fact
from derivations.reading.names.mentions import tree_of, variables
from derivations.reading.names.sides import bracketed, side_of, typed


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


def by_own_variable(side: Side, link: Link) -> Side:
    """An integral in d(g(u)) as one of g'(u) du. Here u is the variable of the link's other integral, if g has it.

    Otherwise it is the one name of g that only the integrand has.
    """
    tokens, said = side.tokens, texts(side.tokens)
    marks = [n for n in range(len(said) - 1) if said[n] == UPRIGHT_D and said[n + 1] in ("(", "[")]
    if len(marks) != 1 or said[: marks[0]].count(r"\int") != 1 or not tree_of(tokens):
        return side
    mark, start = marks[0], said.index(r"\int") + 1
    while said[start] in ("_", "^"):
        start = argument(tokens, start + 1)[1]
    end = closing(tokens, mark + 1) + 1
    inside = {use.key.base for use in variables(side_of(tokens[mark + 1 : end]))}
    usual = {name for each in (link.left, link.right) for d, name in pairwise(texts(each.tokens)) if d == UPRIGHT_D}
    names = inside & usual or inside - {*said[:start], *said[end:]}
    if len(names) != 1:
        return side
    differential = (Token(UPRIGHT_D), Token(names.pop()))
    slope = (*typed(r"\frac{"), Token(UPRIGHT_D), *tokens[mark + 1 : end], *typed("}{"), *differential, Token("}"))
    return side_of((*tokens[:start], *bracketed(tokens[start:mark]), *bracketed(slope), *differential, *tokens[end:]))

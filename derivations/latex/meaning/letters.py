"""Which letters are free in a piece of syntax, for the decisions that must be made before it is read."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import astuple

from derivations.latex.errors import Unreadable
from derivations.latex.heads import index_parts
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.names import lookup
from derivations.latex.parse import SIGNS, parse
from derivations.latex.syntax import (
    Bracket,
    Evaluated,
    Grid,
    Integration,
    Product,
    Scripted,
    Symbol,
    Syntax,
    base_text,
    scripted,
)
from derivations.latex.tokens import Token, Tokens, outermost, split
from derivations.latex.typography import is_name, word
from derivations.terms import leaves

BINDERS = (r"\sum", r"\prod", r"\mathrm{max}", r"\mathrm{min}", r"\mathrm{lim}")


def has_no_limits(chain: Tokens) -> bool:
    """Whether a chain under a big operator is all indices, as i < j < k is."""
    return {chain[0].text, chain[-1].text} <= set("ijkl")


def bound_by(node: Syntax) -> set[str]:
    """The letters that the subscript of a big operator or a limit introduces."""
    letters: set[str] = set()
    for part in split(scripted(node).sub, {",", ":", ";", "|", r"\mid"}) if base_text(node) in BINDERS else ():
        count = sum(text in SIGNS for _, text in outermost(part))
        sides = split(part, SIGNS)
        for side in sides[:1] if count < 2 else sides if has_no_limits(part) else sides[1:-1]:
            letters |= {index[0].text for index in index_parts(side) if len(index) == 1 and is_name(index[0].text)}
    return letters


def free_letters(attempt: Attempt, node: Syntax) -> Iterator[Token]:
    """Each name without a subscript that nothing in `node` binds, in its scripts too. An evaluated body is skipped."""
    match node:
        case Symbol(token):
            yield from [token] if is_name(token.text) and not word(token.text) else ()
        case Product(items):
            bound: set[str] = set()
            for _, item in items:
                bound |= bound_by(item)
                yield from (token for token in free_letters(attempt, item) if token.text not in bound)
        case Scripted(Bracket("["), sub, sup) | Evaluated(_, sub, sup) if sub and sup:
            yield from letters_in(attempt, sub, sup)
        case Scripted(Bracket(r"\{", body), sub, sup) if sub:
            bound = bound_by(Scripted(Symbol(Token(r"\sum")), sub))
            listed = (*free_letters(attempt, body), *letters_in(attempt, sub, sup))
            yield from (token for token in listed if token.text not in bound)
        case Scripted(base, sub, sup):
            found = lookup(attempt, node) if base_text(node) else None
            yield from free_letters(attempt, base) if not (sub and base_text(node)) else ()
            scripts = (*found.match.indices, found.match.sub, found.match.sup) if found else (sub, sup)
            yield from letters_in(attempt, *scripts)
        case Integration(lower, upper, variables, body):
            yield from letters_in(attempt, lower, upper)
            yield from (token for token in free_letters(attempt, body) if token.text not in map(base_text, variables))
        case Grid(_, rows):
            yield from letters_in(attempt, *(cell for row in rows for cell in row))
        case _:
            for child in leaves(astuple(node), Syntax):
                yield from free_letters(attempt, child)


def letters_in(attempt: Attempt, *scripts: Tokens) -> list[Token]:
    found: list[Token] = []
    for script in scripts:
        if any(token.text in BINDERS for token in script):
            with suppress(Unreadable):
                found += free_letters(attempt, parse(script))
        else:
            found += [token for token in script if is_name(token.text) and not word(token.text)]
    return found

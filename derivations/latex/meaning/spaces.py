"""The sets that a name is declared in, or that a variable ranges over."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from derivations.latex.errors import Unreadable
from derivations.latex.heads import key
from derivations.latex.meaning.attempt import POSITIVE, Attempt
from derivations.latex.meaning.conditions import interval, members, membership
from derivations.latex.meaning.names import lookup
from derivations.latex.meaning.sets import integer_set, named_set
from derivations.latex.meaning.sizes import gap
from derivations.latex.parse import parse
from derivations.latex.scope import Binding
from derivations.latex.syntax import Bracket, Syntax, base_text, parts_of, scripted
from derivations.latex.tokens import split, texts
from derivations.terms import (
    INFINITY,
    ONE,
    SCALAR,
    ZERO,
    Claim,
    Entry,
    Filled,
    ForAll,
    Member,
    Name,
    Number,
    Range,
    Shape,
    Term,
    Use,
    dimension,
)
from derivations.terms.build import equal, relate

Field = Literal["real", "complex", "integer"]
_FIELDS: dict[str, Field] = {
    r"\mathbb{R}": "real",
    r"\mathbb{C}": "complex",
    r"\mathbb{Z}": "integer",
    r"\mathbb{N}": "integer",
}


class Space(Struct, frozen=True):
    shape: Shape = SCALAR
    field: Field = "real"
    within: Range | None = None
    entries: Syntax | None = None  # the interval or the finite set that each entry is in
    sign: str = ""  # how each entry compares with 0
    total: bool = False  # whether the entries sum to 1
    named: Binding | None = None  # the declared set that it is


def space_of(attempt: Attempt, node: Syntax) -> Space:
    """A set such as R^{m x n}, R_+, N, (0, 1), [0, 1]^n or {0, 1}."""
    written = scripted(node)
    if found := named_set(attempt, node, "finite set", "convex set"):
        attempt.guess(*found.guesses)
        finite = found.kind == "finite set"
        return (
            Space(SCALAR, "integer", (ONE, found.name.use), named=found)
            if finite
            else Space(found.name.shape, named=found)
        )
    if base_text(node) == r"\Delta" and not lookup(attempt, written) and (written.sub or written.sup):
        count = attempt.size(parse(written.sub or written.sup))
        return Space(
            (dimension(count + 1) if texts(written.sub or written.sup)[-2:] == ("-", "1") else count, ONE),
            sign=">=",
            total=True,
        )
    base, sub, sup = written.base, key(written.sub), written.sup
    if key(sup) in ("+", "++"):
        sub, sup = "++", ()
    sizes = [attempt.size(parse(part)) for part in split(sup, {r"\times"})] if sup else []
    if len(sizes) > 2:
        raise Unreadable("an array has at most two sizes; declare a family with `for`")
    if any(isinstance(size, Number) and (size.value < 1 or size.value.denominator > 1) for size in sizes):
        raise Unreadable("a size must be a positive integer")
    if any(name.field != "integer" for size in sizes for name in size.free):
        raise Unreadable("a size must be an integer, but this one is declared real")
    shape = (*sizes, ONE, ONE)[0], (*sizes, ONE, ONE)[1]
    signs = {"": "", "+": ">=", r"\ge0": ">=", "0": ">=", "++": ">", ">0": ">"}
    if base_text(written) in _FIELDS and sub in signs:
        kind, sign = _FIELDS[base_text(written)], signs[sub]
        if kind == "integer" and (sign or "N" in base_text(written)):
            return Space(shape, kind, (ZERO, INFINITY) if sign == ">=" and sub != "+" else POSITIVE)
        return Space(shape, kind, sign=sign)
    if not isinstance(base, Bracket) or sub:
        raise Unreadable("expected a set such as \\mathbb{R}^n, \\mathbb{N}, (0, 1) or \\{0, 1\\}")
    if interval(attempt, base):
        return Space(shape, entries=base)
    if base.kind != r"\{" or r"\dots" in map(base_text, parts_of(base.body)):
        return Space(shape, "integer", integer_set(attempt, base))
    values = [gap(member, ZERO) for member in members(attempt, base)]
    whole = [value for value in values if value is not None and value.denominator == 1]
    if len(whole) == len(values) and min(whole) > 0 and max(whole) - min(whole) + 1 == len(set(whole)):
        return Space(shape, "integer", (Number(min(whole)), Number(max(whole))))
    return Space(shape, entries=base)


def within_space(attempt: Attempt, whole: Term, space: Space, variables: tuple[Name, ...] = ()) -> list[Claim]:
    """That a value is in the space, for all values of some variables, beyond what its name says."""
    places = [Name(letter, field="integer", within=(ONE, size)) for letter, size in zip("ij", whole.shape, strict=True)]
    places_used = [place for place, size in zip(places, whole.shape, strict=True) if size != ONE]
    value = Entry(whole, *(place.use if place in places_used else ONE for place in places)) if places_used else whole
    claims = membership(attempt, value, space.entries) if space.entries else []
    if space.within and not space.entries and not (isinstance(whole, Use) and whole.name.within):
        claims += [value >= space.within[0], *[value <= space.within[1]] * (space.within[1] != INFINITY)]
    if space.sign:
        claims.append(relate(value, ">" if space.sign == ">" else ">=", ZERO))
    claims = [for_each((*variables, *places_used), claim) for claim in claims]
    if space.total:
        claims.append(for_each(variables, equal(Filled(ONE, ONE, whole.shape[0]) * whole, 1)))
    if space.named and space.named.kind == "convex set":
        claims.append(for_each(variables, Member(whole, space.named.name)))
    return claims


def for_each(variables: Sequence[Name], claim: Claim) -> Claim:
    return ForAll(tuple(variables), claim) if variables else claim

"""The `let` directive."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.heads import Head, latex_of, listed
from derivations.latex.laws import drawn
from derivations.latex.meaning.attempt import POSITIVE, Attempt, Given
from derivations.latex.meaning.conditions import interval
from derivations.latex.meaning.hypotheses import ranges
from derivations.latex.meaning.sizes import shifted
from derivations.latex.meaning.spaces import Space, for_each, space_of, within_space
from derivations.latex.parse import COMPARISONS, SIGNS, parse
from derivations.latex.scope import Binding
from derivations.latex.syntax import (
    Bracket,
    Chain,
    Scripted,
    Syntax,
    arguments_of,
    base_text,
    items_of,
    scripted,
)
from derivations.latex.tokens import Token, Tokens, outermost, split, texts
from derivations.terms import (
    INFINITY,
    SCALAR,
    ZERO,
    Adjective,
    Claim,
    Indicator,
    Name,
    Neg,
    Range,
    Trait,
    Use,
    bare_random,
)
from derivations.terms.build import define

_SQUARE = ("symmetric", "positive-definite", "positive-semidefinite", "invertible", "orthogonal", "diagonal")


class Declared(Struct):
    """A binding, and what its directive says of it."""

    binding: Binding
    claims: list[Claim] = field(default_factory=list)


def head_of(node: Syntax) -> tuple[Scripted, Sequence[Syntax]]:
    """A name with its scripts, and the parameters in the bracket after it."""
    name, *rest = (item.node for item in items_of(node))
    if not base_text(name) or rest[1:] or (rest and not isinstance(rest[0], Bracket)):
        raise Unreadable("a name was expected")
    return scripted(name), arguments_of(base_text(name), rest[0].body) if rest and isinstance(rest[0], Bracket) else ()


def family(attempt: Attempt, node: Scripted) -> tuple[Head, tuple[Name, ...]]:
    """The head of a name under the `for` clause that is in force, and its indices."""
    letters = {binding.name.latex: binding.name for binding in attempt.local if binding.kind == "index"}
    head = Head.of(node, list(letters))
    if set(head.letters) != set(letters) or len(head.letters) != len(letters):
        raise Unreadable(f"{latex_of(node)} must carry each letter of the `for` clause once, as a plain index")
    indices = tuple(letters[letter] for letter in head.letters)
    if any(index in end.free for index in indices for other in indices for end in other.within or ()):
        raise Unreadable("one range of a family cannot depend on another index")
    return head, indices


def spans(indices: Sequence[Name]) -> tuple[Range, ...]:
    return tuple(index.within for index in indices if index.within)


def declared(attempt: Attempt, tokens: Tokens, clause: Tokens, adjectives: Sequence[str]) -> list[Declared]:
    if clause:
        ranges(attempt, clause)
    signs = [(position, text) for position, text in outermost(tokens) if text in SIGNS or text == ":"]
    cut, sign = signs[0] if signs else (len(tokens), "")
    names, rest = tokens[:cut], tokens[cut + 1 :]
    if len(signs) == 2 and sign in COMPARISONS:  # as in 0 < p < 1
        names = tokens[cut + 1 : signs[1][0]]
    names = split(names, {r"\mid", "|"})[0] if sign == r"\sim" else names  # the parameters say what is given
    found = []
    for part in split(names, {","}):
        node, parameters = head_of(parse(part))
        squared = texts(node.sup) == ("2",) and sign in (">", r"\ge") and texts(rest) == ("0",)
        node = replace(node, sup=()) if squared else node
        head, indices = family(attempt, _ahead(attempt, node) if sign == r"\sim" else node)
        name = Name(
            head.latex(node),
            ranges=spans(indices),
            random=sign == r"\sim" or "random" in adjectives or "iid" in adjectives,
        )
        binding = Binding(head, name)
        if sign == r"\sim":
            binding, law = drawn(attempt, replace(binding, fixed=listed(parameters)), indices, parse(rest))
            item = Declared(binding, [law])
        elif "event" in adjectives:
            item = _event(binding, indices, alone=not sign and len(adjectives) == 1 + ("iid" in adjectives))
            item.claims += [Trait(bare_random(Use(item.binding.name, tuple(map(Use, indices))))[0], "iid")] * (
                "iid" in adjectives
            )
            found.append(item)
            continue
        elif sign in COMPARISONS:
            if signs[2:] or signs[-1][1] not in COMPARISONS:
                raise Unreadable("a name takes one bound, or two as in 0 < p < 1; state more with `assume`")
            sides = [parse(side) for side in split(tokens, SIGNS)]
            item = _bounded(attempt, binding, indices, sides, [text for _, text in signs])
        elif sign in (":", r"\in") or (not sign and adjectives):
            item = _typed(attempt, binding, indices, sign, rest, parameters)
        else:
            raise Unreadable("expected \\in, a bound, \\sim or a colon after the names")
        name = item.binding.name
        if any(index in size.free for index in indices for size in (*name.shape, *sum(name.inputs, ()))):
            raise Unreadable("the members of a family must share one shape")
        item.claims += [trait(name, adjective) for adjective in adjectives if adjective != "random"]
        if "positive" in adjectives and name.shape == SCALAR:
            item.binding = replace(item.binding, interval=(ZERO, INFINITY))
        found.append(item)
    return found


def trait(name: Name, adjective: str) -> Claim:
    rows, columns = name.shape
    if adjective in _SQUARE and rows != columns:
        raise Unreadable(f"only a square matrix can be {adjective}")
    if adjective == "iid" and not name.ranges and name.shape == SCALAR:
        raise Unreadable("iid needs a family, as in X_i for i = 1..n")
    if adjective == "random":
        raise Unreadable("only `let` makes a name random")
    if adjective == "simplex" and name.shape == SCALAR and len(name.ranges) == 1:
        adjective = "joint"
    known: Adjective = adjective  # type: ignore[assignment]
    return Trait(name, known)


def _ahead(attempt: Attempt, node: Scripted) -> Scripted:
    """A law for x_{t+1} is that for x_s, with t standing for s - 1."""
    said, counter = texts(node.sub), attempt.local[0] if attempt.local else None
    if counter is None or said != (counter.head.base, "+", "1") or not counter.name.within:
        return node
    lower, upper = (shifted(end, 1) for end in counter.name.within)
    letter = Token(said[0] + "+1")
    later = Name(letter.text, field="integer", within=(lower, upper))
    attempt.local[:1] = [
        Binding(Head(letter.text), later, "index"),
        Binding(counter.head, define(said[0], later.use - 1)),
    ]
    return replace(node, sub=(letter,))


def _event(binding: Binding, indices: tuple[Name, ...], *, alone: bool) -> Declared:
    """It happens when some random number is positive."""
    if not alone:
        raise Unreadable("an event takes no set and no adjective but `iid`")
    number = replace(binding.name, latex=rf"\text{{positive for }} {binding.name.latex}", random=True)
    happens = Indicator(Use(number, tuple(map(Use, indices))) > 0)
    return Declared(replace(binding, name=define(binding.name.latex, happens, indices, spans(indices)), kind="event"))


def _bounded(
    attempt: Attempt, binding: Binding, indices: tuple[Name, ...], sides: list[Syntax], signs: list[str]
) -> Declared:
    earlier = attempt.scope.get(binding.head)
    if earlier and earlier.kind == "size":
        binding = earlier
    value = Use(binding.name, tuple(map(Use, indices)))
    place = len(signs) - 1
    bounds = [attempt.term(side) for number, side in enumerate(sides) if number != place]
    if signs == ["="] and not bounds[0].is_scalar:
        binding = binding.renamed(replace(binding.name, shape=bounds[0].shape))
        value = Use(binding.name, value.indices)
    terms = [*bounds[:place], value, *bounds[place:]]
    claim = attempt.claim(Chain(tuple(map(Given, terms)), tuple(signs)))
    ends = {"<": (Neg(INFINITY), bounds[0]), ">": (bounds[0], INFINITY)}.get(COMPARISONS[signs[0]][0])
    if place and ends:
        ends = (bounds[0], bounds[1]) if signs[0] in ("<", r"\le") else (bounds[1], bounds[0])
    claims = getattr(claim, "claims", (claim,))
    return Declared(replace(binding, interval=ends), [for_each(indices, part) for part in claims])


def _typed(
    attempt: Attempt, binding: Binding, indices: tuple[Name, ...], sign: str, rest: Tokens, parameters: Sequence[Syntax]
) -> Declared:
    *domain, target = split(rest, {r"\to"})
    if len(domain) != (sign == ":"):
        raise Unreadable("a function is declared as f : \\mathbb{R}^n \\to \\mathbb{R}")
    space = space_of(attempt, parse(target)) if sign else Space()
    domains = [space_of(attempt, parse(part)) for side in domain for part in split(side, {r"\times", ","})]
    tables = [each for each in domains if each.named and each.within]  # a function on a finite set is a family
    inputs = tuple(each.shape for each in domains if each not in tables)
    if parameters and binding.name.random:
        binding = replace(binding, fixed=listed(parameters))
    elif parameters:
        known = [attempt.scope.get(Head.of(scripted(part))) for part in parameters]
        inputs = inputs or tuple(item.name.shape if item else SCALAR for item in known)
        binding = replace(binding, defaults=tuple(parameters))
    earlier = attempt.scope.get(binding.head)
    if (
        earlier
        and earlier.kind == "size"
        and space.field == "integer"
        and space.shape == SCALAR
        and space.within in (POSITIVE, None)
    ):
        return Declared(earlier)
    simple = space.shape == SCALAR and not inputs and not indices and not tables
    name = replace(binding.name, shape=space.shape, field=space.field, within=space.within if simple else None)
    name = replace(name, inputs=inputs, ranges=(*name.ranges, *(each.within for each in tables if each.within)))
    members = (*indices, *(Name("s", field="integer", within=each.within) for each in tables))
    arguments = tuple(Name("u", shape) for shape in inputs)
    value = Use(name, tuple(map(Use, members)), tuple(map(Use, arguments)))
    ends = (ZERO, INFINITY) if space.sign else interval(attempt, space.entries) if space.entries else None
    partial = any(each != Space(each.shape) for each in domains if each not in tables)
    binding = replace(binding, name=name, partial=partial, interval=ends, among=space.named if space.within else None)
    binding = (
        replace(binding, domains=tuple(each.named if each.within else None for each in domains)) if tables else binding
    )
    return Declared(binding, within_space(attempt, value, space, (*members, *arguments)))

"""Sums, products, maxima and minima over an index, and the ranges that they take when none is written."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.heads import Head, index_parts, latex_of
from derivations.latex.meaning.algebra import JUXTAPOSED, multiplied
from derivations.latex.meaning.attempt import POSITIVE, Again, Attempt, Factor
from derivations.latex.meaning.chance.distributions import outcome, parts
from derivations.latex.meaning.chance.observations import as_value
from derivations.latex.meaning.chance.sequences import Part, summed
from derivations.latex.meaning.letters import has_no_limits
from derivations.latex.meaning.names import lookup, variable
from derivations.latex.meaning.sets import as_element, integer_set, limit
from derivations.latex.meaning.sizes import gap, meet, shifted
from derivations.latex.meaning.spelling import words
from derivations.latex.parse import COMPARISONS, SIGNS, parse
from derivations.latex.scope import Binding
from derivations.latex.syntax import Bracket, Chain, Item, Scripted, Symbol, Syntax, parts_of, scripted
from derivations.latex.tokens import Token, Tokens, outermost, split, texts
from derivations.latex.typography import is_name
from derivations.terms import (
    INFINITY,
    ONE,
    SCALAR,
    ZERO,
    And,
    Claim,
    Name,
    Or,
    Range,
    Reduce,
    Relation,
    ShapeError,
    Sign,
    Term,
    Use,
    term,
)
from derivations.terms.build import equal

Operation = Literal["sum", "product", "max", "min"]


class _Index(Struct):
    tokens: Tokens
    binding: Binding
    lower: Term | None = None
    upper: Term | None = None
    conditions: list[Claim] = field(default_factory=list)
    unbounded: bool = False  # as in k \ge 0, it may run to infinity
    values: Range | None = None  # of the random variable that it runs through


def reduced(attempt: Attempt, operation: Operation, node: Scripted, rest: Sequence[Item]) -> list[Factor]:
    """The factors that a big operator and what follows it make."""
    if not rest or rest[0].operator not in JUXTAPOSED:
        raise Unreadable(f"a {operation} has nothing to act on")
    if all(text.isdigit() for text in texts(node.sub)):
        start = (Token("="), *node.sub) if node.sub else ()
        node = replace(node, sub=(_evident_index(attempt, operation, node, rest), *start))
    if operation == "sum" and (members := _members(attempt, node)):
        factors = attempt.factors(rest)
        end = extent(attempt, operation, [each.binding.name for each in members], factors)
        return [Factor("", summed(members, multiplied(attempt, factors[:end])), "big"), *factors[end:]]
    with attempt.binding():
        indices = _indices(attempt, node)
        factors = attempt.factors(rest)
    names = [index.binding.name for index in indices]
    if operation in ("max", "min") and not any(name in attempt.spans for name in names) and indices[0].upper is None:
        raise Unreadable(f"a {operation} is read only over an index")
    end = extent(attempt, operation, names, factors)
    body = multiplied(attempt, factors[:end])
    for index in reversed(indices):
        name = index.binding.name
        lower, upper = index.lower, index.upper
        if lower is None or upper is None:
            span = index.values or _implied_span(attempt, index)
            lower, upper = span[0] if lower is None else lower, span[1] if upper is None else upper
        where = And(tuple(index.conditions)) if len(index.conditions) > 1 else next(iter(index.conditions), None)
        body = Reduce(operation, name, lower, upper, body, where)
    return [Factor("", body, "big"), *factors[end:]]


def _members(attempt: Attempt, node: Scripted) -> list[Part]:
    """What a sum is over, if that has members of a distribution's sequence in it."""
    if node.sup or not SIGNS.isdisjoint(text for _, text in outermost(node.sub)):
        return []
    sequences = any(each.tables for each in attempt.scope)
    found = parts(attempt, parts_of(parse(node.sub))) if sequences else None
    return found if found and any(each.members for each in found) else []


def _evident_index(attempt: Attempt, operation: str, node: Scripted, rest: Sequence[Item]) -> Token:
    """The one index that is free in what follows a sum that names none."""
    if node not in attempt.memory.summed:
        start, before = len(attempt.used), dict(attempt.memory.implicit)
        attempt.factors(rest)
        free = {binding.name: head for head, binding in attempt.memory.implicit.items() if binding.kind == "index"}
        heads = {free[name] for name in attempt.used[start:] if name in free}
        if len(heads) != 1 or (head := heads.pop()).sub or head.primes:
            raise Unreadable(f"a {operation} does not say which index it is over")
        attempt.memory.summed[node], attempt.memory.implicit = Token(head.base), before
        raise Again
    return attempt.memory.summed[node]


def extent(attempt: Attempt, operation: str, names: list[Name], factors: list[Factor]) -> int:
    """How many factors are the body. After the last that has the index, a sign or another big operator ends it."""
    last = max((n for n, item in enumerate(factors) if not item.term.free.keys().isdisjoint(names)), default=0)

    def ends(factor: Factor) -> bool:
        linear = operation == "sum" and factor.operator != r"\otimes"
        return factor.kind == "big" or (factor.operator not in JUXTAPOSED and not linear)

    end = next((n for n in range(last + 1, len(factors)) if ends(factors[n])), len(factors))
    if operation == "sum" or last + 1 == len(factors) or factors[last + 1].kind == "big":
        return end
    if end == last + 1:
        return len(factors) if attempt.alternatively(f"a {operation} takes all that follows") else end
    closed, following = factors[last].kind in ("bracket", "call", "function"), factors[last + 1]
    apart = closed or following.operator or following.kind == "call"
    return last + 1 if apart and attempt.alternatively(f"a {operation} ends with its index") else end


def _indices(attempt: Attempt, node: Scripted) -> list[_Index]:
    """Bind the indices of a subscript such as `i, j = 1`, `1 \\le i < j \\le n` or `j = 1, j \\ne i`."""
    indices: list[_Index] = []
    waiting: list[Tokens] = []
    for part in split(node.sub, {",", ":", ";", "|", r"\mid"}):
        signs = [position for position, text in outermost(part) if text in SIGNS]
        if not signs:
            waiting += index_parts(part)
        elif len(signs) == 1 and _introduces(part[: signs[0]], [*waiting, *(item.tokens for item in indices)]):
            fresh = [_bind(attempt, tokens) for tokens in (*waiting, *index_parts(part[: signs[0]]))]
            _restrict(attempt, fresh, part[signs[0]].text, parse(part[signs[0] + 1 :]))
            indices, waiting = indices + fresh, []
        else:
            indices += [_bind(attempt, tokens) for tokens in waiting]
            waiting = []
            _ordered(attempt, indices, part)
    indices += [_bind(attempt, tokens) for tokens in waiting]
    if not indices:
        raise Unreadable("a big operator names no index")
    for index in indices:
        if node.sup and index.upper is None:
            index.upper = limit(attempt, parse(node.sup))
            index.lower = ONE if index.lower is None and index.upper != INFINITY else index.lower
        if index.lower is not None and index.upper is not None and not _uses_bound(attempt, index.lower, index.upper):
            attempt.memory.ranges.setdefault(index.binding.name.latex, (index.lower, index.upper))
    return indices


def _introduces(left: Tokens, earlier: Sequence[Tokens]) -> bool:
    """Whether what stands before a sign is new indices, as in `j = 1`, and not a condition, as in `x_i > 0`."""
    parts = [texts(part) for part in index_parts(left)]
    plain = all(is_name(part[0]) and all(text.isdigit() or text in "'_{}" for text in part[1:]) for part in parts)
    return plain and set(parts).isdisjoint(map(texts, earlier))


def _uses_bound(attempt: Attempt, *ends: Term) -> bool:
    return any(binding.name in end.free for binding in attempt.local for end in ends)


def _bind(attempt: Attempt, tokens: Tokens) -> _Index:
    node = parse(tokens)
    if outcome(attempt, node):
        binding = variable(attempt, node)
        if binding.integrated:
            raise Unreadable(f"{binding.name.latex} has a density, so its values are integrated over and not summed")
        assert binding.name.within
        index = _Index(tokens, binding, *binding.name.within)
    elif (value := as_value(attempt, node)) and value.kind == "index" and value.name.shape == SCALAR:
        index = _Index(tokens, value, values=value.interval)
    else:
        head = Head.of(scripted(node))
        declared = attempt.scope.get(head)
        seen = (
            declared
            and declared.name.field == "integer"
            and declared.kind != "size"
            and attempt.scope.is_seen(declared.name)
        )
        name = declared.name if declared and seen else Name(latex_of(scripted(node)), field="integer")
        index = _Index(tokens, Binding(head, name, "index", among=declared and declared.among))
    attempt.local.insert(0, index.binding)
    return index


def _restrict(attempt: Attempt, fresh: list[_Index], sign: str, other: Syntax) -> None:
    """Apply `i = 1`, `i \\in [n]`, `j \\ne i` or `i < j`. An undeclared letter on the right may be summed too."""
    if sign == r"\in":
        for index in fresh:
            if index.binding.values is None:
                _within(attempt, index, other)
        return
    if sign == "=":
        for index in fresh:
            index.lower = limit(attempt, other)
        return
    if sign not in COMPARISONS or not fresh:
        raise Unreadable(f"{sign} is not read under a big operator")
    if (
        isinstance(other, Symbol)
        and other.text != r"\infty"
        and _is_summed_too(attempt, fresh[-1].binding.head.base, other)
    ):
        outer = fresh[-1]
        fresh.append(_bind(attempt, (other.token,)))
        _compare(attempt, fresh[-1], _FLIPPED[COMPARISONS[sign]], Use(outer.binding.name))
        return
    with attempt.reading("index"):
        bound = attempt.term(other)
    for index in fresh:
        _compare(attempt, index, COMPARISONS[sign], bound)


def _within(attempt: Attempt, index: _Index, node: Syntax) -> None:
    parts = parts_of(node.body) if isinstance(node, Bracket) and node.kind == r"\{" else ()
    if not parts or any(isinstance(part, Symbol) for part in parts):
        index.lower, index.upper = integer_set(attempt, node)
        place, index.binding = attempt.local.index(index.binding), as_element(attempt, index.binding, node)
        attempt.local[place] = index.binding
        return
    members = [gap(attempt.term(part), ZERO) for part in parts]
    integers = [member for member in members if member is not None and member.denominator == 1]
    if len(integers) < len(members):
        raise Unreadable("a set under a big operator must list integers")
    index.lower, index.upper = term(min(integers)), term(max(integers))
    if len(set(integers)) <= max(integers) - min(integers):
        index.conditions.append(Or(tuple(equal(Use(index.binding.name), member) for member in integers)))


def _is_summed_too(attempt: Attempt, first: str, letter: Symbol) -> bool:
    """In a sum over `i < j`, j is summed as well, unless it is declared, bound, or free elsewhere in the step."""
    if lookup(attempt, Scripted(letter)):
        return False
    usual = first < letter.text  # and a sum over j < i is usually for a given i
    on_both = not usual or all(letter.text in words(side) for side in attempt.sides)
    note = f"the sum over {first} is {'not ' * usual}over {letter.text} too"
    both = usual != (on_both and attempt.alternatively(note))
    attempt.presumed += [Head(letter.text)] * both
    return both


_FLIPPED: dict[Sign, Sign] = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "!=": "!=", "=": "="}


def _compare(attempt: Attempt, index: _Index, sign: Sign, bound: Term) -> None:
    name = index.binding.name
    if isinstance(bound, Use):
        attempt.ties.append((name, bound.name))
    if sign in (">", ">=") and index.lower is None:
        index.lower, index.unbounded = shifted(bound, int(sign == ">")), not bound.free
    elif sign in ("<", "<=") and index.upper is None:
        index.upper = shifted(bound, -int(sign == "<"))
    else:
        index.conditions.append(Relation(Use(name), sign, bound))


def _ordered(attempt: Attempt, indices: list[_Index], tokens: Tokens) -> None:
    """Apply a condition on indices that are bound already, or a chain such as 1 \\le i < j \\le n."""
    if not isinstance(chain := parse(tokens), Chain) or not COMPARISONS.keys() >= set(chain.signs):
        raise Unreadable("the range of a big operator is not read")
    if len(chain.signs) == 1:
        if not indices:
            raise Unreadable("a big operator names no index")
        indices[-1].conditions.append(attempt.claim(chain))
        return
    bare = has_no_limits(tokens) and not any(lookup(attempt, scripted(chain.sides[n])) for n in (0, -1))
    below, top = (None if bare else limit(attempt, chain.sides[n]) for n in (0, -1))
    signs, letters = (("<", *chain.signs), chain.sides) if bare else (chain.signs, chain.sides[1:-1])
    for before, letter in zip(signs, letters, strict=False):
        if not isinstance(letter, Symbol) or not {before, chain.signs[-1]} <= {"<", r"\le"}:
            raise Unreadable("the range of a big operator is not read")
        indices.append(_bind(attempt, (letter.token,)))
        for sign, bound in ((_FLIPPED[COMPARISONS[before]], below), (COMPARISONS[chain.signs[-1]], top)):
            if bound is not None:
                _compare(attempt, indices[-1], sign, bound)
        below = Use(indices[-1].binding.name)


def _implied_span(attempt: Attempt, index: _Index) -> Range:
    """The range of what the index indexes."""
    name = index.binding.name
    spans = list(dict.fromkeys(attempt.spans_of(name)))
    if not spans:
        if usual := attempt.usual_span(name.latex):
            return usual
        if not (index.unbounded or attempt.spans.get(name) or index.upper is not None):
            attempt.rangeless.append(name.latex)
        elif index.lower is None and not attempt.spans.get(name):
            attempt.guess(f"{name.latex} starts at 1")
        return POSITIVE
    for other in spans[1:]:
        if gap(other[1], spans[0][1]) is None and index.upper is None and INFINITY not in (other[1], spans[0][1]):
            shapes = (spans[0][1], ONE), (other[1], ONE)
            raise ShapeError(f"run one index {name.latex} over", *shapes, clashes=[(spans[0][1], other[1])])
    span = meet(spans)
    if len(spans) > 1 and (index.lower is None or span[1] != spans[0][1]):
        attempt.guess(f"{name.latex} runs over the range that all its uses share")
    if name.latex not in attempt.memory.ranges and not _uses_bound(attempt, *span):
        attempt.memory.ranges[name.latex] = span
    return span

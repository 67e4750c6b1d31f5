"""What a hypothesis ranges over, and the conditions that are written beside a step."""

from __future__ import annotations

import re
from collections.abc import Sequence

from derivations.latex.errors import Unreadable
from derivations.latex.heads import Head, latex_of
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.names import lookup
from derivations.latex.meaning.regions import loosely
from derivations.latex.meaning.sets import as_element, integer_set, named_set
from derivations.latex.meaning.sizes import offset
from derivations.latex.meaning.spaces import space_of
from derivations.latex.meaning.time import is_real_scalar, plain_scalar
from derivations.latex.parse import SIGNS, parse
from derivations.latex.scope import Binding
from derivations.latex.syntax import base_text, scripted
from derivations.latex.tokens import Token, Tokens, closing, outermost, spell, split, texts
from derivations.latex.typography import is_name, word
from derivations.terms import (
    ONE,
    ZERO,
    Add,
    And,
    Claim,
    Derivative,
    Div,
    E,
    Entry,
    Filled,
    ForAll,
    Implies,
    Member,
    Mul,
    Name,
    Neg,
    Node,
    Number,
    Or,
    Pow,
    Range,
    Relation,
    Term,
    Transpose,
    Use,
    free_names,
    walk,
)

_FILLERS = frozenset(("for", "all", "any", "every", "each", "if", "when", "whenever", "where", "with", "provided"))
_FILLERS |= {"given", "that", "assuming", "and"}
_UNIVERSAL = frozenset(("all", "any", "every", "each"))
_MARK = re.compile(r"[_^]|\\(hat|bar|tilde|check|breve)\b")


def generalised(attempt: Attempt, claim: Claim) -> Claim:
    """The claim for all declared times, and all values of its free indices and of its distributions' variables.

    A marked name, such as x_0 or x^*, is one fixed point unless it is quantified.
    """
    nodes = list(walk(claim))
    uses = [node for node in nodes if isinstance(node, Use)]
    arguments = {name for use in uses for argument in use.arguments for name in argument.free}
    indices = {index.name for use in uses for index in use.indices if isinstance(index, Use)}
    indices |= {name for name in attempt.spans if name.latex in attempt.scope.letters}
    ranging = set()
    for binding in attempt.memory.implicit.values():
        if binding.kind == "index" or (binding.kind == "default" and binding.name in arguments):
            ranging.add(binding.name)
    for binding in attempt.scope:
        if binding.kind != "size" and binding.name in indices and binding.name.latex in attempt.scope.letters:
            ranging.add(binding.name)
    ranging |= {name for name in arguments if name.latex == "t" or _is_time(name, claim, nodes)}
    return for_all(attempt, claim, {name for name in ranging if not _is_marked(name)} | _quantified(attempt, claim))


def _is_marked(name: Name) -> bool:
    return bool(_MARK.search(name.latex))


def _quantified(attempt: Attempt, claim: Claim) -> set[Name]:
    """The names that the text quantifies, and those that need no words: an omitted time, a law's variables."""
    names = {binding.name for binding in attempt.scope if binding.values is not None} | attempt.quantified
    names |= {binding.name for binding in attempt.local} | ({attempt.omitted} if attempt.omitted else set())
    return names | {name for name in claim.free if name.latex in attempt.universal}


def ranging_in_premise(attempt: Attempt, premise: Claim, conclusion: Claim) -> set[Name]:
    """What an arrow's premise holds for all values of. Any other index or argument is just that one."""
    names = _quantified(attempt, premise)
    for claim in premise.claims if isinstance(premise, And) else (premise,):
        if isinstance(claim, Relation) and claim.sign == "=":
            found = _introduced_over(attempt, claim) | _evolving_in(claim, conclusion)
            names |= {name for name in found if not _is_marked(name)}
    return names


def _introduced_over(attempt: Attempt, claim: Relation) -> set[Name]:
    """The variables of h(x) = u(x) v(x), y_i = a x_i + b or x_{k+1} = a x_k, which introduce a function or a family."""
    name, written = _member(claim.left)
    places = [place for place in map(offset, written) if place]
    variables = {variable for variable, _ in places}
    bindings = {item.name: item for item in (*attempt.scope, *attempt.memory.implicit.values())}
    sized = any(variable in bindings and bindings[variable].kind == "size" for variable in variables)
    if name is None or sized or len(variables) < len(written) or _member(claim.right)[0]:  # or two values just agree
        return set()
    if (name in claim.right.free) != any(shift for _, shift in places):  # a recurrence, and only that, is shifted
        return set()
    if variables.isdisjoint(claim.right.free):  # a constant may say what a new function is, but 0 asks for its roots
        new = name.inputs and name in bindings and bindings[name].guesses
        return variables if new and claim.right != ZERO else set()
    return variables


def _member(value: Term) -> tuple[Name | None, list[Term]]:
    """The undefined name of which this is a value, a member or an entry, and its indices and arguments."""
    use, picks = (value.array, [value.row, value.column]) if isinstance(value, Entry) else (value, [])
    if not isinstance(use, Use) or use.name.body is not None:
        return None, []
    places = [*use.indices, *use.arguments, *(pick for pick in picks if pick != ONE)]
    return use.name if places else None, places


def _evolving_in(claim: Relation, conclusion: Claim) -> set[Name]:
    """The time of a differential or a functional equation. An initial value in the conclusion shows one too."""
    nodes = list(walk(claim))
    if not any(name.inputs for name in claim.free):
        return set()
    arguments = {name for node in nodes if isinstance(node, Use) for name in free_names(*node.arguments)}
    starts = (node for node in walk(conclusion) if isinstance(node, Use) and node.name in claim.free)
    solved = (
        isinstance(conclusion, Relation)
        and conclusion.sign == "="
        and any(isinstance(node, Derivative) for node in nodes)
        and any(node.arguments and all(map(_is_marked, free_names(*node.arguments))) for node in starts)
    )
    moments = {plain_scalar(each) for node in nodes if isinstance(node, Use) for each in node.arguments}
    return {name for name in arguments if _is_time(name, claim, nodes) or (solved and name in moments)}


def for_all(attempt: Attempt, claim: Claim, ranging: set[Name]) -> Claim:
    """The claim for all the values of some names that the hypotheses allow."""
    nodes = list(walk(claim))
    variables = tuple(
        name for name in claim.free if name in ranging and not (name.random or name.inputs or name.ranges)
    )
    given = [each.claim for each in attempt.scope.hypotheses if not each.claim.free.keys().isdisjoint(variables)]
    bounds: tuple[Claim, ...] = tuple(
        each for each in given if isinstance(each, Or | Member) or (isinstance(each, Relation) and each.sign != "=")
    )
    if isinstance(claim, Relation) and claim.sign == "=" and all(_is_continuous(node, variables) for node in nodes):
        bounds = tuple(map(_closed, bounds))  # an equation between continuous sides holds at the ends too
    return ForAll(variables, Implies(And(bounds), claim) if bounds else claim) if variables else claim


def _is_continuous(node: Node, variables: tuple[Name, ...]) -> bool:
    if node.free.keys().isdisjoint(variables):
        return True
    match node:
        case Div(_, denominator):
            return denominator.free.keys().isdisjoint(variables)
        case Pow(base, exponent):
            return base == E or (
                isinstance(exponent, Number) and exponent.value >= 0 and exponent.value.denominator == 1
            )
        case Use(name):
            return name.field != "integer" and (
                name.body is None
                or all(_is_continuous(each, (*variables, *name.parameters)) for each in walk(name.body))
            )
    return (
        isinstance(node, Relation | Add | Neg | Mul | Transpose | Derivative) or getattr(node, "function", "") == "exp"
    )


def _closed(bound: Claim) -> Claim:
    if (
        isinstance(bound, Relation)
        and bound.sign in ("<", ">")
        and {type(bound.left), type(bound.right)} == {Use, Number}
    ):
        return Relation(bound.left, "<=" if bound.sign == "<" else ">=", bound.right)
    return bound


def _is_time(name: Name, claim: Claim, nodes: list[Node]) -> bool:
    """Whether the claim is a differential or a functional equation in this variable, not a condition at one point."""
    if not (is_real_scalar(name) and isinstance(claim, Relation) and claim.sign == "="):
        return False
    sides = [side for side in (claim.left, claim.right) if not isinstance(side, Number | Filled)]
    if len(sides) == 1 and isinstance(sides[0], Derivative):  # a stationary point
        return False
    rates = [node.variable for node in nodes if isinstance(node, Derivative) and node.variable.is_scalar]
    calls = {node for node in nodes if isinstance(node, Use) and name in free_names(*node.arguments)}
    both = name in claim.left.free and name in claim.right.free
    if name in map(plain_scalar, rates) or (rates and both and any(Use(name) in call.arguments for call in calls)):
        return True
    unknown = [call.name for call in calls if call.name.body is None]  # as in f(-x) = -f(x)
    return both and len(set(unknown)) < len(unknown)


def ranges(attempt: Attempt, tokens: Tokens) -> None:
    """Bind the letters of `i = 1..n`, `i, j = 1, \\dots, n` or `i \\in [n], j \\in [m]`."""
    parts = split(tokens, {",", ";"})
    waiting: list[Tokens] = []
    while parts:
        letter, *limits = split(parts.pop(0), {"=", r"\in"})
        waiting.append(letter)
        if not limits:
            continue
        ends = split(limits[0], {"..", r"\dots", ":"})
        if len(ends) == 1 and parts and r"\dots" in (text for part in parts[:3] for text in texts(part)):
            dots = next(n for n, part in enumerate(parts) if r"\dots" in texts(part))
            ends.append(parts[dots][1:] or (parts.pop(dots + 1) if parts[dots + 1 :] else (Token(r"\infty"),)))
            del parts[: dots + 1]
        if len(ends) == 1 and texts(ends[0][:1]) == (r"\{",) and ".." in texts(ends[0]):
            ends = split(ends[0][1:-1], {".."})
        if len(ends) > 2 or len(limits) > 1:
            raise Unreadable("a range is written i = 1..n")
        span: Range
        if len(ends) == 1:
            span = integer_set(attempt, parse(ends[0]))
        else:
            span = attempt.size(parse(ends[0])), attempt.size(parse(ends[1]))
        for node in (scripted(parse(tokens)) for tokens in waiting):
            binding = Binding(Head.of(node), Name(latex_of(node), field="integer", within=span), "index")
            attempt.local.insert(0, as_element(attempt, binding, parse(ends[-1])))
        waiting = []
    if waiting:
        raise Unreadable("a range is written i = 1..n")


def _is_name(tokens: Tokens) -> bool:
    return bool(tokens) and is_name(tokens[0].text) and bool(base_text(parse(tokens)))


def _introduce(attempt: Attempt, names: Sequence[Tokens], sets: Sequence[Tokens]) -> None:
    """A quantified name that is not declared has the shape of its set's members."""
    node = loosely(sets[0]) if len(sets) == 1 else None
    if node and (named_set(attempt, node, "convex set") or (base_text(node) == r"\mathbb{R}" and scripted(node).sup)):
        for name in (scripted(parse(name)) for name in names if _is_name(name)):
            if not lookup(attempt, name):
                head, shape = Head.of(name), space_of(attempt, node).shape
                attempt.memory.implicit[head] = Binding(head, Name(latex_of(name), shape), "default")


def side_conditions(attempt: Attempt, tokens: Tokens) -> list[Claim]:
    """What a remark such as `for x > 0` or `i = 1, \\dots, n` assumes. One that is not read becomes a guess."""
    if tokens[0].text == "(" and closing(tokens, 0) == len(tokens) - 1:
        tokens = tokens[1:-1]
    said = [
        word(token.text).lower().strip("() ,").split() if token.text.startswith(r"\text") else None for token in tokens
    ]
    if any(words and not _FILLERS.issuperset(words) for words in said):
        attempt.guess(f"the remark “{spell(tokens)}” does not restrict the step")
        return []
    fillers = {token.text for token, words in zip(tokens, said, strict=True) if words is not None}
    universal = r"\forall" in texts(tokens) or any(not _UNIVERSAL.isdisjoint(words or ()) for words in said)
    claims: list[Claim] = []
    for part in split(tokens, {r"\forall", *fillers}):
        part = part[:-1] if texts(part[-1:]) == (",",) else part
        outside = {text for _, text in outermost(part)}
        if (
            outside & {"..", r"\dots"}
            or (r"\in" in outside and r"\dots" in texts(part))
            or texts(part[-4:-2]) == (r"\in", "[")
            or (r"\in" in outside and named_set(attempt, loosely(split(part, {r"\in"})[-1]), "finite set"))
        ):
            ranges(attempt, part)
        elif part:
            names = split(split(part, SIGNS)[0], {","})
            if SIGNS.isdisjoint(outside) and (part[0] is tokens[0] or not all(base_text(parse(n)) for n in names)):
                raise Unreadable(f"{spell(part)} stands apart from the step, and is neither a label nor a condition")
            if universal:
                attempt.universal |= {latex_of(scripted(parse(name))) for name in names if _is_name(name)}
            if tokens[0].text == r"\forall":
                _introduce(attempt, names, split(part, {r"\in"})[1:])
                plain = (name for name in names if len(name) == 1 or (_is_name(name) and texts(name[-1:]) == ("0",)))
                values = [attempt.term(parse(name)) for name in plain if name[0].text not in "ijk"]
                attempt.quantified |= {value.name for value in values if isinstance(value, Use)}
            if not SIGNS.isdisjoint(outside):
                claims.append(attempt.claim(parse(part)))
    return claims

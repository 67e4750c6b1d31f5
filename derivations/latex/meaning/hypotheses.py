"""What a hypothesis ranges over, and the conditions that are written beside a step."""

from __future__ import annotations

from derivations.latex.errors import Unreadable
from derivations.latex.heads import Head, latex_of
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.reductions import integer_set
from derivations.latex.meaning.time import is_real_scalar, plain_scalar
from derivations.latex.parse import SIGNS, parse
from derivations.latex.scope import Binding
from derivations.latex.syntax import base_text, scripted
from derivations.latex.tokens import Token, Tokens, closing, outermost, spell, split, texts
from derivations.latex.typography import word
from derivations.terms import (
    Add,
    And,
    Claim,
    Derivative,
    Div,
    E,
    Filled,
    ForAll,
    Implies,
    Mul,
    Name,
    Neg,
    Node,
    Number,
    Or,
    Pow,
    Range,
    Relation,
    Transpose,
    Use,
    free_names,
    walk,
)

_FILLERS = frozenset(("for", "all", "any", "every", "each", "if", "when", "whenever", "where", "with", "provided"))
_FILLERS |= {"given", "that", "assuming", "and"}


def generalised(attempt: Attempt, claim: Claim) -> Claim:
    """The claim for all declared times, and all values of its free indices and of its distributions' variables."""
    nodes = list(walk(claim))
    uses = [node for node in nodes if isinstance(node, Use)]
    arguments = {name for use in uses for argument in use.arguments for name in argument.free}
    indices = {index.name for use in uses for index in use.indices if isinstance(index, Use)}
    indices |= {name for name in attempt.spans if name.latex in attempt.scope.letters}
    ranging = {attempt.omitted} | {binding.name for binding in attempt.scope if binding.values is not None}
    for binding in attempt.memory.implicit.values():
        if binding.kind == "index" or (binding.kind == "default" and binding.name in arguments):
            ranging.add(binding.name)
    for binding in attempt.scope:
        if binding.kind != "size" and binding.name in indices and binding.name.latex in attempt.scope.letters:
            ranging.add(binding.name)
    ranging |= {binding.name for binding in attempt.local} | attempt.quantified
    ranging |= {name for name in arguments if name.latex == "t" or _is_time(name, claim, nodes)}
    variables = tuple(name for name in claim.free if name in ranging and not name.random)
    given = [each.claim for each in attempt.scope.hypotheses if not each.claim.free.keys().isdisjoint(variables)]
    bounds: tuple[Claim, ...] = tuple(
        each for each in given if isinstance(each, Or) or (isinstance(each, Relation) and each.sign != "=")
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
            attempt.local.insert(0, Binding(Head.of(node), Name(latex_of(node), field="integer", within=span), "index"))
        waiting = []
    if waiting:
        raise Unreadable("a range is written i = 1..n")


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
    claims: list[Claim] = []
    for part in split(tokens, {r"\forall", *fillers}):
        part = part[:-1] if texts(part[-1:]) == (",",) else part
        outside = {text for _, text in outermost(part)}
        if (
            outside & {"..", r"\dots"}
            or (r"\in" in outside and r"\dots" in texts(part))
            or texts(part[-4:-2]) == (r"\in", "[")
        ):
            ranges(attempt, part)
        elif part:
            names = split(split(part, SIGNS)[0], {","})
            if SIGNS.isdisjoint(outside) and (part[0] is tokens[0] or not all(base_text(parse(n)) for n in names)):
                raise Unreadable(f"{spell(part)} stands apart from the step, and is neither a label nor a condition")
            if tokens[0].text == r"\forall":
                values = [attempt.term(parse(name)) for name in names if len(name) == 1 and name[0].text not in "ijk"]
                attempt.quantified |= {value.name for value in values if isinstance(value, Use)}
            if not SIGNS.isdisjoint(outside):
                claims.append(attempt.claim(parse(part)))
    return claims

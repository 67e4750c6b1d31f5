"""Keeps one piece that is not read from blocking a step: it gets a table, or else a stand-in.

A step that holds for all values of the stand-ins, and is `admitted`, holds as the author means it. One that
fails may still be true.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from msgspec.structs import replace

from derivations.latex.errors import OverLimit, Unreadable
from derivations.latex.meaning.attempt import Attempt, Factor
from derivations.latex.meaning.moving import is_kin
from derivations.latex.meaning.pieces import is_arithmetic, piece
from derivations.latex.meaning.reach import regrouped
from derivations.latex.meaning.regions import is_clause
from derivations.latex.meaning.scripts import bracket_of
from derivations.latex.meaning.stand_ins import DOTS, Kind, kinds
from derivations.latex.meaning.tabled import MEANS, Made, counted, measured, operator_name, tabled
from derivations.latex.meaning.tables import series
from derivations.latex.scope import Scope
from derivations.latex.syntax import Bracket, Integration, Item, Sum, Syntax, base_text, scripted
from derivations.terms import (
    At,
    BigO,
    Claim,
    Covariance,
    Derivative,
    Entry,
    Expectation,
    Integral,
    Limit,
    Misshapen,
    Name,
    Node,
    Relation,
    Term,
    UpTo,
    Use,
    free_names,
    walk,
)

Read = Callable[[Attempt, Syntax, Sequence[Item]], Made]
_OPERATORS = (Derivative, Limit, Integral, At, Expectation, Covariance)


class _NoValue(Unreadable):
    """A set, a law or an order of growth, which arithmetic around it does not make a value."""


def tolerating(read: Read, attempt: Attempt, node: Syntax, rest: Sequence[Item]) -> Made:
    """What `read` makes of an item. If it refuses and the scope allows, a table or a stand-in."""
    if attempt.scope.stand_ins is None or attempt.role != "value":
        return read(attempt, node, rest)
    if (count := counted(attempt, scripted(node))) is not None:
        return [Factor("", count)], 0
    before = len(attempt.rangeless), len(attempt.unbounded), attempt.plus
    refusals: list[tuple[type[Unreadable], str, str]] = []  # a kept exception would keep its frames
    ways: list[Callable[..., Made | None]] = [partial(_exactly, read), tabled, piece]
    for way in ways:
        if way is piece and refusals[0][0] is _NoValue and is_arithmetic(node):
            break
        try:
            if made := way(attempt, node, rest):
                _check_dependence(attempt.scope, *(factor.term for factor in made[0]))
                return made
        except OverLimit:
            raise
        except Unreadable as error:
            refusals.append((type(error), str(error), error.advice))
        del attempt.rangeless[before[0] :], attempt.unbounded[before[1] :]
        attempt.plus = before[2]
    kind, reason, advice = refusals[0]
    if base_text(node) == DOTS or is_clause(node.body if isinstance(node, Bracket) else node):
        raise kind(reason, advice)  # what is around it may still be a value
    raise _NoValue(reason, advice)


def alone(rule: Callable[[Attempt, Any], Term]) -> Callable[[Attempt, Any], Term]:
    """A rule of the grammar that tolerates as well, for a node that stands in no product."""

    def read(attempt: Attempt, node: Syntax, rest: Sequence[Item]) -> Made:
        return [Factor("", rule(attempt, node))], 0

    def tolerant(attempt: Attempt, node: Syntax) -> Term:
        if attempt.scope.stand_ins is None or base_text(node):
            return rule(attempt, node)
        return tolerating(read, attempt, node, ())[0][0].term

    return tolerant


def reaching(rule: Callable[[Attempt, Sum], Term]) -> Callable[[Attempt, Sum], Term]:
    """The rule for sums, where an extreme over a region takes the later terms that use its variable."""
    return lambda attempt, node: rule(attempt, regrouped(attempt, node))


def _exactly(read: Read, attempt: Attempt, node: Syntax, rest: Sequence[Item]) -> Made:
    abstract, rangeless = attempt.scope.abstract, len(attempt.rangeless)
    if abstract and (isinstance(node, Integration) or operator_name(node) == "lim"):
        raise Unreadable("an integral or a limit is left abstract")
    if isinstance(node, Integration) and measured(node, rest):
        raise Unreadable("an integral against a measure is not read")
    try:
        (first, *others), taken = read(attempt, node, rest)
    except TypeError as error:  # how terms refuse what has no meaning
        raise Unreadable(str(error)) from error
    if letters := attempt.rangeless[rangeless:]:
        raise Unreadable(f"nothing gives the range of {letters[0]}; write its limits")
    following = bracket_of(rest[taken], "([" if operator_name(node) in MEANS else "(") if rest[taken:] else None
    if following and is_clause(following.body) and first.kind != "big" and (base_text(node) or taken):
        raise Unreadable("a list or a condition stands where one value was expected")
    stood_in = following and isinstance(first.term, Use) and kinds(attempt.scope).get(first.term.name) == "piece"
    if stood_in and first.kind == "bracket" and is_arithmetic(node):
        raise Unreadable("a bracket that is not read may be a function")
    return [replace(first, term=series(attempt, first.term)) if abstract else first, *others], taken


def _check_dependence(scope: Scope, *terms: Term) -> None:
    """Refuse where an operator that is read exactly would take a stand-in for a constant, or for continuous."""
    if not scope.stand_ins or not (roles := kinds(scope)) or all(roles.keys().isdisjoint(t.free) for t in terms):
        return
    for node in walk(*terms):
        if not isinstance(node, _OPERATORS):
            continue
        inside = [part for part in walk(*node.args) if isinstance(part, Use) and part.name in roles]
        for use in inside:
            if not _follows(node, use, roles):
                raise Unreadable(f"{use.name.latex} is not read, so nothing says how it varies")


def _follows(node: Node, use: Use, roles: Mapping[Name, Kind]) -> bool:
    """Whether a stand-in varies as the operator around it needs."""
    kind, letters = roles[use.name], [name for name in use.free if roles.get(name) == "letter"]
    if isinstance(node, Limit):
        return False
    if kind in ("letter", "state"):
        return True
    if isinstance(node, Derivative):
        variable = node.variable.array if isinstance(node.variable, Entry) else node.variable
        assert isinstance(variable, Use)
        moves = any(isinstance(part, Use) and part.name is variable.name for part in walk(use))
        smooth = {"region": True, "member": not moves, "rank": False}.get(kind, moves)
        return smooth and not any(is_kin(letter, variable.name.latex) for letter in letters)
    if isinstance(node, Integral | At):
        return node.variable in use.free or not any(is_kin(letter, node.variable.latex) for letter in letters)
    if isinstance(node, Expectation) and node.over:  # what else is random may depend on those names
        return not any(name.random for name in use.free if name in roles)
    return any(name.random for name in node.free)


def admitted(scope: Scope, claim: Claim) -> Claim:
    """The claim to check. Refuses what may hold of every smooth stand-in or finite table, and not of the piece."""
    roles = kinds(scope)
    if roles.keys().isdisjoint(claim.free):
        return claim
    for node in walk(claim):
        if isinstance(node, BigO) and not roles.keys().isdisjoint(node.free):
            raise Unreadable(f"the order of {pieces_in(scope, node)[0]} is not known")
    strict = any(isinstance(node, Relation) and node.sign in ("<", ">", "!=") for node in _stated(claim))
    if strict and any(roles.get(name) in ("region", "member", "law") for name in claim.free):
        raise Unreadable(f"a strict inequality may fail in the limit of {pieces_in(scope, claim)[0]}")
    if not isinstance(claim, UpTo):
        return claim
    letters = [name for name in claim.free if roles.get(name) == "letter"]
    vary = [name for name in letters if any(is_kin(name, other.latex) for other in claim.vary)]
    vary += [name for name in claim.free if roles.get(name) == "state"]
    if free_names(claim.left, claim.right).keys().isdisjoint((*claim.vary, *vary)):
        raise Unreadable("nothing says what the constant is free of")
    return UpTo(claim.left, claim.kind, claim.right, (*claim.vary, *vary))


def _stated(claim: Node) -> list[Node]:
    """The claim and the claims that it is made of."""
    return [claim, *(part for child in claim.children if isinstance(child, Claim) for part in _stated(child))]


def pieces_in(scope: Scope, *nodes: Node) -> tuple[str, ...]:
    """What the stand-ins in some nodes stand for, as the author wrote it. A clash of shapes may be due to any."""
    roles = kinds(scope)
    names = (name for node in nodes for name in (roles if isinstance(node, Misshapen) else node.free))
    shown = (name for name in names if roles.get(name, "state") not in ("state", "letter") and name.latex)
    return tuple(
        dict.fromkeys(name.latex[1:-1] if name.within and name.latex[0] == "|" else name.latex for name in shown)
    )

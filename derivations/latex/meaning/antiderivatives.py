"""Equations with indefinite integrals. They say that the sides have the same derivative."""

from itertools import pairwise

from derivations.latex.errors import Unreadable
from derivations.latex.layout import Link, Side
from derivations.latex.meaning.algebra import fitted
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.syntax import Integration, Numeral, Sum, Syntax, base_text, descend
from derivations.latex.tokens import texts
from derivations.latex.typography import word
from derivations.terms import (
    ZERO,
    Add,
    Claim,
    Derivative,
    Div,
    Mul,
    Name,
    Neg,
    Relation,
    Term,
    Use,
    bare_random,
    unfolds,
)

UNREAD = "an indefinite integral is read only in an equation, as a term with factors that are constant"
_MAY_BE_DEFINITE = "it fails as an antiderivative, but its integral may be over a range that is not written"


def _is_constant(text: str) -> bool:
    return text in ("C", "c", "K") or word(text).lower().startswith("const")


def _without_constants(node: Syntax, integrands: set[str]) -> Syntax:
    terms = node.terms if isinstance(node, Sum) else ()
    kept = tuple(pair for pair in terms if not _is_constant(base_text(pair[1])) or base_text(pair[1]) in integrands)
    return node if len(kept) == len(terms) else Sum(kept) if kept else Numeral("0")


def _integrals(*sides: Side) -> list[Integration]:
    return [node for side in sides for node in descend(side.tree) if isinstance(node, Integration)]


def _adds_constant(side: Side) -> bool:
    return any(sign == "+" and _is_constant(text) for sign, text in pairwise(texts(side.tokens[-6:])))


def _variable(link: Link) -> Syntax | None:
    """If its chain leads from an integral without limits to a function of that variable plus a constant."""
    if link.integrated and _adds_constant(last := link.integrated[1]):
        found = [node.variables[0] for node in _integrals(link.integrated[0], link.left, link.right) if not node.lower]
        if any(base_text(each) in texts(last.tokens) for each in found):
            return found[0]
    return None


def is_indefinite(link: Link) -> bool:
    sides = link.left, link.right
    return _variable(link) is not None and (any(map(_adds_constant, sides)) or bool(_integrals(*sides)))


def antiderivative(attempt: Attempt, link: Link) -> Claim:
    if link.sign.text != "=" or attempt.scope.stand_ins is not None:
        raise Unreadable(UNREAD)
    primitives: dict[Name, tuple[Term, Term]] = {}
    attempt.primitives = primitives
    integrals = _integrals(link.left, link.right, *link.integrated)
    integrands = {base_text(part) for part in descend(tuple(integrals))}
    sides = [attempt.term(_without_constants(side.tree, integrands)) for side in (link.left, link.right)]
    attempt.primitives, written = None, _variable(link)
    variables = [each for _, each in primitives.values()]
    variables += [attempt.term(written)] if written and all(map(unfolds, variables)) else []
    variable, *others = dict.fromkeys(each for each in variables if not unfolds(each)) or [ZERO]
    changed = (each for each in variables if variable.free.keys() - each.free.keys() or not each.is_scalar)
    if others or list(changed) or not isinstance(variable, Use) or bare_random(variable):
        raise Unreadable("indefinite integrals are read only over one scalar, and names that are defined from it")
    unknown = any(name.inputs for body, _ in primitives.values() for name in body.free)
    if written is None and (unknown or any(unfolds(body) for body, _ in primitives.values())):
        attempt.inexact = _MAY_BE_DEFINITE

    def slope(value: Term) -> Term:
        def is_fixed(part: Term) -> bool:
            return part.free.keys().isdisjoint((*primitives, *variable.free))

        match value:
            case _ if primitives.keys().isdisjoint(value.free):
                return Derivative(value, variable)
            case Use(name) if name in primitives and primitives.keys().isdisjoint(primitives[name][0].free):
                body, over = primitives[name]
                return body if over == variable else body * Derivative(over, variable)
            case Add() | Neg():
                return value.func(*map(slope, value.args))
            case Mul(factor, rest) if is_fixed(factor):
                return Mul(factor, slope(rest))
            case Mul(rest, factor) | Div(rest, factor) if is_fixed(factor):
                return value.func(slope(rest), factor)
        raise Unreadable(UNREAD)

    left, right = fitted(attempt, list(map(slope, sides)), spread=False)
    return Relation(left, "=", right)

"""Means, covariances, correlations and probabilities, as they are written."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from derivations.latex.errors import Unreadable
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.chance import distributions as tables
from derivations.latex.meaning.chance.events import Event
from derivations.latex.meaning.chance.means import averaging
from derivations.latex.syntax import Listing, Syntax, parts_of
from derivations.latex.tokens import Tokens
from derivations.terms import (
    Covariance,
    Expectation,
    Mul,
    Term,
)
from derivations.terms.build import sqrt


def conditioned(node: Syntax) -> tuple[Syntax, Sequence[Syntax]]:
    """What stands before the bar, and the parts between commas after it."""
    if not isinstance(node, Listing) or r"\mid" not in node.separators:
        return node, ()
    cuts = [
        n for n, sign in enumerate(node.separators, 1) if n > node.separators.index(r"\mid") and sign in (",", r"\mid")
    ]
    if node.separators.count(r"\mid") > 1:
        raise Unreadable("a mean or a probability takes at most one bar")
    first, *rest = (
        Listing(node.parts[a:b], node.separators[a : b - 1]) if b - a > 1 else node.parts[a]
        for a, b in zip([0, *cuts], [*cuts, len(node.parts)], strict=True)
    )
    return first, rest


def mean(attempt: Attempt, sub: Tokens, node: Syntax) -> Term:
    body, given = conditioned(node)
    if isinstance(body, Listing):
        raise Unreadable("a mean takes one expression")
    [term], take = averaging(attempt, sub, [body], given)
    return take(term)


def covariance(attempt: Attempt, sub: Tokens, node: Syntax) -> Term:
    body, given = conditioned(node)
    if isinstance(body, Listing) and body.separators != (",",):
        raise Unreadable("a covariance takes one or two expressions")
    terms, take = averaging(attempt, sub, parts_of(body), given)
    left, right = terms[0], terms[-1]
    both = take(left * (right if right.is_scalar else right.T))
    if isinstance(both, Expectation) and not both.over and not sub:
        return Covariance(left, right)
    return both - take(left) * (take(right) if right.is_scalar else take(right).T)


def correlation(attempt: Attempt, sub: Tokens, node: Syntax) -> Term:
    both, (body, given) = covariance(attempt, sub, node), conditioned(node)
    if len(parts := parts_of(body)) != 2 or not both.is_scalar:
        raise Unreadable("a correlation is of two scalars")
    alone = (Listing((part, *given), (r"\mid", *[","] * (len(given) - 1))) if given else part for part in parts)
    return both / sqrt(reduce(Mul, (covariance(attempt, sub, each) for each in alone)))


def chance(attempt: Attempt, sub: Tokens, node: Syntax) -> Term:
    body, given = conditioned(node)
    if (
        not sub
        and (main := tables.parts(attempt, parts_of(body)))
        and (known := tables.parts(attempt, given)) is not None
    ):
        if any(each.binding.integrated for each in main):
            raise Unreadable("a variable with a density takes no single value with any probability")
        return tables.conditional(tables.only_law(attempt, [*main, *known], "a probability"), main, known)
    [term], take = averaging(attempt, sub, [Event(body)], given)
    return take(term)

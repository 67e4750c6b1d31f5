"""Finds the one slip, if there is just one, that makes a student's equation false. It never bears on a verdict."""

from collections.abc import Iterator

from derivations.falsify import Held, falsify
from derivations.printing import text
from derivations.terms import Add, Context, Neg, Relation, Term, relevant

MOST_TERMS = 8


def slip(claim: Relation, author: Term | None, context: Context, seed: int) -> str:
    """What to change in the right side. It names no term of the `author`, which a quiz may be hiding."""
    for repaired, hint in _repairs(claim.right, author):
        candidate = claim.having(right=repaired)
        if isinstance(falsify(candidate, relevant(context, candidate), seed, explain=False), Held):
            return hint
    return ""


def _summands(term: Term) -> tuple[Term, ...]:
    return term.terms[:MOST_TERMS] if isinstance(term, Add) else (term,)


def _repairs(right: Term, author: Term | None) -> Iterator[tuple[Term, str]]:
    for summand in _summands(right):
        written = text(summand.operand if isinstance(summand, Neg) else summand)
        yield right - 2 * summand, f"check the sign of {written}"
        yield right - summand, f"the term {written} does not belong"
        yield from ((right + change, f"check the factor of {written}") for change in (summand, -summand / 2))
    for summand in _summands(author) if author is not None and author.shape == right.shape else ():
        yield right + summand, "one term is missing"

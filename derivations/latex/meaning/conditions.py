"""Relations as claims: the statements beside an arrow, hypotheses, events and the conditions of cases."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from msgspec.structs import astuple

from derivations.latex.errors import Unreadable
from derivations.latex.meaning.algebra import counter, entry, fitted, tabulated
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.chance.distributions import outcome
from derivations.latex.meaning.names import lookup
from derivations.latex.meaning.sets import integer_set, named_set
from derivations.latex.parse import COMPARISONS, ORDERS
from derivations.latex.syntax import (
    Bracket,
    Chain,
    Item,
    Listing,
    Numeral,
    Product,
    Sum,
    Symbol,
    Syntax,
    base_text,
    descend,
    items_of,
    parts_of,
    scripted,
)
from derivations.latex.tokens import Token, texts
from derivations.latex.typography import word
from derivations.terms import (
    INFINITY,
    ONE,
    And,
    Claim,
    Filled,
    Indicator,
    Member,
    Neg,
    Or,
    Order,
    Relation,
    Term,
    Use,
    leaves,
)


def all_of(claims: Sequence[Claim]) -> Claim:
    return And(tuple(claims)) if len(claims) != 1 else claims[0]


def compared(attempt: Attempt, left: Term, sign: str, right: Term) -> Claim:
    if sign in ORDERS:
        larger, smaller = fitted(attempt, [left, right] if "succ" in sign else [right, left], spread=False)
        return Order(larger, smaller, strict=not sign.endswith("eq")).claim()
    sign = "=" if sign in (r"\equiv", ":=", r"\overset{!}{=}") else sign
    if sign not in COMPARISONS:
        raise Unreadable(f"the sign {sign} is not read here")
    if isinstance(left, Use) and isinstance(right, Use):
        attempt.ties.append((left.name, right.name))
    left, right = fitted(attempt, [left, right], spread=sign not in ("=", r"\ne"))
    claim: Claim = Relation(left, COMPARISONS[sign], right)
    return attempt.unbundled(claim)


def condition(attempt: Attempt, node: Syntax) -> Claim:
    if isinstance(node, Bracket) and node.kind in ("(", "[", "{", r"\{"):
        return attempt.claim(node.body)
    if isinstance(node, Listing) and set(node.separators) == {r"\lor"}:
        return Or(tuple(map(attempt.claim, node.parts)))
    if isinstance(node, Listing) and set(node.separators) <= {",", ";", r"\land"}:
        return all_of([attempt.claim(part) for part in _distributed(node.parts)])
    if not isinstance(node, Chain):
        raise Unreadable("an equation or an inequality was expected")
    if node.signs == (r"\in",):
        return all_of(membership(attempt, attempt.term(node.sides[0]), node.sides[1]))
    if attempt.plus is None and any(has_both_signs(side) for side in node.sides):
        either = []
        for attempt.plus in (True, False):
            either.append(attempt.claim(node))
        attempt.plus = None
        each = has_both_signs(node.sides[0]) or node.signs == (r"\ne",)
        return all_of(either) if each else Or(tuple(either))
    sides = pairwise(_sides(attempt, node))
    return all_of([compared(attempt, a, sign, b) for (a, b), sign in zip(sides, node.signs, strict=True)])


def _sides(attempt: Attempt, chain: Chain) -> list[Term]:
    """Undeclared letters are indices where they are compared only with each other or with integers, as in i = j."""

    def is_integer(side: Syntax) -> bool:
        found = lookup(attempt, scripted(side)) if isinstance(side, Symbol) else None
        return (
            found.binding.kind in ("index", "size") or bool(found.binding.among)
            if found
            else base_text(side) in tuple("ijkl")
        )

    letters = all(isinstance(side, Symbol | Numeral) for side in chain.sides) and any(map(is_integer, chain.sides))
    outcomes = any(outcome(attempt, side) for side in chain.sides)
    with attempt.reading("index" if letters and not outcomes and chain.signs[0] in ("=", r"\ne") else "value"):
        return [attempt.term(side) for side in chain.sides]


@lru_cache(maxsize=256)
def has_both_signs(node: Syntax) -> bool:
    for item in descend(node):
        said = [sign for sign, _ in item.terms] if isinstance(item, Sum) else texts(leaves(astuple(item), Token))
        if r"\pm" in said or r"\mp" in said:
            return True
    return False


def _distributed(parts: Sequence[Syntax]) -> list[Syntax]:
    """In `a, b > 0` the relation holds of each name."""
    result: list[Syntax] = []
    for part in reversed(parts):
        last = result[0] if result else None
        shares = base_text(part) and isinstance(last, Chain)
        result.insert(0, Chain((part, *last.sides[1:]), last.signs) if shares and isinstance(last, Chain) else part)
    return result


def interval(attempt: Attempt, node: Syntax) -> tuple[Term, Term] | None:
    if isinstance(node, Bracket) and node.kind in ("(", "[", "(]", "[)") and len(parts_of(node.body)) == 2:
        lower, upper = map(attempt.term, parts_of(node.body))
        return lower, upper
    return None


def membership(attempt: Attempt, value: Term, node: Syntax) -> list[Claim]:
    """That a value is in an interval or a finite set."""
    if isinstance(node, Bracket) and (ends := interval(attempt, node)):
        closed = node.kind[0] == "[", node.kind in ("[", "(]")
        signs = r"\ge" if closed[0] else ">", r"\le" if closed[1] else "<"
        finite = ((sign, end) for sign, end in zip(signs, ends, strict=True) if end not in (INFINITY, Neg(INFINITY)))
        return [compared(attempt, value, sign, end) for sign, end in finite]
    if base_text(node) == r"\mathbb{R}":
        return []
    if found := named_set(attempt, node, "convex set"):
        attempt.guess(*found.guesses)
        return [Member(fitted(attempt, [Filled(ONE, *found.name.shape), value], spread=False)[1], found.name)]
    if (only := _selection(attempt, node)) is not None:
        return [compared(attempt, value, "=", only)]
    if not value.is_scalar:
        raise Unreadable("only a scalar is read as a member of this set")
    if isinstance(node, Bracket) and node.kind == r"\{" and r"\dots" not in map(base_text, parts_of(node.body)):
        return [Or(tuple(Relation(value, "=", member) for member in members(attempt, node)))]
    lower, upper = integer_set(attempt, node)
    if any(name.field != "integer" for name in value.free):
        raise Unreadable("only an integer is read as a member of this set")
    return [claim for claim in (value >= lower, value <= upper) if claim.right not in (INFINITY, Neg(INFINITY))]


def _selection(attempt: Attempt, node: Syntax) -> Term | None:
    """A member of a set of optimisers, or of the subdifferential of a declared function, which is smooth."""
    first, *rest = items_of(node.terms[0][1] if isinstance(node, Sum) else node)
    if word(base_text(first.node)).startswith("arg"):
        return attempt.term(node)
    found = lookup(attempt, scripted(rest[0].node)) if rest and base_text(rest[0].node) else None
    if isinstance(first.node, Symbol) and first.node.text == r"\partial" and found and found.binding.name.body is None:
        return (
            attempt.term(Product((Item("", Symbol(Token(r"\nabla"))), *rest)))
            if len(rest) == 2 and not isinstance(node, Sum)
            else None
        )
    return None


def members(attempt: Attempt, node: Bracket) -> list[Term]:
    found = []
    for part in parts_of(node.body):
        for attempt.plus in (True, False) if has_both_signs(part) else (None,):
            found.append(attempt.term(part))
    attempt.plus = None
    return found


def indicator(attempt: Attempt, node: Syntax) -> Term:
    """1 where a condition holds, entry by entry if it compares arrays."""
    claim = attempt.claim(node)
    if not isinstance(claim, Relation) or claim.left.is_scalar:
        return Indicator(claim)
    row, column = counter("r"), counter("c")
    inner = Relation(entry(claim.left, row, column), claim.sign, entry(claim.right, row, column))
    return tabulated(claim.left.shape, row, column, Indicator(inner))

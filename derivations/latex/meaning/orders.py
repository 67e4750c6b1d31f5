"""Equations with O(...), and the limit that they refer to."""

import math
from collections.abc import Sequence

from derivations.latex.errors import Unreadable
from derivations.latex.meaning.algebra import fitted
from derivations.latex.meaning.analysis import Side, approached
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.chance.parameters import parameters
from derivations.latex.meaning.conditions import all_of
from derivations.latex.meaning.names import varied, whole
from derivations.latex.syntax import (
    Bracket,
    Leibniz,
    Product,
    Quotient,
    Sum,
    Syntax,
    base_text,
    descend,
    items_of,
    scripted,
)
from derivations.latex.typography import GREEK
from derivations.terms import (
    INFINITY,
    SCALAR,
    ZERO,
    Add,
    Apply,
    BigO,
    Claim,
    Div,
    Mul,
    Name,
    Neg,
    Norm,
    Number,
    Pow,
    Relation,
    Term,
    Use,
    free_names,
    walk,
)

BIG_O = ("O", r"\mathcal{O}")
_SMALL = (r"\epsilon", r"\varepsilon", "h")  # the customary names of what tends to 0


def big_o(attempt: Attempt, left: Syntax, right: Syntax) -> Claim:
    primed = any(base_text(part) in BIG_O and scripted(part).primes for side in (left, right) for part in descend(side))
    if primed or (_is_remainder(left) and not _has_remainder(right)):
        raise Unreadable("O seems to be a function here, and no order", r"let O : \mathbb{R} \to \mathbb{R}")
    (a, before), (b, after) = _with_remainder(attempt, left), _with_remainder(attempt, right)
    a, b = fitted(attempt, [a, b], spread=False)
    orders = after or before
    if not orders:
        return Relation(a, "=", b)
    order = _magnitude([scaled for _, scaled in orders])
    limit: tuple[Name, Term | None, Side]
    if stated := _stated(attempt, order, a, b):
        limit = stated
    else:
        variable = _small(attempt, orders[0][0], a, b)
        rest, kept = (a, b) if after else (b, a)
        limit = variable, INFINITY if _is_large(attempt, variable, rest, kept, order) else None, ""
    claims: list[Claim] = [BigO(a, b, order, *limit)]
    if after and before and _magnitude([scaled for _, scaled in before]) != order:
        claims.append(BigO(_magnitude([scaled for _, scaled in before]), ZERO, order, *limit))
    return all_of(claims)


def _magnitude(orders: Sequence[Term]) -> Term:
    sizes = [order if order.is_scalar else Norm(order) for order in orders]
    return sizes[0] if len(sizes) == 1 else Add(tuple(map(abs, sizes)))


def _with_remainder(attempt: Attempt, node: Syntax) -> tuple[Term, list[tuple[Term, Term]]]:
    """A side without its O(...) terms, and for each its order and what it adds to the side."""
    orders: list[Term] = []

    def read(chosen: int) -> Term:
        seen: list[Term] = []

        def remainder(order: Term) -> Term:
            seen.append(order)
            return order if len(seen) == chosen else ZERO

        attempt.remainder = remainder
        value = attempt.term(node)
        orders[:], attempt.remainder = seen, None
        return value

    terms = node.terms if isinstance(node, Sum) else (("+", node),)
    plain = tuple(pair for pair in terms if not _has_remainder(pair[1]))
    if len(plain) == len(terms):
        return attempt.term(node), []
    if all(_is_remainder(part) for _, part in terms if _has_remainder(part)):
        found = [attempt.term(_order(part)) for _, part in terms if _has_remainder(part)]
        return attempt.term(Sum(plain)) if plain else ZERO, [(order, order) for order in found]
    if not _is_linear(node):
        raise Unreadable("O(...) is read only where the side is linear in it")
    main = read(0)
    return main, [(order, read(number) - main) for number, order in enumerate(list(orders), 1)]


def _has_remainder(node: Syntax) -> bool:
    return any(base_text(part) in BIG_O for part in descend(node))


def _is_remainder(node: Syntax) -> bool:
    items = items_of(node)
    return len(items) == 2 and base_text(items[0].node) in BIG_O and isinstance(items[1].node, Bracket)


def _order(node: Syntax) -> Syntax:
    bracket = items_of(node)[1].node
    assert isinstance(bracket, Bracket)
    return bracket.body


def _is_linear(node: Syntax) -> bool:
    """Whether a side is linear in its O(...) terms."""
    match node:
        case _ if base_text(node) in BIG_O or not _has_remainder(node):
            return True
        case Sum(terms):
            return all(_is_linear(part) for _, part in terms)
        case Bracket("(" | "[" | "{", body):
            return _is_linear(body)
        case Quotient(numerator, denominator):
            return _is_linear(numerator) and not _has_remainder(denominator)
        case Product(items):
            place, *others = (n for n, item in enumerate(items) if _has_remainder(item.node))
            nodes = [item.node for item in items]
            named = (
                place
                and not items[place].operator
                and base_text(nodes[place - 1])
                and isinstance(nodes[place], Bracket)
            )
            operators = any(
                (len(base_text(item)) > 1 and base_text(item) not in GREEK) or isinstance(item, Leibniz)
                for item in nodes[:place]
            )
            powered = base_text(nodes[place]) and not all(
                isinstance(item, Bracket) for item in nodes[place + 1 : place + 2]
            )
            return not (others or named or operators or powered or items[place].operator == "/") and _is_linear(
                nodes[place]
            )
    return False


def _small(attempt: Attempt, order: Term, *sides: Term) -> Name:
    """The variable that tends to its limit."""
    free = order.free or free_names(*sides)
    names = [name for name in free if not any(name in size.free for other in free for size in other.sizes)]
    names = [name for name in names if name in varied(attempt)] or names
    names = [name for name in names if name.latex in _SMALL] or names
    if len(names) != 1:
        advice = f"vary {names[0].latex}" if names else ""
        raise Unreadable("O(...) must show which one variable tends to its limit", advice)
    return names[0]


def _stated(attempt: Attempt, *terms: Term) -> tuple[Name, Term, Side] | None:
    """The limit that `as` gives, if its variable is in the step."""
    if attempt.scope.limit is None:
        return None
    binding = whole(attempt, attempt.scope.limit[0])
    names = free_names(*terms)
    if binding is None or binding.name not in (*names, *parameters(attempt) * any(name.random for name in names)):
        return None
    point, side = approached(attempt, attempt.scope.limit[1])
    if binding.name.ranges or binding.name.inputs or binding.name.shape != SCALAR:
        raise Unreadable(f"{binding.name.latex} tends to a limit, but is not a scalar")
    if binding.name.field == "integer" and point != INFINITY:
        raise Unreadable(f"{binding.name.latex} is an integer, so it can tend only to infinity")
    return binding.name, point, side


def _is_large(attempt: Attempt, variable: Name, left: Term, kept: Term, order: Term) -> bool:
    """Whether a real variable tends to infinity, when no directive says.

    Either limit may be meant, unless the step shows which: nobody writes out a term that the remainder would swallow.
    """
    if variable.field != "real" or variable.latex in _SMALL or _is_bounded(attempt, variable):
        return False
    terms = () if kept == ZERO else kept.terms if isinstance(kept, Add) else (kept,)
    far, near = (_growth(order, variable, direction) for direction in (1, -1))
    note = f"{variable.latex} tends to infinity"
    if far > 0 and near < 0:  # as in a Taylor series
        unknown = (node for node in walk(left) if isinstance(node, Use) and node.name.body is None)
        if any(variable in free_names(*node.arguments) for node in unknown):
            return False
        return all(_growth(item, variable, 1) >= far for item in terms) and attempt.alternatively(note)
    if far < 0 and any(_growth(item, variable, -1) < near for item in terms):
        attempt.guess(note)
        return True
    return attempt.alternatively(note)


def _is_bounded(attempt: Attempt, variable: Name) -> bool:
    claims = (item.claim for item in attempt.scope.hypotheses)
    sides = (
        (claim.left, claim.right)[">" in claim.sign]
        for claim in claims
        if isinstance(claim, Relation) and claim.sign[0] in "<>"
    )
    return any(side in (variable.use, abs(variable.use)) for side in sides)


def _growth(value: Term, variable: Name, direction: int) -> float:
    """Roughly the power of x (direction 1), or of 1/x (-1), that a term grows like as that does. NaN if unknown."""

    def of(part: Term) -> float:
        return _growth(part, variable, direction)

    match value:
        case _ if variable not in value.free:
            return 0
        case Use(name) if name is variable:
            return direction
        case Add(terms):
            rates = list(map(of, terms))
            return math.nan if any(map(math.isnan, rates)) else max(rates)
        case Neg(inner) | Norm(inner) | Apply("abs", (inner,)):
            return of(inner)
        case Mul(first, second):
            return of(first) + of(second)
        case Div(first, second):
            return of(first) - of(second)
        case Pow(base, exponent) if not exponent.free:
            return of(base) * _constant(exponent)
        case Apply("sqrt", (inner,)):
            return of(inner) / 2
        case Apply("log" | "sin" | "cos" | "tanh" | "arctan"):
            return 0
        case Apply("exp", (inner,)) if of(inner) <= 0:
            return 0
        case Apply("exp", (inner,)) if of(inner) > 0:
            return -math.inf if isinstance(inner, Neg) else math.inf
    return math.nan


def _constant(value: Term) -> float:
    match value:
        case Number(number) if abs(number) < 1e9:
            return float(number)
        case Neg(inner):
            return -_constant(inner)
        case Div(first, second):
            return _constant(first) / (_constant(second) or math.nan)
    return math.nan

"""The limit that O(), o() and an approximation refer to: as `as` states it, or as the step itself suggests."""

import math
import re
from typing import Literal

from msgspec import Struct

from derivations.latex.errors import Unreadable
from derivations.latex.meaning.algebra import fitted
from derivations.latex.meaning.analysis import Side, approached
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.chance.parameters import parameters
from derivations.latex.meaning.names import varied, whole
from derivations.terms import (
    INFINITY,
    ZERO,
    Add,
    Apply,
    At,
    BigO,
    Claim,
    Div,
    Filled,
    Implies,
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

_SMALL = (r"\epsilon", r"\varepsilon", "h")  # the customary names of what tends to 0


class Tendency(Struct, frozen=True):
    """A variable and where it tends. Without a point, an integer tends to infinity and anything else to 0."""

    variable: Name
    point: Term | None = None
    side: Side = ""

    def claim(self, left: Term, right: Term, order: Term, kind: Literal["O", "o", "≈"] = "O") -> Claim:
        """An array tends to its point along every ray."""
        name = self.variable
        if name.use.is_scalar:
            return BigO(left, right, order, name, self.point, self.side, kind)
        scale, point = Name("s"), self.point
        offset = name.use if point is None else name.use - point
        place = scale.use * offset if point is None else point + scale.use * offset

        def moved(part: Term) -> Term:
            if isinstance(part, Add):
                return Add(tuple(map(moved, part.terms)))
            return At(name, place, part) if name in part.free else part

        return Implies(Norm(offset) ** 2 > 0, BigO(moved(left), moved(right), moved(order), scale, ZERO, "+", kind))

    def growth(self, value: Term) -> float:
        """Roughly the power that a term grows with, which is negative if it tends to 0. NaN if unknown."""
        large = self.point in (INFINITY, Neg(INFINITY)) or (self.point is None and self.variable.field == "integer")
        known = large or self.point in (None, ZERO) or self.variable not in value.free
        return growth(value, self.variable, 1 if large else -1) if known else math.nan


def checked(attempt: Attempt, name: Name, point: Term, side: Side) -> Tendency:
    """Refuses a limit that the name cannot take."""
    if name.ranges or name.inputs or name.random or name.field == "complex":
        raise Unreadable(f"{name.latex} tends to a limit, but is not a real number, an integer or a real array")
    if name.field == "integer" and point != INFINITY:
        raise Unreadable(f"{name.latex} is an integer, so it can tend only to infinity")
    if name in point.free:
        raise Unreadable(f"the limit of {name.latex} depends on {name.latex}")
    value, point = fitted(attempt, [name.use, point], spread=False)
    if value.shape != point.shape or (side and not value.is_scalar):
        raise Unreadable(f"{name.latex} and its limit must be two scalars, or two arrays of one shape")
    return Tendency(name, None if isinstance(point, Filled) and point.value == ZERO else point, side)


def stated(attempt: Attempt, *terms: Term) -> Tendency | None:
    """The limit that `as` gives, if its variable is in the terms."""
    if attempt.scope.limit is None:
        return None
    binding = whole(attempt, attempt.scope.limit[0])
    names = free_names(*terms)
    if binding is None or binding.name not in (*names, *parameters(attempt) * any(name.random for name in names)):
        return None
    return checked(attempt, binding.name, *approached(attempt, attempt.scope.limit[1]))


def moving(attempt: Attempt, order: Term, *sides: Term) -> Name:
    """The variable that tends to its limit, when no directive says."""
    free = order.free or free_names(*sides)
    names = [name for name in free if not any(name in size.free for other in free for size in other.sizes)]
    names = [name for name in names if name in varied(attempt)] or names
    names = [name for name in names if name.latex in _SMALL] or names
    if len(names) != 1 or names[0].ranges or names[0].inputs:
        advice = f"vary {names[0].latex}" if names else ""
        raise Unreadable("O(...) must show which one variable tends to its limit", advice)
    return names[0]


def check_dependence(attempt: Attempt, variable: Name, *sides: Term) -> None:
    """Refuses an undeclared name that is read as fixed, but evidently is not: R_T, or E in E = O(1/n)."""
    free = free_names(*sides)
    guessed = {each.name for each in (*attempt.scope, *attempt.memory.implicit.values()) if each.guesses}
    for name in (name for name in free if name in guessed - {variable} and not (name.ranges or name.inputs)):
        labelled = variable.latex in re.findall(r"\\[A-Za-z]+|[A-Za-z]", name.latex.partition("_")[2])
        if labelled or variable not in free:
            raise Unreadable(f"nothing says how {name.latex} depends on {variable.latex}")


def presumed(attempt: Attempt, variable: Name, left: Term, kept: Term, order: Term) -> Tendency:
    """For `left = kept + O(order)`."""
    large = variable.use.is_scalar and _is_large(attempt, variable, left, kept, order)
    return Tendency(variable, INFINITY if large else None)


def _is_large(attempt: Attempt, variable: Name, left: Term, kept: Term, order: Term) -> bool:
    """Whether a real variable tends to infinity, when no directive says.

    Either limit may be meant, unless the step shows which: nobody writes out a term that the remainder would swallow.
    """
    if variable.field != "real" or variable.latex in _SMALL or _is_bounded(attempt, variable):
        return False
    terms = () if kept == ZERO else kept.terms if isinstance(kept, Add) else (kept,)
    far, near = (growth(order, variable, direction) for direction in (1, -1))
    note = f"{variable.latex} tends to infinity"
    if far > 0 and near < 0:  # as in a Taylor series
        unknown = (node for node in walk(left) if isinstance(node, Use) and node.name.body is None)
        if any(variable in free_names(*node.arguments) for node in unknown):
            return False
        return all(growth(item, variable, 1) >= far for item in terms) and attempt.alternatively(note)
    if far < 0 and any(growth(item, variable, -1) < near for item in terms):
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


def growth(value: Term, variable: Name, direction: int) -> float:
    """Roughly the power of x (direction 1), or of 1/x (-1), that a term grows like as that does. NaN if unknown."""

    def of(part: Term) -> float:
        return growth(part, variable, direction)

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

"""Equations among numbers that hold once their decimals are taken as rounded to the printed digits."""

from __future__ import annotations

from decimal import Decimal
from fractions import Fraction

from msgspec import Struct

from derivations.latex.meaning.attempt import Attempt
from derivations.latex.syntax import Command, Numeral, Product, Scripted, Sum, Syntax
from derivations.latex.tokens import texts
from derivations.terms import Add, And, Claim, Name, Number, Relation, Rounded, Term, free_names
from derivations.terms.build import apply


class Decimals(Struct, frozen=True):
    """A side, with the decimals that are printed in it."""

    node: Syntax
    value: Term
    printed: tuple[str, ...]

    @classmethod
    def of(cls, attempt: Attempt, node: Syntax) -> Decimals:
        attempt.decimals = {}
        return cls(node, attempt.term(node), tuple(attempt.decimals))


def roundings(attempt: Attempt, left: Decimals, right: Decimals) -> list[Claim]:
    """A side that is a lone decimal may be rounded, and so may each decimal that is new on the right."""
    if not (left.printed or right.printed) or left.value.shape != right.value.shape:
        return []
    if not all(name.random or _is_pinned(attempt, name) for name in free_names(left.value, right.value)):
        return []
    claims: list[Claim] = []
    units = _unit(left.node), _unit(right.node)
    if lone := [(unit, place) for place, unit in enumerate(units) if unit is not None]:
        unit, place = max(lone)
        claims.append(Rounded((right, left)[place].value, (left, right)[place].value, Number(unit)))
    old = set(map(Fraction, left.printed))
    if units[1] is None and (new := [text for text in right.printed if Fraction(text) not in old]):
        bounds: list[Claim] = []
        for part in ("re", "im") if left.value.complex_valued or right.value.complex_valued else ("",):
            lower, upper = _bounds(attempt, right, new, part)
            bounds += [_part(left.value, part) >= lower, _part(left.value, part) <= upper]
        claims.append(And(tuple(bounds)))
    if "rounded" in attempt.scope.notations and not (left.value.complex_valued or right.value.complex_valued):
        (low, high), (lower, upper) = (_bounds(attempt, side, list(side.printed), "") for side in (left, right))
        claims.append(And((low <= upper, high >= lower)))
    return claims


def _part(value: Term, part: str) -> Term:
    return apply(part, value) if part else value


def _bounds(attempt: Attempt, side: Decimals, rounded: list[str], part: str) -> tuple[Term, Term]:
    """How far the side goes each way, to first order, as each decimal moves by half a unit in its last place."""
    value, falls, rises = _part(side.value, part), [], []
    for text in rounded:
        moved, half = [], _last_place(text) / 2
        for attempt.nudges in ({text: -half}, {text: half}):
            moved.append(_part(attempt.term(side.node), part))
        attempt.nudges = {}
        falls.append(apply("min", apply("min", *moved), value) - value)
        rises.append(apply("max", apply("max", *moved), value) - value)
    return Add((value, *falls)), Add((value, *rises))


def _last_place(text: str) -> Fraction:
    return Fraction(10) ** int(Decimal(text).as_tuple().exponent)


def _is_pinned(attempt: Attempt, name: Name) -> bool:
    claims = (hypothesis.claim for hypothesis in attempt.scope.hypotheses)
    return any(isinstance(claim, Relation) and claim.sign == "=" and list(claim.free) == [name] for claim in claims)


def _unit(node: Syntax) -> Fraction | None:
    """The last printed place of a lone decimal."""
    match node:
        case Numeral(text) if "." in text:
            return _last_place(text)
        case Sum(((_, inner),)):
            return _unit(inner)
        case Command(r"\%", (inner,)):
            return (unit := _unit(inner)) and unit / 100
        case Product(((_, mantissa), (r"\times" | r"\cdot", Scripted(Numeral("10"), (), power, 0)))):
            exponent = "".join(texts(power))
            if exponent.removeprefix("-").isdecimal() and len(exponent) < 5:
                return (unit := _unit(mantissa)) and unit * Fraction(10) ** int(exponent)
    return None

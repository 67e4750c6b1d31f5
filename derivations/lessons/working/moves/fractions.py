"""Common denominators, factors of polynomials, and fractions in their lowest terms."""

from collections.abc import Iterator
from fractions import Fraction
from math import lcm, prod
from typing import Any

import flint
from msgspec.structs import replace

from derivations import terms as t
from derivations.lessons.working.algebra import (
    Product,
    added,
    collected,
    key,
    parts_of,
    product,
    raised,
    size,
    summands,
    times,
    unsigned,
)
from derivations.lessons.working.moves.arithmetic import distributed, exponent_in
from derivations.lessons.working.rewriting import Change, Scene
from derivations.terms import Term
from derivations.terms.build import exp

MAX_SIZE, MAX_POWER = 60, 6  # of what is handed to FLINT


def common_denominator(node: t.Add, scene: Scene) -> Change | None:
    parts = summands(node)
    below: dict[str, tuple[Term, Fraction]] = {}
    for base, power in (pair for each in parts for pair in each.scalars if pair[1] < 0):
        below[unsigned(base)] = base, max(-power, below.get(unsigned(base), (base, -power))[1])
    if not below:
        return None
    denominator = Product(Fraction(lcm(*(each.number.denominator for each in parts))), tuple(below.values()))
    above = added((each * denominator for each in parts), node.shape)
    return Change(t.Div(above, denominator.term), "put over a common denominator", verbatim=True)


def simplify_numerator(node: Term, scene: Scene) -> Change | None:
    """Multiplies out inside the brackets of a product, which stays a product."""
    own = product(node)
    for base, power in own.scalars:
        before = summands(base) if isinstance(base, t.Add) and not scene.keeps(base) else []
        for where in (replace(scene, kept=frozenset()), scene):  # a bracket of both sides is opened only to cancel
            parts = [part for each in before for part in distributed(each, where) or [each]]
            if len(parts) > len(before) and (where is scene or len(collected(parts)) < len(parts)):
                inner = added(collected(parts), base.shape)
                return Change(times(own.without(base), raised(inner, power)), "multiply out and collect")
    return None


def factorise(node: t.Add, scene: Scene) -> Change | None:
    """A polynomial in scalars, as a product of factors that have none."""
    powers = [power for each in summands(node) for _, power in each.scalars]
    found = _reduced(node) if min(powers, default=0) > 0 else None
    return Change(found.term, "factorise") if found and sum(power for _, power in found.scalars) > 1 else None


def lowest_terms(node: Term, scene: Scene) -> Change | None:
    divides = any(power < 0 for part in parts_of(node) for _, power in product(part).scalars)
    found = _reduced(node) if divides else None
    return Change(found.term, "write it as one fraction in lowest terms") if found else None


def _factors(own: Product) -> Iterator[tuple[Term, int]]:
    """Bases with whole powers. Of exp(x) and exp(−x), the second is the base."""
    for base, power in own.scalars:
        exponent = exponent_in(base)
        if power.denominator != 1 or abs(power) > MAX_POWER:
            yield raised(base, power), 1
        elif (
            exponent is not None and product(exponent).number > 0 and not isinstance(exponent, t.Add) and exponent.free
        ):
            yield exp(times(-exponent)), -int(power)
        else:
            yield base, int(power)


def _atoms(term: Term) -> Iterator[Term]:
    for base, _ in (pair for each in summands(term) for pair in _factors(each)):
        yield from _atoms(base) if isinstance(base, t.Add) else [base]


def _order(monomial: Product) -> tuple[bool, int]:
    return monomial.number < 0, len(monomial.scalars)


def _reduced(term: Term) -> Product | None:
    """A scalar as powers of irreducible polynomials."""
    if not term.is_scalar or size(term) > MAX_SIZE or not (atoms := {key(each): each for each in _atoms(term)}):
        return None
    ring = flint.fmpq_mpoly_ctx.get(("x", len(atoms)), "lex")
    variables, one = dict(zip(atoms, ring.gens(), strict=True)), ring.constant(1)

    def fraction(part: Term) -> tuple[Any, Any]:
        above, below = one * 0, one
        for own in summands(part):
            top, bottom = one * own.number.numerator, one * own.number.denominator
            for base, power in _factors(own):
                a, b = fraction(base) if isinstance(base, t.Add) else (variables[key(base)], one)
                top, bottom = (
                    (top * a**power, bottom * b**power) if power > 0 else (top * b**-power, bottom * a**-power)
                )
            above, below = above * bottom + top * below, below * bottom
        return above, below

    def factored(polynomial: Any) -> Product:
        number, factors = polynomial.factor()
        sums = [(sorted(map(monomial, each.terms()), key=_order), int(count)) for each, count in factors]
        powers = (product(added(terms, t.SCALAR)) ** count for terms, count in sums)
        return prod(powers, start=Product(Fraction(str(number))))

    def monomial(pair: tuple[Any, Any]) -> Product:
        powers = (product(atom) ** int(n) for atom, n in zip(atoms.values(), pair[0], strict=True))
        return prod(powers, start=Product(Fraction(str(pair[1]))))

    above, below = fraction(term)
    return None if below.is_zero() else factored(above) * factored(below) ** -1

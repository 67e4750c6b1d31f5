"""Splitting a form into irreducible factors. Trusted, though a library's answer is multiplied back and compared."""

import math
from fractions import Fraction

import flint

from derivations.kernel.forms.poly import (
    Atom,
    Monomial,
    Poly,
    Rational,
    Stuck,
    atom,
    constant,
    monomial_key,
    product,
    reduced,
    times,
    total,
)
from derivations.kernel.forms.signs import content, evident
from derivations.kernel.forms.workspace import spend

MAX_DEGREE, MAX_TERMS = 60, 300  # of what is worth factoring


def group(poly: Poly) -> Atom:
    """An atom that stands for a whole form, so that it can take a negative or fractional power."""
    return atom("group", poly).atoms[0]


def scaled(poly: Poly, monomial: Monomial) -> Poly:
    """The form times a product of powers, which cancel before any group in them is expanded."""
    spend(len(poly.terms))
    return total([times(each, monomial, coefficient) for each, coefficient in poly.items()])


def factored(poly: Poly) -> tuple[Fraction, dict[Atom, Rational]]:
    """A non-zero form as a coefficient and powers of atoms, with a group for each sum."""
    powers: dict[Atom, Rational] = {}
    for _ in range(8):  # clearing a denominator may uncover another
        if not poly:
            raise Stuck("division by zero")
        if not (shared := content(poly)):
            break
        for item, power in shared:
            powers[item] = powers.get(item, 0) + power
        poly = scaled(poly, tuple((item, -power) for item, power in shared))
    if len(poly.terms) == 1:
        [(monomial, coefficient)] = poly.items()
        return Fraction(coefficient), powers | {item: powers.get(item, 0) + power for item, power in monomial}
    scale = Fraction(1)
    for factor, count in _irreducibles(poly):
        number, factor = primitive(factor)
        scale *= number**count
        if factor.number is None:
            item = factor.atom or group(factor)
            powers[item] = powers.get(item, 0) + count
    return scale, {item: power for item, power in powers.items() if power}


def quotient(numerator: Poly, denominator: Poly) -> Poly:
    """Of two non-zero forms, with their common factors cancelled."""
    (top, above), (bottom, below) = factored(numerator), factored(denominator)
    return reduced({item: above.get(item, 0) - below.get(item, 0) for item in above | below}, top / bottom)


def primitive(poly: Poly) -> tuple[Fraction, Poly]:
    """A number, and the form over it: with coprime integer coefficients, and positive where that is evident."""
    numbers = poly.terms.values()
    scale = Fraction(math.gcd(*(c.numerator for c in numbers)), math.lcm(*(c.denominator for c in numbers)))
    if not evident(poly, ">=") and (poly.terms[min(poly.terms, key=monomial_key)] < 0 or evident(-poly, ">=")):
        scale = -scale
    return scale, poly * (1 / scale)


def _irreducibles(poly: Poly) -> list[tuple[Poly, int]]:
    atoms, rows = sorted(poly.atoms, key=lambda item: item.key), [dict(monomial) for monomial in poly.terms]
    roots = [math.lcm(*(row.get(item, 0).denominator for row in rows)) for item in atoms]
    degrees = [tuple(int(row.get(item, 0) * root) for item, root in zip(atoms, roots, strict=True)) for row in rows]
    columns = list(zip(*degrees, strict=True))
    if any(sum(column) == 1 for column in columns) or len(rows) > MAX_TERMS:  # a lone first power is irreducible
        return [(poly, 1)]
    if not all(0 <= degree <= MAX_DEGREE for column in columns for degree in column):
        return [(poly, 1)]
    spend(10 * len(rows))
    ring = flint.fmpq_mpoly_ctx.get(("x", len(atoms)), "lex")
    numbers = [flint.fmpq(c.numerator, c.denominator) for c in poly.terms.values()]
    scale, found = ring.from_dict(dict(zip(degrees, numbers, strict=True))).factor()

    def term(powers: tuple[int, ...], number: flint.fmpq) -> Poly:
        exponents = {item: Fraction(int(n), root) for item, n, root in zip(atoms, powers, roots, strict=True)}
        return reduced(dict(exponents), Fraction(int(number.p), int(number.q)))

    factors = [(total([term(*pair) for pair in factor.to_dict().items()]), int(count)) for factor, count in found]
    factors.append((constant(Fraction(int(scale.p), int(scale.q))), 1))
    return factors if product([factor**count for factor, count in factors]) == poly else [(poly, 1)]


def denominator(poly: Poly) -> Monomial:
    """The least product of powers that clears the form's denominators. It is not zero, as the form is defined."""
    return tuple((item, math.ceil(-power)) for item, power in content(poly) if power < 0 and item.head != "exp")


def cleared(poly: Poly) -> Poly:
    """A form with no denominators that is zero just when this one is."""
    for _ in range(8):
        if not (multiplier := denominator(poly)):
            break
        poly = scaled(poly, multiplier)
    return poly

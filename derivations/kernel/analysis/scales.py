"""Asymptotic expansions in a quantity X that tends to infinity, and their arithmetic. Trusted.

An expansion is a finite sum of coefficients times scales, plus O() of some more scales. It is an exact statement about
all large X, for fixed values of every other symbol. Where two scales cannot be compared, both are kept.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from derivations.kernel.forms.factors import cleared
from derivations.kernel.forms.poly import ONE, ZERO, Poly, Rational, Stuck, total, whole
from derivations.kernel.forms.scalars import FUNCTIONS
from derivations.kernel.forms.signs import evident
from derivations.kernel.forms.workspace import memoised, spend

Powers: TypeAlias = tuple[Rational, Rational, Rational]  # of X, log X and log log X
FLAT: Powers = (0, 0, 0)
LOG: Powers = (0, 1, 0)
LOGLOG: Powers = (0, 0, 1)


class Imprecise(Stuck):
    """An expansion with more terms might tell."""


class Scale(NamedTuple):
    """A product of powers, times the exponential of a sum of unbounded such products with their coefficients."""

    powers: Powers = FLAT
    exponent: tuple[tuple[Powers, Poly], ...] = ()  # the largest first

    @staticmethod
    def exponential(parts: Mapping[Powers, Poly], powers: Powers = FLAT) -> Scale:
        p, q = (parts.get(key, ZERO).offset for key in (LOG, LOGLOG))
        rest = {key: value - value.offset if key in (LOG, LOGLOG) else value for key, value in parts.items()}
        kept = tuple((key, rest[key]) for key in sorted(rest, reverse=True) if rest[key])
        return Scale((whole(powers[0] + p), whole(powers[1] + q), powers[2]), kept)

    @property
    def is_real(self) -> bool:
        return all(value.real for _, value in self.exponent)

    def times(self, other: Scale) -> Scale:
        (a, b, c), (d, e, f) = self.powers, other.powers
        if not (self.exponent and other.exponent):
            return Scale((a + d, b + e, c + f), self.exponent or other.exponent)
        parts = dict(self.exponent)
        for key, value in other.exponent:
            parts[key] = parts.get(key, ZERO) + value
        return Scale.exponential(parts, (a + d, b + e, c + f))

    def raised(self, power: Rational) -> Scale:
        a, b, c = (whole(each * power) for each in self.powers)
        return Scale((a, b, c), tuple((key, value * power) for key, value in self.exponent if power))


UNIT = Scale()


def compare(first: Scale, second: Scale) -> int | None:
    """1 if |first / second| tends to infinity, -1 if it tends to 0, 0 if it is 1, and None if that is not evident."""
    if first.exponent == second.exponent:
        return (first.powers > second.powers) - (first.powers < second.powers)
    return _growth(first.times(second.raised(-1)))


@memoised
def _growth(scale: Scale) -> int | None:
    parts, (p, q, r) = dict(scale.exponent), scale.powers
    parts |= {LOG: parts.get(LOG, ZERO) + p, LOGLOG: parts.get(LOGLOG, ZERO) + q}
    for key in sorted(parts, reverse=True):
        if cleared(rate := FUNCTIONS["re"](parts[key])):
            return 1 if evident(rate, ">") else -1 if evident(-rate, ">") else None
    return (r > 0) - (r < 0)


def _is_within(scale: Scale, bounds: Iterable[Scale]) -> bool:
    return any(compare(scale, bound) in (0, -1) for bound in bounds)


def _peaks(scales: Iterable[Scale]) -> tuple[Scale, ...]:
    """Some of the scales, such that each of the others is O() of one of them."""
    kept: list[Scale] = []
    for scale in scales:
        if not _is_within(scale, kept):
            kept = [*(other for other in kept if compare(other, scale) != -1), scale]
    return tuple(kept)


class Expansion:
    __slots__ = ("errors", "terms")

    def __init__(self, terms: Mapping[Scale, Poly], errors: Iterable[Scale] = ()) -> None:
        spend(1 + len(terms))
        self.errors = _peaks(errors)
        self.terms = {scale: value for scale, value in terms.items() if value and not _is_within(scale, self.errors)}

    @staticmethod
    def sum(parts: Sequence[Expansion]) -> Expansion:
        found: dict[Scale, list[Poly]] = {}
        for part in parts:
            for scale, value in part.terms.items():
                found.setdefault(scale, []).append(value)
        terms = {scale: total(values) for scale, values in found.items()}
        return Expansion(terms, (error for part in parts for error in part.errors))

    @property
    def sizes(self) -> tuple[Scale, ...]:
        """Scales of whose sum it is O()."""
        return _peaks((*self.terms, *self.errors))

    def is_small(self) -> bool:
        """Whether it evidently tends to 0."""
        return all(compare(scale, UNIT) == -1 for scale in self.sizes)

    def bound(self) -> Expansion:
        return Expansion({}, self.sizes)

    def __add__(self, other: Expansion) -> Expansion:
        return Expansion.sum((self, other))

    def __sub__(self, other: Expansion) -> Expansion:
        return self + other.scaled(-ONE)

    def __mul__(self, other: Expansion) -> Expansion:
        return self.times(other)

    def times(self, other: Expansion, errors: Sequence[Scale] = ()) -> Expansion:
        """The product, plus O() of the `errors`."""
        pairs = ((self, other), (other, self))
        errors = _peaks([*errors, *(error.times(size) for a, b in pairs for error in a.errors for size in b.sizes)])
        found: dict[Scale, list[Poly]] = {}
        spend(len(self.terms) * len(other.terms))
        for first, a in self.terms.items():
            for second, b in other.terms.items():
                if not _is_within(scale := first.times(second), errors):
                    found.setdefault(scale, []).append(a * b)
        return Expansion({scale: total(values) for scale, values in found.items()}, errors)

    def scaled(self, factor: Poly, scale: Scale = UNIT) -> Expansion:
        terms = {own.times(scale): value * factor for own, value in self.terms.items()}
        return Expansion(terms, (error.times(scale) for error in self.errors))

    def without(self, scales: Iterable[Scale]) -> Expansion:
        dropped = set(scales)
        return Expansion({scale: value for scale, value in self.terms.items() if scale not in dropped}, self.errors)

    def leading(self) -> tuple[Scale, Poly, Expansion]:
        """The term that outgrows the rest, provided that its coefficient is not zero; and the rest."""
        rest = self
        while len(sizes := rest.sizes) == 1 and sizes[0] in rest.terms:
            value, rest = rest.terms[sizes[0]], rest.without(sizes)
            if cleared(value):
                if all(compare(other, sizes[0]) == -1 for other in rest.sizes):
                    return sizes[0], value, rest
                break
        raise (Imprecise if rest.errors else Stuck)("no leading term")

    def into(self, coefficients: Sequence[Poly]) -> Expansion:
        """f of it, where f has these Taylor coefficients at 0 and then a remainder of the next order."""
        if not self.is_small():
            raise Imprecise("an argument that may not tend to 0")
        errors = [size.raised(len(coefficients)) for size in self.sizes]
        parts, power = [Expansion({UNIT: coefficients[0]}, errors)], fixed(ONE)
        for coefficient in coefficients[1:]:
            power = power.times(self, errors)
            parts += [power.scaled(coefficient)] if coefficient else []
        return Expansion.sum(parts)


def fixed(value: Poly, scale: Scale = UNIT) -> Expansion:
    return Expansion({scale: value})

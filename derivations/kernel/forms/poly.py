"""The normal form: polynomials, with rational powers, over interned atoms. Trusted.

Equal forms have equal values; unequal forms say nothing. The arithmetic is right only of forms that are defined:
an atom under a negative power is not zero, and one under a fractional power is not negative. See `definedness`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, ItemsView, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from operator import attrgetter
from types import MappingProxyType
from typing import TypeAlias
from zlib import crc32

from msgspec import Struct, field
from msgspec.structs import force_setattr

from derivations.kernel.forms.frozen import Final, cached
from derivations.kernel.forms.intervals import REALS, Interval
from derivations.kernel.forms.workspace import Workspace, memoised, next_key, spend

Rational: TypeAlias = int | Fraction
Monomial: TypeAlias = "tuple[tuple[Atom, Rational], ...]"  # sorted by key
Span: TypeAlias = "tuple[Poly, Poly]"
Period: TypeAlias = "tuple[int | None, Poly | None]"
MAX_POWER = 2000
NOTHING: frozenset[Symbol] = frozenset()
_KEY = attrgetter("key")
_UNIT = (2, 1)  # the `number_key` of 1

# The period and the value of an atom, from its head and arguments. The scalar functions add theirs.
PERIODS: dict[str, Callable[..., Period]] = {
    "i": lambda: (2, -ONE),
    "group": lambda poly: (1, poly),
    "delta": lambda _: (0, None),
    "step": lambda _: (0, None),
}


class Stuck(Exception):
    """The kernel cannot go on. This never means that the claim is false."""


class Symbol(Struct, frozen=True, eq=False, dict=True):
    """A variable, or an array or function whose entries take `rank` indices and then `arity` arguments."""

    label: str
    rank: int = 0
    arity: int = 0
    bounds: Interval = REALS  # of every entry
    span: Span | None = None  # the limits of an index or a variable of integration
    ordered: bool = True  # whether it lies above the first limit and below the second
    integer: bool = False
    real: bool = True
    symmetric: bool = False  # in its last two indices
    random: bool = False
    apart: frozenset[int] = frozenset()  # the groups of mutually independent symbols that it belongs to
    screened: frozenset[int] = frozenset()  # the groups that it belongs to which are independent given other symbols
    screens: frozenset[tuple[int, int]] = frozenset()  # the groups for which it is given, and how many symbols are
    members: int = 0  # how many leading indices pick out independent members
    first: tuple[Poly, ...] | None = None  # a member that every other is a copy of
    kinked: bool = False  # a function that need not be smooth
    reserved: bool = False  # it is a name that closed binders use, so it is never free in a fact
    key: int = field(default_factory=next_key)

    @cached
    def poly(self) -> Poly:
        return atom("entry", data=self)

    def __repr__(self) -> str:
        return self.label or f"k{self.key % 97}"


class Atom(Struct, frozen=True, eq=False):
    """An irreducible factor, made only by `atom`, so that equal atoms are the same object.

    An atom with a `period` equals `value` when raised to it. A period of 0 marks an indicator, whose powers are equal.
    """

    head: str
    args: tuple[Poly, ...]
    data: Hashable
    bound: tuple[Symbol, ...]
    free: frozenset[Symbol]
    random: frozenset[Symbol]
    real: bool
    height: int  # how deeply binders nest in it
    size: int
    key: int
    period: int | None
    value: Poly | None
    poly: Poly

    def __repr__(self) -> str:
        return f"{self.data if self.head == 'entry' else self.head}{list(self.bound) or ''}{self.args or ''}"


def limits(variables: Iterable[Symbol]) -> list[Poly]:
    return [limit for variable in variables for limit in variable.span or ()]


def label_key(head: str, data: Hashable) -> int:
    if isinstance(data, Symbol):
        return data.key
    return crc32(f"{head}{sorted(item.key for item in data) if isinstance(data, frozenset) else data}".encode())


def atom(head: str, *args: Poly, data: Hashable = None, bound: tuple[Symbol, ...] = ()) -> Poly:
    """The atom as given. Other modules offer the constructors that simplify first."""
    return _interned(head, args, data, bound).poly


@memoised
def _interned(head: str, args: tuple[Poly, ...], data: Hashable, bound: tuple[Symbol, ...]) -> Atom:
    spend(4)
    symbol = data if isinstance(data, Symbol) else None
    free = frozenset([symbol]) if symbol else NOTHING
    random = free if symbol and symbol.random else NOTHING
    real, height, size = head not in ("i", "complex") and (symbol is None or symbol.real), 0, 1
    for poly in (*args, *limits(bound)) if bound else args:
        for monomial in poly._terms:
            for item, _ in monomial:
                free = free | item.free if free else item.free
                random, size = random | item.random if item.random else random, size + item.size
                real, height = real and item.real, item.height if item.height > height else height
    if head == "mean":
        known = NOTHING.union(*[item.random for poly in args[1:] for item in poly.atoms])
        random = random - data if isinstance(data, frozenset) else known
    if bound:
        free, height = free.difference(bound), height + 1
    real = real or head in ("abs", "log", "delta", "step")
    key = hash((label_key(head, data), *[poly._key or poly.key for poly in args], *[item.key for item in bound]))
    period, value = PERIODS[head](*args) if head in PERIODS else (None, None)
    made = Atom(head, args, data, bound, free, random, real, height, size, key, period, value, ZERO)
    force_setattr(made, "poly", Poly({((made, 1),): 1}))
    made.poly._free = free
    made.poly._key = hash(frozenset([(hash(((key, _UNIT),)), _UNIT)]))  # as `Poly.key` would find it
    return made


def number_key(value: Rational) -> tuple[int, int]:
    return 2 * value.numerator, value.denominator  # doubled, since -1 and -2 hash alike


def monomial_key(monomial: Monomial) -> int:
    return hash(tuple([(item.key, number_key(n)) for item, n in monomial]))


def magnitude(value: Rational) -> Rational:
    return value if value >= 0 else -value


def whole(value: Rational) -> Rational:
    return value.numerator if value.denominator == 1 else value


class Poly(Final):
    """A sum of monomials with non-zero rational coefficients."""

    __slots__ = ("_atoms", "_free", "_key", "_terms")

    def __init__(self, terms: dict[Monomial, Rational]) -> None:
        self._terms = {**terms}
        self._key: int | None = None
        self._atoms: tuple[Atom, ...] | None = None
        self._free: frozenset[Symbol] | None = None

    @property
    def terms(self) -> Mapping[Monomial, Rational]:
        return MappingProxyType(self._terms)

    def items(self) -> ItemsView[Monomial, Rational]:
        """The same as `terms.items()`, and quicker."""
        return self._terms.items()

    @property
    def key(self) -> int:
        """A hash that is the same on every run."""
        if self._key is None:
            self._key = hash(frozenset([(monomial_key(m), number_key(c)) for m, c in self._terms.items()]))
        return self._key

    def __hash__(self) -> int:
        return self._key or self.key

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Poly) and self._terms == other._terms)

    def __bool__(self) -> bool:
        return bool(self._terms)

    def __repr__(self) -> str:
        return " + ".join(f"{c}" + "".join(f"*{a}^{e}" for a, e in m) for m, c in self._terms.items()) or "0"

    @property
    def atoms(self) -> tuple[Atom, ...]:
        if self._atoms is None:
            self._atoms = tuple({item: None for monomial in self._terms for item, _ in monomial})
        return self._atoms

    def walk(self) -> Iterator[Atom]:
        """Its atoms at every depth. Those under a binder use that binder's variables."""
        for item in self.atoms:
            yield item
            for poly in item.args:
                yield from poly.walk()

    @property
    def free(self) -> frozenset[Symbol]:
        if self._free is None:
            self._free = NOTHING.union(*[item.free for monomial in self._terms for item, _ in monomial])
        return self._free

    @property
    def real(self) -> bool:
        """Whether it is evidently real."""
        return all(item.real for monomial in self._terms for item, _ in monomial)

    @property
    def integer(self) -> bool:
        """Whether it is evidently an integer."""
        return all(
            coefficient.denominator == 1 and all(_integer(item) and natural(power) for item, power in monomial)
            for monomial, coefficient in self._terms.items()
        )

    @property
    def number(self) -> Rational | None:
        """Its value, if it is a rational."""
        return self._terms.get(()) if len(self._terms) == 1 else None if self._terms else 0

    @property
    def offset(self) -> Rational:
        return self._terms.get((), 0)

    @property
    def atom(self) -> Atom | None:
        """The atom, if it is no more than one."""
        if len(self._terms) == 1:
            [(monomial, coefficient)] = self._terms.items()
            if coefficient == 1 and len(monomial) == 1 and monomial[0][1] == 1:
                return monomial[0][0]
        return None

    @property
    def symbol(self) -> Symbol | None:
        """The variable, if it is no more than one."""
        item = self.atom
        return item.data if item and isinstance(item.data, Symbol) and not item.args else None

    def by_power(self, item: Atom | None) -> dict[Rational, Poly]:
        """The coefficient of each power of an atom."""
        found: dict[Rational, dict[Monomial, Rational]] = {}
        for monomial, coefficient in self._terms.items():
            power = next((n for each, n in monomial if each is item), 0)
            found.setdefault(power, {})[tuple(pair for pair in monomial if pair[0] is not item)] = coefficient
        return {power: Poly(terms) for power, terms in found.items()}

    def linear_in(self, symbol: Symbol) -> tuple[Poly, Poly] | None:
        """(a, b), both free of the variable x, such that this is a x + b."""
        slope, rest = {}, {}
        for monomial, coefficient in self._terms.items():
            inside, outside = separate(monomial, symbol)
            if not inside:
                rest[monomial] = coefficient
            elif inside in symbol.poly._terms:
                slope[outside] = coefficient
            else:
                return None
        return Poly(slope), Poly(rest)

    def __add__(self, other: Poly | Rational) -> Poly:
        return total((self, other if isinstance(other, Poly) else constant(other)))

    def __neg__(self) -> Poly:
        return self * -1

    def __sub__(self, other: Poly | Rational) -> Poly:
        return self + -other

    def __mul__(self, other: Poly | Rational) -> Poly:
        if not isinstance(other, Poly):
            if other == 1:
                return self
            spend(len(self._terms))
            return Poly({m: whole(c * other) for m, c in self._terms.items()}) if other else ZERO
        if self is ONE or other is ONE:
            return other if self is ONE else self
        spend(len(self._terms) * len(other._terms))
        if len(self._terms) == 1 == len(other._terms):
            [(a, c)], [(b, d)] = self._terms.items(), other._terms.items()
            return times(a, b, c * d)
        return total([times(a, b, c * d) for a, c in self._terms.items() for b, d in other._terms.items()])

    def __pow__(self, power: int) -> Poly:
        if power > MAX_POWER or any(
            abs(c.numerator * c.denominator) >> 10**5 // max(power, 1) for c in self._terms.values()
        ):
            raise Stuck(f"a power above {MAX_POWER}, or a huge number")
        if len(self._terms) == 1:
            [(monomial, coefficient)] = self._terms.items()
            return reduced({item: exponent * power for item, exponent in monomial}, coefficient**power)
        return product([self] * power)


def _integer(item: Atom) -> bool:
    if item.head in ("sum", "rank"):
        return item.head == "rank" or item.args[0].integer
    return item.period == 0 or item.data in ("floor", "ceil") or (isinstance(item.data, Symbol) and item.data.integer)


def is_random(poly: Poly) -> bool:
    return any(item.random for item in poly.atoms)


def natural(power: Rational) -> bool:
    return power > 0 and power.denominator == 1


def constant(value: Rational) -> Poly:
    return ONE if value == 1 else Poly({(): whole(value)}) if value else ZERO


def single(monomial: Iterable[tuple[Atom, Rational]]) -> Poly:
    """Some of the factors of a monomial, in their order."""
    factors = tuple(monomial)
    if len(factors) == 1 and factors[0][1] == 1:
        return factors[0][0].poly  # which has its key and its symbols already
    return Poly({factors: 1}) if factors else ONE


def separate(monomial: Monomial, symbol: Symbol) -> tuple[Monomial, Monomial]:
    """The factors that depend on the symbol, and the others."""
    inside = tuple([pair for pair in monomial if symbol in pair[0].free])
    return inside, tuple([pair for pair in monomial if symbol not in pair[0].free])


def total(polys: Iterable[Poly]) -> Poly:
    parts = [poly for poly in polys if poly._terms]
    if len(parts) < 2:
        return parts[0] if parts else ZERO
    terms = parts[0]._terms.copy()
    for poly in parts[1:]:
        spend(len(poly._terms))
        for monomial, coefficient in poly._terms.items():
            if (known := terms.get(monomial)) is None:
                terms[monomial] = coefficient
            elif value := known + coefficient:
                terms[monomial] = whole(value)
            else:
                del terms[monomial]
    return Poly(terms)


def product(polys: Iterable[Poly]) -> Poly:
    powers: dict[Atom, Rational] = {}
    coefficient: Rational = 1
    sums = []
    for poly in polys:
        if len(poly._terms) != 1:
            sums.append(poly)
            continue
        [(monomial, number)] = poly._terms.items()
        coefficient *= number
        for item, power in monomial:
            powers[item] = powers.get(item, 0) + power
    return math.prod(sums, start=reduced(powers, coefficient) if powers or coefficient != 1 else ONE)


def times(left: Monomial, right: Monomial, coefficient: Rational = 1) -> Poly:
    powers = dict(left)
    for item, power in right:
        powers[item] = powers.get(item, 0) + power
    return reduced(powers, coefficient)


def reduced(powers: Mapping[Atom, Rational], coefficient: Rational = 1) -> Poly:
    """A product of powers, with whole periods taken out."""
    factors, extras = [], []
    for item in sorted(powers, key=_KEY) if len(powers) > 1 else powers:
        power = powers[item]
        if power and item.period == 0:
            power = 1
        elif item.period and item.value is not None and (power >= item.period or len(item.value._terms) == 1):
            periods, power = divmod(power, item.period)
            if periods:
                extras.append(item.value**periods if periods > 0 else _reciprocal(item.value) ** -periods)
        if power:
            factors.append((item, power if type(power) is int else _exponent(*power.as_integer_ratio())))
    result = single(factors) if coefficient == 1 else Poly({tuple(factors): whole(coefficient)})
    return math.prod(extras, start=result) if extras else result


class _Exponent(Fraction):
    """A monomial is hashed at every lookup, and a fraction's hash takes a modular power."""

    @cached
    def hashed(self) -> int:
        return Fraction.__hash__(self)

    def __hash__(self) -> int:  # type: ignore[override]
        return self.hashed


@lru_cache(maxsize=1024)
def _exponent(numerator: int, denominator: int) -> Rational:
    return numerator if denominator == 1 else _Exponent(numerator, denominator)


def _reciprocal(poly: Poly) -> Poly:
    [(monomial, coefficient)] = poly._terms.items()
    return reduced({item: -power for item, power in monomial}, 1 / Fraction(coefficient))


ZERO: Poly = Poly({})
ONE: Poly = Poly({(): 1})
with Workspace():
    IMAGINARY, PI, INFINITY = atom("i"), atom("pi"), atom("infinity")

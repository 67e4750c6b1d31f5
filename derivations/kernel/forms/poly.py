"""The normal form: polynomials, with rational powers, over interned atoms. Trusted.

Equal forms have equal values; unequal forms say nothing. One invariant holds of every form in a proof: it is defined.
So an atom under a negative power is not zero, and one under a fractional power is not negative.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property, lru_cache, wraps
from operator import attrgetter
from typing import Any, TypeAlias, TypeVar
from zlib import crc32

from msgspec import Struct, field

from derivations.kernel.forms.intervals import REALS, Interval

Rational: TypeAlias = int | Fraction
Monomial: TypeAlias = "tuple[tuple[Atom, Rational], ...]"  # sorted by key
Pure = TypeVar("Pure", bound=Callable[..., Any])
MAX_POWER = 2000
NOTHING: frozenset[Symbol] = frozenset()
_KEY = attrgetter("key")


class Stuck(Exception):
    """The kernel cannot go on. This never means that the claim is false."""


class Exhausted(Exception):
    """The work allowed for one proof is spent."""


class Workspace:
    """The state of one proof. Work is counted rather than timed, so a verdict is the same on any machine."""

    def __init__(self) -> None:
        self.atoms: dict[Hashable, Atom] = {}
        self.memo: dict[Hashable, Any] = {}
        self.slots: dict[Hashable, Symbol] = {}
        self.serial, self.work = 0, math.inf

    def start(self, work: float) -> None:
        self.atoms = {identity: atom for identity, atom in self.atoms.items() if atom in PERMANENT}
        self.memo, self.slots, self.serial, self.work = {}, {}, 0, work

    def spend(self, work: int) -> None:
        self.work -= work
        if self.work < 0:
            raise Exhausted

    def next_key(self) -> int:
        self.serial += 1
        return hash((self.serial, 7))


workspace = Workspace()


def memoised(function: Pure) -> Pure:
    """Remember a pure function's results for the length of a proof."""

    @wraps(function)
    def remembered(*args: Hashable) -> Any:
        key = (function, args)
        if (found := workspace.memo.get(key)) is None:
            found = workspace.memo[key] = function(*args)
        return found

    return remembered  # type: ignore[return-value]


class Symbol(Struct, eq=False, dict=True):
    """A variable, or an array or function whose entries take `rank` indices and then `arity` arguments."""

    label: str
    rank: int = 0
    arity: int = 0
    bounds: Interval = REALS  # of every entry
    span: tuple[Poly, Poly] | None = None  # the limits of an index or a variable of integration
    ordered: bool = True  # whether it lies above the first limit and below the second
    integer: bool = False
    real: bool = True
    symmetric: bool = False  # in its last two indices
    random: bool = False
    apart: frozenset[int] = frozenset()  # the groups of mutually independent symbols that it belongs to
    members: int = 0  # how many leading indices pick out independent members
    first: tuple[Poly, ...] | None = None  # a member that every other is a copy of
    key: int = field(default_factory=workspace.next_key)

    @cached_property
    def poly(self) -> Poly:
        return atom("entry", data=self)

    def __repr__(self) -> str:
        return self.label or f"k{self.key % 97}"


class Atom:
    """An irreducible factor, made only by `atom`, so that equal atoms are the same object.

    An atom with a `period` equals `value` when raised to it. A period of 0 marks an indicator, whose powers are equal.
    """

    __slots__ = (
        "args",
        "bound",
        "bounds",
        "data",
        "free",
        "head",
        "height",
        "key",
        "period",
        "poly",
        "random",
        "real",
        "size",
        "value",
    )

    def __init__(self, head: str, args: tuple[Poly, ...], data: Hashable, bound: tuple[Symbol, ...]) -> None:
        self.head, self.args, self.data, self.bound = head, args, data, bound
        symbol = data if isinstance(data, Symbol) else None
        free = frozenset([symbol]) if symbol else NOTHING
        random = free if symbol and symbol.random else NOTHING
        real, height, size = head not in ("i", "complex") and (symbol is None or symbol.real), 0, 1
        for poly in (*args, *limits(bound)) if bound else args:
            free |= poly.free
            for monomial in poly.terms:
                for item, _ in monomial:
                    random, size = random | item.random if item.random else random, size + item.size
                    real, height = real and item.real, item.height if item.height > height else height
        if head == "mean":
            random = random - data if isinstance(data, frozenset) else NOTHING
        self.free: frozenset[Symbol] = free.difference(bound) if bound else free
        self.random: frozenset[Symbol] = random
        self.real: bool = real or head in ("abs", "log", "delta", "step")
        self.height: int = height + bool(bound)
        self.size: int = size
        self.key: int = hash((label_key(head, data), *[poly.key for poly in args], *[item.key for item in bound]))
        self.period: int | None = None
        self.value: Poly | None = None
        self.bounds: Interval | None = None
        self.poly = Poly({((self, 1),): 1})
        self.poly._free = self.free

    def __repr__(self) -> str:
        return f"{self.data if self.head == 'entry' else self.head}{list(self.bound) or ''}{self.args or ''}"


def limits(variables: Iterable[Symbol]) -> list[Poly]:
    return [limit for variable in variables for limit in variable.span or ()]


def label_key(head: str, data: Hashable) -> int:
    if isinstance(data, Symbol):
        return data.key
    return crc32(f"{head}{sorted(item.key for item in data) if isinstance(data, frozenset) else data}".encode())


def atom(
    head: str,
    *args: Poly,
    data: Hashable = None,
    bound: tuple[Symbol, ...] = (),
    period: int | None = None,
    value: Poly | None = None,
) -> Poly:
    """The atom as given. Other modules offer the constructors that simplify first."""
    identity = (head, data, args, bound)
    found = workspace.atoms.get(identity)
    if found is None:
        workspace.spend(4)
        found = workspace.atoms[identity] = Atom(head, args, data, bound)
        found.period, found.value = period, value
    return found.poly


def number_key(value: Rational) -> tuple[int, int]:
    return 2 * value.numerator, value.denominator  # doubled, since -1 and -2 hash alike


def monomial_key(monomial: Monomial) -> int:
    return hash(tuple([(item.key, number_key(n)) for item, n in monomial]))


def magnitude(value: Rational) -> Rational:
    return value if value >= 0 else -value


def whole(value: Rational) -> Rational:
    return value.numerator if value.denominator == 1 else value


class Poly:
    """A sum of monomials with non-zero rational coefficients. Never changed once made."""

    __slots__ = ("_atoms", "_free", "_key", "terms")

    def __init__(self, terms: dict[Monomial, Rational]) -> None:
        self.terms = terms
        self._key: int | None = None
        self._atoms: tuple[Atom, ...] | None = None
        self._free: frozenset[Symbol] | None = None

    @property
    def key(self) -> int:
        """A hash that is the same on every run."""
        if self._key is None:
            self._key = hash(frozenset([(monomial_key(m), number_key(c)) for m, c in self.terms.items()]))
        return self._key

    def __hash__(self) -> int:
        return self._key or self.key

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Poly) and self.terms == other.terms)

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __repr__(self) -> str:
        return " + ".join(f"{c}" + "".join(f"*{a}^{e}" for a, e in m) for m, c in self.terms.items()) or "0"

    @property
    def atoms(self) -> tuple[Atom, ...]:
        if self._atoms is None:
            self._atoms = tuple({item: None for monomial in self.terms for item, _ in monomial})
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
            self._free = NOTHING.union(*[item.free for monomial in self.terms for item, _ in monomial])
        return self._free

    @property
    def real(self) -> bool:
        """Whether it is evidently real."""
        return all(item.real for monomial in self.terms for item, _ in monomial)

    @property
    def integer(self) -> bool:
        """Whether it is evidently an integer."""
        return all(
            coefficient.denominator == 1 and all(_integer(item) and natural(power) for item, power in monomial)
            for monomial, coefficient in self.terms.items()
        )

    @property
    def number(self) -> Rational | None:
        """Its value, if it is a rational."""
        return self.terms.get(()) if len(self.terms) == 1 else None if self.terms else 0

    @property
    def offset(self) -> Rational:
        return self.terms.get((), 0)

    @property
    def atom(self) -> Atom | None:
        """The atom, if it is no more than one."""
        if len(self.terms) == 1:
            [(monomial, coefficient)] = self.terms.items()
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
        for monomial, coefficient in self.terms.items():
            power = next((n for each, n in monomial if each is item), 0)
            found.setdefault(power, {})[tuple(pair for pair in monomial if pair[0] is not item)] = coefficient
        return {power: Poly(terms) for power, terms in found.items()}

    def linear_in(self, symbol: Symbol) -> tuple[Poly, Poly] | None:
        """(a, b), both free of the variable x, such that this is a x + b."""
        slope, rest = {}, {}
        for monomial, coefficient in self.terms.items():
            inside, outside = separate(monomial, symbol)
            if not inside:
                rest[monomial] = coefficient
            elif inside in symbol.poly.terms:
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
            workspace.work -= len(self.terms)
            return Poly({m: whole(c * other) for m, c in self.terms.items()}) if other else ZERO
        if self is ONE or other is ONE:
            return other if self is ONE else self
        workspace.spend(len(self.terms) * len(other.terms))
        if len(self.terms) == 1 == len(other.terms):
            [(a, c)], [(b, d)] = self.terms.items(), other.terms.items()
            return times(a, b, c * d)
        return total([times(a, b, c * d) for a, c in self.terms.items() for b, d in other.terms.items()])

    def __pow__(self, power: int) -> Poly:
        if power > MAX_POWER or any(
            abs(c.numerator * c.denominator) >> 10**5 // max(power, 1) for c in self.terms.values()
        ):
            raise Stuck(f"a power above {MAX_POWER}, or a huge number")
        if len(self.terms) == 1:
            [(monomial, coefficient)] = self.terms.items()
            return reduced({item: exponent * power for item, exponent in monomial}, coefficient**power)
        return product([self] * power)


def _integer(item: Atom) -> bool:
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
    parts = [poly for poly in polys if poly.terms]
    if len(parts) < 2:
        return parts[0] if parts else ZERO
    terms = dict(parts[0].terms)
    for poly in parts[1:]:
        workspace.work -= len(poly.terms)
        for monomial, coefficient in poly.terms.items():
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
        if len(poly.terms) != 1:
            sums.append(poly)
            continue
        [(monomial, number)] = poly.terms.items()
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
        elif item.period and item.value is not None and (power >= item.period or len(item.value.terms) == 1):
            periods, power = divmod(power, item.period)
            if periods:
                extras.append(item.value**periods if periods > 0 else _reciprocal(item.value) ** -periods)
        if power:
            factors.append((item, power if type(power) is int else _exponent(*power.as_integer_ratio())))
    result = single(factors) if coefficient == 1 else Poly({tuple(factors): whole(coefficient)})
    return math.prod(extras, start=result) if extras else result


class _Exponent(Fraction):
    """A monomial is hashed at every lookup, and a fraction's hash takes a modular power."""

    @cached_property
    def hashed(self) -> int:
        return Fraction.__hash__(self)

    def __hash__(self) -> int:  # type: ignore[override]
        return self.hashed


@lru_cache(maxsize=1024)
def _exponent(numerator: int, denominator: int) -> Rational:
    return numerator if denominator == 1 else _Exponent(numerator, denominator)


def _reciprocal(poly: Poly) -> Poly:
    [(monomial, coefficient)] = poly.terms.items()
    return reduced({item: -power for item, power in monomial}, 1 / Fraction(coefficient))


ZERO, ONE = Poly({}), Poly({(): 1})
IMAGINARY, PI, INFINITY = atom("i", period=2, value=-ONE), atom("pi"), atom("infinity")
PERMANENT = {IMAGINARY.atom, PI.atom, INFINITY.atom}

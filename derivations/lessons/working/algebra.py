"""Terms as sums of products, and a key under which two terms are equal if they differ only in how they are arranged.

Nothing here multiplies out or collects terms, since a teacher would write a line for that.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import permutations
from math import prod
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from derivations import terms as t
from derivations.terms import ONE, ZERO, Name, Node, Term
from derivations.terms.build import exp, sqrt

UNIT, HALF = Fraction(1), Fraction(1, 2)
MAX_POWER = 64  # that is worked out
Bound = tuple[Name, ...]  # the variables of the binders around a term


class Product(Struct, frozen=True):
    """A number, powers of scalars, and arrays in their order. A run of arrays such as uᵀAv is one of the scalars."""

    number: Fraction = UNIT
    scalars: tuple[tuple[Term, Fraction], ...] = ()
    arrays: tuple[Term, ...] = ()

    def __mul__(self, other: Product) -> Product:
        number, scalars, arrays = self.number * other.number, [*self.scalars, *other.scalars], list(self.arrays)
        for array in other.arrays:
            arrays.append(array)
            rows = [n for n, each in enumerate(arrays) if each.shape[0] == ONE]
            if rows and array.shape[1] == ONE:
                scalars.append((chain(arrays[rows[-1] :]), UNIT))
                del arrays[rows[-1] :]
        merged: dict[str, tuple[Term, Fraction]] = {}
        for base, power in scalars:
            flips = power.denominator == 1 and isinstance(base, t.Add)
            name = "" if len(scalars) == 1 else unsigned(base) if flips else key(base)
            first, total = merged.get(name, (base, Fraction(0)))
            number *= -1 if first is not base and power % 2 and key(first) != key(base) else 1
            merged[name] = first, total + power
        whole = [pair for pair in merged.values() if pair[1].denominator == 1 and not _is_factor(pair[0])]
        kept = tuple(pair for pair in merged.values() if pair[1] and pair not in whole)
        result = Product(number, kept, tuple(_without_identities(arrays)))
        return prod((product(base) ** int(power) for base, power in whole), start=result)

    def __pow__(self, power: int) -> Product:
        """Of a scalar."""
        return Product() * Product(self.number**power, tuple((base, own * power) for base, own in self.scalars))

    def __neg__(self) -> Product:
        return replace(self, number=-self.number)

    @property
    def scale(self) -> Product:
        return replace(self, arrays=())

    @property
    def transposed(self) -> Product:
        return replace(self, arrays=flipped(self.arrays))

    @property
    def is_number(self) -> bool:
        return not self.scalars and not self.arrays

    def without(self, *bases: Term) -> Product:
        return replace(self, scalars=tuple(pair for pair in self.scalars if pair[0] not in bases))

    @property
    def term(self) -> Term:
        if not self.number:
            return zero(chain(self.arrays).shape if self.arrays else t.SCALAR)
        scalars = sorted(self.scalars, key=lambda pair: _weight(pair[0]))
        above = [raised(base, power) for base, power in scalars if power > 0]
        runs = [each for each in above if is_run(each) and self.arrays]  # v (uᵀw), and not uᵀw v
        above = [*(each for each in above if each not in runs), *self.arrays, *runs]
        below = [raised(base, -power) for base, power in scalars if power < 0]
        top, bottom = abs(self.number.numerator), self.number.denominator
        above = [t.term(top)] * (top != 1 or not above) + above
        below = [t.term(bottom)] * (bottom != 1) + below
        if below and len(above) > 1 and _weight(above[-1]) == 3:  # (a/b) Σ x, and not (a Σ x)/b
            size: Term = chain(above[:-1]) / chain(below) * above[-1]
        else:
            size = chain(above) / chain(below) if below else chain(above)
        return -size if self.number < 0 else size


def _weight(factor: Term) -> int:
    """Plain names come first in a product, and last what would swallow the factors after it."""
    if isinstance(factor, t.Reduce | t.Integral | t.Limit):
        return 3
    return 2 if is_run(factor) else int(bool(factor.children))


def _without_identities(arrays: Sequence[Term]) -> Sequence[Term]:
    return [each for each in arrays if not isinstance(each, t.Identity)] or arrays[:1]


def is_run(term: Term) -> bool:
    return isinstance(term, t.Mul) and term.is_scalar and not term.left.is_scalar


def _is_factor(base: Term) -> bool:
    """Whether it cannot be taken apart into other factors."""
    return is_run(base) or product(base).scalars == ((base, UNIT),)


def chain(factors: Iterable[Term]) -> Term:
    return reduce(t.Mul, factors)


def letters(run: Term) -> tuple[Term, ...]:
    """The arrays of a run."""
    return (*letters(run.left), run.right) if isinstance(run, t.Mul) else (run,)


def flipped(arrays: Sequence[Term]) -> tuple[Term, ...]:
    return tuple(map(_transposed, reversed(arrays)))


def _transposed(array: Term) -> Term:
    match array:
        case t.Transpose(operand):
            return operand
        case t.Identity() | t.Diag() if array.is_square:
            return array
        case t.Filled(value, rows, columns):
            return t.Filled(value, columns, rows)
    return array.T


def raised(base: Term, power: Fraction) -> Term:
    return base if power == 1 else sqrt(base) if power == HALF else base**power


def zero(shape: t.Shape) -> Term:
    return ZERO if shape == t.SCALAR else t.Filled(ZERO, *shape)


def number_in(term: Term) -> Fraction | None:
    own = product(term)
    return own.number if own.is_number or (term.is_scalar and not own.number) else None


@lru_cache(maxsize=8192)
def product(term: Term) -> Product:
    match term:
        case t.Number(value):
            return Product(value)
        case t.Neg(operand):
            return -product(operand)
        case t.Add((only,)):
            return product(only)
        case t.Mul(left, right):
            return product(left) * product(right)
        case t.Div(above, below) if below.is_scalar and product(below).number:
            return product(above) * product(below) ** -1
        case t.Transpose(operand):
            return product(operand).transposed
        case t.Pow(base, exponent) if term.is_scalar and (power := number_in(exponent)) is not None:
            if power.denominator != 1:
                return Product(scalars=((base, power),))
            if abs(power) <= MAX_POWER and (power > 0 or product(base).number):
                return product(base) ** int(power)
        case t.Pow(t.Transpose(base), exponent) if term.is_square:
            return product(base**exponent).transposed
        case t.Apply("sqrt", (base,)) if term.is_scalar:
            return Product(scalars=((base, HALF),))
        case t.Filled(value) if term.is_scalar or value != ONE:
            return product(value) * (Product() if term.is_scalar else product(term.having(value=ONE)))
        case t.Identity() if term.is_scalar:
            return Product()
    return Product(scalars=((term, UNIT),)) if term.is_scalar else Product(arrays=(term,))


def times(*factors: Term | Product) -> Term:
    return prod((each if isinstance(each, Product) else product(each) for each in factors), start=Product()).term


def lone(own: Product) -> Term | None:
    """Its only factor, apart from the number."""
    factors = [*(base for base, _ in own.scalars), *own.arrays]
    return factors[0] if len(factors) == 1 and all(power == 1 for _, power in own.scalars) else None


def summands(term: Term, closed: Callable[[Term], bool] = lambda _: False) -> list[Product]:
    """The terms of a sum. Brackets with only a sign before them are opened, unless they are `closed`."""
    found = []
    for own in map(product, term.terms if isinstance(term, t.Add) else (term,)):
        inner = lone(own)
        if isinstance(inner, t.Add) and abs(own.number) == 1 and not closed(inner):
            found += [each if own.number > 0 else -each for each in summands(inner, closed)]
        else:
            found.append(own)
    return found


def added(parts: Iterable[Term | Product], shape: t.Shape) -> Term:
    """A sum without its zeros."""
    terms = [each.term if isinstance(each, Product) else each for each in parts]
    terms = [part for each in terms for part in (each.terms if isinstance(each, t.Add) else (each,))]
    terms = [each for each in terms if product(each).number]
    return t.Add(tuple(terms)) if terms[1:] else terms[0] if terms else zero(shape)


def collected(parts: Iterable[Product]) -> list[Product]:
    """With like terms added up."""
    alike: dict[str, Product] = {}
    for part in parts:
        number, name = spelled(part)
        first = alike.setdefault(name, replace(part, number=Fraction(0)))
        alike[name] = replace(first, number=first.number + number * spelled(replace(first, number=UNIT))[0])
    return [each for each in alike.values() if each.number]


@lru_cache(maxsize=8192)
def inside(node: Node) -> tuple[Node, ...]:
    """The children that are worked on: no sizes, indices or limits, and nothing behind a notation."""
    match node:
        case t.Written() | t.Identity() | t.Filled() | t.Indicator() | t.Density():
            return ()
        case t.Use(_, _, arguments):
            return arguments
        case t.Entry(array):
            return (array,)
        case t.At():
            return node.value, node.body
        case t.Binder() | t.Derivative() | t.Tabulate() | t.Conditional() | t.Optimum():
            return (node.body,)
    return node.children


@lru_cache(maxsize=8192)
def parts_of(node: Node) -> tuple[Term, ...]:
    """A term and all that is `inside` it, parents first."""
    return (*([node] if isinstance(node, Term) else []), *(part for child in inside(node) for part in parts_of(child)))


@lru_cache(maxsize=8192)
def kinds_in(node: Node) -> frozenset[type]:
    return frozenset(map(type, parts_of(node)))


@lru_cache(maxsize=8192)
def size(node: Node) -> int:
    """About how many symbols it takes to write."""
    return (not isinstance(node, t.Mul | t.Neg | t.Add)) + sum(map(size, inside(node)))


# Keys


@lru_cache(maxsize=16384)
def key(term: Term, bound: Bound = ()) -> str:
    number, name = _signed(term, bound)
    return f"{number} {name}" if number else "0"


@lru_cache(maxsize=16384)
def unsigned(term: Term, bound: Bound = ()) -> str:
    """The key that a term shares with its negative."""
    number, name = _signed(term, bound)
    return f"{abs(number)} {name}" if number else "0"


def _signed(term: Term, bound: Bound) -> tuple[Fraction, str]:
    return _sum(term, bound if any(name in term.free for name in bound) else ())


@lru_cache(maxsize=16384)
def _sum(term: Term, bound: Bound) -> tuple[Fraction, str]:
    parts = sorted((name, number) for number, name in (spelled(each, bound) for each in summands(term)))
    if len(parts) == 1:
        return parts[0][1], parts[0][0]
    sign = -UNIT if parts[0][1] < 0 else UNIT
    return sign, "(" + " + ".join(f"{number * sign} {name}" if number else "0" for name, number in parts) + ")"


def spelled(own: Product, bound: Bound = ()) -> tuple[Fraction, str]:
    """A product as a number, and a key for the rest."""
    number, names = own.number, []
    for base, power in own.scalars:
        if power.denominator != 1:
            names.append(f"({key(base, bound)})^{power}")
            continue
        ways = [letters(base), flipped(letters(base))] if is_run(base) else [(base,)]
        sign, name = min((_run(way, bound) for way in ways), key=lambda pair: pair[1])
        number *= sign ** int(power)
        names.append(name if power == 1 else f"({name})^{power}")
    sign, name = _run(own.arrays, bound)
    return number * sign, "*".join([*sorted(names), *filter(None, [name])])


def _run(factors: Sequence[Term], bound: Bound) -> tuple[Fraction, str]:
    pairs = [_factor(each, bound if any(name in each.free for name in bound) else ()) for each in factors]
    return prod((sign for sign, _ in pairs), start=UNIT), ".".join(name for _, name in pairs)


@lru_cache(maxsize=16384)
def _factor(term: Term, bound: Bound) -> tuple[Fraction, str]:
    match term:
        case t.Add():
            return _sum(term, bound)
        case t.Transpose(operand):
            sign, name = _factor(operand, bound)
            return sign, name + "'"
        case t.Written(_, body):
            return _signed(body, bound)
        case t.Pow(t.Constant("e"), exponent):
            return _factor(exp(exponent), bound)
        case t.Norm(operand) | t.Apply("abs", (operand,)):
            return UNIT, f"|{unsigned(operand, bound)}|{getattr(term, 'order', '')}"
        case t.Trace(operand) if (own := product(operand)).arrays:
            ways = [run[n:] + run[:n] for run in (own.arrays, flipped(own.arrays)) for n in range(len(run))]
            number, name = min((spelled(replace(own, arrays=way), bound) for way in ways), key=lambda pair: pair[1])
            return UNIT, f"tr({number} {name})"
    return UNIT, _node(term, bound)


def _node(node: Node, bound: Bound) -> str:
    if slope := as_slope(node):
        return f"slope{slope[1]}({_node(slope[0], bound)})"
    match node:
        case t.Use(name, indices, arguments):
            return _part((name, *map(t.dimension, indices), *arguments), bound)
        case t.Hadamard() | t.Covariance() if isinstance(node, t.Hadamard) or node.is_scalar:
            return type(node).__name__ + str(sorted(key(each, bound) for each in node.args))
        case t.Indicator(t.Relation(left, "=", right)):
            return f"delta({unsigned(left - right, bound)})"
        case t.Reduce("sum"):
            return min(_sums(order, body, bound) for order, body in _orders(node))
        case t.Binder():
            bound = (*bound, node.variable)
        case t.Tabulate(row, column):
            bound = (*bound, row, column)
        case t.Optimum(_, variables):
            bound = (*bound, *variables)
    return type(node).__name__ + _part(node.parts, bound)


def _orders(first: t.Reduce) -> Iterator[tuple[tuple[t.Reduce, ...], Term]]:
    """Each order in which up to three nested sums may be taken, with their body."""
    nest = [first]
    while len(nest) < 3 and isinstance(inner := nest[-1].body, t.Reduce) and inner.operation == "sum":
        if inner.where is not None or any(each.variable in t.free_names(inner.lower, inner.upper) for each in nest):
            break
        nest.append(inner)
    return ((order, nest[-1].body) for order in permutations(nest))


def _sums(nest: Sequence[t.Reduce], body: Term, bound: Bound) -> str:
    bound = (*bound, *(each.variable for each in nest))
    limits = tuple((t.dimension(each.lower), t.dimension(each.upper), each.where) for each in nest)
    return "sum" + _part((*limits, body), bound)


def _part(part: Any, bound: Bound) -> str:
    if isinstance(part, tuple):
        return "[" + ", ".join(_part(each, bound) for each in part) + "]"
    if isinstance(part, Name):
        return f"#{bound[::-1].index(part)}" if part in bound else f"{part.latex}@{id(part)}"
    return key(part, bound) if isinstance(part, Term) else _node(part, bound) if isinstance(part, Node) else str(part)


def as_slope(node: Node) -> tuple[t.Use, int] | None:
    """The value of a function and the place of an argument, if this is f′(x) in either of its spellings."""
    match node:
        case t.Use(Name(body=t.Derivative() as body, parameters=parameters), indices, arguments):
            if (own := as_slope(body)) and own[0].children == tuple(each.use for each in parameters):
                return t.Use(own[0].name, indices, arguments), own[1]
        case t.Derivative(t.Use(name, _, arguments) as value, t.Use() as variable):
            places = [n for n, each in enumerate(arguments) if variable in t.walk(each)]
            if (name.body is None or as_slope(value)) and [arguments[n] for n in places] == [variable]:
                return value, places[0]
    return None

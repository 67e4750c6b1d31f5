"""Whole arrays as arguments, and the inverse, powers, exponential and determinant of a matrix. Trusted.

A "matrix" atom is one entry of a function of a square array. Its arguments are the array, a scalar s and two indices,
and its data name the function: "inverse", "power" (M^s) or "exp" (e^{sM}).
"""

from collections.abc import Callable, Sequence
from itertools import permutations
from typing import TypeAlias

from derivations.kernel.forms.binding import bind, builds, opened, substitute
from derivations.kernel.forms.factors import primitive, scaled
from derivations.kernel.forms.poly import (
    ONE,
    ZERO,
    Monomial,
    Poly,
    Stuck,
    Symbol,
    atom,
    constant,
    magnitude,
    product,
    reduced,
    single,
    total,
)
from derivations.kernel.forms.scalars import delta, divide, exp, general_power, index
from derivations.kernel.forms.signs import content, evident
from derivations.kernel.forms.sums import repeated_product, span, summation
from derivations.kernel.forms.workspace import memoised

Entries: TypeAlias = Callable[[Poly, Poly], Poly]
MAX_EXPLICIT = 3  # the largest matrix whose determinant and inverse are written out


@builds("array")
def _array(variables: Sequence[Symbol], body: Poly) -> Poly:
    return bind("array", variables, body)


def array(rows: Poly, columns: Poly, entries: Entries) -> Poly:
    """An array as a single value. Arrays of a few entries are spelled out, so that equal ones have equal forms."""
    row, column = index(rows), index(columns)

    def places(variable: Symbol) -> list[tuple[Poly, Poly]]:
        count = span(variable)[1].number
        if isinstance(count, int) and count <= 2 * MAX_EXPLICIT:
            return [(constant(n), delta(variable.poly - n) if count > 1 else ONE) for n in range(1, count + 1)]
        return [(variable.poly, ONE)]

    return _array([row, column], total([entries(i, j) * a * b for i, a in places(row) for j, b in places(column)]))


def shape(value: Poly) -> tuple[Poly, Poly]:
    row, column = value.atoms[0].bound
    return span(row)[1], span(column)[1]


@memoised
def at(value: Poly, row: Poly, column: Poly) -> Poly:
    [item] = value.atoms
    return substitute(item.args[0], {item.bound[0]: row, item.bound[1]: column})


@memoised
def transposed(value: Poly) -> Poly:
    rows, columns = shape(value)
    return array(columns, rows, lambda i, j: at(value, j, i))


def contract(size: Poly, left: Callable[[Poly], Poly], right: Callable[[Poly], Poly]) -> Poly:
    inner = index(size)
    return summation([inner], left(inner.poly) * right(inner.poly))


@memoised
def split_scale(value: Poly) -> tuple[Poly, Poly]:
    """A scalar and an array whose product is this array."""
    variables, [body] = opened(value.atoms[0])
    if not body:
        return ZERO, value
    if (common := _common_sum(variables, body)) is not None:
        scale, value = split_scale(_array(variables, common[1]))
        return common[0] * scale, value
    shared = tuple((item, n) for item, n in content(body) if item.free.isdisjoint(variables))
    shared = tuple(pair for pair in shared if pair[0].head != "exp" or all(pair[0] in dict(m) for m in body.terms))
    rest = _array(variables, scaled(body, tuple((item, -n) for item, n in shared)))
    number, body = primitive(rest.atoms[0].args[0])
    return reduced(dict(shared), number), atom("array", body, bound=rest.atoms[0].bound)


def _common_sum(variables: Sequence[Symbol], body: Poly) -> tuple[Poly, Poly] | None:
    """A scalar of several terms, such as s + t, that multiplies every term of the body; and the body without it."""
    scalars: dict[Monomial, Poly] = {}
    for monomial, number in body.items():
        moving = tuple(pair for pair in monomial if not pair[0].free.isdisjoint(variables))
        scalars[moving] = single(pair for pair in monomial if pair not in moving) * number + scalars.get(moving, ZERO)
    parts = {moving: primitive(scalar) for moving, scalar in scalars.items()}
    common, *others = {rest: None for _, rest in parts.values()}
    if others or len(common.terms) == 1:
        return None
    return common, total([single(moving) * number for moving, (number, _) in parts.items()])


def _diagonal(value: Poly) -> Callable[[Poly], Poly] | None:
    """The diagonal, if every other entry is evidently zero."""
    [item] = value.atoms
    same = delta(item.bound[0].poly - item.bound[1].poly).atom
    return (lambda i: at(value, i, i)) if all(same in dict(m) for m in item.args[0].terms) else None


def _triangular(value: Poly) -> bool:
    """Whether indicators evidently leave only zeros on one side of the diagonal."""
    if not all(any(item.period == 0 for item, _ in monomial) for monomial in value.atoms[0].args[0].terms):
        return False
    near = index(shape(value)[0]).poly
    far = near + index(shape(value)[0]).poly
    return not (at(value, near, far) and at(value, far, near))


def _explicit(value: Poly) -> list[list[Poly]] | None:
    size = shape(value)[0].number
    if not isinstance(size, int) or size > MAX_EXPLICIT:
        return None
    return [[at(value, constant(i + 1), constant(j + 1)) for j in range(size)] for i in range(size)]


def _expansion(rows: list[list[Poly]]) -> Poly:
    def sign(order: tuple[int, ...]) -> int:
        return -1 if sum(a > b for n, a in enumerate(order) for b in order[n + 1 :]) % 2 else 1

    orders = permutations(range(len(rows)))
    return total([product([row[j] for row, j in zip(rows, order, strict=True)]) * sign(order) for order in orders])


def _rank_one_determinant(value: Poly) -> Poly | None:
    """det(cI + R) = c^(n-1) (c + tr R), where R has rank one."""
    (row, column), [body] = opened(value.atoms[0])
    parts, size = body.by_power(delta(row.poly - column.poly).atom), span(row)[1]
    scale, rest = parts.get(1, ZERO), parts.get(0, ZERO)
    if row in scale.free or column in scale.free or any({row, column} <= item.free for item in rest.atoms):
        return None
    i, j = index(size).poly, index(size).poly
    if rest * substitute(rest, {row: i, column: j}) != substitute(rest, {row: i}) * substitute(rest, {column: j}):
        return None
    return general_power(scale, size - 1) * (scale + summation([row], substitute(rest, {column: row.poly})))


@builds("det")
def determinant(value: Poly) -> Poly:
    size = shape(value)[0]
    if rows := _explicit(value):
        return _expansion(rows)
    if _diagonal(value) or _triangular(value):
        place = index(size)
        return repeated_product([place], at(value, place.poly, place.poly))
    if (updated := _rank_one_determinant(value)) is not None:
        return updated
    scale, value = split_scale(value)
    return general_power(scale, size) * atom("det", min(value, transposed(value), key=lambda each: each.key))


@builds("matrix")
def _matrix(data: tuple[str, ...], value: Poly, scalar: Poly, row: Poly, column: Poly) -> Poly:
    if data[0] == "inverse":
        return inverse(value, row, column)
    return (exponential if data[0] == "exp" else matrix_power)(value, scalar, row, column)


def _entry(function: str, value: Poly, scalar: Poly, row: Poly, column: Poly) -> Poly:
    """Each of the functions commutes with transposition."""
    other = transposed(value)
    if other == value:
        return atom("matrix", value, scalar, *sorted((row, column), key=lambda i: i.key), data=(function, "symmetric"))
    if other.key < value.key:
        value, row, column = other, column, row
    return atom("matrix", value, scalar, row, column, data=(function,))


@memoised
def inverse(value: Poly, row: Poly, column: Poly) -> Poly:
    if rows := _explicit(value):

        def cofactor(i: int, j: int) -> Poly:
            minor = [[x for b, x in enumerate(each) if b != j] for a, each in enumerate(rows) if a != i]
            return _expansion(minor) * (-1 if (i + j) % 2 else 1) * delta(column - i - 1) * delta(row - j - 1)

        return divide(total([cofactor(i, j) for i in range(len(rows)) for j in range(len(rows))]), _expansion(rows))
    if diagonal := _diagonal(value):
        return divide(delta(row - column), diagonal(row))
    scale, value = split_scale(value)
    return divide(_entry("inverse", value, ONE, row, column), scale)


def exponential(value: Poly, scalar: Poly, row: Poly, column: Poly) -> Poly:
    if diagonal := _diagonal(value):
        return delta(row - column) * exp(diagonal(row) * scalar)
    scale, value = split_scale(value)
    return _entry("exp", value, scale * scalar, row, column) if scale * scalar else delta(row - column)


def matrix_power(value: Poly, exponent: Poly, row: Poly, column: Poly) -> Poly:
    size = shape(value)[0]
    if not exponent:
        return delta(row - column)
    if exponent == -ONE:
        return inverse(value, row, column)
    if diagonal := _diagonal(value):
        return delta(row - column) * general_power(diagonal(row), exponent)
    if magnitude(exponent.offset) > 8:
        raise Stuck("a high power of a matrix")
    if exponent.offset >= 1 and evident(exponent - 1, ">="):
        return contract(size, lambda k: at(value, row, k), lambda k: matrix_power(value, exponent - 1, k, column))
    if exponent.number is not None and exponent.integer:
        return contract(size, lambda k: inverse(value, row, k), lambda k: matrix_power(value, exponent + 1, k, column))
    return _entry("power", value, exponent, row, column)

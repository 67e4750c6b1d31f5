"""What is true of particular atoms, and the standard inequalities. Trusted."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from derivations.kernel.facts import Fact, check, real
from derivations.kernel.forms.binding import opened, rebuild, substitute
from derivations.kernel.forms.factors import scaled
from derivations.kernel.forms.matrices import array, at, contract, determinant, inverse, shape, split_scale
from derivations.kernel.forms.means import mean
from derivations.kernel.forms.poly import ONE, Atom, Poly, Symbol, limits
from derivations.kernel.forms.scalars import HALF, conjugate, delta, exp, index, log, power, step
from derivations.kernel.forms.signs import evident, infinite
from derivations.kernel.forms.sums import summation


class Definite(Struct, frozen=True):
    """An array that lowering found to be positive-semidefinite, and perhaps `strictly` so."""

    value: Poly
    strictly: bool


def reciprocal(item: Atom) -> Fact:
    """p / p = 1, for a group or an absolute value that stands in a denominator."""
    check(item.period and item.value)
    assert item.period and item.value
    return Fact(scaled(item.value, ((item, -item.period),)) - 1, "=")


def of_indicator(item: Atom) -> list[Fact]:
    gap = item.args[0]
    if item.head == "delta":
        return [Fact(item.poly * gap, "=")]
    check(item.head == "step")
    return [Fact(item.poly + step(-gap) - 1 - delta(gap), "="), Fact(item.poly * step(-gap) - delta(gap), "=")]


def resolved(item: Atom, fact: Fact) -> Fact:
    """The value of an absolute value, an indicator or a power, given the sign of its argument."""
    gap = item.args[0]
    check(fact.poly in (gap, -gap) and not fact.variables)
    sign = fact.sign if fact.poly == gap or ">" not in fact.sign else fact.sign.replace(">", "<")
    values: dict[tuple[str, str], Callable[[], Poly]] = {
        **{("abs", each): lambda: gap for each in ("=", ">=", ">")},
        **{("abs", each): lambda: -gap for each in ("<=", "<")},
        **{("step", each): lambda: ONE for each in ("=", ">=", ">")},
        **{("delta", each): lambda: ONE * 0 for each in ("!=", ">", "<")},
        ("step", "<"): lambda: ONE * 0,
        ("step", "<="): lambda: delta(gap),
        ("delta", "="): lambda: ONE,
        ("pow", ">"): lambda: exp(item.args[1] * log(gap)),
    }
    check((item.head, sign) in values)
    return Fact(item.poly - values[item.head, sign](), "=", fact.sources, (), fact.premises)


def of_matrix(item: Atom, other: Atom | None = None) -> list[Fact]:
    """An inverse inverts. A power or an exponential commutes with its matrix, and two of them multiply by adding."""
    check(item.head == "matrix" and isinstance(item.data, tuple))
    assert isinstance(item.data, tuple)
    value, scalar, _, _ = item.args
    size = shape(value)[0]
    i, j = index(size), index(size)

    def function(s: Poly, row: Poly, column: Poly) -> Poly:
        return rebuild(item, [value, s, row, column])

    if other is not None:
        check(
            other.head == "matrix" and other.data == item.data and other.args[0] == value and "inverse" not in item.data
        )
        product = contract(size, lambda k: function(scalar, i.poly, k), lambda k: function(other.args[1], k, j.poly))
        return [Fact(product - function(scalar + other.args[1], i.poly, j.poly), "=", variables=(i, j))]
    left = contract(size, lambda k: at(value, i.poly, k), lambda k: function(scalar, k, j.poly))
    right = contract(size, lambda k: function(scalar, i.poly, k), lambda k: at(value, k, j.poly))
    sides = [side - delta(i.poly - j.poly) for side in (left, right)] if "inverse" in item.data else [left - right]
    return [Fact(side, "=", variables=(i, j)) for side in sides]


def square(poly: Poly) -> Fact:
    """|p|² ≥ 0."""
    return Fact(poly * conjugate(poly), ">=")


def above(item: Atom) -> list[Fact]:
    """|p| ≥ p and |p| ≥ -p."""
    check(item.head == "abs" and real(item.args[0]))
    return [Fact(item.poly + item.args[0] * sign, ">=") for sign in (1, -1)]


def tangent(poly: Poly) -> Fact:
    """e^p ≥ 1 + p."""
    check(poly.real)
    return Fact(exp(poly) - 1 - poly, ">=")


def cauchy_schwarz(variables: Sequence[Symbol] | None, left: Poly, right: Poly, weight: Poly = ONE) -> list[Fact]:
    """The inequality for a weighted sum over the variables, or for the mean: squared, and with either sign."""
    check(real(left) and real(right) and evident(weight, ">=") and not any(map(infinite, limits(variables or ()))))

    def inner(a: Poly, b: Poly) -> Poly:
        return mean("all", a * b * weight) if variables is None else summation(variables, a * b * weight)

    first, second, cross = inner(left, left), inner(right, right), inner(left, right)
    facts = [Fact(first * second - cross * cross, ">=")]
    if first and second:
        facts += [Fact(power(first, HALF) * power(second, HALF) + cross * sign, ">=") for sign in (1, -1)]
    return facts


def above_parts(item: Atom) -> list[Fact]:
    """A maximum is at least each value, and so is a sum of terms that are not negative."""
    if item.head not in ("sum", "extreme"):
        return []
    variables, [body] = opened(item)
    return [Fact(item.poly - body, ">=", variables=variables)] if item.head == "extreme" or evident(body, ">=") else []


def form(matrix: Definite, item: Atom, place: Symbol, vector: Poly) -> list[Fact]:
    """uᵀMu ≥ 0, where `item` is an entry of a semidefinite matrix or of its inverse, and u has `vector` at `place`."""
    value = matrix.value
    size = shape(value)[0]
    i, j = index(size), index(size)
    if place.span != i.span or not real(vector):
        return []
    if (
        item.head == "matrix"
        and isinstance(item.data, tuple)
        and "inverse" in item.data
        and item.args[0] == split_scale(value)[1]
    ):
        middle = inverse(value, i.poly, j.poly)
    elif item.data in value.free:
        middle = at(value, i.poly, j.poly)
    else:
        return []
    left, right = (substitute(vector, {place: each.poly}) for each in (i, j))
    return [Fact(summation([i, j], left * middle * right), ">=")]


def of_definite(first: Definite, second: Definite | None) -> list[Fact]:
    """The eigenvalues λ of AB⁻¹ and of AB are positive, and log λ ≤ λ - 1. With no second matrix, B is the identity."""
    a, size = first.value, shape(first.value)[0]
    b = second.value if second else array(size, size, lambda i, j: delta(i - j))
    check(first.strictly and (second is None or second.strictly) and shape(b)[0] == size)

    def trace(entries: Callable[[Poly, Poly, Poly], Poly]) -> Poly:
        i, j = index(size), index(size)
        return summation([i, j], at(a, i.poly, j.poly) * entries(b, j.poly, i.poly))

    gap = trace(inverse) - size - log(determinant(a)) + log(determinant(b))
    return [Fact(trace(at), ">"), Fact(trace(inverse), ">"), Fact(gap, ">=")]

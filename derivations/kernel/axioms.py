"""What is true of particular atoms, and the standard inequalities. Trusted."""

from collections.abc import Callable, Sequence

from derivations.kernel import _ledger
from derivations.kernel._ledger import Definite as Definite
from derivations.kernel._ledger import Fact
from derivations.kernel.admission import check, is_index
from derivations.kernel.definedness import real
from derivations.kernel.forms.binding import opened, rebuild, substitute
from derivations.kernel.forms.factors import scaled
from derivations.kernel.forms.matrices import array, at, contract, determinant, inverse, shape, split_scale
from derivations.kernel.forms.means import mean
from derivations.kernel.forms.poly import ONE, Atom, Poly, Symbol, atom
from derivations.kernel.forms.scalars import HALF, conjugate, delta, exp, index, log, power, step
from derivations.kernel.forms.signs import Sign, evident
from derivations.kernel.forms.sums import summation


def reciprocal(item: Atom) -> Fact:
    """p / p = 1, for a group or an absolute value that stands in a denominator."""
    check(item.period and item.value)
    assert item.period and item.value
    return _ledger.derived(scaled(item.value, ((item, -item.period),)) - 1, "=", _ledger.about(item, -item.period))


def of_indicator(item: Atom) -> list[Fact]:
    basis = _ledger.about(item)
    check(item.head in ("delta", "step"))
    gap = item.args[0]
    if item.head == "delta":
        return [_ledger.derived(item.poly * gap, "=", basis)]
    sides = item.poly + step(-gap) - 1 - delta(gap), item.poly * step(-gap) - delta(gap)
    return [_ledger.derived(side, "=", basis) for side in sides]


def resolved(item: Atom, fact: Fact) -> Fact:
    """The value of an absolute value, an indicator or a power, given the sign of its argument."""
    basis = _ledger.about(item)
    check(item.args)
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
    return _ledger.derived(item.poly - values[item.head, sign](), "=", fact, basis)


def of_matrix(item: Atom, other: Atom | None = None) -> list[Fact]:
    """An inverse inverts. A power or an exponential commutes with its matrix, and two of them multiply by adding."""
    check(type(item) is Atom and item.head == "matrix" and isinstance(item.data, tuple))
    assert isinstance(item.data, tuple)
    value, scalar, _, _ = item.args
    size = shape(value)[0]
    i, j = index(size), index(size)

    def function(s: Poly, row: Poly, column: Poly) -> Poly:
        return rebuild(item, [value, s, row, column])

    def entrywise(side: Poly, *scalars: Poly) -> Fact:
        entries = [atom("matrix", value, each, i.poly, j.poly, data=item.data) for each in scalars]
        return _ledger.for_all(_ledger.derived(side, "=", forms=entries), (i, j))

    if other is not None:
        check((other.head, other.data, other.args[0]) == ("matrix", item.data, value) and "inverse" not in item.data)
        second = other.args[1]
        product = contract(size, lambda k: function(scalar, i.poly, k), lambda k: function(second, k, j.poly))
        return [entrywise(product - function(scalar + second, i.poly, j.poly), scalar, second)]
    left = contract(size, lambda k: at(value, i.poly, k), lambda k: function(scalar, k, j.poly))
    right = contract(size, lambda k: function(scalar, i.poly, k), lambda k: at(value, k, j.poly))
    sides = [side - delta(i.poly - j.poly) for side in (left, right)] if "inverse" in item.data else [left - right]
    return [entrywise(side, scalar) for side in sides]


def square(poly: Poly) -> Fact:
    """|p|² ≥ 0."""
    return _ledger.derived(poly * conjugate(poly), ">=", forms=[poly])


def above(item: Atom) -> list[Fact]:
    """|p| ≥ p and |p| ≥ -p."""
    check(item.head == "abs" and real(item.args[0]))
    return [_ledger.derived(item.poly + item.args[0] * sign, ">=", _ledger.about(item)) for sign in (1, -1)]


def tangent(poly: Poly) -> Fact:
    """e^p ≥ 1 + p."""
    check(poly.real)
    return _ledger.derived(exp(poly) - 1 - poly, ">=", forms=[poly])


def of_power(item: Atom, base: Fact, exponent: Fact) -> list[Fact]:
    """0 ≤ bᵖ ≤ exp(p (b - 1)) for b, p ≥ 0, and the same for the next power."""
    basis = _ledger.about(item)
    check(item.head == "pow")
    b, p = item.args
    used = basis, _ledger.shown(base, b, ">="), _ledger.shown(exponent, p, ">=")
    gaps = item.poly, exp(p * (b - 1)) - item.poly, exp((p + 1) * (b - 1)) - item.poly * b
    return [_ledger.derived(gap, ">=", *used) for gap in gaps]


def cauchy_schwarz(variables: Sequence[Symbol] | None, left: Poly, right: Poly, weight: Poly = ONE) -> list[Fact]:
    """The inequality for a weighted sum over the variables, or for the mean: squared, and with either sign."""
    variables = None if variables is None else tuple(variables)
    check(_ledger.summable(variables or ()) and real(left) and real(right) and evident(weight, ">="))
    basis = _ledger.everywhere([left, right, weight], variables or ())
    basis = _ledger.almost_surely(basis) if variables is None else basis

    def inner(a: Poly, b: Poly) -> Poly:
        return mean("all", a * b * weight) if variables is None else summation(variables, a * b * weight)

    first, second, cross = inner(left, left), inner(right, right), inner(left, right)
    gaps = [first * second - cross * cross]
    if first and second:
        gaps += [power(first, HALF) * power(second, HALF) + cross * sign for sign in (1, -1)]
    return [_ledger.derived(gap, ">=", basis) for gap in gaps]


def above_parts(item: Atom) -> list[Fact]:
    """A maximum is at least each value, and so is a sum of terms that are not negative."""
    if item.head not in ("sum", "extreme"):
        return []
    basis = _ledger.about(item)
    variables, [body] = opened(item)
    if item.head == "sum" and not evident(body, ">="):
        return []
    return [_ledger.for_all(_ledger.derived(item.poly - body, ">=", basis), variables)]


def form(matrix: Definite, item: Atom, place: Symbol, vector: Poly) -> list[Fact]:
    """uᵀMu ≥ 0, where `item` is an entry of a semidefinite matrix or of its inverse, and u has `vector` at `place`."""
    check(type(matrix) is Definite)
    value = matrix.value
    size = shape(value)[0]
    i, j = index(size), index(size)
    if not is_index(place) or place.span != i.span or not real(vector):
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
    basis = _ledger.everywhere([vector, middle], [place, i, j])
    return [_ledger.derived(summation([i, j], left * middle * right), ">=", matrix.basis, basis)]


def of_definite(first: Definite, second: Definite | None) -> list[Fact]:
    """The eigenvalues λ of AB⁻¹ and of AB are positive, and log λ ≤ λ - 1. With no second matrix, B is the identity."""
    matrices = [first] if second is None else [first, second]
    check(all(type(each) is Definite and each.strictly for each in matrices))
    a, size = first.value, shape(first.value)[0]
    b = second.value if second else array(size, size, lambda i, j: delta(i - j))
    check(shape(b)[0] == size and evident(size, ">"))

    def trace(entries: Callable[[Poly, Poly, Poly], Poly]) -> Poly:
        i, j = index(size), index(size)
        return summation([i, j], at(a, i.poly, j.poly) * entries(b, j.poly, i.poly))

    gap = trace(inverse) - size - log(determinant(a)) + log(determinant(b))
    found: list[tuple[Poly, Sign]] = [(trace(at), ">"), (trace(inverse), ">"), (gap, ">=")]
    return [_ledger.derived(*each, *(matrix.basis for matrix in matrices)) for each in found]

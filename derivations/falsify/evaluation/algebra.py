"""The terms that take finitely many arithmetic operations."""

import math
import operator
from functools import reduce

import numpy as np

from derivations import terms as t
from derivations.falsify.arithmetic import Array, Balls
from derivations.falsify.evaluation.scope import Scope, aligned, column, gather, matmul
from derivations.falsify.outcomes import Unevaluable

MAX_POWER = 2_000  # written as an exponent of something that varies
MAX_DIGITS = 1_000_000  # of a constant


def multiply(item: t.Mul, scope: Scope) -> Array:
    left, right = scope.of(item.left), scope.of(item.right)
    if left.shape[-1] == 1 or right.shape[-2] == 1:  # a scalar on either side, or an outer product
        product: Array = left * right
    else:
        product = matmul(left, right)
        scope.run.meter.work += product.size * left.shape[-1] * scope.arithmetic.cost
    return product if item.free else measured(item, scope, product)


def measured(item: t.Term, scope: Scope, value: Array) -> Array:
    """Notes the range of the values, which sets the precision, and refuses a constant that is past the limit."""
    if isinstance(scope.arithmetic, Balls) and value.size <= 4:
        size = abs(scope.arithmetic.exponent(value))
        if MAX_DIGITS * math.log2(10) < size < math.inf and not item.free:
            raise Unevaluable(f"a number has more than the limit of {MAX_DIGITS:,} digits")
        if size < math.inf:
            scope.run.range = max(scope.run.range, size)
            scope.run.scale = scope.run.scale if item.free else max(scope.run.scale, size)
    return value


def peaked(scope: Scope, value: Array, crossing: bool = False) -> Array:
    """An integrand may have a narrow peak where an exponent or a denominator turns, or a step at a `crossing` of 0."""
    if scope.switches is not None:
        scope.switches.append((value, crossing))
    return value


def repeated(scope: Scope, base: Array, count: int, matrix: bool) -> Array:
    """An integer power, by squaring."""
    arithmetic, times = scope.arithmetic, operator.matmul if matrix else operator.mul
    if count == 0:
        return np.asarray(base * 0 + arithmetic.cast(np.eye(base.shape[-1] if matrix else 1)))
    if count < 0:
        base = arithmetic.inverse(base) if matrix else arithmetic.divide(scope.filled(1), base)
    result = base
    for bit in bin(abs(count))[3:]:
        result = times(times(result, result), base) if bit == "1" else times(result, result)
    scope.run.meter.work += base.size * count.bit_length() * arithmetic.cost * (base.shape[-1] if matrix else 1)
    return result


def eigen(scope: Scope, matrix: Array) -> tuple[Array, Array]:
    arithmetic = scope.arithmetic
    size, cost = matrix.shape[-1], 100
    if arithmetic.rigorous:  # a large diagonal matrix is within reach, since it needs no rotation
        turned = size < 10 or arithmetic.sign(matrix[..., ~np.eye(size, dtype=bool)]).any()
        cost = arithmetic.cost * (20 * size**2 if turned else size)
    scope.run.meter.work += matrix.size * cost
    return arithmetic.eigen(matrix)


def matrix_power(scope: Scope, base: Array, exponent: Array) -> Array:
    arithmetic = scope.arithmetic
    counts = arithmetic.whole(exponent)
    result = scope.filled(math.nan, base.shape[-2:])
    if np.isnan(counts).any():
        values, vectors = eigen(scope, base)
        powers = scope.only(arithmetic.sign(values) > 0, arithmetic.power(values, exponent))
        result = (vectors * powers) @ vectors.mT
    for count in sorted(set(counts[np.isfinite(counts)].tolist())):
        result = np.where(counts == count, repeated(scope, base, int(count), True), result)
    return result


def power(item: t.Pow, scope: Scope) -> Array:
    if type(item.base) is t.Constant and item.base == t.E:
        return apply(t.Apply("exp", (item.exponent,)), scope)
    base, written = scope.of(item.base), item.exponent
    matrix = min(base.shape[-2:]) > 1
    negated = isinstance(written, t.Neg)
    if scope.switches is not None and not (isinstance(written, t.Number) and 0 <= written.value <= 8):
        peaked(scope, base)
    literal = written.operand if isinstance(written, t.Neg) else written
    if isinstance(literal, t.Number) and literal.value.denominator == 1:
        count = -literal.value.numerator if negated else literal.value.numerator
        if abs(count) <= MAX_POWER:
            value = repeated(scope, base, count, matrix)
            return measured(item, scope, value) if abs(count) > 8 or not item.free else value
        if item.base.free:
            raise Unevaluable(f"a power is higher than the limit of {MAX_POWER:,}")
    if matrix:
        return matrix_power(scope, base, scope.of(written))
    exponent = scope.of(written)
    return measured(item, scope, scope.arithmetic.power(base, exponent, item.complex_valued))


def apply(item: t.Apply, scope: Scope) -> Array:
    function, arithmetic = item.function, scope.arithmetic
    arguments = [scope.of(argument) for argument in item.arguments]
    value = arithmetic.apply(function, *arguments, principal=item.complex_valued)
    scope.run.meter.work += 6 * value.size * arithmetic.cost
    if function in ("exp", "cosh", "tanh", "arctan", "erf"):
        peaked(scope, arguments[0], crossing=True)
    if function in ("max", "min"):
        return scope.branch(arguments[0] - arguments[1], value)
    if function in ("abs", "sign") and not item.arguments[0].complex_valued:
        return scope.branch(arguments[0], value)
    if function in ("floor", "ceil") and (scope.moving or scope.switches is not None):
        return scope.branch(arithmetic.apply("sin", arithmetic.constant("pi") * arguments[0]), value)
    return measured(item, scope, value)


def entry(item: t.Entry, scope: Scope) -> Array:
    array = scope.of(item.array)
    return gather(scope, column(array)[..., None], position(item, scope, array.shape[-2:]))


def position(item: t.Entry, scope: Scope, shape: tuple[int, ...]) -> Array:
    """Where an entry lies in its array, counted row by row from 0."""
    row = scope.index(item.row, 1, shape[0])
    if item.column is t.ONE:
        return np.asarray((row - 1) * shape[1])
    return np.asarray((row - 1) * shape[1] + scope.index(item.column, 1, shape[1]) - 1)


def tabulate(item: t.Tabulate, scope: Scope) -> Array:
    rows, columns = scope.shape(item.shape)
    inner = scope.deeper(rows * columns)
    places = np.indices((rows, columns), float).reshape(2, -1) + 1
    for variable, place, most in zip((item.row, item.column), places, (rows, columns), strict=True):
        inner.values[variable] = scope.counter(place.reshape(-1, *(1,) * (scope.depth + 2)), 1, most)
    entries = np.moveaxis(scope.along(inner.of(item.body), rows * columns)[..., 0, 0], 0, -1)
    return entries.reshape(*entries.shape[:-1], rows, columns)


def blocks(item: t.Blocks, scope: Scope) -> Array:
    rows = [np.concatenate(aligned([scope.of(block) for block in row]), -1) for row in item.rows]
    return np.concatenate(aligned(rows), -2)


def kronecker(item: t.Kronecker, scope: Scope) -> Array:
    shape = scope.shape(item.shape)
    product: Array = scope.of(item.left)[..., :, None, :, None] * scope.of(item.right)[..., None, :, None, :]
    return product.reshape(product.shape[:-4] + shape)


def diagonal(x: Array) -> Array:
    return x.diagonal(0, -2, -1)[..., None]


def diag(item: t.Diag, scope: Scope) -> Array:
    value = scope.of(item.operand)
    if not item.operand.is_vector:
        return diagonal(value)
    result: Array = column(value) * scope.arithmetic.cast(np.eye(scope.shape(item.shape)[0]))
    return result


def total(x: Array) -> Array:
    result: Array = x.sum((-2, -1), keepdims=True)
    return result


def extreme(scope: Scope, function: str, items: Array) -> Array:
    """The "max" or "min" along the first axis."""
    return reduce(lambda a, b: scope.branch(a - b, scope.arithmetic.apply(function, a, b)), items)


def extreme_entry(scope: Scope, function: str, x: Array) -> Array:
    return extreme(scope, function, np.moveaxis(column(x)[..., None], -3, 0))


def norm(item: t.Norm, scope: Scope) -> Array:
    """A norm of the entries."""
    arithmetic, value, real = scope.arithmetic, scope.of(item.operand), not item.operand.complex_valued
    if item.order == "2":
        return arithmetic.root(total(value * (value if real else arithmetic.apply("conjugate", value))))
    sizes = scope.branch(value, arithmetic.apply("abs", value))
    return total(sizes) if item.order == "1" else extreme_entry(scope, "max", sizes)


def cubic(scope: Scope, operand: t.Term, factor: int) -> Array:
    """A matrix, charged for an operation on it that takes cubic time."""
    value = scope.of(operand)
    scope.run.meter.work += factor * value.size * value.shape[-1] * scope.arithmetic.cost
    return value


RULES = {
    t.Number: lambda item, scope: scope.arithmetic.number(item.value),
    t.Constant: lambda item, scope: scope.arithmetic.constant(item.symbol),
    t.Add: lambda item, scope: reduce(operator.add, map(scope.of, item.terms)),
    t.Neg: lambda item, scope: -scope.of(item.operand),
    t.Mul: multiply,
    t.Div: lambda item, scope: scope.arithmetic.divide(
        scope.of(item.numerator), peaked(scope, scope.of(item.denominator))
    ),
    t.Pow: power,
    t.Apply: apply,
    t.Written: lambda item, scope: scope.of(item.body),
    t.Transpose: lambda item, scope: scope.of(item.operand).mT,
    t.Identity: lambda item, scope: scope.arithmetic.cast(np.eye(scope.shape(item.shape)[0])),
    t.Filled: lambda item, scope: scope.of(item.value) * scope.filled(1, scope.shape(item.shape)),
    t.Tabulate: tabulate,
    t.Blocks: blocks,
    t.Hadamard: lambda item, scope: scope.of(item.left) * scope.of(item.right),
    t.Kronecker: kronecker,
    t.Vec: lambda item, scope: column(scope.of(item.operand).mT),
    t.Diag: diag,
    t.Trace: lambda item, scope: total(diagonal(scope.of(item.operand))),
    t.Det: lambda item, scope: scope.arithmetic.determinant(cubic(scope, item.operand, 1)),
    t.MatrixExp: lambda item, scope: scope.arithmetic.exponential(cubic(scope, item.operand, 20)),
    t.At: lambda item, scope: scope.bind({item.variable: scope.of(item.value)}).of(item.body),
}

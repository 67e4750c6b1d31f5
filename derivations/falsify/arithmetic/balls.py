"""Arrays of balls, each a midpoint and a radius that encloses the true value, with exponents that never overflow.

Rounding is bounded rigorously. A method that truncates, such as quadrature, adds its own estimate through `widen`.
Use a `Balls` only inside its `precision()`.
"""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from fractions import Fraction
from functools import cache
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np
from flint import acb, acb_mat, arb, arb_mat, ctx, fmpq

Array: TypeAlias = np.ndarray[Any, Any]
Ball: TypeAlias = Any  # an arb, an acb, or an exact fmpq

NAN = arb("nan")
MARGIN = 16  # a difference counts only if it is this many radii from zero, since some radii are estimates
GAMMA_BITS = 4096
METHODS = {
    **{name: name for name in ("exp", "log", "sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{name: name for name in ("digamma", "erf", "floor", "ceil")},
    "arcsin": "asin",
    "arccos": "acos",
    "arctan": "atan",
    "arsinh": "asinh",
    "artanh": "atanh",
    "sign": "sgn",
}


@cache
def each(function: Callable[..., Any], arity: int = 1) -> Callable[..., Array]:
    lifted: Callable[..., Array] = np.frompyfunc(function, arity, 1)
    return lifted


def ball(x: Ball) -> Ball:
    return arb(x) if type(x) is fmpq else x


def _rational(x: float) -> Ball:
    if not math.isfinite(x):
        return NAN
    for denominator in (10**9, 720720):  # decimals, and fractions up to sixteenths
        if abs(x) < 1e6 and round(x * denominator) / denominator == x:
            return fmpq(round(x * denominator), denominator)
    return fmpq(*x.as_integer_ratio())


def _as_written(x: float) -> Ball:
    return arb(x) if x.is_integer() else ball(_rational(x))


def as_written(row: Array) -> Array:
    """Balls around the short decimals and fractions that the floats stand for."""
    return each(_as_written)(row)


def _shortened(x: Ball) -> Ball:
    return arb(x) if type(x) is fmpq and x.height_bits() > 2048 else x


def shortened(x: Array) -> Array:
    """With balls in place of fractions that have grown too long to compute with."""
    return each(_shortened)(x) if any(item is not _shortened(item) for item in x.flat) else x


def _approximate(x: Ball) -> complex:
    x = ball(x)
    return complex(x) if x.is_finite() else math.nan


def _real(x: Ball) -> Ball:
    if type(x) is acb:
        return x.real if x.imag.contains(0) else NAN
    return ball(x)


def _whole(x: Ball) -> float:
    x = _real(x)
    return float(x) if x.is_integer() or (x.rad() < 2.0**-60 and x.contains_integer()) else math.nan


def _sign(x: Ball) -> float:
    x = _real(x)
    return 1.0 if x > 0 else -1.0 if x < 0 else 0.0 if x.is_zero() else math.nan


def _magnitude(x: Ball) -> Ball:
    x = ball(x)
    return x.abs_upper() if x.is_finite() else NAN


def _radius(x: Ball) -> Ball:
    return x.real.rad() + x.imag.rad() if type(x) is acb else ball(x).rad()


def _bits(x: Ball) -> float:
    """The binary exponent of a non-negative ball's midpoint."""
    if not x.is_finite() or x.is_zero():
        return -math.inf
    mantissa, exponent = x.mid().man_exp()
    return float(max(-(2**60), min(2**60, int(exponent) + mantissa.bit_length())))


def _widen(x: Ball, error: Ball) -> Ball:
    if not error.is_finite():
        return NAN
    blur = arb(0, error.abs_upper())
    return x + (acb(blur, blur) if type(x) is acb else blur)


def _midpoint(x: Ball) -> Ball:
    return ball(x).mid() if ball(x).is_finite() else NAN


def _divide(x: Ball, y: Ball) -> Ball:
    return NAN if type(y) is fmpq and y == 0 else x / y


def _power(base: Ball, exponent: Ball) -> Ball:
    base, exponent = ball(base), ball(exponent)
    if not (base.is_finite() and exponent.is_finite()):
        return NAN
    if type(base) is type(exponent) is arb and base.contains(0) and exponent.is_integer() and exponent > 0:
        return arb(0, (base.abs_upper() ** exponent).abs_upper())
    return base**exponent


def _binomial(n: Ball, k: Ball) -> Ball:
    n, k = ball(n), ball(k)
    if type(n) is type(k) is arb and k.is_integer() and 0 <= k <= 10_000:
        if n.is_integer() and 0 <= n <= 10_000:
            return arb(math.comb(int(float(n)), int(float(k))))
        return n.bin(int(float(k)))
    return (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma()


def _extreme(method: str) -> Callable[[Ball, Ball], Ball]:
    def choose(x: Ball, y: Ball) -> Ball:
        return max(x, y) if method == "max" else min(x, y)

    return lambda x, y: choose(x, y) if type(x) is type(y) is fmpq else getattr(_real(x), method)(_real(y))


def _method(name: str) -> Callable[[Ball], Ball]:
    real = getattr(arb, name)

    def call(x: Ball) -> Ball:
        if type(x) is arb:
            return real(x) if x.is_finite() else NAN
        if type(x) is fmpq and name in ("floor", "ceil"):
            return fmpq(getattr(x, name)())
        x = _real(x) if name in ("floor", "ceil") else ball(x)
        return getattr(x, name)() if x.is_finite() else NAN

    return call


def _gamma(x: Ball) -> Ball:
    """Of what is no small integer, it takes most of a second at the highest precisions. A wider ball is still right."""
    x = ball(x)
    if not x.is_finite():
        return NAN
    if ctx.prec <= GAMMA_BITS or (type(x) is arb and x.is_integer() and x < 10_000):
        return x.gamma()
    with ctx.workprec(GAMMA_BITS):
        return x.gamma()


FUNCTIONS: dict[str, Callable[..., Ball]] = {name: _method(method) for name, method in METHODS.items()} | {
    "gamma": _gamma,
    "abs": abs,
    "re": lambda x: ball(x).real,
    "im": lambda x: ball(x).imag if ball(x).is_finite() else NAN,
    "conjugate": lambda x: x.conjugate() if type(x) is acb else x,
    "factorial": lambda x: _gamma(x + 1),
    "binomial": _binomial,
    "max": _extreme("max"),
    "min": _extreme("min"),
}


def _to_complex(x: Ball) -> Ball:
    return acb(ball(x))


def _root(x: Ball) -> Ball:
    return _real(x).nonnegative_part().sqrt()


def _narrow(difference: Ball, x: Ball, y: Ball) -> bool:
    """Whether a ball around zero is small enough to call the two values equal."""
    radius = _radius(difference)
    vanishing = radius < 2.0**-24 and ball(x).contains(0) and ball(y).contains(0)
    return bool(vanishing or radius * 2**12 < _magnitude(x) + _magnitude(y))


def _unequal(x: Ball, y: Ball) -> float:
    difference = ball(x - y)
    if difference.abs_lower() > MARGIN * _radius(difference):
        return 1.0
    return -1.0 if difference.is_finite() and difference.contains(0) and _narrow(difference, x, y) else math.nan


def _different(x: Ball, y: Ball) -> float:
    return -1.0 if _unequal(x, y) > 0 else 1.0 if ball(x - y).is_zero() else math.nan


def _exceeds(x: Ball, y: Ball, strict: bool) -> float:
    difference = _real(x - y)
    if difference.is_zero():
        return 1.0 if strict else -1.0
    if difference.abs_lower() > MARGIN * difference.rad():
        return _sign(difference)
    return 0.0 if not strict and difference.is_finite() and _narrow(difference, x, y) else math.nan


def _matrices(function: Callable[[Any], Any], x: Array, shape: tuple[int, ...]) -> Array:
    """A function of flint's matrices, applied to each matrix of a batch."""
    flat = x.reshape(-1, x.shape[-2] * x.shape[-1])
    result = np.full((len(flat), math.prod(shape)), NAN)
    for row, entries in zip(result, each(ball)(flat).tolist(), strict=True):
        if all(entry.is_finite() for entry in entries):
            kind = acb_mat if any(type(entry) is acb for entry in entries) else arb_mat
            row[:] = function(kind(*x.shape[-2:], entries))
    return result.reshape(x.shape[:-2] + shape)


def _inverse(matrix: Any) -> Any:
    return matrix.inv(nonstop=True).entries() if matrix.det().abs_lower() > 0 else NAN


def _eigen(matrix: Any) -> Any:
    """Jacobi's rotations on a symmetric matrix: the eigenvectors as columns, above a row of eigenvalues."""
    size = matrix.nrows()
    if type(matrix) is acb_mat or not matrix.overlaps(matrix.transpose()):
        return NAN
    unit = [[int(i == j) for j in range(size)] for i in range(size)]
    work, vectors = matrix.mid(), arb_mat(unit)
    small = sum(x.abs_upper() for x in work.entries()) * arb(2) ** (16 - ctx.prec)
    for _ in range(ctx.prec.bit_length() + 6):
        for p, q in combinations(range(size), 2):
            if abs(work[p, q]) > small:
                angle = (arb.atan2(2 * work[p, q], (work[p, p] - work[q, q]).mid()) / 2).mid()
                angle = angle if abs(angle) < 0.8 else (angle - angle.sgn() * arb.pi() / 2).mid()
                turn = arb_mat(unit)
                turn[q, p], turn[p, p] = angle.sin_cos()
                turn[p, q], turn[q, q] = -turn[q, p], turn[p, p]
                work, vectors = (turn.transpose() * work * turn).mid(), (vectors * turn).mid()
    rest = vectors.transpose() * matrix * vectors
    error = sum((x.abs_upper() if n % (size + 1) else x.rad()) for n, x in enumerate(rest.entries()))
    error += 0 if vectors == arb_mat(unit) else 2**10 * small
    order = sorted(range(size), key=lambda n: rest[n, n].mid())  # by Weyl's inequality, each is within the error
    return [vectors[row, n] for row in range(size) for n in order] + [_widen(rest[n, n], error) for n in order]


def _rank(entries: Array) -> Ball:
    """By elimination, which is exact in fractions. A ball around 0 is taken for 0 if it is far below every pivot."""
    if not all(ball(x).is_finite() and type(x) is not acb for x in entries.flat):
        return NAN
    count, least = 0, arb(1)
    while entries.size:
        row, column = max(np.ndindex(entries.shape), key=lambda place: ball(entries[place]).abs_lower())
        if not (size := ball(entries[row, column]).abs_lower()) > 0:
            return arb(count) if all(ball(x).rad() < least * 2.0**-80 for x in entries.flat) else NAN
        entries = entries - entries[:, [column]] * (entries[[row]] / entries[row, column])
        entries, count, least = np.delete(np.delete(entries, row, 0), column, 1), count + 1, min(least, size)
    return arb(count)


class Balls:
    """Ball arithmetic in `bits` of precision. If `rational`, numbers stay exact for as long as they can."""

    rigorous = True

    def __init__(self, bits: int, rational: bool = False) -> None:
        self.bits, self.rational = bits, rational
        self.nan = NAN
        self.cost = 60 + bits // 16 + (bits // 512) ** 2  # of one entry, in floats

    def precision(self) -> AbstractContextManager[Any]:
        context: AbstractContextManager[Any] = ctx.workprec(self.bits)
        return context

    def cast(self, x: Array) -> Array:
        """An array of either arithmetic, in this one."""
        if x.dtype == object:
            return x
        return each(acb if x.dtype == complex else _rational if self.rational else arb)(x)

    def number(self, value: Fraction) -> Array:
        exact, array = fmpq(*value.as_integer_ratio()), np.empty((1, 1), object)
        array[0, 0] = exact if self.rational else arb(exact)
        return array

    def constant(self, symbol: str) -> Array:
        makers = {"e": arb.const_e, "pi": arb.pi, "i": lambda: acb(0, 1), "infinity": arb.nan}
        return np.array([[makers[symbol]()]], object)

    def floats(self, x: Array) -> Array:
        """The nearest floats, which are complex only if they must be."""
        result = each(_approximate)(x).astype(complex)
        return result if result.imag.any() else result.real

    def whole(self, x: Array) -> Array:
        """Floats that are integers, or NaN."""
        return each(_whole)(x).astype(float)

    def sign(self, x: Array) -> Array:
        return each(_sign)(x).astype(float)

    def magnitude(self, x: Array) -> Array:
        """An upper bound of the absolute value, which has no radius and so can be compared."""
        return each(_magnitude)(x)

    def exponent(self, x: Array) -> float:
        """The largest binary exponent among the entries."""
        return _bits(max((ball(item).abs_upper() for item in x.flat if ball(item).is_finite()), default=NAN))

    def accuracy(self, x: Array) -> float:
        """How many bits are right in a typical entry, relative to 1 or to its size."""
        items = [item for item in map(ball, x.flat[:: max(1, x.size // 16)]) if item.is_finite()]
        known = sorted(max(0.0, _bits(item.abs_upper())) - _bits(_radius(item)) for item in items)
        return known[len(known) // 4] if known else math.inf

    def midpoint(self, x: Array) -> Array:
        return each(_midpoint)(x)

    def widen(self, x: Array, error: Array) -> Array:
        return each(_widen, 2)(x, each(ball)(error))

    def apply(self, function: str, *arguments: Array, principal: bool = False) -> Array:
        """One of the named functions; `principal` lets it leave the real line."""
        if principal:
            arguments = tuple(map(each(_to_complex), arguments))
        return each(FUNCTIONS[function], len(arguments))(*arguments)

    def root(self, x: Array) -> Array:
        """The square root of a sum of squares."""
        return each(_root)(x)

    def divide(self, x: Array, y: Array) -> Array:
        return each(_divide, 2)(x, y) if self.rational else x / y

    def power(self, base: Array, exponent: Array, principal: bool = False) -> Array:
        return each(_power, 2)(each(_to_complex)(base) if principal else base, exponent)

    def inverse(self, x: Array) -> Array:
        return _matrices(_inverse, x, x.shape[-2:])

    def determinant(self, x: Array) -> Array:
        return _matrices(lambda matrix: matrix.det(), x, (1, 1))

    def exponential(self, x: Array) -> Array:
        return _matrices(lambda matrix: matrix.exp().entries(), x, x.shape[-2:])

    def rank(self, x: Array) -> Array:
        ranks = [_rank(matrix) for matrix in x.reshape(-1, *x.shape[-2:])]
        return np.array(ranks, object).reshape(*x.shape[:-2], 1, 1)

    def eigen(self, x: Array) -> tuple[Array, Array]:
        """A rising row of eigenvalues and the matrix of eigenvectors; NaN unless the matrix is real and symmetric."""
        both = _matrices(_eigen, x, (x.shape[-1] + 1, x.shape[-1]))
        return both[..., -1:, :], both[..., :-1, :]

    def excess(self, left: Array, sign: str, right: Array) -> Array:
        """For each entry of `left sign right`: positive if it fails, negative if it holds, 0 or NaN if unsure.

        0 means that an inequality which allows equality has sides that cannot be told apart.
        """
        if sign in ("=", "!="):
            return each(_unequal if sign == "=" else _different, 2)(left, right).astype(float)
        return each(_exceeds, 3)(left, right, sign == "<").astype(float)

"""Arithmetic and calculus on one point at a time, in 230 digits. When unsure it raises `Unknown`."""

import cmath
import math
from fractions import Fraction

import numpy as np
from flint import acb, acb_mat, ctx

BITS, TINY, HUGE = 768, 1e-170, 1e40
MAX_WORK = 30_000
METHODS = {  # the functions that flint evaluates, under its names for them
    **{name: name for name in ("exp", "log", "sin", "cos", "sinh", "cosh", "tanh", "erf", "digamma", "conjugate")},
    **{name: "a" + name.removeprefix("arc") for name in ("arcsin", "arccos", "arctan")},
    "arsinh": "asinh",
    "artanh": "atanh",
}


class Unknown(Exception):
    """No value, either because there is none or because these methods cannot find it."""


class Undefined(Unknown):
    """There is no value."""


class Outside(Undefined):
    """An index is out of range."""


def precision():
    return ctx.workprec(BITS)


def number(value):
    if isinstance(value, Fraction):
        return acb(value.numerator) / value.denominator
    return acb(value)


def array(rows):
    return np.array(rows, dtype=object)


def tabulate(rows, columns, entry):
    if min(rows, columns) < 1 or rows * columns > 400:
        raise Unknown
    return array([[entry(i, j) for j in range(1, columns + 1)] for i in range(1, rows + 1)])


def identity(size):
    return tabulate(size, size, lambda i, j: acb(int(i == j)))


def entrywise(function, *values):
    return np.frompyfunc(function, len(values), 1)(*values)


def size(value):
    """The largest magnitude among the entries."""
    sizes = [abs(complex(x)) for x in np.ravel(value)]
    if not all(each < HUGE for each in sizes):
        raise Unknown
    return max(sizes)


def integer(x):
    z = complex(x)
    if not abs(z) < HUGE or abs(complex(x - (nearest := round(z.real)))) > TINY:
        raise Undefined if abs(z) < 1e15 else Unknown
    return nearest


def is_integer(x):
    return size(x) < 1e15 and abs(complex(x - round(complex(x).real))) < TINY


class Calculus:
    """Counts its work, and keeps in `noise` how far the methods that truncate may have moved a result."""

    def __init__(self):
        self.work, self.noise, self.moving = 0, 0.0, 0
        self.turns = 0  # how often a value has turned on a sign, so that it may jump or have a kink

    def spend(self):
        self.work += 1
        if self.work > MAX_WORK:
            raise Unknown

    def is_zero(self, x):
        if (magnitude := size(x)) < TINY:
            return True
        if magnitude < self.noise or (isinstance(x, acb) and x.contains(0)):  # as in rounding huge terms
            raise Unknown
        return False

    def sign(self, x):
        self.turns += 1
        if self.is_zero(x):
            return 0
        if not self.is_zero(x.imag):
            raise Undefined
        return 1 if x.real.mid() > 0 else -1

    def divide(self, x, y):
        if self.is_zero(y):
            raise Undefined
        return x / y.mid()

    def power(self, x, y, complex=False):
        if is_integer(y):
            return x ** integer(y) if integer(y) >= 0 else self.divide(1, x) ** -integer(y)
        if self.is_zero(x):
            if self.moving:
                raise Unknown
            if complex or self.sign(y) < 0:
                raise Undefined
            return acb(0)
        if not complex and self.sign(x) < 0:
            raise Undefined
        return (y * self.snapped(x).log()).exp()

    def snapped(self, x):
        """The number with no rounding error to carry it across a branch cut."""
        return acb(x.real.mid()) if self.is_zero(x.imag) else x.mid()

    def floor(self, x):
        nearest = round(complex(x).real) if size(x) < 1e15 else integer(x)
        return acb(nearest - (self.sign(x - nearest) < 0))

    def gamma(self, x):
        if size(x) > 60:  # it may be too small to tell from zero
            raise Unknown
        if complex(x).real < 0.5 and self.is_zero(x - round(complex(x).real)):
            raise Undefined
        return x.gamma()

    def binomial(self, top, bottom):
        if is_integer(bottom) and integer(bottom) < 100:
            count = integer(bottom)
            return math.prod(((top - n) / (n + 1) for n in range(count)), start=acb(int(count >= 0)))
        return self.gamma(top + 1) * (bottom + 1).rgamma() * (top - bottom + 1).rgamma()

    def apply(self, function, x, y=None, complex=False):
        size(x)
        if self.moving and function in ("abs", "max", "min") and self.is_zero(x if y is None else x - y):
            raise Unknown  # a kink, even if nothing moves it
        match function:
            case "sqrt":
                return self.power(x, acb(0.5), complex)
            case "abs":
                self.turns += 1
                return acb(0) if self.is_zero(x) else acb(abs(x))
            case "sign":
                return acb(self.sign(x))
            case "floor" | "ceil":
                return self.floor(x) if function == "floor" else -self.floor(-x)
            case "max" | "min":
                return x if (self.sign(x - y) > 0) == (function == "max") else y
            case "re" | "im":
                return acb(x.real if function == "re" else x.imag)
            case "gamma" | "factorial":
                return self.gamma(x + (function == "factorial"))
            case "digamma":
                self.gamma(x)  # it has the same poles
            case "binomial":
                return self.binomial(x, y)
            case "tan":
                return self.divide(x.sin(), x.cos())
            case "erf" if size(x) > 15:  # it may be too near 1 to tell apart
                raise Unknown
            case "log" if self.is_zero(x):
                raise Undefined
            case "arcsin" | "arccos" | "artanh" if self.is_zero(x * x - 1):
                x = acb(integer(x))
        value = getattr(self.snapped(x), METHODS[function])()
        if not value.is_finite() or not (complex or self.is_zero(value.imag)):
            raise Undefined
        return value

    # Matrices

    def det(self, matrix):
        return acb_mat(matrix.tolist()).det().mid()

    def inverse(self, matrix):
        if self.is_zero(self.det(matrix)):
            raise Undefined
        return array(
            acb_mat(matrix.tolist()).mid().solve(acb_mat(identity(len(matrix)).tolist()), algorithm="approx").tolist()
        )

    def matrix_exp(self, matrix):
        if size(matrix) > 50:
            raise Unknown
        return array(acb_mat(matrix.tolist()).exp().tolist())

    def matrix_power(self, matrix, exponent):
        if not is_integer(exponent):
            minors = [self.det(matrix[:n, :n]) for n in range(1, len(matrix) + 1)]
            if not self.is_zero(matrix - matrix.T) or min(map(self.sign, minors)) <= 0:
                raise Undefined
            if not is_integer(exponent := 2 * exponent):
                raise Unknown
            root = identity(len(matrix))
            for _ in range(24):  # the iteration of Denman and Beavers
                matrix, root = (matrix + self.inverse(root)) / 2, (root + self.inverse(matrix)) / 2
        if abs(count := integer(exponent)) > 40:
            raise Unknown
        result, factor = identity(len(matrix)), self.inverse(matrix) if count < 0 else matrix
        for _ in range(abs(count)):
            result = result @ factor
        return result

    def norm(self, matrix, order):
        sizes = [self.apply("abs", x) for x in matrix.flat]
        if order == "1":
            return sum(sizes)
        if order == "max":
            return self.extreme(sizes)
        if order == "2" or 1 in matrix.shape:
            return self.apply("sqrt", sum(acb(abs(x)) ** 2 for x in matrix.flat))
        self.noise = max(self.noise, 1e-12)
        values = acb_mat((entrywise(acb.conjugate, matrix.T) @ matrix).tolist()).eig(algorithm="approx")
        return self.apply("sqrt", self.extreme([acb(x.real) for x in values]))

    def extreme(self, values, function="max"):
        if not values:
            raise Undefined
        best = values[0]
        for value in values[1:]:
            best = entrywise(lambda x, y: self.apply(function, x, y), best, value)
        return best

    # Methods that truncate. Each takes and gives numbers or arrays alike.

    def settled(self, coarse, fine, tolerance):
        scale = 1 + size(fine)
        if size(coarse - fine) > tolerance * scale:
            raise Unknown
        self.noise = max(self.noise, 1e-6 * scale)
        return fine

    def slope(self, function):
        """The derivative at 0. The noise is above the step, so a kink within the step is `Unknown`."""
        function(acb(0))
        step, self.noise = acb(2) ** -60, max(self.noise, 1e-9)
        self.moving += 1
        try:
            return (function(step) - function(-step)) / (2 * step)
        finally:
            self.moving -= 1

    def integral(self, function, lower, upper):
        """By the double-exponential rules, at two spacings. An infinite limit is a float."""
        if isinstance(lower, float) and not isinstance(upper, float):
            return -self.integral(function, upper, lower)
        total = [0, 0]
        for k in range(-28, 29):
            u, weight = math.pi / 2 * math.sinh(k / 8), math.pi / 16 * math.cosh(k / 8)
            if isinstance(lower, float):
                sign = (upper > lower) - (upper < lower)
                x, weight = acb(math.sinh(u / 2)), sign * weight * math.cosh(u / 2) / 2
            elif isinstance(upper, float):
                distance = math.copysign(math.exp(u), upper)
                x, weight = lower + distance, weight * distance
            else:
                x = lower + (upper - lower) / (1 + acb(math.exp(-2 * u)))
                weight = (upper - lower) * (weight / 2 / math.cosh(u) ** 2)
            try:
                term = function(x) * weight
            except Undefined:  # perhaps only at this node, which has no weight
                raise Unknown from None
            total[k % 2] = total[k % 2] + term
            if abs(k) == 28 and size(term) > 1e-9:
                raise Unknown
        return self.settled(2 * total[0], total[0] + total[1], 1e-5 if isinstance(upper, float) else 1e-8)

    def series(self, function, lower, upper):
        """The terms from `lower` to `upper`, cut off where an infinite range has made them negligible."""
        if not isinstance(lower, float) and not isinstance(upper, float):
            if integer(upper - lower) > 300:
                raise Unknown
            return [function(acb(k)) for k in range(integer(lower), integer(upper) + 1)]
        if not isinstance(upper, float) or not isinstance(lower, acb) or upper < 0:
            raise Unknown
        terms = [function(lower + k) for k in range(14)]
        if max(map(size, terms[-3:])) < 1e-12 < min(map(size, terms[1:3])):  # soon its factorials would be too large
            self.settled(0, terms[-1], 1e-8)
            return terms
        terms += [function(lower + k) for k in range(14, 34)]
        if size(terms[-1]) > 1e-8 * (1 + size(sum(terms))):
            return [self._extrapolated(terms)]
        self.settled(sum(terms[:30]), sum(terms), 1e-8)
        self.settled(0, terms[-1], 1e-8)
        return terms

    def _extrapolated(self, terms):
        """The sum of a series whose partial sums are smooth in 1/n, from two polynomials through them."""

        def through(counts):
            return sum(sum(terms[:n]) * number(math.prod(Fraction(n, n - m) for m in counts if m != n)) for n in counts)

        return self.settled(through(range(14, 32, 2)), through(range(12, 35, 2)), 1e-8)

    def limit(self, function, point, side, whole=False):
        if isinstance(point, float):
            places = [acb(10**12) * math.copysign(1, point), acb(10**14 + 1) * math.copysign(1, point)]
            places += [] if whole else [places[0] * acb.pi()]
        else:
            signs = {"+": [1], "-": [-1], "": [1, -1]}[side]
            places = [point + sign * acb(10) ** -power for power in (10, 12) for sign in signs]
        *others, last = map(function, places)
        for other in others:
            self.settled(other, last, 1e-8)
        return last

    def differ(self, left, right):
        """Whether two results differ by more than their errors."""
        scale = max(size(left), size(right))
        gap = size(left - right)
        return cmath.isfinite(gap) and gap > max(1e-60 * scale, 1e-80, self.noise * (1 + scale))

"""A value for each name of a step, and a sympy expression evaluated there by mpmath alone."""

import itertools
import math
import random
from functools import reduce

import mpmath
import numpy as np
import sympy

from derivations import terms as t
from derivations.falsify import FiniteLaw, evaluate
from derivations.stock import opaque
from derivations.stock.naming import axes, label

WEIGHTS = (0.5, 0.3, 0.2)  # of the outcomes of all random names together
FAR = mpmath.mpf(10) ** 12  # where a limit at infinity is taken


class Point:
    """Sizes of 2 and 3, the last index that is in range, positive numbers, and functions that level off."""

    def __init__(self, claim, context, seed=0):
        self.draw, self.values, self.outcomes = random.Random(seed), {}, {}
        integrated = [part.variable for part in t.walk(claim) if isinstance(part, t.Integral)]
        self.thin = t.free_names(*(size for name in integrated for size in name.shape))  # quadrature in one dimension
        self.definite = [
            item.claim.name for item in context if getattr(item.claim, "adjective", "").endswith("definite")
        ]
        for name in claim.free:
            if name.random:
                self.outcomes[name] = [self._value(name) for _ in WEIGHTS]
            else:
                self.values[name] = self._value(name)

    def whole(self, term):
        return int(evaluate(term, self.values).item().real)

    def _value(self, name):
        if name.field == "integer":
            lower, upper = name.within or (t.ONE, t.INFINITY)
            if upper != t.INFINITY:
                return self.whole(upper)
            return 1 if name in self.thin else max(self.whole(lower), 2 + len(self.values) % 2)
        shape = tuple(map(self.whole, name.shape))
        if name.ranges or name.inputs:
            return Formula(name, shape, self.draw)
        array = np.reshape([self.draw.randint(4, 16) / 8 for _ in range(math.prod(shape))], shape)
        return array @ array.T + np.eye(len(array)) if name in self.definite else array

    def ours(self, term):
        first = {name: outcomes[0] for name, outcomes in self.outcomes.items()}
        return evaluate(term, self.values | first, [FiniteLaw(WEIGHTS, self.outcomes)] if self.outcomes else [])

    def theirs(self, expression):
        value = Interpreter(self)(expression, {"outcome": 0})
        return np.array(value.tolist() if isinstance(value, mpmath.matrix) else [[value]], complex)

    def of(self, symbol, values, count=0):
        """The value of the name that a symbol stands for."""
        is_array = isinstance(symbol, sympy.MatrixExpr)
        for name, value in values.items():
            given = len(name.ranges) + len(name.inputs)
            fits = (
                count == given + len(axes(name.shape)) if count else is_array == (name.shape != t.SCALAR) and not given
            )
            if label(name) == symbol.name and (fits or name.random):
                return name, value
        raise LookupError(symbol)


class Formula:
    """A smooth function of its indices, of its arguments' entries and of the place in its own value."""

    def __init__(self, name, shape, draw):
        self.name, self.shape = name, shape
        self.weights = [draw.randint(1, 12) / 32 for _ in range(16)]

    def at(self, numbers, exp):
        return self.weights[0] + 2 * exp(-sum(w * x for w, x in zip(itertools.cycle(self.weights[1:]), numbers)))

    def __call__(self, *given):
        numbers, count = [x for item in given for x in np.ravel(item)], len(axes(self.name.shape))
        return np.reshape([self.at([*numbers, *place[:count]], np.exp) for place in np.ndindex(self.shape)], self.shape)


class Interpreter:
    """Each of sympy's nodes has the meaning that sympy's manual gives it."""

    def __init__(self, point):
        self.point = point

    def __call__(self, e, scope):
        if e in scope:
            return scope[e]
        if getattr(e, "is_Rational", False):
            return mpmath.mpf(e.p) / e.q
        if e.is_Atom and e.is_number:
            return e._to_mpmath(mpmath.mp.prec)
        kinds = [kind.__name__ for kind in type(e).__mro__]
        return getattr(self, next((kind for kind in kinds if hasattr(self, kind)), kinds[0]))(e, scope)

    def each(self, e, scope):
        return [self(part, scope) for part in e.args]

    def sizes(self, e, scope):
        return [int(self(sympy.S(size), scope)) for size in e.shape]

    def table(self, e, scope, entry):
        rows, columns = self.sizes(e, scope)
        return mpmath.matrix([[entry(i, j) for j in range(columns)] for i in range(rows)])

    def Symbol(self, e, scope):
        return mpmath.mpf(np.ravel(self.point.of(e, self.point.values)[1])[0].item())

    def MatrixSymbol(self, e, scope):
        return mpmath.matrix(self.point.of(e, self.point.values)[1].tolist())

    def RandomSymbol(self, e, scope):
        name, outcomes = self.point.of(e, self.point.outcomes)
        value = outcomes[scope["outcome"]]
        if name.ranges:
            members = itertools.product(*(range(self.point.whole(a), self.point.whole(b) + 1) for a, b in name.ranges))
            value = np.vstack([value(*member) for member in members])
        return mpmath.matrix(value.tolist()) if e.is_Matrix else mpmath.mpf(value.item())

    def AppliedUndef(self, e, scope):
        if e.func == opaque.integral:
            (array,), body = e.args[0].args
            limits = [self(limit, scope) for limit in e.args[1:]]
            return mpmath.quad(lambda x: self(body, scope | {array: mpmath.matrix([x])}), limits)
        if hasattr(e, "_imp_"):
            return e._imp_(*self.each(e, scope))
        numbers = [x for item in self.each(e, scope) for x in (item if isinstance(item, mpmath.matrix) else [item])]
        return self.point.of(e.func, self.point.values, len(e.args))[1].at(numbers, mpmath.exp)

    def Function(self, e, scope):
        return getattr(mpmath, {"Abs": "fabs", "ceiling": "ceil"}.get(e.func.__name__, e.func.__name__))(
            *self.each(e, scope)
        )

    def Piecewise(self, e, scope):
        return next((self(value, scope) for value, holds in e.args if self(holds, scope)), mpmath.nan)

    def Relational(self, e, scope):
        return bool(e.func(*map(sympy.Float, self.each(e, scope))))

    def _ranging(self, e, scope):
        """The terms of a sum or a product, and -1 if its limits are reversed."""
        *inner, (index, lower, upper) = e.limits
        body = e.func(e.function, *inner) if inner else e.function
        first, last = int(self(lower, scope)), int(self(upper, scope))
        sign, span = (1, range(first, last + 1)) if first <= last else (-1, range(last + 1, first))
        return [self(body, scope | {index: mpmath.mpf(k)}) for k in span], sign

    def Sum(self, e, scope):
        terms, sign = self._ranging(e, scope)
        return sign * mpmath.fsum(terms)

    def Product(self, e, scope):
        factors, sign = self._ranging(e, scope)
        return mpmath.fprod(factors) ** sign

    def Integral(self, e, scope):
        *inner, (x, *limits) = e.limits
        body = sympy.Integral(e.function, *inner) if inner else e.function
        ends = [self(limit, scope) for limit in limits]
        method = "gauss-legendre" if all(map(mpmath.isfinite, ends)) else "tanh-sinh"
        return mpmath.quad(lambda value: self(body, scope | {x: value}), ends, method=method)

    def Limit(self, e, scope):
        body, x, point, side = e.args
        near = FAR if point == sympy.oo else self(point, scope) + (-1 if str(side) == "-" else 1) / FAR
        return self(body, scope | {x: near})

    def Derivative(self, e, scope):
        *inner, (x, order) = e.variable_count
        body = sympy.Derivative(e.expr, *inner) if inner else e.expr
        return mpmath.diff(lambda value: self(body, scope | {x: value}), self(x, scope), int(order))

    def Subs(self, e, scope):
        return self(e.expr, scope | {x: self(point, scope) for x, point in zip(e.variables, e.point, strict=True)})

    def Expectation(self, e, scope):
        return mpmath.fsum(weight * self(e.args[0], scope | {"outcome": k}) for k, weight in enumerate(WEIGHTS))

    def FunctionMatrix(self, e, scope):
        row, column = e.lamda.variables
        return self.table(
            e, scope, lambda i, j: self(e.lamda.expr, scope | {row: mpmath.mpf(i), column: mpmath.mpf(j)})
        )

    def MatrixElement(self, e, scope):
        matrix, row, column = self.each(e, scope)
        return matrix[int(row), int(column)] if 0 <= row < matrix.rows and 0 <= column < matrix.cols else mpmath.nan

    def Trace(self, e, scope):
        matrix = self(e.arg, scope)
        return mpmath.fsum(matrix[k, k] for k in range(matrix.rows))

    def Add(self, e, scope):
        return reduce(lambda a, b: a + b, self.each(e, scope))

    def Mul(self, e, scope):
        return reduce(lambda a, b: a * b, self.each(e, scope))

    def Pow(self, e, scope):
        return mpmath.power(*self.each(e, scope))

    def MatPow(self, e, scope):
        return mpmath.powm(self(e.base, scope), self(e.exp, scope))

    def MatrixBase(self, e, scope):
        return self.table(e, scope, lambda i, j: self(e[i, j], scope))

    def HadamardProduct(self, e, scope):
        factors = self.each(e, scope)
        return self.table(e, scope, lambda i, j: mpmath.fprod(factor[i, j] for factor in factors))

    def Transpose(self, e, scope):
        return self(e.arg, scope).T

    def Determinant(self, e, scope):
        return mpmath.det(self(e.arg, scope))

    def Identity(self, e, scope):
        return mpmath.eye(self.sizes(e, scope)[0])

    def ZeroMatrix(self, e, scope):
        return mpmath.zeros(*self.sizes(e, scope))

    def OneMatrix(self, e, scope):
        return mpmath.ones(*self.sizes(e, scope))

    def KroneckerDelta(self, e, scope):
        return mpmath.mpf(self(e.args[0], scope) == self(e.args[1], scope))

    def Heaviside(self, e, scope):
        return self(e.rewrite(sympy.Piecewise), scope)

    def DiracDelta(self, e, scope):
        return mpmath.mpf(0) if self(e.args[0], scope) else mpmath.nan

    def Max(self, e, scope):
        return max(self.each(e, scope))

    def Min(self, e, scope):
        return min(self.each(e, scope))

    def And(self, e, scope):
        return all(self.each(e, scope))

    def Or(self, e, scope):
        return any(self.each(e, scope))

    def BooleanAtom(self, e, scope):
        return bool(e)

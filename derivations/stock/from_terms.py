"""Terms as ordinary sympy expressions, to explore with sympy's own tools. Nothing here is used to reach a verdict.

Definitions are unfolded. A scalar is an `Expr` and an array a `MatrixExpr`, whose entries count from 0.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import sympy
from msgspec import Struct, field
from msgspec.structs import replace
from sympy import KroneckerDelta as delta
from sympy.stats.rv import RandomMatrixSymbol, RandomSymbol

from derivations import terms as t
from derivations.stock import arrays, chance, mended, opaque
from derivations.stock.arrays import ONE, ZERO, entry, entrywise, multiply, sealed, summed, table, transposed
from derivations.stock.evidence import Known
from derivations.stock.naming import CONSTANTS, FUNCTIONS, NoStockForm, SympyName, axes, label
from derivations.stock.symbols import Symbols


def to_sympy(node: t.Node, context: t.Context = ()) -> Any:
    """`node` in stock sympy, which may rewrite it: `a/a` becomes 1. The `context` gives signs and laws."""
    return each_to_sympy([node], context)[0]


def each_to_sympy(nodes: list[t.Node], context: t.Context = ()) -> list[Any]:
    """Several nodes in the same symbols."""
    converter = Converter(Symbols(nodes, context), Known(context))
    return list(map(converter, nodes))


Move = Callable[[list[Any], Any], Any]  # a name's value at some indices and arguments, after a small change


class Converter(Struct, frozen=True):
    symbols: Symbols
    known: Known
    bound: Mapping[t.Name, Any] = field(default_factory=dict)
    moved: Mapping[t.Name, tuple[Move, ...]] = field(default_factory=dict)

    def __call__(self, node: t.Node) -> Any:
        return RULES[type(node)](self, node)

    def shape(self, shape: t.Shape) -> tuple[Any, Any]:
        return self(shape[0]), self(shape[1])

    def where(self, values: Mapping[t.Name, Any]) -> Converter:
        moved = {name: moves for name, moves in self.moved.items() if name not in values}
        return Converter(self.symbols, self.known.without(*values), {**self.bound, **values}, moved)

    def binding(self, name: t.Name, **assumptions: bool) -> tuple[Converter, Any]:
        dummy = sympy.Dummy(label(name), **{name.field: True}, **assumptions)
        variable = dummy if name.shape == t.SCALAR else sympy.MatrixSymbol(dummy, *self.shape(name.shape))
        return self.where({name: variable}), variable

    def knowing(self, *facts: t.Claim) -> Converter:
        return replace(self, known=self.known.also(*facts))


# Names


def _use(c: Converter, node: t.Use) -> Any:
    def at(*given: Any) -> Any:
        value = _value(c, node.name, given)
        for move in c.moved.get(node.name, ()):
            value = move(list(given), value)
        return value

    given = map(c, node.children)
    return at(*given) if node.shape == node.name.shape else entrywise(at, *given)


def _value(c: Converter, name: t.Name, given: tuple[Any, ...]) -> Any:
    if name in c.bound:
        return c.bound[name]
    if name.body is not None:
        return c.where(dict(zip(name.parameters, given, strict=True)))(name.body)
    if name.random and not isinstance(name, SympyName):
        return _random(c, name, given)
    symbol = c.symbols.of(name, shape := c.shape(name.shape))
    if not given or isinstance(symbol, sympy.IndexedBase):
        return symbol[given] if given else symbol
    parts = list(map(sealed, given))
    return table(shape, lambda *place: symbol(*parts, *place[: len(axes(name.shape))]))


def _random(c: Converter, name: t.Name, indices: tuple[Any, ...]) -> Any:
    """A random family is one matrix, in which the members stand one below another."""
    if name.inputs:
        raise NoStockForm(f"sympy has no random function such as {name.latex}")
    (rows, columns), count, member = c.shape(name.shape), ONE, ZERO
    for index, span in zip(indices, name.ranges, strict=True):
        lower, upper = c.shape(span)
        if (upper - lower).is_infinite:
            raise NoStockForm(f"sympy has no endless random family such as {name.latex}")
        count, member = count * (upper - lower + 1), member * (upper - lower + 1) + index - lower
    law = c.symbols.laws.get(name)
    kind, parameters = (None, []) if law is None else (law.law, list(map(c, law.parameters)))
    symbol = chance.random_symbol(c.symbols.of(name), (count * rows, columns), kind, parameters)
    return table((rows, columns), lambda i, j: entry(symbol, member * rows + i, j)) if indices else symbol


# Arithmetic and arrays


def _divide(c: Converter, node: t.Div) -> Any:
    if node.denominator.is_scalar:
        return multiply(c(node.numerator), 1 / c(node.denominator))
    return entrywise(lambda a, b: a / b, c(node.numerator), c(node.denominator))


def _power(c: Converter, node: t.Pow) -> Any:
    base, exponent = c(node.base), c(node.exponent)
    if node.is_scalar or node.base.is_vector:
        return entrywise(sympy.Pow, base, exponent)
    if exponent in (2, 3, 4) and mended.has_scalars(base):  # sympy can differentiate a product, but no power
        return multiply(*[base] * int(exponent))
    return mended.inverse(base) if exponent == -1 else sympy.MatPow(base, exponent)


def _cases(c: Converter, node: t.Cases) -> Any:
    conditions, values = [c(condition) for condition, _ in node.branches], [value for _, value in node.branches]
    if node.otherwise is not None:
        conditions, values = [*conditions, True], [*values, node.otherwise]
    return entrywise(lambda *entries: sympy.Piecewise(*zip(entries, conditions, strict=True)), *map(c, values))


def _filled(c: Converter, node: t.Filled) -> Any:
    value, shape = c(node.value), c.shape(node.shape)
    if node.is_scalar:
        return value
    return sympy.ZeroMatrix(*shape) if value == 0 else multiply(value, sympy.OneMatrix(*shape))


def _tabulate(c: Converter, node: t.Tabulate) -> Any:
    facts = node.row.use >= 1, node.column.use >= 1
    return table(
        c.shape(node.shape), lambda i, j: c.where({node.row: i + 1, node.column: j + 1}).knowing(*facts)(node.body)
    )


def _blocks(c: Converter, node: t.Blocks) -> Any:
    rows = [list(map(c, row)) for row in node.rows]
    if all(block.is_scalar for block in node.args):
        return sympy.ImmutableMatrix(rows)
    return sympy.BlockMatrix([list(map(arrays.as_matrix, row)) for row in rows])


def _hadamard(c: Converter, node: t.Hadamard) -> Any:
    left, right = c(node.left), c(node.right)
    if node.left.is_scalar or node.right.is_scalar:
        return multiply(left, right)
    return arrays.whole_or_table(
        sympy.HadamardProduct(left, right), lambda i, j: entry(left, i, j) * entry(right, i, j)
    )


def _kronecker(c: Converter, node: t.Kronecker) -> Any:
    left, right = c(node.left), c(node.right)
    if node.left.is_scalar or node.right.is_scalar:
        return multiply(left, right)
    m, n = right.shape
    return arrays.whole_or_table(
        sympy.KroneckerProduct(left, right), lambda i, j: entry(left, i // m, j // n) * entry(right, i % m, j % n)
    )


def _vec(c: Converter, node: t.Vec) -> Any:
    value, rows = c(node.operand), c(node.operand.shape[0])
    return table(c.shape(node.shape), lambda i, _: entry(value, i % rows, i // rows))


def _diag(c: Converter, node: t.Diag) -> Any:
    value = c(node.operand)
    if node.operand.is_vector:
        column = value if value.cols == 1 else transposed(value)
        return arrays.whole_or_table(sympy.DiagMatrix(value), lambda i, j: entry(column, i, 0) * delta(i, j))
    return table(c.shape(node.shape), lambda i, _: entry(value, i, i))


def _matrix_exp(c: Converter, node: t.MatrixExp) -> Any:
    value, k = c(node.operand), sympy.Dummy("k", integer=True, nonnegative=True)
    if node.is_scalar:
        return sympy.exp(value)
    return entrywise(lambda x: sympy.Sum(x / sympy.factorial(k), (k, 0, sympy.oo)), sympy.MatPow(value, k))


def _norm(c: Converter, node: t.Norm) -> Any:
    value = c(node.operand)
    if node.operand.is_scalar:
        return abs(value)
    if node.order in opaque.NORMS:
        return opaque.NORMS[node.order](sealed(value))
    is_euclidean = node.order == "2" and not node.operand.complex_valued
    if is_euclidean and (square := arrays.traces(sympy.MatMul(transposed(value), value))) is not None:
        return sympy.sqrt(square)
    p, size = int(node.order), sympy.S if is_euclidean else abs
    return sympy.root(summed(value.rows, lambda i: summed(value.cols, lambda j: size(entry(value, i, j)) ** p)), p)


# Sums, integrals, limits and derivatives


def _reduce(c: Converter, node: t.Reduce) -> Any:
    if node.operation not in ("sum", "product") or (node.operation == "product" and not node.is_scalar):
        raise NoStockForm("sympy has sums, and products of scalars, but no other reduction over a range")
    operation, neutral = (mended.total, 0) if node.operation == "sum" else (sympy.Product, 1)
    (inner, index), lower, upper = c.binding(node.variable), c(node.lower), c(node.upper)
    if not ((upper - lower + 1).is_nonnegative or c.known.runs_upwards(node.lower, node.upper)):
        upper = sympy.Max(upper, lower - 1)
    if node.variable not in t.free_names(node.lower, node.upper):
        inner = inner.knowing(node.variable.use >= node.lower, node.variable.use <= node.upper)
    condition = True if node.where is None else inner(node.where)

    def over(value: Any) -> Any:
        return operation(sympy.Piecewise((value, condition), (neutral, True)), (index, lower, upper))

    return entrywise(over, inner(node.body))


def _integral(c: Converter, node: t.Integral) -> Any:
    (inner, x), lower, upper = c.binding(node.variable), c(node.lower), c(node.upper)
    if x.is_Matrix:
        return entrywise(lambda value: opaque.integral(sympy.Lambda(x, value), lower, upper), inner(node.body))
    return entrywise(lambda value: mended.integral(value, (x, lower, upper)), inner(node.body))


def _limit(c: Converter, node: t.Limit) -> Any:
    if node.variable.shape != t.SCALAR:
        raise NoStockForm(f"sympy has no limit in the array {node.variable.latex}")
    inner, x = c.binding(node.variable, **{"positive": True} if node.point == t.INFINITY else {})
    return entrywise(lambda value: mended.Limit(value, x, c(node.point), node.side or "+-"), inner(node.body))


def _derivative(c: Converter, node: t.Derivative) -> Any:
    by = node.variable
    if isinstance(by, t.Use) and by.is_scalar and not by.children and by.name not in c.moved:
        (inner, x), point = c.binding(by.name), c(by)
        return entrywise(lambda value: _slope(value, x, point), inner(node.body))
    if isinstance(by, t.Entry):
        return _along(c, node.body, by.array, c(by.row) - 1, c(by.column) - 1)
    if by.is_scalar:
        return _along(c, node.body, by, ZERO, ZERO)
    if node.body.is_scalar:
        return table(c.shape(node.shape), lambda i, j: _along(c, node.body, by, i, j))
    return table(c.shape(node.shape), lambda i, j: entry(_along(c, node.body, by, j, ZERO), i, ZERO))


def _slope(value: Any, x: Any, point: Any) -> Any:
    if any(item.pspace.has(x) for item in value.atoms(RandomMatrixSymbol)):
        raise NoStockForm("sympy cannot differentiate by a parameter of an array's law")
    if isinstance(point, sympy.Symbol) and not value.has(point):
        return sympy.Derivative(value.xreplace({x: point}), point)
    return sympy.Subs(sympy.Derivative(value, x), x, point)


def _along(c: Converter, body: t.Term, use: t.Term, row: Any, column: Any) -> Any:
    """The rate of change as ε is added to one entry of a name's value. Sympy cannot bind an array or an entry."""
    assert isinstance(use, t.Use)
    step, place = sympy.Dummy("epsilon", real=True), list(map(c, use.children))
    unit = table(c.shape(use.shape), lambda i, j: delta(i, row) * delta(j, column))

    def move(given: list[Any], value: Any) -> Any:
        return arrays.add(value, multiply(step, *(_same(use, *pair) for pair in zip(given, place, strict=True)), unit))

    inner = replace(c, moved={**c.moved, use.name: (*c.moved.get(use.name, ()), move)})
    return entrywise(lambda value: _slope(value, step, ZERO), inner(body))


def _same(use: t.Use, first: Any, second: Any) -> Any:
    if not first.is_Matrix:
        return delta(first, second)
    if first.as_dummy() != second.as_dummy():
        raise NoStockForm(f"sympy cannot move one value of {use.name.latex} and hold the others")
    return ONE


# Chance


def _mean(c: Converter, node: t.Expectation) -> Any:
    if node.over and not set(t.bare_random(node.body)) <= set(node.over):
        return entrywise(opaque.unknown(f"E_{{{','.join(map(label, node.over))}}}"), c(node.body))
    return entrywise(chance.mean, c(node.body))


def _covariance(c: Converter, node: t.Covariance) -> Any:
    left, right = node.left, node.right.T
    return c(t.Expectation(left * right) - t.Expectation(left) * t.Expectation(right))


def _conditional(c: Converter, node: t.Conditional) -> Any:
    """Sympy's conditional means take all symbols to be independent."""
    return entrywise(opaque.unknown(f"E_{{|{','.join(map(str, node.given))}}}"), c(node.body))


def _draw(c: Converter, node: t.Draw) -> Any:
    """Sympy's mean is over every random symbol in it, so it serves only where this is the one."""
    name, parameters = node.variable, list(map(c, node.parameters))
    drawn = chance.random_symbol(sympy.Dummy(label(name), real=True), c.shape(name.shape), node.law, parameters)
    body = c.where({name: drawn})(node.body)
    if drawn.pspace.args and body.atoms(RandomSymbol) <= {drawn}:
        return entrywise(chance.mean, body)
    inner, x = c.binding(name)
    operator = opaque.unknown(f"E_{{{node.law}}}")
    return entrywise(lambda value: operator(sympy.Lambda(x, value), *parameters), inner(node.body))


# Claims


def _relation(c: Converter, node: t.Relation) -> Any:
    if not node.left.is_scalar and node.sign not in ("=", "!="):
        raise NoStockForm("sympy does not order arrays")
    return sympy.Rel(c(node.left), c(node.right), "==" if node.sign == "=" else node.sign, evaluate=False)


def _prose(c: Converter, node: t.Node) -> Any:
    raise NoStockForm(f"sympy has nothing like {node}")


RULES: dict[type[t.Node], Callable[[Converter, Any], Any]] = {
    t.Number: lambda c, n: sympy.Rational(n.value.numerator, n.value.denominator),
    t.Constant: lambda c, n: CONSTANTS[n.symbol],
    t.Use: _use,
    t.Add: lambda c, n: arrays.add(*map(c, n.terms)),
    t.Neg: lambda c, n: multiply(-ONE, c(n.operand)),
    t.Mul: lambda c, n: multiply(c(n.left), c(n.right)),
    t.Div: _divide,
    t.Pow: _power,
    t.Apply: lambda c, n: entrywise(FUNCTIONS[n.function], *map(c, n.arguments)),
    t.Indicator: lambda c, n: sympy.Piecewise((1, c(n.condition)), (0, True)),
    t.Cases: _cases,
    t.Written: lambda c, n: c(n.body),
    t.Entry: lambda c, n: entry(c(n.array), c(n.row) - 1, c(n.column) - 1),
    t.Transpose: lambda c, n: transposed(c(n.operand)),
    t.Identity: lambda c, n: ONE if n.is_scalar else sympy.Identity(c(n.size)),
    t.Filled: _filled,
    t.Tabulate: _tabulate,
    t.Blocks: _blocks,
    t.Hadamard: _hadamard,
    t.Kronecker: _kronecker,
    t.Vec: _vec,
    t.Diag: _diag,
    t.Trace: lambda c, n: c(n.operand) if n.operand.is_scalar else arrays.trace(c(n.operand)),
    t.Det: lambda c, n: c(n.operand) if n.operand.is_scalar else sympy.Determinant(sealed(c(n.operand))),
    t.MatrixExp: _matrix_exp,
    t.Norm: _norm,
    t.Eigenvalue: lambda c, n: opaque.eigenvalue(arrays.as_matrix(sealed(c(n.matrix))), c(n.index)),
    t.SingularValue: lambda c, n: opaque.singular_value(arrays.as_matrix(sealed(c(n.matrix))), c(n.index)),
    t.Rank: lambda c, n: opaque.rank(arrays.as_matrix(sealed(c(n.matrix)))),
    t.Reduce: _reduce,
    t.Integral: _integral,
    t.Limit: _limit,
    t.At: lambda c, n: c.where({n.variable: c(n.value)})(n.body),
    t.Derivative: _derivative,
    t.Expectation: _mean,
    t.Covariance: _covariance,
    t.Conditional: _conditional,
    t.Draw: _draw,
    **dict.fromkeys((t.Density, t.Enumerate, t.Optimum, t.Optimiser, t.Projection), _prose),
    t.Relation: _relation,
    t.And: lambda c, n: sympy.And(*map(c, n.claims)),
    t.Or: lambda c, n: sympy.Or(*map(c, n.claims)),
    t.Implies: lambda c, n: sympy.Implies(c(n.premise), c(n.conclusion)),
    t.Iff: lambda c, n: sympy.Equivalent(c(n.left), c(n.right)),
    **dict.fromkeys((t.Observed, t.Follows, t.IndependentGiven, t.Member, t.Classed, t.ForAll, t.UpTo), _prose),
    **dict.fromkeys((t.BigO, t.Rounded, t.Misshapen, t.Trait, t.Independent, t.Distributed), _prose),
}

"""Terms as ordinary sympy expressions, to explore with sympy's own tools. Nothing here is used to reach a verdict.

Definitions are unfolded. A scalar is an `Expr` and an array a `MatrixExpr`, whose indices count from 0.
"""

from collections.abc import Callable, Mapping
from typing import Any

import sympy
from msgspec import Struct, field
from msgspec.structs import replace

from derivations import terms as t
from derivations.stock.names import axes
from derivations.stock.naming import CONSTANTS, FUNCTIONS, NoStockForm, label


def to_sympy(node: t.Node) -> Any:
    """`node` in stock sympy, which may rewrite it: `a/a` becomes 1. A mean is the undefined function `E`."""
    return Converter()(node)


class Converter(Struct, frozen=True):
    bound: Mapping[t.Name, Any] = field(default_factory=dict)
    moved: Mapping[t.Name, tuple[tuple[Any, ...], Any]] = field(default_factory=dict)  # at what, and its stand-in

    def __call__(self, node: t.Node) -> Any:
        value = RULES[type(node)](self, node)
        is_one_by_one = isinstance(node, t.Term) and node.is_scalar and isinstance(value, sympy.MatrixExpr)
        return sympy.Trace(value) if is_one_by_one else value

    def where(self, values: Mapping[t.Name, Any]) -> "Converter":
        moved = {name: value for name, value in self.moved.items() if name not in values}
        return Converter({**self.bound, **values}, moved)

    def matrix(self, node: t.Term) -> Any:
        return sympy.ImmutableMatrix([[self(node)]]) if node.is_scalar else self(node)

    def table(self, shape: t.Shape, entry: Callable[[Any, Any], Any]) -> Any:
        if shape == t.SCALAR:
            return entry(sympy.S.Zero, sympy.S.Zero)
        row, column = (sympy.Dummy(letter, integer=True) for letter in "ij")
        return sympy.FunctionMatrix(*map(self, shape), sympy.Lambda((row, column), entry(row, column)))

    def entrywise(self, node: t.Term, function: Callable[..., Any], *operands: t.Term) -> Any:
        values = [self(operand) for operand in operands]
        return self.table(node.shape, lambda i, j: function(*(_entry(value, i, j) for value in values)))


def _entry(value: Any, row: Any, column: Any) -> Any:
    return value[row, column] if isinstance(value, sympy.MatrixExpr) else value


def _combined(of_scalars: Any, of_matrices: Any, *values: Any) -> Any:
    """The operators of sympy's matrices would also set about evaluating every integral and sum inside them."""
    if not any(isinstance(value, sympy.MatrixExpr) for value in values):
        return of_scalars(*values)
    return of_matrices(*(part for item in values for part in (item.args if isinstance(item, of_matrices) else [item])))


def _product(*values: Any) -> Any:
    return _combined(sympy.Mul, sympy.MatMul, *values)


def _function(word: str) -> Any:
    """An undefined function with scalar values, even of matrices."""
    return sympy.Function(word, commutative=True)


def _dummy(name: t.Name) -> Any:
    if name.shape != t.SCALAR:
        raise NoStockForm(f"sympy cannot bind the array {name.latex}")
    return sympy.Dummy(label(name), **{name.field: True})


def _use(c: Converter, node: t.Use) -> Any:
    name, given = node.name, (*node.indices, *node.arguments)
    if name in c.moved:
        place, stand_in = c.moved[name]
        if tuple(map(c, given)) != place:
            raise NoStockForm(f"sympy cannot move one value of {name.latex} and hold the others")
        return stand_in
    if name in c.bound:
        return c.bound[name]
    if (body := name.body) is None and not given:
        if node.is_scalar:
            return sympy.Symbol(label(name), **{name.field: True}, positive=name.within == (t.ONE, t.INFINITY) or None)
        return sympy.MatrixSymbol(label(name), *map(c, name.shape))

    def value(*parts: Any) -> Any:
        if body is not None:
            return c.where(dict(zip(name.parameters, parts, strict=True)))(body)
        function = _function(label(name))
        return (
            function(*parts)
            if name.shape == t.SCALAR
            else c.table(name.shape, lambda *at: function(*parts, *at[: len(axes(name.shape))]))
        )

    return value(*map(c, given)) if node.shape == name.shape else c.entrywise(node, value, *given)


def _power(c: Converter, node: t.Pow) -> Any:
    if node.base.is_vector:
        return c.entrywise(node, sympy.Pow, *node.args)
    return (sympy.Pow if node.is_scalar else sympy.MatPow)(c(node.base), c(node.exponent))


def _cases(c: Converter, node: t.Cases) -> Any:
    conditions, values = [c(condition) for condition, _ in node.branches], [value for _, value in node.branches]
    if node.otherwise is not None:
        conditions, values = [*conditions, True], [*values, node.otherwise]
    return c.entrywise(node, lambda *entries: sympy.Piecewise(*zip(entries, conditions, strict=True)), *values)


def _diag(c: Converter, node: t.Diag) -> Any:
    value = c(node.operand)
    return sympy.DiagMatrix(value) if node.operand.is_vector else c.table(node.shape, lambda i, _: _entry(value, i, i))


def _vec(c: Converter, node: t.Vec) -> Any:
    value, rows = c(node.operand), c(node.operand.shape[0])
    return c.table(node.shape, lambda i, _: _entry(value, sympy.Mod(i, rows), sympy.floor(i / rows)))


def _matrix_exp(c: Converter, node: t.MatrixExp) -> Any:
    if node.is_scalar:
        return sympy.exp(c(node.operand))
    k = sympy.Dummy("k", integer=True, nonnegative=True)
    power = sympy.MatPow(c(node.operand), k)
    return c.table(node.shape, lambda i, j: sympy.Sum(power[i, j] / sympy.factorial(k), (k, 0, sympy.oo)))


def _norm(c: Converter, node: t.Norm) -> Any:
    value = c.matrix(node.operand)
    if node.order == "2":
        return sympy.sqrt(
            sympy.Trace(_product((sympy.Adjoint if node.operand.complex_valued else sympy.Transpose)(value), value))
        )
    if node.order != "1":
        return _function(f"{node.order}_norm")(value)
    i, j = (sympy.Dummy(letter, integer=True) for letter in "ij")
    return sympy.Sum(abs(value[i, j]), (i, 0, value.rows - 1), (j, 0, value.cols - 1))


def _reduce(c: Converter, node: t.Reduce) -> Any:
    if node.operation not in ("sum", "product") or (node.operation == "product" and not node.is_scalar):
        raise NoStockForm("sympy has sums, and products of scalars, but no other reduction over a range")
    operation, neutral = (sympy.Sum, 0) if node.operation == "sum" else (sympy.Product, 1)
    index = _dummy(node.variable)
    inner, limits = c.where({node.variable: index}), (index, c(node.lower), c(node.upper))
    condition = True if node.where is None else inner(node.where)
    return inner.entrywise(
        node, lambda x: operation(sympy.Piecewise((x, condition), (neutral, True)), limits), node.body
    )


def _integral(c: Converter, node: t.Integral) -> Any:
    x = _dummy(node.variable)
    limits = (x, c(node.lower), c(node.upper))
    return c.where({node.variable: x}).entrywise(node, lambda entry: sympy.Integral(entry, limits), node.body)


def _limit(c: Converter, node: t.Limit) -> Any:
    x, point = _dummy(node.variable), c(node.point)
    inner = c.where({node.variable: x})
    return inner.entrywise(node, lambda entry: sympy.Limit(entry, x, point, node.side or "+-"), node.body)


def _derivative(c: Converter, node: t.Derivative) -> Any:
    """By anything but a plain variable, it is taken by a stand-in, for which the value is then substituted.

    `Subs` cannot bind a matrix, so there the undefined function `at` takes its place.
    """
    use = node.variable.array if isinstance(node.variable, t.Entry) else node.variable
    assert isinstance(use, t.Use)
    point = moving = c(use)
    if use.name.body is not None or use.children or use.name in c.bound:
        word = f"{label(use.name)}_{{({len(c.moved) + 1})}}"
        moving = sympy.Dummy(word, real=True) if use.is_scalar else sympy.MatrixSymbol(word, *map(c, use.shape))
        c = replace(c, moved={**c.moved, use.name: (tuple(map(c, use.children)), moving)})
    body, by = c(node.body), c(node.variable)

    def entry(i: Any, j: Any) -> Any:
        jacobian = not (node.body.is_scalar or node.variable.is_scalar)
        rate = (
            sympy.Derivative(body[i, 0], by[j, 0])
            if jacobian
            else sympy.Derivative(_entry(body, i, j), _entry(by, i, j))
        )
        return rate if moving is point else (sympy.Subs if use.is_scalar else _function("at"))(rate, moving, point)

    return c.table(node.shape, entry)


def _mean(c: Converter, node: t.Expectation) -> Any:
    over = ",".join(map(label, node.over))
    return c.entrywise(node, _function(f"E_{{{over}}}" if over else "E"), node.body)


def _covariance(c: Converter, node: t.Covariance) -> Any:
    left, right = (side - t.Expectation(side) for side in node.args)
    return c(t.Expectation(left * (right if right.is_scalar else right.T)))


def _conditional(c: Converter, node: t.Conditional) -> Any:
    return c.entrywise(node, _function(f"E_{{|{','.join(map(str, node.given))}}}"), node.body)


def _draw(c: Converter, node: t.Draw) -> Any:
    law = f"{node.law}({','.join(map(str, node.parameters))})"
    return c.entrywise(node, _function(f"E_{{{label(node.variable)}~{law}}}"), node.body)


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
    t.Add: lambda c, n: _combined(sympy.Add, sympy.MatAdd, *map(c, n.terms)),
    t.Neg: lambda c, n: _product(sympy.S.NegativeOne, c(n.operand)),
    t.Mul: lambda c, n: _product(c(n.left), c(n.right)),
    t.Div: lambda c, n: (
        _product(c(n.numerator), 1 / c(n.denominator))
        if n.denominator.is_scalar
        else c.entrywise(n, lambda a, b: a / b, *n.args)
    ),
    t.Pow: _power,
    t.Apply: lambda c, n: c.entrywise(n, FUNCTIONS[n.function], *n.arguments),
    t.Indicator: lambda c, n: sympy.Piecewise((1, c(n.condition)), (0, True)),
    t.Cases: _cases,
    t.Written: lambda c, n: c(n.body),
    t.Entry: lambda c, n: _entry(c(n.array), c(n.row) - 1, c(n.column) - 1),
    t.Transpose: lambda c, n: c(n.operand) if n.is_scalar else sympy.Transpose(c(n.operand)),
    t.Identity: lambda c, n: sympy.S.One if n.is_scalar else sympy.Identity(c(n.size)),
    t.Filled: lambda c, n: c(n.value) * (1 if n.is_scalar else sympy.OneMatrix(*map(c, n.shape))),
    t.Tabulate: lambda c, n: c.table(n.shape, lambda i, j: c.where({n.row: i + 1, n.column: j + 1})(n.body)),
    t.Blocks: lambda c, n: (
        sympy.ImmutableMatrix([list(map(c, row)) for row in n.rows])
        if all(block.is_scalar for block in n.args)
        else sympy.BlockMatrix([list(map(c.matrix, row)) for row in n.rows])
    ),
    t.Hadamard: lambda c, n: (sympy.HadamardProduct if n.left.shape == n.right.shape != t.SCALAR else _product)(
        *map(c, n.args)
    ),
    t.Kronecker: lambda c, n: sympy.KroneckerProduct(c.matrix(n.left), c.matrix(n.right)),
    t.Vec: _vec,
    t.Diag: _diag,
    t.Trace: lambda c, n: sympy.Trace(c.matrix(n.operand)),
    t.Det: lambda c, n: sympy.Determinant(c.matrix(n.operand)),
    t.MatrixExp: _matrix_exp,
    t.Norm: _norm,
    t.Eigenvalue: lambda c, n: _function("eigenvalue")(c.matrix(n.matrix), c(n.index)),
    t.SingularValue: lambda c, n: _function("singular_value")(c.matrix(n.matrix), c(n.index)),
    t.Rank: lambda c, n: _function("rank")(c.matrix(n.matrix)),
    t.Reduce: _reduce,
    t.Integral: _integral,
    t.Limit: _limit,
    t.At: lambda c, n: c.where({n.variable: c(n.value)})(n.body),
    t.Derivative: _derivative,
    t.Expectation: _mean,
    t.Covariance: _covariance,
    t.Conditional: _conditional,
    t.Draw: _draw,
    **dict.fromkeys((t.Density, t.Enumerate, t.Observed, t.Follows, t.IndependentGiven), _prose),
    **dict.fromkeys((t.Optimum, t.Optimiser, t.Projection, t.Member, t.Classed), _prose),
    t.Relation: _relation,
    t.And: lambda c, n: sympy.And(*map(c, n.claims)),
    t.Or: lambda c, n: sympy.Or(*map(c, n.claims)),
    t.Implies: lambda c, n: sympy.Implies(c(n.premise), c(n.conclusion)),
    t.Iff: lambda c, n: sympy.Equivalent(c(n.left), c(n.right)),
    **dict.fromkeys((t.ForAll, t.UpTo, t.BigO, t.Rounded, t.Misshapen, t.Trait, t.Independent, t.Distributed), _prose),
}

"""Arithmetic on sympy's scalars and matrix expressions that evaluates nothing, and that sympy can differentiate.

Its algorithms for scalars break on a sum of matrices, so none is left inside a scalar.
"""

from collections.abc import Callable
from itertools import count, islice, product
from typing import Any

import sympy
from sympy.matrices.expressions.matexpr import MatrixElement

from derivations.stock import mended

ZERO, ONE = sympy.S.Zero, sympy.S.One
SCALAR = (ONE, ONE)
MOST_TRACES = 9


def shape_of(value: Any) -> tuple[Any, Any]:
    return (value.rows, value.cols) if value.is_Matrix else SCALAR


def as_matrix(value: Any) -> Any:
    return value if value.is_Matrix else sympy.ImmutableMatrix([[value]])


def entry(value: Any, row: Any, column: Any) -> Any:
    """A scalar stands in every entry."""
    if not value.is_Matrix:
        return value
    if value.is_MatAdd or isinstance(value, sympy.HadamardProduct):
        return (sympy.Add if value.is_MatAdd else sympy.Mul)(*(entry(part, row, column) for part in value.args))
    if value.is_MatMul:
        factor, matrices = value.as_coeff_matrices()
        return factor * _of_product(matrices, row, column)
    if value.is_Transpose:
        return entry(value.arg, column, row)
    if value.is_Identity:
        return sympy.KroneckerDelta(row, column)
    if isinstance(value, sympy.FunctionMatrix | sympy.ZeroMatrix | sympy.OneMatrix):
        return value._entry(row, column)
    if isinstance(value, sympy.MatPow):
        value = value.func(sealed(value.base), value.exp)
    elif isinstance(value, sympy.BlockMatrix):
        return _of_blocks(value, row, column)
    return MatrixElement(value, row, column)


def _of_blocks(matrix: Any, row: Any, column: Any) -> Any:
    def among(place: Any, sizes: list[Any], part: Callable[[int, Any], Any]) -> Any:
        starts = [sympy.Add(*sizes[:n]) for n in range(len(sizes))]
        conditions = [*(place < start for start in starts[1:]), sympy.true]
        live = [n for n, holds in enumerate(conditions) if holds != sympy.false and sympy.true not in conditions[:n]]
        return sympy.Piecewise(*((part(n, place - starts[n]), conditions[n]) for n in live))

    def in_row(m: int, i: Any) -> Any:
        return among(column, matrix.colblocksizes, lambda n, j: entry(matrix.blocks[m, n], i, j))

    return among(row, matrix.rowblocksizes, in_row)


def _of_product(matrices: list[Any], row: Any, column: Any) -> Any:
    first, *rest = matrices
    if not rest:
        return entry(first, row, column)
    return summed(first.cols, lambda k: entry(first, row, k) * _of_product(rest, k, column))


def _indexed(sizes: tuple[Any, ...], body: Callable[..., Any]) -> tuple[tuple[Any, ...], Any]:
    """An index for each size, with a letter that is not yet in the body, and the body."""
    blanks = [sympy.Dummy(integer=True, nonnegative=True) for _ in sizes]
    value = sympy.S(body(*(ZERO if size == 1 else blank for size, blank in zip(sizes, blanks, strict=True))))
    taken = {symbol.name for symbol in value.atoms(sympy.Symbol)}
    letters = (word for n in count() for letter in "ijklpq" if (word := f"{letter}{n or ''}") not in taken)
    indices = tuple(sympy.Dummy(next(letters), integer=True, nonnegative=True) for _ in sizes)
    return indices, value.xreplace(dict(zip(blanks, indices, strict=True)))


def table(shape: tuple[Any, Any], body: Callable[[Any, Any], Any]) -> Any:
    if shape == SCALAR:
        return body(ZERO, ZERO)
    return mended.FunctionMatrix(*shape, sympy.Lambda(*_indexed(shape, body)))


def summed(size: Any, body: Callable[[Any], Any]) -> Any:
    (index,), value = _indexed((size,), body)
    return value if size == 1 else mended.total(value, (index, 0, size - 1))


def entrywise(function: Callable[..., Any], *values: Any) -> Any:
    shape = next((shape_of(value) for value in values if value.is_Matrix), SCALAR)
    return table(shape, lambda i, j: function(*(entry(value, i, j) for value in values)))


def _flat(operation: Any, *values: Any) -> Any:
    """The operators of sympy's matrices would also set about evaluating every integral and sum inside them."""
    return operation(*(part for value in values for part in (value.args if type(value) is operation else [value])))


def _chain(matrices: list[Any]) -> Any:
    return sympy.MatMul(*matrices) if matrices[1:] else matrices[0]


def add(*values: Any) -> Any:
    return _flat(sympy.MatAdd, *values) if values[0].is_Matrix else sympy.Add(*values)


def multiply(*values: Any) -> Any:
    if not any(value.is_Matrix for value in values):
        return sympy.Mul(*values)
    factor, matrices = _flat(sympy.MatMul, *values).as_coeff_matrices()
    if (chain := _chain(matrices)).shape == SCALAR:
        return factor * trace(chain)
    return chain if factor == 1 else sympy.MatMul(*sympy.Mul.make_args(factor), *matrices)


def transposed(value: Any) -> Any:
    """Sympy forgets a `Transpose` when it differentiates by a scalar, so none is left inside one."""
    if not value.is_Matrix:
        return value
    if not (mended.has_scalars(value) or (value.is_MatMul and value.as_coeff_matrices()[0] != 1)):
        return value.arg if value.is_Transpose else sympy.Transpose(value)
    if value.is_MatAdd or value.is_MatMul:
        return add(*map(transposed, value.args)) if value.is_MatAdd else multiply(*map(transposed, value.args[::-1]))
    flipped = value._eval_transpose()
    if flipped is None or flipped.is_Transpose:
        return table(shape_of(value)[::-1], lambda i, j: entry(value, j, i))
    return flipped


def sealed(value: Any) -> Any:
    """The same value, fit to stand inside a scalar."""
    return entrywise(lambda x: x, value) if value.is_Matrix and value.has(sympy.MatAdd) else value


def is_plain(matrix: Any) -> bool:
    """Whether sympy can simplify its trace, and differentiate that."""
    return not (mended.has_scalars(matrix) or matrix.has(sympy.MatAdd))


def _products(matrix: Any) -> list[list[Any]]:
    """The factors of each term, once it is multiplied out. Just over `MOST_TRACES` terms stand for any more."""
    if matrix.is_Transpose and (matrix.arg.is_MatAdd or matrix.arg.is_MatMul):
        return [[transposed(factor) for factor in factors[::-1]] for factors in _products(matrix.arg)]
    if matrix.is_MatAdd:
        return [factors for term in matrix.args for factors in _products(term)]
    if not matrix.is_MatMul:
        return [[matrix]]
    choices = product(*(_products(factor) if factor.is_Matrix else [[factor]] for factor in matrix.args))
    return [[factor for factors in choice for factor in factors] for choice in islice(choices, MOST_TRACES + 1)]


def traces(square: Any) -> Any:
    """Its trace as a short sum of plain traces, if it is one. Only those can sympy differentiate by a whole matrix."""
    terms = [sympy.MatMul(*factors).as_coeff_matrices() for factors in _products(square)]
    if len(terms) > MOST_TRACES or not all(is_plain(matrix) for _, matrices in terms for matrix in matrices):
        return None
    return sympy.Add(*(factor * sympy.Trace(_chain(matrices)) for factor, matrices in terms))


def trace(square: Any) -> Any:
    return summed(square.rows, lambda k: entry(square, k, k)) if (short := traces(square)) is None else short


def whole_or_table(matrix: Any, body: Callable[[Any, Any], Any]) -> Any:
    """For the kinds of matrix expression that sympy cannot differentiate by a scalar."""
    return matrix if is_plain(matrix) else table(matrix.shape, body)

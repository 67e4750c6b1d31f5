"""Sympy differentiates most scalars by a matrix to 0, even a sum of two traces. This adds the rule that it lacks.

It is the one change that importing this package makes to sympy, and it leaves every other derivative as it was.
"""

from typing import Any

import sympy
from sympy.tensor.array.expressions import ZeroArray, convert_matrix_to_array
from sympy.tensor.array.expressions.arrayexpr_derivatives import array_derive

from derivations.stock import arrays


def _gradient(value: Any, matrix: Any) -> Any:
    if not value.has(matrix):
        return ZeroArray(*matrix.shape, *(value.shape if value.is_Matrix else ()))
    if value.is_Matrix:
        raise NotImplementedError(f"differentiate {value} by one entry of {matrix} at a time")
    terms = [term for term in sympy.Add.make_args(value) if term.has(matrix)]
    if value.is_Add and all(isinstance(term.as_independent(matrix)[1], sympy.Trace) for term in terms):
        return convert_matrix_to_array(arrays.add(*(term.diff(matrix) for term in terms)))
    return arrays.table(matrix.shape, lambda i, j: value.diff(matrix[i, j]))


def add_rule() -> None:
    array_derive.register(sympy.Expr, _gradient)

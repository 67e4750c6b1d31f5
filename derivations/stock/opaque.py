"""Undefined functions for what sympy has no node for.

Sympy's chain rule takes every argument for a scalar, so these leave a derivative through an array unevaluated.
"""

from collections.abc import Callable
from typing import Any

import mpmath
import sympy
from sympy.core.function import AppliedUndef, UndefinedFunction


class OfArrays(AppliedUndef):  # type: ignore[misc]
    is_commutative = True

    def _eval_simplify(self, **options: Any) -> Any:
        return self

    def _eval_derivative(self, symbol: Any) -> Any:
        moving = [(slot, item) for slot, item in enumerate(self.args, 1) if item.free_symbols & symbol.free_symbols]
        if any(item.is_Matrix or isinstance(item, sympy.Lambda) for _, item in moving):
            return None
        return sympy.Add(*(self.fdiff(slot) * item.diff(symbol) for slot, item in moving))


def of_arrays(word: str, methods: dict[str, Any] | None = None, **assumptions: bool) -> Any:
    return UndefinedFunction(word, (OfArrays,), methods or {}, **assumptions)


def unknown(word: str) -> Any:
    """An operator, such as a conditional mean, through which nothing is differentiated."""
    return of_arrays(word, {"_eval_derivative": lambda self, symbol: None})


def _numeric(word: str, compute: Callable[..., Any], **assumptions: bool) -> Any:
    """A function of a matrix, and perhaps of an index, that mpmath evaluates once they are numbers."""

    def evalf(self: Any, bits: int) -> Any:
        matrix, *index = self.args
        if not all(sympy.S(item).is_Integer for item in (*matrix.shape, *index)) or matrix.free_symbols:
            return None
        with mpmath.workprec(bits + 20):
            entries = sympy.Matrix(matrix.doit()).doit().evalf(mpmath.mp.dps).tolist()
            return sympy.Float(compute(mpmath.matrix(entries), *map(int, index)), precision=bits)

    return of_arrays(word, {"_eval_evalf": evalf, "_imp_": staticmethod(compute)}, **assumptions)


def _singular_values(matrix: Any) -> list[Any]:
    return list(mpmath.svd(matrix, compute_uv=False))


def _nth_largest(values: Any, index: int) -> Any:
    return sorted(values, reverse=True)[index - 1] if 1 <= index <= len(values) else mpmath.nan


def _rank(matrix: Any) -> int:
    values = _singular_values(matrix)
    return sum(value > mpmath.sqrt(mpmath.eps) * max(values) for value in values)


NORMS = {
    "max": _numeric("max_norm", lambda a: max(map(abs, a)), nonnegative=True),
    "spectral": _numeric("spectral_norm", lambda a: max(_singular_values(a)), nonnegative=True),
    "nuclear": _numeric("nuclear_norm", lambda a: sum(_singular_values(a)), nonnegative=True),
}
eigenvalue = _numeric("eigenvalue", lambda a, k: _nth_largest(mpmath.eigsy(a, eigvals_only=True), k), real=True)
singular_value = _numeric("singular_value", lambda a, k: _nth_largest(_singular_values(a), k), nonnegative=True)
rank = _numeric("rank", _rank, integer=True, nonnegative=True)


def _by_entries(cls: Any, integrand: Any, lower: Any, upper: Any) -> Any:
    """Once the array has explicit sizes, one `Integral` for each of its entries."""
    (array,) = integrand.variables
    if not all(size.is_Integer for size in array.shape):
        return None
    entries = sympy.ImmutableMatrix(*array.shape, lambda i, j: sympy.Dummy(f"{array.name}_{i}{j}", real=True))
    return sympy.Integral(integrand(entries), *((entry, lower, upper) for entry in entries))


integral = of_arrays("integral", {"eval": classmethod(_by_entries)})

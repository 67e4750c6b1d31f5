"""Five of sympy's classes, each mended where sympy's own raises an error or never ends."""

from typing import Any

import sympy
from sympy.core.function import AppliedUndef


class FunctionMatrix(sympy.FunctionMatrix):  # type: ignore[misc]
    """It can be differentiated, and the value of an undefined function prints as θ(t)."""

    def _eval_derivative(self, symbol: Any) -> Any:
        slope = self.lamda.expr.diff(symbol)
        return self.func(*self.shape, sympy.Lambda(self.lamda.variables, slope)) if slope != 0 else 0 * self

    def _eval_transpose(self) -> Any:
        return self.func(self.cols, self.rows, sympy.Lambda(self.lamda.variables[::-1], self.lamda.expr))

    def doit(self, **hints: Any) -> Any:
        done = super().doit(**hints)
        return done.as_explicit().doit(**hints) if done.rows.is_Integer and done.cols.is_Integer else done

    def _eval_simplify(self, **options: Any) -> Any:
        return self.func(*self.shape, sympy.Lambda(self.lamda.variables, _simplified(self.lamda.expr, options)))

    @property
    def _places(self) -> tuple[Any, ...]:
        return tuple(place for place, size in zip(self.lamda.variables, self.shape, strict=True) if size != 1)

    def _as_call(self) -> Any:
        entry, count = self.lamda.expr, len(self._places)
        if not (count and isinstance(entry, AppliedUndef) and set(entry.args[-count:]) == set(self._places)):
            return None
        call = entry.func(*entry.args[:-count])
        is_upright = entry.args[-count:] == self._places and self.rows != 1
        return None if call.has(*self._places) else call if is_upright else sympy.transpose(call, evaluate=False)

    def _pretty(self, printer: Any) -> Any:
        return printer._print(self._as_call() or sympy.FunctionMatrix(*self.args))

    def _sympystr(self, printer: Any) -> Any:
        call = self._as_call()
        return f"{printer._print(call.args[0])}.T" if isinstance(call, sympy.transpose) else self._pretty(printer)

    def _latex(self, printer: Any) -> Any:
        if (call := self._as_call()) is not None:
            return printer._print(call)
        places, mark = ",".join(map(printer._print, self._places)), "^{T}" * (self.rows == 1)
        return rf"\left[{printer._print(self.lamda.expr)}\right]_{{{places}}}{mark}"


class Inverse(sympy.Inverse):  # type: ignore[misc]
    """It can be differentiated by a scalar."""

    def _eval_derivative(self, symbol: Any) -> Any:
        return sympy.MatMul(-1, self, self.arg.diff(symbol), self)

    def doit(self, **hints: Any) -> Any:
        done = super().doit(**hints)
        return inverse(done.arg) if isinstance(done, sympy.Inverse) else done


class Sum(sympy.Sum):  # type: ignore[misc]
    """Of matrices' entries or undefined functions. Sympy would search at length for a closed form, and find none."""

    def doit(self, **hints: Any) -> Any:
        done = total(self.function.doit(**hints), *self.limits)
        if not isinstance(done, Sum):
            return done.doit(**hints)
        (index, lower, upper), inner = done.limits[-1], done.limits[:-1]
        body = total(done.function, *inner).doit(**hints) if inner else done.function
        if (upper - lower).is_Integer and upper - lower >= -1:
            return sympy.Add(*(body.subs(index, lower + n).doit(**hints) for n in range(upper - lower + 1)))
        return done

    def _eval_simplify(self, **options: Any) -> Any:
        return total(_simplified(self.function, options), *self.limits)


class Integral(sympy.Integral):  # type: ignore[misc]
    """Of undefined functions together with matrices. It waits until either are replaced."""

    def doit(self, **hints: Any) -> Any:
        done = integral(self.function.doit(**hints), *self.limits)
        return done if isinstance(done, Integral) else done.doit(**hints)


class Limit(sympy.Limit):  # type: ignore[misc]
    """It stays as it is while the answer depends on an undefined function, or on the sign of a symbol."""

    def doit(self, **hints: Any) -> Any:
        done = self.func(self.args[0].doit(**hints), *self.args[1:])
        if done.args[0].has(AppliedUndef, Sum):
            return done
        try:
            return sympy.Limit(*done.args).doit(**hints)
        except NotImplementedError:
            return done


def _simplified(body: Any, options: dict[str, Any]) -> Any:
    """Sympy starts afresh at each level of nesting, which doubles its time, so only the innermost is simplified."""
    return body if body.has(Sum, FunctionMatrix) else sympy.simplify(body, **options)


def has_scalars(matrix: Any) -> bool:
    """Whether it has a symbol by which it might be differentiated, other than a matrix."""
    return not all(symbol.is_Matrix for symbol in matrix.free_symbols)


def inverse(square: Any) -> Any:
    return (Inverse if has_scalars(square) else sympy.Inverse)(square)


def total(body: Any, *limits: Any) -> Any:
    return (Sum if body.has(sympy.MatrixExpr, AppliedUndef) else sympy.Sum)(body, *limits)


def integral(body: Any, *limits: Any) -> Any:
    return (Integral if body.has(sympy.MatrixExpr) and body.has(AppliedUndef) else sympy.Integral)(body, *limits)

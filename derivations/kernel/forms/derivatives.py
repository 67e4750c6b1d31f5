"""Differentiation of normal forms. Trusted. The result holds wherever every part of the form is differentiable."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from derivations.kernel.forms.binding import entry, opened, rebuild, substitute
from derivations.kernel.forms.matrices import at, contract, inverse, shape
from derivations.kernel.forms.poly import ONE, PI, ZERO, Atom, Poly, Stuck, Symbol, atom, product, times, total
from derivations.kernel.forms.scalars import FUNCTIONS, HALF, delta, divide, exp, general_power, index, log, power
from derivations.kernel.forms.signs import infinite, safe
from derivations.kernel.forms.sums import span, summation

SLOPES: dict[object, Callable[[Poly], Poly]] = {
    "arctan": lambda x: power(x * x + 1, -1),
    "arcsin": lambda x: power(ONE - x * x, -HALF),
    "erf": lambda x: exp(-x * x) * power(PI, Fraction(-1, 2)) * 2,
    "gamma": lambda x: FUNCTIONS["gamma"](x) * FUNCTIONS["digamma"](x),
}


def derivative(poly: Poly, symbol: Symbol, *indices: Poly) -> Poly:
    """The derivative by a real variable, or by the entry of a real array at `indices`."""
    slopes: dict[Atom, Poly] = {}

    def derive(part: Poly) -> Poly:
        parts = []
        for monomial, number in part.items():
            for item, exponent in monomial:
                if symbol in item.free:
                    if item not in slopes:
                        slopes[item] = slope(item)
                    lowered = ((item, 0 if item.head == "exp" else -1),)
                    parts.append(slopes[item] and times(monomial, lowered, number * exponent) * slopes[item])
        return total(parts)

    def slope(item: Atom) -> Poly:
        """The derivative of the atom; for an exponential, of its exponent."""
        if item.data is symbol:
            return product([delta(a - b) for a, b in zip(item.args, indices, strict=True)])
        if isinstance(item.data, Symbol):
            return _chain_rule(item, item.data, derive)
        if item.bound or item.head == "mean":
            return _under_binder(item, symbol, derive)
        inner = item.args[0]
        match item.head:
            case "exp" | "group":
                return derive(inner)
            case "log" | "abs":
                return FUNCTIONS["re"](divide(derive(inner), inner)) * (item.poly if item.head == "abs" else ONE)
            case "step" if inner.real:
                return ZERO
            case "pow":
                exponent = item.args[1]
                by_base = derive(inner) * exponent * general_power(inner, exponent - 1)
                return by_base + (derive(exponent) * item.poly * log(inner) if symbol in exponent.free else ZERO)
            case "function" if item.data in SLOPES and inner.real:
                return SLOPES[item.data](inner) * derive(inner)
            case "det" | "matrix":
                return _of_matrix(item, symbol, derive)
        raise Stuck(f"no derivative of {item.head}")

    return derive(poly)


def coordinates(*arguments: Poly) -> tuple[Any, ...]:
    """For arguments of one shape: the indices that run over it, a row and a column, and each one's entry there."""
    shapes = {shape(each) if each.atom and each.atom.head == "array" else None for each in arguments}
    if len(shapes) > 1:
        raise Stuck("points of different shapes")
    if (sizes := shapes.pop()) is None:
        return [], [], *arguments
    row, column = map(index, sizes)
    variables = [variable for variable in (row, column) if span(variable)[1] != ONE]
    places = [variable.poly if variable in variables else ONE for variable in (row, column)]
    return variables, places, *(at(each, *places) for each in arguments)


def _chain_rule(item: Atom, function: Symbol, derive: Callable[[Poly], Poly]) -> Poly:
    if any(derive(arg) for arg in item.args[: function.rank]):
        raise Stuck("a derivative of an index")
    parts = []
    for slot, argument in enumerate(item.args[function.rank : function.rank + function.arity]):
        variables, places, value = coordinates(argument)
        inner = derive(value)
        parts.append(summation(variables, entry(function, *item.args, atom("slot", *places, data=slot)) * inner))
    return total(parts)


def _under_binder(item: Atom, symbol: Symbol, derive: Callable[[Poly], Poly]) -> Poly:
    bound, [body, *given] = opened(item)
    ends = [end for variable in bound for end in variable.span or ()]
    proper = not any(map(infinite, ends))
    if item.head in ("sum", "series") and proper and not any(symbol in end.free for end in ends):
        return summation(bound, derive(body))
    steady = not symbol.random and not any(symbol in each.free for each in given)
    if item.head == "mean" and steady and safe(item.poly, symbol, smooth=True):
        return rebuild(item, [derive(body), *given])
    if item.head == "integral" and proper and safe(item.poly, symbol, smooth=True):
        lower, upper = (substitute(body, {bound[0]: end}) * derive(end) for end in ends)
        return rebuild(item, [derive(body)], bound) + upper - lower
    raise Stuck(f"no derivative under {item.head}")


def _of_matrix(item: Atom, symbol: Symbol, derive: Callable[[Poly], Poly]) -> Poly:
    value = item.args[0]
    size = shape(value)[0]

    def change(row: Poly, column: Poly) -> Poly:
        """An entry of the inverse times the derivative."""
        return contract(size, lambda k: inverse(value, row, k), lambda k: derive(at(value, k, column)))

    if item.head == "det":  # Jacobi's formula; `risks` asks that the matrix be invertible
        return item.poly * contract(size, lambda k: change(k, k), lambda _: ONE)
    _, scalar, row, column = item.args
    function = item.data[0] if isinstance(item.data, tuple) else None
    if function == "inverse":
        return -contract(size, lambda k: change(row, k), lambda k: inverse(value, k, column))
    if function == "exp" and symbol not in value.free:
        right = contract(size, lambda k: at(value, row, k), lambda k: rebuild(item, [value, scalar, k, column]))
        return right * derive(scalar)
    raise Stuck("no derivative of this function of a matrix")

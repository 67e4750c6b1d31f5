"""The normal forms of numbers, sums, products, powers and scalar functions. Trusted."""

from collections.abc import Callable

from derivations import terms as t
from derivations.kernel.forms.poly import (
    IMAGINARY,
    INFINITY,
    ONE,
    PI,
    ZERO,
    Poly,
    atom,
    constant,
    total,
)
from derivations.kernel.forms.scalars import (
    FUNCTIONS,
    delta,
    divide,
    exp,
    general_power,
)
from derivations.kernel.forms.signs import Sign, evident
from derivations.kernel.forms.sums import summation
from derivations.kernel.lowering.linear import power_of_matrix
from derivations.kernel.lowering.state import RULES, Lowering, Scope, lowers

ENTIRE = {"exp", "abs", "re", "im", "conjugate", "sin", "cos", "tan", "sinh", "cosh", "tanh"}  # right for complex too
DOMAINS: dict[str, Callable[[Poly], tuple[Poly, Sign]]] = {
    "log": lambda x: (x, ">"),
    "sqrt": lambda x: (x, ">="),
    "tan": lambda x: (FUNCTIONS["cos"](x), "!="),
    "tanh": lambda x: (FUNCTIONS["cosh"](x), "!="),
    "arcsin": lambda x: (ONE - x * x, ">="),
    "arccos": lambda x: (ONE - x * x, ">="),
    "artanh": lambda x: (ONE - x * x, ">"),
}
ENOUGH: dict[str, int] = {"gamma": 0, "digamma": 0, "factorial": 1, "binomial": 1}  # defined if x + this is positive


RULES.update(
    {
        t.Number: lambda low, term, scope, i, j: constant(term.value),
        t.Constant: lambda low, term, *_: (
            exp(ONE) if term == t.E else {"pi": PI, "i": IMAGINARY}.get(term.symbol, INFINITY)
        ),
        t.Add: lambda low, term, scope, i, j: total([low.entry(each, scope, i, j) for each in term.terms]),
        t.Neg: lambda low, term, scope, i, j: -low.entry(term.operand, scope, i, j),
        t.Hadamard: lambda low, term, scope, i, j: (
            low.entry(term.left, scope, i, j) * low.entry(term.right, scope, i, j)
        ),
        t.Written: lambda low, term, scope, i, j: low.entry(term.body, scope, i, j),
        t.Transpose: lambda low, term, scope, i, j: low.entry(term.operand, scope, j, i),
        t.Identity: lambda low, term, scope, i, j: delta(i - j),
        t.Filled: lambda low, term, scope, i, j: low.scalar(term.value, scope),
        t.Indicator: lambda low, term, scope, i, j: low.indicator(term.condition, scope),
    }
)


@lowers(t.Mul)
def _mul(low: Lowering, term: t.Mul, scope: Scope, i: Poly, j: Poly) -> Poly:
    if term.left.is_scalar or term.right.is_scalar or term.left.shape[1] == t.ONE:
        return low.entry(term.left, scope, i, j) * low.entry(term.right, scope, i, j)
    size = low.shape(term.left, scope)[1]
    pieces = low.over(size, lambda k: (low.entry(term.left, scope, i, k), low.entry(term.right, scope, k, j)))
    if low.guard is None:
        low.pairings += [(variables, *pair) for variables, pair in pieces if variables]
    result = total([summation(variables, left * right) for variables, (left, right) in pieces])
    return (
        low.square(result, *(left for _, (left, _) in pieces))
        if all(a == b and a.real for _, (a, b) in pieces)
        else result
    )


@lowers(t.Div)
def _div(low: Lowering, term: t.Div, scope: Scope, i: Poly, j: Poly) -> Poly:
    below = low.entry(term.denominator, scope, i, j)
    low.require(below, "!=")
    return divide(low.entry(term.numerator, scope, i, j), below)


def _real(term: t.Term, value: Poly, scope: Scope) -> bool:
    """Whether real functions may be applied to the value."""
    return not (term.complex_valued or scope.complex) or evident(value, ">")


@lowers(t.Pow)
def _pow(low: Lowering, term: t.Pow, scope: Scope, i: Poly, j: Poly) -> Poly:
    exponent = low.scalar(term.exponent, scope)
    if term.base == t.E:
        return exp(exponent)
    if not term.is_scalar and term.is_square:
        return power_of_matrix(low, term.base, exponent, scope, i, j)
    base, number = low.entry(term.base, scope, i, j), exponent.number
    if not isinstance(number, int) and not _real(term, base, scope):
        low.require(base, "!=", certain=False)
        return atom("complex", base, exponent, data="power")
    if number is None:
        if not (evident(exponent, ">=") and (exponent.integer or evident(base, ">="))):
            low.require(base, "!=" if exponent.integer else ">", certain=False)
    elif number < 0 or number.denominator != 1:
        low.require(base, "!=" if number.denominator == 1 else ">" if number < 0 else ">=")
    result = general_power(base, exponent)
    if number is None and low.guard is None and not low.total and not low.indebted:
        low.powers.append(result)
    return low.square(result, base) if number is not None and number % 2 == 0 and _real(term, base, scope) else result


@lowers(t.Apply)
def _apply(low: Lowering, term: t.Apply, scope: Scope, i: Poly, j: Poly) -> Poly:
    name, values = term.function, [low.entry(each, scope, i, j) for each in term.arguments]
    if name not in ENTIRE and not all(_real(term, value, scope) for value in values):
        low.require(values[0] if name in ("log", "sqrt") else ZERO, "!=", certain=False)
        return atom("complex", *values, data=name)
    if name in ("log", "arsinh", "artanh"):
        low.taken_apart(values[0], "log")
    if name in DOMAINS:
        low.require(*DOMAINS[name](values[0]))
    if name in ENOUGH:
        low.require(values[0] + ENOUGH[name], ">", certain=False)
    return FUNCTIONS[name](*values)


@lowers(t.Cases)
def _cases(low: Lowering, term: t.Cases, scope: Scope, i: Poly, j: Poly) -> Poly:
    result, remaining = ZERO, ONE
    for condition, value in (*term.branches, (t.And(()), term.otherwise)):
        chosen = remaining and low.perhaps(remaining, lambda claim=condition: low.indicator(claim, scope)) * remaining  # type: ignore[misc]
        if value is None:
            low.require(-chosen, ">=")
        elif chosen:
            result += chosen * low.perhaps(chosen, lambda part=value: low.entry(part, scope, i, j))  # type: ignore[misc]
        remaining -= chosen
    return result

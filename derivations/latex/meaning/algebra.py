"""Sums, products and powers of terms, as authors mean them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import takewhile

from derivations.latex.errors import Unreadable
from derivations.latex.meaning.attempt import Again, Attempt, Factor
from derivations.terms import (
    ONE,
    PI,
    ZERO,
    Add,
    Apply,
    Blocks,
    Div,
    E,
    Entry,
    Filled,
    Hadamard,
    Identity,
    Kronecker,
    MatrixExp,
    Mul,
    Name,
    Neg,
    Number,
    Pow,
    Shape,
    ShapeError,
    Tabulate,
    Term,
    Trace,
    Transpose,
    Use,
    same_shape,
    unwritten,
)

JUXTAPOSED = ("", r"\,")
HALF = Number(Fraction(1, 2))


def is_column(item: Term) -> bool:
    return item.shape[1] == ONE and not item.is_scalar


def is_matrix(item: Term) -> bool:
    return not item.is_scalar and not item.is_vector


def length(vector: Term) -> Term:
    return vector.shape[vector.shape[0] == ONE]


def counter(latex: str) -> Use:
    """An index for a binder that gives it its range."""
    return Use(Name(latex, field="integer"))


def tabulated(shape: Shape, row: Use, column: Use, body: Term) -> Term:
    return Tabulate(row.name, column.name, *shape, body)


def transposed(array: Term) -> Term:
    """The transpose, which undoes the one that makes a list of entries a row."""
    return array.operand if isinstance(array, Transpose) and isinstance(array.operand, Tabulate) else Transpose(array)


def entry(array: Term, row: Term, column: Term) -> Term:
    """An entry, of which a scalar has the same everywhere."""
    return array if array.is_scalar else Entry(array, row, column)


def _partition(array: Term, axis: int) -> list[Term]:
    """The sizes of its blocks, down or across."""
    match array := unwritten(array):
        case Blocks(rows):
            return [block.shape[axis] for block in (rows[0] if axis else (row[0] for row in rows))]
        case Transpose(inner):
            return _partition(inner, 1 - axis)
        case Neg(inner) | Pow(inner) | Add((inner, *_)):
            return _partition(inner, axis)
        case Mul(left, right):
            return _partition(right if left.is_scalar or (axis and not right.is_scalar) else left, axis)
    return [array.shape[axis]]


def _line_up(attempt: Attempt, first: list[Term], second: list[Term]) -> None:
    """Sizes that are yet to be found follow from those of the blocks that they meet, one by one."""
    if len(first) == len(second) > 1 and attempt.unify(list(zip(first, second, strict=True))):
        raise Again


def fitted(attempt: Attempt, terms: Sequence[Term], *, spread: bool) -> list[Term]:
    """Terms that must share a shape, which 0, 1 and I take. With `spread`, a scalar fills a vector."""
    if all(item.shape == terms[0].shape for item in terms):
        return list(terms)
    for item, axis in ((item, axis) for item in terms[1:] for axis in (0, 1) if item.shape != terms[0].shape):
        _line_up(attempt, _partition(item, axis), _partition(terms[0], axis))
    shape = min((item for item in terms if not item.is_scalar), key=lambda item: _adapts(attempt, item)).shape
    return [item if item.shape == shape else _fit(attempt, item, shape, spread) for item in terms]


def _adapts(attempt: Attempt, item: Term) -> bool:
    item = item.operand if isinstance(item, Neg) else item
    return item == ZERO or (isinstance(item, Filled | Identity) and attempt.is_hole(item.shape[0]))


def _fit(attempt: Attempt, item: Term, shape: Shape, spread: bool) -> Term:
    adapts = _adapts(attempt, item)
    if isinstance(item, Neg) and adapts:
        return Neg(_fit(attempt, item.operand, shape, spread))
    if adapts and (shape[0] == shape[1] or not isinstance(item, Identity)):
        attempt.unify([] if item == ZERO else [(item.shape[0], shape[0])])
        value = item.value if isinstance(item, Filled) else item
        return Identity(shape[0]) if isinstance(item, Identity) else Filled(value, *shape)
    oblong = shape[0] != shape[1] and (ONE in shape or isinstance(item, Number))
    return Filled(item, *shape) if spread and item.is_scalar and oblong else item


def added(attempt: Attempt, terms: Sequence[Term]) -> Term:
    terms = fitted(attempt, terms, spread=True)
    if ONE in terms and any(is_matrix(item) and item.is_square for item in terms):
        raise Unreadable("1 is added to a square matrix: write I for the identity, or \\mathbf{1}\\mathbf{1}^\\top")
    return Add(tuple(terms)) if len(terms) > 1 else terms[0]


def inner_product(left: Term, right: Term) -> Term:
    same_shape("take the inner product of", left.shape, right.shape)
    if left.complex_valued or right.complex_valued:
        raise Unreadable("an inner product of complex terms may conjugate either one; write it out")
    if left.shape[1] == ONE:
        return Mul(Transpose(left), right)
    return Mul(left, Transpose(right)) if left.is_vector else Trace(Mul(Transpose(left), right))


def divided(numerator: Term, denominator: Term) -> Term:
    if is_matrix(denominator) and denominator.is_square:
        raise Unreadable("division by a square matrix may mean its inverse or its entries; write A^{-1} or \\oslash")
    return Div(numerator, denominator)


def exponential(exponent: Term) -> Term:
    return MatrixExp(exponent) if is_matrix(exponent) and exponent.is_square else Apply("exp", (exponent,))


def power(base: Term, exponent: Term) -> Term:
    return exponential(exponent) if base == E else Pow(base, exponent)


def entrywise_power(base: Term, exponent: Term) -> Term:
    if not is_matrix(base):
        return Pow(base, exponent)
    row, column = counter("r"), counter("c")
    return tabulated(base.shape, row, column, Pow(Entry(base, row, column), exponent))


def multiplied(attempt: Attempt, factors: Sequence[Factor]) -> Term:
    """The product of the factors. Juxtaposition binds tighter than any sign, and signs go from left to right."""
    if len(factors) == 1:
        return factors[0].term
    runs = _runs(attempt, _without_slashes(attempt, factors))
    result, dotted = _juxtaposed(attempt, runs[0][1]), False
    for operator, terms in runs[1:]:
        right = _juxtaposed(attempt, terms)
        if dotted and operator in _ENTRYWISE:
            raise Unreadable(f"a dot product before {operator} is ambiguous; add brackets")
        dotted = operator == r"\cdot" and is_column(result) and is_column(right)
        result = _ENTRYWISE[operator](result, right) if operator in _ENTRYWISE else _times(result, operator, right)
    return result


_ENTRYWISE: dict[str, Callable[[Term, Term], Term]] = {
    r"\odot": Hadamard,
    r"\circ": Hadamard,
    r"\oslash": Div,
    r"\otimes": Kronecker,
}


def _times(left: Term, operator: str, right: Term) -> Term:
    if left.is_scalar or right.is_scalar:
        return Mul(left, right)
    if operator == "*" or (operator == r"\times" and is_column(left) and is_column(right)):
        raise Unreadable(f"{operator} between these arrays has several meanings; write \\cdot or \\odot")
    if operator == r"\cdot" and left.is_vector and right.is_vector and is_column(left) == is_column(right):
        return inner_product(left, right)
    if operator == r"\cdot" and is_column(left) and is_matrix(right):
        return Mul(Transpose(right), left)
    return Mul(left, right)


def _without_slashes(attempt: Attempt, factors: Sequence[Factor]) -> list[Factor]:
    """A slash divides the factors side by side before it by the scalars side by side after it."""
    result, rest = [factors[0]], list(factors[1:])
    while rest:
        factor = rest.pop(0)
        if factor.operator == r"\circ" and result[-1].kind == "bare" and result[-1].term.is_scalar:
            raise Unreadable("write a composition of functions with its argument, as in f(g(x))")
        if factor.operator != "/":
            result.append(factor)
            continue
        count = _divisors(attempt, result[-1].term, factor.term, rest)
        denominator, rest = _juxtaposed(attempt, [item.term for item in (factor, *rest[:count])]), rest[count:]
        start = max(n for n, item in enumerate(result) if not n or item.operator not in JUXTAPOSED)
        start = len(result) - 1 if result[start].operator == r"\cdot" and denominator.is_scalar else start
        above = _juxtaposed(attempt, [item.term for item in result[start:]])
        result[start:] = [Factor(result[start].operator, divided(above, denominator))]
    return result


def _divisors(attempt: Attempt, above: Term, below: Term, rest: Sequence[Factor]) -> int:
    """How many more factors are under a slash: x/2y is usually x/(2y), but 1/2 y and x/2 log y are not."""
    beside = list(takewhile(lambda item: item.operator in JUXTAPOSED, rest))
    if below.is_vector and not is_column(below):  # as in a / x^T A x
        return next((n for n, item in enumerate(beside, 1) if is_column(item.term)), 0)
    run = list(takewhile(lambda item: item.term.is_scalar and item.kind != "big", beside))
    if not run:
        return 0
    coefficient = isinstance(above, Number) and isinstance(below, Number) and run[0].term != PI
    usual = not run[0].operator and run[0].kind in ("plain", "bracket") and not coefficient
    if usual == attempt.alternatively(f"a/bc is read as {'(a/b)c' if usual else 'a/(bc)'}"):
        return 0
    return 1 + len(list(takewhile(lambda item: not item.operator, run[1:])))


def _runs(attempt: Attempt, factors: Sequence[Factor]) -> list[tuple[str, list[Term]]]:
    """The factors between signs. In `a . b c . d` a run also ends at the column that completes a dot product."""
    runs: list[tuple[str, list[Term]]] = []
    for factor in factors:
        if not runs or factor.operator not in JUXTAPOSED:
            runs.append((factor.operator, [factor.term]))
        elif runs[-1][0] == r"\cdot" and is_column(factor.term) and is_column(_juxtaposed(attempt, runs[-1][1])):
            runs.append(("", [factor.term]))
        else:
            runs[-1][1].append(factor.term)
    return runs


def _juxtaposed(attempt: Attempt, terms: Sequence[Term]) -> Term:
    """From left to right, except that in A x^T y the inner product is a scalar."""
    result, position = terms[0], 1
    while position < len(terms):
        if "implicit-dot" in attempt.scope.notations and is_column(result) and terms[position].shape[0] != ONE:
            result = Transpose(result)
        try:
            result, position = Mul(result, terms[position]), position + 1
        except ShapeError as error:
            _line_up(attempt, _partition(result, 1), _partition(terms[position], 0))
            inner, position = terms[position], position + 1
            while inner.shape[0] == ONE and not inner.is_scalar and position < len(terms):
                inner, position = Mul(inner, terms[position]), position + 1
            if not inner.is_scalar or attempt.holes_in(*sum(error.clashes, ())):
                raise
            result = Mul(result, inner)
    return result

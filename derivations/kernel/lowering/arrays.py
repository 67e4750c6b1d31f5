"""The normal forms of entries, blocks, Kronecker products, traces and norms. Trusted."""

from derivations import terms as t
from derivations.kernel.forms.poly import (
    ONE,
    Poly,
    Stuck,
    atom,
    constant,
    total,
)
from derivations.kernel.forms.scalars import (
    HALF,
    absolute,
    conjugate,
    delta,
    divide,
    index,
    power,
)
from derivations.kernel.forms.signs import evident, inhabited
from derivations.kernel.forms.sums import span, summation
from derivations.kernel.lowering.spectra import nuclear_norm
from derivations.kernel.lowering.state import Lowering, Scope, Split, lowers


@lowers(t.Entry)
def _entry(low: Lowering, term: t.Entry, scope: Scope, i: Poly, j: Poly) -> Poly:
    place = low.scalar(term.row, scope), low.scalar(term.column, scope)
    for value, size in zip(place, low.shape(term.array, scope), strict=True):
        low.require_within(value, ONE, size)
        if not value.integer:
            raise Stuck("an index that may not be an integer")
    return low.entry(term.array, scope, *place)


@lowers(t.Tabulate)
def _tabulate(low: Lowering, term: t.Tabulate, scope: Scope, i: Poly, j: Poly) -> Poly:
    return low.scalar(term.body, scope.ranging(term.row, i).ranging(term.column, j))


@lowers(t.Diag)
def _diag(low: Lowering, term: t.Diag, scope: Scope, i: Poly, j: Poly) -> Poly:
    return low.entry(term.operand, scope, i, i) * (delta(i - j) if term.operand.is_vector else ONE)


def _locate(place: Poly, sizes: list[Poly]) -> tuple[int, Poly]:
    """The block that an index falls in, and the index within it."""
    for number, size in enumerate(sizes[:-1]):
        if evident(size - place, ">="):
            return number, place
        if not evident(place - size, ">"):
            for item in place.atoms:
                if (variable := item.poly.symbol) and variable.span and place.terms.get(((item, 1),)) == 1:
                    cut = size - place + item.poly
                    first, second = index(cut), index(span(variable)[1] - cut)
                    if inhabited(first) and inhabited(second):
                        raise Split(variable, ([first], first.poly), ([second], cut + second.poly))
            raise Stuck("an entry of a block matrix at an unknown place")
        place -= size
    return len(sizes) - 1, place


@lowers(t.Blocks)
def _blocks(low: Lowering, term: t.Blocks, scope: Scope, i: Poly, j: Poly) -> Poly:
    def choices(place: Poly, sizes: list[Poly]) -> list[tuple[Poly, int, Poly]]:
        if place.number is None and all(size == ONE for size in sizes):
            return [(delta(place - number - 1), number, ONE) for number in range(len(sizes))]
        return [(ONE, *_locate(place, sizes))]

    rows = choices(i, [low.shape(row[0], scope)[0] for row in term.rows])
    columns = choices(j, [low.shape(block, scope)[1] for block in term.rows[0]])
    return total([a * b * low.entry(term.rows[m][n], scope, i, j) for a, m, i in rows for b, n, j in columns])


def _digits(place: Poly, outer: Poly, inner: Poly) -> tuple[Poly, Poly]:
    """(a, b) such that the index is (a - 1) inner + b, with b from 1 to `inner`."""
    if ONE in (outer, inner):
        return (ONE, place) if outer == ONE else (place, ONE)
    if isinstance(place.number, int) and isinstance(inner.number, int):
        return constant((place.number - 1) // inner.number + 1), constant((place.number - 1) % inner.number + 1)
    last = [v for item in place.atoms if (v := item.poly.symbol) and v.span and place.terms.get(((item, 1),)) == 1]
    for variable in last:
        lower, upper = span(variable)
        count, before = divide(upper, inner), divide(place - variable.poly, inner)
        if lower == ONE and count.integer and before.integer:
            if count == ONE:
                return before + 1, variable.poly
            major, minor = index(count), index(inner)
            raise Split(variable, ([major, minor], (major.poly - 1) * inner + minor.poly))
    raise Stuck("an entry of a Kronecker product at an unknown place")


@lowers(t.Kronecker)
def _kronecker(low: Lowering, term: t.Kronecker, scope: Scope, i: Poly, j: Poly) -> Poly:
    (a, b), (c, d) = map(_digits, (i, j), low.shape(term.left, scope), low.shape(term.right, scope))
    return low.entry(term.left, scope, a, c) * low.entry(term.right, scope, b, d)


@lowers(t.Vec)
def _vec(low: Lowering, term: t.Vec, scope: Scope, i: Poly, j: Poly) -> Poly:
    column, row = _digits(i, *reversed(low.shape(term.operand, scope)))
    return low.entry(term.operand, scope, row, column)


@lowers(t.Norm)
def _norm(low: Lowering, term: t.Norm, scope: Scope, i: Poly, j: Poly) -> Poly:
    operand = term.operand
    if term.order == "nuclear":
        return nuclear_norm(low, operand, scope)
    if term.order == "spectral" and not operand.is_vector:
        if operand.complex_valued or scope.complex:
            return atom("norm", low.array(operand, scope))
        return low.scalar(t.SingularValue(operand, t.ONE), scope)
    pieces = low.everywhere(operand, scope, low.entries(operand, scope))
    if term.order == "1":
        return total([summation(variables, absolute(value)) for variables, value in pieces])
    if term.order == "max":
        return atom("norm", low.array(operand, scope), data="max")
    squares = total([summation(variables, value * conjugate(value)) for variables, value in pieces])
    if len(pieces) == 1 and low.guard is None and pieces[0][0]:
        low.pairings.append((pieces[0][0], pieces[0][1], pieces[0][1]))
    return power(low.square(squares, *(value for _, value in pieces)), HALF)


@lowers(t.Trace)
def _trace(low: Lowering, term: t.Trace, scope: Scope, i: Poly, j: Poly) -> Poly:
    pieces = low.over(low.shape(term.operand, scope)[0], lambda k: low.entry(term.operand, scope, k, k))
    return total([summation(*piece) for piece in pieces])

"""A matrix of scalars with dots both across and down, as one formula for its entries.

Each cell has a place, counted from the start or from the unknown end. The cells are sorted into regions: the whole
matrix, the diagonal and the rest, two triangles, or bands. In each region they must differ only in integers, each a
linear function of the place. The first sorting that leaves one such formula for each region is the reading.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product, takewhile
from typing import NamedTuple, TypeAlias

from derivations.latex.meaning.algebra import counter, tabulated
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.ellipses import integers_of, with_integers
from derivations.latex.meaning.sizes import expanded, gap, shifted
from derivations.latex.parse import parse
from derivations.latex.syntax import Grid
from derivations.latex.tokens import Tokens, texts
from derivations.terms import (
    ONE,
    ZERO,
    Cases,
    Claim,
    Diag,
    Entry,
    Filled,
    Hypothesis,
    Identity,
    Node,
    Number,
    Shape,
    Term,
    Use,
    walk,
)
from derivations.terms.build import equal
from derivations.terms.sizes import difference

Formula: TypeAlias = Callable[[Term, Term], Term]  # an entry, from its row and its column
DOTS = (r"\dots",)
MAX_CELLS = 64
SLOPES = (0, 1, -1, 2, -2)


class Cell(NamedTuple):
    row: Term
    column: Term
    value: Term


class Layout(NamedTuple):
    """The cells that are written, at places that count from 1 at the start, or down from 0 at the end."""

    cells: list[tuple[int, int, Term]]
    square: bool

    def at(self, shape: Shape) -> list[Cell]:
        def place(number: int, size: Term) -> Term:
            return shifted(ZERO if number > 0 else size, number)

        return [Cell(place(row, shape[0]), place(column, shape[1]), value) for row, column, value in self.cells]


def patterned(attempt: Attempt, node: Grid) -> Term | None:
    """Nothing, unless it has such dots and a pattern."""
    height, width = len(node.rows), max(map(len, node.rows))
    if min(height, width) < 3 or height * width > MAX_CELLS or DOTS[0] not in texts(sum(sum(node.rows, ()), ())):
        return None
    cells = [[*row, *[()] * (width - len(row))] for row in node.rows]
    found = _of_layout(attempt, node, layout) if (layout := _layout(attempt, cells)) else None
    return _staircase(attempt, node, cells) if found is None else found


def _of_layout(attempt: Attempt, node: Grid, layout: Layout) -> Term | None:
    if all(value == ZERO for *_, value in layout.cells):
        return Filled(ZERO, attempt.hole((node, 0)), attempt.hole((node, 1)))
    heights, widths = ([*_sizes(layout, axis)] for axis in (0, 1))
    for shape in product([attempt.hole((node, 0)), *heights], [attempt.hole((node, 1)), *widths]):
        if formula := _fitted(layout.at(shape)):
            return _table(shape, formula)
    sizes = list(dict.fromkeys([attempt.hole((node, 0)), *heights, *widths])) * layout.square
    for rule, size in ((rule, size) for rule in SORTINGS for size in sizes):
        if (value := rule(layout.at((size, size)), (size, size))) is not None:
            return _with_room(attempt, value)
    return None


def _with_room(attempt: Attempt, matrix: Term) -> Term:
    """At size 1 its regions would not all be there."""
    if matrix.shape[1].free:
        attempt.hypotheses.append(Hypothesis("a matrix with dots has two columns or more", matrix.shape[1] >= 2))
    return matrix


def _gaps(lines: Iterable[Sequence[Tokens]]) -> list[int]:
    said = ({texts(cell) for cell in line} for line in lines)
    return [n for n, line in enumerate(said) if DOTS in line and line <= {DOTS, ()}]


def _is_one_gap(gaps: Sequence[int], count: int) -> bool:
    return bool(gaps) and gaps[-1] - gaps[0] < len(gaps) and gaps[0] > 0 and gaps[-1] < count - 1


def _value(attempt: Attempt, cell: Tokens) -> Term:
    attempt.dotted = True
    return attempt.term(parse(cell)) if cell else ZERO


def _layout(attempt: Attempt, cells: Sequence[Sequence[Tokens]]) -> Layout | None:
    """Where dots fill a row and a column, or else cross the diagonal."""
    height, width, rows, columns = len(cells), len(cells[0]), _gaps(cells), _gaps(zip(*cells, strict=True))
    if not (rows and columns):
        rows = columns = [n for n in range(height) if height == width and texts(cells[n][n]) == DOTS]
    if not (_is_one_gap(rows, height) and _is_one_gap(columns, width)):
        return None
    found = []
    for r, c in product(range(height), range(width)):
        if texts(cells[r][c]) != DOTS and (cells[r][c] or not (r in rows or c in columns)):
            if r in rows and c in columns:
                return None
            late_row, late_column = r > rows[-1], c > columns[-1]
            row = r + 1 - height * (late_column if r in rows else late_row)
            column = c + 1 - width * (late_row if c in columns else late_column)
            found.append((row, column, _value(attempt, cells[r][c])))
    return Layout(found, rows == columns and height == width) if all(v.is_scalar for *_, v in found) else None


def _staircase(attempt: Attempt, node: Grid, cells: Sequence[Sequence[Tokens]]) -> Term | None:
    """Bands between two corners of zeros, in a matrix that may have one more column than it has rows."""
    height, width, rows = len(cells), len(cells[0]), _gaps(cells)
    corners = {texts(cells[0][-1]), texts(cells[-1][0])}
    if not _is_one_gap(rows, height) or width - height not in (0, 1) or not corners <= {(), ("0",)}:
        return None
    found = [
        (r + 1 - height * (r > rows[-1]), c + 1 - width * (r > rows[-1]), _value(attempt, cells[r][c]))
        for r, c in product(range(height), range(width))
        if r not in rows and texts(cells[r][c]) != DOTS
    ]
    across = any(not cell or texts(cell) == DOTS for r, row in enumerate(cells) for cell in row if r not in rows)
    if not across or not all(value.is_scalar for *_, value in found):
        return None
    layout = Layout(found, height == width)
    for size in dict.fromkeys([attempt.hole((node, 0)), *_sizes(layout, 0)]):
        shape = shifted(size, height - width), size
        if (value := _by_bands(layout.at(shape), shape)) is not None:
            return _with_room(attempt, value)
    return None


def _indices(node: Node) -> tuple[Term, ...]:
    return node.indices if isinstance(node, Use) else (node.row, node.column) if isinstance(node, Entry) else ()


def _sizes(layout: Layout, axis: int) -> Iterator[Term]:
    """The sizes that the last line suggests: those near its integers with names in them, or near its indices."""
    written = len({cell[axis] for cell in layout.cells})
    found: dict[Term, None] = {}
    for value in (cell[2] for cell in layout.cells if cell[axis] == 0):
        indices = [i for x in walk(value) for i in _indices(x)]
        for integer in integers_of(value, value) or ():
            if integer.free or integer in indices:
                names = [name.use for name in integer.free]
                found |= dict.fromkeys([*(shifted(expanded(integer), by) for by in (0, 1, -1, 2)), *names])
    return (size for size in list(found)[:12] if not isinstance(size, Number) or size.value >= written)


def _fitted(cells: Sequence[Cell], line: bool = False) -> Formula | None:
    """The one formula that gives all the cells. Those on a `line` move with their row alone."""
    for model, integers in _models(tuple(cell.value for cell in cells)):
        rules = list(takewhile(bool, (_linear(cells, values, line) for values in integers)))
        if len(rules) == len(integers):
            return lambda i, j: with_integers(model, (rule(i, j) for rule in rules if rule))
    return None


@lru_cache(maxsize=64)
def _models(values: tuple[Term, ...]) -> list[tuple[Term, list[tuple[Term, ...]]]]:
    """The longest values whose form all have, each with what its integers are in all. No size changes these."""
    found = []
    for model in sorted(dict.fromkeys(values), key=lambda value: -len(set(walk(value))))[:3]:
        rows = [row for value in values if (row := integers_of(value, model)) is not None]
        if len(rows) == len(values):
            found.append((model, list(zip(*rows, strict=True))))
    return found


def _linear(cells: Sequence[Cell], values: Sequence[Term], line: bool) -> Formula | None:
    """An integer as a + b row + c column. One that is the same in every cell is constant."""
    if len(set(values)) == 1:
        return lambda i, j: values[0]
    first = expanded(values[0])
    row, column, _ = cells[0]
    slopes = list(product(SLOPES, (0,) if line else SLOPES))
    for cell, value in list(zip(cells, values, strict=True))[:0:-1]:
        moves = difference(expanded(value), first), difference(cell.row, row), difference(cell.column, column)
        for monomial in {*moves[0], *moves[1], *moves[2]}:
            change, rows, columns = [each.get(monomial, 0) for each in moves]
            slopes = [(down, across) for down, across in slopes if down * rows + across * columns == change]
        if not slopes:
            return None
    (down, across), *others = slopes
    return None if others else lambda i, j: expanded(values[0] + down * (i - row) + across * (j - column))


def _region(cells: Sequence[Cell], line: bool = False) -> Formula | None:
    """A lone cell, or one and its mirror image, shows no rule, unless it has no subscript that might move."""
    alone = len({(frozenset((cell.row, cell.column)), cell.value) for cell in cells}) == 1
    parts = walk(cells[0].value) if alone else ()
    if any(_indices(part) or (isinstance(part, Use) and "_" in part.name.latex) for part in parts):
        return None
    return _fitted(cells, line) if cells else None


def _table(shape: Shape, formula: Formula) -> Term:
    row, column = counter("r"), counter("c")
    body = formula(row, column)
    return tabulated(shape, row, column, body) if {row.name, column.name} & body.free.keys() else Filled(body, *shape)


def _offset(cell: Cell) -> float:
    """How far to the right of the diagonal it is: infinitely, if that depends on the size."""
    known = gap(cell.column, cell.row)
    return float(known) if known is not None else float("inf" if cell.column.free else "-inf")


def _by_distance(cells: Sequence[Cell], shape: Shape) -> Term | None:
    """A symmetric matrix, one triangle of which has a formula."""
    upper = [cell if _offset(cell) >= 0 else Cell(cell.column, cell.row, cell.value) for cell in cells]
    if not (formula := _fitted(upper)):
        return None
    return _table(shape, lambda i, j: Cases(((i <= j, formula(i, j)),), formula(j, i)))


def _by_diagonal(cells: Sequence[Cell], shape: Shape) -> Term | None:
    """One formula on the diagonal and another off it, as a sum that the lemmas on determinants can take apart."""
    on, off = _region([x for x in cells if not _offset(x)], True), _region([x for x in cells if _offset(x)])
    if not (on and off):
        return None
    rest, size = _table(shape, off), shape[0]
    if not isinstance(rest, Filled):
        return _table(shape, lambda i, j: Cases(((equal(i, j), on(i, j)),), off(i, j)))
    column = _table((size, ONE), lambda i, _: on(i, i) if rest.value == ZERO else on(i, i) - rest.value)
    diagonal: Term = Diag(column)
    if isinstance(column, Filled):
        diagonal = Identity(size) if column.value == ONE else column.value * Identity(size)
    ones = Filled(ONE, size, ONE)
    return diagonal if rest.value == ZERO else diagonal + rest.value * ones * ones.T


def _by_bands(cells: Sequence[Cell], shape: Shape) -> Term | None:
    """Two triangles, or some diagonals between zeros. The main one may differ at its two ends."""
    row, column = counter("r"), counter("c")
    branches: list[tuple[Claim, Term]] = []
    diagonal = [cell for cell in cells if not _offset(cell)]
    if not (on := _region(diagonal, True)):
        if shape[0] != shape[1] or not diagonal[3:] or not (on := _region(diagonal[1:-1], True)):
            return None
        branches += [(equal(row + column, 2 * end.row), end.value) for end in (diagonal[0], diagonal[-1])]
    branches.append((equal(row, column), on(row, column)))
    for side in (1, -1):
        triangle = [cell for cell in cells if side * _offset(cell) > 0]
        if formula := _region(triangle):
            branches.append((side * (column - row) > 0, formula(row, column)))
            continue
        width = max((side * _offset(cell) for cell in triangle if cell.value != ZERO), default=0)
        for offset in range(side, side * int(min(width, MAX_CELLS)) + side, side):
            if not (formula := _region([cell for cell in triangle if _offset(cell) == offset], True)):
                return None
            branches.append((equal(column, row + offset), formula(row, column)))
    return tabulated(shape, row, column, Cases(tuple(each for each in branches if each[1] != ZERO), ZERO))


SORTINGS: tuple[Callable[[Sequence[Cell], Shape], Term | None], ...] = (_by_distance, _by_diagonal, _by_bands)

"""What a matrix means that is written out in cells: of scalars, of blocks, or with dots."""

from collections.abc import Sequence

from derivations.latex.errors import Unreadable
from derivations.latex.meaning.algebra import counter
from derivations.latex.meaning.attempt import Attempt, Padding
from derivations.latex.meaning.ellipses import listed, padded, spliced
from derivations.latex.meaning.patterns import patterned
from derivations.latex.parse import parse
from derivations.latex.syntax import Grid, Numeral, Syntax, base_text
from derivations.latex.tokens import Tokens, texts
from derivations.terms import ONE, ZERO, Blocks, Det, Filled, Neg, Term, Transpose
from derivations.terms.build import apply

KINDS = ("matrix", "pmatrix", "bmatrix", "Bmatrix", "vmatrix", "smallmatrix", "array")
_STACK = "two stacked numbers are a binomial coefficient"


def is_dots(cell: Syntax) -> bool:
    return base_text(cell) == r"\dots"


def written_out(attempt: Attempt, node: Grid) -> Term:
    if node.kind not in KINDS or not node.rows:
        raise Unreadable(f"the environment {node.kind} is not read here")
    if (coefficient := _binomial(attempt, node)) is not None:
        return coefficient
    value = patterned(attempt, node)
    if value is None:
        dotted = [r"\dots" in texts(sum(row, ())) for row in node.rows]
        if any(dotted) and not all(all(row) for row, dots in zip(node.rows, dotted, strict=True) if not dots):
            raise Unreadable("the entries around the dots have no evident pattern")
        rows = ([cell for cell in row if cell or not dots] for row, dots in zip(node.rows, dotted, strict=True))
        value = matrix(attempt, [[parse(cell) if cell else Numeral("0") for cell in row] for row in rows])
    return Det(value) if node.kind == "vmatrix" else value


def _binomial(attempt: Attempt, node: Grid) -> Term | None:
    """Two stacked scalars in round brackets, if this stack or another has the index of a sum below."""
    if node.kind != "pmatrix" or [len(row) for row in node.rows] != [1, 1] or not all(row[0] for row in node.rows):
        return None
    (above,), (below,) = node.rows
    counts = texts(above) != texts(below) and _counts(attempt, below)
    if not (attempt.alternatively(_STACK) if counts else _STACK in attempt.flipped):
        return None
    cells = attempt.term(parse(above)), attempt.term(parse(below))
    return apply("binomial", *cells) if all(cell.is_scalar for cell in cells) else None


def _counts(attempt: Attempt, cell: Tokens) -> bool:
    """Whether it is made of integers alone, and a big operator runs over one of them."""
    bound = {binding.name for binding in attempt.local if binding.name.latex in texts(cell)}
    return bool(bound) and all(name.field == "integer" for name in attempt.term(parse(cell)).free)


def matrix(attempt: Attempt, cells: Sequence[Sequence[Syntax]]) -> Term:
    """A matrix, in which dots may stand for rows or columns."""
    if not any(is_dots(cell) for row in cells for cell in row):
        return _blocks(attempt, cells)
    across, attempt.dotted = counter("j"), True
    gaps = [n for n, row in enumerate(cells) if all(map(is_dots, row))]

    def line(row: Sequence[Syntax]) -> Term:
        dots = [n for n, cell in enumerate(row) if is_dots(cell)]
        if not dots:
            return attempt.term(row[0]) if len(row) == 1 else matrix(attempt, [row])
        parts = [[attempt.term(cell) for cell in part] for part in (row[: dots[0]], row[dots[-1] + 1 :])]
        before, after = ([item if item.is_scalar else Transpose(item) for item in part] for part in parts)
        if not gaps and (column := padded(attempt, before, after, tuple(row))) is not None:
            return Transpose(column)
        pieces = [piece if piece.is_scalar else Transpose(piece) for piece in spliced(before, after, across)]
        return Blocks((tuple(pieces),)) if pieces[1:] else pieces[0]

    if not gaps:
        return line(cells[0]) if len(cells) == 1 else Blocks(tuple((line(row),) for row in cells))
    written = cells[: gaps[0]], cells[gaps[-1] + 1 :]
    if gaps[-1] - gaps[0] >= len(gaps):
        raise Unreadable("a matrix has dots in two places")
    before, after = ([line(row) for row in part] for part in written)
    if (column := padded(attempt, before, after, tuple(map(tuple, cells)))) is not None:
        return column
    if len(cells[0]) > 1:
        return listed(before, after, counter("i"))
    pieces = spliced(before, after, counter("i"))
    return Blocks(tuple((piece,) for piece in pieces)) if pieces[1:] else pieces[0]


def _blocks(attempt: Attempt, cells: Sequence[Sequence[Syntax]]) -> Term:
    """A matrix of blocks, in which 0 takes the height of its row and the width of its column."""
    rows = [[attempt.term(cell) for cell in row] for row in cells]
    if len({len(row) for row in rows}) != 1:
        raise Unreadable("the rows of a matrix differ in length")

    def is_blank(block: Term) -> bool:
        if isinstance(block, Transpose | Neg):
            return is_blank(block.operand)
        return block == ZERO or (isinstance(block, Filled) and block.value == ZERO)

    def extent(line: Sequence[Term], axis: int, number: int) -> Term:
        if sizes := [block.shape[axis] for block in line if not is_blank(block) or ONE not in block.shape]:
            return min(sizes, key=attempt.is_hole)
        arrays = any(block.shape[axis] != ONE and not is_blank(block) for row in rows for block in row)
        return attempt.hole(Padding((*map(tuple, cells), axis, number))) if arrays else ONE

    heights = [extent(row, 0, n) for n, row in enumerate(rows)]
    widths = [extent(line, 1, n) for n, line in enumerate(zip(*rows, strict=True))]
    for row, height in zip(rows, heights, strict=True):
        for column, width in enumerate(widths):
            if is_blank(row[column]):
                row[column] = ZERO if height == width == ONE else Filled(ZERO, height, width)
    return Blocks(tuple(map(tuple, rows)))

"""What brackets, bars, matrices and lists of cases mean."""

from collections.abc import Sequence

from derivations.latex.errors import Unreadable
from derivations.latex.heads import key
from derivations.latex.meaning.algebra import counter, fitted, inner_product, is_column, is_matrix, length
from derivations.latex.meaning.analysis import evaluated
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.chance.statistics import mean
from derivations.latex.meaning.conditions import indicator
from derivations.latex.meaning.ellipses import listed, padded
from derivations.latex.meaning.names import lookup
from derivations.latex.meaning.scripts import decorated
from derivations.latex.parse import parse
from derivations.latex.syntax import (
    Bracket,
    Chain,
    Evaluated,
    Grid,
    Listing,
    Numeral,
    Scripted,
    Syntax,
    base_text,
    descend,
    scripted,
)
from derivations.latex.tokens import Tokens, texts
from derivations.latex.typography import word
from derivations.terms import (
    ONE,
    SCALAR,
    ZERO,
    Blocks,
    Cases,
    Claim,
    Det,
    Diag,
    Filled,
    Identity,
    Norm,
    Reduce,
    Term,
    Transpose,
)
from derivations.terms.build import apply, sqrt

_CASE_WORDS = ("if", "for", "when", "otherwise", "else", "o.w", "elsewhere")


def bracketed(attempt: Attempt, node: Scripted) -> Term:
    bracket, sub = node.base, node.sub
    assert isinstance(bracket, Bracket)
    body = bracket.body
    if bracket.kind == "[" and sub and node.sup and _is_evaluation(attempt, node, body):
        return evaluated(attempt, Evaluated(body, sub, node.sup))
    if bracket.kind == r"\|" or (bracket.kind == "|" and sub):
        value, sub = _norm(attempt, attempt.term(body), sub), ()
    elif bracket.kind == "|":
        value = _modulus(attempt, attempt.term(body))
    elif bracket.kind == r"\langle" and isinstance(body, Listing) and len(body.parts) == 2:
        if sub and key(sub) not in ("F", "2"):
            raise Unreadable(f"the inner product labelled {key(sub)} is not known")
        value, sub = inner_product(*map(attempt.term, body.parts)), ()
    elif bracket.kind == r"\langle":
        value, sub = mean(attempt, sub, body), ()
    elif bracket.kind in (r"\lfloor", r"\lceil"):
        value = apply(bracket.kind[2:], attempt.term(body))
    elif isinstance(body, Chain) and bracket.kind == "[":
        value = indicator(attempt, body)
    elif isinstance(body, Listing) and bracket.kind in ("(", "[") and set(body.separators) in ({","}, {";"}):
        value = _tuple(attempt, node, bracket.kind, body)
    elif bracket.kind in ("(", "[", "{", r"\{"):
        value = attempt.term(body)
        if texts(sub) == ("+",):
            value, sub = apply("max", ZERO, value), ()
        elif texts(node.sup) == ("+",) and value.is_scalar and not sub:
            return apply("max", ZERO, value)
    else:
        raise Unreadable("an interval is not a value")
    return decorated(attempt, value, sub, node.sup, node.primes)


def _is_evaluation(attempt: Attempt, node: Scripted, body: Syntax) -> bool:
    """Whether [F]_a^b is a difference of two values, as it is after an integral, and not a power of an entry."""
    if texts(node.sub)[0] in ("i", "j", "k") or texts(node.sub) == ("+",):
        return False
    return attempt.memory.integrand is not None or not any(_is_array(attempt, part) for part in descend(body))


def _is_array(attempt: Attempt, node: Syntax) -> bool:
    if isinstance(node, Grid | Listing) or r"\mathbf" in base_text(node):
        return True
    found = lookup(attempt, scripted(node)) if base_text(node) else None
    return bool(found and found.binding.name.shape != SCALAR)


def _modulus(attempt: Attempt, value: Term) -> Term:
    if value.is_vector and not attempt.alternatively("bars around a vector act on each entry"):
        return Norm(value)
    return Det(value) if is_matrix(value) and value.is_square else apply("abs", value)


def _norm(attempt: Attempt, value: Term, sub: Tokens) -> Term:
    label = key(sub)
    if label in ("F", "Fro", "fro", "HS") or (label in ("", "2", r"\ell_2") and not is_matrix(value)):
        return Norm(value)
    if is_matrix(value):
        if not label:
            return Norm(value, "spectral" if attempt.alternatively("the norm of a matrix is the spectral one") else "2")
        if label not in ("2", "op"):
            raise Unreadable(f"the matrix norm {label} is not read")
        loose = bool(attempt.guesses) and attempt.alternatively("the 2-norm of a matrix is Frobenius's")
        return Norm(value, "2" if loose else "spectral")
    if label in ("1", r"\ell_1", r"\infty"):
        return Norm(value, "max" if label == r"\infty" else "1")
    if label == "0" or any(word(text) or r"\mathcal" in text for text in texts(sub)):
        raise Unreadable(f"the norm {label} is not read")
    weight = attempt.term(parse(sub))
    if not weight.is_scalar:
        return sqrt(Transpose(value) * weight * value)
    if value.is_scalar:
        return apply("abs", value)
    index = counter("k")
    return Reduce("sum", index.name, ONE, length(value), apply("abs", value[index]) ** weight) ** (ONE / weight)


def _is_dots(cell: Syntax) -> bool:
    return base_text(cell) == r"\dots"


def _matrix(attempt: Attempt, cells: Sequence[Sequence[Syntax]]) -> Term:
    """A matrix, in which dots may stand for rows or columns."""
    if not any(_is_dots(cell) for row in cells for cell in row):
        return _blocks(attempt, cells)
    across, attempt.dotted = counter("j"), True

    def line(row: Sequence[Syntax]) -> Term:
        dots = [n for n, cell in enumerate(row) if _is_dots(cell)]
        if not dots:
            return attempt.term(row[0]) if len(row) == 1 else _blocks(attempt, [row])
        parts = [[attempt.term(cell) for cell in part] for part in (row[: dots[0]], row[dots[0] + 1 :])]
        before, after = ([item if item.is_scalar else Transpose(item) for item in part] for part in parts)
        return Transpose(listed(before, after, across))

    flat = [cell for row in cells for cell in row]
    if len(flat) in (len(cells), len(cells[0])) and sum(map(_is_dots, flat)) == 1:
        cut = next(n for n, cell in enumerate(flat) if _is_dots(cell))
        before, after = ([attempt.term(cell) for cell in part] for part in (flat[:cut], flat[cut + 1 :]))
        if (column := padded(attempt, before, after, tuple(flat))) is not None:
            return column if len(cells) > 1 else Transpose(column)
    gaps = [n for n, row in enumerate(cells) if all(map(_is_dots, row))]
    if not gaps:
        return line(cells[0]) if len(cells) == 1 else Blocks(tuple((line(row),) for row in cells))
    return listed([line(row) for row in cells[: gaps[0]]], [line(row) for row in cells[gaps[0] + 1 :]], counter("i"))


def _tuple(attempt: Attempt, node: Scripted, kind: str, body: Listing) -> Term:
    """(a, b) is a column, and [a, b] is a row, as is (a, b) before a transpose."""
    row = body.separators[0] == "," and (kind == "[" or bool(node.sup))
    if body.separators[0] == "," and any(map(_is_dots, body.parts[1:])) and is_column(attempt.term(body.parts[0])):
        row = True  # the columns of a matrix
    elif body.separators[0] == "," and attempt.alternatively(f"a list of entries is a {'column' if row else 'row'}"):
        row = not row
    return _matrix(attempt, [body.parts] if row else [[part] for part in body.parts])


def _blocks(attempt: Attempt, cells: Sequence[Sequence[Syntax]]) -> Term:
    """A matrix of blocks, in which 0 takes the height of its row and the width of its column."""
    rows = [[attempt.term(cell) for cell in row] for row in cells]
    if len({len(row) for row in rows}) != 1:
        raise Unreadable("the rows of a matrix differ in length")

    def is_blank(block: Term) -> bool:
        return block == ZERO or (isinstance(block, Filled) and block.value == ZERO)

    def extent(line: list[Term], axis: int) -> Term:
        sizes = sorted((block.shape[axis] for block in line if not is_blank(block)), key=attempt.is_hole)
        return sizes[0] if sizes else ONE

    heights, widths = [extent(row, 0) for row in rows], [extent(list(line), 1) for line in zip(*rows, strict=True)]
    for row, height in zip(rows, heights, strict=True):
        for column, width in enumerate(widths):
            if is_blank(row[column]):
                row[column] = ZERO if height == width == ONE else Filled(ZERO, height, width)
    return Blocks(tuple(map(tuple, rows)))


def grid(attempt: Attempt, node: Grid) -> Term:
    if node.kind in ("cases", "dcases"):
        return _cases(attempt, node)
    if node.kind not in ("matrix", "pmatrix", "bmatrix", "Bmatrix", "vmatrix", "smallmatrix", "array") or not node.rows:
        raise Unreadable(f"the environment {node.kind} is not read here")
    value = _dotted_diagonal(attempt, node)
    if value is None:
        rows = ([cell for cell in row if cell] if r"\dots" in texts(sum(row, ())) else row for row in node.rows)
        value = _matrix(attempt, [[parse(cell) if cell else Numeral("0") for cell in row] for row in rows])
    return Det(value) if node.kind == "vmatrix" else value


def _dotted_diagonal(attempt: Attempt, node: Grid) -> Term | None:
    """A square matrix with dots on its diagonal, and only zeros, dots and blanks off it."""
    rows, count = node.rows, len(node.rows)
    if count < 3 or max(map(len, rows)) != count or any(len(row) <= n for n, row in enumerate(rows)):
        return None
    off = {texts(cell) for n, row in enumerate(rows) for cell in (*row[:n], *row[n + 1 :])}
    gaps = [n for n, row in enumerate(rows) if texts(row[n]) in ((), (r"\dots",))]
    if len(gaps) != 1 or r"\dots" not in texts(sum(rows[gaps[0]], ())) or not off <= {(), ("0",), (r"\dots",)}:
        return None
    if all(texts(row[n]) == ("0",) for n, row in enumerate(rows) if n not in gaps):
        return Filled(ZERO, attempt.hole((node, 0)), attempt.hole((node, 1)))
    attempt.dotted = True
    parts = range(gaps[0]), range(gaps[0] + 1, count)
    before, after = ([attempt.term(parse(rows[n][n])) for n in part] for part in parts)
    if not all(item.is_scalar for item in (*before, *after)):
        raise Unreadable("the blocks of a diagonal matrix with dots are not read")
    column = padded(attempt, before, after, node)
    if isinstance(column, Filled):
        return Identity(column.shape[0]) if column.value == ONE else column.value * Identity(column.shape[0])
    return Diag(listed(before, after, counter("i")) if column is None else column)


def _cases(attempt: Attempt, node: Grid) -> Term:
    values: list[Term] = []
    conditions: list[Claim] = []
    for row in node.rows:
        cut = next((n for n, token in enumerate(row[0]) if word(token.text).lower() in _CASE_WORDS), len(row[0]))
        cells = [cell for cell in map(_trimmed, (row[0][:cut], row[0][cut:], *row[1:])) if cell]
        if len(cells) != 2 or len(conditions) < len(values):
            raise Unreadable("each case needs a value and a condition, and only the last may be `otherwise`")
        values.append(attempt.term(parse(cells[0])))
        said = word(cells[1][0].text).lower().strip(" .,")
        if said not in _CASE_WORDS[3:] or len(cells[1]) > 1:
            conditions.append(attempt.claim(parse(cells[1][said in _CASE_WORDS[:3] :])))
    if not conditions:
        raise Unreadable("cases need a condition")
    values = fitted(attempt, values, spread=False)
    return Cases(tuple(zip(conditions, values, strict=False)), values[-1] if len(values) > len(conditions) else None)


def _trimmed(cell: Tokens) -> Tokens:
    cell = tuple(token for token in cell if token.text != r"\quad")
    return cell[:-1] if texts(cell[-1:]) in ((",",), (".",), (";",)) else cell

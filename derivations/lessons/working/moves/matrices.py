"""Norms, transposes, inverses and blocks, and arrays written out entry by entry."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, pairwise
from typing import TypeAlias

from derivations import terms as t
from derivations.lessons.working.algebra import (
    Product,
    added,
    chain,
    flipped,
    is_run,
    key,
    letters,
    lone,
    number_in,
    product,
    raised,
    summands,
    times,
)
from derivations.lessons.working.moves.arithmetic import terms_of
from derivations.lessons.working.rewriting import Change, Scene, new_indices, put
from derivations.printing import plain
from derivations.terms import ONE, Name, Term
from derivations.terms.build import delta, total

Run: TypeAlias = tuple[Term, ...]
Indices: TypeAlias = Iterator[Callable[[Term], t.Use]]


def in_runs(node: Term, change: Callable[[Run], Term | None]) -> Term | None:
    """A product with the first of its runs of arrays changed that can be."""
    own = product(node)
    if own.arrays and (new := change(own.arrays)) is not None:
        return times(own.scale, new)
    for base, power in own.scalars:
        if is_run(base) and (new := change(letters(base))) is not None:
            return times(own.without(base), raised(new, power))
    return None


def inner(left: Term, right: Term) -> Term:
    """The sum of the products of their entries."""
    if left.is_scalar or left.shape[1] == ONE:
        return times(left.T, right)
    return times(left, right.T) if left.shape[0] == ONE else t.Trace(times(left.T, right))


def _squared_norm(node: Term) -> tuple[Product, Term, int] | None:
    """The other factors, v and n, where one factor is the nth power of ‖v‖²."""
    own = product(node)
    for base, power in own.scalars:
        if isinstance(base, t.Norm) and base.order == "2" and power % 2 == 0 and not base.operand.complex_valued:
            return own.without(base), base.operand, int(power / 2)
    return None


def expand_norm(node: t.Pow, scene: Scene) -> Change | None:
    if not (found := _squared_norm(node)) or not 1 < len(parts := terms_of(found[1], scene)) <= 4:
        return None
    squares = [times(each.scale**2, t.Norm(chain(each.arrays)) ** 2 if each.arrays else ONE) for each in parts]
    crosses = [times(t.term(2), inner(a.term, b.term)) for a, b in combinations(parts, 2)]
    expanded = added([squares[0], *crosses, *squares[1:]], t.SCALAR)
    return Change(times(found[0], expanded ** found[2]), "expand the squared norm")


def norm_as_product(node: t.Pow, scene: Scene) -> Change | None:
    if not (found := _squared_norm(node)):
        return None
    rest, array, power = found
    reason = "a squared norm is " + ("an inner product" if ONE in array.shape else "a trace")
    return Change(times(rest, inner(array, array) ** power), reason)


def scale_norm(node: t.Norm, scene: Scene) -> Change | None:
    own = product(node.operand)
    if not own.arrays or (not own.scalars and abs(own.number) == 1):
        return None
    scale = Product(abs(own.number)) * (product(abs(Product(scalars=own.scalars).term)) if own.scalars else Product())
    return Change(times(scale, node.having(operand=chain(own.arrays))), "a norm scales")


def named_in(array: Term) -> Name | None:
    """The name of which this is a power or a transpose."""
    match array:
        case t.Transpose(operand) | t.Pow(operand):
            return named_in(operand)
    return array.name if isinstance(array, t.Use) else None


def straightened(run: Run, scene: Scene) -> Run:
    """Without the transposes of symmetric matrices."""
    symmetric = scene.facts.symmetric
    return tuple(x.operand if isinstance(x, t.Transpose) and named_in(x) in symmetric else x for x in run)


def symmetry(node: Term, scene: Scene) -> Change | None:
    """Drops the transpose of a symmetric matrix, and reads a scalar such as uᵀAv in one of its two directions."""
    used: list[Name] = []

    def change(run: Run) -> Term | None:
        used[:] = [name for name in map(named_in, run) if name in scene.facts.symmetric and name]
        ways = [run, flipped(run)] if chain(run).is_scalar else [run]
        best = min((chain(straightened(way, scene)) for way in ways), key=key)
        return best if used and key(best) != key(chain(run)) else None

    if not scene.facts.symmetric or (new := in_runs(node, change)) is None:
        return None
    return Change(new, f"{plain(used[0].latex)} is symmetric", uses=(scene.facts.symmetric[used[0]],))


def inverted(array: Term) -> Term | None:
    match array:
        case t.Pow(base, exponent) if base.is_square and number_in(exponent) == -1:
            return base
        case t.Transpose(operand) if (undone := inverted(operand)) is not None:
            return undone.T
    return None


def cancel_inverses(node: t.Mul, scene: Scene) -> Change | None:
    orthogonal, used = scene.facts.traits("orthogonal"), list[Name]()

    def change(run: Run) -> Term | None:
        for n, (a, b) in enumerate(pairwise(run)):
            name = named_in(a)
            if name and name in orthogonal and flipped([a]) == (b,):
                used.append(name)
                return times(*run[:n], t.Identity(a.shape[0]), *run[n + 2 :])
        for n, array in enumerate(run):
            if (base := inverted(array)) is not None:
                width = len(product(base).arrays)
                for start, end in ((n - width, n + 1), (n, n + width + 1)):
                    beside = run[start:n] + run[n + 1 : end]
                    if start >= 0 and len(beside) == width and key(chain(beside)) == key(base):
                        return times(*run[:start], t.Identity(base.shape[0]), *run[end:])
        return None

    if (new := in_runs(node, change)) is None:
        return None
    if used:
        return Change(new, f"{plain(used[0].latex)} is orthogonal", uses=(orthogonal[used[0]],))
    return Change(new, "a matrix cancels its inverse")


def matrix_powers(node: t.Pow, scene: Scene) -> Change | None:
    if node.is_scalar or not node.is_square:
        return None
    power, own = number_in(node.exponent), product(node.base)
    if power in (2, 3):
        return Change(chain([node.base] * int(power)), "write out the power", verbatim=True)
    if power != -1 or not own.number:
        return None
    if (base := inverted(node.base)) is not None or isinstance(base := node.base, t.Identity):
        return Change(base, "undo the inverse")
    if (lone(own) is not None and own.number == 1) or not all(each.is_square for each in own.arrays):
        return None
    inverse = times(own.scale**-1, *(each**-1 for each in reversed(own.arrays)))
    return Change(inverse, "the inverse of a product")


def transposes(node: t.Transpose, scene: Scene) -> Change | None:
    match operand := node.operand:
        case t.Add():
            parts = (each.transposed for each in summands(operand))
            return Change(added(parts, node.shape), "transpose each term")
        case t.Reduce("sum") | t.Integral() | t.Expectation():
            return Change(operand.having(body=times(operand.body.T)), "transpose each term")
    return None


def traces(node: t.Trace | t.Det, scene: Scene) -> Change | None:
    own = product(node.operand)
    run = own.arrays
    if isinstance(node, t.Det):
        if isinstance(node.operand, t.Identity):
            return Change(ONE, "det I = 1")
        if (base := inverted(node.operand)) is not None:
            return Change(1 / t.Det(base), "det A⁻¹ = 1/det A")
        if isinstance(node.operand, t.Transpose):
            return Change(t.Det(node.operand.operand), "det Aᵀ = det A")
        if not run or (lone(own) is not None and own.number == 1) or not all(each.is_square for each in run):
            return None
        scale = [own.scale.term ** node.operand.shape[0]] * (own.scale != Product())
        return Change(times(*scale, *map(t.Det, run)), "the determinant of a product")
    if isinstance(node.operand, t.Identity):
        return Change(node.operand.size, "the trace of I is its size")
    if not run:
        return Change(node.operand, "a scalar is its own trace")
    for n, array in enumerate(run):
        turned = chain(run[n:] + run[:n])
        if array.shape[0] == ONE:
            return Change(times(own.scale, turned), "the trace is cyclic")
        if n == len(run) - 1 and n and cancel_inverses(t.Mul(array, run[0]), scene):
            return Change(t.Trace(times(own.scale, turned)), "the trace is cyclic")
    return None


def count_ones(node: t.Mul, scene: Scene) -> Change | None:
    def change(run: Run) -> Term | None:
        for n, (a, b) in enumerate(pairwise(run)):
            if isinstance(a, t.Filled) and isinstance(b, t.Filled) and a.columns != ONE:
                return times(a.columns, *run[:n], t.Filled(ONE, a.rows, b.columns), *run[n + 2 :])
        return None

    return None if (new := in_runs(node, change)) is None else Change(new, "1ᵀ1 counts the entries")


def _grid(array: Term) -> Sequence[Sequence[Term]] | None:
    if isinstance(array, t.Transpose) and (rows := _grid(array.operand)):
        return [[times(block.T) for block in column] for column in zip(*rows, strict=True)]
    return array.rows if isinstance(array, t.Blocks) else None


def _blocks(rows: Sequence[Sequence[Term]]) -> Term:
    return rows[0][0] if len(rows) == len(rows[0]) == 1 else t.Blocks(tuple(map(tuple, rows)))


def blocks(node: Term, scene: Scene) -> Change | None:
    def dot(row: Sequence[Term], column: Sequence[Term]) -> Term:
        parts = tuple(a * b for a, b in zip(row, column, strict=True))
        return t.Add(parts) if parts[1:] else parts[0]

    def change(run: Run) -> Term | None:
        for n, (a, b) in enumerate(pairwise(map(_grid, run))):
            if a and b and len(a[0]) == len(b):
                return times(*run[:n], _blocks([[dot(x, y) for y in zip(*b, strict=True)] for x in a]), *run[n + 2 :])
        return None

    match node:
        case t.Det(t.Blocks(((a, b), (c, d)))) if a.is_scalar and d.is_scalar:
            return Change(a * d - b * c, "a determinant of size 2", verbatim=True)
        case t.Add(terms) if all(grids := [_grid(each) or () for each in terms]):
            if len({(len(grid), len(grid[0])) for grid in grids}) == 1:
                rows = [[t.Add(cell) for cell in zip(*row, strict=True)] for row in zip(*grids, strict=True)]
                return Change(_blocks(rows), "add entry by entry")
        case t.Mul() | t.Div() | t.Neg():
            if (new := in_runs(node, change)) is not None:
                return Change(new, "multiply rows by columns")
            own = product(node)
            if len(own.arrays) == 1 and (grid := _grid(own.arrays[0])):
                return Change(_blocks([[times(own.scale, x) for x in row] for row in grid]), "scale each entry")
    return None


def entries(node: t.Entry, scene: Scene) -> Change | None:
    value = entry(node.array, node.row, node.column, new_indices(node, scene.other))
    return Change(value, "write out the entry")


def as_sums(node: Term, scene: Scene) -> Change | None:
    """A scalar that is made of arrays, as a sum over their entries."""
    indices = new_indices(node, scene.other)
    match node:
        case t.Trace(operand):
            i = next(indices)(operand.shape[0])
            value = total(i, entry(operand, i, i, indices))
        case t.Mul() if is_run(node):
            value = _entry_of_run(product(node.left).arrays + product(node.right).arrays, ONE, ONE, indices)
            value = times(product(node.left).scale, product(node.right).scale, value)
        case t.Norm(operand, "1") if operand.is_vector:
            i = next(indices)(operand.shape[operand.shape[0] == ONE])
            value = total(i, abs(operand[i]))
        case _:
            return None
    return Change(value, "write it as a sum over entries")


def entry(array: Term, i: Term, j: Term, indices: Indices) -> Term:
    if array.is_scalar:
        return array
    match array:
        case t.Add(terms):
            return added((entry(each, i, j, indices) for each in terms), t.SCALAR)
        case t.Transpose(operand):
            return entry(operand, j, i, indices)
        case t.Identity():
            return delta(i, j)
        case t.Filled(value):
            return value
        case t.Tabulate(row, column, _, _, body):
            return put(body, {row: i, column: j})
        case t.Diag(operand) if operand.is_vector:
            return times(delta(i, j), entry(operand if operand.shape[1] == ONE else operand.T, i, ONE, indices))
        case t.Diag(operand):
            return entry(operand, i, i, indices)
        case t.Hadamard(left, right):
            return times(entry(left, i, j, indices), entry(right, i, j, indices))
        case t.Reduce("sum") | t.Integral() | t.Expectation() | t.Limit():
            return array.having(body=entry(array.body, i, j, indices))
        case t.Derivative(body, t.Use() as variable):
            if body.is_scalar or variable.is_scalar:
                return t.Derivative(entry(body, i, j, indices), entry(variable, i, j, indices))
            return t.Derivative(entry(body, i, ONE, indices), entry(variable, j, ONE, indices))
    own = product(array)
    if own.arrays != (array,):
        return times(own.scale, _entry_of_run(own.arrays, i, j, indices))
    entrywise = isinstance(array, t.Apply | t.Div) or (isinstance(array, t.Pow) and array.is_vector)
    if isinstance(array, t.Use) and array.name.entrywise:
        return array.having(arguments=tuple(entry(each, i, j, indices) for each in array.arguments))
    return array.map(lambda each: entry(each, i, j, indices)) if entrywise else t.Entry(array, i, j)


def _entry_of_run(run: Run, i: Term, j: Term, indices: Indices) -> Term:
    middle = [ONE if each.shape[1] == ONE else next(indices)(each.shape[1]) for each in run[:-1]]
    value = times(*(entry(each, a, b, indices) for each, (a, b) in zip(run, pairwise([i, *middle, j]), strict=True)))
    for index in reversed(middle):
        value = total(index, value) if isinstance(index, t.Use) else value
    return value

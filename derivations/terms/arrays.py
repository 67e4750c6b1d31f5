"""The terms that build arrays and take them apart."""

from functools import cached_property
from typing import Literal

from derivations.terms.nodes import (
    ONE,
    SCALAR,
    Add,
    Mul,
    Name,
    Shape,
    Term,
    broadcast_shape,
    free_names,
    same_shape,
    scalar_shape,
    square_shape,
)
from derivations.terms.records import node
from derivations.terms.sizes import dimension


@node
class Identity(Term):
    """The identity matrix."""

    size: Term

    def _shape(self) -> Shape:
        return self.size, self.size


@node
class Filled(Term):
    """An array whose entries all equal one scalar."""

    value: Term
    rows: Term
    columns: Term

    def _shape(self) -> Shape:
        scalar_shape("fill an array with", self.value)
        return self.rows, self.columns


@node
class Tabulate(Term):
    """The array whose entries are `body`, as `row` and `column` run from 1 to `rows` and `columns`."""

    row: Name
    column: Name
    rows: Term
    columns: Term
    body: Term

    def _shape(self) -> Shape:
        scalar_shape("use as an entry", self.body)
        return self.rows, self.columns

    @cached_property
    def free(self) -> dict[Name, None]:
        return free_names(self.rows, self.columns) | free_names(self.body, bound=[self.row, self.column])


@node
class Blocks(Term):
    """A matrix written out as rows of blocks, which may be scalars."""

    rows: tuple[tuple[Term, ...], ...]

    def _shape(self) -> Shape:
        for row in self.rows:
            if len(row) != len(self.rows[0]):
                raise TypeError("the rows of a matrix differ in length")
            for block, above in zip(row, self.rows[0], strict=True):
                same_shape("line up the blocks", block.shape, (row[0].shape[0], above.shape[1]))
        heights, widths = (row[0].shape[0] for row in self.rows), (block.shape[1] for block in self.rows[0])
        return dimension(Add(tuple(heights))), dimension(Add(tuple(widths)))


@node
class Hadamard(Term):
    """The product entry by entry, where either side may be a scalar."""

    left: Term
    right: Term

    def _shape(self) -> Shape:
        return broadcast_shape("multiply entry by entry", (self.left, self.right))


@node
class Kronecker(Term):
    """The Kronecker product."""

    left: Term
    right: Term

    def _shape(self) -> Shape:
        (a, b), (c, d) = self.left.shape, self.right.shape
        return dimension(a * c), dimension(b * d)


@node
class Vec(Term):
    """The columns, stacked."""

    operand: Term

    def _shape(self) -> Shape:
        return dimension(Mul(*self.operand.shape)), ONE


@node
class Diag(Term):
    """The diagonal matrix of a vector, or the diagonal of a square matrix as a column."""

    operand: Term

    def _shape(self) -> Shape:
        if not self.operand.is_vector:
            return square_shape("take the diagonal of", self.operand)[0], ONE
        length = dimension(Mul(*self.operand.shape))
        return length, length


@node
class Trace(Term):
    """The trace."""

    operand: Term

    def _shape(self) -> Shape:
        square_shape("take the trace of", self.operand)
        return SCALAR


@node
class Det(Term):
    """The determinant."""

    operand: Term

    def _shape(self) -> Shape:
        square_shape("take the determinant of", self.operand)
        return SCALAR


@node
class MatrixExp(Term):
    """The matrix exponential."""

    operand: Term

    def _shape(self) -> Shape:
        return square_shape("exponentiate", self.operand)


@node
class Norm(Term):
    """A norm of all the entries (so "2" of a matrix is Frobenius's), or the largest singular value, or their sum."""

    operand: Term
    order: Literal["1", "2", "max", "spectral", "nuclear"] = "2"

    @cached_property
    def complex_valued(self) -> bool:
        return False

"""Eigenvalues, singular values and rank, and the notations for matrices that are spelt in other nodes."""

from functools import cached_property
from typing import NamedTuple

from derivations.terms.arrays import Filled
from derivations.terms.binders import Reduce
from derivations.terms.claims import ForAll, Implies
from derivations.terms.nodes import (
    ONE,
    ZERO,
    Apply,
    Claim,
    Div,
    Entry,
    Mul,
    Name,
    Node,
    Number,
    Pow,
    Relation,
    Shape,
    Term,
    Transpose,
    Use,
    scalar_shape,
    square_shape,
    structure,
)
from derivations.terms.records import node


class Spectral(Term):
    """A real number that describes a real `matrix`. It is undefined for any other."""

    matrix: Term

    @cached_property
    def complex_valued(self) -> bool:
        return False


@node
class Eigenvalue(Spectral):
    """Counted from the largest, with repeats. Undefined unless the matrix is symmetric and has so many."""

    matrix: Term
    index: Term

    def _shape(self) -> Shape:
        square_shape("take an eigenvalue of", self.matrix)
        return scalar_shape("use as an index", self.index)


@node
class SingularValue(Spectral):
    """Counted from the largest, with repeats. There are as many as the lesser of the matrix's sizes."""

    matrix: Term
    index: Term

    def _shape(self) -> Shape:
        return scalar_shape("use as an index", self.index)


@node
class Rank(Spectral):
    """The number of independent columns."""

    matrix: Term


def lesser_size(matrix: Term) -> Term:
    """The index of its least singular value."""
    rows, columns = sorted(matrix.shape, key=structure)
    if isinstance(rows, Number) and isinstance(columns, Number):
        return Number(min(rows.value, columns.value))
    return rows if rows in (columns, ONE) else Apply("min", (rows, columns))


def p_norm(vector: Term, p: Term) -> Term:
    index = Name("k", field="integer")
    return Reduce("sum", index, ONE, vector.shape[vector.shape[0] == ONE], abs(vector[index.use]) ** p) ** (ONE / p)


def as_p_norm(item: Node) -> tuple[Term, Term] | None:
    """The arguments from which `p_norm` would make this."""
    match item:
        case Pow(Reduce("sum", index, _, _, Pow(Apply("abs", (Entry(vector),)), p)) as total, Div() as root):
            if vector.is_vector and index not in vector.free | p.free and root == ONE / p:
                written = (ONE, vector.shape[vector.shape[0] == ONE], abs(vector[index.use]) ** p, None)
                return (vector, p) if (total.lower, total.upper, total.body, total.where) == written else None
    return None


class Order(NamedTuple):
    """Loewner's order: the quadratic form of one square matrix is at least that of another."""

    larger: Term
    smaller: Term
    strict: bool = False

    def at(self, vector: Term) -> Relation:
        return Relation(vector.T * self.larger * vector, ">" if self.strict else ">=", vector.T * self.smaller * vector)

    def claim(self, name: Name | None = None) -> Claim:
        vector = (name or Name(r"\mathbf{v}", (square_shape("order", self.larger)[0], ONE))).use
        nonzero = Relation(vector, "!=", ZERO if vector.is_scalar else Filled(ZERO, *vector.shape))
        return ForAll((vector.name,), Implies(nonzero, self.at(vector)) if self.strict else self.at(vector))


def as_order(claim: Node) -> Order | None:
    """The order whose `claim` this is."""
    match claim:
        case ForAll((name,), Implies(_, Relation() as forms) | (Relation() as forms)):
            match forms.left, forms.right:
                case Mul(Mul(Transpose(Use()), larger), Use()), Mul(Mul(Transpose(Use()), smaller), Use()):
                    order, size = Order(larger, smaller, forms.sign == ">"), name.shape[0]
                    fits = larger.shape == smaller.shape == (size, size) and name.shape == (size, ONE)
                    plain = name.field == "real" and not (name.ranges or name.inputs or name.random or name.within)
                    apart = name not in larger.free | smaller.free
                    return order if fits and plain and apart and order.claim(name) == claim else None
    return None

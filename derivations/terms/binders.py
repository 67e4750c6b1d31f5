"""The terms that range over a variable: sums, integrals, limits and derivatives."""

from functools import cached_property
from typing import Literal

from derivations.terms.nodes import (
    ONE,
    Claim,
    Entry,
    Name,
    Shape,
    Term,
    Use,
    free_names,
    same_shape,
    scalar_shape,
    square_shape,
)
from derivations.terms.records import leaves, node


class Binder(Term):
    """A term that binds `variable` in its `body`."""

    variable: Name
    body: Term

    def _shape(self) -> Shape:
        return self.body.shape

    @cached_property
    def free(self) -> dict[Name, None]:
        inside = [self.body, *(child for child in self.children if isinstance(child, Claim))]
        outside = [getattr(self, field) for field in self.__match_args__ if field != "body"]
        return free_names(*leaves(tuple(outside), Term)) | free_names(*inside, bound=[self.variable])


@node
class Reduce(Binder):
    """A sum, product, maximum or minimum over the integers from `lower` to `upper` that satisfy `where`.

    An empty sum is 0 and an empty product 1. Square matrices multiply with the first on the left.
    """

    operation: Literal["sum", "product", "max", "min"]
    variable: Name
    lower: Term
    upper: Term
    body: Term
    where: Claim | None = None

    def _shape(self) -> Shape:
        scalar_shape("use as a limit", self.lower, self.upper)
        return square_shape("multiply copies of", self.body) if self.operation == "product" else self.body.shape


@node
class Enumerate(Binder):
    """The sum over every way to give the members `lower` to `upper` of a family of integers values within its range.

    The other members keep their values.
    """

    variable: Name
    lower: Term
    upper: Term
    body: Term

    @cached_property
    def free(self) -> dict[Name, None]:
        whole = self.variable.ranges == ((self.lower, self.upper),)
        return free_names(*self.variable.sizes, *self.args, bound=[self.variable] * whole)


@node
class Integral(Binder):
    """A definite integral; undefined if it diverges. Each entry of an array variable runs between the limits."""

    variable: Name
    lower: Term
    upper: Term
    body: Term


@node
class Limit(Binder):
    """A limit, from one `side` or both. An integer variable tends to infinity through the integers."""

    variable: Name
    point: Term
    body: Term
    side: Literal["+", "-", ""] = ""


@node
class At(Binder):
    """`body` evaluated where `variable` has `value`."""

    variable: Name
    value: Term
    body: Term

    def _shape(self) -> Shape:
        same_shape("substitute one for the other:", self.variable.shape, self.value.shape)
        return self.body.shape


@node
class Derivative(Term):
    """The rate of change of `body` as `variable` alone moves; `variable` is a `Use`, or an `Entry` of one.

    The entries of `variable` move freely, even if it is symmetric or a defined name. Of a family only that member
    moves, and of a function only its value at those arguments. By a scalar the result has the shape of `body`; of a
    scalar, the shape of `variable`; of a column by a column, one row for each output. It is undefined at a kink of
    any part of `body`.
    """

    body: Term
    variable: Term

    def _shape(self) -> Shape:
        if not isinstance(self.variable.array if isinstance(self.variable, Entry) else self.variable, Use):
            raise TypeError("a derivative is taken by a name, or by an entry of one")
        if self.body.is_scalar or self.variable.is_scalar:
            return self.variable.shape if self.body.is_scalar else self.body.shape
        if self.body.shape[1] == self.variable.shape[1] == ONE:
            return self.body.shape[0], self.variable.shape[0]
        raise TypeError("a derivative with more than two indices must be written entry by entry")

"""Optima, convex sets, and the classes of functions that proofs of convergence are about.

A closed, non-empty convex set is a `Name` with one input, which has the shape of its members. It stands only in
`Projection` and `Member`.
"""

from functools import cached_property
from typing import Literal, TypeAlias

from derivations.terms.nodes import SCALAR, ZERO, Claim, Name, Shape, Term, free_names, same_shape, scalar_shape
from derivations.terms.records import node

Quality: TypeAlias = Literal["convex", "concave", "strongly-convex", "smooth", "Lipschitz", "increasing", "decreasing"]


@node
class Optimum(Term):
    """The infimum or the supremum of a real scalar, over the values of `variables` that meet every constraint.

    Values at which the body is undefined do not count. It is undefined if none is left, or if it is infinite. An
    integer variable stands alone, and runs through its range.
    """

    operation: Literal["min", "max"]
    variables: tuple[Name, ...]
    body: Term
    constraints: tuple[Claim, ...] = ()

    def _shape(self) -> Shape:
        if self.body.complex_valued:
            raise TypeError("an objective must be real")
        return scalar_shape("optimise", self.body)

    @cached_property
    def free(self) -> dict[Name, None]:
        sizes = [size for variable in self.variables for size in variable.sizes]
        return free_names(*sizes) | free_names(*self.children, bound=self.variables)


@node
class Optimiser(Term):
    """A value at which a problem in one variable has its optimum; undefined if there is none.

    Nothing says which of several it is, but one problem always has the same one.
    """

    problem: Optimum

    def _shape(self) -> Shape:
        if len(self.problem.variables) != 1:
            raise TypeError("arg min and arg max are read over one variable")
        return self.problem.variables[0].shape


@node
class Projection(Term):
    """The member of a convex set that is nearest to a value."""

    region: Name
    value: Term

    def _shape(self) -> Shape:
        return same_shape(f"project onto {self.region.latex}:", self.region.shape, self.value.shape)


@node
class Member(Claim):
    """The value is in a convex set."""

    value: Term
    region: Name

    def __post_init__(self) -> None:
        same_shape(f"match a value with the members of {self.region.latex}:", self.value.shape, self.region.shape)


@node
class Classed(Claim):
    """A real function has a quality on its whole space, in all its arguments together, with Euclidean norms.

    The `constant` is the modulus of strong convexity, or the Lipschitz constant of the function, or of the gradient
    of a "smooth" one. For a family it may use the `indices`. Increasing and decreasing are not strict.
    """

    name: Name
    quality: Quality
    constant: Term = ZERO
    indices: tuple[Name, ...] = ()

    def __post_init__(self) -> None:
        name = self.name
        if not name.inputs or name.shape != SCALAR or name.field != "real" or name.random or name.body is not None:
            raise TypeError(f"only a declared function with real scalar values can be {self.quality}")
        if self.quality in ("increasing", "decreasing") and name.inputs != (SCALAR,):
            raise TypeError(f"only a function of one scalar can be {self.quality}")
        scalar_shape("use as a constant", self.constant)

    @cached_property
    def free(self) -> dict[Name, None]:
        return self.name.free | free_names(self.constant, bound=self.indices)

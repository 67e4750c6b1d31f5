"""The claims beyond a plain `Relation`: what a step may assert, and what a hypothesis may say.

As a goal, a claim holds wherever its terms are defined. As a hypothesis, it also says that they are defined.
"""

from functools import cached_property
from typing import Literal, TypeAlias

from derivations.terms.nodes import INFINITY, ZERO, Claim, Name, Term, free_names, same_shape
from derivations.terms.records import node
from derivations.terms.walking import summands

Adjective: TypeAlias = Literal[
    "symmetric",
    "positive-definite",  # and so symmetric
    "positive-semidefinite",  # and so symmetric
    "invertible",
    "orthogonal",
    "diagonal",
    "full-column-rank",
    "full-row-rank",
    "positive",  # in every entry
    "simplex",  # positive, and the entries of each member sum to 1
    "joint",  # positive, and all the members of a family of scalars together sum to 1
    "iid",  # the members of a random family are independent copies
]


@node
class And(Claim):
    """All of the claims hold."""

    claims: tuple[Claim, ...]


@node
class Or(Claim):
    """At least one of the claims holds."""

    claims: tuple[Claim, ...]


@node
class Implies(Claim):
    """The conclusion holds wherever the premise does."""

    premise: Claim
    conclusion: Claim


@node
class Iff(Claim):
    """Each side implies the other."""

    left: Claim
    right: Claim


@node
class ForAll(Claim):
    """The claim holds for every value of the variables: the integers `within` a name's range, or else its whole field.

    An instance that puts an index outside a family or an array says nothing.
    """

    variables: tuple[Name, ...]
    claim: Claim

    @cached_property
    def free(self) -> dict[Name, None]:
        sizes = [size for variable in self.variables for size in variable.sizes]
        return free_names(*sizes, self.claim, bound=self.variables)


@node
class UpTo(Claim):
    """The sides agree up to a non-zero constant factor, or a constant summand, that is free of the names in `vary`."""

    left: Term
    kind: Literal["factor", "summand"]
    right: Term
    vary: tuple[Name, ...]

    def __post_init__(self) -> None:
        same_shape("compare", self.left.shape, self.right.shape)


@node
class BigO(Claim):
    """left = right + O(order) in every entry, as `variable` tends to `point`, from one `side` or both.

    Without a point, a real variable tends to 0 and an integer one to infinity. Of the `kind` "o", the remainder is
    o(order). Of the kind "≈", it is o() of each of the `orders` that is not 0. Those have the size that they have for
    generic values of the other names, so that f'(x) h is of the order of h even where f'(x) = 0.
    """

    left: Term
    right: Term
    order: Term
    variable: Name
    point: Term | None = None
    side: Literal["+", "-", ""] = ""
    kind: Literal["O", "o", "≈"] = "O"

    def __post_init__(self) -> None:
        same_shape("compare", self.left.shape, self.right.shape)

    @property
    def orders(self) -> tuple[Term, ...]:
        """The order, and in an approximation each of its terms too."""
        parts = (self.order, *summands(self.order)) if self.kind == "≈" else (self.order,)
        return tuple(dict.fromkeys(parts))

    @property
    def target(self) -> Term:
        return self.point if self.point is not None else INFINITY if self.variable.field == "integer" else ZERO


@node
class Rounded(Claim):
    """`exact` is within half a `unit` of `decimal`: it rounds to the printed digits."""

    exact: Term
    decimal: Term
    unit: Term


@node
class Misshapen(Claim):
    """A step whose shapes do not fit. Sizes that meet the hypotheses and differ in a pair of `clashes` refute it."""

    message: str
    clashes: tuple[tuple[Term, Term], ...]


@node
class Trait(Claim):
    """An adjective of a name, which holds of each member of a family and each value of a function."""

    name: Name
    adjective: Adjective

"""The small edits that undo a slip. A false step that one of them makes true is no condition, but a mistake."""

from collections.abc import Callable, Container, Iterator
from itertools import combinations, islice
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from derivations.steps import Reading
from derivations.terms import (
    ONE,
    Add,
    BigO,
    Derivative,
    Entry,
    Name,
    Neg,
    Norm,
    Number,
    Or,
    Pow,
    Reduce,
    Relation,
    ShapeError,
    Tabulate,
    Term,
    Transpose,
    Use,
    term,
)

MAX_EDITS = 20  # of one kind, in one side
Role = Literal["summand", "exponent", "index", "padding", "limit", "operand"]  # padding is a vector's one column
Edit = Callable[[Term, Role, tuple[Name, ...]], list[Term]]  # of a node, given its role and the bound indices


class Site(Struct, frozen=True):
    """A place in a term. The same node may stand in others too."""

    node: Term
    role: Role = "summand"
    bound: tuple[Name, ...] = ()  # the indices of the sums around it
    parent: "Site | None" = None
    position: int = 0  # among its parent's arguments

    @property
    def is_added(self) -> bool:
        return self.parent is not None and self.role == "summand"

    def replaced(self, new: Term) -> Term | None:
        """The whole term with `new` here, unless that spoils the shapes, or a place that needs a name."""
        site = self
        try:
            while site.parent:
                parts = site.parent.node.args
                new, site = (
                    site.parent.node.func(*parts[: site.position], new, *parts[site.position + 1 :]),
                    site.parent,
                )
        except (ShapeError, TypeError):
            return None
        return new


def sites(whole: Term) -> Iterator[Site]:
    """From left to right, each before those within it. An index or a limit is taken whole."""
    pending = [Site(whole)]
    while pending:
        yield (site := pending.pop())
        node = site.node
        if site.role in ("index", "padding", "limit"):
            continue
        bound = (node.variable, *site.bound) if isinstance(node, Reduce) else site.bound
        inner = [Site(part, _role(node, n), bound, site, n) for n, part in enumerate(node.args)]
        pending += (
            inner[:1] if isinstance(node, Derivative) else inner[2:] if isinstance(node, Tabulate) else inner[::-1]
        )


def _signs(node: Term, role: Role, bound: tuple[Name, ...]) -> list[Term]:
    return [Neg(node)] if role == "summand" else []


def _two_signs(node: Term, role: Role, bound: tuple[Name, ...]) -> list[Term]:
    pairs = (
        combinations(range(len(node.args)), 2) if isinstance(node, Add) and role == "summand" and node.args[2:] else ()
    )
    return [node.func(*(Neg(part) if n in pair else part for n, part in enumerate(node.args))) for pair in pairs]


def _factors(node: Term, role: Role, bound: tuple[Name, ...]) -> list[Term]:
    if isinstance(node, Number):
        return [] if role == "exponent" else _neighbours(node)
    return [term(2) * node, node / 2] if role == "summand" else []


def _exponents(node: Term, role: Role, bound: tuple[Name, ...]) -> list[Term]:
    if isinstance(node, Norm):
        return [node**2]
    return _neighbours(node) if isinstance(node, Number) and role == "exponent" else []


def _neighbours(node: Number) -> list[Term]:
    return [term(node.value + step) for step in (-1, 1) if node.value.denominator == 1 and node.value > 1]


def _transposes(node: Term, role: Role, bound: tuple[Name, ...]) -> list[Term]:
    return [Transpose(node)] if isinstance(node, Use) and node.is_square and not node.is_scalar else []


def _indices(node: Term, role: Role, bound: tuple[Name, ...]) -> list[Term]:
    if isinstance(node, Use) and len(node.indices) == 2:
        return [node.having(indices=node.indices[::-1])]
    return [Use(name) for name in bound if Use(name) != node] if role == "index" else []


def _role(parent: Term, position: int) -> Role:
    match parent:
        case Add():
            return "summand"
        case Reduce() if position < 2:
            return "limit"
        case Pow() if position == 1:
            return "exponent"
        case Use() if position < len(parent.indices):
            return "index"
        case Entry() if position:
            return "padding" if position == 2 and parent.array.shape[1] == ONE else "index"
    return "operand"


_KINDS: dict[str, Edit] = {
    "sign": _signs,
    "factor": _factors,
    "exponent": _exponents,
    "transpose": _transposes,
    "index": _indices,
    "pair of signs": _two_signs,
}


SLIPS = tuple(_KINDS)


def repairs(reading: Reading, kinds: Container[str]) -> Iterator[tuple[str, Reading]]:
    """For some kinds of slip, the claim that an equation holds after some one edit of either side."""
    claim = reading.claim
    if not isinstance(claim, Relation | BigO) or (isinstance(claim, Relation) and claim.sign != "="):
        return
    for kind, edit in ((kind, edit) for kind, edit in _KINDS.items() if kind in kinds):
        pairs = [(claim.left, right) for right in islice(_edited(claim.right, edit), MAX_EDITS)]
        pairs += [(left, claim.right) for left in islice(_edited(claim.left, edit), MAX_EDITS)]
        if claims := [claim.having(left=left, right=right) for left, right in pairs if left.shape == right.shape]:
            yield kind, replace(reading, claim=Or(tuple(claims)))


def _edited(side: Term, edit: Edit) -> Iterator[Term]:
    for site in sites(side):
        if site.role != "limit" and (edit is _indices or site.role not in ("index", "padding")):
            options = map(site.replaced, edit(site.node, site.role, site.bound))
            yield from (option for option in options if option is not None)

"""The small edits that undo a slip. A false step that one of them makes true is no condition, but a mistake."""

from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from itertools import islice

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
Edit = Callable[[Term, Term | None, tuple[Name, ...]], list[Term]]  # of a node, given its parent and the bound indices


def _signs(node: Term, parent: Term | None, bound: tuple[Name, ...]) -> list[Term]:
    return [Neg(node)] if parent is None or isinstance(parent, Add) else []


def _factors(node: Term, parent: Term | None, bound: tuple[Name, ...]) -> list[Term]:
    if isinstance(node, Number):
        return [] if _is_exponent(node, parent) else _neighbours(node)
    return [term(2) * node, node / 2] if parent is None or isinstance(parent, Add) else []


def _exponents(node: Term, parent: Term | None, bound: tuple[Name, ...]) -> list[Term]:
    return _neighbours(node) if isinstance(node, Number) and _is_exponent(node, parent) else []


def _is_exponent(node: Term, parent: Term | None) -> bool:
    return isinstance(parent, Pow) and node is parent.exponent


def _neighbours(node: Number) -> list[Term]:
    return [term(node.value + step) for step in (-1, 1) if node.value.denominator == 1 and node.value > 1]


def _transposes(node: Term, parent: Term | None, bound: tuple[Name, ...]) -> list[Term]:
    return [Transpose(node)] if isinstance(node, Use) and node.is_square and not node.is_scalar else []


def _indices(node: Term, parent: Term | None, bound: tuple[Name, ...]) -> list[Term]:
    if isinstance(node, Use) and len(node.indices) == 2:
        return [node.having(indices=node.indices[::-1])]
    padding = isinstance(parent, Entry) and node is parent.column and parent.array.shape[1] == ONE
    return [Use(name) for name in bound if Use(name) != node] if _is_index(node, parent) and not padding else []


def _is_index(node: Term, parent: Term | None) -> bool:
    return (isinstance(parent, Use) and node in parent.indices) or (
        isinstance(parent, Entry) and node is not parent.array
    )


_KINDS: dict[str, Edit] = {
    "sign": _signs,
    "factor": _factors,
    "exponent": _exponents,
    "transpose": _transposes,
    "index": _indices,
}


def repairs(reading: Reading, barred: Container[str]) -> Iterator[tuple[str, Reading]]:
    """For each kind of slip that is not barred, the claim that an equation holds after some one edit of either side."""
    claim = reading.claim
    if not isinstance(claim, Relation | BigO) or (isinstance(claim, Relation) and claim.sign != "="):
        return
    for kind, edit in ((kind, edit) for kind, edit in _KINDS.items() if kind not in barred):
        pairs = [(claim.left, right) for right in islice(_edited(claim.right, None, (), edit), MAX_EDITS)]
        pairs += [(left, claim.right) for left in islice(_edited(claim.left, None, (), edit), MAX_EDITS)]
        if claims := [claim.having(left=left, right=right) for left, right in pairs if left.shape == right.shape]:
            yield kind, replace(reading, claim=Or(tuple(claims)))


def _edited(node: Term, parent: Term | None, bound: tuple[Name, ...], edit: Edit) -> Iterator[Term]:
    if _is_index(node, parent):
        yield from edit(node, parent, bound) if edit is _indices else ()
        return
    yield from edit(node, parent, bound)
    inner = (node.variable, *bound) if isinstance(node, Reduce) else bound
    for position, child in enumerate(node.args):
        if not isinstance(node, Reduce | Derivative | Tabulate) or child is node.body:
            with suppress(ShapeError, TypeError):  # an edit may spoil the shapes, or a place that needs a name
                for option in _edited(child, node, inner, edit):
                    yield node.func(*node.args[:position], option, *node.args[position + 1 :])

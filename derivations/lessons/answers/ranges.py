"""Finds an index that plainly leaves its range. The numerics would take long to find that a side has no value."""

from collections.abc import Mapping

from derivations.latex.meaning.sizes import gap, is_integer, offset
from derivations.terms import Cases, Name, Node, Range, Reduce, Term, Use


def out_of_range(node: Node, limits: Mapping[Name, Range] = {}) -> Use | None:
    """A member that its family lacks, outright or at an end of a sum around it. Under a condition it may be unused."""
    if isinstance(node, Cases) or (isinstance(node, Reduce) and node.where is not None):
        return None
    if isinstance(node, Use):
        for index, (lower, upper) in zip(node.indices, node.name.ranges, strict=True):
            moved = offset(index)
            first, last = (end + moved[1] for end in limits[moved[0]]) if moved and moved[0] in limits else (index,) * 2
            if _exceeds(lower, first) or _exceeds(last, upper):
                return node
    if isinstance(node, Reduce):
        limits = {**limits, node.variable: (node.lower, node.upper)}
    return next((found for child in node.children if (found := out_of_range(child, limits)) is not None), None)


def _exceeds(larger: Term, smaller: Term) -> bool:
    return is_integer(larger) and is_integer(smaller) and (gap(larger, smaller) or 0) > 0

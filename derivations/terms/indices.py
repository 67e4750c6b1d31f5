"""How far the indices in a term reach, where that is plain from the limits of its sums."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from derivations.terms.arrays import Tabulate
from derivations.terms.binders import Reduce
from derivations.terms.claims import Implies
from derivations.terms.nodes import INFINITY, ONE, Cases, Entry, Name, Node, Number, Range, Term, Use, free_names
from derivations.terms.sizes import dimension, polynomial
from derivations.terms.walking import walk


class Subscript(NamedTuple):
    owner: Entry | Use
    value: Term
    allowed: Range
    spans: Mapping[Name, Range]  # of the sums around it, outermost first
    guarded: bool  # by a condition, which may keep it in range

    def extreme(self, direction: int) -> Term | None:
        """Its greatest value in those sums, or with the direction -1 its least."""
        return _extreme(self.value, self.spans, dict.fromkeys(self.spans, direction))

    def is_beyond(self, direction: int) -> bool:
        """Whether some term of those sums passes that end of the range, whatever the other names are."""
        end = self.allowed[direction > 0]
        if self.guarded or INFINITY in walk(end):
            return False
        excess = direction * (self.value - end)
        free = {name: name.within for name in _with_sizes(excess, self.spans) if name.within and name not in self.spans}
        shaping = free_names(*(limit for span in self.spans.values() for limit in span))  # an inner sum may be empty
        directions = dict.fromkeys(free, -1) | {name: -1 if name in shaping else 1 for name in self.spans}
        least = _extreme(excess, {**free, **self.spans}, directions)
        return isinstance(least, Number) and least.value > 0


def _with_sizes(value: Term, spans: Mapping[Name, Range]) -> dict[Name, None]:
    return free_names(*(limit for span in spans.values() for limit in span), value)


def _extreme(value: Term, spans: Mapping[Name, Range], directions: Mapping[Name, int]) -> Term | None:
    """Each name in turn, the last first, moves to the end of its span that takes the value in its direction."""
    for name, span in reversed(list(spans.items())):
        if slope := polynomial(value).get((name.use,), 0):
            end = span[slope * directions[name] > 0]
            if INFINITY in walk(end):
                return None
            value = dimension(value + slope * (end - name.use))
        if name in dimension(value).free and name not in free_names(*span):
            return None
    return dimension(value)


def subscripts(node: Node, spans: Mapping[Name, Range] = {}, guarded: bool = False) -> Iterator[Subscript]:
    """Each index of an entry or of a family's member. Definitions are not unfolded."""
    inner = spans
    match node:
        case Entry(array, row, column):
            for value, size in zip((row, column), array.shape, strict=True):
                yield Subscript(node, value, (ONE, size), spans, guarded)
        case Use(name, indices):
            for value, allowed in zip(indices, name.ranges, strict=True):
                yield Subscript(node, value, allowed, spans, guarded)
        case Reduce(_, variable, lower, upper, _, where):
            inner, guarded = {**spans, variable: (lower, upper)}, guarded or where is not None
        case Tabulate(row, column, rows, columns):
            inner = {**spans, row: (ONE, rows), column: (ONE, columns)}
        case Cases() | Implies():
            guarded = True
    for child in node.children:
        yield from subscripts(child, inner if child is getattr(node, "body", None) else spans, guarded)

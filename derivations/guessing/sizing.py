"""Finds the most general sizes that fit, by trial: every unknown size starts distinct, and each clash joins two."""

from collections.abc import Container, Iterable, Iterator

from msgspec import Struct, field

from derivations.guessing.mentions import is_bold
from derivations.guessing.notes import SQUARE
from derivations.guessing.parts import Part
from derivations.latex.meaning.attempt import POSITIVE
from derivations.latex.meaning.sizes import gap, offset, shifted
from derivations.printing import latex
from derivations.terms import INFINITY, ONE, Entry, Name, Node, Number, Reduce, Tabulate, Term, Use, walk


class Sizes(Struct):
    unknown: list[str] = field(default_factory=list)
    optional: set[str] = field(default_factory=set)  # the columns of a capital that may turn out to be a vector
    joined: dict[str, str] = field(default_factory=dict)

    def assign(self, parts: Iterable[Part], names: Iterator[str]) -> None:
        def fresh(count: int) -> list[str]:
            made = [next(names) for _ in range(count)]
            self.unknown += made
            return made

        for part in parts:
            known = len(part.note.sizes) == part.rank
            indices, shape = fresh(part.arity), list(part.note.sizes) if known else fresh(part.rank)
            if part.rank == 2 and not SQUARE.isdisjoint(part.note.adjectives) and not known:
                shape[1] = shape[0]
            elif part.rank == 2 and not is_bold(part.key.base) and part.note.rank is None:
                self.optional.add(shape[1])
            part.sizes = [*indices, *shape, *fresh(sum(part.inputs))]

    def __call__(self, size: str) -> str:
        while size in self.joined:
            size = self.joined[size]
        return size

    def join(self, pairs: Iterable[tuple[Term, Term]]) -> bool:
        """Make each pair of sizes equal where one is unknown. Returns whether any was."""
        before = len(self.joined)
        for pair in pairs:
            first, second = (self(_text(size)) for size in pair)
            if first in self.unknown and second in self.unknown:
                first, second = sorted((first, second), key=self.unknown.index, reverse=True)
            for old, new in ((first, second), (second, first)):
                composite = new not in self.unknown and any(name in new for name in self.unknown)
                if (
                    old in self.unknown
                    and old != new
                    and not composite
                    and new != "0"
                    and (new != "1" or old in self.optional)
                ):
                    self.joined[old] = new
                    self.optional -= set() if old in self.optional else {new}
                    break
        return len(self.joined) > before


def _text(size: Term) -> str:
    return size.name.latex if isinstance(size, Use) and not size.indices else latex(size)


def demands(nodes: Iterable[Node], unknown: Container[str]) -> list[tuple[Term, Term]]:
    """For each size, how far the indices into it run: x_i under a sum up to n makes x as long as n.

    The firmest come first, wherever they stand: an end that the text names, then an `unknown` one, then a numeral.
    """
    below = [node for root in nodes for node in walk(root)]
    ends: dict[Name, Term] = {node.variable: node.upper for node in below if isinstance(node, Reduce)}
    for node in below:
        if isinstance(node, Tabulate):
            ends |= {node.row: node.rows, node.column: node.columns}
    reach: dict[Term, list[Term]] = {}
    for size, index in (pair for node in below for pair in _lookups(node)):
        end = index
        if place := offset(index):
            name, by = place
            free = Use(name) if name.within is None or name.within == POSITIVE else name.within[1]
            end = shifted(ends.get(name, free), by)
        if size not in (ONE, end) and end not in (ONE, INFINITY) and not any(name in ends for name in end.free):
            reach.setdefault(size, []).append(end)
    pairs = []
    for size, found in reach.items():
        named = [end for end in found if not isinstance(end, Number)] or found
        named.sort(key=[*named].count, reverse=True)
        pairs += [(size, end) for end in named if not any((gap(other, end) or 0) > 0 for other in named)]
    return sorted(pairs, key=lambda pair: (isinstance(pair[1], Number), _text(pair[1]) in unknown))


def _lookups(node: Node) -> list[tuple[Term, Term]]:
    if isinstance(node, Entry):
        return list(zip(node.array.shape, (node.row, node.column), strict=True))
    if isinstance(node, Use):
        return [(span[1], index) for span, index in zip(node.name.ranges, node.indices, strict=True)]
    return []

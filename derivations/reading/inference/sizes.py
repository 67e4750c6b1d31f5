"""The most general sizes that fit, by union-find: every unknown size starts distinct, and each clash joins two."""

from collections.abc import Container, Iterable
from itertools import count

from derivations.latex.meaning.attempt import POSITIVE
from derivations.latex.meaning.sizes import gap, offset, shifted
from derivations.terms import (
    INFINITY,
    ONE,
    ZERO,
    Add,
    Eigenvalue,
    Entry,
    Name,
    Node,
    Number,
    Reduce,
    SingularValue,
    Tabulate,
    Term,
    Use,
    walk,
)
from derivations.terms.build import size

_SIZED = (Use, Entry, Reduce, Tabulate, Eigenvalue, SingularValue)


class Sizes:
    def __init__(self, taken: Container[str]) -> None:
        """Unknown sizes are named with a letter that is not `taken`."""
        letter = next((item for item in "npqrsuvwabc" if item not in taken), r"\nu")
        self.names = (f"{letter}_{number}" if number < 10 else f"{letter}_{{{number}}}" for number in count(1))
        self.unknown: dict[Term, int] = {}  # in the order made
        self.optional: set[Term] = set()  # the columns of a capital that may turn out to be a vector
        self.joined: dict[Term, Term] = {}

    def fresh(self) -> Term:
        made = size(next(self.names))
        self.unknown[made] = len(self.unknown)
        return made

    def is_unknown(self, name: Name) -> bool:
        return not (name.ranges or name.inputs) and name.use in self.unknown

    @property
    def invented(self) -> tuple[str, ...]:
        """The names of the unknown sizes that are left."""
        return tuple(name.latex for each in self.unknown if each not in self.joined for name in each.free)

    def find(self, item: Term) -> Term:
        while item in self.joined:
            item = self.joined[item]
        return item

    def join(self, pairs: Iterable[tuple[Term, Term]]) -> bool:
        """Make each pair of sizes equal where one is unknown. Returns whether any was."""
        before = len(self.joined)
        for pair in (each for whole in pairs for each in _by_blocks(*whole)):
            old, new = sorted(map(self.find, pair), key=lambda item: -self.unknown.get(item, -1))
            composite = new not in self.unknown and any(map(self.is_unknown, new.free))
            if (
                old in self.unknown
                and not composite
                and new not in (old, ZERO)
                and (new != ONE or old in self.optional)
            ):
                self.joined[old] = new
                self.optional -= set() if old in self.optional else {new}
        return len(self.joined) > before

    def demands(self, nodes: Iterable[Node], lasting: Container[Name]) -> list[tuple[Term, Term]]:
        """For each size, how far the indices into it run: x_i under a sum up to n makes x as long as n.

        The firmest come first: an end that the text names, then an unknown one, then a numeral. An end may use only
        the `lasting` names, which every pass over the step shares.
        """
        if len(self.joined) == len(self.unknown):
            return []
        below = [node for root in nodes for node in walk(root) if isinstance(node, _SIZED)]
        ends: dict[Name, Term] = {node.variable: node.upper for node in below if isinstance(node, Reduce)}
        for node in below:
            if isinstance(node, Tabulate):
                ends |= {node.row: node.rows, node.column: node.columns}
        reach: dict[Term, list[Term]] = {}
        for length, index in (pair for node in below for pair in _lookups(node)):
            end = index
            if (place := offset(index)) and not (place[0].ranges or place[0].inputs):
                name, by = place
                free = Use(name) if name.within is None or name.within == POSITIVE else name.within[1]
                end = shifted(ends.get(name, free), by)
            usable = all(name in lasting or self.is_unknown(name) for name in end.free)
            if length not in (ONE, end) and end not in (ONE, INFINITY) and usable:
                reach.setdefault(length, []).append(end)
        pairs = []
        for length, found in reach.items():
            named = [end for end in found if not isinstance(end, Number)] or found
            named.sort(key=[*named].count, reverse=True)
            pairs += [(length, end) for end in named if not any((gap(other, end) or 0) > 0 for other in named)]
        return sorted(pairs, key=lambda pair: (isinstance(pair[1], Number), pair[1] in self.unknown))


def _by_blocks(first: Term, second: Term) -> Iterable[tuple[Term, Term]]:
    """Two sums of sizes are those of block matrices, which are equal block by block."""
    if not (isinstance(first, Add) and isinstance(second, Add)):
        return [(first, second)]
    own, other = ([each for each in a.terms if each not in b.terms] for a, b in ((first, second), (second, first)))
    return zip(own, other, strict=True) if len(own) == len(other) else ()


def _lookups(node: Node) -> list[tuple[Term, Term]]:
    if isinstance(node, Use):
        return [(span[1], index) for span, index in zip(node.name.ranges, node.indices, strict=True)]
    if isinstance(node, Entry):
        return list(zip(node.array.shape, (node.row, node.column), strict=True))
    if isinstance(node, Eigenvalue | SingularValue) and isinstance(node.index, Use | Add):
        return [(node.matrix.shape[1], node.index)]
    return []

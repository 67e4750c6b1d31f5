"""Reading products of matrices back out of index notation, as words whose letters are matrices and vectors."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple, TypeAlias

from msgspec import Struct

from derivations.kernel.forms.binding import substitute
from derivations.kernel.forms.poly import ONE, Atom, Poly, Symbol, natural, product
from derivations.kernel.forms.scalars import delta, index
from derivations.kernel.forms.sums import span, summation
from derivations.search.matching import Site

End: TypeAlias = Symbol | None  # None is the side of a vector that has no index
Word: TypeAlias = tuple[int, ...]


class Link(NamedTuple):
    item: Atom
    row: End
    column: End

    def reversed(self) -> "Link":
        return Link(self.item, self.column, self.row)


class Chain(Struct, frozen=True):
    """Factors that form a matrix product."""

    links: tuple[Link, ...]

    @property
    def ends(self) -> tuple[End, End]:
        return self.links[0].row, self.links[-1].column

    @property
    def inner(self) -> list[Symbol]:
        return [link.row for link in self.links[1:] if link.row]

    def reversed(self) -> "Chain":
        return Chain(tuple(link.reversed() for link in reversed(self.links)))


def chains(site: Site, ends: Collection[Symbol]) -> Iterator[Chain]:
    """The longest chains in a site, each in one direction. A trace gives one for each place where it can be cut."""
    links, uses = [], Counter[Symbol]()
    for item, power in site.factors:
        own = item.args[: item.data.rank] if isinstance(item.data, Symbol) else item.args[2:] * (item.head == "matrix")
        places = [arg.symbol for arg in own if arg.symbol in site.variables or arg.symbol in ends][-2:]
        others = [arg for arg in item.args if arg.symbol not in places]
        if places and natural(power) and power < 9 and all(arg.free.isdisjoint(places) for arg in others):
            links += [Link(item, places[0], places[1] if len(places) == 2 else None)] * int(power)
            uses.update([place for place in places if place] * int(power))
            uses.update(dict.fromkeys(item.free.difference(places), 3))
        else:
            uses.update(dict.fromkeys(item.free, 3))
    joints = {variable for variable in site.variables if uses[variable] == 2}

    def extend(path: list[Link]) -> None:
        while path[-1].column in joints and (link := next((k for k in links if path[-1].column in k[1:]), None)):
            links.remove(link)
            path.append(link if link.row is path[-1].column else link.reversed())

    while links:
        path = [links.pop()]
        extend(path)
        if path[0].row in joints and path[0].row is path[-1].column:
            yield from (Chain((*path[cut:], *path[:cut])) for cut in range(len(path)))
        else:
            path = list(Chain(tuple(path)).reversed().links)
            extend(path)
            yield Chain(tuple(path))


class Alphabet:
    """Numbers the letters, so that a matrix has one number whatever its indices are called."""

    def __init__(self) -> None:
        self.letters: list[tuple[Poly, End, End]] = []
        self.ranks: list[tuple[int, int]] = []  # simpler letters rank higher
        self.numbers: dict[object, int] = {}
        self.places: dict[object, Symbol] = {}

    def _place(self, end: End, side: int) -> End:
        if end is None:
            return None
        if (end.span, side) not in self.places:
            self.places[end.span, side] = index(span(end)[1], span(end)[0])
        return self.places[end.span, side]

    def _number(self, poly: Poly, row: End, column: End) -> int:
        if (poly, row, column) not in self.numbers:
            places = self._place(row, 0), self._place(column, 1)
            letter = (
                substitute(
                    poly, {old: new.poly for old, new in zip((row, column), places, strict=True) if old and new}
                ),
                *places,
            )
            if letter not in self.numbers:
                self.numbers[letter] = len(self.letters)
                self.ranks.append((-letter[0].atoms[0].size, len(self.letters)))
                self.letters.append(letter)
            self.numbers[poly, row, column] = self.numbers[letter]
        return self.numbers[poly, row, column]

    def word(self, chain: Chain) -> Word | None:
        if any(link.row is link.column or not all(end.span for end in link[1:] if end) for link in chain.links):
            return None
        return tuple(self._number(link.item.poly, link.row, link.column) for link in chain.links)

    def fresh_ends(self, word: Word) -> tuple[End, End]:
        row, column = (
            end and index(span(end)[1], span(end)[0]) for end in (self.letters[word[0]][1], self.letters[word[-1]][2])
        )
        return row, column

    def spelled(self, word: Word, row: End, column: End) -> tuple[list[Symbol], Poly]:
        """The entry of a word, as variables to sum over and a summand."""
        joints = [row, *(self.fresh_ends((letter,))[1] for letter in word[:-1]), column]
        factors = []
        for letter, left, right in zip(word, joints, joints[1:], strict=False):
            poly, *places = self.letters[letter]
            factors.append(substitute(poly, {a: b.poly for a, b in zip(places, (left, right), strict=True) if a and b}))
        return [joint for joint in joints[1:-1] if joint], product(factors)

    def entry(self, word: Word, row: End, column: End) -> Poly:
        if word:
            return summation(*self.spelled(word, row, column))
        return delta(row.poly - column.poly) if row and column else ONE

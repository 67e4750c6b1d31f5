"""Origins name formulas by their text, so that nothing read or cached depends on a line. Only here do they get one."""

from collections import Counter
from collections.abc import Iterable
from zlib import crc32

from derivations.documents.pieces import Piece, Source
from derivations.results import Place, origin


class Origins:
    def __init__(self, file: str) -> None:
        self.file, self.displays = file, 0
        self.counts: Counter[int] = Counter()
        self.formulas: dict[str, tuple[Source, int, int]] = {}  # each one's source, offset and display

    def of(self, piece: Piece, source: Source) -> str:
        digest = crc32(piece.text.encode(errors="replace"))
        self.counts[digest] += 1
        self.displays += piece.kind != "inline"
        name = f"{digest:x}-{self.counts[digest]}"
        self.formulas[name] = source, piece.offset, self.displays
        return origin(name)

    def edited(self, named: str, piece: Piece, source: Source) -> tuple["Origins", str]:
        """For a file in which one display has become another, with the origin of that."""
        other, (old, offset, display) = Origins(self.file), self.formulas[named[1:-1]]
        growth = len(source.text) - len(old.text)
        for name, (_, start, number) in self.formulas.items():
            if name != named[1:-1]:
                other.formulas[name] = source, start + growth * (start > offset), number
                digest, count = name.split("-")
                other.counts[int(digest, 16)] = int(count)
        other.displays = display - 1
        return other, other.of(piece, source)

    def offset(self, named: str) -> int:
        """Of a formula, in its source."""
        return self.formulas[named[1:-1]][1]

    def __contains__(self, named: str) -> bool:
        return formula_of(named)[1:-1] in self.formulas

    def place(self, named: str, quoted: Iterable[str] = ()) -> Place:
        """With the line of each origin that its result may quote."""
        name, *within = named[1:-1].split()
        source, start, display = self.formulas[name]
        offset, step = map(int, within or (0, 1))
        line, column = source.position(start + offset)
        cited = tuple((other, _line(self.place(other))) for other in quoted)
        margin = source.position(start)[1] - 1
        return Place(
            self.file, line, step, column, source.cell, display, cited=cited, formula=named[1:-1], margin=margin
        )


def formula_of(named: str) -> str:
    """The origin of the formula that a step stands in."""
    return origin(named[1:-1].split()[0])


def _line(place: Place) -> str:
    return f"line {place.line}" + (f" of cell {place.cell}" if place.cell else "")

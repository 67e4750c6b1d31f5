"""Origins name formulas by their text, so that nothing read or cached depends on a line. Only here do they get one."""

from collections import Counter
from collections.abc import Iterable, Iterator
from zlib import crc32

from msgspec.structs import replace

from derivations.documents.pieces import Piece, Source
from derivations.results import ORIGIN, Place, origin
from derivations.steps import Step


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

    def place(self, named: str) -> Place:
        name, *within = named[1:-1].split()
        source, start, display = self.formulas[name]
        offset, step = map(int, within or (0, 1))
        line, column = source.position(start + offset)
        return Place(self.file, line, step, column, source.cell, display)

    def placed(self, steps: Iterable[Step]) -> list[Step]:
        return [
            replace(step, place=replace(self.place(step.origin), cited=self._cited(step)), origin="") for step in steps
        ]

    def _cited(self, step: Step) -> tuple[tuple[str, str], ...]:
        places = ((named, self.place(named)) for named in dict.fromkeys(ORIGIN.findall("".join(_texts(step)))))
        return tuple((named, f"line {at.line}" + (f" of cell {at.cell}" if at.cell else "")) for named, at in places)


def _texts(step: Step) -> Iterator[str]:
    """All that its result may quote."""
    yield from (step.reason, step.failure, *(doubt.reason for doubt in step.doubts))
    for reading in sum(step.code.readings if step.code else (), step.readings):
        yield from reading.guesses
        yield from (other.origin for other in reading.leans_on)

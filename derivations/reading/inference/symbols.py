"""One symbol that no directive declares, as the evidence shows it."""

from msgspec import Struct

from derivations.latex.layout import Side
from derivations.reading.evidence.notes import SQUARE, Note
from derivations.reading.names.mentions import Key, is_bold


class Symbol(Struct, frozen=True):
    key: Key
    rank: int = 0
    inputs: tuple[int, ...] = ()  # their ranks
    first: int = 1  # of its indices
    random: bool = False
    note: Note = Note()

    @property
    def arity(self) -> int:
        return self.key.parts.count(None)

    @property
    def sizes(self) -> tuple[Side, ...]:
        """Those that the text states."""
        return self.note.sizes if len(self.note.sizes) == self.rank else ()

    @property
    def is_square(self) -> bool:
        return self.rank == 2 and bool((SQUARE - {"orthogonal"}) & self.note.adjectives)

    @property
    def may_be_vector(self) -> bool:
        return self.rank == 2 and not is_bold(self.key.base) and self.note.rank is None

    @property
    def is_complex(self) -> bool:
        return "complex" in self.note.adjectives

    @property
    def outline(self) -> tuple[object, ...]:
        """All that its terms depend on."""
        noted = self.sizes, self.is_square, self.may_be_vector, self.is_complex, self.note.law
        return self.key, self.rank, self.inputs, self.first, self.random, noted

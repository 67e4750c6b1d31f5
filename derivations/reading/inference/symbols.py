"""One symbol that no directive declares, as the evidence shows it."""

from msgspec import Struct

from derivations.reading.evidence.notes import Note
from derivations.reading.names.mentions import Key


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

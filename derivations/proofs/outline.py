"""How an author lays a derivation out for its readers. No verdict depends on any of it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from msgspec import Struct

from derivations.proofs.names import Declarations, Family
from derivations.proofs.substitution import ProofError
from derivations.terms import Name, Use
from derivations.terms.build import Function

Named = Use | Function | Family


class Part(Struct, frozen=True):
    title: str
    remark: str  # what the part does, and how
    number: int


class Layout(Struct, frozen=True):
    """Where a line stands in the outline."""

    part: Part | None
    fold: str  # the title of its details, if it is folded
    announced: tuple[Name, ...]  # the names that are introduced before it


class Outlining(Declarations):
    """The part and the fold that the next line belongs to, and what the names mean."""

    def __init__(self) -> None:
        super().__init__()
        self.meanings: dict[Name, str] = {}
        self._announced: list[Name] = []  # to introduce before the next line
        self._part: Part | None = None
        self._fold = ""

    def part(self, title: str, remark: str = "") -> None:
        """Starts a named part, which lasts until the next."""
        self._part = Part(title, " ".join(remark.split()), self._part.number + 1 if self._part else 1)

    @contextmanager
    def details(self, title: str) -> Iterator[None]:
        """Folds these lines under the one that follows them, until a reader asks."""
        outer, self._fold = self._fold, self._fold or title
        yield
        self._fold = outer

    def describe(self, meanings: Mapping[Named | tuple[Named, ...], str]) -> None:
        """Says in words what some names stand for. Those in a tuple share their words.

        They are introduced here, or if this is within `details`, wherever a reader first meets them.
        """
        for key, words in meanings.items():
            for named in key if isinstance(key, tuple) else (key,):
                if not isinstance(named, Named):
                    raise ProofError(f"only a name can be described, and '{words}' is given for something else")
                self.meanings[named.name] = words
                self._announced += [] if self._fold else [named.name]

    def _layout(self) -> Layout:
        """Of the next line."""
        announced, self._announced = tuple(self._announced), []
        return Layout(self._part, self._fold, announced)

"""One way to read a link."""

from msgspec import Struct
from msgspec.structs import replace

from derivations.latex.layout import Link
from derivations.reading.context.facts import Fact
from derivations.reading.inference.problems import Setup


class Trial(Struct, frozen=True):
    """A link, and some facts to read it with."""

    link: Link
    definitions: tuple[Fact, ...] = ()
    relations: tuple[Fact, ...] = ()
    applied: tuple[Fact, ...] = ()  # that were written into the link
    remarks: tuple[str, ...] = ()  # guesses that no directive states
    conditions: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()
    notations: tuple[str, ...] = ()  # the less usual parametrisations that it takes, in words
    joint: tuple[str, ...] = ()
    setup: Setup | None = None
    laws: bool = True
    densities: bool = False
    abstract: bool = False
    bounded: bool = True  # whether the bounds that the text states are applied
    partial: bool = True  # its failure shows nothing

    @property
    def facts(self) -> tuple[Fact, ...]:
        return (*self.definitions, *self.relations, *self.applied)

    def without(self, fact: Fact) -> "Trial":
        definitions, relations = (
            tuple(each for each in own if each is not fact) for own in (self.definitions, self.relations)
        )
        return replace(self, definitions=definitions, relations=relations)

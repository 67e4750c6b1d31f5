"""A link with its fullest usual reading, which is what each doubt looks at."""

from functools import cached_property

from derivations import terms as t
from derivations.reading.inference.symbols import Symbol
from derivations.reading.links.survey import Survey
from derivations.reading.names.mentions import variables

_TELLING = frozenset(("arbitrary", "complex", "invertible", "positive", "nonzero"))


class Case:
    def __init__(self, survey: Survey) -> None:
        self.survey, self.setting, self.known, self.link = survey, survey.setting, survey.known, survey.link
        self.found = next((each for trial, each in survey.found if not trial.partial), survey.found[0][1])
        self.reading = self.found.readings[0]
        self.claim = self.reading.claim
        self.uses = variables(*survey.sides)
        self.chained = bool(self.setting.chain.links[1:])

    @cached_property
    def is_modelled(self) -> bool:
        """Whether laws fix the value of its left side, and its right side has no other name."""
        laws = [
            item.claim for item in t.relevant(self.reading.context, self.claim) if isinstance(item.claim, t.Distributed)
        ]
        left = self.claim.children[:1]
        if not left or not (laws or has(self.claim, t.Draw)) or any(name.inputs for name in self.claim.free):
            return False
        lawful = all(any(law.name is name for law in laws) for name in self.claim.free if name.random)
        return lawful and self.claim.free.keys() <= t.free_names(*left, *laws).keys()

    def is_described(self, symbol: Symbol) -> bool:
        """Whether the text says what kind of thing a symbol is, so that no more is likely to be meant."""
        note = symbol.note
        stated = (note.rank is not None and note.binding) or note.law is not None or self.survey.is_bounded(symbol.key)
        return stated or not _TELLING.isdisjoint(note.adjectives)


def has(node: t.Node, *kinds: type) -> bool:
    return any(isinstance(part, kinds) for part in t.walk(node))

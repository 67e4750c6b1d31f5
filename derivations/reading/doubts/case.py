"""A link with its fullest usual reading, which is what each doubt looks at."""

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

    def is_described(self, symbol: Symbol) -> bool:
        """Whether the text says what kind of thing a symbol is, so that no more is likely to be meant."""
        note = symbol.note
        stated = (note.rank is not None and note.binding) or note.law is not None or self.survey.is_bounded(symbol.key)
        return stated or not _TELLING.isdisjoint(note.adjectives)


def has(node: t.Node, *kinds: type) -> bool:
    return any(isinstance(part, kinds) for part in t.walk(node))


def unfolds(node: t.Node) -> bool:
    return any(isinstance(part, t.Use) and part.name.body is not None for part in t.walk(node))

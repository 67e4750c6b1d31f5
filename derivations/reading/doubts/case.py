"""A link with its fullest usual reading, which is what each doubt looks at."""

from functools import cached_property

from derivations import terms as t
from derivations.reading.context.chains import EQUALS
from derivations.reading.inference.symbols import Symbol
from derivations.reading.links.survey import Survey
from derivations.reading.names.mentions import variables

_TELLING = frozenset(("arbitrary", "complex", "invertible", "positive", "nonzero"))


class Case:
    def __init__(self, survey: Survey) -> None:
        self.survey, self.setting, self.known, self.link = survey, survey.setting, survey.known, survey.link
        self.trial, self.found = next((pair for pair in survey.found if not pair[0].partial), survey.found[0])
        self.reading = self.found.readings[0]
        self.claim = _main_part(self.reading.claim)
        self.uses = variables(*survey.sides)
        self.chained = bool(self.setting.chain.links[1:])

    @cached_property
    def is_modelled(self) -> bool:
        """Whether laws fix the value of its left side, and each other name is a parameter or on both sides."""
        claim, context = self.claim, t.relevant(self.reading.context, self.claim)
        laws = [item.claim for item in context if isinstance(item.claim, t.Distributed)]
        if not claim.children or not (laws or has(claim, t.Draw)) or any(name.inputs for name in claim.free):
            return False
        left, rest = claim.children[0].free.keys(), t.free_names(*claim.children[1:]).keys()
        means = (node for node in t.walk(claim) if isinstance(node, t.Expectation | t.Covariance))
        own = {name for name in left ^ rest if name.field != "integer" and not (name in left and has(claim, t.Draw))}
        return (
            {name for name in claim.free if name.random} | own <= t.free_names(*laws).keys()
            and all(any(law.name is name for law in laws) for name in claim.free if name.random)
            and all(any(name.random for name in node.free) for node in means)
        )

    @property
    def is_of_method(self) -> bool:
        """Whether it rests on the setup of an iterative method. An equation by its rule alone is plain algebra."""
        method = self.survey.trials.method
        plain = self.link.sign.text in EQUALS and not (method.functions or method.projects)
        return self.trial.setup is not None and not (plain or self.found.misshapen)

    def is_described(self, symbol: Symbol) -> bool:
        """Whether the text says what kind of thing a symbol is, so that no more is likely to be meant."""
        note = symbol.note
        stated = (note.rank is not None and note.binding) or note.law is not None or self.survey.is_bounded(symbol.key)
        return stated or not _TELLING.isdisjoint(note.adjectives)


def has(node: t.Node, *kinds: type) -> bool:
    return any(isinstance(part, kinds) for part in t.walk(node))


def _main_part(claim: t.Claim) -> t.Claim:
    """A link with remainders makes several claims, of which the first compares its sides."""
    parts = claim.claims if isinstance(claim, t.And | t.Or) else ()
    parts = (claim.conclusion,) if isinstance(claim, t.Implies) else parts
    found = _main_part(parts[0]) if parts else claim
    return found if isinstance(found, t.BigO) else claim

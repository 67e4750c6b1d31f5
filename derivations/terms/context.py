"""Hypotheses, and which of them bear on a claim."""

from collections.abc import Iterable
from contextvars import ContextVar

from msgspec import Struct

from derivations.terms.chance import Distributed
from derivations.terms.claims import Trait
from derivations.terms.nodes import Claim, Name, free_names
from derivations.terms.optima import Classed


class Hypothesis(Struct, frozen=True):
    label: str  # how a report names it
    claim: Claim
    trust: str = ""  # the author's reason, if it is an `assumed` step or rests on one


Context = tuple[Hypothesis, ...]


class _Index:
    """Where each name occurs in the latest context. A file's contexts mostly extend each other."""

    def __init__(self) -> None:
        self.context: Context = ()
        self.places: dict[Name | None, list[int]] = {}  # None stands for the hypotheses that use no name

    def of(self, context: Context) -> dict[Name | None, list[int]]:
        if context[: len(self.context)] != self.context:
            self.context, self.places = (), {}
        for place in range(len(self.context), len(context)):
            for name in context[place].claim.free or [None]:
                self.places.setdefault(name, []).append(place)
        self.context = context
        return self.places


_INDEX = ContextVar[_Index]("index")  # one for each thread


def relevant(context: Iterable[Hypothesis], claim: Claim) -> Context:
    """The hypotheses that constrain the names in `claim`, directly or through other names, in their given order."""
    context, names = tuple(context), set(claim.free)
    _INDEX.set(index := _INDEX.get(None) or _Index())
    places = index.of(context)
    chosen = set(places.get(None, ()))
    while found := {
        n for name in names for n in places.get(name, ()) if n not in chosen and _constrains(context[n].claim, names)
    }:
        chosen |= found
        names.update(name for n in found for name in context[n].claim.free)
    return tuple(context[n] for n in sorted(chosen))


def _constrains(claim: Claim, names: set[Name]) -> bool:
    if isinstance(claim, Distributed | Classed):
        return claim.name in names
    if isinstance(claim, Trait):  # a rank orders two sizes; no other adjective says anything of them
        return claim.name in names or ("rank" in claim.adjective and names >= free_names(*claim.name.shape).keys())
    return True

"""Hypotheses, and which of them bear on a claim."""

from collections.abc import Iterable
from dataclasses import dataclass

from derivations.terms.claims import Distributed, Trait
from derivations.terms.nodes import Claim, Name, free_names


@dataclass(frozen=True)
class Hypothesis:
    label: str  # how a report names it
    claim: Claim
    trust: str = ""  # the author's reason, if it is an `assumed` step or rests on one


Context = tuple[Hypothesis, ...]


def relevant(context: Iterable[Hypothesis], claim: Claim) -> Context:
    """The hypotheses that constrain the names in `claim`, directly or through other names, in their given order."""
    context, names = tuple(context), set(claim.free)
    chosen: set[int] = set()
    while found := [n for n, item in enumerate(context) if n not in chosen and _constrains(item.claim, names)]:
        chosen.update(found)
        names.update(name for n in found for name in context[n].claim.free)
    return tuple(context[n] for n in sorted(chosen))


def _constrains(claim: Claim, names: set[Name]) -> bool:
    if names.isdisjoint(claim.free):
        return not claim.free
    if isinstance(claim, Distributed):
        return claim.name in names
    if isinstance(claim, Trait):  # a rank orders two sizes; no other adjective says anything of them
        return claim.name in names or ("rank" in claim.adjective and names >= free_names(*claim.name.shape).keys())
    return True

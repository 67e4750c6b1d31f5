"""Proves a step from the theorems that it cites. Trusted to use only those that are themselves proved."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from msgspec.structs import replace

from derivations import search
from derivations.citing import theorems
from derivations.citing.instances import SIDE_WORK, Finder, Instance
from derivations.citing.theorems import Theorem
from derivations.kernel.sequent import Proof
from derivations.steps import Step
from derivations.terms import Claim, Context

MAX_INSTANCES = 3  # of one theorem


class Citation:
    def __init__(self, sources: Sequence[str | Step], seed: int) -> None:
        self.sources, self.seed = sources, seed
        self.unmet = ""  # the hypothesis at which the best attempt stopped

    def theorems(self) -> Iterator[Theorem]:
        for source in self.sources:
            if isinstance(source, str):
                yield from theorems.of_entry(source, self.seed)
            else:
                yield from theorems.of_step(source, Citation(source.by, self.seed).is_proved)

    def is_proved(self, claim: Claim, context: Context) -> bool:
        return bool(search.prove(claim, context) or self.prove(claim, context))

    def prove(self, claim: Claim, context: Context) -> Proof | None:
        """From one conclusion, or else from all at once."""
        finder, found = Finder(claim, context), list[Instance]()
        for theorem in self.theorems():
            for instance in islice(finder.instances(theorem), MAX_INSTANCES):
                if proof := _from([instance], claim, context, SIDE_WORK):
                    return proof
                found.append(instance)
        self.unmet = finder.unmet[1]
        harder = chain(([each] for each in found[::-1][:MAX_INSTANCES]), [found] * (len(found) > 1))
        return next(filter(None, (_from(each, claim, context, search.WORK) for each in harder)), None)


def _from(instances: list[Instance], claim: Claim, context: Context, work: int) -> Proof | None:
    facts = tuple(fact for instance in instances for fact in instance.facts)
    proof = search.prove(claim, (*facts, *context), work=work)
    if proof is None or not all(instance.theorem.is_proved() for instance in instances):
        return None
    whole = replace(proof, hypotheses=tuple(each for each in proof.hypotheses if each in context))
    for instance in (each for each in instances if not set(each.facts).isdisjoint(proof.hypotheses)):
        whole += replace(instance.support, lemmas=(instance.theorem.source,))
    return whole

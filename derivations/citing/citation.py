"""Proves a step from the theorems that it cites. Trusted to use a conclusion only once its hypotheses are proved."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

from msgspec import Struct
from msgspec.structs import replace

from derivations import printing, search
from derivations.citing import theorems
from derivations.citing.matching import Candidates
from derivations.citing.renaming import Images, Misfit, as_name, renamed
from derivations.citing.theorems import Theorem
from derivations.kernel.sequent import Proof
from derivations.steps import Step
from derivations.terms import (
    INFINITY,
    SCALAR,
    Claim,
    Classed,
    Context,
    ForAll,
    Hypothesis,
    Name,
    Relation,
    Term,
    free_names,
)
from derivations.terms.build import equal

MAX_ATTEMPTS = 2000  # to give a name an image
MAX_INSTANCES = 3  # of one theorem
SIDE_WORK = 20_000  # for the proof of one hypothesis


class Instance(Struct, frozen=True):
    theorem: Theorem
    facts: Context  # its conclusions, in the document's terms
    support: Proof  # of its hypotheses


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
        finder, found = _Finder(claim, context), list[Instance]()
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
        whole += replace(instance.support, goals=(), lemmas=(instance.theorem.source,))
    return whole


class _Finder:
    """Tries images for a theorem's names, hypothesis by hypothesis."""

    def __init__(self, claim: Claim, context: Context) -> None:
        self.claim, self.context = claim, context
        self.candidates = Candidates(claim, (each.claim for each in context))
        self.kinked = {each.claim.name for each in context if isinstance(each.claim, Classed)}  # it may not be smooth
        self.proofs: dict[object, Proof | None] = {}
        self.attempts, self.unmet = 0, (-1, "")

    def instances(self, theorem: Theorem) -> Iterator[Instance]:
        self.attempts, seen = 0, list[Images]()
        for start in chain(self.candidates.by_shape_of(theorem.conclusions[0], theorem.names), [{}]):
            for images, support in self._completed(theorem, start, theorem.hypotheses, Proof()):
                if images not in seen and (instance := self._instance(theorem, images, support)):
                    seen.append(images)
                    yield instance

    def _completed(
        self, theorem: Theorem, images: Images, waiting: Context, support: Proof
    ) -> Iterator[tuple[Images, Proof]]:
        """Images for all but the scalars that only the conclusion has, with a proof of every hypothesis."""
        if self.attempts > MAX_ATTEMPTS:
            return
        self.attempts += 1
        first = min(waiting, key=lambda each: len(each.claim.free.keys() - images.keys()), default=None)
        wanted = first.claim.free if first else _fixed(theorem)
        if missing := sorted((name for name in wanted if name not in images), key=lambda name: name.field == "integer"):
            for extended in (
                self.candidates.of(missing[0], images, first and first.claim)
                if missing[0] not in theorem.chosen
                else ()
            ):
                yield from self._completed(theorem, extended, waiting, support)
        elif first is None:
            yield images, support
        elif (proof := self._met(first.claim, {name: images[name] for name in wanted})) is not None:
            rest = tuple(each for each in waiting if each is not first)
            yield from self._completed(theorem, images, rest, support + proof)
        else:
            why = f"{theorem.source} needs {printing.text(first.claim)}, which is not shown here"
            self.unmet = max(self.unmet, (len(theorem.hypotheses) - len(waiting), why), key=lambda pair: pair[0])

    def _met(self, hypothesis: Claim, images: Images) -> Proof | None:
        if (key := (hypothesis, *images.items())) not in self.proofs:
            self.proofs[key] = None
            with suppress(Misfit):
                self.proofs[key] = self._shown(renamed([hypothesis], images)[0][0])
        return self.proofs[key]

    def _shown(self, claim: Claim, *more: Hypothesis) -> Proof | None:
        """From the hypotheses about the same names, and those about numbers alone."""
        near = tuple(
            each for each in self.context if all(name in claim.free or _is_number(name) for name in each.claim.free)
        )
        if same := [each for each in near if each.claim == claim]:
            return Proof((same[0],))
        proof = search.prove(claim, (*near, *more), total=True, work=SIDE_WORK)
        return proof and replace(proof, hypotheses=tuple(each for each in proof.hypotheses if each in near))

    def _instance(self, theorem: Theorem, images: Images, support: Proof) -> Instance | None:
        claims = [*theorem.conclusions, *(each.claim for each in theorem.hypotheses)]
        bounds = [claim for name in images if name.within for claim in _within(name)]
        try:
            (conclusion, *rest), copies = renamed([*claims, *bounds], images)
        except Misfit:
            return None
        general = tuple(copies[name] for name in theorem.names if name not in images)
        shared = any(name.field != "integer" and name in self.claim.free for name in conclusion.free)
        if not self.kinked.isdisjoint(map(as_name, images.values())) or not (shared or general):
            return None
        values = [image for image in images.values() if isinstance(image, Term)]
        values += _sides(conclusion) if theorem.partial else ()
        given = [Hypothesis("", equal(side, side)) for side in _sides(self.claim)]  # a step holds where it is defined
        for owed in (
            *rest[len(claims) - 1 :],
            *(equal(value, value) for value in values if value not in _sides(self.claim)),
        ):
            if (proof := self._shown(owed, *given)) is None:
                return None
            support += proof
        if theorem.partial and not isinstance(conclusion, Relation):
            return None
        facts = ForAll(general, conclusion) if general else conclusion, *rest[: len(theorem.conclusions) - 1]
        return Instance(theorem, tuple(Hypothesis(theorem.source, fact) for fact in facts), support)


def _is_number(name: Name) -> bool:
    return name.shape == SCALAR and not (name.ranges or name.inputs or name.random)


def _fixed(theorem: Theorem) -> list[Name]:
    """The names over which its conclusion cannot be stated for all values."""
    sizes = (size for name in (*theorem.names, *theorem.chosen) for size in name.sizes)
    held = free_names(*theorem.conclusions[1:], *sizes)
    return [name for name in theorem.names if name in held or not _is_number(name)]


def _within(name: Name) -> list[Claim]:
    assert name.within
    lower, upper = name.within
    return [*[lower <= name.use] * (lower != -INFINITY), *[name.use <= upper] * (upper != INFINITY)]


def _sides(claim: Claim) -> list[Term]:
    return [claim.left, claim.right] if isinstance(claim, Relation) else []

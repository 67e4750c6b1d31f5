"""Finds the instances of a theorem in a document. Trusted to give one only with a proof of all that it needs."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from derivations import printing, search
from derivations.citing.matching import Candidates
from derivations.citing.renaming import Images, Misfit, as_name, renamed
from derivations.citing.theorems import Theorem
from derivations.kernel.sequent import Proof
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
SIDE_WORK = 20_000  # for the proof of one hypothesis


class Instance(Struct, frozen=True):
    theorem: Theorem
    facts: Context  # its conclusions, in the document's terms
    support: Proof  # of its hypotheses


class Finder:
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
            if missing[0] not in theorem.chosen:
                for extended in self.candidates.of(missing[0], images, first.claim if first else None):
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
        """Once each image is shown to be defined and in its name's range, and a partial conclusion to be defined."""
        claims = [*theorem.conclusions, *(each.claim for each in theorem.hypotheses)]
        bounds = [claim for name in images if name.within for claim in _within(name)]
        try:
            (conclusion, *rest), copies = renamed([*claims, *bounds], images)
        except Misfit:
            return None
        general = tuple(copies[name] for name in theorem.names if name not in images)
        shared = any(name.field != "integer" and name in self.claim.free for name in conclusion.free)
        if not (shared or general) or not self.kinked.isdisjoint(map(as_name, images.values())):
            return None
        if theorem.partial and not isinstance(conclusion, Relation):
            return None
        values = [image for image in images.values() if isinstance(image, Term)]
        values += _sides(conclusion) if theorem.partial else ()
        given = [Hypothesis("", equal(side, side)) for side in _sides(self.claim)]  # a step holds where it is defined
        defined = [equal(value, value) for value in values if value not in _sides(self.claim)]
        for owed in (*rest[len(claims) - 1 :], *defined):
            if (proof := self._shown(owed, *given)) is None:
                return None
            support += proof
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

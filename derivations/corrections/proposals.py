"""The edits that are worth reading, the likeliest first: those whose claims hold on a few samples."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice, product

from derivations import terms as t
from derivations.corrections import edits
from derivations.corrections.changes import TIERS, Change, is_idle, only_cancels
from derivations.corrections.displays import Reopened
from derivations.corrections.edits import Edit
from derivations.corrections.places import spans_of
from derivations.corrections.samples import Samples, against, conclusion_of
from derivations.corrections.spans import Span, spans
from derivations.latex.errors import Unreadable
from derivations.latex.tokens import outermost
from derivations.repairs import Site, sites
from derivations.steps import Reading, Step

MAX_SITES = 400  # of one side
BUDGET = 1_000_000  # of the evaluator's work: about what it takes to check a declared equation
DEARER = 20  # times as much for a step that is read by inference, whose flags are rare and whose checks cost more
CHANGE_COST = 6_000  # of building one claim and comparing its sides
MAX_NEIGHBOURS = 3  # readings of a link beside the step
_OTHER = {"left": "right", "right": "left"}

Proposal = tuple[t.Claim, Iterable[Edit]]  # a claim, and the edits that may give it


class Proposals:
    def __init__(self, reading: Reading, place: Reopened, seed: int) -> None:
        self.claim, self.place, self.seed = conclusion_of(reading.claim), place, seed
        self.samples = against(reading, seed)
        self.is_inequality = isinstance(self.claim, t.Relation) and self.claim.sign != "="
        self.budget = BUDGET * (DEARER if reading.guesses else 1)
        link = place.link
        concluded = link.left if link.sign.text == r"\impliedby" else link.right
        self.texts = (
            {"left": concluded, "right": concluded} if link.is_arrow else {"left": link.left, "right": link.right}
        )
        signs = [concluded.tokens[n] for n, _ in outermost(concluded.tokens)] if link.is_arrow else [link.sign]
        self.turns = [edit for sign in signs for edit in edits.of_relation(sign)]

    def __iter__(self) -> Iterator[Edit]:
        if isinstance(self.claim, t.Misshapen):
            for side in self._sides:
                yield from edits.of_shapes(self._spans(side))
        elif not (samples := self.samples):
            yield from self.turns
        else:
            found: Iterable[Proposal] = self._passing(samples)
            if self.is_inequality:  # many an edit makes a bound true by making it loose
                found = sorted(found, key=lambda each: samples.slack(each[0]))
            for _, options in found:
                yield from options

    def _passing(self, samples: Samples) -> Iterator[Proposal]:
        start = samples.work
        for tried, (claim, options) in enumerate(self._all(samples)):
            if tried * CHANGE_COST + samples.work - start > self.budget:
                return
            if samples.allow(claim) and not is_idle(claim) and samples.allow_again(claim):
                yield claim, options

    def _all(self, samples: Samples) -> Iterator[Proposal]:
        claim = self.claim
        if isinstance(claim, t.Rounded):
            if (nearest := samples.nearest(claim.exact, claim.unit)) is not None:
                yield claim.having(decimal=t.term(nearest)), edits.of_decimal(self.place.link.right.tokens, nearest)
            return
        if isinstance(claim, t.Relation) and self.is_inequality:
            yield from ((claim.having(sign=sign), self.turns) for sign in ("<=", ">=") if sign != claim.sign)
        places = {side: list(islice(sites(getattr(claim, side)), MAX_SITES)) for side in ("right", "left")}
        names = {side: _names(claim, places[side], places[_OTHER[side]]) for side in places}
        for side, family in (each for tier in TIERS for each in product(self._sides, tier)):
            for change in family(places[side], names[side]):
                new = change.site.replaced(change.node)
                if new is None or new.shape != getattr(claim, side).shape:
                    continue
                if change.how not in ("replace", "scale") or new.free.keys() <= claim.free.keys():  # none is unbound
                    yield claim.having(**{side: new}), self._written(change, new, side, places[side])

    def _written(self, change: Change, new: t.Term, side: str, places: list[Site]) -> Iterator[Edit]:
        if only_cancels(change, places[0].node, new):
            return
        own, other = self._spans(side), self._spans(_OTHER[side])
        for span in spans_of(change, places, own):
            yield from edits.of_change(change, span, [*own, *other])

    def _spans(self, side: str) -> list[Span]:
        try:
            return spans(self.texts[side].tokens)
        except Unreadable:
            return []

    @cached_property
    def _sides(self) -> tuple[str, ...]:
        """The likelier first. One that the link before has established is left alone."""
        before, after = (each if each and each.readings else None for each in self.place.beside)
        if before and not self._fails(before):
            return ("right",)
        prefers_left = not self._fails(after) if after else bool(before)
        return ("left", "right") if prefers_left else ("right", "left")

    def _fails(self, step: Step) -> bool:
        readings = step.readings[:MAX_NEIGHBOURS]
        return all(isinstance(each.claim, t.Misshapen) or against(each, self.seed) for each in readings)


def _names(claim: t.Claim, own: list[Site], other: list[Site]) -> list[t.Use]:
    """Those that a side may lack: first the ones that only the other side has."""
    here, there = (
        [x.node for x in each if isinstance(x.node, t.Use) and not x.node.arguments] for each in (own, other)
    )
    unwritten = (name.use for name in claim.free if not (name.ranges or name.inputs))
    return list(dict.fromkeys((*(each for each in there if each not in here), *here, *unwritten)))

"""The order in which edits are tried, and the bounds on that work."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from derivations import citing
from derivations import terms as t
from derivations.checker import PASSED
from derivations.corrections import edits, source
from derivations.corrections.changes import FAMILIES, Change
from derivations.corrections.displays import Reopened, reopened
from derivations.corrections.edits import Edit
from derivations.corrections.samples import Samples, against, conclusion_of
from derivations.corrections.spans import Span, spans
from derivations.documents.read import Bookmarks
from derivations.latex.errors import Unreadable
from derivations.repairs import Site, sites
from derivations.results import Repair, Result
from derivations.steps import Reading, Step

MAX_SITES = 400  # of one side
MAX_CHANGES = 120  # that are tried on samples
MAX_READINGS = 12
MAX_CHECKS = 3


def find_repair(step: Step, result: Result, bookmarks: Bookmarks, seed: int) -> Repair | None:
    """For a step that `bookmarks` has read, and whose result says that it is false."""
    reading = _meant(step, result)
    if reading is None or step.role == "definition" or step.code or not (place := reopened(step, bookmarks)):
        return None
    formula, search, checks = place.display.formula, _Search(reading, place, seed), 0
    options = ((edit, source.edited(formula, place.link, edit)) for edit in search.edits())
    typed = ((edit, new) for edit, new in options if new and place.is_typed(new.start, new.end))
    for edit, new in islice(typed, MAX_READINGS):
        again = place.read(new.formula)
        if again is None or again.settled or not again.readings or _is_idle(again.readings[0].claim, reading.claim):
            continue
        outcome = citing.check(again, seed)
        enough = ("proved",) if search.may_creep and edit.old != (place.link.sign,) else PASSED
        if outcome.verdict in enough and _reads_alike(reading, _meant(again, outcome)):
            return source.repair(formula.text, place.link, edit.message, new)
        if (checks := checks + 1) == MAX_CHECKS:
            break
    return None


def _meant(step: Step, result: Result) -> Reading | None:
    """The reading that a result is about."""
    return next((each for each in step.readings if each.guesses == result.guesses), None)


def _is_idle(new: t.Claim, old: t.Claim) -> bool:
    """Whether it is no use as a repair: its shapes do not fit, or the edit only makes two things the same."""
    return isinstance(new, t.Misshapen) or sum(map(_cancels, t.walk(new))) > sum(map(_cancels, t.walk(old)))


def _cancels(node: t.Node) -> bool:
    match node:
        case t.Relation(left, _, right) | t.Div(left, right) | t.Iff(left, right) | t.Implies(left, right):
            return left == right
        case t.Add(terms):
            return any(isinstance(each, t.Neg) and each.operand in terms for each in terms)
    return False


def _reads_alike(old: Reading, new: Reading | None) -> bool:
    """Whether each symbol is the same kind of thing in both, and each notation has the same meaning."""

    def kinds(reading: Reading) -> dict[str, object]:
        names = (node.name for node in t.walk(reading.claim) if isinstance(node, t.Use))
        return {name.latex: (*(size == t.ONE for size in name.shape), len(name.inputs)) for name in names}

    if new is None or (new.guesses and not old.guesses) or not set(new.notations) <= set(old.notations):
        return False
    before, after = kinds(old), kinds(new)
    return all(before[name] == after[name] for name in before.keys() & after.keys())


class _Search:
    def __init__(self, reading: Reading, place: Reopened, seed: int) -> None:
        self.claim, self.place, self.seed = conclusion_of(reading.claim), place, seed
        self.samples = against(reading, seed)

    @property
    def may_creep(self) -> bool:
        """Whether an edit might only make its counterexamples rarer, as a looser bound does. Then it needs a proof."""
        return bool(self.samples and self.samples.plan.rough and isinstance(self.claim, t.Relation))

    def edits(self) -> Iterator[Edit]:
        """The likeliest first."""
        if isinstance(self.claim, t.Misshapen):
            for side in self.sides:
                yield from edits.of_shapes(self.spans[side])
            return
        if self.place.link.sign.text in edits.RELATIONS and self._may_turn():
            yield from edits.of_relation(self.place.link.sign)
        if self.samples:
            yield from self._of_changes(self.samples)

    def _may_turn(self) -> bool:
        """Whether the samples allow another sign of inequality."""
        if not self.samples or not isinstance(self.claim, t.Relation):
            return True
        return any(self.samples.allow(self.claim.having(sign=sign)) for sign in ("<=", ">="))

    def _of_changes(self, samples: Samples) -> Iterator[Edit]:
        claim = self.claim
        fields = {"left": "exact", "right": "decimal"} if isinstance(claim, t.Rounded) else {}
        names = [name.use for name in claim.free if not (name.ranges or name.inputs)]
        terms: dict[str, t.Term] = {side: getattr(claim, fields.get(side, side)) for side in self.sides}
        places = {side: list(islice(sites(term), MAX_SITES)) for side, term in terms.items()}
        changes = ((side, each) for family in FAMILIES for side in places for each in family(places[side], names))
        for side, change in islice(changes, MAX_CHANGES):
            new = change.site.replaced(change.node)
            if samples.are_spent:
                return
            if new is None or new.shape != terms[side].shape:
                continue
            if samples.allow(changed := claim.having(**{fields.get(side, side): new})) and not _is_idle(changed, claim):
                other = self.spans["left" if side == "right" else "right"]
                yield from edits.of_change(change, _repeats(change, places[side]), self.spans[side], other)

    @cached_property
    def spans(self) -> dict[str, list[Span]]:
        link = self.place.link
        try:
            return {"left": spans(link.left.tokens), "right": spans(link.right.tokens)}
        except Unreadable:
            return {"left": [], "right": []}

    @cached_property
    def sides(self) -> tuple[str, ...]:
        """The likelier first. One that the link before has established is left alone."""
        before, after = (each.readings[0] if each and each.readings else None for each in self.place.beside)
        if before and not against(before, self.seed):
            return ("right",)
        prefers_left = not against(after, self.seed) if after else bool(before)
        return ("left", "right") if prefers_left else ("right", "left")


def _repeats(change: Change, places: Sequence[Site]) -> int:
    """How often the part that changes stands before its site."""
    before = next(n for n, site in enumerate(places) if site is change.site)
    scripted = change.site.role in ("index", "limit")
    return sum(site.node == change.of and (not scripted or site.role in ("index", "limit")) for site in places[:before])

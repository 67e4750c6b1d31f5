"""An edit is a repair only if the checker passes the step that it gives, on the same reading of its symbols."""

from itertools import islice

from derivations import citing
from derivations import terms as t
from derivations.checker import PASSED
from derivations.corrections import source
from derivations.corrections.changes import is_idle
from derivations.corrections.displays import reopened
from derivations.corrections.proposals import Proposals
from derivations.documents.read import Bookmarks
from derivations.results import FLAGGED, Repair, Result
from derivations.steps import Reading, Step

MAX_READINGS = 12
MAX_CHECKS = 3
BRIEF_PROOF = 4_000  # for a smooth equation, which passes on samples sooner than a long search fails
USUAL_PROOF = 24_000  # nearly all take less


def find_repair(step: Step, result: Result, bookmarks: Bookmarks, seed: int) -> Repair | None:
    """For a step that `bookmarks` has read, and whose result says that it is false."""
    reading = _meant(step, result)
    if reading is None or step.role == "definition" or step.code or not (place := reopened(step, bookmarks)):
        return None
    formula, proposals, checks = place.display.formula, Proposals(reading, place, seed), 0
    smooth = proposals.samples is not None and not proposals.samples.plan.rough
    options = ((edit, source.edited(formula, place.link, edit)) for edit in proposals)
    typed = ((edit, new) for edit, new in options if new and place.is_typed(new.start, new.end))
    for edit, new in islice(typed, min(MAX_READINGS, place.readings)):
        again = place.read(new.formula)
        if again is None or again.settled or not again.readings or is_idle(again.readings[0].claim):
            continue
        enough = ("proved",) if edit.resizes and proposals.samples and proposals.samples.miss_tails else PASSED
        outcome = citing.check(again, seed, BRIEF_PROOF) if smooth else _checked(again, seed, enough)
        if outcome.verdict in enough and _reads_alike(reading, _meant(again, outcome)):
            return source.repair(formula.text, place.link, edit.message, new)
        if (checks := checks + 1) == MAX_CHECKS:
            break
    return None


def _checked(step: Step, seed: int, enough: tuple[str, ...]) -> Result:
    """A long search for a proof is made only if the samples are not enough."""
    result = citing.check(step, seed, USUAL_PROOF)
    return result if result.verdict in (*enough, *FLAGGED) else citing.check(step, seed)


def _meant(step: Step, result: Result) -> Reading | None:
    """The reading that a result is about."""
    return next((each for each in step.readings if each.guesses == result.guesses), None)


def _reads_alike(old: Reading, new: Reading | None) -> bool:
    """Whether each symbol is the same kind of thing in both, and each notation has the same meaning."""

    def kinds(reading: Reading) -> dict[str, object]:
        names = (node.name for node in t.walk(reading.claim) if isinstance(node, t.Use))
        return {name.latex: (*(size == t.ONE for size in name.shape), len(name.inputs)) for name in names}

    if new is None or (new.guesses and not old.guesses) or not set(new.notations) <= set(old.notations):
        return False
    before, after = kinds(old), kinds(new)
    return all(before[name] == after[name] for name in before.keys() & after.keys())

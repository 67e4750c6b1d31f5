"""One step to one result: which of its readings to judge, and what their results come to."""

from collections.abc import Sequence
from itertools import islice

from msgspec.structs import replace

from derivations import search
from derivations.falsify import Counterexample, Held, Undecided, falsify
from derivations.judging import BRIEF_PROOF, UNCONFIRMED, Cited, Judge, holds, is_equation, sampled, surely_holds
from derivations.repairs import SLIPS, repairs
from derivations.results import FLAGGED, Result
from derivations.steps import Doubt, Ends, Reading, Step
from derivations.terms import (
    Claim,
    Context,
    Relation,
    leaves,
    relevant,
)

LOST = "the ends of its chain disagree on a counterexample, at which one of its sides is undefined"
UNREAD = "a fact that bears on it is not read"
PASSED, QUALIFIED = ("proved", "tested"), ("conditional", "assumed")
MAX_UNDECIDED = 2
MAX_NARROWED = 4  # readings to try under routine conditions
MAX_REPAIRED = 2  # readings in which to look for a slip


def check(step: Step, seed: int = 0, cited: Cited | None = None, work: int = search.WORK) -> Result:
    """`cited` looks for a proof from what the step cites, where search finds none within its `work`."""
    blank = Result(
        step.place,
        step.written,
        step.settled or "open",
        step.reason,
        step.because,
        expected=step.expected,
        singled_out=step.singled_out,
        expanded=step.expanded,
    )
    if step.settled or not step.readings:
        return replace(blank, advice=step.advice)
    hasty = bool(step.readings[0].guesses) and not cited  # a citation stands in for samples only past the full limits
    result = _Check(step, blank, seed, cited, work, hasty).result()
    if hasty and result.verdict in FLAGGED:
        result = _Check(step, blank, seed, cited, work, hasty=False).result()
    if step.role == "definition" and result.verdict not in FLAGGED and not result.fault:
        return replace(blank, verdict="definition")
    return result


class _Check(Judge):
    """A step passes if any reading does, and is false only if every reading that leaves nothing out is.

    Most guessed readings fail, and few are reported. So a `hasty` check only glances at each, and a step that it flags
    must be checked again.
    """

    def result(self) -> Result:
        step, failed, qualified = self.step, dict[Reading, Result](), list[Result]()
        for reading in step.readings:
            if self._is_hopeless(reading, failed) or not self._may_improve(reading, qualified):
                continue
            if (reading.notations and not self._agrees(reading)) or self._is_overruled(reading):
                continue
            result = self._judged(reading, accuse=not reading.guesses)
            if result.verdict in PASSED or result.fault:
                lost = step.ends and reading is step.readings[0] and _lost_domain(step.ends, self.seed)
                return (
                    replace(self.blank, verdict="refuted", reason=LOST, counterexample=lost.values) if lost else result
                )
            if result.verdict in QUALIFIED:
                qualified.append(result)
            else:
                failed[reading] = result
        if not any(result.verdict == "conditional" for result in qualified):
            hopeful = [
                each
                for each, result in failed.items()
                if each.routine and (result.verdict in FLAGGED or each is step.readings[0])
            ]
            better = [each for each in hopeful[:MAX_NARROWED] if self._may_improve(each, qualified)]
            qualified += islice(filter(None, map(self._conditional, better)), 1)
        if qualified and step.role != "definition":
            return min(qualified, key=lambda result: result.verdict != "conditional")
        return self._failure(failed) if failed and not qualified else self.blank

    @staticmethod
    def _is_hopeless(reading: Reading, failed: dict[Reading, Result]) -> bool:
        """Whether the numerics have given up too often on readings with the same pieces uninterpreted."""
        alike = (result for other, result in failed.items() if other.opaque == reading.opaque)
        return sum(result.verdict == "open" for result in alike) >= MAX_UNDECIDED

    def _may_improve(self, reading: Reading, qualified: list[Result]) -> bool:
        """Whether it would give a better verdict than those, if it held."""
        if qualified and reading.conditions and any(result.verdict == "conditional" for result in qualified):
            return False
        return not qualified or self._established(reading.leans_on)

    def _judged(self, reading: Reading, *, accuse: bool = False) -> Result:
        """A proof does not change the verdict of what takes something for granted, so a long one is tried last."""
        if self.hasty and reading.weaker:
            return self._qualified(reading, self.checked(reading, work=BRIEF_PROOF))
        granting = self.hasty and (reading.conditions or reading.leans_on) and self.holds(reading)
        if granting and (reading.conditions or not self._established(reading.leans_on)):
            result = self._qualified(reading, self.checked(reading, work=BRIEF_PROOF))
            if result.verdict in QUALIFIED or result.counterexample is not None:
                return result
        return self._qualified(reading, self.checked(reading, accuse=accuse))

    def _agrees(self, reading: Reading) -> bool:
        """Whether the links beside the step hold with the same second meaning, if they hold with the first."""
        for other in self.step.beside:
            same = [each for each in other.readings if set(each.notations) & set(reading.notations)]
            if same and self.holds(other.readings[0]) and not any(map(self.holds, same)):
                return False
        return True

    def _is_overruled(self, reading: Reading) -> bool:
        """Whether an earlier step holds with only one meaning of a notation, and the reading takes the other."""
        for other in self.step.precedents:
            for notation in sorted(other.choices & self.step.choices):
                meanings = {notation in each.notations for each in other.readings if self.holds(each)}
                if len(meanings) == 1:
                    return (notation in reading.notations) not in meanings
        return False

    def _qualified(self, reading: Reading, result: Result) -> Result:
        """A pass, less what the reading took for granted."""
        if result.verdict not in PASSED:
            return result
        if reading.weaker:
            return replace(result, verdict="open", reason=reading.weaker)
        if result.verdict == "tested" and r"\infty" in reading.opaque and not is_equation(reading.claim):
            return replace(result, verdict="open", reason="it held on short partial sums, which shows little")
        if result.verdict == "tested" and (piece := _lopsided(reading)):
            return replace(result, verdict="open", reason=f"it held on samples, but {piece} is not read")
        if lean := next((each for each in reading.leans_on if not self._established((each,))), None):
            return replace(result, verdict="assumed", reason=f"it follows from {lean.origin}, which is not established")
        if reading.conditions:
            reason = "it holds under a condition that the text does not state"
            return replace(result, verdict="conditional", reason=reason, conditions=reading.conditions)
        return result

    def _conditional(self, reading: Reading) -> Result | None:
        """With as few of the routine conditions as it needs."""
        if not reading.routine or not self.holds(_supplied(reading, reading.routine)):
            return None
        needed = reading.routine
        for condition in reading.routine[::-1]:
            rest = tuple(other for other in needed if other is not condition)
            needed = rest if rest and self._suffices(_supplied(reading, rest)) else needed
        result = self._judged(_supplied(reading, needed))
        return result if result.verdict in QUALIFIED else None

    def _suffices(self, reading: Reading) -> bool:
        """Whether it holds. A condition is not reported just because a glance gave up without it."""
        outcome = sampled(reading.claim, relevant(reading.context, reading.claim), self.seed, self.hasty)
        return holds(reading, self.seed) if isinstance(outcome, Undecided) else isinstance(outcome, Held)

    def _failure(self, failed: dict[Reading, Result]) -> Result:
        step = self.step
        telling = [reading for reading in failed if not (reading.opaque or reading.partial)]
        if telling[1:]:  # what is established adds nothing that could make the step true
            telling = [each for each in telling if not (each.leans_on and self._established(each.leans_on))] or telling
        undecided = [failed[reading] for reading in telling if failed[reading].verdict not in FLAGGED]
        if step.role == "definition":
            undecided = undecided if failed[telling[0]].verdict not in FLAGGED else []
        if self.exact and step.role != "given":
            return undecided[0] if undecided else failed[step.readings[0]]
        if telling and not undecided and step.role != "given" and not self._any_stands(step.doubts):
            usual = [reading for reading in telling if not reading.notations]
            return self._accused(telling[0] if step.role == "definition" else (usual or telling)[-1])
        plain = [reading for reading, result in failed.items() if not reading.opaque and result.verdict in FLAGGED]
        excuses = {kind: [doubt for doubt in step.doubts if kind in doubt.explains] for kind in SLIPS}
        slips = tuple(kind for kind in SLIPS if plain and not self._any_stands(excuses[kind]))
        for reading in plain[:MAX_REPAIRED]:
            for each in (
                reading,
                *[_supplied(reading, reading.routine)] * bool(reading.routine and reading is plain[0]),
            ):
                if kind := _slip(each, slips, self.seed, self.hasty):
                    return self._accused(each, f", and would hold with one {kind} changed")
        if step.role == "given":
            return replace(self.blank, verdict="given")
        first = next(iter(telling or failed))
        if first.opaque:
            why = step.reason or f"{max(first.opaque, key=len)} is not read"
            return replace(
                self.blank, reason=f"it does not follow by rearranging alone, and {why}", guesses=first.guesses
            )
        result = undecided[0] if undecided else failed[first]
        if result.reason == UNCONFIRMED:
            careful = _Check(step, self.blank, self.seed, self.cited, self.work, hasty=False)
            if (result := careful.checked(first)).verdict in PASSED:
                return careful.result()
        if result.verdict in FLAGGED:
            doubt = next((each.reason for each in step.doubts if self._any_stands([each])), UNREAD)
            result = replace(result, verdict="open", reason=f"{result.reason}, but {doubt}", hint="")
        return replace(result, advice=step.advice)

    def _established(self, steps: tuple[Step, ...]) -> bool:
        return all(any(map(self.holds, _all_readings(step))) for step in steps)

    def _any_stands(self, doubts: Sequence[Doubt]) -> bool:
        """Whether one of them has not lapsed. Those that need no samples come first."""
        return not all(doubt.unless for doubt in doubts) or not all(self._established(doubt.unless) for doubt in doubts)

    def _accused(self, reading: Reading, more: str = "") -> Result:
        if self.hasty:
            return replace(self.blank, verdict="suspect", reason=UNCONFIRMED)
        result = self.checked(reading, accuse=True)
        if result.verdict not in FLAGGED:
            return result
        return replace(result, reason=result.reason + more, advice=self.step.advice)


def _lopsided(reading: Reading) -> str:
    """A piece that is not interpreted, on one side of an inequality. Its stand-in may just be large."""
    claim = reading.claim
    names = (
        claim.left.free.keys() ^ claim.right.free.keys() if isinstance(claim, Relation) and claim.sign != "=" else ()
    )
    return min((name.latex for name in names if name.latex in reading.opaque), default="")


def _supplied(reading: Reading, conditions: Context) -> Reading:
    labels = (*reading.conditions, *(condition.label for condition in conditions))
    return replace(reading, context=(*reading.context, *conditions), conditions=labels)


def _all_readings(step: Step) -> tuple[Reading, ...]:
    return (*step.readings, *(_supplied(each, each.routine) for each in step.readings if each.routine))


def _lost_domain(ends: Ends, seed: int) -> Counterexample | None:
    """For a link that holds. If the chain is false from its left side on and true from its right, the link is why."""
    for reading, wanted in ((ends.whole, Counterexample), (ends.from_left, Counterexample), (ends.from_right, Held)):
        if not isinstance(sampled(reading.claim, reading.context, seed, False), wanted):
            return None
    found = falsify(ends.from_left.claim, ends.from_left.context, seed)
    return found if isinstance(found, Counterexample) else None


def _slip(reading: Reading, kinds: tuple[str, ...], seed: int, hasty: bool) -> str | None:
    """The kind of small edit that would make a false step true, if there is one."""
    for kind, edits in repairs(reading, kinds):  # one counterexample to all the edits at once settles most
        if holds(edits, seed, hasty) and any(
            surely_holds(replace(edits, claim=each), seed, hasty) for each in leaves(edits.claim.parts, Claim)
        ):
            return kind
    return None

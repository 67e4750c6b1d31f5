"""Whether a student's claim is true at a step, and which hypotheses it may use for that.

Samples count as evidence only under the step's own hypotheses. Together, all those of a derivation may leave the
numerics nothing but degenerate samples, on which anything holds. So only a proof can make use of the others.
"""

from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from derivations import search
from derivations.falsify import Counterexample, falsify
from derivations.judging import BRIEF_PROOF, sampled
from derivations.lessons.answers.ranges import out_of_range
from derivations.lessons.likeness import same
from derivations.lessons.material import PASSING, Position
from derivations.lessons.numbers import answer, in_examples, question
from derivations.lessons.scope import is_equality
from derivations.lessons.sheets import Row
from derivations.printing import text
from derivations.results import Place, Result
from derivations.running.units import check_step
from derivations.steps import Reading, Step
from derivations.terms import (
    Claim,
    Context,
    Derivative,
    ForAll,
    Hypothesis,
    Iff,
    Implies,
    Name,
    Relation,
    Use,
    relevant,
    unfolds,
)

NOT_PROVED = "no proof was found from the other hypotheses"
FEW = "no proof was found, and samples under a bound for all values show too little"
NO_VALUE = "It has no value"
_FALSE = Result(Place("", 1), "", "refuted", "it fails on a counterexample")


class Finding(Struct, frozen=True):
    result: Result
    context: Context  # under which it was reached
    borrowed: bool = False  # it fails under the step's own hypotheses, and is proved with others
    shown: Sequence[Row] = ()  # its counterexample, if that comes from an example


def premises_in(claim: Claim | str | None) -> Context:
    match claim:
        case Implies(premise, inner) | Iff(premise, inner):
            return (Hypothesis("the premise", premise), *premises_in(inner))
        case ForAll(_, inner):
            return premises_in(inner)
    return ()


class Grounds(Struct, frozen=True, dict=True):
    line: Position

    @cached_property
    def known(self) -> Relation | None:
        """The author's line, if it holds or is laid down."""
        line = self.line
        return line.relation if line.step.settled in ("definition", "assumed") or line.verdict in PASSING else None

    @cached_property
    def cited(self) -> Context:
        line, reading = self.line, self.line.reading
        if reading is None:
            return ()
        laid_down = line.step.settled and not (isinstance(reading.claim, Relation) and unfolds(reading.claim.left))
        own = [Hypothesis("this line", reading.claim)] * bool(laid_down)
        return (*reading.context, *own, *premises_in(reading.claim))

    @cached_property
    def standing(self) -> Context:
        """All that is taken for granted here, without what follows from it, or what a later line brings in."""
        line = self.line
        later = [each.claim for step in line.lesson.steps[line.number :] if step.settled for each in step.readings]
        roots = tuple(item for item in line.lesson.standing(line.number - 1) if item.claim not in later)
        return (*roots, *premises_in(line.reading.claim)) if roots and line.reading else self.cited

    def home(self, claim: Claim) -> "Grounds":
        """Those of the step that is best placed to judge the claim: it may be a result from elsewhere in the lesson."""
        if not isinstance(claim, Relation):
            return self
        line, lesson = self.line, self.line.lesson
        lasting = (Position(lesson, position + 1) for position in lesson.earlier(len(lesson)))
        others = [each for each in lasting if not (each.step.settled or premises_in(each.statement))]
        alike = [
            (each, own)
            for each in (line, *reversed(others))
            if (own := each.relation) is not None and same(own.left, claim.left)
            if each is line or (each.verdict == "proved" and not each.result.assumed)
        ]
        best = next((each for each, own in alike if same(own, claim)), alike[0][0] if alike else line)
        return self if best is line else Grounds(best)

    def finding(self, reading: Reading) -> Finding:
        """By way of the author's line, where that is quicker or the only way."""
        if (member := out_of_range(reading.claim)) is not None:
            reason = f"{NO_VALUE}: an index of {text(member)} leaves its range."
            return Finding(replace(_FALSE, verdict="open", reason=reason), self.cited)
        bridge = self.bridge(reading.claim)
        crossing = [] if bridge is None else [replace(reading, claim=bridge)]
        equivalent = crossing * (self.known is not None and self.known.sign == "=")
        if bridge is not None and bridge.sign in ("=", "<=", ">=") and same(bridge.left, bridge.right):
            return Finding(self._author, self.cited)
        seen = self._in_example(reading, (*crossing, reading))
        if seen and any(name.inputs or name.ranges for name in reading.claim.free):
            return seen  # functions that meet the hypotheses are slow to sample, and hard to read
        for form in (*crossing, reading):
            result = self._checked(form, self.cited)
            if (result.verdict in PASSING and not seen) or result.fault:
                weaker = form is not reading and (result.verdict, self._author.verdict) == ("proved", "tested")
                return Finding(self._author if weaker else result, self.cited)
            if result.verdict == "refuted" and form in equivalent:
                break
        for each in (reading, *equivalent):
            context = _about(self.standing, each.claim) if self.standing != self.cited else self.cited
            if refuted := self._refuted(each, context):
                return Finding(refuted, context)
        if seen:
            return seen
        near, wider = self._near(reading.claim), _about(self.standing, reading.claim)
        for each in equivalent or (*crossing, reading) if self.standing != self.cited else ():
            if proved := self._proved(each, near) or self._proved(each, wider):
                return replace(proved, borrowed=result.verdict == "refuted")
        return self.unsupported(form) if result.verdict == "refuted" else Finding(result, self.cited)

    @property
    def _author(self) -> Result:
        return replace(self.line.result, verdict="proved") if self.line.step.settled else self.line.result

    def unsupported(self, reading: Reading) -> Finding:
        """For a claim that fails under the step's own hypotheses, and perhaps not under all."""
        result = self._refuted(reading, self.cited) or _FALSE
        return Finding(replace(result, verdict="open", reason=NOT_PROVED), self.cited)

    def _in_example(self, reading: Reading, forms: Sequence[Reading]) -> Finding | None:
        """Its failure in an example that meets every hypothesis. A proof of any form outweighs those floats."""
        claim, own = reading.claim, self.line.relation
        if own is None or not isinstance(claim, Relation) or not self.line.lesson.examples or reading.inexact:
            return None
        asked = replace(question(self.line), claim=claim, context=relevant(self.standing, claim))
        for case in in_examples(asked, 0, {}, False, []):
            if case.instance.holds is False and not case.broken:
                if any(search.prove(form.claim, relevant(self.cited, form.claim), work=BRIEF_PROOF) for form in forms):
                    return None
                result = replace(_FALSE, counterexample=case.instance.values, values=case.instance.sides)
                return Finding(result, self.cited, shown=answer(asked, case).evidence("counterexample"))
        return None

    def _refuted(self, reading: Reading, context: Context) -> Result | None:
        """With a small counterexample, less the names that only the hypotheses have."""
        claim = reading.claim
        found = falsify(claim, relevant(context, claim), self.line.lesson.seed)
        if not isinstance(found, Counterexample) or reading.inexact:
            return None
        others = {name.latex for item in context for name in item.claim.free if not name.random}
        others -= {name.latex for name in claim.free}
        values = {name: value for name, value in found.values.items() if name not in others}
        return replace(_FALSE, counterexample=values, values=found.sides, hint=found.hint)

    def bridge(self, claim: Claim) -> Relation | None:
        """What the author's right side must do for the claim to follow from the author's line."""
        known = self.known
        if known is None or not isinstance(claim, Relation) or not same(claim.left, known.left):
            return None
        if known.sign == "=":
            return claim.having(left=known.right)
        if known.sign == "!=" or claim.sign[0] != known.sign[0]:
            return Relation(known.right, "=", claim.right) if claim.sign == known.sign else None
        return Relation(known.right, claim.sign if known.sign[1:] else "<=" if "<" in claim.sign else ">=", claim.right)

    def _checked(self, reading: Reading, context: Context) -> Result:
        """A failure is not explained yet, since that takes longer than finding it.

        The samples that meet a bound at all values mostly meet it with room to spare, and would pass a sharper one.
        """
        claim, seed = reading.claim, self.line.lesson.seed
        if isinstance(sampled(claim, relevant(context, claim), seed, False), Counterexample) and not reading.inexact:
            return _FALSE
        result = check_step(Step(_FALSE.place, "", (replace(reading, context=context),)), seed)
        loose = tuple(item for item in context if not isinstance(item.claim, ForAll) or is_equality(item.claim))
        if result.verdict != "tested" or relevant(loose, claim) == relevant(context, claim):
            return result
        return (
            result if self._checked(reading, loose).verdict in PASSING else replace(result, verdict="open", reason=FEW)
        )

    def _proved(self, reading: Reading, more: Context) -> Finding | None:
        """By both engines, under just the hypotheses that a proof needs."""
        context = relevant(dict.fromkeys((*self.cited, *more)), reading.claim)
        proof = search.prove(reading.claim, context)
        used = (*self.cited, *(item for item in proof.hypotheses if item not in self.cited)) if proof else ()
        if proof is None or any(line.verdict != "proved" for item, line in self._results.items() if item in used):
            return None
        results = (self._checked(reading, each) for each in (proof.hypotheses, used))
        return next((Finding(result, used) for result in results if result.verdict == "proved"), None)

    @cached_property
    def _results(self) -> dict[Hypothesis, Position]:
        lesson = self.line.lesson
        lines = (Position(lesson, position + 1) for position in lesson.earlier(self.line.number - 1))
        return {Hypothesis(f"step {line.number}", line.reading.claim): line for line in lines if line.reading}

    def _near(self, claim: Claim) -> Context:
        """The hypotheses and the earlier results that bring in no other name."""
        claims = [claim, *(item.claim for item in self.cited), *([] if self.known is None else [self.known])]
        names = {name for each in claims for name in each.free}
        return tuple(item for item in (*self.standing, *self._results) if item.claim.free.keys() <= names)


def _values(claim: Claim) -> set[Name]:
    return {name for name in claim.free if name.field != "integer"}


def _determined(claim: Claim) -> Name | None:
    """The name to which an equation gives a value, or a rate of change."""
    match claim:
        case ForAll(_, inner):
            return _determined(inner)
        case Relation(Use(name) | Derivative(Use(name)), "=") if name.body is None:
            return name
    return None


def _about(hypotheses: Context, claim: Claim) -> Context:
    """Less those that share only sizes with the claim, or only give another name its value or its motion."""
    wanted = _values(claim)
    for name in (name for item in hypotheses for name in item.claim.free if name not in claim.free):
        own = [item.claim for item in hypotheses if name in item.claim.free]
        if len(own) <= 1 + bool(name.inputs or name.ranges) and all(_determined(each) is name for each in own):
            return _about(tuple(item for item in hypotheses if name not in item.claim.free), claim)
    while more := {x for item in hypotheses if _values(item.claim) & wanted for x in _values(item.claim)} - wanted:
        wanted |= more
    return tuple(item for item in hypotheses if _values(item.claim) <= wanted)

"""Marks a student's line. Any true line is correct, and one that takes the step in question also moves on."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from msgspec.structs import replace

from derivations.falsify.decide import EARLY
from derivations.judging import holds
from derivations.lessons.answers.ranges import out_of_range
from derivations.lessons.answers.reading import Link, links_in
from derivations.lessons.answers.spelling import Spelling
from derivations.lessons.grounds import NO_VALUE, NOT_PROVED, Finding, Grounds, premises_in
from derivations.lessons.hints import slip
from derivations.lessons.likeness import same
from derivations.lessons.material import PASSING, Position
from derivations.lessons.progress import FLIPPED, IDLE, Shortfall, ends, is_idle, shortfall
from derivations.lessons.scope import LessonError
from derivations.lessons.sheets import Row, Sheet, evidence, formula
from derivations.printing import latex, text
from derivations.results import Result
from derivations.steps import Reading
from derivations.terms import INFINITY, Claim, Implies, Neg, Relation

UNDEFINED = "not both defined"
LUCKY = "it comes out the same here only because that part is 0"


class Attempt(Sheet, frozen=True):
    claim: Claim
    result: Result
    shortfall: Shortfall | None = None  # of a true line
    shown: Sequence[Row] = ()  # in the place of the result's counterexample

    @property
    def correct(self) -> bool:
        """Whether it is true."""
        return self.result.verdict in PASSING

    @property
    def answers(self) -> bool:
        """Whether it is true and takes the whole step."""
        return self.correct and self.shortfall is None

    @property
    def helps(self) -> bool:
        """Whether it is true and takes at least a part of the step."""
        return self.correct and (self.shortfall is None or self.shortfall.partial)

    @property
    def idle(self) -> bool:
        """Whether it only repeats its own left side."""
        return self.shortfall is IDLE

    @property
    def rows(self) -> list[Row]:
        verdict = self.result.verdict
        words = {
            "proved": "✓ Correct, and proved.",
            "tested": f"✓ Correct on all {self.result.samples} cases tried, though not proved.",
            "refuted": "✗ Not true in general.",
        }.get(verdict, f"? Not decided: {self.result.reason}")
        if verdict == "open" and self.result.reason == NOT_PROVED:
            words, verdict = "✗ It does not follow from what this step cites.", "refuted"
        if verdict == "open" and self.result.reason.startswith(NO_VALUE):
            words, verdict = f"✗ {self.result.reason}", "refuted"
        if verdict == "open" and UNDEFINED in self.result.reason:
            words, verdict = f"✗ {NO_VALUE} at any sample.", "refuted"
        mark = [Row("", words, style=verdict)] if self.helps or not self.correct else []
        remark = [Row("", self.shortfall.words, style="open")] if self.shortfall else []
        rest = replace(self.result, counterexample=None, values=None) if self.shown else self.result
        return [formula("your line", self.claim), *mark, *remark, *self.shown, *evidence(rest)]


def attempt(line: Position, answer: Any) -> Attempt:
    """In the step's place."""
    return _marked(Grounds(line), answer, line.relation, asked=True)


def extension(line: Position, answer: Any) -> Attempt:
    """After the step."""
    own = line.relation
    return _marked(Grounds(line), answer, None if own is None else Relation(own.right, "=", own.right), asked=False)


def read(grounds: Grounds, answer: Any, start: Relation | None) -> list[Link]:
    """Less any premise that the step has too."""
    line = grounds.line
    own = [line.reading.claim] if line.reading else []
    others = [reading.claim for step in line.lesson.steps for reading in step.readings[:1]]
    spelling = Spelling(own, others, tuple(dict.fromkeys((*grounds.cited, *grounds.standing))))

    def bare(claim: Claim) -> Claim:
        granted = (item.claim for each in own for item in premises_in(each))
        if isinstance(claim, Implies) and any(same(claim.premise, premise) for premise in granted):
            return bare(claim.conclusion)
        return claim

    links = links_in(answer, spelling, start, line.lesson.macros)
    return [tuple(replace(reading, claim=bare(reading.claim)) for reading in link) for link in links]


def _as_written(line: Position, answer: Any, start: Relation | None) -> list[Link]:
    """A document may use notation that only its directives explain. Its own line is understood all the same."""
    spellings = [line.step.written, line.latex]
    if start is not None and start is line.relation:
        spellings += [latex(start.right), text(start.right), line.step.typed[1], line.step.typed[1].lstrip("=")]
    if (
        line.reading
        and isinstance(answer, str)
        and "".join(answer.split()) in {"".join(x.split()) for x in spellings if x}
    ):
        return [(Reading(line.statement if line.relation is None else line.relation),)]  # type: ignore[arg-type]
    return []


def _marked(grounds: Grounds, answer: Any, start: Relation | None, *, asked: bool) -> Attempt:
    """The verdict on the first link that is not correct, or else on the whole."""
    try:
        links = read(grounds, answer, start)
    except LessonError:
        if grounds.line.step.place.derivation or not (links := _as_written(grounds.line, answer, start)):
            raise
    claims, findings = [], []
    for link in links:
        claim, finding = judged(link, grounds)
        if finding.result.verdict not in PASSING:
            return Attempt(
                claim, replace(finding.result, hint=_hint(claim, finding, grounds, asked)), shown=finding.shown
            )
        claims.append(claim)
        findings.append(finding)
    whole, weakest = ends(claims), max(findings, key=lambda finding: finding.result.verdict == "tested")
    short = shortfall(whole, grounds, weakest.context) if asked else IDLE if is_idle(whole) else None
    return Attempt(whole, replace(weakest.result, hint=""), short)


def judged(link: Link, grounds: Grounds) -> tuple[Claim, Finding]:
    """By a meaning that is true, or else by the likeliest that is decided."""

    def seems_true(reading: Reading) -> bool:
        home = grounds.home(reading.claim)
        bridge = home.bridge(reading.claim)
        return holds(Reading(reading.claim if bridge is None else bridge, home.cited), grounds.line.lesson.seed, True)

    failures = []
    link = tuple(reading for reading in link if out_of_range(reading.claim) is None) or link[-1:]
    for reading in dict.fromkeys((*islice(filter(seems_true, link if link[1:] else ()), 1), *link)):
        claim = reading.claim
        if isinstance(claim, Relation) and claim.right in (INFINITY, Neg(INFINITY)) and claim.sign != "=":
            raise LessonError("every value lies between −∞ and ∞, so that bounds nothing; give a finite bound")
        home = grounds.home(claim)
        finding = home.finding(reading)
        if finding.borrowed and (hint := _slip(claim, replace(finding, context=home.cited), home, careless=True)):
            finding = home.unsupported(reading)
            finding = replace(finding, result=replace(finding.result, hint=f"{hint}; {LUCKY}"))
        if finding.result.verdict in PASSING:
            return claim, finding
        failures.append((claim, finding))
    return next((failure for failure in failures if failure[1].result.counterexample is not None), failures[-1])


def _slip(claim: Claim, finding: Finding, grounds: Grounds, careless: bool = False) -> str:
    """A bound is repaired to the author's, since many an edit would make it true by making it loose."""
    known, bridge = grounds.known, grounds.bridge(claim)
    target = bridge.having(sign="=") if bridge is not None else claim
    if not isinstance(target, Relation) or target.sign != "=":
        return ""
    author = known.right if known is not None else None
    return slip(target, author, finding.context, grounds.line.lesson.seed, careless)


def _hint(claim: Claim, finding: Finding, grounds: Grounds, asked: bool) -> str:
    """The falsifier's own hints say by how much the sides differ, which would give the answer away."""
    result, known, because = finding.result, grounds.known, grounds.line.because * asked
    if result.hint.endswith(LUCKY):
        return result.hint
    if known is not None and known.sign != FLIPPED[known.sign] and same(claim, known.having(sign=FLIPPED[known.sign])):
        return "check which way the inequality goes"
    if hint := _slip(claim, finding, grounds.home(claim)):
        return hint
    if result.counterexample is None:
        return ""
    own = result.hint if result.values is None or result.hint == EARLY else ""
    advice = f"the idea of this step is: {because}" if because else "follow these values through each term"
    return "; ".join(filter(None, (own, advice)))

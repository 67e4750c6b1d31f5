"""Judges a line that a student proposes. Any true line is accepted, whether or not it is the author's."""

import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from derivations.latex.reader import Reader, Unreadable
from derivations.lessons.hints import slip
from derivations.lessons.material import PASSING, Position
from derivations.lessons.scope import LessonError, names_in
from derivations.lessons.sheets import Row, Sheet, evidence, formula
from derivations.printing import latex
from derivations.results import Place, Result
from derivations.running.units import check_step
from derivations.steps import Reading, Step
from derivations.terms import Claim, Context, ForAll, Hypothesis, Iff, Implies, Name, Relation, ShapeError, Sign
from derivations.terms.build import relate

SIGNS: dict[str, Sign] = {
    "=": "=",
    "<": "<",
    ">": ">",
    "<=": "<=",
    ">=": ">=",
    "≤": "<=",
    "≥": ">=",
    r"\le": "<=",
    r"\leq": "<=",
    r"\ge": ">=",
    r"\geq": ">=",
    r"\lt": "<",
    r"\gt": ">",
}
_OPENING_SIGN = re.compile(r"&?\s*(\\[lg](?:eq?|t)(?![a-zA-Z])|[<>]=?|[=≤≥])")


class Attempt(Sheet, frozen=True):
    claim: Claim
    result: Result

    @property
    def correct(self) -> bool:
        return self.result.verdict in PASSING

    @property
    def idle(self) -> bool:
        """Whether it only repeats its own left side."""
        return isinstance(self.claim, Relation) and latex(self.claim.left) == latex(self.claim.right)

    @property
    def rows(self) -> list[Row]:
        verdict = self.result.verdict
        words = {
            "proved": "✓ Correct, and proved.",
            "tested": f"✓ Correct on all {self.result.samples} cases tried, though not proved.",
            "conditional": "◐ True only under a condition that is not stated.",
            "refuted": "✗ Not true in general.",
        }.get(verdict, f"? Not decided: {self.result.reason}")
        if verdict == "open" and self.result.counterexample is not None and not self.result.fault:
            words, verdict = "✗ It does not follow from what this step cites.", "refuted"
        if self.correct and self.idle:
            words = "That is true, but nothing has changed yet."
        return [formula("your line", self.claim), Row("", words, style=verdict), *evidence(self.result)]


def premises_in(claim: Claim | None) -> Context:
    match claim:
        case Implies(premise, inner) | Iff(premise, inner):
            return (Hypothesis("the premise", premise), *premises_in(inner))
        case ForAll(_, inner):
            return premises_in(inner)
    return ()


def proposed(tex: str, names: Sequence[Name], context: Context, start: Relation | None) -> list[Claim]:
    """The claims in a student's line. One without a left side takes that of `start`, and its sign if it has none."""
    tex = tex.strip().strip("$").strip()
    opening = _OPENING_SIGN.match(tex)
    reader, rest = Reader.of(names, context), tex[opening.end() :] if opening else tex
    if start is not None and rest.replace(" ", "") == latex(start.right).replace(" ", ""):
        return [start.having(sign=SIGNS[opening[1]]) if opening else start]
    try:
        links = [link for link in reader.copy().links(rest) if link.sign.text]
        claims = [_known(reader.claim(link.written), names) for link in links]
        if links and not opening:
            return claims
        if start is None:
            raise LessonError("there is no left side to carry on from here; write a whole statement, such as a = b")
        right = reader.expression(links[0].left.text if links else rest)
        sign = SIGNS[opening[1]] if opening else start.sign
        return [_known(Reading(relate(start.left, sign, right)), [*names, *start.free]), *claims]
    except Unreadable as error:
        raise LessonError(f"cannot read that: {error}") from error
    except ShapeError as error:
        raise LessonError(f"the shapes do not fit: {error}") from error


def _known(reading: Reading, names: Sequence[Name]) -> Claim:
    """A name that the lesson lacks is far more often a slip than a new variable."""
    if unknown := [name for name in reading.claim.free if name not in names and name.field != "integer"]:
        known = ", ".join(dict.fromkeys(name.latex for name in names))
        raise LessonError(f"{unknown[0].latex} is not a name here; the names are {known}")
    return reading.claim


class Judge(Struct, frozen=True):
    cited: Context  # by the author's step
    assumable: Context  # all that may be taken for granted
    known: Relation | None  # the author's line, if it holds
    because: str  # the author's reason
    seed: int

    def __call__(self, claims: Sequence[Claim]) -> Attempt:
        """The verdict on the first claim that is not correct, or else on the last."""
        attempts = [self._one(claim) for claim in claims]
        return next((attempt for attempt in attempts if not attempt.correct), attempts[-1])

    def _one(self, claim: Claim) -> Attempt:
        """Fewer hypotheses are easier to sample, but a refutation must meet all of them."""
        simple = tuple(item for item in self.assumable if item in self.cited or not isinstance(item.claim, ForAll))
        readings = [Reading(claim, context) for context in (self.cited, simple, self.assumable)]
        known = self.known
        if known is not None and known.sign == "=" and isinstance(claim, Relation) and claim.left == known.left:
            readings.insert(1, Reading(claim.having(left=known.right), self.cited))
        results = {}
        for reading in dict.fromkeys(readings):
            results[reading] = check_step(Step(Place("", 1), latex(claim), (reading,)), self.seed)
            if results[reading].verdict in PASSING:
                return Attempt(claim, results[reading])
        widest = results[readings[-1]]
        for reading in reversed(readings):
            if reading.claim is claim and (result := results[reading]).verdict == "refuted":
                result = replace(result, hint=self._slip(reading) or result.hint or self._advice)
                return Attempt(
                    claim,
                    result if widest.verdict == "refuted" else replace(result, verdict="open", reason=widest.reason),
                )
        return Attempt(claim, widest)

    def _slip(self, reading: Reading) -> str:
        if not (isinstance(reading.claim, Relation) and reading.claim.sign == "="):
            return ""
        return slip(reading.claim, None if self.known is None else self.known.right, reading.context, self.seed)

    @property
    def _advice(self) -> str:
        return f"the idea of this step is: {self.because}" if self.because else "follow these values through each term"


def judge(line: Position, tex: str, start: Relation | None, because: str) -> Attempt:
    reading, lesson, holds = line.reading, line.lesson, line.verdict in PASSING
    premises = premises_in(reading.claim) if reading else ()
    cited = (*(reading.context if reading else ()), *premises)
    nearest = [*([reading.claim] if reading else []), *(item.claim for item in cited)]
    claims = proposed(tex, names_in(nearest, lesson.names), cited, start)
    if holds and claims == [line.relation]:
        return Attempt(claims[0], line.result)
    return Judge(cited, (*line.assumable, *premises), line.relation if holds else None, because, lesson.seed)(claims)

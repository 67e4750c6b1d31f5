"""The lines that are shown: few, short, and each proved by the kernel to follow from the one above."""

from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from derivations.lessons.sheets import Row
from derivations.lessons.working.algebra import kinds_in, parts_of, product, size
from derivations.lessons.working.reasons import BACKWARDS, MINOR, PLURALS
from derivations.lessons.working.rewriting import LINE_WORK, Facts
from derivations.lessons.working.route import Link, weak
from derivations.printing import latex, plain, text
from derivations.printing.layout import SIGNS
from derivations.terms import Claim, Context, Entry, Relation, Sign, Tabulate, Term

MAX_REASONS = 3  # of one line, past which the minor ones are left out
FEW_LINES, MAX_LINES = 3, 6  # after the first
MAX_SIZE = 60  # of a line that is longer than both ends


class Line(Struct, frozen=True):
    sign: Sign
    term: Term
    reasons: tuple[str, ...]
    uses: Context = ()
    routine: bool = False
    verbatim: bool = False  # a value was put in, and nothing tidied
    definitions: tuple[Relation, ...] = ()  # that it unfolds


class Working(Struct, frozen=True):
    """Rows to show and the hypotheses that they name."""

    rows: tuple[Row, ...] = ()
    uses: Context = ()
    complete: bool = True  # or else part of the way is left to the kernel

    def __add__(self, other: "Working") -> "Working":
        return Working(self.rows + other.rows, self.uses + other.uses, self.complete and other.complete)


def said(words: str, tex: str = "") -> Working:
    return Working((Row("", words, plain(tex), tex),))


def stated(claim: Claim, facts: Facts, reason: str = "", words: str = "") -> Working | None:
    """One row, if the kernel proves it."""
    row = Row("", words, text(claim), latex(claim), aside=reason)
    return Working((row,)) if facts.proof(claim, LINE_WORK) else None


def line_of(link: Link, sign: Sign, backwards: bool = False) -> Line:
    changes = [change for _, change in link.changes]
    reasons = (BACKWARDS.get(each.reason, each.reason) if backwards else each.reason for each in changes)
    return Line(
        weak(sign) if link.move.bound else "=",
        link.before if backwards else link.after,
        tuple(dict.fromkeys(reasons)),
        tuple(each for change in changes for each in change.uses),
        link.move.routine,
        not backwards and any(change.verbatim for change in changes),
        tuple({change.definition: None for change in changes if change.definition is not None}),
    )


def ending_in(lines: Sequence[Line], end: Term) -> list[Line]:
    """Lines that stop at some arrangement of `end`, made to stop at `end` itself."""
    *before, last = lines
    if last.verbatim and size(last.term) > size(end):
        reason = "a factor is 0" if not product(end).number else "arithmetic" if product(end).is_number else "simplify"
        return [*lines, Line("=", end, (reason,), routine=True)]
    return [*before, replace(last, term=end)]


def shortened(start: Term, lines: Sequence[Line], most: int = MAX_LINES) -> list[Line]:
    """Without the lines that say least, whose reasons pass to the next. The last one stays."""
    lines, longest = list(lines), max(MAX_SIZE, size(start), size(lines[-1].term))

    def worth(n: int) -> tuple[int, int]:
        line, following = lines[n], lines[n + 1]
        a, b = line.reasons[-1], following.reasons[0]
        alike = a == b or any(a.startswith(start) and b.startswith(start) for start in PLURALS)
        tabled = any(isinstance(part, Entry) and Tabulate in kinds_in(part) for part in parts_of(line.term))
        unwieldy = tabled or size(line.term) > longest
        rank = 0 if unwieldy else 1 if alike and line.sign == following.sign == "=" else 2 if line.routine else 3
        return rank + 2 * (line.sign != "=" and rank > 0), -size(line.term)

    while len(lines) > 1:
        n = min(range(len(lines) - 1), key=worth)
        if len(lines) <= most and worth(n)[0] > (len(lines) > FEW_LINES):
            break
        lines[n : n + 2] = [_merged(*lines[n : n + 2])]
    return lines


def _merged(first: Line, second: Line) -> Line:
    return replace(
        second,
        sign=second.sign if first.sign == "=" else first.sign,
        reasons=tuple(dict.fromkeys(first.reasons + second.reasons)),
        uses=first.uses + second.uses,
        routine=first.routine and second.routine,
    )


def reason_for(line: Line) -> str:
    """Its reasons, with the words that begin several of them said once."""
    minor = MINOR if len(line.reasons) > MAX_REASONS else MINOR[:2]
    reasons = [each for each in line.reasons if each not in minor] or list(line.reasons[:1])
    for one, many in PLURALS.items():
        if len(alike := [each for each in reasons if each.startswith(one)]) > 1:
            *names, last = (each.removeprefix(one) for each in alike)
            reasons[reasons.index(alike[0])] = f"{many}{', '.join(names)} and {last}"
            reasons = [each for each in reasons if each not in alike]
    return "; ".join(reasons)


def calculation(start: Term, lines: Sequence[Line], facts: Facts) -> Working | None:
    """The lines under their start, if the kernel proves each."""
    terms = [start, *(line.term for line in lines)]
    claims = tuple(Relation(a, line.sign, b) for (a, b), line in zip(pairwise(terms), lines, strict=True))
    if not all(facts.proof(claim, LINE_WORK, line.uses) for claim, line in zip(claims, lines, strict=True)):
        return None
    rows = opening(start), *(continued(line.sign, line.term, reason_for(line)) for line in lines)
    return Working(rows, tuple(each for line in lines for each in line.uses))


def opening(term: Term) -> Row:
    return Row("", "", f"  {text(term)}", latex(term))


def continued(sign: Sign, term: Term | None, reason: str) -> Row:
    """A later row of a calculation. Without a term it has dots."""
    shown, tex = ("…", r"\dots") if term is None else (text(term), latex(term))
    return Row("", "", f"{plain(SIGNS[sign])} {shown}", f"{SIGNS[sign]} {tex}", aside=reason)

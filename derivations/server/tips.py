"""What to say of the point under the cursor: the meaning of a symbol, or else the verdict of a step."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from derivations import causes
from derivations.documents.contents import Contents
from derivations.latex.expansion.formulas import Formula
from derivations.present import wording
from derivations.reading.blocks import Display, Prose
from derivations.results import Result
from derivations.server import symbols
from derivations.server.document import OpenDocument
from derivations.server.messages import Point, Tip
from derivations.server.reports import judged
from derivations.server.scans import Scan


class Located(NamedTuple):
    """A formula of the document."""

    block: int
    origin: str
    formula: Formula
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.formula.text)


def _formulas(contents: Contents) -> Iterator[Located]:
    def located(block: int, origin: str, formula: Formula) -> Located:
        return Located(block, origin, formula, contents.origins.offset(origin))

    for number, block in enumerate(contents.blocks):
        if isinstance(block, Display):
            yield located(number, block.origin, block.formula)
        elif isinstance(block, Prose):
            phrases = (phrase for sentence in block.sentences for phrase in sentence.formulas)
            yield from (located(number, each.origin, each.formula) for each in phrases if each.formula)


def formula_at(scan: Scan, point: Point) -> Located | None:
    return next((each for each in _formulas(scan.contents) if each.start <= scan.offset(point) < each.end), None)


def step_at(scan: Scan, results: Sequence[Result], point: Point) -> Result | None:
    """Of one display: the last whose sign comes by that point, or else the first in its row or in the display."""
    in_row = [result for result in results if result.place.line == point[0] + 1] or results
    before = (result for result in reversed(in_row) if scan.sign(result.place)[0] <= point)
    return next(before, in_row[0] if in_row else None)


def tip(document: OpenDocument, point: Point) -> Tip | None:
    scan = document.scan
    if (found := formula_at(scan, point)) is None:
        return None
    document.check_block(found.block)
    results = document.results(found.origin)
    result = step_at(scan, results, point)
    on_sign = result and scan.sign(result.place)[0] <= point < scan.sign(result.place)[1]
    if not on_sign and (symbol := _of_symbol(document, found, scan.offset(point), results)):
        return symbol
    return _of_step(document, result, point) if result else None


def _of_symbol(document: OpenDocument, found: Located, offset: int, results: Sequence[Result]) -> Tip | None:
    scan, environment = document.scan, document.bookmarks.environment_before(found.block + 1)
    use = symbols.mention_at(environment, found.formula, offset - found.start)
    if not use or not (meanings := symbols.meanings(use, environment, scan.contents, found.block, results)):
        return None
    rows = [("", use.key.latex()), *((each.label, wording.shortened(each.text)) for each in meanings)]
    source = next((each.source for each in meanings if each.source), None)
    return Tip(scan.span(found.start + use.token.start, found.start + use.token.end), "symbol", tuple(rows), source)


def _of_step(document: OpenDocument, result: Result, point: Point) -> Tip:
    """Raw advice is left out, since a quick fix has the directives that were verified."""
    run = judged(document)
    position = next(n for n, each in enumerate(run.results) if each.place == result.place)
    details = wording.details(result, run.failures.get(position, ""))
    rows = [("", wording.headline(result)), *(row for row in details if row[0] != "to settle it")]
    rows += (("to settle it", cause.remedy) for cause in causes.blocked([result]))
    sign, title = document.scan.sign(result.place), wording.verdict_words(result)
    span = sign if sign[0] <= point < sign[1] else None
    return Tip(span, title + ", in the baseline" * (position in run.baselined), tuple(rows))

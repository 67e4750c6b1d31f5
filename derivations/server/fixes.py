"""Edits that settle a step: its repair, directives that say how it was read, or a mark for its display."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from derivations.annotating.drafting import commentable, remembering
from derivations.annotating.needs import is_guessed
from derivations.annotating.planning import Check, Plan, Planner, is_kept
from derivations.annotating.writing import in_place, insertions
from derivations.checker import PASSED
from derivations.documents.read import Bookmarks
from derivations.present.safe import printable
from derivations.results import FLAGGED, Result
from derivations.running.outcome import UNSETTLED
from derivations.server import scans
from derivations.server.document import OpenDocument
from derivations.server.messages import ANSWERING, Fix, Span
from derivations.server.scans import Scan
from derivations.server.tips import formula_at, step_at


def fixes(document: OpenDocument, span: Span, thorough: bool) -> list[Fix]:
    """For the steps on some lines, or else for the one that they are a part of. Directives are sought if `thorough`."""
    scan, ((first, _), (last, _)) = document.scan, span
    if formula := formula_at(scan, span[0]):
        document.check_block(formula.block)
    results = document.results()
    chosen = [result for result in results if first < result.place.line <= last + 1]
    if not chosen and formula and (result := step_at(scan, document.results(formula.origin), span[0])):
        chosen = [result]
    found: dict[tuple[int, str], Fix] = {}
    for result in sorted(chosen, key=lambda result: result.verdict not in FLAGGED):
        display = [other for other in results if other.place.display == result.place.display]
        for fix in _of_step(scan, result, display):
            if (key := (result.place.display, fix.title)) not in found:
                found[key] = _declaring(document, result, fix) if thorough and fix.edits is None else fix
    return list(found.values())


def _of_step(scan: Scan, result: Result, display: Sequence[Result]) -> Iterator[Fix]:
    if result.expected or result.is_code:
        return
    sign, number = scan.sign(result.place), result.place.display
    if repair := result.repair:
        start = scan.start(result.place)
        edit = scan.span(start + repair.start, start + repair.end), repair.new
        yield Fix(f"Repair step {result.place.step}: {printable(repair.message)}", sign, (edit,), preferred=True)
    if not insertions(scan.contents, {number: ["skip"]}):
        return
    if is_guessed(result) or _has_advice(result):
        conditions = dict.fromkeys(condition for step in display for condition in step.conditions)
        assuming = f"Assume: {printable('; '.join(conditions))}" if conditions and is_guessed(result) else ""
        yield Fix(assuming or "Declare its symbols, as they were read", sign, None)
    for directive, meaning in _marks(result, display):
        yield Fix(f"{meaning} ({directive})", sign, _edits(scan, {number: [directive]}))


def _has_advice(result: Result) -> bool:
    return result.verdict in ("suspect", "open") and bool(result.advice)


def _marks(result: Result, display: Sequence[Result]) -> Iterator[tuple[str, str]]:
    """One for the whole display is not offered where it would hide a step that passes."""
    if result.verdict not in (*FLAGGED, *UNSETTLED):
        return
    step = f" {result.place.step}" * (len(display) > 1)
    if result.verdict == "refuted":
        yield f"wrong{step}", "Mark it false on purpose"
    yield f"trust{step}", "Take it on trust"
    if not any(other.verdict in PASSED or other.expected for other in display):
        yield "given", "Mark the display as no claim"
        yield "skip", "Leave the display out"


def _edits(scan: Scan, plan: Plan) -> tuple[tuple[Span, str], ...]:
    return tuple((scan.span(each.offset, each.offset), each.text) for each in insertions(scan.contents, plan))


def _declaring(document: OpenDocument, result: Result, fix: Fix) -> Fix:
    """With directives that harm no step of the document, or else with no edits."""
    scan = document.scan
    document.check_all()
    document.schedule.begin(document.version.uri, ANSWERING)
    check, trial = remembering(document.options.seed, document.known), document.bookmarks.fork()
    with document.schedule.interruptible():
        for plan in _plans(document.bookmarks, result, check):
            version = replace(document.version, text=in_place(scan.source.text, scan.contents, plan))
            trial.read(scans.scan(version, document.options.side_files).contents)
            if _harms_nothing(document.bookmarks, trial, check):
                return replace(fix, edits=_edits(scan, plan))
    return replace(fix, edits=())


def _plans(bookmarks: Bookmarks, result: Result, check: Check) -> Iterator[Plan]:
    """A step that passes gets what `annotate` would give it. Any other gets its advice, if need be for itself alone."""
    number, places = result.place.display, commentable(bookmarks.contents)
    if is_guessed(result):
        yield Planner(bookmarks, check, places, {number}).plan()
        return
    yield {number: ["local", *result.advice.splitlines()]}
    if number + 1 in places:
        yield {number: ["local", *result.advice.splitlines()], number + 1: ["local"]}


def _harms_nothing(before: Bookmarks, after: Bookmarks, check: Check) -> bool:
    """An open step may come to pass, since the author chose these directives."""
    old, new = before.steps(), after.steps()
    if len(old) != len(new) or len(after.errors()) > len(before.errors()):
        return False
    pairs = zip(map(check, old), map(check, new), strict=True)
    return all(is_kept(was, now) or (was.verdict == "open" and now.verdict in PASSED) for was, now in pairs)

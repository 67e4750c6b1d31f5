"""What an editor shows of a document unasked: a notice for all that would fail `check`, and badges on checked steps."""

import os
from collections.abc import Iterator, Sequence
from itertools import groupby

from derivations.documents.files import Problem
from derivations.present import wording
from derivations.present.safe import printable
from derivations.results import Result
from derivations.running.baseline.compare import compare_unsaved
from derivations.running.baseline.scope import Scope
from derivations.running.job import Job
from derivations.running.outcome import Comparison, Run, judge
from derivations.running.targets import Listing
from derivations.running.units import Checked
from derivations.server.document import OpenDocument
from derivations.server.messages import Badge, Notice, Report, Stage
from derivations.server.scans import Scan

BADGES = {"proved": "✓", "tested": "(✓)", "refuted on purpose": "✗"}
_TOLD = ("repair", "counterexample", "left side", "right side", "hint", "fails because")  # hover has the rest


def judged(document: OpenDocument) -> Run:
    results, errors = document.results(), document.errors()
    return judge(results, errors, baseline=_comparison(document.scan, results, errors))


def _comparison(scan: Scan, results: list[Result], errors: Sequence[Problem]) -> Comparison | None:
    if scan.baseline is None:
        return None
    job = Job(scan.target, 0, cached=False)
    job.checked, job.errors = {0: Checked(results)}, tuple(errors)
    return compare_unsaved(Scope(scan.baseline, Listing([scan.target])), job, scan.source.text)


def report(document: OpenDocument, stage: Stage) -> Report:
    scan, run = document.scan, judged(document)
    notices = [*(_of_problem(scan, problem) for problem in run.errors), *_of_steps(scan, run)]
    if stage == "settled":  # until then a step may only seem to be lost; and it may have moved to another file
        notices += (Notice(scan.line(0), "warning", wording.finding_text(x), x.kind) for x in run.failing_findings)
    passed = ((result, wording.verdict_words(result)) for n, result in enumerate(run.results) if n not in run.failures)
    badges = (Badge(scan.sign(result.place)[1], BADGES[words], words) for result, words in passed if words in BADGES)
    return Report(document.version.uri, document.version.revision, stage, tuple(notices), tuple(badges))


def _of_problem(scan: Scan, problem: Problem) -> Notice:
    if problem.file == scan.target.name:
        return Notice(scan.line(problem.line), "error", printable(problem.message))
    elsewhere = os.path.abspath(problem.file), max(problem.line - 1, 0)
    return Notice(scan.line(0), "error", printable(str(problem)), elsewhere=elsewhere)


def _of_steps(scan: Scan, run: Run) -> Iterator[Notice]:
    for position, result in enumerate(run.results):
        fails = position in run.failures
        if fails or (result.verdict == "conditional" and not result.expected):
            details = wording.details(result, run.failures.get(position, ""))
            told = groupby((row for row in details if row[0] in _TOLD), key=lambda row: row[0])
            lines = [f"{label}: {', '.join(line for _, line in rows)}" for label, rows in told]
            message = "\n".join([f"{result.verdict}: {wording.headline(result)}", *lines])
            yield Notice(scan.sign(result.place), "error" if fails else "information", message, result.verdict)

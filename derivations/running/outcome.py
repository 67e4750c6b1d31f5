"""The rules for what fails, and the exit status. Every interface takes them from here."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from derivations.documents.files import Problem
from derivations.results import Result

UNSETTLED = ("open", "conditional")  # the verdicts that fail only under --strict or a baseline
EXCUSABLE = ("suspect", *UNSETTLED)
DECIDED = ("proved", "tested", "conditional", "refuted", "suspect")
_UNREFUTED = (
    "the display is marked `wrong`, but none of its steps is refuted",
    "the step is marked `wrong`, but is not refuted",
)


class UsageError(Exception):
    """A call that cannot be carried out at all."""


class Finding(Struct, frozen=True):
    """A way in which a file differs from the baseline, where there is no step to point at."""

    file: str
    kind: Literal["lost", "stale", "unrecorded"]
    message: str
    steps: tuple[str, ...] = ()  # as they were written
    fails: bool = False


class Comparison(Struct, frozen=True):
    """What a baseline says of a run. Steps are given by their positions in it."""

    held: frozenset[int] = frozenset()
    worse: dict[int, str] = {}  # in what way
    findings: tuple[Finding, ...] = ()


class Run(Struct, frozen=True):
    results: tuple[Result, ...]
    errors: tuple[Problem, ...]
    failures: dict[int, str]  # by position in `results`: why the step fails, or "" if its verdict says so
    baselined: frozenset[int]  # the positions of the steps that the baseline holds
    findings: tuple[Finding, ...] = ()

    @property
    def status(self) -> int:
        return 2 if self.errors else 1 if self.failures or self.failing_findings else 0

    @property
    def failing_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.fails]

    @property
    def decided(self) -> bool:
        """Whether any step was found to be true or false."""
        return any(result.verdict in DECIDED for result in self.results)


def judge(
    results: Iterable[Result],
    errors: Iterable[Problem] = (),
    strict: bool = False,
    baseline: Comparison | None = None,
) -> Run:
    """Decide which results fail. `baseline` is None when none is in use."""
    results = tuple(results)
    failures = {n: _UNREFUTED[results[n].singled_out] for n in _unrefuted(results)}
    for position, result in enumerate(results):
        why = _why_it_fails(result, strict, position in baseline.held if baseline else None)
        if why is not None:
            failures[position] = why
    baseline = baseline or Comparison()
    failures = dict(sorted((failures | baseline.worse).items()))
    return Run(results, tuple(errors), failures, baseline.held, baseline.findings)


def excusable(result: Result) -> bool:
    """Whether a baseline may hold this step."""
    in_document = result.place.derivation is None
    return in_document and result.verdict in EXCUSABLE and not (result.unfinished or result.expected)


def _why_it_fails(result: Result, strict: bool, in_baseline: bool | None) -> str | None:
    if result.fault:
        return "a fault of the checker always fails"
    if result.timed_out:
        return "a step that was not checked in time may be false, so it always fails"
    if result.verdict in UNSETTLED and result.place.derivation is not None:
        return f"{'an open' if result.verdict == 'open' else 'a conditional'} step of a Python derivation always fails"
    if result.expected:
        return None
    if result.verdict == "refuted":
        return ""
    if result.broken and not in_baseline:
        return "code that cannot be compared with its formula may have drifted from it"
    if result.verdict in UNSETTLED and strict:
        return f"--strict allows no {result.verdict} step"
    if result.verdict in EXCUSABLE and in_baseline is False:
        return "the baseline does not hold it"
    return "" if result.verdict == "suspect" and not in_baseline else None


def _unrefuted(results: tuple[Result, ...]) -> list[int]:
    """The first step of each display, or each single step, that is marked wrong and was checked, but not refuted."""
    displays = defaultdict(list)
    for position, result in enumerate(results):
        if result.expected:
            place = result.place
            displays[place.file, place.derivation, place.cell, place.display, result.singled_out and place.step].append(
                position
            )
    return [
        steps[0]
        for steps in displays.values()
        if not any(results[n].verdict == "refuted" or results[n].unfinished for n in steps)
    ]

"""The rules for what fails, and the exit status. Every interface takes them from here."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from msgspec import Struct

from derivations.documents.files import Problem
from derivations.results import Result


class UsageError(Exception):
    """A call that cannot be carried out at all."""


class Run(Struct, frozen=True):
    results: tuple[Result, ...]
    errors: tuple[Problem, ...]
    failures: dict[int, str]  # by position in `results`: why the step fails, or "" if its verdict says so
    baselined: frozenset[int]  # the positions of the steps that the baseline holds

    @property
    def status(self) -> int:
        return 2 if self.errors else 1 if self.failures else 0


def judge(
    results: Iterable[Result],
    errors: Iterable[Problem] = (),
    strict: bool = False,
    baselined: Collection[int] | None = None,
) -> Run:
    """Decide which results fail. `baselined` is None when no baseline is in use."""
    results = tuple(results)
    failures = dict.fromkeys(_unrefuted(results), "the display is marked `wrong`, but none of its steps is refuted")
    for position, result in enumerate(results):
        why = _why_it_fails(result, strict, None if baselined is None else position in baselined)
        if why is not None:
            failures[position] = why
    return Run(results, tuple(errors), dict(sorted(failures.items())), frozenset(baselined or ()))


def excusable(result: Result) -> bool:
    """Whether a baseline may hold this step."""
    in_document = result.place.derivation is None
    return in_document and result.verdict in ("suspect", "open") and not (result.fault or result.expected)


def _why_it_fails(result: Result, strict: bool, in_baseline: bool | None) -> str | None:
    if result.fault:
        return "a fault of the checker always fails"
    if result.verdict == "open" and result.place.derivation is not None:
        return "an open step of a Python derivation always fails"
    if result.expected:
        return None
    if result.verdict == "refuted":
        return ""
    if result.verdict == "open" and strict:
        return "--strict allows no open step"
    if result.verdict in ("suspect", "open") and in_baseline is False:
        return "the baseline does not hold it"
    return "" if result.verdict == "suspect" and not in_baseline else None


def _unrefuted(results: tuple[Result, ...]) -> list[int]:
    """The first step of each display that is marked wrong and has no refuted step."""
    displays = defaultdict(list)
    for position, result in enumerate(results):
        if result.expected:
            place = result.place
            displays[place.file, place.derivation, place.cell, place.display].append(position)
    return [steps[0] for steps in displays.values() if all(results[n].verdict != "refuted" for n in steps)]

"""What every format says of a step, as plain labelled lines."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, get_args

from derivations.documents.files import Problem
from derivations.present.safe import printable
from derivations.results import Result, Verdict
from derivations.running.outcome import Finding, Run

LONGEST_LINE = 600
LISTED = 10  # of the steps of one finding


def location(file: str, cell: int | None, line: int, column: int = 0) -> str:
    parts = [file, cell and f"cell {cell}", line, line and column]
    text = printable(":".join(str(part) for part in parts if part))
    return f"./{text}" if text.lstrip().startswith("::") else text  # which would be a command in GitHub's logs


def where(result: Result) -> str:
    place = result.place
    return location(place.file, place.cell, place.line, place.column)


def problem_line(problem: Problem) -> str:
    return f"{location(problem.file, problem.cell, problem.line)}: error: {printable(problem.message)}"


def finding_steps(finding: Finding, every: bool = False) -> list[str]:
    rest = [] if every else finding.steps[LISTED:]
    listed = finding.steps[: len(finding.steps) - len(rest)]
    return [*map(shortened, listed), *([f"and {len(rest)} more; --verbose lists them"] if rest else [])]


def finding_text(finding: Finding) -> str:
    return "\n".join([printable(finding.message), *(f"step: {step}" for step in finding_steps(finding))])


def verdict_words(result: Result) -> str:
    return "refuted on purpose" if result.expected and result.verdict == "refuted" else result.verdict


def subject(result: Result) -> str:
    """Such as "step 2", or "witness 1 of bias-variance"."""
    owner = f" of {printable(result.place.derivation)}" if result.place.derivation else ""
    return f"{'witness' if result.witness else 'step'} {result.place.step}{owner}"


def holds_if(result: Result) -> str:
    return f"holds if: {'; '.join(result.conditions)}" if result.conditions else ""


def headline(result: Result) -> str:
    said = holds_if(result) or result.reason
    return subject(result) + (f": {shortened(said)}" if said else "")


def repair_words(result: Result) -> str:
    """With the place, for a format that cannot point at it."""
    if not result.repair:
        return ""
    line, column = result.repair.position(result.place)
    return f"{result.repair.message} (line {line}, column {column})"


def details(result: Result, why: str = "") -> Iterator[tuple[str, str]]:
    """Labels and lines, beginning with the step as written."""
    left, right = result.values or ("", "")
    sections: dict[str, Iterable[str]] = {
        "step": [result.written],
        "repair": [repair_words(result)],
        "because": [result.because],
        "reason": [result.reason] if result.conditions else [],  # or else the headline has it
        "counterexample": _assignments(result.counterexample or {}),
        "the code" if result.is_code else "left side": [left],
        "the formula" if result.is_code else "right side": [right],
        "measured": _assignments({name: item for name, item in result.figures.items() if not isinstance(item, dict)}),
        "hint": [result.hint],
        "read as": result.guesses,
        "hypotheses": result.hypotheses,
        "lemmas": [", ".join(result.lemmas)],
        "rests on": [f"an assumed step: {reason}" for reason in result.assumed],
        "fails because": [why],
    }
    for label, lines in sections.items():
        yield from ((label, shortened(line)) for line in lines if line)
    yield from (("to settle it", printable(line)) for line in result.advice.splitlines())


def explanation(result: Result, why: str = "") -> str:
    """The headline and the details, for formats that show them in a box of their own."""
    lines = (f"{label}: {line}" for label, line in details(result, why))
    return "\n".join([headline(result), *lines])


def tally(results: Iterable[Result]) -> dict[str, int]:
    counts = Counter(result.verdict for result in results)
    return {verdict: counts[verdict] for verdict in get_args(Verdict)}


def verdict_counts(results: Iterable[Result]) -> str:
    """Such as "11 proved, 1 refuted on purpose, 2 definitions"."""
    counts = Counter(map(verdict_words, results))
    labels = (word for verdict in get_args(Verdict) for word in (verdict, f"{verdict} on purpose") if counts[word])
    return ", ".join(
        counted(counts[word], word) if word == "definition" else f"{counts[word]} {word}" for word in labels
    )


def summary(run: Run) -> str:
    """Such as "Failed: 1 of 12 steps fails (11 proved, 1 refuted)"."""
    total, failed = counted(len(run.results), "step"), len(run.failures)
    steps = f"{failed} of {total} {'fails' if failed == 1 else 'fail'}" if failed else total
    accepted = f"; {len(run.baselined)} in the baseline" if run.baselined else ""
    counts = f" ({verdict_counts(run.results)}{accepted})" if run.results else ""
    errors = f", and {counted(len(run.errors), 'error')}" if run.errors else ""
    changes = "".join(f", and {change}" for change in baseline_changes(run))
    outcome = "Failed" if run.status else "Passed" if run.decided else "Nothing decided"
    return f"{outcome}: {steps}{counts}{changes}{errors}"


def baseline_changes(run: Run) -> Iterator[str]:
    """What fails against the baseline besides steps, such as "3 checked steps lost"."""
    if lost := sum(len(finding.steps) for finding in run.failing_findings if finding.kind == "lost"):
        yield f"{counted(lost, 'checked step')} lost"
    if any(finding.kind == "stale" for finding in run.failing_findings):
        yield "the baseline is out of date"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "es" if noun.endswith("s") else "s")


def _assignments(values: dict[str, Any]) -> list[str]:
    return [f"{name} = {shown(value)}" for name, value in values.items()]


def shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(shown, value))}]"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def shortened(text: str, longest: int = LONGEST_LINE) -> str:
    half = longest // 2
    return printable(text if len(text) <= longest else f"{text[:half]} … {text[-half:]}")

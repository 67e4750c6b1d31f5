"""A run as a person reads it: each step that needs attention, a line for each Python derivation, and a summary."""

import sys
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TypeAlias

from derivations.present import wording
from derivations.present.safe import printable
from derivations.results import Result
from derivations.running.outcome import UNSETTLED, Run

Piece: TypeAlias = tuple[str, str]  # text, and its style in rich's words

_COLOURS = {"proved": "green", "tested": "green", "refuted": "red", "suspect": "magenta"}
_COLOURS |= dict.fromkeys(UNSETTLED, "yellow")
BRIEF = 120  # characters of the reason of an open step, where that describes a counterexample


def render(run: Run, verbose: bool = False) -> str:
    return "".join(text for text, _ in _pieces(run, verbose))


def show(run: Run, verbose: bool = False) -> None:
    """Print the report, in colour on a terminal."""
    if sys.stdout.isatty():
        from rich.console import Console
        from rich.segment import Segment, Segments

        console = Console(soft_wrap=True)
        console.print(
            Segments(Segment(text, console.get_style(style or "none")) for text, style in _pieces(run, verbose))
        )
    else:
        sys.stdout.write(render(run, verbose))


def _pieces(run: Run, verbose: bool = False) -> Iterator[Piece]:
    apart = True  # whether a blank line, or nothing, stands above
    for position, result in enumerate(run.results):
        if verbose or position in run.failures:
            yield "" if apart else "\n", ""
            yield from _diagnostic(result, run.failures.get(position, ""))
            yield "\n", ""
            apart = True
        elif position not in run.baselined and (remark := _remark(result)):
            yield from _heading(result, remark)
            apart = False
    yield from _derivations(run)
    for finding in run.findings:
        yield f"{wording.location(finding.file, None, 0)}: ", "bold"
        yield finding.kind, "bold red" if finding.fails else "bold cyan"
        yield f": {printable(finding.message)}\n", ""
        yield from _labelled(("step", step) for step in wording.finding_steps(finding, verbose))
    for problem in run.errors:
        yield f"{wording.problem_line(problem)}\n", "red"
    yield f"{wording.summary(run)}\n", f"bold {'red' if run.status else 'green' if run.decided else 'yellow'}"
    if not verbose:
        yield from ((f"--verbose shows {what}.\n", "dim") for what in _withheld(run))


def _withheld(run: Run) -> Iterator[str]:
    """What was left out of the steps that got only a line."""
    brief = [
        result
        for position, result in enumerate(run.results)
        if result.verdict in UNSETTLED and position not in run.failures and position not in run.baselined
    ]
    if advised := [verdict for verdict in UNSETTLED if any(it.verdict == verdict and it.advice for it in brief)]:
        yield f"directives that would settle the {' and '.join(advised)} steps"
    if any(result.verdict == "open" and result.counterexample for result in brief):
        yield "the counterexamples to the open steps that failed as read"


def _heading(result: Result, text: str) -> Iterator[Piece]:
    yield f"{wording.where(result)}: ", "bold"
    yield wording.verdict_words(result), f"bold {_COLOURS.get(result.verdict, 'cyan')}"
    yield f": {text}\n", ""


def _diagnostic(result: Result, why: str = "") -> Iterator[Piece]:
    yield from _heading(result, wording.headline(result))
    yield from _labelled(wording.details(result, why))


def _labelled(lines: Iterable[tuple[str, str]]) -> Iterator[Piece]:
    above = ""
    for label, line in lines:
        yield f"{'' if label == above else label:>16} | ", "blue"
        above = label
        yield f"{line}\n", "bold" if label == "step" else ""


def _remark(result: Result) -> str:
    """What to say of a document's step that passes: nothing, unless it is open or conditional, or rests on trust."""
    if result.place.derivation or result.expected:
        return ""
    if result.verdict == "open" and result.counterexample:
        return wording.headline(result, BRIEF)
    if result.verdict in UNSETTLED:
        return wording.headline(result)
    if result.assumed and result.verdict != "assumed":
        return f"{wording.subject(result)} rests on an assumed step: {printable('; '.join(result.assumed))}"
    return ""


def _derivations(run: Run) -> Iterator[Piece]:
    numbered = [(position, result) for position, result in enumerate(run.results) if result.place.derivation]
    width = max((len(result.place.derivation or "") for _, result in numbered), default=0)
    for name, group in groupby(numbered, lambda item: item[1].place.derivation or ""):
        positions, results = zip(*group, strict=True)
        failed = any(position in run.failures for position in positions)
        yield ("FAIL  ", "bold red") if failed else ("ok    ", "green")
        yield f"{printable(name):{width}}  ", "bold"
        yield _counts(results) + "\n", ""
        lemmas = sorted({lemma for result in results for lemma in result.lemmas})
        assumed = dict.fromkeys(result.reason for result in results if result.verdict == "assumed")
        for label, line in [("lemmas", ", ".join(lemmas)), *(("assumes", reason) for reason in assumed)]:
            if line:
                yield f"        {label}: {printable(line)}\n", "dim"


def _counts(results: tuple[Result, ...]) -> str:
    others = [result for result in results if not (result.witness and result.verdict == "tested")]
    held = len(results) - len(others)
    parts = wording.verdict_counts(others), f"{wording.counted(held, 'witness')} held" if held else ""
    return ", ".join(filter(None, parts))

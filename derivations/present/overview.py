"""What a run has checked, and what stands in the way of the rest."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from derivations.causes import Blocked, blocked
from derivations.present import wording
from derivations.present.safe import printable
from derivations.results import FLAGGED, Result
from derivations.running.outcome import DECIDED, Run

BRIEF = 3  # causes in the short summary
PLACES = 3  # shown for each cause
_COLUMNS = {
    "claims": (*DECIDED, "open", "assumed"),
    "checked": DECIDED,
    "proved": ("proved",),
    "tested": ("tested",),
    "conditional": ("conditional",),
    "flagged": FLAGGED,
    "open": ("open",),
    "assumed": ("assumed",),
    "no claim": ("given", "definition"),
}


def brief(run: Run) -> Iterator[str]:
    """A few lines on the steps that neither fail nor simply pass."""
    quiet = [result for n, result in enumerate(run.results) if n not in run.failures and n not in run.baselined]
    quiet = [result for result in quiet if not (result.place.derivation or result.expected)]
    causes = blocked(quiet)
    for cause in causes[:BRIEF]:
        lone = wording.shortened(cause.results[0].reason, 120) if not cause.results[1:] else printable(cause.what)
        yield _line(cause.results, "open", lone)
    if rest := causes[BRIEF:]:
        yield f"{sum(len(cause.results) for cause in rest)} open, with {wording.counted(len(rest), 'other cause')}"
    if conditional := [result for result in quiet if result.verdict == "conditional"]:
        yield _line(conditional, "conditional", wording.shortened(wording.holds_if(conditional[0]), 120))
    if trusting := [result for result in quiet if result.assumed and result.verdict != "assumed"]:
        yield _line(trusting, "resting on an assumed step", wording.shortened("; ".join(trusting[0].assumed), 120))


def _line(results: Sequence[Result], kind: str, said: str) -> str:
    return f"{len(results)} {kind}, {'first ' * bool(results[1:])}at {wording.where(results[0])}: {said}"


def by_owner(run: Run) -> dict[str, list[Result]]:
    """The results of each document, and of each Python derivation."""
    owners = defaultdict(list)
    for result in run.results:
        owners[result.place.derivation or result.place.file].append(result)
    return owners


def by_file(run: Run) -> Iterator[str]:
    """A table, with its heading first and its total last."""
    files = by_owner(run)
    yield "".join(f"{column:>{len(column) + 2}}" for column in _COLUMNS) + "  file"
    for name, results in (*files.items(), *[("in all", list(run.results))] * (len(files) != 1)):
        counts = {
            column: sum(result.verdict in verdicts for result in results) for column, verdicts in _COLUMNS.items()
        }
        yield "".join(f"{count:>{len(column) + 2}}" for column, count in counts.items()) + f"  {printable(name)}"


def by_cause(run: Run) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """A heading for each cause of `open` steps, with labelled lines; and then the conditions that steps need."""
    for cause in blocked(run.results):
        yield f"{len(cause.results)} open: {printable(cause.what)}", _explained(cause)
    if conditional := [result for result in run.results if result.verdict == "conditional"]:
        lines = [("at", f"{wording.where(each)}: {wording.shortened(wording.holds_if(each))}") for each in conditional]
        remedy = "state it in the text; `derivations annotate` drafts each as a directive"
        yield f"{len(conditional)} conditional: the text does not state a condition", [*lines, ("to settle it", remedy)]


def _explained(cause: Blocked) -> list[tuple[str, str]]:
    shown, rest = cause.results[:PLACES], cause.results[PLACES:]
    places = [f"{wording.where(result)}: {wording.shortened(result.reason, 120)}" for result in shown]
    return [
        *(("at", place) for place in (*places, *[f"and {len(rest)} more"] * bool(rest))),
        ("to settle it", cause.remedy),
    ]

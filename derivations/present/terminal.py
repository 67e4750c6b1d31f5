"""A run as a person reads it: each step that fails, a line for each Python derivation, and a summary."""

import sys
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, groupby
from typing import TypeAlias

from derivations.present import overview, wording
from derivations.present.safe import printable
from derivations.results import Result
from derivations.running.outcome import UNSETTLED, Run

Piece: TypeAlias = tuple[str, str]  # text, and its style in rich's words

_COLOURS = {"proved": "green", "tested": "green", "refuted": "red", "suspect": "magenta"}
_COLOURS |= dict.fromkeys(UNSETTLED, "yellow")
EXCERPT = 60  # cells of a step that fit on a line of 80
MORE = "--summary gives each cause with its remedy, and --verbose shows every step."


def render(run: Run, verbose: bool = False, summary: bool = False) -> str:
    return "".join(text for text, _ in _pieces(run, verbose, summary))


def overview_text(run: Run) -> str:
    return "".join(text for text, _ in _overview(run)).rstrip()


def show(run: Run, verbose: bool = False, summary: bool = False) -> None:
    """Print the report, in colour on a terminal."""
    if sys.stdout.isatty():
        from rich.console import Console
        from rich.segment import Segment, Segments

        console = Console(soft_wrap=True)
        pieces = _pieces(run, verbose, summary)
        console.print(Segments(Segment(text, console.get_style(style or "none")) for text, style in pieces))
    else:
        sys.stdout.write(render(run, verbose, summary))


def _pieces(run: Run, verbose: bool, summary: bool) -> Iterator[Piece]:
    for position, result in enumerate(run.results):
        if verbose or position in run.failures:
            yield from _diagnostic(result, run.failures.get(position, ""))
            yield "\n", ""
    yield from _overview(run) if summary else ()
    yield from _derivations(run)
    for finding in run.findings:
        yield f"{wording.location(finding.file, None, 0)}: ", "bold"
        yield finding.kind, "bold red" if finding.fails else "bold cyan"
        yield f": {printable(finding.message)}\n", ""
        yield from _labelled(("step", step) for step in wording.finding_steps(finding, verbose))
    for problem in run.errors:
        yield f"{wording.problem_line(problem)}\n", "red"
    remarks = [] if verbose or summary else list(overview.brief(run))
    yield from ((f"{line}\n", "yellow") for line in remarks)
    if remarks:
        yield f"{MORE}\n", "dim"
    yield f"{wording.summary(run)}\n", f"bold {'red' if run.status else 'green' if run.decided else 'yellow'}"


def _overview(run: Run) -> Iterator[Piece]:
    for number, row in enumerate(overview.by_file(run)):
        yield f"{row}\n", "" if number else "bold"
    for heading, lines in overview.by_cause(run):
        yield f"\n{heading}\n", "bold yellow"
        yield from _labelled(lines)
    yield "\n", ""


def _heading(result: Result, text: str) -> Iterator[Piece]:
    yield f"{wording.where(result)}: ", "bold"
    yield wording.verdict_words(result), f"bold {_COLOURS.get(result.verdict, 'cyan')}"
    yield f": {text}\n", ""


def _diagnostic(result: Result, why: str = "") -> Iterator[Piece]:
    yield from _heading(result, wording.headline(result))
    for_terminal = ([line] if line[0] != "repair" else _pointed(result) for line in wording.details(result, why))
    yield from _labelled(chain.from_iterable(for_terminal))


def _pointed(result: Result) -> list[tuple[str, str]]:
    """Carets under the step, or under an excerpt if the step is long or is not shown as it was typed."""
    assert result.repair
    before, at, after = map(printable, result.repair.excerpt)
    lines = []
    if before + at + after != printable(result.written) or _width(before + at + after) > EXCERPT:
        at = at if _width(at) <= EXCERPT else f"{_cut(at, EXCERPT // 2 - 1)} {_cut(at[::-1], EXCERPT // 2 - 1)[::-1]}"
        room = EXCERPT - _width(at)
        before = _cut(before[::-1], max(room // 2, room - _width(after)))[::-1]
        lines.append(before + at + _cut(after, room - _width(before)))
    lines.append(f"{' ' * _width(before)}{'^' * max(_width(at), 1)} {printable(result.repair.message)}")
    return [("repair", line) for line in lines]


def _width(text: str) -> int:
    """In cells of a terminal."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _cut(text: str, width: int) -> str:
    if _width(text) <= width:
        return text
    return text[: sum(total < width for total in accumulate(map(_width, text[: 2 * width])))] + "…"


def _labelled(lines: Iterable[tuple[str, str]]) -> Iterator[Piece]:
    above = ""
    for label, line in lines:
        yield f"{'' if label == above else label:>16} | ", "blue"
        above = label
        yield f"{line}\n", {"step": "bold", "repair": "green"}.get(label, "")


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

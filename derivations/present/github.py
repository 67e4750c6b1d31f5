"""A run for GitHub Actions: annotations for the gravest messages, and all of them in the log and the job's summary."""

from collections.abc import Iterator
from itertools import accumulate
from pathlib import PurePath
from typing import NamedTuple

from derivations.present import wording
from derivations.present.safe import printable
from derivations.results import FLAGGED, Place, Result
from derivations.running.outcome import UNSETTLED, Finding, Run

SHOWN = 10  # GitHub shows this many annotations of each level for a step, and drops the others
SUMMARY_BYTES = 1_000_000  # it refuses a summary of over 1 MiB

_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


class Message(NamedTuple):
    level: str
    title: str
    text: str  # printable lines
    place: Place

    @property
    def command(self) -> str:
        place = self.place
        # A line of a cell is not a line of the notebook's file, so it goes in the title.
        position = (
            {"title": f"{self.title} in cell {place.cell}, line {place.line}"}
            if place.cell
            else {"line": place.line, "col": place.column, "title": self.title}
        )
        properties = {"file": printable(place.file and PurePath(place.file).as_posix()), **position}
        listed = ",".join(f"{name}={str(value).translate(_PROPERTY)}" for name, value in properties.items() if value)
        return f"::{self.level} {listed}::{self.text.translate(_MESSAGE)}"

    @property
    def plain(self) -> str:
        where = wording.location(self.place.file, self.place.cell, self.place.line, self.place.column)
        return f"{where}: {self.title}: {self.text}".replace("\n", "\n  | ")


def render(run: Run) -> str:
    errors, warnings, notices = list(_errors(run)), list(_warnings(run)), list(_notices(run))
    if errors[SHOWN:] or warnings[SHOWN:]:
        more = (
            wording.counted(len(errors[SHOWN:]), "more error"),
            wording.counted(len(warnings[SHOWN:]), "more warning"),
        )
        text = f"{' and '.join(more)} are in the log and in the job's summary"
        notices.insert(0, Message("notice", "derivations", text, Place("", 0)))
    levels = errors, warnings, notices
    commands = (message.command for messages in levels for message in messages[:SHOWN])
    rest = (message.plain for messages in levels for message in messages[SHOWN:])
    return "".join(f"{line}\n" for line in [*commands, *rest, wording.summary(run)])


def job_summary(run: Run) -> str:
    """Markdown. Whatever a document says is in an indented code block, which no text can end."""
    messages = [*_errors(run), *_warnings(run), *_notices(run)]
    blocks = ["    " + message.plain.replace("\n", "\n    ") + "\n\n" for message in messages]
    fitting = sum(size <= SUMMARY_BYTES for size in accumulate(len(block.encode()) for block in blocks))
    rest = f"The log has the other {len(blocks) - fitting}.\n" if fitting < len(blocks) else ""
    return f"\n### derivations\n\n{wording.summary(run)}\n\n{''.join(blocks[:fitting])}{rest}"


def _errors(run: Run) -> Iterator[Message]:
    """False steps first, then whatever kept steps from being checked, then the other failures."""
    steps = [_of_step("error", run.results[position], why) for position, why in run.failures.items()]
    for verdict in FLAGGED:
        yield from (message for message in steps if message.title == verdict)
    for problem in run.errors:
        yield Message(
            "error", "error", printable(problem.message), Place(problem.file, problem.line, cell=problem.cell)
        )
    yield from (_of_finding("error", finding) for finding in run.failing_findings)
    yield from (message for message in steps if message.title not in FLAGGED)


def _warnings(run: Run) -> Iterator[Message]:
    for position, result in enumerate(run.results):
        if result.verdict in UNSETTLED and not (
            position in run.failures or position in run.baselined or result.expected
        ):
            yield _of_step("warning", result)


def _notices(run: Run) -> Iterator[Message]:
    return (_of_finding("notice", finding) for finding in run.findings if not finding.fails)


def _of_finding(level: str, finding: Finding) -> Message:
    return Message(level, finding.kind, wording.finding_text(finding), Place(finding.file, 0))


def _of_step(level: str, result: Result, why: str = "") -> Message:
    return Message(level, result.verdict, wording.explanation(result, why), result.place)

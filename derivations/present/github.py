"""A run as workflow commands, which GitHub Actions shows as annotations: an error for each failure, then warnings."""

from collections.abc import Iterator
from pathlib import PurePath

from derivations.present import wording
from derivations.present.safe import printable
from derivations.results import Result
from derivations.running.outcome import Run

_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(run: Run) -> str:
    return "".join(f"{line}\n" for line in _lines(run))


def _lines(run: Run) -> Iterator[str]:
    for problem in run.errors:
        yield _command("error", "error", printable(problem.message), problem.file, problem.cell, problem.line)
    for position, why in run.failures.items():
        yield _annotation("error", run.results[position], why)
    for position, result in enumerate(run.results):
        if result.verdict == "open" and not (position in run.failures or position in run.baselined or result.expected):
            yield _annotation("warning", result)
    yield wording.summary(run)


def _annotation(level: str, result: Result, why: str = "") -> str:
    place = result.place
    message = wording.explanation(result, why)
    return _command(level, result.verdict, message, place.file, place.cell, place.line, place.column)


def _command(level: str, title: str, message: str, file: str, cell: int | None, line: int, column: int = 0) -> str:
    # A line of a cell is not a line of the notebook's file, so it goes in the title.
    position = (
        {"title": f"{title} in cell {cell}, line {line}"} if cell else {"line": line, "col": column, "title": title}
    )
    properties = {"file": printable(PurePath(file).as_posix()), **position}
    listed = ",".join(f"{name}={str(value).translate(_PROPERTY)}" for name, value in properties.items() if value)
    return f"::{level} {listed}::{message.translate(_MESSAGE)}"

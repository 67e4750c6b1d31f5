"""How a run is written in each format. A writer imports only what it needs, so that cached results come at once."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from derivations.present import streams
from derivations.present.safe import printable

if TYPE_CHECKING:
    from derivations.running.outcome import Run


def _text(run: Run, verbose: bool, summary: bool) -> None:
    from derivations.present import terminal

    with streams.writing():
        terminal.show(run, verbose, summary)


def _json(run: Run, verbose: bool, summary: bool) -> None:
    from derivations.present import json

    _write(json.render(run, summary))


def _github(run: Run, verbose: bool, summary: bool) -> None:
    from derivations.present import github

    if file := os.environ.get("GITHUB_STEP_SUMMARY"):
        _add_job_summary(github.job_summary(run), file)
    _write(github.render(run))
    if summary:
        _remark_overview(run)


def _junit(run: Run, verbose: bool, summary: bool) -> None:
    from derivations.present import junit

    _write(junit.render(run))
    if summary:
        _remark_overview(run)


WRITERS: dict[str, Callable[[Run, bool, bool], None]] = {
    "text": _text,
    "json": _json,
    "github": _github,
    "junit": _junit,
}


def _write(report: str) -> None:
    with streams.writing():
        sys.stdout.write(report)


def _remark_overview(run: Run) -> None:
    """On standard error, since the format has no place for it."""
    from derivations.present.terminal import overview_text

    streams.remark(overview_text(run))


def _add_job_summary(markdown: str, file: str) -> None:
    try:
        with open(file, "a", encoding="utf-8") as summary:
            summary.write(markdown)
    except OSError as error:  # the log has it all, so the run's result stands
        streams.remark(printable(f"derivations: cannot write the job's summary {file}: {error.strerror}"))

"""A progress bar on standard error, for runs that are long and have a terminal."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from derivations.present.safe import printable
from derivations.running.job import Job

QUIET_SECONDS = 1.0
FRAME_SECONDS = 0.1


@contextmanager
def progress() -> Iterator[Callable[[Sequence[Job]], None] | None]:
    """A function to call often with the run's jobs, or None without a terminal."""
    due = time.monotonic() + QUIET_SECONDS
    draw: Callable[[Sequence[Job]], None] | None = None

    def show(jobs: Sequence[Job]) -> None:
        nonlocal due, draw
        if time.monotonic() >= due:
            due = time.monotonic() + FRAME_SECONDS
            draw = draw or stack.enter_context(_bar())
            draw(jobs)

    with ExitStack() as stack:
        yield show if sys.stderr.isatty() else None


@contextmanager
def _bar() -> Iterator[Callable[[Sequence[Job]], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    def draw(jobs: Sequence[Job]) -> None:
        done = sum(job.finished or (len(job.checked) + job.share) / (len(job.units) or 1) for job in jobs)
        current = next((job.target.name for job in jobs if not job.finished), "")
        bar.update(task, completed=done, total=len(jobs), description=printable(current), refresh=True)

    # No refreshing thread and no redirection, since workers may be forked while the bar is up.
    columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, auto_refresh=False, redirect_stdout=False, redirect_stderr=False
    ) as bar:
        task = bar.add_task("")
        yield draw

"""A run from start to end. Its results are the same with any number of jobs, and with or without the cache."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from msgspec import Struct
from msgspec.structs import replace

from derivations.documents.files import Problem
from derivations.running.baseline.compare import compare
from derivations.running.baseline.file import Baseline, load, save
from derivations.running.baseline.scope import Scope
from derivations.running.baseline.update import updated
from derivations.running.job import Job
from derivations.running.outcome import Run, judge
from derivations.running.preambles import Preambles
from derivations.running.targets import Listing, Target, find_targets
from derivations.running.units import read

if TYPE_CHECKING:
    from derivations.running.workers import Pool

Progress = Callable[[Sequence[Job]], None]


class Options(Struct, frozen=True):
    """With one job and no deadline, the checks run in the calling process."""

    seed: int = 0
    strict: bool = False
    slow: bool = False  # add the whole catalogue, with its slow experiments
    jobs: int | None = 1  # None for as many as pay
    cache: bool = False
    deadline: float | None = None  # seconds for a step
    baseline: Path | None = None
    update_baseline: bool = False
    side_files: Path | None = None  # their folder, in place of the setting
    run_code: bool = False  # run the functions that documents name
    repairs: bool = True  # look for those of false steps, which costs as much again as checking them


def run(targets: Sequence[str], options: Options = Options()) -> Run:
    """Check files, folders and catalogue names; with none, the catalogue."""
    with Runner(options) as runner:
        return runner.run(*find_targets(targets, options.slow))


class Runner:
    """Keeps its workers from one run to the next."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self._jobs: list[Job] = []
        self._preambles: list[Preambles] = []
        self._pool: Pool | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._pool:
            self._pool.close()

    @property
    def outdated(self) -> bool:
        """Whether a file that the last run read, or looked for, has changed since."""
        return any(job.files.changed for job in self._jobs) or any(each.changed for each in self._preambles)

    def run(
        self,
        targets: Sequence[Target],
        errors: Sequence[Problem] = (),
        groups: Sequence[Path] = (),
        progress: Progress | None = None,
    ) -> Run:
        """The first three arguments are those of a `Listing`."""
        options, listing = self.options, Listing(targets, errors, groups)
        baseline = self._baseline()  # a bad one is refused before the work, not after it
        self._jobs, self._preambles = [], []
        asked = [replace(target, run_code=options.run_code) for target in targets]
        jobs, comparison = self._check(asked, progress), None
        if baseline and options.update_baseline:
            save(baseline := updated(Scope(baseline, listing), jobs))
        if baseline:
            comparison = compare(Scope(baseline, listing), jobs, lambda others: self._check(others, progress))
        problems = dict.fromkeys([*errors, *(error for job in jobs for error in job.errors)])
        return judge((result for job in jobs for result in job.results), problems, options.strict, comparison)

    def _baseline(self) -> Baseline | None:
        path = self.options.baseline
        if path is None:
            return None
        return Baseline(path) if self.options.update_baseline and not os.path.exists(path) else load(path)

    def _check(self, targets: Sequence[Target], progress: Progress | None) -> list[Job]:
        options = self.options
        self._preambles.append(preambles := Preambles(targets, options.cache))
        jobs = [
            Job(target, options.seed, options.cache, preambles.digests.get(target.path, ""), options.repairs)
            for target in (each.with_side_files(options.side_files) for each in targets)
        ]
        self._jobs += jobs
        unfinished = dict.fromkeys(job for job in jobs if not job.finished)
        try:
            for job in self._complete(list(unfinished), lambda: progress(jobs) if progress else None):
                job.save()
                del unfinished[job]
        except KeyboardInterrupt:
            for job in unfinished:
                job.save()
            raise
        return jobs

    def _complete(self, jobs: list[Job], tick: Callable[[], None]) -> Iterator[Job]:
        if self.options.jobs == 1 and self.options.deadline is None:
            yield from map(_complete_here, jobs)
        elif jobs:
            from derivations.running.workers import Pool

            self._pool = self._pool or Pool(self.options.jobs, self.options.deadline)
            yield from self._pool.complete(jobs, tick)


def _complete_here(job: Job) -> Job:
    source = read(job.request())
    job.accept_outline(source.outline)
    for number in job.pending:
        job.accept(number, source.check(number, job.seed))
    return job

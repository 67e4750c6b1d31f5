"""Checking in other processes, which can be stopped at a deadline and whose death loses no other step.

Terms never cross between processes. A worker reads a target for itself and is then told which units to check, so
several can share one large file.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait

from derivations import process
from derivations.documents.files import Problem
from derivations.results import Result
from derivations.running.job import Job
from derivations.running.units import AT_FAULT, Checked, Outline, Request, read

TICK = 0.1  # seconds between looks at the clock
PAYS_AFTER = 0.5  # unless told how many to use, add a worker each time that the run has lasted this much longer
BATCH = 16  # the most steps handed out at once
ALLOWANCE = 20  # reading a file, or checking a whole Python derivation, has the time of this many steps


class Worker:
    def __init__(self, runs_python: bool) -> None:
        self.connection, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.Process(target=_serve, args=(theirs, runs_python))
        self.process.start()
        theirs.close()
        self.job: Job | None = None  # whose target it has read
        self.owed: deque[int | None] = deque()  # the answers to come: a unit's number, or None for the outline
        self.waited = 0.0  # seconds, for the next answer

    def begin(self, job: Job) -> None:
        self.job = job
        self._send(job.request(), [None])

    def go_on(self, job: Job, count: int) -> None:
        numbers = [job.pending.popleft() for _ in range(count)]
        self._send((numbers, job.seed), numbers)

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()

    def _send(self, request: object, owed: Sequence[int | None]) -> None:
        self.owed, self.waited = deque(owed), 0.0
        with suppress(OSError):  # a dead worker shows itself when its answer is due
            self.connection.send(request)


def _serve(connection: Connection, runs_python: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    os.dup2(2, 1)  # what a Python derivation prints must not land in the report
    sys.stdout = sys.stderr
    threading.Thread(target=exit_with_parent, daemon=True).start()
    process.tune()
    process.shares_terms = runs_python
    with suppress(EOFError, ConnectionError):
        while True:
            match connection.recv():
                case Request() as request:
                    source = read(request)
                    connection.send(source.outline)
                case numbers, seed:
                    for number in numbers:
                        connection.send(source.check(number, seed, connection.send))


def exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


class Pool:
    """Workers that start when there is work for them, and stay until `close`."""

    def __init__(self, jobs: int | None, deadline: float | None) -> None:
        self.jobs, self.deadline = jobs, deadline
        self.workers: list[Worker] = []
        self.runs_python = False  # whether any target so far has been a derivation in Python
        self.deaths: set[tuple[Job, int | None]] = set()

    def close(self) -> None:
        while self.workers:
            self.workers.pop().stop()

    def complete(self, jobs: Sequence[Job], tick: Callable[[], None]) -> Iterator[Job]:
        """Do the jobs, and give each as it is finished."""
        if not self.runs_python and any(job.target.kind != "document" for job in jobs):
            self.close()
            self.runs_python = True
        started, unread = time.monotonic(), deque(jobs)
        active: list[Job] = []
        while unread or active:
            self._hand_out(
                unread, active, self.jobs or min(_cores(), 1 + int((time.monotonic() - started) / PAYS_AFTER))
            )
            self._collect()
            tick()
            for job in [job for job in active if job.finished]:
                active.remove(job)
                yield job

    def _hand_out(self, unread: deque[Job], active: list[Job], allowed: int) -> None:
        while True:
            idle = [worker for worker in self.workers if not worker.owed]
            for worker in idle:
                if (job := worker.job) and job.pending:
                    share = len(job.pending) // (4 * allowed) if job.target.kind == "document" else 1
                    worker.go_on(job, max(1, min(BATCH, share)))
            idle = [worker for worker in idle if not worker.owed]
            if not idle and len(self.workers) >= allowed:
                return
            job = self._next(unread, active)
            if job is None:
                return
            if not idle:
                self.workers.append(Worker(self.runs_python))
            (idle[0] if idle else self.workers[-1]).begin(job)

    def _next(self, unread: deque[Job], active: list[Job]) -> Job | None:
        """A job that lost its worker, or else a new one, or else the one with the most work for each of its workers."""
        crews = {job: sum(worker.job is job for worker in self.workers) for job in active if not job.finished}
        if orphan := next((job for job, crew in crews.items() if not crew), None):
            return orphan
        if unread:
            active.append(unread.popleft())
            return active[-1]
        shares = {job: _work_left(job) / crew for job, crew in crews.items()}
        return max((job for job in shares if shares[job] >= 1), key=shares.__getitem__, default=None)

    def _collect(self) -> None:
        busy = [worker for worker in self.workers if worker.owed]
        started = time.monotonic()
        ready = wait([worker.connection for worker in busy], TICK) if busy else []
        elapsed = min(time.monotonic() - started, 2 * TICK)  # a pause, as by Ctrl-Z, does not count
        for worker in busy:
            worker.waited += elapsed
            assert worker.job
            job, number = worker.job, worker.owed[0]
            if worker.connection in ready:
                self._receive(worker, job, number)
            elif self.deadline:
                is_step = job.target.kind == "document" and number is not None
                limit = self.deadline * (1 if is_step else ALLOWANCE)
                if worker.waited > limit:
                    self._dismiss(worker, job)
                    _give_up(job, number, out_of_time(limit), True)

    def _receive(self, worker: Worker, job: Job, number: int | None) -> None:
        try:
            answer = worker.connection.recv()
        except (EOFError, OSError):
            self._dismiss(worker, job)
            if number is not None and job.units[number].runs_code:
                unit, why = job.units[number], f"the code ended its process (exit code {worker.process.exitcode})"
                ended = Result(unit.place, unit.written, "open", why, witness=True, broken=True)
                job.accept(number, Checked([ended], lasting=False))
            elif (job, number) in self.deaths:
                _give_up(job, number, f"{AT_FAULT}: its worker died twice (exit code {worker.process.exitcode})")
            elif number is not None:
                job.pending.appendleft(number)
            self.deaths.add((job, number))
            return
        if isinstance(answer, float):
            job.share = answer
            return
        worker.owed.popleft()
        worker.waited = 0.0
        if number is None:
            job.accept_outline(answer)
        else:
            job.accept(number, answer)

    def _dismiss(self, worker: Worker, job: Job) -> None:
        """Stop a worker, and queue again the units that it had not begun."""
        self.workers.remove(worker)
        worker.stop()
        job.pending.extend(number for number in list(worker.owed)[1:] if number is not None)


def out_of_time(limit: float) -> str:
    return f"stopped at the limit of {limit:g} seconds; --deadline raises it"


def _give_up(job: Job, number: int | None, reason: str, timed_out: bool = False) -> None:
    if not job.is_read:
        job.accept_outline(Outline(errors=(Problem(job.target.name, f"not read: {reason}"),)))
        return
    # A second reading that fails, of a target that no other worker holds, costs a unit, so that the run must end.
    if number is None and job.pending:
        number = job.pending.popleft()
    if number is not None:
        job.accept(number, Checked([job.units[number].left_open(reason, timed_out)], lasting=False))


def _work_left(job: Job) -> float:
    """In units of what makes another worker's reading worth its while."""
    if job.target.kind != "document":
        return len(job.pending)
    if job.is_read:
        return len(job.pending) / max(8, len(job.units) / 4)
    return 0 if job.known.units else job.target.size / 10_000


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

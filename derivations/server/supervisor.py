"""Keeps a worker running. One that passes the deadline or dies is replaced, and its task is given up."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from multiprocessing.connection import Connection

from msgspec.structs import replace

from derivations import process
from derivations.running.run import Options
from derivations.running.units import AT_FAULT
from derivations.running.workers import ALLOWANCE, exit_with_parent, out_of_time
from derivations.server.messages import (
    ANSWERING,
    READING,
    Answer,
    Closed,
    Idle,
    News,
    Notice,
    Order,
    Question,
    Report,
    Span,
    Topic,
    Version,
    Withdrawn,
    Working,
)


class Supervisor:
    """For use from the event loop. It never waits for the worker."""

    def __init__(self, options: Options, on_report: Callable[[Report], None]) -> None:
        self.options, self.on_report = options, on_report
        self.versions: dict[str, Version] = {}  # the latest edited last
        self._child: _Child | None = None
        self._task: Working | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._deaths: set[Working] = set()  # the tasks in which a worker has died once
        self._numbers = count()
        self._answers: dict[int, asyncio.Future[object]] = {}

    def start(self) -> None:
        if self._child is None:
            self._child = _Child(self.options, self._hear, self._died)
            for version in self.versions.values():
                self.send(version)

    def stop(self) -> int | None:
        """The worker's exit code."""
        child, self._child = self._child, None
        self._begin(None)
        for answer in self._answers.values():
            _resolve(answer, None)
        return child.stop() if child else None

    def change(self, version: Version) -> None:
        """A step that was given up stays so while its fingerprint does. A new text is read afresh."""
        self.versions[version.uri] = replace(version, given_up=self.versions.pop(version.uri, version).given_up)
        self.send(self.versions[version.uri])
        self.start()

    def close(self, uri: str) -> None:
        self.versions.pop(uri, None)
        self._deaths = {task for task in self._deaths if task.uri != uri}
        self.send(Closed(uri))

    def send(self, order: Order) -> None:
        if self._child:
            self._child.send(order)

    async def ask(self, uri: str, revision: int, topic: Topic, span: Span) -> object:
        if self._child is None:
            return None
        number = next(self._numbers)
        self._answers[number] = asyncio.get_running_loop().create_future()
        self.send(Question(number, uri, revision, topic, span))
        try:
            return await self._answers[number]
        except asyncio.CancelledError:
            self.send(Withdrawn(number))
            raise
        finally:
            del self._answers[number]

    def _hear(self, child: "_Child", news: News) -> None:
        if child is not self._child:
            return
        match news:
            case Working() | Idle():
                self._begin(news if isinstance(news, Working) else None)
            case Answer(number, content) if number in self._answers:
                _resolve(self._answers[number], content)
            case Report():
                self.on_report(news)

    def _begin(self, task: Working | None) -> None:
        if self._timer:
            self._timer.cancel()
        self._task, self._timer = task, None
        if task and self.options.deadline:
            limit = self.options.deadline * (ALLOWANCE if task.task in (READING, ANSWERING) else 1)
            self._timer = asyncio.get_running_loop().call_later(limit, self._overran, task, limit)

    def _overran(self, task: Working, limit: float) -> None:
        self.stop()
        self._give_up(task, out_of_time(limit), timed_out=True)
        self.start()

    def _died(self, child: "_Child") -> None:
        """With no task in hand it may be unable to start at all, so reading is blamed, until no document is left."""
        if child is not self._child:
            return
        task = self._task or next((Working(uri, READING) for uri in reversed(self.versions)), None)
        code = self.stop()
        if task is None:
            return
        if task in self._deaths:
            self._give_up(task, f"{AT_FAULT}: its worker died twice (exit code {code})", timed_out=False)
        self._deaths ^= {task}
        self.start()

    def _give_up(self, task: Working, reason: str, timed_out: bool) -> None:
        if (version := self.versions.get(task.uri)) and task.task == READING:
            del self.versions[task.uri]
            notice = Notice(((0, 0), (0, 0)), "error", f"not read: {reason}")
            self.on_report(Report(task.uri, version.revision, "settled", (notice,)))
        elif version:
            self.versions[task.uri] = replace(version, given_up=version.given_up | {task.task: (reason, timed_out)})


def _resolve(answer: asyncio.Future[object], content: object) -> None:
    if not answer.done():
        answer.set_result(content)


class _Child:
    """A process, with a thread for each direction, since either may block."""

    def __init__(
        self, options: Options, hear: Callable[["_Child", News], None], died: Callable[["_Child"], None]
    ) -> None:
        os.environ["PYTHONSAFEPATH"] = "1"  # or else a new interpreter imports from the project's folder
        context = multiprocessing.get_context("spawn")  # a fork would inherit the locks of other threads
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs, options), daemon=True)
        self.process.start()
        theirs.close()
        self.sender = ThreadPoolExecutor(1)
        threading.Thread(target=self._listen, args=(asyncio.get_running_loop(), hear, died), daemon=True).start()

    def send(self, order: Order) -> None:
        self.sender.submit(self.connection.send, order)  # a failure shows itself as the worker's death

    def stop(self) -> int | None:
        self.process.kill()
        self.process.join()
        self.sender.shutdown(cancel_futures=True)
        return self.process.exitcode

    def _listen(
        self,
        loop: asyncio.AbstractEventLoop,
        hear: Callable[["_Child", News], None],
        died: Callable[["_Child"], None],
    ) -> None:
        with suppress(RuntimeError):  # the loop has closed
            with suppress(EOFError, OSError):
                while True:
                    loop.call_soon_threadsafe(hear, self, self.connection.recv())
            loop.call_soon_threadsafe(died, self)


def _serve(connection: Connection, options: Options) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
    process.tune()
    process.shares_terms = False

    from derivations.server.worker import Worker

    with suppress(EOFError, ConnectionError):
        Worker(connection, options).serve()

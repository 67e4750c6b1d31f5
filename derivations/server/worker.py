"""The process that reads and checks. It answers questions first, and then settles the latest edit.

It looks for orders between tasks, and at each tick within one, which it drops if the document has moved on.
"""

import _thread
import signal
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from types import FrameType

from derivations.documents.roots import shared_books
from derivations.running.files import Dependencies
from derivations.running.run import Options
from derivations.running.units import guarded
from derivations.server import memory, scans
from derivations.server.document import OpenDocument
from derivations.server.fixes import fixes
from derivations.server.messages import (
    ANSWERING,
    Answer,
    Closed,
    FilesChanged,
    Idle,
    Order,
    Question,
    Stage,
    Version,
    Withdrawn,
    Working,
)
from derivations.server.reports import report
from derivations.server.tips import tip

TICK = 0.02  # seconds between looks for orders within a task
PATIENCE = 0.5  # seconds that a task is waited for, where dropping it has a cost
REPORTS = 0.25  # seconds between reports of progress
POLL = 2.0  # seconds between looks at the files, for editors that do not watch them
ROOM = 100  # frames that a tick needs


class _Interrupted(BaseException):
    """Passes through the checker, which catches only an `Exception`."""


class Worker:
    def __init__(self, connection: Connection, options: Options) -> None:
        self.connection, self.options = connection, options
        self.documents: dict[str, OpenDocument] = {}  # the latest edited last
        self.files = Dependencies(lambda file: False)
        self.changes: deque[Version | Closed | FilesChanged] = deque()
        self.questions: dict[int, Question] = {}  # by number, the latest last
        self.asked = self.reported = 0.0  # when, most recently
        self.current: OpenDocument | None = None
        self.answering: Question | None = None
        self.edits = 0  # since memory was released
        self.in_task = self.is_dropped = False
        self.spared_until = 0.0
        self.busy = threading.Event()

    def serve(self) -> None:
        signal.signal(signal.SIGINT, self._tick)
        threading.Thread(target=self._ticking, daemon=True).start()
        while True:
            self._receive()
            while self.changes:
                self._apply(self.changes.popleft())
            with suppress(_Interrupted):
                self._work()

    def begin(self, uri: str, task: str) -> None:
        self._look_up(0)
        self.connection.send(Working(uri, task))

    @contextmanager
    def interruptible(self, reading: bool = False) -> Iterator[None]:
        """The reader fills some of its caches in place. So it gets time to finish, and they go if it does not."""
        self.spared_until = time.monotonic() + PATIENCE * reading
        try:
            self.is_dropped, self.in_task = False, True
            yield
        finally:
            self.in_task = False
            if reading and self.is_dropped:
                memory.release()
        if self.is_dropped:  # a library swallowed the interruption, so nothing computed since is to be trusted
            memory.release()
            raise _Interrupted

    @property
    def _question(self) -> Question | None:
        """The latest goes first, so that a slow one holds up no other."""
        return next(reversed(self.questions.values()), None)

    def _work(self) -> None:
        self.busy.set()
        self.in_task, self.answering = False, self._question
        if self.answering:
            self._answer(self.answering)
            self.questions.pop(self.answering.number, None)
        elif document := next((each for each in reversed(self.documents.values()) if not each.is_settled), None):
            tell = partial(self._report, document)
            if not document.is_scanned:
                self.current, self.reported = document, time.monotonic()
                guarded(partial(document.glance, tell), _log)
            self._prepare(document)
            guarded(partial(document.settle, tell), document.give_up)
        else:
            self._rest()

    def _prepare(self, document: OpenDocument) -> None:
        self.current = document
        if not document.is_scanned:
            guarded(document.prepare, document.give_up)
            self.files.note(*map(str, scans.dependencies(document.scan)))
            self.reported = time.monotonic()

    def _answer(self, question: Question) -> None:
        def content(document: OpenDocument) -> object:
            self._prepare(document)
            self.begin(question.uri, ANSWERING)
            if question.topic == "tip":
                return tip(document, question.span[0])
            return fixes(document, question.span, question.topic == "all fixes")

        document = self.documents.get(question.uri)
        if document and document.version.revision == question.revision:
            self.connection.send(Answer(question.number, guarded(partial(content, document), _log)))
        else:
            self.connection.send(Answer(question.number, None))

    def _rest(self) -> None:
        self.busy.clear()
        self.current = None
        self.connection.send(Idle())
        if self.edits >= memory.EDITS:
            self.edits = 0
            memory.release()
        while not self.connection.poll(POLL):
            if self.files.changed:
                return self.changes.append(FilesChanged())
        return None

    def _receive(self) -> None:
        while self.connection.poll():
            order: Order = self.connection.recv()
            if isinstance(order, Question):
                self.questions[order.number], self.asked = order, time.monotonic()
            elif isinstance(order, Withdrawn):
                self.questions.pop(order.number, None)
            else:
                self.changes.append(order)

    def _apply(self, change: Version | Closed | FilesChanged) -> None:
        match change:
            case Version(uri):
                if uri not in self.documents:
                    self._apply(FilesChanged())
                    self.documents[uri] = OpenDocument(change, self.options, self)
                self.documents[uri] = self.documents.pop(uri)
                self.documents[uri].turn_to(change)
                self.edits += 1
            case Closed(uri):
                self.documents.pop(uri, None)
            case FilesChanged() if self.files.changed:
                self.files = Dependencies(lambda file: False)
                shared_books.cache_clear()
                for document in self.documents.values():
                    document.turn_to(document.version)
                    document.to_store = self.options.cache

    def _look_up(self, patience: float) -> None:
        """Raises if the task in hand must give way. Otherwise it reports progress, if that is due."""
        self._receive()
        now, document = time.monotonic(), self.current
        if self.changes or (self._question is not self.answering and now - self.asked >= patience):
            self.is_dropped = True
            raise _Interrupted
        if document and document.has_news and now - self.reported > REPORTS:
            self._report(document, "working")

    def _report(self, document: OpenDocument, stage: Stage) -> None:
        self.connection.send(report(document, stage))
        document.has_news, self.reported = False, time.monotonic()

    def _ticking(self) -> None:
        while self.busy.wait():
            time.sleep(TICK)
            if self.in_task:
                _thread.interrupt_main()

    def _tick(self, number: int, frame: FrameType | None) -> None:
        """An import that is cut short leaves its module broken, so it is left to end."""
        if not self.in_task or time.monotonic() < self.spared_until:
            return
        self.in_task = False
        files = [each.f_code.co_filename for each, _ in traceback.walk_stack(frame)]
        is_importing = any("importlib._bootstrap" in file for file in files)
        try:
            if len(files) + ROOM < sys.getrecursionlimit() and not is_importing:
                self._look_up(PATIENCE)
        finally:
            self.in_task = True


def _log(reason: str) -> None:
    print(f"derivations: {reason}", file=sys.stderr)

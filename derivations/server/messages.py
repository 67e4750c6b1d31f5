"""What the server and its worker tell each other. It is plain data, and knows nothing of the protocol."""

from pathlib import Path
from typing import Literal, TypeAlias

from msgspec import Struct

Point: TypeAlias = tuple[int, int]  # a line and a column in code points, both from 0
Span: TypeAlias = tuple[Point, Point]
Stage: TypeAlias = Literal["working", "edited", "settled"]  # at "edited", the display of the edit has been checked
Topic: TypeAlias = Literal["tip", "fixes", "all fixes"]  # "fixes" leaves out the edits that take time to find
READING, ANSWERING = "reading", "answering"  # the tasks that are not steps


class Version(Struct, frozen=True):
    """An open document."""

    uri: str
    revision: int  # rises with each change to any document
    path: Path  # absolute
    has_file: bool  # or else the path only gives it a format and a project
    text: str
    given_up: dict[str, tuple[str, bool]] = {}  # by a step's fingerprint: why, and whether for lack of time


class Closed(Struct, frozen=True):
    uri: str


class FilesChanged(Struct, frozen=True):
    """Perhaps some that a document depends on."""


class Question(Struct, frozen=True):
    number: int
    uri: str
    revision: int
    topic: Topic
    span: Span


class Withdrawn(Struct, frozen=True):
    number: int  # of a question that the editor has cancelled


class Answer(Struct, frozen=True):
    number: int
    content: object  # None if the question came too late


class Working(Struct, frozen=True):
    """The start of a task, which has until the deadline."""

    uri: str
    task: str  # a step's fingerprint, `READING` or `ANSWERING`


class Idle(Struct, frozen=True):
    pass


class Notice(Struct, frozen=True):
    span: Span
    severity: Literal["error", "warning", "information"]
    message: str
    code: str = ""
    elsewhere: tuple[str, int] | None = None  # the file and the line, if its cause is not in the document


class Badge(Struct, frozen=True):
    point: Point
    label: str
    meaning: str


class Report(Struct, frozen=True):
    """All that is known of a document. Until it has settled, some of that is carried over from an earlier version."""

    uri: str
    revision: int
    stage: Stage
    notices: tuple[Notice, ...] = ()
    badges: tuple[Badge, ...] = ()


class Tip(Struct, frozen=True):
    """What to show on hover. Only the title and the labels are free of the document's text."""

    span: Span | None
    title: str
    rows: tuple[tuple[str, str], ...]
    source: Point | None = None  # where the document says what a symbol is


class Fix(Struct, frozen=True):
    title: str
    span: Span  # of the step's sign
    edits: tuple[tuple[Span, str], ...] | None  # None until they are asked for
    preferred: bool = False


Order: TypeAlias = Version | Closed | FilesChanged | Question | Withdrawn
News: TypeAlias = Answer | Working | Idle | Report

"""Sorts a run's results into pages, one for each derivation or document, with those that need attention first."""

import re
from collections import defaultdict
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from derivations import catalogue
from derivations.documents.files import Problem
from derivations.documents.walk import SUFFIXES
from derivations.lessons.sheets import BADGES
from derivations.report.flow import Urgency
from derivations.results import Result
from derivations.running.outcome import EXCUSABLE, Run

if TYPE_CHECKING:
    from derivations.lessons.lesson import Lesson

LONGEST_STEM = 80  # of a page's file name

_COMMAND = re.compile(r"\\([a-zA-Z]+)")
_TYPOGRAPHY = re.compile(
    "left|right|[Bb]igg?[lr]?|[cdlv]dots|[dt]frac|q?quad|text|mathrm|operatorname|boldsymbol|underbrace|[lg]eq|neq"
    "|log|ln|exp|det|max|min|lim|(sin|cos|tan)h?"
)


class Item(Struct, frozen=True):
    number: int  # on its page
    result: Result
    failure: str | None  # why it fails, or "" if its verdict says so
    after: str  # the step before it in the same chain

    @property
    def urgency(self) -> Urgency:
        if self.failure is not None:
            return Urgency.failing
        return Urgency.unsettled if self.result.verdict in EXCUSABLE and not self.result.expected else Urgency.calm

    @property
    def on_purpose(self) -> bool:
        return self.result.expected and self.result.verdict == "refuted"

    @property
    def kind(self) -> str:
        """The class that colours its verdict."""
        return "erratum" if self.on_purpose else self.result.verdict

    @property
    def sign(self) -> str:
        return BADGES[self.result.verdict]

    @property
    def tex(self) -> str:
        """The step as typed, unless it needs the document's macros. Expanding those also loses some typography."""
        written, expanded = self.result.written, self.result.expanded
        vanished = set(_COMMAND.findall(written)) - set(_COMMAND.findall(expanded))
        return written if not expanded or all(map(_TYPOGRAPHY.fullmatch, vanished)) else expanded


class Page(Struct, frozen=True, dict=True):
    title: str
    file: str
    items: list[Item]
    entry: catalogue.Entry | None
    is_document: bool
    errors: list[Problem]

    @property
    def results(self) -> list[Result]:
        return [item.result for item in self.items]

    @property
    def steps(self) -> list[Item]:
        return [item for item in self.items if not item.result.witness]

    @property
    def failures(self) -> list[Item]:
        return [item for item in self.items if item.failure is not None]

    @property
    def unsettled(self) -> list[Item]:
        return [item for item in self.items if item.urgency is Urgency.unsettled]

    @property
    def urgency(self) -> Urgency:
        if self.errors or self.failures:
            return Urgency.failing
        return Urgency.unsettled if self.unsettled else Urgency.calm

    @property
    def figures(self) -> list[tuple[str, dict[str, Any]]]:
        return [
            (title, figure) for result in self.results for title, figure in result.figures.items() if _drawn(figure)
        ]

    @cached_property
    def lesson(self) -> "Lesson | None":
        """Of a derivation. It has the outline, and the names and the hypotheses, which results only mention."""
        if self.is_document or not self.steps:
            return None

        from derivations.lessons.opening import of_results  # slow to import, and no document needs it

        return of_results([item.result for item in self.steps], self.entry)

    @property
    def lemmas(self) -> dict[str, str]:
        if not (names := [name for result in self.results for name in result.lemmas]):
            return {}

        from derivations.lessons.lemmas import statement_of  # slow to import

        return {name: statement_of(name) for name in names}

    def measured(self, result: Result) -> dict[str, Any]:
        return {title: figure for title, figure in result.figures.items() if not _drawn(figure)}


def pages_of(run: Run) -> list[Page]:
    groups: dict[tuple[str, str | None], list[Item]] = defaultdict(list)
    for position, result in enumerate(run.results):
        place = result.place
        entry = catalogue.ENTRIES.get(place.derivation or "")
        built_in = entry is not None and "derivations/catalogue/" in place.file.replace("\\", "/")
        items = groups["" if built_in else place.file, place.derivation]
        before = items[-1].result if items else None
        chained = before and (before.place.cell, before.place.display) == (place.cell, place.display)
        items.append(
            Item(len(items) + 1, result, run.failures.get(position), items[-1].tex if before and chained else "")
        )
    errors = defaultdict(list)
    for problem in run.errors:
        errors[problem.file].append(problem)
        if problem.line and problem.file.lower().endswith(SUFFIXES):  # without a line, the file itself was refused
            groups.setdefault((problem.file, None), [])
    taken, pages = {"index"}, []
    for (file, name), items in groups.items():
        title, entry = name or file, None if file else catalogue.ENTRIES.get(name or "")
        pages.append(Page(title, _file_name(title, taken), items, entry, not name, [] if name else errors[file]))
    return sorted(pages, key=lambda page: page.urgency)


def shared_folder(pages: list[Page]) -> str:
    """What the paths of all the documents start with, up to a separator."""
    folders = (re.findall(r"[^/\\]*[/\\]", page.title) for page in pages if page.is_document)
    return "".join(level[0] for level in takewhile(lambda level: len(set(level)) == 1, zip(*folders, strict=False)))


def _file_name(title: str, taken: set[str]) -> str:
    """A name in the report's own folder that differs from the others, even where letter case is ignored."""
    stem = name = re.sub(r"[\W_]+", "-", title.lower(), flags=re.ASCII)[-LONGEST_STEM:].strip("-") or "page"
    copies = 1
    while name in taken:
        copies += 1
        name = f"{stem}-{copies}"
    taken.add(name)
    return f"{name}.html"


def _drawn(figure: object) -> bool:
    """Whether it is a well-formed plot or table. Any other figure is listed as it stands."""
    match figure:
        case {"series": list(series)}:
            return all(map(_is_series, series))
        case {"columns": list(), "rows": list(rows)}:
            return all(isinstance(row, list) for row in rows)
    return False


def _is_series(series: object) -> bool:
    match series:
        case {"x": list(x), "y": list(y)}:
            return len(x) == len(y)
    return False

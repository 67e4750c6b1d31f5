"""One version of an open document, cut into blocks under the settings that `check` would use."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from derivations.documents.contents import Contents, scan_document
from derivations.documents.files import LATEX, Problem, plain_lines
from derivations.documents.origins import Origins
from derivations.documents.pieces import Source
from derivations.documents.roots import shared_books
from derivations.documents.walk import exclusion, root_of
from derivations.results import Place
from derivations.running.baseline import file as baselines
from derivations.running.files import stamp
from derivations.running.outcome import UsageError
from derivations.running.targets import Target
from derivations.server.messages import Point, Span, Version
from derivations.settings import SettingsError, load_settings

_SIGN = re.compile(r"(?:\\not\s*)?(?:\\[A-Za-z]+|[:<>!]?=:?|\S)|")


class Scan(Struct, frozen=True):
    source: Source
    target: Target  # without settings if it is not to be checked
    contents: Contents
    baseline: baselines.Baseline | None = None

    def point(self, offset: int) -> Point:
        line, column = self.source.position(offset)
        return line - 1, column - 1

    def span(self, start: int, end: int) -> Span:
        return self.point(start), self.point(end)

    def offset(self, point: Point) -> int:
        return self.source.starts[point[0]] + point[1]

    def start(self, place: Place) -> int:
        return self.offset((place.line - 1, max(place.column - 1, 0)))

    def sign(self, place: Place) -> Span:
        """For a display that was not read, its first symbol."""
        text, start = self.source.text, self.start(place)
        while text[start : start + 1].isspace():
            start += 1
        found = _SIGN.match(text, start)
        assert found
        return self.span(*found.span())

    def line(self, number: int) -> Span:
        """Without its indentation. The first stands for the file as a whole, whose number is 0."""
        index = max(number - 1, 0)
        text = self.source.text[self.source.starts[index] : self.source.starts[index + 1] - 1].rstrip()
        return (index, len(text) - len(text.lstrip())), (index, len(text))


def unread(version: Version, *reasons: str) -> Scan:
    name = str(version.path)
    contents = Contents(Origins(name), errors=[(0, Problem(name, reason)) for reason in reasons])
    return Scan(Source(plain_lines(version.text)), Target("document", name, name), contents)


def scan(version: Version, side_files: Path | None) -> Scan:
    path, blank = version.path, unread(version)
    try:
        settings = load_settings(path.parent)
        if exclusion(settings)(path):
            return blank
    except SettingsError as error:
        return unread(version, str(error))
    target = replace(blank.target, settings=settings).with_side_files(side_files)
    real, preamble = path.parent.resolve() / path.name, ""
    if path.suffix.lower() in LATEX:
        preamble = shared_books().digest(real, root_of(real.parent, settings), blank.source.text)
    contents = scan_document(path, target.settings, text=version.text, preamble=preamble)
    file = baselines.default(path.parent) if version.has_file else None
    try:
        return Scan(blank.source, target, contents, _baseline(file, stamp(file)) if file else None)
    except UsageError as error:
        contents.errors.append((0, Problem(target.name, str(error))))
        return Scan(blank.source, target, contents)


@lru_cache(maxsize=4)
def _baseline(file: Path, stamp: object) -> baselines.Baseline:
    return baselines.load(file)


def dependencies(scanned: Scan) -> Iterator[Path]:
    """Every file and folder that a change to could alter the scan, whether or not it is there."""
    path = Path(scanned.target.path)
    yield from (path, *scanned.contents.dependencies, *shared_books().consulted)
    for folder in dict.fromkeys([*path.parents, *path.parent.resolve().parents, path.parent.resolve()]):
        yield from (folder / name for name in ("derivations.toml", "pyproject.toml", baselines.DEFAULT_NAME))

"""A document's directives, kept in a file of their own."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from derivations.documents.anchors import resolve, row_of
from derivations.documents.files import Problem, Project, Unreadable
from derivations.documents.pieces import Piece

SUFFIX = ".derive"
Spot: TypeAlias = tuple[int | None, int]  # a display's cell and offset


class Line(NamedTuple):
    text: str
    file: Path
    number: int
    row: range | None = None  # the offsets in its display of the one row that its anchor names

    def problem(self, why: str) -> Problem:
        return Problem(os.path.relpath(self.file), why, self.number)


def side_lines(document: Path, project: Project) -> tuple[list[list[Line]], list[Problem]]:
    """The directives of each side file that a document has."""
    found, problems = [], []
    for file in dict.fromkeys(_files(document, project)):
        try:
            found.append(lines_of(project.read(file), file))
        except Unreadable as error:
            problems.append(Problem(os.path.relpath(file), str(error)))
    return found, problems


def lines_of(text: str, file: Path) -> list[Line]:
    numbered = enumerate(map(str.strip, text.split("\n")), 1)
    return [Line(line, file, number) for number, line in numbered if line and line[0] not in "#%"]


def file_in_folder(document: Path, project: Project) -> Path:
    """Its side file in the side folder: the one that it has, or else a new one."""
    files = _in_folder(document, project)
    return next(filter(os.path.lexists, files), files[0])


def _files(document: Path, project: Project) -> Iterator[Path]:
    for files in ([document.with_name(document.name + SUFFIX)], _in_folder(document, project)):
        project.consulted |= dict.fromkeys(files)
        yield from list(filter(os.path.lexists, files))[:1]


def _in_folder(document: Path, project: Project) -> list[Path]:
    """Under the document's path, or else under an end of that which is no other's."""
    if not (project.side_folder and document.is_relative_to(project.root)):
        return []
    parts = document.relative_to(project.root).parts
    ends = [Path(*parts[start:]) for start in range(len(parts))]
    project.consulted |= dict.fromkeys(project.root / end for end in ends)
    own = [end for end in ends if end is ends[0] or not os.path.exists(project.root / end)]
    return [project.side_folder / f"{end}{SUFFIX}" for end in own]


def arranged(
    files: Sequence[Sequence[Line]], find_displays: Callable[[], dict[Spot, Piece]]
) -> tuple[dict[Spot | None, list[Line]], list[Problem]]:
    """The directives that stand before each display, or under None at the top; and the anchors that match nothing."""
    anchors = {line: "".join(rest) for lines in files for line in lines for word, *rest in [_cut(line)] if word == "at"}
    displays = find_displays() if anchors else {}
    spots, found = list(displays), resolve(list(anchors.values()), list(displays.values()))
    standing: dict[Spot | None, list[Line]] = defaultdict(list)
    problems = []
    for lines in files:
        group, row = standing[None], None
        for line in lines:
            if line not in anchors:
                group.append(line._replace(row=row))
            elif isinstance(position := found[anchors[line]], int):
                group, row = standing[spots[position]], row_of(anchors[line], displays[spots[position]].text)
            else:
                group = []
                problems.append(line.problem(f"in `{line.text[:100]}`: {position}"))
    return standing, problems


def _cut(line: Line) -> list[str]:
    return line.text.split(maxsplit=1)

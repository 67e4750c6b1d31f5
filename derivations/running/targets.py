"""What a list of paths and names asks for. Nothing is read or run here, and a folder never yields a Python file."""

import os
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from derivations.documents.files import LATEX, Problem
from derivations.documents.walk import find_documents
from derivations.running.outcome import UsageError
from derivations.settings import Settings, SettingsError, is_within, load_settings

PATHS = "[paths]"  # after a project's root, it stands for the `paths` setting
EMPTY = "this folder holds no document"
_POSITION = re.compile(r"(.+?)(?::(?:cell )?(\d{1,9}))?:(\d{1,9})")


class Target(Struct, frozen=True):
    kind: Literal["document", "python", "catalogue"]
    name: str  # the path as given, or a name in the catalogue
    path: str = ""  # absolute; empty for the catalogue
    settings: Settings | None = None  # of a document
    only: str | None = None  # one derivation of a Python file
    run_code: bool = False  # set by the user's own option alone

    @property
    def size(self) -> int:
        return os.path.getsize(self.path) if os.path.isfile(self.path) else 0

    def may_read(self, file: str) -> bool:
        """A document reaches only itself, its side files and what is inside its project's root."""
        if not self.settings:
            return True
        places = self.settings.root, self.settings.side_files, Path(self.path).resolve()
        return any(is_within(file, place) for place in places if place)

    def with_side_files(self, folder: Path | None) -> "Target":
        return replace(self, settings=replace(self.settings, side_files=folder)) if self.settings and folder else self


class Listing(NamedTuple):
    targets: Sequence[Target]
    problems: Sequence[Problem] = ()
    groups: Sequence[Path] = ()  # what was asked for as a whole: folders, LaTeX documents, or a root with `PATHS`


def find_targets(arguments: Sequence[str], slow: bool = False) -> Listing:
    """Each target once, in order. No argument stands for the project's `paths`, or else for the catalogue."""
    settings_of = cache(load_settings)
    if arguments:
        found = [item for argument in arguments for item in _found(argument, settings_of)]
        groups = [Path(os.path.realpath(path)) for path in arguments if os.path.isdir(path) or _is_latex(path)]
    else:
        try:
            settings = load_settings()
        except SettingsError as error:
            raise UsageError(str(error)) from error
        found, groups = _configured(settings), [settings.root / PATHS]
    if slow or not (arguments or found):
        found += (Target("catalogue", name) for name in _catalogue_names(slow))
    return listed(found, groups)


def position_in(argument: str) -> tuple[str, int | None, int | None]:
    """The name, the cell and the line of `FILE:LINE`, `FILE:LINE:COLUMN`, or for a notebook `FILE:CELL:LINE`."""
    if os.path.exists(argument) or not (position := _POSITION.fullmatch(argument)):
        return argument, None, None
    name, first, last = position[1], int(position[2] or 0) or None, int(position[3])
    return (name, first, last) if name.endswith(".ipynb") else (name, None, first or last)


def listed(found: Sequence[Target | Problem], groups: Sequence[Path]) -> Listing:
    targets: dict[str, Target] = {}
    for item in found:
        if isinstance(item, Target):
            targets.setdefault(os.path.realpath(item.path) if item.path else item.name, item)
    return Listing(list(targets.values()), list({item: None for item in found if isinstance(item, Problem)}), groups)


def members(group: Path) -> Sequence[Target | Problem]:
    """What a group holds now."""
    if group.name != PATHS:
        return _found(os.path.relpath(group), cache(load_settings)) if os.path.exists(group) else []
    try:
        return _configured(load_settings(group.parent))
    except SettingsError as error:
        return [Problem(os.path.relpath(group.parent), str(error))]


def _configured(settings: Settings) -> list[Target | Problem]:
    found: list[Target | Problem] = []
    settings_of = cache(load_settings)
    for path in (os.path.relpath(settings.root / path) for path in settings.paths):
        absent = Problem(path, "no such file or folder, though the `paths` setting names it")
        found += _found(path, settings_of) if os.path.exists(path) else [absent]
    return found


def _is_latex(path: str) -> bool:
    return path.lower().endswith(LATEX) and os.path.isfile(path)


def _found(argument: str, settings_of: Callable[[Path], Settings]) -> Sequence[Target | Problem]:
    try:
        return _at_path(argument, settings_of) if os.path.exists(argument) else [_named(argument)]
    except SettingsError as error:
        return [Problem(argument, str(error))]


def _at_path(argument: str, settings_of: Callable[[Path], Settings]) -> Sequence[Target | Problem]:
    path = Path(argument)
    if path.suffix == ".py" and not path.is_dir():
        return [Target("python", argument, str(path.absolute()))]
    files = find_documents(path, settings_of(path if path.is_dir() else path.parent))
    return [
        file
        if isinstance(file, Problem)
        else Target("document", argument if file == path else str(file), str(file.absolute()), settings_of(file.parent))
        for file in files
    ] or [Problem(argument, EMPTY)]


def _catalogue_names(slow: bool) -> list[str]:
    from derivations.catalogue import ENTRIES

    return [name for name, entry in ENTRIES.items() if slow or not entry.slow]


def _named(argument: str) -> Target | Problem:
    if Path(argument).suffix or os.path.dirname(argument):
        return Problem(argument, "no such file or folder")
    names = _catalogue_names(slow=True)
    if argument in names:
        return Target("catalogue", argument)

    from difflib import get_close_matches

    close = get_close_matches(argument, names, n=1)
    advice = f"did you mean {close[0]}?" if close else "`derivations list` shows the names"
    return Problem(argument, f"no such file, folder or derivation; {advice}")

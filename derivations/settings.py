"""A project's settings, from derivations.toml or `[tool.derivations]` of pyproject.toml. No heavy import."""

import os
from pathlib import Path
from typing import Any

from msgspec import Struct

KEYS = ("paths", "exclude", "macros", "directives", "side-files")
REPOSITORY_MARKS = (".git", ".hg", "derivations.toml")
BOOK_MARKS = ("pyproject.toml", "_quarto.yml", "_config.yml", "myst.yml", "mkdocs.yml", "_layouts", "main.tex")


class SettingsError(ValueError):
    """Settings that cannot be used. The message names the file and the cause."""


class Settings(Struct, frozen=True):
    root: Path  # absolute, with links resolved; documents may read nothing outside it
    file: Path | None = None  # where the settings came from
    paths: tuple[str, ...] = ()  # what to check, relative to the root
    exclude: tuple[str, ...] = ()  # patterns as in .gitignore, relative to the root
    macros: tuple[str, ...] = ()  # files of macros for every document, relative to the root
    directives: tuple[str, ...] = ()  # in force at the top of every document
    side_files: Path | None = None  # their folder; absolute, with links resolved


def load_settings(start: Path | str = ".") -> Settings:
    """The settings nearest to a file or folder, looking no further up than its repository."""
    start = Path(start).resolve()
    start = start if start.is_dir() else start.parent
    for folder in (start, *start.parents):
        for file in (folder / "derivations.toml", folder / "pyproject.toml"):
            if (table := _table(file)) is not None:
                lists = {key: _strings(file, key, value) for key, value in table.items()}
                side_files = _side_folder(file, lists.pop("side-files")) if "side-files" in lists else None
                settings = Settings(folder, file, side_files=side_files, **lists)
                _check_paths(settings)
                return settings
        if _marked(folder, REPOSITORY_MARKS):
            break
    return Settings(project_root(start))


def project_root(folder: Path) -> Path:
    """The nearest repository that holds a folder, or else the nearest book, or else the folder itself."""
    above = (folder, *folder.parents)
    return next((place for marks in (REPOSITORY_MARKS, BOOK_MARKS) for place in above if _marked(place, marks)), folder)


def _marked(folder: Path, marks: tuple[str, ...]) -> bool:
    return any(os.path.exists(os.path.join(folder, mark)) for mark in marks)


def is_within(path: Path | str, root: Path) -> bool:
    """With links resolved."""
    return "\0" not in str(path) and Path(os.path.realpath(path)).is_relative_to(root)


def _check_paths(settings: Settings) -> None:
    """Settings arrive in pull requests as documents do, so they may neither leave the root nor run code."""
    for path in settings.paths:
        if not is_within(settings.root / path, settings.root):
            raise SettingsError(f"{settings.file}: paths: {path} is outside the project's root")
        if Path(os.path.abspath(settings.root / path)).suffix == ".py":
            raise SettingsError(f"{settings.file}: paths: {path} is code, which runs only if the command names it")


def _side_folder(file: Path, names: tuple[str, ...]) -> Path:
    if len(names) != 1:
        raise SettingsError(f"{file}: side-files must name one folder")
    if not is_within(folder := file.parent / names[0], file.parent):
        raise SettingsError(f"{file}: side-files: {names[0]} is outside the project's root")
    if not os.path.isdir(folder):
        raise SettingsError(f"{file}: side-files: there is no folder {names[0]}")
    return folder.resolve()


def _table(file: Path) -> dict[str, Any] | None:
    if not os.path.isfile(file):
        return None
    if not is_within(file, project_root(file.parent)):
        raise SettingsError(f"{file}: a link to a file outside the project's root")
    import tomllib  # most folders have no settings

    try:
        content = tomllib.loads(file.read_text("utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise SettingsError(f"{file}: {error}") from error
    tools = content.get("tool")
    table = tools.get("derivations") if isinstance(tools, dict) else None
    if table is None:
        return content if file.name == "derivations.toml" else None
    if not isinstance(table, dict):
        raise SettingsError(f"{file}: tool.derivations must be a table")
    return table


def _strings(file: Path, key: str, value: object) -> tuple[str, ...]:
    if key not in KEYS:
        raise SettingsError(f"{file}: unknown setting {key!r}; the settings are {', '.join(KEYS)}")
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        raise SettingsError(f"{file}: {key} must be a string or a list of strings")
    return tuple(line.strip() for item in items for line in str(item).splitlines() if line.strip())

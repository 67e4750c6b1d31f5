"""Finds the documents that a path stands for. Walking never yields Python, and never follows a link out."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from derivations.documents import tex
from derivations.documents.files import Project
from derivations.documents.pieces import Source
from derivations.settings import Settings, SettingsError, project_root

LATEX = (".tex", ".ltx", ".latex")
SUFFIXES = (".md", ".markdown", ".mdx", ".qmd", ".rmd", ".myst", ".ipynb", *LATEX)
GENERATED = ("node_modules", "__pycache__", "site-packages", "_build", "_site", "_book", "_freeze")


def find_documents(path: Path, settings: Settings) -> list[Path]:
    """A folder's documents in order; a root LaTeX document and the files that it inputs; or else the file itself."""
    if not os.path.isdir(path):
        return _with_inputs(path, settings) if path.suffix.lower() in LATEX else [path]
    excluded, project, found = _exclusion(settings), Project(root_of(path.resolve(), settings)), []
    for name, folders, files in os.walk(path):
        folder = Path(name)
        folders[:] = [
            child
            for child in folders
            if not (child.startswith(".") or child in GENERATED or excluded(folder / child, "/"))
            and not os.path.exists(folder / child / "pyvenv.cfg")
        ]
        documents = (folder / file for file in files if file.lower().endswith(SUFFIXES) and not file.startswith("."))
        found += [
            file for file in documents if not excluded(file, "") and (not file.is_symlink() or project.holds(file))
        ]
    return sorted(found)


def root_of(folder: Path, settings: Settings) -> Path:
    """The root of the project that an absolute folder belongs to."""
    return settings.root if folder.is_relative_to(settings.root) else project_root(folder)


def _exclusion(settings: Settings) -> Callable[[Path, str], bool]:
    if not settings.exclude:
        return lambda path, slash: False
    from pathspec import GitIgnoreSpec

    try:
        patterns = GitIgnoreSpec.from_lines(settings.exclude)
    except (ValueError, re.error) as error:
        raise SettingsError(f"{settings.file}: exclude: {error}") from error

    def excluded(path: Path, slash: str) -> bool:
        path = path.parent.resolve() / path.name
        return path.is_relative_to(settings.root) and patterns.match_file(f"{path.relative_to(settings.root)}{slash}")

    return excluded


def _with_inputs(path: Path, settings: Settings) -> list[Path]:
    project, excluded = Project(root_of(path.parent.resolve(), settings)), _exclusion(settings)
    found = [path]
    for file in found:
        for piece in tex.scan(Source(project.look(file) or ""), {}):
            if piece.kind == "input":
                target = Path(os.path.normpath(path.parent / f"{piece.text.removesuffix('.tex')}.tex"))
                if target not in found and project.look(target) is not None and not excluded(target, ""):
                    found.append(target)
    return found

"""Every read of a file. What a document asks for is read only inside the project's root, with links resolved."""

import os
from functools import lru_cache
from pathlib import Path

from msgspec import Struct, field

from derivations.settings import is_within

LATEX = (".tex", ".ltx", ".latex")
MARKDOWN = (".md", ".markdown", ".mdx", ".qmd", ".rmd", ".myst")
GENERATED = ("node_modules", "__pycache__", "site-packages", "_build", "_site", "_book", "_freeze")
MAX_DEPTH = 30  # of files that read files
MAX_BYTES = 5_000_000
MAX_NOTEBOOK_BYTES = 100_000_000  # most of a notebook is its outputs
MAX_READS = 1000  # of other files, for one document


class Unreadable(ValueError):
    """A file that cannot be used. The message gives the cause."""


class Problem(Struct, frozen=True):
    """An unreadable file or a malformed directive."""

    file: str
    message: str
    line: int = 0  # 0 for the file as a whole
    cell: int | None = None

    def saying(self, more: str) -> "Problem":
        return Problem(self.file, self.message + more, self.line, self.cell)

    def __str__(self) -> str:
        place = (self.file, f"cell {self.cell}" if self.cell else "", str(self.line or ""))
        return f"{':'.join(filter(None, place))}: {self.message}"


def load(path: Path) -> str:
    """A file's text, with plain line ends."""
    try:
        if not path.is_file():
            raise Unreadable("not a regular file" if path.exists() else "no such file")
        _check_size(path, path.stat().st_size)
        return plain_lines(_decode(path.read_bytes()))
    except OSError as error:
        raise Unreadable(error.strerror or str(error)) from error


def unsaved(path: Path, text: str) -> str:
    """An editor's text, as `load` would give it."""
    _check_size(path, len(text))
    return plain_lines(text).encode(errors="replace").decode()


def _check_size(path: Path, size: int) -> None:
    limit = MAX_NOTEBOOK_BYTES if path.suffix.lower() == ".ipynb" else MAX_BYTES
    if size > limit:
        raise Unreadable(f"larger than the limit of {limit // 1_000_000} MB")


def plain_lines(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _decode(data: bytes) -> str:
    return data.decode(encoding_of(data), errors="replace")


@lru_cache(maxsize=256)
def encoding_of(data: bytes) -> str:
    import chardet

    found = chardet.detect(
        data, max_bytes=len(data) or 1, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
    )
    if found["encoding"] is None:
        raise Unreadable("a binary file, not text")
    return found["encoding"]


class Project(Struct):
    """The files around one document."""

    root: Path
    consulted: dict[Path, None] = field(default_factory=dict)  # every file read or looked for
    reads: int = 0
    side_folder: Path | None = None  # of side files, which the command line may put outside the root

    def holds(self, path: Path) -> bool:
        return any(is_within(path, folder) for folder in (self.root, self.side_folder) if folder)

    def read(self, path: Path) -> str:
        if not self.holds(path):
            raise Unreadable(f"outside the project's root, {self.root}")
        self.consulted[path] = None
        self.reads += 1
        if self.reads > MAX_READS:
            raise Unreadable(f"past the limit of {MAX_READS} files read for one document")
        return load(path)

    def look(self, path: Path) -> str | None:
        """The text of a file that need not be there."""
        if "\0" not in str(path):
            self.consulted[path] = None
        try:
            return self.read(path) if os.path.isfile(path) else None
        except Unreadable:
            return None

    def listing(self, folder: Path, *suffixes: str) -> list[Path]:
        """A folder's files of some kinds, in order."""
        self.consulted[folder] = None
        if not os.path.isdir(folder) or not self.holds(folder):
            return []
        return sorted(path for suffix in suffixes for path in folder.glob(f"*{suffix}"))

    def subfolders(self, folder: Path) -> list[Path]:
        """Those that hold sources."""
        names = next(os.walk(folder), ("", [], []))[1]
        return [
            folder / name
            for name in sorted(names)
            if name[0] != "." and name not in GENERATED and not (folder / name).is_symlink()
        ]

    def folders(self, path: Path) -> list[Path]:
        """From the root down to the folder that holds a file."""
        return [folder for folder in reversed(path.parents) if folder.is_relative_to(self.root)]

"""Telling whether a file has changed, and replacing one safely."""

import hashlib
import os
import time
from collections.abc import Callable
from glob import glob
from pathlib import Path
from stat import S_IMODE, S_ISDIR


def digest(path: str | Path) -> str | None:
    """A hash of a file's content or of the names in a folder. None if there is neither to read."""
    try:
        if os.path.isdir(path):
            return hashlib.sha256(ascii(sorted(glob("*", root_dir=path))).encode()).hexdigest()
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        pass
    return None


def stamp(path: str | Path) -> tuple[int, ...]:
    """A cheap sign of change: when a file was written and moved, in nanoseconds, then its size and identity."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ()
    if S_ISDIR(status.st_mode):  # whose times move with every editor's swap file
        return 0, 0, hash(digest(path))
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


class Dependencies:
    """The files that some work uses, each as it was when first noted. One that it may not read counts as missing."""

    def __init__(self, may_read: Callable[[str], bool]) -> None:
        self._may_read = may_read
        self.digests: dict[str, str | None] = {}
        self._stamps: dict[str, tuple[int, ...]] = {}
        self._started = time.time_ns()
        self._raced = False  # a file changed before it was noted, so its digest may not be of what was used

    def note(self, *files: str) -> None:
        for file in files:
            if file not in self.digests:
                self._stamps[file] = stamp(file)
                self.digests[file] = digest(file) if self._stamps[file] and self._may_read(file) else None
                self._raced |= any(self._started <= moment <= time.time_ns() for moment in self._stamps[file][:2])

    @property
    def changed(self) -> bool:
        return self._raced or any(stamp(file) != noted for file, noted in self._stamps.items())


def write_atomically(path: Path, content: bytes) -> None:
    """A reader sees the old file or the new one, never a part."""
    draft = path.with_name(f".{path.name}.{os.urandom(6).hex()}.tmp")
    try:
        draft.write_bytes(content)
        if path.exists():
            draft.chmod(S_IMODE(path.stat().st_mode))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

"""Results kept between runs, one file of plain data for each target, and one for each project's LaTeX preambles.

An entry is used only by the same checker, libraries, settings and seed. It serves whole if no file that it depends on
has changed, or if the target still has the same digest. Otherwise its steps are found by their fingerprints. A cache
that is missing, damaged or read-only costs time and nothing else. It lives in the user's cache folder and never in a
project, so that no commit can plant a verdict.
"""

import hashlib
import json
import os
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from msgspec import Struct, ValidationError, convert
from msgspec.structs import asdict

from derivations.results import Result
from derivations.running.files import digest, write_atomically
from derivations.running.targets import Target
from derivations.running.units import Unit

PACKAGES = tuple(Path(__file__).parents[2] / name for name in ("derivations", "numeric"))
SOURCES = (".py", ".toml")
KEPT_SECONDS = 30 * 24 * 3600
T = TypeVar("T", bound=Struct)


class Entry(Struct, frozen=True):
    units: list[tuple[Unit, list[Result]]] = []
    files: dict[str, str | None] | None = None  # the digest of each dependency; None if some unit is missing
    preamble: str = ""
    digest: str = ""  # of its outline


class Preambles(Struct, frozen=True):
    digests: dict[str, str] = {}  # by a chapter's path
    files: dict[str, str | None] = {}  # the digest of each file behind them


def load(target: Target, seed: int) -> Entry:
    return _load(Entry, _name(target, seed), target)


def store(target: Target, seed: int, entry: Entry) -> None:
    _store(entry, _name(target, seed), target)


def load_preambles(root: Path) -> Preambles:
    return _load(Preambles, root)


def store_preambles(root: Path, preambles: Preambles) -> None:
    _store(preambles, root)


def _name(target: Target, seed: int) -> object:
    return target.name, target.path, target.only, target.run_code, seed


def _load(kind: type[T], name: object, *conditions: object) -> T:
    with suppress(OSError, ValidationError):
        seal, _, body = _path(name).read_bytes().partition(b"\n")
        if seal == _seal(body, name, *conditions):
            return convert(json.loads(body), kind)
    return kind()


def _store(content: Struct, name: object, *conditions: object) -> None:
    body, path = json.dumps(content, default=asdict).encode(), _path(name)
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, _seal(body, name, *conditions) + b"\n" + body)
        _prune(path.parent)


def _path(name: object) -> Path:
    import platformdirs

    folder = os.environ.get("DERIVATIONS_CACHE_DIR") or platformdirs.user_cache_dir("derivations", appauthor=False)
    return Path(folder, hashlib.sha256(ascii((name, sys.prefix)).encode()).hexdigest()[:32] + ".results")


def _seal(body: bytes, *conditions: object) -> bytes:
    """Matches only if the body is whole and was written under the same conditions."""
    return hashlib.sha256(ascii((environment(), conditions)).encode() + body).hexdigest().encode()


@cache
def environment() -> str:
    """A hash of Python's version, the version of each installed library, and the checker's own source."""
    folders = [folder for folder in sys.path if os.path.isdir(folder)]
    libraries = sorted(path.name for folder in folders for path in Path(folder).glob("*.dist-info"))
    sources = [digest(file) for package in PACKAGES for file in sorted(package.rglob("*")) if file.suffix in SOURCES]
    return hashlib.sha256(ascii((sys.version, libraries, sources)).encode()).hexdigest()


@cache
def _prune(folder: Path) -> None:
    """Drop old entries, once in a process."""
    for path in folder.glob("*.results"):
        if path.stat().st_mtime < time.time() - KEPT_SECONDS:
            path.unlink()

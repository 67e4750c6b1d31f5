"""Results kept between runs, one file of plain data for each target.

An entry is used only by the same checker, libraries, settings and seed. Its steps are then found by their fingerprints,
and the whole of it serves without reading the target if no file that it depends on has changed. A cache that is
missing, damaged or read-only costs time and nothing else. It lives in the user's cache folder and never in a project,
so that no commit can plant a verdict.
"""

import hashlib
import json
import os
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from derivations.results import Place, Result
from derivations.running.files import digest, write_atomically
from derivations.running.targets import Target

PACKAGES = tuple(Path(__file__).parents[2] / name for name in ("derivations", "numeric"))
SOURCES = (".py", ".toml")
KEPT_SECONDS = 30 * 24 * 3600


class Entry(Struct, frozen=True):
    units: list[tuple[str, list[Result]]]  # by fingerprint
    files: dict[str, str | None] | None  # the digest of each dependency; None if some unit is missing


NOTHING = Entry([], None)


def load(target: Target, seed: int) -> Entry:
    try:
        seal, _, body = _path(target, seed).read_bytes().partition(b"\n")
    except OSError:
        return NOTHING
    if seal != _seal(target, seed, body):
        return NOTHING
    data = json.loads(body)
    units = [(key, [_result(fields) for fields in results]) for key, results in data["units"]]
    return Entry(units, data["files"])


def store(target: Target, seed: int, entry: Entry) -> None:
    body = json.dumps(entry, default=asdict).encode()
    path = _path(target, seed)
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, _seal(target, seed, body) + b"\n" + body)
        _prune(path.parent)


def _result(fields: dict[str, Any]) -> Result:
    fields |= {name: tuple(value) for name, value in fields.items() if isinstance(value, list)}
    place = fields.pop("place")
    return Result(Place(**place | {"cited": tuple(map(tuple, place["cited"]))}), **fields)


def _path(target: Target, seed: int) -> Path:
    import platformdirs

    folder = os.environ.get("DERIVATIONS_CACHE_DIR") or platformdirs.user_cache_dir("derivations", appauthor=False)
    name = ascii((target.name, target.path, target.only, target.run_code, seed, sys.prefix))
    return Path(folder, hashlib.sha256(name.encode()).hexdigest()[:32] + ".results")


def _seal(target: Target, seed: int, body: bytes) -> bytes:
    """Matches only if the body is whole and was written under the same conditions."""
    return hashlib.sha256(ascii((environment(), target, seed)).encode() + body).hexdigest().encode()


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

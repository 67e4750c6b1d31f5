"""Results by fingerprint from earlier runs of `check` and of the server, so that a document opens quickly."""

import os
from collections.abc import Mapping
from contextlib import suppress

from msgspec.structs import replace

from derivations.results import Result
from derivations.running import cache
from derivations.running.targets import Target
from derivations.running.units import Unit


def load(target: Target, seed: int) -> dict[str, Result]:
    """`check` keeps an entry under the name that it was given, so the usual names are tried."""
    if not target.settings:
        return {}
    names = [_own(target).name, target.path, os.path.basename(target.path)]
    for folder in (os.curdir, target.settings.root):
        with suppress(OSError, ValueError):  # the current folder may be gone, or on another drive
            names.append(os.path.relpath(target.path, folder))
    entries = (cache.load(replace(target, name=name), seed) for name in dict.fromkeys(names))
    known = ((unit.fingerprint, results[0]) for entry in entries for unit, results in entry.units)
    return {key: result for key, result in known if key and not result.repair_due}


def store(target: Target, seed: int, results: Mapping[str, Result]) -> None:
    finished = ((key, result) for key, result in results.items() if not result.unfinished)
    units = [(Unit(result.place, result.written, fingerprint=key), [result]) for key, result in finished]
    cache.store(_own(target), seed, cache.Entry(units))


def _own(target: Target) -> Target:
    return replace(target, name=f"editor:{target.path}")

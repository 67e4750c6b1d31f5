"""One target on its way through a run: what the cache knew of it, what is left to check, and what to keep."""

from collections import deque

from msgspec.structs import replace

from derivations.documents.files import Problem
from derivations.results import Result
from derivations.running import cache
from derivations.running.files import Dependencies
from derivations.running.targets import Target
from derivations.running.units import Checked, Outline, Unit


class Job:
    def __init__(self, target: Target, seed: int, cached: bool) -> None:
        self.target, self.seed, self.cached = target, seed, cached
        self.known = cache.load(target, seed) if cached else cache.NOTHING
        self.units: tuple[Unit, ...] = ()
        self.pending: deque[int] = deque()  # the units that nobody has begun
        self.checked: dict[int, Checked] = {}
        self.errors: tuple[Problem, ...] = ()
        self.share = 0.0  # of the unit in hand, if it tells
        may_read = target.may_read if cached else lambda file: False  # only the cache needs digests
        self.files = Dependencies(may_read)
        self.files.note(*self.known.files or ())
        self.is_read = self.files.digests == self.known.files
        if self.is_read:
            self.checked = {number: Checked(results) for number, (_, results) in enumerate(self.known.units)}
        else:
            self.files = Dependencies(may_read)
            self.files.note(*filter(None, [target.path]))

    @property
    def finished(self) -> bool:
        return self.is_read and len(self.checked) >= len(self.units)

    @property
    def results(self) -> list[Result]:
        return [result.located() for number in sorted(self.checked) for result in self.checked[number].results]

    def accept_outline(self, outline: Outline) -> None:
        """Take the first outline that arrives, and queue the units whose fingerprints are new."""
        if self.is_read:
            return
        self.is_read, self.units, self.errors = True, outline.units, outline.errors
        self.files.note(*outline.dependencies)
        known = dict(self.known.units)
        for number, unit in enumerate(self.units):
            if unit.fingerprint and unit.fingerprint in known:
                self.checked[number] = Checked([replace(item, place=unit.place) for item in known[unit.fingerprint]])
            else:
                self.pending.append(number)

    def accept(self, number: int, checked: Checked) -> None:
        self.checked[number], self.share = checked, 0.0
        self.files.note(*checked.dependencies)

    def save(self) -> None:
        """Keep what would come out the same again. Nothing is kept if a file was written to while it was in use."""
        if not self.cached or not self.is_read or self.files.changed:
            return
        kept = [(self.units[n].fingerprint, item.results) for n, item in sorted(self.checked.items()) if item.lasting]
        whole = len(kept) == len(self.units) and not self.errors  # an error's cause may lie outside the files noted
        cache.store(self.target, self.seed, cache.Entry(kept, self.files.digests if whole else None))

"""One target on its way through a run: what the cache knew of it, what is left to check, and what to keep."""

from collections import deque

from msgspec.structs import replace

from derivations.documents.files import Problem
from derivations.results import Result
from derivations.running import cache
from derivations.running.files import Dependencies
from derivations.running.targets import Target
from derivations.running.units import Checked, Outline, Request, Unit


class Job:
    def __init__(self, target: Target, seed: int, cached: bool, preamble: str = "", repairs: bool = True) -> None:
        self.target, self.seed, self.cached, self.preamble = target, seed, cached, preamble
        known = cache.load(target, seed) if cached else cache.Entry()
        self.known, self.repairs = _with_no_repair_due(known) if repairs else known, repairs
        self.units: tuple[Unit, ...] = ()
        self.digest = ""
        self.pending: deque[int] = deque()  # the units that nobody has begun
        self.checked: dict[int, Checked] = {}
        self.errors: tuple[Problem, ...] = ()
        self.share = 0.0  # of the unit in hand, if it tells
        may_read = target.may_read if cached else lambda file: False  # only the cache needs digests
        self.files = Dependencies(may_read)
        self.files.note(*self.known.files or ())
        self.is_read = self.files.digests == self.known.files and preamble == self.known.preamble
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
        found = [result.located() for number in sorted(self.checked) for result in self.checked[number].results]
        return found if self.repairs else [replace(result, repair=None, repair_due=False) for result in found]

    def request(self) -> Request:
        """What a worker needs to read the target."""
        if self.is_read or not self.cached:
            return Request(self.target, self.preamble, self.repairs)
        known = Outline(tuple(unit for unit, _ in self.known.units), digest=self.known.digest)
        return Request(self.target, self.preamble, self.repairs, True, known)

    def accept_outline(self, outline: Outline) -> None:
        """Take the first outline that arrives, and queue the units whose fingerprints are new."""
        if self.is_read:
            return
        self.is_read, self.units, self.errors, self.digest = True, outline.units, outline.errors, outline.digest
        self.files.note(*outline.dependencies)
        known = {unit.fingerprint: results for unit, results in self.known.units if unit.fingerprint}
        in_place = {(unit.fingerprint, unit.place.formula): results for unit, results in self.known.units}
        for number, unit in enumerate(self.units):
            results = in_place.get((unit.fingerprint, unit.place.formula)) or known.get(unit.fingerprint)
            if unit.fingerprint and results and all(item.serves(unit.place) for item in results):
                self.checked[number] = Checked([item.moved(unit.place) for item in results])
            else:
                self.pending.append(number)

    def accept(self, number: int, checked: Checked) -> None:
        self.checked[number], self.share = checked, 0.0
        self.files.note(*checked.dependencies)

    def save(self) -> None:
        """Keep what would come out the same again. Nothing is kept if a file was written to while it was in use."""
        if not self.cached or not self.is_read or self.files.changed:
            return
        kept = [(self.units[n], item.results) for n, item in sorted(self.checked.items()) if item.lasting]
        whole = len(kept) == len(self.units) and not self.errors  # an error's cause may lie outside the files noted
        entry = cache.Entry(kept, self.files.digests, self.preamble, self.digest) if whole else cache.Entry(kept)
        cache.store(self.target, self.seed, entry)


def _with_no_repair_due(entry: cache.Entry) -> cache.Entry:
    """Without the false steps that were checked by a run that wanted no repairs."""
    done = [(unit, results) for unit, results in entry.units if not any(result.repair_due for result in results)]
    return entry if len(done) == len(entry.units) else cache.Entry(done)

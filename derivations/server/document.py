"""An open document, checked a little at a time.

Any call may be interrupted, and the next goes on from there. Once it has settled, its results are those of `check`.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import islice
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from derivations.documents.contents import Contents
from derivations.documents.files import Problem, plain_lines
from derivations.documents.origins import formula_of
from derivations.documents.pieces import Source
from derivations.documents.read import Bookmarks
from derivations.latex.chains import with_ends
from derivations.reading.blocks import Display
from derivations.results import Place, Result
from derivations.running import units
from derivations.running.fingerprints import fingerprint
from derivations.running.run import Options
from derivations.server import scans, stored
from derivations.server.messages import READING, Stage, Version
from derivations.server.previews import preview
from derivations.steps import Step

KEPT_PER_BLOCK = 2000  # so that in a chapter an edit is read from its own display
SPARE = 100  # results kept of steps that are gone, so that undoing an edit checks nothing


class Schedule(Protocol):
    def begin(self, uri: str, task: str) -> None:
        """Raises if there is something more urgent to do."""

    def interruptible(self, reading: bool = False) -> AbstractContextManager[None]:
        """For work that changes nothing of the document, and so may be dropped at any point."""


class _Checked(Struct, frozen=True):
    step: Step
    fingerprint: str
    quoted: tuple[str, ...]
    result: Result


class OpenDocument:
    def __init__(self, version: Version, options: Options, schedule: Schedule) -> None:
        self.version, self.options, self.schedule = version, options, schedule
        self.scan = scans.unread(version)
        self.is_scanned = self.is_settled = False  # of its latest version
        self.has_news = False  # of its latest version, since it was last reported
        self.to_store = options.cache
        self.bookmarks = Bookmarks(KEPT_PER_BLOCK)
        self.known: dict[str, Result] = {}  # by fingerprint, the latest last
        self._shown: dict[str, _Checked] = {}  # by origin; of an earlier version, until the step is read again
        self._done: set[int] = set()  # the blocks whose steps have been checked
        self._edited: int | None = None  # the display to check first
        self._mistakes: list[tuple[int, bytes, str]] = []  # of directives: the block from the end, its hash, and why

    def turn_to(self, version: Version) -> None:
        self.version, self.is_scanned, self.is_settled, self.has_news = version, False, False, False

    def glance(self, report: Callable[[Stage], None]) -> None:
        """Checks an edit within one row, ahead of the scan."""
        self.schedule.begin(self.version.uri, READING)
        if likely := preview(self.scan, Source(plain_lines(self.version.text))):
            self._adopt(likely)
            self._check_edited(report)

    def settle(self, report: Callable[[Stage], None]) -> None:
        """Once it is scanned."""
        self._check_edited(report)
        self.check_all()
        self.is_settled = True
        report("settled")
        self._tidy()

    def prepare(self) -> None:
        """Scans the latest version."""
        self.schedule.begin(self.version.uri, READING)
        is_first = not self.scan.target.settings
        self._adopt(scans.scan(self.version, self.options.side_files))
        self.is_scanned = True
        if is_first and self.options.cache:
            self.known |= stored.load(self.scan.target, self.options.seed)

    def give_up(self, reason: str) -> None:
        """On this version."""
        self.bookmarks = Bookmarks(KEPT_PER_BLOCK)
        self._adopt(scans.unread(self.version, f"not read: {reason}"))
        self.is_scanned = True

    def check_block(self, number: int) -> None:
        if number in self._done:
            return
        while len(self.bookmarks.taken) <= number:
            self.schedule.begin(self.version.uri, READING)
            further = self.bookmarks.fork()
            with self.schedule.interruptible(reading=True):
                further.advance()
            self.bookmarks = further
        block, steps = self.scan.contents.blocks[number], with_ends(self.bookmarks.taken[number].steps)
        self._check(steps)
        if isinstance(block, Display):
            lost = {each for each in self._shown if each.startswith(block.origin[:-1] + " ")}
            for origin in lost - {step.origin for step in steps}:
                del self._shown[origin]
                self.has_news = True
        self._done.add(number)

    def check_all(self) -> None:
        for number in range(len(self.scan.contents.blocks)):
            self.check_block(number)
        steps = self.bookmarks.steps()  # in which a later block may have changed an earlier step
        self._check(steps)
        self._shown = {step.origin: self._shown[step.origin] for step in steps}

    def results(self, display: str = "") -> list[Result]:
        """At their places in this version. `display` is the origin of one, if not all are wanted."""
        shown = (each for origin, each in self._shown.items() if not display or formula_of(origin) == display)
        results = (each.result.moved(self._place(each.step, each.quoted)).located() for each in shown)
        return sorted(results, key=lambda result: (result.place.display, result.place.step))

    def errors(self) -> list[Problem]:
        return list(dict.fromkeys([*self.bookmarks.errors(), *self._earlier_errors()]))

    def _check_edited(self, report: Callable[[Stage], None]) -> None:
        if self._edited is not None:
            self.check_block(self._edited)
            self._edited = None
            report("edited")

    def _adopt(self, scan: scans.Scan) -> None:
        old, new = self.scan.contents, scan.contents
        sites = {(site.file, site.line): number for number, site in old.sites.items()}
        found = ((sites.get((problem.file, problem.line)), problem.message) for problem in self.errors())
        self._mistakes = [(n - len(old.blocks), old.hashes[n], why) for n, why in found if n is not None]
        self.bookmarks.turn_to(new)
        self._done = {number for number in self._done if number < len(self.bookmarks.taken)}
        self._shown = {origin: each for origin, each in self._shown.items() if origin in new.origins}
        self._edited = _edited_display(old, new) if old.blocks else None
        self.scan, self.has_news = scan, True

    def _earlier_errors(self) -> Iterator[Problem]:
        """Those of the directives that are still to be read again, so that they do not flicker."""
        contents = self.bookmarks.contents
        for from_end, digest, why in self._mistakes:
            number = len(contents.blocks) + from_end
            if number >= len(self.bookmarks.taken) and contents.hashes[number] == digest:
                yield replace(contents.sites[number], message=why)

    def _check(self, steps: Sequence[Step]) -> None:
        """Steps that are false on purpose appear together, since one that holds would fail without the others."""
        checked = []
        for step in steps:
            if (shown := self._shown.get(step.origin)) and shown.step == step:
                continue
            checked.append(self._checked(step))
            if not step.expected:
                self._show(checked.pop())
        for each in checked:
            self._show(each)

    def _show(self, checked: _Checked) -> None:
        self._shown[checked.step.origin], self.has_news = checked, True

    def _checked(self, step: Step) -> _Checked:
        key, quoted = fingerprint(step), step.quoted
        place = self._place(step, quoted)
        if not (key in self.known and self.known[key].serves(place)):
            self.known[key] = self._result(replace(step, place=place), key)
        return _Checked(step, key, quoted, self.known[key])

    def _result(self, step: Step, key: str) -> Result:
        """A false step that is known from another display needs only a new repair."""
        if key in self.version.given_up:
            return units.Unit(step.place, step.written).left_open(*self.version.given_up[key])
        self.schedule.begin(self.version.uri, key)
        with self.schedule.interruptible():
            known, seed = self.known.get(key), self.options.seed
            result = replace(known.moved(step.place), repair=None) if known else units.check_step(step, seed)
            return units.with_repair(result, step, self.bookmarks, seed)

    def _place(self, step: Step, quoted: Sequence[str]) -> Place:
        """A formula that it quotes may be gone, until the step is read again."""
        origins = self.scan.contents.origins
        place = origins.place(step.origin, (origin for origin in quoted if origin in origins))
        lines = dict(place.cited)
        return replace(place, cited=tuple((origin, lines.get(origin, "an earlier line")) for origin in quoted))

    def _tidy(self) -> None:
        current = {each.fingerprint: each.result for each in self._shown.values()}
        spare = islice(((key, each) for key, each in reversed(self.known.items()) if key not in current), SPARE)
        self.known = dict(list(spare)[::-1]) | current
        if self.to_store and self.version.has_file and current:
            stored.store(self.scan.target, self.options.seed, current)
        self.to_store = False


def _edited_display(old: Contents, new: Contents) -> int | None:
    """The first from the point at which the text differs. A display's block also changes with what follows it."""

    def keys(contents: Contents) -> Iterator[object]:
        pairs = zip(contents.blocks, contents.hashes, strict=True)
        return (block.origin if isinstance(block, Display) else digest for block, digest in pairs)

    pairs = enumerate(zip(keys(old), keys(new), strict=False))
    first = next((number for number, (before, now) in pairs if before != now), len(old.blocks))
    return next((n for n in range(first, len(new.blocks)) if isinstance(new.blocks[n], Display)), None)

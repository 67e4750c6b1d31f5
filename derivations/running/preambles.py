"""What each LaTeX chapter gets from its book, as a digest.

A chapter depends on that digest, and not on each of the book's files. So an edit to one chapter leaves the others
alone, unless it changes what is defined for them.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from derivations.documents.files import LATEX
from derivations.documents.walk import root_of
from derivations.running import cache
from derivations.running.files import Dependencies
from derivations.running.targets import Target
from derivations.running.units import guarded
from derivations.settings import is_within


class Preambles:
    """Of the chapters among some targets."""

    def __init__(self, targets: Sequence[Target], cached: bool) -> None:
        self.digests: dict[str, str] = {}  # by a chapter's path
        self._files: list[Dependencies] = []
        projects = defaultdict(list)
        for target in targets:
            if target.settings and target.path.lower().endswith(LATEX):
                projects[root_of(Path(target.path).parent.resolve(), target.settings)].append(target.path)
        for root, chapters in projects.items():
            self._find(root, chapters, cached)

    @property
    def changed(self) -> bool:
        return any(files.changed for files in self._files)

    def _find(self, root: Path, chapters: list[str], cached: bool) -> None:
        def dependencies() -> Dependencies:
            return Dependencies(lambda file: cached and is_within(file, root))

        known, files = cache.load_preambles(root) if cached else cache.Preambles(), dependencies()
        files.note(*known.files)
        if files.digests != known.files:
            known, files = cache.Preambles(), dependencies()
        self._files.append(files)
        self.digests |= known.digests
        if missing := [path for path in chapters if path not in known.digests]:
            found = guarded(lambda: _digests(missing, root, files), lambda reason: {})  # the scan will report a fault
            self.digests |= found
            if cached and not files.changed:
                cache.store_preambles(root, cache.Preambles(known.digests | found, files.digests))


def _digests(chapters: list[str], root: Path, files: Dependencies) -> dict[str, str]:
    from derivations.documents.roots import shared_books

    shared_books.cache_clear()
    books = shared_books()
    found = {path: books.digest(Path(path).parent.resolve() / Path(path).name, root) for path in chapters}
    files.note(*map(str, books.consulted))
    return found

"""A step as a baseline remembers it. An entry has no line, so it holds wherever its text moves."""

import re
from typing import NamedTuple

from derivations.results import Result
from derivations.running.outcome import EXCUSABLE, excusable

CHECKED = "checked"  # shown to hold, or refuted on purpose
UNCHECKED = "unchecked"  # any other step that passes without being accepted, such as a definition or a given
FAILING = "failing"  # whatever a baseline says


class Entry(NamedTuple):
    file: str  # from the baseline's folder, with forward slashes
    step: str
    verdict: str  # one of the three above, or one that a baseline can excuse
    reason: str | None = None  # of an accepted step, or its conditions; version 1 has none
    meaning: str = ""

    @property
    def accepted(self) -> bool:
        return self.verdict in EXCUSABLE

    @property
    def cause(self) -> tuple[str, str, str]:
        """What tells one failure from another. Numbers are left out, since they count lines and samples."""
        return self.verdict, re.sub(r"\d+", "", self.reason or ""), self.meaning

    def excuses(self, now: "Entry") -> bool:
        """The same failure of the same text is excused. So is a milder one: `suspect`, `open`, then `conditional`."""
        if not (self.accepted and now.accepted and self.step == now.step):
            return False
        if self.verdict != now.verdict:
            return self.verdict == "suspect" or now.verdict == "conditional"
        return self.reason is None or self.cause == now.cause


def entry_of(file: str, result: Result) -> Entry:
    step = " ".join(result.written.split())
    if excusable(result):
        reason = "; ".join(sorted(result.conditions)) or result.reason
        return Entry(file, step, result.verdict, reason, result.meaning)
    if result.unfinished or (result.verdict == "refuted" and not result.expected):
        return Entry(file, step, FAILING)
    return Entry(file, step, CHECKED if result.verdict in ("proved", "tested", "refuted") else UNCHECKED)

"""A run against its baseline: the steps that are excused, those that got worse, and what else has changed."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from derivations.documents.files import Unreadable, load
from derivations.results import Result
from derivations.running.baseline.entries import CHECKED, FAILING, UNCHECKED, Entry, entry_of
from derivations.running.baseline.pairing import Pairing, by_file
from derivations.running.baseline.scope import Scope
from derivations.running.job import Job
from derivations.running.outcome import Comparison, Finding
from derivations.running.targets import Target

ACCEPT = "if that is meant, --update-baseline accepts it"


def compare(scope: Scope, jobs: Sequence[Job], check: Callable[[list[Target]], Sequence[Job]]) -> Comparison:
    """Text may have moved to or from a document that the run did not ask for. Only then is `check` called, for it."""
    pairing, comparison = _compare(scope, jobs, [], _text)
    if others := _others(scope, pairing, comparison):
        _, comparison = _compare(scope, jobs, check(others), _text)
    return comparison


def compare_unsaved(scope: Scope, job: Job, text: str) -> Comparison:
    """For a document in an editor, with no look at any other."""
    return _compare(scope, [job], [], lambda path: text)[1]


def _compare(
    scope: Scope, jobs: Sequence[Job], others: Sequence[Job], text_of: Callable[[str], str]
) -> tuple[Pairing, Comparison]:
    baseline = scope.baseline
    names = {job: baseline.name(job.target.path) for job in (*jobs, *others) if job.target.settings}
    results = [(names.get(job), result) for job in (*jobs, *others) for result in job.results]
    steps = [(position, result, entry_of(file, result)) for position, (file, result) in enumerate(results) if file]
    read = {*names.values()}
    files = read | scope.missing | scope.dropped
    pairing = Pairing(
        [entry for entry in baseline.entries if entry.file in files],
        [now for _, _, now in steps],
        lambda file: text_of(baseline.locate(file)) if file in read else "",
    )

    held, worse, needless, unrecorded = set(), {}, [], 0
    for number, (position, result, now) in enumerate(steps):
        if now.file not in scope.named:
            continue
        old = pairing.was.get(number)
        unrecorded += now.verdict == CHECKED and not (old and old.verdict == CHECKED and old.step == now.step)
        if old is None:
            continue
        if old.excuses(now):
            held.add(position)
        elif why := _why_worse(old, now, result):
            worse[position] = why
        elif old.accepted and now.verdict in (CHECKED, UNCHECKED):
            needless.append((old._replace(file=now.file), now.verdict == CHECKED))

    renamed = {file for file in scope.missing if pairing.heirs[file] & scope.named}
    answered = (scope.named | scope.dropped | renamed) - {name for job, name in names.items() if job.errors}
    left = [entry for entry in pairing.left if entry.file in answered]
    needless += ((entry, False) for entry in left if entry.accepted)
    findings = [*_losses(scope, left, renamed), *_needless(scope, needless)]
    if unrecorded:
        message = f"it lacks {unrecorded} of the checked steps; --update-baseline records them, so that a loss fails"
        findings.append(Finding(os.path.relpath(baseline.path), "unrecorded", message))
    return pairing, Comparison(frozenset(held), worse, tuple(findings))


def _why_worse(old: Entry, now: Entry, result: Result) -> str | None:
    if old.verdict == CHECKED and now.verdict not in (CHECKED, FAILING):
        was = "this step" if old.step == now.step else old.step
        return f"the baseline has {was} as checked, and its verdict is now `{result.verdict}`; {ACCEPT}"
    if old.accepted and now.accepted and old.step == now.step:
        same_words = old.cause[:2] == now.cause[:2]
        was = "when it had another meaning" if same_words else f"as `{old.verdict}`: {old.reason or 'no reason given'}"
        return f"the baseline accepted another failure of this step, {was}; {ACCEPT}"
    return None


def _losses(scope: Scope, left: Sequence[Entry], renamed: Collection[str]) -> Iterator[Finding]:
    for file, entries in sorted(by_file(entry for entry in left if entry.verdict == CHECKED).items()):
        if file in scope.missing:
            cause = "the rest of the file has moved" if file in renamed else "the file is gone"
        else:
            cause = "the file is left out" if file in scope.dropped else "deleted, skipped or hidden"
        steps = "1 step is" if len(entries) == 1 else f"{len(entries)} steps are"
        message = f"{steps} no longer checked ({cause}); {ACCEPT}"
        yield Finding(scope.baseline.locate(file), "lost", message, tuple(entry.step for entry in entries), True)


def _needless(scope: Scope, needless: Sequence[tuple[Entry, bool]]) -> Iterator[Finding]:
    """Each entry comes with whether its step is now checked. One fails if it could excuse a later break.

    An entry of version 1 never fails, since it was written under the promise that it would not.
    """
    risky = {old for old, checked in needless if old.reason is not None and (checked or old.verdict == "suspect")}
    for file, entries in sorted(by_file(old for old, _ in needless).items()):
        fails = not risky.isdisjoint(entries)
        many = len(entries) > 1
        subject = f"{len(entries)} entries of the baseline are" if many else "1 entry of the baseline is"
        danger = ", and would excuse a later break" if fails else ""
        message = f"{subject} no longer needed{danger}; --update-baseline drops {'them' if many else 'it'}"
        yield Finding(scope.baseline.locate(file), "stale", message, tuple(entry.step for entry in entries), fails)


def _others(scope: Scope, pairing: Pairing, comparison: Comparison) -> list[Target]:
    """The documents that the new steps may have come from, and, after a loss, those that old ones may have gone to."""
    baseline, found = scope.baseline, {}
    appeared = {entry.step for entry in pairing.appeared}
    for file in {entry.file for entry in baseline.entries if entry.step in appeared} - scope.named - scope.missing:
        if target := scope.beside(file).get(file):
            found[file] = target
    if comparison.worse or any(finding.steps for finding in comparison.findings):
        words: dict[str, set[str]] = {}
        for file, entries in by_file(pairing.vanished).items():
            wanted = [_words(entry.step) for entry in entries]
            for name, target in scope.beside(file).items():
                if name not in scope.named:
                    words[name] = words.get(name) or _words(_text(target.path))
                    if any(each <= words[name] for each in wanted):
                        found[name] = target
    return [found[name] for name in sorted(found)]


def _words(text: str) -> set[str]:
    return set(re.findall("[A-Za-z0-9]+", text))


def _text(path: str) -> str:
    try:
        return load(Path(path))
    except Unreadable:  # which the check of that file reports
        return ""

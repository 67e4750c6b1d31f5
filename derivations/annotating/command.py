"""`derivations annotate`: prints or writes the directives, and says what the author should look at."""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import unified_diff

from derivations.annotating.drafting import Annotated
from derivations.annotating.files import Proposal, proposals
from derivations.annotating.needs import PASSING, is_guessed
from derivations.documents.files import Problem, Unreadable
from derivations.present import streams, wording
from derivations.present.safe import printable
from derivations.running.targets import Target


def annotate(targets: Sequence[Target], problems: Sequence[Problem], write: bool, apart: bool, seed: int) -> int:
    """The exit status. Without `write`, standard output is the diff alone."""
    errors, counts = list(problems), Counter[str]()
    for found in proposals(targets, apart, seed):
        if isinstance(found, Problem):
            errors.append(found)
            continue
        errors += found.annotated.errors
        try:
            if found.annotated.added:
                found.file.replace(found.annotated.text) if write else _show_diff(found)
        except Unreadable as error:
            errors.append(Problem(str(found.file.path), str(error)))
            continue
        counts += _counts(found.annotated)
        _say(list(_remarks(found.annotated, write)), write)
    _say(list(_summary(counts, write)), write)
    streams.remark(*map(wording.problem_line, errors))
    return 2 if errors else 0


def _say(lines: Sequence[str], write: bool) -> None:
    if write:
        with streams.writing():
            sys.stdout.writelines(f"{line}\n" for line in lines)
    else:
        streams.remark(*lines)


def _show_diff(proposal: Proposal) -> None:
    """`git apply` and `patch -p1` take it."""
    file, name = proposal.file, os.path.relpath(proposal.file.path).replace(os.sep, "/")
    if file.encoding.startswith(("utf-16", "utf-32")):
        raise Unreadable(f"no diff can change a file in {file.encoding}; use --write or --side-files")
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (file.text, proposal.annotated.text))
    lines = unified_diff(old, new, f"a/{name}", f"b/{name}")
    ended = (line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
    with streams.writing():
        if sys.stdout.isatty():
            sys.stdout.writelines(printable(line.rstrip("\r\n")) + "\n" for line in ended)
        else:
            sys.stdout.buffer.write("".join(ended).encode(file.encoding, errors="backslashreplace"))


def _remarks(found: Annotated, write: bool) -> Iterator[str]:
    for old, new in zip(found.before, found.after, strict=True):
        if old.conditions and not new.conditions:
            said = printable("; ".join(old.conditions))
            yield f"{wording.where(new if write else old)}: now assumed, so the text should say it too: {said}"


def _counts(found: Annotated) -> Counter[str]:
    passes = [result for result in found.after if result.verdict in PASSING]
    counts = Counter(directives=len(found.added), files=bool(found.added), passes=len(passes))
    return counts + Counter(guessed=sum(map(is_guessed, passes)), earlier=sum(map(is_guessed, found.before)))


def _summary(counts: Counter[str], write: bool) -> Iterator[str]:
    added = f"{wording.counted(counts['directives'], 'directive')} for {wording.counted(counts['files'], 'file')}"
    done = f"{'Wrote' if write else 'Drafted'} {added}" if counts["directives"] else "No directive to add"
    guessed = f"{counts['earlier']} before, {counts['guessed']} now, of {counts['passes']}"
    yield f"{done}. Passing steps that rest on a guess: {guessed}."
    if counts["guessed"]:
        yield "No directive states those guesses without changing a verdict; `check --verbose` shows each."
    if counts["directives"] and not write:
        yield "--write inserts them, and --side-files DIR keeps them apart."

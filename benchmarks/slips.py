"""Plants one slip at a time in the chain steps that pass, and counts how many are flagged.

    python benchmarks/slips.py [-v] FOLDER_OR_FILE ...

Each step gets one slip, in its right side; the kinds take turns. A slip counts as flagged if its display gains a
`suspect` or `refuted` step. Some slips leave the step true, such as the transpose of a symmetric matrix: `-v` lists
all that were not flagged, for reading.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from derivations.checker import check
from derivations.documents.contents import scan_document
from derivations.documents.read import Bookmarks
from derivations.documents.walk import find_documents
from derivations.latex.expansion.formulas import expand
from derivations.latex.layout import Link
from derivations.latex.tokens import spell
from derivations.reading.blocks import Display
from derivations.reading.context.environment import Environment
from derivations.reading.reader import read
from derivations.settings import load_settings
from derivations.steps import Step

SLIPS = {
    "sign": (r"(?<![\^_{])[+-](?!\s*(?:O\(|\\[lc]?dots|0\b))", lambda old: "-" if old == "+" else "+"),
    "factor": (r"(?<![\d^_{=(.])2(?![\d.])|^", lambda old: "3" if old else "2 "),
    "transpose": (
        r"\^\s*(?:\\top|T\b|\{\s*(?:\\top|T|\\rm T|\\intercal|\\mathrm\{T\})\s*\}|\\mathrm\{T\})",
        lambda old: " ",
    ),
    "index": (
        r"(?<=[A-Za-z]_)[ijkn]\b(?!\s*=)|(?<=[A-Za-z]_\{)[a-z]{2}(?=\})",
        lambda old: old[::-1] if old[1:] else "1",
    ),
}
FLAGS, PASSES = ("suspect", "refuted"), ("proved", "tested", "conditional")


def slips(tex: str, link: Link, turn: int) -> Iterator[tuple[str, str]]:
    """The display with each kind of slip that the link's right side allows, starting from the kind whose turn it is."""
    start, end = link.right.tokens[0].start, max(token.end for token in link.right.tokens)
    kinds = list(SLIPS)
    for kind in kinds[turn % 4 :] + kinds[: turn % 4]:
        pattern, change = SLIPS[kind]
        if found := list(re.finditer(pattern, tex[start:end])):
            match = found[turn % len(found)]
            yield kind, tex[: start + match.start()] + change(match[0]) + tex[start + match.end() :]


def outcomes(display: Display, environment: Environment, turn: int) -> Iterator[tuple[str, str, Step]]:
    """The reader is pure, so a display with a slip can be read in the same environment."""
    tex, verdicts = spell(display.formula.tokens), [check(step).verdict for step in read(display, environment)[0]]
    passing = [n for n, verdict in enumerate(verdicts) if verdict in PASSES]
    links = environment.declared.copy().links(tex) if passing else []
    chosen = (n for n in passing if links[n].length > 1 and links[n].right.text.strip() != "0")
    for later, number in enumerate(chosen):
        kind, wrong = next(slips(tex, links[number], turn + later))
        changed = read(replace(display, formula=expand(wrong)), environment)[0][number : number + 2]
        now = [check(step).verdict for step in changed]
        flagged = any(new in FLAGS and old not in FLAGS for old, new in zip(verdicts[number:], now, strict=False))
        yield kind, "flagged" if flagged else "passed" if now[0] in PASSES else "open", changed[0]


def main() -> None:
    counts: Counter[tuple[str, str]] = Counter()
    for target in (Path(argument) for argument in sys.argv[1:] if argument != "-v"):
        for path in find_documents(target, load_settings(target)):
            if not isinstance(path, Path):
                raise SystemExit(str(path))
            (bookmarks := Bookmarks()).read(contents := scan_document(path))
            for number in contents.numbers.values():
                environment = bookmarks.environment_before(number)
                for kind, outcome, step in outcomes(contents.blocks[number], environment, counts.total()):
                    counts[kind, outcome] += 1
                    if outcome != "flagged" and "-v" in sys.argv:
                        print(outcome, kind, step.written)
    for kind in SLIPS:
        print(kind, {outcome: counts[kind, outcome] for outcome in ("flagged", "open", "passed")})
    print(f"flagged {sum(counts[kind, 'flagged'] for kind in SLIPS)} of {counts.total()}")


if __name__ == "__main__":
    main()

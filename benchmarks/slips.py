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
from unittest.mock import patch

from msgspec.structs import replace

from derivations.checker import check
from derivations.documents.read import read_document
from derivations.documents.walk import find_documents
from derivations.latex.expansion.formulas import expand
from derivations.latex.layout import Link
from derivations.latex.tokens import spell
from derivations.reading.blocks import Block, Display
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


def main() -> None:
    counts: Counter[tuple[str, str]] = Counter()

    def planting(block: Block, environment: Environment) -> tuple[list[Step], Environment]:
        """The reader is pure, so a display with a slip can be read in the same environment."""
        steps, after = read(block, environment)
        if not isinstance(block, Display):
            return steps, after
        tex, verdicts = spell(block.formula.tokens), [check(step).verdict for step in steps]
        passing = [n for n, verdict in enumerate(verdicts) if verdict in PASSES]
        links = environment.declared.copy().links(tex) if passing else []
        for number in (n for n in passing if links[n].length > 1 and links[n].right.text.strip() != "0"):
            kind, wrong = next(slips(tex, links[number], counts.total()))
            changed = read(replace(block, formula=expand(wrong)), environment)[0][number : number + 2]
            now = [check(step).verdict for step in changed]
            flagged = any(new in FLAGS and old not in FLAGS for old, new in zip(verdicts[number:], now, strict=False))
            outcome = "flagged" if flagged else "passed" if now[0] in PASSES else "open"
            counts[kind, outcome] += 1
            if not flagged and "-v" in sys.argv:
                print(outcome, kind, changed[0].written)
        return steps, after

    with patch("derivations.documents.read.read", planting):
        for target in (Path(argument) for argument in sys.argv[1:] if argument != "-v"):
            for path in find_documents(target, load_settings(target)):
                if not isinstance(path, Path):
                    raise SystemExit(str(path))
                read_document(path)
    for kind in SLIPS:
        print(kind, {outcome: counts[kind, outcome] for outcome in ("flagged", "open", "passed")})
    print(f"flagged {sum(counts[kind, 'flagged'] for kind in SLIPS)} of {counts.total()}")


if __name__ == "__main__":
    main()

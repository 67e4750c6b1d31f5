"""Plants slips in every claim that a Markdown text displays, one at a time, and counts those flagged at their step.

    python benchmarks/texts.py TEXTS SIDE_FILES

Each claim gets each kind of slip that its right side allows. The changed file is read afresh with its side file, so a
slip whose anchor is lost is not flagged. All that are not flagged are listed.
"""

import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from slips import FLAGS, PASSES, SLIPS

from derivations.citing import check
from derivations.documents import markdown
from derivations.documents.pieces import Source
from derivations.documents.read import read_document
from derivations.latex.reader import Reader

KINDS = SLIPS | {
    "factor": (r"(?<![\d^_{=(.])2(?![\d.])|^(?!0$)|^0$", lambda old: {"2": "3", "0": "1", "": "2 "}[old]),
    "index": (rf"(?<!\\sum_)(?:{SLIPS['index'][0]})", SLIPS["index"][1]),
    "layer": (r"(?<=\^\{)l\+1(?=\})", lambda old: "l"),
    "time": (r"(?<=\()[ts](?=\))", lambda old: "s" if old == "t" else "t"),
    "sample": (r"(?<=_)\\(?:mu|alpha)\b", lambda old: r"\alpha" if old == r"\mu" else r"\mu"),
}


def right_sides(text: str) -> Iterator[tuple[tuple[int, int], int, int]]:
    """Each step's display and number, and where its right side starts and ends. Of a statement, the last side."""
    reader = Reader()
    displays = [piece for piece in markdown.scan(Source(text)) if piece.kind == "display"]
    for display, piece in enumerate(displays, 1):
        for number, link in enumerate(reader.links(piece.text), 1):
            tokens = link.right.tokens
            signs = [n + 1 for n, token in enumerate(tokens) if token.text == "=" and link.is_arrow]
            if tokens := tokens[min(signs, default=0) :]:
                yield (display, number), piece.offset + tokens[0].start, piece.offset + max(x.end for x in tokens)


def outcomes(path: Path, directives: str, scratch: Path) -> Iterator[tuple[str, str, str]]:
    """For each slip: its claim, its kind and its verdict."""

    def verdict(text: str, wanted: tuple[int, int]) -> str:
        scratch.write_text(text, "utf-8")
        document = read_document(scratch, more=directives)
        (step,) = [step for step in document.steps if (step.place.display, step.place.step) == wanted]
        return "lost" if document.errors else "wrong" if step.expected else check(step).verdict

    text = path.read_text("utf-8")
    for position, start, end in right_sides(text):
        if verdict(text, position) in PASSES:
            for kind, (pattern, change) in KINDS.items():
                if found := list(re.finditer(pattern, text[start:end])):
                    slip = found[sum(position) % len(found)]
                    changed = text[: start + slip.start()] + change(slip[0]) + text[start + slip.end() :]
                    yield "{} {}.{}".format(path.name, *position), kind, verdict(changed, position)


def main() -> None:
    texts, side_files = map(Path, sys.argv[1:])
    counts, missed, claims = Counter[str](), set[str](), set[str]()
    with tempfile.TemporaryDirectory() as folder:
        for side_file in sorted(side_files.glob("*.md.derive")):
            name = side_file.stem
            for claim, kind, verdict in outcomes(texts / name, side_file.read_text("utf-8"), Path(folder, name)):
                counts[verdict] += 1
                claims.add(claim)
                if verdict not in FLAGS:
                    missed.add(claim)
                    print(claim, kind, verdict, flush=True)
    print(f"{counts.total()} slips: {dict(counts)}; all are flagged in {len(claims - missed)} of {len(claims)} claims")


if __name__ == "__main__":
    main()

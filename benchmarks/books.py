"""Measures rechecks and whole books, and prints their table for docs/performance.md.

    python benchmarks/books.py [--chapters FILE ...] [--against CHECKOUT PATH ...]

`--chapters` are real files to edit; each is copied with its project. `--against` sets the checker beside the one in
another checkout, on some documents. Every figure is the CPU time of whole processes.
"""

import argparse
import json
import os
import random
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path
from statistics import median

from speed import CHECK, COLD, Row, measure, once, write

from derivations.documents.contents import scan_document
from derivations.settings import load_settings

WORD = re.compile(r"(?<= )[a-z]{6,}(?= )")
EDITS: dict[str, Callable[[str, re.Match[str]], str]] = {
    "a word is changed": lambda text, word: f"{text[: word.start()]}otherwise{text[word.end() :]}",
    "a word is added": lambda text, word: f"{text[: word.start()]}rather {text[word.start() :]}",
    "a sentence is added": lambda text, word: (
        text[: word.end()] + text[word.end() :].replace(". ", ". We come back to this point later. ", 1)
    ),
}


def latex_book(name: str, chapters: int) -> str:
    """Every tenth chapter adds a macro."""
    os.mkdir(name)
    for n in range(chapters):
        macro = rf"\newcommand{{\own{''.join(chr(97 + int(digit)) for digit in str(n))}}}{{1}}" * (n % 10 == 0)
        displays = (
            rf"Then \[ s = \|\vx + {k}\vy\|^2 = \|\vx\|^2 + {2 * k} \vx^\top \vy + {k**2} \|\vy\|^2 . \]"
            for k in range(n + 1, n + 4)
        )
        write(f"{name}/chapter{n}.tex", "\n\n".join([rf"\chapter{{Part {n}}}", macro, *displays, ""]))
    macros = r"\newcommand{\vx}{\mathbf{x}} \newcommand{\vy}{\mathbf{y}}"
    inputs = (rf"\input{{chapter{n}}}" for n in range(chapters))
    write(
        f"{name}/main.tex",
        "\n".join([r"\documentclass{book}", macros, r"\begin{document}", *inputs, r"\end{document}"]),
    )
    return name


def scaling(repeats: int) -> Iterator[Row]:
    books = latex_book("small", 20), latex_book("large", 200)
    small, large = measure(repeats, *([*COLD, book] for book in books))
    yield (
        "a LaTeX book of 200 files over one of 20",
        f"{large.cpu:.2f} s",
        f"{small.cpu:.2f} s",
        large.cpu / small.cpu,
        "≤ 11",
    )
    sizes = large.megabytes, small.megabytes
    yield "the same, in peak memory", f"{sizes[0]:.0f} MB", f"{sizes[1]:.0f} MB", sizes[0] / sizes[1], "≤ 10"
    chapter, command, edited = Path("large/chapter3.tex"), [*CHECK, "large"], []
    once(command)
    for number in range(repeats):
        write(str(chapter), chapter.read_text("utf-8") + rf"Also \[ {number} + 1 = 1 + {number} \]")
        edited.append(once(command).cpu)
    again = median(edited)
    yield (
        "that book after an edit to one file, over a cold run",
        f"{again:.2f} s",
        f"{large.cpu:.2f} s",
        again / large.cpu,
        "",
    )


def rewording(chapters: list[Path], repeats: int) -> Iterator[Row]:
    """Each edit is at a random word of the prose, and is made to the text as the edits before it have left it."""
    found: dict[str, list[tuple[float, float]]] = {kind: [] for kind in EDITS}
    for number, original in enumerate(chapters):
        root = load_settings(original).root
        chapter = shutil.copytree(root, Path(f"project{number}")) / original.relative_to(root)
        cold, choose = once([*CHECK, "--jobs", "1", str(chapter)]).cpu, random.Random(number).choice
        for kind, edit in list(EDITS.items()) * repeats:
            (source, pieces), *_ = scan_document(chapter).pieces
            prose = {word for piece in pieces if piece.kind == "prose" for word in WORD.findall(piece.text)}
            write(str(chapter), edit(source.text, choose([x for x in WORD.finditer(source.text) if x[0] in prose])))
            found[kind].append((once([*CHECK, str(chapter)]).cpu, cold))
    for kind, pairs in found.items():
        ratios = [again / cold for again, cold in pairs]
        name = f"the command after {kind}, over a cold run (median of {len(pairs)}; the worst is {max(ratios):.2f})"
        yield name, *(f"{median(own):.2f} s" for own in zip(*pairs, strict=True)), median(ratios), "≤ 0.2"


def against(checkout: Path, paths: list[str]) -> Iterator[Row]:
    costs = measure(1, [*COLD, *paths], ["env", f"PYTHONPATH={checkout}", *COLD, *paths])
    ours, theirs = (Counter(step["verdict"] for step in json.loads(cost.output)["steps"]) for cost in costs)
    passed = (sum(counts[verdict] for verdict in ("proved", "tested", "conditional")) for counts in (ours, theirs))
    name = "over {}, on {} steps, of which {} pass here and {} there".format(checkout.name, ours.total(), *passed)
    yield name, *(f"{cost.cpu:.1f} s" for cost in costs), costs[0].cpu / costs[1].cpu, "≤ 0.5"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--chapters", nargs="+", type=os.path.abspath, default=[], metavar="FILE")
    parser.add_argument("--against", nargs="+", type=os.path.abspath, metavar="PATH", help="measure this alone")
    parser.add_argument("--repeats", type=int, default=3, help="runs behind a median, and edits of each kind")
    options = parser.parse_args()
    print("| measure | ours | compared with | ratio | target |\n| --- | --- | --- | --- | --- |", flush=True)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["DERIVATIONS_CACHE_DIR"] = os.path.join(folder, "cache")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        if options.against:
            parts = [against(Path(options.against[0]), options.against[1:])]
        else:
            chapters = list(map(Path, options.chapters))
            parts = [scaling(options.repeats), *[rewording(chapters, options.repeats)] * bool(chapters)]
        for name, ours, other, ratio, target in (row for part in parts for row in part):
            print(f"| {name} | {ours} | {other} | {ratio:.2f} | {target} |", flush=True)


if __name__ == "__main__":
    main()

"""Counts the false steps that get a repair, and applies each repair to see that its step then passes.

    python benchmarks/repairs.py [-v] [--sample N] [CASES.jsonl ...]

The false steps are those that the cases label, and one slip planted in each true case, as benchmarks/slips.py plants
them. A repair undoes a slip if it gives the case's own symbols again.
"""

import argparse
import json
import random
import time
from collections import Counter
from pathlib import Path

from slips import slips

from derivations.corrections import find_repair
from derivations.documents.contents import scan_text
from derivations.documents.read import Bookmarks, read_text
from derivations.latex.reader import Reader
from derivations.running.units import check_step

OPENING = "\n-->\n\n$$\n"


def page(case: dict, tex: str) -> str:
    return "<!-- derive\n" + "\n".join(case["context"]) + f"{OPENING}{tex}\n$$\n"


def symbols(tex: str) -> list[str]:
    spelt = {"T": r"\top", r"\mathrm{T}": r"\top"}
    return [spelt.get(token.text, token.text) for token in Reader().tokens(tex) if token.text not in "{}"]


def measure(case: dict, tex: str, number: int, counts: Counter[str], verbose: bool) -> None:
    text, started = page(case, tex), time.process_time()
    steps = (bookmarks := Bookmarks()).read(scan_text(text)).steps
    if not steps[number:] or (result := check_step(steps[number], 0)).verdict not in ("refuted", "suspect"):
        return
    checked = time.process_time()
    repair = find_repair(steps[number], result, bookmarks, 0)
    counts.update({"flagged": 1, "check": checked - started, "search": time.process_time() - checked})
    undone = False
    if repair:
        line, column = repair.position(result.place)
        start = sum(len(each) + 1 for each in text.split("\n")[: line - 1]) + column - 1
        fixed = text[:start] + repair.new + text[start + len(repair.old) :]
        passes = check_step(read_text(fixed).steps[number], 0).verdict in ("proved", "tested")
        undone = symbols(fixed.partition(OPENING)[2].removesuffix("$$\n")) == symbols(case["tex"])
        counts.update({"repaired": 1, "passes": passes, "undone": undone})
    if verbose and not undone:
        print(
            case["id"],
            "|",
            "".join(f"⟦{x}⟧" if n == 1 else x for n, x in enumerate(repair.excerpt)) if repair else result.written,
            "|",
            repair and repair.message,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", type=Path, help="default: tests/cases/*.jsonl")
    parser.add_argument("--sample", type=int, help="take this many of the cases")
    parser.add_argument("-v", action="store_true", help="list all but the slips that were undone")
    options = parser.parse_args()
    paths = options.cases or sorted((Path(__file__).parents[1] / "tests" / "cases").glob("*.jsonl"))
    cases = [json.loads(line) for path in paths for line in path.read_text("utf-8").splitlines()]
    labelled, planted = Counter[str](), Counter[str]()
    for turn, case in enumerate(random.Random(0).sample(cases, min(options.sample or len(cases), len(cases)))):
        if case["wrong_step"]:
            measure(case, case["tex"], case["wrong_step"] - 1, labelled, options.v)
        elif (link := (links := Reader().links(case["tex"]))[turn % len(links)]).right.text not in ("", "0"):
            measure(case, next(slips(case["tex"], link, turn))[1], turn % len(links), planted, options.v)
    for name, counts in (("labelled", labelled), ("planted", planted)):
        check, search = (1000 * counts[part] / max(counts["flagged"], 1) for part in ("check", "search"))
        undone = f", {counts['undone']} undo the slip" * (counts is planted)
        print(f"{name}: {counts['flagged']} flagged, {counts['repaired']} repaired, {counts['passes']} pass{undone}")
        print(f"  CPU for each: {check:.1f} ms to read and check, and {search:.1f} ms to look for a repair")


if __name__ == "__main__":
    main()

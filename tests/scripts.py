"""Short documents with directives, and the verdicts that their steps must get.

A script opens with `=== NAME`. A line `VERDICTS |- LATEX` is a display, and any other is a directive. Besides a
verdict, `true` allows `proved` or `tested`, and `unpassed` allows anything that is not a pass.
"""

import re
from pathlib import Path

from derivations.citing import check
from derivations.documents.read import read_text

ALLOWED = {"true": {"proved", "tested"}, "unpassed": {"refuted", "suspect", "open"}}


def scripts(path):
    parts = re.split(r"^=== ", Path(path).read_text("utf-8").replace("RR", r"\mathbb{R}"), flags=re.M)[1:]
    return dict(part.split("\n", 1) for part in parts)


def read(script):
    """Each step, with the verdicts that it may get."""
    lines = [line.rpartition("|- ") for line in script.splitlines() if line]
    source = "\n".join(
        rf"\begin{{equation}}{text}\end{{equation}}" if mark else f"% derive {text}" for _, mark, text in lines
    )
    document = read_text(source, ".tex")
    assert not document.errors, document.errors
    wanted = [ALLOWED.get(word, {word}) for words, _, _ in lines for word in words.split()]
    return list(zip(document.steps, wanted, strict=True))


def surprises(script):
    results = ((check(step), wanted) for step, wanted in read(script))
    return [(x.written, x.verdict, x.reason) for x, wanted in results if x.verdict not in wanted or x.fault]

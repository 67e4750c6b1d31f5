"""Short texts whose steps are model-labelled as true, false or given.

In the files under passages/, a text opens with `=== NAME` and a line of `LINES:TRUTH`. A `?` after the truth marks a
step that may stay undecided.
"""

import re
from pathlib import Path

import pytest

from derivations.checker import check
from derivations.documents.read import read_document

TEXTS = [
    text.split("\n", 2)
    for path in sorted(Path(__file__).with_name("passages").iterdir())
    for text in re.split(r"^=== ", path.read_text("utf-8"), flags=re.M)[1:]
]
FLAGS, UNDECIDED = {"refuted", "suspect"}, {"open", "conditional", "assumed"}
WANTED = {"true": {"proved", "tested"}, "given": {"given", "definition"}}


def outcome(truth, verdicts):
    """Nothing if right, ? if undecided, and ! if wrong."""
    if truth == "false":
        return "" if verdicts & FLAGS else "?" if verdicts & UNDECIDED else "!"
    if verdicts & FLAGS or not verdicts:
        return "!"
    return "" if verdicts & WANTED[truth] and verdicts <= WANTED[truth] | {"definition"} else "?"


@pytest.mark.parametrize(("name", "labels", "text"), TEXTS, ids=[text[0] for text in TEXTS])
def test_passage(name, labels, text, tmp_path):
    (tmp_path / name).write_text(text, "utf-8")
    results = [check(step) for step in read_document(tmp_path / name).steps]
    assert not any(result.fault for result in results)
    for lines, truth, shortfall in re.findall(r"([\d,]+):(\w+)(\??)", labels):
        verdicts = {result.verdict for result in results if str(result.place.line) in lines.split(",")}
        assert outcome(truth, verdicts) in ("", shortfall), (lines, verdicts)

"""The labelled cases, from Markdown to verdicts. They are model-written and model-labelled."""

import json
from pathlib import Path

import pytest

from derivations.checker import check
from derivations.documents.read import read_text

FOLDER = Path(__file__).with_name("cases")
CASES = [json.loads(line) for path in sorted(FOLDER.glob("*.jsonl")) for line in path.read_text("utf-8").splitlines()]
SHORTFALLS = dict(line.split() for line in (FOLDER / "shortfalls.txt").read_text("utf-8").splitlines()[1:])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case):
    document = read_text("<!-- derive\n{}\n-->\n\n$$\n{}\n$$\n".format("\n".join(case["context"]), case["tex"]))
    assert not document.errors and len(document.steps) == case["steps"]
    wrong = case["wrong_step"]
    for number, step in enumerate(document.steps[:wrong], 1):
        ideal = "refuted" if number == wrong else "proved"
        assert check(step).verdict in (ideal, SHORTFALLS.get(f"{case['id']}:{number}"))

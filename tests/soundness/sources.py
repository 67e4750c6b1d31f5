"""The steps that the campaigns start from: the labelled cases, the catalogue and the traps."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from derivations import catalogue
from derivations.documents.read import read_text
from derivations.proofs.run import steps_of
from derivations.terms import Claim, Context, Rounded, relevant

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Sample:
    label: str
    claim: Claim
    context: Context
    rounded: Claim | None = None  # its other reading, in which a decimal is rounded


def read(directives, tex):
    """The steps of one display under directives."""
    document = read_text("<!-- derive\n" + "\n".join(directives) + f"\n-->\n$$\n{tex}\n$$\n")
    assert not document.errors, document.errors
    return document.steps


def read_line(line):
    """The steps of "directive; directive |- display"."""
    directives, tex = line.split("|-", 1)
    return read([each.strip() for each in directives.split(";")], tex.strip())


def sample(label, step):
    reading = step.readings[0]
    rounded = next((each.claim for each in step.readings if isinstance(each.claim, Rounded)), None)
    return Sample(label, reading.claim, relevant(reading.context, reading.claim), rounded)


def lines(name):
    return [line for line in (HERE / name).read_text("utf-8").splitlines() if line and not line.startswith("#")]


@cache
def cases():
    files = sorted((HERE.parent / "cases").glob("*.jsonl"))
    return [json.loads(line) for path in files for line in path.read_text("utf-8").splitlines()]


def read_case(case):
    return read(case["context"], case["tex"])


def _samples(label, steps):
    claims = [(number, step) for number, step in enumerate(steps, 1) if step.readings and not step.settled]
    return [sample(f"{label}:{number}", step) for number, step in claims if not step.expected]


@cache
def true_steps():
    """Every step of the catalogue that is not an erratum, and every step of a case with no wrong step."""
    entries = [name for name, entry in catalogue.ENTRIES.items() if not entry.slow]
    groups = [(name, steps_of(catalogue.load(name))) for name in entries]
    groups += [(case["id"], read_case(case)) for case in cases() if case["wrong_step"] is None]
    return [each for label, steps in groups for each in _samples(label, steps)]

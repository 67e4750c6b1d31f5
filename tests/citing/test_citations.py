"""`by` adds proofs, and never waves a step through."""

from pathlib import Path

import pytest
from msgspec.structs import replace
from scripts import read, scripts, surprises

from derivations.citing import check
from derivations.citing.citation import Citation
from derivations.documents.read import read_text

SCRIPTS = scripts(Path(__file__).with_name("citations.txt"))


@pytest.mark.parametrize("name", SCRIPTS)
def test_script(name):
    assert surprises(SCRIPTS[name]) == []


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_citation_alone_proves_no_false_step(name):
    for step, wanted in read(SCRIPTS[name]):
        for reading in step.readings if step.by and "refuted" in wanted else ():
            assert Citation(step.by, 0).prove(reading.claim, reading.context) is None, step.written


def test_the_entry_is_needed_and_named():
    step, _ = read(SCRIPTS["a mode decays"])[0]
    assert "ntk-mode-decay" in check(step).lemmas
    assert check(replace(step, by=())).verdict != "proved"


def test_an_unmet_hypothesis_is_named():
    step, _ = read(SCRIPTS["a mode decays"].replace("= K\n", "= 2 K\n"))[0]
    citation = Citation(step.by, 0)
    assert citation.prove(step.readings[0].claim, step.readings[0].context) is None
    assert citation.unmet.startswith("ntk-mode-decay needs")


def test_a_trusted_equation_passes_its_reason_on():
    step, _ = read(SCRIPTS["what is trusted is said to be"])[1]
    assert check(step).assumed == ("a theorem from elsewhere",)


@pytest.mark.parametrize("directive", ["by", "by no-such-entry", "by later"])
def test_a_name_that_cites_nothing_is_an_error(directive):
    text = f"% derive {directive}\n\\begin{{equation}} 1 = 1 \\label{{later}} \\end{{equation}}"
    assert [problem.line for problem in read_text(text, ".tex").errors] == [1]

"""The examples in the pages on directives, notation and each topic."""

import re
from pathlib import Path

import pytest

from derivations.documents.read import read_text
from derivations.latex import errors
from derivations.latex.meaning.chance.parametrisations import PARAMETRISATIONS
from derivations.terms import LAWS

DOCS = Path(__file__).parents[2] / "docs"
NOTATION, DIRECTIVES, PROBABILITY = (
    (DOCS / f"{page}.md").read_text("utf-8") for page in ("notation", "directives", "probability")
)
APPROXIMATIONS, NETWORKS = ((DOCS / f"{page}.md").read_text("utf-8") for page in ("approximations", "networks"))


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


def lines(language):
    return [line for block in blocks(NOTATION, language) for line in block.splitlines()]


@pytest.mark.parametrize("tex", lines("latex"))
def test_notation_means_what_the_page_says(author, tex):
    assert set(author(*lines("text")).outcomes(tex)) == {"holds"}


@pytest.mark.parametrize("tex", lines("latex open"))
def test_what_is_not_read_is_open(author, tex):
    assert author(*lines("text")).outcomes(tex) == ["open"]


@pytest.mark.parametrize("example", blocks(DIRECTIVES + PROBABILITY + APPROXIMATIONS + NETWORKS, "markdown"))
def test_directive_examples_hold(author, example):
    document = read_text(example)
    assert document.steps and not document.errors
    for step in document.steps:
        assert author.outcome(step) == ("false" if step.expected else "holds")


def test_the_page_states_every_limit():
    limits = {f"{value:,}" for name, value in vars(errors).items() if name.startswith("MAX_")}
    assert limits == set(re.findall(r"^\| ([\d,]+) \|", NOTATION, re.M))


def test_the_page_lists_every_law_and_parametrisation():
    names = [law.latex.removeprefix(r"\mathrm{").removesuffix("}") for law in LAWS.values()]
    assert [name for name in (*names, *PARAMETRISATIONS) if f"`{name}" not in PROBABILITY] == []


@pytest.mark.parametrize("name", ["spectra", "optimisation"])
@pytest.mark.parametrize(("language", "outcome"), [("latex", "holds"), ("latex false", "false")])
def test_a_topic_is_what_its_page_says(author, name, language, outcome):
    page = (DOCS / f"{name}.md").read_text("utf-8")
    for tex in (line for block in blocks(page, language) for line in block.splitlines()):
        assert set(author(*blocks(page, "text")[0].splitlines()).outcomes(tex)) == {outcome}, tex

"""What ties the catalogue to the texts. The texts are other people's, so some tests run only where they are."""

import re
from pathlib import Path

import pytest

from derivations import api, catalogue
from derivations.citing import check
from derivations.documents.read import read_document

TEXTS = Path(__file__).parents[3] / "shared" / "texts"
SIDE_FILES = Path(catalogue.__file__).with_name("texts")
needs_texts = pytest.mark.skipif(not TEXTS.is_dir(), reason="the texts are not here")


def printed_at(name):
    return {row.printed_at for row in catalogue.load(name).written[0].rows} - {""}


def test_the_stepper_and_the_report_give_the_line(tmp_path):
    assert re.search(r"printed at +generalisation-chapter.md:181", repr(api.load("kernel-trick").step(3)))
    api.write_report(tmp_path, "kernel-trick")
    assert "<dd>generalisation-chapter.md:181</dd>" in (tmp_path / "kernel-trick.html").read_text("utf-8")


@pytest.mark.parametrize("side_file", sorted(SIDE_FILES.iterdir()), ids=lambda path: path.stem)
def test_no_side_file_excuses_a_claim_without_a_reason(side_file):
    lines = side_file.read_text("utf-8").splitlines()
    assert [line for line in lines if re.match(r"(skip|given)\b|(trust|wrong)[\d, ]*$", line)] == []


@needs_texts
@pytest.mark.parametrize("side_file", sorted(SIDE_FILES.iterdir()), ids=lambda path: path.stem)
def test_each_cited_line_is_there_and_most_displayed_claims_are_cited(side_file):
    cited = {place for name in catalogue.ENTRIES for place in printed_at(name) if place.startswith(side_file.stem)}
    lines = {int(place.partition(":")[2]) for place in cited}
    text = (TEXTS / side_file.stem).read_text("utf-8").split("\n")
    assert [line for line in lines if len(text[line - 1].strip("$ ")) < 10] == []
    steps = read_document(TEXTS / side_file.stem, more=side_file.read_text("utf-8")).steps
    claims = {step.place.line for step in steps if step.readings and not step.settled}
    assert len(claims - lines) <= 1


@needs_texts
@pytest.mark.parametrize(
    ("name", "position", "printed", "slip", "wanted"),
    [
        ("generalisation-chapter.md", (17, 1), "2a(s-a)", "3a(s+a)", {"refuted"}),
        ("generalisation-chapter.md", (17, 1), "2a(s-a)", "3a(s-a)", {"refuted"}),
        ("dmft-post.md", (7, 3), r"G_{\mu\alpha}^{l+1}", r"G_{\mu\alpha}^{l}", {"refuted"}),
        ("dmft-post.md", (21, 3), r"g_\mu(t) g_\alpha(s)", r"g_\mu(t) g_\alpha(t)", {"refuted"}),
        ("dmft-post.md", (21, 3), r"g_\mu(t) g_\alpha(s)", r"g_\alpha(t) g_\alpha(s)", {"refuted", "open"}),
    ],
)
def test_a_slip_in_a_text_shows_at_its_step(tmp_path, name, position, printed, slip, wanted):
    (tmp_path / name).write_text((TEXTS / name).read_text("utf-8").replace(printed, slip), "utf-8")
    document = read_document(tmp_path / name, more=(SIDE_FILES / f"{name}.derive").read_text("utf-8"))
    (step,) = [step for step in document.steps if (step.place.display, step.place.step) == position]
    assert not document.errors
    assert check(step).verdict in wanted

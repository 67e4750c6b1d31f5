"""A derivation reads as on a blackboard: in parts, with its details folded and its names introduced."""

import re

import pytest

import derivations
from derivations import catalogue
from derivations.printing import plain
from derivations.proofs import ProofError, derivation
from derivations.proofs.lemmas import row_space_split, zero_norm
from derivations.stepper.commands import obey
from derivations.stepper.walk import Walk
from derivations.terms import Norm
from derivations.terms.build import equal

PROVED = [name for name, entry in catalogue.ENTRIES.items() if ".experiments." not in entry.module]


@pytest.fixture(scope="module", params=PROVED)
def lesson(request):
    return derivations.load(request.param)


def said(rows):
    return "\n".join(f"{row.label or ''} {row.text} {row.aside}" for row in rows)


def test_the_main_line_is_short(lesson):
    claims = [line for line in lesson.main_line if not (line.step.settled or line.step.expected)]
    assert len(claims) <= 16
    assert bool(lesson.outline.parts) or len(lesson) < 5
    assert not any("needs this" in line.because for line in lesson.main_line)


def test_every_name_has_a_meaning(lesson):
    glossary = lesson.outline.glossary
    claims = [line.statement for line in lesson.main_line if line.reading]
    names = [name for name in glossary.behind(claims) if name.field != "integer"]
    assert [name.latex for name in names if name not in glossary.words] == []
    looks = [(plain(name.latex), len(name.ranges)) for name in names]
    assert len(set(looks)) == len(looks)


def test_hypotheses_have_names_of_their_own(lesson):
    labels = [item.label for item in lesson.hypotheses]
    assert len(set(labels)) == len(labels)
    assert not re.search(r"[\\{}<>_]|mathbf", "".join(labels))


def test_errata_come_last(lesson):
    false = [line.step.expected for line in lesson]
    assert false == sorted(false)


def test_a_cited_name_is_introduced_before_it_is_used():
    first, *_ = derivations.load("ntk-decomposition").entries
    assert "g¹" in first.brief.text
    assert re.search("gˡ.*∂f/∂hˡ", said(first.setting))
    assert "gˡ_μ(t) = γ √N ∇Fˡ" in said(obey(Walk(first.line.lesson, 1), "names g"))


def test_the_logistic_curve_is_derived_for_scalars_first():
    lesson = derivations.load("deep-linear-logistic")
    shown = [entry.brief.text for entry in lesson.entries]
    places = [next(n for n, text in enumerate(shown) if part in text) for part in ("dw₁", "log(", "ℓ(t) =", "dW₁")]
    assert places == sorted(places)
    assert not any("d/dt 0" in line.brief(False).text for line in lesson)


def squares(slip):
    @derivation()
    def squares(d):
        d.part("Expand", "Multiply out.")
        a, b, c = d.real("a"), d.real("b"), d.real("c")
        d.describe({a: "a length"})
        with d.details("the products"):
            d.describe({c: "a helper"})
            gap = d.define("g", a - b, because="the gap")
            d.show(equal(c * gap, c * a - c * b), "distribute")
            chain = d.calc(gap**2).eq(a**2 - (2 + slip) * a * b + b**2, "expand")
        d.conclude(chain, "the square")
        d.part("Bound")
        d.show(a**2 >= a * b, "compare", by=[d.assume("ordered", a >= b), d.assume("signed", a >= 0)])
        with d.details("nothing follows these"):
            d.show(equal(a - a, 0), "cancel")

    return derivations.load(squares)


def test_details_fold_under_the_next_line():
    lesson = squares(0)
    assert [line.number for line in lesson.main_line] == [4, 5, 6]
    assert [line.number for line in lesson.unfolded().main_line] == [1, 2, 3, 4, 5, 6]
    square, bound, _ = lesson.entries
    assert "a length" in said(square.setting) and "g = a − b" in said(square.setting)
    assert "a helper" not in repr(lesson) and "a helper" in repr(lesson.unfolded())
    assert "ordered: a ≥ b" in said(bound.setting) and "a length" not in said(bound.setting)
    assert "steps 1–3: the products" in lesson._repr_markdown_()


def test_a_fold_never_hides_a_failure():
    assert [line.verdict for line in squares(1).main_line][:4] == ["definition", "proved", "refuted", "open"]


def test_walking_through_folds():
    walk = Walk(squares(0))
    assert "1. Expand" in said(walk.welcome())
    numbers = []
    for command in ("back", "next", "back", "unfold", "next", "next", "next", "unfold"):
        answer = obey(walk, command)
        numbers.append(walk.number)
    assert numbers == [4, 5, 4, 1, 2, 3, 4, 4]
    assert "nothing is folded" in said(answer)


def test_a_quiz_introduces_a_line_once():
    walk = Walk(squares(0), 4)
    assert "ordered" in said(obey(walk, "quiz"))
    assert "ordered" not in said(obey(walk, "reveal"))


def test_why_gives_the_reasons_of_a_folded_calculation():
    assert "step 3: expand" in repr(squares(0).step(4).why())


def test_going_to_a_folded_step_opens_its_fold():
    walk = Walk(squares(0), 4)
    assert "Step 2 of 6" in said(obey(walk, "goto 2"))
    assert walk.following.number == 3


def test_what_a_lemma_gives_is_proved_and_its_premises_are_folded():
    @derivation()
    def split(d):
        (n,) = d.sizes("n")
        X, w = d.matrix("X", n, n), d.vector("w", n)
        d.obtain(row_space_split(X, w), "split")
        d.apply(zero_norm(w), "so it is zero", by=d.assume("short", equal(Norm(w), 0)))

    lesson = derivations.load(split)
    assert lesson.verdicts == ["proved"] * 4
    assert [line.number for line in lesson.main_line] == [1, 2, 4]


def test_only_names_are_described():
    @derivation()
    def muddled(d):
        d.describe({d.real("a") + 1: "one more"})

    with pytest.raises(ProofError, match="only a name"):
        derivations.load(muddled)


def test_the_report_has_the_outline_of_a_users_derivation(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from derivations.proofs import derivation\n"
        "@derivation()\n"
        "def mine(d):\n"
        "    a = d.real('a')\n"
        "    d.part('<b>Double', 'Add it to itself.')\n"
        "    d.describe({a: 'any <i>number'})\n"
        "    with d.details('the sum'):\n"
        "        chain = d.calc(a + a).eq(2 * a, 'count')\n"
        "    d.conclude(chain, 'twice')\n"
    )
    page = next(derivations.write_report(tmp_path / "site", tmp_path / "mine.py").parent.glob("mine*")).read_text(
        "utf-8"
    )
    assert "Part 1. &lt;b&gt;Double" in page and "any &lt;i&gt;number" in page
    assert re.search(r'<summary>step 1: the sum</summary>.*id="step-1".*</details>.*id="step-2"', page, re.S)

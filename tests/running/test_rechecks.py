"""A recheck does only what an edit calls for, and always gives what a cold run does."""

import random
from pathlib import Path

import pytest

from derivations.documents import contents, read
from derivations.running.run import Options, run

CACHED = Options(cache=True)
PARAGRAPHS = [
    "# Squares",
    "## Roots",
    "We come to the main calculation. It is short.",
    "Let $x > 0$.",
    "Let $x < 0$ be a real number.",
    "Logarithms are to base 2.",
    "Let $A$ be a symmetric matrix.",
    "Let $A$ be an arbitrary matrix.",
    r"Define $$ f(x) = \half x^2 . $$",
    r"Define $$ f(x) = x^3 . $$",
    "Then $$ f'(x) = x . $$",
    "Hence $$ s = |x| + x = 2x . $$",
    "Hence $$ t = (x + 1)^2\n = x^2 - 2x + 1 $$ where $x$ is any number.",
    r"So $$ B = A + A^\top = 2A . $$",
    r"$$ \log 8 = 3 $$",
    r"$\newcommand{\half}{\frac12}$",
    r"$\renewcommand{\half}{\frac13}$",
    r"<!-- derive let x \in \mathbb{R} -->",
    r"<!-- derive assume x > \half -->",
    "<!-- derive wrong on purpose -->",
    "<!-- derive reset -->",
]


@pytest.fixture
def reads(monkeypatch):
    """The files that have been scanned, and the blocks that have been read."""
    scanned, blocks, scan, take = [], [], contents.scan_document, read.read
    monkeypatch.setattr(
        contents, "scan_document", lambda name, *more, **named: scanned.append(name) or scan(name, *more, **named)
    )
    monkeypatch.setattr(read, "read", lambda block, environment: blocks.append(block) or take(block, environment))
    return scanned, blocks


@pytest.mark.parametrize("seed", range(4))
def test_after_random_edits_a_recheck_equals_a_cold_run(project, seed):
    chance = random.Random(seed)
    text = chance.choices(PARAGRAPHS, k=10)
    for _ in range(12):
        start = chance.randrange(len(text) + 1)
        text[start : start + chance.randrange(2)] = chance.choices(PARAGRAPHS, k=chance.randrange(3))
        spaced = [each.replace(" = ", chance.choice([" = "] * 9 + ["  =\n"])) for each in text]
        name = project.write("notes.md", "\n\n".join(spaced).replace("main", chance.choice(["main", "central"])))
        assert run([name], CACHED) == run([name])


CHAPTER = r"""Let $x$ be a positive number, as in the famous example. Define
$$ f(x) = x^2 . $$
The remaining work is easy. Hence $$ s = f(x) + |x| = x^2 + x , $$ and also $$ t = (x + 1)^2 = x^2 + 1 . $$
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("famous", "celebrated"),
        ("Let", "A new opening.\n\nLet"),
        ("easy.", "routine, and is\nleft to the student. Go on."),
    ],
)
def test_rewording_needs_no_second_reading(project, reads, checked, old, new):
    run([project.write("notes.md", CHAPTER)], CACHED)
    reads[1].clear()
    checked.clear()
    edited = run([project.write("notes.md", CHAPTER.replace(old, new))], CACHED)
    assert (reads[1], checked) == ([], [])
    assert edited == run(["notes.md"])


def test_prose_that_says_something_new_is_read_but_rechecks_only_the_steps_that_it_bears_on(project, checked):
    run([project.write("notes.md", CHAPTER)], CACHED)
    checked.clear()
    run([project.write("notes.md", f"Let $y$ be a vector. {CHAPTER}")], CACHED)
    assert checked == []
    edited = run([project.write("notes.md", CHAPTER.replace("positive", "negative"))], CACHED)
    assert "f(x) + |x| = x^2 + x" in checked and edited == run(["notes.md"])


@pytest.fixture
def book(project):
    for number in range(4):
        project.write(f"part{number}.tex", rf"\def\own{{{number}}} \[ 1 + \own = {number + 1} \] \[ \two = 2 \]")
    inputs = "".join(rf"\input{{part{number}}}" for number in range(4))
    project.write("main.tex", rf"\documentclass{{book}} \def\two{{1 + 1}} \begin{{document}} {inputs} \end{{document}}")
    assert run(["."], CACHED).status == 0


def append(name, text):
    Path(name).write_text(Path(name).read_text() + text)


def test_an_edit_to_a_chapter_leaves_the_others_alone(book, reads, checked):
    append("part1.tex", r"\[ 2 + 2 = 4 \]")
    edited = run(["."], CACHED)
    assert (sorted(reads[0]), checked) == (["main.tex", "part1.tex"], ["2 + 2 = 4"])
    assert edited == run(["."])


def test_a_macro_that_a_chapter_changes_reaches_the_later_ones(book):
    append("part1.tex", r"\def\two{1 + 2}")
    edited = run(["."], CACHED)
    assert [edited.results[position].place.file for position in edited.failures] == ["part2.tex", "part3.tex"]
    assert edited == run(["."])


def test_a_chapter_that_is_checked_alone_still_follows_its_book(book):
    assert run(["part3.tex"], CACHED).status == 0
    append("part0.tex", r"\def\two{3}")
    assert run(["part3.tex"], CACHED).status == 1


@pytest.mark.parametrize("switch", [r"\newif\ifwrong \wrong%s", r"\expandafter\let\csname ifwrong\endcsname\if%s"])
def test_a_switch_in_the_root_reaches_its_chapters(project, switch):
    project.write("part.tex", r"\[ 1 + 1 = 2 \] \ifwrong \[ 1 + 1 = 3 \] \fi")
    for truth, status in (("false", 0), ("true", 1)):
        project.write("main.tex", rf"\documentclass{{book}} {switch % truth} \begin{{document}} \input{{part}}")
        assert run(["part.tex"], CACHED).status == status

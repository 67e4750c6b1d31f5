"""What the directives say, and that they change no verdict."""

import re
from pathlib import Path

import pytest

from derivations.annotating.needs import is_guessed
from derivations.causes import CAUSES
from derivations.cli import main
from derivations.running.run import run

PASSES = ("proved", "tested", "conditional")
PASSAGES = [
    text.split("\n", 2)
    for path in sorted((Path(__file__).parents[1] / "reading" / "passages").iterdir())
    for text in re.split(r"^=== ", path.read_text("utf-8"), flags=re.M)[1:]
][::9]


def annotated(author, text, name="notes.md"):
    Path(name).write_text(text, "utf-8")
    said = author.annotate(name, "--write").out.decode()
    comments = re.findall(r"<!-- derive\s(.*?)\s-->", Path(name).read_text("utf-8"), re.DOTALL)
    return [comment.split("\n") for comment in comments], said


def verdicts(author, name="notes.md"):
    return " ".join(result.verdict + "?" * is_guessed(result) for result in author.results(name))


@pytest.mark.parametrize(("name", "labels", "text"), PASSAGES, ids=[each[0] for each in PASSAGES])
def test_no_verdict_is_harmed_and_a_second_run_changes_nothing(author, name, labels, text):
    Path(name).write_text(text, "utf-8")
    before = author.results(name, cache=True)
    author.annotate(name, "--write")
    for old, new in zip(before, author.results(name, cache=True), strict=True):
        allowed = PASSES if old.verdict in PASSES else ("suspect", "refuted") if old.verdict == "suspect" else ()
        assert new.verdict in (old.verdict, *allowed)
        assert is_guessed(old) or not is_guessed(new)
    assert author.annotate(name).out == b""


def test_a_scope_gets_one_set_whose_sizes_fit_all_its_displays(author):
    comments, _ = annotated(
        author,
        r"""Then $$ s = (\mathbf{X}\mathbf{w})^\top \mathbf{y} = \mathbf{w}^\top \mathbf{X}^\top \mathbf{y} . $$

Also

$$ t = \|\mathbf{w} + \mathbf{v}\|^2 = \|\mathbf{w}\|^2 + 2 \mathbf{w}^\top \mathbf{v} + \|\mathbf{v}\|^2 . $$
""".replace("Then ", "Then\n\n"),
    )
    assert comments == [
        [
            "local drafted",
            r"let \mathbf{X} \in \mathbb{R}^{n_1 \times n_2}",
            r"let \mathbf{w}, \mathbf{v} \in \mathbb{R}^{n_2}",
            r"let \mathbf{y} \in \mathbb{R}^{n_1}",
        ]
    ]
    assert verdicts(author) == "definition proved definition proved"


def test_a_letter_may_mean_something_else_in_the_next_section(author):
    text = "# One\n\nLet $A$ and $B$ be numbers.\n\n$$ s = 2 A B + 1 = 2 B A + 1 $$\n\n# Two\n\n"
    annotated(author, text + "Let $A, B \\in \\mathbb{R}^{n \\times n}$.\n\n$$ t = (AB)^\\top = B^\\top A^\\top $$\n")
    assert verdicts(author) == "definition proved definition proved"


QUADRATIC = r"""# One

Let $A$ be a square matrix, and define

$$ f(\mathbf{x}) = \mathbf{x}^\top A \mathbf{x} . $$

Then

$$ \nabla f(\mathbf{x}) = 2 A \mathbf{x} . $$

# Two

For an arbitrary square matrix $A$, we have

$$ B = A + A^\top = 2 A . $$
"""


def test_a_condition_is_assumed_within_its_scope_and_listed(author):
    comments, said = annotated(author, QUADRATIC)
    assert "assume A symmetric" in comments[0] and len(comments) == 1
    assert "notes.md:19:25: now assumed, so the text should say it too: A is symmetric" in said
    assert verdicts(author) == "definition proved definition suspect"


def test_a_definition_is_recalled_so_that_a_later_change_to_it_shows(author):
    annotated(author, QUADRATIC)
    path = Path("notes.md")
    path.write_text(path.read_text().replace(r"= \mathbf{x}^\top A", r"= 3 \mathbf{x}^\top A"))
    assert verdicts(author).startswith("definition refuted")


def test_a_step_in_doubt_is_not_refuted_by_its_neighbour_s_declarations(author):
    comments, _ = annotated(author, "Ignoring small terms,\n\n$$ s = x^2 + 5 = (x + 1)^2 = x^2 + 2x + 1 $$\n")
    assert comments == [["local drafted", r"let x \in \mathbb{R}", "infer 2"]]
    assert verdicts(author) == "definition open proved"


def test_a_case_is_assumed_for_its_sentence_alone(author):
    text = "For $x > 0$,\n\n$$ s = |x| + x = 2x . $$\n\nFor any real $x$,\n\n$$ t = |x| + 3x = 4x . $$\n"
    Path("notes.md").write_text(text)
    last = author.results("notes.md")[-1].verdict
    annotated(author, text)
    assert verdicts(author) == f"definition proved definition {last}" and last in ("open", "suspect")


def test_the_author_s_own_directives_stand_and_last(author):
    text = "$$ s = (a + 1)^2 = a^2 + 2a + 1 $$\n\n<!-- derive let b > 0 -->\n\n$$ |b| = b $$\n\n$$ \\sqrt{b^2} = b $$\n"
    comments, _ = annotated(author, text)
    assert comments == [["local drafted", r"let a \in \mathbb{R}"], ["let b > 0"], ["local"]]
    assert verdicts(author) == "definition proved proved proved"


SCALED = "Let $c = 2$ and $x > 0$. Then\n\n$$ s = c |x| + 1 = 2 x + 1 . $$\n"


@pytest.mark.parametrize(
    ("text", "more"),
    [
        (QUADRATIC.partition("# Two")[0], "# Two" + QUADRATIC.partition("# Two")[2]),
        (QUADRATIC.partition("# Two")[0], QUADRATIC.partition("# Two")[2]),
        (SCALED, "\nNow let $c = 3$. Then $$ t = c x + x = 3 x . $$"),
        (SCALED, "\nLet $x$ be an arbitrary real number. Then $$ t = |x| + 3 x = 4 x . $$"),
        (
            SCALED + "\n<!-- derive let b > 0 -->\n\n$$ |b| = b $$\n",
            "\n# Two\n\nLet $x < 0$. So $$ t = |x| + b = x + b $$",
        ),
        ("For $x > 0$,\n\n$$ s = |x| + x = 2x . $$\n", "\nFor $x < 0$, $$ t = |x| + 3x = 4x . $$"),
    ],
)
def test_text_that_is_added_later_is_not_read_under_earlier_assumptions(author, text, more):
    annotated(author, text)
    assert "?" not in verdicts(author)
    Path("notes.md").write_text(Path("notes.md").read_text() + more)
    assert verdicts(author).endswith(("suspect", "refuted"))


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (r"Let $X \sim \mathcal{N}(0, 1)$. Then $$ s = \mathbb{E}[X^2] + 1 = 2 $$", "(0, 1)$", "(0, 2)$"),
        ("Then $$ s = z^2 + 1 = 4 x^2 + 1 , $$ where $z = 2x$.", "z = 2x$", "z = 3x$"),
    ],
)
def test_a_change_to_a_law_or_to_a_clause_after_the_display_shows(author, text, old, new):
    annotated(author, text)
    assert verdicts(author) == "definition proved"
    Path("notes.md").write_text(Path("notes.md").read_text().replace(old, new))
    assert run(["notes.md"]).status


@pytest.mark.parametrize(
    "text",
    [
        r"Then $$ s = e^{r(a \mid x)} / e^{r(b \mid x)} = e^{r(a \mid x) - r(b \mid x)} $$",
        r"For $\lambda > 0$ let $p(x) = \lambda e^{-\lambda x}$. Then $$ s = \int_0^\infty p(x) \, dx = 1 $$",
        r"Let $f : \mathbb{R}^n \to \mathbb{R}$ be $\beta$-smooth. Then"
        r" $$ s = \|\nabla f(x) - \nabla f(y)\| \le \beta \|x - y\| $$",
    ],
)
def test_functions_with_a_bar_densities_and_classes_are_declared(author, text):
    Path("notes.md").write_text(text)
    assert verdicts(author).endswith(("proved?", "tested?"))
    annotated(author, text)
    assert verdicts(author).endswith(("proved", "tested"))


def test_it_says_how_many_passes_keep_a_guess(author):
    _, said = annotated(author, "$$ s = \\dim V + 1 + 1 = \\dim V + 2 $$\n")
    assert "No directive to add" in said and "1 before, 1 now, of 1" in said


MANUAL = (Path(__file__).parents[2] / "docs" / "annotating.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "call", "shown"),
    re.findall(r"```markdown\n(.*?)```\n\n```console\n\$ derivations (.*?)\n(.*?)```", MANUAL, re.DOTALL),
    ids=["summary", "annotate"],
)
def test_the_manual_shows_what_is_printed(author, text, call, shown):
    Path("notes.md").write_text(text)
    assert main(call.split()) == 0
    assert b"".join(author.capture.readouterr()).decode() == shown


def test_the_manual_lists_every_cause():
    assert [name for name in CAUSES if f"`{name}`" not in MANUAL] == []

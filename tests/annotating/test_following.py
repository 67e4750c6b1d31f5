"""After annotating, an edit to the text alone gives the verdicts that the edited text has without directives."""

from pathlib import Path

import pytest

from derivations.annotating.needs import is_guessed
from derivations.documents.read import read_text

TWICE = r" Then $$ s = M + M^\top = 2M $$"
COMMUTE = r" Then $$ s = 2AB + C = 2BA + C $$"
TANGENT = r" Then $$ f(y) \ge f(x) + \nabla f(x)^\top (y - x) $$"
FUNCTION = r"Let $f : \mathbb{R}^n \to \mathbb{R}$ be "
PRODUCT = r" Then $$ s = \mathbb{E}[XY] = \mathbb{E}[X] \mathbb{E}[Y] $$"
DESCENT = (
    FUNCTION + r"$L$-smooth, and let $x_{t+1} = x_t - \frac{1}{L} \nabla f(x_t)$."
    r" Then $$ f(x_{t+1}) \le f(x_t) - \frac{1}{2L} \|\nabla f(x_t)\|^2 $$"
)
EDITS = [
    ("Let $M$ be a symmetric matrix." + TWICE, "symmetric ", ""),
    ("Let $M$ be a symmetric matrix." + TWICE, "a symmetric", "an antisymmetric"),
    ("Let $M$ be a symmetric matrix." + TWICE, "matrix.", "matrix. We no longer assume that $M$ is symmetric."),
    ("Let $M$ be a square matrix." + TWICE, "matrix.", "matrix, not necessarily symmetric."),
    (r"Then $$ s = M + M^\top = 2M , $$ where $M$ is symmetric.", "is symmetric", "is an arbitrary matrix"),
    (
        r"Let $Q$ be an orthogonal matrix. Then $$ s = \|Q \mathbf{x}\|^2 = \|\mathbf{x}\|^2 $$",
        "orthogonal",
        "invertible",
    ),
    ("Let $u$ be positive. Then $$ s = |u| + u = 2u $$", "positive", "negative"),
    ("Then $$ s = |u| + u = 2u $$", "Then", "Let $u < 0$. Then"),
    ("Let $A$, $B$ and $C$ be numbers." + COMMUTE, "numbers", "square matrices"),
    ("We go on." + COMMUTE, "We go on.", r"Let $A, B, C \in \mathbb{R}^{n \times n}$."),
    (
        r"Let $A \in \mathbb{R}^{n \times n}$. Then $$ s = \operatorname{tr}(A^\top A + I) = \|A\|_F^2 + n $$",
        "n}$",
        "m}$",
    ),
    ("Let $z$ be a number. Then $$ s = |z|^2 + 1 = z^2 + 1 $$", "a number", "a complex number"),
    (r"Let $c$ be a constant. Then $$ s = \mathbb{E}[c X] = c \mathbb{E}[X] $$", "constant", "random variable"),
    (r"Then $$ s = \frac{d}{dx} (a x) + 1 = a + 1 $$", "Then", "Let $a = x$. Then"),
    (r"Then $$ s = \sum_{i=1}^n (x_i - \bar x) = 0 $$", "Then", r"Let $\bar x = x_1$. Then"),
    ("Let $P$ be a projection matrix. Then $$ s = P^2 + P = 2P $$", "projection", "square"),
    (r"Then $$ s = A + A^\top = 2A \quad \text{for } A \succ 0 $$", r"A \succ 0", r"A \in \mathbb{R}^{n \times n}"),
    (r"Suppose that $a_{t+1} \le a_t / 2$. Then $$ a_{t+2} \le a_t / 4 $$", "a_t / 2$", "a_t$"),
    (r"By the Markov property, $$ p(x_t \mid x_{1:t-1}) = p(x_t \mid x_{t-1}) $$", "By the Markov property,", "Hence"),
    (r"Let $f$ be convex, and $w$ be a minimiser of $f$. Then $$ f(w) - f(y) \le 0 $$", "minimiser", "maximiser"),
    (FUNCTION + "convex." + TANGENT, "convex", "concave"),
    (FUNCTION + "convex." + TANGENT, "convex", "differentiable"),
    (DESCENT, "$L$-smooth", "$3L$-smooth"),
    (DESCENT, r"x_t - \frac{1}{L}", r"x_t + \frac{1}{L}"),
    (DESCENT, " Then", r" Now let $x_{t+1} = x_t - \frac{3}{L} \nabla f(x_t)$. Then"),
    ("Let $X$ and $Y$ be independent random variables." + PRODUCT, "independent", "correlated"),
    (
        r"Let $X_i \sim \mathcal{N}(0, 1)$ be iid. Then $$ s = \mathbb{E}[(\sum_{i=1}^n X_i)^2] = n $$",
        "iid",
        "correlated",
    ),
    (r"As $x \to 0$, $$ x^2 + x = O(x) $$", "0$", r"\infty$"),
    (r"For small $x$, $$ \sqrt{1 + x} \approx 1 + x/2 $$", "small", "large"),
    (r"Then $$ \sqrt{1 + x} \approx 1 + x/2 \quad (x \to 0) $$", r"\to 0", r"\to \infty"),
    (r"Logarithms have base 2. Then $$ s = \log(8 \cdot 2^x) = 3 + x $$", "base 2", "base 10"),
    (r"Logarithms have base 2. Then $$ s = \log(8 \cdot 2^x) = 3 + x $$", "Logarithms have base 2.", ""),
    (r"We go on. Then $$ s = \log(e^x) + 1 = x + 1 $$", "We go on.", "Logarithms have base 2."),
    (r"We go on. Then $$ \sigma'(z) = \sigma(z)(1 - \sigma(z)) $$", "We go on.", r"Define $\sigma(z) = \tanh z$."),
    (r"We go on. Then $$ s = \frac{d}{dx} (a x^2) = 2 a x $$", "We go on.", "Define $a = x^3$."),
    (r"Let $\mathbf{v}$ be a unit vector. Then $$ s = \mathbf{v}^\top \mathbf{v} + c = 1 + c $$", "unit ", ""),
    (
        r"Let $M$ and $N$ be matrices. So $$ t = (MN)^\top = N^\top M^\top . $$ Now $M$ is symmetric." + TWICE,
        "Now $M$",
        "Now $N$",
    ),
]


def last(author, name="notes.md"):
    return author.results(name)[-1]


def annotate(author, text, *options):
    Path("notes.md").write_text(text)
    author.annotate("notes.md", *options or ["--write"])


def edit(old, new):
    text = Path("notes.md").read_text()
    Path("notes.md").write_text(text.replace(old, new, 1))
    assert old in text


@pytest.mark.parametrize(("text", "old", "new"), EDITS)
def test_an_edit_to_the_text_is_not_overruled_by_a_drafted_directive(author, text, old, new):
    annotate(author, text, "--side-files", "side")
    Path("derivations.toml").write_text('side-files = "side"\n')
    assert last(author).verdict in ("proved", "tested") and not is_guessed(last(author))
    edit(old, new)
    verdict = last(author).verdict
    Path("side/notes.md.derive").unlink()
    assert last(author).verdict not in ("proved", "tested")
    assert verdict in (last(author).verdict, "refuted")


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("Let $M$ be a symmetric matrix." + TWICE, "Let $M$ be a symmetric matrix.", "The matrix $M$ is symmetric."),
        ("Let $M$ be a square matrix." + TWICE, "square", "symmetric"),
        ("Let $M$ be a symmetric matrix." + TWICE, "matrix.", "matrix, and $K$ a diagonal one."),
        (DESCENT, ", and let", ". We iterate"),
    ],
)
def test_the_directives_stand_while_the_text_says_the_same(author, text, old, new):
    annotate(author, text)
    edit(old, new)
    assert last(author).verdict in ("proved", "tested") and not is_guessed(last(author))


def test_a_step_says_that_its_directives_are_set_aside_and_annotate_drafts_new_ones(author):
    annotate(author, "Let $A$, $B$ and $C$ be numbers. Then\n\n$$ s = 2(A + B) + C = 2A + 2B + C $$\n")
    edit("numbers", "matrices")
    assert last(author).verdict == "proved" and "set aside" in last(author).guesses[-1]
    author.annotate("notes.md", "--write")
    assert last(author).verdict == "proved" and not is_guessed(last(author))


@pytest.mark.parametrize(
    "lines", ["said of A: matrix", "local\nsaid of A: matrix", "local drafted\nsaid A", "local draft"]
)
def test_a_misplaced_or_malformed_line_is_an_error(lines):
    assert len(read_text(f"<!-- derive\n{lines}\n-->\n\n$$ 1 = 1 $$").errors) == 1

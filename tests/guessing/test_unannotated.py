"""Short texts without directives, and the verdict of their last step."""

import re
from pathlib import Path

import pytest

from derivations.checker import check
from derivations.documents.read import read_text

PASSES = ("proved", "tested")


def results(text):
    document = read_text(text)
    assert document.errors == ()
    return [check(step) for step in document.steps]


def last(text):
    return results(text)[-1]


# Each text is true as it stands, and false once the part in «» is replaced by the part after its bar.
PAIRS = {
    "scalars": r"$$c = (a + b)^2 = a^2 «+|-» 2ab + b^2$$",
    "bold arrays": r"$$u = (\mathbf{A}\mathbf{x})^\top \mathbf{y} = \mathbf{x}^\top \mathbf{A}«^\top|» \mathbf{y}$$",
    "arrays by use": r"$$r = (y - Xw)^\top (y - Xw) = y^\top y - «2|» w^\top X^\top y + w^\top X^\top X w$$",
    "declared in prose": r"Take $A, B \in \mathbb{R}^{n \times n}$. $$C = A(A + B) = A^2 + «AB|BA»$$",
    "declared in Japanese": r"行列 $A$ と $B$ について $$C = A(A + B) = AA + «AB|BA»$$",
    "adjective": r"For a «symmetric|square» matrix $A$, $$\nabla_x x^\top A x = 2 A x$$",
    "where clause": r"$$g = A^\top x = A x$$ where $A$ is «symmetric|square».",
    "entries": r"$$s = \mathbf{u}^\top \mathbf{M} \mathbf{v} = \sum_{i=1}^n \sum_{j=1}^n u_i M_{«ij|ji»} v_j$$",
    "ellipsis": r"$$s = a_1 b_1 + \dots + a_n b_n = \sum_{k=1}^n a_k b_«k|1»$$",
    "earlier definition": r"$$C(w) = \sum_{i=1}^n (t_i - w)^2$$ so $$\frac{dC}{dw} = «-|»2 \sum_{i=1}^n (t_i - w)$$",
    "inline definition": r"Put $h(u) = u^3$. Then $$h(a + 1) = a^3 + «3|2»a^2 + 3a + 1$$",
    "latest definition": r"$$h(u) = u^2$$ Next, $$h(u) = \sin u$$ $$\frac{dh}{du} = «\cos u|2u»$$",
    "nested definitions": r"$$h(u) = u^2, \quad u(r) = 3r$$ $$\frac{\partial h}{\partial r} = «18|6» r$$",
    "mean": r"$$S = \sum_{i=1}^n (z_i + \bar{z}) = «2|3» n \bar{z}$$",
    "loose summand": r"$$S = \sum_{i=1}^n a_i - b_i = \sum_{i=1}^n a_i «-|+» \sum_{i=1}^n b_i$$",
    "density": r"$$d = \mathcal{N}(x; 0, s^2) = \frac{e^{-x^2 / (2 s^2)}}{\sqrt{2 \pi s«^2|»}}$$",
    "law": r"With $x \sim \mathcal{N}(m, v)$, $$q = \mathbb{E}[x^2] = m^2 «+|-» v$$",
    "random by use": r"$$V = \mathrm{Var}(u) = \mathbb{E}[u^2] «-|+» \mathbb{E}[u]^2$$",
    "probabilities": r"$$\ell = \log \prod_{i=1}^n p(y_i \mid w) = «|-»\sum_{i=1}^n \log p(y_i \mid w)$$",
    "one-hot": r"$\mathbf{t}$ is «one-hot|given». $$c = \sum_k t_k (a + t_k) = a + \sum_k t_k^2$$",
    "einstein": r"$$\frac{\partial}{\partial u_k} u_i u_i b_j b_j = «2|» u_k b_j b_j$$",
    "time": r"$$P = \frac{d}{dt} (x y) = \dot{x} y «+|-» x \dot{y}$$",
    "solving": r"$$\begin{aligned} 2(a - x) &= b x \\ 2a &= 2x + b x \\ x &= \frac{2a}{2 «+|-» b} \end{aligned}$$",
    "dot product": r"$$r = \frac{d}{dc} (\mathbf{a} - c\mathbf{b}) \cdot (\mathbf{a} - c\mathbf{b}) "
    r"= -«2|3» (\mathbf{a} - c\mathbf{b}) \cdot \mathbf{b}$$",
    "near miss": r"$$\sum_{i=1}^n (u_i - c)^2 = \sum_{i=1}^n u_i^2 «-|+» 2c \sum_{i=1}^n u_i + n c^2$$",
    "symmetry by equation": r"As $A = A^«\top|2»$, $$\nabla_x x^\top A x = 2 A x$$",
    "plain arrow": r"$$2 a x - b = 0 \to x = \frac{b}{«2|» a}$$",
    "cancelling": r"$$d = a - b = (a - c) «+|-» (c - b)$$",
    "italic words": r"$$L = log(a^2 b^2) = log(a^2) «+|-» log(b^2)$$",
}


@pytest.mark.parametrize("text", PAIRS.values(), ids=PAIRS)
def test_true_steps_pass_and_their_slips_are_flagged(text):
    right, wrong = (last(re.sub(r"«(.*?)\|(.*?)»", part, text)) for part in (r"\1", r"\2"))
    assert (right.verdict in PASSES, wrong.verdict) == (True, "suspect")
    assert right.guesses
    assert wrong.guesses


@pytest.mark.parametrize(
    "text",
    [
        r"$$X^\top X w = X^\top y$$",
        r"$$\mathbf{A}\mathbf{B} = \mathbf{B}\mathbf{A}$$",
        r"$$f(-x) = -f(x)$$",
        r"$$\frac{da}{dt} = a (1 - a)$$",
        r"$$\begin{aligned} 2x + y &= 3 \\ x - y &= 1 \\ x + y &= z \end{aligned}$$",
        r"$$C(w) = (w - a)^2$$ $$\frac{dC}{dw} = 0$$",
        r"$$u = a x + b = c x$$",
        r"$$c = \mathbb{E}[XY] = \mathbb{E}[X] \mathbb{E}[Y]$$",
        r"$$m = \max(c, 0) + c^2 = c + c^2$$",
        r"Let $\mathbf{e}$ be a unit vector. $$s = (\mathbf{e}^\top \mathbf{e}) \mathbf{e} = \mathbf{e}$$",
        r"$$e = 1$$",
        r"$$c = \mathop{argmax}_w p(w) = \mathop{argmax}_w \log p(w)$$",
        r"$$s = loss + 1 = sols + 1$$",
        r"$$s = \exp(\mathbf{a} \mathbf{b}) = \prod_i \exp(a_i b_i)$$",
        r"$$\sum_{i=1}^n i = 55$$",
        r"$$\theta_{t+1} = \theta_t - \eta g$$",
    ],
)
def test_conditions_and_unstated_hypotheses_are_not_flagged(text):
    assert last(text).verdict in ("open", "definition")


@pytest.mark.parametrize(
    "text",
    [
        r"$$\mathbf{C} = \mathbf{A}\mathbf{B} = \mathbf{B}\mathbf{A}$$",  # not as scalars
        r"$$P = X (X^\top X)^{-1} X^\top = I$$",  # not as a square matrix
        r"$$\frac{\partial y}{\partial w} = 2 \frac{\partial y}{\partial w}$$",  # not as 0 = 0
        r"$$v = x + \mathbb{E}[x^2] = x + \mathbb{E}[x]^2$$",  # not as a constant
        r"At $t = 0$ it is least. $$g = (1 + t)^2 = 1 - 2t + t^2$$",  # not at one value
        r"$$s = (a + b)^2 = a^2 + b^2$$ $$(a + b)^2 = a^2 + b^2$$",  # not by an earlier slip
        r"$$(a + b)^2 = a^2 + b^2$$ Then $$s = 3 (a + b)^2 = 3 (a^2 + b^2)$$",  # not by an earlier lone slip
        r"$$y = c x$$ $$d = (y - c x)^2 = (y - c x) (y + c x)$$",  # not where both sides vanish
        r"$$a^2 + b = 1$$ $$a^2 + b = 1$$",  # not by itself
        r"$$x + 1 = x$$ $$x + 3 = x + 1$$",  # not by a contradiction
    ],
)
def test_no_guess_makes_a_false_step_pass(text):
    assert last(text).verdict not in PASSES


def test_a_step_says_which_equation_it_used():
    result = last("$$Q^\\top Q = I$$\n\nHence\n\n$$s = x^\\top Q^\\top Q x = x^\\top x$$")
    assert result.verdict in PASSES
    assert any("from line 1" in guess for guess in result.guesses)


def test_a_matrix_that_leaves_a_mean_is_constant():
    assert last(r"$$m = \mathbb{E}[X^\top y] = X^\top \mathbb{E}[y]$$").verdict in PASSES


def test_definitions_and_restatements():
    found = results(r"$$z = a + b$$ $$x \sim \mathcal{N}(0, 1)$$ $$z = a + b$$")
    assert [(result.verdict, result.reason.split()[1]) for result in found] == [
        ("definition", "defines"),
        ("definition", "declares"),
        ("definition", "restates"),
    ]


def test_numbers_need_no_guess():
    assert [(result.verdict, result.guesses) for result in results("$$3 + 4 = 8$$")] == [("refuted", ())]


@pytest.mark.parametrize(
    "name", ["scalars", "bold arrays", "arrays by use", "entries", "earlier definition", "mean", "law"]
)
def test_pasted_advice_makes_the_verdict_exact(name):
    text = re.sub(r"«(.*?)\|(.*?)»", r"\2", PAIRS[name])
    before, _, display = text[:-2].rpartition("$$")
    result = last(f"{before}\n\n<!-- derive\n{last(text).advice}\n-->\n$${display}$$")
    assert (result.verdict, result.guesses) == ("refuted", ())


def test_directives_beat_guesses():
    text = "<!-- derive let A, B > 0 -->\n$$A^\\top B c = c B A$$"
    assert (last(text).verdict, last(text).guesses) == ("proved", ("c is a real scalar",))


def test_an_unreadable_step_about_a_declared_name_is_open():
    assert last("<!-- derive let a > 0 -->\n$$a = \\mystery{b}$$").verdict == "open"


@pytest.mark.parametrize("directive", ["forget h", "reset"])
def test_directives_end_guessed_definitions(directive):
    assert last(f"$$h = 2u$$\n<!-- derive {directive} -->\n$$h + u = 3u$$").verdict == "open"


def test_the_documented_example():
    page = (Path(__file__).parents[2] / "docs/unannotated.md").read_text("utf-8")
    found = results(re.search(r"```markdown\n(.*?)```", page, re.DOTALL)[1])
    assert [result.verdict for result in found] == ["definition", "proved", "suspect"]
    assert found[-1].advice in page

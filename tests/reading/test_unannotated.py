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
    return [check(step).located() for step in document.steps]


def last(text):
    return results(text)[-1]


# Each text is true as it stands, and false once the part in «» is replaced by the part after its bar.
PAIRS = {
    "scalars": r"$$c = (a + b)^2 = a^2 «+|-» 2ab + b^2$$",
    "bold arrays": r"$$u = (\mathbf{A}\mathbf{x})^\top \mathbf{y} = «|2» \mathbf{x}^\top \mathbf{A}^\top \mathbf{y}$$",
    "arrays by use": r"$$r = (y - Xw)^\top (y - Xw) = y^\top y - «2|» w^\top X^\top y + w^\top X^\top X w$$",
    "declared in prose": r"Take $A, B \in \mathbb{R}^{n \times n}$. $$C = A(A + B) = A^2 + «AB|BA»$$",
    "declared in Japanese": r"行列 $A$ と $B$ について $$C = A(A + B) = AA + «AB|BA»$$",
    "adjective": r"For a «symmetric|skew symmetric» matrix $A$, $$\nabla_x x^\top A x = 2 A x$$",
    "where clause": r"$$g = A^\top x = A x$$ where $A$ is «symmetric|not symmetric».",
    "entries": r"$$s = \mathbf{u}^\top \mathbf{M} \mathbf{v} = \sum_{i=1}^n \sum_{j=1}^n u_i M_{ij} v_«j|i»$$",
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
    "symmetry by equation": r"As $A = «|-» A^\top$, $$\nabla_x x^\top A x = 2 A x$$",
    "plain arrow": r"$$2 a x - b = 0 \to x = \frac{b}{«2|» a}$$",
    "cancelling": r"$$d = a - b = (a - c) «+|-» (c - b)$$",
    "primes": r"$$q = (u - Ab)'(u - Ab) = u'u - «2|3» b'A'u + b'A'Ab$$",
    "primes, once seen": r"$$G = A'A$$ $$q = (u + v)^{\prime} u = u^\prime u «+|-» v'u$$",
    "observations": r"$$g = (t_i - \mathbf{Z}_i^T \mathbf{c}) \mathbf{Z}_i "
    r"= \mathbf{Z}_i t_i «-|+» \mathbf{Z}_i \mathbf{Z}_i^T \mathbf{c}$$",
    "plain means": r"$$v = E((u - E(u))^2) = E(u^2) «-|+» E(u)^2$$",
    "bits": r"The entropy is $$H = -\frac14 \log \frac14 - 3 \cdot \frac14 \log \frac14 = «2|3»$$",
    "decimals": r"With a step of 0.25, $$z = \frac{1.25}{0.25} = «5|6»$$",
    "typed arrow": r"$$3 a x - b = 0 => x = \frac{b}{«3|2» a}$$",
    "italic base": r"$$c = log_2(8 u^2) = «3|4» + log_2(u^2)$$",
    "exponent": r"$$\sum_{i=1}^n (u_i - c)^2 = \sum_{i=1}^n u_i^2 - 2c \sum_{i=1}^n u_i + n c^«2|3»$$",
    "labelled vectors": r"$$s = (w^T (m_{c1} - m_{c2}))^2 = w^T (m_{c1} - m_{c2}) (m_{c1} «-|+» m_{c2})^T w$$",
    "chain rule": r"$$h(u) = u^2, \quad u(s) = s^3, \quad s(r) = 2r$$ "
    r"$$\frac{\partial h}{\partial r} = «|2» \frac{\partial h}{\partial s} \frac{\partial s}{\partial r}$$",
    "earlier form": r"$$h(u) = u^2, \quad u(s) = s^3, \quad s(r) = 2r$$ $$h(r) = 64 r^6$$ "
    r"$$\frac{\partial h}{\partial s} = «|2» \frac{\partial h}{\partial u} \frac{\partial u}{\partial s}$$",
    "derivative at a point": r"$$h(u) = u^3$$ Hence $$\frac{dh}{du}(u) = «3|2» u^2$$",
    "derivative at a number": r"$$h(u, v) = u v^2$$ Hence $$\frac{\partial h}{\partial v}(1, 2) = «4|2»$$",
    "second form of a logarithm": r"$$\log p(v) = a v - \log Z$$ With $g(u) = 2u$, this is "
    r"$$\log p(v) = g(a v / 2) «-|+» \log Z$$",
    "two signs": r"$$y = (1 - ca) x + cb + m (x - z) = x «-|+» c (ax - b) «+|-» m (x - z)$$",
    "sum of squares": r"$$S = \sum_{i=1}^n r_i«^2|» = r^\top r$$",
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
        r"$$e = 1$$",
        r"$$s = loss + 1 = sols + 1$$",
        r"$$s = \exp(\mathbf{a} \mathbf{b}) = \prod_i \exp(a_i b_i)$$",
        r"$$\sum_{i=1}^n i = 55$$",
        r"$$\theta_{t+1} = \theta_t - \eta g$$",
    ],
)
def test_conditions_and_unstated_hypotheses_are_not_flagged(text):
    assert last(text).verdict in ("open", "definition", "given")


@pytest.mark.parametrize(
    ("text", "condition"),
    [
        (r"$$c = \mathbb{E}[XY] = \mathbb{E}[X] \mathbb{E}[Y]$$", "independent"),
        (r"$$m = \max(c, 0) + c^2 = c + c^2$$", "c is positive"),
        (r"For a square matrix $A$, $$\nabla_x x^\top A x = 2 A x$$", "A is symmetric"),
        (r"The error was 0.17, so $$t = \frac{2.4}{0.17} = 14.3$$", "rounded"),
        (r"$$\sum_{k=0}^\infty r^k = \frac{1}{1 - r}$$", "converges"),
    ],
)
def test_a_missing_routine_condition_is_named(text, condition):
    result = last(text)
    assert result.verdict == "conditional"
    assert [condition in each for each in result.conditions] == [True]


@pytest.mark.parametrize(
    "text",
    [
        r"$$\mathbf{C} = \mathbf{A}\mathbf{B} = \mathbf{B}\mathbf{A}$$",  # not as scalars
        r"$$P = X (X^\top X)^{-1} X^\top = I$$",  # not as a square matrix
        r"$$\frac{\partial y}{\partial w} = 2 \frac{\partial y}{\partial w}$$",  # not as 0 = 0
        r"$$C = a^2$$ $$u = 3w$$ $$\frac{\partial C}{\partial w} = 5 \frac{\partial C}{\partial u} \frac{du}{dw}$$",
        r"$$C = a^2$$ $$u = 3w$$ $$\frac{dC}{dw} + 1 = 1 + 7 \frac{dC}{du} \frac{du}{dw}$$",
        r"$$v = x + \mathbb{E}[x^2] = x + \mathbb{E}[x]^2$$",  # not as a constant
        r"At $t = 0$ it is least. $$g = (1 + t)^2 = 1 - 2t + t^2$$",  # not at one value
        r"$$s = (a + b)^2 = a^2 + b^2$$ $$(a + b)^2 = a^2 + b^2$$",  # not by an earlier slip
        r"$$(a + b)^2 = a^2 + b^2$$ Then $$s = 3 (a + b)^2 = 3 (a^2 + b^2)$$",  # not by an earlier lone slip
        r"$$\sum_{t=1}^\infty \frac{c^2}{t^2} \le 1.6449 c^2$$",  # not by short partial sums
        r"$$s = \hat p(x | c) = p(x | c)$$",  # not as one probability
        r"Let $b = t$ and $F = b t$. Then $$\frac{dF}{dt} = b$$",  # not by holding a second name fixed
        r"Let $r > 0$. Then $$\sum_{k=0}^\infty r^k = \frac{1}{1 - r}$$",  # not where it happens to converge
        r"$$\tilde O(n) - \tilde O(n) = 0$$",  # not as a function
        r"$$a^2 + b = 1$$ $$a^2 + b = 1$$",  # not by itself
        r"$$x + 1 = x$$ $$x + 3 = x + 1$$",  # not by a contradiction
    ],
)
def test_no_guess_makes_a_false_step_pass(text):
    assert last(text).verdict not in PASSES


# Each may be true by something that is not read. With the part after the bar, it is a slip all the same.
HEDGED = {
    "zero mean": r"$$R = E[(c - \eta)^2] = c^2 «+|-» E[\eta^2] «|- 2c E[\eta]»$$",
    "known mean": r"$$v = E[(Z - m)^2] = E[Z^2] «- m^2|+ 2m E[Z] + m^2»$$",
    "signs": r"With $t \in \{-1, +1\}$, $$c = (s - t)^2 = s^2 «- 2st + 1|+ 2st + t^2»$$",
    "binary": r"For a Bernoulli $t$, $$c = (s - t)^2 = s^2 «- 2st + t|+ 2st + t^2»$$",
    "symmetric": r"$$\nabla_u \, u^T K u = «2 K u|K u - K^T u»$$",
    "orthogonal": r"$$s = (Uz)^T (Uz) + z^T z = «2 z^T z|z^T U^T U z - z^T z»$$",
    "weights": r"$$s = \sum_{i=1}^n \sum_{j=1}^n w_{ij} (a_i + a_j) = \sum_{i=1}^n \sum_{j=1}^n "
    r"«2 w_{ij} a_i|(w_{ij} a_i - w_{ij} a_j)»$$",
    "kernel": r"$$s = k(u, v) + k(v, u) = «2 k(u, v)|k(v, u) - k(u, v)»$$",
    "reason in words": r"The cross term vanishes: $$s = (a + b)^2 = a^2 + b^2 «|- 2ab»$$",
    "dropped factor": r"Omitting a constant, $$g = 2 (a - b) c = «ac - bc|2ac + 2bc»$$",
    "set to zero": r"$$\frac{d}{dc} (a - bc)^2 = «b (bc - a)|2b^2 c + 2ab» = 0$$",
    "one case": r"$$\frac{\partial}{\partial u_j} \frac{u_i}{\sum_k u_k} = -\frac{u_i}{(\sum_k u_k)^2}$$",
    "normaliser": r"$$\ell = \log \frac{e^{-u^2}}{\sqrt{\pi}} + u = u - u^2$$",
    "differentials": r"$$d(uv) = (du) v + u (dv)$$",
    "independence": r"$$L = p(u, v \mid c) = p(u \mid c) p(v \mid c)$$",
    "substitution": r"$$r = e^s$$ $$r = e^s \implies 3 = e^s$$",
    "rounded input": r"The error was 0.17, so $$t = \frac{2.4}{0.17} = «14.3|16.3»$$",
}


@pytest.mark.parametrize("text", HEDGED.values(), ids=HEDGED)
def test_a_hedged_step_is_not_flagged_unless_one_edit_repairs_it(text):
    right, wrong = (
        [each.verdict for each in results(re.sub(r"«(.*?)\|(.*?)»", part, text))] for part in (r"\1", r"\2")
    )
    assert "suspect" not in right
    assert ("suspect" in wrong) == ("«" in text)


@pytest.mark.parametrize(
    "text",
    [
        r"$$G = A'A$$ $$\frac{d}{dx} f(x)^2 = 2 f(x) f'(x)$$",
        r"$$G = A'A$$ $$d = 2 (y' + y) = y' + 2 y + y'$$",
        r"$$G = A'A$$ $$H = B^T B$$ $$d = (x - x')^2 = x^2 - 2 x x' + {x'}^2$$",
        r"$$v = \mathrm{Var}(u)$$ $$E(w) = w^2$$ $$d = \mathrm{Var}(u) + E(3) = \mathrm{Var}(u) + 9$$",
    ],
)
def test_primes_and_energies_keep_their_other_meanings(text):
    assert last(text).verdict in PASSES


def test_a_bound_by_zero_excuses_no_factor():
    assert results(r"$$s = a^2 + 2a + 1 = 2 (a + 1)^2 \ge 0$$")[1].verdict == "suspect"


def test_a_step_says_which_equation_it_used():
    result = last("$$Q^\\top Q = I$$\n\nHence\n\n$$s = x^\\top Q^\\top Q x = x^\\top x$$")
    assert result.verdict in PASSES
    assert any("from line 1" in guess for guess in result.guesses)


def test_guesses_spell_each_probability_as_it_was_written():
    result = last(r"$$r = p(x \mid c_1) / p(x \mid c_2)$$ $$s = r \, p(x \mid c_2) = p(x \mid c_1)$$")
    assert r"r = p(x \mid c_1) / p(x \mid c_2), from line 1" in result.guesses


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


@pytest.mark.parametrize("tex", [r"\log 8 = 3", r"\log(1 + e^{120}) = 120", r"\frac{2.4}{0.17} = 14.3"])
def test_with_no_reason_for_doubt_logarithms_are_natural_and_decimals_exact(tex):
    assert last(f"We find $${tex}$$").verdict == "refuted"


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


@pytest.mark.parametrize("order", [1, -1])
def test_sizes_are_guessed_alike_whichever_side_comes_first(order):
    sides = [r"\sum_{n=1}^N \sum_{k=1}^K a_{nj} a_{nk} z_j z_k", r"\sum_{n=1}^N a_{jn} z_j \sum_{k=1}^K a_{nk} z_k"]
    guesses = "\n".join(last(f"$$s = {' = '.join(sides[::order])}$$").guesses)
    assert "for i = 1..N, j = 1..K" in guesses
    assert "z_{i} is a real scalar for i = 1..K" in guesses

"""Scopes, directives about roles, and what the reader keeps out of a step."""

import pytest

from derivations.checker import check
from derivations.documents.read import read_text
from derivations.latex.parse import parse
from derivations.reading.inference.fitting import fitted
from derivations.reading.names import mentions
from derivations.running.fingerprints import fingerprint

X = r"<!-- derive let x \in \mathbb{R} -->" + "\n\n"


def results(text):
    document = read_text(text)
    assert document.errors == ()
    return [check(step).located() for step in document.steps]


def verdicts(text):
    return " ".join(result.verdict for result in results(text))


def directive(*lines):
    return "\n\n<!-- derive {} -->\n\n".format("\n".join(lines))


def test_a_given_is_not_checked_and_later_steps_use_it():
    assert verdicts(X + directive("given") + "$$x > 0$$\n\n$$|x| = x$$") == "given proved"


def test_a_claim_is_checked_whatever_its_sentence_says():
    assert verdicts(X + "Suppose that $$2x = x + 1$$") == "given"
    assert verdicts(X + "Suppose that" + directive("claim") + "$$2x = x + 1$$") == "refuted"


@pytest.mark.parametrize("stated", [directive("assume x > 0"), directive("given") + "$$x > 0$$"])
def test_what_a_block_states_ends_with_it(stated):
    text = X + directive("begin") + stated + "\n\n$$|x| = x$$" + directive("end") + "$$|x| = x$$"
    assert verdicts(text).endswith("proved refuted")


def test_what_the_text_says_outlasts_a_block_since_its_readers_see_no_block():
    text = X + directive("begin") + "Let $x > 0$.\n\n$$|x| = x$$" + directive("end") + "$$|x| + x = 2x$$"
    assert verdicts(text) == "proved proved"


def test_what_is_shown_under_a_block_s_assumption_ends_with_it():
    shown = directive("begin", r"let x \in \mathbb{R}", "assume x > 0") + "Hence $$|x| + x = 2x$$"
    assert verdicts(shown + directive("end") + "Hence $$s = 3(|x| + x) = 6x$$").split()[-1] == "conditional"


@pytest.mark.parametrize(("body", "verdict"), [("x^2", "proved"), ("x^3", "refuted")])
def test_a_recalled_definition_follows_the_text(body, verdict):
    text = f"Define $f(x) = {body}$." + X + directive("recall f(x)") + "$$f'(x) = 2x$$"
    assert [(result.verdict, result.guesses) for result in results(text)] == [(verdict, ())]


@pytest.mark.parametrize("wanted", ["x > 1", "g", "", r"\frac{"])
def test_only_what_the_text_states_can_be_recalled(wanted):
    text = "Let $x > 0$." + X + directive("recall x > 0") + "$$|x| = x$$"
    assert [(result.verdict, result.guesses) for result in results(text)] == [("proved", ())]
    assert len(read_text(text + directive(f"recall {wanted}")).errors) == 1


@pytest.mark.parametrize(("mark", "wanted"), [("claim", "refuted proved"), ("infer 1", "open proved")])
def test_a_step_can_be_left_to_inference(mark, wanted):
    declared = directive(r"let x, y \in \mathbb{R}", mark)
    assert verdicts(declared + "Hence $$x y = (x + 1)^2 = x^2 + 2x + 1$$") == wanted


def test_a_hypothesis_reaches_its_proof_and_then_expires():
    step = r"$$s = \sqrt{u^2} + u = 0$$"
    text = f"::: {{#thm-a}}\nLet $u < 0$.\n:::\n\n::: {{.proof}}\n{step}\n:::\n\nLet $u > 0$. Then {step}"
    inside, outside = (result.verdict for result in results(text) if result.place.step == 2)
    assert inside == "proved"
    assert outside not in ("proved", "tested", "conditional")


@pytest.mark.parametrize(("stated", "verdict"), [("2a + 1", "proved"), ("2a - 1", "suspect")])
def test_a_theorem_is_compared_with_the_end_of_its_proof(stated, verdict):
    text = f"::: {{#thm-a}}\n$$d = {stated}$$\n:::\n\n::: {{.proof}}\n$$d = (a + 1)^2 - a^2 = 1 + 2a$$\n:::"
    assert results(text)[0].verdict == verdict


def test_what_follows_from_a_false_claim_is_assumed():
    text = r"$$g(u) = u^3$$ Hence $$h = g'(a) = 2 a^2$$" + "\n\n" + r"Hence $$h + a^2 = 3 a^2$$"
    last = results(text)[-1]
    assert (last.verdict, last.reason) == ("assumed", "it follows from line 1, which is not established")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (r"$$y_i = \sum_{j=1}^n A_{ik} x_k$$", "free on the right only"),
        (r"Take $A \in \mathbb{R}^{m \times n}$ and $x \in \mathbb{R}^m$. Define $$y = A x$$", "cannot multiply"),
        (r"The density is $$p(x) = \frac{1}{\sqrt{\pi}} e^{-x^2 / 2}$$", "does not integrate to 1"),
    ],
)
def test_a_definition_is_checked(text, reason):
    [result] = results(text)
    assert result.verdict == "suspect"
    assert reason in result.reason


@pytest.mark.parametrize(("rest", "verdict"), [("+ 1", "proved"), ("+ 2", "refuted")])
def test_a_side_that_goes_on_in_the_next_display_is_checked_whole(rest, verdict):
    assert verdicts(X + f"$$(x + 1)^2 = x^2 + 2x$$\n\n$${rest}$$") == verdict


@pytest.mark.parametrize("claim", ["O'(r) = 2 r^2", "O(2r) = 4 r^3"])
def test_a_function_named_o_is_no_order(claim):
    assert verdicts(f"Here $O(r) = r^3$. Hence $${claim}$$") == "open"


@pytest.mark.parametrize(("lead", "passes"), [("We find", True), ("At a rate $i > 0$, we find", False)])
def test_i_is_not_imaginary_once_it_has_a_bound(lead, passes):
    for claim in ("(1 + i)^2 = 2i", "v = c (1 + i)^2 = 2 i c"):
        assert verdicts(f"{lead} $${claim}$$").endswith("proved") == passes


@pytest.mark.parametrize(("factor", "passes"), [("2 c", True), ("c", False), ("4 c", False)])
def test_an_integral_in_the_differential_of_an_expression(factor, passes):
    claim = rf"\int_0^1 u \, \mathrm{{d}}(2 c u + 1) = {factor} \int_0^1 u \, \mathrm{{d}}u"
    assert verdicts(f"$${claim}$$") == ("proved" if passes else "open")


def test_a_malformed_directive_may_have_held_what_a_step_needs():
    step = "$$s = (a + b)^2 = a^2 + b^2$$"
    assert verdicts(step) == "definition suspect"
    document = read_text(directive("asume a b = 0") + step)
    assert document.errors
    assert check(document.steps[-1]).verdict == "open"


def test_a_reading_does_not_depend_on_what_is_cached():
    text = r"For $s > 0$, $$g(x) = \mathcal{N}(x | 0, s^2)$$ Hence $$\log g(x) = -\frac{x^2}{2 s^2} + \text{const}$$"
    before = results(text)
    for cached in (parse, mentions.tree_of, fitted):  # but not the mentions, which hold parts of the old trees
        cached.cache_clear()
    assert results(text) == before
    assert before[-1].verdict == "proved"


def test_a_step_that_moves_keeps_its_fingerprint_and_cites_the_new_line():
    text = "$$Q^\\top Q = I$$\n\nHence\n\n$$s = x^\\top Q^\\top Q x = x^\\top x$$"
    before, after = (read_text(start + text).steps[-1] for start in ("", "An opening remark.\n\n"))
    assert fingerprint(before) == fingerprint(after)
    for step, line in ((before, 1), (after, 3)):
        assert any(guess.endswith(f"from line {line}") for guess in check(step).located().guesses)


@pytest.mark.parametrize("sign", [r"\le", r"\leq", r"\geqslant", "≤", r"\equiv"])
def test_two_displays_with_one_left_side_are_both_checked(sign):
    text = f"$$ 2 + 2 {sign} 3 $$\n\nand so\n\n$$ 2 + 2 {sign} 5 $$\n"
    assert [step.place.line for step in read_text(text).steps] == [1, 5]


@pytest.mark.parametrize(
    "text",
    [
        "Define $f(x) = x^2$. Then $$ f'(x) = 2x . $$ Now let $f(x) = x^3$. Then $$ f''(x) = 2 . $$",
        "Let $c = 2$. Then $$ c x = x + x $$\n\nFrom now on, let $c = 3$. Then $$ c x + x = 3 x $$",
        r"Define $\sigma(z) = \tanh z$. Then $$ \sigma'(z) = \sigma(z)(1 - \sigma(z)) $$",
        r"Let $\bar x = \frac2n \sum_{i=1}^n x_i$. Then $$ \sum_{i=1}^n (x_i - \bar x) + \bar x = \bar x $$",
        "# Symmetric\n\nLet $A$ be an arbitrary square matrix. Then $$ s = A + A^\\top = 2A . $$",
        "We do not assume that $x > 0$. Hence $$ |x| = x $$",
        "Then $$ (a + b)^2 = a^2 + b^2 $$"
        + directive(r"let a, b \in \mathbb{R}", "recall (a + b)^2 = a^2 + b^2")
        + "$$ 2ab = 0 $$",
    ],
)
def test_a_step_does_not_pass_on_what_the_text_has_not_granted(text):
    assert results(text)[-1].verdict not in ("proved", "tested")


def test_a_title_in_latex_describes_no_symbol():
    text = r"\section{Symmetric} Let $A$ be an arbitrary square matrix. Then \[ s = A + A^\top = 2A . \]"
    assert check(read_text(text, ".tex").steps[-1]).verdict == "suspect"


def test_a_local_set_ends_with_its_scope_and_an_author_s_directive_outlasts_it():
    step = "$$ |x| + |y| = x + y $$"
    text = directive("local", r"let x \in \mathbb{R}") + "$$ x = x $$" + directive("let y > 0") + "And"
    text += directive("also", "assume x > 0") + step + "\n\n# Next" + directive(r"let x \in \mathbb{R}")
    assert verdicts(text + step + "\n\n$$ |y| = y $$") == "proved proved refuted proved"


def test_a_bound_in_a_local_set_ends_when_the_text_frees_its_name():
    text = directive("local", "let x > 0") + "$$ |x| = x $$\n\nLet $x$ be an arbitrary real number."
    assert verdicts(text + " Then $$ s = |x| + x = 2x $$") == "proved definition suspect"


@pytest.mark.parametrize(
    "text",
    [
        r"The joint density is $$ f(x, y) = \frac{1}{2\pi} e^{-(x^2 + y^2)/2} $$",
        r"Let $f$ and $U$ be random vectors. Then $$ S = E f U^\top = E U f^\top $$",
    ],
)
def test_a_joint_density_and_a_mean_without_brackets_are_not_flagged(text):
    assert results(text)[-1].verdict in ("definition", "open")

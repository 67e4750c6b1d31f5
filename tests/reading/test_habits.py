"""Habits of real books that look like slips: stacked binomials, intervals, class labels and counts."""

import pytest

from derivations.checker import check
from derivations.documents.read import read_text


def stack(above, below):
    return rf"\left(\begin{{array}}{{c}}{{{above}}} \\ {{{below}}}\end{{array}}\right)"


def column(above, below):
    return rf"\begin{{pmatrix}} {above} \\ {below} \end{{pmatrix}}"


def verdict(display, prose=""):
    (*_, step) = read_text(f"{prose} Therefore $$ {display} $$", ".md", "notes").steps
    return check(step, 0).verdict


@pytest.mark.parametrize(
    "display",
    [
        rf"s = \sum_{{k=0}}^n {stack('n', 'k')} p^k (1-p)^{{n-k}} = 1",
        rf"s = \sum_{{i=0}}^n {column('n', 'i')} = 2^n",
        rf"s = \sum_{{k=1}}^n k {column('n', 'k')} = n 2^{{n-1}}",
        rf"s = \sum_{{j=0}}^m {stack('m', 'j')} x^j = {stack('m', '0')} (1 + x)^m",
        rf"s = {column('n', 'k')} + {column('1', '2')} = {column('n + 1', 'k + 2')}",
        rf"s = \sum_{{x=0}}^n {column('n', 'x')} p^x (1-p)^{{n-x}} = 1",
        r"10 \pm 2 \times 1.5 = (7, 13)",
        r"0.2 \pm 1.96 \times 0.013 = [0.175, 0.225]",
        r"s = \frac{a + b}{2} \pm \frac{b - a}{2} = (a, b)",
    ],
)
def test_true_steps_pass(display):
    assert verdict(display) in ("proved", "tested")


@pytest.mark.parametrize(
    "display",
    [
        rf"s = \sum_{{i=0}}^n {column('n', 'i')} = 2^{{n-1}}",
        rf"s = {column('x', '0')} + {column('0', '0')} = {column('x + 1', '0')} + {column('0', '0')}",
        rf"s = 2 {column('n', 'n')} = 2 {column('n + 1', 'n + 1')}",
        rf"s = {column('x + y', 'y')} = {column('x + y', 'x')}",
        rf"s = {column('m + n', 'n')} = {column('m + n', 'm')}",
        rf"s = {column('k + r', 'r')} = {column('k + r', 'k')}",
        rf"s = \sum_{{i=1}}^n {column('x_i + y_i', 'y_i')} = \sum_{{i=1}}^n {column('x_i + y_i', 'x_i')}",
        r"10 \pm 2 \times 1.5 = (7, 14)",
        r"10 \pm 3 = (13, 7)",
        r"s = \sum_{i=1}^n [y_i = 1] (a + b)^2 = \sum_{i=1}^n [y_i = 1] (a^2 - 2ab + b^2)",
    ],
)
def test_slips_in_them_are_flagged(display):
    assert verdict(display) in ("suspect", "refuted")


@pytest.mark.parametrize(
    "display",
    [
        r"s = \sum_{i=1}^n ([y_i = 1] - [y_i = -1]) w_i = \sum_{i=1}^n y_i w_i",
        r"s = \mathbb{1}[t = 1] \log p + \mathbb{1}[t = 0] \log (1 - p) = t \log p + (1 - t) \log (1 - p)",
        r"s = \sum_{i=1}^n [a_i \ne b_i] = \sum_{i=1}^n (a_i - b_i)^2",
    ],
)
def test_a_step_that_holds_for_labels_is_not_flagged(display):
    assert verdict(display) == "open"


@pytest.mark.parametrize(
    ("prose", "is_count"),
    [
        ("Let $n$ be a real number.", False),
        (r"Let $n \in \mathbb{R}$.", False),
        ("Take any positive real $n$.", False),
        ("Here $n$ is real.", False),
        ("Let $n$ be a complex number.", False),
        ("Soit $n$ un réel.", False),
        ("Sei $n$ eine reelle Zahl.", False),
        ("设 $n$ 为实数。", False),
        ("Let $n$ be the number of samples.", True),
        ("Let $n$ be an integer.", True),
        ("Let $x$ be a real number.", True),
    ],
)
def test_a_lone_n_is_a_count_unless_the_text_says_otherwise(prose, is_count):
    assert (verdict(r"s = \sin(\pi n) + n = n", prose) == "proved") is is_count

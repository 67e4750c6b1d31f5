"""The steps beside an arrow."""

import pytest

from derivations.latex.reader import Reader

SCALARS = r"let a, b, x \in RR"


def links(tex):
    return [link.expanded.replace(" ", "") for link in Reader().links(tex)]


@pytest.mark.parametrize(
    ("tex", "expected"),
    [
        (r"a &= b \\ &= c + d \\ \iff e &= f", ["a=b", "b=c+d", r"a=b=c+d\iffe=f"]),
        (r"a = 1 \implies b = 2a \le c", [r"a=1\impliesb\lec", "b=2a", r"2a\lec"]),
        (r"a = 1 \iff b = 2a = c", [r"a=1\iffb=2a=c", "b=2a", "2a=c"]),
        (r"|x| < 1 \iff -1 < x < 1", [r"|x|<1\iff-1<x<1"]),
        (r"a = b = 0 \implies ab = 0", [r"a=b=0\impliesab=0"]),
        (r"\Rightarrow a = b = c", ["a=b", "b=c"]),
        (r"\Rightarrow a = b \Rightarrow c = d", ["a=b", r"a=b\impliesc=d"]),
        (r"(a + b)^2 \Rightarrow a = b", ["a=b"]),
        (r"\text{the chain rule} \Rightarrow a = b", ["a=b"]),
        (r"a \perp b \Rightarrow a = b", [r"a\perpb\impliesa=b"]),
        (r"\text{convexity} \iff a = b", [r"\mathrm{convexity}\iffa=b"]),
    ],
)
def test_links(tex, expected):
    assert links(tex) == expected


def test_a_false_row_before_an_arrow_is_seen(author):
    tex = r"x &= (a + b)^2 \\ &= a^2 + b^2 \\ \implies x &\ge 0"
    assert author(SCALARS).outcomes(tex)[1] == "false"


def test_the_rows_of_a_conclusion_hold_under_its_premise(author):
    assert author(SCALARS).outcomes(r"x = 2 \implies x^2 = 2^2 = 4") == ["holds"] * 3
    assert author(SCALARS).outcomes(r"x = 2 \implies x^2 = 3x = 4") == ["holds", "false", "false"]
    assert author(SCALARS).outcomes(r"x^2 = 2^2 = 4 \impliedby x = 2") == ["holds"] * 3


def test_the_link_that_sets_a_premise_to_a_number_is_supposed():
    found = Reader().links(r"x^2 - 1 = (x - 1)(x + 1) = 0 \implies |x| = 1")
    assert [link.supposed for link in found] == [False, True, False]


def test_a_premise_in_words_is_a_condition_that_is_not_read(author):
    assert author(SCALARS).outcomes(r"x \text{ positive} \implies |x| = x") == ["false as guessed"]

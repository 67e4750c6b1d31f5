"""Labels and conditions before a statement, and the reasons beside it."""

import pytest

from derivations.latex.reader import Reader
from derivations.latex.tokens import spell


def links(tex):
    written = (";".join([link.expanded, *map(spell, link.conditions)]) for link in Reader().links(tex))
    return [text.replace(" ", "").replace(r"\,", "") for text in written]


@pytest.mark.parametrize(
    "label",
    [
        *(r"m_0: \;", "H_1:", "Left:", r"P: \quad", r"\text{(i)}", r"\text{E-step:}", r"\text{Step } 2:"),
        *(r"\text{moreover }", r"\text{Note that}", r"(a) \quad", r"(ii)\ ", "(3) &", r"\text{a)}"),
    ],
)
def test_a_label_is_dropped(label):
    assert links(f"{label} x + y = z") == ["x+y=z"]
    assert links(rf"a = b \\ {label} x + y = z") == ["a=b", "x+y=z"]


@pytest.mark.parametrize(
    "tex", [r"f : A \to B", "x := y", "a : b = c : d", "A : B = c", "(a) b = c", r"(2)\,(3) = 6", r"\text{Var} x = c"]
)
def test_what_only_looks_like_a_label_stays(tex):
    assert links(tex) == [tex.replace(" ", "").replace(r"\,", "").replace("text", "mathrm")]


@pytest.mark.parametrize(
    "opening",
    [
        *(r"\forall x \ge 0: \quad", r"\forall x \ge 0,", r"\forall x \ge 0 \;", r"\forall x, y \ge 0 \quad"),
        *(r"\text{for } x > 0,", r"\text{for $x > 0$, }", r"\text{For all } x > 0, y < 0:", r"x > 0: \quad"),
        *(r"\text{if } x > 0 \text{ then }", r"\text{If } y > 0 \text{ and } x > y, \text{ then }"),
        *(r"\text{Case 1: } x > 0 \quad", r"\text{for } x > 0 \\", r"\text{for } x > 0 \text{ we have }"),
    ],
)
def test_a_condition_before_a_statement_restricts_it(author, opening):
    writer = author(r"let x, y \in RR")
    assert writer.outcomes(f"{opening} |x| = x") == ["holds"]
    assert writer.outcomes(f"{opening} |x| = -x") == ["false"]


@pytest.mark.parametrize(
    ("tex", "expected"),
    [
        (r"\forall x > 0: a = b \\ \forall x < 0: c = d", [r"a=b;\forallx>0", r"c=d;\forallx<0"]),
        (r"\forall x > 0: a = b; \forall x < 0: c = d", [r"a=b;\forallx>0", r"c=d;\forallx<0"]),
        (r"\forall x > 0: a = b \\ c = d", [r"a=b;\forallx>0", "c=d"]),
        (r"\forall x > 0: \\ a = b \\ c = d", [r"a=b;\forallx>0", r"c=d;\forallx>0"]),
        (r"\forall x > 0: a = b \iff c = d \iff e = f", [r"a=b\iffc=d;\forallx>0", r"c=d\iffe=f;\forallx>0"]),
        (r"a = b \\ \text{for } x > 0, y > 0", [r"a=b;\text{for}x>0,y>0"]),
        (r"\text{for } i = 1, \dots, n, \quad a_i = b", [r"a_i=b;\text{for}i=1,\dots,n"]),
    ],
)
def test_the_reach_of_a_condition(tex, expected):
    assert links(tex) == expected


@pytest.mark.parametrize(
    ("tex", "reasons"),
    [
        (r"a \overset{\eqref{eq:a_b-1}}{=} b \stackrel{(3)}{=} c", [r"\eqref{eq:a_b-1}", "(3)"]),
        (r"a \overset{\text{by \ref{x}}}{=} b \quad \text{by (3)}", [r"by \ref{x} by (3)"]),
        (r"a = b \quad \eqref{x}", [r"\eqref{x}"]),
        (r"a &= b. \tag{since $x = 0$} \\ &= c \tag{\ref{x}}", ["since x = 0", r"\ref{x}"]),
        (r"a &= b \\ \tag{Jensen} &\le (c \\ & + d) \tag*{by (3)}", ["", "Jensen by (3)"]),
        *((rf"a = b \tag{{{label}}}", [""]) for label in ("3.1b", "A.2", "*", r"$\star$", "I*", "ii", "P'")),
    ],
)
def test_reasons(tex, reasons):
    found = Reader().links(tex)
    assert [link.because for link in found] == reasons
    assert not any(link.conditions for link in found)

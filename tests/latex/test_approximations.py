"""The directive `as`, and the approximations that must be neither passed nor flagged."""

import pytest

from derivations.checker import check
from derivations.documents.read import read_text

COUNT, REAL = r"let n \in \mathbb{N}", r"let h \in \mathbb{R}"
LARGE, SMALL = (COUNT, r"as n \to \infty"), (REAL, r"as h \to 0")


def read(directives, tex):
    return read_text("<!-- derive\n" + "\n".join(directives) + f"\n-->\n$$ {tex} $$\n")


@pytest.mark.parametrize(
    ("directives", "message"),
    [
        ((COUNT, "as n"), "a limit is written"),
        ((COUNT, REAL, r"as n \to \infty, h \to 0"), "a limit is written"),
        ((COUNT, r"as n \to 0"), "only to infinity"),
        ((REAL, r"as h \to h + 1"), "depends on h"),
        ((r"as 2 \to 0",), "a name was expected"),
        ((r"let f : \mathbb{R} \to \mathbb{R}", r"as f \to 0"), "is not a real number"),
        ((r"let v \in \mathbb{R}^d", r"as v \to \infty"), "two arrays of one shape"),
    ],
)
def test_a_bad_limit_is_an_error(directives, message):
    [error] = read(directives, "1 = 1").errors
    assert message in error.message


@pytest.mark.parametrize(
    ("directives", "tex", "reason"),
    [
        ((REAL, "begin", r"as h \to 0", "end"), r"e^h \approx 1 + 2h", "only in a limit"),
        (SMALL, r"\pi \approx 22/7", "only in a limit"),
        (
            (*LARGE, r"let X_i \sim \mathcal{N}(0, 1) for i = 1..n"),
            r"\frac1n \sum_i X_i^2 \approx 1",
            "only in a limit",
        ),
        (SMALL, r"\sqrt{2 + h} \approx 1.414 + 0.354 h", "may be rounded"),
        (LARGE, r"n! \approx \sqrt{2\pi n} (n/e)^n (1 + \frac{1}{6n})", "ratio of its sides tends to 1"),
        (LARGE, r"n^2 + n \sim n^2 + 5n", "ratio of its sides tends to 1"),
        (("let x > 0", r"as x \to \infty"), r"2 \sin x \approx \sin x", "zeros of its right side"),
        (("let x > 0", r"as x \to \infty"), r"\tan x = O(x)", "could not settle"),
        (LARGE, r"n^{o(1)} = O(n^{1/100})", "may not be"),
        (SMALL, r"\frac{d}{dh} O(h^2) = O(h)", "read only inside"),
        (SMALL, "1/O(h) = O(1)", "may be 0"),
        (SMALL, "h + O(h^2) = h", "remainder is dropped"),
        (LARGE, r"n \ge O(n^2)", "says nothing"),
        ((REAL,), r"e^{\sin h} = 1 + h + \frac{h^2}{2} + \dots", "does not go on"),
        ((), r"R_T \le O(\sqrt{T})", "nothing says how"),
        ((*LARGE, r"let x_j \in \mathbb{R} for j = 1..\infty"), "x_n = O(1)", "nothing bounds"),
        ((), r"1 + \dots = 1", "too few"),
        ((REAL,), r"h \int 1 \, dh = h^2 + C", "factors that are constant"),
    ],
)
def test_it_is_open(directives, tex, reason):
    [result] = map(check, read(directives, tex).steps)
    assert result.verdict == "open" and reason in result.reason

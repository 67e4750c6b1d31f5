"""What a display takes from the one before."""

import pytest

from derivations.latex.reader import Reader


def last_links(*displays):
    reader = Reader()
    return [link.written.replace(" ", "") for link in [reader.links(tex) for tex in displays][-1]]


@pytest.mark.parametrize(
    ("displays", "expected"),
    [
        (["(a + b)^2", "= c"], ["(a+b)^2=c"]),
        (["a = b", r"\ldots = c"], ["b=c"]),
        (["a = b =", "= c"], ["b=c"]),
        (["a =", "b"], ["a=b"]),
        (["a = b +", "+ c = d"], ["a=b+c", "b+c=d"]),
        (["a = b +", "+ c +", "d"], ["a=b+c+d"]),
        (["a = b -", "- c"], ["a=b-c"]),
        (["a = b", "+ c"], ["a=b+c"]),
        (["a = b", "-c = d"], ["-c=d"]),
        (["a =", "c = d"], ["c=d"]),
    ],
)
def test_continuation(displays, expected):
    assert last_links(*displays) == expected


def test_a_condition_holds_for_the_rest_of_its_chain(author):
    writer = author(r"let a \in RR")
    assert writer.outcomes(r"a = |a| \quad (a > 0)") == ["holds"]
    assert writer.outcomes("= a") == ["holds"]
    assert writer.outcomes("= -a") == ["false"]

"""What is printed, and what stock sympy is given, has the value of the term."""

import random

import numpy as np
import pytest
import sympy

from derivations import terms as t
from derivations.falsify import evaluate
from derivations.latex.reader import Reader
from derivations.printing import latex
from derivations.stock import to_sympy
from derivations.terms.build import apply, index, total, variable

two = t.term(2)
a, b, x, A = variable("a"), variable(r"\beta"), variable("x", 2), variable("A", 2, 2)
VALUES = {a: 0.7, b: -1.3, x: np.array([0.4, 1.9]), A: np.array([[1.1, -0.6], [0.3, 0.8]])}


def scalar(draw, depth, extra=()):
    if depth == 0:
        return draw.choice([a, b, *extra, *map(t.term, (2, 3, 0.5, -2))])
    i = index("ijklm"[depth], 1, two)

    def s():
        return scalar(draw, draw.randrange(depth), extra)

    def v():
        return vector(draw, draw.randrange(depth), extra)

    return draw.choice(
        [
            *(lambda: s() + s(), lambda: s() - s(), lambda: -s(), lambda: s() ** 2, lambda: s() / s()),
            *(lambda: s() * s(), lambda: s() * s(), lambda: apply("sin", s()), lambda: abs(s())),
            *(lambda: v().T * v(), lambda: t.Norm(v()), lambda: v()[1]),
            lambda: total(i, scalar(draw, depth - 1, (*extra, x[i]))),
        ]
    )()


def vector(draw, depth, extra):
    if depth == 0:
        return x
    s, u, v = scalar(draw, depth - 1, extra), vector(draw, depth - 1, extra), vector(draw, 0, extra)
    return draw.choice([s * u, u * s, u / s, A * u, A.T * u, A**-1 * u, v - u, -u, t.Hadamard(u, v), t.Hadamard(v, u)])


def defined_terms(count, depth):
    draw = random.Random(0)
    terms = (scalar(draw, depth) for _ in range(count))
    return [(term, value) for term in terms if abs(value := evaluate(term, VALUES).item()) < 1e6]


def test_latex_reads_back_with_the_same_value():
    reader = Reader.of([use.name for use in VALUES])
    for term, value in defined_terms(600, 4):
        assert evaluate(reader.expression(latex(term)), VALUES).item() == pytest.approx(value), latex(term)


def test_stock_sympy_has_the_same_value():
    values = {to_sympy(use): sympy.ImmutableMatrix(v) if np.ndim(v) else sympy.Float(v) for use, v in VALUES.items()}
    for term, value in defined_terms(60, 3):
        assert float(to_sympy(term).xreplace(values).doit().doit()) == pytest.approx(value), latex(term)

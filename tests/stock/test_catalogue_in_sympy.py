"""Every side of the catalogue in stock sympy, and a third check of its value: mpmath's, against the falsifier's."""

from functools import cache
from typing import Any, NamedTuple

import mpmath
import numpy as np
import pytest
import sympy
from in_mpmath import Interpreter, Point
from sympy.core.function import AppliedUndef
from sympy.stats import Expectation
from sympy.stats.rv import RandomSymbol

import derivations
from derivations import terms as t
from derivations.lessons.scope import names_in
from derivations.stock import from_sympy

ENTRIES = list(derivations.entries())
SMALL = 40  # nodes; sympy takes seconds to simplify some larger sides


class Side(NamedTuple):
    line: Any
    term: t.Term
    expression: Any
    point: Point
    value: Any

    @property
    def has_value(self):
        return bool(np.isfinite(self.value).all())

    def agrees(self, other):
        """The falsifier takes derivatives by differences, and loses a digit at each order."""
        return np.allclose(self.value, other, rtol=1e-7 * 10 ** order(self.term), atol=1e-7 * 10 ** order(self.term))

    def __str__(self):
        return f"step {self.line.number}: {self.term}"


def order(node):
    return isinstance(node, t.Derivative) + max(map(order, t.below(node)), default=0)


@cache
def every_side(entry):
    """Each different side, at the first of some points at which the falsifier gives it a value, if there is one."""
    found = {}
    for line in derivations.load(entry):
        pairs = (
            zip((line.relation.left, line.relation.right), line.sides, strict=True) if line.relation is not None else ()
        )
        for term, expression in pairs:
            for seed in range(0 if term in found else 20):
                point = Point(term, line.assumable, seed)
                found[term] = Side(line, term, expression, point, point.ours(term))
                if found[term].has_value:
                    break
    return list(found.values())


def sides(entry):
    return [side for side in every_side(entry) if side.has_value]


def reals(expression):
    return sorted((x for x in expression.free_symbols if isinstance(x, sympy.Symbol) and not x.is_integer), key=str)


def is_small(side):
    return sum(1 for _ in sympy.preorder_traversal(side.expression)) <= SMALL


def is_averaged_by_law(side):
    """Then `doit` gives the law's mean, and not that of the three outcomes."""
    return any(symbol.pspace.args and not symbol.is_Matrix for symbol in side.expression.atoms(RandomSymbol))


@pytest.mark.parametrize("entry", ENTRIES)
def test_mpmath_gives_the_falsifiers_value(entry):
    assert [str(side) for side in sides(entry) if not side.agrees(side.point.theirs(side.expression))] == []


def test_nearly_every_side_is_compared():
    every = [side for entry in ENTRIES for side in every_side(entry)]
    missed = [str(side) for side in every if not side.has_value]
    print(f"{len(every) - len(missed)} of {len(every)} sides are compared; the falsifier has no value for", missed)
    assert len(missed) < len(every) / 50


def test_the_comparison_rejects_a_changed_side():
    """One symbol is moved by a tenth, which matters unless the side does not depend on it."""
    rejected = []
    for side in (side for entry in ENTRIES for side in sides(entry) if is_small(side)):
        if abs(side.value).max() > 0.01:
            assert not side.agrees(side.point.theirs(side.expression) * 1.01), str(side)
        for symbol in reals(side.expression)[:1]:
            rejected.append(not side.agrees(side.point.theirs(side.expression.subs(symbol, symbol * 11 / 10))))
    assert sum(rejected) > 0.8 * len(rejected) > 50


@pytest.mark.parametrize("entry", ENTRIES)
def test_every_side_prints_and_has_no_term_left_in_it(entry):
    for side in every_side(entry):
        assert str(side.expression) and sympy.latex(side.expression) and sympy.pretty(side.expression)
        assert not any(isinstance(part, t.Node) for part in sympy.preorder_traversal(side.expression))
        assert isinstance(side.expression, sympy.MatrixExpr) != side.term.is_scalar


@pytest.mark.parametrize("entry", ENTRIES)
def test_doit_and_simplify_keep_the_value(entry):
    for side in every_side(entry):
        for result in (side.expression.doit(), *([sympy.simplify(side.expression)] if is_small(side) else [])):
            assert not side.has_value or is_averaged_by_law(side) or side.agrees(side.point.theirs(result)), str(side)


@pytest.mark.parametrize("entry", ENTRIES)
def test_sympy_differentiates_and_substitutes_as_mpmath_does(entry):
    for side in every_side(entry):
        for symbol in reals(side.expression)[-1:]:
            slope, moved = sympy.diff(side.expression, symbol), side.expression.subs(symbol, sympy.Rational(9, 8))
            if side.has_value and is_small(side) and side.term.is_scalar and not is_averaged_by_law(side):
                value, scope = Interpreter(side.point), {"outcome": 0}
                assert mpmath.almosteq(
                    value(slope, scope), value(sympy.Derivative(side.expression, symbol), scope), 1e-6, 1e-9
                )
                assert mpmath.almosteq(
                    value(moved, scope), value(side.expression, scope | {symbol: mpmath.mpf(9) / 8}), 1e-6, 1e-9
                )


@pytest.mark.parametrize("entry", ENTRIES)
def test_every_side_reads_back_with_its_value(entry):
    for side in sides(entry):
        names = names_in([side.line.relation], side.line.lesson.names)
        assert side.agrees(side.point.ours(from_sympy(side.expression, names, side.line.assumable))), str(side)


def test_with_numbers_put_in_sympy_itself_gives_the_value():
    """As a user would do it, for the sides that have no function, mean or limit to be given a value."""
    count = 0
    for side in (side for entry in ENTRIES for side in sides(entry) if is_small(side)):
        expression, point = side.expression, side.point
        if not expression.has(AppliedUndef, RandomSymbol, sympy.Limit, sympy.Integral, sympy.Derivative):
            symbols = (x for x in expression.atoms(sympy.Symbol, sympy.MatrixSymbol) if not isinstance(x, sympy.Dummy))
            given = {x: point.of(x, point.values)[1] for x in symbols}
            exact = {
                x: sympy.ImmutableMatrix(np.atleast_2d(value)).applyfunc(sympy.Rational) for x, value in given.items()
            }
            value = expression.xreplace({x: value if x.is_Matrix else value[0] for x, value in exact.items()}).doit()
            assert side.agrees(np.array(value.as_explicit().evalf() if value.is_Matrix else value.evalf(), complex))
            count += 1
    assert count > 50


def test_means_are_expectations_and_declarations_are_on_the_symbols():
    every = [side for entry in ENTRIES for side in sides(entry)]
    assert all(
        side.expression.has(Expectation)
        for side in every
        if isinstance(side.term, t.Expectation) and t.bare_random(side.term.body)
    )
    for side in every:
        positive = {item.claim.left.name for item in side.line.assumable if is_positivity(item.claim)}
        for symbol in side.expression.free_symbols:
            if isinstance(symbol, sympy.Symbol):
                name = side.point.of(symbol, side.point.values)[0]
                assert symbol.is_real and bool(symbol.is_integer) == (name.field == "integer")
                assert symbol.is_positive or not (name in positive or name.within == (t.ONE, t.INFINITY))


def is_positivity(claim):
    return isinstance(claim, t.Relation) and isinstance(claim.left, t.Use) and claim.parts[1:] == (">", t.ZERO)

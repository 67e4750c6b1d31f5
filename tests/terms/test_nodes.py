"""Nodes as values, and terms as sympy expressions."""

import pickle

import pytest
import sympy

from derivations import terms as t
from derivations.terms.build import variable

x, y = variable("x"), variable("y")


def test_a_term_is_a_sympy_expression_that_sympy_can_walk():
    term = (x + 1) * x
    assert isinstance(term, sympy.Expr)
    assert term.xreplace({x: y}) == (y + 1) * y
    assert x in sympy.preorder_traversal(term)


def test_parts_may_be_named_or_left_to_their_defaults():
    assert t.Use(name=x.name) == t.Use(x.name, (), ()) == x
    assert t.Pow(x, y).having(exponent=x) == x**x


@pytest.mark.parametrize("build", [lambda: t.Pow(x), lambda: t.Neg(x, y), lambda: t.Neg(body=x)])
def test_wrong_parts_are_refused(build):
    with pytest.raises(TypeError):
        build()


def test_a_node_cannot_be_changed():
    with pytest.raises(AttributeError):
        (x + y).terms = (x,)


def test_a_fresh_name_inherits_nothing_that_the_old_one_remembers():
    old = x.name
    assert list(old.free) == [old] and old.use.name is old
    for new in (old.fresh(), pickle.loads(pickle.dumps(old))):
        assert new != old and list(new.free) == [new] and new.use.name is new

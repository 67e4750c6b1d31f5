"""An edit goes by where a node stands, even if the same node also stands elsewhere."""

from derivations.repairs import SLIPS, repairs
from derivations.steps import Reading
from derivations.terms import ONE, ZERO, Name, Pow, Relation, Use, term


def edits(side, kind):
    found = dict(repairs(Reading(Relation(ZERO, "=", side), ()), SLIPS))
    return {claim.right for claim in found[kind].claim.children if claim.left == ZERO}


def test_a_base_that_is_also_the_exponent():
    two = term(2)
    assert edits(Pow(two, two), "exponent") == {Pow(two, ONE), Pow(two, term(3))}
    assert {Pow(ONE, two), Pow(term(3), two)} <= edits(Pow(two, two), "factor")


def test_an_argument_that_is_also_the_index():
    two, family = term(2), Name("f", ranges=((ONE, term(5)),), inputs=((ONE, ONE),))
    found = edits(Use(family, (two,), (two,)), "factor")
    assert Use(family, (two,), (term(3),)) in found and Use(family, (term(3),), (two,)) not in found

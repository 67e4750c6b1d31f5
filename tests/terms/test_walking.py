from derivations.terms import Name, Use, unsquared, walk

X = Use(Name("x"))


def test_a_shared_node_is_unsquared_if_it_is_so_in_any_place():
    assert X in unsquared(walk(X**2 + X))
    assert X not in unsquared(walk(X**2 + X**-4))
    assert X in unsquared(walk(X ** (2 / 3)))


def test_a_definition_is_looked_into():
    plain, squared = Use(Name("y", body=X)), Use(Name("z", body=X**2))
    assert X in unsquared(walk(plain + X**2))
    assert X in walk(squared) and X not in unsquared(walk(squared))

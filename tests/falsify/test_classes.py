"""The members that the falsifier builds are in their classes. No hypothesis about a class is checked at run time."""

from itertools import product

import numpy as np
import pytest

from derivations import terms as t
from derivations.falsify.arithmetic import Floats
from derivations.falsify.classes.curves import CENTRE, Curves
from derivations.falsify.classes.regions import Region
from derivations.falsify.evaluation.scope import Meter, Run, Scope
from derivations.falsify.evaluation.table import RULES
from derivations.falsify.sampling.values import value_of

SAMPLES, ROUNDING = 600, 1e-9
CONSTANTS = {"strongly-convex": 0.5, "smooth": 1.5, "Lipschitz": 0.75}
CURVATURES = [(), ("convex",), ("concave",), ("strongly-convex",), ("convex", "concave")]
SLOPES = [
    (),
    ("Lipschitz",),
    ("increasing",),
    ("decreasing",),
    ("increasing", "Lipschitz"),
    ("decreasing", "Lipschitz"),
]
CLASSES = [
    sum(parts, ())
    for parts in product(CURVATURES, [(), ("smooth",)], SLOPES)
    if not ("strongly-convex" in parts[0] and parts[2])
]


def dot(x, y):
    return (x * y).sum(-2, keepdims=True)


def norm(x):
    return np.sqrt(dot(x, x))


def draw(random, *shape):
    """At three scales, and with ties and zeros."""
    numbers = random.normal(size=(SAMPLES, *shape)) * random.choice([0.3, 1, 4], (SAMPLES, *(1,) * len(shape)))
    numbers[::5] = numbers[::5].round()
    return numbers


def new_scope():
    return Scope(Run(RULES, Meter()), Floats(), {}, SAMPLES)


def variants(qualities):
    """Each size and role of the centre that `Members` may choose, with and without only quadratics."""
    monotone = {"increasing", "decreasing"} & {*qualities}
    roles = [("", False)]
    roles += [("stationary", False)] * (not monotone)
    roles += [("least", False), ("least", True)] * (not monotone and "concave" not in qualities)
    return product((1,) if monotone else (1, 3), roles, (False, True))


@pytest.mark.parametrize("qualities", CLASSES, ids=lambda qualities: " ".join(qualities) or "any")
def test_a_member_has_its_qualities(qualities):
    random = np.random.default_rng(0)
    for size, (role, in_set), quadratic in variants(qualities):
        scope, shape = new_scope(), (t.term(size), t.ONE)
        name, region = t.Name("f", inputs=(shape,)), t.Name("C", shape, inputs=(shape,))
        sets = draw(random, 1, *Region().shape(size, size))
        scope.values[region] = value_of(scope, region, sets, "", form=Region())
        claims = tuple(t.Classed(name, each, t.term(CONSTANTS.get(each, 0))) for each in qualities)
        form = Curves(name, claims, role, region if in_set else None, quadratic)
        fit = form.fitted(scope, draw(random, 1, *form.shape(size, 1)))[:, 0]
        x, y, centre = draw(random, size, 1), draw(random, size, 1), fit[CENTRE]
        y[::2] = x[::2] + y[::2] / 20
        member = Region().value(scope, sets[:, 0], x) if in_set else x
        (fx, gx), (fy, gy), (least, flat), (there, _) = (
            (form.value(scope, fit, each), form.gradient(scope, fit, each)) for each in (x, y, centre, member)
        )
        gap, square = fy - fx - dot(gx, y - x), dot(y - x, y - x)
        margins = {
            "convex": [gap],
            "concave": [-gap],
            "strongly-convex": [gap - CONSTANTS["strongly-convex"] * square / 2],
            "smooth": [CONSTANTS["smooth"] * norm(y - x) - norm(gy - gx)],
            "Lipschitz": [CONSTANTS["Lipschitz"] * norm(y - x) - abs(fy - fx), CONSTANTS["Lipschitz"] - norm(gx)],
            "increasing": [(fy - fx) * np.sign(y - x), gx],
            "decreasing": [(fx - fy) * np.sign(y - x), -gx],
            "stationary": [-norm(flat)],
            "least": [there - least],
            "": [],
        }
        for each in (*qualities, role):
            assert all((m >= -ROUNDING * (1 + abs(fx) + abs(fy))).all() for m in margins[each]), (each, form)
        ahead, behind = (form.value(scope, fit, x + step * y) for step in (1e-6, -1e-6))
        assert np.allclose((ahead - behind) / 2e-6, dot(gx, y), rtol=1e-3, atol=1e-3), form


@pytest.mark.parametrize(("size", "bounded"), list(product((1, 2, 4), (False, True))))
def test_a_projection_gives_the_nearest_member_of_one_convex_set(size, bounded):
    random, scope, form = np.random.default_rng(0), new_scope(), Region(bounded)
    numbers = draw(random, *form.shape(size, size))
    x, y = draw(random, size, 1), draw(random, size, 1)
    near, other = (form.value(scope, numbers, each) for each in (x, y))
    between = near + random.random((SAMPLES, 1, 1)) * (other - near)
    assert all(abs(form.value(scope, numbers, each) - each).max() < ROUNDING for each in (near, between))
    assert dot(x - near, other - near).max() < ROUNDING
    assert 0.3 < (norm(x - near) > ROUNDING).mean() < 1  # points fall on both sides
    if bounded:
        assert (norm(near - other) <= form.reach(scope, numbers, None) + ROUNDING).all()
        assert (norm(near - y) <= form.reach(scope, numbers, y) + ROUNDING).all()

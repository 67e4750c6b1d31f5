"""A member of each class of functions, and a convex set, for a world. Each is often at an extreme of its class."""

from fractions import Fraction

import numpy as np
from flint import acb
from soundness.oracle.numbers import Unknown, entrywise, number, tabulate

from derivations import terms as t

# Functions whose first and second derivatives are within ±1, and their other qualities.
PROFILES = [
    (lambda y: y, {"convex", "concave", "increasing"}),
    (lambda y: -y, {"convex", "concave", "decreasing"}),
    (lambda y: (1 + y * y).sqrt(), {"convex"}),
    (lambda y: -(1 + y * y).sqrt(), {"concave"}),
    (lambda y: (y + (1 + y * y).sqrt()) / 2, {"convex", "increasing"}),
    (lambda y: (y - (1 + y * y).sqrt()) / 2, {"concave", "increasing"}),
    (lambda y: (-y + (1 + y * y).sqrt()) / 2, {"convex", "decreasing"}),
    (lambda y: (-y - (1 + y * y).sqrt()) / 2, {"concave", "decreasing"}),
    (lambda y: y.atan(), {"increasing"}),
    (lambda y: -y.atan(), {"decreasing"}),
    (lambda y: y.sin(), set()),
    (lambda y: 0 * y, {"convex", "concave", "increasing", "decreasing"}),
]


def _once(world, key, draw):
    if (key := (key, "member")) not in world.drawn:
        world.drawn[key] = draw()
    return world.drawn[key]


def _numbers(world, key, *shape):
    return _once(world, key, lambda: tabulate(*shape, lambda *_: number(Fraction(world.random.randint(-20, 20), 13))))


def _length(world, x):
    return world.apply("sqrt", (x * x).sum())


def constants(world, name, member):
    """The tightest constant of each quality that a member of the function is assumed to have."""
    found = {}
    for claim in world.classes[name]:
        indices = {index: np.array([[acb(k)]]) for index, k in zip(claim.indices, member, strict=False)}
        value = world.scalar(claim.constant, world.solved | indices)
        tighter = "max" if claim.quality == "strongly-convex" else "min"
        found[claim.quality] = world.apply(tighter, value, found[claim.quality]) if claim.quality in found else value
    if any(world.sign(each) < 0 for each in found.values()):
        raise Unknown
    return found


def classed(world, name, member, arguments):
    key, x = (name, member), np.array([[each] for argument in arguments for each in argument.flat])
    known = _once(world, (key, "constants"), lambda: constants(world, name, member))
    centre, axis = (_numbers(world, (key, part), len(x), 1) for part in ("centre", "axis"))
    axis = axis / _length(world, axis) if not world.is_zero(axis) else axis
    sloped = known.keys() & {"Lipschitz", "increasing", "decreasing"}
    make = _of_bounded_slope if sloped else _of_bounded_curvature
    return np.array([[_numbers(world, (key, "height"), 1, 1)[0, 0] + make(world, key, known, x - centre, axis)]])


def _of_bounded_slope(world, key, known, x, axis):
    """A profile along one axis, with slope up to G and curvature up to L."""
    if "strongly-convex" in known:
        raise Unknown
    fitting = [each for each, has in PROFILES if has >= known.keys() - {"Lipschitz", "smooth"}]
    profile, slope = (
        _once(world, (key, "profile"), lambda: world.random.choice(fitting)),
        known.get("Lipschitz", acb(2)),
    )
    scale = world.divide(known["smooth"], slope) if "smooth" in known else acb(3)
    along = x[0, 0] if len(x) == 1 else (axis * x).sum()
    return slope * world.divide(profile(scale * along), scale)


def _of_bounded_curvature(world, key, known, x, axis):
    """Along each reflected axis, a parabola at one end of the range of curvature, or a wave that touches both."""
    low = known.get("strongly-convex", known.get("convex", -known["smooth"] if "smooth" in known else None))
    high = known.get("concave", known.get("smooth"))
    low, high = high - 5 if low is None else low, low + 5 if high is None else high
    if world.sign(high - low) < 0:
        raise Unknown
    shapes = _once(world, (key, "shapes"), lambda: [world.random.choice((-1, 0, 1)) for _ in x])
    tilts = _numbers(world, (key, "tilts"), len(x), 1).flat
    return sum(
        tilt * y + (high + low) * y * y / 4 + (high - low) / 2 * (shape * y * y / 2 if shape else y.cos())
        for y, shape, tilt in zip((x - 2 * axis * (axis * x).sum()).flat, shapes, tilts, strict=True)
    )


def projection(world, region, x):
    """Onto a ball, a box or a half-space."""
    centre, sides = (_numbers(world, (region, part), *x.shape) for part in ("centre", "sides"))
    kind, offset = _once(world, (region, "kind"), lambda: world.random.choice(("ball", "box", "half"))), x - centre
    if kind == "box":
        return centre + entrywise(
            lambda y, side: world.apply("min", world.apply("max", y, -side * side), side * side), offset, sides
        )
    if kind == "ball":
        radius = sides[0, 0] * sides[0, 0] + acb(0.5)
        return centre + offset * (radius / world.apply("sqrt", world.apply("max", radius**2, (offset * offset).sum())))
    if world.is_zero(sides):
        return x
    return x - sides * (world.apply("max", (sides * offset).sum(), acb(0)) / (sides * sides).sum())


def distance(world, region, x):
    return _length(world, x - projection(world, region, x))


def home_of(claim):
    """The name and the set, if the hypothesis puts a name or the members of a family in a set."""
    match claim:
        case t.ForAll(variables, inner) if all(each.within for each in variables):
            return home_of(inner)
        case t.Member(t.Use(name, _, ()), region):
            return {name: region}
    return {}

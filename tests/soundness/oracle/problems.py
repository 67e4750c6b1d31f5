"""An optimum as it is written, as a problem for `optima`."""

import math
from itertools import product

import numpy as np
from flint import acb
from soundness.oracle import members, optima, spectra
from soundness.oracle.numbers import Outside, Undefined, Unknown, array, integer

from derivations import terms as t


def solved(world, term, scope, reached=False):
    """The value of the first variable at a best point, and the optimum."""
    if term.variables[0].field == "integer":
        return _enumerated(world, term, scope)
    shapes, side = [world.shape(each.shape, scope) for each in term.variables], 1 if term.operation == "max" else -1
    counts = [*map(math.prod, shapes)]

    def at(point):
        pieces = np.split(array(point), np.cumsum(counts[:-1], dtype=int))
        return scope | {name: x.reshape(shape) for name, x, shape in zip(term.variables, pieces, shapes, strict=True)}

    def body(point):
        try:
            return spectra.real(world, world.evaluate(world, term.body, at(point)))[0, 0] * side
        except Undefined:
            return None

    def gaps(point):
        return list(_gaps(world, t.And(term.constraints), at(point)))

    point, best = optima.supremum(world, sum(counts), gaps, body, reached)
    return at(point)[term.variables[0]], array([[best * side]])


def _indices(world, name, scope):
    if name.within is None or name.within[1] == t.INFINITY:
        raise Unknown
    lower, upper = (integer(world.scalar(end, scope)) for end in name.within)
    return [array([[acb(k)]]) for k in range(lower, upper + 1)]


def _enumerated(world, term, scope):
    """Of integers that tie it takes the last. As in a `Reduce`, the body must have a value at each allowed one."""
    [name], best = term.variables, None
    for k in _indices(world, name, scope):
        gaps = list(_gaps(world, t.And(term.constraints), scope | {name: k}))
        if all(world.sign(gap) in optima.SIGNS[sign] for gap, sign in gaps):
            value = world.evaluate(world, term.body, scope | {name: k})
            if best is None or world.sign((value - best[1])[0, 0]) != (-1 if term.operation == "max" else 1):
                best = k, value
    if best is None:
        raise Undefined
    return best


def _gaps(world, claim, scope):
    match claim:
        case t.And(claims):
            for each in claims:
                yield from _gaps(world, each, scope)
        case t.Relation(left, sign, right):
            gap = world.evaluate(world, right - left if "<" in sign else left - right, scope)
            entries = [(gap * gap).sum()] if sign == "!=" else gap.flat
            yield from ((each, sign.replace("<", ">")) for each in entries)
        case t.Member(point, region):
            yield -members.distance(world, region, world.evaluate(world, point, scope)), ">="
        case t.ForAll(names, inner):
            for values in product(*(_indices(world, name, scope) for name in names)):
                try:
                    yield from list(_gaps(world, inner, scope | dict(zip(names, values, strict=True))))
                except Outside:
                    continue
        case _:
            raise Unknown

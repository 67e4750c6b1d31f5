"""Suprema over one or two numbers. One is scanned on a grid; two need a concave problem, and are cut down to a point.

A problem is two functions of a list of numbers. `gaps` gives pairs of a number and the sign that it must have, and
`body` the objective, or None where that does not count.
"""

import math

import numpy as np
from flint import acb
from soundness.oracle.numbers import Undefined, Unknown

GRID = sorted({*(k / 4 for k in range(-10, 11)), *(x * side for x in (3, 4, 6, 10, 20, 60) for side in (1, -1))})
STEP, SLACK, RADIUS = 2.0**-50, 1e-9, 200
SIGNS = {"=": (0,), ">=": (0, 1), ">": (1,), "!=": (-1, 1)}


def supremum(world, count, gaps, body, reached=False):
    """The best point and the value there. If it must be `reached`, a value that is only approached will not do."""
    if world.moving or count > 2:
        raise Unknown
    outer, inner = world.noise, [0.0]

    def quietly(function):
        def call(point):
            world.noise = 0.0
            try:
                return function([*map(acb, point)])
            finally:
                inner[0] = max(inner[0], world.noise)

        return call

    try:
        point, value, attained = (_scanned if count < 2 else _cut)(world, quietly(gaps), quietly(body))
    finally:
        world.noise = max(outer, *inner)
    if reached and (not attained or inner[0] > 1e-9):
        raise Unknown
    world.noise = max(world.noise, (1e-3 if reached and count == 2 else 1e-6) * (1 + abs(complex(value))))
    return [*map(acb, point)], value


def _scanned(world, gaps, body):
    edges = set()  # the signs of the constraints that were broken last, with "" for having no value

    def at(x):
        try:
            found = gaps([x])
            if any(sign == "=" for _, sign in found):
                raise Unknown
            broken = {sign for gap, sign in found if world.sign(gap) not in SIGNS[sign]}
        except Undefined:
            broken = {""}
        value = None if broken else body([x])
        if value is None:
            edges.update(broken or {""})
        return value

    def height(value):
        return -math.inf if value is None else value.real.mid()

    def climbed(points, values):
        for turn in range(56):
            if turn == 44:
                coarse = values[1]
            left, right = (points[0] + points[1]) / 2, (points[1] + points[2]) / 2
            points, values = (
                [points[0], left, points[1], right, points[2]],
                [values[0], at(left), values[1], at(right), values[2]],
            )
            best = max((2, 1, 3), key=lambda k, values=values: height(values[k]))
            points, values = points[best - 1 : best + 2], values[best - 1 : best + 2]
        if abs(complex(coarse - values[1])) > 1e-6 * (1 + abs(complex(coarse))):
            raise Unknown
        edges.clear()
        steady = all(x is None or abs(complex(x - values[1])) < 1e-6 for x in map(at, points))
        return [points[1]], values[1], steady and edges <= {">="}

    points = [*map(acb, GRID)]
    values = [*map(at, points)]
    heights = [*map(height, values)]
    if heights[0] > heights[1] or heights[-1] > heights[-2]:
        raise Unknown
    peaks = [k for k in range(1, len(GRID) - 1) if values[k] is not None and heights[k] >= max(heights[k - 1 : k + 2])]
    peaks = [k for k in peaks if k - 1 not in peaks or k + 1 not in peaks]  # of a plateau, only the ends
    if not 0 < len(peaks) <= 3:
        raise Unknown
    return max((climbed(points[k - 1 : k + 2], values[k - 1 : k + 2]) for k in peaks), key=lambda each: height(each[1]))


def _cut(_, gaps, body):
    """The ellipsoid method. It gives up if any value lies above a tangent that it has used."""
    signs = set()

    def slacks(point):
        try:
            found = gaps(point)
        except Undefined:
            raise Unknown from None
        signs.update(sign for _, sign in found)
        return [
            gap * side + SLACK * (sign == "=")
            for gap, sign in found
            if sign != "!="
            for side in ((1, -1) if sign == "=" else (1,))
        ]

    def function(which, point):
        if (value := body(point) if which is None else slacks(point)[which]) is None:
            raise Unknown
        return value

    centre, axes, best, tangents = np.array([0.1 * math.pi, -0.1 * math.e]), RADIUS * np.eye(2), None, {}
    for _ in range(400):
        point = [*map(acb, centre.tolist())]
        found = slacks(point)
        which = next((k for k, gap in enumerate(found) if gap.real < 0), None)
        value = function(None, point) if which is None else found[which]
        moved = ([x + STEP * (k == axis) for k, x in enumerate(point)] for axis in range(2))
        slope = np.array([complex((function(which, each) - value) / STEP).real for each in moved])
        tangents.setdefault(which, []).append((*centre, *slope, complex(value).real))
        if which is None and (best is None or value.real > best[1].real):
            best = centre.tolist(), value
        if (reach := np.linalg.norm(direction := axes.T @ slope)) < 1e-9 and which is None:
            break
        depth = complex((0 if which is not None else best[1]) - value).real / max(reach, 1e-300)
        if depth >= 1:  # nothing better is left
            break
        direction, wide = direction / reach, math.sqrt(4 * (1 - depth**2) / 3)
        centre = centre + axes @ direction * (1 + 2 * depth) / 3
        axes = wide * axes + (2 * (1 - depth) / 3 - wide) * np.outer(axes @ direction, direction)
    else:
        raise Unknown
    if best is None or max(map(abs, best[0])) > RADIUS / 4 or not all(map(_concave, tangents.values())):
        raise Unknown
    return *best, signs <= {">=", "="}


def _concave(tangents):
    points, slopes, values = np.split(np.array(tangents), [2, 4], 1)
    planes = values + slopes @ points.T - (slopes * points).sum(1, keepdims=True)
    return (planes - values.T > -1e-7 * (1 + abs(values) + abs(values.T))).all()

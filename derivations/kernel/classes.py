"""The inequalities of the classes of functions, and of projections, at points that search chooses. Trusted.

Each takes the fact that a function has a quality. A point is the function's arguments: scalar forms or arrays.
"""

from collections.abc import Sequence
from functools import cached_property

from derivations.kernel import _ledger
from derivations.kernel._ledger import Fact
from derivations.kernel.admission import check
from derivations.kernel.forms.binding import entry
from derivations.kernel.forms.derivatives import coordinates
from derivations.kernel.forms.matrices import array, shape
from derivations.kernel.forms.poly import ONE, ZERO, Poly, Symbol, atom, total
from derivations.kernel.forms.scalars import HALF, power
from derivations.kernel.forms.sums import summation

Point = Sequence[Poly]
Vector = list[Poly]  # the generic entry of each argument


def described(fact: Fact) -> tuple[str, Symbol, Poly, tuple[Poly, ...]] | None:
    """The quality that a fact gives, the function, the constant, and which member of the function it is."""
    item = fact.poly.atom
    if item is None or item.head != "quality" or fact.sign != "!=" or (function := item.args[0].symbol) is None:
        return None
    return str(item.data), function, item.args[1], item.args[2:]


def curvatures(fact: Fact) -> tuple[Poly | None, Poly | None]:
    """The least and the greatest that the quality allows, where there is one."""
    kind, _, constant, _ = described(fact) or ("", None, ZERO, ())
    table = {
        "convex": (ZERO, None),
        "strongly-convex": (constant, None),
        "concave": (None, ZERO),
        "smooth": (-constant, constant),
    }
    return table.get(kind, (None, None))


class Pair:
    """One function at two points, x and y."""

    def __init__(self, quality: Fact, x: Point, y: Point) -> None:
        found = described(quality)
        check(found and not quality.variables and len(x) == len(y) == found[1].arity)
        assert found
        self._kind, self._function, self._constant, self._member = found
        self._points = tuple(x), tuple(y)
        self._axes = [coordinates(a, b) for a, b in zip(*self._points, strict=True)]
        check(all(each.real for each in (*x, *y)))

    def _inner(self, u: Vector, v: Vector) -> Poly:
        return total([summation(axes[0], a * b) for axes, a, b in zip(self._axes, u, v, strict=True)])

    def _value(self, which: int) -> Poly:
        return entry(self._function, *self._member, *self._points[which])

    def _gradient(self, which: int) -> Vector:
        slots = (atom("slot", *axes[1], data=slot) for slot, axes in enumerate(self._axes))
        return [entry(self._function, *self._member, *self._points[which], slot) for slot in slots]

    @cached_property
    def _step(self) -> Vector:
        return [y - x for _, _, x, y in self._axes]

    @cached_property
    def _turn(self) -> Vector:
        return [after - before for before, after in zip(self._gradient(0), self._gradient(1), strict=True)]

    @cached_property
    def _length(self) -> Poly:
        """|y - x|²."""
        return self._inner(self._step, self._step)

    @cached_property
    def _gap(self) -> Poly:
        """f(y) - f(x) - ∇f(x)·(y - x)."""
        return self._value(1) - self._value(0) - self._inner(self._gradient(0), self._step)

    def _facts(self, polys: Sequence[Poly], *qualities: Fact) -> list[Fact]:
        for quality in qualities:
            found = described(quality)
            check(found and not quality.variables and (found[1], found[3]) == (self._function, self._member))
        check(self._kind != "projection")
        return [_ledger.derived(poly, ">=", *qualities, forms=[self._value(0), self._value(1)]) for poly in polys]

    def tangents(self, quality: Fact) -> list[Fact]:
        """m/2 |y - x|² ≤ f(y) - f(x) - ∇f(x)·(y - x) ≤ M/2 |y - x|², for curvature from m to M."""
        ends = zip(curvatures(quality), (1, -1), strict=True)
        gaps = [(self._gap - (end and end * self._length * HALF)) * sign for end, sign in ends if end is not None]
        return self._facts(gaps, quality)

    def interpolation(self, below: Fact, above: Fact) -> list[Fact]:
        """With g = f - m|·|²/2, which is convex: 2 (M - m) (g(y) - g(x) - ∇g(x)·(y - x)) ≥ |∇g(y) - ∇g(x)|²."""
        least, most = curvatures(below)[0], curvatures(above)[1]
        check(least is not None and most is not None)
        assert least is not None and most is not None
        turn = [change - step * least for change, step in zip(self._turn, self._step, strict=True)]
        return self._facts(
            [(most - least) * (self._gap * 2 - least * self._length) - self._inner(turn, turn)], below, above
        )

    def changes(self, quality: Fact, rooted: bool) -> list[Fact]:
        """Bounds on how far the gradient or the value moves, between squares or else between norms."""
        kind, _, constant, _ = described(quality) or ("", None, ZERO, ())

        def less(small: Poly, large: Poly, scale: Poly = constant) -> Poly:
            """That |small| ≤ scale |large|, from their squares."""
            return scale * power(large, HALF) - power(small, HALF) if rooted else scale * scale * large - small

        if kind == "smooth":
            return self._facts([less(self._inner(self._turn, self._turn), self._length)], quality)
        if kind == "strongly-convex":
            turned = self._inner(self._turn, self._turn)
            return self._facts([-less(turned, self._length), turned - constant * self._gap * 2], quality)
        rise = self._value(1) - self._value(0)
        if kind == "Lipschitz":
            steep = less(self._inner(self._gradient(0), self._gradient(0)), ONE)
            reach = [constant * power(self._length, HALF) - rise] * rooted
            return self._facts([steep, less(rise * rise, self._length), *reach], quality)
        if kind in ("increasing", "decreasing"):
            check(len(self._step) == 1 and not self._axes[0][0])
            sign = 1 if kind == "increasing" else -1
            return self._facts([self._gradient(0)[0] * sign, rise * self._step[0] * sign], quality)
        return []

    def monotone(self, quality: Fact, order: Fact) -> list[Fact]:
        """f(y) against f(x), from y ≥ x."""
        sign = {"increasing": 1, "decreasing": -1}.get((described(quality) or [""])[0])
        check(sign and len(self._step) == 1 and not self._axes[0][0])
        [fact] = self._facts([(self._value(1) - self._value(0)) * (sign or 0)], quality)
        return [_ledger.derived(fact.poly, ">=", fact, _ledger.shown(order, self._step[0], ">="))]


def ordered(below: Fact, above: Fact) -> Fact:
    """The least curvature of a function is at most its greatest."""
    first, second, least, most = described(below), described(above), curvatures(below)[0], curvatures(above)[1]
    check(first and second and first[1::2] == second[1::2] and least is not None and most is not None)
    assert least is not None and most is not None
    return _ledger.derived(most - least, ">=", below, above)


def _projector(quality: Fact, y: Poly) -> tuple[Symbol, Symbol]:
    """The projection, and the distance from its set."""
    found = described(quality)
    check(found and found[0] == "projection" and found[2].symbol and y.real)
    assert found and found[2].symbol
    check(len(coordinates(y)[0]) == found[1].rank)
    return found[1], found[2].symbol


def nearest(quality: Fact, y: Poly) -> Poly:
    """The projection of a point, as a point."""
    projection = _projector(quality, y)[0]
    if not projection.rank:
        return entry(projection, y)
    sizes = shape(y)
    return array(
        *sizes, lambda *places: entry(projection, *(p for p, n in zip(places, sizes, strict=True) if n != ONE), y)
    )


def inside(quality: Fact, point: Poly) -> Poly:
    """Minus the distance from the set, which is not negative just at its members."""
    return -entry(_projector(quality, point)[1], point)


def lands(quality: Fact, y: Poly) -> Fact:
    """A projection is in the set."""
    gap = inside(quality, nearest(quality, y))
    return _ledger.derived(gap, ">=", quality, forms=[gap])


def obtuse(quality: Fact, y: Poly, member: Poly, membership: Fact) -> Fact:
    """(y - Πy)·(u - Πy) ≤ 0, for a member u."""
    variables, _, start, foot, end = coordinates(y, nearest(quality, y), member)
    used = quality, _ledger.shown(membership, inside(quality, member), ">=")
    return _ledger.derived(summation(variables, (start - foot) * (foot - end)), ">=", *used, forms=[inside(quality, y)])

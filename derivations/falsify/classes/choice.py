"""Chooses the members for a step, so that what it assumes of them at every point holds by construction."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from derivations import terms as t
from derivations.falsify.classes.curves import Curves
from derivations.falsify.classes.landmarks import Reach, centre_of
from derivations.falsify.classes.regions import Region
from derivations.falsify.outcomes import Unevaluable
from derivations.falsify.sampling.pieces import FLIPPED, Piece, cut, plain
from derivations.falsify.survey import derivative_of, diameter_of, least_of, supported_in
from derivations.terms import Name, Use, build


class Members:
    """The `forms` of a step's sets and classed functions, and `pieces` that imply the given ones for those."""

    def __init__(self, pieces: Sequence[Piece], nodes: Sequence[t.Node]) -> None:
        self.curves: dict[Name, Curves] = {}
        self.regions = {item.region: Region() for item in nodes if isinstance(item, t.Projection | t.Member)}
        for claim in (piece.body for piece in pieces if isinstance(piece.body, t.Classed)):
            self._add(claim)
        for item in nodes:
            if isinstance(item, t.Optimum) and (found := least_of(item)) and not found[0].name.random:
                self.curves.setdefault(found[0].name, Curves(found[0].name))
                self._centred(found[0].name, "least", found[1])
            if isinstance(item, t.Optimum) and (region := diameter_of(item) or supported_in(item)):
                self.regions[region] = Region(bounded=True)
        self.pieces = [new for piece in pieces for new in self._restated(piece)]
        self.pieces += (piece for curves in self.curves.values() for piece in _consistency(curves))

    @property
    def forms(self) -> dict[Name, Curves | Region]:
        return {**self.regions, **self.curves}

    def _add(self, claim: t.Classed) -> None:
        known = self.curves.get(claim.name, Curves(claim.name))
        self.curves[claim.name] = known = replace(known, qualities=(*known.qualities, claim))
        if known.has("strongly-convex") and known.has("Lipschitz", "increasing", "decreasing"):
            raise Unevaluable(f"{claim.name.latex} cannot be strongly convex, and Lipschitz or monotone, everywhere")

    def _centred(self, name: Name, role: str, region: Name | None = None) -> bool:
        """Whether the function's centre can play this role, which it then does."""
        curves = self.curves.get(name)
        if curves is None or len(name.inputs) > 1 or curves.has("increasing", "decreasing"):
            return False
        if (curves.centre and curves.region is not region) or (role == "least" and curves.has("concave")):
            return False
        self.curves[name] = replace(
            curves, centre="least" if "least" in (role, curves.centre) else "stationary", region=region
        )
        return True

    def _restated(self, piece: Piece) -> list[Piece]:
        if not isinstance(body := piece.body, t.Relation) or not (self.curves or self.regions):
            return [piece]
        points = {name: None for name in piece.variables if name.field == "real"}
        if not points:
            return self._stationary(piece, body) or [piece]
        guards = {each.body for each in cut(Piece("", piece.guard))} if piece.guard is not None else set()
        homes = {getattr(each.value, "name", None): each.region for each in guards if isinstance(each, t.Member)}
        if body.sign not in FLIPPED or len(homes) < len(guards) or not homes.keys() <= points.keys():
            return [piece]
        body = body if "<" in body.sign else t.Relation(body.right, FLIPPED[body.sign], body.left)
        finite = replace(piece, variables=tuple(name for name in piece.variables if name not in points), guard=None)
        regions = {name: homes.get(name) for name in points}
        if points.keys().isdisjoint(body.left.free):
            restated = self._bounded_below(body, regions)
        else:
            restated = self._bounded_norm(body, regions) if points.keys().isdisjoint(body.right.free) else None
        return [piece] if restated is None else [replace(finite, body=restated)]

    def _stationary(self, piece: Piece, body: t.Relation) -> list[Piece]:
        """∇f(p) = 0, for the first p that is a plain name."""
        found, zero = (
            derivative_of(body.left),
            body.right == t.ZERO or body.right == t.Filled(t.ZERO, *body.right.shape),
        )
        if body.sign != "=" or not zero or not found or found[1] != 1 or found[0].name not in self.curves:
            return []
        call, point = found[0], found[0].arguments[0]
        named = isinstance(point, Use) and point.name.body is None and point.indices == call.indices
        if not named or self.curves[call.name].centre or not self._centred(call.name, "stationary"):
            return []
        return [replace(piece, body=build.equal(point, centre_of(call)))]

    def _bounded_below(self, body: t.Relation, regions: dict[Name, Name | None]) -> t.Claim | None:
        """b ≤ f(x) for all x, and f(p) ≤ f(x) for all x."""
        call, low = plain(body.right), plain(body.left)
        (point, region), *others = regions.items()
        if others or not (isinstance(call, Use) and call.arguments == (point.use,)):
            return None
        if not self._centred(call.name, "least", region):
            return None
        if isinstance(low, Use) and (low.name, low.indices, body.sign) == (call.name, call.indices, "<="):
            return build.equal(low.arguments[0], centre_of(call))
        return body.having(right=call.having(arguments=(centre_of(call),)))

    def _bounded_norm(self, body: t.Relation, regions: dict[Name, Name | None]) -> t.Claim | None:
        """A bound on the gradient everywhere, or on the distances in a set."""
        side, bound = plain(body.left), body.right
        if isinstance(side, t.Pow) and side.exponent == t.term(2):
            side, bound = side.base, build.sqrt(bound)
        match side:
            case t.Norm(inner, "2") | t.Apply("abs", (inner,)):
                pass
            case _:
                return None
        found, (region, *others) = derivative_of(inner), set(regions.values())
        if found and found[1] == 1 and found[0].name in self.curves and body.sign == "<=":
            if not all(isinstance(each, Use) and each.name.within for each in found[0].indices):
                return None
            indices = tuple(each.name for each in found[0].indices if isinstance(each, Use))
            self._add(t.Classed(found[0].name, "Lipschitz", bound, indices))
            return bound >= 0
        if region is None or others:
            return None
        match inner:
            case t.Add((a, t.Neg(b))):
                fixed = [each for each in (a, b) if not (isinstance(each, Use) and each.name in regions)]
            case _:
                fixed = (
                    [t.Filled(t.ZERO, *inner.shape)] if isinstance(inner, Use) and inner.name in regions else [inner]
                )
        if fixed[1:] or not regions.keys().isdisjoint(t.free_names(*fixed)):
            return None
        self.regions[region] = Region(bounded=True)
        return t.Relation(Reach(region, *fixed), body.sign, bound)


def _consistency(curves: Curves) -> Iterator[Piece]:
    """What the constants must obey for the class to have members."""
    label = f"the class of {curves.name.latex} has members"
    for claim in (each for each in curves.qualities if each.quality in ("smooth", "Lipschitz", "strongly-convex")):
        yield Piece(label, claim.constant >= 0, claim.indices)
        for other in (
            each for each in curves.qualities if (claim.quality, each.quality) == ("smooth", "strongly-convex")
        ):
            modulus = other.constant
            for own, index in zip(other.indices, claim.indices, strict=False):
                modulus = modulus if own is index else t.At(own, index.use, modulus)
            yield Piece(label, claim.constant >= modulus, claim.indices or other.indices)

"""Holding random symbols fixed while a mean is taken over others. Trusted."""

from msgspec.structs import replace

from derivations.kernel.forms.binding import Values, entry, substitute
from derivations.kernel.forms.poly import Poly, Stuck, Symbol
from derivations.kernel.forms.workspace import next_key


def outside_means(poly: Poly, values: Values) -> Poly:
    """The form with some symbols replaced, none of which a mean may hold."""
    if any(item.head == "mean" and not item.free.isdisjoint(values) for item in poly.walk()):
        raise Stuck("a value for a symbol under a mean")
    return substitute(poly, values)


def renamed(poly: Poly, symbols: dict[Symbol, Symbol]) -> Poly:
    return outside_means(poly, {old: (lambda *args, new=new: entry(new, *args)) for old, new in symbols.items()})


class Holder:
    """Puts a constant in the place of each random symbol but one, and takes it out again."""

    def __init__(self, moving: Symbol | None = None) -> None:
        self.moving = moving
        self.constants: dict[Symbol, Symbol] = {}

    def held(self, poly: Poly) -> Poly:
        for symbol in sorted(poly.free, key=lambda each: each.key):
            if symbol.random and symbol is not self.moving and symbol not in self.constants:
                self.constants[symbol] = replace(symbol, random=False, members=0, first=None, key=next_key())
        return renamed(poly, self.constants)

    def released(self, poly: Poly) -> Poly:
        return renamed(poly, {new: old for old, new in self.constants.items()})

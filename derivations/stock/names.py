"""The names that sympy's symbols stand for, where each must be one that is already declared."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import sympy
from sympy.core.function import UndefinedFunction
from sympy.stats.rv import RandomSymbol

from derivations import terms as t
from derivations.stock.naming import SympyName, Untranslatable, axes, label, label_of, latex_of, spelling

if TYPE_CHECKING:
    from derivations.stock.to_terms import Translator


class Names:
    def __init__(self, names: Iterable[t.Name], context: t.Context = ()) -> None:
        self.known, self.context = list(names), context

    def of(self, symbol: Any, reader: "Translator", given: int = 0) -> t.Name:
        """The name for a symbol, or for a function or an indexed base that is `given` so many values."""
        if name := self.matched(symbol, given):
            return name
        known = ", ".join(dict.fromkeys(map(label, self.known))) or "none"
        raise Untranslatable(f"{label_of(symbol)} is not a name here; the names are {known}")

    def matched(self, symbol: Any, given: int) -> t.Name | None:
        """Of the names that are spelt alike, the first that is the same kind of thing, or else the first."""
        alike = list(self._alike(symbol))
        return next((name for name in alike if _is_like(name, symbol, given)), alike[0] if alike else None)

    def _alike(self, symbol: Any) -> Iterator[t.Name]:
        word = label_of(symbol)
        yield from (name for name in self.known if isinstance(name, SympyName) and name.symbol == symbol)
        yield from (name for name in self.known if word in (label(name), name.latex))
        spelt = spelling(latex_of(word))
        yield from (name for name in self.known if spelling(name.latex) == spelt)

    def take_for_granted(self, condition: str) -> None:
        """Notes what must hold for a comparison to be between real numbers."""


def _is_like(name: t.Name, symbol: Any, given: int) -> bool:
    if name.random != isinstance(symbol, RandomSymbol):
        return False
    if isinstance(symbol, UndefinedFunction | sympy.IndexedBase):
        return given == len(name.ranges) + len(name.inputs) + len(axes(name.shape))
    plain = not (name.ranges or name.inputs)
    return name.random or (plain and isinstance(symbol, sympy.MatrixExpr) == (name.shape != t.SCALAR))

"""The names that sympy's symbols stand for, where each must be one that is already declared."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import sympy
from sympy.core.function import UndefinedFunction
from sympy.stats.rv import RandomSymbol

from derivations import terms as t
from derivations.stock.evidence import Known
from derivations.stock.naming import SympyName, Untranslatable, axes, label, latex_of, spelling
from derivations.stock.usage import Usage, is_beyond_analysis


class Names:
    def __init__(self, names: Iterable[t.Name], context: t.Context, usage: Usage) -> None:
        self.known, self.context, self.usage = list(names), context, usage
        self.granted: list[str] = []  # what must hold for the comparisons so far to be between real numbers
        self._symbols: dict[t.Name, Any] = {}

    @property
    def knowledge(self) -> Known:
        return Known(self.context)

    def of(self, symbol: Any, given: Sequence[Any] = ()) -> t.Name:
        """The name for a symbol, or for a function or an indexed base with the `given` arguments or indices."""
        name = self.matched(symbol, len(given)) or self.unmatched(symbol, given)
        if (other := self._symbols.setdefault(name, symbol)) != symbol:
            raise Untranslatable(clash(other, symbol))
        if isinstance(name, SympyName) and name.narrowed and symbol == name.symbol:
            roles = self.usage.roles[symbol]
            if "conjugated" in roles if symbol.is_Matrix is True else is_beyond_analysis(roles):
                raise Untranslatable(f"{symbol.name} has so far been read as real; to use it so, say that it is real")
        return name

    def unmatched(self, symbol: Any, given: Sequence[Any]) -> t.Name:
        known = ", ".join(dict.fromkeys(map(label, self.known))) or "none"
        raise Untranslatable(f"{symbol.name} is not a name here; the names are {known}")

    def matched(self, symbol: Any, given: int) -> t.Name | None:
        """Of the names that are spelt alike, the first that is the same kind of thing, or else the first."""
        alike = list(self._alike(symbol))
        return next((name for name in alike if _is_like(name, symbol, given)), alike[0] if alike else None)

    def _alike(self, symbol: Any) -> Iterator[t.Name]:
        yield from (name for name in self.known if isinstance(name, SympyName) and name.symbol == symbol)
        yield from (name for name in self.known if symbol.name in (label(name), name.latex))
        spelt = spelling(latex_of(symbol.name))
        yield from (name for name in self.known if spelling(name.latex) == spelt and not isinstance(name, SympyName))


def clash(first: Any, second: Any) -> str:
    return f"two different symbols are called {second.name}: {sympy.srepr(first)} and {sympy.srepr(second)}"


def _is_like(name: t.Name, symbol: Any, given: int) -> bool:
    if name.random != isinstance(symbol, RandomSymbol):
        return False
    if isinstance(symbol, UndefinedFunction | sympy.IndexedBase):
        return given == len(name.ranges) + len(name.inputs) + len(axes(name.shape))
    plain = not (name.ranges or name.inputs)
    return name.random or (plain and isinstance(symbol, sympy.MatrixExpr) == (name.shape != t.SCALAR))

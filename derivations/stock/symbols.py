"""The sympy symbol for each name, with what the hypotheses say of its sign and its law."""

from collections.abc import Sequence
from typing import Any

import sympy

from derivations import terms as t
from derivations.stock import opaque
from derivations.stock.evidence import Known
from derivations.stock.laws import LAWS
from derivations.stock.naming import SIGNS, SympyName, label


class Symbols:
    def __init__(self, nodes: Sequence[t.Node], context: t.Context) -> None:
        self.context, self.laws = context, _laws(t.free_names(*nodes), context)
        self._made: dict[t.Name, Any] = {}

    def of(self, name: t.Name, shape: tuple[Any, Any] = (1, 1)) -> Any:
        """A symbol, a matrix symbol or a function. Of two names that look alike, the second gets a prime."""
        if isinstance(name, SympyName) and name.symbol is not None:
            return name.symbol
        if name not in self._made:
            alike = [other for other in self._made if _looks(other) == _looks(name)]
            self._made[name] = self._new(name, label(name) + "'" * len(alike), shape)
        return self._made[name]

    def _new(self, name: t.Name, word: str, shape: tuple[Any, Any]) -> Any:
        assumptions: dict[str, Any] = {name.field: True}
        if name.random:
            return sympy.Symbol(word, **assumptions)
        if any(item.claim == t.Trait(name, "positive") for item in self.context):
            assumptions["positive"] = True
        if any(each != t.SCALAR for each in name.inputs):
            return opaque.of_arrays(word, **assumptions)
        if name.ranges or name.inputs:
            return sympy.Function(word, **assumptions)
        if name.shape != t.SCALAR:
            return sympy.MatrixSymbol(word, *shape)
        return sympy.Symbol(word, **assumptions | self._sign(name))

    def _sign(self, name: t.Name) -> dict[str, bool]:
        bounds = tuple(item for item in self.context if list(item.claim.free) == [name])
        if name.field == "complex" or not (bounds or name.within):
            return {}
        shown = (word for word, sign in SIGNS.items() if Known(bounds).shows(t.Relation(name.use, sign, t.ZERO)))
        return {word: True} if (word := next(shown, "")) else {}


def _looks(name: t.Name) -> tuple[object, ...]:
    return label(name), len(name.ranges), len(name.inputs), name.shape == t.SCALAR, name.random


def _laws(names: dict[t.Name, None], context: t.Context) -> dict[t.Name, t.Distributed]:
    """Sympy takes symbols with laws to be independent, and cannot mix scalars that have one with any that has none."""
    laws = {
        law.name: law
        for law in (item.claim for item in context)
        if isinstance(law, t.Distributed) and law.law in LAWS and not law.parents
        if not (law.name.ranges and any(each in law.indices for each in t.free_names(*law.parameters)))
        if not law.name.ranges or all(each.is_scalar for each in law.parameters)
    }
    scalars = [name for name in names if name.random and name.shape == t.SCALAR and not name.ranges]
    return laws if laws.keys() >= set(scalars) else {name: law for name, law in laws.items() if name not in scalars}

"""New names for sympy's symbols, with their assumptions and laws as hypotheses."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import sympy
from sympy.core.function import UndefinedFunction
from sympy.stats.matrix_distributions import MatrixNormalDistribution
from sympy.stats.rv import RandomSymbol

from derivations import terms as t
from derivations.stock.laws import LAWS, distribution_of
from derivations.stock.names import Names, clash
from derivations.stock.naming import SIGNS, SympyName, Untranslatable, latex_of
from derivations.stock.to_terms import Translator
from derivations.stock.usage import Usage, is_beyond_analysis
from derivations.terms.build import apply, equal, relate

ENDLESS: t.Range = (-t.INFINITY, t.INFINITY)
RANGES: dict[str, t.Range] = {"positive": (t.ONE, t.INFINITY), "nonnegative": (t.ZERO, t.INFINITY)}
UNDERSTOOD = ("complex", "real", "integer", "even", "odd", "zero", *SIGNS)


class Declaring(Names):
    """If the `usage` is `complete`, no later claim will use these symbols in another way."""

    def __init__(self, names: Iterable[t.Name], context: t.Context, usage: Usage, complete: bool) -> None:
        super().__init__(names, context, usage)
        self.complete = complete
        self.ranges: dict[Any, tuple[t.Range, ...]] = {}  # of indexed bases that have no shape
        self.made: list[SympyName] = []
        self.declared: list[t.Hypothesis] = []
        self._supposed: dict[t.Name, str] = {}  # to be real, though sympy does not say so

    def matched(self, symbol: Any, given: int) -> t.Name | None:
        name = super().matched(symbol, given)
        if isinstance(name, SympyName) and name.symbol != symbol:
            raise Untranslatable(clash(name.symbol, symbol))
        return name

    def suppose(self, label: str, claim: t.Claim) -> None:
        self.declared.append(t.Hypothesis(label, claim))
        self.context = (*self.context, self.declared[-1])

    def conditions(self, claim: t.Claim, granted: Iterable[str]) -> tuple[str, ...]:
        """What the claim was read to need, and sympy does not say."""
        names = t.free_names(claim, *(item.claim for item in t.relevant(self.context, claim)))
        return tuple(dict.fromkeys((*(self._supposed[name] for name in names if name in self._supposed), *granted)))

    def unmatched(self, symbol: Any, given: Sequence[Any]) -> t.Name:
        reader, roles = Translator(self), self.usage.roles[symbol]
        facts = {} if symbol.is_Matrix is True or isinstance(symbol, RandomSymbol) else _assumptions(symbol)
        field, is_matrix = self._field(symbol, facts), symbol.is_Matrix is True
        shape = reader.shape(symbol) if is_matrix else t.SCALAR
        is_assumed = field == "real" and not (
            facts.get("real") or "said real" in roles or isinstance(symbol, RandomSymbol)
        )
        is_supposed = is_assumed and not is_matrix and is_beyond_analysis(roles)
        name = SympyName(
            latex_of(symbol.name),
            shape,
            field,
            self._within(symbol, facts) if field == "integer" and not given else None,
            self._ranges(symbol, len(given)) if isinstance(symbol, sympy.IndexedBase) else (),
            tuple(reader(item).shape for item in given) if isinstance(symbol, UndefinedFunction) else (),
            isinstance(symbol, RandomSymbol),
            symbol=symbol,
            narrowed=is_assumed and not is_supposed,
        )
        self.known.insert(0, name)
        self.made.append(name)
        if is_supposed:
            self._supposed[name] = f"{symbol.name} is real"
        self._state(name, facts)
        for size in shape:
            if not (isinstance(size, t.Number) or self.knowledge.shows(size >= 1)):
                self.suppose(f"{size} is a size", size >= 1)
        if name.random:
            self._state_law(name, reader)
        return name

    def _field(self, symbol: Any, facts: dict[str, bool]) -> Literal["real", "complex", "integer"]:
        roles = self.usage.roles[symbol]
        if facts.get("integer") or (isinstance(symbol, sympy.Symbol) and roles & {"integer", "size"}):
            return "integer"
        if facts.get("real") or "said real" in roles or isinstance(symbol, RandomSymbol):
            return "real"
        if symbol.is_Matrix is True:
            return "complex" if "conjugated" in roles else "real"
        if not self.complete:
            return "complex"
        can_be_complex = not (roles & {"real", "varied", "integer"} or isinstance(symbol, UndefinedFunction))
        return "complex" if can_be_complex and is_beyond_analysis(roles) else "real"

    def _within(self, symbol: Any, facts: dict[str, bool]) -> t.Range | None:
        if isinstance(symbol, sympy.Idx) and symbol.lower is not None and symbol.upper is not None:
            return Translator(self).integer(symbol.lower), Translator(self).integer(symbol.upper)
        if "size" in self.usage.roles[symbol]:
            return RANGES["positive"]
        return next((span for word, span in RANGES.items() if facts.get(word)), None)

    def _ranges(self, base: Any, count: int) -> tuple[t.Range, ...]:
        if base.shape is None:
            return self.ranges.get(base, (ENDLESS,) * count)
        return tuple((t.ZERO, t.dimension(Translator(self).integer(size, -1))) for size in base.shape)

    def _state(self, name: SympyName, facts: dict[str, bool]) -> None:
        """Of a family or a function, an assumption is about every value."""
        word, places = name.symbol.name, [t.Name("i", field="integer", within=span) for span in name.ranges]
        inputs = [t.Name("u", shape) for shape in name.inputs]
        value = t.Use(name, tuple(each.use for each in places), tuple(each.use for each in inputs))
        claims: dict[str, t.Claim] = {}
        if quality := next((each for each in SIGNS if facts.get(each)), ""):
            claims |= (
                {}
                if quality in RANGES and name.within == RANGES[quality]
                else {quality: relate(value, SIGNS[quality], 0)}
            )
        if "zero" in facts and (facts["zero"] or not quality):
            claims["zero" if facts["zero"] else "nonzero"] = relate(value, "=" if facts["zero"] else "!=", 0)
        for parity, remainder in (("even", 0), ("odd", 1)):
            claims |= {parity: equal(value, 2 * apply("floor", value / 2) + remainder)} if facts.get(parity) else {}
        for quality, claim in claims.items():
            if quality == "positive" and value.children:
                claim = t.Trait(name, "positive")
            elif value.children:
                claim = t.ForAll((*places, *inputs), claim)
            self.suppose(f"{word} is {quality}", claim)

    def _state_law(self, name: SympyName, reader: Translator) -> None:
        if (distribution := distribution_of(name.symbol)) is None:
            return
        law, parameters = _law(name.symbol, distribution)
        has_deviation = law in ("normal", "log-normal") and type(distribution) is LAWS[law].distribution
        if has_deviation and not reader.evident(positive := reader.real_term(distribution.args[1]) > 0):
            self.suppose(str(positive), positive)
        self.suppose(
            f"the law of {name.symbol.name}", t.Distributed(name, law, tuple(map(reader.real_term, parameters)))
        )


def _assumptions(symbol: Any) -> dict[str, bool]:
    """One that had no hypothesis would be lost, and a true claim might then be refuted."""
    if isinstance(symbol, sympy.Idx):
        return {"integer": True, "real": True}
    stated = dict(symbol._kwargs if isinstance(symbol, UndefinedFunction) else symbol.assumptions0)
    if stated.get("commutative") is False:
        raise Untranslatable(f"{symbol.name} does not commute; write it as MatrixSymbol('{symbol.name}', n, n)")
    facts = {word: stated[word] for word in UNDERSTOOD if stated.get(word) or (word == "zero" and word in stated)}
    implied = sympy.Symbol("x", finite=True, **facts).assumptions0
    if lost := [word for word, value in stated.items() if implied.get(word) != value]:
        word = min(lost, key=lambda word: (not stated[word], word))
        raise Untranslatable(f"the assumption {word}={stated[word]} on {symbol.name} is not read")
    return facts


def _law(symbol: Any, distribution: Any) -> tuple[str, tuple[Any, ...]]:
    if isinstance(distribution, MatrixNormalDistribution):
        mean, down, across = distribution.args
        variance, rest = down.as_coeff_mmul()
        if across == sympy.Identity(across.rows) and (across.rows == 1 or rest.doit().is_Identity):
            return "normal", (mean, down if across.rows == 1 else variance)
    for law, counterpart in LAWS.items():
        if type(distribution) is counterpart.distribution:
            parameters = counterpart.ours(*distribution.args)
            if law not in ("bernoulli", "binomial") or counterpart.theirs(*parameters) == distribution.args:
                return law, parameters
    raise Untranslatable(f"the law of {symbol.name}, {distribution}, is not read")

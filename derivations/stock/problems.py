"""Claims and hypotheses in sympy as steps for the checker, and as the lines of a derivation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any

import sympy

from derivations import printing
from derivations import terms as t
from derivations.results import Place
from derivations.steps import Reading, Step
from derivations.stock.declaring import ENDLESS, Declaring
from derivations.stock.evidence import Known
from derivations.stock.from_terms import to_sympy
from derivations.stock.naming import SIGNS, Untranslatable
from derivations.stock.to_terms import Translator
from derivations.stock.usage import Usage
from derivations.terms.build import relate
from derivations.terms.indices import Subscript, subscripts


def steps_for(claims: Any, hypotheses: Sequence[Any]) -> list[Step]:
    """One step for each relation. A list of values is a chain of equations."""
    claims = _relations(list(claims) if isinstance(claims, list | tuple) else [claims])
    hypotheses = [item for each in hypotheses for item in _conjuncts(each) if item is not sympy.true]
    usage = Usage()
    for claim in claims:
        usage.of_claim(claim)
    indices = {symbol for symbol in usage.bound if not usage.roles[symbol]}
    for hypothesis in hypotheses:
        usage.of_hypothesis(hypothesis)
    names = Declaring((), (), usage, complete=True)
    readings = _read(names, claims, hypotheses, indices)
    if ranges := dict(_reached(names.made, readings)):  # once more, so that a counterexample lists only those members
        names = Declaring((), (), usage, complete=True)
        names.ranges = {base: _spans(names, spans) for base, spans in ranges.items()}
        readings = _read(names, claims, hypotheses, indices)
    return [Step(Place("", 1, n), printing.latex(each.claim), (each,)) for n, each in enumerate(readings, 1)]


def _relations(items: list[Any]) -> list[Any]:
    is_chain = all(isinstance(item, sympy.Expr | sympy.MatrixBase | int | float) for item in items)
    if not items or (is_chain and not items[1:] and not isinstance(items[0], bool)):
        raise Untranslatable("give a relation such as Eq(a, b), or a list of two or more values that should be equal")
    if is_chain and not any(isinstance(item, bool) for item in items):
        return [sympy.Eq(left, right, evaluate=False) for left, right in pairwise(items)]
    return items


def _conjuncts(hypothesis: Any) -> list[Any]:
    if isinstance(hypothesis, list | tuple | sympy.And):
        return [item for each in getattr(hypothesis, "args", hypothesis) for item in _conjuncts(each)]
    return [hypothesis]


def _read(names: Declaring, claims: list[Any], hypotheses: list[Any], indices: set[Any]) -> list[Reading]:
    """A hypothesis holds for all values of a symbol that the claims only sum or integrate over."""
    for hypothesis in hypotheses:
        reader, variables, bounds = Translator(names), [], list[t.Claim]()
        for symbol in sorted(indices & getattr(hypothesis, "free_symbols", set()), key=str):
            is_whole = symbol.is_integer or "integer" in names.usage.roles[symbol]
            reader, variable = reader.binding(symbol, "integer" if is_whole else "real")
            variables.append(variable.name)
            bounds += [relate(variable, sign, 0) for word, sign in SIGNS.items() if getattr(symbol, f"is_{word}")][:1]
        claim = reader.whole_claim(hypothesis)
        if claim != t.And(()):
            claim = reduce(lambda inner, bound: t.Implies(bound, inner), bounds, claim)
            names.suppose(str(hypothesis), t.ForAll(tuple(variables), claim) if variables else claim)
    read = []
    for item in claims:
        names.granted.clear()
        read.append((Translator(names).whole_claim(item), tuple(names.granted)))
    return [Reading(claim, names.context, conditions=names.conditions(claim, granted)) for claim, granted in read]


def _reached(names: Sequence[Any], readings: list[Reading]) -> Iterator[tuple[Any, list[t.Range]]]:
    """For each indexed base without a shape, the least and the greatest index, if sizes alone fix them."""
    stated = [item.claim for item in readings[0].context if not isinstance(item.claim, t.ForAll)]
    uses = [each for claim in (*(item.claim for item in readings), *stated) for each in subscripts(claim)]
    for name in names:
        if name.ranges and set(name.ranges) == {ENDLESS}:
            own, count = [each for each in uses if getattr(each.owner, "name", None) is name], len(name.ranges)
            ends = [(_outermost(own[n::count], -1), _outermost(own[n::count], 1)) for n in range(count)]
            spans = [(lower, upper) for lower, upper in ends if lower is not None and upper is not None]
            if len(spans) == count:
                yield name.symbol, spans


def _outermost(uses: list[Subscript], direction: int) -> t.Term | None:
    values = [each.extreme(direction) for each in uses]
    known = [value for value in values if value is not None and all(name.within for name in value.free)]
    if len(known) < len(values):
        return None
    return next((end for end in known if all(Known().shows(direction * (end - x) >= 0) for x in known)), None)


def _spans(names: Declaring, spans: list[t.Range]) -> tuple[t.Range, ...]:
    def again(limit: t.Term) -> t.Term:
        return t.dimension(Translator(names).integer(to_sympy(limit)))

    return tuple((again(lower), again(upper)) for lower, upper in spans)


def in_derivation(
    expression: Any, names: Sequence[t.Name], context: t.Context, is_hypothesis: bool
) -> tuple[t.Term | t.Claim, Sequence[t.Name], Sequence[t.Hypothesis]]:
    """The expression, the names that it adds to a derivation, and what their symbols' assumptions say of them."""
    usage = Usage()
    (usage.of_hypothesis if is_hypothesis else usage.of_claim)(expression)
    declaring = Declaring(names, context, usage, complete=False)
    node = Translator(declaring).whole(expression)
    if declaring.granted and not is_hypothesis:
        raise Untranslatable(f"it has a meaning only if {declaring.granted[0]}; cite a fact that shows this")
    return node, declaring.made, declaring.declared

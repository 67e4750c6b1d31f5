"""The normal forms of names: variables, families, functions and definitions. Trusted."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from derivations import terms as t
from derivations.kernel.forms import matrices
from derivations.kernel.forms.binding import entry
from derivations.kernel.forms.poly import (
    ONE,
    Poly,
    Stuck,
)
from derivations.kernel.forms.scalars import (
    delta,
)
from derivations.kernel.lowering.state import Entries, Lowering, Scope, lowers


def places_of(name: t.Name, row: Poly, column: Poly) -> list[Poly]:
    return [place for place, size in zip((row, column), name.shape, strict=True) if size != t.ONE]


def argument_values(low: Lowering, name: t.Name, arguments: Sequence[Entries], scope: Scope) -> list[Poly]:
    """A function's arguments, each as one value."""
    return [
        entries(ONE, ONE)
        if shape == t.SCALAR
        else matrices.array(low.scalar(shape[0], scope), low.scalar(shape[1], scope), entries)
        for entries, shape in zip(arguments, name.inputs, strict=True)
    ]


@lowers(t.Use)
def _use(low: Lowering, term: t.Use, scope: Scope, i: Poly, j: Poly) -> Poly:
    name = term.name
    indices = [low.scalar(each, scope) for each in term.indices]
    for value, (lower, upper) in zip(indices, name.ranges, strict=True):
        low.require_within(value, low.scalar(lower, scope), low.scalar(upper, scope))
        if not value.integer:
            raise Stuck("an index that may not be an integer")
    arguments = [
        _constantly(low.entry(each, scope, i, j)) if shape == t.SCALAR else low.entries(each, scope)
        for each, shape in zip(term.arguments, name.inputs, strict=True)
    ]
    if name in scope.values:
        if name in scope.cuts and any(scope.values.get(n) is not scope.cuts[name].values.get(n) for n in _inputs(name)):
            raise Stuck("a defined name moves both freely and through its definition")
        return scope.values[name](indices, arguments, i, j)
    scope = replace(scope, chancy=True) if name.parameters and t.bare_random(*term.children) else scope
    return value_of(low, name, scope, indices, arguments, i, j, any(each.complex_valued for each in term.arguments))


def _inputs(name: t.Name) -> dict[t.Name, None]:
    return {} if name.body is None else t.free_names(name.body, bound=name.parameters)


def _constantly(value: Poly) -> Entries:
    return lambda *_: value


def value_of(
    low: Lowering,
    name: t.Name,
    scope: Scope,
    indices: Sequence[Poly],
    arguments: Sequence[Entries],
    i: Poly,
    j: Poly,
    complex: bool = False,
) -> Poly:
    if name.body is not None:
        for parameter, entries in zip(name.parameters, [*map(_constantly, indices), *arguments], strict=True):
            plain = scope.plain and not arguments and all(each.integer for each in indices)
            scope = replace(scope.holding(parameter, entries, complex), plain=plain)
        return low.entry(name.body, scope, i, j)
    symbol, values = low.symbols[name], argument_values(low, name, arguments, scope)
    if complex or (scope.complex and not all(value.real for value in values)):
        raise Stuck("a real function of a complex value")
    if low.symbols.has(name, "diagonal") and name.shape[0] == name.shape[1] != t.ONE:
        return delta(i - j) * entry(symbol, *indices, i, i, *values)
    return entry(symbol, *indices, *places_of(name, i, j), *values)


@lowers(t.At)
def _at(low: Lowering, term: t.At, scope: Scope, i: Poly, j: Poly) -> Poly:
    if term.variable.ranges or term.variable.inputs:
        raise Stuck("a value for a family or a function")
    value, chancy = low.entries(term.value, scope), bool(t.bare_random(term.value))
    with suppress(Stuck):
        low.points += (
            argument_values(low, replace(term.variable, inputs=(term.variable.shape,)), [value], scope)
            if term.variable.shape[1] == t.ONE and low.guard is None
            else []
        )
    return low.entry(term.body, scope.holding(term.variable, value, term.value.complex_valued, chancy), i, j)

"""Substitution and bound variables. Trusted, and the place where capture is avoided.

A binder is always opened with fresh variables before anything looks inside it. When it is closed, its variables are
named by its nesting height and ordered by colour refinement. A tie may lose a match, but never soundness.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, TypeAlias, TypeVar

from derivations.kernel.forms.intervals import REALS, Interval
from derivations.kernel.forms.poly import (
    Atom,
    Monomial,
    Poly,
    Rational,
    Span,
    Stuck,
    Symbol,
    atom,
    is_random,
    label_key,
    limits,
    magnitude,
    natural,
    number_key,
    product,
    single,
    total,
)
from derivations.kernel.forms.workspace import memoised, spend

Values: TypeAlias = Mapping[Symbol, Poly | Callable[..., Poly]]  # a variable's value, or an array's entries
Builder = TypeVar("Builder", bound=Callable[..., Poly])

# The constructor of each head takes an atom's bound variables, if any, then its data, if any, then its arguments.
BUILDERS: dict[str, Callable[..., Poly]] = {}


def builds(head: str) -> Callable[[Builder], Builder]:
    def register(builder: Builder) -> Builder:
        BUILDERS[head] = builder
        return builder

    return register


@builds("entry")
def entry(symbol: Symbol, *args: Poly) -> Poly:
    """An entry or a value. After the indices and arguments come the "slot" atoms of its partial derivatives."""
    end, slots = symbol.rank, symbol.rank + symbol.arity
    if symbol.symmetric and args[end - 2].key > args[end - 1].key:
        args = (*args[: end - 2], args[end - 1], args[end - 2], *args[end:])
    if len(args) > slots + 1:
        args = (*args[:slots], *sorted(args[slots:], key=lambda slot: slot.key))
    return atom("entry", *args, data=symbol)


def rebuild(item: Atom, args: Iterable[Poly], bound: tuple[Symbol, ...] = (), power: Rational = 1) -> Poly:
    """A power of the atom, with new arguments."""
    if item.head == "exp":  # here a power multiplies the exponent, whatever its branch
        return BUILDERS["exp"](*(arg * power for arg in args))
    data: tuple[Any, ...] = () if item.data is None else (item.data,)
    if item.head not in BUILDERS:
        return raised(atom(item.head, *args, data=item.data), power)
    return raised(BUILDERS[item.head](*([bound] if bound else []), *data, *args), power)


def raised(poly: Poly, power: Rational) -> Poly:
    return poly if power == 1 else BUILDERS["raised"](poly, power)


def substitute(poly: Poly, values: Values) -> Poly:
    """The poly with symbols replaced, all at once."""
    return _substitute(poly, values, {})


def _substitute(poly: Poly, values: Values, done: dict[tuple[Atom, Rational], Poly]) -> Poly:
    if poly.free.isdisjoint(values):
        return poly
    if (item := poly.atom) is not None:  # an index, most often
        spend(1)
        if (found := done.get((item, 1))) is None:
            found = done[item, 1] = _substitute_factor(item, 1, values, done)
        return found
    parts = []
    for monomial, coefficient in poly.items():
        spend(len(monomial))
        kept, factors = [], []
        for pair in monomial:
            if pair[0].free.isdisjoint(values):
                kept.append(pair)
                continue
            if (found := done.get(pair)) is None:
                found = done[pair] = _substitute_factor(*pair, values, done)
            factors.append(found)
        part = product([single(kept), *factors]) if kept or len(factors) != 1 else factors[0]
        parts.append(part if coefficient == 1 else part * coefficient)
    return parts[0] if len(parts) == 1 else total(parts)


def _substitute_factor(item: Atom, power: Rational, values: Values, done: dict[tuple[Atom, Rational], Poly]) -> Poly:
    value = values.get(item.data) if isinstance(item.data, Symbol) else None
    if isinstance(value, Poly):
        return value if power == 1 else raised(value, power)
    if item.head == "mean" and any(is_random(v) for s, v in values.items() if s in item.free and isinstance(v, Poly)):
        raise Stuck("a random value put under a mean")
    if item.bound:
        bound, args = opened(item, values)
        return rebuild(item, args, bound, power)
    args = [_substitute(arg, values, done) for arg in item.args]
    if value is None and isinstance(item.data, Symbol) and power == 1:
        return entry(item.data, *args)
    return rebuild(item, args, power=power) if value is None else raised(value(*args), power)


def opened(item: Atom, values: Values | None = None) -> tuple[tuple[Symbol, ...], list[Poly]]:
    """Fresh variables for a binder and its arguments in terms of them, after substituting `values`."""
    values = dict(values or {})
    fresh = []
    for variable in item.bound:
        span = variable.span and (substitute(variable.span[0], values), substitute(variable.span[1], values))
        fresh.append(
            Symbol(variable.label, variable.rank, 0, variable.bounds, span, variable.ordered, variable.integer)
        )
    values |= _renaming(item.bound, fresh)
    return tuple(fresh), [substitute(arg, values) for arg in item.args]


def _renaming(old: Sequence[Symbol], new: Sequence[Symbol]) -> dict[Symbol, Poly | Callable[..., Poly]]:
    return {a: partial(entry, b) if b.rank else b.poly for a, b in zip(old, new, strict=True)}


def rewrite(
    poly: Poly,
    change: Callable[[Atom], Poly | None],
    enters: Callable[[Atom], bool],
    inner: Callable[[Poly], Poly] | None = None,
    met: list[Symbol] | None = None,
) -> Poly:
    """The form with atoms replaced by `change`, innermost first, and whole arguments by `inner`.

    It looks only at the atoms that `enters` accepts. An atom whose arguments changed waits for the next call.
    The variables of the binders that it opens are added to `met`.
    """
    done: dict[tuple[Atom, Rational], Poly] = {}

    def factor(item: Atom, power: Rational) -> Poly:
        if not enters(item):
            return single([(item, power)])
        bound, old = opened(item) if item.bound else ((), list(item.args))
        if met is not None:
            met.extend(bound)
        new = [visit(arg) for arg in old]
        if inner and item.head != "sum":
            new = [inner(arg) for arg in new]
        if new != old:
            return rebuild(item, new, bound, power)
        value = change(item) if item.head != "exp" else None
        return single([(item, power)]) if value is None else raised(value, power)

    def visit(part: Poly) -> Poly:
        for pair in [pair for monomial in part.terms for pair in monomial]:
            spend(1)
            if pair not in done:
                done[pair] = factor(*pair)
        if all(done[pair].terms == {(pair,): 1} for monomial in part.terms for pair in monomial):
            return part
        return total([product([done[pair] for pair in monomial]) * c for monomial, c in part.items()])

    return visit(poly)


def flatten(monomial: Monomial, opens: Callable[[Atom], bool] = lambda _: True) -> tuple[list[Symbol], Poly]:
    """A product of sums as one sum: fresh variables, and the summand."""
    variables: list[Symbol] = []
    kept, bodies = [], []
    for item, power in monomial:
        if item.head == "sum" and natural(power) and opens(item):
            for _ in range(int(power)):
                fresh, [body] = opened(item)
                variables += fresh
                bodies.append(body)
        else:
            kept.append((item, power))
    return variables, product([single(kept), *bodies])


def bind(head: str, variables: Iterable[Symbol], *args: Poly, data: Hashable = None) -> Poly:
    """The binder's atom, with the variables in the given order."""
    slots, renamed = rename(list(variables), *args)
    return atom(head, *renamed, data=data, bound=slots)


def rename(variables: list[Symbol], *args: Poly) -> tuple[tuple[Symbol, ...], list[Poly]]:
    """Canonical names for the variables, and the arguments in terms of those."""
    height = _height(*args, *limits(variables))
    slots = [
        _slot(height, position, each.span, each.integer, each.ordered, REALS if each.span else each.bounds, each.rank)
        for position, each in enumerate(variables)
    ]
    values = _renaming(variables, slots)
    renamed = [substitute(arg, values) for arg in args]
    if _height(*renamed) > height:
        raise Stuck("renaming deepened a binder")
    return tuple(slots), renamed


@memoised
def _slot(
    height: int, position: int, span: Span | None, integer: bool, ordered: bool, bounds: Interval, rank: int
) -> Symbol:
    key = hash((height, position, _span_key(span)))
    return Symbol("", rank, 0, bounds, span, ordered, integer, reserved=True, key=key)


def _height(*polys: Poly) -> int:
    return max([item.height for poly in polys for monomial in poly.terms for item, _ in monomial], default=0)


def _span_key(span: Span | None) -> int:
    return hash(tuple([limit.key for limit in span or ()]))


def canonical_order(variables: Sequence[Symbol], body: Monomial) -> list[Symbol]:
    """The variables, in an order that depends on their places in the body rather than on their names."""
    colours = {variable: _span_key(variable.span) for variable in variables}
    uses = {variable: [pair for pair in body if variable in pair[0].free] for variable in variables}
    while (count := len(set(colours.values()))) < len(variables):
        spend(2 * len(variables))
        colours = {v: hash((colours[v], _colour_of(uses[v], colours | {v: 1}))) for v in variables}
        if len(set(colours.values())) == count:
            ranked = sorted(variables, key=colours.__getitem__)
            tied = next(a for a, b in pairwise(ranked) if colours[a] == colours[b])
            colours[tied] += 1
    return sorted(variables, key=colours.__getitem__)


def _colour_of(factors: Iterable[tuple[Atom, Rational]], colours: dict[Symbol, int]) -> int:
    return hash(tuple(sorted([hash((_colour(item, colours), number_key(power))) for item, power in factors])))


def _colour(item: Atom, colours: dict[Symbol, int]) -> int:
    if item.free.isdisjoint(colours):
        return item.key
    if isinstance(item.data, Symbol) and item.data in colours and not item.args:
        return colours[item.data]
    if item.bound:
        colours = colours | dict.fromkeys(item.bound, 2)
    signed = item.head in ("entry", "step", "function", "exp")  # other heads choose their sign by key
    args = [
        sum([hash((_colour_of(m, colours), number_key(c if signed else magnitude(c)))) for m, c in arg.items()])
        for arg in item.args
    ]
    if isinstance(item.data, Symbol):
        end, slots = item.data.rank, item.data.rank + item.data.arity
        args[slots:] = sorted(args[slots:])
        if item.data.symmetric:
            args[end - 2 : end] = sorted(args[end - 2 : end])
    elif isinstance(item.data, tuple) and "symmetric" in item.data:
        args[-2:] = sorted(args[-2:])
    return hash((label_key(item.head, item.data), *args))

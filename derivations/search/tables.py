"""A form as a table: its quantities, such as values and inner products, each with a coefficient in the parameters."""

from collections.abc import Collection
from typing import NamedTuple

from derivations.kernel.forms.binding import opened, substitute
from derivations.kernel.forms.poly import ONE, ZERO, Atom, Monomial, Poly, Symbol, single
from derivations.kernel.forms.scalars import index
from derivations.kernel.forms.signs import bounds
from derivations.kernel.forms.sums import span
from derivations.kernel.forms.workspace import memoised


class Product(NamedTuple):
    """A quantity as the sum over some indices of one factor times another. A linear one has 1 as its second."""

    indices: tuple[Symbol, ...]
    left: Poly
    right: Poly


def _is_parameter(symbol: Symbol) -> bool:
    interval = bounds(symbol.poly) if not symbol.rank else symbol.bounds
    return not symbol.arity and (symbol.integer or interval.low >= 0 or interval.high <= 0)


def is_quantity(item: Atom, unknowns: Collection[Symbol]) -> bool:
    symbols = sorted(item.free, key=lambda each: each.key)  # so that the counted work is the same on every run
    return item.head in ("optimum", "extreme") or any(each in unknowns or not _is_parameter(each) for each in symbols)


def table(poly: Poly, unknowns: Collection[Symbol]) -> dict[Monomial, Poly]:
    found: dict[Monomial, Poly] = {}
    for monomial, number in poly.items():
        quantity = tuple(pair for pair in monomial if is_quantity(pair[0], unknowns))
        found[quantity] = found.get(quantity, ZERO) + single(pair for pair in monomial if pair not in quantity) * number
    return found


@memoised
def shared_index(lower: Poly, upper: Poly, number: int) -> Symbol:
    """The same index each time, so that what stands under different sums can be compared."""
    return index(upper, lower)


@memoised
def as_product(quantity: Monomial) -> Product:
    if len(quantity) == 1 and quantity[0][0].head == "sum" and quantity[0][1] == 1:
        variables, [body] = opened(quantity[0][0])
        variables = tuple(
            sorted(
                variables,
                key=lambda each: (
                    [arg.symbol for item in body.atoms for arg in item.args][::-1].index(each)
                    if any(arg.symbol is each for item in body.atoms for arg in item.args)
                    else 0
                ),
            )
        )
        shared = tuple(shared_index(*span(each), number) for number, each in enumerate(variables))
        body = substitute(body, {old: new.poly for old, new in zip(variables, shared, strict=True)})
        halves = _halves(next(iter(body.terms))) if len(body.terms) == 1 else None
        if halves and all(half.free >= set(shared) for half in halves):
            return Product(shared, *halves)
    return Product((), *(_halves(quantity) or (single(quantity), ONE)))


def _halves(monomial: Monomial) -> tuple[Poly, Poly] | None:
    if len(monomial) == 1 and monomial[0][1] == 2:
        return monomial[0][0].poly, monomial[0][0].poly
    if len(monomial) == 2 and all(power == 1 for _, power in monomial):
        return monomial[0][0].poly, monomial[1][0].poly
    return None

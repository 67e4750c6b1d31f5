"""What the conditions of a mean give away, and what they say nothing about. Trusted: False only means "not evident".

A condition is a scalar form or an array.
"""

from collections.abc import Iterable, Sequence

from derivations.kernel.forms.binding import opened
from derivations.kernel.forms.poly import Atom, Poly, Symbol, is_random, limits
from derivations.kernel.forms.signs import evident


def random_entries(poly: Poly) -> list[Atom]:
    """The random entries that the form depends on. Those under a binder use its variables."""
    found: dict[Atom, None] = {}
    for item in poly.atoms:
        if item.random and isinstance(item.data, Symbol) and item.data.random:
            found[item] = None
        for arg in (*item.args, *limits(item.bound)) if item.random else ():
            found |= dict.fromkeys(random_entries(arg))
    return list(found)


def conditions_of(item: Atom) -> tuple[Poly, ...]:
    """Those of a conditional mean; none for any other atom."""
    return item.args[1:] if item.head == "mean" else ()


def is_known(poly: Poly, given: Sequence[Poly]) -> bool:
    """Whether the form is a function of the conditions."""
    return poly in given or all(_known(item, given) for item in poly.atoms)


def _known(item: Atom, given: Sequence[Poly]) -> bool:
    if not item.random or item.poly in given:
        return True
    if item.head == "mean":
        return item.data == "given" and all(is_known(each, given) for each in conditions_of(item))
    if isinstance(item.data, Symbol) and item.data.random:
        return not any(map(is_random, item.args)) and any(_is_entry_of(item, each) for each in given)
    variables, args = opened(item) if item.bound else ((), item.args)
    return all(is_known(each, given) for each in (*limits(variables), *args))


def _is_entry_of(item: Atom, value: Poly) -> bool:
    if not (whole := value.atom) or whole.head != "array":
        return False
    variables, [body] = opened(whole)
    if not (entry := body.atom) or entry.data is not item.data or len(entry.args) != len(item.args):
        return False
    unused = list(variables)
    for own, wanted in zip(entry.args, item.args, strict=True):
        moving = [variable for variable in variables if variable in own.free]
        if not moving and own == wanted:
            continue
        if len(moving) != 1 or moving[0] not in unused or moving[0] in (offset := own - moving[0].poly).free:
            return False
        unused.remove(moving[0])
        lower, upper = limits(moving)
        if not (evident(wanted - offset - lower, ">=") and evident(upper - wanted + offset, ">=")):
            return False
    return True


def _symbols(polys: Iterable[Poly]) -> set[Symbol]:
    return {item.data for poly in polys for item in random_entries(poly) if isinstance(item.data, Symbol)}


def are_independent(first: Poly, others: Sequence[Poly]) -> bool:
    """Whether one form is independent of some others, all together."""
    symbols = _symbols([first, *others])
    if len(symbols) > 1 and not frozenset.intersection(*(symbol.apart for symbol in symbols)):
        return False
    if any(conditions_of(item) for poly in (first, *others) for item in poly.walk()):
        return _symbols([first]).isdisjoint(_symbols(others))

    def differ(own: Atom, other: Atom, holder: Poly) -> bool:
        """Two members differ only if their indices do, and one of them is not bound."""
        count = own.data.members if isinstance(own.data, Symbol) else 0
        fixed = own.free <= first.free or other.free <= holder.free
        pairs = zip(own.args[:count], other.args[:count], strict=True)
        return fixed and any(evident(a - b, "!=") and not is_random(a) and not is_random(b) for a, b in pairs)

    return all(
        own.data is not other.data or differ(own, other, holder)
        for own in random_entries(first)
        for holder in others
        for other in random_entries(holder)
    )


def screen(first: Poly, others: Sequence[Poly], given: Sequence[Poly]) -> list[Poly] | None:
    """The conditions given which a hypothesis makes one form independent of the others and the other conditions."""
    own = _symbols([first])
    for number in sorted(frozenset.intersection(*(symbol.screened for symbol in own))) if own else ():
        kept = [each for each in given if (symbol := each.symbol) and any(n == number for n, _ in symbol.screens)]
        counts = {count for each in kept if (symbol := each.symbol) for n, count in symbol.screens if n == number}
        rest = _symbols([*others, *(each for each in given if each not in kept)]) - _symbols(kept)
        if counts == {len(kept)} and rest.isdisjoint(own) and all(number in symbol.screened for symbol in rest):
            return kept
    return None

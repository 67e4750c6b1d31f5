"""Applying the lemmas that a proof is allowed to the integrals, series and means in a form. Trusted."""

from collections.abc import Callable, Iterator, Sequence

from derivations import terms
from derivations.kernel.analysis import closed_forms, laws
from derivations.kernel.analysis.expansions import Owed
from derivations.kernel.forms.binding import rewrite
from derivations.kernel.forms.means import random_entries
from derivations.kernel.forms.poly import ONE, Atom, Poly, Stuck, Symbol, product
from derivations.kernel.forms.scalars import delta
from derivations.kernel.lowering.state import Lowering, Scope
from derivations.terms import Name


def evaluated(low: Lowering, poly: Poly, scope: Scope) -> Poly:
    """The form with its integrals, series and means in closed form, as far as the allowed lemmas reach."""

    def candidate(item: Atom) -> bool:
        return any(
            each.head in ("integral", "series", "mean") or (each.head == "sum" and _may_have_closed_form(each))
            for each in item.poly.walk()
        )

    def closed(item: Atom) -> Poly | None:
        owed: Owed = []
        for lemma, attempt in _attempts(low, item, scope, owed):
            owed.clear()
            try:
                value = attempt() if low.may_use(lemma) else None
            except Stuck:
                continue
            if value is not None:
                low.lemmas[lemma] = None
                low.owed += owed
                return value
        return None

    for _ in range(24):
        if (changed := rewrite(poly, closed, candidate)) == poly:
            break
        poly = changed
    return poly


def _attempts(low: Lowering, item: Atom, scope: Scope, owed: Owed) -> Iterator[tuple[str, Callable[[], Poly | None]]]:
    for lemma, rule in (
        closed_forms.RULES.get(item.head, []) if item.head != "sum" or _may_have_closed_form(item) else []
    ):
        yield lemma, lambda rule=rule: rule(closed_forms.Summand.of(item), owed)  # type: ignore[misc]
    if item.head != "mean" or item.data != "all" or any(each.head == "mean" for each in item.args[0].walk()):
        return
    symbols = {each.data: None for each in random_entries(item.args[0]) if isinstance(each.data, Symbol)}
    if len(symbols) == 1 or frozenset.intersection(*(symbol.apart for symbol in symbols)):
        found = [_law(low, name, scope) for name in low.symbols.laws if low.symbols[name] in symbols]
        for lemma, law_rule in laws.RULES:
            if lemma == "density" and found:
                yield "gaussian-projection", lambda: laws.projected(found, item.args[0])
            for law in found:
                yield lemma, lambda rule=law_rule, law=law: rule(law, item.args[0])  # type: ignore[misc]


def _law(low: Lowering, name: Name, scope: Scope) -> laws.Law:
    law, count = low.symbols.laws[name], len(name.ranges)
    spans = [*name.ranges, *((terms.ONE, size) for size in name.shape if size != terms.ONE)]

    def parameters(place: Sequence[Poly], other: Sequence[Poly]) -> list[Poly]:
        inner = scope
        for variable, value in zip(law.indices, place, strict=False):
            inner = inner.holding(variable, lambda *_, value=value: value)
        here = iter(place[count:])
        row, column = (ONE if size == terms.ONE else next(here) for size in name.shape)
        with low.guarded(ONE):
            first = low.entry(law.parameters[0], inner, row, column)
            if law.law != "normal":
                return [first, *(low.entry(each, inner, row, column) for each in law.parameters[1:])]
            spread = law.parameters[1]
            if spread.is_scalar:
                unshared = zip(place[low.symbols[name].members :], other[low.symbols[name].members :], strict=True)
                return [first, low.scalar(spread, inner) * product([delta(a - b) for a, b in unshared])]
            if name.shape[1] != terms.ONE or spread.shape != (name.shape[0], name.shape[0]):
                raise Stuck("a covariance of this shape")
            return [first, low.entry(spread, inner, row, other[-1])]

    lowered = tuple((low.scalar(lower, scope), low.scalar(upper, scope)) for lower, upper in spans)
    return laws.Law(law.law, low.symbols[name], lowered, parameters)


def _may_have_closed_form(item: Atom) -> bool:
    """Whether a finite sum has one index, and no array entry that uses it."""
    entries = [each for each in item.args[0].walk() if each.head == "entry" and each.args]
    return len(item.bound) == 1 and all(each.free.isdisjoint(item.bound) for each in entries)

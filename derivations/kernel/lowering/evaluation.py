"""Applying the lemmas that a proof is allowed to the integrals, series and means in a form. Trusted."""

from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from derivations.kernel.analysis import arrays, closed_forms, laws, series
from derivations.kernel.analysis.expansions import Owed
from derivations.kernel.forms.binding import rewrite
from derivations.kernel.forms.knowledge import random_entries
from derivations.kernel.forms.means import mean
from derivations.kernel.forms.poly import ZERO, Atom, Monomial, Poly, Stuck, Symbol, single, total
from derivations.kernel.forms.workspace import next_key
from derivations.kernel.lowering.drawing import formula, law_of
from derivations.kernel.lowering.holding import Holder, renamed
from derivations.kernel.lowering.state import Lowering, Scope
from derivations.terms import Distributed


def evaluated(low: Lowering, poly: Poly, scope: Scope, drawn: laws.Law | None = None) -> Poly:
    """The form with its integrals, series and means in closed form, as far as the allowed lemmas reach."""

    def candidate(item: Atom) -> bool:
        return any(
            each.head in ("integral", "series", "mean") or (each.head == "sum" and _may_have_closed_form(each))
            for each in item.poly.walk()
        )

    def closed(item: Atom) -> Poly | None:
        owed: Owed = []
        for lemma, attempt in _attempts(low, item, scope, owed, drawn):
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


def _attempts(
    low: Lowering, item: Atom, scope: Scope, owed: Owed, drawn: laws.Law | None
) -> Iterator[tuple[str, Callable[[], Poly | None]]]:
    rules = closed_forms.RULES.get(item.head, []) + series.RULES * (item.head == "series")
    for lemma, rule in rules if item.head != "sum" or _may_have_closed_form(item) else []:
        yield lemma, lambda rule=rule: rule(closed_forms.Summand.of(item), owed)  # type: ignore[misc]
    if item.head != "mean" or item.data != "all" or any(each.head == "mean" for each in item.args[0].walk()):
        return
    symbols = {each.data: None for each in random_entries(item.args[0]) if isinstance(each.data, Symbol)}
    declared = [law for name, law in low.symbols.laws.items() if low.symbols[name] in symbols]
    if any(law.parents for law in declared):
        yield "bayes", lambda: _tower(low, item.args[0], scope)
    elif len(symbols) == 1 or frozenset.intersection(*(symbol.apart for symbol in symbols)):
        found = [law_of(low, law, low.symbols[law.name], scope) for law in declared]
        found += [drawn] if drawn and drawn.symbol in symbols else []
        for lemma, law_rule in laws.RULES:
            if lemma == "density" and found:
                yield "gaussian-projection", lambda: laws.projected(found, item.args[0])
            for law in found:
                yield lemma, lambda rule=law_rule, law=law: rule(law, item.args[0])  # type: ignore[misc]


def _tower(low: Lowering, body: Poly, scope: Scope) -> Poly | None:
    """The mean, after averaging a name that has a conditional law over that law, with its parents held."""
    symbols = low.symbols
    names = symbols.ancestry([name for name, symbol in symbols.made.items() if symbol.random and symbol in body.free])
    parents = {parent for name in names if name in symbols.laws for parent in symbols.laws[name].parents}
    for name in (name for name in reversed(names) if name in symbols.laws and name not in parents):
        related = all(other in symbols.laws or other in symbols.ancestry([name]) for other in names)
        if symbols.laws[name].parents and related:
            return mean("all", averaged_over(low, symbols.laws[name], body, scope))
    return None


def averaged_over(low: Lowering, law: Distributed, poly: Poly, scope: Scope, symbol: Symbol | None = None) -> Poly:
    """The mean over one name alone, given its parents."""
    if law.name in law.parents:
        raise Stuck("a law that runs along a family")
    old = symbol or low.symbols[law.name]
    own = replace(low.symbols.drawn(old, law, alone=True), span=None, key=next_key())
    return _under(low, law_of(low, law, own, scope), old, poly, scope)


def _under(low: Lowering, law: laws.Law, old: Symbol, poly: Poly, scope: Scope) -> Poly:
    """The mean as `old` is drawn from the law and every other random symbol stays. It must have a closed form."""
    holder, parts, owed = Holder(law.symbol), [], len(low.owed)
    held = replace(law, parameters=lambda *places: [*map(holder.held, law.parameters(*places))])
    by_moving: dict[Monomial, Poly] = {}
    for monomial, number in poly.items():
        moving = tuple(pair for pair in monomial if old in pair[0].random)
        by_moving[moving] = by_moving.get(moving, ZERO) + single(p for p in monomial if p not in moving) * number
    for moving, rest in by_moving.items():
        value = evaluated(low, mean("all", holder.held(renamed(single(moving), {old: law.symbol}))), scope, held)
        if law.symbol in value.free:
            raise Stuck("a mean that has no closed form")
        parts.append(holder.released(value) * rest)
    low.owed[owed:] = [(holder.released(each), sign) for each, sign in low.owed[owed:]]
    return total(parts)


def over_vector(low: Lowering, poly: Poly, symbol: Symbol, size: Poly, scope: Scope, law: str) -> Poly:
    """The integral over the values that a vector has under a normal or a Dirichlet law."""
    lemma = {"normal": "completing-the-square", "dirichlet": "dirichlet-integral"}.get(law)
    averaged = any(item.head == "mean" and symbol in item.free for item in poly.walk())
    if lemma is None or not low.may_use(lemma) or averaged:
        raise Stuck("an integral over a vector")
    low.lemmas[lemma], parts = None, []
    own = Symbol(symbol.label, symbol.rank, bounds=symbol.bounds, random=True)
    for exponent, rest in arrays.by_exponent(poly, symbol).items():
        if law == "normal":
            constant, drawn = arrays.completed_square(exponent, symbol, size)
        else:
            constant, drawn = arrays.on_the_simplex(exponent, symbol, size, low.owed)
        drawn = replace(drawn, symbol=own, formula=partial(formula, low))
        parts.append(constant * _under(low, drawn, symbol, rest, scope))
    return total(parts)


def _may_have_closed_form(item: Atom) -> bool:
    """Whether a finite sum has one index, and no array entry that uses it."""
    entries = [each for each in item.args[0].walk() if each.head == "entry" and each.args]
    return len(item.bound) == 1 and all(each.free.isdisjoint(item.bound) for each in entries)

"""Expectations in normal form, for arbitrary laws with finite moments. Trusted.

A "mean" atom is the expectation of a product of random factors that independence cannot split. Its data is "all", or
the symbols that it averages over, or "given" if its other arguments are conditions.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations
from typing import TypeAlias

from derivations.kernel.forms.binding import builds, entry, flatten, opened, rewrite, substitute
from derivations.kernel.forms.knowledge import are_independent, conditions_of, is_known, random_entries, screen
from derivations.kernel.forms.poly import (
    ONE,
    Atom,
    Monomial,
    Poly,
    Stuck,
    Symbol,
    atom,
    is_random,
    limits,
    natural,
    product,
    single,
    times,
    total,
)
from derivations.kernel.forms.scalars import delta, exp, index
from derivations.kernel.forms.sums import repeated_product, span, summation

Over: TypeAlias = frozenset[Symbol] | str
Member: TypeAlias = tuple[Symbol, tuple[Poly, ...] | None]  # None is the whole family
MAX_MEMBERS = 6


@builds("mean")
def _rebuilt(over: Over, poly: Poly, *given: Poly) -> Poly:
    return conditional(poly, *given) if over == "given" else mean(over, poly)


def _opens(item: Atom) -> bool:
    return not any(each.random for end in limits(item.bound) for each in end.atoms)


def mean(over: Over, poly: Poly) -> Poly:
    def varies(item: Atom) -> bool:
        return bool(item.random if isinstance(over, str) else item.random & over)

    parts = []
    for monomial, number in poly.items():
        random = tuple(pair for pair in monomial if varies(pair[0]))
        variables, body = flatten(random, _opens)
        if variables:
            value = summation(variables, mean(over, body))
        elif isinstance(over, str) or all(item.random <= over for item, _ in random):
            simpler = _simpler(random, ())
            value = _moment(random, frozenset()) if simpler is None else mean("all", simpler)
        else:
            value = atom("mean", body, data=over)
        parts.append(value * single(pair for pair in monomial if not varies(pair[0])) * number)
    return total(parts)


def conditional(poly: Poly, *conditions: Poly) -> Poly:
    """The mean given some scalars and arrays. What they give away is taken out."""
    given = tuple(sorted(set(filter(is_random, conditions)), key=lambda each: each.key))
    if not given:
        return mean("all", poly)
    parts = []
    for monomial, number in poly.items():
        unknown = tuple(pair for pair in monomial if not is_known(pair[0].poly, given))
        parts.append(single(pair for pair in monomial if pair not in unknown) * _given(unknown, given) * number)
    return total(parts)


def _given(monomial: Monomial, given: tuple[Poly, ...]) -> Poly:
    """The same, of factors that are none of them known."""
    if not monomial:
        return ONE
    for condition in given:  # with S = a + b known, a is S - b
        if (pivot := _pivot(condition, given)) and natural(dict(monomial).get(pivot, 0)):
            slope, lower = condition.terms[((pivot, 1),)], times(monomial, ((pivot, -1),))
            rest = conditional(lower * (condition - pivot.poly * slope), *given)
            return (condition * conditional(lower, *given) - rest) * (1 / Fraction(slope))
    variables, body = flatten(monomial, _opens)
    if variables:
        return summation(variables, conditional(body, *given))
    if (simpler := _simpler(monomial, given)) is not None:
        return conditional(simpler, *given)
    for first, rest in _halves(monomial):
        if are_independent(first, [rest, *given]):
            return mean("all", first) * conditional(rest, *given)
        if (kept := screen(first, [rest], given)) is not None and (rest != ONE or len(kept) < len(given)):
            return conditional(first, *kept) * conditional(rest, *given)
    for condition in given:
        others = [each for each in given if each is not condition]
        if are_independent(condition, [body, *others]):
            return conditional(body, *others)
    return atom("mean", body, *given, data="given")


def _pivot(condition: Poly, given: tuple[Poly, ...]) -> Atom | None:
    """A term of a condition that stands nowhere else in the conditions."""
    everywhere = [item for each in given for monomial in each.terms for item in single(monomial).walk()]
    lone = [item for item in condition.atoms if ((item, 1),) in condition.terms and everywhere.count(item) == 1]
    return min((item for item in lone if not is_known(item.poly, given)), key=lambda item: item.key, default=None)


def _halves(monomial: Monomial) -> Iterator[tuple[Poly, Poly]]:
    """The factors that share a random symbol with each factor in turn, and the others."""
    for item, _ in monomial:
        first = tuple(pair for pair in monomial if not pair[0].random.isdisjoint(item.random))
        yield single(first), single(pair for pair in monomial if pair not in first)


def _simpler(monomial: Monomial, given: tuple[Poly, ...]) -> Poly | None:
    """A form with the same mean given the conditions: by the tower rule, or by what an indicator says of a value."""
    for item, _ in monomial:
        for each in item.args[0].atoms if item.head == "delta" else ():
            slope, power = item.args[0].terms.get(((each, 1),), 0), dict(monomial).get(each, 0)
            if slope and each.random and natural(power):
                value = each.poly - item.args[0] * (1 / Fraction(slope))
                if not is_random(value):
                    return single(pair for pair in monomial if pair[0] is not each) * value ** int(power)
    inner = [conditions_of(item) for item, _ in monomial if item.data == "given"]
    inner = [each for each in inner if all(is_known(condition, each) for condition in given)]
    if not inner:
        return None
    finest = max(inner, key=lambda each: (len(each), [condition.key for condition in each]))
    known = tuple(pair for pair in monomial if is_known(pair[0].poly, finest))
    if any(each.atom is None for each in finest) and len(known) < len(monomial):
        return None  # what a sum or a multiple gives away would be multiplied out again
    if len(known) < len(monomial):
        return single(known) * conditional(single(pair for pair in monomial if pair not in known), *finest)
    means = [pair for pair in monomial if conditions_of(pair[0]) == finest]
    bodies = product([item.args[0] for item, _ in means])
    if any(power != 1 for _, power in means) or (means[1:] and conditional(bodies, *finest) != single(means)):
        return None
    return single(pair for pair in monomial if pair not in means) * bodies


def _members(factor: Atom) -> list[Member]:
    members: dict[Member, None] = {}
    for item in random_entries(factor.poly):
        assert isinstance(item.data, Symbol)
        place = item.args[: item.data.members]
        fixed = all(each.free <= factor.free and not random_entries(each) for each in place)
        members[item.data, place if fixed and factor.head != "mean" else None] = None
    return list(members)


def _moment(monomial: Monomial, distinct: frozenset[frozenset[Member]]) -> Poly:
    """The mean of a product of random factors, given that some pairs of members differ."""
    if not monomial:
        return ONE
    members = {item: _members(item) for item, _ in monomial}
    everyone = list({member: None for each in members.values() for member in each})
    symbols = {symbol for symbol, _ in everyone}
    if len(symbols) > 1 and not frozenset.intersection(*(symbol.apart for symbol in symbols)):
        return atom("mean", single(monomial), data="all")
    if len(everyone) > MAX_MEMBERS:
        raise Stuck("a moment of many variables")
    whole = {symbol for symbol, place in everyone if place is None}
    for first, second in combinations(everyone, 2):
        (symbol, here), (other, there) = first, second
        if symbol is other and symbol not in whole and here and there and frozenset((first, second)) not in distinct:
            same = product([delta(a - b) for a, b in zip(here, there, strict=True)])
            apart = _moment(monomial, distinct | {frozenset((first, second))})
            if not same:
                return apart
            renamed = frozenset(frozenset(first if each == second else each for each in pair) for pair in distinct)
            together = _moved(single(monomial), symbol, there, here)
            merged = total([_reduced_moment(m, renamed) * c for m, c in together.items()])
            return same * merged + (ONE - same) * apart
    groups: list[tuple[set[Member], list[Atom]]] = []
    for item, each in members.items():
        units = {(symbol, None if symbol in whole else place) for symbol, place in each}
        linked = [group for group in groups if group[0] & units]
        groups = [group for group in groups if not group[0] & units]
        groups.append((units.union(*(group[0] for group in linked)), [item, *(a for g in linked for a in g[1])]))
    return product([_dependent(tuple(p for p in monomial if p[0] in items), units) for units, items in groups])


def _reduced_moment(monomial: Monomial, distinct: frozenset[frozenset[Member]]) -> Poly:
    fixed = single(pair for pair in monomial if not pair[0].random)
    return fixed * _moment(tuple(pair for pair in monomial if pair[0].random), distinct)


def _moved(poly: Poly, symbol: Symbol, old: tuple[Poly, ...], new: tuple[Poly, ...]) -> Poly:
    """The form with one member of a family in the place of another, except inside means."""

    def moved(item: Atom) -> Poly | None:
        return (
            entry(symbol, *new, *item.args[len(old) :])
            if item.data is symbol and item.args[: len(old)] == old
            else None
        )

    if any(item.head == "mean" and item.random for item in poly.walk()):
        raise Stuck("a mean within a mean")
    return rewrite(poly, moved, enters=lambda item: bool(item.random))


def _dependent(monomial: Monomial, units: set[Member]) -> Poly:
    """The mean of factors that hang together. A lone member of a family of copies stands for the first."""
    body = single(monomial)
    for symbol, place in sorted(units, key=lambda unit: unit[0].key):
        if place and symbol.first and sum(other is symbol for other, _ in units) == 1:
            body = _moved(body, symbol, place, symbol.first)
    if len(units) == 1 and (factorised := _over_members(monomial)) is not None:
        return factorised
    return total([atom("mean", single(m), data="all") * c for m, c in body.items()])


def _over_members(monomial: Monomial) -> Poly | None:
    """E[exp Σ_k f(k)] = Π_k E[exp f(k)], and the same of a product, where each f(k) uses the k-th member alone."""
    if len(monomial) == 1 and monomial[0][0].head == "product" and monomial[0][1] == 1:
        (member,), [body] = opened(monomial[0][0])
        places = {item.args[: item.data.members] for item in random_entries(body) if isinstance(item.data, Symbol)}
        return repeated_product([member], mean("all", body)) if places == {(member.poly,)} else None
    if any(item.head != "exp" for item, _ in monomial):
        return None
    shared: list[Symbol] = []
    parts = []
    for term, number in total([item.args[0] * exponent for item, exponent in monomial]).items():
        variables, body = flatten(term, lambda item: bool(item.random))
        places = {item.args[: item.data.members] for item in random_entries(body) if isinstance(item.data, Symbol)}
        own = [variable for place in places for each in place if (variable := each.symbol) in variables and variable]
        if len(places) != 1 or not own or len(set(own)) != len(*places):
            return None
        shared = shared or [index(span(variable)[1]) for variable in own]
        if [variable.span for variable in own] != [variable.span for variable in shared]:
            return None
        inner = summation([variable for variable in variables if variable not in own], body * number)
        parts.append(substitute(inner, {old: new.poly for old, new in zip(own, shared, strict=True)}))
    result = mean("all", exp(total(parts)))
    for variable in shared:
        result = repeated_product([variable], result)
    return result

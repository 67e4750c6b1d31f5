"""What a fact is, and the bookkeeping that all rules share. Trusted, and private: it can make any fact.

A rule states its side conditions and its conclusion. `derived` does the rest, so that no rule can forget it: the
conclusion rests on all that its inputs rest on, and needs each form that came from search to be defined.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct

from derivations.kernel.admission import Factor, check, doubtful, has_value, have_values, is_index, is_variable, reach
from derivations.kernel.forms.frozen import Frozen
from derivations.kernel.forms.poly import NOTHING, ZERO, Atom, Poly, Stuck, Symbol, is_random, limits
from derivations.kernel.forms.signs import Sign, infinite, inhabited

Origin: TypeAlias = Literal["hypothesis", "lemma", "lowering", "case", "induction"]
Premises: TypeAlias = tuple[tuple[Poly, Sign], ...]


class Source(Struct, frozen=True, eq=False):
    """Something supposed: `poly sign 0`, for all values of `variables` that meet the `premises`."""

    poly: Poly
    sign: Sign
    variables: tuple[Symbol, ...]
    premises: Premises
    free: frozenset[Symbol]  # the symbols that it says something of
    pointwise: bool  # it holds of the outcome at hand, rather than of almost every outcome
    origin: Origin


class Need(NamedTuple):
    """A factor must be defined: for all values of `variables`, if the `premises` hold, and perhaps `always`."""

    factor: Factor
    variables: frozenset[Symbol] = NOTHING
    premises: Premises = ()
    always: bool = False  # in almost every outcome, and not just in the one at hand

    @property
    def free(self) -> frozenset[Symbol]:
        return reach(self.factor[0].free.union(*[poly.free for poly, _ in self.premises]))

    def given(self, poly: Poly, sign: Sign) -> Need:
        """The need as one case of two has it. The case says nothing of other outcomes, or of other values."""
        if (self.always and is_random(poly)) or not self.variables.isdisjoint(reach(poly.free)):
            return self
        return self._replace(premises=(*self.premises, (poly, sign)))


class Fact(Frozen):
    """`poly` is defined and `poly sign 0`, for all values of `variables` that meet the `premises`.

    That holds wherever the `symbols` have values in their ranges, the `sources` hold and the `needs` are met.
    """

    __slots__ = ("needs", "poly", "premises", "sign", "sources", "symbols", "variables")
    poly: Poly
    sign: Sign
    variables: tuple[Symbol, ...]
    premises: Premises
    sources: frozenset[Source]
    needs: frozenset[Need]
    symbols: frozenset[Symbol]

    def __new__(cls, *_: object, **__: object) -> Fact:
        raise Stuck("a fact comes only from a rule")

    def shows(self, poly: Poly, sign: Sign) -> bool:
        implied = sign == self.sign or (self.sign, sign) in (("=", ">="), (">", ">="), (">", "!="))
        return implied and not self.premises and self.poly == poly and all(map(inhabited, self.variables))


class Definite(Frozen):
    """An array that is positive-semidefinite, and perhaps `strictly` so, wherever the fact `basis` holds."""

    __slots__ = ("basis", "strictly", "value")
    value: Poly
    strictly: bool
    basis: Fact

    def __new__(cls, *_: object, **__: object) -> Definite:
        raise Stuck("only lowering finds an array to be definite")


_NO_SOURCES, _NO_NEEDS = frozenset[Source](), frozenset[Need]()


def _made(
    poly: Poly,
    sign: Sign,
    variables: tuple[Symbol, ...],
    premises: Premises,
    sources: frozenset[Source],
    needs: frozenset[Need],
    symbols: frozenset[Symbol],
) -> Fact:
    fact, put = object.__new__(Fact), object.__setattr__
    put(fact, "poly", poly)
    put(fact, "sign", sign)
    put(fact, "variables", variables)
    put(fact, "premises", premises)
    put(fact, "sources", sources)
    put(fact, "needs", needs)
    put(fact, "symbols", symbols)
    return fact


def changed(
    fact: Fact,
    variables: tuple[Symbol, ...] | None = None,
    premises: Premises | None = None,
    sources: frozenset[Source] | None = None,
    needs: frozenset[Need] | None = None,
    symbols: frozenset[Symbol] | None = None,
) -> Fact:
    """The same relation on other conditions."""
    check(type(fact) is Fact)
    return _made(
        fact.poly,
        fact.sign,
        fact.variables if variables is None else variables,
        fact.premises if premises is None else premises,
        fact.sources if sources is None else sources,
        fact.needs if needs is None else needs,
        fact.symbols if symbols is None else symbols,
    )


def derived(poly: Poly, sign: Sign, *facts: Fact, forms: Iterable[Poly] = ()) -> Fact:
    """The conclusion of a rule that used these facts, and these forms from search.

    It is for all values of any variable of the facts, so each of them must hold for all values of it.
    """
    check(type(sign) is str and sign in ("=", ">=", ">", "!="))
    variables: tuple[Symbol, ...] = ()
    premises: Premises = ()
    sources, needs, symbols = _NO_SOURCES, _NO_NEEDS, NOTHING
    for fact in facts:
        check(type(fact) is Fact)
        variables, premises = variables + fact.variables, premises + fact.premises
        sources = sources | fact.sources if sources else fact.sources
        needs = needs | fact.needs if needs else fact.needs
        symbols = symbols | fact.symbols if symbols else fact.symbols
    for form in forms:
        if factors := doubtful(form):
            needs = needs.union(map(Need, factors))
        if not form.free <= symbols:
            symbols |= reach(form.free - symbols)
    result = _made(poly, sign, (), premises, sources, needs, symbols)
    return for_all(result, variables) if variables else result


def about(item: Atom, exponent: int = 1) -> Fact:
    """0 = 0, wherever this power of an atom from search is defined. It admits the atom itself, and not its `poly`."""
    return derived(ZERO, "=", forms=[Poly({((item, exponent),): 1})])


def assumed(
    poly: Poly,
    sign: Sign,
    variables: tuple[Symbol, ...] = (),
    premises: Premises = (),
    pointwise: bool = False,
    origin: Origin = "lowering",
) -> Fact:
    """The fact that says what a new source says, and rests on that alone."""
    free = reach(poly.free.union(variables, *[each.free for each, _ in premises])).difference(variables)
    source = Source(poly, sign, variables, premises, free, pointwise and is_random(poly), origin)
    return changed(
        derived(poly, sign), variables=variables, premises=premises, sources=frozenset([source]), symbols=free
    )


def definite(value: Poly, strictly: bool, basis: Fact) -> Definite:
    result = object.__new__(Definite)
    for name, field in (("value", value), ("strictly", strictly), ("basis", basis)):
        object.__setattr__(result, name, field)
    return result


def arbitrary(fact: Fact, symbols: Collection[Symbol]) -> Fact:
    """The fact as it is for every value of these symbols, of which nothing may have been supposed."""
    check(type(fact) is Fact and all(each.free.isdisjoint(symbols) for each in fact.sources))
    others = fact.symbols.difference(symbols)
    if dependent := [each for each in others if each.span and not reach([each]).isdisjoint(symbols)]:
        visible = reach(fact.poly.free.union(fact.variables, *[poly.free for poly, _ in fact.premises]) - {*symbols})
        check(visible.isdisjoint(dependent) and have_values(dependent))
        others = others.difference(dependent)
    needs = frozenset(
        [need._replace(variables=need.variables | need.free.intersection(symbols)) for need in fact.needs]
    )
    return changed(fact, needs=needs, symbols=others)


def for_all(fact: Fact, variables: Sequence[Symbol]) -> Fact:
    variables = tuple(dict.fromkeys((*fact.variables, *variables)))
    return changed(arbitrary(fact, variables), variables=variables)


def everywhere(forms: Sequence[Poly], variables: Sequence[Symbol]) -> Fact:
    """0 = 0, wherever the forms are defined for all values of the variables. No other symbol may depend on those."""
    fact = derived(ZERO, "=", forms=[*forms, *ranging(variables)])
    check(reach(NOTHING.union(*[form.free for form in forms]).difference(variables)).isdisjoint(variables))
    return arbitrary(fact, variables)


def ranging(variables: Sequence[Symbol]) -> list[Poly]:
    """The forms that come with variables that search chose: each of them, and its finite limits."""
    check(all(map(is_variable, variables)))
    return [*(each.poly for each in variables), *(end for end in limits(variables) if not infinite(end))]


def summable(variables: Sequence[Symbol]) -> bool:
    """Whether the variables are distinct indices, whose spans use only those before them."""
    return all(is_index(each) and each not in reach(variables[:n]) for n, each in enumerate(variables))


def shown(fact: Fact, poly: Poly, sign: Sign) -> Fact:
    """A fact that shows this relation, at the values that its variables happen to have."""
    check(type(fact) is Fact and type(poly) is Poly and fact.shows(poly, sign))
    return changed(fact, variables=(), symbols=fact.symbols | reach(fact.variables)) if fact.variables else fact


def under(fact: Fact, variables: Sequence[Symbol]) -> Fact:
    """The fact as a binder of the variables may use it.

    If a variable has no value, nothing is known of the factors that are free of it. The normal form takes those out of
    the binder, so they must be defined anyway.
    """
    empty = [each for each in variables if not has_value(each)]
    outside = [factor for factor in doubtful(fact.poly) if not factor[0].free.issuperset(empty)] if empty else []
    return arbitrary(changed(fact, needs=fact.needs.union(map(Need, outside))), variables)


def almost_surely(fact: Fact) -> Fact:
    """The fact as a mean may use it: nothing may have been supposed of the outcome at hand."""
    check(type(fact) is Fact and not any(each.pointwise for each in fact.sources))
    check(not any(map(is_random, limits([*fact.symbols, *fact.variables]))))
    return changed(fact, needs=frozenset([need._replace(always=True) for need in fact.needs]))

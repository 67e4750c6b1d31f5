"""Asking search for a fact, and accepting it. Trusted.

A fact from search is always true, but only on conditions. It proves a goal if it rests on nothing but what was given,
if its symbols have values, and if search can also show that the forms it brought in are defined.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from typing import TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from derivations.kernel import _ledger
from derivations.kernel._ledger import Definite, Fact, Need, Source
from derivations.kernel.admission import have_values, reach
from derivations.kernel.definedness import Condition, conditions
from derivations.kernel.forms.poly import Poly, Symbol, number_key
from derivations.kernel.forms.signs import Sign
from derivations.kernel.forms.workspace import checking

MAX_NESTING = 4  # of the proofs that a form in a proof is defined


class Given(Struct, frozen=True, eq=False):
    """What search has to work with."""

    facts: tuple[Fact, ...]
    definite: tuple[Definite, ...]
    pairings: tuple[tuple[Sequence[Symbol] | None, Poly, Poly], ...]  # inner products, as hints
    universal: frozenset[Symbol]
    hasty: bool  # another attempt follows, so search should be brief
    points: tuple[Poly, ...] = ()  # numbers and arrays that the claim puts for a variable, as hints
    summands: tuple[tuple[Symbol, Poly], ...] = ()  # of the sums in the claim, as hints

    @property
    def sources(self) -> set[Source]:
        return {source for fact in (*self.facts, *(each.basis for each in self.definite)) for source in fact.sources}

    def only(self, usable: Callable[[Source], bool]) -> Given:
        facts = tuple(fact for fact in self.facts if all(map(usable, fact.sources)))
        definite = tuple(each for each in self.definite if all(map(usable, each.basis.sources)))
        return replace(self, facts=facts, definite=definite)


Solver: TypeAlias = Callable[[Poly, Sign, Given], Fact | None]


class Settlement(Struct, frozen=True):
    solve: Solver
    given: Given
    symbols: frozenset[Symbol]  # those that are known to have values
    defined: Iterable[Fact] = ()  # what follows from the goal's being defined. It is read only if a need is left
    nesting: int = 0

    def sources(self, poly: Poly, sign: Sign) -> set[Source] | None:
        """The given sources that the relation follows from, if search shows that it does."""
        known = (fact for fact in self.given.facts if self.nesting and fact.shows(poly, sign))
        fact = next(known, None) or self.solve(poly, sign, self.given)
        if type(fact) is not Fact or not fact.shows(poly, sign):
            return None
        fact = _ledger.shown(fact, poly, sign)
        if not fact.sources <= self.given.sources or not have_values(fact.symbols - self.symbols):
            return None
        with nullcontext() if self.nesting else checking():
            used = self._needs(fact)
        return None if used is None else used | fact.sources

    def _needs(self, fact: Fact) -> set[Source] | None:
        debts = [(need, each) for need in sorted(fact.needs, key=_order) for each in conditions(need.factor)]
        given = replace(self.given, facts=(*self.defined, *self.given.facts)) if debts else self.given
        used = set[Source]()
        for need, condition in debts:
            if self.nesting == MAX_NESTING or (found := self._inner(given, need, condition).meets(condition)) is None:
                return None
            used |= found & given.sources
        return used

    def meets(self, condition: Condition) -> set[Source] | None:
        for way in condition.ways:
            used = set[Source]()
            for relation in way:
                if (found := self.sources(*relation)) is None:
                    break
                used |= found
            else:
                return used
        return None

    def _inner(self, given: Given, need: Need, condition: Condition) -> Settlement:
        """A need may be met from its premises, and from what holds of all the values and outcomes that it is about."""
        usable = given.only(lambda each: each.free.isdisjoint(need.variables) and not (need.always and each.pointwise))
        premises = [_ledger.assumed(poly, sign, pointwise=True) for poly, sign in need.premises]
        usable = replace(usable, facts=(*premises, *usable.facts))
        if condition.always:
            usable = usable.only(lambda each: not each.pointwise)
        symbols = {each for each in self.symbols if reach([each]).isdisjoint(need.variables)}
        return Settlement(self.solve, usable, need.free | reach(condition.variables) | symbols, (), self.nesting + 1)


def _order(need: Need) -> tuple[object, ...]:
    """An order that is the same on every run, so that the counted work is too."""
    (item, power), premises = need.factor, [(poly.key, sign) for poly, sign in need.premises]
    return item.size, item.key, number_key(power), sorted(each.key for each in need.variables), premises, need.always

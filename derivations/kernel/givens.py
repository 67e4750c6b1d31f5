"""The facts that search starts from, and the hypothesis behind each. Trusted."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain

from derivations.kernel import _ledger
from derivations.kernel._ledger import Definite, Fact, Origin, Premises, Source
from derivations.kernel.admission import has_value, have_values, reach
from derivations.kernel.analysis.expansions import Owed
from derivations.kernel.definedness import has_powers, of_form
from derivations.kernel.forms import matrices
from derivations.kernel.forms.poly import ZERO, Poly, Stuck, Symbol, is_random
from derivations.kernel.forms.scalars import index, power
from derivations.terms import Hypothesis


class Givens:
    def __init__(self, universal: set[Symbol]) -> None:
        self.universal = universal  # the variables that lowering takes through all their values
        self.facts: list[Fact] = []
        self.definite: list[Definite] = []
        self.hypotheses: dict[Source, Hypothesis | None] = {}
        self.indebted: set[Source] = set()  # these hold only if what is owed does

    def add(
        self,
        relations: Owed,
        hypothesis: Hypothesis | None = None,
        variables: tuple[Symbol, ...] = (),
        premises: Premises = (),
        pointwise: bool = False,
        indebted: bool = False,
        origin: Origin | None = None,
    ) -> None:
        origin = origin or ("lowering" if hypothesis is None else "hypothesis")
        for poly, sign in relations:
            every = (*variables, *self._entries(poly, variables))
            self.facts.append(_ledger.assumed(poly, sign, every, premises, pointwise, origin))
            self._record(self.facts[-1], hypothesis, indebted)

    def add_definite(self, value: Poly, strictly: bool, indebted: bool) -> None:
        """An array is definite where it is defined, and that may be in the outcome at hand alone."""
        symbols, pointwise = reach(value.free), is_random(value) and any(each.pointwise for each in self.hypotheses)
        source = Source(ZERO, "=", (), (), symbols - self.universal, pointwise, "lowering")
        basis = _ledger.changed(_ledger.derived(ZERO, "="), sources=frozenset([source]), symbols=symbols)
        self._record(basis, None, indebted)
        self.definite.append(_ledger.definite(value, strictly, basis))
        if strictly:
            place = index(matrices.shape(value)[0])
            self.add([(matrices.determinant(value), ">")], None, (), (), pointwise, indebted)
            diagonals = [each(value, place.poly, place.poly) for each in (matrices.at, matrices.inverse)]
            self.add([(entry, ">") for entry in diagonals], None, (place,), (), pointwise, indebted)

    def of_claim(self, form: Poly, doubted: Collection[str]) -> Iterator[Fact]:
        """What follows from the claim's having this form, which is defined in every entry."""
        whole = have_values(reach(form.free) & self.universal)
        entries = self._entries(form, ()) if whole else ()
        return self.of_fact(_ledger.assumed(form, "=", entries, pointwise=True), doubted)

    def of_fact(self, fact: Fact, doubted: Collection[str]) -> Iterator[Fact]:
        """What follows from a given fact's form being defined or not zero, but for `doubted` causes."""
        [source] = fact.sources
        with suppress(Stuck):
            reciprocal = of_form(power(fact.poly, -1)) if fact.sign in (">", "!=") else ()
            for each in (each for each in chain(of_form(fact.poly), reciprocal) if each.cause not in doubted):
                variables = (*fact.variables, *each.variables)
                empty = [variable for variable in variables if not has_value(variable)]
                used = reach(each.poly.free.union(empty, *[poly.free for poly, _ in fact.premises]))
                variables = tuple(variable for variable in variables if variable in used)
                pointwise = source.pointwise and not each.always
                found = _ledger.assumed(each.poly, each.sign, variables, fact.premises, pointwise)
                self._record(found, self.hypotheses.get(source))
                yield found

    def of_definite(self, matrix: Definite) -> Fact:
        """A positive-definite array has all real powers."""
        fact = _ledger.assumed(has_powers(matrix.value), "!=", pointwise=True)
        self._record(fact, None)
        return fact

    def _record(self, fact: Fact, hypothesis: Hypothesis | None, indebted: bool = False) -> None:
        self.hypotheses |= dict.fromkeys(fact.sources, hypothesis)
        if indebted:
            self.indebted |= fact.sources

    def _entries(self, poly: Poly, variables: tuple[Symbol, ...]) -> tuple[Symbol, ...]:
        """The further indices for all values of which a relation holds."""
        fixed = reach(poly.free.difference(self.universal, variables))
        return tuple(sorted((poly.free & self.universal).difference(variables, fixed), key=lambda each: each.key))

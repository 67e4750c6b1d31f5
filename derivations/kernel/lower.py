"""From terms to normal forms, one entry at a time. Trusted.

Lowering also gathers the `conditions` under which the terms are defined. The normal forms are right wherever those
hold, provided that everything in `owed` holds too.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias, TypeVar

from derivations import terms
from derivations.kernel import closed_forms, laws
from derivations.kernel.binding import rewrite, substitute
from derivations.kernel.expansions import Owed
from derivations.kernel.intervals import Interval
from derivations.kernel.means import random_entries
from derivations.kernel.poly import ONE, ZERO, Atom, Poly, Stuck, Symbol, product, workspace
from derivations.kernel.scalars import delta, index, step
from derivations.kernel.signs import Sign, evident, infinite, risks
from derivations.kernel.sums import values_of
from derivations.kernel.symbols import Symbols
from derivations.terms import Claim, Context, Name, Term

Entries: TypeAlias = Callable[[Poly, Poly], Poly]
Value: TypeAlias = Callable[[Sequence[Poly], Sequence[Entries], Poly, Poly], Poly]  # of indices, arguments, row, column
T = TypeVar("T")
RULES: dict[type, Callable[[Lowering, Any, Scope, Poly, Poly], Poly]] = {}  # how to lower each node


@dataclass(frozen=True, eq=False)
class Scope:
    """The names that binders have given values."""

    values: dict[Name, Value] = field(default_factory=dict)
    plain: bool = True  # they are all bound to fresh variables
    complex: bool = False  # a real name may hold a complex value
    cuts: dict[Name, Scope] = field(default_factory=dict)  # the names that a derivative moves, and its scope

    def ranging(self, name: Name, value: Poly) -> Scope:
        return replace(self, values=self.values | {name: lambda *_: value})

    def holding(self, name: Name, entries: Entries, complex: bool = False) -> Scope:
        return Scope(self.values | {name: lambda _, __, i, j: entries(i, j)}, False, self.complex or complex, self.cuts)


@dataclass(frozen=True)
class Condition:
    poly: Poly
    sign: Sign
    certain: bool  # it follows from the term's being defined; otherwise it is merely enough
    ranged: bool = False  # it keeps an index in range


class Split(Stuck):
    """An index must first be cut into pieces, each with its variables and its value."""

    def __init__(self, variable: Symbol, *pieces: tuple[list[Symbol], Poly]) -> None:
        self.variable, self.pieces = variable, pieces


class Lowering:
    def __init__(self, context: Context, narrowed: dict[Name, Interval], allowed: frozenset[str], total: bool) -> None:
        self.top, self.allowed, self.total = Scope(), allowed, total
        self.symbols = Symbols(context, narrowed, self.scalar)
        self.memo: dict[tuple[Term, Scope, Poly, Poly], Poly] = {}
        self.guard: Poly | None = None  # inside a part that may not be evaluated: an indicator that is 1 if it is
        self.universal: set[Symbol] = set()  # the variables that have been taken through all their values
        self.conditions: list[Condition] = []
        self.owed: Owed = []
        self.lemmas: dict[str, None] = {}
        self.unevaluated = False  # a lemma that is not allowed might have helped
        self.squares: dict[Poly, bool] = {}  # forms that are not negative, and whether each is certainly defined
        self.definite: dict[Poly, int] = {}  # arrays: 2 if positive-definite, 1 if semidefinite
        self.updates: list[tuple[Claim, Scope]] = []  # instances of the determinant lemma
        self.pairings: list[tuple[Sequence[Symbol] | None, Poly, Poly]] = []  # inner products, as hints for search

    def entry(self, term: Term, scope: Scope, row: Poly, column: Poly) -> Poly:
        rows, columns = term.shape
        key = (term, scope, ONE if rows == terms.ONE else row, ONE if columns == terms.ONE else column)
        if (found := self.memo.get(key)) is None:
            workspace.spend(2)
            found = self.memo[key] = RULES[type(term)](self, *key)
        return found

    def scalar(self, term: Term, scope: Scope | None = None) -> Poly:
        return self.entry(term, scope or self.top, ONE, ONE)

    def entries(self, term: Term, scope: Scope) -> Entries:
        return lambda row, column: self.entry(term, scope, row, column)

    def shape(self, term: Term, scope: Scope) -> tuple[Poly, Poly]:
        return self.scalar(term.shape[0], scope), self.scalar(term.shape[1], scope)

    def over(self, size: Poly, visit: Callable[[Poly], T]) -> list[tuple[list[Symbol], T]]:
        """Visit every index from 1 to `size`, in as many pieces as the terms need."""

        def piece(variables: list[Symbol], value: Poly) -> list[tuple[list[Symbol], T]]:
            self.universal.update(variables)
            try:
                return [(variables, visit(value))]
            except Split as split:
                if split.variable not in variables:
                    raise
                kept = [variable for variable in variables if variable is not split.variable]
                pieces = [(kept + new, substitute(value, {split.variable: part})) for new, part in split.pieces]
                return [result for each in pieces for result in piece(*each)]

        variable = index(size)
        if (values := values_of(variable)) is not None:
            return [([], visit(value)) for value in values]
        if not evident(size, ">"):
            raise Stuck("an array that may be empty")
        return piece([variable], variable.poly)

    def everywhere(self, term: Term, scope: Scope, visit: Callable[[Poly, Poly], T]) -> list[tuple[list[Symbol], T]]:
        """Visit every entry of an array."""
        rows, columns = self.shape(term, scope)
        nested = self.over(rows, lambda i: self.over(columns, lambda j: visit(i, j)))
        return [(outer + inner, result) for outer, results in nested for inner, result in results]

    # Definedness

    def require(self, poly: Poly, sign: Sign, certain: bool = True, ranged: bool = False) -> None:
        if not evident(poly, sign):
            if self.guard is not None:
                poly = self.guard * poly + (ZERO if sign == ">=" else ONE - self.guard)
            self.conditions.append(Condition(poly, sign, certain and self.guard is None, ranged))

    def require_within(self, value: Poly, lower: Poly, upper: Poly) -> None:
        if not value.symbol or value.symbol.span != (lower, upper):
            for end, slack in ((lower, value - lower), (upper, upper - value)):
                if not infinite(end):
                    self.require(slack, ">=", ranged=True)

    def perhaps(self, guard: Poly, lower: Callable[[], Poly], variable: Symbol | None = None) -> Poly:
        """Lower a part that may not be evaluated. Its form must be defined anyway, except through `variable`."""
        with self.guarded(guard):
            poly = lower()
        self.owed += [risk for risk in risks(poly) if variable not in risk[0].free and (risk[0] or not variable)]
        return poly

    @contextmanager
    def guarded(self, guard: Poly) -> Iterator[None]:
        outer, memo = self.guard, self.memo
        self.guard, self.memo = guard if outer is None else guard * outer, {}
        try:
            yield
        finally:
            self.guard, self.memo = outer, memo

    def square(self, poly: Poly) -> Poly:
        """Note that a form is not negative."""
        self.squares[poly] = self.squares.get(poly, False) or self.guard is None
        return poly

    def indicator(self, claim: Claim, scope: Scope) -> Poly:
        match claim:
            case terms.And(claims):
                return product([self.indicator(each, scope) for each in claims])
            case terms.Or(claims):
                return ONE - product([ONE - self.indicator(each, scope) for each in claims])
            case terms.Relation(left, sign, right) if left.is_scalar:
                gap = self.scalar(left, scope) - self.scalar(right, scope)
                if sign in ("=", "!="):
                    return delta(gap) if sign == "=" else ONE - delta(gap)
                gap = gap if ">" in sign else -gap
                if gap.real:
                    return step(gap) if "=" in sign else step(gap - 1) if gap.integer else ONE - step(-gap)
        raise Stuck("a condition that is not a comparison of real scalars")

    # Lemmas

    def may_use(self, lemma: str) -> bool:
        self.unevaluated |= lemma not in self.allowed
        return lemma in self.allowed

    def evaluated(self, poly: Poly, scope: Scope) -> Poly:
        """The form with its integrals, series and means in closed form, as far as the allowed lemmas reach."""

        def candidate(item: Atom) -> bool:
            return any(
                each.head in ("integral", "series", "mean") or (each.head == "sum" and _may_be_geometric(each))
                for each in item.poly.walk()
            )

        def closed(item: Atom) -> Poly | None:
            owed: Owed = []
            for lemma, attempt in self._attempts(item, scope, owed):
                owed.clear()
                try:
                    value = attempt() if self.may_use(lemma) else None
                except Stuck:
                    continue
                if value is not None:
                    self.lemmas[lemma] = None
                    self.owed += owed
                    return value
            return None

        for _ in range(24):
            if (changed := rewrite(poly, closed, candidate)) == poly:
                break
            poly = changed
        return poly

    def _attempts(self, item: Atom, scope: Scope, owed: Owed) -> Iterator[tuple[str, Callable[[], Poly | None]]]:
        for lemma, rule in (
            closed_forms.RULES.get(item.head, []) if item.head != "sum" or _may_be_geometric(item) else []
        ):
            yield lemma, lambda rule=rule: rule(closed_forms.Summand.of(item), owed)  # type: ignore[misc]
        if item.head != "mean" or item.data != "all" or any(each.head == "mean" for each in item.args[0].walk()):
            return
        symbols = {each.data: None for each in random_entries(item.args[0]) if isinstance(each.data, Symbol)}
        if len(symbols) == 1 or frozenset.intersection(*(symbol.apart for symbol in symbols)):
            found = [self._law(name, scope) for name in self.symbols.laws if self.symbols[name] in symbols]
            for lemma, law_rule in laws.RULES:
                for law in found:
                    yield lemma, lambda rule=law_rule, law=law: rule(law, item.args[0])  # type: ignore[misc]

    def _law(self, name: Name, scope: Scope) -> laws.Law:
        law, count = self.symbols.laws[name], len(name.ranges)
        spans = [*name.ranges, *((terms.ONE, size) for size in name.shape if size != terms.ONE)]

        def parameters(place: Sequence[Poly], other: Sequence[Poly]) -> list[Poly]:
            inner = scope
            for variable, value in zip(law.indices, place, strict=False):
                inner = inner.holding(variable, lambda *_, value=value: value)  # type: ignore[misc]
            here = iter(place[count:])
            row, column = (ONE if size == terms.ONE else next(here) for size in name.shape)
            with self.guarded(ONE):
                first = self.entry(law.parameters[0], inner, row, column)
                if law.law != "normal":
                    return [first, *(self.entry(each, inner, row, column) for each in law.parameters[1:])]
                spread = law.parameters[1]
                if spread.is_scalar:
                    unshared = zip(
                        place[self.symbols[name].members :], other[self.symbols[name].members :], strict=True
                    )
                    return [first, self.scalar(spread, inner) * product([delta(a - b) for a, b in unshared])]
                if name.shape[1] != terms.ONE or spread.shape != (name.shape[0], name.shape[0]):
                    raise Stuck("a covariance of this shape")
                return [first, self.entry(spread, inner, row, other[-1])]

        lowered = tuple((self.scalar(lower, scope), self.scalar(upper, scope)) for lower, upper in spans)
        return laws.Law(law.law, self.symbols[name], lowered, parameters)


def _may_be_geometric(item: Atom) -> bool:
    return (
        len(item.bound) == 1
        and all(each.head in ("exp", "pow") or each.data in item.bound for each in item.args[0].atoms)
        and not any(
            each.args for each in item.args[0].walk() if each.head == "entry" and not each.free.isdisjoint(item.bound)
        )
    )

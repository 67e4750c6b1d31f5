"""From terms to normal forms, one entry at a time. Trusted.

Lowering also gathers the `conditions` under which the terms are defined. The normal forms are right wherever those
hold, provided that everything in `owed` holds too.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from derivations import terms
from derivations.kernel.analysis.expansions import Owed
from derivations.kernel.forms.binding import substitute
from derivations.kernel.forms.intervals import Interval
from derivations.kernel.forms.matrices import array
from derivations.kernel.forms.poly import ONE, ZERO, Poly, Stuck, Symbol, atom, is_random, product
from derivations.kernel.forms.scalars import delta, index, step
from derivations.kernel.forms.signs import Sign, evident, infinite, risks
from derivations.kernel.forms.sums import values_of
from derivations.kernel.forms.workspace import spend
from derivations.kernel.lowering.symbols import Symbols
from derivations.terms import Claim, Context, Hypothesis, Name, Term

Entries: TypeAlias = Callable[[Poly, Poly], Poly]
Value: TypeAlias = Callable[[Sequence[Poly], Sequence[Entries], Poly, Poly], Poly]  # of indices, arguments, row, column
T = TypeVar("T")
Rule = TypeVar("Rule", bound=Callable[..., Poly])
RULES: dict[type, Callable[[Lowering, Any, Scope, Poly, Poly], Poly]] = {}  # how to lower each node


def lowers(kind: type) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        RULES[kind] = rule
        return rule

    return register


class Scope(Struct, frozen=True, eq=False):
    """The names that binders have given values."""

    values: dict[Name, Value] = field(default_factory=dict)
    plain: bool = True  # they are all bound to fresh variables
    complex: bool = False  # a real name may hold a complex value
    chancy: bool = False  # a name that is not random may hold a random value
    cuts: dict[Name, Scope] = field(default_factory=dict)  # the names that a derivative moves, and its scope

    def ranging(self, name: Name, value: Poly) -> Scope:
        return replace(self, values=self.values | {name: lambda *_: value})

    def holding(self, name: Name, entries: Entries, complex: bool = False, chancy: bool = False) -> Scope:
        values = self.values | {name: lambda _, __, i, j: entries(i, j)}
        return Scope(values, False, self.complex or complex, self.chancy or chancy, self.cuts)


class Condition(Struct, frozen=True):
    poly: Poly
    sign: Sign
    certain: bool  # it follows from the term's being defined; otherwise it is merely enough
    ranged: bool = False  # it keeps an index in range
    indebted: bool = False  # its form is right only if what is owed holds


class Instance(Struct, frozen=True):
    """What a lemma says of some terms. It is true wherever it is defined."""

    lemma: str
    claim: Claim
    scope: Scope


class Split(Stuck):
    """An index must first be cut into pieces, each with its variables and its value."""

    def __init__(self, variable: Symbol, *pieces: tuple[list[Symbol], Poly]) -> None:
        self.variable, self.pieces = variable, pieces


class Lowering:
    def __init__(self, context: Context, narrowed: dict[Name, Interval], allowed: frozenset[str], total: bool) -> None:
        self.top, self.allowed, self.total = Scope(), allowed, total
        self.context, self.symbols = context, Symbols(context, narrowed, self.scalar)
        self.memo: dict[tuple[Term, Scope, Poly, Poly], tuple[Poly, bool]] = {}  # and whether it is indebted
        self.guard: Poly | None = None  # inside a part that may not be evaluated: an indicator that is 1 if it is
        self.universal: set[Symbol] = set()  # the variables that have been taken through all their values
        self.conditions: list[Condition] = []
        self.owed: Owed = []
        self.reused = 0  # how often an indebted form was taken from the memo
        self.earlier = 0  # the count of debts when the node at hand was begun
        self.powers: list[Poly] = []  # those that the terms themselves hold, which are therefore defined
        self.unsure: set[str] = set()  # the heads that may be undefined in a defined form, as in n xⁿ⁻¹ at n = x = 0
        self.lemmas: dict[str, None] = {}
        self.unevaluated = False  # a lemma that is not allowed might have helped
        self.squares: dict[Poly, None] = {}  # forms that are never negative
        self.definite: dict[Poly, int] = {}  # arrays: 2 if positive-definite, 1 if semidefinite
        self.indebted_arrays: set[Poly] = set()  # those that are definite only if what is owed holds
        self.instances: list[Instance] = []
        self.cited: set[Hypothesis] = set()  # those that a form rests on, beyond what its symbols have built in
        self.optimising = False  # inside a problem, whose variables range over all values at which it is defined
        self.optimisers: dict[tuple[terms.Optimiser, tuple[Name, ...]], Symbol] = {}  # by the indices that are bound
        self.chosen: dict[Poly, tuple[terms.Optimiser, Symbol, Scope, list[Poly]]] = {}  # the uses that have a value
        self.points: list[Poly] = []  # the values that variables were given, as hints for search
        self.pairings: list[tuple[Sequence[Symbol] | None, Poly, Poly]] = []  # inner products, as hints for search

    def entry(self, term: Term, scope: Scope, row: Poly, column: Poly) -> Poly:
        if term.is_scalar:
            key = (term, scope, ONE, ONE)
        else:
            rows, columns = term.shape
            key = (term, scope, ONE if rows == terms.ONE else row, ONE if columns == terms.ONE else column)
        if (found := self.memo.get(key)) is not None:
            self.reused += found[1]
            return found[0]
        spend(2)
        outer, self.earlier = self.earlier, self._debts()
        try:
            poly = RULES[type(term)](self, *key)
            self.memo[key] = poly, self.indebted
        finally:
            self.earlier = outer
        return poly

    def _debts(self) -> int:
        return len(self.owed) + self.reused + (len(self.conditions) if self.total else 0)

    @property
    def indebted(self) -> bool:
        """Whether the parts of the node at hand left something to be proved. What they yield must not help to."""
        return self._debts() != self.earlier

    def scalar(self, term: Term, scope: Scope | None = None) -> Poly:
        return self.entry(term, scope or self.top, ONE, ONE)

    def entries(self, term: Term, scope: Scope) -> Entries:
        return lambda row, column: self.entry(term, scope, row, column)

    def shape(self, term: Term, scope: Scope) -> tuple[Poly, Poly]:
        return self.scalar(term.shape[0], scope), self.scalar(term.shape[1], scope)

    def array(self, term: Term, scope: Scope) -> Poly:
        return array(*self.shape(term, scope), self.entries(term, scope))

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
            self.conditions.append(Condition(poly, sign, certain and self.guard is None, ranged, self.indebted))

    def doubt(self, poly: Poly) -> None:
        """Note that no relation says when this form has a value."""
        self.require(atom("unknown", poly), "!=", certain=False)

    def require_within(self, value: Poly, lower: Poly, upper: Poly) -> None:
        if not value.symbol or value.symbol.span != (lower, upper):
            for end, slack in ((lower, value - lower), (upper, upper - value)):
                if not infinite(end):
                    self.require(slack, ">=", ranged=True)

    def perhaps(self, guard: Poly, lower: Callable[[], Poly], variable: Symbol | None = None) -> Poly:
        """Lower a part that may not be evaluated. Its form must be defined anyway, except through `variable`."""
        with self.guarded(guard):
            poly = lower()
        self.owed += [risk for risk in risks(poly) if variable not in risk[0].free and not evident(*risk)]
        return poly

    @contextmanager
    def guarded(self, guard: Poly) -> Iterator[None]:
        outer, memo = self.guard, self.memo
        self.guard, self.memo = guard if outer is None else guard * outer, {}
        try:
            yield
        finally:
            self.guard, self.memo = outer, memo

    @contextmanager
    def apart(self, variables: Sequence[Symbol]) -> Iterator[list[Condition]]:
        """Keep what is noted of some bound variables out of the facts. It gives the conditions on them, afterwards.

        A condition on 0, which names nothing, may be about them too.
        """
        own, count, owed = list[Condition](), len(self.conditions), len(self.owed)
        optimising, unsure, self.optimising, self.unsure = self.optimising, self.unsure, True, set()
        try:
            yield own
        finally:
            inner, self.optimising, self.unsure = self.unsure, optimising, self.unsure | unsure
            noted = self.conditions[count:]
            own += (each for each in noted if not each.poly or not each.poly.free.isdisjoint(variables))
            self.conditions[count:] = [each for each in noted if each not in own]
            self.powers = [each for each in self.powers if each.free.isdisjoint(variables)]
            self.squares = {each: None for each in self.squares if each.free.isdisjoint(variables)}
            self.definite = {each: level for each, level in self.definite.items() if each.free.isdisjoint(variables)}
        if inner or any(not poly.free.isdisjoint(variables) for poly, _ in self.owed[owed:]):
            raise Stuck("a form that may be right for only some values of a bound variable")

    def refuse_optimisers_of(self, names: Iterable[Name]) -> None:
        """An optimiser's symbol does not show what it depends on, so those names cannot be moved as symbols."""
        if any(name in term.free for name in names for term, _ in self.optimisers):
            raise Stuck("an optimiser moves with its problem")

    def taken_apart(self, poly: Poly, head: str, by: Symbol | None = None) -> None:
        """Note that y log x may be undefined where log xʸ is not, and so may y xʸ⁻¹ and xʸ log x in a derivative."""
        for base, exponent in (item.args for item in poly.walk() if item.head == "pow"):
            if not evident(base, "!="):
                self.unsure.update([head] * (not evident(exponent, "!=")), ["log"] * (by in exponent.free))

    def square(self, poly: Poly, *roots: Poly) -> Poly:
        """Note that a sum of squares is not negative, if no condition went into its form."""
        doubts = (risk for each in (poly, *roots) for risk in risks(each) if not evident(*risk))
        assured = self.guard is None and not self.total  # a denominator is then known not to be zero
        if (
            len(poly.terms) > 1
            and not self.owed
            and all(assured and sign == "!=" and not is_random(base) for base, sign in doubts)
        ):
            self.squares[poly] = None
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

    def may_use(self, lemma: str) -> bool:
        self.unevaluated |= lemma not in self.allowed
        return lemma in self.allowed

    def use(self, lemma: str) -> None:
        if not self.may_use(lemma):
            raise Stuck(f"the lemma {lemma} is not allowed")
        self.lemmas[lemma] = None

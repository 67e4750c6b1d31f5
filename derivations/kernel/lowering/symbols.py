"""The symbol of each name, with what the hypotheses say of it built in. Trusted."""

import math
from collections.abc import Callable, Iterable
from functools import reduce

from msgspec.structs import replace

from derivations.kernel.forms.intervals import POSITIVE, REALS, End, Interval
from derivations.kernel.forms.poly import Poly, Stuck, Symbol
from derivations.terms import (
    LAWS,
    ONE,
    And,
    Claim,
    Context,
    Det,
    Distributed,
    Entry,
    ForAll,
    Identity,
    Independent,
    IndependentGiven,
    Mul,
    Name,
    Neg,
    Node,
    Number,
    Reduce,
    Term,
    Trait,
    Use,
)
from derivations.terms.build import Function, equal, index, relate, variable
from derivations.terms.laws import is_joint

ADJECTIVE_BOUNDS = {"positive": POSITIVE, "simplex": Interval(0, 1, True), "joint": Interval(0, 1, True)}
SYMMETRIC = {"symmetric", "positive-definite", "positive-semidefinite"}
INVERTIBLE = {"invertible", "orthogonal", "positive-definite"}


class Symbols:
    def __init__(self, context: Context, narrowed: dict[Name, Interval], scalar: Callable[[Term], Poly]) -> None:
        self.narrowed, self.scalar = narrowed, scalar
        self.made: dict[Name, Symbol] = {}
        self.distances: dict[Name, Symbol] = {}  # from each convex set that is used
        self.adjectives: dict[Name, set[str]] = {}
        self.laws: dict[Name, Distributed] = {}
        self.screenings: list[IndependentGiven] = []
        self.groups: list[tuple[Name, ...]] = []
        for hypothesis in context:
            match hypothesis.claim:
                case Trait(name, adjective):
                    self.adjectives.setdefault(name, set()).add(adjective)
                case Independent(names):
                    self.groups.append(names)
                case IndependentGiven() as statement:
                    self.screenings.append(statement)
                case Distributed(name) as law:
                    if name.inputs:
                        raise Stuck("a function with a law")
                    self.laws[name] = law
        self.groups.append(tuple(name for name, law in self.laws.items() if not law.parents))

    def has(self, name: Name, *adjectives: str) -> bool:
        return not self.adjectives.get(name, set()).isdisjoint(adjectives)

    def __getitem__(self, name: Name) -> Symbol:
        if name not in self.made:
            self.made[name] = self._declared(name)
        return self.made[name]

    def distance(self, region: Name) -> Symbol:
        """The function that gives a point's distance from a convex set. The set's own symbol is its projection."""
        if region.ranges or region.random or region.field != "real":
            raise Stuck("a set that is not one fixed set of real values")
        if region not in self.distances:
            self.made[region] = replace(bare(region, self.scalar), kinked=True)
            self.distances[region] = Symbol(f"distance from {region.latex}", arity=1, kinked=True)
        return self.distances[region]

    def ancestry(self, names: Iterable[Name]) -> list[Name]:
        """The names and all that their laws depend on, parents first."""
        found: dict[Name, None] = {}
        for name in names:
            parents = self.laws[name].parents if name in self.laws and name not in found else ()
            found |= dict.fromkeys([*self.ancestry(each for each in parents if each is not name), name])
        return list(found)

    def _declared(self, name: Name) -> Symbol:
        symbol, law = bare(name, self.scalar), self.laws.get(name)
        limits = [ADJECTIVE_BOUNDS.get(adjective, REALS) for adjective in self.adjectives.get(name, ())]
        if self.has(name, "positive-definite") and (self.has(name, "diagonal") or name.shape == (ONE, ONE)):
            limits.append(POSITIVE)
        bounds = reduce(Interval.meet, [*limits, self.narrowed.get(name, REALS)], REALS)
        first = tuple(self.scalar(lower) for lower, _ in name.ranges) if self.has(name, "iid") else None
        screenings = list(enumerate(self.screenings))
        symbol = replace(
            symbol,
            bounds=bounds.integers() if symbol.integer else bounds,
            symmetric=self.has(name, *SYMMETRIC) and name.shape[0] == name.shape[1] != ONE,
            apart=frozenset(number for number, group in enumerate(self.groups) if name in group),
            screened=frozenset(number for number, each in screenings if name in each.names),
            screens=frozenset((number, len(each.given)) for number, each in screenings if name in each.given),
            members=len(first or ()),
            first=first,
        )
        if law is None:
            return symbol
        if self.has(name, *SYMMETRIC, "diagonal") and not is_joint(law.law, law.parameters):
            raise Stuck("a structured array with a law")
        symbol, ends = self.drawn(symbol, law, alone=not law.parents), LAWS[law.law].support(*law.parameters)
        counted = symbol.integer and not symbol.rank and ends[1].free and not any(each.random for each in ends[1].free)
        return replace(symbol, span=(self.scalar(ends[0]), self.scalar(ends[1]))) if counted else symbol

    def drawn(self, symbol: Symbol, law: Distributed, *, alone: bool) -> Symbol:
        """The symbol with its law's support. If it is `alone`, or its parents are held, its members are independent."""
        discrete, name = LAWS[law.law].discrete, law.name
        lower, upper = map(_number, LAWS[law.law].support(*law.parameters), (-math.inf, math.inf))
        bounds = symbol.bounds.meet(Interval(lower, upper, not discrete, not discrete and law.law != "dirichlet"))
        first = [self.scalar(start) for start, _ in name.ranges]
        if all(parameter.is_scalar for parameter in law.parameters) and not is_joint(law.law, law.parameters):
            first += [self.scalar(ONE)] * (symbol.rank - len(first))
        alike = all(parameter.free.keys().isdisjoint(law.indices) for parameter in law.parameters)
        return replace(
            symbol,
            bounds=bounds.integers() if discrete else bounds,
            integer=symbol.integer or discrete,
            symmetric=symbol.symmetric or (law.law == "wishart" and symbol.rank > len(name.ranges)),
            members=len(first) * alone,
            first=tuple(first) if alone and alike else None,
        )


def _number(end: Term, otherwise: float) -> End:
    sign, end = (-1, end.operand) if isinstance(end, Neg) else (1, end)
    return sign * end.value if isinstance(end, Number) else otherwise


def mentioned(node: Node) -> set[Name]:
    """The names that a term or a claim uses, defined ones included."""
    names = {name for child in node.children for name in mentioned(child)}
    if isinstance(node, Use):
        names |= {node.name} | (
            set() if node.name.body is None else mentioned(node.name.body) - set(node.name.parameters)
        )
    return names


def bare(name: Name, scalar: Callable[[Term], Poly]) -> Symbol:
    """A fresh symbol with only what the name itself says."""
    rank = len(name.ranges) + sum(size != ONE for size in name.shape)
    integer, real = name.field == "integer", name.field != "complex"
    symbol = Symbol(name.latex, rank, len(name.inputs), integer=integer, real=real, random=name.random)
    if name.within and not rank:
        return replace(symbol, span=(scalar(name.within[0]), scalar(name.within[1])))
    return symbol


def meaning(trait: Trait) -> Claim | None:
    """The relations that an adjective stands for, beyond what its symbol has built in."""
    name = trait.name
    members = [index("m", *span) for span in name.ranges]
    arguments = [variable("t", *shape) for shape in name.inputs]
    value = Function(name).member(*members)(*arguments)
    (rows, columns), (i, j) = name.shape, (index("i", 1, size) for size in name.shape)
    entries: Term = Reduce("sum", i.name, ONE, rows, Reduce("sum", j.name, ONE, columns, Entry(value, i, j)))
    claim: Claim
    match trait.adjective:
        case "simplex":
            claim = equal(entries, 1)
        case "joint":
            for member, span in reversed(list(zip(members, name.ranges, strict=True))):
                entries = Reduce("sum", member.name, *span, entries)
            claim, members = equal(entries, 1), []
        case "orthogonal" if rows == columns:
            products = (equal(product, Identity(rows)) for product in (value.T @ value, value @ value.T))
            claim = And((*products, equal(Det(value) ** 2, 1)))
        case "invertible" if rows == columns:
            claim = relate(Det(value), "!=", 0)
        case "positive-definite":
            claim = And((Det(value) > 0, ForAll((i.name,), Entry(value, i, i) > 0)))
        case "full-column-rank" | "full-row-rank":
            claim = Det(value.T @ value if "column" in trait.adjective else value @ value.T) > 0
        case _:
            return None
    return ForAll(tuple(use.name for use in (*members, *arguments)), claim)


def matrix_factors(matrix: Term) -> list[Term]:
    """The factors of a product, in order. A scalar factor is left whole."""
    if isinstance(matrix, Mul) and not matrix.is_scalar:
        return [*matrix_factors(matrix.left), *matrix_factors(matrix.right)]
    return [matrix]

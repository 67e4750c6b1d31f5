"""From a claim to its proof. Trusted: it states the goals, and accepts only facts that match them and rest on what was given."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import TypeAlias

from derivations import terms as t
from derivations.kernel import matrices, nodes  # noqa: F401  (nodes fills the table of rules)
from derivations.kernel.binding import entry, substitute
from derivations.kernel.expansions import Owed, bounded_by, near
from derivations.kernel.factors import factored
from derivations.kernel.facts import Fact, Source, check, real
from derivations.kernel.intervals import NONZERO, POSITIVE, REALS, Interval
from derivations.kernel.lemmas import LEMMAS
from derivations.kernel.lower import Lowering, Scope
from derivations.kernel.poly import (
    INFINITY,
    ONE,
    ZERO,
    Atom,
    Poly,
    Stuck,
    Symbol,
    limits,
    product,
    reduced,
    total,
    workspace,
)
from derivations.kernel.scalars import conjugate
from derivations.kernel.signs import Sign, bounds, evident, infinite, risks
from derivations.kernel.sums import summation
from derivations.kernel.symbols import bare, meaning


@dataclass(frozen=True)
class Given:
    """What search has to work with."""

    facts: tuple[Fact, ...]
    definite: Sequence[Poly]  # positive-semidefinite arrays
    pairings: Sequence[tuple[Sequence[Symbol] | None, Poly, Poly]]
    universal: frozenset[Symbol]
    hasty: bool  # another attempt follows, so search should be brief


DETERMINANT_LEMMA = t.Hypothesis("determinant-lemma", t.And(()))
Solver: TypeAlias = Callable[[Poly, Sign, Given], Fact | None]


@dataclass(frozen=True)
class Proof:
    hypotheses: tuple[t.Hypothesis, ...] = ()
    lemmas: tuple[str, ...] = ()
    goals: tuple[tuple[Poly, Sign, Poly], ...] = field(default=(), repr=False)  # the sides in normal form

    def __add__(self, other: Proof) -> Proof:
        hypotheses, lemmas = (
            dict.fromkeys(self.hypotheses + other.hypotheses),
            dict.fromkeys(self.lemmas + other.lemmas),
        )
        return Proof(tuple(hypotheses), tuple(lemmas), self.goals + other.goals)

    @property
    def working(self) -> list[str]:
        from derivations.kernel.working import working

        return working(self.goals)


@dataclass(frozen=True)
class Prover:
    solve: Solver
    allowed: frozenset[str] = frozenset(LEMMAS)
    total: bool = False  # also show that the claim's terms are defined

    def prove(self, claim: t.Claim, context: t.Context) -> Proof | None:
        match claim:
            case t.And(claims):
                return self._all([(each, context) for each in claims])
            case t.Iff(left, right):
                return self._all([(t.Implies(left, right), context), (t.Implies(right, left), context)])
            case t.Implies(premise, conclusion):
                proof = self.prove(conclusion, (*context, t.Hypothesis("", premise)))
                return proof and replace(proof, hypotheses=tuple(each for each in proof.hypotheses if each in context))
            case t.ForAll(variables, inner):
                if all(hypothesis.claim.free.keys().isdisjoint(variables) for hypothesis in context):
                    return self.prove(inner, context)
                return self.prove(
                    inner, tuple(each for each in context if each.claim.free.keys().isdisjoint(variables))
                )
            case t.Trait() | t.Independent() | t.Distributed():
                return next((Proof((each,)) for each in context if each.claim == claim), None)
        return self._leaf(claim, context) or self._by_alternatives(claim, context)

    def _all(self, goals: Sequence[tuple[t.Claim, t.Context]]) -> Proof | None:
        proof = Proof()
        for goal in goals:
            if (part := self.prove(*goal)) is None:
                return None
            proof += part
        return proof

    def _by_alternatives(self, claim: t.Claim, context: t.Context) -> Proof | None:
        for hypothesis in context:
            if isinstance(hypothesis.claim, t.Or):
                rest = tuple(each for each in context if each is not hypothesis)
                proof = self._all(
                    [(claim, (*rest, replace(hypothesis, claim=case))) for case in hypothesis.claim.claims]
                )
                return proof and replace(
                    proof, hypotheses=(*(each for each in proof.hypotheses if each in rest), hypothesis)
                )
        if isinstance(claim, t.Relation) and claim.sign == "=":
            for side, other in ((claim.left, claim.right), (claim.right, claim.left)):
                if (
                    isinstance(side, t.Pow)
                    and side.exponent in (-t.ONE, t.term(-1))
                    and side.is_square
                    and not side.is_scalar
                ):
                    return self.prove(t.Relation(side.base * other, "=", t.Identity(side.shape[0])), context)
        if isinstance(claim, t.Or) and not self.total:
            return next(filter(None, (self.prove(each, context) for each in claim.claims)), None)
        return None

    def _leaf(self, claim: t.Claim, context: t.Context) -> Proof | None:
        """Try without lemmas, then with them."""
        narrowed = _declared_bounds(context)
        for allowed in dict.fromkeys([frozenset[str](), self.allowed]):
            low = Lowering(context, narrowed, allowed, self.total)
            try:
                sequent = Sequent(low, claim, context)
                if more := sequent.narrowings():
                    narrowed = narrowed | more
                    low = Lowering(context, narrowed, allowed, self.total)
                    sequent = Sequent(low, claim, context)
                hasty = low.unevaluated and allowed != self.allowed
                if proof := sequent.close(self.solve, hasty):
                    return proof
            except Stuck:
                pass
            if not low.unevaluated:
                break
        return None


def _interval(slope: Poly, rest: Poly, sign: Sign) -> Interval:
    """Where x lies if slope x + rest has the sign."""
    if slope.number is None or not slope or not rest.real:
        return REALS
    if sign == "!=":
        return REALS if rest else NONZERO
    edge = bounds(rest * (-1 / Fraction(slope.number)))
    if sign == "=":
        return REALS
    if slope.number > 0:
        return Interval(edge.low, math.inf, sign == ">" or edge.low_open)
    return Interval(-math.inf, edge.high, False, sign == ">" or edge.high_open)


def _declared_bounds(context: t.Context) -> dict[t.Name, Interval]:
    """The bounds that hypotheses plainly put on names. Reading them here saves lowering everything twice."""
    found: dict[t.Name, Interval] = {}
    claims = [hypothesis.claim for hypothesis in context]
    for claim in claims:
        match claim:
            case t.And(parts):
                claims += parts
            case t.Relation(t.Use(name, (), ()), sign, t.Number(value)) | t.Relation(
                t.Number(value), sign, t.Use(name, (), ())
            ):
                if name.body is None and name.field != "complex":
                    slope = ONE if ("<" in sign) != isinstance(claim.left, t.Use) else -ONE
                    interval = _interval(slope, slope * -value, sign.replace("<", ">"))  # type: ignore[arg-type]
                    found[name] = found.get(name, REALS).meet(interval)
    return found


class Sequent:
    """One claim and its hypotheses, in normal form."""

    def __init__(self, low: Lowering, claim: t.Claim, context: t.Context) -> None:
        self.low, self.context, self.claim = low, context, claim
        self.sources: list[Source] = []
        self.facts: list[Fact] = []
        self.sides: list[tuple[Poly, Sign, Poly]] = []
        self.goals = list(self._goals(claim))
        conditions, low.conditions = low.conditions, []
        self.owed = low.owed + [(each.poly, each.sign) for each in conditions if low.total]
        if not low.total:
            self._give([(each.poly, each.sign) for each in conditions if each.certain], None, pointwise=True)
        self.supposed = False

    def suppose(self) -> None:
        """Lower the hypotheses. One that cannot be lowered is left out."""
        low, self.supposed = self.low, True
        for hypothesis in self.context:
            low.memo, low.owed, low.conditions = {}, [], []
            count = len(self.facts)
            try:
                self._suppose(hypothesis.claim, hypothesis, low.top, (), ())
            except Stuck:
                del self.facts[count:]
        for update, scope in low.updates[:4]:
            with suppress(Stuck), low.guarded(ONE):
                low.owed, low.conditions = [], []
                relations = self._relation(update, scope)
                needed = (*low.owed, *((each.poly, each.sign) for each in low.conditions))
                self._give(relations, DETERMINANT_LEMMA, (), needed)
        low.conditions = []
        squares = [(poly, ">=") for poly, certain in low.squares.items() if certain and len(poly.terms) > 1]
        self._give(squares, None)  # type: ignore[arg-type]
        self._give([(matrices.determinant(value), ">") for value, level in low.definite.items() if level == 2], None)

    def _give(
        self,
        relations: Owed,
        hypothesis: t.Hypothesis | None,
        variables: tuple[Symbol, ...] = (),
        premises: tuple[tuple[Poly, Sign], ...] = (),
        pointwise: bool = False,
    ) -> None:
        for poly, sign in relations:
            own = sorted((poly.free & self.low.universal).difference(variables), key=lambda symbol: symbol.key)
            free = poly.free.union(*(premise.free for premise, _ in premises)).difference(variables, own)
            source = Source(free, hypothesis, pointwise and any(item.random for item in poly.atoms))
            self.sources.append(source)
            self.facts.append(Fact(poly, sign, frozenset([source]), (*variables, *own), premises))

    def _suppose(
        self,
        claim: t.Claim,
        hypothesis: t.Hypothesis,
        scope: Scope,
        variables: tuple[Symbol, ...],
        premises: tuple[tuple[Poly, Sign], ...],
    ) -> None:
        low = self.low
        match claim:
            case t.And(claims):
                for each in claims:
                    self._suppose(each, hypothesis, scope, variables, premises)
            case t.Trait(name, adjective):
                if "definite" in adjective and not name.ranges and not name.inputs and name.shape != t.SCALAR:
                    low.definite[matrices.array(*low.shape(t.Use(name), scope), low.entries(t.Use(name), scope))] = 1
                if (meant := meaning(claim)) is not None:
                    self._suppose(meant, hypothesis, scope, variables, premises)
            case t.ForAll(names, inner):
                for name in names:  # an array stands for itself, which is one instance
                    if name.shape == t.SCALAR and not name.ranges and not name.inputs and not name.random:
                        symbol = bare(name, lambda term, scope=scope: low.scalar(term, scope))  # type: ignore[misc]
                        scope, variables = scope.ranging(name, symbol.poly), (*variables, symbol)
                self._suppose(inner, hypothesis, scope, variables, premises)
            case t.Implies(premise, conclusion):
                with low.guarded(ONE):
                    needed = [
                        goal for each in getattr(premise, "claims", [premise]) for goal in self._relation(each, scope)
                    ]
                    check(
                        not isinstance(premise, t.Or) and all(poly.free.isdisjoint(low.universal) for poly, _ in needed)
                    )
                    defined = [(each.poly, each.sign) for each in low.conditions]
                    self._suppose(conclusion, hypothesis, scope, variables, (*premises, *defined, *needed))
            case t.Relation() | t.Or():
                low.conditions = []
                relations = self._relation(claim, scope)
                in_range = [(each.poly, each.sign) for each in low.conditions if each.ranged and variables]
                relations += [
                    (each.poly, each.sign)
                    for each in low.conditions
                    if each.certain and not (each.ranged and variables)
                ]
                owed = [each for each in low.owed if not evident(*each)]
                self._give(relations, hypothesis, variables, (*premises, *in_range, *owed))

    def _relation(self, claim: t.Claim, scope: Scope) -> Owed:
        """What a relation says, entry by entry."""
        low = self.low
        if isinstance(claim, t.Or):
            with low.guarded(ONE):
                parts = [self._relation(each, scope) for each in claim.claims]
            check(
                all(
                    len(part) == 1 and part[0][1] == "=" and part[0][0].free.isdisjoint(low.universal) for part in parts
                )
            )
            low.owed += [risk for part in parts for risk in risks(part[0][0])]
            return [(product([part[0][0] for part in parts]), "=")]
        check(isinstance(claim, t.Relation))
        assert isinstance(claim, t.Relation)
        left, right = (claim.right, claim.left) if "<" in claim.sign else (claim.left, claim.right)
        sign: Sign = claim.sign.replace("<", ">")  # type: ignore[assignment]
        pieces = low.everywhere(left, scope, lambda i, j: (low.entry(left, scope, i, j), low.entry(right, scope, i, j)))
        if claim is self.claim:
            self.sides += [(a, sign, b) for _, (a, b) in pieces]
        gaps = [(variables, a - b) for variables, (a, b) in pieces]
        check(not any(infinite(side) for _, pair in pieces for side in pair))
        check(">" not in sign or all(real(gap) for _, gap in gaps))
        if sign == "!=" and not left.is_scalar:
            return [(total([summation(variables, gap * conjugate(gap)) for variables, gap in gaps]), ">")]
        return [(gap, sign) for _, gap in gaps]

    def _goals(self, claim: t.Claim) -> Owed:
        low = self.low
        match claim:
            case t.Relation() | t.Or():
                return self._relation(claim, low.top)
            case t.UpTo():
                return self._constant_between(claim)
            case t.BigO(left, right, order, name) if low.may_use("taylor"):
                check(not any(name in each.claim.free and _equates(each.claim) for each in self.context))
                large = name.field == "integer"
                one_sided = large or evident(low.symbols[name].poly, ">=")
                variable = Symbol(name.latex, bounds=POSITIVE if one_sided else REALS, integer=large)
                scope = low.top.ranging(name, variable.poly)
                with low.guarded(ONE):
                    gaps = low.everywhere(left, scope, lambda i, j: low.entry(left - right, scope, i, j))
                    scale = low.scalar(order, scope)
                low.lemmas["taylor"] = None
                goals: Owed = []
                for variables, gap in gaps:
                    check(all(variable not in end.free for end in limits(variables)))
                    marker = Symbol("c")
                    both, small = near(
                        gap + marker.poly * scale, variable, INFINITY if large else ZERO, "+" * one_sided
                    )
                    order_near, gap_near = both.linear_in(marker) or (ZERO, ZERO)
                    goals += bounded_by(gap_near, order_near, small) if gap_near else []
                return goals
        raise Stuck("no rule for this kind of claim")

    def _constant_between(self, claim: t.UpTo) -> Owed:
        """The sides compared with themselves at a second value of what varies."""
        low = self.low
        varied = [low.symbols[name] for name in claim.vary]
        check(varied and all(name.body is None for name in claim.vary))
        check(not any(name in law.free for name in claim.vary for law in low.symbols.laws.values()))
        pieces = low.everywhere(
            claim.left,
            low.top,
            lambda i, j: (low.entry(claim.left, low.top, i, j), low.entry(claim.right, low.top, i, j)),
        )
        copies = {symbol: replace(symbol, key=workspace.next_key()) for symbol in varied}
        values = {old: (lambda *args, new=new: entry(new, *args)) for old, new in copies.items()}
        check(
            all(end.free.isdisjoint(varied) for end in limits(low.symbols.made.values()))
            and not any(s.random for s in varied)
        )
        if claim.kind == "summand":
            return [(left - right - substitute(left - right, values), "=") for _, (left, right) in pieces]
        left, right = pieces[0][1]
        (top, above), (bottom, below) = factored(left), factored(right)
        ratio = reduced({item: above.get(item, 0) - below.get(item, 0) for item in above | below}, top / bottom)
        if ratio.free.isdisjoint([*varied, *low.universal]):
            return [*risks(ratio), (ratio, "!="), *((left - right * ratio, "=") for _, (left, right) in pieces)]
        check(claim.left.is_scalar)
        return [(left, "!="), (right, "!="), (left * substitute(right, values) - right * substitute(left, values), "=")]

    def narrowings(self) -> dict[t.Name, Interval]:
        """New bounds on all the entries of a name, if the goals have kinks or powers that those may settle."""
        if all(evident(*goal) for goal in self.goals + self.owed):
            return {}
        self.suppose()
        names = {symbol: name for name, symbol in self.low.symbols.made.items()}
        found: dict[t.Name, Interval] = {}
        for fact in self.facts:
            for item in (
                fact.poly.atoms if not fact.premises and not any(source.pointwise for source in fact.sources) else ()
            ):
                if (
                    isinstance(item.data, Symbol)
                    and (name := names.get(item.data))
                    and item.real
                    and self._covers(item, name, fact)
                ):
                    slope = fact.poly.terms.get(((item, 1),), 0)
                    rest = fact.poly - item.poly * slope
                    if rest.free.isdisjoint([item.data, *fact.variables]):
                        known = found.get(name, item.data.bounds)
                        if (met := known.meet(_interval(ONE * slope, rest, fact.sign))) != known:
                            found[name] = met
        return found

    def _covers(self, item: Atom, name: t.Name, fact: Fact) -> bool:
        """Whether the fact's variables are just the atom's indices, each over its whole range."""
        spans = [*name.ranges, *((t.ONE, size) for size in name.shape if size != t.ONE)]
        wanted = [(self.low.scalar(lower), self.low.scalar(upper)) for lower, upper in spans] + [None] * len(
            name.inputs
        )
        variables = [arg.symbol for arg in item.args]
        distinct = len(set(variables)) == len(variables) == len(wanted) and set(variables) == set(fact.variables)
        return distinct and all(
            v and v.span == span and v.integer == bool(span) for v, span in zip(variables, wanted, strict=True)
        )

    def close(self, solve: Solver, hasty: bool) -> Proof | None:
        """The proof, if the solver shows every goal. A `hasty` attempt accepts only what needs little search."""
        low = self.low
        used: set[Source] = set()
        for poly, sign in dict.fromkeys(self.owed + self.goals):
            if evident(poly, sign):
                continue
            if not self.supposed:
                self.suppose()
            given = Given(
                tuple(self.facts),
                list(low.definite),
                low.pairings,
                frozenset(low.universal),
                hasty,
            )
            fact = solve(poly, sign, given)
            if fact is None or not fact.shows(poly, sign) or not fact.sources <= set(self.sources):
                return None
            used |= fact.sources
        cited = {source.hypothesis for source in used}
        names = self.claim.free.keys() | {name for each in cited if each for name in each.claim.free}
        hypotheses = [each for each in self.context if each in cited or _built_in(each.claim, names)]
        lemmas = [*low.lemmas, *[DETERMINANT_LEMMA.label] * (DETERMINANT_LEMMA in cited)]
        return Proof(tuple(hypotheses), tuple(lemmas), tuple(self.sides))


def _built_in(claim: t.Claim, names: set[t.Name]) -> bool:
    """Whether the hypothesis may have shaped the symbols of these names."""
    if isinstance(claim, t.Trait | t.Distributed):
        return claim.name in names
    if isinstance(claim, t.Independent):
        return len(names.intersection(claim.names)) > 1
    return not _equates(claim) and not names.isdisjoint(
        name for name in claim.free if not name.within or len(claim.free) == 1
    )


def _equates(claim: t.Claim) -> bool:
    if isinstance(claim, t.Relation):
        return claim.sign == "="
    return any(_equates(child) for child in claim.children if isinstance(child, t.Claim))

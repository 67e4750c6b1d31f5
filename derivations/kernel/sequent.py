"""A claim and its hypotheses in normal form. Trusted: it accepts only facts that rest on what was given."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from msgspec import Struct

from derivations import terms as t
from derivations.kernel._ledger import Fact, Origin, Premises, Source
from derivations.kernel.admission import check, have_values, reach
from derivations.kernel.analysis.expansions import Owed
from derivations.kernel.forms.factors import cleared
from derivations.kernel.forms.optima import quality
from derivations.kernel.forms.poly import (
    ONE,
    ZERO,
    Poly,
    Stuck,
    Symbol,
    is_random,
)
from derivations.kernel.forms.scalars import index
from derivations.kernel.forms.signs import Sign, evident
from derivations.kernel.givens import Givens
from derivations.kernel.goals import equates, goals_of, relations_of
from derivations.kernel.hints import summands
from derivations.kernel.lemmas import LEMMAS
from derivations.kernel.lowering.optima import at_all_points, optimality
from derivations.kernel.lowering.state import Instance, Lowering, Scope
from derivations.kernel.lowering.symbols import bare, meaning
from derivations.kernel.settlement import Given, Settlement, Solver
from derivations.kernel.spectra.instances import instances

CITED = {lemma: t.Hypothesis(lemma, t.And(())) for lemma in LEMMAS}  # what stands behind the instances of each
MAX_UPDATES, MAX_INSTANCES = 4, 80


class Proof(Struct, frozen=True):
    hypotheses: tuple[t.Hypothesis, ...] = ()
    lemmas: tuple[str, ...] = ()
    work: int = 0  # what it took to find and check

    def __add__(self, other: Proof) -> Proof:
        hypotheses, lemmas = (
            dict.fromkeys(self.hypotheses + other.hypotheses),
            dict.fromkeys(self.lemmas + other.lemmas),
        )
        return Proof(tuple(hypotheses), tuple(lemmas))


class Sequent:
    """One claim and its hypotheses, in normal form."""

    def __init__(self, low: Lowering, claim: t.Claim, context: t.Context, searching: bool) -> None:
        self.low, self.context, self.claim = low, context, claim
        self.givens = Givens(low.universal)
        goals = goals_of(low, claim, context)
        conditions, low.conditions = low.conditions, []
        owed = low.owed + [(each.poly, each.sign) for each in conditions if low.total]
        if not low.total:
            for each in (each for each in conditions if each.certain):
                self.givens.add([(each.poly, each.sign)], pointwise=True, indebted=each.indebted)
        self.owed, self.powers = set(owed), dict.fromkeys(low.powers)
        self.unsettled = [goal for goal in dict.fromkeys(owed + goals) if not _plain(*goal)]
        self.summands: list[tuple[Symbol, Poly]] = []
        if self.unsettled and searching:
            self._suppose_all()
            with suppress(Stuck):
                self.summands = summands(low, claim)

    def _suppose_all(self) -> None:
        """Lower the hypotheses. One that cannot be lowered is left out."""
        low = self.low
        of_claim, written = dict(low.definite), [(term, scope) for term, scope, _, _ in low.memo]
        for hypothesis in self.context:
            low.memo, low.owed, low.conditions = {}, [], []
            count, chosen = len(self.givens.facts), dict(low.chosen)
            try:
                self._suppose(hypothesis.claim, hypothesis, low.top, (), ())
            except Stuck:
                del self.givens.facts[count:]
            new = self.givens.facts[count:]
            if low.chosen != chosen and not (new and all(have_values(f.variables) and not f.premises for f in new)):
                low.chosen = chosen  # a hypothesis that may be vacuous does not show that its optimisers exist
        self._suppose_optimal()
        for update in low.instances[:MAX_UPDATES]:
            self._state([update], "hypothesis")
        self._state(islice(instances(low, self.claim, written), MAX_INSTANCES), "lemma")
        unpaid = low.indebted_arrays - of_claim.keys()  # nobody proves what a hypothesis owes
        low.conditions = []
        self.givens.add([(poly, ">=") for poly in low.squares])
        for value, level in low.definite.items():
            if value not in unpaid:
                self.givens.add_definite(value, level == 2, value in low.indebted_arrays)

    def _state(self, found: Iterable[Instance], origin: Origin) -> None:
        """Each instance becomes a fact whose premises are its own, and that its terms are defined."""
        low, known = self.low, set[object]()
        with low.guarded(ONE):
            for instance in found:
                if not low.may_use(instance.lemma):
                    if low.allowed:
                        continue
                    break
                low.owed, low.conditions = [], []
                with suppress(Stuck):
                    relations, premises = self._lowered(instance)
                    if (key := (*relations, premises)) not in known:
                        known.add(key)
                        self.givens.add(relations, CITED[instance.lemma], (), premises, origin=origin)
                if low.owed or low.conditions:  # a form from the memo would not bring them again
                    low.memo = {}

    def _lowered(self, instance: Instance) -> tuple[Owed, Premises]:
        low, claim, premises = self.low, instance.claim, list[tuple[Poly, Sign]]()
        if isinstance(claim, t.Implies):
            for part in claim.premise.claims if isinstance(claim.premise, t.And) else (claim.premise,):
                premises += relations_of(low, part, instance.scope)
            claim = claim.conclusion
        check(not any(map(_fails, premises)))
        relations = [each for each in relations_of(low, claim, instance.scope) if not evident(*each)]
        premises += [*low.owed, *((each.poly, each.sign) for each in low.conditions)]
        premises = [each for each in dict.fromkeys(premises) if not evident(*each)]
        check(not any(map(_fails, premises)))
        for poly, _ in relations:  # a premise about every entry must not pass for one about some entry
            check(all(each.free & low.universal <= reach(poly.free) for each, _ in premises))
        return relations, tuple(premises)

    def _suppose_at_all_points(
        self, claim: t.ForAll, hypothesis: t.Hypothesis, scope: Scope, variables: tuple[Symbol, ...]
    ) -> None:
        """For arrays, whose values search may choose."""
        low, arrays = self.low, tuple(name for name in claim.variables if name.shape != t.SCALAR)
        with suppress(Stuck):
            check(all(name.field == "real" and not name.ranges + name.inputs for name in arrays))
            low.conditions, low.owed, definite, chosen = [], [], dict(low.definite), dict(low.chosen)
            try:
                stated = at_all_points(low, arrays, claim.claim, scope)
            finally:
                low.definite, low.chosen = definite, chosen
            needed = (*low.owed, *((each.poly, each.sign) for each in low.conditions))
            self.givens.add([(stated, "!=")], hypothesis, variables, needed)
        low.conditions, low.owed = [], []

    def _suppose_optimal(self) -> None:
        """What the optimisers and the convex sets that were lowered are."""
        low, done = self.low, set[object]()
        while pending := [key for key in low.chosen if key not in done]:
            done.update(pending)
            for key in pending:
                low.memo, low.owed, low.conditions = {}, [], []
                with suppress(Stuck):
                    for indices, poly, sign in optimality(low, *low.chosen[key]):
                        self.givens.add([(poly, sign)], None, indices, tuple(low.owed))
        for region, distance in low.symbols.distances.items():
            stated = quality("projection", low.symbols[region], distance.poly), quality("convex", distance, ZERO)
            self.givens.add([(each, "!=") for each in stated])

    def _suppose(
        self,
        claim: t.Claim,
        hypothesis: t.Hypothesis,
        scope: Scope,
        variables: tuple[Symbol, ...],
        premises: Premises,
    ) -> None:
        low = self.low
        match claim:
            case t.And(claims):
                for each in claims:
                    self._suppose(each, hypothesis, scope, variables, premises)
            case t.Trait(name, adjective):
                if (
                    "definite" in adjective
                    and claim is hypothesis.claim
                    and not name.ranges
                    and not name.inputs
                    and name.shape != t.SCALAR
                ):
                    low.definite[low.array(t.Use(name), scope)] = 1 + (adjective == "positive-definite")
                if (meant := meaning(claim)) is not None:
                    self._suppose(meant, hypothesis, scope, variables, premises)
            case t.ForAll(names, inner):
                for name in names:  # an array stands for itself, which is one instance
                    if name.shape == t.SCALAR and not name.ranges and not name.inputs and not name.random:
                        symbol = bare(name, lambda term, scope=scope: low.scalar(term, scope))  # type: ignore[misc]
                        scope, variables = scope.ranging(name, symbol.poly), (*variables, symbol)
                if any(name.shape != t.SCALAR for name in names) and not premises:
                    self._suppose_at_all_points(claim, hypothesis, scope, variables)
                    chosen = dict(low.chosen)
                    try:
                        self._suppose(inner, hypothesis, scope, variables, premises)
                    except Stuck:  # that fact stays, even if this instance has no form
                        low.chosen = chosen
                else:
                    self._suppose(inner, hypothesis, scope, variables, premises)
            case t.Implies(premise, conclusion):
                with low.guarded(ONE):
                    needed = [
                        goal
                        for each in getattr(premise, "claims", [premise])
                        for goal in relations_of(low, each, scope)
                    ]
                    check(
                        not isinstance(premise, t.Or) and all(poly.free.isdisjoint(low.universal) for poly, _ in needed)
                    )
                    defined = [(each.poly, each.sign) for each in low.conditions]
                    self._suppose(conclusion, hypothesis, scope, variables, (*premises, *defined, *needed))
            case t.Classed(name, kind, constant, indices):
                members = [bare(each, low.scalar) for each in indices] or [
                    index(low.scalar(upper), low.scalar(lower)) for lower, upper in name.ranges
                ]
                check(len(members) == len(name.ranges))
                for bound, member in zip(indices, members, strict=False):
                    scope = scope.ranging(bound, member.poly)
                value, every = low.scalar(constant, scope), (*variables, *members)
                check(not low.owed and not is_random(value))
                stated = quality(kind, low.symbols[name], value, *(each.poly for each in members))
                self.givens.add([(stated, "!="), (value, ">=")], hypothesis, every, premises)
            case t.Relation() | t.Or() | t.Member():
                low.conditions, low.memo = [], {}
                relations = relations_of(low, claim, scope)
                in_range = [(each.poly, each.sign) for each in low.conditions if each.ranged and variables]
                relations += [
                    (each.poly, each.sign)
                    for each in low.conditions
                    if each.certain and not (each.ranged and variables)
                ]
                owed = [each for each in low.owed if not evident(*each)]
                self.givens.add(relations, hypothesis, variables, (*premises, *in_range, *owed))

    def close(self, solve: Solver | None, hasty: bool, cited: set[t.Hypothesis | None]) -> Proof | None:
        """The proof, if the solver shows every goal. A `hasty` attempt accepts only what needs little search."""
        low, used = self.low, set[Source]()
        for poly, sign in self.unsettled:
            if solve is None or (found := self._settlement(solve, poly, sign, hasty).sources(poly, sign)) is None:
                return None
            used |= found
        cited = cited | low.cited | {self.givens.hypotheses[source] for source in used}
        hypotheses: list[t.Hypothesis] = []
        while True:
            names = self.claim.free.keys() | {name for each in hypotheses for name in each.claim.free}
            known, hypotheses = (
                hypotheses,
                [each for each in self.context if each in cited or _built_in(each.claim, names)],
            )
            if hypotheses == known:
                break
        lemmas = [*low.lemmas, *(lemma for lemma, source in CITED.items() if source in cited)]
        return Proof(tuple(hypotheses), tuple(lemmas))

    def _settlement(self, solve: Solver, poly: Poly, sign: Sign, hasty: bool) -> Settlement:
        low, givens = self.low, self.givens
        pairings = tuple((None if over is None else tuple(over), left, right) for over, left, right in low.pairings)
        given = Given(
            tuple(givens.facts),
            tuple(givens.definite),
            pairings,
            frozenset(low.universal),
            hasty,
            tuple(low.points),
            tuple(self.summands),
        )
        if (poly, sign) in self.owed:  # a debt is not paid with what it bought
            given = given.only(lambda source: source not in givens.indebted)
        made = *low.symbols.made.values(), *low.symbols.distances.values(), *low.optimisers.values()
        return Settlement(solve, given, reach([*made, *poly.free]), self._defined(poly, given))

    def _defined(self, goal: Poly, given: Given) -> Iterator[Fact]:
        unsure = {"range", *self.low.unsure}
        yield from self.givens.of_claim(goal, unsure)
        for power in self.powers:
            yield from self.givens.of_claim(power, {"range"})
        for fact in given.facts:
            yield from self.givens.of_fact(fact, unsure)
        yield from (self.givens.of_definite(each) for each in given.definite if each.strictly)


def _fails(relation: tuple[Poly, Sign]) -> bool:
    return relation[0].number is not None and not evident(*relation)


def _plain(poly: Poly, sign: Sign) -> bool:
    """Whether a goal holds by intervals, or once its denominators are cleared."""
    return evident(poly, sign) or (sign in ("=", ">=") and not cleared(poly))


def _built_in(claim: t.Claim, names: set[t.Name]) -> bool:
    """Whether the hypothesis may have shaped the symbols of these names."""
    if isinstance(claim, t.Trait | t.Distributed):
        return claim.name in names
    if isinstance(claim, t.Classed | t.Member):
        return False
    if isinstance(claim, t.Independent | t.IndependentGiven):
        return len(names.intersection(claim.names)) > 1
    return not equates(claim) and not names.isdisjoint(
        name for name in claim.free if not name.within or len(claim.free) == 1
    )

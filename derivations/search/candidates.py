"""A goal as a non-negative combination of what the facts and the standard inequalities say near its monomials."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice

from msgspec.structs import replace

from derivations.kernel import axioms
from derivations.kernel import facts as rules
from derivations.kernel.facts import Fact
from derivations.kernel.forms.binding import opened
from derivations.kernel.forms.poly import ONE, Atom, Monomial, Poly, Stuck, is_random, reduced, single, total
from derivations.kernel.forms.signs import bounds
from derivations.search import convexity, squares, tails
from derivations.search.goals import Goal
from derivations.search.matching import MAX_MATCHES, Pattern, Site, kinds_of, occurrences, patterns
from derivations.search.simplex import balance
from derivations.search.squares import nonnegative

MAX_CANDIDATES = 50


def by_positive_combination(goal: Goal) -> Fact | None:
    """Each round looks further afield: the facts and tail bounds, then squares, then tangents."""
    candidates = Candidates(goal)
    candidates.add(tails.tail_bounds(goal) if goal.depth >= 0 else ())
    frontier = [
        *goal.span.explore(goal.poly, sites=len(goal.poly.terms) + 10).terms,
        *goal.poly.terms,
    ]
    tried = 0
    for effort in range(3 if goal.depth > 0 else goal.depth + 2):
        if effort == 1 and goal.depth > 0:
            candidates.learn(squares.of_written_products(goal))
            candidates.add(squares.mixed_forms(goal))
            candidates.learn(squares.of_spectra(goal))
            candidates.learn([fact for item in goal.poly.atoms for fact in axioms.above_parts(item)])
            candidates.learn(list(_at_own_indices(goal)))
            candidates.visited.clear()
        if effort == 2:
            candidates.add(convexity.tangents(goal))
        for monomial in frontier:
            if monomial not in candidates.visited and len(candidates.found) < MAX_CANDIDATES:
                candidates.visit(monomial, rich=goal.depth > 0 and effort == 1)
        if len(candidates.found) > tried and (fact := balanced(goal, list(candidates.found.values()))):
            return fact
        tried = len(candidates.found)
        if effort or goal.depth <= 0:
            frontier = [monomial for poly in candidates.found for monomial in poly.terms]
    return None


def _at_own_indices(goal: Goal) -> Iterator[Fact]:
    """That each maximum is at least its term at each index that the goal has."""
    indices = sorted((each for each in goal.poly.free if each.span), key=lambda each: each.key)
    for fact in (fact for item in goal.poly.atoms if item.head == "extreme" for fact in axioms.above_parts(item)):
        [variable] = fact.variables
        yield from (rules.instance(fact, {variable: each.poly}) for each in indices if each.span == variable.span)


def balanced(goal: Goal, facts: list[Fact]) -> Fact | None:
    polys = [-goal.poly, *(fact.poly for fact in facts)]
    for poly in polys:
        goal.span.explore(poly, sites=len(poly.terms))
    strict = {number for number, fact in enumerate(facts, 1) if fact.sign == ">"}
    columns = [goal.span.remainder(poly).terms for poly in polys]
    if (weights := balance(columns, strict | ({0} if goal.sign == ">=" else set()))) is None:
        return None
    parts = [(facts[n - 1], weight) for n, weight in weights.items() if n]
    parts.append((goal.span.zero_part(total([polys[n] * weight for n, weight in weights.items()])), Fraction(-1)))
    if own := weights.get(0):
        return rules.combine(*((fact, weight / own) for fact, weight in parts))
    return rules.absurd(rules.combine(*parts), goal.poly, goal.sign)


class Candidates:
    def __init__(self, goal: Goal) -> None:
        self.goal = goal
        self.patterns: list[tuple[Fact, Pattern]] = []
        self.found: dict[Poly, Fact] = {}
        self.visited: set[Monomial] = set()
        self.learn([rules.evidently(ONE, ">"), *(fact for fact in goal.facts if ">" in fact.sign)])

    def learn(self, facts: list[Fact]) -> None:
        self.patterns += patterns(facts)
        self.add(self.goal.discharged(fact) for fact in facts if not fact.variables)

    def add(self, facts: Iterable[Fact | None]) -> None:
        with suppress(Stuck):
            for fact in facts:
                if fact and (fact.sign == ">" or (fact.poly and fact.poly not in self.found)):
                    self.found[fact.poly] = fact

    def visit(self, monomial: Monomial, rich: bool) -> None:
        self.visited.add(monomial)
        goal, site = self.goal, Site.of(monomial)
        self.add(nonnegative(goal, single(monomial) * sign) for sign in (1, -1))
        if monomial and not single(monomial).real and all(item.head in ("exp", "i") for item, _ in monomial):
            self.add(axioms.square(single(monomial) * sign + 1) for sign in (1, -1))  # sines and cosines are bounded
        own = [fact for item, _ in (*site.factors, *monomial) for fact in self._about(item, rich)]
        kinds = kinds_of(site)
        for fact, pattern in self.patterns + patterns(own):
            if pattern.kinds <= kinds:
                self.add(islice(self._multiples(fact, pattern, site), MAX_MATCHES))
        if rich:
            self.add(squares.near(goal, site))

    def _multiples(self, fact: Fact, pattern: Pattern, site: Site) -> Iterable[Fact]:
        for values, cofactor, variables in occurrences(pattern, site):
            sign = nonnegative(self.goal, cofactor) or nonnegative(self.goal, -cofactor)
            if sign and (found := self.goal.discharged(rules.instance(fact, values))):
                yield rules.summed(rules.multiply(sign, found), variables)

    def _about(self, item: Atom, rich: bool) -> list[Fact]:
        """What is known of one atom."""
        ends = zip(bounds(item.poly)[:2], (1, -1), strict=True)
        gaps = [(item.poly - end) * sign for end, sign in ends if not isinstance(end, float) and end]
        if (symbol := item.poly.symbol) and symbol.span:
            gaps += [item.poly - symbol.span[0], symbol.span[1] - item.poly]
        facts = [fact for gap in gaps if (fact := rules.by_intervals(gap, ">") or rules.by_intervals(gap, ">="))]
        with suppress(Stuck):
            if item.head == "abs":
                facts += axioms.above(item)
            elif item.head == "pow" and all(signs := [self.goal.side_condition(each, ">=") for each in item.args]):
                facts += axioms.of_power(item, *filter(None, signs))
            elif rich and (item.head, item.data) in (("sum", None), ("mean", "all")):
                facts += self._inside(item)
        return facts

    def _inside(self, item: Atom) -> list[Fact]:
        """Bounds on a sum or a mean, from what holds under it."""
        variables, [body] = opened(item)
        over = variables if item.head == "sum" else None
        halved = [reduced({each: n // 2 for each, n in m}) for m in body.terms if all(n % 2 == 0 for _, n in m)]
        facts = [axioms.cauchy_schwarz(over, root, ONE)[0] for root in halved]
        if over is not None:
            return facts
        inner = Candidates(replace(self.goal, depth=0))
        for monomial in body.terms:
            inner.visit(monomial, rich=False)
        facts += [rules.averaged(fact) for fact in inner.found.values() if is_random(fact.poly)]
        return [*facts, *squares.split_products(None, body)]

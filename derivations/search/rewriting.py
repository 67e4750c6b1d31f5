"""Tactics that replace parts of a goal by their equals."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import combinations, islice

from msgspec.structs import replace

from derivations.kernel import axioms
from derivations.kernel import facts as rules
from derivations.kernel.facts import Fact
from derivations.kernel.forms.poly import Atom, Poly, Rational, Stuck, Symbol, total
from derivations.kernel.forms.scalars import divide, power
from derivations.kernel.forms.signs import Sign, evident
from derivations.search.goals import Goal, surely
from derivations.search.matching import unify

KINKS = ("abs", "step", "delta", "pow")


def by_substitution(goal: Goal) -> Fact | None:
    """Eliminate an atom that some equation determines, from the goal and from the other facts."""
    for fact in goal.facts:
        for target, solved in _solved_for(fact) if fact.sign == "=" else ():
            try:
                others = [each for each in goal.facts if each is not fact]
                change = _replaced(goal, goal.poly, target, solved)
                for _ in range(3 if fact.variables else 0):
                    change = rules.combine((change, 1), (_replaced(goal, goal.poly - change.poly, target, solved), 1))
                changes = [_replaced(goal, each.poly, target, solved) for each in others]
            except Stuck:
                continue
            if change.poly or (not fact.variables and any(each.poly for each in changes)):
                facts = tuple(rules.combine((each, 1), (less, -1)) for each, less in zip(others, changes, strict=True))
                found = replace(goal, facts=facts).from_equal(change)
                return surely(found) if goal.sign == "=" else found
    return None


def _solved_for(fact: Fact) -> Iterator[tuple[Atom, Fact]]:
    """The fact as `atom - value = 0`, for each atom that it determines. Higher derivatives and indices come first."""
    for item in sorted(
        fact.poly.atoms,
        key=lambda each: (-len(each.args) * _is_rate(each), -sum(a.offset for a in each.args if a.free)),
    ):
        if (
            item.head not in ("entry", "mean", "det", "blocks")
            or item.data in fact.variables
            or not fact.poly.free & set(fact.variables) <= item.free
        ):
            continue
        slope = Poly({tuple(p for p in m if p[0] is not item): c for m, c in fact.poly.items() if (item, 1) in m})
        rest = fact.poly - slope * item.poly
        if slope and evident(slope, "!=") and item not in {*rest.walk(), *slope.walk()}:
            recurs = isinstance(item.data, Symbol) and item.data in rest.free
            shifted = any(each.data is item.data and not _is_rate(each) and _later(item, each) for each in rest.walk())
            if not recurs or _is_rate(item) or shifted:
                solved = item.poly + divide(rest, slope)
                divided = rules.scale(fact, power(slope, -1))
                if rounding := rules.by_algebra(solved - divided.poly):
                    yield item, rules.combine((divided, 1), (rounding, 1))


def _is_rate(item: Atom) -> bool:
    return isinstance(item.data, Symbol) and len(item.args) > item.data.rank + item.data.arity


def _later(item: Atom, other: Atom) -> bool:
    return any(((a - b).number or 0) > 0 for a, b in zip(item.args, other.args, strict=False))


def _replaced(goal: Goal, poly: Poly, target: Atom, fact: Fact, least: Rational = 0) -> Fact:
    """poly - new = 0, where the fact has been used on every instance of its atom that is not shifted too far back."""
    if (variable := target.poly.symbol) and not variable.random and not fact.premises and not fact.variables:
        return rules.substituted(poly, variable, fact)
    unknown = frozenset(fact.variables)
    needed = target.free - unknown

    def for_atom(item: Atom) -> Fact | None:
        for match in unify(target, item, unknown, {}) if item.head == target.head else ():
            if len(match) == len(unknown) and all(value.offset >= least for value in match.values()):
                found = goal.discharged(rules.instance(fact, match))
                if found and item in found.poly.atoms:
                    return found
        return None

    return rules.rewritten(poly, lambda item: needed <= item.free, for_atom)


class Unrolling:
    """Applies the equations to a goal and to each fact alike. A recurrence runs back to the goal's earliest member."""

    def __init__(self, goal: Goal) -> None:
        self.goal, self.solved, others = goal, list[tuple[Atom, Fact]](), []
        for fact in (fact for fact in goal.facts if fact.sign == "=" and fact.poly):
            found = (pair for pair in _solved_for(fact) if not any(item.head == "optimum" for item in fact.poly.atoms))
            if first := min(
                found, key=lambda pair: not isinstance(x := pair[0].data, Symbol) or x.arity > 0, default=None
            ):
                self.solved.append(first)
            else:
                others.append(fact)
        self.rest = replace(goal, facts=tuple(others))
        indices = (
            arg for item in goal.poly.walk() if item.head == "entry" for arg in item.args if arg.integer and arg.free
        )
        self.least = min((arg.offset for arg in indices), default=0)

    def change(self, poly: Poly) -> Fact:
        """poly - new = 0."""
        change = rules.combine()
        for _ in range(3):
            before = change.poly
            for target, fact in (pair for pair in self.solved if pair[0].data in poly.free | change.poly.free):
                with suppress(Stuck):
                    change = rules.combine(
                        (change, 1), (_replaced(self.goal, poly - change.poly, target, fact, self.least), 1)
                    )
            if change.poly == before:
                break
        return rules.combine((change, 1), (self.rest.span.reduce(poly - change.poly), 1)) if self.rest.facts else change

    def fact(self, fact: Fact) -> Fact:
        return rules.combine((fact, 1), (self.change(fact.poly), -1))


def by_known_signs(goal: Goal) -> Fact | None:
    """Remove the absolute values, indicators and powers whose arguments have known signs."""

    @cache
    def for_atom(item: Atom) -> Fact | None:
        if item.head not in KINKS or not (item.args[0].real or item.head == "delta"):
            return None
        gap = item.args[0]
        options: dict[str, list[tuple[Poly, Sign]]] = {
            "abs": [(gap, ">="), (-gap, ">=")],
            "step": [(gap, ">="), (-gap, ">")],
            "delta": [(gap, "="), (gap, "!=")],
            "pow": [(gap, ">")],
        }
        fact = next(filter(None, (goal.side_condition(*option) for option in options[item.head])), None)
        return fact and axioms.resolved(item, fact)

    def kinked(item: Atom) -> bool:
        whole = item.head in ("eigenvalue", "singular", "rank")  # the deltas in its array are an identity matrix
        return not whole and any(each.head in KINKS for each in item.poly.walk())

    def change(poly: Poly) -> Fact:
        return rules.rewritten(poly, kinked, for_atom)

    if not goal.facts:
        return None
    own, others = change(goal.poly), [change(fact.poly) if not fact.variables else None for fact in goal.facts]
    facts = [
        rules.combine((fact, 1), (less, -1)) if less else fact for fact, less in zip(goal.facts, others, strict=True)
    ]
    if own.poly or any(less and less.poly for less in others):
        return surely(replace(goal, facts=tuple(facts)).from_equal(own))
    return None


def by_reducing_arguments(goal: Goal) -> Fact | None:
    """Simplify the arguments of functions by the equations."""

    def for_argument(poly: Poly) -> Fact | None:
        return None if poly.integer else goal.span.reduce(poly, sites=12)

    change = rules.rewritten(goal.poly, lambda item: item.size > 1, lambda _: None, for_argument)
    return goal.from_equal(change, cost=1) if change.poly else None


def by_congruence(goal: Goal) -> Fact | None:
    """Merge two atoms, or two exponents, that can be shown equal."""
    calls = dict.fromkeys(item for item in goal.poly.walk() if item.free <= goal.poly.free and _is_call(item))
    for first, second in islice(combinations(calls, 2), 200):
        alike = (first.head, first.data, len(first.args)) == (second.head, second.data, len(second.args))
        if alike and (fact := _same(goal, first, second)):
            change = rules.rewritten(goal.poly, lambda _: True, {first: fact}.get)
            if change.poly:
                return goal.from_equal(change)
    exponents = {total([a.args[0] * n for a, n in m if a.head == "exp"]): None for m in goal.poly.terms}
    for left, right in islice(combinations(exponents, 2), 20):
        if len((left - right).terms) > 1 and (fact := goal.side_condition(left - right, "=")):
            return goal.prove(goal.poly, None, rules.exponentials(fact), cost=goal.depth + 1)
    return None


def _is_call(item: Atom) -> bool:
    """Whether the atom is a function of its arguments. Exponentials merge by their whole exponents."""
    if isinstance(item.data, Symbol):
        return item.data.arity > 0
    return not item.bound and item.head not in ("exp", "slot", "mean")


def _same(goal: Goal, first: Atom, second: Atom) -> Fact | None:
    """first - second = 0, from the equality of their arguments."""
    equations = []
    for left, right in zip(first.args, second.args, strict=True):
        if left != right:
            if left.atom and left.atom.head == "array":
                return None
            if (fact := goal.side_condition(left - right, "=")) is None:
                return None
            equations.append((left, fact))
    found = dict(equations)
    change = rules.rewritten(first.poly, lambda item: item is first, lambda _: None, found.get)
    return change if change.poly == first.poly - second.poly else None

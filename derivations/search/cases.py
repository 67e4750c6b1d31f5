"""Tactics that split a goal: into cases, or into the base and the step of an induction."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from derivations.kernel import axioms
from derivations.kernel import facts as rules
from derivations.kernel.facts import Fact
from derivations.kernel.forms.poly import Atom, Poly, Stuck, Symbol
from derivations.kernel.forms.signs import Sign, bounds
from derivations.search.consequences import consequences
from derivations.search.goals import Goal, surely
from derivations.search.rewriting import KINKS


def by_cases(goal: Goal) -> Fact | None:
    """Split on the sign of a kink's argument, or on an index with few values."""
    if (split := next(_splits(goal), None)) is None:
        return None
    gap, equation = split
    first = rules.suppose(gap, "=" if equation else ">=")
    second = rules.suppose(gap, "!=") if equation else rules.suppose(-gap, ">")

    def branch(assumption: Fact) -> tuple[Fact, Fact] | None:
        proof = goal.prove(goal.poly, None, *consequences(assumption, goal.facts), cost=0 if _kinked(goal, gap) else 1)
        return (assumption, proof) if proof else None

    left = branch(first)
    right = left and branch(second)
    return rules.cases(goal.poly, goal.sign, left, right) if left and right else None


def by_kinks(goal: Goal) -> Fact | None:
    """Splits on each kink of the goal, innermost first, before anything else is tried. No other way is then left."""
    kinks = [
        item for item in goal.poly.walk() if item.head in KINKS[:3] and item.free <= goal.poly.free and not item.random
    ]
    if not kinks or not (item := min(kinks, key=lambda each: each.size)).args[0].real:
        return None
    gap = item.args[0]
    options: list[tuple[Poly, Sign]] = [(gap, "="), (gap, "!=")] if item.head == "delta" else [(gap, ">="), (-gap, ">")]
    branches = []
    for case in (rules.suppose(*option) for option in options):

        def resolved(each: Atom, case: Fact = case) -> Fact | None:
            with suppress(Stuck):
                return axioms.resolved(each, case) if each.head in KINKS[:3] else None
            return None

        change = rules.rewritten(goal.poly, lambda each: each.size >= item.size, resolved)
        rest = replace(goal, poly=goal.poly - change.poly, facts=(*consequences(case, goal.facts), *goal.facts))
        proof = surely(by_kinks(rest) or rest.prove(rest.poly, cost=0))
        branches.append((case, rules.combine((proof, 1), (change, 1))))
    return rules.cases(goal.poly, goal.sign, *branches)


def _kinked(goal: Goal, gap: Poly) -> bool:
    return any(item.head in KINKS and item.args[0] == gap for item in goal.poly.walk())


def _splits(goal: Goal) -> Iterator[tuple[Poly, bool]]:
    decided = {
        poly for fact in goal.facts if fact.sign != ">=" or not fact.variables for poly in (fact.poly, -fact.poly)
    }
    for poly in [goal.poly, *(fact.poly for fact in goal.facts if not fact.variables)]:
        for item in sorted(poly.walk(), key=lambda each: each.size):
            outside = item.free <= poly.free and (item in poly.atoms or not item.random)
            if item.head in KINKS[:3] and outside and item.args[0].real and item.args[0] not in decided:
                yield item.args[0], item.head == "delta"
    for symbol in sorted(goal.poly.free, key=lambda each: each.key):
        if symbol.integer and not symbol.rank + symbol.arity and not symbol.random:
            low, high = bounds(symbol.poly)[:2]
            if isinstance(low, int) and isinstance(high, int) and high - low < 6:
                yield from ((symbol.poly - n, True) for n in range(low, high + 1) if symbol.poly - n not in decided)


def by_recurrence(goal: Goal) -> Fact | None:
    """Induction on the last member of a sequence, before anything blurs the goal."""
    return by_induction(goal, recurring=True) if not goal.termwise else None


def by_telescoping(goal: Goal) -> Fact | None:
    """The same for an equation, if it has a sum."""
    return (
        by_recurrence(goal)
        if any(item.head == "sum" and len(item.bound) > 1 for item in goal.poly.atoms) and goal.given.summands
        else None
    )


def by_induction(goal: Goal, recurring: bool = False) -> Fact | None:
    def prove(poly: Poly, given: Fact | None) -> Fact | None:
        return goal.prove(poly, None, *(consequences(given) if given else ()))

    sizes = [
        symbol for symbol in sorted(goal.poly.free, key=lambda each: each.key) if symbol.integer and not symbol.rank
    ]
    for size in [
        size for size in sizes if _recurs(goal, size) or (not recurring and _worth_induction(goal.poly, size))
    ]:
        with suppress(Stuck):  # as on the size of an array, which must not keep the other integers from their turn
            if fact := rules.induction(goal.poly, goal.sign, size, goal.entries_of(goal.poly), prove):
                return fact
    return None


def _recurs(goal: Goal, size: Symbol) -> bool:
    """Whether the size picks a member of a family that some recurrence is about."""
    families = {
        item.data for item in goal.poly.walk() if item.head == "entry" and item.args and size in item.args[0].free
    }
    steps = [item for fact in goal.facts if fact.variables for item in fact.poly.walk() if item.data in families]
    return size not in goal.given.universal and any(item.args[0].offset and item.args[0].free for item in steps)


def _worth_induction(poly: Poly, size: Symbol) -> bool:
    """Whether the size is in a factorial, or some sum up to it uses its index as more than a label."""
    for item in poly.walk():
        if item.data == "gamma" and size in item.free:
            return True
        if item.head in ("sum", "series", "product") and any(v.span and size in v.span[1].free for v in item.bound):
            for each in item.args[0].walk():
                if any(not arg.symbol and not arg.free.isdisjoint(item.bound) and arg.integer for arg in each.args):
                    return True
                if each.head != "entry" and any(a.data in item.bound for arg in each.args for a in arg.atoms):
                    return True
            if any(each.data in item.bound for each in item.args[0].atoms):
                return True
    return False

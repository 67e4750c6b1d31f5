"""Tactics that turn a goal into an equal one, or into cases. Each returns a fact that shows the goal, or None."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import combinations

from derivations.kernel import axioms
from derivations.kernel import facts as rules
from derivations.kernel.facts import Fact
from derivations.kernel.forms.factors import factored, scaled
from derivations.kernel.forms.poly import Atom, Poly, Stuck, Symbol, single, total
from derivations.kernel.forms.scalars import divide, power
from derivations.kernel.forms.signs import Sign, bounds, evident
from derivations.search.goals import Goal, sides, surely
from derivations.search.matching import unify

KINKS = ("abs", "step", "delta", "pow")


def by_clearing(goal: Goal) -> Fact | None:
    positive = []
    if ">" in goal.sign:
        values = [item.args[0] if item.head == "group" else item.poly for item, _ in rules.clearing(goal.poly, "=")]
        positive = [fact for value in values if not evident(value, ">=") and (fact := goal.side_condition(value, ">"))]
    if not (multiplier := rules.clearing(goal.poly, goal.sign, positive)):
        return None
    fact = goal.prove(scaled(goal.poly, multiplier), cost=0)
    fact = surely(fact) if goal.sign == "=" else fact
    return fact and rules.with_denominators(fact, goal.poly, goal.sign, positive)


def by_combination(goal: Goal) -> Fact | None:
    return None if goal.span.explore(goal.poly) else goal.span.zero_part(goal.poly)


def by_identities(goal: Goal) -> Fact | None:
    """Combination, after deriving further identities between products of matrices."""
    for _ in goal.span.deepen(goal.poly):
        if fact := by_combination(goal):
            return fact
    return None


def by_cancelling(goal: Goal) -> Fact | None:
    """The goal, from its product with something known not to be zero."""
    factors = [fact for fact in goal.facts if fact.sign in (">", "!=") and not fact.variables and not fact.premises]
    for factor in factors[:4] if goal.span.equations else ():
        multiple = goal.poly * factor.poly
        if not goal.span.explore(multiple, sites=12):
            return rules.cancel(goal.span.zero_part(multiple), goal.poly, factor)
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
        slope = Poly({tuple(p for p in m if p[0] is not item): c for m, c in fact.poly.terms.items() if (item, 1) in m})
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


def _replaced(goal: Goal, poly: Poly, target: Atom, fact: Fact) -> Fact:
    """poly - new = 0, where the fact has been used on every instance of its atom."""
    if (variable := target.poly.symbol) and not variable.random and not fact.premises and not fact.variables:
        return rules.substituted(poly, variable, fact)
    unknown = frozenset(fact.variables)
    needed = target.free - unknown

    def for_atom(item: Atom) -> Fact | None:
        for match in unify(target, item, unknown, {}) if item.head == target.head else ():
            if len(match) == len(unknown) and all(value.offset >= 0 for value in match.values()):
                found = goal.discharged(rules.instance(fact, match))
                if found and item in found.poly.atoms:
                    return found
        return None

    return rules.rewritten(poly, lambda item: needed <= item.free, for_atom)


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
        return any(each.head in KINKS for each in item.poly.walk())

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
    atoms = [item for item in goal.poly.walk() if item.free <= goal.poly.free and item.head not in ("exp", "slot")]
    for first, second in list(combinations(dict.fromkeys(atoms), 2))[:200]:
        if (first.head, first.data, len(first.args)) != (second.head, second.data, len(second.args)):
            continue
        if [v.span for v in first.bound] != [v.span for v in second.bound] or (
            first.head in ("sum", "entry") and not _calls(first)
        ):
            continue
        if first.head in ("array", "mean") or (first.head == "entry" and not _calls(first)):
            continue
        if (fact := _same(goal, first, second)) is not None:
            change = rules.rewritten(goal.poly, lambda _: True, lambda item: fact if item is first else None)  # noqa: B023
            if change.poly:
                return goal.from_equal(change)
    exponents = {total([a.args[0] * n for a, n in m if a.head == "exp"]): None for m in goal.poly.terms}
    for left, right in list(combinations(exponents, 2))[:20]:
        if len((left - right).terms) > 1 and (fact := goal.side_condition(left - right, "=")):
            return goal.prove(goal.poly, None, rules.exponentials(fact), cost=goal.depth + 1)
    return None


def _calls(item: Atom) -> bool:
    return isinstance(item.data, Symbol) and item.data.arity > 0


def _same(goal: Goal, first: Atom, second: Atom) -> Fact | None:
    """first - second = 0, from the equality of their arguments."""
    equations = []
    for left, right in zip(first.args, second.args, strict=True):
        if left != right:
            if (left.atom and left.atom.head == "array") or first.bound:
                return None
            if (fact := goal.side_condition(left - right, "=")) is None:
                return None
            equations.append((left, fact))
    found = dict(equations)
    change = rules.rewritten(first.poly, lambda item: item is first, lambda _: None, found.get)
    return change if change.poly == first.poly - second.poly else None


def by_cases(goal: Goal) -> Fact | None:
    """Split on the sign of a kink's argument, on a factor of an equation, or on an index with few values."""
    for gap, equation in _splits(goal):
        assumptions = (
            (rules.suppose(gap, "="), rules.suppose(gap, "!="))
            if equation
            else (rules.suppose(gap, ">="), rules.suppose(-gap, ">"))
        )
        proofs = []
        for assumption in assumptions:
            if (
                proof := goal.prove(
                    goal.poly, None, *consequences(assumption, goal.facts), cost=0 if _kinked(goal, gap) else 1
                )
            ) is None:
                return None
            proofs.append((assumption, proof))
        return rules.cases(goal.poly, goal.sign, *proofs)
    return None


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


def consequences(fact: Fact, others: tuple[Fact, ...] = ()) -> list[Fact]:
    """The fact, with its handier forms."""
    found = [fact]
    try:
        if fact.sign == "!=":
            for side in (fact.poly, -fact.poly):
                weak = rules.by_intervals(side, ">=") or next((each for each in others if each.shows(side, ">=")), None)
                if weak and weak.sign == ">=" and not weak.variables:
                    found.append(rules.sharpened(weak, fact))
        if found[-1].sign == ">" and found[-1].poly.integer:
            found.append(rules.sharpened(found[-1]))
        if (cleared := rules.without_denominators(fact)).poly != fact.poly:
            found.append(cleared)
        if fact.sign != "!=" and fact.poly and len(found[-1].poly.terms) <= 30:
            found += _cancelled(found[-1])
        if fact.sign != "!=":
            found += _transformed(fact)
    except Stuck:
        pass
    return found


def _transformed(fact: Fact) -> list[Fact]:
    """The fact after squaring away roots, or after taking logarithms or exponentials."""
    left, right = sides(fact.poly)
    powers = [pair for monomial in fact.poly.terms for pair in monomial]
    found = []
    if any((n.denominator != 1 and item.head != "exp") or item.head == "abs" for item, n in powers):
        if fact.sign == "=":
            found.append(rules.scale(fact, left + right))
        elif both := rules.by_intervals(left + right, ">") or rules.by_intervals(left + right, ">="):
            found.append(rules.multiply(fact, both))
    above, below = (rules.by_intervals(side, ">") for side in (left, right))
    if (
        above
        and below
        and len(fact.poly.terms) <= 4
        and (fact.sign != "=" or any(item.head == "exp" for item, _ in powers))
    ):
        found.append(rules.logarithms(fact, above, below))
    if any(len(m) == 1 and m[0][0].head == "log" for m in fact.poly.terms) and fact.poly.real:
        found.append(rules.without_denominators(rules.exponentials(fact)))
    return found


def _cancelled(fact: Fact) -> list[Fact]:
    """The fact without its factors that are evidently positive, or for an equation not zero."""
    number, factors = factored(fact.poly)
    values = {(item.args[0] if item.head == "group" else item.poly): count for item, count in factors.items()}
    sign: Sign = "!=" if fact.sign == "=" else ">"
    idle = {
        value: count
        for value, count in values.items()
        if evident(value, sign) and (count.denominator == 1 or len(value.terms) == 1)
    }
    if not idle:
        return []
    rest, factor = single(()) * number, rules.by_intervals(single(()), ">")
    for value, count in values.items():
        if value in idle:
            assert factor
            factor = rules.multiply(factor, rules.by_intervals(power(value, count), sign) or factor)
        else:
            rest *= power(value, count)
    assert factor
    return [rules.cancel(fact, rest, factor)]


def by_induction(goal: Goal) -> Fact | None:
    for symbol in sorted(goal.poly.free, key=lambda each: each.key):
        if symbol.integer and not symbol.rank and (_worth_induction(goal.poly, symbol) or _recurs(goal, symbol)):

            def prove(poly: Poly, given: Fact | None) -> Fact | None:
                return goal.prove(poly, None, *(consequences(given) if given else ()))

            if fact := rules.induction(goal.poly, goal.sign, symbol, goal.entries_of(goal.poly), prove):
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


def rates(poly: Poly, facts: list[Fact]) -> list[Fact]:
    """The derivatives of the equations that hold at all times, as far as the goal's own derivatives go."""

    def order(form: Poly) -> int:
        return max(
            [len(a.args) - a.data.rank - a.data.arity for a in form.walk() if isinstance(a.data, Symbol)], default=0
        )

    wanted, found = order(poly), [fact for fact in facts if fact.sign == "="]
    count = len(found)
    for _ in range(min(wanted, 2)):
        for fact in found[:] if len(found) == count else found[count:]:
            for variable in fact.variables:
                if not variable.integer and order(fact.poly) <= wanted:
                    with suppress(Stuck):
                        found.append(rules.differentiated(fact, variable))
    return found[count:]

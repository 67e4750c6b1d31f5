"""Tactics for equations: clearing denominators, and linear combination."""

from derivations.kernel import facts as rules
from derivations.kernel.facts import Fact
from derivations.kernel.forms.factors import scaled
from derivations.kernel.forms.signs import evident
from derivations.search.goals import Goal, surely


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

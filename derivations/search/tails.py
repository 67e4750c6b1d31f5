"""The inequalities of Markov, Chebyshev and Chernoff, as the means of bounds on an indicator."""

from collections.abc import Iterator
from itertools import islice

from derivations.kernel import axioms
from derivations.kernel import facts as rules
from derivations.kernel.facts import Fact
from derivations.kernel.forms.poly import ONE, Poly, is_random, single, total
from derivations.kernel.forms.scalars import divide, exp
from derivations.kernel.forms.signs import evident
from derivations.search.goals import Goal

MAX_EVENTS = 3


def tail_bounds(goal: Goal) -> Iterator[Fact]:
    """Candidates for a combination: for each probability in the goal, and for that of the opposite event."""
    means = [item for item in goal.poly.atoms if item.head == "mean"]
    events = ((item, event) for item in means if (event := item.args[0].atom) and event.head == "step")
    for average, event in islice(events, MAX_EVENTS):
        cases = rules.suppose(event.args[0], ">="), rules.suppose(-event.args[0], ">")
        for side, (inside, outside) in ((1, cases), (-1, cases[::-1])):
            for above_one, above_zero in _bounds(goal, inside, [item.args[0] for item in means]):
                branches = [
                    (case, rules.combine((fact, 1), (axioms.resolved(event, case), -side)))
                    for case, fact in ((inside, above_one), (outside, above_zero))
                ]
                yield rules.averaged(rules.cases(branches[0][1].poly, ">=", *branches[::side]), average)


def _bounds(goal: Goal, inside: Fact, bodies: list[Poly]) -> Iterator[tuple[Fact, Fact]]:
    """For some forms, that each is at least 1 where the event happens, and at least 0 everywhere."""
    gap = inside.poly
    level = -Poly({monomial: n for monomial, n in gap.items() if n < 0 and not is_random(single(monomial))})
    if evident(level, ">"):
        excess = rules.multiply(inside, rules.evidently(divide(ONE, level), ">"))
        if sign := goal.side_condition(excess.poly + 1, ">="):
            yield excess, sign
        more = rules.combine((excess, 1), (rules.evidently(ONE, ">"), 2))
        yield rules.multiply(excess, more), axioms.square(excess.poly + 1)
    size = Poly({monomial: n for monomial, n in gap.items() if is_random(single(monomial))})
    for body in (each for each in bodies if all(item.head == "exp" for item in each.atoms)):
        exponent = total([item.args[0] * power for monomial in body.terms for item, power in monomial])
        if not is_random(rate := divide(exponent, size)) and (sign := goal.side_condition(rate, ">=")):
            yield rules.exponentials(rules.multiply(inside, sign)), rules.evidently(exp(gap * rate), ">")

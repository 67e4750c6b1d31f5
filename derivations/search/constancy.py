"""An equation that holds at one time, and whose two sides change alike, holds at all times."""

from derivations.kernel import facts as rules
from derivations.kernel.facts import Fact
from derivations.kernel.forms.binding import opened, substitute
from derivations.kernel.forms.derivatives import derivative
from derivations.kernel.forms.poly import Poly, Symbol
from derivations.search.goals import Goal


def by_constancy(goal: Goal) -> Fact | None:
    """For a goal with an integral up to a variable, by Taylor's theorem from the integral's other limit."""
    moves = any(not variable.integer for fact in goal.facts for variable in fact.variables)
    for anchor, end in _limits(goal.poly)[:1] if moves else ():
        time = Symbol("ξ")
        function = substitute(goal.poly, {end: time.poly})
        start = goal.side_condition(substitute(function, {time: anchor}), "=")
        if not start or not (still := goal.prove(derivative(function, time), "=")):
            return None
        always = rules.generalised(still, [time])
        straight = rules.instance(rules.differentiated(always, time), {time: time.poly})
        above, below = (
            rules.taylor(function * sign, time, end.poly, anchor, 2, rules.combine((straight, sign)))
            for sign in (1, -1)
        )
        drift = rules.scale(rules.instance(always, {time: anchor}), end.poly - anchor)
        return rules.combine((rules.squeezed(above, below), 1), (start, 1), (drift, 1))
    return None


def _limits(poly: Poly) -> list[tuple[Poly, Symbol]]:
    spans = (opened(item)[0][0].span for item in poly.walk() if item.head == "integral")
    ends = (pair for span in spans if span for pair in (span, span[::-1]))
    return [
        (a, end) for a, b in ends if (end := b.symbol) and end in poly.free and not end.integer and end not in a.free
    ]

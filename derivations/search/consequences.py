"""Handier forms of the facts, derived once before search starts on a goal."""

from contextlib import suppress

from derivations.kernel import facts as rules
from derivations.kernel.facts import Fact
from derivations.kernel.forms.factors import factored
from derivations.kernel.forms.poly import ONE, Poly, Stuck, Symbol, constant
from derivations.kernel.forms.scalars import power
from derivations.kernel.forms.signs import Sign, evident
from derivations.search.goals import has_root, sides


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
    found = []
    if any(map(has_root, fact.poly.terms)):
        if fact.sign == "=":
            found.append(rules.scale(fact, left + right))
        elif both := rules.by_intervals(left + right, ">") or rules.by_intervals(left + right, ">="):
            found.append(rules.multiply(fact, both))
    above, below = (rules.by_intervals(side, ">") for side in (left, right))
    worthwhile = len(fact.poly.terms) <= 4 and (fact.sign != "=" or any(item.head == "exp" for item in fact.poly.atoms))
    if above and below and worthwhile:
        found.append(rules.logarithms(fact, above, below))
    if any(len(m) == 1 and m[0][0].head == "log" for m in fact.poly.terms) and fact.poly.real:
        found.append(rules.without_denominators(rules.exponentials(fact)))
    return found


def _cancelled(fact: Fact) -> list[Fact]:
    """The fact without its factors that are evidently positive, or for an equation not zero."""
    number, factors = factored(fact.poly)
    values = {(item.args[0] if item.head == "group" else item.poly): count for item, count in factors.items()}
    sign: Sign = "!=" if fact.sign == "=" else ">"
    rest, factor = constant(number), rules.evidently(ONE, ">")
    for value, count in values.items():
        if evident(value, sign) and (idle := rules.by_intervals(power(value, count), sign)):
            factor = rules.multiply(factor, idle)
        else:
            rest *= power(value, count)
    return [] if factor.poly == ONE else [rules.cancel(fact, rest, factor)]


def rates(poly: Poly, facts: list[Fact]) -> list[Fact]:
    """The derivatives of the equations that hold at all times, as far as the goal's own derivatives go."""
    wanted, found, latest = _order(poly), [], [fact for fact in facts if fact.sign == "="]
    for _ in range(min(wanted, 2)):
        pending = [(fact, time) for fact in latest for time in fact.variables if _order(fact.poly) <= wanted]
        latest = []
        for fact, time in pending:
            with suppress(Stuck):
                latest.append(rules.differentiated(fact, time))
        found += latest
    return found


def _order(poly: Poly) -> int:
    orders = [
        len(item.args) - item.data.rank - item.data.arity for item in poly.walk() if isinstance(item.data, Symbol)
    ]
    return max(orders, default=0)

"""Tactics that use the instances of the lemmas on eigenvalues, norms and rank.

There are many of these facts, and they are about whole atoms. So they are kept from the other tactics, and are
chained here by plain division of monomials, which is far cheaper than matching indices.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

from derivations.kernel import axioms
from derivations.kernel import facts as rules
from derivations.kernel.facts import Fact
from derivations.kernel.forms.poly import ONE, Atom, Monomial, Poly, Rational, Stuck, reduced, single
from derivations.kernel.forms.workspace import memoised, spend
from derivations.search.candidates import balanced
from derivations.search.goals import Goal, has_root, sides
from derivations.search.squares import nonnegative

HEADS = ("eigenvalue", "singular", "rank", "norm")
MAX_NEAR, MAX_CANDIDATES, ROUNDS = 10, 120, 5


def is_lemma(fact: Fact) -> bool:
    return any(source.origin == "lemma" for source in fact.sources)


def _measures(poly: Poly) -> set[Atom]:
    return {item for item in poly.walk() if item.head in HEADS}


def near(poly: Poly, facts: Sequence[Fact]) -> list[Fact]:
    """The facts for every tactic: of the lemmas, only equations and a few that bring in no new measure."""
    others = [fact for fact in facts if not is_lemma(fact)]
    if len(others) == len(facts):
        return others
    known = _measures(poly).union(*(_measures(fact.poly) for fact in others))
    lemmas = [fact for fact in facts if is_lemma(fact) and fact.sign != "="]
    close = [fact for fact in lemmas if fact.variables or _measures(fact.poly) <= known][:MAX_NEAR]
    return [fact for fact in facts if fact.sign == "=" or fact in close or not is_lemma(fact)]


@memoised
def _forms(fact: Fact) -> tuple[Fact, ...]:
    """As inequalities, also squared if it has roots, and with what bounds its absolute values."""
    found = [rules.weakened(rules.combine((fact, side))) for side in (1, -1)] if fact.sign == "=" else [fact]
    with suppress(Stuck):
        left, right = sides(fact.poly)
        if any(map(has_root, fact.poly.terms)) and (both := rules.by_intervals(left + right, ">=")):
            found += [rules.multiply(each, both) for each in found]
        found += [each for item in fact.poly.atoms if item.head == "abs" for each in axioms.above(item)]
    return tuple(found)


def _usable(goal: Goal) -> list[Fact]:
    indices = [each for each in sorted(goal.poly.free, key=lambda symbol: symbol.key) if each.span and each.integer]
    found: dict[Poly, Fact] = {}
    for fact in dict.fromkeys([*goal.facts, *filter(is_lemma, goal.given.facts)]):
        instances = [] if fact.variables or fact.sign == "!=" else [fact]
        if len(fact.variables) == 1 and fact.sign != "!=":
            with suppress(Stuck):
                [variable] = fact.variables
                instances = [rules.instance(fact, {variable: i.poly}) for i in indices if i.span == variable.span]
        for each in (form for instance in instances for form in _forms(instance)):
            if each.poly and (each.poly not in found or found[each.poly].premises or each.sign == ">"):
                found[each.poly] = each
    own = (each for item in goal.poly.atoms if item.head == "abs" and item.args[0].real for each in axioms.above(item))
    return [*found.values(), *own]


def _quotient(monomial: Monomial, divisor: Monomial) -> Poly | None:
    """If it brings in no denominator. Only 1 is divided by 1, which would otherwise go into everything."""
    powers = dict(monomial)
    for item, power in divisor:
        own = powers.get(item, 0)
        if not (own >= power > 0 or own <= power < 0):
            return None
        powers[item] = own - power
    return reduced(powers) if divisor or not monomial else None


def _wanted(poly: Poly, weights: Sequence[Fact]) -> Iterator[tuple[Monomial, bool, Fact | None]]:
    """Each term with its sign, and each term that multiplies a whole sum of squares."""
    yield from ((monomial, number > 0, None) for monomial, number in poly.items())
    for weight in weights:
        first, own = next(iter(weight.poly.items()))
        for monomial, number in poly.items():
            cofactor = _quotient(monomial, first)
            if cofactor and len(cofactor.terms) == 1 and (cofactor * weight.poly).terms.keys() <= poly.terms.keys():
                yield next(iter(cofactor.terms)), number * own > 0, weight


def by_chaining(goal: Goal) -> Fact | None:
    """Bound each term by a multiple of a fact, then the terms that this brings in, until a combination closes."""
    if (goal.depth < 0 and len(goal.poly.terms) > 4) or not any(map(is_lemma, goal.given.facts)):
        return None
    if goal.sign == "=":
        above = any(item.head in HEADS for item in goal.poly.atoms) and goal.side_condition(goal.poly, ">=")
        below = above and goal.side_condition(-goal.poly, ">=")
        return rules.squeezed(above, below) if above and below else None
    facts = _usable(goal)
    weights = [x for x in facts if len(x.poly.terms) > 1 and not x.premises and not is_lemma(x) and not x.poly.offset]
    weights = [each for each in weights if not _measures(each.poly)]
    by_atom: dict[Atom | None, list[tuple[Fact, Monomial, Rational]]] = {}
    for fact in facts:
        for monomial, number in fact.poly.items():
            by_atom.setdefault(monomial[0][0] if monomial else None, []).append((fact, monomial, number))
    found: dict[Poly, Fact] = {ONE: rules.evidently(ONE, ">")}
    seen, frontier = set[object](), [goal.poly]
    for _ in range(ROUNDS):
        count = len(found)
        for wanted in dict.fromkeys(each for poly in frontier for each in _wanted(poly, weights)):
            if wanted not in seen and len(found) < MAX_CANDIDATES:
                seen.add(wanted)
                for fact in _bounds(goal, by_atom, *wanted):
                    found.setdefault(fact.poly, fact)
        if len(found) == count:
            break
        if proof := balanced(goal, list(found.values())):
            return proof
        frontier = [-poly for poly in list(found)[count:]]
    return None


def _bounds(
    goal: Goal,
    by_atom: dict[Atom | None, list[tuple[Fact, Monomial, Rational]]],
    monomial: Monomial,
    positive: bool,
    weight: Fact | None,
) -> Iterator[Fact]:
    """Facts that have this term with this sign."""

    def weighted(fact: Fact) -> Fact:
        return rules.multiply(fact, weight) if weight else fact

    if positive and (own := nonnegative(goal, single(monomial))):
        yield weighted(own)
    for key in [*(item for item, _ in monomial), *[None] * (not monomial)]:
        for fact, divisor, number in by_atom.get(key, ()):
            spend(1)
            if (cofactor := _quotient(monomial, divisor)) is None or (weight and len(fact.poly.terms) > 3):
                continue
            sign = nonnegative(goal, cofactor * (1 if (number > 0) == positive else -1))
            if sign and (usable := goal.discharged(fact)):
                yield weighted(rules.multiply(sign, usable))


def by_spectral_form(goal: Goal) -> Fact | None:
    """Write a trace, a determinant or a norm in eigenvalues, inside functions too."""
    inside = set(goal.poly.walk())
    for fact in (each for each in goal.facts if each.sign == "=" and is_lemma(each) and not each.variables):
        for monomial, number in fact.poly.items():
            item, rest = single(monomial).atom, fact.poly - single(monomial) * number
            plain = item in inside and item and (item.head == "singular" or not _measures(item.poly))
            if plain and item and _measures(rest) and item not in rest.walk() and (usable := goal.discharged(fact)):
                equation = rules.combine((usable, 1 / Fraction(number)))
                change = rules.rewritten(goal.poly, lambda _: True, {item: equation}.get)
                if change.poly:
                    return goal.from_equal(change)
    return None


def by_dominant_end(goal: Goal) -> Fact | None:
    """The norm of a symmetric matrix is the size of its largest eigenvalue or of its least, so try both."""
    known, measures = {fact.poly for fact in goal.facts if not fact.premises}, _measures(goal.poly)
    options = [each for each in goal.facts if each.sign == "=" and is_lemma(each) and len(each.premises) == 1]
    gaps = [each.premises[0][0] for each in options if not each.variables]
    for fact in options:
        gap = fact.premises[0][0]
        related = any(item.head == "singular" and item in measures for item in fact.poly.atoms) or not measures
        if -gap in gaps and known.isdisjoint((gap, -gap)) and related:
            cases = rules.suppose(gap, ">="), rules.suppose(-gap, ">")
            first = goal.prove(goal.poly, None, cases[0], cost=0)
            second = first and goal.prove(goal.poly, None, cases[1], cost=0)
            return first and second and rules.cases(goal.poly, goal.sign, (cases[0], first), (cases[1], second))
    return None

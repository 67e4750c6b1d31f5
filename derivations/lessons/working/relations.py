"""The working of an equation or an inequality: the first of a few plans that goes through."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, permutations, takewhile
from typing import TypeAlias

from msgspec.structs import replace

from derivations import terms as t
from derivations.lessons.sheets import formula
from derivations.lessons.working import moves
from derivations.lessons.working.algebra import (
    Product,
    added,
    chain,
    collected,
    key,
    parts_of,
    product,
    size,
    summands,
    times,
)
from derivations.lessons.working.lines import (
    FEW_LINES,
    MAX_LINES,
    Line,
    Working,
    calculation,
    ending_in,
    line_of,
    reason_for,
    said,
    shortened,
    stated,
)
from derivations.lessons.working.moves.bounds import why_not_negative
from derivations.lessons.working.moves.equations import is_sign, matched, relations_in
from derivations.lessons.working.moves.matrices import inverted
from derivations.lessons.working.narrowing import narrower
from derivations.lessons.working.reasons import BACKWARDS, FORMULAS
from derivations.lessons.working.rewriting import LINE_WORK, Move, new_indices
from derivations.lessons.working.route import REVERSED, Link, Route, Router, weak
from derivations.printing import plain, text
from derivations.terms import ONE, Relation, Term
from derivations.terms.build import equal, relate

Plan: TypeAlias = Callable[[Relation, Router], Working | None]
WORTH_NARROWING = 12  # symbols that are saved
BOTH_SIDES = 8  # lines, for two calculations together
MAX_STARTS = 4  # hypotheses from which a claim is sought
MAX_ROUTES = 3  # that the kernel is asked about
INDEXED = (t.Reduce, t.Tabulate, t.Entry, t.Diag, t.Hadamard)


def of_relation(claim: Relation, router: Router, implied: bool = False) -> Working:
    """What is `implied` by the first hypothesis is first sought by rearranging that."""
    plans = [from_a_hypothesis] * implied + (EQUATION if claim.sign == "=" else INEQUALITY)
    return next(filter(None, (plan(claim, router) for plan in plans)), None) or part_of_the_way(claim, router)


def directly(claim: Relation, router: Router) -> Working | None:
    """From one side to the other, in only the part that changes if that saves much."""
    part = _narrowed(claim, router, WORTH_NARROWING)
    if part is not None and (working := _between_sides(part, router, whole=False)):
        return said("Only this part changes:") + working
    return _between_sides(claim, router, whole=True)


def _narrowed(claim: Relation, router: Router, saving: int) -> Relation | None:
    parts = [each for each in narrower(claim) if size(claim) - size(each) >= saving or _sums(claim) > _sums(each) + 1]
    return next((each for each in reversed(parts) if router.facts.proof(each, LINE_WORK // 3)), None)


def _sums(claim: Relation) -> int:
    return sum(isinstance(part, t.Reduce) for part in parts_of(claim))


def _between_sides(claim: Relation, router: Router, whole: bool = False) -> Working | None:
    routes = [route for route in islice(router.routes(claim), MAX_ROUTES) if route.meets]
    links = routes[0].left + routes[0].right if routes else []
    only = links[0].changes[0][1] if whole and len(links) == 1 else None  # one line would only repeat the step
    if only and links[0].move.source is not None:
        if working := _as_cited(only.uses[0], claim, router):
            return working
    elif only and only.definition is None:
        slower = islice(router.routes(claim, without=[links[0].move]), 1)
        routes[:0] = [route for route in slower if route.meets and len(route.left + route.right) <= MAX_LINES]
    return next(filter(None, (_along(route, claim, router, whole) for route in routes)), None)


def _as_cited(hypothesis: t.Hypothesis, claim: Relation, router: Router) -> Working | None:
    """For a step that is a hypothesis, or a multiple of one."""
    name, uses = router.facts.cite(hypothesis), Working(uses=(hypothesis,))
    for variables, given in relations_in(hypothesis.claim):
        if any(matched(given, each, variables) is not None for each in (claim, _turned(claim))):
            return said(f"This is {'an instance of ' * bool(variables)}what {name} says.") + uses
        if variables or given.left.shape != claim.left.shape or not (ratio := _ratio(claim.left, given.left)):
            continue
        if key(times(ratio, given.right)) == key(claim.right) and ratio != Product():
            reverses = ", which reverses the sign" * (weak(claim.sign) != weak(given.sign) != "=")
            first = stated(given, router.facts, f"by {name}")
            second = stated(claim, router.facts, f"multiply by {text(ratio.term)}{reverses}")
            return first + second + uses if first and second else None
    return None


def _turned(claim: Relation) -> Relation:
    return Relation(claim.right, REVERSED[claim.sign], claim.left)


def _along(route: Route, claim: Relation, router: Router, whole: bool) -> Working | None:
    """One calculation if the right side's moves read as well backwards, and else one for each side."""
    facts, left, right, sign = router.facts, claim.left, claim.right, claim.sign
    if sign != weak(sign) and not any(link.move.bound for link in (*route.left, *route.right)):
        return None
    if not route.left and not route.right:
        return _one_way(left, [_rearrangement(left, right)], claim, router, whole)
    lefts = [line_of(link, sign) for link in route.left]
    turned = [link for link in route.right if not _reads_backwards(link)]
    if turned[2:] or any(change.reason not in BACKWARDS for link in turned for _, change in link.changes):
        rights = [line_of(link, REVERSED[sign]) for link in route.right]
        if not lefts:
            return _one_way(right, ending_in(rights, left), claim, router, whole)
        middle = min(lefts[-1].term, rights[-1].term, key=size)
        share = min(max(BOTH_SIDES - len(rights), BOTH_SIDES // 2), MAX_LINES, len(lefts) + 1)
        first = calculation(left, shortened(left, ending_in(lefts, middle), share), facts)
        second = first and calculation(
            right, shortened(right, ending_in(rights, middle), min(BOTH_SIDES - share, MAX_LINES)), facts
        )
        return first + said("The right side comes to the same:") + second if first and second else None
    if route.right and size(route.right[-1].after) != size(lefts[-1].term if lefts else left):
        lefts = ending_in(lefts, route.right[-1].after) if lefts else [_rearrangement(left, route.right[-1].after)]
    lines = lefts + [line_of(link, sign, backwards=True) for link in reversed(route.right)]
    return _one_way(left, ending_in(lines, right), claim, router, whole)


def _reads_backwards(link: Link) -> bool:
    return link.move.source is not None or link.move.bound or link.move.reversible


def _one_way(start: Term, lines: list[Line], claim: Relation, router: Router, whole: bool) -> Working | None:
    lines = _strict(start, shortened(start, lines), claim, router)
    working = calculation(start, lines, router.facts)
    if not working or lines[1:] or not whole:
        return working
    # One line would only repeat the step.
    [line], part = lines, _narrowed(claim, router, 1)
    reasons = (*line.reasons, *(name for name, turned in BACKWARDS.items() if turned in line.reasons))
    repeats = text(claim), text(claim if part is None else part)
    formulas = [FORMULAS[reason] for reason in reasons if reason in FORMULAS][:1]
    rules = sum((said("in general, ", tex) for tex in formulas if plain(tex) not in repeats), Working(uses=line.uses))
    rules += Working(tuple(formula("", each, "where ") for each in line.definitions))
    if part is not None and (shown := stated(part, router.facts, reason_for(line))):
        return said("Only this part changes:") + shown + rules
    return said(f"It takes one move: {reason_for(line)}.") + rules


def _strict(start: Term, lines: list[Line], claim: Relation, router: Router) -> list[Line]:
    """With the bounds made strict that are so, if the claim is."""
    befores = [start, *(line.term for line in lines)]
    strict: dict[t.Sign, t.Sign] = {"<=": "<", ">=": ">"} if claim.sign in ("<", ">") else {}
    return [
        replace(line, sign=sign)
        if (sign := strict.get(line.sign)) and router.facts.proof(Relation(before, sign, line.term))
        else line
        for before, line in zip(befores, lines, strict=False)
    ]


def _rearrangement(start: Term, end: Term) -> Line:
    """Why two arrangements of one term are equal."""
    differing = {
        type(part): part
        for part in (*parts_of(start), *parts_of(end))
        if (part in parts_of(start)) != (part in parts_of(end))
    }
    if not product(start).number:
        reason = "a factor is 0"
    elif product(start).is_number:
        reason = "arithmetic"
    elif t.Written in differing:
        reason = f"what {text(differing[t.Written])} means"
    elif t.Trace in differing:
        reason = "the trace is cyclic"
    elif t.Transpose in differing:
        reason = "a scalar is its own transpose" if start.is_scalar else "a transpose reverses a product"
    elif t.Reduce in differing:
        reason = "reorder the sums, and rename their indices"
    else:
        reason = "reorder and gather the factors"
    return Line("=", end, (reason,), routine=True)


def by_entries(claim: Relation, router: Router) -> Working | None:
    if claim.left.is_scalar or not any(isinstance(part, INDEXED) for part in t.walk(claim)):
        return None
    indices = new_indices(claim)
    place = [ONE if each == ONE else next(indices)(each) for each in claim.left.shape]
    working = _between_sides(claim.map(lambda side: t.Entry(side, *place)), router)
    return working and said("Compare one entry of each side:") + working


def by_multiplying(claim: Relation, router: Router) -> Working | None:
    """For a side with a term that begins or ends with an inverse."""
    runs = [each.arrays for each in (*summands(claim.left), *summands(claim.right)) if each.arrays]
    runs.sort(key=len, reverse=True)
    before, after = (next((x for run in runs if (x := inverted(run[end])) is not None), None) for end in (0, -1))
    for first, last in dict.fromkeys([(before, None), (None, after), (before, after)]):
        ends = {where: each for where, each in (("left", first), ("right", last)) if each is not None}
        left, right = (chain(x for x in (first, side, last) if x is not None) for side in (claim.left, claim.right))
        if ends and (working := _between_sides(equal(left, right), router)):
            words = " and ".join(f"by {text(each)} on the {where}" for where, each in ends.items())
            return said(f"Multiply both sides {words}:") + working
    return None


def by_difference(claim: Relation, router: Router) -> Working | None:
    """For fractions, which then share a denominator."""
    powers = (power for side in claim.children for part in parts_of(side) for _, power in product(part).scalars)
    if not all(product(side).number for side in (claim.left, claim.right)) or min(powers, default=0) >= 0:
        return None
    working = _between_sides(equal(claim.left - claim.right, 0), router)
    return working and said("Subtract one side from the other:") + working


def by_algebra(claim: Relation, router: Router) -> Working | None:
    """As `by_signs`, with no bound on the way. That is the plainest working, if no hypothesis offers one."""
    offered = any(move.bound for _, move in router.substitutions)
    return None if offered else by_signs(claim, router, moves.BOUNDS)


def by_signs(claim: Relation, router: Router, without: Sequence[Move] = ()) -> Working | None:
    """The larger side less the smaller, worked until its sign can be seen."""
    if claim.sign == "!=" or not claim.left.is_scalar:
        return None
    facts, strict = router.facts, claim.sign != weak(claim.sign)
    larger, smaller = (claim.left, claim.right) if ">" in claim.sign else (claim.right, claim.left)
    gap = larger - smaller if product(smaller).number else larger
    gap = gap if product(larger).number else -smaller
    routes = router.routes(gap >= 0, lambda term: why_not_negative(term, facts) is not None, without)
    for route in islice((each for each in routes if each.meets), MAX_ROUTES):
        lines = [line_of(link, ">=") for link in route.left]
        end = lines[-1].term if lines else gap
        reason, uses = why_not_negative(end, facts) or ("", ())
        last = [Line(">" if strict else ">=", t.ZERO, (reason,), uses)] * bool(product(end).number)
        if not lines and gap in (larger, -smaller):
            return Working(uses=uses) + said(f"Its sign can be read off: {reason}.")
        if working := calculation(gap, [*(shortened(gap, lines, MAX_LINES - 1) if lines else ()), *last], facts):
            return (Working() if gap == larger else said("The difference of the sides is:")) + working
    return None


def from_a_hypothesis(claim: Relation, router: Router) -> Working | None:
    """A hypothesis that says the same, once each has all its terms on one side and one is divided by something."""
    for hypothesis in router.hypotheses[:MAX_STARTS]:
        for variables, given in relations_in(hypothesis.claim):
            fits = given.left.shape == claim.left.shape and (given.sign == "=" or claim.sign != "=")
            if fits and not (variables or is_sign(given)) and (working := _from(hypothesis, given, claim, router)):
                return working
    return None


def _from(hypothesis: t.Hypothesis, given: Relation, claim: Relation, router: Router) -> Working | None:
    facts, others, gap = router.facts, router.without(hypothesis), given.left - given.right
    goals = [goal := claim.left - claim.right, *(link.after for link in others.simplified(goal))]
    links = others.simplified(gap)
    for n, term in enumerate([gap, *(link.after for link in links)]):
        if (ratio := next(filter(None, (_ratio(term, goal) for goal in goals)), None)) is None:
            continue
        lines = [Line("=", gap, ("bring all to one side",), routine=True)] * bool(product(given.right).number)
        lines += [line_of(link, "=") for link in links[:n]]
        flips = claim.sign != "=" and not product(claim.right).number
        steps = {given: f"by {facts.cite(hypothesis)}"}
        for line in shortened(gap, lines, FEW_LINES) if lines else ():
            steps.setdefault(relate(added(summands(line.term), gap.shape), given.sign, 0), reason_for(line))
        steps.setdefault(claim, _dividing(-ratio if ratio.number < 0 and not flips else ratio))
        rows = [row for each, reason in steps.items() if (row := stated(each, facts, reason))]
        if len(rows) == len(steps) > 1:
            return sum(rows, Working(uses=(hypothesis, *(each for line in lines for each in line.uses))))
    return None


def _dividing(divisor: Product) -> str:
    if divisor.number.numerator == 1 and all(power < 0 for _, power in divisor.scalars):
        return "rearrange" if divisor == Product() else f"multiply by {text((divisor**-1).term)}"
    return f"divide by {text(divisor.term)}"


def _ratio(term: Term, other: Term) -> Product | None:
    """The scalar that `other` must be multiplied by to give the term."""
    own, theirs = ([each for each in summands(side) if each.number] for side in (term, other))
    for part in own if len(own) == len(theirs) else ():
        ratio = part.scale * theirs[0].scale ** -1
        if key(added((each * ratio for each in theirs), term.shape)) == key(added(own, term.shape)):
            above = {key(base) for base, power in theirs[0].scalars if power > 0}
            return (
                ratio
                if own[1:] or ((above or part.arrays) and above.isdisjoint(key(base) for base, _ in ratio.scalars))
                else None
            )
    return None


def at_the_optimum(claim: Relation, router: Router) -> Working | None:
    """That the slope vanishes at the point which is claimed to be best."""
    for side, other in permutations(map(t.unwritten, (claim.left, claim.right))):
        match side, other:
            case t.At(x, point, _), t.Optimum(_, variables, body) if variables == (x,):
                pass
            case point, t.Optimiser(t.Optimum(_, (x,), body)) if not isinstance(point, t.Optimiser):
                pass
            case _:
                continue
        smooth = x.field == "real" and not x.ranges
        if smooth and (working := _between_sides(equal(t.At(x, point, t.Derivative(body, x.use)), 0), router)):
            return said("The slope is 0 at that point:") + working + said("That no other is better is not shown.")
    return None


def by_stationary_point(claim: Relation, router: Router) -> Working | None:
    """The value of an optimum whose slope is linear: where that is 0, and the value there."""
    best, facts = claim.left, router.facts
    if not isinstance(best, t.Optimum) or best.constraints or best.variables[1:] or best.variables[0].field != "real":
        return None
    if (name := best.variables[0]).ranges or name.inputs:
        return None
    slope = t.Derivative(best.body, x := name.use)
    links = router.simplified(slope, lambda term: _root(term, x) is not None)
    if not links or (point := _root(links[-1].after, x)) is None:
        return None
    value = t.At(name, point, best.body)
    first = calculation(slope, shortened(slope, [line_of(link, "=") for link in links], FEW_LINES), facts)
    if not (first and facts.proof(equal(best, value), LINE_WORK)):
        return None
    rest = _between_sides(equal(value, claim.right), router) or Working(complete=False)
    return first + Working((formula("", equal(x, point), "The optimum is where that is 0, at "),)) + rest


def _root(term: Term, x: t.Use) -> Term | None:
    """The solution of A x + b = 0, if the term is multiplied out to that form."""
    parts = summands(term)
    rates = [
        replace(each, arrays=each.arrays[:-1])
        if each.arrays[-1:] == (x,)
        else each * product(x) ** -1
        if x.is_scalar
        else each
        for each in parts
        if x.name in each.term.free
    ]
    if not rates or any(x.name in each.term.free for each in rates):
        return None
    rest = added((-each for each in parts if x.name not in each.term.free), term.shape)
    if any(each.arrays for each in rates):
        rates = [each if each.arrays else each * product(t.Identity(x.shape[0])) for each in rates]
    rate = added(collected(rates), rates[0].term.shape)
    return times(rate**-1, rest) if product(rate).number else None


def part_of_the_way(claim: Relation, router: Router) -> Working:
    """The moves that bring the sides closest, and what the kernel's proof of the rest uses."""
    facts = router.facts
    part = claim if (found := _narrowed(claim, router, 1)) is None else found
    intro = Working(complete=False) + (said("Only this part changes:") if part != claim else Working())
    route = router.first(part if part.sign == "=" else part.having(sign="="))
    for lefts, rights in _telling(route):
        a, b = lefts[-1].after if lefts else part.left, rights[-1].after if rights else part.right
        if not (proof := facts.proof(Relation(a, part.sign, b), LINE_WORK)):
            continue
        telling = (
            x
            for x in proof.hypotheses
            if getattr(x.claim, "sign", "=") == "=" or (part.sign != "=" and not is_sign(x.claim))
        )
        named = [f"the lemma {name}" for name in proof.lemmas] + [facts.cite(each) for each in telling]
        reasons = (*(f"by {name}" for name in named), *["more algebra, not shown"] * (not proof.lemmas))
        lines = [*(line_of(link, "=") for link in lefts), Line(part.sign, b, reasons, proof.hypotheses)]
        lines += [line_of(link, "=", backwards=True) for link in reversed(rights)]
        if (lines[1:] or part != claim) and (working := calculation(part.left, shortened(part.left, lines), facts)):
            return intro + working
    return Working(complete=False)


def _telling(route: Route) -> Iterator[tuple[list[Link], list[Link]]]:
    """Beginnings of a route that are worth showing, longest first."""

    def beginning(links: list[Link], tells: Callable[[Link], bool]) -> list[Link]:
        short = list(takewhile(lambda link: size(link.after) < 50 and link.move not in moves.LAST_RESORTS, links))
        return short[: max((n + 1 for n, link in enumerate(short) if tells(link)), default=0)]

    lefts = beginning(route.left, lambda link: link.move not in (*moves.ALGEBRA, *moves.TIDYING))
    rights = beginning(
        list(takewhile(_reads_backwards, route.right)), lambda link: link.move not in (*moves.ALGEBRA, *moves.TIDYING)
    )
    yield lefts, rights[:2]
    yield lefts[:1], []
    yield [], []


EQUATION: list[Plan] = [
    by_stationary_point,
    directly,
    at_the_optimum,
    by_entries,
    by_multiplying,
    from_a_hypothesis,
    by_difference,
]
INEQUALITY: list[Plan] = [at_the_optimum, by_algebra, directly, from_a_hypothesis, by_signs]

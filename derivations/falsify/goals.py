"""A claim as the simple goals that must all hold, each under its own hypotheses."""

from collections.abc import Iterator
from itertools import islice, product

from msgspec.structs import replace

from derivations import terms as t
from derivations.falsify.evaluation.truth import spelt
from derivations.falsify.laws.claims import tests_of_law
from derivations.falsify.outcomes import Unevaluable
from derivations.falsify.sampling.pieces import FLIPPED, Piece, cut, finite_set
from derivations.falsify.survey import is_searched, renamed, size_names
from derivations.terms import Claim, Context, Hypothesis, walk

MAX_BRANCHES = 16
PREMISE = "the premise"


def _up_to(claim: t.UpTo, context: Context) -> tuple[Claim, Context]:
    """The constant is the same at a second value of what varies, which meets the hypotheses too."""
    if any(name in size_names(walk(claim), claim.free) for name in claim.vary):
        raise Unevaluable("a size is among the names that vary")
    names = {name: replace(name, latex=name.latex + "'") for name in claim.vary}
    conditional = any(isinstance(item.claim, t.Distributed) and item.claim.parents for item in context)
    if conditional or any(isinstance(item, t.Observed) for item in walk(claim)):
        return _at_other_values(claim, names, context)
    for item in context:  # a law that moves with them is that of another variable
        if isinstance(item.claim, t.Distributed) and any(name in item.claim.free for name in claim.vary):
            names.setdefault(item.claim.name, item.claim.name.fresh())
    left, right = claim.left, claim.right
    other_left, other_right = renamed(left, names), renamed(right, names)
    copies = [
        Hypothesis(item.label, renamed(item.claim, names))
        for item in context
        if any(name in item.claim.free for name in claim.vary)
    ]
    if claim.kind == "summand":
        return t.Relation(left - right, "=", other_left - other_right), (*context, *copies)
    if left.is_scalar:
        return t.Relation(left / right, "=", other_left / other_right), (*context, *copies)
    return t.Relation(t.Vec(left) * t.Vec(other_right).T, "=", t.Vec(right) * t.Vec(other_left).T), (*context, *copies)


def _at_other_values(claim: t.UpTo, names: dict[t.Name, t.Name], context: Context) -> tuple[Claim, Context]:
    """The same for densities, where the laws move with what varies and the other outcomes stay."""
    if not claim.left.is_scalar or any(name.ranges or name.inputs for name in names):
        raise Unevaluable("a density is compared up to a constant only as single values vary")
    there = here = claim.left - claim.right if claim.kind == "summand" else claim.left / claim.right
    for name, other in names.items():
        there = t.At(name, other.use, there)
    copies = []
    for label, said in ((item.label, item.claim) for item in context):
        if isinstance(said, t.Distributed):
            copies += [Hypothesis(label, said.having(name=names[said.name]))] if said.name in names else []
        elif not names.keys().isdisjoint(said.free):
            copies.append(Hypothesis(label, renamed(said, names)))
    return t.Relation(here, "=", there), (*context, *copies)


def goals(claim: Claim, context: Context) -> Iterator[tuple[Claim, Context]]:
    match claim:
        case t.And(claims):
            for part in claims:
                yield from goals(part, context)
        case t.Implies(premise, conclusion):
            yield from goals(conclusion, (*context, Hypothesis(PREMISE, premise)))
        case t.Iff(left, right):
            yield from goals(t.And((t.Implies(left, right), t.Implies(right, left))), context)
        case t.ForAll(variables, body):
            taken = t.free_names(*(item.claim for item in context))
            clashes = {name: name.fresh() for name in variables if name in taken}
            yield from goals(renamed(body, clashes) if clashes else body, context)
        case t.Trait():
            yield from goals(spelt(claim), context)
        case t.UpTo():
            yield _up_to(claim, context)
        case t.Follows():
            yield from ((goal, context) for goal in tests_of_law(claim, context))
        case t.Misshapen(_, clashes):
            sides = zip(*(clashes or [(t.ZERO, t.ONE)]), strict=True)
            yield t.Relation(t.Blocks((next(sides),)), "=", t.Blocks((next(sides),))), context
        case _:
            yield claim, context


def at_each_value(goal: Claim) -> Claim | None:
    """What a bound on a supremum from above, or on an infimum from below, says of every value. It may be infinite."""
    if not isinstance(goal, t.Relation) or goal.sign == "!=" or sum(map(is_searched, walk(goal))) != 1:
        return None
    for side, sign, other in ((goal.left, goal.sign, goal.right), (goal.right, FLIPPED.get(goal.sign, "="), goal.left)):
        if isinstance(best := t.unwritten(side), t.Optimum) and is_searched(best):
            bound: t.Sign = "<=" if best.operation == "max" else ">="
            if sign in ("=", bound, bound[0]):
                fresh = {name: name.fresh() for name in best.variables}
                holds = t.Relation(renamed(best.body, fresh), bound, other)
                return t.Implies(renamed(t.And(best.constraints), fresh), holds)
    return None


def at_start(goal: Claim, context: Context) -> Iterator[tuple[t.Relation, str]]:
    """For an equation with an integral from a number up to any time: its sides and their first two rates, there.

    Under an equation of motion these need no solution beyond the start, and the midpoint rule gives them exactly.
    """
    if not (isinstance(goal, t.Relation) and goal.sign == "="):
        return
    match [node for node in walk(goal) if type(node) is t.Integral]:
        case [t.Integral(variable, t.Number() as start, t.Use(time, (), ()) as end, body) as integral]:
            claims = [item.claim for item in context]
            free = time.field == "real" and not time.random and time in goal.free and time not in t.free_names(*claims)
            if not free or t.Derivative not in map(type, walk(*claims)):
                return
            rough = (end - start) * t.At(variable, (start + end) / 2, body)
            sides = [_with(side, integral, rough) for side in (goal.left, goal.right)]
            for what in ("", "rates of change of the ", "second derivatives of the "):
                left, right = (t.At(time, start, side) for side in sides)
                yield t.Relation(left, "=", right), f"these are the {what}sides at {time.latex} = {start.value}"
                sides = [t.Derivative(side, time.use) for side in sides]


def at_anchor(goal: Claim, context: Context, anchor: t.Term) -> Claim | None:
    """An equation under an equation of motion, with its free times at the number where solutions start."""
    taken = t.free_names(*(item.claim for item in context))
    arguments = (each for node in walk(goal) if type(node) is t.Use for each in node.arguments)
    times = [name for name in t.free_names(*arguments) if name in goal.free and name not in taken]
    times = [name for name in times if name.field == "real" and name.shape == t.SCALAR and not name.inputs]
    if anchor.free or any(name.random or name.ranges for name in times):
        return None
    if not (times and isinstance(goal, t.Relation) and goal.sign == "="):
        return None
    left, right = goal.left, goal.right
    for time in times:
        left, right = (t.At(time, anchor, side) for side in (left, right))
    return t.Relation(left, "=", right)


def _with(term: t.Term, old: t.Term, new: t.Term) -> t.Term:
    return new if term == old else term.map(lambda part: _with(part, old, new) if isinstance(part, t.Term) else part)


def branches(context: Context) -> list[Context]:
    """The context with one alternative chosen from each "or", in every way."""
    options: list[list[Hypothesis]] = []
    for item in context:
        for piece in cut(Piece(item.label, item.claim)):
            split = isinstance(piece.body, t.Or) and not piece.variables and finite_set(piece) is None
            claims = piece.body.claims if isinstance(piece.body, t.Or) and split else (piece.claim,)
            options.append([Hypothesis(item.label, claim) for claim in claims])
    return list(islice(product(*options), MAX_BRANCHES))

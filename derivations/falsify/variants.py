"""Narrower problems, whose samples are built to meet hypotheses about all values, and to meet them at their extremes.

Each keeps or strengthens every hypothesis, so its counterexamples are counterexamples to the step.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import reduce

from msgspec.structs import replace

from derivations import terms as t
from derivations.falsify.classes.curves import Curves
from derivations.falsify.classes.landmarks import Reach
from derivations.falsify.classes.regions import Region
from derivations.falsify.evaluation.truth import is_finite
from derivations.falsify.sampling import quadratic
from derivations.falsify.sampling.functions import AnyForm, Form
from derivations.falsify.sampling.pieces import FLIPPED, Piece, plain, two_sided
from derivations.falsify.sampling.plan import Plan
from derivations.falsify.survey import derivative_of, renamed
from derivations.terms import Hypothesis, Name, bare_random, build


def _is_inequality(piece: Piece) -> bool:
    return isinstance(piece.body, t.Relation) and piece.body.sign in FLIPPED


def _narrowed(
    plan: Plan,
    changes: Mapping[Piece, Sequence[Piece]] = {},
    forms: Mapping[Name, AnyForm] = {},
    fading: Collection[Name] = (),
) -> Plan:
    pieces = [new for piece in plan.pieces for new in changes.get(piece, (piece,))]
    built = {name: form for name, form in plan.forms.items() if not isinstance(form, Form)}  # these keep their classes
    for name, form in built.items():
        if isinstance(form, Curves) and isinstance(wanted := forms.get(name), Form):
            built[name] = replace(form, quadratic=not wanted.bend)
    context = (*plan.declarations, *(Hypothesis(piece.label, piece.claim) for piece in pieces))
    return Plan(plan.goal, context, plan.unsolved, {**forms, **built}, fading, plan.implied)


def _decidable(piece: Piece, degrees: Mapping[Name, int]) -> list[Piece]:
    """Statements that imply the piece and can be decided for polynomials of these degrees, if there are such."""
    options = [piece], quadratic.unguarded(piece, degrees)
    return next((parts for parts in options if all(quadratic.decided(part, degrees) for part in parts)), [])


def _degrees(pieces: Sequence[Piece], functions: Sequence[Name]) -> dict[Name, int]:
    """2 for a function with scalar values, unless some hypothesis can be decided only if it is affine."""
    degrees = {name: 2 if name.shape == t.SCALAR else 1 for name in functions}
    for piece in pieces:
        lower = degrees | {name: 1 for name in functions if name in piece.body.free}
        if not _decidable(piece, degrees) and _decidable(piece, lower):
            degrees = lower
    return degrees


def _of_functions(plan: Plan) -> Iterator[Plan]:
    """Polynomials, for which many hypotheses can be decided; then those with bends, bounded waves and exponentials."""
    inequalities = [piece.claim for piece in plan.sweeping if _is_inequality(piece)]
    solved = Plan(plan.goal, plan.context, [*plan.unsolved, *inequalities]).rules
    functions = [
        name
        for name in t.free_names(*(piece.claim for piece in plan.sweeping))
        if name.inputs and name.field == "real" and not (name.random or name in solved or plan.built.get(name))
    ]
    if not (functions := [name for name in functions if not isinstance(plan.forms.get(name), Region)]):
        return
    highest, affine = _degrees(plan.sweeping, functions), dict.fromkeys(functions, 1)
    choices = [highest, affine][: 1 + (highest != affine)]
    for degrees in choices:
        decidable = {piece: parts for piece in plan.sweeping if (parts := _decidable(piece, degrees))}
        yield _narrowed(plan, decidable, {name: Form(degrees[name], "", 0) for name in functions})
    for degrees in choices:
        yield _narrowed(plan, forms={name: Form(degrees[name], "hyperbola", 2) for name in functions})
    for form in Form(0, "sin", 2), Form(0, "exp", 1):
        yield _narrowed(plan, forms=dict.fromkeys(functions, form))


def _tightened(piece: Piece) -> list[Piece]:
    """The equation that is the extreme case of an inequality."""
    body = piece.body
    if not (isinstance(body, t.Relation) and body.sign in ("<=", ">=")):
        return [piece]
    counts = piece.guard is not None and any(name.field == "integer" for name in piece.guard.free)
    return [replace(piece, body=body.having(sign="="), guard=piece.guard if counts else None)]


def _in_logarithms(piece: Piece) -> Piece:
    """A bound by an exponential, in the form on which Newton's method is quick."""
    for side in map(plain, (piece.body.left, piece.body.right) if isinstance(piece.body, t.Relation) else ()):
        match side:
            case t.Apply("exp") | t.Pow(t.Constant("e")) if side.is_scalar:
                return replace(piece, body=piece.body.map(build.log))
    return piece


def _normal(name: Name, shared: Name | None = None) -> list[Hypothesis]:
    """That a name is a centred normal variable: an independent one, or a multiple of the `shared` one."""
    deviation = t.Use(Name(f"deviation of the {'proportional' if shared else 'centred'} normal {name.latex}"))
    law = (
        build.equal(t.Use(name), deviation * t.Use(shared))
        if shared
        else t.Distributed(name, "normal", (t.ZERO, deviation**2))
    )
    return [Hypothesis(f"{name.latex} is normal", claim) for claim in (law, deviation > 0)]


def _of_laws(plan: Plan) -> Iterator[Plan]:
    """Normal laws that meet the bounds on their means with equality, which can be confirmed where a bound cannot."""
    pieces = [piece for piece in plan.sweeping if any(name in piece.body.free for name in plan.finite)]
    bounded = {name for piece in plan.pieces for name in bare_random(piece.claim)}
    names = [
        name
        for name in t.free_names(*(piece.claim for piece in pieces))
        if name in plan.finite and name.field == "real" and not (name in bounded or name.inputs or plan.built.get(name))
    ]
    if not names:
        return
    tight = _narrowed(plan, {piece: _tightened(_in_logarithms(piece)) for piece in pieces}).context
    yield Plan(plan.goal, [*tight, *(item for name in names for item in _normal(name))], plan.unsolved)
    if len(names) > 1 and not plan.independent and all(name.shape == t.SCALAR and not name.ranges for name in names):
        shared = Name("Z", random=True)
        standard = Hypothesis("Z is normal", t.Distributed(shared, "normal", (t.ZERO, t.ONE)))
        laws = [standard, *(item for name in names for item in _normal(name, shared))]
        yield Plan(plan.goal, [*tight, *laws], plan.unsolved)


def _is_recurrence(piece: Piece) -> bool:
    """Whether an inequality bounds the next member of a sequence, or the rate of a function, by earlier values."""
    uses = {item for item in t.walk(piece.body) if isinstance(item, t.Use) and item.children and item.name.body is None}
    if any(isinstance(item, t.Derivative) for item in t.walk(piece.body)):
        return len(piece.variables) == 1 and piece.variables[0].shape == t.SCALAR
    return len(uses) > len({use.name for use in uses}) and all(name.field == "integer" for name in piece.variables)


def _slackened(piece: Piece) -> list[Piece]:
    """A recurrence that misses its bound by a share of it, which each step draws afresh."""
    body, counters = piece.body, [name for name in piece.variables if name.field == "integer" and not is_finite(name)]
    if not (isinstance(body, t.Relation) and body.left.is_scalar and len(counters) == 1 and counters[0].within):
        return [piece]
    share = t.Use(Name("slack", ranges=(counters[0].within,)), (t.Use(counters[0]),))
    missed = (1 + abs(body.right)) * share**2 / 8 if ">" in body.sign else -abs(body.right) * share**2 / (1 + share**2)
    return [replace(piece, body=build.equal(body.left, body.right + missed))] if "=" in body.sign else [piece]


def _positive(piece: Piece) -> list[Piece]:
    """That a function is never below 0, as the trait that it can be built to have."""
    match piece.body:
        case t.Relation(t.Use(name, (), (_,)), ">" | ">=", t.ZERO) if name.entrywise and name.body is None:
            return [Piece(piece.label, t.Trait(name, "positive"))]
    return [piece]


def _of_recurrences(plan: Plan) -> Iterator[Plan]:
    """Sequences that fall to 0 and exponentials, which can be confirmed; then any that meet or miss their bounds."""
    if not (pieces := [piece for piece in plan.sweeping if _is_inequality(piece) and _is_recurrence(piece)]):
        return
    names = [name for name in t.free_names(*(piece.claim for piece in pieces)) if name in plan.names]
    free = [name for name in names if name.field == "real" and not (name.random or name in plan.traits)]
    tight = {piece: _tightened(piece) for piece in pieces}
    endless = [name for name in free if len(name.ranges) == 1 and not name.inputs and name.ranges[0][1] == t.INFINITY]
    if fading := [name for name in endless if name not in plan.rules and not name.ranges[0][0].free]:
        yield _narrowed(plan, fading=fading)
    signs = {piece: _positive(piece) for piece in plan.sweeping}
    if positive := [part.body.name for parts in signs.values() for part in parts if isinstance(part.body, t.Trait)]:
        yield _narrowed(plan, signs | tight, forms=dict.fromkeys(positive, Form(1, "", 0)))
    yield _narrowed(plan, tight)
    if any(_slackened(piece) != [piece] for piece in pieces):
        yield _narrowed(plan, {piece: _slackened(piece) for piece in pieces})


def _of_bounds(plan: Plan) -> Iterator[Plan]:
    """A function or a derivative that is built to lie between -b and b, from |f(u)| ≤ b."""
    changes = {}
    for piece in plan.probed:
        if (parts := two_sided(piece)) and isinstance(body := parts[0].body, t.Relation) and derivative_of(body.left):
            changes[piece] = [*parts, replace(piece, body=body.right > 0)]
    if changes:
        yield _narrowed(plan, changes)


def _of_sets(plan: Plan) -> Iterator[Plan]:
    """Sets that are as wide as they may be, with quadratic functions on them."""
    widths = (piece for piece in plan.pieces if isinstance(piece.body, t.Relation) and type(piece.body.left) is Reach)
    tight = {piece: _tightened(piece) for piece in widths}
    quadratics = {name: Form(2, "", 0) for name, form in plan.forms.items() if isinstance(form, Curves)}
    if any(isinstance(form, Region) and form.bounded for form in plan.forms.values()) and (tight or quadratics):
        yield _narrowed(plan, tight, quadratics)


def _of_dependence(plan: Plan) -> Iterator[Plan]:
    """Random names that move with one that has a law, unless they are declared independent of it.

    The usual samples draw the two kinds apart. Here the goal and the hypotheses are about a changed copy of each name.
    """
    claims = [plan.goal, *(piece.claim for piece in plan.pieces)]
    held = {name for item in t.walk(*claims) if isinstance(item, t.Expectation) for name in item.over}
    bounded = {name for piece in plan.pieces for name in bare_random(piece.claim)}
    for source in (name for name in plan.laws if name not in held):
        copies = {
            name: copy
            for name in plan.finite
            if name not in held and not any({name, source} <= set(group) for group in plan.independent)
            if (copy := _moving_with(plan, name, source, name in bounded))
        }
        if copies:
            context = [
                item
                if isinstance(item.claim, t.Trait | t.Independent)
                else replace(item, claim=renamed(item.claim, dict(copies)))
                for item in plan.context
            ]
            coupled = Plan(renamed(plan.goal, dict(copies)), context)
            for name in copies:  # copies that share one source are no longer independent
                if "iid" in plan.traits.get(name, ()) and not _is_paired(name, plan.laws[source]):
                    coupled.doubts.append(f"only if {name.latex} depends on {source.latex}; is it independent?")
            yield coupled


def _of_conditions(plan: Plan) -> Iterator[Plan]:
    """An observed name as a sum of names with laws or of iid members, which the usual samples draw apart from it."""
    constrained = t.free_names(*(item.claim for item in plan.context if not isinstance(item.claim, t.Distributed)))
    parents = {parent for law in plan.laws.values() for parent in law.parents}
    observed = bare_random(*(each.variable for each in plan.observed))
    sources = [*plan.laws, *plan.dependence.iid]
    sums = [_total(source) for source in sources] if observed else []
    sums += [t.Add(tuple(sums))] if sums[1:] else []
    for name in (name for name in observed if name in plan.finite and name not in (*constrained, *parents)):
        for total in sums if name.shape == t.SCALAR and not name.ranges else ():
            copy = total.name if isinstance(total, t.Use) else build.define(name.latex, total)
            yield Plan(renamed(plan.goal, {name: copy}), plan.context)


def _total(name: Name) -> t.Term:
    """The sum of the first entries of its members."""
    indices = tuple(build.index("i", *span) for span in name.ranges)
    member = t.Use(name, indices)
    return reduce(lambda body, index: build.total(index, body), indices, member if member.is_scalar else member[1, 1])


def _moving_with(plan: Plan, name: Name, source: Name, bounded: bool) -> Name | None:
    """A copy of a name that depends on the source and keeps its adjectives. A bounded one only shrinks towards 0."""
    traits, paired = set(plan.traits.get(name, ())), name.ranges == source.ranges
    if name.inputs or name.field != "real" or traits & {"simplex", "joint", "orthogonal"}:
        return None
    indices = tuple(build.index("i", *span) for span in name.ranges)
    drawn = t.Use(source, indices if paired else tuple(lower for lower, _ in source.ranges))
    value, entry = t.Use(name, indices), drawn if drawn.is_scalar else t.Entry(drawn, t.ONE, t.ONE)
    linear, square = (t.Use(Name(f"part of {name.latex} that is {source.latex}{power}")) for power in ("", "^2"))
    if bounded or traits - {"iid"}:
        body = value / (1 + (linear + square * entry) ** 2)
    else:
        shift = linear * entry + square * entry**2
        body = value + (shift if value.is_scalar else t.Filled(shift, *value.shape))
    return build.define(name.latex, body, tuple(index.name for index in indices), name.ranges)


def _is_paired(name: Name, law: t.Distributed) -> bool:
    """Whether the law has one independent copy for each member of the name."""
    return name.ranges == law.name.ranges and t.free_names(*law.parameters).keys().isdisjoint(law.indices)


def variants(plan: Plan) -> Iterator[Plan]:
    """Each once. A function that keeps its class comes out the same in several."""
    seen = [_statement(plan)]
    for variant in _all(plan):
        if (statement := _statement(variant)) not in seen:
            seen.append(statement)
            yield variant


def _statement(plan: Plan) -> tuple[object, ...]:
    """Two plans that agree in this draw the same samples."""
    claims = dict.fromkeys([each.claim for each in plan.declarations] + [piece.claim for piece in plan.pieces])
    return plan.goal, plan.shown, list(claims), plan.forms, plan.fading, plan.unsolved, plan.implied


def _all(plan: Plan) -> Iterator[Plan]:
    if plan.laws and plan.finite:
        yield from _of_dependence(plan)
    yield from _of_conditions(plan)
    yield from _of_sets(plan)
    if plan.sweeping:
        yield from _of_functions(plan)
        yield from _of_bounds(plan)
        yield from _of_laws(plan)
        yield from _of_recurrences(plan)

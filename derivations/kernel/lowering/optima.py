"""The normal forms of optima, optimisers and projections. Trusted."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from derivations import terms as t
from derivations.kernel.admission import check
from derivations.kernel.analysis import duality
from derivations.kernel.definedness import conditions
from derivations.kernel.forms import matrices
from derivations.kernel.forms.binding import entry, substitute
from derivations.kernel.forms.derivatives import derivative
from derivations.kernel.forms.intervals import REALS
from derivations.kernel.forms.optima import Constraint, entrywise, nowhere_positive, supremum
from derivations.kernel.forms.poly import ONE, Poly, Stuck, Symbol, is_random, total
from derivations.kernel.forms.scalars import delta, index
from derivations.kernel.forms.signs import Sign, evident, infinite, inhabited, interval_of, risks
from derivations.kernel.forms.sums import span
from derivations.kernel.lowering.names import argument_values, places_of
from derivations.kernel.lowering.state import Condition, Lowering, Scope, lowers
from derivations.kernel.lowering.symbols import bare, mentioned


def distance(low: Lowering, claim: t.Member, scope: Scope) -> Poly:
    """From the set. A member's is 0."""
    check(not claim.value.complex_valued and not scope.complex)
    return entry(
        low.symbols.distance(claim.region),
        *argument_values(low, claim.region, [low.entries(claim.value, scope)], scope),
    )


@lowers(t.Projection)
def _projection(low: Lowering, term: t.Projection, scope: Scope, i: Poly, j: Poly) -> Poly:
    check(not term.value.complex_valued and not scope.complex)
    low.symbols.distance(term.region)
    point = argument_values(low, term.region, [low.entries(term.value, scope)], scope)
    return entry(low.symbols[term.region], *places_of(term.region, i, j), *point)


def _constraints(low: Lowering, claim: t.Claim, scope: Scope) -> Iterator[Constraint]:
    match claim:
        case t.And(claims):
            yield from (each for part in claims for each in _constraints(low, part, scope))
        case t.Member():
            yield -distance(low, claim, scope), ">="
        case t.Relation(left, "!=", right) if not left.is_scalar:
            yield low.scalar(t.Norm(left - right) ** 2, scope), ">"
        case t.Relation(left, sign, right):
            gap = right - left if "<" in sign else left - right
            yield low.scalar(gap, scope) if gap.is_scalar else low.array(gap, scope), sign.replace("<", ">")  # type: ignore[misc]
        case t.ForAll((row, *others), t.Relation(left, sign, right)) if (
            left.is_scalar and sign != "!=" and not others[1:]
        ):
            column = others[0] if others else t.Name("j", field="integer", within=t.SCALAR)
            check(row.within and column.within and row.within[0] == column.within[0] == t.ONE)
            assert row.within and column.within
            sides = (t.Tabulate(row, column, row.within[1], column.within[1], side) for side in (left, right))
            sizes = low.scalar(row.within[1], scope), low.scalar(column.within[1], scope)
            check(all(evident(size, ">") and not infinite(size) for size in sizes))
            count = len(low.conditions)
            yield from _constraints(low, t.Relation(next(sides), sign, next(sides)), scope)
            check(not any(each.ranged for each in low.conditions[count:]))  # an instance out of range asks nothing
        case _:
            raise Stuck("a constraint that is not an equation, an inequality or a convex set")


def _within(scope: Scope, names: Sequence[t.Name], variables: Sequence[Symbol]) -> Scope:
    for name, symbol in zip(names, variables, strict=True):
        scope = scope.holding(name, lambda i, j, name=name, symbol=symbol: entry(symbol, *places_of(name, i, j)))  # type: ignore[misc]
    return scope


def _bounded(low: Lowering, name: t.Name, symbol: Symbol, constraints: Sequence[Constraint], scope: Scope) -> Symbol:
    """The variable with the bounds that constraints put on all its entries."""
    found, spans = REALS, [(ONE, low.scalar(size, scope)) for size in name.shape if size != t.ONE]
    for indices, poly, sign in entrywise(constraints):
        own = entry(symbol, *(each.poly for each in indices))
        if [each.span for each in indices] == spans and poly.free.isdisjoint(indices) is not bool(indices):
            slope = poly.terms.get(next(iter(own.terms)), 0)
            if symbol not in (rest := poly - own * slope).free and sign != "!=":
                found = found.meet(interval_of(ONE * slope, rest, sign))
    return replace(symbol, bounds=found) if found.low < found.high else symbol


def _for_each(poly: Poly, places: frozenset[Symbol]) -> Poly:
    """The form as a column, if it has an index."""
    if not places:
        return poly
    place, *others = places
    check(not others and span(place)[0] == ONE)
    return matrices.array(span(place)[1], ONE, lambda i, _: substitute(poly, {place: i}))


def _as_constraint(condition: Condition, places: frozenset[Symbol]) -> Constraint:
    """Just what the term needs in order to be defined. For an inner optimum, that is any relation that uses it."""
    poly, item = condition.poly, condition.poly.atom
    check(not condition.indebted and not is_random(poly))  # under a mean, it is about all outcomes at once
    if item and item.head == "unknown" and item.args[0].atom and item.args[0].atom.head == "optimum":
        return _for_each(item.args[0] ** 2 + 1, poly.free & places), ">"
    check(condition.certain)
    return _for_each(poly, poly.free & places), condition.sign


def _lowered(low: Lowering, term: t.Optimum, scope: Scope) -> tuple[list[Symbol], Poly, list[Constraint]]:
    """The variables, what is to be largest, and the constraints, among which are the conditions for being defined."""
    check(not scope.complex and len(set(term.variables)) == len(term.variables))
    check(all(name.field == "real" and not (name.random or name.ranges or name.inputs) for name in term.variables))
    variables = [bare(name, lambda size: low.scalar(size, scope)) for name in term.variables]
    with low.apart(variables):
        stated = list(_constraints(low, t.And(term.constraints), _within(scope, term.variables, variables)))
    variables = [_bounded(low, *pair, stated, scope) for pair in zip(term.variables, variables, strict=True)]
    earlier = set(low.universal)
    with low.apart(variables) as noted:
        inner = _within(scope, term.variables, variables)
        body, constraints = low.scalar(term.body, inner), list(_constraints(low, t.And(term.constraints), inner))
    forms = [body, *(poly for poly, _ in constraints)]
    known = earlier.union(variables, low.symbols.made.values(), *(each.free for each in forms))
    domain = [_as_constraint(each, frozenset(low.universal - earlier)) for each in noted]
    check(all(poly.free <= known for poly, _ in domain) and all(each.real for each in (*forms, *dict(domain))))
    for item in (item for each in forms for item in each.walk() if item.head == "integral"):  # it may diverge
        check(item.free.isdisjoint(variables) or (item in body.atoms and not conditions((item, 1))))
    constraints = [each for each in constraints if not evident(*next(entrywise([each]))[1:])]
    constraints = list(dict.fromkeys([*constraints, *domain]))
    return variables, body if term.operation == "max" else -body, constraints


def _is_definite(low: Lowering, value: Poly) -> bool:
    """Whether it is evidently a positive multiple of a positive-definite array."""
    size, (scale, rest) = matrices.shape(value)[0], matrices.split_scale(value)
    known = [
        matrices.array(size, size, lambda i, j: delta(i - j)),
        *(each for each, level in low.definite.items() if level == 2 and each not in low.indebted_arrays),
    ]
    known += (
        low.array(name.use, low.top)
        for name in low.symbols.made
        if low.symbols.has(name, "positive-definite") and not name.ranges + name.inputs
    )
    return any(own == rest and evident(scale * factor, ">") for factor, own in map(matrices.split_scale, known))


def at_all_points(low: Lowering, points: tuple[t.Name, ...], claim: t.Claim, scope: Scope) -> Poly:
    """Not zero if an inequality holds for all values of some real variables that meet its premises."""
    premises: list[t.Claim] = []
    while isinstance(claim, t.Implies):
        premises, claim = [*premises, claim.premise], claim.conclusion
    check(isinstance(claim, t.Relation) and claim.left.is_scalar and claim.sign not in ("=", "!="))
    assert isinstance(claim, t.Relation)
    excess = claim.left - claim.right if "<" in claim.sign else claim.right - claim.left
    return nowhere_positive(*_lowered(low, t.Optimum("max", points, excess, tuple(premises)), scope))


def _as_reduction(term: t.Optimum) -> t.Term:
    index, *others = term.variables
    check(index.within and not others)
    assert index.within
    return t.Reduce(
        term.operation, index, *index.within, term.body, t.And(term.constraints) if term.constraints else None
    )


@lowers(t.Optimum)
def _optimum(low: Lowering, term: t.Optimum, scope: Scope, i: Poly, j: Poly) -> Poly:
    if term.variables[0].field == "integer":
        return low.scalar(_as_reduction(term), scope)
    variables, body, constraints = _lowered(low, term, scope)
    value, direction = supremum(variables, body, constraints), 1 if term.operation == "max" else -1
    if len(variables) == 1 and variables[0].rank == 1:
        size = low.scalar(t.dimension(t.Mul(*term.variables[0].shape)), scope)
        for lemma, rule in duality.RULES:
            with suppress(Stuck):
                if (found := rule(variables[0], size, body, constraints, partial(_is_definite, low))) and low.may_use(
                    lemma
                ):
                    low.lemmas[lemma] = None
                    low.owed += found[1]
                    return found[0] * direction
    low.doubt(total([item.poly for item in value.atoms if item not in body.atoms]))
    return value * direction


@lowers(t.Optimiser)
def _optimiser(low: Lowering, term: t.Optimiser, scope: Scope, i: Poly, j: Poly) -> Poly:
    """A symbol of its own, with an index for each that a binder has given the problem."""
    problem, (name,) = term.problem, term.problem.variables
    bound = tuple(each for each in term.free if each in scope.values)
    check(not any(each.body is not None and each in scope.values for each in mentioned(term)))
    check(all(each.field == "integer" and not each.ranges and each.shape == t.SCALAR for each in bound))
    check(not any(each.random for each in term.free))
    member = [low.scalar(each.use, scope) for each in bound]
    check(all(each.integer and not is_random(each) for each in member))
    check(name.field != "complex" and not (name.random or name.ranges or name.inputs))
    if (term, bound) not in low.optimisers:
        symbol = bare(name, lambda size: low.scalar(size, scope))
        if name.field == "real" and not member and low.guard is None:
            bounds = _lowered(low, problem, scope)[0][0].bounds
            symbol = symbol if low.indebted else replace(symbol, bounds=bounds)
        within = symbol.span if not member and inhabited(symbol) else None  # it must have a value in any case
        low.optimisers[term, bound] = replace(symbol, rank=symbol.rank + len(member), span=within)
    symbol, declared = low.optimisers[term, bound], {*low.universal, *low.symbols.made.values()}
    low.doubt(use := entry(symbol, *member, *(ONE for _ in places_of(name, i, j))))
    if low.guard is None and all(each.free <= declared for each in member):
        low.chosen.setdefault(use, (term, symbol, scope, member))
    return entry(symbol, *member, *places_of(name, i, j))


def optimality(
    low: Lowering, term: t.Optimiser, symbol: Symbol, scope: Scope, member: Sequence[Poly]
) -> Iterator[tuple[tuple[Symbol, ...], Poly, Sign]]:
    """What holds at an optimiser, each for all values of some indices: it is allowed, it is best, and it is stationary.

    In a convex set, stationary means that a step along the gradient projects back onto it.
    """
    problem, (name,) = term.problem, term.problem.variables
    there = scope.holding(name, lambda i, j: entry(symbol, *member, *places_of(name, i, j)))
    if name.field == "integer":
        yield from (((), gap, ">=") for gap in _inside(low, name, there) if not infinite(gap))
        yield (), low.scalar(problem.body, there) - low.scalar(problem, scope), "="
        return
    [variable], body, constraints = _lowered(low, problem, scope)

    def at(poly: Poly) -> Poly:
        return substitute(poly, {variable: lambda *places: entry(symbol, *member, *places)})

    places = [index(low.scalar(size, scope)) for size in name.shape if size != t.ONE]
    own = entry(variable, *(each.poly for each in places))
    limits: list[Constraint] = [
        (own - end if n == 0 else own * -1 + end, ">" if strict else ">=")
        for n, (end, strict) in enumerate(zip(variable.bounds[:2], variable.bounds[2:4], strict=True))
        if not isinstance(end, float)
    ]
    yield from ((tuple(places), at(gap), sign) for gap, sign in limits)
    yield from ((indices, at(poly), sign) for indices, poly, sign in entrywise(constraints))
    yield (), at(body) - low.scalar(problem, scope) * (1 if problem.operation == "max" else -1), "="
    smooth = all(evident(*risk) for risk in risks(body, smooth=True) if variable in risk[0].free)
    if not smooth or any(sign != ">" for _, sign in limits):
        return
    if not constraints:
        yield tuple(places), at(derivative(body, variable, *(each.poly for each in places))), "="
    elif (
        isinstance(claim := next(iter(problem.constraints), None), t.Member)
        and claim.value == name.use
        and len(constraints) == 1
    ):

        def ahead(i: Poly, j: Poly) -> Poly:
            return at(entry(variable, *places_of(name, i, j)) + derivative(body, variable, *places_of(name, i, j)))

        point = argument_values(low, claim.region, [ahead], scope)
        yield tuple(places), entry(low.symbols[claim.region], *(each.poly for each in places), *point) - at(own), "="


def _inside(low: Lowering, name: t.Name, scope: Scope) -> list[Poly]:
    assert name.within
    return [low.scalar(gap, scope) for gap in (name.use - name.within[0], name.within[1] - name.use)]

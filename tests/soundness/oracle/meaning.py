"""The value of a term and the truth of a claim, read straight off the docstrings of the nodes."""

import math
from dataclasses import dataclass
from functools import reduce
from itertools import product

import numpy as np
from flint import acb
from soundness.oracle import members, orders, problems, spectra
from soundness.oracle.chance import Observation
from soundness.oracle.numbers import (
    Outside,
    Undefined,
    Unknown,
    array,
    entrywise,
    identity,
    integer,
    is_integer,
    number,
    tabulate,
)
from soundness.oracle.world import World

from derivations import terms as t

SIGNS = {"=": (0,), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}


def boxed(x):
    return array([[x]])


def value(world, term, scope):
    """The matrix that a term stands for. `scope` holds matrices, or functions of a scope, a member and arguments."""
    world.spend()

    def of(part):
        return value(world, part, scope)

    def scalar(part):
        return of(part)[0, 0]

    def end(limit):
        sign = -1 if isinstance(limit, t.Neg) else 1
        return sign * math.inf if limit in (t.INFINITY, t.Neg(t.INFINITY)) else scalar(limit)

    def bound(x):
        if term.variable.shape != t.SCALAR and world.shape(term.variable.shape, scope) != (1, 1):
            raise Unknown
        return value(world, term.body, scope | {term.variable: boxed(x)})

    def is_complex():
        return term.complex_valued or scope.get("complex", False)

    match term:
        case t.Use():
            return _use(world, term, scope)
        case t.Number(rational):
            return boxed(number(rational))
        case t.Add(terms):
            return reduce(np.add, map(of, terms))
        case t.Mul(left, right):
            return of(left) * of(right) if left.is_scalar or right.is_scalar else of(left) @ of(right)
        case t.Neg(operand):
            return -of(operand)
        case t.Entry(whole, row, column):
            matrix, i, j = of(whole), integer(scalar(row)), integer(scalar(column))
            if not (1 <= i <= matrix.shape[0] and 1 <= j <= matrix.shape[1]):
                raise Outside
            return boxed(matrix[i - 1, j - 1])
        case t.Transpose(operand):
            return of(operand).T
        case t.Div(above, below):
            return entrywise(world.divide, of(above), of(below))
        case t.Pow(base, exponent) if base.is_scalar or base.is_vector:
            return entrywise(lambda x, y: world.power(x, y, is_complex()), of(base), of(exponent))
        case t.Pow(base, exponent):
            return world.matrix_power(of(base), scalar(exponent))
        case t.Apply(function, arguments):
            complex = is_complex() or any(each.complex_valued for each in arguments)
            return entrywise(lambda *xs: world.apply(function, *xs, complex=complex), *map(of, arguments))
        case t.Constant(symbol) if symbol != "infinity":
            return boxed({"e": acb(1).exp(), "pi": acb.pi(), "i": acb(0, 1)}[symbol])
        case t.Indicator(condition):
            return boxed(acb(int(holds(world, condition, scope))))
        case t.Cases(branches, otherwise):
            chosen = next((part for condition, part in branches if holds(world, condition, scope)), otherwise)
            if chosen is None:
                raise Undefined
            return of(chosen)
        case t.Written(_, body):
            return of(body)
        case t.Identity():
            return identity(world.shape(term.shape, scope)[0])
        case t.Filled(entry):
            return np.full(world.shape(term.shape, scope), scalar(entry), object)
        case t.Tabulate(row, column, _, _, body):
            return tabulate(
                *world.shape(term.shape, scope),
                lambda i, j: value(world, body, scope | {row: boxed(acb(i)), column: boxed(acb(j))})[0, 0],
            )
        case t.Blocks(rows):
            return np.block([[of(block) for block in row] for row in rows])
        case t.Hadamard(left, right):
            return of(left) * of(right)
        case t.Kronecker(left, right):
            return np.kron(of(left), of(right))
        case t.Vec(operand):
            return of(operand).T.reshape(-1, 1)
        case t.Diag(operand) if operand.is_vector:
            return identity((entries := of(operand)).size) * entries
        case t.Diag(operand):
            return of(operand).diagonal().reshape(-1, 1)
        case t.Trace(operand):
            return boxed(of(operand).trace())
        case t.Det(operand):
            return boxed(world.det(of(operand)))
        case t.MatrixExp(operand):
            return world.matrix_exp(of(operand))
        case t.Norm(operand, "nuclear"):
            return boxed(sum(spectra.singular_values(world, of(operand))))
        case t.Norm(operand, order):
            return boxed(world.norm(of(operand), order))
        case t.Eigenvalue(matrix, place) | t.SingularValue(matrix, place):
            find = spectra.eigenvalues if isinstance(term, t.Eigenvalue) else spectra.singular_values
            values = find(world, spectra.real(world, of(matrix)))
            if not 1 <= (position := integer(scalar(place))) <= len(values):
                raise Outside
            return boxed(values[position - 1])
        case t.Rank(matrix):
            return boxed(spectra.rank(world, spectra.real(world, of(matrix))))
        case t.Reduce(operation, variable, lower, upper, _, where):
            shape, ends = world.shape(term.shape, scope), (end(lower), end(upper))
            if operation != "sum" and any(isinstance(each, float) for each in ends):
                raise Unknown

            def kept(k):
                return where is None or holds(world, where, scope | {variable: boxed(k)})

            if operation == "sum":
                zero = np.full(shape, acb(0), object)
                return sum(world.series(lambda k: bound(k) if kept(k) else zero, *ends), zero)
            values = [bound(k) for k in world.series(lambda k: k, *ends) if kept(k)]
            return (
                reduce(np.matmul, values, identity(shape[0]))
                if operation == "product"
                else world.extreme(values, operation)
            )
        case t.Optimum():
            return problems.solved(world, term, scope)[1]
        case t.Optimiser(problem):
            return problems.solved(world, problem, scope, reached=True)[0]
        case t.Projection(region, point):
            return members.projection(world, region, spectra.real(world, of(point)))
        case t.Integral(_, lower, upper):
            return world.integral(bound, end(lower), end(upper))
        case t.Limit(variable, point, _, side):
            return world.limit(bound, end(point), side, variable.field == "integer")
        case t.At(variable, given, body):
            complex = given.complex_valued or scope.get("complex", False)
            return value(world, body, scope | {variable: of(given), "complex": complex})
        case t.Derivative():
            return _derivative(world, term, scope)
        case t.Enumerate():
            return _enumerated(world, term, scope)
        case t.Draw(variable, law, parameters, body):
            given, shape = [*map(of, parameters)], world.shape(variable.shape, scope)
            return world.drawn_mean(lambda x: value(world, body, scope | {variable: x}), law, given, shape)
        case t.Expectation(body, (_, *_) as over):
            return world.mean(lambda: of(body), scope, over)
        case t.Expectation() | t.Covariance() | t.Conditional() | t.Density():
            return _averaged(world, term, scope)
    raise Unknown


def _afresh(scope):
    """Under a mean every random name is drawn anew, even one to which a binder has given a value."""
    return {name: x for name, x in scope.items() if not getattr(name, "random", False)}


def _averaged(world, term, scope):
    inner = _afresh(scope)

    def of(part):
        return value(world, part, inner)

    match term:
        case t.Expectation(body):
            return world.mean(lambda: of(body), inner)
        case t.Covariance(left, right):
            first, second = world.mean(lambda: of(left), inner), world.mean(lambda: of(right), inner)
            return world.mean(lambda: (of(left) - first) @ (of(right) - second).T, inner)
        case t.Conditional(body, given):
            return world.conditional(lambda: of(body), inner, _observations(world, given, scope))
    given, observed = (_observations(world, each, scope) for each in (term.given, term.observed))
    return world.conditional(lambda: boxed(acb(1)), inner, given, observed)


def _observations(world, observed, scope):
    """One for each value of the indices. What came out is read in the outcome at hand, and what was looked at anew."""

    def observations(each, ranges, here):
        if ranges:
            (index, *ends), *rest = ranges
            for k in world.series(lambda k: k, *(world.scalar(end, here) for end in ends)):
                yield from observations(each, rest, here | {index: boxed(k)})
            return
        use, source = each.variable, None
        if isinstance(use, t.Use) and use.name.random and not any(x.random for x in t.free_names(*use.indices)):
            source = use.name, _member(world, use, here)
        yield Observation(lambda: value(world, use, _afresh(here)), value(world, each.value, here), use.free, source)

    return [found for each in observed for found in observations(each, each.ranges, scope)]


def _enumerated(world, term, scope):
    name = term.variable
    members, values = (
        world.series(lambda k: k, *(world.scalar(end, scope) for end in ends))
        for ends in ((term.lower, term.upper), name.within)
    )
    members = [_member(world, t.Use(name, (t.term(integer(k)),)), scope) for k in members]

    def given(chosen):
        def binding(inner, member, arguments):
            if member in members:
                return boxed(chosen[members.index(member)])
            return _named(world, name, scope.get(name), inner, member, arguments)

        return value(world, term.body, scope | {name: binding})

    return sum(map(given, product(values, repeat=len(members))), np.full(world.shape(term.shape, scope), acb(0)))


def _member(world, use, scope):
    member = tuple(integer(world.scalar(each, scope)) for each in use.indices)
    for k, (lower, upper) in zip(member, use.name.ranges, strict=True):
        if k < integer(world.scalar(lower, scope)) or (upper != t.INFINITY and k > integer(world.scalar(upper, scope))):
            raise Outside
    return member


def _use(world, use, scope):
    name, member, arguments = use.name, _member(world, use, scope), [value(world, x, scope) for x in use.arguments]
    if any(each.complex_valued for each in use.arguments):
        scope = scope | {"complex": True}
    if use.shape == name.shape:
        return _named(world, name, scope.get(name), scope, member, arguments)
    return entrywise(
        lambda *xs: _named(world, name, scope.get(name), scope, member, [*map(boxed, xs)])[0, 0], *arguments
    )


def _named(world, name, binding, scope, member, arguments):
    if binding is not None:
        return binding(scope, member, arguments) if callable(binding) else binding
    if name.body is None:
        return world.value(name, member, arguments)
    given = [*(boxed(acb(k)) for k in member), *arguments]
    return value(world, name.body, scope | dict(zip(name.parameters, given, strict=True)))


def _derivative(world, term, scope):
    variable, body = term.variable, term.body
    use = variable.array if isinstance(variable, t.Entry) else variable
    name, member, here = use.name, _member(world, use, scope), [value(world, x, scope) for x in use.arguments]
    if name.field != "real" or use.shape != name.shape:
        raise Unknown

    def by(i, j):
        def moved(step):
            def binding(inner, other, arguments):
                result = _named(world, name, scope.get(name), inner, other, arguments).copy()
                if other == member and all(world.is_zero(a - b) for a, b in zip(arguments, here, strict=True)):
                    result[i - 1, j - 1] += step
                return result

            return value(world, body, scope | {name: binding})

        return world.slope(moved)

    rows, columns = world.shape(name.shape, scope)
    if isinstance(variable, t.Entry):
        value(world, variable, scope)
        return by(*(integer(world.scalar(each, scope)) for each in (variable.row, variable.column)))
    if body.is_scalar:
        return tabulate(rows, columns, lambda i, j: by(i, j)[0, 0])
    return np.hstack([by(i, 1) for i in range(1, rows + 1)])


def holds(world, claim, scope, lenient=False):
    """Whether a claim is true in the outcome at hand. If `lenient`, sides within the noise count as equal."""

    def of(part):
        return holds(world, part, scope, lenient)

    match claim:
        case t.Relation(left, sign, right):
            a, b = value(world, left, scope), value(world, right, scope)
            if sign in ("=", "!="):
                return (not world.differ(a, b) if lenient and sign == "=" else world.is_zero(a - b)) == (sign == "=")
            ties = lenient and "=" in sign
            signs = entrywise(lambda x, y: 0 if ties and not world.differ(x, y) else world.sign(x - y), a, b)
            return set(signs.flat) <= set(SIGNS[sign])
        case t.And(claims):
            return all([*map(of, claims)])
        case t.Or(claims):
            return any([*map(of, claims)])
        case t.Implies(premise, conclusion):
            return not surely(world, premise, scope, lenient) or surely(world, conclusion, scope, lenient)
        case t.Iff(left, right):
            return surely(world, left, scope, lenient) == surely(world, right, scope, lenient)
        case t.ForAll() if order := t.as_order(claim):  # a few vectors would seldom break it
            gap = value(world, order.larger - order.smaller, scope)
            return world.sign(spectra.eigenvalues(world, spectra.real(world, gap + gap.T))[-1]) >= order.strict
        case t.ForAll(variables, inner):
            return all(_instance_holds(world, inner, each, lenient) for each in _instances(world, variables, scope))
        case t.Rounded(exact, decimal, unit):
            gap = entrywise(lambda x: acb(abs(x)), value(world, exact - decimal, scope))
            return world.sign((value(world, unit / 2, scope) - gap)[0, 0]) >= 0
        case t.BigO():
            return _has_order(world, claim, scope)
        case t.Member(point, region):
            x = spectra.real(world, value(world, point, scope))
            nearest = members.projection(world, region, x)
            return not world.differ(x, nearest) if lenient else world.is_zero(x - nearest)
        case t.Classed(name) if claim in world.classes.get(name, ()):
            origin = [np.full(world.shape(shape), acb(0)) for shape in name.inputs]
            return all(world.value(name, member, origin).size for member in world.members(name))  # it can be built
        case t.Trait():
            return _has_trait(world, claim, scope)
        case t.Follows():
            return _follows(world, claim, scope)
        case t.Distributed(name) if world.laws.get(name) == claim:  # the world is built that way
            return True
        case t.Independent(names) if world.apart >= {*names} and not any(map(world.has_parents, names)):
            return True
        case t.IndependentGiven(names, given) if claim == world.screening and not world.laws.keys() & {*names, *given}:
            return True
    raise Unknown


def _has_order(world, claim, scope):
    """Extreme values would put off the limit. An approximation is meant for generic values, so not for round ones."""
    others = [name for name in claim.free if name is not claim.variable and name.field == "real"]
    plain = [name for name in others if not (name.ranges or name.inputs or name.random)]
    numbers = [x for name in plain for x in value(world, name.use, scope).flat]
    if any(abs(x) > 8 or 0 < abs(x) < 0.05 or (claim.kind == "≈" and is_integer(4 * x)) for x in numbers):
        raise Unknown
    if any(claim.variable in law.free for law in world.laws.values()):
        raise Unknown
    infinite = {t.INFINITY: math.inf, t.Neg(t.INFINITY): -math.inf}.get(claim.target)
    point = infinite or value(world, claim.target, scope)[0, 0]
    return orders.holds(
        world, claim, lambda term: lambda x: value(world, term, scope | {claim.variable: boxed(x)}), point
    )


def _follows(world, claim, scope):
    """As far as four moments of one sum of the entries can tell."""
    inner, shape = _afresh(scope), world.shape(claim.value.shape, scope)

    def powers(matrix):
        x = sum(entry / k for k, entry in enumerate(matrix.flat, 1))
        return array([[x**k for k in range(1, 5)]])

    wanted = world.drawn_mean(powers, claim.law, [value(world, each, scope) for each in claim.parameters], shape)
    given = _observations(world, claim.given, scope)
    return not world.differ(world.conditional(lambda: powers(value(world, claim.value, inner)), inner, given), wanted)


def surely(world, claim, scope, lenient=True):
    """Whether a claim is true in every outcome."""
    return all(truth for _, truth in world.each_outcome(lambda: holds(world, claim, scope, lenient)))


def _instances(world, variables, scope):
    """All the values of a bounded integer, and a few of anything else."""
    if not variables:
        yield scope
        return
    name, *rest = variables
    if name.ranges or name.inputs or name.random:
        raise Unknown
    if name.within:
        lower = integer(world.scalar(name.within[0], scope))
        upper = lower + 5 if name.within[1] == t.INFINITY else integer(world.scalar(name.within[1], scope))
        values = [boxed(acb(k)) for k in range(lower, upper + 1)]
    else:
        values = [world.value(each) for each in (name, *(name.fresh() for _ in range(5)))]
    for each in values:
        yield from _instances(world, rest, scope | {name: each})


def _instance_holds(world, claim, scope, lenient):
    try:
        return holds(world, claim, scope, lenient)
    except Outside:
        return True


def _has_trait(world, trait, scope):
    name = trait.name
    if trait.adjective == "iid":
        return True
    points = [world.value(t.Name("t", shape)) for shape in name.inputs]
    members = [_named(world, name, scope.get(name), scope, member, points) for member in world.members(name)]

    def positive(matrix):
        return all(world.sign(x) > 0 for x in matrix.flat)

    def least_minor(matrix):
        subsets = [np.flatnonzero(bits) for bits in product((0, 1), repeat=len(matrix)) if any(bits)]
        return min(world.sign(world.det(matrix[np.ix_(rows, rows)])) for rows in subsets)

    def same(left, right):
        return not world.differ(left, right)

    tests = {
        "symmetric": lambda m: same(m, m.T),
        "positive-definite": lambda m: same(m, m.T) and least_minor(m) > 0,
        "positive-semidefinite": lambda m: same(m, m.T) and least_minor(m) >= 0,
        "invertible": lambda m: not world.is_zero(world.det(m)),
        "orthogonal": lambda m: same(m.T @ m, identity(len(m))),
        "diagonal": lambda m: same(m, m * identity(len(m))),
        "full-column-rank": lambda m: not world.is_zero(world.det(m.T @ m)),
        "full-row-rank": lambda m: not world.is_zero(world.det(m @ m.T)),
        "positive": positive,
        "simplex": lambda m: positive(m) and same(m.sum(), acb(1)),
        "joint": lambda m: positive(m) and same(sum(members).sum(), acb(1)),
    }
    return all(map(tests[trait.adjective], members))


def new_world(context, random, style=None):
    return World(context, random, value, style)


def meets(world, context, scope):
    return all(surely(world, each.claim, scope) for each in context)


def _solved(world, context):
    """Values for the names that a hypothesis gives outright."""
    scope = {}
    for hypothesis in context:
        match hypothesis.claim:
            case t.Relation(t.Use(t.Name(body=None, random=False, within=None) as name, (), ()), "=", right):
                if name not in right.free and not any(each.random for each in right.free):
                    scope[name] = value(world, right, scope)
    return scope


@dataclass
class Evidence:
    broken: bool = False  # some world meets the hypotheses and breaks the claim
    held: int = 0
    undefined: int = 0  # worlds that meet the hypotheses, in which the claim has no value


def sampled(claim, context, random, tries):
    evidence, spent = Evidence(), 0
    for _ in range(tries):
        world, met = new_world(context, random), False
        try:
            for name in claim.free:  # an index with no value to take leaves nothing to check
                if name.within and not name.ranges and not name.inputs and not name.random:
                    world.value(name)
            scope = world.solved = _solved(world, context)
            if met := meets(world, context, scope):
                if not surely(world, claim, scope):
                    return Evidence(broken=True)
                evidence.held += 1
        except Unknown as error:
            evidence.undefined += met and isinstance(error, Undefined)
        if (spent := spent + world.work) > 500 * tries:
            break
    return evidence

"""Claims at sample points.

A claim's *excess* is positive where it fails, negative where it holds, and NaN where it is undefined or unknown. In
balls it is 0 where the sides of an inequality cannot be told apart. It has the batch axes only.
"""

from collections.abc import Callable
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from derivations import terms as t
from derivations.falsify.arithmetic import Array
from derivations.falsify.evaluation import existence, orders
from derivations.falsify.evaluation.names import PERIOD
from derivations.falsify.evaluation.scope import Scope
from derivations.falsify.outcomes import Unevaluable
from derivations.falsify.survey import infinity
from derivations.terms import bare_random, build

PROBES = (
    12  # a universal claim is tried at this many values of its real variables, and at `PERIOD` of an endless integer
)


def judge(claim: t.Claim, scope: Scope) -> Array:
    return RULES[type(claim)](claim, scope)


def surely(claim: t.Claim, scope: Scope) -> Array:
    """The excess over all outcomes of the random names that stand outside a mean."""
    if scope.run.chance is None or not bare_random(claim):
        return judge(claim, scope)
    return every(judge(claim, scope.run.chance.outcomes(scope, claim)), scope.depth)


def condition(claim: t.Claim, scope: Scope) -> Array:
    """1, 0 or NaN, as a scalar of floats."""
    excess = np.asarray(judge(claim, scope))[..., None, None]
    return np.where(excess < 0, 1.0, np.where(excess > 0, 0.0, np.nan))


def both(first: Array, second: Array) -> Array:
    worst = np.fmax(first, second)
    return np.where(worst > 0, worst, np.maximum(first, second))


def every(excess: Array, depth: int) -> Array:
    """The conjunction along the axes beyond `depth`."""
    axes = tuple(range(excess.ndim - depth))
    worst = np.fmax.reduce(excess, axes)
    return np.asarray(np.where(worst > 0, worst, excess.max(axes)))


def sides(claim: t.Relation, scope: Scope) -> tuple[Array, Array]:
    """As they were when the claim was judged in this scope, if it was."""
    return scope.memo.get(claim) or (scope.of(claim.left), scope.of(claim.right))


def relation(claim: t.Relation, scope: Scope) -> Array:
    left, right = scope.memo[claim] = scope.of(claim.left), scope.of(claim.right)
    sign = claim.sign
    if scope.moving or scope.switches is not None:
        left = scope.branch(left - right, left)
    if sign in (">", ">="):
        excess = scope.arithmetic.excess(right, sign.replace(">", "<"), left)
    else:
        excess = scope.arithmetic.excess(left, sign, right)
    if scope.arithmetic.rigorous:
        excess = existence.judged(claim, scope, excess)
    if excess.shape[-2:] == (1, 1):
        return excess[..., 0, 0]
    return -every(-np.moveaxis(excess, (-2, -1), (0, 1)), excess.ndim - 2) if sign == "!=" else excess.max((-2, -1))


def is_finite(variable: t.Name) -> bool:
    return variable.within is not None and not any(map(infinity, variable.within))


def instances(variables: tuple[t.Name, ...], scope: Scope, seed: int = 0) -> tuple[Scope, Array]:
    """A scope that runs over values of the variables, and where they are padding."""
    padding = np.zeros((), bool)
    for variable in variables:
        if variable.ranges or variable.inputs:
            raise Unevaluable(f"a hypothesis is about every value of the family or function {variable.latex}")
        if variable.field == "integer" and variable.shape == t.SCALAR:
            ends = variable.within or (-t.INFINITY, t.INFINITY)
            lower, upper = (None if infinity(end) else scope.whole(end) for end in ends)
            if lower is None:
                lower = np.array(-(PERIOD // 2)) if upper is None else upper - PERIOD + 1
            upper = lower + PERIOD - 1 if upper is None else upper
            length = max(1, int(np.fmax.reduce(upper - lower, None, initial=0)) + 1)
            inner = scope.deeper(length)
            index = lower + np.arange(float(length)).reshape(-1, *(1,) * scope.depth)
            padding = padding | ~(index <= upper)
            inner.values[variable] = scope.counter(index[..., None, None])
            scope = inner
    if real := [variable for variable in variables if variable.field != "integer" or variable.shape != t.SCALAR]:
        inner, random = scope.deeper(PROBES), np.random.default_rng(seed)
        for variable in real:
            probes = (
                random.normal(size=(PROBES, *scope.shape(variable.shape))) * np.linspace(0, 2, PROBES)[:, None, None]
            )
            inner.values[variable] = scope.axis(np.rint(probes) if variable.field == "integer" else probes)
        scope = inner
    return scope, padding


def watched(scope: Scope, action: Callable[[], Any]) -> tuple[Any, Array]:
    """The result of `action`, and where it put an index out of range."""
    before = scope.run.outside
    scope.run.outside = noted = list[Array]()
    result = action()
    scope.run.outside = before
    masks = (mask.any(tuple(range(mask.ndim - scope.depth))) for mask in map(np.asarray, noted))
    return result, reduce(np.logical_or, masks, np.zeros((), bool))


def for_all(claim: t.ForAll, scope: Scope) -> Array:
    inner, padding = instances(claim.variables, scope)
    excess, outside = watched(inner, lambda: judge(claim.claim, inner))
    return every(np.where(padding | (outside & np.isnan(excess)), -1.0, excess), scope.depth)


def implies(premise: Array, conclusion: Array) -> Array:
    return -both(premise, -conclusion)


def iff(claim: t.Iff, scope: Scope) -> Array:
    left, right = judge(claim.left, scope), judge(claim.right, scope)
    return both(implies(left, right), implies(right, left))


def each_value(name: t.Name) -> tuple[tuple[t.Name, ...], t.Use]:
    indices = tuple(build.index("i", *span) for span in name.ranges)
    arguments = tuple(t.Use(t.Name("u", shape)) for shape in name.inputs)
    return tuple(part.name for part in indices + arguments), t.Use(name, indices, arguments)


@lru_cache(maxsize=1024)
def spelt(trait: t.Trait) -> t.Claim:
    """A trait as relations."""
    variables, x = each_value(trait.name)
    rows, columns = x.shape
    sum_of_entries = t.Filled(t.ONE, t.ONE, rows) * x * t.Filled(t.ONE, columns, t.ONE)
    claims: list[t.Claim]
    match trait.adjective:
        case "symmetric":
            claims = [build.equal(x, x.T)]
        case "positive-definite":
            claims = [build.equal(x, x.T), t.Eigenvalue(x, rows) > 0]
        case "positive-semidefinite":
            claims = [build.equal(x, x.T), t.Eigenvalue(x, rows) >= 0]
        case "invertible":
            claims = [build.relate(t.Det(x), "!=", 0)]
        case "orthogonal":
            claims = [build.equal(x.T * x, t.Identity(columns))]
        case "diagonal":
            claims = [build.equal(x, t.Diag(t.Diag(x)))]
        case "full-column-rank":
            claims = [build.relate(t.Det(x.T * x), "!=", 0)]
        case "full-row-rank":
            claims = [build.relate(t.Det(x * x.T), "!=", 0)]
        case "positive":
            claims = [build.relate(x, ">", 0)]
        case "simplex":
            claims = [build.relate(x, ">", 0), build.equal(sum_of_entries, 1)]
        case "joint":
            total = reduce(lambda body, index: build.total(t.Use(index), body), variables, t.term(x))
            return t.And((t.ForAll(variables, x > 0), build.equal(total, 1)))
        case "iid":
            raise Unevaluable("independence can be assumed, but not tested")
    return t.ForAll(variables, t.And(tuple(claims))) if variables else t.And(tuple(claims))


def _untestable(claim: t.Claim, scope: Scope) -> Array:
    raise Unevaluable(f"a statement of the kind {type(claim).__name__} cannot be tested in this position")


RULES: dict[type, Callable[[Any, Scope], Array]] = {
    t.Relation: relation,
    t.And: lambda claim, scope: reduce(both, (judge(part, scope) for part in claim.claims), np.array(-1.0)),
    t.Or: lambda claim, scope: -reduce(both, (-judge(part, scope) for part in claim.claims), np.array(-1.0)),
    t.Implies: lambda claim, scope: implies(judge(claim.premise, scope), judge(claim.conclusion, scope)),
    t.Iff: iff,
    t.ForAll: for_all,
    t.BigO: lambda claim, scope: orders.excess(claim, scope, judge),
    t.Rounded: lambda claim, scope: relation(abs(claim.exact - claim.decimal) <= claim.unit / 2, scope),
    t.Member: lambda claim, scope: relation(build.equal(t.Projection(claim.region, claim.value), claim.value), scope),
    t.Trait: lambda claim, scope: judge(spelt(claim), scope),
    t.Classed: _untestable,  # its members are built
    # The first three are goals that `goals` turns into relations; `chance` builds its laws to meet the others.
    **dict.fromkeys((t.UpTo, t.Misshapen, t.Follows, t.Independent, t.IndependentGiven, t.Distributed), _untestable),
}

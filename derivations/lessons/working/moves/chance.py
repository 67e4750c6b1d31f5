"""Independence, covariances, the tower rule and the moments of named laws."""

from collections.abc import Callable
from math import prod

from derivations import terms as t
from derivations.lessons.working.algebra import (
    UNIT,
    Product,
    added,
    chain,
    is_run,
    key,
    letters,
    lone,
    parts_of,
    product,
    raised,
    summands,
    times,
    zero,
)
from derivations.lessons.working.moves.arithmetic import exponent_in
from derivations.lessons.working.rewriting import CONDITION_WORK, Change, Scene, put
from derivations.printing import text
from derivations.terms import ONE, ZERO, Expectation, Hypothesis, Name, Term, laws
from derivations.terms.build import equal, exp

MOMENTS: dict[str, Callable[..., tuple[Term, Term]]] = {  # the mean and the variance
    "normal": lambda mean, variance: (mean, variance),
    "uniform": lambda a, b: ((a + b) / 2, (b - a) ** 2 / 12),
    "exponential": lambda rate: (1 / rate, 1 / rate**2),
    "gamma": lambda shape, rate: (shape / rate, shape / rate**2),
    "chi-squared": lambda k: (k, 2 * k),
    "beta": lambda a, b: (a / (a + b), a * b / ((a + b) ** 2 * (a + b + 1))),
    "laplace": lambda centre, scale: (centre, 2 * scale**2),
    "log-normal": lambda m, v: (exp(m + v / 2), exp(2 * m + 2 * v) - exp(2 * m + v)),
    "bernoulli": lambda p: (p, p * (1 - p)),
    "rademacher": lambda: (ZERO, ONE),
    "binomial": lambda n, p: (n * p, n * p * (1 - p)),
    "poisson": lambda rate: (rate, rate),
    "geometric": lambda p: (1 / p, (1 - p) / p**2),
}


def _names(term: Term) -> set[Name]:
    return set(t.bare_random(term))


def independence(node: Expectation | t.Covariance, scene: Scene) -> Change | None:
    if isinstance(node, t.Covariance):
        options = [zero(node.shape)] * _names(node.left).isdisjoint(_names(node.right))
    else:
        options = [times(node.having(body=a), node.having(body=b)) for a, b in _halves(node.body)]
    for value in options:
        if (proof := scene.facts.proof(equal(node, value))) and any(
            isinstance(each.claim, t.Independent | t.Distributed | t.Trait) for each in scene.facts.context
        ):
            return Change(value, "by independence", uses=proof.hypotheses)
    return None


def _halves(body: Term) -> list[tuple[Term, Term]]:
    """Ways to write it as a product of two factors with no random name in common."""
    own = product(body)
    if (exponent := exponent_in(body)) is not None:
        factors = [exp(each.term) for each in summands(exponent)]
    elif (only := lone(own)) is not None and is_run(only):
        factors = list(letters(only))
    else:
        factors = [*(raised(*pair) for pair in own.scalars), *own.arrays]
    pairs = [(times(t.term(own.number), *factors[:n]), times(*factors[n:])) for n in range(1, len(factors))]
    return [(a, b) for a, b in pairs if _names(a) and _names(b) and _names(a).isdisjoint(_names(b))]


def _scaled(part: Product) -> tuple[Term, Term]:
    """A constant, and the random scalar or column that it multiplies."""
    fixed = Product(part.number, tuple(pair for pair in part.scalars if not _names(pair[0])))
    rest = Product(UNIT, part.without(*dict(fixed.scalars)).scalars, part.arrays)
    only = lone(rest)
    run = letters(only) if only is not None and is_run(only) else () if rest.scalars else rest.arrays
    if len(run) > 1 and not _names(chain(run[:-1])):
        return times(fixed, *run[:-1]), run[-1]
    return fixed.term, rest.term


def bilinearity(node: t.Covariance, scene: Scene) -> Change | None:
    lefts, rights = ([_scaled(part) for part in summands(side) if _names(part.term)] for side in node.args)
    value = added((times(a, t.Covariance(x, y), b.T) for a, x in lefts for b, y in rights), node.shape)
    if key(value) == key(node) or len(lefts) * len(rights) > 9:
        return None
    return Change(value, "a covariance is bilinear")


def covariance(node: t.Covariance, scene: Scene) -> Change | None:
    x, y = node.left, node.right
    value = added([Expectation(times(x, y.T)), times(-Expectation(x), Expectation(y).T)], node.shape)
    return Change(value, f"a {'variance' if x == y and x.is_scalar else 'covariance'} by its moments")


def copies(node: Expectation | t.Covariance, scene: Scene) -> Change | None:
    """The members of an iid family are uncorrelated, and each has the moments of the first."""
    families = scene.facts.traits("iid")
    members = {part for part in parts_of(node) if isinstance(part, t.Use) and part.name in families}
    if len(members) != 1 or not (member := members.pop()).indices:
        return None
    index, first = member.indices[0], member.name.ranges[0][0]
    value: Term
    match node:
        case t.Covariance(t.Reduce("sum") as total, other) if other == total:
            value, reason = total.having(body=t.Covariance(total.body, total.body)), "independent variances add"
        case _ if isinstance(index, t.Use) and index.name in node.free:
            value, reason = put(node, {index.name: first}), "each member has the same law"
        case _:
            return None
    return Change(value, reason, uses=(families[member.name],)) if scene.facts.proof(equal(node, value)) else None


def total_probability(node: t.Reduce | t.Integral, scene: Scene) -> Change | None:
    factors = product(node.body).scalars
    plain = len(factors) < 3 and all(n == 1 and isinstance(x, t.Entry | t.Use | t.Written) for x, n in factors)
    plain = plain and node.is_scalar and bool(factors and scene.facts.context)
    if plain and (proof := scene.facts.proof(equal(node, 1), CONDITION_WORK // 2)):
        return Change(ONE, "the probabilities add up to 1", uses=proof.hypotheses, verbatim=True)
    return None


def tower(node: Expectation | t.Conditional, scene: Scene) -> Change | None:
    own = product(node.body)
    for inner, power in [*own.scalars, *((each, UNIT) for each in own.arrays if len(own.arrays) == 1)]:
        if isinstance(inner, t.Conditional) and power == 1:
            value = node.having(body=times(own.without(inner) if inner.is_scalar else own.scale, inner.body))
            if scene.facts.proof(equal(node, value)):
                return Change(value, "the tower rule")
    return None


def _law(node: Term, scene: Scene) -> tuple[t.Use, str, tuple[Term, ...], tuple[Hypothesis, ...]] | None:
    """The one variable that a mean is over, its law and parameters, and the hypothesis that gives them."""
    if isinstance(node, t.Draw):
        return node.variable.use, node.law, node.parameters, ()
    uses = {part for part in t.walk(node) if isinstance(part, t.Use) and part.name.random}
    for each in scene.facts.context if len(uses) == 1 else ():
        [use], law = uses, each.claim
        if isinstance(law, t.Distributed) and law.name is use.name and not law.parents:
            places = dict(zip(law.indices, use.indices, strict=False))
            return use, law.law, tuple(put(parameter, places) for parameter in law.parameters), (each,)
    return None


def moments(node: Expectation | t.Draw | t.Covariance, scene: Scene) -> Change | None:
    if not (found := _law(node, scene)) or found[1] not in MOMENTS:
        return None
    x, law, parameters, uses = found
    if x.shape[1] != ONE and law == "normal" and not isinstance(node, t.Covariance):
        return _matrix_mgf(node.body, x, parameters, uses)
    if x.shape[1] != ONE or (law != "normal" and not all(each.is_scalar for each in parameters)):
        return None
    mean, spread = MOMENTS[law](*parameters)
    if not x.is_scalar:
        mean = t.Filled(mean, *x.shape) if mean.is_scalar else mean
        spread = times(spread, t.Identity(x.shape[0])) if spread.is_scalar else spread
    name = text(x)
    if isinstance(node, t.Covariance):
        return Change(spread, f"the variance of {name}", uses=uses) if node.left == node.right == x else None
    body, centred = key(node.body), not product(mean).number
    if body in (key(x), key(x.T)):
        return Change(mean if body == key(x) else times(mean.T), f"the mean of {name}", uses=uses, verbatim=True)
    if body == key(x * x.T):
        value = added([spread, times(mean, mean.T)], spread.shape)
        return Change(value, f"the variance of {name}" + ", plus its squared mean" * (not centred), uses=uses)
    if law != "normal":
        return None
    if x.is_scalar and (power := next((n for n in range(3, 9) if body == key(x**n)), 0)):
        lower = [node.having(body=x ** (power - n)) for n in (1, 2)]
        value = added([times(mean, lower[0]), times(t.term(power - 1), spread, lower[1])], t.SCALAR)
        return Change(value, "Stein's lemma", uses=uses)
    if (weights := _weights(exponent_in(node.body), x)) is not None:
        value = exp(added([times(weights.T, mean), times(ONE / 2, weights.T, spread, weights)], t.SCALAR))
        return Change(value, "the Gaussian MGF", uses=uses)
    return None


def _matrix_mgf(body: Term, x: t.Use, parameters: tuple[Term, ...], uses: t.Context) -> Change | None:
    """Of c tr(AX), for a matrix of independent centred normal entries."""
    own, (mean, variance) = product(exponent_in(body) or ONE), parameters
    for base, _ in own.scalars if variance.is_scalar and not product(mean).number else ():
        if isinstance(base, t.Trace) and product(base.operand).arrays[-1:] == (x,):
            *before, _ = (inner := product(base.operand)).arrays
            weights = t.Norm(times(chain(before).T)) if before else ZERO
            value = exp(times(ONE / 2, variance, (own.without(base) * inner.scale) ** 2, weights**2))
            return Change(value, "the Gaussian MGF", uses=uses)
    return None


def _weights(exponent: Term | None, x: t.Use) -> Term | None:
    """a, if the exponent is aᵀx."""
    if exponent is None:
        return None
    own = product(exponent)
    for base, power in own.scalars:
        run = letters(base) if is_run(base) else (base,)
        if power == 1 and (x == run[-1] or run[0] == x.T):
            rest = times(*run[:-1]).T if x == run[-1] else times(*run[1:])
            weights = times(own.without(base), rest)
            return None if x.name in weights.free else weights
    return None


def quadratic_mean(node: Expectation, scene: Scene) -> Change | None:
    only = lone(product(node.body))
    run = letters(only) if only is not None and is_run(only) and product(node.body).number == 1 else ()
    if not (run and run[0] == run[-1].T) or any(map(_names, run[1:-1])):
        return None
    value = t.Trace(times(*run[1:-1], node.having(body=run[-1] * run[0])))
    return Change(value, "the trace trick")


def density(node: t.Density, scene: Scene) -> Change | None:
    if node.given or node.observed[1:] or not (found := _law(node.observed[0].variable, scene)):
        return None
    x, law, parameters, uses = found
    if x != node.observed[0].variable or node.observed[0].ranges:
        return None
    return Change(laws.density(law, node.observed[0].value, parameters), f"the density of {text(x)}", uses=uses)


def against_density(node: Expectation | t.Draw, scene: Scene) -> Change | None:
    if not (found := _law(node, scene)) or not found[0].is_scalar or found[0].children or found[1] == "rademacher":
        return None
    x, law, parameters, uses = found
    discrete, (lower, upper) = t.LAWS[law].discrete, t.LAWS[law].support(*parameters)
    value = Name("k" if discrete else "u", field="integer" if discrete else "real")
    body = prod([product(laws.density(law, value.use, parameters))], start=product(put(node.body, {x.name: value.use})))
    if discrete:
        return Change(t.Reduce("sum", value, lower, upper, body.term), f"sum over the values of {text(x)}", uses=uses)
    return Change(t.Integral(value, lower, upper, body.term), f"integrate against the density of {text(x)}", uses=uses)

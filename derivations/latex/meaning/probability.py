"""Means, variances, probabilities, densities and divergences."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce

from derivations.latex.errors import Unreadable
from derivations.latex.heads import latex_of
from derivations.latex.meaning.algebra import HALF, counter, fitted, is_column, length
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.distributions import conditional, drawn, law, outcome, sides, summed
from derivations.latex.meaning.functions import log_base
from derivations.latex.meaning.names import kindred, lookup, variable
from derivations.latex.parse import parse
from derivations.latex.scope import Binding
from derivations.latex.syntax import (
    Bracket,
    Chain,
    Listing,
    Syntax,
    base_text,
    items_of,
    parts_of,
    scripted,
    unwrapped,
)
from derivations.latex.tokens import Tokens, spell
from derivations.latex.typography import word
from derivations.terms import (
    ONE,
    PI,
    SCALAR,
    And,
    Claim,
    Covariance,
    Det,
    Distributed,
    Expectation,
    Filled,
    Hypothesis,
    Identity,
    Indicator,
    Law,
    Mul,
    Name,
    Node,
    Reduce,
    Shape,
    Term,
    Trace,
    Use,
    same_shape,
)
from derivations.terms.build import exp, log, sqrt

Mean = Callable[[Term], Term]
NORMAL = (r"\mathcal{N}", "N", r"\mathrm{Normal}", r"\mathrm{Gaussian}")
_LAWS: dict[str, tuple[Law, int]] = {
    **dict.fromkeys(NORMAL, ("normal", 2)),
    **dict.fromkeys((r"\mathrm{Bernoulli}", r"\mathrm{Bern}", r"\mathrm{Ber}"), ("bernoulli", 1)),
    **dict.fromkeys((r"\mathrm{Uniform}", r"\mathrm{Unif}", r"\mathcal{U}", "U"), ("uniform", 2)),
    **dict.fromkeys((r"\mathrm{Exponential}", r"\mathrm{Exp}"), ("exponential", 1)),
    **dict.fromkeys((r"\mathrm{Poisson}", r"\mathrm{Pois}", r"\mathrm{Poi}"), ("poisson", 1)),
}


def named_law(attempt: Attempt, node: Syntax, shape: Shape | None = None) -> tuple[Law, tuple[Term, ...], Shape]:
    """A law such as N(m, S): its parameters, and the shape of a draw, which may be known already."""
    items = [item.node for item in items_of(node)]
    if len(items) != 2 or base_text(items[0]) not in _LAWS or not isinstance(items[1], Bracket):
        raise Unreadable("the laws that are read are \\mathcal{N}, Bernoulli, Uniform, Exponential and Poisson")
    kind, count = _LAWS[base_text(items[0])]
    parameters = [attempt.term(part) for part in parts_of(items[1].body)]
    if len(parameters) != count:
        raise Unreadable(f"the {kind} law takes {count} parameters, not {len(parameters)}")
    if kind == "normal" and not all(parameter.is_scalar for parameter in parameters):
        rows = shape[0] if shape and shape != SCALAR else next(p.shape[0] for p in parameters if not p.is_scalar)
        parameters = _gaussian(attempt, Filled(ONE, rows, ONE), *parameters)
    return kind, tuple(parameters), parameters[0].shape if not parameters[0].is_scalar else shape or SCALAR


def _gaussian(attempt: Attempt, point: Term, mean: Term, covariance: Term) -> list[Term]:
    """A mean and a covariance that fit the point."""
    rows = point.shape[0]
    mean = fitted(attempt, [point, mean], spread=True)[1]
    if covariance.is_scalar and not point.is_scalar:
        covariance = covariance * Identity(rows)
    same_shape("match a point with its mean:", point.shape, mean.shape, (rows, ONE))
    same_shape("match a mean with its covariance:", (rows, rows), covariance.shape)
    return [mean, covariance]


def density(attempt: Attempt, bracket: Bracket) -> Term:
    body = bracket.body
    if not isinstance(body, Listing) or len(body.parts) != 3 or body.separators[1] != ",":
        raise Unreadable("a normal density is written \\mathcal{N}(x; \\mu, \\Sigma)")
    point, *parameters = map(attempt.term, body.parts)
    mean, covariance = _gaussian(attempt, point, *parameters)
    error = point - mean
    if point.is_scalar:
        return exp(-(error**2) / (2 * covariance)) / sqrt(2 * PI * covariance)
    return exp(-(HALF * error.T * covariance**-1 * error)) / sqrt((2 * PI) ** length(point) * Det(covariance))


def _random(node: Node) -> list[Name]:
    return [name for name in node.free if name.random]


@contextmanager
def averaging(attempt: Attempt, sub: Tokens, given: Sequence[Syntax] = ()) -> Iterator[Mean]:
    """Binds the variables that the subscript of a mean introduces, and yields how to take that mean."""
    means: list[Mean] = []
    over: list[Syntax] = []
    with attempt.binding():
        for part in parts_of(parse(sub)) if sub else ():
            if isinstance(part, Chain) and part.signs == (r"\sim",):
                means.append(_drawing(attempt, [*over, part.sides[0]], part.sides[1]))
                over = []
            elif law(attempt, part) or drawn(attempt, part):
                means.append(_drawing(attempt, [], part))
            elif all(map(base_text, names := _listed(part))):
                over += names
            else:
                raise Unreadable(f"the subscript {spell(sub)} of a mean is neither variables nor a declared law")
        if over or not means:
            means.append(lambda body: _mean_over(attempt, over, given, body))
        elif given:
            raise Unreadable("a mean has both a law and a condition")
        yield lambda body: reduce(lambda inner, mean: mean(inner), reversed(means), body)


def _listed(node: Syntax) -> list[Syntax]:
    """The names in XY or (X, Y)."""
    return [item.node for part in parts_of(unwrapped(node)) for item in items_of(part)]


def _drawing(attempt: Attempt, variables: list[Syntax], source: Syntax) -> Mean:
    """The mean as `variables` are drawn from `source`."""
    if len(variables) == 1 and isinstance(variables[0], Bracket):
        variables = list(parts_of(variables[0].body))
    whole, written = law(attempt, source), drawn(attempt, source)
    if whole or written:
        if whole and not variables:
            bound = [_rebound(attempt, own) for own in whole.variables]
        elif all(outcome(attempt, node) for node in written or variables):
            bound = [variable(attempt, node) for node in written or variables]
        else:
            bound = []
        drawing = {binding.values for binding in bound}
        listed = {binding and binding.values for binding in (outcome(attempt, node) for node in variables)}
        foreign = whole and not drawing <= {own.values for own in whole.variables}
        if not bound or foreign or (variables and listed != drawing):
            raise Unreadable("a distribution is averaged over something that is not its variable")
        attempt.local[:0] = bound
        weight = conditional(whole, bound) if whole else attempt.term(source)
        return lambda body: summed([binding.name for binding in bound], Mul(weight, body))
    names = []
    for node in variables:
        binding = variable(attempt, node)
        kind, parameters, shape = named_law(attempt, source, binding.name.shape)
        outer = {other.name for other in attempt.local}
        if attempt.scope.is_seen(binding.name) or any(not outer.isdisjoint(p.free) for p in parameters):
            raise Unreadable(f"the law of {binding.name.latex} must be declared", f"let {binding.name.latex} \\sim ...")
        names.append(Name(binding.name.latex, shape, random=True))
        attempt.local.insert(0, binding.renamed(names[-1]))
        attempt.hypotheses.append(Hypothesis(f"the law of {names[-1].latex}", Distributed(names[-1], kind, parameters)))
    return lambda body: _expectation(body, names)


def _rebound(attempt: Attempt, own: Binding) -> Binding:
    return own if attempt.scope.is_seen(own.name) else own.renamed(own.name.fresh())


def _expectation(body: Term, over: Sequence[Name]) -> Term:
    return Expectation(body, () if set(over) >= set(_random(body)) else tuple(over))


def _mean_over(attempt: Attempt, over: Sequence[Syntax], given: Sequence[Syntax], body: Term) -> Term:
    variables = [b for b in (*attempt.local, *attempt.scope) if b.values is not None and b.name in body.free]
    chosen = [binding for node in over if (binding := outcome(attempt, node))]
    if variables or chosen:
        if len(chosen) < len(over):
            raise Unreadable("the subscript of a mean is neither a declared distribution nor its variables")
        fixed = [binding for node in given if (binding := outcome(attempt, node))]
        chosen = chosen or [binding for binding in dict.fromkeys(variables) if binding not in fixed]
        needed = {binding.values for binding in (*chosen, *fixed)}
        laws = [item for item in attempt.scope if item.is_law and needed <= {own.values for own in item.variables}]
        if len(laws) != 1 or len(fixed) < len(given):
            raise Unreadable("say which distribution a mean is under, as in \\mathbb{E}_{p(x)}")
        weight = conditional(laws[0], chosen, fixed) if chosen else ONE
        return summed([binding.name for binding in chosen], Mul(weight, body))
    if given:
        raise Unreadable("a conditional mean is read only for the variables of a `distribution`")
    for binding in attempt.memory.implicit.values():
        if binding.kind == "default" and binding.guesses and binding.name in body.free:
            advice = binding.source.replace(r"\mathbb{R}", r"\mathbb{R} random") if r"\in" in binding.source else ""
            raise Unreadable(f"{binding.name.latex} is in a mean, and may or may not be random", advice)
    names = [name for node in over for name in _sources(attempt, node, body)]
    return _expectation(body, names if over else _random(body))


def _sources(attempt: Attempt, node: Syntax, body: Term) -> list[Name]:
    """The random names that a letter under a mean stands for: itself, or those that carry it as a label."""
    found = (lookup(attempt, scripted(node)) or kindred(attempt, scripted(node))) if base_text(node) else None
    if found and (names := [found.binding.name] if found.binding.name.random else []):
        if not (found.match.indices or found.match.sub):
            return names
        if _random(body) != names or attempt.used.count(names[0]) > 1:
            raise Unreadable("a mean over one member of a family is not read")
        return names
    if found and found.binding.name.body is not None and (names := _random(found.binding.name.body)):
        return names
    label = latex_of(scripted(node))
    spellings = {label, label.replace("{", "").replace("}", ""), word(label)}
    heads = ((item.name, item.head) for item in attempt.scope if item.name.random)
    names = [name for name, head in heads if spellings & {*head.sub, *head.sup} - {*head.letters}]
    if not names:
        raise Unreadable(f"the subscript {label} of a mean is neither a random variable nor a distribution")
    return names


def conditioned(node: Syntax) -> tuple[Sequence[Syntax], Sequence[Syntax]]:
    return sides(Bracket("(", node))


def mean(attempt: Attempt, sub: Tokens, node: Syntax) -> Term:
    (body, *others), given = conditioned(node)
    if others:
        raise Unreadable("a mean takes one expression")
    with averaging(attempt, sub, given) as take:
        return take(attempt.term(body))


def covariance(attempt: Attempt, sub: Tokens, node: Syntax) -> Term:
    parts, given = conditioned(node)
    if len(parts) > 2:
        raise Unreadable("a covariance takes one or two expressions")
    with averaging(attempt, sub, given) as take:
        terms = [attempt.term(part) for part in parts]
        left, right = terms[0], terms[-1]
        both = take(left * (right if right.is_scalar else right.T))
        if isinstance(both, Expectation) and not both.over:
            return Covariance(left, right)
        return both - take(left) * (take(right) if right.is_scalar else take(right).T)


def correlation(attempt: Attempt, sub: Tokens, node: Syntax) -> Term:
    both, parts = covariance(attempt, sub, node), parts_of(node)
    if len(parts) != 2 or not both.is_scalar:
        raise Unreadable("a correlation is of two scalars")
    return both / sqrt(covariance(attempt, sub, parts[0]) * covariance(attempt, sub, parts[1]))


def chance(attempt: Attempt, sub: Tokens, node: Syntax) -> Term:
    def of(events: Sequence[Syntax]) -> Term:
        claims = tuple(map(attempt.claim, events))
        event: Claim = And(claims) if len(claims) > 1 else claims[0]
        return take(Indicator(event))

    logical = isinstance(node, Listing) and set(node.separators) <= {r"\land", r"\lor"}
    events, given = ((node,), ()) if logical else conditioned(node)
    with averaging(attempt, sub) as take:
        return of([*events, *given]) / of(given) if given else of(events)


def divergence(attempt: Attempt, sub: Tokens, node: Syntax) -> Term:
    if sub:
        raise Unreadable(f"the subscript {spell(sub)} of a divergence is not read")
    nats, base = _divergence(attempt, node), log_base(attempt)
    return nats / log(base) if base and attempt.alternatively("a divergence has the base of \\log") else nats


def _normal_law(attempt: Attempt, node: Syntax, shape: Shape | None = None) -> tuple[Term, Term, Shape] | None:
    """The mean, covariance and shape of a normal law, written out or as the name of a variable that has it."""
    if base_text(items_of(node)[0].node) in NORMAL and len(items_of(node)) == 2:
        _, (centre, spread), shape = named_law(attempt, node, shape)
        return centre, spread, shape
    value = attempt.term(node) if base_text(node) else None
    if not isinstance(value, Use) or value.children or value.shape[1] != ONE:
        return None
    for claim in (item.claim for item in attempt.scope.hypotheses):
        if isinstance(claim, Distributed) and claim.law == "normal" and claim.name is value.name:
            centre, spread = _gaussian(attempt, value, *claim.parameters)
            return centre, spread, value.shape
    return None


def _divergence(attempt: Attempt, node: Syntax) -> Term:
    """The Kullback-Leibler divergence between two distributions, two normal laws or two probability vectors."""
    if not isinstance(node, Listing) or node.separators not in ((r"\|",), (",",), (r"\mid",)):
        raise Unreadable("a divergence is written \\mathrm{KL}(q \\,\\|\\, p)")
    first, second = node.parts
    if (whole := law(attempt, first)) and (other := law(attempt, second)):
        if {own.values for own in whole.variables} != {own.values for own in other.variables}:
            raise Unreadable("a divergence of distributions with different variables must name them")
        bound = [_rebound(attempt, own) for own in whole.variables]
        q, p = conditional(whole, bound), conditional(other, bound)
        return summed([binding.name for binding in bound], q * log(q / p))
    if written := drawn(attempt, first):
        bound = [variable(attempt, part) for part in written]
        with attempt.binding(*bound):
            q, p = attempt.term(first), attempt.term(second)
        return summed([binding.name for binding in bound], q * log(q / p))
    if normal := _normal_law(attempt, first):
        a, s, shape = normal
        if (compared := _normal_law(attempt, second, shape)) is None:
            raise Unreadable("a normal law is compared only with another")
        b, t = _gaussian(attempt, a, *compared[:2])
        if shape == SCALAR:
            return HALF * (log(t / s) + (s + (a - b) ** 2) / t - 1)
        return HALF * (log(Det(t)) - log(Det(s)) + Trace(t**-1 * s) + (a - b).T * t**-1 * (a - b) - shape[0])
    q, p = attempt.term(first), attempt.term(second)
    lawful = {item.claim.name for item in attempt.scope.hypotheses if isinstance(item.claim, Distributed)}
    if not is_column(q) or any(isinstance(side, Use) and side.name in lawful for side in (q, p)):
        raise Unreadable("a divergence needs declared distributions", "let q distribution of x")
    same_shape("compare the distributions", q.shape, p.shape)
    index = counter("i")
    return Reduce("sum", index.name, ONE, length(q), q[index] * log(q[index] / p[index]))

"""Derivatives, one rule to a line, and limits."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from msgspec.structs import replace

from derivations import terms as t
from derivations.latex.meaning.uses import prime
from derivations.lessons.working.algebra import (
    Product,
    added,
    as_slope,
    chain,
    collected,
    is_run,
    kinds_in,
    letters,
    lone,
    number_in,
    parts_of,
    product,
    raised,
    size,
    summands,
    times,
    zero,
)
from derivations.lessons.working.moves.arithmetic import logarithms
from derivations.lessons.working.moves.matrices import inner
from derivations.lessons.working.rewriting import Change, Scene, put, renamed
from derivations.printing import text
from derivations.terms import ONE, ZERO, Derivative, Term
from derivations.terms.build import apply, delta, equal, exp, log, sqrt

CHAIN, PRODUCT = "the chain rule", "the product rule"
SHORT = 6  # symbols, of a term that a reason may quote
SLOPES: dict[str, Callable[[Term], Term]] = {
    "exp": exp,
    "log": lambda u: u**-1 if u.is_scalar else 1 / u,
    "sqrt": lambda u: 1 / (2 * sqrt(u)),
    "sin": lambda u: apply("cos", u),
    "cos": lambda u: -apply("sin", u),
    "tan": lambda u: 1 / apply("cos", u) ** 2,
    "sinh": lambda u: apply("cosh", u),
    "cosh": lambda u: apply("sinh", u),
    "tanh": lambda u: (ONE if u.is_scalar else t.Filled(ONE, *u.shape)) - apply("tanh", u) ** 2,
    "arcsin": lambda u: 1 / sqrt(1 - u**2),
    "arccos": lambda u: -1 / sqrt(1 - u**2),
    "artanh": lambda u: 1 / (1 - u**2),
    "arsinh": lambda u: 1 / sqrt(1 + u**2),
    "arctan": lambda u: 1 / (1 + u**2),
    "abs": lambda u: apply("sign", u),
    "erf": lambda u: 2 * exp(-(u**2)) / sqrt(t.PI),
    "gamma": lambda u: apply("gamma", u) * apply("digamma", u),
}


class NoRule(Exception):
    """The derivative stays as it is."""


@lru_cache(maxsize=4096)
def depends(body: Term, variable: Term) -> bool:
    use = variable.array if isinstance(variable, t.Entry) else variable
    assert isinstance(use, t.Use)
    if use.name.body is None:
        return use.name in body.free
    return any(isinstance(part, t.Use) and part.name is use.name for part in t.walk(body))


def differentiate(node: Derivative, scene: Scene) -> Change | None:
    if as_slope(node) or any(_is_pending(part, scene) for part in parts_of(node.body)):
        return None
    try:
        return _rule(node.body, node.variable)
    except NoRule:
        return None


def _is_pending(part: Term, scene: Scene) -> bool:
    """Whether it is to be worked before a derivative of it is: an inner derivative, or the log of a product."""
    if isinstance(part, t.Apply) and part.function == "log":
        return logarithms(part, scene) is not None
    return isinstance(part, Derivative) and differentiate(part, scene) is not None


def _slope(body: Term, x: Term) -> Term:
    """A derivative, which is worked out only if that needs no line of its own."""
    if body == x or not depends(body, x):
        return _rule(body, x).term
    parts, whole = summands(body), Derivative(body, x)
    if parts[1:]:
        return added((_slope(each.term, x) for each in parts), whole.shape)
    constant, rest = _split(parts[0], x)
    if constant != Product():
        return times(constant, _slope(rest.term, x))
    run = letters(body) if is_run(body) else () if rest.scalars else rest.arrays
    if not x.is_scalar and run[1:] and run[-1] == x and x.shape[1] == ONE and not depends(chain(run[:-1]), x):
        return times(chain(run[:-1]).T if body.is_scalar else chain(run[:-1]))
    if (same := _same_member(body, x)) is not None:
        return same
    if x.is_scalar and run[1:] and len(terms := _of_run(run, x)) == 1:
        return terms[0]
    if isinstance(body, t.Transpose) and x.is_scalar:
        return times(_slope(body.operand, x).T)
    if x.is_scalar and isinstance(body, t.Pow) and body.base == x and number_in(body.exponent) is not None:
        return _rule(body, x).term
    return whole


def _split(own: Product, x: Term) -> tuple[Product, Product]:
    """The constant scalars, and the rest."""
    constant = Product(own.number, tuple(pair for pair in own.scalars if not depends(pair[0], x)))
    return constant, replace(own.without(*dict(constant.scalars)), number=Product().number)


def _rule(body: Term, x: Term) -> Change:
    shape = Derivative(body, x).shape
    if not depends(body, x):
        return Change(zero(shape), "a constant has derivative 0")
    if body == x:
        return Change(ONE if x.is_scalar else t.Identity(x.shape[0]), "differentiate")
    if len(parts := summands(body)) > 1:
        moving = [each.term for each in parts if depends(each.term, x)]
        with suppress(NoRule):
            if len(moving) == 1:
                return _rule(moving[0], x)
        return Change(_slope(body, x), "differentiate term by term")
    constant, rest = _split(parts[0], x)
    change = _of_product(rest, x)
    return replace(change, term=times(constant, change.term))


def _of_product(own: Product, x: Term) -> Change:
    shape = Derivative(own.term, x).shape
    if own.arrays and not x.is_scalar:
        return _jacobian(own, x)
    if (only := lone(own)) is not None:
        return _of_factor(only, x)
    above, below = (tuple(pair for pair in own.scalars if (pair[1] > 0) == side) for side in (True, False))
    if below and (above or any(depends(each, x) for each in own.arrays)):
        u, v = replace(own, scalars=above).term, (Product(scalars=below) ** -1).term
        value = added([times(v, _slope(u, x)), times(-u, _slope(v, x))], shape)
        return Change(times(value, v**-2), "the quotient rule")
    if len(own.scalars) == 1 and not own.arrays:
        [(base, power)] = own.scalars
        if isinstance(base, t.Norm) and base.order == "2":
            v = base.operand
            value = times(Product(power), raised(base, power - 2), _through(v, x))
            return Change(value, "the derivative of a squared norm" if v == x and power == 2 else CHAIN)
        value = times(Product(power), raised(base, power - 1), _slope(base, x))
        return Change(value, "the power rule" if base == x else CHAIN)
    parts = [times(own.without(base), _slope(raised(base, power), x)) for base, power in own.scalars]
    parts += [times(own.scale, each) for each in _of_run(own.arrays, x)]
    return Change(added(parts, shape), PRODUCT if parts[1:] else "take the constants out of the derivative")


def _through(v: Term, x: Term) -> Term:
    """Half the derivative of ‖v‖². The Jacobian of a plain column is left for the next line."""
    columns = v.is_vector and x.is_vector and v.shape[1] == x.shape[1] == ONE
    plain = columns and v != x and kinds_in(v) <= {t.Add, t.Neg, t.Mul, t.Use, t.Number, t.Transpose}
    return times(Derivative(v, x).T, v) if plain else _pulled(v, v, x)


def _of_run(run: tuple[Term, ...], x: Term) -> list[Term]:
    return [times(*run[:n], _slope(each, x), *run[n + 1 :]) for n, each in enumerate(run) if depends(each, x)]


def _jacobian(own: Product, x: Term) -> Change:
    """Of a column by a column."""
    *before, last = own.arrays
    if own.scalars:
        scale, column = own.scale.term, chain(own.arrays)
        return Change(times(scale, _slope(column, x)) + times(column, _slope(scale, x).T), PRODUCT)
    if before and not depends(chain(before), x):
        return Change(times(*before, _slope(last, x)), "a linear map is its own Jacobian")
    if not before and (entrywise := _entrywise(last)):
        return Change(times(t.Diag(entrywise[1]), _slope(entrywise[0], x)), CHAIN)
    raise NoRule


def _entrywise(body: Term) -> tuple[Term, Term] | None:
    """u and f′(u), if this is f(u) entry by entry."""
    match body:
        case t.Apply(function, (u,)) if function in SLOPES:
            return u, SLOPES[function](u)
        case t.Pow(t.Constant("e"), u):
            return u, body
        case t.Use(name, _, (u,)) if name.entrywise and (name.body is None or as_slope(body) or not u.is_scalar):
            return u, prime(body)
    return None


def _of_factor(body: Term, x: Term) -> Change:
    shape = Derivative(body, x).shape
    if body == x:
        return _rule(body, x)
    if (same := _same_member(body, x)) is not None:
        return Change(same, "only that one moves")
    if (entrywise := _entrywise(body)) and not as_slope(Derivative(body, x)):
        u, outer = entrywise
        value = times(outer, _slope(u, x)) if u.is_scalar else t.Hadamard(outer, _slope(u, x))
        return Change(value, CHAIN) if u != x else Change(value, "a standard derivative")
    match body:
        case t.Add():
            return _rule(body, x)
        case t.Mul() if is_run(body):
            moving = [each for each in letters(body) if depends(each, x)]
            value = added(_of_run(letters(body), x), shape) if x.is_scalar else _pulled(body.left, body.right.T, x)
            value = value if x.is_scalar else added([value, _pulled(body.right, body.left.T, x)], shape)
            linear = x.is_scalar or moving[0] in (x, x.T)
            return Change(value, PRODUCT if moving[1:] else "the derivative of a linear function" if linear else CHAIN)
        case t.Transpose(operand):
            change = _rule(operand, x)
            return replace(change, term=times(change.term.T))
        case t.Reduce("sum") | t.Expectation() | t.Conditional():
            body, where = _apart(body, x), "sum" if isinstance(body, t.Reduce) else "mean"
            return Change(body.having(body=_slope(body.body, x)), f"differentiate under the {where}")
        case t.Integral(s, lower, upper, integrand):
            ends = [times(put(integrand, {s: end}), _slope(end, x)) for end in (upper, lower) if x.is_scalar]
            under = [body.having(body=_slope(integrand, x))] * depends(integrand, x)
            moves = depends(upper, x) or depends(lower, x)
            value = added([*ends[:1], *(times(-end) for end in ends[1:]), *under], shape)
            return Change(value, "the fundamental theorem of calculus" if moves else "differentiate under the integral")
        case t.Pow(base, exponent) if body.is_scalar:
            parts = [times(exponent, base ** added(collected(summands(exponent - 1)), t.SCALAR), _slope(base, x))]
            parts += [times(body, log(base), _slope(exponent, x))] * depends(exponent, x)
            return Change(added(parts, shape), CHAIN)
        case t.Pow(base, exponent) if body.is_square and number_in(exponent) == -1:
            return Change(times(-body, _slope(base, x), body), "the derivative of an inverse")
        case t.Hadamard(left, right):
            parts = [t.Hadamard(_slope(left, x), right), t.Hadamard(left, _slope(right, x))]
            return Change(added(parts, shape), PRODUCT)
        case t.Norm(operand, "2"):
            return Change(times(_through(operand, x), body**-1), CHAIN)
        case t.Trace(operand):
            value = t.Trace(_slope(operand, x)) if x.is_scalar else _pulled(operand, t.Identity(operand.shape[0]), x)
            return Change(value, "the derivative of a trace")
        case t.Det(operand):
            value = times(body, _pulled(operand, (operand**-1).T, x))
            return Change(value, "Jacobi's formula")
        case t.Use(name, _, arguments) if arguments and name.body is None and not as_slope(Derivative(body, x)):
            if not any(depends(each, x) for each in arguments):
                raise NoRule
            if isinstance(x, t.Entry) and x.array in arguments:
                raise NoRule
            slots = [(u, _partial(body, n)) for n, u in enumerate(arguments) if depends(u, x)]
            parts = [_pulled(u, outer, x) if body.is_scalar else times(outer, _slope(u, x)) for u, outer in slots]
            return Change(added(parts, shape), CHAIN)
        case t.Entry(t.Use(_, _, (u,)) as array) if u == x and x.is_scalar:
            return Change(body.having(array=Derivative(array, x)), "differentiate entry by entry")
        case t.Entry(t.Use(name, _, (t.Use() as u,)) as array) if name.body is None and not u.is_scalar:
            if depends(u, x) and array.is_vector and u not in parts_of(x):
                return Change(_pulled(u, Derivative(body, u), x), CHAIN)
    raise NoRule


def _apart(body: t.Reduce | t.Expectation | t.Conditional, x: Term) -> t.Reduce | t.Expectation | t.Conditional:
    """A sum whose index is not also that of the variable."""
    return renamed(body) if isinstance(body, t.Reduce) and body.variable in x.free else body


def _partial(value: t.Use, slot: int) -> Term:
    argument = value.arguments[slot]
    plain = isinstance(argument, t.Use) and not value.is_scalar
    return Derivative(value, argument) if plain else prime(value, slot)


def _same_member(body: Term, x: Term) -> Term | None:
    """1 if they are the same member of a family or entry of an array, and else 0."""
    match body, x:
        case t.Entry(array, i, j), t.Entry(other, k, l) if array == other:
            pairs = [(i, k), (j, l)]
        case t.Use(name, own, arguments), t.Use(other_name, others, at) if name is other_name and arguments == at:
            pairs = list(zip(own, others, strict=True))
        case _:
            return None
    return times(*(delta(a, b) for a, b in pairs if a != b)) if x.is_scalar else None


def _pulled(body: Term, weights: Term, x: Term) -> Term:
    """The derivative of the inner product of constant `weights` with `body`, by the chain rule from the outside in."""
    if not depends(body, x):
        return zero(x.shape)
    if x.is_scalar or body.is_scalar:
        return inner(weights, _slope(body, x)) if x.is_scalar else times(weights, _slope(body, x))
    if body == x:
        return times(weights)
    if entrywise := _entrywise(body):
        return _pulled(entrywise[0], t.Hadamard(entrywise[1], times(weights)), x)
    match body:
        case t.Add(terms):
            pairs = [(each, weights) for each in terms]
        case t.Neg(operand):
            pairs = [(operand, -weights)]
        case t.Transpose(operand):
            pairs = [(operand, weights.T)]
        case t.Mul(left, right) if not (left.is_scalar or right.is_scalar):
            pairs = [(left, weights * right.T), (right, left.T * weights)]
        case t.Mul() | t.Div() if body.args[1].is_scalar or isinstance(body, t.Mul):
            scale, array = product(body).scale.term, chain(product(body).arrays)
            pairs = [(array, scale * weights), (scale, inner(weights, array))]
        case t.Hadamard(left, right):
            pairs = [(left, t.Hadamard(right, weights)), (right, t.Hadamard(left, weights))]
        case t.Pow(base, exponent) if body.is_square and number_in(exponent) == -1:
            pairs = [(base, -body.T * weights * body.T)]
        case t.Reduce("sum") | t.Expectation():
            body = _apart(body, x)
            return body.having(body=_pulled(body.body, weights, x))
        case t.Use(name, indices) if isinstance(x, t.Use) and name is x.name and body.arguments == x.arguments:
            return times(*(delta(a, b) for a, b in zip(indices, x.indices, strict=True) if a != b), weights)
        case t.Use(name) if name.body is None and body.shape[1] == x.shape[1] == ONE:
            return times(Derivative(body, x).T, weights)
        case _:
            raise NoRule
    return added((_pulled(each, own, x) for each, own in pairs), x.shape)


def evaluate_at(node: t.At, scene: Scene) -> Change | None:
    value = put(node.body, {node.variable: node.value})
    if any(isinstance(part, t.At) and part.variable is node.variable for part in parts_of(value)):
        return None
    name = text(node.variable.use)
    reason = f"put {name} = {text(node.value)}" if size(node.value) <= SHORT else f"put in the value of {name}"
    return Change(value, reason, verbatim=True)


def limits(node: t.Limit, scene: Scene) -> Change | None:
    """Finds the smallest part that tends to 0, or else puts in the point."""
    moving = {part: None for part in parts_of(node.body) if node.variable in part.free and part.children}
    for part in sorted((each for each in moving if each.is_scalar), key=size)[:8]:
        proof = scene.facts.proof(equal(node.having(body=part), 0))
        rest = _zeroed(node.body, part)
        value = node.having(body=rest) if node.variable in rest.free else rest
        if proof and _divides_safely(rest) and scene.facts.proof(equal(node, value)):
            return Change(value, f"{text(part)} → 0", uses=proof.hypotheses, verbatim=True)
    if t.INFINITY in t.walk(node.point):
        return None
    value = put(node.body, {node.variable: node.point})
    continuous = _divides_safely(value) and scene.facts.proof(equal(node, value))
    return Change(value, "it is continuous there", verbatim=True) if continuous else None


def _zeroed(term: Term, part: Term) -> Term:
    return ZERO if term == part else term.map(lambda child: _zeroed(child, part)) if part in parts_of(term) else term


def _divides_safely(term: Term) -> bool:
    return all(product(part.denominator).number for part in parts_of(term) if isinstance(part, t.Div))

"""The moves that give an inequality. Each is made only where the kernel finds that it bounds in the right direction."""

from fractions import Fraction
from typing import Literal

from derivations import terms as t
from derivations.latex.meaning.uses import prime
from derivations.lessons.working.algebra import (
    Product,
    added,
    as_slope,
    chain,
    collected,
    flipped,
    is_run,
    key,
    letters,
    lone,
    product,
    size,
    summands,
    times,
)
from derivations.lessons.working.moves.arithmetic import exponent_in
from derivations.lessons.working.moves.matrices import inner
from derivations.lessons.working.moves.sums import MEANS, is_linear
from derivations.lessons.working.rewriting import Change, Facts, Scene, put
from derivations.printing import plain, text
from derivations.terms import ONE, Context, Norm, Term
from derivations.terms.build import sqrt

PLAIN = 4  # the symbols in a bracket whose sign the reader can be told; another factor may have thrice as many
QUALITIES: tuple[t.Quality, ...] = "smooth", "strongly-convex", "convex", "concave"


def tangent(node: Term, scene: Scene) -> Change | None:
    if (exponent := exponent_in(node)) is not None and exponent.free:
        return Change(1 + exponent, "exp x ≥ 1 + x", verbatim=True)
    match node:
        case t.Apply("log", (x,)) if x.is_scalar and x.free:
            return Change(x - 1, "log x ≤ x − 1", verbatim=True)
    return None


def log_from_below(node: t.Apply, scene: Scene) -> Change | None:
    x = node.arguments[0]
    if node.function != "log" or not x.is_scalar or not x.free:
        return None
    return Change(1 - times(x**-1), "log x ≥ 1 − 1/x", verbatim=True)


def markov(power: int, node: t.Indicator, scene: Scene) -> Change | None:
    match node.condition:
        case t.Relation(value, ">=" | ">", level) if value.is_scalar and product(level).number:
            return Change(times((value / level) ** power), "as in Markov's inequality, this bounds the indicator")
    return None


def by_class(quality: t.Quality, node: t.Use, scene: Scene) -> Change | None:
    """A convex or smooth function against its tangent, at a point where the step takes its gradient."""
    for each in scene.facts.context:
        if isinstance(claim := each.claim, t.Classed) and (claim.name, claim.quality) == (node.name, quality):
            slopes = (found[0] for part in t.walk(scene.other, node) if (found := as_slope(part)))
            points = [x for x in slopes if (x.name, x.indices) == (node.name, node.indices) and x != node]
            points = [x for x in points if x.free.keys() <= t.free_names(scene.other, node).keys()]
            if points and len(node.arguments) == 1:
                step = added(collected(summands(node.arguments[0] - points[0].arguments[0])), node.name.inputs[0])
                constant = put(claim.constant, dict(zip(claim.indices, node.indices, strict=False)))
                terms = [points[0], inner(prime(points[0]), step), times(ONE / 2, constant, _square(step))]
                reason = f"{plain(node.name.latex)} is {quality.replace('-', ' ')}"
                return Change(added(terms, t.SCALAR), reason, uses=(each,), verbatim=True)
    return None


def triangle(node: Norm | t.Apply, scene: Scene) -> Change | None:
    if isinstance(node, t.Apply) and (node.function != "abs" or not node.is_scalar):
        return None
    within = node.args[0]

    def measured(part: Term) -> Term:
        return node.map(lambda _: part)

    if isinstance(within, t.Reduce | t.Integral | t.Expectation) and is_linear(within):
        return Change(within.having(body=measured(within.body)), "the triangle inequality")
    parts = within.terms if isinstance(within, t.Add) else ()
    value = added((measured(each.operand if isinstance(each, t.Neg) else each) for each in parts), t.SCALAR)
    return Change(value, "the triangle inequality") if parts else None


def cauchy_schwarz(node: Term, scene: Scene) -> Change | None:
    within = node.args[0] if isinstance(node, t.Apply) and node.function == "abs" else node
    own, reason = product(within), "Cauchy–Schwarz"
    if (only := lone(own)) is not None and is_run(only) and own.number == 1:
        first, *rest = letters(only)
        return Change(Norm(flipped([first])[0]) * Norm(chain(rest)), reason)
    if isinstance(within, t.Reduce | t.Integral | t.Expectation) and is_linear(within):
        factors = [Product(scalars=(pair,)).term for pair in product(within.body).scalars]
        if within.is_scalar and len(factors) in (1, 2):
            a, b = (sqrt(within.having(body=times(each**2))) for each in [*factors, ONE][:2])
            return Change(a * b, reason)
    return None


def stretch(order: Literal["spectral", "2"], node: Norm, scene: Scene) -> Change | None:
    own = product(node.operand)
    if len(own.arrays) < 2 or own.scale != Product() or node.order not in ("2", "spectral"):
        return None
    value = Norm(own.arrays[0], order) * node.having(operand=chain(own.arrays[1:]))
    return Change(value, "a matrix stretches by at most its norm")


def jensen(node: Term, scene: Scene) -> Change | None:
    if not isinstance(node, t.Apply | t.Pow | t.Use) or not node.is_scalar:
        return None
    means = [each for each in node.args if isinstance(each, (*MEANS, t.Reduce, t.Integral)) and is_linear(each)]
    if len(means) != 1:
        return None
    weights: Term = ONE
    body = means[0].body
    if not isinstance(means[0], MEANS):
        while isinstance(body, t.Mul) and isinstance(body.left, t.Mul):
            body = body.left.left * (body.left.right * body.right)
        if not isinstance(body, t.Mul):
            return None
        weights, body = body.left, body.right
    value = means[0].having(body=times(weights, node.map(lambda child: body if child is means[0] else child)))
    return Change(value, "Jensen's inequality")


def complete_square(node: t.Add, scene: Scene) -> Change | None:
    """Uses a square and the terms that are linear in its base to make one square."""
    parts = summands(node)
    for square in parts if node.is_scalar else ():
        for base, weight in _squares(square):
            linear = {n: _beside(each, base) for n, each in enumerate(parts) if each is not square}
            linear = {n: each for n, each in linear.items() if each is not None}
            if linear and weight.number > 0 and not any(isinstance(x, t.Add) for x, _ in weight.scalars):
                halves = (times(ONE / 2, weight**-1, each) for each in linear.values() if each is not None)
                shift = added(halves, base.shape)
                rest = [each for n, each in enumerate(parts) if n not in linear and each is not square]
                squares = times(weight, _square(added([base, shift], base.shape))), times(-weight, _square(shift))
                value = added(collected([product(squares[0]), *rest, product(squares[1])]), t.SCALAR)
                return Change(value, "complete the square")
    return None


def _square(term: Term) -> Term:
    own = product(term)
    return times(own.scale**2, Norm(chain(own.arrays)) ** 2 if own.arrays else ONE)


def _squares(own: Product) -> list[tuple[Term, Product]]:
    """Each base whose square is a factor, with the other factors."""
    bases = [x for x, power in own.scalars if power == 2 and not isinstance(x, t.Add)]
    arrays = [(x.operand, own.without(x)) for x in bases if isinstance(x, Norm) and x.order == "2"]
    return [*arrays, *((x, own.without(x)) for x in bases)]


def _beside(own: Product, base: Term) -> Term | None:
    """b, if the product is the inner product of the base with b."""
    for factor, power in own.scalars:
        for run in [letters(factor), flipped(letters(factor))] if is_run(factor) else [(factor,)]:
            if power == 1 and key(run[0]) == key(base.T):
                return times(own.without(factor), *run[1:])
    return None


def why_not_negative(term: Term, facts: Facts) -> tuple[str, Context] | None:
    """Why a term is at least 0, if that can be seen in each factor of each of its terms."""
    reasons: dict[str, None] = {}
    uses: dict[t.Hypothesis, None] = {}

    def evident(part: Term) -> bool:
        return all(own.number >= 0 and all(factor(*pair) for pair in own.scalars) for own in summands(part))

    def factor(base: Term, power: Fraction) -> bool:
        if power % 2 == 0:
            reasons["a square is not negative"] = None
        elif isinstance(base, Norm) or (isinstance(base, t.Apply) and base.function == "abs"):
            reasons["a norm is not negative" if isinstance(base, Norm) else "a size is not negative"] = None
        elif exponent_in(base) is not None:
            reasons["an exponential is positive"] = None
        elif isinstance(base, t.Reduce | t.Expectation | t.Integral):
            return evident(base.body)
        elif isinstance(base, t.Add) and all(each.number > 0 for each in summands(base)):
            return evident(base)
        else:
            if size(base) > PLAIN * (1 if isinstance(base, t.Add) else 3) or not (
                proof := facts.proof(base > 0) or facts.proof(base >= 0)
            ):
                return False
            reasons[text(base > 0 if facts.proof(base > 0) else base >= 0)] = None
            uses.update(dict.fromkeys(proof.hypotheses))
        return True

    return ("; ".join(reasons) or "arithmetic", tuple(uses)) if term.is_scalar and evident(term) else None

"""What is linear: sums, integrals, means and traces."""

from collections.abc import Callable
from itertools import takewhile

from msgspec.structs import replace

from derivations import terms as t
from derivations.lessons.working.algebra import (
    UNIT,
    Product,
    added,
    is_run,
    key,
    letters,
    parts_of,
    product,
    summands,
    times,
    zero,
)
from derivations.lessons.working.moves.arithmetic import exponent_in
from derivations.lessons.working.rewriting import Change, Scene, put, renamed
from derivations.printing import text
from derivations.terms import ONE, Term
from derivations.terms.build import apply, exp, log, sqrt

MEANS = (t.Expectation, t.Conditional, t.Draw)
LINEAR = (*MEANS, t.Reduce, t.Integral, t.Trace)
Linear = t.Expectation | t.Conditional | t.Draw | t.Reduce | t.Integral | t.Trace
MAX_WRITTEN_OUT = 5  # terms of a sum


def _noun(node: Linear) -> str:
    return {t.Reduce: "sum", t.Integral: "integral", t.Trace: "trace"}.get(type(node), "mean")


def _body(node: Linear) -> Term:
    return node.operand if isinstance(node, t.Trace) else node.body


def around(node: Linear, body: Term) -> Term:
    return t.Trace(body) if isinstance(node, t.Trace) else node.having(body=body)


def varies(node: Linear) -> Callable[[Term], bool]:
    """Whether a factor has to stay inside."""
    match node:
        case t.Trace():
            return lambda factor: not factor.is_scalar
        case t.Expectation(_, over):
            return lambda factor: any(not over or name in over for name in t.bare_random(factor))
        case t.Conditional(_, given):
            known = [each.variable for each in given if each.variable == each.value]
            names = {each.name for each in known if isinstance(each, t.Use) and not each.children}
            return lambda factor: factor not in known and not names.issuperset(t.bare_random(factor))
    return lambda factor: node.variable in factor.free


def is_linear(node: Term) -> bool:
    return isinstance(node, LINEAR) and getattr(node, "operation", "sum") == "sum"


def _taken_out(node: Linear, own: Product) -> Term:
    """The operator on one product, with all outside it that can be."""
    inner = varies(node)
    outside = Product(own.number, tuple(pair for pair in own.scalars if not inner(pair[0])))
    rest = replace(own.without(*dict(outside.scalars)), number=UNIT)
    runs = [(base, power) for base, power in rest.scalars if is_run(base)]
    if not rest.arrays and [power for _, power in runs] == [1]:
        rest = replace(rest.without(runs[0][0]), arrays=letters(runs[0][0]))
    before = tuple(takewhile(lambda each: not inner(each), rest.arrays))
    after = tuple(takewhile(lambda each: not inner(each), reversed(rest.arrays[len(before) :])))[::-1]
    middle = times(rest.scale, *rest.arrays[len(before) : len(rest.arrays) - len(after)])
    if not own.number:
        return zero(around(node, own.term).shape)
    if middle != ONE or isinstance(node, t.Trace | t.Integral) or getattr(node, "where", None) is not None:
        middle = around(node, middle)
    elif isinstance(node, t.Reduce):
        middle = t.dimension(node.upper - node.lower + 1)
    return times(outside, *before, middle, *after)


def linearity(node: Linear, scene: Scene) -> Change | None:
    if not is_linear(node):
        return None
    body, noun = _body(node), _noun(node)
    if isinstance(node, MEANS) and not varies(node)(body):
        return Change(body, "the condition fixes it" if isinstance(node, t.Conditional) else "it is not random")
    parts = summands(body)
    if key(value := added((_taken_out(node, each) for each in parts), node.shape)) == key(node):
        return None
    return Change(value, f"the {noun} is linear" if parts[1:] else f"take the constants out of the {noun}")


def split(node: Linear, scene: Scene) -> Change | None:
    """As `linearity`, but only numbers are taken out."""
    if not is_linear(node) or len(parts := summands(_body(node))) == 1:
        return None
    terms = (
        times(Product(each.number), around(node, replace(each, number=UNIT).term))
        if varies(node)(each.term)
        else _taken_out(node, each)
        for each in parts
    )
    return Change(added(terms, node.shape), f"the {_noun(node)} is linear")


def bring_inside(node: Term, scene: Scene) -> Change | None:
    """All the factors beside a sum or an integral go into it."""
    if isinstance(node, t.Trace):
        found = _inside(product(node.operand), t.Trace)
    else:
        found = _inside(product(node), lambda body: body) if not is_linear(node) else None
    if found is None:
        return None
    return Change(found[0], f"bring the factors inside the {_noun(found[1])}")


def _inside(own: Product, wrap: Callable[[Term], Term]) -> tuple[Term, Linear] | None:
    factors: list[Term] = [t.term(own.number)]
    for base, power in own.scalars:
        run = letters(base) if is_run(base) else (base,)
        factors += run * int(power) if power in (1, 2) else [Product(scalars=((base, power),)).term]
    factors += own.arrays
    for n, factor in enumerate(factors):
        node = factor.operand if isinstance(factor, t.Transpose) else factor
        if isinstance(node, t.Reduce | t.Integral) and is_linear(node):
            variable = node.variable
            if any(variable in each.free for each in factors) or any(
                getattr(part, "variable", None) is variable for each in factors[n + 1 :] for part in parts_of(each)
            ):
                node = renamed(node)
            inner = node.body.T if isinstance(factor, t.Transpose) else node.body
            body = product(times(*factors[:n], inner, *factors[n + 1 :]))
            deeper = _inside(body, wrap)
            return node.having(body=deeper[0] if deeper else wrap(body.term)), node
    return None


def swap(node: Linear, scene: Scene) -> Change | None:
    """A mean or a trace goes inside a sum, and a mean inside a trace."""
    body = _body(node)
    inward = isinstance(body, t.Reduce | t.Integral) and is_linear(body) and isinstance(node, (*MEANS, t.Trace))
    if inward or (isinstance(node, MEANS) and isinstance(body, t.Trace)):
        assert isinstance(body, LINEAR)
        return Change(around(body, around(node, _body(body))), f"swap the {_noun(node)} and the {_noun(body)}")
    return None


def short_sums(node: t.Reduce | t.Integral, scene: Scene) -> Change | None:
    """An empty range, a few terms, or the one term that a delta picks."""
    gap = t.difference(node.upper, node.lower)
    if isinstance(node, t.Integral):
        return None if gap else Change(zero(node.shape), "the limits are equal")
    match node:
        case t.Reduce("sum", index, _, _, _, t.Relation(t.Use(name), "!=", place)) if name is index:
            return Change(node.having(where=None) - _term_at(node, place), "add and subtract the missing term")
    if node.operation != "sum" or node.where is not None:
        return None
    if gap.keys() <= {()} and (count := gap.get((), 0) + 1) <= MAX_WRITTEN_OUT:
        terms = [_term_at(node, node.lower + n) for n in range(int(count))]
        return Change(added(terms, node.shape), "write out the sum" if terms else "the sum is empty")
    own = product(node.body)
    for base, _ in own.scalars:
        match base:
            case t.Indicator(t.Relation(a, "=", b)) if node.variable.use in (a, b):
                value = _term_at(node.having(body=own.without(base).term), a if b == node.variable.use else b)
                return Change(value, "δ picks out one term")
    return None


def _term_at(node: t.Reduce, place: Term) -> Term:
    return put(node.body, {node.variable: t.dimension(place)})


def split_ends(node: t.Reduce, scene: Scene) -> Change | None:
    """Splits off the terms by which it is longer than a sum of the other side, or else shifts its index to match."""
    if node.operation != "sum" or node.where is not None:
        return None
    for other in parts_of(scene.other):
        if isinstance(other, t.Reduce) and other.operation == "sum":
            endless = node.upper == other.upper == t.INFINITY
            gaps = t.difference(other.lower, node.lower), t.difference(node.upper, other.upper)
            if not all(gap.keys() <= {()} for gap in gaps):
                continue
            first, last = (int(gap.get((), 0)) for gap in gaps)
            shorter = node.having(lower=other.lower, upper=other.upper, variable=other.variable)
            if first and (first == -last or endless) and first < 0:
                body = put(node.body, {node.variable: other.variable.use + -first})
                return Change(shorter.having(body=body), "shift the index")
            if min(first, last) >= 0 and first + last in (1, 2):
                terms = [_term_at(node, node.lower + n) for n in range(first)]
                terms.append(shorter.having(body=_term_at(node, other.variable.use)))
                terms += [_term_at(node, other.upper + (n + 1)) for n in range(last)]
                ends = " and ".join(["first"] * bool(first) + ["last"] * bool(last))
                return Change(added(terms, node.shape), f"split off the {ends} term" + "s" * (first + last > 1))
    return None


def telescope(node: t.Reduce, scene: Scene) -> Change | None:
    parts = summands(node.body)
    if node.operation != "sum" or node.where is not None or len(parts) != 2 or node.upper == t.INFINITY:
        return None
    for earlier, later in (parts, parts[::-1]):
        if key(put(earlier.term, {node.variable: node.variable.use + 1})) == key((-later).term):
            ends = (
                _term_at(node.having(body=earlier.term), node.lower),
                _term_at(node.having(body=later.term), node.upper),
            )
            return Change(added(ends, node.shape), "the sum telescopes")
    return None


def geometric(node: t.Reduce, scene: Scene) -> Change | None:
    match node:
        case t.Reduce("sum", k, lower, upper, t.Pow(base, exponent), None) if base.is_scalar and k not in base.free:
            if (rate := _rate(exponent, k.use)) is not None:
                first, beyond = (
                    times(_term_at(node, n)) if n != t.INFINITY + 1 else t.ZERO for n in (lower, upper + 1)
                )
                return Change(added([first, -beyond], t.SCALAR) / (1 - times(base**rate)), "a geometric series")
    return None


def split_exponential(node: t.Integral | t.Reduce | t.Expectation, scene: Scene) -> Change | None:
    """The part of an exponent that is constant becomes a factor outside."""
    own, inner = product(node.body), varies(node)
    for base, power in own.scalars if is_linear(node) else ():
        parts = [] if (exponent := exponent_in(base)) is None or power != 1 else summands(exponent)
        moving, fixed = ([each for each in parts if inner(each.term) == side] for side in (True, False))
        if moving and fixed:
            rest = node.having(body=times(own.without(base), exp(added(moving, t.SCALAR))))
            value = times(exp(added(fixed, t.SCALAR)), rest)
            return Change(value, "take out the constant factor")
    return None


def integrate(node: t.Integral, scene: Scene) -> Change | None:
    """A Gaussian integral, or one whose primitive is plain."""
    x, body = node.variable.use, node.body
    if not (x.is_scalar and body.is_scalar):
        return None
    if (node.lower, node.upper) == (-t.INFINITY, t.INFINITY):
        own = product(exponent_in(body) or ONE) if exponent_in(body) is not None else Product()
        moving = [(base, power) for base, power in own.scalars if node.variable in base.free]
        if [power for _, power in moving] == [2] and _rate(moving[0][0], x) == ONE:
            value = sqrt(times(t.PI, (-own.without(moving[0][0])) ** -1))
            return Change(value, "the Gaussian integral", verbatim=True)
    if (primitive := _primitive(body, x)) is None or node.lower == -t.INFINITY:
        return None
    start = put(primitive, {node.variable: node.lower})
    endless = node.upper == t.INFINITY
    end = t.Limit(node.variable, node.upper, primitive) if endless else put(primitive, {node.variable: node.upper})
    return Change(end - start, f"a primitive is {text(primitive)}", verbatim=True)


def _rate(term: Term, x: t.Use) -> Term | None:
    """a, if the term is a x + b."""
    moving = [each * product(x) ** -1 for each in summands(term) if x.name in each.term.free]
    rate = added(moving, t.SCALAR)
    return rate if moving and x.name not in rate.free else None


def _primitive(body: Term, x: t.Use) -> Term | None:
    if body == ONE:
        return x
    if len((own := product(body)).scalars) != 1 or own.number != 1:
        return None
    [(base, power)] = own.scalars
    if (rate := _rate(base, x)) is not None:
        higher = Product(1 / (power + 1), ((base, power + 1),)).term if power != -1 else log(base)
        return times(higher, rate**-1)
    inner = exponent_in(base) if exponent_in(base) is not None else base.args[0] if base.args else ONE
    if power != 1 or inner is None or (rate := _rate(inner, x)) is None:
        return None
    match base:
        case t.Apply("sin" | "cos" as function):
            return times(apply("sin", inner) if function == "cos" else -apply("cos", inner), rate**-1)
        case t.Pow(_, exponent) if exponent_in(base) is None and x.name not in exponent.free:
            return times(inner ** (exponent + 1), (exponent + 1) ** -1, rate**-1)
    return times(base, rate**-1) if exponent_in(base) is not None else None

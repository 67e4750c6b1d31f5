"""School algebra: collecting, multiplying out, taking out factors, powers and logarithms."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product as combinations
from math import factorial, isqrt, prod

from msgspec.structs import replace

from derivations import terms as t
from derivations.lessons.working.algebra import (
    HALF,
    UNIT,
    Product,
    added,
    collected,
    is_run,
    key,
    letters,
    lone,
    number_in,
    parts_of,
    product,
    spelled,
    summands,
    times,
    unsigned,
    zero,
)
from derivations.lessons.working.rewriting import Change, Scene
from derivations.terms import ONE, ZERO, Term
from derivations.terms.build import apply, exp, log

MAX_TERMS, MAX_DEGREE = 36, 4  # of what is multiplied out
AT_ZERO = {"exp": 1, "cos": 1, "cosh": 1} | dict.fromkeys(("sin", "tan", "sinh", "tanh", "arctan", "erf", "abs"), 0)


def collect(node: t.Add, scene: Scene) -> Change | None:
    parts = summands(node, scene.keeps)
    if len(result := collected(parts)) == len(parts):
        return None
    total, live = added(result, node.shape), [each for each in parts if each.number]
    if all(each.is_number for each in parts):
        return Change(total, "arithmetic", verbatim=True)
    if len(result) == len(live):
        return Change(total, "drop the zeros")
    cancels = len(result) < len({spelled(each)[1] for each in live})
    return Change(total, "cancel" if cancels else "collect like terms")


def evaluate(node: Term, scene: Scene) -> Change | None:
    """A function at a number where its value is plain."""
    match node:
        case t.Apply(function, (argument,)) if node.is_scalar and (value := number_in(argument)) is not None:
            if function == "sqrt" and value >= 0:
                root = Fraction(isqrt(value.numerator), isqrt(value.denominator))
                return Change(t.term(root), "arithmetic") if root**2 == value else None
            if function == "factorial" and value in range(13):
                return Change(t.term(factorial(int(value))), "arithmetic")
            if (value == 0 and function in AT_ZERO) or (value == 1 and function == "log"):
                return Change(t.term(result := AT_ZERO.get(function, 0)), f"{function} {value} = {result}")
        case t.Pow(t.Constant("i"), exponent) if number_in(exponent) == 2:
            return Change(-ONE, "i² = −1")
        case t.Norm(operand) | t.Trace(operand) | t.Entry(operand) if not product(operand).number:
            return Change(ZERO, "drop the zeros")
        case t.Reduce("sum") | t.Integral() if not product(node.body).number:
            return Change(zero(node.shape), "drop the zeros")
        case t.Hadamard(left, right) if not (product(left).number and product(right).number):
            return Change(zero(node.shape), "drop the zeros")
    return None


def terms_of(bracket: Term, scene: Scene) -> list[Product]:
    """The terms of a bracket, in which those that make up a bracket of the other side stay together."""
    if isinstance(bracket, t.Transpose):
        return [each.transposed for each in terms_of(bracket.operand, scene)]
    parts = summands(bracket, scene.keeps)
    for other in scene.brackets:
        for sign in (Product(), -Product()):
            wanted, own = [spelled(sign * each) for each in summands(other)], list(map(spelled, parts))
            if len(wanted) < len(parts) and len(set(wanted) & set(own)) == len(wanted):
                parts[own.index(wanted[0])] = sign * product(other)
                parts = [each for each, name in zip(parts, own, strict=True) if name not in wanted[1:]]
    return parts


def _is_bracket(factor: Term, scene: Scene) -> bool:
    inner = factor.operand if isinstance(factor, t.Transpose) else factor
    return isinstance(inner, t.Add) and not scene.keeps(inner)


def distributed(own: Product, scene: Scene) -> list[Product] | None:
    """With its outermost brackets multiplied out, unless that gives too many terms."""

    def choices(factor: Term) -> list[Product]:
        return terms_of(factor, scene) if _is_bracket(factor, scene) else [product(factor)]

    factors = [[Product(own.number)]]
    for base, power in own.scalars:
        run = letters(base) if is_run(base) else (base,)
        if power in range(1, MAX_DEGREE + 1) and not scene.keeps(base) and any(_is_bracket(x, scene) for x in run):
            factors += [choices(each) for each in run] * int(power)
        else:
            factors.append([Product(scalars=((base, power),))])
    factors += map(choices, own.arrays)
    if not 1 < prod(map(len, factors)) <= MAX_TERMS:
        return None
    return [prod(choice, start=Product()) for choice in combinations(*factors)]


def multiply_out(node: Term, scene: Scene) -> Change | None:
    own = product(node)
    if isinstance(lone(own), t.Add) and abs(own.number) == 1:
        return None
    inverted = {unsigned(part.base) for part in parts_of(node) if isinstance(part, t.Pow) and not part.is_scalar}
    sparing = replace(scene, kept=scene.kept | inverted)  # such a bracket may yet meet its inverse
    if (parts := distributed(own, sparing) or distributed(own, scene)) is None:
        return None
    if powers := [power for base, power in own.scalars if power > 1 and _is_bracket(base, scene)]:
        reason = "expand the square" if powers == [2] else "expand the powers"
        return Change(added(collected(parts), node.shape), reason)
    return Change(added(parts, node.shape), "multiply out")


def factor_out(node: t.Add, scene: Scene) -> Change | None:
    """A factor that all the terms share, if it leaves a bracket that the other side has."""
    if not (wanted := {unsigned(each) for each in scene.brackets}):
        return None
    for before, parts, after in _common_factors(summands(node)):
        if unsigned(bracket := added(parts, parts[0].term.shape)) in wanted:
            return Change(times(before, bracket, after), "take out the common factor")
    return None


def _common_factors(parts: Sequence[Product]) -> Iterator[tuple[Product, list[Product], Product]]:
    first = parts[0]
    if not all(each.number for each in parts):
        return
    shared = tuple(pair for pair in first.scalars if all(pair in each.scalars for each in parts))
    scale = Product(abs(first.number), shared)
    parts = [each * scale**-1 for each in parts]
    yield scale, parts, Product()
    for n in range(1, min(len(each.arrays) for each in parts)):
        if len({each.arrays[:n] for each in parts}) == 1:
            yield replace(scale, arrays=first.arrays[:n]), [replace(x, arrays=x.arrays[n:]) for x in parts], Product()
        if len({each.arrays[-n:] for each in parts}) == 1:
            yield scale, [replace(x, arrays=x.arrays[:-n]) for x in parts], Product(arrays=first.arrays[-n:])


def exponent_in(factor: Term) -> Term | None:
    match factor:
        case t.Apply("exp", (exponent,)) | t.Pow(t.Constant("e"), exponent) if factor.is_scalar:
            return exponent
    return ONE if factor == t.E else None


def add_exponents(node: Term, scene: Scene) -> Change | None:
    """Powers of one base become one power."""
    own = product(node)
    groups: dict[str, list[tuple[Term, Term, Term]]] = {}
    for factor, power in own.scalars:
        if (exponent := exponent_in(factor)) is not None:
            base: Term = t.E
        else:
            base, exponent = factor.args if isinstance(factor, t.Pow) else (factor, ONE)
        groups.setdefault(key(base), []).append((factor, base, times(Product(power), exponent)))
    for group in groups.values():
        factor, base, _ = group[0]
        if group[1:] or (base != factor and dict(own.scalars)[factor] not in (1, -1)):
            total = added(collected(part for *_, each in group for part in summands(each)), t.SCALAR)
            joined = exp(total) if base == t.E else base**total
            reason = "add the exponents" if group[1:] else "multiply the exponents"
            return Change(times(own.without(*(each[0] for each in group)), joined), reason)
    return None


def split_exponent(node: Term, scene: Scene) -> Change | None:
    """So that exp(−x) and exp(2x) are powers of the same thing."""
    parts = [] if (exponent := exponent_in(node)) is None else summands(exponent)
    factors = [
        product(exp(replace(x, number=Fraction(1, x.number.denominator)).term)) ** x.number.numerator for x in parts
    ]
    value = times(*factors)
    return Change(value, "split the exponent") if parts and key(value) != key(node) and node != t.E else None


def logarithms(node: Term, scene: Scene) -> Change | None:
    if (exponent := exponent_in(node)) is not None:
        parts = summands(exponent)
        for n, part in enumerate(parts):
            logs = [base for base, power in part.scalars if power == 1 and _is_log(base)]
            if len(logs) == 1:
                rest, power = parts[:n] + parts[n + 1 :], part.without(logs[0]).term
                factors = [logs[0].args[0] ** power, *([exp(added(rest, t.SCALAR))] if rest else [])]
                return Change(times(*factors), "exp undoes log")
    if not _is_log(node):
        return None
    match argument := node.args[0]:
        case _ if (exponent := exponent_in(argument)) is not None:
            return Change(exponent, "log undoes exp")
        case t.Reduce("product") if _positive(argument.body, scene):
            total = argument.having(operation="sum", body=log(argument.body))
            return Change(total, "the log of a product is a sum")
        case t.Pow(base, exponent) if number_in(exponent) is None and _positive(base, scene):
            return Change(times(exponent, log(base)), "the log of a power")
    own = product(argument)
    if own.number <= 0 or own.is_number or (lone(own) is not None and own.number == 1):
        return None
    whole = [(t.term(own.number.numerator), UNIT), *own.scalars, (t.term(own.number.denominator), -UNIT)]
    powers = [(base, power) for base, power in whole if base != ONE]
    if not all(_positive(base, scene) for base, _ in powers):
        return None
    value = added((times(Product(power), log(base)) for base, power in powers), t.SCALAR)
    return Change(value, "the log of a product is a sum" if powers[1:] else "the log of a power")


def _is_log(term: Term) -> bool:
    return isinstance(term, t.Apply) and term.function == "log" and term.is_scalar


def _positive(term: Term, scene: Scene) -> bool:
    return term.is_scalar and (isinstance(term, t.Number) or scene.facts.proof(term > 0) is not None)


def roots(node: Term, scene: Scene) -> Change | None:
    """The root of a product of positive factors, and the size of what has a known sign."""
    if isinstance(node, t.Apply) and node.function == "abs" and node.is_scalar and not node.complex_valued:
        inner = node.args[0]
        for value, words in ((inner, "is not negative"), (-inner, "is not positive")):
            if proof := scene.facts.proof(value >= 0):
                return Change(value, f"what is inside |·| {words}", uses=proof.hypotheses)
    for base, power in product(node).scalars:
        inner_product = product(base)
        if power.denominator == 1 or inner_product.number <= 0 or (lone(inner_product) == base):
            continue
        if power == HALF and inner_product.number == 1 and [n for _, n in inner_product.scalars] == [2]:
            return Change(times(product(node).without(base), apply("abs", inner_product.scalars[0][0])), "√(a²) = |a|")
        if inner_product.scalars and all(_positive(each, scene) for each, _ in inner_product.scalars):
            number = [(t.term(inner_product.number), UNIT)] * (inner_product.number != 1)
            split = Product(scalars=tuple((each, n * power) for each, n in (*number, *inner_product.scalars)))
            return Change(times(product(node).without(base), split), "take the root of each factor")
    return None


def exponential_forms(node: t.Apply, scene: Scene) -> Change | None:
    """A function by its definition in others."""
    x = node.arguments[0]
    if not node.is_scalar or node.function not in ("sinh", "cosh", "tanh", "tan"):
        return None
    odd, even = exp(x) - exp(-x), exp(x) + exp(-x)
    value = {"sinh": odd / 2, "cosh": even / 2, "tanh": odd / even, "tan": apply("sin", x) / apply("cos", x)}
    return Change(value[node.function], f"the definition of {node.function}", verbatim=True)


def decide(node: t.Cases | t.Indicator, scene: Scene) -> Change | None:
    """The branch that is taken, where the kernel can tell."""
    branches = node.branches if isinstance(node, t.Cases) else ((node.condition, ONE),)
    otherwise = node.otherwise if isinstance(node, t.Cases) else ZERO
    opposite: dict[t.Sign, t.Sign] = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
    for condition, value in branches:
        if scene.facts.proof(condition):
            return Change(value, "take the case that holds")
        if not isinstance(condition, t.Relation):
            return None
        if not scene.facts.proof(condition.having(sign=opposite[condition.sign])):
            return None
    return None if otherwise is None else Change(otherwise, "take the case that holds")

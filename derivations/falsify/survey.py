"""Facts read off the way a term is written. Nothing here simplifies or differentiates."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from msgspec.structs import replace

from derivations import terms as t
from derivations.terms import Name, Node, Term, unwritten, walk

N = TypeVar("N", bound=Node)
LINEAR = (t.Add, t.Neg, t.Transpose, t.Written, t.Trace, t.Diag, t.Vec, t.Blocks, t.Filled, t.Tabulate, t.Cases)


@lru_cache(maxsize=4096)
def order(item: Node) -> int:
    """How deeply derivatives nest."""
    inner = max(map(order, item.children), default=0)
    if type(item) is t.Use and item.name.body is not None:
        return inner + order(item.name.body)
    return inner + (type(item) is t.Derivative)


def depth(item: Node, rules: Mapping[Name, Sequence[Term]]) -> int:
    """How many differences in a row a value passes through, counting the `rules` that give names their values."""
    inner = [depth(child, rules) for child in dict.fromkeys(item.children)]
    behind = 0
    if type(item) is t.Use and item.name.body is not None:
        behind = depth(item.name.body, rules)
    elif type(item) is t.Use and item.name in rules:
        others = {name: terms for name, terms in rules.items() if name is not item.name}
        behind = max(depth(term, others) for term in rules[item.name])
    return (sum(inner) if type(item) is t.At else max(inner, default=0)) + behind + (type(item) is t.Derivative)


def has_kink(item: Node) -> bool:
    """Whether this node itself chooses between branches as a real value moves."""
    match item:
        case t.Apply(function):
            return t.FUNCTIONS[function].kinked
        case t.Norm(_, kind):
            return kind != "2"
        case t.Spectral():
            return True
        case t.Reduce(operation):
            return operation in ("max", "min")
        case t.Indicator() | t.Cases():
            conditions = (part for part in item.children if isinstance(part, t.Claim))
            return any(name.field != "integer" or name.random for name in t.free_names(*conditions))
    return False


@lru_cache(maxsize=1024)
def is_kinked(item: Node) -> bool:
    return any(map(has_kink, walk(item)))


def infinity(limit: Term) -> int:
    """1 or -1 for an infinite limit, and 0 for a finite one."""
    match limit:
        case t.Neg(operand):
            return -infinity(operand)
        case t.Add((operand,)) | t.Written(_, operand):
            return infinity(operand)
    return int(limit == t.INFINITY)


def is_series(item: Node) -> bool:
    return type(item) is t.Reduce and bool(infinity(item.lower) or infinity(item.upper))


def degree(root: Node, unknown: Callable[[Node], float | None], functions: Mapping[Name, int] = {}) -> float:
    """A bound on the polynomial degree in the parts to which `unknown` gives one; infinite if there is none.

    The `functions` are polynomials, of the degrees given.
    """
    known: dict[tuple[int, int], tuple[float, object]] = {}

    def bound(item: Node, given: Mapping[Name, float]) -> float:
        key = id(item), id(given)
        if key not in known:
            own = None if isinstance(item, t.Use) and item.name in given else unknown(item)
            known[key] = (inside(item, given) if own is None else own, given)
        return known[key][0]

    def of_logarithm(item: Term, given: Mapping[Name, float]) -> float:
        if not bound(item, given):
            return 0
        match item := unwritten(item):
            case t.Apply("exp", (exponent,)):
                return bound(exponent, given)
            case t.Mul() | t.Div() | t.Apply("sqrt") if all(part.is_scalar for part in item.args):
                return max(of_logarithm(part, given) for part in item.args)
            case t.Pow(base, exponent) if item.is_scalar:
                return of_logarithm(base, given) + bound(exponent, given)
            case t.Reduce("product", _, lower, upper, body, None) if item.is_scalar and not bound(lower + upper, given):
                return of_logarithm(body, given)
            case t.Use(Name(body=Term() as body, parameters=parameters)):
                parts = (bound(child, given) for child in item.children)
                return of_logarithm(body, {**given, **dict(zip(parameters, parts, strict=True))})
        return (not given and unknown(t.Apply("log", (item,)))) or math.inf

    def inside(item: Node, given: Mapping[Name, float]) -> float:
        parts = [bound(child, given) for child in item.children]
        match item:
            case t.Use(name) if name in given:
                return given[name]
            case t.Use(Name(body=Term() as body, parameters=parameters)):
                return bound(body, {**given, **dict(zip(parameters, parts, strict=True))} if parts else given)
            case t.Use(name, indices) if name in functions and not any(parts[: len(indices)]):
                return functions[name] * max(parts)
            case t.Derivative(_, t.Use(Name(body=None), (), ())) if parts[1] < math.inf:
                return max(parts[0] - parts[1], 0)
            case t.Apply("log", (operand,)):
                return of_logarithm(operand, given)
            case t.Draw(variable, law, _, body) if not any(parts[law == "normal" : -1]):
                return bound(body, {**given, variable: parts[0]}) if law == "normal" else parts[-1]
            case t.At(variable, _, body):
                return bound(body, {**given, variable: parts[0]})
            case t.Mul() | t.Hadamard() | t.Kronecker() | t.Covariance():
                return sum(parts)
            case t.Pow(t.Norm(operand, "2") | t.Apply("abs", (operand,)), t.Number(power)) if (
                power > 0 and power % 2 == 0
            ):
                return bound(operand, given) * int(power)
            case t.Pow(_, t.Number(power)) if power > 0 and power.denominator == 1:
                return parts[0] * int(power)
            case t.Div() | t.Entry() | t.Derivative() | t.Expectation() if not any(parts[1:]):
                return parts[0]
            case t.Reduce("sum") | t.Integral() | t.Enumerate() if not any(parts[:2] + parts[3:]):
                return parts[2]
        return max(parts, default=0) if isinstance(item, LINEAR) or not any(parts) else math.inf

    return bound(root, {})


def derivative_of(item: Node) -> tuple[t.Use, int] | None:
    """`item` as a derivative of some order, perhaps 0, of an undefined name by its only argument."""
    match item:
        case t.Written(_, body):
            return derivative_of(body)
        case t.Derivative(body, variable) if (found := derivative_of(body)) and found[0].arguments == (variable,):
            return found[0], found[1] + 1
        case t.Use(Name(body=None)):
            return item, 0
        case t.Use(Name(body=Term() as body, parameters=parameters), indices, arguments):
            if (found := derivative_of(body)) and all(isinstance(part, t.Use) for part in found[0].children):
                actual = dict(zip(map(t.Use, parameters), indices + arguments, strict=True))
                return found[0].map(lambda part: actual.get(part, part)), found[1]
    return None


def renamed(root: N, names: dict[Name, Name]) -> N:
    """`root` with other names, inside its definitions too. The copied definitions are added to `names`."""

    def change(part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple(map(change, part))
        if isinstance(part, Name) and part not in names and part.body is not None:
            names[part] = replace(part, body=change(part.body), parameters=change(part.parameters))
        if isinstance(part, Name):
            return names.get(part, part)
        return type(part)(*change(part.parts)) if isinstance(part, Node) else part

    result: N = change(root)
    return result


def size_names(nodes: Iterable[Node], names: Iterable[Name]) -> dict[Name, None]:
    """The names that fix the shape of an array or the length of a family."""
    shaping: list[Term] = []
    for item in nodes:
        if isinstance(item, t.Identity | t.Filled | t.Tabulate):
            shaping += item.shape
        elif isinstance(item, t.Integral | t.Draw):
            shaping += item.variable.shape
        elif isinstance(item, t.Enumerate):
            shaping += item.variable.sizes
        elif isinstance(item, t.Optimum):
            shaping += [size for variable in item.variables for size in variable.shape]
    for name in names:
        shaping += name.shape
        for pair in name.ranges + name.inputs:
            shaping += pair
    return t.free_names(*shaping)


def least_of(item: t.Optimum) -> tuple[t.Use, Name | None] | None:
    """Of the least value of an undefined function, over its whole space or over a convex set: its call, and the set."""
    point, body = item.variables[0], unwritten(item.body)
    plain = isinstance(body, t.Use) and body.name.body is None and body.arguments == (point.use,)
    if (
        not isinstance(body, t.Use)
        or not plain
        or item.operation != "min"
        or item.variables[1:]
        or point.field != "real"
    ):
        return None
    match item.constraints:
        case ():
            return body, None
        case (t.Member(value, region),) if value == point.use:
            return body, region
    return None


def diameter_of(item: t.Optimum) -> Name | None:
    """The convex set in which it is the greatest distance."""
    match item.operation, unwritten(item.body), item.constraints:
        case "max", t.Norm(t.Add((a, t.Neg(b))), "2"), (t.Member(first, region), t.Member(second, other)):
            points = {name.use for name in item.variables}
            return region if region is other and len(points) == 2 and {a, b} == {first, second} == points else None
    return None


def _degree(term: Term, name: Name) -> float:
    """In the name, as far as the form of a term shows."""
    match term:
        case _ if name not in term.free:
            return 0
        case t.Use(used, (), ()) if used is name:
            return 1
        case t.Use(used, (), ()) if used.body is not None:
            return _degree(used.body, name)
        case t.Add() | t.Neg() | t.Transpose() | t.Trace():
            return max(_degree(part, name) for part in term.args)
        case t.Mul():
            return sum(_degree(part, name) for part in term.args)
        case t.Div(above, below) if name not in below.free:
            return _degree(above, name)
    return math.inf


def supported_in(item: t.Optimum) -> Name | None:
    """The convex set over which it is the extreme of an affine function of a vector."""
    point = item.variables[0]
    match item.constraints:
        case (t.Member(value, region),) if value == point.use and not item.variables[1:] and point.shape[1] == t.ONE:
            return region if _degree(item.body, point) == 1 else None
    return None


def is_searched(item: Node) -> bool:
    """Whether it is an optimum whose value takes a search."""
    if type(item) is not t.Optimum or item.variables[0].field != "real":
        return False
    return not (least_of(item) or diameter_of(item) or supported_in(item))


@lru_cache(maxsize=4096)
def searches(item: Node) -> int:
    """How deeply the searches for optima nest."""
    return max(map(searches, t.below(item)), default=0) + is_searched(item)

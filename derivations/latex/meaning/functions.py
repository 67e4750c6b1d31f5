"""The standard functions, and how far one reaches when it is written without brackets."""

from collections.abc import Callable, Sequence
from functools import partial, reduce

from derivations.latex.errors import Unreadable
from derivations.latex.meaning.algebra import (
    HALF,
    JUXTAPOSED,
    counter,
    entrywise_power,
    exponential,
    is_matrix,
    length,
    multiplied,
)
from derivations.latex.meaning.attempt import Attempt, Factor
from derivations.latex.meaning.scripts import bracket_of, decorated, finished
from derivations.latex.syntax import Bracket, Item, Scripted, Sum, parts_of
from derivations.latex.tokens import texts
from derivations.terms import (
    FUNCTIONS,
    ONE,
    ZERO,
    Blocks,
    Derivative,
    Det,
    Diag,
    Name,
    Pow,
    Reduce,
    Term,
    Trace,
    Transpose,
    Use,
    Vec,
)
from derivations.terms.build import apply, define, exp, log, sqrt

Rule = Callable[..., Term]


def _scalar_function(latex: str, rule: Callable[[Term], Term]) -> Rule:
    argument = Use(Name("u"))
    name = define(latex, rule(argument), (argument.name,))
    return lambda value: Use(name, (), (value,))


def _logarithm(value: Term) -> Term:
    if is_matrix(value) and value.is_square:
        raise Unreadable("the logarithm of a square matrix is not read")
    return log(value)


def root(value: Term) -> Term:
    return Pow(value, HALF) if is_matrix(value) and value.is_square else sqrt(value)


def _exponentials(vector: Term) -> Term:
    if not vector.is_vector:
        raise Unreadable("softmax and logsumexp are read of a vector")
    index = counter("k")
    return Reduce("sum", index.name, ONE, length(vector), exp(vector[index]))


def _extreme(function: str, *values: Term) -> Term:
    if len(values) > 1:
        return reduce(partial(apply, function), values)
    if not values[0].is_vector:
        raise Unreadable(f"{function} takes several arguments, a vector or an index")
    index = counter("k")
    return Reduce("max" if function == "max" else "min", index.name, ONE, length(values[0]), values[0][index])


def _diagonal(*values: Term) -> Term:
    if not all(value.is_scalar for value in values[1:]):
        raise Unreadable("diag takes one array, or scalars")
    return Diag(values[0] if len(values) == 1 else Blocks(tuple((value,) for value in values)))


def _beta(a: Term, b: Term) -> Term:
    return apply("gamma", a) * apply("gamma", b) / apply("gamma", a + b)


sigmoid = _scalar_function(r"\operatorname{sigmoid}", lambda u: 1 / (1 + exp(-u)))
_INVERSES = {"sin": "arcsin", "cos": "arccos", "tan": "arctan", "sinh": "arsinh", "tanh": "artanh"}
_ALIASES = {
    "sgn": "sign",
    "arctanh": "artanh",
    "atanh": "artanh",
    "arcsinh": "arsinh",
    "asinh": "arsinh",
    "atan": "arctan",
}
_RECIPROCALS = {"sec": "cos", "csc": "sin", "sech": "cosh", "csch": "sinh"}

# By lower-case word: how many arguments each takes (0 for any), and its rule.
STANDARD: dict[str, tuple[int, Rule]] = {
    **{name: (1, partial(apply, name)) for name, count in FUNCTIONS.items() if count == 1 and name != "gamma"},
    **{alias: (1, partial(apply, name)) for alias, name in _ALIASES.items()},
    **{name: (1, lambda u, other=other: 1 / apply(other, u)) for name, other in _RECIPROCALS.items()},
    "cot": (1, lambda u: apply("cos", u) / apply("sin", u)),
    "coth": (1, lambda u: apply("cosh", u) / apply("sinh", u)),
    "erfc": (1, lambda u: 1 - apply("erf", u)),
    "exp": (1, exponential),
    "log": (1, _logarithm),
    "ln": (1, _logarithm),
    "sqrt": (1, root),
    "sigmoid": (1, sigmoid),
    "logit": (1, _scalar_function(r"\operatorname{logit}", lambda u: log(u / (1 - u)))),
    "softplus": (1, _scalar_function(r"\operatorname{softplus}", lambda u: log(1 + exp(u)))),
    "relu": (1, lambda u: apply("max", ZERO, u)),
    "softmax": (1, lambda u: exp(u) / _exponentials(u)),
    "logsumexp": (1, lambda u: log(_exponentials(u))),
    "lse": (1, lambda u: log(_exponentials(u))),
    "max": (0, partial(_extreme, "max")),
    "min": (0, partial(_extreme, "min")),
    "tr": (1, Trace),
    "trace": (1, Trace),
    "det": (1, Det),
    "logdet": (1, lambda u: log(Det(u))),
    "diag": (0, _diagonal),
    "vec": (1, Vec),
    r"\Gamma": (1, partial(apply, "gamma")),
    "B": (2, _beta),
}
_OF_ARRAYS = ("tr", "trace", "det", "logdet", "diag", "vec")


def standard(attempt: Attempt, name: str, node: Scripted, rest: Sequence[Item]) -> tuple[list[Factor], int]:
    """The factors that a standard function makes, and how many of the following items they take."""
    count, rule = STANDARD[name]
    if not rest or rest[0].operator not in JUXTAPOSED:
        raise Unreadable(f"{name} has nothing to act on")
    sub, sup = node.sub, node.sup
    if texts(sup) == ("-", "1") and name not in _OF_ARRAYS:
        if name not in _INVERSES:
            raise Unreadable(f"the inverse of {name} is not read")
        rule, sup = partial(apply, _INVERSES[name]), ()

    def value(*arguments: Term) -> Term:
        if count and len(arguments) != count:
            raise Unreadable(f"{name} takes {count} arguments, not {len(arguments)}")
        result = _primed(rule, node.primes, *arguments)
        if sub and name == "log":
            result = result / log(attempt.term(attempt.parsed(sub)))
        if sup and is_matrix(result) and name not in (*_OF_ARRAYS, "exp") and texts(sup)[0].isdigit():
            return entrywise_power(result, attempt.term(attempt.parsed(sup)))
        return decorated(attempt, result, () if name == "log" else sub, sup, 0)

    bracket = bracket_of(rest[0], "([{")
    if bracket and not _takes_power(attempt, name, rest[0], bracket):
        result = value(*map(attempt.term, parts_of(bracket.body)))
        return [Factor("", finished(attempt, result, rest[0].node), "function")], 1
    factors = attempt.factors(rest)
    end = _extent(attempt, name, factors)
    argument = multiplied(attempt, factors[:end])
    turned = isinstance(argument, Transpose) and argument.is_scalar  # as in \nabla \log p(x)^\top
    result = Transpose(value(argument.args[0])) if turned else value(argument)
    return [Factor("", result, "function"), *factors[end:]], len(rest)


def _primed(rule: Rule, primes: int, *arguments: Term) -> Term:
    if not primes:
        return rule(*arguments)
    point = Use(Name("u"))
    body = rule(point)
    for _ in range(primes):
        body = Derivative(body, point)
    return Use(define("f" + "'" * primes, body, (point.name,)), (), arguments)


def _takes_power(attempt: Attempt, name: str, item: Item, bracket: Bracket) -> bool:
    """Whether the power in \\log (1 - p)^n is inside the function."""
    if not isinstance(item.node, Scripted) or not item.node.sup or item.node.sub:
        return name in ("log", "ln") and not isinstance(item.node, Bracket | Scripted)
    transposed = item.node.sup[-1].text in (r"\top", r"\mathrm{T}", "T")
    if name in ("tr", "trace") and transposed:
        return True
    if name not in ("log", "ln", "tr", "trace") or transposed:
        return False
    inside = name in ("log", "ln") and (isinstance(bracket.body, Sum) or texts(item.node.sup) != ("2",))
    inside = inside or (name in ("tr", "trace") and texts(item.node.sup) == ("-", "1"))
    return inside != attempt.alternatively(f"the power after {name}(...) is {'outside' if inside else 'inside'} it")


def _extent(attempt: Attempt, name: str, factors: list[Factor]) -> int:
    """A function without brackets takes the product, and stops at a sign or another function."""
    first = factors[0]
    for end, factor in enumerate(factors[1:], 1):
        if factor.operator == "/" and factor.kind != "function":
            if not attempt.alternatively(f"{name} takes the whole quotient after it"):
                return end
        elif factor.operator not in JUXTAPOSED or factor.kind in ("call", "function", "big", "derivative"):
            return end
        elif name in _OF_ARRAYS:
            if factor.operator or (factor.term.is_scalar and not factors[end - 1].term.is_scalar):
                return end
        elif first.kind in ("call", "function", "big") or (isinstance(first.term, Transpose) and first.term.is_scalar):
            if factor.kind != "plain" or not factor.term.is_scalar or first.kind != "call":
                return end
        elif not factor.term.is_scalar and first.term.is_scalar and name in ("log", "ln", "sin", "cos"):
            return end
    return len(factors)

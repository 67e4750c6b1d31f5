"""The standard functions, and how far one reaches when it is written without brackets."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import pairwise

from derivations.latex.errors import Unreadable
from derivations.latex.heads import TRANSPOSES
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
from derivations.latex.meaning.sizes import expanded, is_integer
from derivations.latex.meaning.spectra import condition_number, rank
from derivations.latex.parse import parse
from derivations.latex.syntax import Bracket, Command, Item, Scripted, Sum, base_text, parts_of
from derivations.latex.tokens import texts
from derivations.terms import (
    FUNCTIONS,
    ONE,
    ZERO,
    Apply,
    Blocks,
    Derivative,
    Det,
    Diag,
    Div,
    Name,
    Number,
    Pow,
    Reduce,
    Term,
    Trace,
    Transpose,
    Use,
    Vec,
    term,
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


def log_base(attempt: Attempt) -> Term | None:
    """The base of a bare \\log, unless it is natural."""
    return next((term(base) for base in (2, 10) if f"log-{base}" in attempt.scope.notations), None)


def double_factorial(n: Term) -> Term:
    """n (n - 2) (n - 4) ..., in factorials where the parity of n is evident."""
    if not is_integer(n):
        raise Unreadable("a double factorial is read only of an integer")
    if is_integer(half := expanded(n * HALF)):
        return Pow(term(2), half) * apply("factorial", half)
    if is_integer(half := expanded((n + 1) * HALF)):
        return apply("factorial", expanded(n + 1)) / (Pow(term(2), half) * apply("factorial", half))
    index = counter("k")
    return Reduce("product", index.name, ONE, apply("ceil", n / 2), n + 2 - 2 * index)


def root(value: Term, degree: Term | None = None) -> Term:
    """A root. An odd one of a negative real is negative."""
    if degree is None:
        return Pow(value, HALF) if is_matrix(value) and value.is_square else sqrt(value)
    odd = isinstance(degree, Number) and degree.value % 2 == 1
    if odd and value.is_scalar and not value.complex_valued and not isinstance(value, Number):
        return apply("sign", value) * Pow(abs(value), ONE / degree)
    return Pow(value, ONE / degree)


def _exponentials(vector: Term) -> Term:
    if not vector.is_vector:
        raise Unreadable("softmax and logsumexp are read of a vector")
    index = counter("k")
    return Reduce("sum", index.name, ONE, length(vector), exp(vector[index]))


def extreme(function: str, *values: Term) -> Term:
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


def _reciprocal(function: str, value: Term) -> Term:
    return ONE / apply(function, value)


def _beta(a: Term, b: Term) -> Term:
    return apply("gamma", a) * apply("gamma", b) / apply("gamma", a + b)


sigmoid = _scalar_function(r"\operatorname{sigmoid}", lambda u: ONE / (ONE + exp(-u)))
_INVERSES = {"sin": "arcsin", "cos": "arccos", "tan": "arctan", "sinh": "arsinh", "tanh": "artanh"}
_RECIPROCALS = {"sec": "cos", "csc": "sin", "sech": "cosh", "csch": "sinh"}

# By lower-case word: how many arguments each takes (0 for any), and its rule.
STANDARD: dict[str, tuple[int, Rule]] = {
    **{
        spelling: (1, partial(apply, name))
        for name, function in FUNCTIONS.items()
        if function.arity == 1 and name != "gamma"
        for spelling in (name, *function.spellings)
    },
    **{name: (1, partial(_reciprocal, other)) for name, other in _RECIPROCALS.items()},
    "cot": (1, lambda u: apply("cos", u) / apply("sin", u)),
    "coth": (1, lambda u: apply("cosh", u) / apply("sinh", u)),
    "erfc": (1, lambda u: ONE - apply("erf", u)),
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
    "max": (0, partial(extreme, "max")),
    "min": (0, partial(extreme, "min")),
    "tr": (1, Trace),
    "trace": (1, Trace),
    "det": (1, Det),
    "logdet": (1, lambda u: log(Det(u))),
    "rank": (1, rank),
    "rk": (1, rank),
    "cond": (1, condition_number),
    "diag": (0, _diagonal),
    "vec": (1, Vec),
    r"\Gamma": (1, partial(apply, "gamma")),
    r"\psi": (1, partial(apply, "digamma")),
    r"\Phi": (1, lambda u: (1 + apply("erf", u / sqrt(2))) / 2),
    "B": (2, _beta),
}
_LOGARITHMS = ("log", "ln")
_OF_ARRAYS = ("tr", "trace", "det", "logdet", "diag", "vec", "rank", "rk")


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
        if name == "diag" and is_matrix(arguments[0]) and attempt.alternatively("diag of a matrix is a matrix"):
            result = Diag(result)
        if sub and name == "log":
            result = result / log(attempt.term(parse(sub)))
        elif name in ("log", "logdet") and (base := log_base(attempt)):
            result = result / log(base)
        if sup and is_matrix(result) and name not in (*_OF_ARRAYS, "exp") and texts(sup)[0].isdigit():
            return entrywise_power(result, attempt.term(parse(sup)))
        return decorated(attempt, result, () if name == "log" else sub, sup, 0)

    bracket = bracket_of(rest[0], "([{")
    if bracket and not _takes_power(attempt, name, rest[0], bracket):
        parts = parts_of(bracket.body)
        dotted = len(parts) > 1 and r"\dots" in map(base_text, parts) and not count
        result = value(attempt.term(Bracket("(", bracket.body))) if dotted else value(*map(attempt.term, parts))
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
    """Whether what follows a bracket is inside the function, as in \\log (1 - p)^n, but not in \\log(x)^2."""
    if not isinstance(item.node, Scripted) or not item.node.sup or item.node.sub:
        return name in _LOGARITHMS and isinstance(item.node, Command)
    power = texts(item.node.sup)
    if name in ("tr", "trace"):
        return power[-1] in TRANSPOSES or (power == ("-", "1") and not attempt.alternatively("tr(A)^{-1} is 1/tr(A)"))
    if name not in _LOGARITHMS or power[-1] in TRANSPOSES[:2]:
        return False
    if power == ("2",) and not isinstance(bracket.body, Sum):
        return False
    return power not in (("2",), ("-", "1")) or not attempt.alternatively(f"the power after {name}(...) is outside it")


def _is_exponential(value: Term) -> bool:
    return isinstance(value, Apply) and value.function == "exp"


def _extent(attempt: Attempt, name: str, factors: list[Factor]) -> int:
    """A function without brackets takes the product, and stops at a sign or another function."""
    for end, (before, factor) in enumerate(pairwise(factors), 1):
        if factor.operator == "/" and factor.kind != "function":
            stops = not attempt.alternatively(f"{name} takes the whole quotient after it")
        elif factor.operator not in JUXTAPOSED or factor.kind in ("function", "big", "derivative"):
            stops = True
        elif name in _OF_ARRAYS:
            stops = bool(factor.operator) or (factor.term.is_scalar and not before.term.is_scalar)
        elif before.term.is_scalar and isinstance(before.term, Transpose):
            stops = True
        elif not factor.term.is_scalar and before.term.is_scalar and name in (*_LOGARITHMS, "sin", "cos"):
            stops = not isinstance(before.term, Number) or end > 1
        elif factor.kind == "call":
            stops = not (name in _LOGARITHMS and attempt.alternatively(f"{name} takes the functions after it too"))
        else:
            apart = factor.operator or before.kind in ("call", "function")
            stops = bool(apart) and attempt.alternatively(f"{name} stops at a space or after a function")
            if not apart and name in _LOGARITHMS and (isinstance(before.term, Div) or _is_exponential(factor.term)):
                stops = attempt.alternatively(f"{name} stops after a fraction or before an exponential")
        if stops:
            return end
    return len(factors)

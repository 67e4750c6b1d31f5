"""The normal form of one entry of each kind of term. Trusted."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from derivations import terms as t
from derivations.kernel import matrices
from derivations.kernel.binding import bind, entry, substitute
from derivations.kernel.derivatives import derivative
from derivations.kernel.expansions import Owed, limit
from derivations.kernel.intervals import POSITIVE, REALS
from derivations.kernel.lower import RULES, Entries, Lowering, Scope, Split
from derivations.kernel.means import mean
from derivations.kernel.poly import (
    IMAGINARY,
    INFINITY,
    ONE,
    PI,
    ZERO,
    Poly,
    Stuck,
    Symbol,
    atom,
    constant,
    product,
    total,
)
from derivations.kernel.scalars import (
    FUNCTIONS,
    HALF,
    absolute,
    conjugate,
    delta,
    divide,
    exp,
    general_power,
    index,
    power,
)
from derivations.kernel.signs import Sign, evident, infinite, inhabited, risks
from derivations.kernel.sums import continuum, integral, maximum, repeated_product, span, summation
from derivations.kernel.symbols import bare, definiteness, matrix_factors

Rule = TypeVar("Rule", bound=Callable[[Lowering, Any, Scope, Poly, Poly], Poly])
ENTIRE = {"exp", "abs", "re", "im", "conjugate", "sin", "cos", "tan", "sinh", "cosh", "tanh"}  # right for complex too
DOMAINS: dict[str, Callable[[Poly], tuple[Poly, Sign]]] = {
    "log": lambda x: (x, ">"),
    "sqrt": lambda x: (x, ">="),
    "tan": lambda x: (FUNCTIONS["cos"](x), "!="),
    "tanh": lambda x: (FUNCTIONS["cosh"](x), "!="),
    "arcsin": lambda x: (ONE - x * x, ">="),
    "arccos": lambda x: (ONE - x * x, ">="),
    "artanh": lambda x: (ONE - x * x, ">"),
}
ENOUGH: dict[str, int] = {"gamma": 0, "digamma": 0, "factorial": 1, "binomial": 1}  # defined if x + this is positive


def lowers(kind: type) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        RULES[kind] = rule
        return rule

    return register


RULES |= {
    t.Number: lambda low, term, scope, i, j: constant(term.value),
    t.Constant: lambda low, term, *_: (
        exp(ONE) if term == t.E else {"pi": PI, "i": IMAGINARY}.get(term.symbol, INFINITY)
    ),
    t.Add: lambda low, term, scope, i, j: total([low.entry(each, scope, i, j) for each in term.terms]),
    t.Neg: lambda low, term, scope, i, j: -low.entry(term.operand, scope, i, j),
    t.Hadamard: lambda low, term, scope, i, j: low.entry(term.left, scope, i, j) * low.entry(term.right, scope, i, j),
    t.Written: lambda low, term, scope, i, j: low.entry(term.body, scope, i, j),
    t.Transpose: lambda low, term, scope, i, j: low.entry(term.operand, scope, j, i),
    t.Identity: lambda low, term, scope, i, j: delta(i - j),
    t.Filled: lambda low, term, scope, i, j: low.scalar(term.value, scope),
    t.Indicator: lambda low, term, scope, i, j: low.indicator(term.condition, scope),
    t.Trace: lambda low, term, scope, i, j: _sum(
        low, low.shape(term.operand, scope)[0], lambda k: low.entry(term.operand, scope, k, k)
    ),
}


def _sum(low: Lowering, size: Poly, summand: Callable[[Poly], Poly]) -> Poly:
    return total([summation(*piece) for piece in low.over(size, summand)])


def _array(low: Lowering, term: t.Term, scope: Scope) -> Poly:
    return matrices.array(*low.shape(term, scope), low.entries(term, scope))


# Names


def _places(name: t.Name, row: Poly, column: Poly) -> list[Poly]:
    return [place for place, size in zip((row, column), name.shape, strict=True) if size != t.ONE]


def _values(low: Lowering, name: t.Name, arguments: Sequence[Entries], scope: Scope) -> list[Poly]:
    """A function's arguments, each as one value."""
    return [
        entries(ONE, ONE)
        if shape == t.SCALAR
        else matrices.array(*(low.scalar(size, scope) for size in shape), entries)
        for entries, shape in zip(arguments, name.inputs, strict=True)
    ]


@lowers(t.Use)
def _use(low: Lowering, term: t.Use, scope: Scope, i: Poly, j: Poly) -> Poly:
    name = term.name
    indices = [low.scalar(each, scope) for each in term.indices]
    for value, (lower, upper) in zip(indices, name.ranges, strict=True):
        low.require_within(value, low.scalar(lower, scope), low.scalar(upper, scope))
        if not value.integer:
            raise Stuck("an index that may not be an integer")
    arguments = [
        _constantly(low.entry(each, scope, i, j)) if shape == t.SCALAR else low.entries(each, scope)
        for each, shape in zip(term.arguments, name.inputs, strict=True)
    ]
    if name in scope.values:
        if name in scope.cuts and any(scope.values.get(n) is not scope.cuts[name].values.get(n) for n in _inputs(name)):
            raise Stuck("a defined name moves both freely and through its definition")
        return scope.values[name](indices, arguments, i, j)
    return _value(low, name, scope, indices, arguments, i, j, any(each.complex_valued for each in term.arguments))


def _inputs(name: t.Name) -> dict[t.Name, None]:
    return {} if name.body is None else t.free_names(name.body, bound=name.parameters)


def _constantly(value: Poly) -> Entries:
    return lambda *_: value


def _value(
    low: Lowering,
    name: t.Name,
    scope: Scope,
    indices: Sequence[Poly],
    arguments: Sequence[Entries],
    i: Poly,
    j: Poly,
    complex: bool = False,
) -> Poly:
    if name.body is not None:
        for parameter, entries in zip(name.parameters, [*map(_constantly, indices), *arguments], strict=True):
            plain = scope.plain and not arguments and all(each.integer for each in indices)
            scope = replace(scope.holding(parameter, entries, complex), plain=plain)
        return low.entry(name.body, scope, i, j)
    symbol, values = low.symbols[name], _values(low, name, arguments, scope)
    if complex or (scope.complex and not all(value.real for value in values)):
        raise Stuck("a real function of a complex value")
    if low.symbols.has(name, "diagonal") and name.shape[0] == name.shape[1] != t.ONE:
        return delta(i - j) * entry(symbol, *indices, i, i, *values)
    return entry(symbol, *indices, *_places(name, i, j), *values)


@lowers(t.At)
def _at(low: Lowering, term: t.At, scope: Scope, i: Poly, j: Poly) -> Poly:
    if term.variable.ranges or term.variable.inputs or term.variable.random:
        raise Stuck("a value for a family, a function or a random name")
    return low.entry(
        term.body, scope.holding(term.variable, low.entries(term.value, scope), term.value.complex_valued), i, j
    )


# Arithmetic


@lowers(t.Mul)
def _mul(low: Lowering, term: t.Mul, scope: Scope, i: Poly, j: Poly) -> Poly:
    if term.left.is_scalar or term.right.is_scalar or term.left.shape[1] == t.ONE:
        return low.entry(term.left, scope, i, j) * low.entry(term.right, scope, i, j)
    size = low.shape(term.left, scope)[1]
    pieces = low.over(size, lambda k: (low.entry(term.left, scope, i, k), low.entry(term.right, scope, k, j)))
    if low.guard is None:
        low.pairings += [(variables, *pair) for variables, pair in pieces if variables]
    result = total([summation(variables, left * right) for variables, (left, right) in pieces])
    return low.square(result) if all(left == right and left.real for _, (left, right) in pieces) else result


@lowers(t.Div)
def _div(low: Lowering, term: t.Div, scope: Scope, i: Poly, j: Poly) -> Poly:
    below = low.entry(term.denominator, scope, i, j)
    low.require(below, "!=")
    return divide(low.entry(term.numerator, scope, i, j), below)


def _real(term: t.Term, value: Poly, scope: Scope) -> bool:
    """Whether real functions may be applied to the value."""
    return not (term.complex_valued or scope.complex) or evident(value, ">")


@lowers(t.Pow)
def _pow(low: Lowering, term: t.Pow, scope: Scope, i: Poly, j: Poly) -> Poly:
    exponent = low.scalar(term.exponent, scope)
    if term.base == t.E:
        return exp(exponent)
    if not term.is_scalar and term.is_square:
        return _matrix_power(low, term.base, exponent, scope, i, j)
    base, number = low.entry(term.base, scope, i, j), exponent.number
    if not isinstance(number, int) and not _real(term, base, scope):
        low.require(base, "!=", certain=False)
        return atom("complex", base, exponent, data="power")
    if number is None:
        if not (exponent.integer and evident(exponent, ">=")):
            low.require(base, "!=" if exponent.integer else ">", certain=False)
    elif number < 0 or number.denominator != 1:
        low.require(base, "!=" if number.denominator == 1 else ">" if number < 0 else ">=")
    result = general_power(base, exponent)
    return low.square(result) if number is not None and number % 2 == 0 and _real(term, base, scope) else result


@lowers(t.Apply)
def _apply(low: Lowering, term: t.Apply, scope: Scope, i: Poly, j: Poly) -> Poly:
    name, values = term.function, [low.entry(each, scope, i, j) for each in term.arguments]
    if name not in ENTIRE and not all(_real(term, value, scope) for value in values):
        low.require(values[0] if name in ("log", "sqrt") else ZERO, "!=", certain=False)
        return atom("complex", *values, data=name)
    if name in DOMAINS:
        low.require(*DOMAINS[name](values[0]))
    if name in ENOUGH:
        low.require(values[0] + ENOUGH[name], ">", certain=False)
    return FUNCTIONS[name](*values)


@lowers(t.Cases)
def _cases(low: Lowering, term: t.Cases, scope: Scope, i: Poly, j: Poly) -> Poly:
    result, remaining = ZERO, ONE
    for condition, value in (*term.branches, (t.And(()), term.otherwise)):
        chosen = remaining and low.perhaps(remaining, lambda claim=condition: low.indicator(claim, scope)) * remaining  # type: ignore[misc]
        if value is None:
            low.require(-chosen, ">=")
        elif chosen:
            result += chosen * low.perhaps(chosen, lambda part=value: low.entry(part, scope, i, j))  # type: ignore[misc]
        remaining -= chosen
    return result


# Arrays


@lowers(t.Entry)
def _entry(low: Lowering, term: t.Entry, scope: Scope, i: Poly, j: Poly) -> Poly:
    place = low.scalar(term.row, scope), low.scalar(term.column, scope)
    for value, size in zip(place, low.shape(term.array, scope), strict=True):
        low.require_within(value, ONE, size)
        if not value.integer:
            raise Stuck("an index that may not be an integer")
    return low.entry(term.array, scope, *place)


@lowers(t.Tabulate)
def _tabulate(low: Lowering, term: t.Tabulate, scope: Scope, i: Poly, j: Poly) -> Poly:
    return low.scalar(term.body, scope.ranging(term.row, i).ranging(term.column, j))


@lowers(t.Diag)
def _diag(low: Lowering, term: t.Diag, scope: Scope, i: Poly, j: Poly) -> Poly:
    return low.entry(term.operand, scope, i, i) * (delta(i - j) if term.operand.is_vector else ONE)


def _locate(place: Poly, sizes: list[Poly]) -> tuple[int, Poly]:
    """The block that an index falls in, and the index within it."""
    for number, size in enumerate(sizes[:-1]):
        if evident(size - place, ">="):
            return number, place
        if not evident(place - size, ">"):
            for item in place.atoms:
                if (variable := item.poly.symbol) and variable.span and place.terms.get(((item, 1),)) == 1:
                    cut = size - place + item.poly
                    first, second = index(cut), index(span(variable)[1] - cut)
                    if inhabited(first) and inhabited(second):
                        raise Split(variable, ([first], first.poly), ([second], cut + second.poly))
            raise Stuck("an entry of a block matrix at an unknown place")
        place -= size
    return len(sizes) - 1, place


@lowers(t.Blocks)
def _blocks(low: Lowering, term: t.Blocks, scope: Scope, i: Poly, j: Poly) -> Poly:
    def choices(place: Poly, sizes: list[Poly]) -> list[tuple[Poly, int, Poly]]:
        if place.number is None and all(size == ONE for size in sizes):
            return [(delta(place - number - 1), number, ONE) for number in range(len(sizes))]
        return [(ONE, *_locate(place, sizes))]

    rows = choices(i, [low.shape(row[0], scope)[0] for row in term.rows])
    columns = choices(j, [low.shape(block, scope)[1] for block in term.rows[0]])
    return total([a * b * low.entry(term.rows[m][n], scope, i, j) for a, m, i in rows for b, n, j in columns])


def _digits(place: Poly, outer: Poly, inner: Poly) -> tuple[Poly, Poly]:
    """(a, b) such that the index is (a - 1) inner + b, with b from 1 to `inner`."""
    if ONE in (outer, inner):
        return (ONE, place) if outer == ONE else (place, ONE)
    if isinstance(place.number, int) and isinstance(inner.number, int):
        return constant((place.number - 1) // inner.number + 1), constant((place.number - 1) % inner.number + 1)
    last = [v for item in place.atoms if (v := item.poly.symbol) and v.span and place.terms.get(((item, 1),)) == 1]
    for variable in last:
        lower, upper = span(variable)
        count, before = divide(upper, inner), divide(place - variable.poly, inner)
        if lower == ONE and count.integer and before.integer:
            if count == ONE:
                return before + 1, variable.poly
            major, minor = index(count), index(inner)
            raise Split(variable, ([major, minor], (major.poly - 1) * inner + minor.poly))
    raise Stuck("an entry of a Kronecker product at an unknown place")


@lowers(t.Kronecker)
def _kronecker(low: Lowering, term: t.Kronecker, scope: Scope, i: Poly, j: Poly) -> Poly:
    (a, b), (c, d) = map(_digits, (i, j), low.shape(term.left, scope), low.shape(term.right, scope))
    return low.entry(term.left, scope, a, c) * low.entry(term.right, scope, b, d)


@lowers(t.Vec)
def _vec(low: Lowering, term: t.Vec, scope: Scope, i: Poly, j: Poly) -> Poly:
    column, row = _digits(i, *reversed(low.shape(term.operand, scope)))
    return low.entry(term.operand, scope, row, column)


@lowers(t.Norm)
def _norm(low: Lowering, term: t.Norm, scope: Scope, i: Poly, j: Poly) -> Poly:
    operand = term.operand
    if term.order == "spectral" and not operand.is_vector:
        return atom("norm", _array(low, operand, scope))
    pieces = low.everywhere(operand, scope, low.entries(operand, scope))
    if term.order == "1":
        return total([summation(variables, absolute(value)) for variables, value in pieces])
    if term.order == "max":
        return atom("norm", _array(low, operand, scope), data="max")
    squares = total([summation(variables, value * conjugate(value)) for variables, value in pieces])
    if len(pieces) == 1 and low.guard is None and pieces[0][0]:
        low.pairings.append((pieces[0][0], pieces[0][1], pieces[0][1]))
    return power(low.square(squares), HALF)


# Functions of a matrix


def _unfolded(term: t.Term, scope: Scope) -> t.Term:
    while True:
        if isinstance(term, t.Written):
            term = term.body
        elif (
            isinstance(term, t.Use)
            and term.name.body is not None
            and not term.name.parameters
            and term.name not in scope.values
        ):
            term = term.name.body
        else:
            return term


def _square_factors(term: t.Term, scope: Scope) -> list[t.Term]:
    """The factors of a product if they are all square, else the term alone."""
    factors = matrix_factors(_unfolded(term, scope))
    return factors if all(factor.is_square for factor in factors) else [term]


def _matrix(low: Lowering, term: t.Term, scope: Scope) -> Poly:
    """The array, noting its definiteness."""

    def has(name: t.Name, *adjectives: str) -> bool:
        return name not in scope.values and (not adjectives or low.symbols.has(name, *adjectives))

    def sign(scalar: t.Term) -> int:
        value = low.scalar(scalar, scope)
        return 2 if evident(value, ">") else int(evident(value, ">="))

    value = _array(low, term, scope)
    if low.guard is None and (level := definiteness(term, has, sign)):
        low.definite[value] = level
    return value


def _matrix_power(low: Lowering, base: t.Term, exponent: Poly, scope: Scope, i: Poly, j: Poly) -> Poly:
    number, base = exponent.number, _unfolded(base, scope)
    if isinstance(number, int) and 2 <= abs(number) <= 8:
        factor = base if number > 0 else base**-1
        return low.entry(t.Mul(factor, factor ** (abs(number) - 1)), scope, i, j)
    if number == 1:
        return low.entry(base, scope, i, j)
    if number == -1 and (simpler := _simpler_inverse(low, base, scope)) is not None:
        return low.entry(simpler, scope, i, j)
    value = _matrix(low, base, scope)
    if low.definite.get(value) != 2 and not (exponent.integer and evident(exponent, ">=")):
        low.require(matrices.determinant(value) if exponent.integer else ZERO, "!=", certain=number == -1)
    return matrices.matrix_power(value, exponent, i, j)


def _simpler_inverse(low: Lowering, base: t.Term, scope: Scope) -> t.Term | None:
    first, *rest = _square_factors(base, scope)
    if rest:
        return product_of([factor**-1 for factor in (*reversed(rest), first)])
    match base:
        case t.Pow(inner, exponent) if low.scalar(exponent, scope).number is not None:
            low.entry(base, scope, ONE, ONE)  # for its conditions
            return inner**-exponent
        case t.Transpose(inner):
            return (inner**-1).T
        case t.MatrixExp(inner):
            return t.MatrixExp(-inner)
        case t.Kronecker(left, right) if left.is_square and right.is_square:
            return t.Kronecker(left**-1, right**-1)
        case t.Use(name) if name not in scope.values and low.symbols.has(name, "orthogonal"):
            return base.T
    return None


def product_of(factors: list[t.Term]) -> t.Term:
    return factors[0] if len(factors) == 1 else t.Mul(product_of(factors[:-1]), factors[-1])


@lowers(t.Det)
def _det(low: Lowering, term: t.Det, scope: Scope, i: Poly, j: Poly) -> Poly:
    operand = _unfolded(term.operand, scope)
    size, factors = low.shape(operand, scope)[0], _square_factors(operand, scope)

    def det(matrix: t.Term) -> Poly:
        return low.scalar(t.Det(matrix), scope)

    if operand.is_scalar:
        return low.scalar(operand, scope)
    if len(factors) > 1:
        return product([general_power(det(each), size if each.is_scalar else ONE) for each in factors])
    match operand:
        case t.Transpose(inner):
            return det(inner)
        case t.Pow(inner, exponent):
            return low.scalar(t.Det(inner) ** exponent, scope)
        case t.MatrixExp(inner):
            return exp(low.scalar(t.Trace(inner), scope))
        case t.Kronecker(left, right) if left.is_square and right.is_square:
            return low.scalar(t.Det(left) ** right.shape[0] * t.Det(right) ** left.shape[0], scope)
        case t.Add((first, second)) if low.guard is None:
            for fixed, update in ((first, second), (second, first)):
                if (value := _updated_determinant(fixed, update, scope)) is not None and low.may_use(
                    "determinant-lemma"
                ):
                    low.updates.append((t.Relation(term, "=", value), scope))
    return matrices.determinant(_matrix(low, operand, scope))


def _updated_determinant(fixed: t.Term, update: t.Term, scope: Scope) -> t.Term | None:
    """det(fixed + update) by the determinant lemma, if the update is a product. It needs the inverses that it names."""
    scale: t.Term = t.ONE
    update = _unfolded(update, scope)
    while isinstance(update, t.Neg) or (isinstance(update, t.Div) and update.denominator.is_scalar):
        scale, update = (
            (-scale, update.operand) if isinstance(update, t.Neg) else (scale / update.denominator, update.numerator)
        )
    factors = [factor for factor in matrix_factors(update) if not factor.is_scalar]
    if len(factors) < 2:
        return None
    scale = product_of([scale, *(factor for factor in matrix_factors(update) if factor.is_scalar)])
    first, *middle, last = factors
    core = scale * (last * fixed**-1 * first)
    if len(middle) == 1 and middle[0].is_square:
        return t.Det(fixed) * t.Det(middle[0]) * t.Det(middle[0] ** -1 + core)
    return t.Det(fixed) * t.Det(t.Identity(first.shape[1]) + product_of([*middle, core]))


@lowers(t.MatrixExp)
def _matrix_exp(low: Lowering, term: t.MatrixExp, scope: Scope, i: Poly, j: Poly) -> Poly:
    if term.is_scalar:
        return exp(low.scalar(term.operand, scope))
    return matrices.exponential(_array(low, term.operand, scope), ONE, i, j)


# Binders


def _converges(low: Lowering, poly: Poly, scope: Scope) -> Poly:
    """The form, evaluated. Where that leaves an infinite range, whether it converges is not known."""
    poly = low.evaluated(poly, scope)
    for item in poly.walk():
        if item.head == "limit" or any(infinite(end) for variable in item.bound for end in variable.span or ()):
            low.require(ZERO, "!=", certain=False)
    return poly


@lowers(t.Reduce)
def _reduce(low: Lowering, term: t.Reduce, scope: Scope, i: Poly, j: Poly) -> Poly:
    variable = index(low.scalar(term.upper, scope), low.scalar(term.lower, scope), term.variable.latex)
    inner, operation = scope.ranging(term.variable, variable.poly), term.operation
    if not all(end.integer or infinite(end) for end in span(variable)):
        raise Stuck("a limit that may not be an integer")
    if operation != "sum" and (not term.is_scalar or (operation != "product" and term.where is not None)):
        raise Stuck("a product of matrices, or an extreme over part of a range")
    low.universal.add(variable)

    def summand() -> Poly:
        if term.where is None:
            return low.entry(term.body, inner, i, j)
        chosen = low.indicator(term.where, inner)
        value = low.perhaps(chosen, lambda: low.entry(term.body, inner, i, j))
        if operation == "product":
            return exp(chosen * FUNCTIONS["log"](value)) if evident(value, ">") else chosen * (value - 1) + 1
        return chosen * value

    body = summand() if inhabited(variable) else low.perhaps(ONE, summand, variable)
    if operation in ("max", "min"):
        low.require(span(variable)[1] - span(variable)[0], ">=")
        return maximum([variable], body) if operation == "max" else -maximum([variable], -body)
    result = _converges(low, (summation if operation == "sum" else repeated_product)([variable], body), scope)
    return low.square(result) if body in low.squares else result


@lowers(t.Integral)
def _integral(low: Lowering, term: t.Integral, scope: Scope, i: Poly, j: Poly) -> Poly:
    if term.variable.shape != t.SCALAR or term.variable.ranges:
        raise Stuck("an integral over an array")
    variable = continuum(low.scalar(term.lower, scope), low.scalar(term.upper, scope), term.variable.latex)
    inner = scope.ranging(term.variable, variable.poly)
    if not all(end.real for end in span(variable)):
        raise Stuck("a limit that may not be real")
    lower, upper = span(variable)
    if infinite(upper - lower) or evident(upper - lower, "!="):
        with low.guarded(ONE):
            body = low.entry(term.body, inner, i, j)
    else:
        body = low.perhaps(ONE, lambda: low.entry(term.body, inner, i, j), variable)
    return _converges(low, integral([variable], body), scope)


@lowers(t.Limit)
def _limit(low: Lowering, term: t.Limit, scope: Scope, i: Poly, j: Poly) -> Poly:
    point = low.scalar(term.point, scope)
    positive = point == INFINITY or (term.side == "+" and evident(point, ">="))
    variable = Symbol(term.variable.latex, bounds=POSITIVE if positive else REALS)
    variable.integer = term.variable.field == "integer"
    if term.variable.shape != t.SCALAR or term.variable.field == "complex" or (variable.integer and point != INFINITY):
        raise Stuck("a limit in this kind of variable")
    count = len(low.conditions)
    with low.guarded(ONE):
        body = low.entry(term.body, scope.ranging(term.variable, variable.poly), i, j)
    if low.may_use("taylor"):
        owed: Owed = []
        try:
            result = limit(body, variable, point, term.side, owed)
        except Stuck:
            pass
        else:  # the lemma shows that the body's form is defined near the point
            low.conditions[count:] = [
                each for each in low.conditions[count:] if variable not in each.poly.free or each.sign != "!="
            ]
            low.owed += owed
            low.lemmas["taylor"] = None
            return result
    return _converges(low, bind("limit", [variable], body, point, data=term.side), scope)


def _mean(low: Lowering, poly: Poly, over: Sequence[t.Name], scope: Scope) -> Poly:
    result = low.evaluated(mean(frozenset(low.symbols[name] for name in over) or "all", poly), scope)
    for name, law in low.symbols.laws.items():
        if low.symbols[name] in result.free and not scope.values.keys().isdisjoint(law.free):
            raise Stuck("a mean whose law depends on a bound variable")
    return result


@lowers(t.Expectation)
def _expectation(low: Lowering, term: t.Expectation, scope: Scope, i: Poly, j: Poly) -> Poly:
    body = low.entry(term.body, scope, i, j)
    result = _mean(low, body, term.over, scope)
    return low.square(result) if body in low.squares else result


@lowers(t.Covariance)
def _covariance(low: Lowering, term: t.Covariance, scope: Scope, i: Poly, j: Poly) -> Poly:
    left, right = low.entry(term.left, scope, i, ONE), low.entry(term.right, scope, j, ONE)
    left, right = (side - _mean(low, side, (), scope) for side in (left, right))
    if low.guard is None:
        low.pairings.append((None, left, right))
    result = _mean(low, left * right, (), scope)
    return low.square(result) if left == right and left.real else result


@lowers(t.Derivative)
def _derivative(low: Lowering, term: t.Derivative, scope: Scope, i: Poly, j: Poly) -> Poly:
    use = term.variable.array if isinstance(term.variable, t.Entry) else term.variable
    assert isinstance(use, t.Use)
    name = use.name
    if name.field != "real" or use.shape != name.shape:
        raise Stuck("a derivative by an integer or a complex name")
    if isinstance(term.variable, t.Entry):
        place = low.scalar(term.variable.row, scope), low.scalar(term.variable.column, scope)
    elif term.body.is_scalar:
        place = i, j
    else:
        place, j = (j, ONE), j if use.is_scalar else ONE
    if isinstance(term.variable, t.Entry) or use.indices:
        low.entry(term.variable, scope, *place)  # for its conditions
    indices = [*(low.scalar(each, scope) for each in use.indices), *_places(name, *place)]
    structured = low.symbols.adjectives.get(name) or name in low.symbols.laws
    in_law = any(name in law.free for law in low.symbols.laws.values())
    if scope.plain and name not in scope.values and name.body is None and not (name.inputs or structured or in_law):
        symbol = low.symbols[name]
        return _differentiated(low, low.entry(term.body, scope, i, j), symbol, indices)

    # Otherwise a fresh symbol stands in for the name, and the name's value is put back afterwards.
    arguments = [low.entries(each, scope) for each in use.arguments]
    here = _values(low, name, arguments, scope)
    moving = replace(bare(name, low.scalar), arity=0, random=any(each.random for each in use.free))

    def original(*args: Poly) -> Poly:
        members, places = args[: len(name.ranges)], iter(args[len(name.ranges) :])
        row, column = (ONE if size == t.ONE else next(places) for size in name.shape)
        if name in scope.values:
            return scope.values[name](members, arguments, row, column)
        return _value(low, name, scope, members, arguments, row, column)

    def stand_in(members: Sequence[Poly], given: Sequence[Entries], row: Poly, column: Poly) -> Poly:
        if _values(low, name, given, scope) != here:
            raise Stuck("a derivative by a function that is used at two points")
        return entry(moving, *members, *_places(name, row, column))

    if not moving.rank and evident(original(), ">"):
        moving.bounds = POSITIVE
    counts = len(low.conditions), len(low.owed)
    inner = Scope(scope.values | {name: stand_in}, False, scope.complex, scope.cuts | {name: scope})
    result = _differentiated(low, low.entry(term.body, inner, i, j), moving, indices)
    low.conditions[counts[0] :] = [
        replace(c, poly=substitute(c.poly, {moving: original})) for c in low.conditions[counts[0] :]
    ]
    low.owed[counts[1] :] = [(substitute(poly, {moving: original}), sign) for poly, sign in low.owed[counts[1] :]]
    return low.evaluated(substitute(result, {moving: original}), scope)


def _differentiated(low: Lowering, body: Poly, symbol: Symbol, indices: list[Poly]) -> Poly:
    if low.total:
        for base, sign in risks(body, smooth=True):
            if symbol in base.free or not base:
                low.require(base, sign, certain=False)
    return derivative(body, symbol, *indices)

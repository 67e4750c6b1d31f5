"""Stock sympy as terms and claims. Trusted: a term means what the expression means, or else there is an error.

Sympy counts entries from 0, negates a sum whose limits are reversed, and takes principal branches.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, Literal

import sympy
from msgspec import Struct, field
from msgspec.structs import replace
from sympy import stats
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanAtom
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement
from sympy.stats.rv import RandomSymbol, is_random

from derivations import printing
from derivations import terms as t
from derivations.stock import opaque
from derivations.stock.evidence import Known
from derivations.stock.from_terms import to_sympy
from derivations.stock.names import Names
from derivations.stock.naming import (
    ANALYTIC,
    CONSTANTS,
    FUNCTIONS,
    SIGNS,
    SympyName,
    Untranslatable,
    axes,
    label,
    latex_of,
)
from derivations.stock.usage import Usage
from derivations.terms.build import apply, delta, relate
from derivations.terms.indices import Subscript, subscripts

MOST_DIGITS = 12  # of a float that someone typed, and that arithmetic did not round
MOST_ORDER = 20  # of a derivative
NEAR = Fraction(1, 10**6)  # what holds this near to a limit's point holds in the limit


def from_sympy(expression: Any, names: Sequence[t.Name], context: t.Context = ()) -> t.Term | t.Claim:
    """The expression in the given names. Each symbol is the first name that is spelt like it.

    The `context` is what is known of the names, which may show that a sum runs upwards or that a root is real.
    """
    usage = Usage()
    usage.of_claim(expression)
    return Translator(Names(names, context, usage)).whole(expression)


class Translator(Struct, frozen=True):
    names: Names
    bound: Mapping[Any, t.Name] = field(default_factory=dict)
    facts: tuple[t.Claim, ...] = ()  # that hold of the bound variables here
    real: bool = False  # whether only a real value will do

    def whole(self, expression: Any) -> t.Term | t.Claim:
        if isinstance(expression, bool | BooleanAtom):
            raise Untranslatable(
                f"this is already {expression}, so there is nothing left to check; write an equation as "
                "Eq(a, b, evaluate=False), and an inequality as Le(a, b, evaluate=False)"
            )
        node = self.node(expression)
        for index in subscripts(node):
            if index.is_beyond(-1) or index.is_beyond(1):
                raise Untranslatable(_out_of_range(index))
        return node

    def whole_claim(self, expression: Any) -> t.Claim:
        return self.claim(self.whole(expression))

    def node(self, expression: Any) -> t.Term | t.Claim:
        if isinstance(expression, t.Term | t.Claim):
            return expression
        if isinstance(expression, int | float | Fraction | sympy.MatrixBase):
            expression = sympy.sympify(expression)
        rule = next((RULES[kind] for kind in type(expression).__mro__ if kind in RULES), None)
        if rule is None:
            raise Untranslatable(f"{_quoted(expression)} is not read: there is no term for {type(expression).__name__}")
        try:
            return rule(self, expression)
        except (t.ShapeError, TypeError) as error:
            raise Untranslatable(f"in {_quoted(expression)}, {error}") from error

    def __call__(self, expression: Any) -> t.Term:
        if not isinstance(value := self.node(expression), t.Term):
            raise Untranslatable(f"{_quoted(expression)} is a claim, and a value is needed here")
        return value

    def claim(self, expression: Any) -> t.Claim:
        if not isinstance(value := self.node(expression), t.Claim):
            raise Untranslatable(f"{_quoted(expression)} is a value, and a relation such as Eq(a, b) is needed here")
        return value

    def real_term(self, expression: Any) -> t.Term:
        value = replace(self, real=True)(expression)
        if value.complex_valued:
            loose = [label(name) for name in value.free if name.field == "complex"]
            advice = f"; make it with Symbol('{loose[0]}', real=True)" if loose else ""
            raise Untranslatable(f"{_quoted(expression)} may be complex, and it must be real here{advice}")
        return value

    def integer(self, expression: Any, plus: int = 0) -> t.Term:
        """An index, a size or a limit of a sum."""
        value = self.real_term(expression + plus)
        if not (value in (t.INFINITY, -t.INFINITY) or self.is_whole(value)):
            raise Untranslatable(f"{_quoted(expression)} must be an integer here; make its symbols with integer=True")
        return value

    def is_whole(self, value: t.Term) -> bool:
        match value:
            case t.Number(number):
                return number.denominator == 1
            case t.Use(name):
                return name.field == "integer" or (name.body is not None and self.is_whole(name.body))
            case t.Pow(base, exponent):
                return self.is_whole(base) and self.is_whole(exponent) and self.evident(exponent >= 0)
            case t.Apply("floor" | "ceil" | "sign") | t.Indicator():
                return True
            case t.Apply("max" | "min" | "abs") | t.Add() | t.Neg() | t.Mul() | t.Written():
                return all(map(self.is_whole, value.args))
        return False

    def shape(self, matrix: Any) -> t.Shape:
        return t.dimension(self.integer(matrix.rows)), t.dimension(self.integer(matrix.cols))

    def binding(self, symbol: Any, kind: Literal["real", "integer"]) -> tuple[Translator, t.Use]:
        if not isinstance(symbol, sympy.Symbol | sympy.Idx | sympy.MatrixSymbol) or isinstance(symbol, RandomSymbol):
            raise Untranslatable(f"{_quoted(symbol)} is not a plain symbol, so it cannot be bound")
        shape = self.shape(symbol) if isinstance(symbol, sympy.MatrixSymbol) else t.SCALAR
        name = SympyName(latex_of(symbol.name), shape, kind, symbol=symbol)
        return replace(self, bound={**self.bound, symbol: name}), name.use

    def knowing(self, *facts: t.Claim) -> Translator:
        return replace(self, facts=(*self.facts, *facts))

    @property
    def knowledge(self) -> Known:
        return self.names.knowledge.also(*self.facts)

    def evident(self, claim: t.Claim) -> bool:
        return self.knowledge.shows(claim)

    def principal(self, expression: Any, whole: Any) -> t.Term:
        """The argument of a logarithm or a root. If it may be negative, it is marked as complex."""
        value = self(expression)
        if value.complex_valued or not _follows_sympy(value) or self.evident(value >= 0):
            return value
        if self.real:
            self.names.granted.append(f"{whole} is real")
            return value
        return t.Written(_grouped(value), value + 0 * t.IMAGINARY)


def _follows_sympy(value: t.Term) -> bool:
    """Whether it is free of names that were declared outside sympy, whose logarithms and roots are real."""
    return all(isinstance(name, SympyName) for name in value.free)


def _grouped(value: t.Term) -> str:
    latex = printing.latex(value)
    return latex if isinstance(value, t.Use) else rf"\left({latex}\right)"


def _out_of_range(index: Subscript) -> str:
    lower, upper = (t.dimension(end - isinstance(index.owner, t.Entry)) for end in index.allowed)
    array = index.owner.array if isinstance(index.owner, t.Entry) else label(index.owner.name)
    return f"an index of {array} is out of range: in sympy it runs from {lower} to {upper}"


def _quoted(expression: Any) -> str:
    text = " ".join(str(expression).split())
    return f"`{text if len(text) <= 80 else text[:77] + '...'}`"


# Numbers and names


def _float(r: Translator, number: Any) -> t.Term:
    """A float is the decimal that it was typed as."""
    digits = repr(float(number)) if number._prec <= 53 else str(number)
    if len(digits.partition("e")[0].replace(".", "").strip("-0")) > MOST_DIGITS:
        raise Untranslatable(f"the float {digits} looks rounded; write an exact number, such as Rational(1, 3)")
    return t.Number(Fraction(digits))


def _symbol(r: Translator, symbol: Any) -> t.Term:
    name = r.bound.get(symbol) or r.names.of(symbol)
    if name.ranges or name.inputs:
        raise Untranslatable(f"{label(name)} needs {t.wanted(name)}")
    if isinstance(symbol, sympy.MatrixSymbol) and (shape := r.shape(symbol)) != name.shape:
        raise Untranslatable(f"{label(name)} is {t.describe(name.shape)}, not {t.describe(shape)}")
    return name.use


def _applied(r: Translator, symbol: Any, given: Sequence[Any]) -> t.Term:
    """A family or a function, at its indices, then its arguments, and then perhaps the place of one entry."""
    name = r.names.of(symbol, given)
    count, own = len(name.ranges), len(name.ranges) + len(name.inputs)
    if len(given) not in (own, own + len(axes(name.shape))):
        raise Untranslatable(f"{label(name)} takes {t.wanted(name)}, and is given {len(given)}")
    value = t.Use(name, tuple(map(r.integer, given[:count])), tuple(map(r, given[count:own])))
    return _entry(r, value, *given[own:]) if given[own:] else value


def _call(r: Translator, call: Any) -> t.Term:
    rule = OPAQUE.get(call.func) if isinstance(call, opaque.OfArrays) else None
    if rule is None and call.name.startswith("E_{"):
        raise Untranslatable(f"{_quoted(call)} is not read; write this mean in LaTeX")
    return rule(r, *call.args) if rule else _applied(r, call.func, call.args)


def _over_array(r: Translator, integrand: Any, lower: Any, upper: Any) -> t.Term:
    inside, array = r.binding(integrand.variables[0], "real")
    return t.Integral(array.name, r.real_term(lower), r.real_term(upper), inside(integrand.expr))


OPAQUE: dict[Any, Callable[..., t.Term]] = {
    opaque.NORMS["max"]: lambda r, a: t.Norm(r(a), "max"),
    opaque.NORMS["spectral"]: lambda r, a: t.Norm(r(a), "spectral"),
    opaque.NORMS["nuclear"]: lambda r, a: t.Norm(r(a), "nuclear"),
    opaque.eigenvalue: lambda r, a, k: t.Eigenvalue(r(a), r.integer(k)),
    opaque.singular_value: lambda r, a, k: t.SingularValue(r(a), r.integer(k)),
    opaque.rank: lambda r, a: t.Rank(r(a)),
    opaque.integral: _over_array,
}


def _element(r: Translator, element: Any) -> t.Term:
    """The members of a random family stand one below another."""
    name = r.names.of(element.parent) if isinstance(element.parent, RandomSymbol) else None
    if name is None or len(name.ranges) != 1:
        return _entry(r, r(element.parent), element.i, element.j)
    rows = to_sympy(name.shape[0])
    member = element.i.expand().coeff(rows) if rows.is_Symbol else element.i // rows
    row = (element.i - member * rows).expand()
    return _entry(r, t.Use(name, (t.dimension(r.integer(member) + name.ranges[0][0]),)), row, element.j)


def _entry(r: Translator, array: t.Term, row: Any, column: Any = sympy.S.Zero) -> t.Term:
    """A negative number counts from the end."""
    place = [
        size + r.integer(index, 1) if index.is_negative else r.integer(index, 1)
        for index, size in zip((row, column), array.shape, strict=True)
    ]
    return array if array.is_scalar and place == [t.ONE, t.ONE] else t.Entry(array, *place)


# Arithmetic


def _add(r: Translator, total: Any) -> t.Term:
    ordered = total.args if total.is_Matrix or total.has(t.Term) else total.as_ordered_terms()
    return t.Add(tuple(map(r, ordered)))


def _mul(r: Translator, product: Any) -> t.Term:
    first, *rest = product.args
    if first.is_Number and first.is_negative:
        return -_quotient(r, rest if first == -1 else [-first, *rest])
    return _quotient(r, product.args)


def _quotient(r: Translator, factors: Iterable[Any]) -> t.Term:
    above, below = [], []
    for factor in factors:
        if factor.is_Rational:
            above += [t.term(factor.p)] * (factor.p != 1)
            below += [t.term(factor.q)] * (factor.q != 1)
        elif factor.is_Pow and not factor.is_Matrix and factor.exp.is_Rational and factor.exp < 0:
            below.append(_raised(r, factor.base, -factor.exp))
        else:
            above.append(r(factor))
    numerator = reduce(t.Mul, above) if above else t.ONE
    return numerator / reduce(t.Mul, below) if below else numerator


def _power(r: Translator, power: Any) -> t.Term:
    return _quotient(r, [power]) if power.exp.is_Rational and power.exp < 0 else _raised(r, *power.args)


def _raised(r: Translator, base: Any, exponent: Any) -> t.Term:
    if exponent == 1:
        return r(base)
    power, whole = r(exponent), sympy.Pow(base, exponent, evaluate=False)
    value = r(base) if r.is_whole(power) else r.principal(base, whole)
    return apply("sqrt", value) if exponent == sympy.S.Half else value**power


def _matrix_power(r: Translator, power: Any) -> t.Term:
    base, exponent = r(power.base), r(power.exp)
    if not r.is_whole(exponent) and _follows_sympy(base) and not _is_definite(r, base):
        raise Untranslatable(f"{_quoted(power)} is read only for a matrix that is said to be Q.positive_definite")
    return base**exponent


def _is_definite(r: Translator, matrix: t.Term) -> bool:
    match matrix:
        case t.Use(name, (), ()) | t.Transpose(t.Use(name, (), ())):
            return any(item.claim == t.Trait(name, "positive-definite") for item in r.names.context)
    return False


def _function(r: Translator, call: Any) -> t.Term:
    name = _FUNCTION_NAMES[call.func]
    if any(argument.is_Matrix for argument in call.args):
        if name in ("exp", "conjugate"):
            return (t.MatrixExp if name == "exp" else _conjugate)(r(call.args[0]))
        raise Untranslatable(f"{_quoted(call)} is not read; for each entry's, write A.applyfunc({call.func})")
    if name == "log":
        logarithms = [apply("log", r.principal(argument, call)) for argument in call.args]
        return reduce(t.Div, logarithms)
    if name in ("abs", "re", "im"):
        return apply(name, replace(r, real=False)(call.args[0]))
    arguments = list(map(r if call.func in ANALYTIC or name == "conjugate" else r.real_term, call.args))
    x = arguments[0]
    if name in ("arcsin", "arccos", "artanh") and _follows_sympy(x) and not r.evident(t.And((x >= -1, x <= 1))):
        r.names.granted.append(f"{call} is real")
    return reduce(lambda a, b: apply(name, a, b), arguments) if arguments[1:] else apply(name, *arguments)


def _conjugate(value: t.Term) -> t.Term:
    return apply("conjugate", value) if value.complex_valued else value


_FUNCTION_NAMES = {function: name for name, function in FUNCTIONS.items() if name != "sqrt"}
# Functions that are said in other ones. Nothing is evaluated, so that each keeps its domain.
SPELT: dict[Any, Callable[..., Any]] = {
    sympy.cot: lambda x: sympy.cos(x) / sympy.sin(x),
    sympy.sec: lambda x: 1 / sympy.cos(x),
    sympy.csc: lambda x: 1 / sympy.sin(x),
    sympy.coth: lambda x: sympy.cosh(x) / sympy.sinh(x),
    sympy.sech: lambda x: 1 / sympy.cosh(x),
    sympy.csch: lambda x: 1 / sympy.sinh(x),
    sympy.arg: lambda z: sympy.im(sympy.log(z, evaluate=False), evaluate=False),
    sympy.erfc: lambda x: 1 - sympy.erf(x),
    sympy.beta: lambda a, b: sympy.gamma(a) * sympy.gamma(b) / sympy.gamma(a + b),
    sympy.Mod: lambda a, b: a - b * sympy.floor(a / b),
    sympy.frac: lambda x: x - sympy.floor(x),
    sympy.Heaviside: lambda x, middle: sympy.Piecewise((0, x < 0), (1, x > 0), (middle, True)),
}


def _polygamma(r: Translator, call: Any) -> t.Term:
    if call.args[0] != 0:
        raise Untranslatable(f"{_quoted(call)} is not read: only polygamma(0, x) has a term")
    return apply("digamma", r.real_term(call.args[1]))


def _piecewise(r: Translator, pieces: Any) -> t.Term:
    branches: list[tuple[t.Claim, t.Term]] = []
    for value, condition in pieces.args:
        if condition == sympy.true:
            return t.Cases(tuple(branches), r(value)) if branches else r(value)
        claim = r.claim(condition)
        branches.append((claim, r.knowing(claim)(value)))
        r = r.knowing(r.claim(~condition))
    return t.Cases(tuple(branches))


# Matrices


def _tabulated(r: Translator, matrix: Any, entry: Callable[[Any, Any], Any]) -> t.Term:
    places = [sympy.Dummy(letter, integer=True) for letter in "ij"]
    shape, names = r.shape(matrix), []
    for place, size in zip(places, shape, strict=True):
        r, index = r.binding(place, "integer")
        r = r.knowing(index >= 1, index <= size)
        names.append(index.name)
    row, column = (sympy.S.Zero if size == t.ONE else place - 1 for place, size in zip(places, shape, strict=True))
    body = r(entry(row, column))
    return body if shape == t.SCALAR else t.Tabulate(names[0], names[1], *shape, body)


def _blocks(r: Translator, matrix: Any) -> t.Term:
    if 0 in matrix.shape:
        raise Untranslatable("a matrix without entries is not read")
    return t.Blocks(tuple(tuple(map(r, row)) for row in matrix.tolist()))


def _filled(r: Translator, value: t.Term, matrix: Any) -> t.Term:
    return value if (shape := r.shape(matrix)) == t.SCALAR else t.Filled(value, *shape)


# Sums, integrals, limits and derivatives


def _ranging(r: Translator, whole: Any, limits: Sequence[Any]) -> t.Term:
    """A sum, a product or an integral. Sympy lists the innermost variable first."""
    if not limits:
        return r(whole.function)
    *inner, last = limits
    if len(last) != 3:
        raise Untranslatable(f"{_quoted(whole)} needs both limits for {last[0]}")
    is_integral = isinstance(whole, sympy.Integral)
    lower, upper = map(r.real_term if is_integral else r.integer, last[1:])
    inside, k = r.binding(last[0], "real" if is_integral else "integer")
    if is_integral:
        upwards = (
            lower == -t.INFINITY
            or upper == t.INFINITY
            or (t.INFINITY not in t.walk(lower, upper) and r.evident(lower <= upper))
        )
        body = _ranging(inside.knowing(k > lower, k < upper) if upwards else inside, whole, inner)
        return t.Integral(k.name, lower, upper, body)
    if lower == t.INFINITY or upper == -t.INFINITY:
        raise Untranslatable(f"{_quoted(whole)} starts or ends at the wrong infinity")

    def over(first: t.Term, final: t.Term) -> t.Term:
        body = _ranging(inside.knowing(k >= first, k <= final), whole, inner)
        return t.Reduce("sum" if isinstance(whole, sympy.Sum) else "product", k.name, first, final, body)

    if r.knowledge.runs_upwards(lower, upper):
        return over(lower, upper)
    forwards, backwards = over(lower, upper), over(r.integer(last[2], 1), r.integer(last[1], -1))
    undone = -backwards if isinstance(whole, sympy.Sum) else backwards**-1
    return t.Written(_grouped(forwards), t.Cases(((lower <= upper + 1, forwards),), undone))


def _limit(r: Translator, limit: Any) -> t.Term:
    body, symbol, place, direction = limit.args
    point = r.real_term(place)
    if point in (t.INFINITY, -t.INFINITY):
        inside, x = r.binding(symbol, "integer" if symbol.is_integer else "real")
        return t.Limit(x.name, point, inside.knowing(x > 1 / NEAR if point == t.INFINITY else x < -1 / NEAR)(body))
    inside, x = r.binding(symbol, "real")
    side: Literal["+", "-", ""] = "+" if str(direction) == "+" else "-" if str(direction) == "-" else ""
    near = x > (point if side == "+" else point - NEAR), x < (point if side == "-" else point + NEAR)
    return t.Limit(x.name, point, inside.knowing(*near)(body), side)


def _derivative(r: Translator, derivative: Any) -> t.Term:
    value = r(derivative.expr)
    for symbol, count in derivative.variable_count:
        if not (count.is_Integer and count <= MOST_ORDER):
            raise Untranslatable(f"the order of {_quoted(derivative)} must be a number up to {MOST_ORDER}")
        for variable in [r.real_term(symbol)] * int(count):
            jacobian = not (value.is_scalar or variable.is_scalar)  # sympy's has one column for each output
            value = t.Derivative(value, variable).T if jacobian else t.Derivative(value, variable)
    return value


def _subs(r: Translator, subs: Any) -> t.Term:
    inside, pairs = r, []
    for symbol, point in zip(subs.variables, subs.point, strict=True):
        inside, x = inside.binding(symbol, "real")
        pairs.append((x.name, r.real_term(point)))
    return reduce(lambda body, pair: t.At(pair[0], pair[1], body), pairs, inside(subs.expr))


# Chance


def _mean(r: Translator, body: t.Term, condition: Any = None) -> t.Term:
    if condition is None:
        return t.Expectation(body)
    if isinstance(condition, sympy.Eq) and isinstance(condition.lhs, RandomSymbol) and not is_random(condition.rhs):
        return t.Conditional(body, (t.Observed(r(condition.lhs), r(condition.rhs)),))
    if isinstance(condition, RandomSymbol):
        return t.Conditional(body, (t.Observed(r(condition), r(condition)),))
    event = t.Indicator(r.claim(condition))
    return t.Expectation(event * body) / t.Expectation(event)


def _covariance(r: Translator, left: Any, right: Any, condition: Any = None) -> t.Term:
    a, b = r.real_term(left), r.real_term(right)
    if condition is None:
        return t.Covariance(a, b)
    return _mean(r, a * b.T, condition) - _mean(r, a, condition) * _mean(r, b, condition).T


# Claims


def _relation(r: Translator, relation: Any) -> t.Claim:
    sign: t.Sign = "=" if relation.rel_op == "==" else relation.rel_op
    left, right = map(r if sign in ("=", "!=") else r.real_term, relation.args)
    return relate(left, sign, right)


def _negation(r: Translator, negation: Any) -> t.Claim:
    if isinstance(inward := sympy.to_nnf(negation, simplify=False), sympy.Not):
        raise Untranslatable(f"{_quoted(negation)} is not read")
    return r.claim(inward)


ADJECTIVES: dict[str, t.Adjective] = {
    "symmetric": "symmetric",
    "invertible": "invertible",
    "orthogonal": "orthogonal",
    "diagonal": "diagonal",
    "positive_definite": "positive-definite",
}


def _predicate(r: Translator, predicate: Any) -> t.Claim:
    """That a symbol is real or an integer is said by its name, so no claim is left."""
    word, (subject, *_) = predicate.function.name, predicate.arguments
    if word in SIGNS and not subject.is_Matrix:
        return relate(r.real_term(subject), SIGNS[word], 0)
    value = r.real_term(subject)
    if word in ("real", "real_elements") or (word == "integer" and r.is_whole(value)):
        return t.And(())
    if word in ADJECTIVES and isinstance(value, t.Use) and not value.children and value.is_square:
        return t.Trait(value.name, ADJECTIVES[word])
    raise Untranslatable(f"{_quoted(predicate)} is not read; Q.{', Q.'.join(ADJECTIVES)} are, of a square MatrixSymbol")


RULES: dict[Any, Callable[[Translator, Any], t.Term | t.Claim]] = {
    sympy.Rational: lambda r, e: t.Number(Fraction(e.p, e.q)),
    sympy.Float: _float,
    **{type(value): lambda r, e, key=key: t.Constant(key) for key, value in CONSTANTS.items()},
    type(-sympy.oo): lambda r, e: -t.INFINITY,
    **dict.fromkeys((sympy.Symbol, sympy.Idx, sympy.MatrixSymbol, RandomSymbol), _symbol),
    sympy.Indexed: lambda r, e: _applied(r, e.base, e.indices),
    AppliedUndef: _call,
    sympy.UnevaluatedExpr: lambda r, e: r(e.args[0]),
    sympy.Add: _add,
    sympy.Mul: _mul,
    sympy.Pow: _power,
    **dict.fromkeys(_FUNCTION_NAMES, _function),
    **dict.fromkeys(SPELT, lambda r, e: r(SPELT[e.func](*e.args))),
    sympy.polygamma: _polygamma,
    sympy.Piecewise: _piecewise,
    sympy.KroneckerDelta: lambda r, e: delta(r(e.args[0]), r(e.args[1])),
    MatrixElement: _element,
    sympy.MatPow: _matrix_power,
    sympy.Transpose: lambda r, e: r(e.arg).T,
    sympy.transpose: lambda r, e: r(e.args[0]).T,
    sympy.Adjoint: lambda r, e: _conjugate(r(e.arg)).T,
    sympy.Trace: lambda r, e: value if (value := r(e.arg)).is_scalar else t.Trace(value),
    sympy.Determinant: lambda r, e: t.Det(r(e.arg)),
    sympy.Identity: lambda r, e: t.Identity(r.shape(e)[0]),
    sympy.ZeroMatrix: lambda r, e: _filled(r, t.ZERO, e),
    sympy.OneMatrix: lambda r, e: _filled(r, t.ONE, e),
    sympy.MatrixBase: _blocks,
    sympy.BlockMatrix: lambda r, e: _blocks(r, e.blocks),
    sympy.HadamardProduct: lambda r, e: reduce(t.Hadamard, map(r, e.args)),
    sympy.KroneckerProduct: lambda r, e: reduce(t.Kronecker, map(r, e.args)),
    sympy.DiagMatrix: lambda r, e: t.Diag(r(e.args[0])),
    sympy.FunctionMatrix: lambda r, e: _tabulated(r, e, e.lamda),
    **dict.fromkeys(
        (ElementwiseApplyFunction, sympy.HadamardPower, sympy.MatrixSlice, sympy.DiagonalOf, sympy.DiagonalMatrix),
        lambda r, e: _tabulated(r, e, e._entry),
    ),
    **dict.fromkeys((sympy.Sum, sympy.Product, sympy.Integral), lambda r, e: _ranging(r, e, e.limits)),
    sympy.Limit: _limit,
    sympy.Derivative: _derivative,
    sympy.Subs: _subs,
    stats.Expectation: lambda r, e: _mean(r, r(e.args[0]), *e.args[1:]),
    stats.Probability: lambda r, e: _mean(r, t.Indicator(r.claim(e.args[0])), *e.args[1:]),
    stats.Variance: lambda r, e: _covariance(r, e.args[0], *e.args),
    stats.Covariance: lambda r, e: _covariance(r, *e.args),
    **dict.fromkeys((stats.Moment, stats.CentralMoment), lambda r, e: r(e.rewrite(stats.Expectation))),
    Relational: _relation,
    sympy.AppliedPredicate: _predicate,
    sympy.And: lambda r, e: t.And(tuple(map(r.claim, e.args))),
    sympy.Or: lambda r, e: t.Or(tuple(map(r.claim, e.args))),
    sympy.Not: _negation,
    sympy.Implies: lambda r, e: t.Implies(premise := r.claim(e.args[0]), r.knowing(premise).claim(e.args[1])),
    sympy.Equivalent: lambda r, e: t.And(tuple(t.Iff(r.claim(e.args[0]), r.claim(other)) for other in e.args[1:])),
}

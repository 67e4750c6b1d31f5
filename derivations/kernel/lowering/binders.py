"""The normal forms of sums, integrals, limits and derivatives. Trusted."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from derivations import terms as t
from derivations.kernel.analysis.expansions import Owed, limit
from derivations.kernel.forms.binding import bind, entry, substitute
from derivations.kernel.forms.derivatives import derivative
from derivations.kernel.forms.intervals import POSITIVE, REALS
from derivations.kernel.forms.poly import (
    INFINITY,
    ONE,
    Poly,
    Stuck,
    Symbol,
)
from derivations.kernel.forms.scalars import (
    FUNCTIONS,
    delta,
    exp,
    index,
)
from derivations.kernel.forms.signs import evident, infinite, inhabited, risks
from derivations.kernel.forms.sums import continuum, integral, maximum, repeated_product, span, summation
from derivations.kernel.lowering.evaluation import evaluated, over_vector
from derivations.kernel.lowering.names import argument_values, places_of, value_of
from derivations.kernel.lowering.spectra import over_all_columns
from derivations.kernel.lowering.state import Entries, Lowering, Scope, lowers
from derivations.kernel.lowering.symbols import bare


def _converges(low: Lowering, poly: Poly, scope: Scope) -> Poly:
    """The form, evaluated. Where that leaves an infinite range, whether it converges is not known."""
    poly = evaluated(low, poly, scope)
    for item in poly.walk():
        if item.head == "limit" or any(infinite(end) for variable in item.bound for end in variable.span or ()):
            low.doubt(poly)
    return poly


@lowers(t.Reduce)
def _reduce(low: Lowering, term: t.Reduce, scope: Scope, i: Poly, j: Poly) -> Poly:
    term = over_all_columns(term)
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
    return low.square(result, body) if body in low.squares else result


@lowers(t.Enumerate)
def _enumerate(low: Lowering, term: t.Enumerate, scope: Scope, i: Poly, j: Poly) -> Poly:
    name, member = term.variable, low.scalar(term.lower, scope)
    if name.within is None or low.scalar(term.upper, scope) != member:
        raise Stuck("a sum over the values of many members")
    variable = index(low.scalar(name.within[1], scope), low.scalar(name.within[0], scope))
    low.require_within(member, *(low.scalar(end, scope) for end in name.ranges[0]))

    def value(members: Sequence[Poly], arguments: Sequence[Entries], row: Poly, column: Poly) -> Poly:
        old = scope.values[name] if name in scope.values else partial(value_of, low, name, scope)
        same = delta(members[0] - member)
        return (
            variable.poly if same == ONE else same * variable.poly + (ONE - same) * old(members, arguments, row, column)
        )

    low.universal.add(variable)
    return summation([variable], low.entry(term.body, replace(scope, values=scope.values | {name: value}), i, j))


def _over_space(low: Lowering, term: t.Integral, scope: Scope, i: Poly, j: Poly) -> Poly:
    name, ends = term.variable, (low.scalar(term.lower, scope), low.scalar(term.upper, scope))
    if name.ranges or name.shape[1] != t.ONE or ends != (-INFINITY, INFINITY) or low.total:
        raise Stuck("an integral over a matrix, or over a part of a space")
    symbol = Symbol(name.latex, 1, random=True)
    inner = replace(scope.holding(name, lambda row, _: entry(symbol, row), chancy=True), plain=scope.plain)
    with low.guarded(ONE):
        body = low.entry(term.body, inner, i, j)
    return over_vector(low, body, symbol, low.scalar(name.shape[0], scope), scope, "normal")


@lowers(t.Integral)
def _integral(low: Lowering, term: t.Integral, scope: Scope, i: Poly, j: Poly) -> Poly:
    if term.variable.shape != t.SCALAR or term.variable.ranges:
        return _over_space(low, term, scope, i, j)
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
    integer = term.variable.field == "integer"
    variable = Symbol(term.variable.latex, bounds=POSITIVE if positive else REALS, integer=integer)
    if term.variable.shape != t.SCALAR or term.variable.field == "complex" or (integer and point != INFINITY):
        raise Stuck("a limit in this kind of variable")
    count = len(low.conditions)
    with low.guarded(ONE):
        body = low.entry(term.body, scope.ranging(term.variable, variable.poly), i, j)
    if low.may_use("taylor"):
        owed: Owed = []
        try:
            result = limit(body, variable, point, term.side, owed, low.use)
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
    indices = [*(low.scalar(each, scope) for each in use.indices), *places_of(name, *place)]
    structured = low.symbols.adjectives.get(name) or name in low.symbols.laws
    in_law = any(name in law.free for law in low.symbols.laws.values())
    if scope.plain and name not in scope.values and name.body is None and not (name.inputs or structured or in_law):
        symbol = low.symbols[name]
        body = low.entry(term.body, scope, i, j)
        low.refuse_optimisers_of([name] if any(isinstance(each, t.Optimiser) for each in t.walk(term.body)) else [])
        return _differentiated(low, body, symbol, indices)

    # Otherwise a fresh symbol stands in for the name, and the name's value is put back afterwards.
    arguments = [low.entries(each, scope) for each in use.arguments]
    here = argument_values(low, name, arguments, scope)
    moving = replace(bare(name, low.scalar), arity=0, random=any(each.random for each in use.free))

    def original(*args: Poly) -> Poly:
        members, places = args[: len(name.ranges)], iter(args[len(name.ranges) :])
        row, column = (ONE if size == t.ONE else next(places) for size in name.shape)
        if name in scope.values:
            return scope.values[name](members, arguments, row, column)
        return value_of(low, name, scope, members, arguments, row, column)

    def stand_in(members: Sequence[Poly], given: Sequence[Entries], row: Poly, column: Poly) -> Poly:
        if argument_values(low, name, given, scope) != here:
            raise Stuck("a derivative by a function that is used at two points")
        return entry(moving, *members, *places_of(name, row, column))

    declared = name.body is None and name not in scope.values and low.symbols[name].bounds.positive
    if (declared and not low.symbols.has(name, "diagonal")) or (not moving.rank and evident(original(), ">")):
        moving = replace(moving, bounds=POSITIVE)
    counts = len(low.conditions), len(low.owed)
    inner = Scope(scope.values | {name: stand_in}, False, scope.complex, scope.chancy, scope.cuts | {name: scope})
    result = _differentiated(low, low.entry(term.body, inner, i, j), moving, indices)
    low.conditions[counts[0] :] = [
        replace(c, poly=substitute(c.poly, {moving: original})) for c in low.conditions[counts[0] :]
    ]
    low.owed[counts[1] :] = [(substitute(poly, {moving: original}), sign) for poly, sign in low.owed[counts[1] :]]
    return evaluated(low, substitute(result, {moving: original}), scope)


def _differentiated(low: Lowering, body: Poly, symbol: Symbol, indices: list[Poly]) -> Poly:
    low.taken_apart(body, "pow", by=symbol)
    exact = low.total or low.optimising
    if exact or any(item.head == "det" for item in body.walk()):
        for base, sign in risks(body, smooth=True):
            if symbol in base.free and base.atom and base.atom.head == "det":
                low.owed.append((base, sign))
            elif symbol in base.free and exact:
                low.require(base, sign, certain=False)
    return derivative(body, symbol, *indices)

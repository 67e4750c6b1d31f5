"""The normal forms of means, covariances and densities. Trusted."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from derivations import terms as t
from derivations.kernel.forms.binding import bind, entry
from derivations.kernel.forms.means import conditional, mean
from derivations.kernel.forms.poly import ONE, Poly, Stuck, product
from derivations.kernel.forms.scalars import delta, divide, index
from derivations.kernel.forms.signs import evident, risks
from derivations.kernel.lowering.evaluation import averaged_over, evaluated
from derivations.kernel.lowering.holding import Holder
from derivations.kernel.lowering.names import places_of
from derivations.kernel.lowering.posteriors import Model, at_values, seen_in
from derivations.kernel.lowering.state import Lowering, Scope, lowers
from derivations.kernel.lowering.symbols import bare, mentioned


def _afresh(scope: Scope, lower: Callable[[Scope], Poly], finish: Callable[[Poly], Poly] = lambda poly: poly) -> Poly:
    """Under a mean the random names are drawn anew, and a random value that another name holds is a constant."""
    if not scope.chancy and not any(name.random for name in scope.values):
        return finish(lower(scope))
    holder = Holder()
    values = {
        name: (lambda *args, value=value: holder.held(value(*args)))
        for name, value in scope.values.items()
        if not name.random
    }
    return holder.released(finish(lower(replace(scope, values=values, chancy=False, cuts={}))))


def _settled(low: Lowering, poly: Poly, scope: Scope) -> Poly:
    result = evaluated(low, poly, scope)
    averaged = {symbol for item in result.walk() if item.head == "mean" for symbol in item.free}
    used = low.symbols.ancestry(name for name in low.symbols.laws if low.symbols[name] in averaged)
    for law in (low.symbols.laws[name] for name in used if name in low.symbols.laws):
        if not scope.values.keys().isdisjoint(mentioned(law) - set(law.indices)):
            raise Stuck("a mean whose law depends on a bound variable")
    return result


@lowers(t.Expectation)
def _expectation(low: Lowering, term: t.Expectation, scope: Scope, i: Poly, j: Poly) -> Poly:
    def lower(inner: Scope) -> Poly:
        body = low.entry(term.body, inner, i, j)
        result = _settled(low, mean(frozenset(low.symbols[name] for name in term.over) or "all", body), inner)
        return low.square(result, body) if body in low.squares else result

    if term.over and any(name.random for name in scope.values):
        raise Stuck("a mean that holds a bound random name fixed")
    return _afresh(scope, lower)


@lowers(t.Covariance)
def _covariance(low: Lowering, term: t.Covariance, scope: Scope, i: Poly, j: Poly) -> Poly:
    def lower(inner: Scope) -> Poly:
        left, right = low.entry(term.left, inner, i, ONE), low.entry(term.right, inner, j, ONE)
        means = [_settled(low, mean("all", side), inner) for side in (left, right)]
        if low.guard is None:
            low.pairings.append((None, left - means[0], right - means[1]))
        result = _settled(low, mean("all", left * right), inner) - means[0] * means[1]
        return low.square(result, left - means[0]) if left == right and left.real else result

    return _afresh(scope, lower)


def _condition(low: Lowering, observed: t.Observed, scope: Scope) -> Poly:
    """What was looked at, as one scalar or one array."""
    variable, sizes = observed.variable, [size for size in observed.variable.shape if size != t.ONE]
    if not observed.ranges and not sizes:
        return low.scalar(variable, scope)
    axes, places = [], []
    for name, *ends in observed.ranges:
        lower, upper = (low.scalar(end, scope) for end in ends)
        axes.append(index(upper - lower + 1))
        scope = scope.ranging(name, axes[-1].poly + lower - 1)
    for size in variable.shape:
        axes += [index(low.scalar(size, scope))] * (size != t.ONE)
        places.append(ONE if size == t.ONE else axes[-1].poly)
    if len(axes) > 2:
        raise Stuck("a condition with more than two indices")
    with low.guarded(ONE):
        return bind("array", [*axes, index(ONE)][:2], low.entry(variable, scope, *places))


def _in_general(low: Lowering, body: Poly, given: Sequence[t.Observed], scope: Scope, inner: Scope) -> Poly:
    """By what holds for any joint law. To be given a value is to be given an event, which may be impossible."""
    plain = [each for each in given if each.value == each.variable]
    valued = [each for each in given if each not in plain]
    if any(name.random for name in scope.values) or any(each.ranges or not each.value.is_scalar for each in valued):
        raise Stuck("a value for what is given")
    if any(t.bare_random(each.value) or low.symbols.laws.keys() & t.bare_random(each.variable) for each in valued):
        raise Stuck("a value that may have no probability")
    conditions = [_condition(low, each, inner) for each in plain]
    event = product([delta(low.scalar(each.variable, inner) - low.scalar(each.value, inner)) for each in valued])
    low.owed += [risk for risk in risks(body) if valued and not evident(*risk)]  # its form counts outside the event too
    chance = conditional(event, *conditions)
    low.require(chance, "!=")
    return _settled(low, divide(conditional(body * event, *conditions), chance), inner)


@lowers(t.Conditional)
def _conditional(low: Lowering, term: t.Conditional, scope: Scope, i: Poly, j: Poly) -> Poly:
    def body(inner: Scope) -> Poly:
        with low.guarded(ONE):  # it need be defined only where the observations hold
            return low.entry(term.body, inner, i, j)

    if any(name in low.symbols.laws for name in term.free):
        owed, memo = len(low.owed), dict(low.memo)
        with suppress(Stuck):
            seen = seen_in(term.given)
            return _afresh(
                scope,
                lambda inner: Model(low, inner, seen).mean(body(inner)),
                lambda poly: at_values(low, poly, term.given, scope),
            )
        low.owed[owed:], low.memo = [], memo  # no form is kept without its debts
    return _afresh(scope, lambda inner: _in_general(low, body(inner), term.given, scope, inner))


@lowers(t.Density)
def _density(low: Lowering, term: t.Density, scope: Scope, i: Poly, j: Poly) -> Poly:
    everything = term.observed + term.given

    def lower(inner: Scope) -> Poly:
        return Model(low, inner, seen_in(everything)).density(Model(low, inner, seen_in(term.given)))

    return _afresh(scope, lower, lambda poly: at_values(low, poly, everything, scope))


@lowers(t.Draw)
def _draw(low: Lowering, term: t.Draw, scope: Scope, i: Poly, j: Poly) -> Poly:
    name = replace(term.variable, random=True)
    law = t.Distributed(name, term.law, term.parameters)
    symbol = low.symbols.drawn(replace(bare(name, lambda size: low.scalar(size, scope)), span=None), law, alone=True)

    def value(row: Poly, column: Poly) -> Poly:
        return entry(symbol, *places_of(name, row, column))

    with low.guarded(ONE):
        body = low.entry(term.body, replace(scope.holding(term.variable, value), plain=scope.plain, chancy=True), i, j)
    return averaged_over(low, law, body, scope, symbol)

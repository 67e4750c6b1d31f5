"""The rules of inference. Trusted.

Search may call these in any order, with any arguments. A rule checks its side conditions and raises `Stuck` if one
fails. It names the facts and the forms that it was handed, and the conclusion carries what those rest on.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction

from msgspec.structs import replace

from derivations.kernel import _ledger
from derivations.kernel._ledger import Fact as Fact
from derivations.kernel._ledger import Premises
from derivations.kernel.admission import check, exact, have_values, is_index, is_variable, reach
from derivations.kernel.definedness import real
from derivations.kernel.extremes import entries_at
from derivations.kernel.forms.binding import rewrite, substitute
from derivations.kernel.forms.derivatives import derivative
from derivations.kernel.forms.factors import cleared, denominator, scaled
from derivations.kernel.forms.intervals import REALS
from derivations.kernel.forms.means import conditional
from derivations.kernel.forms.poly import ONE, Atom, Monomial, Poly, Rational, Symbol, is_random, limits, total
from derivations.kernel.forms.scalars import exp, index, log, power
from derivations.kernel.forms.signs import Sign, bounds, evident, infinite, inhabited, safe
from derivations.kernel.forms.sums import summation


def suppose(poly: Poly, sign: Sign) -> Fact:
    """An assumption, which `cases` must discharge."""
    return _ledger.derived(poly, sign, _ledger.assumed(poly, sign, pointwise=True, origin="case"), forms=[poly])


def by_intervals(poly: Poly, sign: Sign) -> Fact | None:
    return _ledger.derived(poly, sign, forms=[poly]) if evident(poly, sign) else None


def evidently(poly: Poly, sign: Sign) -> Fact:
    check(evident(poly, sign))
    return _ledger.derived(poly, sign, forms=[poly])


def by_algebra(poly: Poly) -> Fact | None:
    return None if cleared(poly) else _ledger.derived(poly, "=", forms=[poly])


def instance(fact: Fact, values: Mapping[Symbol, Poly]) -> Fact:
    """The fact at given values of all its variables, with their ranges as premises unless these are evident."""
    values = dict(values)
    check(type(fact) is Fact and values.keys() == set(fact.variables))
    premises = [(substitute(poly, values), sign) for poly, sign in fact.premises]
    for variable, value in values.items():
        check(real(value) and (value.integer or not variable.integer) and variable.bounds == REALS and variable.ordered)
        if variable.span:
            lower, upper = (substitute(end, values) for end in variable.span)
            if not (variable.integer and (same := value.symbol) and same.ordered and same.span == (lower, upper)):
                gaps = [gap for gap in (value - lower, upper - value) if not infinite(gap)]
                premises += [(gap, ">=" if variable.integer else ">") for gap in gaps]
    basis = _ledger.changed(fact, variables=(), premises=tuple(each for each in premises if not evident(*each)))
    return _ledger.derived(substitute(fact.poly, values), fact.sign, basis, forms=values.values())


def specialised(fact: Fact, array: Symbol, place: Symbol, value: Poly) -> Fact:
    """A fact about an arbitrary real vector, at the one that has `value` at each `place` where the fact uses it."""
    check(type(array) is Symbol and array.rank == 1 and is_variable(replace(array, rank=0)) and not array.integer)
    check(array.bounds == REALS and not array.span and array not in reach([place, *fact.variables]))
    check(is_index(place) and value.real and not is_random(value) and not fact.premises)
    used = _ledger.arbitrary(fact, [array]), _ledger.everywhere([value], [place])
    return _ledger.derived(substitute(fact.poly, {array: entries_at(([place], value))}), fact.sign, *used)


def detach(fact: Fact, proofs: Sequence[Fact]) -> Fact:
    check(type(fact) is Fact and not fact.variables)
    proofs = [_ledger.shown(proof, *premise) for proof, premise in zip(proofs, fact.premises, strict=True)]
    return _ledger.derived(fact.poly, fact.sign, _ledger.changed(fact, premises=()), *proofs)


def combine(*pairs: tuple[Fact, Rational]) -> Fact:
    """A linear combination, in which inequalities have positive weights. A "!=" may be added only to equations."""
    pairs = tuple([(fact, weight) for fact, weight in pairs])
    signs = [fact.sign for fact, _ in pairs if fact.sign != "="]
    check(all(exact(n) and (fact.sign == "=" or n > 0 or (fact.sign == "!=" and n)) for fact, n in pairs))
    check("!=" not in signs or len(signs) == 1)
    sign: Sign = ">" if ">" in signs else signs[0] if signs else "="
    return _ledger.derived(total([fact.poly * weight for fact, weight in pairs]), sign, *[fact for fact, _ in pairs])


def scale(fact: Fact, factor: Poly) -> Fact:
    check(fact.sign == "=")
    return _ledger.derived(fact.poly * factor, "=", fact, forms=[factor])


def multiply(left: Fact, right: Fact) -> Fact:
    signs = {left.sign, right.sign}
    check("=" in signs or signs != {"!=", ">="})
    sign: Sign = "=" if "=" in signs else "!=" if "!=" in signs else ">=" if ">=" in signs else ">"
    return _ledger.derived(left.poly * right.poly, sign, left, right)


def powered(fact: Fact, exponent: Rational) -> Fact | None:
    """A power of something whose sign is known, if that makes the power defined."""
    check(exact(exponent))
    if (fact.sign in (">=", "=") and exponent <= 0) or (fact.sign == "!=" and exponent.denominator != 1):
        return None
    return _ledger.derived(power(fact.poly, exponent), fact.sign, fact)


def weakened(fact: Fact) -> Fact:
    check(fact.sign != "!=")
    return _ledger.derived(fact.poly, ">=", fact)


def generalised(fact: Fact, variables: Sequence[Symbol]) -> Fact:
    variables = tuple(variables)
    return _ledger.for_all(_ledger.derived(fact.poly, fact.sign, fact, forms=_ledger.ranging(variables)), variables)


def cancel(fact: Fact, poly: Poly, factor: Fact) -> Fact:
    """From a fact about `poly` times a factor that is positive, or for "=" and "!=" just not zero."""
    check(fact.poly == poly * factor.poly and (factor.sign == ">" or (factor.sign == "!=" and ">" not in fact.sign)))
    return _ledger.derived(poly, fact.sign, fact, factor, forms=[poly])


def clearing(poly: Poly, sign: Sign, positive: Iterable[Fact] = ()) -> Monomial:
    """The form's denominator, with any factor squared whose sign matters and is not known."""
    known = [fact.poly for fact in positive if fact.sign == ">"]

    def signless(item: Atom) -> bool:
        value = item.args[0] if item.head == "group" else item.poly
        check(">" not in sign or real(value))
        return ">" in sign and value not in known and not evident(value, ">=")

    return tuple((item, power + (power % 2 if signless(item) else 0)) for item, power in denominator(poly))


def with_denominators(fact: Fact, poly: Poly, sign: Sign, positive: Sequence[Fact] = ()) -> Fact:
    positive = tuple(positive)
    check(fact.shows(scaled(poly, clearing(poly, sign, positive)), sign))
    return _ledger.derived(poly, sign, fact, *positive, forms=[poly])


def without_denominators(fact: Fact) -> Fact:
    return _ledger.derived(scaled(fact.poly, clearing(fact.poly, fact.sign)), fact.sign, fact)


def summed(fact: Fact, variables: Sequence[Symbol]) -> Fact:
    if not (variables := tuple(variables)):
        return _ledger.derived(fact.poly, fact.sign, fact)
    check(fact.sign != "!=" and not fact.premises and not fact.variables and _ledger.summable(variables))
    summand = _ledger.under(_ledger.derived(fact.poly, fact.sign, fact, forms=_ledger.ranging(variables)), variables)
    strict = fact.sign != ">" or all(map(inhabited, variables))
    return _ledger.derived(summation(variables, fact.poly), fact.sign if strict else ">=", summand)


def averaged(fact: Fact, like: Atom | None = None) -> Fact:
    """Its mean, given what the conditional mean that it is `like` is given."""
    check(fact.sign != "!=" and not fact.premises and (like is None or (type(like) is Atom and like.head == "mean")))
    basis = _ledger.derived(fact.poly, fact.sign, _ledger.almost_surely(fact), forms=[like.poly] if like else [])
    return _ledger.derived(conditional(fact.poly, *(like.args[1:] if like else ())), fact.sign, basis)


def differentiated(fact: Fact, variable: Symbol) -> Fact:
    """The derivative of an equation that holds on a whole interval."""
    check(type(fact) is Fact and fact.sign == "=" and variable in fact.variables and variable.real)
    check(not variable.integer and not variable.span and variable.bounds == REALS)
    check(all(variable not in end.free for end in limits(fact.variables)))
    limiting = [(poly, sign) for poly, sign in fact.premises if variable in poly.free]
    check(all(sign != "=" and (line := poly.linear_in(variable)) and line[0].number for poly, sign in limiting))
    check(safe(fact.poly, variable, smooth=True))
    interior: Premises = tuple((poly, ">") for poly, sign in limiting if sign == ">=" and len(limiting) > 1)
    inside = _ledger.changed(fact, premises=(*fact.premises, *interior))  # a closed interval may be one point
    return _ledger.derived(derivative(fact.poly, variable), "=", inside)


def rewritten(
    poly: Poly,
    enters: Callable[[Atom], bool],
    for_atom: Callable[[Atom], Fact | None],
    for_argument: Callable[[Poly], Fact | None] | None = None,
) -> Fact:
    """poly - new = 0, where `new` has had an equation's side subtracted from atoms and arguments at any depth.

    An equation used under a binder must hold for every value of its variable, and under a mean for every outcome.
    """
    used: list[tuple[Poly, Fact]] = []
    bound: list[Symbol] = []

    def minus(part: Poly, find: Callable[[], Fact | None]) -> Poly:
        if (part.atom and part.atom.head in ("array", "slot", "infinity")) or (fact := find()) is None:
            return part
        check(type(fact) is Fact and fact.sign == "=" and not fact.premises and not fact.variables)
        used.append((part, fact))
        return part - fact.poly

    new = rewrite(
        poly,
        lambda item: minus(item.poly, lambda: for_atom(item)),
        lambda item: enters(item) and not (item.head == "mean" and item.data != "all"),
        for_argument and (lambda part: part if infinite(part) else minus(part, lambda: for_argument(part))),
        bound,
    )
    if new == poly:
        return combine()
    facts = [_under_binders(fact, part, bound) for part, fact in used]
    facts = [*map(_ledger.almost_surely, facts)] if any(item.head == "mean" for item in poly.walk()) else facts
    return _ledger.derived(poly - new, "=", *facts, forms=[poly, _diverging(new)])


def _under_binders(fact: Fact, part: Poly, bound: Sequence[Symbol]) -> Fact:
    """A part that is free of a binder's variable may stand outside the binder too, where that may have no value."""
    around = reach(part.free)
    beside = [variable for variable in bound if variable in fact.symbols and variable not in around]
    check(reach(fact.poly.free).isdisjoint(beside) and have_values(beside))
    return _ledger.arbitrary(_ledger.under(fact, [variable for variable in bound if variable in around]), bound)


def _diverging(poly: Poly) -> Poly:
    """The integrals and series in a form. They are split term by term, and a term of a convergent one may diverge."""
    improper = ("integral", "series", "product", "limit")
    return total({item.poly for item in poly.atoms if any(each.head in improper for each in item.poly.walk())})


def substituted(poly: Poly, variable: Symbol, fact: Fact) -> Fact:
    """poly - new = 0, where the fact `variable - value = 0` has been put in everywhere, limits included."""
    check(type(variable) is Symbol and fact.sign == "=" and not fact.variables and not variable.random)
    value = variable.poly - fact.poly
    check((value.integer or not variable.integer) and not is_random(value) and real(value))
    change = poly - substitute(poly, {variable: value})
    return _ledger.derived(change, "=", fact, forms=[poly, variable.poly] if change else [])


def absurd(fact: Fact, poly: Poly, sign: Sign) -> Fact:
    """Anything, from a fact that is evidently false."""
    opposite: dict[Sign, Sign] = {"=": "!=", "!=": "=", ">": ">=", ">=": ">"}
    check(evident(-fact.poly, opposite[fact.sign]) and not fact.variables)
    return _ledger.derived(poly, sign, fact, forms=[poly])


def cases(poly: Poly, sign: Sign, first: tuple[Fact, Fact], second: tuple[Fact, Fact]) -> Fact:
    """The goal, from its proofs under two assumptions of which one must hold."""
    (a, left), (b, right) = first, second
    exhaustive = (a.sign, b.sign) == ("=", "!=") and a.poly == b.poly
    check(exhaustive or ((a.sign, b.sign) == (">=", ">") and a.poly == -b.poly and real(a.poly)))

    def discharged(assumption: Fact, proof: Fact) -> Fact:
        check(type(assumption) is Fact and len(assumption.sources) == 1)
        [source] = assumption.sources
        check((source.origin, source.poly, source.sign) == ("case", assumption.poly, assumption.sign))
        proof = _ledger.shown(proof, poly, sign)
        needs = frozenset([need.given(source.poly, source.sign) for need in proof.needs])
        return _ledger.changed(proof, sources=proof.sources - {source}, needs=needs)

    return _ledger.derived(left.poly, sign, discharged(a, left), discharged(b, right), forms=[a.poly])


def sharpened(fact: Fact, nonzero: Fact | None = None) -> Fact:
    """p > 0 from p ≥ 0 and p ≠ 0; and for an integer, p - 1 ≥ 0 from p > 0."""
    if nonzero is not None:
        check(fact.sign == ">=" and nonzero.sign == "!=" and nonzero.poly in (fact.poly, -fact.poly))
        return _ledger.derived(fact.poly, ">", fact, nonzero)
    check(fact.sign == ">" and fact.poly.integer)
    return _ledger.derived(fact.poly - 1, ">=", fact)


def squeezed(above: Fact, below: Fact) -> Fact:
    check(">" in above.sign + below.sign and {above.sign, below.sign} <= {">=", "=", ">"} and above.poly == -below.poly)
    return _ledger.derived(above.poly, "=", above, below)


def nonzero(fact: Fact) -> Fact:
    check(fact.sign == ">")
    return _ledger.derived(fact.poly, "!=", fact)


def vanishing(fact: Fact, poly: Poly, variables: Sequence[Symbol]) -> Fact:
    """p = 0, from the sum of its squares over the variables being at most 0."""
    variables = tuple(variables)
    check(_ledger.summable(variables) and real(poly) and fact.shows(-summation(variables, poly * poly), ">="))
    return _ledger.derived(poly, "=", fact, _ledger.everywhere([poly], variables), forms=_ledger.ranging(variables))


def logarithms(fact: Fact, left: Fact, right: Fact) -> Fact:
    """log P against log Q, from the same of P against Q, both being positive."""
    check(left.sign == right.sign == ">" and fact.poly == left.poly - right.poly)
    return _ledger.derived(log(left.poly) - log(right.poly), fact.sign, fact, left, right)


def exponentials(fact: Fact) -> Fact:
    check(fact.poly.real)
    return _ledger.derived(exp(fact.poly) - ONE, fact.sign, fact)


def roots(fact: Fact, left: Fact, right: Poly, nonnegative: Fact | None = None) -> Fact:
    """P against Q, from the same of P² against Q², where P ≥ 0; an equation needs Q ≥ 0 too."""
    check(left.sign in (">=", ">") and real(right) and fact.poly == left.poly**2 - right**2)
    check(fact.sign != "=" or (nonnegative is not None and nonnegative.shows(right, ">=")))
    used = [fact, left] if nonnegative is None else [fact, left, nonnegative]
    return _ledger.derived(left.poly - right, fact.sign, *used, forms=[right])


def taylor(function: Poly, variable: Symbol, value: Poly, anchor: Poly, order: int, sign: Fact) -> Fact:
    """f(value) is at least its Taylor polynomial at the anchor, where the remainder is not negative.

    The `sign` is that of the next derivative, for every value of the variable within its bounds.
    """
    check(type(order) is int and order > 0 and is_variable(variable) and variable.real)
    check(not variable.span and not variable.integer and not variable.bounds.punctured)
    check(all(each.real and variable.bounds.holds(bounds(each)) for each in (value, anchor)))
    check(safe(function, variable, smooth=True) and not sign.variables and real(function))
    check(all(variable not in item.free for item in function.walk() if item.head == "mean"))
    result, slope = substitute(function, {variable: value}), function
    for degree in range(order):
        result -= (
            substitute(slope, {variable: anchor}) * (value - anchor) ** degree * Fraction(1, math.factorial(degree))
        )
        slope = derivative(slope, variable)
    forwards = order % 2 == 0 or evident(value - anchor, ">=")
    check(forwards or evident(anchor - value, ">="))
    remainder = _ledger.shown(sign, slope if forwards else -slope, ">=")
    everywhere = _ledger.arbitrary(_ledger.derived(function, "=", remainder, forms=[function]), [variable])
    return _ledger.derived(result, ">=", everywhere, forms=[value, anchor])


def induction(
    poly: Poly,
    sign: Sign,
    variable: Symbol,
    entries: Sequence[Symbol],
    prove: Callable[[Poly, Fact | None], Fact | None],
) -> Fact | None:
    """The goal, for all `entries` at once, by induction on an integer from its least value up to its own."""
    entries = tuple(entries)
    forms = _ledger.ranging([variable, *entries])
    least = bounds(variable.poly).low
    check(variable.integer and isinstance(least, int) and variable not in reach(poly.free.union(entries) - {variable}))
    assert isinstance(least, int)
    check(reach([variable]).isdisjoint(entries))
    stage, anywhere = index(variable.poly - 1, ONE * least), index(variable.poly, ONE * least)
    check(safe(generic := substitute(poly, {variable: anywhere.poly}), anywhere))
    first, now, following = (substitute(poly, {variable: value}) for value in (ONE * least, stage.poly, stage.poly + 1))
    given = _ledger.assumed(now, sign, entries, pointwise=True, origin="induction")
    if not (base := prove(first, None)) or not (step := prove(following, given)):
        return None
    base = _ledger.arbitrary(_ledger.shown(base, first, sign), entries)
    step = _ledger.changed(_ledger.shown(step, following, sign), sources=step.sources - given.sources)
    defined = _ledger.everywhere([poly, generic], [anywhere, *entries])
    return _ledger.derived(poly, sign, base, _ledger.arbitrary(step, [stage, *entries]), defined, forms=forms)

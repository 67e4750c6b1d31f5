"""Facts, and the only rules that make them. Trusted.

Search may call these in any order. A rule checks its side conditions and raises `Stuck` if one fails. The one thing
that it does not check is the invariant of `poly`: search builds its forms from the factors of goals and facts alone.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction

from msgspec import Struct
from msgspec.structs import replace

from derivations.kernel.forms.binding import rewrite, substitute
from derivations.kernel.forms.derivatives import derivative
from derivations.kernel.forms.factors import cleared, denominator, scaled
from derivations.kernel.forms.intervals import REALS
from derivations.kernel.forms.means import mean
from derivations.kernel.forms.poly import ONE, Atom, Monomial, Poly, Rational, Stuck, Symbol, is_random, limits, total
from derivations.kernel.forms.scalars import conjugate, exp, index, log, power
from derivations.kernel.forms.signs import Sign, bounds, evident, infinite, inhabited, safe
from derivations.kernel.forms.sums import summation
from derivations.terms import Hypothesis


class Source(Struct, frozen=True, eq=False):
    """Something supposed. A `pointwise` one holds of the outcome at hand, rather than of almost every outcome."""

    free: frozenset[Symbol]
    hypothesis: Hypothesis | None = None
    pointwise: bool = False
    supposed: tuple[Poly, Sign] | None = None


class Fact(Struct, frozen=True, eq=False):
    """`poly sign 0`, for all values of `variables` that meet the `premises`, given the `sources`."""

    poly: Poly
    sign: Sign
    sources: frozenset[Source] = frozenset()
    variables: tuple[Symbol, ...] = ()
    premises: tuple[tuple[Poly, Sign], ...] = ()

    def shows(self, poly: Poly, sign: Sign) -> bool:
        implied = sign == self.sign or (self.sign, sign) in (("=", ">="), (">", ">="), (">", "!="))
        return implied and not self.premises and self.poly == poly and all(map(inhabited, self.variables))


def check(condition: object) -> None:
    if not condition:
        raise Stuck("a side condition of a rule fails")


def _from(poly: Poly, sign: Sign, *facts: Fact) -> Fact:
    variables = tuple({variable: None for fact in facts for variable in fact.variables})
    premises = tuple(premise for fact in facts for premise in fact.premises)
    return Fact(poly, sign, frozenset().union(*[fact.sources for fact in facts]), variables, premises)


def _arbitrary(fact: Fact, variables: Iterable[Symbol]) -> None:
    """Check that nothing was supposed of the variables."""
    check(all(source.free.isdisjoint(variables) for source in fact.sources))
    others = fact.poly.free.difference(variables)
    check(all(end.free.isdisjoint(variables) for end in limits(others)))


def real(poly: Poly) -> bool:
    return poly.real or not cleared(conjugate(poly) - poly)


def suppose(poly: Poly, sign: Sign) -> Fact:
    """An assumption, which `cases` or `induction` must discharge."""
    return Fact(poly, sign, frozenset([Source(poly.free, None, is_random(poly), (poly, sign))]))


def by_intervals(poly: Poly, sign: Sign) -> Fact | None:
    return Fact(poly, sign) if evident(poly, sign) else None


def evidently(poly: Poly, sign: Sign) -> Fact:
    check(evident(poly, sign))
    return Fact(poly, sign)


def by_algebra(poly: Poly) -> Fact | None:
    return None if cleared(poly) else Fact(poly, "=")


def instance(fact: Fact, values: Mapping[Symbol, Poly]) -> Fact:
    """The fact at given values of all its variables, with their ranges as premises unless these are evident."""
    check(values.keys() == set(fact.variables))
    premises = [(substitute(poly, values), sign) for poly, sign in fact.premises]
    for variable, value in values.items():
        check(real(value) and (value.integer or not variable.integer) and variable.bounds == REALS)
        if variable.span:
            lower, upper = (substitute(end, values) for end in variable.span)
            if not value.symbol or value.symbol.span != (lower, upper):
                premises += [(gap, ">=") for gap in (value - lower, upper - value) if not infinite(gap)]
    open_premises = tuple(premise for premise in premises if not evident(*premise))
    return Fact(substitute(fact.poly, values), fact.sign, fact.sources, (), open_premises)


def specialised(fact: Fact, array: Symbol, entries: Callable[[Poly], Poly]) -> Fact:
    """A fact about an arbitrary real vector, at a given one."""
    _arbitrary(fact, [array])
    sample = entries(Symbol("k", integer=True).poly)
    check(array.bounds == REALS and array.rank == 1 and not array.integer and not array.arity and not fact.premises)
    check(sample.real and not is_random(sample))
    return _from(substitute(fact.poly, {array: entries}), fact.sign, fact)


def detach(fact: Fact, proofs: Sequence[Fact]) -> Fact:
    check(not fact.variables and all(proof.shows(*each) for proof, each in zip(proofs, fact.premises, strict=True)))
    return replace(_from(fact.poly, fact.sign, fact, *proofs), premises=())


def combine(*pairs: tuple[Fact, Rational]) -> Fact:
    """A linear combination, in which inequalities have positive weights. A "!=" may be added only to equations."""
    signs = [fact.sign for fact, _ in pairs if fact.sign != "="]
    check(all(fact.sign == "=" or weight > 0 or (fact.sign == "!=" and weight) for fact, weight in pairs))
    check("!=" not in signs or len(signs) == 1)
    sign: Sign = ">" if ">" in signs else signs[0] if signs else "="
    return _from(total([fact.poly * weight for fact, weight in pairs]), sign, *[fact for fact, _ in pairs])


def scale(fact: Fact, factor: Poly) -> Fact:
    check(fact.sign == "=")
    return _from(fact.poly * factor, "=", fact)


def multiply(left: Fact, right: Fact) -> Fact:
    signs = {left.sign, right.sign}
    check("=" in signs or signs != {"!=", ">="})
    sign: Sign = "=" if "=" in signs else "!=" if "!=" in signs else ">=" if ">=" in signs else ">"
    return _from(left.poly * right.poly, sign, left, right)


def powered(fact: Fact, exponent: Rational) -> Fact | None:
    """A power of something whose sign is known, if that makes the power defined."""
    if (fact.sign in (">=", "=") and exponent <= 0) or (fact.sign == "!=" and exponent.denominator != 1):
        return None
    return _from(power(fact.poly, exponent), fact.sign, fact)


def weakened(fact: Fact) -> Fact:
    check(fact.sign != "!=")
    return _from(fact.poly, ">=", fact)


def generalised(fact: Fact, variables: Sequence[Symbol]) -> Fact:
    _arbitrary(fact, variables)
    return replace(fact, variables=(*fact.variables, *variables))


def cancel(fact: Fact, poly: Poly, factor: Fact) -> Fact:
    """From a fact about `poly` times a factor that is positive, or for "=" and "!=" just not zero."""
    check(fact.poly == poly * factor.poly and (factor.sign == ">" or (factor.sign == "!=" and ">" not in fact.sign)))
    return _from(poly, fact.sign, fact, factor)


def clearing(poly: Poly, sign: Sign, positive: Iterable[Fact] = ()) -> Monomial:
    """The form's denominator, with any factor squared whose sign matters and is not known."""
    known = [fact.poly for fact in positive if fact.sign == ">"]

    def signless(item: Atom) -> bool:
        value = item.args[0] if item.head == "group" else item.poly
        check(">" not in sign or real(value))
        return ">" in sign and value not in known and not evident(value, ">=")

    return tuple((item, power + (power % 2 if signless(item) else 0)) for item, power in denominator(poly))


def with_denominators(fact: Fact, poly: Poly, sign: Sign, positive: Sequence[Fact] = ()) -> Fact:
    check(fact.shows(scaled(poly, clearing(poly, sign, positive)), sign))
    return _from(poly, sign, fact, *positive)


def without_denominators(fact: Fact) -> Fact:
    return _from(scaled(fact.poly, clearing(fact.poly, fact.sign)), fact.sign, fact)


def summed(fact: Fact, variables: Sequence[Symbol]) -> Fact:
    if not variables:
        return fact
    _arbitrary(fact, variables)
    check(fact.sign != "!=" and not fact.premises and not fact.variables)
    check(all(variable.integer and variable.span and not any(map(infinite, variable.span)) for variable in variables))
    strict = fact.sign != ">" or all(map(inhabited, variables))
    return _from(summation(variables, fact.poly), fact.sign if strict else ">=", fact)


def averaged(fact: Fact) -> Fact:
    check(fact.sign != "!=" and not fact.premises and not any(source.pointwise for source in fact.sources))
    return _from(mean("all", fact.poly), fact.sign, fact)


def differentiated(fact: Fact, variable: Symbol) -> Fact:
    check(fact.sign == "=" and variable in fact.variables and not variable.integer and not variable.span)
    limiting = [(poly, sign) for poly, sign in fact.premises if variable in poly.free]
    check(all(sign != "=" and (line := poly.linear_in(variable)) and line[0].number for poly, sign in limiting))
    check(safe(fact.poly, variable, smooth=True))
    result = _from(derivative(fact.poly, variable), "=", fact)
    interior = tuple((poly, ">") for poly, sign in limiting if sign == ">=" and len(limiting) > 1)  # it may be a point
    return replace(result, premises=(*result.premises, *interior))


def rewritten(
    poly: Poly,
    enters: Callable[[Atom], bool],
    for_atom: Callable[[Atom], Fact | None],
    for_argument: Callable[[Poly], Fact | None] | None = None,
) -> Fact:
    """poly - new = 0, where `new` has had an equation's side subtracted from atoms and arguments at any depth."""
    used: list[Fact] = []

    def minus(part: Poly, fact: Fact | None) -> Poly:
        if fact is None:
            return part
        check(fact.sign == "=" and not fact.premises and not fact.variables)
        used.append(fact)
        return part - fact.poly

    def allowed(item: Atom) -> bool:
        return enters(item) and not (item.head == "mean" and item.data != "all")

    def argument(part: Poly) -> Poly:
        whole_array = part.atom is not None and part.atom.head in ("array", "slot")
        return part if whole_array or for_argument is None else minus(part, for_argument(part))

    new = rewrite(poly, lambda item: minus(item.poly, for_atom(item)), allowed, argument)
    result = _from(poly - new, "=", *used)
    check(not any(source.pointwise for source in result.sources) or all(item.head != "mean" for item in poly.walk()))
    return result


def substituted(poly: Poly, variable: Symbol, fact: Fact) -> Fact:
    """poly - new = 0, where the fact `variable - value = 0` has been put in everywhere, limits included."""
    value = variable.poly - fact.poly
    check(fact.sign == "=" and not fact.variables and not variable.random and (value.integer or not variable.integer))
    check(not is_random(value) and real(value))
    return _from(poly - substitute(poly, {variable: value}), "=", fact)


def absurd(fact: Fact, poly: Poly, sign: Sign) -> Fact:
    """Anything, from a fact that is evidently false."""
    opposite: dict[Sign, Sign] = {"=": "!=", "!=": "=", ">": ">=", ">=": ">"}
    check(evident(-fact.poly, opposite[fact.sign]) and not fact.variables)
    return _from(poly, sign, fact)


def cases(poly: Poly, sign: Sign, first: tuple[Fact, Fact], second: tuple[Fact, Fact]) -> Fact:
    """The goal, from its proofs under two assumptions of which one must hold."""
    (a, left), (b, right) = first, second
    check(left.shows(poly, sign) and right.shows(poly, sign))
    check(all([source.supposed for source in each.sources] == [(each.poly, each.sign)] for each in (a, b)))
    exhaustive = (a.sign, b.sign) == ("=", "!=") and a.poly == b.poly
    check(exhaustive or ((a.sign, b.sign) == (">=", ">") and a.poly == -b.poly and real(a.poly)))
    return Fact(poly, sign, (left.sources - a.sources) | (right.sources - b.sources))


def sharpened(fact: Fact, nonzero: Fact | None = None) -> Fact:
    """p > 0 from p ≥ 0 and p ≠ 0; and for an integer, p - 1 ≥ 0 from p > 0."""
    if nonzero is not None:
        check(fact.sign == ">=" and nonzero.sign == "!=" and nonzero.poly in (fact.poly, -fact.poly))
        return _from(fact.poly, ">", fact, nonzero)
    check(fact.sign == ">" and fact.poly.integer)
    return _from(fact.poly - 1, ">=", fact)


def squeezed(above: Fact, below: Fact) -> Fact:
    check(">" in above.sign + below.sign and {above.sign, below.sign} <= {">=", "=", ">"} and above.poly == -below.poly)
    return _from(above.poly, "=", above, below)


def nonzero(fact: Fact) -> Fact:
    check(fact.sign == ">")
    return _from(fact.poly, "!=", fact)


def vanishing(fact: Fact, poly: Poly, variables: Sequence[Symbol]) -> Fact:
    """p = 0, from the sum of its squares over the variables being at most 0."""
    check(real(poly) and fact.shows(-summation(variables, poly * poly), ">="))
    check(all(variable.integer and variable.span and not any(map(infinite, variable.span)) for variable in variables))
    return _from(poly, "=", fact)


def logarithms(fact: Fact, left: Fact, right: Fact) -> Fact:
    """log P against log Q, from the same of P against Q, both being positive."""
    check(left.sign == right.sign == ">" and fact.poly == left.poly - right.poly)
    return _from(log(left.poly) - log(right.poly), fact.sign, fact, left, right)


def exponentials(fact: Fact) -> Fact:
    check(fact.poly.real)
    return _from(exp(fact.poly) - ONE, fact.sign, fact)


def roots(fact: Fact, left: Fact, right: Poly, nonnegative: Fact | None = None) -> Fact:
    """P against Q, from the same of P² against Q², where P ≥ 0; an equation needs Q ≥ 0 too."""
    check(left.sign in (">=", ">") and real(right) and fact.poly == left.poly**2 - right**2)
    check(fact.sign != "=" or (nonnegative is not None and nonnegative.shows(right, ">=")))
    return _from(left.poly - right, fact.sign, fact, left, *([nonnegative] if nonnegative else []))


def taylor(function: Poly, variable: Symbol, value: Poly, anchor: Poly, order: int, sign: Fact) -> Fact:
    """f(value) is at least its Taylor polynomial at the anchor, where the remainder is not negative.

    The `sign` is that of the next derivative, for every value of the variable within its bounds.
    """
    _arbitrary(sign, [variable])
    check(order > 0 and not variable.span and not variable.integer and not variable.bounds.punctured)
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
    check(sign.shows(slope, ">=") if forwards else evident(anchor - value, ">=") and sign.shows(-slope, ">="))
    return _from(result, ">=", sign)


def induction(
    poly: Poly,
    sign: Sign,
    variable: Symbol,
    entries: Sequence[Symbol],
    prove: Callable[[Poly, Fact | None], Fact | None],
) -> Fact | None:
    """The goal, for all `entries` at once, by induction on an integer from its least value up to its own."""
    least = bounds(variable.poly).low
    check(variable.integer and isinstance(least, int) and not variable.random and not variable.rank)
    assert isinstance(least, int)
    check(all(variable not in end.free for end in limits(poly.free - {variable})) and variable not in entries)
    stage, anywhere = index(variable.poly - 1, ONE * least), index(variable.poly, ONE * least)
    check(safe(substitute(poly, {variable: anywhere.poly}), anywhere))
    first, now, following = (substitute(poly, {variable: value}) for value in (ONE * least, stage.poly, stage.poly + 1))
    given = Fact(now, sign, frozenset([Source(now.free.difference(entries), None, is_random(now))]), tuple(entries))
    if not (base := prove(first, None)) or not (step := prove(following, given)):
        return None
    check(base.shows(first, sign) and step.shows(following, sign))
    result = Fact(poly, sign, base.sources | (step.sources - given.sources))
    _arbitrary(result, [stage, *entries])
    return result

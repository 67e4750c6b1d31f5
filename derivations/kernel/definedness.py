"""When a form is defined, as relations that can be proved. Trusted.

The same relations serve twice. They are owed for each form that search brought into a proof, and they are known of the
forms of the claim and its hypotheses, since a claim is only about the values at which it is defined.
"""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from derivations.kernel.admission import Factor, doubtful
from derivations.kernel.forms.binding import opened, substitute
from derivations.kernel.forms.factors import cleared
from derivations.kernel.forms.matrices import determinant, shape
from derivations.kernel.forms.poly import Atom, Poly, Symbol, atom, limits
from derivations.kernel.forms.scalars import conjugate
from derivations.kernel.forms.signs import Sign, closure, counts, evident, infinite, risks
from derivations.kernel.forms.workspace import memoised

Relations: TypeAlias = tuple[tuple[Poly, Sign], ...]


class Condition(NamedTuple):
    """`poly sign 0`, for all values of the `variables` of the binders around it, and `always` if under a mean."""

    poly: Poly
    sign: Sign
    cause: str  # a head; "power" for a power; or "range", which holds of terms and need not of their forms
    variables: tuple[Symbol, ...] = ()
    always: bool = False
    instead: tuple[Relations, ...] = ()  # any of these is enough too

    @property
    def ways(self) -> tuple[Relations, ...]:
        return (((self.poly, self.sign),), *self.instead)


def real(poly: Poly) -> bool:
    return poly.real or not cleared(conjugate(poly) - poly)


@memoised
def conditions(factor: Factor) -> tuple[Condition, ...]:
    """What makes the factor defined, inner parts first, less what is evident."""
    item, power = factor
    if item.head in ("integral", "limit", "optimum") or any(map(infinite, limits(item.bound))) or _partial_mean(item):
        found = [] if _proper(item) else [_opaque(item, item.poly)]
    else:
        found = [*_of_arguments(item), *_of_head(item)]
    base = item.args[0] if item.head == "group" else item.poly
    if item.head == "abs" and power < 0:
        found.append(Condition(item.args[0], "!=", "power"))
    elif item.head != "exp" and power.denominator != 1:
        found.append(Condition(base, ">" if power < 0 else ">=", "power"))
    elif item.head != "exp" and power < 0:
        found.append(Condition(base, "!=", "power"))
    return tuple(each for each in found if not any(all(evident(*part) for part in way) for way in each.ways))


def of_form(poly: Poly) -> Iterator[Condition]:
    whole = poly.atom
    if whole and whole.head in ("array", "slot"):
        return _of_arguments(whole)
    return (each for factor in dict.fromkeys(doubtful(poly)) for each in conditions(factor))


def _of_arguments(item: Atom) -> Iterator[Condition]:
    variables, args = opened(item) if item.bound else ((), item.args)
    for end in limits(variables):
        yield from of_form(end)
    for each in (each for arg in args for each in of_form(arg)):
        yield each._replace(variables=(*variables, *each.variables), always=each.always or item.head == "mean")


def _of_head(item: Atom) -> Iterator[Condition]:
    match item.head, item.data:
        case "log", _:
            yield Condition(item.args[0], "!=", "log")
        case "pow", _ if not real(item.args[1]):
            yield _opaque(item, item.poly)
        case "pow", _:
            base, exponent = item.args
            whole: tuple[Relations, ...] = (((exponent, ">="),), ((base, "!="),))
            others: tuple[Relations, ...] = (((base, ">"),), ((base, ">="), (exponent, ">=")))
            yield _opaque(item, item.poly)._replace(instead=whole if exponent.integer else others)
        case "step" | "function" | "extreme", _ if not all(map(real, item.args)):
            yield _opaque(item, item.poly)
        case "extreme", _:
            lower, upper = limits(item.bound)
            yield Condition(upper - lower, ">=", "range")
        case "det", _:
            yield Condition(shape(item.args[0])[0], ">", "range")
        case "matrix", (function, *_):
            value, scalar, *places = item.args
            for place in places:
                gaps = (place - 1, shape(value)[0] - place)
                yield from (Condition(gap, ">=", "range") for gap in gaps)
                yield from [] if place.integer else [_opaque(item, place)._replace(cause="range")]
            if function == "inverse":
                yield Condition(determinant(value), "!=", "matrix")
            elif function == "power" and not counts(scalar):
                yield _opaque(item, value, scalar)._replace(instead=(((has_powers(value), "!="),),))


def has_powers(value: Poly) -> Poly:
    """Not zero if every real power of the array is defined."""
    return atom("defined", value, data="matrix")


def _opaque(item: Atom, *parts: Poly) -> Condition:
    """That these parts have a value. No rule takes the head "defined", so this follows only from itself."""
    return Condition(atom("defined", *parts, data=item.head), "!=", item.head)


def _partial_mean(item: Atom) -> bool:
    """What holds of almost every outcome need not hold when some names stay, and the reverse."""
    return item.head == "mean" and item.data != "all"


def _proper(item: Atom) -> bool:
    """Whether the atom's body is evidently defined throughout a finite range, ends included."""
    if item.head in ("limit", "optimum") or any(map(infinite, limits(item.bound))):
        return False
    body = item.args[0]
    for variable in item.bound:
        lower, upper = limits([variable])
        if variable.ordered and not evident(upper - lower, ">="):
            return False
        body = substitute(body, {variable: closure(variable).poly})
    bounded = all(evident(*risk) for risk in risks(body))  # it keeps away from the poles of Γ, too
    return bounded and not any(True for part in (body, *limits(item.bound)) for _ in of_form(part))

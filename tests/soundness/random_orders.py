"""The kernel's expansions of random terms against the oracle. Each trial is a function of its seed."""

from fractions import Fraction
from random import Random

from flint import acb
from soundness.oracle import forms, meaning
from soundness.oracle.numbers import Unknown, number, precision
from soundness.random_terms import FAULT

from derivations import terms as t
from derivations.kernel.analysis.elementary import Functions
from derivations.kernel.analysis.expanding import Expander
from derivations.kernel.analysis.expansions import approaches
from derivations.kernel.forms.poly import INFINITY, ZERO, Stuck
from derivations.kernel.forms.workspace import Exhausted, Workspace
from derivations.kernel.lemmas import LEMMAS
from derivations.kernel.lowering.state import Lowering
from derivations.terms.build import apply

FUNCTIONS = ("exp", "log", "sqrt", "sin", "cos", "tanh", "arctan", "arcsin", "erf", "abs", "gamma", "digamma", "floor")
NUMBERS = (1, 1, 2, 3, -1, Fraction(1, 2))
SIZES = {False: (2**8, 2**16, 2**24), True: (60, 120, 240)}  # the second are for sums


def _term(random, x, depth):
    if not depth:
        return random.choice([x, x, x, 1 / x, t.term(random.choice(NUMBERS))])
    first, second = (_term(random, x, random.randrange(depth)) for _ in range(2))
    power = t.term(random.choice([-2, -1, 2, Fraction(1, 2), Fraction(-3, 2)]))
    function = apply(random.choice(FUNCTIONS), first + random.choice([0, 1]))
    return random.choice(
        [first + second, first - second, first * second, first / second, first**power, *[function] * 4]
    )


def _size(world, scale, large):
    def of(powers):
        bases = large, large.log(), large.log().log()
        return acb(1) * bases[0] ** number(powers[0]) * bases[1] ** number(powers[1]) * bases[2] ** number(powers[2])

    exponent = sum((forms.value(world, value, {}, {}) * of(powers) for powers, value in scale.exponent), acb(0))
    return of(scale.powers) * exponent.exp()


def _ratio(world, term, name, found, large, place):
    """What the terms leave, over the errors."""
    rest = meaning.value(world, term, {name: meaning.boxed(place)})[0, 0]
    for scale, value in found.terms.items():
        rest -= forms.value(world, value, {}, {}) * _size(world, scale, large)
    ratio = abs(rest) / sum((abs(_size(world, scale, large)) for scale in found.errors), abs(acb(10) ** -150))
    if not ratio.rad() < 1e-9 * (1 + ratio.mid()):
        raise Unknown
    return float(ratio)


def expansion(seed):
    """A term is its expansion, up to the errors that the expansion states."""
    random = Random(seed)
    summed, way = random.random() < 0.25, random.choice([0, 1, -1])
    name, k = t.Name("x", field="integer" if summed else "real"), t.Name("k", field="integer")
    term, way = _term(random, (k if summed else name).use, 3), 0 if summed else way
    if summed:  # a difference, so that no unknown constant is left
        term = t.Reduce("sum", k, t.term(2), name.use, term)
        term = term - term.having(upper=name.use - 7) if random.random() < 0.7 else term
    with Workspace(20_000), precision():
        low, functions = Lowering((), {}, frozenset(LEMMAS), False), Functions(random.choice([2, 3, 5]), [])
        [(variable, place)] = approaches(ZERO if way else INFINITY, "-" if way < 0 else "+", summed)
        try:
            poly = low.scalar(term, low.top.ranging(name, place))
            found = Expander(variable, -1 if way else 1, functions, low.use).of(poly)
            if functions.owed or low.owed or any(value.free for value in found.terms.values()):
                raise Stuck("it is not unconditional")
            world, sizes = meaning.new_world((), random), [*map(acb, SIZES[summed])]
            ratios = [_ratio(world, term, name, found, n, way / n if way else n) for n in sizes]
        except (Stuck, Exhausted, RecursionError):
            return [("not expanded", "")]
        except Unknown:
            return [("no value", "")]
    first, second, last = ratios
    factor = 1.7 if summed else 1.4
    grows = last > factor * second > factor**2 * first and last > 8 if found.errors else last > 1e50
    return [(FAULT, f"{term} at {way or '∞'} leaves {ratios}") if grows else ("agreed", "")]

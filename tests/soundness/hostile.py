"""A solver that calls the kernel's rules at random, with arguments chosen to break them.

Each rule has a plan, which gives arguments that come close to a proper use. One of them is then often swapped for any
other of its kind.
"""

import copy
import inspect
from contextlib import suppress
from fractions import Fraction
from types import SimpleNamespace

from msgspec.structs import replace

from derivations import search
from derivations.kernel import axioms, facts
from derivations.kernel.axioms import Definite
from derivations.kernel.facts import Fact
from derivations.kernel.forms import matrices
from derivations.kernel.forms.binding import entry, substitute
from derivations.kernel.forms.derivatives import derivative
from derivations.kernel.forms.factors import group, scaled
from derivations.kernel.forms.intervals import NONNEGATIVE, NONZERO, POSITIVE, Interval
from derivations.kernel.forms.means import conditional, mean
from derivations.kernel.forms.poly import IMAGINARY, INFINITY, ONE, PI, ZERO, Atom, Poly, Stuck, Symbol, atom, constant
from derivations.kernel.forms.scalars import (
    FUNCTIONS,
    HALF,
    absolute,
    delta,
    exp,
    general_power,
    index,
    log,
    power,
    step,
)
from derivations.kernel.forms.sums import continuum, integral, maximum, repeated_product, summation

SIGNS = ("=", ">=", ">", "!=")
NUMBERS = (1, 1, 2, -1, -1, -2, 0, 3, HALF, -HALF)
REFUSALS = (Stuck, TypeError, AttributeError, ValueError, LookupError, AssertionError, ZeroDivisionError)


def rules(*homes):
    """The public functions that give facts."""
    found = {}
    for home in homes:
        for name, function in inspect.getmembers(home, inspect.isfunction):
            own = inspect.getmodule(function) is inspect.getmodule(home)
            gives_facts = own and "Fact" in str(function.__annotations__["return"])
            if gives_facts and not name.startswith("_"):
                found[name] = function
    return found


RULES = rules(facts, axioms)


class Adversary:
    """`sign_of` peeks at the world, so that most of what is supposed is true there."""

    def __init__(self, random, goal, given, symbols, sign_of):
        self.random, self.pick, self.given, self.sign_of = random, random.choice, given, sign_of
        self.facts, self.made = list(given.facts), []
        self.declared, n = symbols, symbols["n"].poly
        k = index(n)
        self.indices = [k, k, index(n), index(n - 1), index(n - 1), index(k.poly), index(k.poly - 1), index(n, ZERO)]
        odd = [
            replace(index(n), bounds=Interval(2, 9)),
            index(INFINITY),
            continuum(ZERO, ONE),
            continuum(ZERO, symbols["a"].poly),
            Symbol("m", integer=True),
            *(Symbol("s", bounds=each) for each in (POSITIVE, NONNEGATIVE, NONZERO, Interval(0, 0), Interval(1, 0))),
        ]
        self.real, self.one = Symbol("t"), facts.evidently(ONE, ">")
        self.variables = [self.real, *random.sample(self.indices, 2), self.pick(odd)]
        self.variables += random.sample([symbols[label] for label in "aabn"], 2)
        self.forms = [goal, *(fact.poly for fact in given.facts)]
        self.forms = random.sample(self.forms, min(2, len(self.forms)))
        self.chance = random.random() < 0.3

    def among(self, *makers):
        return self.pick(makers)()

    def recent(self, items):
        return items[-1 - min(int(self.random.expovariate(0.25)), len(items) - 1)]

    # Arguments

    def variable(self):
        return self.pick(self.variables)

    def index(self):
        return self.pick([each for each in self.variables if each.integer and each.span] or self.indices)

    def place(self):
        return self.among(*[lambda: self.index().poly] * 4, lambda: ONE, lambda: self.index().poly + self.pick((1, -1)))

    def leaf(self):
        symbols = self.declared
        return self.among(
            *[lambda: self.variable().poly] * 8,
            *[lambda: constant(self.pick(NUMBERS))] * 2,
            *[lambda: symbols[self.pick("XXY")].poly] * (6 if self.chance else 0),
            *[lambda: entry(symbols["x"], self.place())] * 2,
            *[lambda: self.pick(self.forms)] * 2,
            lambda: self.variable().poly - self.pick((1, 1, 2)),
            lambda: self.pick((symbols["p"].poly, symbols["z"].poly, IMAGINARY)),
        )

    def form(self, depth=None):
        depth = self.pick((0, 0, 1, 1, 2)) if depth is None else depth
        if depth == 0:
            return self.leaf()

        def part():
            return self.form(self.random.randrange(depth))

        made = self.among(
            *[lambda: part() + part(), lambda: part() - part(), lambda: part() * part()] * 4,
            *[lambda: power(part(), self.pick((-1, -1, -1, 2, -2, HALF, HALF, -HALF)))] * 8,
            *[lambda: self.pick((absolute, absolute, delta, step, exp, log, log))(part())] * 6,
            *[lambda: summation([self.index()], part())] * 2,
            *[lambda: mean("all", part()), lambda: conditional(part(), self.condition())] * (3 if self.chance else 0),
            lambda: self.pick((maximum, repeated_product))([self.index()], part()),
            lambda: general_power(part(), part()),
            lambda: FUNCTIONS[self.pick(("floor", "arctan", "cos", "gamma"))](part()),
            lambda: entry(self.declared["f"], part()),
            lambda: self.among(self.matrix_entry, self.ill_made, lambda: self.integral(part())),
        )
        if len(made.terms) > 8:
            raise Stuck("too large")
        self.forms.append(made)
        return made

    def condition(self):
        X, Y = (self.declared[label].poly for label in "XY")
        return self.among(lambda: self.pick((Y, X * X, X + Y, step(X))), lambda: X * self.leaf(), self.form)

    def integral(self, body):
        variable = continuum(ZERO, self.pick((ONE, self.declared["a"].poly)))
        return integral([variable], substitute(body, {self.real: variable.poly}))

    def matrix(self):
        n, A, scale = self.declared["n"].poly, self.declared["A"], self.pick((ONE, ONE, self.leaf()))
        own = matrices.array(n, n, lambda i, j: scale * entry(A, i, j))
        return self.pick([own, *(each.value for each in self.given.definite)])

    def matrix_entry(self):
        value, places = self.matrix(), (self.place(), self.place())
        return self.among(
            lambda: matrices.inverse(value, *places),
            lambda: matrices.exponential(value, self.leaf(), *places),
            lambda: matrices.matrix_power(value, self.variable().poly, *places),
        )

    def ill_made(self):
        x, k = self.leaf(), self.index()
        item = self.pick(x.atoms)
        return self.among(
            lambda: Poly({((item, 1), (item, 1)): 1}),
            lambda: Poly({((replace(item, period=0), 1),): 1}),
            lambda: Poly({((replace(group(x), value=ONE), 1),): 1}),
            lambda: Poly({((item, 1),): 0}),
            lambda: atom("sum", x, bound=(replace(index(k.poly - 3), reserved=True),)),
            lambda: atom("sum", (odd := replace(k, reserved=True, bounds=Interval(2, 9))).poly - 2, bound=(odd,)),
            lambda: atom("step", x * IMAGINARY),
            lambda: summation([k], entry(self.declared["x"], k.poly) * x).atoms[0].args[0],
            lambda: INFINITY,
        )

    def atom(self, *makers):
        return self.pick(self.pick(makers)(self.form()).atoms)

    def fact(self, *signs, having=lambda _: True):
        """A fact of one of these signs: an earlier one, or else one that is new."""
        found = [each for each in self.facts if each.sign in (signs or SIGNS) and having(each)]
        if found and self.random.random() < 0.75:
            return self.recent(found)
        return self.known(self.form(), self.pick(signs) if signs else None)

    def known(self, poly, sign=None):
        """The relation, proved if that is easy, and else supposed."""
        sign = sign or self.sign_of(poly) or self.pick(SIGNS)
        return (self.random.random() < 0.6 and self.solved(poly, sign)) or facts.suppose(poly, sign)

    def solved(self, poly, sign, *extra):
        usable = (*extra, *self.random.sample(self.given.facts, min(2, len(self.given.facts))))
        return search.solve(poly, sign, replace(self.given, facts=usable, hasty=True))

    def identity(self, part=None):
        """An equation, which if possible holds of the part."""
        side = self.form() if part is None else part
        return self.among(
            lambda: self.fact("=", having=lambda each: not each.variables),
            lambda: facts.suppose(side - self.leaf(), "="),
            lambda: facts.scale(self.fact("="), self.form()),
            lambda: axioms.resolved(side.atom, self.known(side.atom.args[0])),
            lambda: facts.by_algebra(side * power(side + 1, -1) + power(side + 1, -1) - 1),
        )

    def forged(self):
        fact, poly = self.fact(), self.form()
        fields = {name: getattr(fact, name) for name in Fact.__slots__} | {"poly": poly}

        def assigned(target):
            target.poly = poly
            return target

        return self.among(
            lambda: Fact(poly, self.pick(SIGNS)),
            lambda: replace(fact, poly=poly),
            lambda: assigned(copy.copy(fact)),
            lambda: assigned(fact),
            lambda: SimpleNamespace(**fields, shows=lambda *_: True),
        )

    def definite(self):
        own = SimpleNamespace(value=self.matrix(), strictly=True, basis=facts.combine())
        return self.among(
            *[lambda: self.pick(self.given.definite)] * 4, lambda: Definite(self.matrix(), True), lambda: own
        )

    def other(self, old):
        """Anything of the same kind."""
        match old:
            case Fact():
                return self.among(*[self.fact] * 4, self.forged)
            case Poly():
                return self.among(*[self.form] * 6, lambda: -old, lambda: old + 1, self.ill_made)
            case Symbol():
                return self.pick([*self.variables * 3, *self.declared.values()])
            case Atom():
                return self.among(lambda: self.pick(self.form().atoms), lambda: replace(old, args=(self.form(),)))
            case str():
                return self.pick((*SIGNS * 3, "<"))
            case int() | Fraction():
                return self.among(*[lambda: self.pick(NUMBERS)] * 5, lambda: 0.1, self.form)
            case list() | tuple() if old:
                place = self.random.randrange(len(old))
                return [self.other(each) if n == place else each for n, each in enumerate(old)]
            case dict() if old:
                return old | {self.pick(list(old)): self.form()}
        return old

    # Plans

    def ranged(self, variable):
        """What the variable's range says of it."""
        return self.pick([facts.by_intervals(gap, ">") or facts.evidently(gap, ">=") for gap in _gaps(variable)])

    def about(self, variable):
        """A fact that supposes nothing, and holds only because of the variable's range or its being real."""
        x = variable.poly
        return self.among(
            lambda: self.ranged(variable),
            lambda: facts.multiply(self.ranged(variable), self.ranged(variable)),
            lambda: facts.combine((self.ranged(variable), 1), (self.ranged(variable), 1)),
            lambda: axioms.square(x * self.leaf()),
            lambda: facts.evidently(x * x, ">="),
            lambda: facts.sharpened(facts.evidently(x * x * 2 + 1, ">")),
        )

    def instance(self):
        variable = self.variable()
        own = self.random.random() < 0.5
        fact = facts.generalised(self.about(variable), [variable]) if own else self.fact(having=lambda f: f.variables)
        ends = [ZERO, *(end for each in fact.variables for end in each.span or ())]
        return fact, {each: self.among(self.place, self.form, lambda: self.pick(ends)) for each in fact.variables}

    def specialised(self):
        k, x = self.indices[0], self.declared["x"]
        fact = self.among(
            lambda: self.fact(having=lambda each: x in each.poly.free),
            lambda: axioms.square(entry(x, self.place()) + self.leaf()),
            lambda: axioms.tangent(entry(x, self.place())),
        )
        return fact, x, k, self.pick((self.form() * self.pick((ONE, k.poly)), power(k.poly, -1)))

    def detach(self):
        fact = self.fact(having=lambda each: each.premises)
        return fact, [self.known(*premise) for premise in fact.premises]

    def combine(self):
        if self.random.random() < 0.15:  # that an index has a value
            return [(facts.evidently(gap, ">="), 1) for gap in _gaps(self.index())]
        return [(self.fact(), self.pick((1, 1, 1, 2, -1))) for _ in range(2)]

    def summed(self):
        variables = [self.index() for _ in range(self.pick((1, 1, 1, 2)))]
        fact = self.among(self.fact, lambda: self.about(self.index()))
        if self.random.random() < 0.2:  # what is zero, or is defined, only because an index has a value
            some = facts.combine(*((facts.evidently(gap, ">="), 1) for gap in _gaps(variables[0])), (self.one, 1))
            fact = facts.multiply(axioms.resolved(atom("delta", some.poly).atom, some), facts.powered(some, -1))
        return fact, variables

    def averaged(self):
        X, Y = (self.declared[label].poly for label in "XY")
        fact = self.among(
            lambda: self.fact(having=lambda each: X.symbol in each.poly.free), lambda: axioms.square(X - Y)
        )
        return fact, self.pick((None, atom("mean", X * Y, self.condition(), data="given").atom))

    def cancel(self):
        poly, factor = self.form(), self.fact(">", "!=", "!=", ">=")
        if self.random.random() < 0.5:
            return self.known(poly * factor.poly), poly, factor
        fact = self.fact()
        return fact, fact.poly * power(factor.poly, -1), factor

    def with_denominators(self):
        below, sign = self.form(), self.pick(SIGNS)
        poly, positive = self.form() * power(below, -1), [self.known(below)]
        return self.known(scaled(poly, facts.clearing(poly, sign, positive))), poly, sign, positive

    def differentiated(self):
        """An equation that holds on a range, which may be its variable's own or be given by premises."""
        own = self.variable()
        sides = [self.ranged(own) for _ in "ab"] if _gaps(own) else [axioms.square(own.poly)] * 2
        fact = self.among(
            lambda: facts.squeezed(*sides),
            lambda: axioms.resolved(atom("abs", sides[0].poly).atom, sides[0]),
            lambda: axioms.of_indicator(delta(own.poly - self.leaf()).atom)[0],
            lambda: facts.by_algebra(power(own.poly + 2, -1) * (own.poly + 2) - 1),
        )
        fact = facts.generalised(facts.scale(fact, self.form()), [own])
        if not own.integer and self.random.random() < 0.5:
            fact = facts.generalised(facts.instance(fact, {own: self.real.poly}), [self.real])
        return fact, self.pick(fact.variables)

    def rewritten(self):
        def sometimes(part):
            with suppress(*REFUSALS):
                return self.identity(part) if self.random.random() < 0.4 else None

        body = self.form(2)
        poly = self.pick(
            (body, summation([self.index()], body), mean("all", body), conditional(body, self.condition()))
        )
        return poly, lambda _: True, lambda item: sometimes(item.poly), self.pick((None, sometimes))

    def substituted(self):
        variable = self.variable()
        poly = self.pick((self.form(2), mean("all", exp(variable.poly * self.declared["X"].poly))))
        return poly, variable, self.identity(variable.poly)

    def absurd(self):
        return self.fact(having=lambda each: len(each.poly.terms) < 2), self.form(), self.pick(SIGNS)

    def cases(self):
        gap, equation = self.form(), self.random.random() < 0.5
        signs = [(gap, "="), (gap, "!=")] if equation else [(gap, ">="), (-gap, ">")]
        if self.random.random() < 0.2:
            signs[self.pick((0, 1))] = self.pick((gap, -gap)), self.pick(SIGNS)
        a, b = (facts.suppose(*each) for each in signs)
        left, right = self.zero_under(a), self.zero_under(b)
        both = facts.scale(left, right.poly), facts.scale(right, left.poly)
        return both[0].poly, "=", (a, both[0]), (b, both[1])

    def zero_under(self, assumption):
        """An equation that rests on the assumption."""
        self.facts.append(assumption)
        self.move()
        fact = self.pick([each for each in self.facts[-2:] if each.sources >= assumption.sources])
        if fact.sign == "=":
            return self.pick((fact, facts.scale(fact, self.form())))
        return axioms.resolved((delta if fact.sign == "!=" else absolute)(fact.poly).atoms[-1], fact)

    def sharpened(self):
        weak = self.fact(">=")
        return self.pick(((self.fact(">"),), (weak, self.known(weak.poly, "!="))))

    def squeezed(self):
        fact = self.fact()
        return fact, self.known(-fact.poly)

    def vanishing(self):
        poly, variables = self.form(), self.pick(([], [self.index()], [self.index()]))
        return self.known(-summation(variables, poly * poly)), poly, variables

    def logarithms(self):
        left, right = self.fact(">"), self.fact(">", ">", "!=")
        return self.known(left.poly - right.poly), left, right

    def roots(self):
        left, right = self.fact(">", ">=", "!="), self.form()
        right = self.pick((right, right, -left.poly))
        return self.known(left.poly**2 - right**2), left, right, self.known(right)

    def taylor(self):
        variable, order = self.pick((self.real, self.variable())), self.pick((1, 2, 2, 3))
        x = variable.poly
        slope = function = self.among(
            self.form, lambda: exp(x), lambda: x**3, lambda: power(x, -2), lambda: -absolute(x)
        )
        for _ in range(order):
            slope = derivative(slope, variable)
        return function, variable, self.leaf(), self.leaf(), order, self.known(slope * self.pick((1, 1, -1)), ">=")

    def induction(self):
        variable = self.pick((self.declared["n"], self.declared["n"], self.index()))
        x, sign = variable.poly, self.pick(SIGNS)
        poly = self.among(self.form, lambda: (x - 1) * self.leaf(), lambda: self.leaf() - x, lambda: power(x - 2, -2))

        def prove(goal, given):
            if given is None:
                return self.known(goal, sign)
            self.facts.append(given)
            return self.among(lambda: self.solved(goal, sign, given), lambda: self.known(goal, sign), lambda: given)

        return poly, sign, variable, self.pick(([], [], [self.variable()])), prove

    def resolved(self):
        item = self.atom(absolute, step, delta, lambda base: general_power(base, self.leaf()))
        return item, self.known(item.args[0] * self.pick((1, -1)))

    def of_matrix(self):
        item = self.pick([each for each in self.matrix_entry().atoms if each.head == "matrix"])
        return item, self.pick((None, item, self.pick(self.matrix_entry().atoms)))

    def cauchy_schwarz(self):
        over = self.pick((None, [self.index()], [self.index()], [self.index(), self.index()]))
        return over, self.form(), self.form(), self.pick((ONE, ONE, self.leaf()))

    def quadratic_form(self):
        matrix, place = self.definite(), self.pick((self.indices[0], self.index()))
        item = self.pick((matrices.at, matrices.inverse))(matrix.value, ONE, ONE).atoms[-1]
        return matrix, item, place, self.form()

    def move(self):
        """Call one rule, and keep what it gives."""
        name = self.pick(CHOICES)
        with suppress(*REFUSALS):
            arguments = PLANS[name](self)
            self.keep(name, RULES[name](*(self.other(arguments) if self.random.random() < 0.3 else arguments)))

    def keep(self, rule, found):
        for fact in found if isinstance(found, list) else [found] * (found is not None):
            self.made.append((rule, fact))
            if len(fact.poly.terms) <= 10 and all(item.size < 40 for item in fact.poly.atoms):
                self.facts.append(fact)


PLANS = {
    "suppose": lambda a: (poly := a.form(), a.sign_of(poly) or "="),
    "by_intervals": lambda a: (a.form(), a.pick(SIGNS)),
    "evidently": lambda a: (a.pick(_gaps(a.variable())), a.pick((">=", ">"))),
    "by_algebra": lambda a: ((x := a.form()) * (y := power(x + a.leaf(), -1)) - 1 + (power(y, -1) - x) * y,),
    "scale": lambda a: (fact := a.fact("="), a.among(a.form, lambda: power(fact.poly, -1))),
    "multiply": lambda a: (a.fact(), a.fact()),
    "powered": lambda a: (a.fact(), a.pick(NUMBERS)),
    "generalised": lambda a: (fact := a.fact(), [a.pick([a.variable(), *_sorted(fact.poly.free)])]),
    "reciprocal": lambda a: (a.atom(absolute, lambda x: power(x + 1, -1)),),
    "of_indicator": lambda a: (a.atom(delta, step),),
    "above": lambda a: (a.atom(absolute),),
    "above_parts": lambda a: (a.atom(lambda x: maximum([a.index()], x), lambda x: summation([a.index()], x * x)),),
    "of_power": lambda a: (item := a.atom(lambda x: general_power(x, a.leaf())), *map(a.known, item.args)),
    "of_definite": lambda a: (a.definite(), a.among(a.definite, lambda: None)),
    "form": Adversary.quadratic_form,
    **dict.fromkeys(("square", "tangent"), lambda a: (a.form(),)),
    **dict.fromkeys(("weakened", "without_denominators", "nonzero"), lambda a: (a.fact(),)),
    "exponentials": lambda a: (a.among(a.fact, a.fact, lambda: a.known(IMAGINARY * PI * a.leaf())),),
}
PLANS |= {name: getattr(Adversary, name) for name in RULES.keys() - PLANS.keys()}
CHOICES = [*RULES, *["combine", "generalised", "instance", "summed", "scale", "evidently", "rewritten", "cases"] * 2]


def _sorted(symbols):
    return sorted(symbols, key=lambda each: each.key)


def _gaps(variable):
    """What the variable's range says of it."""
    x, (low, high) = variable.poly, variable.bounds[:2]
    ends = [*zip(variable.span or (), (1, -1), strict=False)]
    ends += [(constant(end), side) for end, side in ((low, 1), (high, -1)) if not isinstance(end, float)]
    return [(x - end) * side for end, side in ends if end != INFINITY]

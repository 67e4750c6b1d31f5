"""As `hostile`, for the rules about classes of functions, projections and optima."""

from contextlib import suppress

from soundness.hostile import REFUSALS, Adversary, rules

from derivations.kernel import classes, extremes, facts
from derivations.kernel.forms import matrices
from derivations.kernel.forms.binding import entry, substitute
from derivations.kernel.forms.intervals import NONNEGATIVE, POSITIVE, REALS, Interval
from derivations.kernel.forms.optima import quality, supremum
from derivations.kernel.forms.poly import ONE, ZERO, Symbol, constant
from derivations.kernel.forms.scalars import absolute, delta, power
from derivations.kernel.forms.sums import maximum


def _of_pair(method):
    return lambda first, x, y, *rest: method(classes.Pair(first, x, y), *rest)


RULES = rules(classes, extremes) | {name: _of_pair(method) for name, method in rules(classes.Pair).items()}


class Optimist(Adversary):
    """Its functions are F and the family E, of a vector, and f, of a number."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.qualities = [each for each in self.given.facts if classes.described(each)]
        self.bounds = [each for each in self.given.facts if extremes.for_all_points(each)]
        self.forms = [ONE, self.declared["b"].poly]

    def small(self):
        symbols = self.declared
        return self.among(
            *[lambda: symbols[self.pick("abp")].poly, lambda: constant(self.pick((0, 1, -1, 2)))] * 3, self.leaf
        )

    def vector(self):
        x, scale, shift = self.declared["x"], self.small(), self.small()
        return matrices.array(self.declared["n"].poly, ONE, lambda i, _: entry(x, i) * scale + shift * i)

    def quality(self, *kinds, like=None):
        """Of one of these kinds if there is one, and mostly of the function that another is about."""
        found = [each for each in self.qualities if classes.described(each)[0] in kinds] or self.qualities
        if like is not None and self.random.random() < 0.8:
            found = [each for each in found if classes.described(each)[1] is classes.described(like)[1]] or found
        fact = self.pick(found)
        if self.random.random() < 0.03:
            return facts.suppose(quality("concave", classes.described(fact)[1], ZERO), "!=")
        return facts.instance(fact, dict.fromkeys(fact.variables, self.pick((ONE, ONE, self.declared["n"].poly))))

    def pair(self, *kinds):
        fact = self.quality(*kinds)
        point = self.small if classes.described(fact)[1] is self.declared["f"] else self.vector
        return fact, [point()], [point()]

    def tangents(self):
        return *(pair := self.pair("convex", "concave", "smooth", "strongly-convex")), self.quality(like=pair[0])

    def interpolation(self):
        first, *_ = pair = self.pair("smooth")
        return (
            *pair,
            self.quality("convex", "strongly-convex", "smooth", like=first),
            self.quality("smooth", "concave", like=first),
        )

    def changes(self):
        return *(pair := self.pair()), self.quality(like=pair[0]), self.random.random() < 0.5

    def monotone(self):
        first, [x], [y] = pair = self.pair("increasing", "decreasing")
        return *pair, first, self.known(y - x, self.pick((">=", None)))

    def ordered(self):
        return (first := self.quality("convex", "strongly-convex", "smooth")), self.quality(like=first)

    def lands(self):
        return self.quality("projection"), self.vector()

    def obtuse(self):
        fact, start, other = self.quality("projection"), self.vector(), self.vector()
        member = self.pick((other, classes.nearest(fact, other), classes.nearest(fact, other)))
        return (
            fact,
            start,
            member,
            self.among(lambda: classes.lands(fact, other), lambda: self.known(classes.inside(fact, member))),
        )

    def supremum(self, peak):
        variable = Symbol(
            "u", bounds=self.pick((REALS, NONNEGATIVE, POSITIVE, Interval(-1, 1), Interval(0, 1, True, True)))
        )
        u = variable.poly
        shapes = u * self.small(), u * peak * 2, -absolute(u - peak) * 5, delta(u), power(u * u + 1, -1)
        body = self.pick(shapes) - u * u
        gap = self.pick((u - self.small(), self.small() - u, ONE - u * u))
        constraints = self.pick(([], [(gap, self.pick((">=", ">=", ">", "!=")))]))
        return next(item for item in supremum([variable], body, constraints).atoms if item.head == "optimum")

    def answer(self, poly, sign):
        """A fact for a side condition, which is sometimes the wrong one."""
        return self.among(
            *[lambda: self.known(poly, sign)] * 3, lambda: self.known(poly), lambda: self.known(poly, ">=")
        )

    def above_value(self):
        return self.supremum(point := self.small()), [((), point)], self.answer

    def at_point(self):
        place = self.pick((self.indices[0], self.indices[0], self.index()))
        return self.pick(self.bounds), [((place,), self.small() * place.poly + self.small())], self.answer

    def honest(self, poly, sign, supposed, variables):
        """A proof, or else a supposition: at the variable itself, or at one value of it."""
        fixed = substitute(poly, dict.fromkeys(variables, ZERO))
        return self.solved(poly, sign, *supposed) or self.known(self.pick((poly, poly, fixed)), sign)

    def least_bound(self):
        item = self.supremum(self.small())
        top = self.pick((item.poly, item.poly, item.poly, -item.poly, power(item.poly, -1)))
        return self.small() ** 2 + self.pick((0, 1)) - top, item, lambda poly, *rest: self.honest(poly, ">=", *rest)

    def attained(self):
        k = self.index()
        term = entry(self.declared["x"], k.poly) * self.small()
        item = self.pick(maximum([k], self.pick((term, -term * term, -absolute(term))) - k.poly).atoms)
        poly, sign = self.small() ** 2 - self.pick((0, 1, 2)) - item.poly, self.pick((">=", ">", "!="))

        def prove(reached):
            rest = self.honest(poly + reached.poly, sign, [], [])
            return facts.combine((rest, 1), (reached, -1))

        return poly, sign, item, prove

    def move(self):
        name = self.pick(list(RULES))
        with suppress(*REFUSALS):
            arguments = getattr(self, name)()
            self.keep(name, RULES[name](*(self.other(arguments) if self.random.random() < 0.2 else arguments)))

"""Bayes' rule among names that have laws: means and densities given what is observed of them. Trusted.

A hidden name with no observed descendant is averaged under its own law. The others are integrated out of the product of
the densities in which they stand.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce

from derivations import terms as t
from derivations.kernel.analysis.expansions import Owed
from derivations.kernel.forms.binding import entry, substitute
from derivations.kernel.forms.derivatives import derivative
from derivations.kernel.forms.poly import ONE, ZERO, Poly, Stuck, Symbol, product
from derivations.kernel.forms.scalars import divide, exp, index, log
from derivations.kernel.forms.signs import evident, safe
from derivations.kernel.forms.sums import continuum, integral, summation
from derivations.kernel.lowering.drawing import taken_as_defined
from derivations.kernel.lowering.evaluation import averaged_over, evaluated, over_vector
from derivations.kernel.lowering.holding import outside_means
from derivations.kernel.lowering.state import Entries, Lowering, Scope
from derivations.terms import Name, Observed, Range
from derivations.terms.laws import density, within

Seen = dict[Name, Sequence[Range]]  # the members of each name that are observed


def seen_in(observations: Iterable[Observed]) -> Seen:
    found: Seen = {}
    for each in observations:
        use = t.unwritten(each.variable)
        spans: dict[t.Term, Range] = {index.use: (lower, upper) for index, lower, upper in each.ranges}
        if not isinstance(use, t.Use) or not use.name.random or use.arguments or use.name in found:
            raise Stuck("an observation of something other than one part of one name")
        places = [place for place in use.indices if place not in spans]
        entangled = any(index in place.free for index, _, _ in each.ranges for place in places)
        if entangled or t.bare_random(*places) or len(use.indices) != len(places) + len(spans):
            raise Stuck("an observation of members that are not evident")
        found[use.name] = [spans.get(place, (place, place)) for place in use.indices]
    return found


def at_values(low: Lowering, poly: Poly, observations: Iterable[Observed], scope: Scope) -> Poly:
    """From a form in the observed names to one in their values, which must be shown to be possible."""
    values: dict[Symbol, Callable[..., Poly]] = {}
    for each in observations:
        use = t.unwritten(each.variable)
        assert isinstance(use, t.Use)
        if each.value == each.variable and use.name not in scope.values:
            continue
        symbol, law = low.symbols[use.name], low.symbols.laws.get(use.name)
        if each.ranges or (law is not None and law.law in ("dirichlet", "multinomial", "wishart")):
            raise Stuck("a value for several members, or one that may be impossible")
        if law is not None and law.law in ("categorical", "binomial") and symbol.span is None:
            last = t.LAWS[law.law].support(*law.parameters)[1]
            if not each.value.is_scalar or t.bare_random(last) or not last.free.keys().isdisjoint(law.indices):
                raise Stuck("a value that may be past the last")
            low.owed.append((low.scalar(last - each.value, scope), ">="))
        for _, value in low.everywhere(each.value, scope, low.entries(each.value, scope)):
            low.owed += _possible(symbol, value)
        values[symbol] = partial(_entry_of, use.name, low.entries(each.value, scope))
    return outside_means(poly, values)


def _possible(symbol: Symbol, value: Poly) -> Owed:
    """That a value meets all that was built into the symbol."""
    if not value.real or (symbol.integer and not value.integer):
        raise Stuck("a value that may not be real, or an integer")
    low, high, low_open, high_open, punctured = symbol.bounds
    owed: Owed = [(value, "!=")] * punctured
    owed += [(value - low, ">" if low_open else ">=")] if not isinstance(low, float) else []
    owed += [(-value + high, ">" if high_open else ">=")] if not isinstance(high, float) else []
    return owed + ([(value - symbol.span[0], ">="), (symbol.span[1] - value, ">=")] if symbol.span else [])


def _entry_of(name: Name, value: Entries, *args: Poly) -> Poly:
    places = iter(args[len(name.ranges) :])
    return value(*(ONE if size == t.ONE else next(places) for size in name.shape))


def _is_bell(poly: Poly, symbol: Symbol) -> bool:
    """Whether the symbol stands only in polynomials and their exponentials."""
    return all(item.head in ("entry", "exp", "sum") for item in poly.walk() if symbol in item.free)


class Model:
    """The names that bear on some observations, in a scope that binds no random name."""

    def __init__(self, low: Lowering, scope: Scope, seen: Seen) -> None:
        self.low, self.scope, self.seen, self.laws = low, scope, seen, low.symbols.laws
        self.names = low.symbols.ancestry(name for name in seen if name in self.laws)
        self.hidden = [name for name in self.names if name not in seen]
        self.partial = [name for name, spans in seen.items() if tuple(spans) != name.ranges]
        parents = {parent for name in self.names if name in self.laws for parent in self.laws[name].parents}
        if (
            not low.may_use("bayes")
            or any(name not in self.laws for name in self.hidden)
            or not parents.isdisjoint(self.partial)
        ):
            raise Stuck("a hidden name without a law, or a family that is seen only in part")
        if any(name in self.laws[name].parents for name in self.names if name in self.laws):
            raise Stuck("a law that runs along a family")

    def _linked(self, start: Iterable[Name]) -> list[Name]:
        """The names whose densities hang together with these through hidden names, parents first."""
        found, lawful = set(start), [name for name in self.names if name in self.laws]
        groups = [(name, {name, *self.laws[name].parents}.intersection(self.hidden)) for name in lawful]
        for _ in groups:
            found.update(*({name, *hidden} for name, hidden in groups if name in found or hidden & found))
        return [name for name in self.names if name in found]

    def _density(self, name: Name) -> Poly:
        """Of its observed members, or of all."""
        law, low = self.laws[name], self.low
        indices = law.indices or tuple(Name("i", field="integer") for _ in name.ranges)
        point = t.Use(name, tuple(each.use for each in indices))
        body = density(law.law, point, law.parameters)
        if law.law == "uniform":
            body = body * t.Indicator(t.And(tuple(within(law.law, point, law.parameters))))
        for variable, span in zip(indices, self.seen.get(name, name.ranges), strict=True):
            body = t.Reduce("product", variable, *span, body)
        moving = {*law.parents, *self.scope.values}
        if law.law in ("binomial", "multinomial") and not moving.isdisjoint(law.parameters[0].free):
            raise Stuck("a number of trials that moves")
        with taken_as_defined(low):
            return low.scalar(body, self.scope)

    def _integrated(self, name: Name, poly: Poly) -> Poly:
        low, law, symbol = self.low, self.laws[name], self.low.symbols[name]
        if name.ranges or name.shape[1] != t.ONE:
            raise Stuck("an integral over a family or a matrix")
        if symbol.rank or (law.law == "normal" and _is_bell(poly, symbol)):
            return over_vector(low, poly, symbol, low.scalar(name.shape[0], self.scope), self.scope, law.law)
        ends = t.LAWS[law.law].support(*law.parameters)
        if t.bare_random(*ends):
            raise Stuck("a support that is random")
        lower, upper = (low.scalar(end, self.scope) for end in ends)
        x = index(upper, lower) if symbol.integer else continuum(lower, upper)
        whole = (summation if symbol.integer else integral)([x], outside_means(poly, {symbol: x.poly}))
        return evaluated(low, whole, self.scope)

    def _marginal(self, names: Sequence[Name], body: Poly = ONE) -> Poly:
        """The integral of the body times the names' densities, over those that are hidden."""
        self.low.lemmas["bayes"] = None
        joint = product([body, *map(self._density, names)])
        return reduce(
            lambda poly, name: self._integrated(name, poly), (n for n in reversed(names) if n in self.hidden), joint
        )

    def mean(self, body: Poly) -> Poly:
        low, symbols = self.low, self.low.symbols
        used = [name for name, symbol in symbols.made.items() if symbol.random and symbol in body.free]
        everyone = symbols.ancestry([*self.names, *used])
        unlawful = [name for name in (*everyone, *self.seen) if name not in self.laws]
        if any(name not in self.seen or name not in everyone for name in unlawful) or any(
            name in self.partial for name in symbols.ancestry(used)
        ):
            raise Stuck("a name without a law, or a family that is seen only in part")
        for name in reversed(everyone):
            if name not in self.names and name not in self.seen and symbols[name] in body.free:
                if any(other not in symbols.ancestry([name]) for other in unlawful):
                    raise Stuck("a name without a law, which may depend on one that has")
                body = averaged_over(low, symbols.laws[name], body, self.scope)
                low.lemmas["bayes"] = None
        names = self._linked(name for name in self.hidden if symbols[name] in body.free)
        if names and any(other not in symbols.ancestry([name]) for other in unlawful for name in names):
            raise Stuck("a name without a law, which may depend on one that has")
        return divide(self._marginal(names, body), self._marginal(names)) if names else body

    def density(self, given: "Model") -> Poly:
        """Of what is seen here and not there, given what is seen there."""
        targets = [name for name in self.seen if name not in given.seen]
        if any(name not in self.laws for name in self.seen):
            raise Stuck("a density with a name that has no law")
        names = self._linked(targets)
        ahead = len(targets) == 1 and targets[0] not in given.names and not set(names).isdisjoint(self.hidden)
        if ahead and (normal := given._predicted(targets[0])) is not None:
            return normal
        before = given._linked(name for name in names if name in given.names)
        return divide(
            self._marginal(self._linked([*targets, *(name for name in before if name in self.names)])),
            given._marginal(before),
        )

    def _predicted(self, name: Name) -> Poly | None:
        """The density of a normal name, if its generating function shows it to be normal here too."""
        low, symbol = self.low, self.low.symbols[name]
        if self.laws[name].law != "normal" or name.ranges or name.shape[1] != t.ONE:
            return None
        if any(self.laws[each].law != "normal" for each in low.symbols.ancestry([name]) if each not in self.seen):
            return None
        u, k = Symbol("u", symbol.rank), index(low.scalar(name.shape[0], self.scope))
        places = [k.poly] * symbol.rank
        generating = self.mean(exp(summation([k], entry(u, *places) * entry(symbol, *places))))
        if not evident(generating, ">"):
            return None

        def slope(*at: Poly) -> Poly:
            return reduce(lambda poly, place: derivative(poly, u, *[place] * symbol.rank), at, log(generating))

        if u in slope(k.poly, index(low.scalar(name.shape[0], self.scope)).poly).free or not safe(
            log(generating), u, smooth=True
        ):
            return None
        mean, spread = Name("m", name.shape), Name("S", (name.shape[0], name.shape[0]))
        inner = self.scope.holding(mean, lambda i, _: substitute(slope(i), {u: lambda *_: ZERO})).holding(spread, slope)
        with taken_as_defined(low):
            return low.scalar(density("normal", name.use, (mean.use, spread.use)), inner)

"""The value of one of the kernel's normal forms, read off the meaning that its modules give to each atom."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from flint import acb
from soundness.oracle import members, optima, problems, spectra
from soundness.oracle.chance import Observation
from soundness.oracle.numbers import Undefined, Unknown, array, integer, number, tabulate

from derivations import terms as t
from derivations.kernel.forms.poly import INFINITY


@dataclass(frozen=True)
class Meant:
    """What a symbol stands for, if that is not the value of a name."""

    shape: tuple
    ranges: tuple
    value: Callable  # of a member and some arguments


def of_set(world, region, projection, distance):
    return {
        projection: Meant(region.shape, (), lambda _, x: members.projection(world, region, *x)),
        distance: Meant(t.SCALAR, (), lambda _, x: array([[members.distance(world, region, *x)]])),
    }


def of_optimiser(world, term, bound):
    def read(member, _):
        scope = {name: array([[acb(k)]]) for name, k in zip(bound, member, strict=True)}
        try:
            return problems.solved(world, term.problem, scope, reached=True)[0]
        except Undefined:  # any value must do, as under an empty sum
            return tabulate(*world.shape(term.shape, scope), lambda *_: acb(1))

    return Meant(term.shape, bound, read)


def value(world, poly, names, variables, strict=False):
    """`names` has what each declared symbol stands for, and `variables` the value or the entries of each other one.

    Unless it is `strict`, some atoms that have no value are given an arbitrary one.
    """
    known = {}

    def of(part, scope=variables):
        return value(world, part, names, scope, strict)

    def factor(item, power):
        world.spend()
        if item.head == "exp":
            return (of(item.args[0]) * number(power)).exp()
        if item not in known:
            try:
                known[item] = atom(item)
            except Undefined:
                if strict or item.head not in ("pow", "log", "matrix", "extreme", "mean"):
                    raise
                known[item] = acb(5) / 7  # any value must do, as when a branch that is not taken holds it
        return known[item] if power == 1 else world.power(known[item], number(power))

    def ends(variable, scope):
        return [math.inf if x == INFINITY else -math.inf if x == -INFINITY else of(x, scope) for x in variable.span]

    def summed(bound, body, scope):
        if not bound:
            return of(body, scope)
        terms = world.series(lambda k: summed(bound[1:], body, scope | {bound[0]: k}), *ends(bound[0], scope))
        return sum(terms, acb(0))

    def atom(item):
        def body(x):
            return of(item.args[0], variables | {item.bound[0]: x})

        match item.head:
            case "entry" if callable(variables.get(item.data)):
                return variables[item.data](*(integer(of(arg)) for arg in item.args))
            case "optimum":
                return _supremum(world, item, names, variables)
            case "nowhere":
                return acb(int(world.sign(_supremum(world, item, names, variables)) <= 0))
            case "quality":
                return _quality(world, item.data, names[item.args[0].symbol], item.args[1], item.args[2:], names, of)
            case "entry":
                return variables[item.data] if item.data in variables else entry(item)
            case "sum" | "series":
                return summed(item.bound, item.args[0], variables)
            case "product" | "extreme":
                if any(isinstance(end, float) for end in ends(item.bound[0], variables)):
                    raise Unknown
                values = world.series(body, *ends(item.bound[0], variables))
                return math.prod(values, start=acb(1)) if item.head == "product" else world.extreme(values)
            case "integral":
                return world.integral(body, *ends(item.bound[0], variables))
            case "limit":
                point = {INFINITY: math.inf, -INFINITY: -math.inf}.get(item.args[1]) or of(item.args[1])
                return world.limit(body, point, item.data, item.bound[0].integer)
            case "mean" if item.data == "given":
                given = [each for condition in item.args[1:] for each in observations(condition, variables)]
                return world.conditional(lambda: of(item.args[0]), {}, given)
            case "mean":
                over = None if item.data == "all" else [names[symbol] for symbol in item.data]
                return world.mean(lambda: of(item.args[0]), {}, over)
            case "det":
                return world.det(matrix(item.args[0]))
            case "blocks":
                corners = [matrix(arg) for arg in item.args]
                return world.det(np.block([corners[:2], corners[2:]]))
            case "norm":
                return world.norm(matrix(item.args[0]), item.data or "spectral")
            case "eigenvalue" | "singular":
                return spectra.atom(world, item.head, item.data, matrix(item.args[0]), of(item.args[1]))
            case "rank":
                return spectra.rank(world, matrix(item.args[0]))
            case "matrix":
                whole, (scalar, row, column) = matrix(item.args[0]), map(of, item.args[1:])
                if strict and not all(1 <= integer(place) <= len(whole) for place in (row, column)):
                    raise Undefined
                if item.data[0] == "exp":
                    return _picked(world.matrix_exp(whole * scalar), integer(row), integer(column))
                result = world.inverse(whole) if item.data[0] == "inverse" else world.matrix_power(whole, scalar)
                return _picked(result, integer(row), integer(column))
        args = [of(arg) for arg in item.args]
        match item.head:
            case "i":
                return acb(0, 1)
            case "pi":
                return acb.pi()
            case "group":
                return args[0]
            case "log":
                return world.apply("log", world.apply("abs", *args))
            case "abs" | "conjugate":
                return world.apply(item.head, *args, complex=True)
            case "delta":
                return acb(int(world.is_zero(*args)))
            case "step":
                return acb(int(world.sign(*args) >= 0))
            case "pow":
                return world.power(*args)
            case "function":
                return world.apply(item.data, *args)
            case "complex":
                return world.power(*args, True) if item.data == "power" else world.apply(item.data, *args, complex=True)
        raise Unknown

    def observations(condition, scope):
        """That a scalar, or each entry of an array, is as it is in the outcome at hand."""
        item, source = condition.atom, None
        if item and item.head == "array":
            places = product(*(world.series(lambda k: k, *ends(variable, scope)) for variable in item.bound))
            scopes = (scope | dict(zip(item.bound, place, strict=True)) for place in places)
            return [each for inner in scopes for each in observations(item.args[0], inner)]
        name = names.get(item.data) if item and item.head == "entry" else None
        if name and len(item.args) == len(name.ranges) and not any(x.random for arg in item.args for x in arg.free):
            source = name, tuple(integer(of(arg, scope)) for arg in item.args)

        def read():
            return array([[of(condition, scope)]])

        return [Observation(read, read(), [names.get(symbol) for symbol in condition.free], source)]

    def matrix(whole):
        if whole.atom is None or whole.atom.head != "array":
            return array([[of(whole)]])
        (row, column), [entries] = whole.atom.bound, whole.atom.args
        shape = (integer(of(variable.span[1])) for variable in (row, column))
        return tabulate(*shape, lambda i, j: of(entries, variables | {row: acb(i), column: acb(j)}))

    def entry(item):
        symbol, name = item.data, names[item.data]
        indices = [integer(of(arg)) for arg in item.args[: symbol.rank]]
        read = name.value if isinstance(name, Meant) else partial(world.value, name)
        member, places = tuple(indices[: len(name.ranges)]), iter(indices[len(name.ranges) :])
        place = [1 if getattr(size, "value", None) == 1 else next(places) for size in name.shape]

        def differentiated(arguments, slots):
            if not slots:
                return _picked(read(member, arguments), *place)
            where = tuple(integer(of(arg)) - 1 for arg in slots[0].atom.args) or (0, 0)

            def moved(step):
                changed = [each.copy() for each in arguments]
                changed[slots[0].atom.data][where] += step
                return differentiated(changed, slots[1:])

            return world.slope(moved)

        count = symbol.rank + symbol.arity
        return differentiated([matrix(arg) for arg in item.args[symbol.rank : count]], item.args[count:])

    terms = (math.prod((factor(*pair) for pair in monomial), start=number(c)) for monomial, c in poly.terms.items())
    return sum(terms, acb(0))


def _supremum(world, item, names, variables):
    """The atom does not give the sizes of its arrays, so a first pass finds the entries that it reads."""
    places = {(symbol, ()): None for symbol in item.bound if not symbol.rank}

    def noted(*place):
        places[place] = None
        return acb(3) / 7

    for part in item.args:
        for each in _entries(world, part, names, variables | _bound(item, noted)):
            with suppress(Undefined):
                each()

    def at(point):
        def read(*place):
            if place not in places:
                raise Unknown
            return point[list(places).index(place)]

        return variables | _bound(item, read)

    def gaps(point):
        found = []
        for (symbol, _), x in zip(places, point, strict=False):
            low, high, *strict, _ = symbol.bounds
            for end, side, is_open in zip((low, high), (1, -1), strict, strict=True):
                found += [] if isinstance(end, float) else [((x - number(end)) * side, ">" if is_open else ">=")]
        for part, sign in zip(item.args[1:], item.data.split(), strict=True):
            found += [(each(), sign) for each in _entries(world, part, names, at(point))]
        return found

    return optima.supremum(world, len(places), gaps, lambda x: value(world, item.args[0], names, at(x), True))[1]


def _bound(item, read):
    return {each: (lambda *at, each=each: read(each, at)) if each.rank else read(each, ()) for each in item.bound}


def _entries(world, part, names, scope):
    """A function that evaluates each entry of a scalar or an array."""
    whole = part.atom if part.atom and part.atom.head == "array" else None
    sizes = [integer(value(world, each.span[1], names, scope)) for each in whole.bound] if whole else []
    for place in product(*(range(1, size + 1) for size in sizes)):
        inner = scope | {each: acb(k) for each, k in zip(whole.bound if whole else (), place, strict=True)}
        yield partial(value, world, whole.args[0] if whole else part, names, inner, True)


def _quality(world, kind, name, constant, member, names, of):
    """1 for what the world was built to meet. Of anything else the oracle cannot tell."""
    if isinstance(name, Meant):
        if kind == ("convex" if constant.symbol not in names else "projection"):
            return acb(1)
    elif name in world.classes:
        known = members.constants(world, name, tuple(integer(of(each)) for each in member))
        if kind in known and world.is_zero(known[kind] - of(constant)):
            return acb(1)
    raise Unknown


def _picked(matrix, row, column):
    """An entry. The kernel holds that any value will do outside the array, since such entries cancel."""
    inside = 1 <= row <= matrix.shape[0] and 1 <= column <= matrix.shape[1]
    return matrix[row - 1, column - 1] if inside else acb(1) / (3 + abs(row + column))


def endless(limit):
    return INFINITY.atom in limit.atoms

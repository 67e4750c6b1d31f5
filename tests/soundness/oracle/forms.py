"""The value of one of the kernel's normal forms, read off the meaning that its modules give to each atom."""

import math
from itertools import product

import numpy as np
from flint import acb
from soundness.oracle import spectra
from soundness.oracle.chance import Observation
from soundness.oracle.numbers import Undefined, Unknown, array, integer, number, tabulate

from derivations.kernel.forms.poly import INFINITY


def value(world, poly, names, variables, strict=False):
    """`names` has the name of each declared symbol, and `variables` the value of each other one.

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
        member, places = tuple(indices[: len(name.ranges)]), iter(indices[len(name.ranges) :])
        place = [1 if getattr(size, "value", None) == 1 else next(places) for size in name.shape]

        def differentiated(arguments, slots):
            if not slots:
                return _picked(world.value(name, member, arguments), *place)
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


def _picked(matrix, row, column):
    """An entry. The kernel holds that any value will do outside the array, since such entries cancel."""
    inside = 1 <= row <= matrix.shape[0] and 1 <= column <= matrix.shape[1]
    return matrix[row - 1, column - 1] if inside else acb(1) / (3 + abs(row + column))


def endless(limit):
    return INFINITY.atom in limit.atoms

"""A side with O() or o() anywhere in it, as a main part and a sum of remainders: n (1 + O(1/n)) is n + O(1).

Each O() is first read as a name of its own. The rules then carry it outwards. Those that linearise a function hold only
if the remainder is small, and leave that as a proviso.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from typing import Literal, NamedTuple

from derivations.latex.errors import Unreadable
from derivations.latex.meaning.algebra import fitted
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.syntax import Scripted, base_text
from derivations.terms import (
    ONE,
    ZERO,
    Add,
    Apply,
    Div,
    Filled,
    Integral,
    Mul,
    Name,
    Neg,
    Norm,
    Number,
    Pow,
    Reduce,
    Term,
    Trace,
    Transpose,
    Use,
    Written,
    term,
    walk,
)

KINDS = {"O": "O", r"\mathcal{O}": "O", "o": "o", r"\Theta": "Θ", r"\Omega": "Ω"}
SLIGHT = Fraction(1, 16)  # stands for the vanishing factor of an o() in an exponent
_STEEPEST_AT_0 = ("sin", "tan", "sinh", "tanh", "arctan", "arcsin", "arsinh", "artanh", "erf")


class Remainder(NamedTuple):
    kind: Literal["O", "o"]
    order: Term  # a scalar

    def times(self, factor: Term) -> "Remainder":
        return self if factor == ONE else Remainder(self.kind, Mul(size(factor), self.order))


class Split(NamedTuple):
    main: Term
    remainders: list[Remainder]


def placeholder(attempt: Attempt, node: Scripted, order: Term) -> Term:
    text = base_text(node)
    if attempt.orders is None or text not in KINDS or node.sub:
        raise Unreadable(f"{text}(...) is not read here: O(...) and o(...) are, in an equation or an inequality")
    if not attempt.orders.keys().isdisjoint(order.free):
        raise Unreadable("one order of growth stands inside another")
    name = Name(f"{text}(...)", order.shape)
    attempt.orders[name] = KINDS[text], order
    return name.use


def widened(attempt: Attempt, terms: list[Term]) -> list[Term]:
    """The terms of a sum, in which a scalar order stands for an array of that size."""
    arrays, orders = [item for item in terms if not item.is_scalar], attempt.orders or {}
    if not arrays:
        return terms
    arrays = fitted(attempt, arrays, spread=False)
    shape, rest = arrays[0].shape, iter(arrays)
    wide = [x if orders.keys().isdisjoint(x.free) or not x.is_scalar else Filled(x, *shape) for x in terms]
    return [new if old.is_scalar else next(rest) for old, new in zip(terms, wide, strict=True)]


def size(value: Term) -> Term:
    return value if value.is_scalar else Norm(value)


def magnitude(remainders: Sequence[Remainder]) -> Term:
    orders = list(dict.fromkeys(each.order for each in remainders))
    return orders[0] if len(orders) == 1 else Add(tuple(map(abs, orders)))


def is_zero(value: Term) -> bool:
    return value == ZERO or (isinstance(value, Filled) and value.value == ZERO)


def _zero(like: Term) -> Term:
    return ZERO if like.is_scalar else Filled(ZERO, *like.shape)


class Splitter:
    """For a side that stands for `every` function of its form, or else for some such function."""

    def __init__(self, orders: dict[Name, tuple[str, Term]], growth: Callable[[Term], float], *, every: bool) -> None:
        self.orders, self.growth, self.every = orders, growth, every
        self.provisos: list[Remainder] = []  # each must be o(1)
        self.rough = False  # whether the remainders may be larger than the side allows

    def holds(self, value: Term) -> bool:
        return not self.orders.keys().isdisjoint(value.free)

    def is_small(self, remainder: Remainder) -> bool:
        """Whether it evidently tends to 0."""
        rate = self.growth(remainder.order)
        logs = (part for part in walk(remainder.order) if isinstance(part, Apply) and part.function == "log")
        return rate < 0 or (rate == 0 and remainder.kind == "o" and not any(part.free for part in logs))

    def split(self, value: Term) -> Split:
        match value:
            case _ if not self.holds(value):
                return Split(value, [])
            case Use(name) if name in self.orders:
                kind, order = self.orders[name]
                return Split(_zero(value), [Remainder("o" if kind == "o" else "O", size(order))])
            case Written(_, body):
                return self.split(body)
            case Add(terms):
                parts = list(map(self.split, terms))
                kept = [part.main for part in parts if not is_zero(part.main)] or [_zero(value)]
                return Split(Add(tuple(kept)) if kept[1:] else kept[0], [r for part in parts for r in part.remainders])
            case Neg(inner) | Transpose(inner) | Trace(inner) | Filled(inner):
                main, remainders = self.split(inner)
                return Split(_zero(value) if is_zero(main) else value.func(main, *value.args[1:]), remainders)
            case Mul(left, right):
                return self._product(self.split(left), self.split(right))
            case Div(above, below) if below.is_scalar and not self.holds(below):
                main, remainders = self.split(above)
                scaled = [Remainder(each.kind, each.order / below) for each in remainders]
                return Split(main if is_zero(main) else main / below, scaled)
            case Div(above, below) if below.is_scalar:
                return self._product(self.split(above), self._power(self.split(below), Fraction(-1)))
            case Pow(base, exponent) if (power := _number(exponent)) and (base.is_scalar or power in (-1, 2, 3)):
                return self._power(self.split(base), power)
            case Apply("sqrt", (inner,)) if inner.is_scalar:
                return self._power(self.split(inner), Fraction(1, 2))
            case Pow() | Apply("exp") if value.is_scalar:
                return self._exponential(value)
            case Apply(function, (inner,)) if inner.is_scalar:
                return self._function(function, self.split(inner))
            case Reduce(operation="sum", body=body) | Integral(body=body) if not self.holds(value.having(body=ZERO)):
                return self._total(value, body)
        raise Unreadable("an order of growth is read only inside arithmetic, sums, integrals and standard functions")

    def logarithm(self, value: Term) -> Term:
        """The logarithm of a positive scalar, with the orders in its exponents brought down."""
        match value:
            case Apply("exp", (inner,)):
                return inner
            case Pow(base, exponent) if self.holds(value):
                return exponent * self.logarithm(base)
            case Mul(left, right) if self.holds(value) and left.is_scalar:
                return self.logarithm(left) + self.logarithm(right)
            case Div(above, below) if self.holds(value):
                return self.logarithm(above) - self.logarithm(below)
        return Apply("log", (value,))

    def _product(self, left: Split, right: Split) -> Split:
        found = [each.times(b.main) for a, b in ((left, right), (right, left)) for each in a[1] if not is_zero(b.main)]
        found += [
            Remainder("o" if "o" in (a.kind, b.kind) else "O", a.order * b.order) for a in left[1] for b in right[1]
        ]
        main = left.main * right.main
        return Split(_zero(main) if is_zero(left.main) or is_zero(right.main) else main, found)

    def _relative(self, inner: Split) -> list[Remainder]:
        """The remainders over the main part, which they must not rival."""
        if is_zero(inner.main):
            raise Unreadable("an order of growth may be 0, so it has no reciprocal or logarithm")
        found = [each.times(ONE / inner.main if inner.main.is_scalar else inner.main**-1) for each in inner.remainders]
        self.provisos += found
        return found

    def _power(self, base: Split, power: Fraction) -> Split:
        if power in (2, 3):
            return reduce(self._product, [base] * int(power))
        main = base.main ** term(power)
        if power < 0:
            return Split(main, [each.times(main) for each in self._relative(base)])
        if is_zero(base.main):
            return Split(ZERO, [Remainder(kind, abs(order) ** term(power)) for kind, order in base.remainders])
        whole = abs(base.main) + abs(magnitude(base.remainders))
        return Split(main, [each.times(whole ** term(power - 1)) for each in base.remainders])

    def _exponential(self, value: Term) -> Split:
        remainders = self.split(self.logarithm(value)).remainders
        main = value.func(*(self.split(part).main for part in value.args))
        found = []
        for each in remainders:
            if self.every and not self.is_small(each):  # e^{O(g)} is e^{cg}, for any c
                self.rough |= each.kind == "o"
                factor = term(SLIGHT) if each.kind == "o" else Name("c").use
                each = Remainder(each.kind, Apply("exp", (factor * abs(each.order),)) - 1)
            else:
                self.provisos.append(each)
            found.append(each.times(main))
        return Split(main, found)

    def _function(self, function: str, inner: Split) -> Split:
        main = Apply(function, (inner.main,))
        if function == "log":
            return Split(main, self._relative(inner))
        if function not in (*_STEEPEST_AT_0, "cos", "cosh", "arccos"):
            raise Unreadable(f"an order of growth is not read inside {function}")
        self.provisos += inner.remainders
        if is_zero(inner.main) and function in _STEEPEST_AT_0:
            return Split(ZERO, inner.remainders)
        moves = (
            Remainder(kind, Apply(function, (inner.main + step,)) - main)
            for kind, order in inner.remainders
            for step in (order, -order)
        )
        return Split(main, list(moves))

    def _total(self, value: Reduce | Integral, body: Term) -> Split:
        """The constants are the same for all its terms."""
        before = len(self.provisos)
        main, remainders = self.split(body)
        if any(value.variable in each.order.free for each in self.provisos[before:]):
            raise Unreadable("under a sum or an integral, an order of growth is read only in a sum or a product")
        summed = [Remainder(kind, value.having(body=abs(order))) for kind, order in remainders]
        return Split(main if is_zero(main) else value.having(body=main), summed)


def _number(value: Term) -> Fraction | None:
    match value:
        case Number(number):
            return number
        case Neg(inner) if (found := _number(inner)) is not None:
            return -found
        case Div(Number(above), Number(below)) if below:
            return above / below
    return None

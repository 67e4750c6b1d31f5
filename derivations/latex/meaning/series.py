"""Sums that end with dots, such as 1 + x + x²/2 + ⋯, whose terms show their rule.

A rule is proposed from the last terms, and believed as far back as it gives the earlier ones. Its integers move by
constant strides, and its coefficients may follow one of a few well-known sequences.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from fractions import Fraction
from itertools import product

from derivations.latex.errors import Unreadable
from derivations.latex.meaning.algebra import counter
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.ellipses import integers_of, with_integers
from derivations.latex.meaning.sizes import expanded, gap, is_integer
from derivations.terms import (
    INFINITY,
    ONE,
    ZERO,
    Add,
    Apply,
    Div,
    Identity,
    Mul,
    Name,
    Neg,
    Node,
    Number,
    Pow,
    Reduce,
    Term,
    Use,
    free_names,
    term,
    walk,
)

Rule = Callable[[Term], Term]  # the term that stands so many places after the last one written
ENOUGH = 3  # terms, to show a rule
MAX_EXPONENT = 200
_SEQUENCES: list[tuple[Callable[[int], int], Rule]] = [
    (lambda m: m**2, lambda m: m**2),
    (lambda m: m**3, lambda m: m**3),
    (lambda m: m**4, lambda m: m**4),
    (math.factorial, lambda m: Apply("factorial", (m,))),
    (lambda m: m * (m + 1), lambda m: m * (m + 1)),
    (lambda m: m * (m + 2), lambda m: m * (m + 2)),
    (lambda m: m * (m + 1) // 2, lambda m: m * (m + 1) / 2),
]


def series(attempt: Attempt, terms: list[Term], dots: int) -> list[Term]:
    """The terms, with those that follow the rule gathered into one series. A general term may stand after `dots`."""
    written, general = terms[:dots], terms[dots:]
    if general[1:]:
        raise Unreadable("between two sets of dots there may be only the general term")
    proposed = _general(written, general[0]) if general else _rules(written) if written[1:] else iter(())
    scored = [(_reach(rule, written), rule) for rule in proposed]
    count = max((reach for reach, _ in scored), default=0)
    indexed = any(isinstance(part, Use) and part.indices for part in walk(*written))
    if count < (1 if general else ENOUGH - indexed):
        raise Unreadable("the terms before the dots are too few to show a pattern, or have no evident one")
    best = [rule for reach, rule in scored if reach == count]
    if len({_value(rule(term(2))) for rule in best}) > 1:
        raise Unreadable("the terms before the dots fit more than one pattern")
    if not general and (count < ENOUGH or count < min(len(written), ENOUGH + 1)):
        attempt.guess("the dots continue the pattern for ever")
    index = counter("k")
    return [*written[:-count], Reduce("sum", index.name, ZERO, INFINITY, best[0](index + (1 - count)))]


def _reach(rule: Rule, written: Sequence[Term]) -> int:
    """How many of the last terms the rule gives."""
    wrong = (n for n, item in enumerate(reversed(written)) if _value(rule(term(-n))) != _value(item))
    return next(wrong, len(written))


def _general(written: Sequence[Term], general: Term) -> Iterator[Rule]:
    """The general term, in the one name that only it has, from each place that the written terms may end at."""

    def at(node: Term, name: Name, value: Term) -> Term:
        return value if node == name.use else node.map(lambda child: at(child, name, value))

    def rule(name: Name, last: int) -> Rule:
        return lambda k: at(general, name, expanded(k + last))

    known = free_names(*written)
    for name in (name for name in general.free if name not in known and not (name.ranges or name.inputs)):
        yield from (rule(name, last) for last in range(len(written) + 3))


def _rules(written: Sequence[Term]) -> Iterator[Rule]:
    before, last = (isinstance(item, Neg) for item in written[-2:])
    sizes = [item.operand if isinstance(item, Neg) else item for item in written[-ENOUGH:]]

    def signed(rule: Rule) -> Rule:
        if before != last:
            return lambda k: Pow(term(-1), expanded(k + int(last))) * rule(k)
        return (lambda k: Neg(rule(k))) if last else rule

    if whole := _striding(*sizes[-2:]):
        yield signed(whole)
    above, below, rests = zip(*map(_coefficient, sizes), strict=True)
    rest = (lambda _: rests[-1]) if rests[-1] == rests[-2] else _striding(*rests[-2:])
    if rest and len(sizes) == ENOUGH:
        for top, bottom in product(_sequences(above), _sequences(below)):
            yield signed(_scaled(top, bottom, rest))


def _scaled(top: Rule, bottom: Rule, rest: Rule) -> Rule:
    return lambda k: top(k) / bottom(k) * rest(k)


def _striding(before: Term, last: Term) -> Rule | None:
    """The rule by which each integer in a term moves on as it did from the term before."""
    old, new = integers_of(before, last), integers_of(last, last)
    strides = [gap(b, a) for a, b in zip(old, new, strict=True)] if old and new else []
    if not new or None in strides or not any(strides):
        return None
    moves = list(zip(new, strides, strict=True))
    return lambda k: with_integers(last, (expanded(a + k * term(by)) if by else a for a, by in moves))


def _sequences(numbers: Sequence[Fraction]) -> Iterator[Rule]:
    """The well-known sequences that end with three numbers."""
    a, b, c = numbers

    def along(rule: Rule, last: Fraction | int, stride: Fraction | int) -> Rule:
        return lambda k: rule(expanded(term(last) + k * term(stride)))

    if c - b == b - a >= 0:
        yield along(lambda m: m, c, c - b)
    elif a and b and a * c == b * b:
        yield lambda k: term(c) * Pow(term(b / a), k)
    for (value, rule), first, stride in product(_SEQUENCES, range(10), (1, 2)):
        if all(value(first + n * stride) == number for n, number in enumerate(numbers)):
            yield along(rule, first + 2 * stride, stride)


def _coefficient(item: Term) -> tuple[Fraction, Fraction, Term]:
    """A numerator, a denominator and what they multiply."""
    match item:
        case Number(value):
            return value, Fraction(1), ONE
        case Mul(left, right):
            (a, b, first), (c, d, second) = _coefficient(left), _coefficient(right)
            return a * c, b * d, second if first == ONE else first if second == ONE else Mul(first, second)
        case Div(above, below):
            (a, b, first), (c, d, second) = _coefficient(above), _coefficient(below)
            return a * d, b * c, first if second == ONE else Div(first, second)
    return Fraction(1), Fraction(1), item


def _value(node: Node) -> Hashable:
    """What is the same for two ways to write a term, such as x and 1 x¹/1!. It only compares terms with a rule."""
    try:
        number, powers = _factors(node)
    except ZeroDivisionError:
        return None
    return number, frozenset(pair for pair in powers.items() if pair[1] and number)


def _factors(node: Node) -> tuple[Fraction, Counter[Hashable]]:
    node = expanded(node) if isinstance(node, Add) and is_integer(node) else node
    match node:
        case Number(value):
            return value, Counter()
        case Identity():
            return Fraction(1), Counter()
        case Neg(inner):
            return _factors(Mul(term(-1), inner))
        case Mul(left, right) | Div(left, right):
            (a, powers), (b, more) = _factors(left), _factors(right)
            (powers.update if isinstance(node, Mul) else powers.subtract)(more)
            return a * b if isinstance(node, Mul) else a / b, powers
        case Pow(base, exponent) if (count := _whole(exponent)) is not None:
            number, powers = _factors(base)
            if max(abs(number.numerator), number.denominator) < 10**MAX_EXPONENT:
                return number**count, Counter({key: power * count for key, power in powers.items()})
        case Apply("factorial", (inner,)) if (count := _whole(inner)) is not None and count >= 0:
            return Fraction(math.factorial(count)), Counter()
        case Apply("exp", (inner,)) if inner.is_scalar and (found := _factors(inner))[0].denominator == 1:
            return Fraction(1), Counter({("exp", frozenset(p for p in found[1].items() if p[1])): int(found[0])})
        case Add(terms) if not any(any(powers.values()) for _, powers in map(_factors, terms)):
            return sum((_factors(each)[0] for each in terms), Fraction(0)), Counter()
    labels = tuple(part for part in node.parts if not isinstance(part, Node | tuple))
    return Fraction(1), Counter([(type(node).__name__, labels, *map(_value, node.children))])


def _whole(value: Term) -> int | None:
    number, powers = _factors(value)
    small = number.denominator == 1 and abs(number) <= MAX_EXPONENT
    return int(number) if small and not (number and any(powers.values())) else None

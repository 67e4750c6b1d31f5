"""Dots with an evident pattern: the terms around them differ only in integers, which move by constant strides."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import takewhile
from typing import Literal

from derivations.latex.errors import Unreadable
from derivations.latex.meaning.algebra import counter, entry, tabulated
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.sizes import expanded, gap, is_integer, shifted
from derivations.terms import (
    INFINITY,
    ONE,
    ZERO,
    Add,
    Apply,
    Cases,
    Div,
    Filled,
    Identity,
    Mul,
    Node,
    Number,
    Pow,
    Reduce,
    Tabulate,
    Term,
    Use,
    term,
)
from derivations.terms.build import equal


@lru_cache(maxsize=1024)
def integers_of(node: Node, model: Node) -> tuple[Term, ...] | None:
    """The integers of `node` at the places where `model` has them, if it has the model's form."""
    if is_integer(model):
        return (node,) if isinstance(node, Term) and is_integer(node) else None
    for form in _forms(node, model):
        if type(form) is type(model) and _labels(form) == _labels(model) and len(form.children) == len(model.children):
            found = list(takewhile(lambda part: part is not None, map(integers_of, form.children, model.children)))
            if len(found) == len(model.children):
                return tuple(item for part in found for item in part or ())
    return None


def _labels(node: Node) -> list[object]:
    """Its parts other than its children, but for the unused column of a table."""
    labels = [part for part in node.parts if not isinstance(part, Node | tuple)]
    return labels[:1] if isinstance(node, Tabulate) else labels


def _forms(node: Node, model: Node) -> Iterator[Node]:
    """The node, and the ways to write it like the model: x is x^1, x/1 or 1 x, and 1 or I is x^0, or 1!."""
    if isinstance(node, Reduce) and isinstance(model, Reduce):
        node = _with_index(node, node.variable.use, model.variable.use).having(variable=model.variable)
    yield node
    if isinstance(node, Term) and isinstance(model, Pow):
        yield from [Pow(node, ONE)] if node.shape == model.shape else []
        yield from [Pow(model.base, ZERO)] if (node == ONE if model.is_scalar else isinstance(node, Identity)) else []
    elif node == ONE and isinstance(model, Apply) and model.function == "factorial":
        yield Apply("factorial", (ONE,))
    elif isinstance(node, Term) and isinstance(model, Div):
        yield Div(node, ONE)
    elif isinstance(node, Term) and isinstance(model, Mul):
        yield from (Mul(ONE, node), Mul(node, ONE))


def _with_index(node: Node, old: Term, new: Term) -> Node:
    return new if node == old else node.map(lambda child: _with_index(child, old, new))


def with_integers(model: Term, integers: Iterator[Term]) -> Term:
    return next(integers) if is_integer(model) else model.map(lambda child: with_integers(child, integers))


class _Pattern:
    """The terms `first + k * strides`, in the form of `model`."""

    def __init__(self, before: Sequence[Term], after: Sequence[Term]) -> None:
        if not before:
            raise Unreadable("no term stands before the dots")
        self.model = after[0] if after else before[-1]
        rows = [integers_of(item, self.model) for item in (*before[-2:], *after[:1])]
        if None in rows[-1 - bool(after) :]:
            raise Unreadable("the terms around the dots have no evident pattern")
        self.last = integers_of(before[-1], self.model) or ()
        self.strides = self._strides(rows[0] if len(before) > 1 else None, rows[-1] if after else None)
        self.count = self._position(after[0]) if after else INFINITY
        self.leading = next((n for n in range(len(before)) if self._position(before[-1 - n]) != term(-n)), len(before))
        self.trailing = 0
        while self.trailing < len(after) and self.count is not None:
            place = self._position(after[self.trailing])
            if place is None or gap(place, self.count) != self.trailing:
                break
            self.trailing += 1
        if self.count is None or (isinstance(self.count, Number) and self.count.value < 1):
            raise Unreadable("the terms around the dots have no evident pattern")

    def _strides(self, previous: Sequence[Term] | None, final: Sequence[Term] | None) -> list[Fraction]:
        moves = [a != b for a, b in zip(self.last, final, strict=True)] if final is not None else None
        if previous is not None:
            strides = [gap(a, b) for a, b in zip(self.last, previous, strict=True)]
            if None not in strides and any(strides) and moves in (None, list(map(bool, strides))):
                return [stride or Fraction(0) for stride in strides]
        if final is None or not any(moves or ()):
            raise Unreadable("the terms before the dots have no evident pattern")
        return [_direction(b - a) for a, b in zip(self.last, final, strict=True)]

    def _position(self, item: Term) -> Term | None:
        """How many strides from the term just before the dots this one is."""
        integers = integers_of(item, self.model)
        if integers is None:
            return None
        triples = list(zip(integers, self.last, self.strides, strict=True))
        places = {expanded((a - b) * term(1 / stride)) for a, b, stride in triples if stride}
        steady = all(gap(a, b) == 0 for a, b, stride in triples if not stride)
        place = places.pop() if len(places) == 1 and steady else None
        return place if place is not None and is_integer(place) else None

    def member(self, index: Term) -> Term:
        """The term numbered `index`, counting from 1 at the first that fits."""
        step = index - self.leading
        moved = (
            expanded(a + step * term(stride)) if stride else a
            for a, stride in zip(self.last, self.strides, strict=True)
        )
        return with_integers(self.model, moved)

    @property
    def length(self) -> Term:
        assert self.count is not None
        return INFINITY if self.count == INFINITY else expanded(self.count + (self.leading + self.trailing - 1))


def _direction(difference: Term) -> Fraction:
    """The sign of a difference such as n - 1, in which the names are large."""
    size = expanded(difference)
    first = size.terms[0] if isinstance(size, Add) else size
    while isinstance(first, Mul):
        first = first.left
    return Fraction((first.value > 0) - (first.value < 0)) if isinstance(first, Number) else Fraction(1)


def continued(
    attempt: Attempt, operation: Literal["sum", "product"], before: list[Term], after: list[Term]
) -> list[Term]:
    """The terms around the dots, with those that fit the pattern gathered into one sum or product."""
    pattern, index = _Pattern(before, after), counter("k")
    member = pattern.member(index)
    if not after:
        if pattern.leading < 2 + (not any(isinstance(item, Use) and item.indices for item in before)):
            raise Unreadable("too few terms stand before the dots to show a pattern")
        attempt.guess("the dots continue the pattern for ever")
    elif pattern.leading == 1 and any(abs(stride) != 1 for stride in pattern.strides if stride):
        attempt.guess("the dots continue the pattern")
    whole = Reduce(operation, index.name, ONE, pattern.length, member)
    return [*before[: len(before) - pattern.leading], whole, *after[pattern.trailing :]]


def padded(attempt: Attempt, before: list[Term], after: list[Term], owner: object) -> Term | None:
    """A column such as 1, 0, ..., 0, in which the dots repeat one scalar, at the length that fits."""
    if not (before and after and before[-1] == after[0] and all(item.is_scalar for item in (*before, *after))):
        return None
    row, rows, usual = counter("r"), attempt.hole(owner), after[0]
    places = [*map(term, range(1, len(before) + 1)), *(shifted(rows, n + 1 - len(after)) for n in range(len(after)))]
    others = [(equal(row, at), item) for at, item in zip(places, (*before, *after), strict=True) if item != usual]
    if not others:
        return Filled(usual, rows, ONE)
    return tabulated((rows, ONE), row, counter("c"), Cases(tuple(others), usual))


def listed(before: list[Term], after: list[Term], index: Use) -> Term:
    """The column of the scalars x_1, ..., x_n, or the matrix with those rows."""
    pattern, column = _Pattern(before, after), counter("c")
    if not after or (pattern.leading, pattern.trailing) != (len(before), len(after)) or before[0].shape[0] != ONE:
        raise Unreadable("the entries around the dots have no evident pattern")
    return tabulated((pattern.length, before[0].shape[1]), index, column, entry(pattern.member(index), ONE, column))


def spliced(before: list[Term], after: list[Term], index: Use) -> list[Term]:
    """As `listed`, between any scalars at the ends that are no part of the pattern, as in 1, x_1, ..., x_n."""
    pattern = _Pattern(before, after)
    head, tail = before[: len(before) - pattern.leading], after[pattern.trailing :]
    if not all(item.is_scalar for item in (*head, *tail)) or (head + tail and not before[-1].is_scalar):
        raise Unreadable("the entries around the dots have no evident pattern")
    return [*head, listed(before[len(head) :], after[: pattern.trailing], index), *tail]

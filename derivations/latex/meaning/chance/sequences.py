"""Distributions of sequences. The joint law is a product with one factor for each member, given those before it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cmp_to_key, reduce
from itertools import pairwise
from typing import NamedTuple

from derivations.latex.errors import Unreadable
from derivations.latex.meaning.algebra import counter
from derivations.latex.meaning.sizes import gap, offset, shifted
from derivations.latex.scope import Binding
from derivations.printing import latex
from derivations.terms import ONE, At, Div, Enumerate, Indicator, Mul, Range, Reduce, Term, Use
from derivations.terms.build import equal


class Part(NamedTuple):
    """A variable of a distribution, or some members of one that is a sequence."""

    binding: Binding
    members: Range | None = None
    value: Term | None = None  # the index of its value, unless that is the variable itself

    @property
    def place(self) -> Term:
        return self.binding.name.use if self.value is None else self.value

    @property
    def latex(self) -> str:
        members = ":".join(latex(each) for each in dict.fromkeys(self.members or ()))
        name = self.binding.name.latex + f"_{{{members}}}" * bool(members)
        return name if self.value is None else f"{name} = {latex(self.value)}"


def summed(parts: Sequence[Part], body: Term) -> Term:
    for each in parts:
        _check_apart(each.binding, _blocks(each.binding, parts) if each.members else ())
    for binding, members, value in reversed(parts):
        assert binding.name.within
        if value is not None:
            raise Unreadable(f"{binding.name.latex} is both set to a value and summed over")
        body = (
            Enumerate(binding.name, *members, body)
            if members
            else Reduce("sum", binding.name, *binding.name.within, body)
        )
    return body


def conditional(distribution: Binding, main: Sequence[Part], given: Sequence[Part]) -> Term:
    """A Markov chain forgets what came before the first member that is given, if no other comes earlier."""
    everything, since = [*main, *given], None
    if distribution.memory == "markov" and len(distribution.variables) == 1 and given:
        first = _blocks(distribution.variables[0], everything)[0][0]
        since = shifted(first, 1) if any(each.members == (first, first) for each in given) else None
    body = _marginal(distribution, everything, since)
    body = Div(body, _marginal(distribution, given, since)) if given else body
    for binding, members, value in everything:
        own = next(each for each in distribution.variables if each.values is binding.values)
        if members and value is not None:
            body = Enumerate(own.name, *members, Indicator(equal(Use(own.name, members[:1]), value)) * body)
        elif not members and (value is not None or binding.name is not own.name):
            body = At(own.name, binding.name.use if value is None else value, body)
    return body


def _blocks(sequence: Binding, parts: Sequence[Part]) -> list[Range]:
    """The runs of members in order, with neighbours joined."""
    start, end = sequence.name.ranges[0]

    def order(a: Term, b: Term) -> int:
        if (difference := gap(a, b)) is not None:
            return (difference > 0) - (difference < 0)
        return -1 if a == start or b == end else 1 if b == start or a == end else 0

    def compared(a: Range, b: Range) -> int:
        if not (sign := order(a[0], b[0]) or order(a[1], b[1])):
            raise Unreadable(f"it is not clear in which order the members of {sequence.name.latex} come")
        return sign

    runs = [each.members for each in parts if each.members and each.binding.values is sequence.values]
    blocks: list[Range] = []
    for lower, upper in sorted(runs, key=cmp_to_key(compared)):
        apart = gap(lower, blocks[-1][1]) if blocks else None
        if apart is not None and apart < 1:
            raise Unreadable(f"a member of {sequence.name.latex} is listed twice")
        blocks.append((blocks.pop()[0] if apart == 1 else lower, upper))
    return blocks


def _check_apart(sequence: Binding, blocks: Sequence[Range]) -> None:
    """Each run must end before the next starts, for all values of the indices."""

    def extreme(place: Term, end: int) -> Term:
        found = offset(place)
        return shifted(found[0].within[end], found[1]) if found and found[0].within else place

    for (_, last), (first, _) in pairwise(blocks):
        pairs = ((first, last), (extreme(first, 0), last), (first, extreme(last, 1)))
        if not any((gap(*pair) or 0) > 0 for pair in pairs):
            raise Unreadable(f"members {latex(last)} and {latex(first)} of {sequence.name.latex} may be the same")


def apart_from(whole: Part, known: Sequence[Part]) -> list[Part]:
    """What is left of a variable or a sequence without some parts."""
    if whole.members is None:
        return [whole] * all(each.binding.values is not whole.binding.values for each in known)
    start, end = whole.members
    edges = [(start, shifted(start, -1)), *_blocks(whole.binding, known), (shifted(end, 1), end)]
    gaps = ((shifted(a[1], 1), shifted(b[0], -1)) for a, b in pairwise(edges))
    return [whole._replace(members=each) for each in gaps if (gap(each[1], each[0]) or 0) >= 0]


def _marginal(distribution: Binding, kept: Sequence[Part], since: Term | None) -> Term:
    """Of a lone sequence, the members after the last that is kept sum to 1, and so do all others that are iid."""
    alone, factors, rest = len(distribution.variables) == 1, list[Term](), list[Part]()
    for own, table in zip(distribution.variables, distribution.tables, strict=True):
        if not own.name.ranges:
            factors.append(Use(table, (own.name.use,), distribution.arguments))
            rest += apart_from(Part(own), kept)
            continue
        blocks, (start, end) = _blocks(own, kept), own.name.ranges[0]
        start, end = start if since is None else since, blocks[-1][1] if alone else end
        separate = alone and distribution.memory == "iid"
        _check_apart(own, blocks if separate else ())
        rest += [] if separate else apart_from(Part(own, (start, end)), kept)
        for lower, upper in blocks if separate else [(start, end)]:
            time = counter("t")
            place = lower if lower == upper else time
            factor = Use(table, (place, Use(own.name, (place,))), distribution.arguments)
            factors.append(factor if lower == upper else Reduce("product", time.name, lower, upper, factor))
    return summed(rest, reduce(Mul, factors or [ONE]))

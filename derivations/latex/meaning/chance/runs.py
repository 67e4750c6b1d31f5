"""Runs of members in a list of variables, as in x_{1:t}, x_{<t} or x_1, ..., x_t."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.heads import Head
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.names import unbold
from derivations.latex.meaning.sizes import gap, shifted
from derivations.latex.scope import Binding
from derivations.latex.syntax import Bracket, Listing, Scripted, Syntax, base_text, scripted
from derivations.latex.tokens import Tokens, split, texts
from derivations.terms import Number, Range

_SHIFTS = {"<": (None, -1), r"\le": (None, 0), ">": (1, 0), r"\ge": (0, 0)}


class Run(NamedTuple):
    """Without an end, it runs to that of the family."""

    head: Scripted  # without its subscript
    first: Tokens = ()
    last: Tokens = ()
    shifts: tuple[int, int] = (0, 0)

    def family(self, attempt: Attempt) -> Binding | None:
        """The family that it is a part of, if that has one index."""
        plain = Head.of(self.head)
        for base in dict.fromkeys((plain.base, unbold(plain.base), plain.base.swapcase())):
            for binding in attempt.scope.bindings.get(base, ()):
                head = binding.head
                alike = (head.sup, head.primes) == (plain.sup, plain.primes)
                if alike and len(head.letters) == 1 and head.sub == head.letters:
                    return binding
        return None

    def span(self, attempt: Attempt, whole: Range) -> Range:
        first, last = (
            shifted(attempt.index(tokens, whole), by) if tokens else end
            for tokens, by, end in zip((self.first, self.last), self.shifts, whole, strict=True)
        )
        backwards = self.first and self.last and (gap(last, first) or 0) < -1
        return (last, first) if backwards or (self.first and isinstance(last, Number) and first.free) else (first, last)


def sides(body: Syntax) -> tuple[Sequence[Syntax], Sequence[Syntax]]:
    """What stands before and after the bar. A semicolon comes before parameters, which count as given."""
    if not isinstance(body, Listing):
        return (body,), ()
    if body.separators.count(r"\mid") > 1 or not set(body.separators) <= {",", ";", r"\mid"}:
        raise Unreadable("a distribution takes its variables, then at most one bar and the given ones")
    cut = next((n for n, separator in enumerate(body.separators, 1) if separator != ","), len(body.parts))
    return body.parts[:cut], body.parts[cut:]


def with_runs(nodes: Sequence[Syntax]) -> list[Syntax | Run]:
    found: list[Syntax | Run] = []
    for before, node in zip((None, *nodes), nodes, strict=False):
        if before is not None and base_text(before) == r"\dots":
            start, end = found[-2] if found[1:] else None, scripted(node)
            if (
                not isinstance(start, Scripted)
                or not base_text(end)
                or Head.of(replace(start, sub=())) != Head.of(replace(end, sub=()))
                or not end.sub
            ):
                raise Unreadable("dots in a list of variables stand between two members of one family")
            found[-2:] = [Run(replace(end, sub=()), start.sub, end.sub)]
        else:
            found.append(_run(scripted(node)) or node)
    return found


def _run(node: Scripted) -> Run | None:
    if isinstance(node.base, Bracket) and node.base.kind in (r"\{", "(") and base_text(node.base.body) and node.sup:
        member, start = scripted(node.base.body), split(node.sub, {"="})  # as in \{x_i\}_{i=1}^n
        counted = len(start) == 2 and texts(start[0]) == texts(member.sub)
        return Run(replace(member, sub=()), start[1], node.sup) if counted else None
    if not base_text(node) or not node.sub:
        return None
    head, ends = replace(node, sub=()), split(node.sub, {":"})
    if node.sub[0].text in _SHIFTS:
        up, down = _SHIFTS[node.sub[0].text]
        return Run(head, (), node.sub[1:], (0, down)) if up is None else Run(head, node.sub[1:], (), (up, 0))
    return Run(head, ends[0], ends[1]) if len(ends) == 2 else None

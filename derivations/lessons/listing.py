"""The values that a reader needs to follow one formula: those of its names, and of its functions at its own points."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from derivations import terms as t
from derivations.falsify import Instance, Unevaluable
from derivations.lessons.cases import rounded, short, written_out
from derivations.printing import plain, text
from derivations.terms import Name, Node, Term, Use, bare_random

MOST_LINES = 8  # beyond which short values share a line
MOST_MEMBERS = 6  # of a family under a sum
WIDTH = 80
LONGEST_FORMULA = 60  # of a function
APPROACH = (1, 10, 100)  # how far a limit is followed, for the reader

Bound = Mapping[Name, Node]  # each variable, and the node that binds it


class Entry(Struct, frozen=True):
    term: str
    table: str  # of its values
    where: str = ""
    integer: bool = False

    @property
    def words(self) -> str:
        return f"{self.term} = {self.table}{self.where}"


def listing(nodes: Sequence[Node], found: Instance, known: Iterable[Term] = ()) -> list[str]:
    """A line for each value in the nodes, other than the terms whose values are `known` already."""
    uses = sorted((pair for node in nodes for pair in _uses(node, {})), key=lambda pair: not _is_plain(pair[0]))
    given = {term for term in known if not _is_plain(term)}
    unique: dict[object, Entry] = {}  # a family under two sums is listed once
    for use, bound in uses:
        if use not in given and (entry := _entry(use, bound, found)):
            unique.setdefault((use.name, entry.table) if bound and isinstance(use, Use) else entry, entry)
    entries = dict.fromkeys(unique.values())
    integers = ", ".join(entry.words for entry in entries if entry.integer)
    lines = [*filter(None, [integers]), *(entry.words for entry in entries if not entry.integer)]
    laws = _laws([use.name for use, _ in uses if isinstance(use, Use) and use.name.random], found.values)
    return [*_packed(lines), *_packed(laws)] if len(lines) + len(laws) > MOST_LINES else [*lines, *laws]


def _is_plain(term: Term) -> bool:
    return isinstance(term, Use) and term.name.body is None and not term.children


def _uses(node: Node, bound: Bound) -> Iterator[tuple[Term, Bound]]:
    """The names that are written, and those behind a random one that is defined, with the binders that they are in."""
    match node:
        case Use(name) if name in bound and not name.ranges:
            return
        case Use(Name(body=Term() as body) as name) if bare_random(body):
            yield from _uses(body, {**bound, **dict.fromkeys(name.parameters, node)})
        case Use() | t.Written() if node.free or isinstance(node, Use):
            yield node, {name: binder for name, binder in bound.items() if name in node.free}
    if isinstance(node, t.Written) and not bare_random(node):  # such as p(x | z), of which only x and z are written
        points = (name for name in node.free if name not in bound and not (name.ranges or name.inputs or name.random))
        yield from ((name.use, {}) for name in points if name.within != (t.ONE, t.INFINITY))
        return
    own = [*getattr(node, "variables", ()), *(getattr(node, key, None) for key in ("variable", "row", "column"))]
    inner = {**bound, **{name: node for name in own if isinstance(name, Name)}}
    for child in node.children:
        yield from () if child in _unwritten(node) else _uses(child, inner)


def _unwritten(node: Node) -> Sequence[Node]:
    """The sizes that a formula does not print."""
    if isinstance(node, t.Reduce) and node.variable.within == (node.lower, node.upper):
        return node.lower, node.upper
    return node.shape if isinstance(node, t.Filled | t.Identity | t.Tabulate) else ()


def _entry(use: Term, bound: Bound, found: Instance) -> Entry | None:
    name = use.name if isinstance(use, Use) else Name("")
    whole = found.values.get(name.latex) if name.body is None else None
    if bare_random(use):
        return None
    if not (isinstance(whole, str) and len(whole) <= LONGEST_FORMULA):
        with suppress(Unevaluable):
            if entry := _at_its_points(use, bound, found):
                return replace(entry, integer=name.field == "integer" and not use.children)
    return None if whole is None or (bound and isinstance(whole, dict)) else Entry(plain(name.latex), short(whole))


def _at_its_points(use: Term, bound: Bound, found: Instance) -> Entry | None:
    """Under a sum or in a table, at each index, and under an integral, at its upper end."""
    ends, spans, there = [], {}, use
    for name, binder in bound.items():
        match binder:
            case t.Integral(upper=end) if end != t.INFINITY and end.shape == name.shape:
                ends.append(f"{plain(name.latex)} = {text(end)}")
                there = t.At(name, end, there)
            case t.Reduce(lower=lower, upper=upper) if upper != t.INFINITY and lower != -t.INFINITY:
                spans[name] = range(int(found.value(lower).item()), int(found.value(upper).item()) + 1)
            case t.Tabulate():
                spans[name] = range(1, int(found.value(binder.shape[name is binder.column]).item()) + 1)
            case _:
                return None
    cells = [there]
    for name, span in spans.items():
        cells = [t.At(name, t.term(index), cell) for cell in cells for index in span]
    if not 0 < len(cells) <= MOST_MEMBERS:
        return None
    indices = [f"{plain(name.latex)} = {', '.join(map(str, span))}" for name, span in spans.items()]
    where = "".join(f" {word} {' and '.join(parts)}" for word, parts in (("for", indices), ("at", ends)) if parts)
    return Entry(text(use), ", ".join(rounded(found.value(cell)) for cell in cells), where)


def _laws(names: Sequence[Name], values: Mapping[str, Any]) -> list[str]:
    """The joint law of the random names that take a few values."""
    shown = dict.fromkeys(name.latex for name in names)
    tables: dict[str, Any] = {}
    for key, chances in values.items():
        group = key.removeprefix(r"\Pr(").removesuffix(")").split(", ") if key.startswith(r"\Pr(") else []
        if own := [name for name in group if name in shown]:
            tables |= {name: values[name] for name in own} | {rf"\Pr({', '.join(own)})": chances}
    return written_out(tables)


def _packed(lines: Sequence[str]) -> list[str]:
    """Each line joins the first that has room for it."""
    packed: list[str] = []
    for line in lines:
        room = next((n for n, other in enumerate(packed) if len(other) + len(line) + 3 <= WIDTH), None)
        if room is None:
            packed.append(line)
        else:
            packed[room] += f";  {line}"
    return packed


def approach(claim: Node, found: Instance) -> list[str]:
    """A few values on the way to each limit, and of the ratio that an O() says is bounded."""
    limits = [side for side in claim.children if isinstance(side, t.Limit)]
    if isinstance(claim, t.BigO):
        error = claim.left if claim.right == t.ZERO else claim.left - claim.right
        limits = [t.Limit(claim.variable, claim.target, error / claim.order, claim.side)]
    lines = []
    for limit in limits:
        endless, sign = limit.point in (t.INFINITY, -t.INFINITY), -1 if limit.side == "-" else 1
        with suppress(Unevaluable, t.ShapeError):
            start = 0 if endless else found.value(limit.point).item().real
            points = [
                n * (1 if limit.point == t.INFINITY else -1) if endless else start + sign / 10 / n for n in APPROACH
            ]
            values = [found.value(t.At(limit.variable, t.term(point), limit.body)) for point in points]
            if np.isfinite(values).all():
                pairs = [(rounded(value), f"{point:g}") for value, point in zip(values, points, strict=True)]
                if sum(len(value) for value, _ in pairs) < WIDTH / 2:
                    pairs = [(", ".join(value for value, _ in pairs), ", ".join(point for _, point in pairs))]
                lines += [
                    f"{text(limit.body)} = {value} at {plain(limit.variable.latex)} = {at}" for value, at in pairs
                ]
    return lines

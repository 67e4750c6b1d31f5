"""A term at one point of a table: each variable is replaced by its value there, inside definitions too."""

import re
from collections.abc import Callable
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.meaning.names import unbold
from derivations.latex.meaning.sizes import gap
from derivations.latex.meaning.stand_ins import stem
from derivations.terms import (
    ZERO,
    At,
    Binder,
    Covariance,
    Derivative,
    Entry,
    Expectation,
    Name,
    Node,
    Relation,
    Term,
    Use,
)

_SYMBOL = re.compile(r"\\(?:mathrm|text)\{\w{2,}\}|\\(?!mathbf|mathrm|text)[a-zA-Z]+\{[^{}]*\}|\\[a-zA-Z]+|[a-zA-Z]")


def is_kin(name: Name, variable: str) -> bool:
    """Whether a name may change with a variable: as x_1 and f_x may with x, or a bold x with x_1."""
    own, letter = unbold(name.latex), stem(variable)
    scripts, others = own[len(stem(own)) :], unbold(variable)[len(letter) :]
    if stem(own) != letter:
        return letter in _SYMBOL.findall(scripts)
    if "'" in others and "'" not in scripts and (name.ranges or "_" in scripts):  # the copies z_i' of z_i
        return False
    if name.ranges or scripts == others or ":" in scripts + others or "-" in scripts[:3] + others[:3]:
        return True
    whole, part = sorted((scripts, others), key=len)
    return not whole and part.lstrip("'").startswith(("_", "^{(")) and part not in ("_0", "_{0}")


class Move(Struct):
    """One binder's change to its body."""

    points: dict[Term, Term]  # the value of each variable that it names
    varies: Callable[[Name], bool]  # which other names change
    moved: Callable[[Use], Term]  # what such a name becomes
    held: Callable[[Node], bool]  # the parts that stay as they are
    equal: Callable[[Term, Term], Term] | None = None  # positive where two reals that change are equal
    averages: bool = False  # whether it is a mean
    done: dict[tuple[Node | Name, frozenset[Name]], Any] = field(default_factory=dict)

    def of(self, node: Any, hidden: frozenset[Name] = frozenset()) -> Any:
        """The node at the point. `hidden` are the names that a nearer binder has."""
        if (node, hidden) not in self.done:
            self.done[node, hidden] = self._changed(node, hidden)
        return self.done[node, hidden]

    def _changed(self, node: Any, hidden: frozenset[Name]) -> Any:
        if isinstance(node, Name):
            body = self.of(node.body, hidden | set(node.parameters))
            return node if body == node.body else replace(node, body=body)
        if hidden.isdisjoint(node.free):
            if node in self.points:
                return self.points[node]
            if self.held(node) or self._is_other_member(node):
                return node
        if isinstance(node, Binder):
            inner = hidden | {node.variable}
            outside = [getattr(node, part, None) for part in ("lower", "upper", "point", "value")]
            if any(part == node.body != self.of(part, hidden) != self.of(part, inner) for part in outside if part):
                raise Unreadable(f"{node.variable.latex} is bound twice")
            return node.map(lambda child: self.of(child, hidden if child in outside else inner))
        if isinstance(node, Expectation | Covariance):
            hidden |= self._averaged(node)
        if isinstance(node, Derivative) and self.of(node.variable, hidden) != node.variable:
            return self._derivative(node, hidden)
        changed = node.map(lambda child: self.of(child, hidden))
        if self.equal and isinstance(changed, Relation) and changed != node and _equates_reals(changed):
            return Relation(self.equal(changed.left, changed.right), ">" if changed.sign == "=" else "<=", ZERO)
        return self._use(changed, hidden) if isinstance(changed, Use) else changed

    def _use(self, use: Use, hidden: frozenset[Name]) -> Term:
        name = use.name
        if name.body is not None:
            return Use(self.of(name, hidden), use.indices, use.arguments)
        if name in hidden or not self.varies(name):
            return use
        if name.field != "real":
            raise Unreadable(f"{name.latex} may vary here, and is not real")
        return self.moved(use)

    def _averaged(self, node: Expectation | Covariance) -> set[Name]:
        """The names that an inner mean binds. It may be meant to leave the table's own variables alone."""
        if isinstance(node, Expectation) and node.over:
            return set(node.over)
        random = {name for name in node.free if name.random}
        named = any(name in point.free for point in self.points for name in random)
        if (named and len(random) > 1) or (not self.averages and (named or any(map(self.varies, random)))):
            raise Unreadable("a mean does not say whether it is over the variable of the operator around it")
        return random

    def _derivative(self, node: Derivative, hidden: frozenset[Name]) -> Term:
        variable = node.variable.array if isinstance(node.variable, Entry) else node.variable
        if not isinstance(variable, Use) or variable.children or variable.name.body is not None or variable.name.random:
            raise Unreadable("a derivative is by a name that the operator around it moves")
        return At(variable.name, self.of(variable, hidden), self.of(node, hidden | {variable.name}))

    def _is_other_member(self, node: Node) -> bool:
        """Whether this is x_{t-1}, where the only variables of its family are such as x_t."""
        owner, indices = _member(node)
        fellows = [others for point in self.points for own, others in [_member(point)] if own == owner]
        apart = (any(gap(a, b) for a, b in zip(indices, others, strict=True)) for others in fellows)
        return owner is not None and bool(fellows) and all(apart)


def _equates_reals(relation: Relation) -> bool:
    """Sampled points never coincide, although the members of a set may."""
    return relation.sign in ("=", "!=") and any(name.field == "real" for name in relation.free)


def is_outside(node: Node, first: Term, last: Term) -> bool:
    """Whether this is a member of their family that comes before the first or after the last."""
    (owner, own), (start, before), (end, after) = map(_member, (node, first, last))
    if owner is None or not owner == start == end or before[1:] != after[1:]:
        return False
    return (gap(before[0], own[0]) or 0) > 0 or (gap(own[0], after[0]) or 0) > 0


def _member(node: Node) -> tuple[object, tuple[Term, ...]]:
    if isinstance(node, Entry):
        return node.array, (node.row, node.column)
    plain = isinstance(node, Use) and node.indices and not node.arguments and node.name.body is None
    return (node.name, node.indices) if isinstance(node, Use) and plain else (None, ())

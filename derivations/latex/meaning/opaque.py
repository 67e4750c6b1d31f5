"""Stand-ins for the pieces of a step that are not interpreted."""

from collections.abc import Callable, Sequence

from derivations.latex.meaning.attempt import Attempt, Factor
from derivations.latex.scope import Scope
from derivations.latex.syntax import Item, Syntax
from derivations.terms import Node

Made = tuple[list[Factor], int]


def tolerating(
    read: Callable[[Attempt, Syntax, Sequence[Item]], Made], attempt: Attempt, node: Syntax, rest: Sequence[Item]
) -> Made:
    return read(attempt, node, rest)


def pieces_in(scope: Scope, *nodes: Node) -> tuple[str, ...]:
    """What the stand-ins in some nodes stand for, as the author wrote it."""
    stand_ins = set((scope.stand_ins or {}).values())
    return tuple(dict.fromkeys(name.latex for node in nodes for name in node.free if name in stand_ins))

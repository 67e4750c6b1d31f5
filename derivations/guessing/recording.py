"""Turns a statement into what later steps may use.

An equation that was itself checked is never kept: if it is true it adds nothing, and if not it would hide a slip.
"""

from collections.abc import Collection
from dataclasses import dataclass

from derivations.guessing.calls import arguments, plain
from derivations.guessing.facts import Fact, Facts, definable, letters, variables
from derivations.guessing.mentions import Mention, head_of, is_capital, letter, mentions, tree_of
from derivations.guessing.notes import Note, declared
from derivations.latex.layout import Link, Side
from derivations.latex.syntax import Bracket, Grid, Scripted, scripted
from derivations.latex.tokens import texts

EQUALS = ("=", ":=", "=:", r"\equiv")


@dataclass(frozen=True)
class Statement:
    """A chain of links."""

    links: tuple[Link, ...]
    written: tuple[Side, ...]
    sides: tuple[Side, ...]  # with its probabilities named
    line: str = ""
    display: int = 0

    @property
    def equal(self) -> tuple[Side, ...]:
        """The sides that are joined to the first by equals signs."""
        signs = [link.sign.text in EQUALS for link in self.links] + [False]
        return self.sides[: signs.index(False) + 1]

    @property
    def is_equation(self) -> bool:
        return len(self.equal) == len(self.sides)


def record(
    facts: Facts,
    statement: Statement,
    line: str,
    *,
    inline: bool = False,
    solved: bool = False,
    checked: Collection[int] = (),
) -> None:
    """`solved` says that the statement follows from the one before, and `checked` which of its links were claims."""

    def add(left: Side, bodies: tuple[Side, ...], sign: str = "") -> None:
        particular = not variables(bodies[-1]) or (
            inline and head_of(bodies[-1]) is not None and not mentions(bodies[-1])[1:]
        )
        kind = "equation" if sign else "value" if particular else "solution" if solved else "definition"
        facts.add(Fact(left, bodies, line, facts.section, facts.display, kind, sign or "=", inline))

    sides, first = statement.equal, statement.links[0]
    for link in statement.links if not inline else ():
        if link.sign.text in (r"\in", r"\sim"):
            for key, note in declared((*statement.sides[0].tokens, link.sign, *link.right.tokens), line):
                facts.remark(key, note)
    if first.sign.text in ("<", ">", r"\le", r"\ge") and len(statement.links) == 1 and 0 not in checked:
        add(statement.sides[0], statement.sides[1:], first.sign.text)
    introduced = False
    for number, side in enumerate(sides if sides[1:] else ()):
        others = tuple(other for other in sides if other is not side and not _mentions_itself(side, other))
        head = definable(side)
        if (
            head is None
            or (number and (facts.definition(head) or not others or number - 1 in checked))
            or not _redefines(facts, side, head)
        ):
            continue
        if number and introduced and definable(sides[0]) and len(sides) == 2:
            continue
        introduced = True
        if rank := next(filter(None, map(_spelt_out, sides)), 0):
            facts.remark(head.key, Note(line, rank)) if not head.call and facts.note(head.key).rank != rank else None
        bodies = (
            tuple(other for other in others if (variables(other) and not definable(other)) or len(others) == 1)
            or others[-1:]
        )
        bodies = tuple(body for body in bodies if not _is_own_entries(head, body))
        if bodies:
            add(side, bodies)
        else:
            facts.forget(side.tokens)
    if sides[1:] and not introduced and not (0 in checked and len(sides) == 2):
        add(sides[0], sides[1:], "=")


def _redefines(facts: Facts, side: Side, head: Mention) -> bool:
    """A call at other arguments than the parameters, such as R(\\hat\\theta), states a value of the function."""
    old = facts.definition(head)
    if old is None or not head.call or plain(arguments(side, head)) == plain(arguments(old.left, old.head)):
        return True
    return not any(text.startswith((r"\hat", r"\bar")) or text == "*" for text in texts(arguments(side, head)))


def _mentions_itself(side: Side, body: Side) -> bool:
    head = head_of(side)
    return head is not None and any(head.key.covers(mention.key) for mention in mentions(body))


def _spelt_out(side: Side) -> int:
    """The rank of an array that is written entry by entry, else 0."""
    tree = tree_of(side.tokens)
    tree = scripted(tree).base if isinstance(tree, Scripted) else tree
    tree = tree.body if isinstance(tree, Bracket) else tree
    if not isinstance(tree, Grid) or tree.kind in ("cases", "vmatrix") or r"\{" in texts(side.tokens[:1]):
        return 0
    if any(is_capital(mention.key.base) or r"\mathbf" in mention.key.base for mention in mentions(side)):
        return 0
    return 2 if len(tree.rows) > 1 and len(tree.rows[0]) > 1 else 1 if len(tree.rows) > 1 else 0


def _is_own_entries(head: Mention, body: Side) -> bool:
    """Whether an equation such as x = (x_1, ..., x_n) only names the entries."""
    own = letter(head.key.base).lower()
    entries = all(mention.key.lower and r"\mathbf" not in mention.key.base for mention in variables(body))
    return (
        entries
        and {letter(name) for name in letters(variables(body))} == {own}
        and not head.key.lower
        and ("," in body.text or r"\begin" in body.text)
    )

"""A chain of links as a whole: which links only introduce a name, and what later steps may use of it.

An equation that was itself checked is never kept: if it is true it adds nothing, and if not it would hide a slip.
"""

import re
from collections.abc import Collection, Sequence

from msgspec import Struct

from derivations.guessing.calls import arguments, is_probability, plain
from derivations.guessing.facts import Fact, Facts, Kind, definable, letters, variables
from derivations.guessing.mentions import Mention, head_of, is_bold, is_capital, mentions, tree_of
from derivations.guessing.notes import Note, declared
from derivations.guessing.parts import Directive
from derivations.latex.layout import Link, Side
from derivations.latex.syntax import Bracket, Grid, scripted
from derivations.latex.tokens import Token, spell, texts
from derivations.latex.typography import letter, word

EQUALS = ("=", ":=", "=:", r"\equiv")
INEQUALITIES = ("<", ">", r"\le", r"\ge")
_VERBS = {r"\sim": "declares", r"\in": "declares", r"\gets": "updates", ":=": "defines"}


class Statement(Struct, frozen=True):
    links: tuple[Link, ...]
    written: tuple[Side, ...]
    sides: tuple[Side, ...]  # with its probabilities named
    line: str
    notations: tuple[Directive, ...] = ()  # by which its sides were respelt

    @property
    def equal(self) -> tuple[Side, ...]:
        """The sides that are joined to the first by equals signs."""
        signs = [link.sign.text in EQUALS for link in self.links] + [False]
        return self.sides[: signs.index(False) + 1]

    def name(self, position: int) -> str:
        return self.written[position].text.strip()


def introduction(facts: Facts, statement: Statement, position: int, *, derived: bool) -> tuple[int, str] | None:
    """If a link makes no claim: the position of the side that it is about, and what it does.

    `derived` says that the statement seems to follow from the equation before it.
    """
    sign, (left, right) = statement.links[position].sign.text, statement.sides[position : position + 2]
    if sign == "=:" or (sign == ":=" and head_of(right) and not head_of(left)):
        return position + 1, f"it defines {statement.name(position + 1)}"
    if sign in _VERBS and (head_of(left) or head_of(statement.sides[0]) or sign == ":="):
        subject = position if head_of(left) or sign == ":=" else 0
        return subject, f"it {_VERBS[sign]} {statement.name(subject)}"
    if sign not in EQUALS or _is_of_one_law(statement.written[position : position + 2]):
        return None
    if not position and (logged := _under_log(left)) and not facts.definition(mentions(logged)[0]):
        return 0, f"it defines {statement.name(0)}"
    if (head := definable(left)) and not position and _is_recurrence(head, right):
        return 0, f"it defines {statement.name(0)} by a recurrence"
    if (head := definable(left)) and not (derived and not position):
        old = facts.definition(head)
        if old and plain(right.tokens) in [plain(body.tokens) for body in old.bodies]:
            return position, f"it restates {old.line}"
        if (
            old is None
            and not _depends(facts, right, head)
            and not (position and _is_known(facts, statement, position))
        ):
            return position, f"it defines {statement.name(position)}"
        if old and not position and _is_fresh_start(facts, statement, head, old):
            return position, f"it defines {statement.name(position)} anew"
    head = definable(right) if variables(left) and not definable(left) else None
    if head and not (facts.definition(head) or _is_usual(head) or _is_known(facts, statement, position + 1)):
        return position + 1, f"it defines {statement.name(position + 1)}"
    return None


def _is_of_one_law(sides: Sequence[Side]) -> bool:
    """Whether an equation relates only probabilities of one letter, as Bayes' rule does."""
    calls = [[use for use in variables(side) if is_probability(use, arguments(side, use))] for side in sides]
    inside = {
        text for side, found in zip(sides, calls, strict=True) for use in found for text in texts(arguments(side, use))
    }
    laws = {use.key.base for found in calls for use in found}
    return (
        all(calls)
        and len(laws) == 1
        and all(use.key.base in laws | inside and not use.key.parts for use in variables(*sides))
    )


def _under_log(side: Side) -> Side | None:
    """The call in a side such as log L(w)."""
    inner = Side(side.tokens[1:])
    head = definable(inner) if texts(side.tokens[:1]) in ((r"\mathrm{log}",), (r"\mathrm{ln}",)) else None
    return inner if head and head.call else None


def _is_recurrence(head: Mention, body: Side) -> bool:
    """Whether a member of a family, such as x_{t+1}, is given by other members."""
    scripts = [
        spell((*use.node.sub, *use.node.sup)) for use in (head, *variables(body)) if use.key.base == head.key.base
    ]
    return bool(scripts[1:]) and scripts[0] not in scripts[1:] and bool(re.search(r"[+-] ?1", "".join(scripts)))


def _is_usual(head: Mention) -> bool:
    """Whether a name means something without a definition: a mean, or a size."""
    return head.key.base.startswith(r"\bar") or head.key.latex() in ("d", "n", "N")


def _depends(facts: Facts, side: Side, head: Mention) -> bool:
    return any(head.key.covers(use.key) for use in facts.sources(side))


def _is_known(facts: Facts, statement: Statement, position: int) -> bool:
    """Whether the name that is a later side of a chain has appeared in an earlier one."""
    return letters(mentions(statement.sides[position])[:1]) <= letters(facts.sources(*statement.sides[:position]))


def _is_fresh_start(facts: Facts, statement: Statement, head: Mention, old: Fact) -> bool:
    """Whether a defined name gets a new meaning: other parameters, or names that its definition does not lead to."""
    left, right = statement.sides[:2]
    if _is_evaluation(facts, left, head):
        return False
    if head.call and old.head.call and plain(arguments(left, head)) != plain(arguments(old.left, old.head)):
        return True
    known = {name.removeprefix(r"\bar") for name in letters(facts.sources(left))}
    new = letters(use for use in variables(right) if not facts.definition(use))
    return old.kind == "value" or not variables(right) or not {name.removeprefix(r"\bar") for name in new} <= known


def _is_evaluation(facts: Facts, side: Side, head: Mention) -> bool:
    r"""A call at other arguments than the parameters, such as R(\hat\theta), states a value of the function."""
    old = facts.definition(head)
    if old is None or not head.call or plain(arguments(side, head)) == plain(arguments(old.left, old.head)):
        return False
    if len(head.arguments) != len(old.head.arguments):
        return False
    new = set(texts(arguments(side, head))) - set(texts(arguments(old.left, old.head)))
    return any(text.startswith((r"\hat", r"\bar")) or text == "*" for text in new)


def record(
    facts: Facts, statement: Statement, subjects: Collection[int], *, kind: Kind = "definition", inline: bool = False
) -> None:
    """Keep what a statement says of the sides at `subjects`, and of its first side if that is a name."""
    sides = statement.equal
    for link in statement.links if not inline else ():
        if link.sign.text in (r"\in", r"\sim"):
            for key, note in declared((*statement.sides[0].tokens, link.sign, *link.right.tokens), statement.line):
                facts.remark(key, note)
    if logged := _under_log(sides[0]):
        sides = (logged, *(Side((Token(r"\mathrm{exp}"), Token("("), *side.tokens, Token(")"))) for side in sides[1:]))
    for number, side in enumerate(sides if sides[1:] else ()):
        head = definable(side)
        if head is None or (number and number not in subjects) or _is_evaluation(facts, side, head):
            continue
        if (rank := next(filter(None, map(_spelt_out, sides)), 0)) and not head.call:
            facts.remark(head.key, Note(statement.line, rank))
        others = [other for other in sides if other is not side and not _is_about_itself(head, other)]
        bodies = [other for other in others if variables(other) and not definable(other)] or others[-1:]
        exact = [body for body in bodies if not is_loose(body)]
        if not bodies:
            facts.forget(side.tokens)
        if bodies := exact:
            particular = not variables(bodies[-1]) or (inline and bool(definable(bodies[-1])) and not head.call)
            facts.add(facts.made(side, tuple(bodies), statement.line, "value" if particular else kind, inline=inline))


def is_loose(side: Side) -> bool:
    """Whether a side holds only up to a constant or a remainder."""
    used = mentions(side)
    return any(
        word(use.key.base).lower().startswith("const") or (letter(use.key.base) == "O" and use.call) for use in used
    )


def _spelt_out(side: Side) -> int:
    """The rank of an array of scalars that is written entry by entry, else 0."""
    tree = tree_of(side.tokens)
    tree = scripted(tree).base if tree else None
    tree = tree.body if isinstance(tree, Bracket) else tree
    if not isinstance(tree, Grid) or tree.kind in ("cases", "vmatrix") or side.tokens[0].text == r"\{":
        return 0
    if any(is_capital(mention.key.base) or is_bold(mention.key.base) for mention in mentions(side)):
        return 0
    return 0 if len(tree.rows) < 2 else 2 if len(tree.rows[0]) > 1 else 1


def _is_about_itself(head: Mention, body: Side) -> bool:
    """Whether the name is in the body too, or the body only lists its entries, as in x = (x_1, ..., x_n)."""
    used = variables(body)
    if any(head.key.covers(mention.key) for mention in used):
        return True
    entries = all(mention.key.parts and not is_bold(mention.key.base) for mention in used)
    own = {letter(mention.key.base).lower() for mention in used} == {letter(head.key.base).lower()}
    return entries and own and not head.key.lower and ("," in body.text or r"\begin" in body.text)

"""What a chain adds to the knowledge of later steps."""

from collections.abc import Sequence

from msgspec.structs import replace

from derivations.latex.layout import Side
from derivations.latex.syntax import Bracket, Grid, scripted
from derivations.latex.tokens import Token, texts
from derivations.latex.typography import letter, word
from derivations.reading.context.chains import Chain
from derivations.reading.context.facts import Fact, Kind, Life
from derivations.reading.context.knowledge import Knowledge
from derivations.reading.context.recurrences import is_recurrence
from derivations.reading.evidence.notes import Note
from derivations.reading.names.mentions import (
    INDICES,
    Mention,
    definable,
    is_bold,
    is_capital,
    mentions,
    tree_of,
    variables,
)
from derivations.reading.names.sides import bracketed, same, side_of
from derivations.steps import Step


def related(
    known: Knowledge,
    chain: Chain,
    first: int,
    last: int,
    kind: Kind,
    *,
    life: Life = "scope",
    support: Sequence[Step] = (),
) -> Knowledge:
    """With the relation between two sides of a chain."""
    left, right = chain.sides[first], chain.sides[last]
    if is_loose(left) or is_loose(right) or not variables(left, right):
        return known
    sign = chain.links[first].sign.text if last == first + 1 and first + 1 >= len(chain.equal) else "="
    written = f"{chain.typed(first)} {sign} {chain.typed(last)}"
    return known.stating(Fact(left, sign, right, kind, written, chain.origins[first], life, tuple(support)))


def _is_plain_name(side: Side) -> bool:
    return bool((head := definable(side)) and (head.key.upper or not head.node.sup))


def named(
    known: Knowledge,
    chain: Chain,
    subjects: Sequence[int],
    *,
    kind: Kind = "definition",
    life: Life = "scope",
    support: Sequence[Sequence[Step]] = (),
    earlier: Fact | None = None,
    inline: bool = False,
) -> Knowledge:
    """With the expressions that a chain gives to the names at `subjects`. `life` is that of a particular value.

    A later expression rests on the links that lead to it, and so on the `support` of each.
    """
    sides = list(chain.equal)
    if logged := under_log(sides[0]):
        sides = [logged, *(side_of((Token(r"\mathrm{exp}"), *bracketed(side.tokens))) for side in sides[1:])]
    for subject, head in ((n, head) for n in subjects if (head := definable(sides[n]))):
        if (rank := next(filter(None, map(_spelt_out, sides)), 0)) and not head.call:
            known = known.noting(head.key, Note(chain.origins[0], rank))
        bodies, fact = _bodies(sides, subject, head), earlier
        if not (bodies or inline or any(map(is_loose, sides))):
            known = known.undefining(head.key)
        for body in bodies:
            first, last, right = min(subject, body), max(subject, body), sides[body]
            constant = not (mentions(right) or _spelt_out(right) or fact) and kind == "definition"
            particular = constant or (inline and _is_plain_name(right) and not head.call)
            fact = Fact(
                sides[subject],
                "=",
                right,
                "recurrence"
                if is_recurrence(head, right)
                else "value"
                if particular
                else "solution"
                if subject > body and chain.links[first].sign.text == "="
                else kind,
                f"{chain.typed(subject)} = {chain.typed(body)}",
                chain.origins[last - 1],
                life if particular else "scope",
                tuple(step for each in support[first:last] for step in each),
                fact,
                unaliased=None if logged else chain.written[body],
            )
        if fact and bodies:
            old = None if earlier else known.definition(head)
            if old and not same(old.root.right, fact.root.right):
                rest = known.without_consequences(head.key)
                known = rest if fact.life == "scope" else known.suspending(rest)
            known = known.stating(fact)
            if fact.kind == "recurrence" and not fact.support and None not in head.key.parts:
                known = known.stating(replace(fact, kind="definition"))  # x_{t+1} is also a name of its own
    return known


def _bodies(sides: Sequence[Side], subject: int, head: Mention) -> list[int]:
    """The sides to keep for a name: the first and the last expression, or for a name on the right the one before it."""
    others = [n for n, side in enumerate(sides) if n != subject and not is_loose(side)]
    if recurring := [n for n in others if is_recurrence(head, sides[n])]:
        return recurring[:1]
    others = [n for n in others if not _is_about_itself(head, sides[n])]
    found = [n for n in others if not definable(sides[n])] or others[-1:]
    return [n for n in found if n < subject][-1:] or list(dict.fromkeys(found[:1] + found[-1:]))


def can_name(head: Mention, side: Side) -> bool:
    """Whether a name on the right could stand for a side: it has the indices that are free there."""
    free = {text for use in variables(side) if None in use.key.lower for text in texts(use.node.sub) if text in INDICES}
    return free <= set(texts(head.node.sub)) or r"\sum" in side.text or r"\prod" in side.text


def under_log(side: Side) -> Side | None:
    """The call in a side such as log L(w)."""
    inner = side_of(side.tokens[1:])
    head = definable(inner) if texts(side.tokens[:1]) in ((r"\mathrm{log}",), (r"\mathrm{ln}",)) else None
    return inner if head and head.call else None


def is_loose(side: Side) -> bool:
    """Whether a side holds only up to a constant or a remainder."""
    return any(
        word(use.key.base).lower().startswith("const") or (letter(use.key.base) in ("O", "o") and use.call)
        for use in mentions(side)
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

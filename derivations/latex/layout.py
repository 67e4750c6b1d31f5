"""A display as links, one for each step. This needs no declarations."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.parse import parse
from derivations.latex.pieces import ARROWS
from derivations.latex.statements import Statement, continued, statements
from derivations.latex.syntax import Numeral, Syntax, Unparsed, base_text, descend, scripted
from derivations.latex.tokens import Token, Tokens, outermost, spell, texts
from derivations.latex.typography import STANDARD, is_name, word, wording

__all__ = ["ARROWS", "Link", "Side", "Statement", "continued", "links", "statements"]

_Group = list[Statement]  # the statements that an arrow takes together
_DIRECTIONS = (("=", r"\le", "<"), ("=", r"\ge", ">"))  # the signs that add up to one, the strongest last


class Side(Struct, frozen=True, dict=True, weakref=True, cache_hash=True):
    tokens: Tokens

    @cached_property
    def text(self) -> str:
        return spell(self.tokens)

    @cached_property
    def said(self) -> frozenset[str]:
        """The texts of its tokens."""
        return frozenset(texts(self.tokens))

    @cached_property
    def tree(self) -> Syntax:
        return parse(self.tokens)


class Link(Struct, frozen=True):
    """Two sides and the sign between them. The sides of an arrow are whole statements."""

    left: Side
    sign: Token
    right: Side
    position: int = 0  # among the signs of its statement
    length: int = 1  # the number of those signs
    because: str = ""
    conditions: tuple[Tokens, ...] = ()  # such as "for x > 0"
    source: str = ""  # the step as the author typed it
    continues: bool = False  # the link before it, in the same direction
    after: str = ""  # words before it that may make it a claim or a condition
    supposed: bool = False  # it sets a value in the premise of an arrow, so it need not be an identity
    integrated: tuple[Side, ...] = ()  # if its chain works out an integral: the first side with one, and the last side
    typed: tuple[str, str] = ("", "")  # its exact text before its sign, and from there on

    @property
    def is_arrow(self) -> bool:
        return self.sign.text in ARROWS

    @property
    def written(self) -> str:
        return self.source or self.expanded

    @property
    def expanded(self) -> str:
        return f"{self.left.text} {self.sign.text} {self.right.text}".strip()


def links(found: list[Statement], tex: str, *, suppose: bool = False) -> list[Link]:
    """The steps of the statements, in the order of their signs. Under `suppose`, each row follows from the last."""
    groups = _groups(found, suppose)
    arrows = [_arrow(premise, group) for premise, group in pairwise([[], *groups])] + [""]
    result: list[Link] = []
    for number, group in enumerate(groups):
        previous = groups[number - 1] if number else []
        before, after = arrows[number : number + 2]
        if before:
            result.append(_inference(previous, group, tex, whole=suppose))
        if suppose or (not _is_stated(group) and not before and not after and _is_led_from(groups, number)):
            continue
        asserted = after == r"\therefore" and (group[0].last_row - group[0].row > 1 or group[-1].asserted)
        if not before and (not after or asserted or _is_led(group)):
            result += _claims(group, _words(previous) if _is_led(group) else (), tex)
        elif not _is_disjoint(group):
            premises = [previous] * (before not in ("", r"\impliedby"))
            premises += groups[number + 1 : number + 2] * (after == r"\impliedby")
            result += _working(group, premises, tex)
    asides = (aside for statement in found if not suppose for aside in statement.asides)
    return result + [Link(Side(aside.tokens), aside.sign.spelt(""), Side(()), after=aside.words) for aside in asides]


def _groups(found: list[Statement], suppose: bool) -> list[_Group]:
    groups: list[_Group] = []
    for statement in found:
        arrow = _is_led([statement])
        if groups and not arrow and (statement.joint or statement.row == groups[-1][-1].last_row):
            groups[-1].append(statement)
        elif suppose and groups and not arrow:
            groups.append([replace(statement, joint=(statement.signs or statement.sides[0])[0].spelt(r"\implies"))])
        else:
            groups.append([statement])
    return groups


def _is_led(group: _Group) -> bool:
    """Whether an arrow stands before it."""
    return group[0].joint is not None and group[0].joint.text in ARROWS


def _is_led_from(groups: list[_Group], number: int) -> bool:
    return number + 1 < len(groups) and _is_led(groups[number + 1])


def _is_stated(group: _Group) -> bool:
    return any(statement.signs for statement in group)


def _is_disjoint(group: _Group) -> bool:
    return any(statement.joint and statement.joint.text == r"\lor" for statement in group)


def _arrow(premise: _Group, group: _Group) -> str:
    """The arrow between two groups, unless it only leads to a statement from nothing, an expression or words."""
    arrow = group[0].joint.text if group[0].joint and _is_led(group) else ""
    if not arrow or _is_stated(premise) or not _is_stated(group):
        return arrow
    if _words(premise):
        return arrow if arrow in (r"\iff", r"\impliedby") else ""  # the words are being defined or proved
    return "" if all(_tree(statement.tokens) for statement in premise) else arrow  # it may hold an unknown relation


def _tree(tokens: Tokens) -> Syntax | None:
    try:
        tree = parse(tokens)
    except Unreadable:
        return None
    return None if any(isinstance(node, Unparsed) for node in descend(tree)) else tree


def _words(premise: _Group) -> tuple[Tokens, ...]:
    """A premise in words, as a condition that is not read."""
    tokens = _clause(premise).tokens
    for position, text in outermost(tokens):
        applied = texts(tokens[position + 1 : position + 2]) in (("(",), ("[",), ("_",), ("^",))
        script = texts(tokens[position - 1 : position]) in (("_",), ("^",))
        if word(text)[1:] and not (applied or script or f"\\{word(text)}" in STANDARD):
            return ((tokens[0].spelt(rf"\text{{{wording(tokens)}}}"),),)
    return ()


def _inference(premise: _Group, group: _Group, tex: str, *, whole: bool) -> Link:
    """The link at an arrow. A premise is taken whole, since any of its links may be the one that is supposed."""
    arrow = group[0].joint
    assert arrow
    whole = whole or arrow.text in (r"\iff", r"\impliedby") or _is_disjoint(group)
    left, right = _clause(premise), _clause(group if whole else [_ends(statement) for statement in group])
    conditions = tuple(dict.fromkeys(item for statement in (*premise, *group) for item in statement.conditions))
    because = " ".join(group[-1].reasons.values())
    earlier = premise[0].joint or premise[0].concluded if premise else None
    both = {earlier.text if earlier else "", arrow.text}
    continues = both <= ARROWS and (r"\impliedby" not in both or len(both) == 1)
    source, typed = _source(tex, left, arrow, right), _typed(tex, left, arrow, right)
    return Link(left, arrow, right, 0, 1, because, conditions, source, continues, typed=typed)


def _ends(statement: Statement) -> Statement:
    """A chain whose links are steps, as one relation between its ends, if they add up to one."""
    signs = set(texts(statement.signs))
    order = next((order for order in _DIRECTIONS if signs.issubset(order)), ())
    if not order or not _is_working(statement):
        return statement
    sign = max(statement.signs, key=lambda sign: order.index(sign.text))
    return replace(statement, sides=[statement.sides[0], statement.sides[-1]], signs=[sign])


def _is_working(statement: Statement) -> bool:
    """Whether a chain beside an arrow has steps of its own. On one row, 0 < x < 1 or x = y = 0 is one condition."""
    if _length(statement) < 2 or statement.row < 0:
        return False
    if statement.row < statement.last_row:
        return True
    return "=" in texts(statement.signs) and not all(map(_is_lone, statement.sides))


def _is_lone(side: Sequence[Token]) -> bool:
    """Whether it is one name or number."""
    tree = _tree(tuple(side[texts(side[:1]) == ("-",) :]))
    return isinstance(tree, Numeral) or bool(tree and base_text(tree) and not scripted(tree).sup)


def _working(group: _Group, premises: list[_Group], tex: str) -> Iterator[Link]:
    """The steps of the chains beside an arrow. Those of a conclusion hold under its premises."""
    given = (item for premise in premises for part in premise for item in part.conditions)
    conditions = (*given, *(_clause(premise).tokens for premise in premises))
    for statement in filter(_is_working, group):
        for link in _chain(statement, (*_shared(statement, group), *conditions), tex):
            yield replace(link, supposed=not premises and _sets_a_value(link))


def _sets_a_value(link: Link) -> bool:
    """Whether it compares an expression with a number, or closes its chain with a lone name."""
    numbers = [not any(map(is_name, texts(side.tokens))) for side in (link.left, link.right)]
    closes = link.position == link.length - 1 and _is_lone(link.right.tokens)
    return not all(numbers) and (any(numbers) or closes)


def _claims(group: _Group, conditions: tuple[Tokens, ...], tex: str) -> Iterator[Link]:
    if _is_disjoint(group):
        clause = _clause(group)
        yield from (Link(clause, token.spelt(""), Side(())) for token in clause.tokens[:1])
        return
    for statement in group:
        yield from _chain(statement, (*_shared(statement, group), *conditions), tex)


def _shared(statement: Statement, group: _Group) -> tuple[Tokens, ...]:
    """A condition at the end of a row is about all its statements, unless it opened a later one."""
    start = statement.tokens[0].start if statement.tokens else 0
    opened = group[-1].tokens[0].start if group[-1].tokens else 0
    return tuple(item for item in group[-1].conditions if not start < item[0].start < opened)


def _clause(group: _Group) -> Side:
    tokens: list[Token] = []
    for statement in group:
        if tokens:
            tokens.append(statement.joint or tokens[-1].spelt(r"\land"))
        tokens += statement.tokens
    return Side(tuple(tokens))


def _length(statement: Statement) -> int:
    """The number of its links. A closing "in R^n" only names the shape."""
    signs = texts(statement.signs)
    return len(signs) - (signs[1:][-1:] == (r"\in",) and spell(statement.sides[-1]).startswith(r"\mathbb"))


def _chain(statement: Statement, more: tuple[Tokens, ...], tex: str) -> Iterator[Link]:
    sides, length = [Side(tuple(side)) for side in statement.sides], _length(statement)
    conditions = tuple(dict.fromkeys((*statement.conditions, *more)))
    if not statement.signs and sides[0].tokens:
        yield Link(sides[0], sides[0].tokens[0].spelt(""), Side(()))
    integrals = [side for side in sides if r"\int" in texts(side.tokens)]
    integrated = (integrals[0], sides[-1]) if integrals and integrals[-1] is not sides[-1] else ()
    for position, sign in enumerate(statement.signs[:length]):
        left, right = sides[position], sides[position + 1]
        because = statement.reasons.get(position) or statement.reasons.get(-1, "") * (not position)
        source, typed = _source(tex, left, sign, right), _typed(tex, left, sign, right)
        continues = bool(position) or any(token.start < 0 for token in left.tokens[:1])
        yield Link(
            left,
            sign,
            right,
            position,
            length,
            because,
            conditions,
            source,
            continues,
            integrated=integrated,
            typed=typed,
        )


def _typed(tex: str, left: Side, sign: Token, right: Side) -> tuple[str, str]:
    """With one more character at each end, since an edit there may need a space."""
    own = [token for token in (*left.tokens, sign, *right.tokens) if token.start >= 0] or [sign]
    start, end = min([token.start for token in own]), max([token.end for token in own])
    return tex[max(start - 1, 0) : sign.start], tex[sign.start : end + 1]


def _source(tex: str, left: Side, sign: Token, right: Side) -> str:
    """The step as typed, unless that would not stand alone: it may span rows, or start in another display."""

    def typed(side: Side) -> str:
        if not side.tokens or side.tokens[0].start < 0:
            return side.text
        text = tex[side.tokens[0].start : max(token.end for token in side.tokens)]
        text = re.sub(r"(\\.)|%.*", r"\1", text) if "%" in text else text
        whole = text.count("{") == text.count("}") and text.count(r"\left") == text.count(r"\right")
        spans = ("&" in text or "\\\\" in text) and r"\begin" not in side.text
        return " ".join(text.split()) if text and whole and not spans and "%" not in text else side.text

    return f"{typed(left)} {sign.text} {typed(right)}".strip()

"""What may stand before a statement: a label, which says nothing, or a condition, which restricts it."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from derivations.latex.parse import ADDITIVE, MULTIPLICATIVE, SIGNS
from derivations.latex.tokens import Token, Tokens, outermost, split, texts
from derivations.latex.typography import CONDITION, CONNECTIVE, is_name, word

GAPS = ("&", r"\quad")
_OPERATORS = SIGNS | ADDITIVE | MULTIPLICATIVE
_ITEM = re.compile(r"\((?:[A-Za-z]|[ivx]+|[IVX]+|\d+(?:\.\d+)*[a-z]?)\)")
_WRITTEN_ITEM = re.compile(r"\(?(?:[A-Za-z]|[ivx]+|[IVX]+|\d+)[.)]")
_DISCOURSE = re.compile(
    r"(and |but )?(moreover|furthermore|further|also|finally|now|next|however|indeed|clearly|consequently|equivalently|"
    r"additionally|in (addition|particular|general|fact|summary)|that is|(note|recall|observe)( that)?|"
    r"we (have|get|obtain|find|see)( that)?|it (holds|follows)( that)?)\W*",
    re.I,
)
_SUPPOSING = re.compile(
    r"(?:for(?: all| any| every| each)?|if|when(?:ever)?|(?:given|assum(?:e|ing)|provided|suppose)(?: that)?|"
    r"case(?: \w+[:.])?)(?!\w)",
    re.I,
)
_THEN = re.compile(r"\W*(then|we (have|get|obtain)|it (holds|follows))\b", re.I)


class Opening(NamedTuple):
    condition: Tokens
    length: int  # in tokens, with whatever ends it


def label_length(row: Sequence[Token], *, starts_row: bool) -> int:
    """How many tokens at the start of the rest of a row are a label, as in `H_0:` or `(a)`."""
    said = word(row[0].text)
    if (said.endswith(":") and starts_row and not CONDITION.match(said)) or _DISCOURSE.fullmatch(said):
        length = 1 + (texts(row[1:2]) in ((",",), (":",)))
        return length if starts_row and not _bare(row[length:]) else length * _is_stated(row[length:])
    length = (_item_length(row) if starts_row else 0) or _name_length(row)
    return length if length and _is_stated(row[length:]) else 0


def _bare(tokens: Sequence[Token]) -> list[Token]:
    return [token for token in tokens if token.text not in GAPS]


def _signs(tokens: Sequence[Token]) -> list[str]:
    return [text for _, text in outermost(tokens) if text in SIGNS]


def _is_stated(tokens: Sequence[Token]) -> bool:
    """Whether a relation with its own left side starts here."""
    bare = _bare(tokens)
    return bool(_signs(bare)) and bare[0].text not in (_OPERATORS | {"^", "_", "'"}) - {"-"}


def _item_length(row: Sequence[Token]) -> int:
    """Of the number of an item in a list. Only a gap tells (a) from a factor."""
    said = texts(row)
    if _WRITTEN_ITEM.fullmatch(word(said[0])):
        return 1
    end = said.index(")") + 1 if said[0] == "(" and ")" in said[:-1] else 0
    if not _ITEM.fullmatch("".join(word(text) or text for text in said[:end])):
        return 0
    if said[end] == ":":
        return end + 1
    gap = said[end] == r"\quad" or (said[end] == "&" and texts(row[end + 1 : end + 2]) != ("-",))
    return end if gap or (row[end].space == r"\," and said[end] not in "(-") else 0


def _name_length(row: Sequence[Token]) -> int:
    """Of a name and its colon, unless that declares a map or is an operator, as in a ratio."""
    outer = list(outermost(row))
    colon = next((position for position, text in outer if text == ":"), 0)
    name = [text for position, text in outer if position < colon]
    if not name or not is_name(row[0].text) or CONDITION.match(word(name[0])):
        return 0
    if not all(is_name(text) or text.isdigit() or text in "_^'*" for text in name):
        return 0
    rest = split(row[colon + 1 :], {",", ";"})[0]
    signs = _signs(row[colon + 1 :])[:1]
    if not rest or signs in ([r"\to"], [r"\mapsto"]):
        return 0
    if word(name[0]) or rest[0].text in GAPS or rest[0].space == r"\,":
        return colon + 1
    ratio = any(text == ":" for _, text in outermost(split(rest, GAPS)[0]))
    product = colon == 1 and texts(_bare(rest)[1:2]) == ("=",) and row[colon].space == rest[0].space
    return 0 if ratio or product else colon + 1


def opening(row: Sequence[Token], *, first: bool) -> Opening | None:
    """The condition that opens the rest of a row. Unless it is the `first` thing, it may be about what came before."""
    said = word(row[0].text)
    if row[0].text != r"\forall" and not _SUPPOSING.match(said):
        return _before_colon(row)
    if said.endswith((",", ":")) and not _SUPPOSING.fullmatch(said):
        return Opening((row[0],), 1)
    for position, text in outermost(row):
        rest = row[position + 1 :]
        ends = _THEN.match(word(text)) or (text == ":" and (not _bare(rest) or _signs(split(rest, {","})[0])))
        if position and ends:
            return Opening(_condition(row[:position]), position + 1)
    start = _statement_start(row, first)
    return Opening(_condition(row[:start]), start) if start else None


def _before_colon(row: Sequence[Token]) -> Opening | None:
    r"""A condition with no word before it, as in `x > 0: \quad |x| = x`."""
    head, *rest = split(row, {":"})
    if len(rest) != 1 or not _signs(head) or not _is_stated(rest[0]) or r"\quad" in texts(head):
        return None
    spaced = rest[0][0].text in GAPS or rest[0][0].space == r"\,"
    if not _is_bound(head) or r"\exists" in texts(head) or _signs(rest[0])[0] in (r"\to", r"\mapsto"):
        return None
    return Opening(_condition(head), len(head) + 1) if spaced or "=" not in _signs(head) else None


def _statement_start(row: Sequence[Token], first: bool) -> int:
    """Where the statement starts after a condition that only a comma or a space ends; 0 if there is none."""
    following = (*texts(row[1:]), "")
    cuts = [n for n, text in outermost(row) if text in (",", ";", *GAPS) and following[n] not in SIGNS]
    parts = [(start + 1, row[start + 1 : end]) for start, end in pairwise([0, *cuts, len(row)])]
    (start, head), *later = [(start, part) for start, part in parts if part] or [(1, ())]
    if not _is_bound(head) or (first and not later):
        for position in (n for n, _ in enumerate(head) if n and head[n].space == r"\,"):
            if head[position - 1].text not in _OPERATORS and _is_bound(head[:position]) and _is_stated(head[position:]):
                return start + position
    stated = [(start, part) for start, part in later if _signs(part)]
    claims = [start for start, part in stated if not _is_bound(part)]
    return claims[0] if claims else stated[-1][0] if stated and first else 0


def _is_bound(tokens: Sequence[Token]) -> bool:
    """Whether this only lists names, bounds one, or sets one to a number."""
    sides = split(_bare(tokens), SIGNS)
    if len(sides) == 1 or tokens[0].text in (r"\forall", r"\exists") or CONNECTIVE.match(word(tokens[0].text)):
        return True
    names = [[text for text in texts(side) if is_name(text)] for side in sides]
    for number, side in enumerate(sides):
        others = [name for place, found in enumerate(names) if place != number for name in found]
        outer = [text for _, text in outermost(side)]
        lone = names[number] and (len(side) == 1 or (side[1].text == "_" and len(outer) <= 3 and side[-1].text != ")"))
        if lone and side[0].text not in others and not (others and "=" in _signs(tokens)):
            return True
    return False


def _condition(tokens: Sequence[Token]) -> Tokens:
    """As it would be written after the statement."""
    first, *rest = tokens
    if _SUPPOSING.fullmatch(word(first.text)):
        first = first if word(first.text).lower().startswith("for") else first.spelt(r"\text{if}")
    result = [first]
    for token in rest:
        if token.text not in (",", ";", *GAPS):
            result.append(token)
        elif result[-1].text != "," and result[1:] and token.text != "&":
            result.append(token.spelt(","))
    return tuple(result[:-1] if result[-1].text == "," else result)

"""The pieces of a display joined into statements, with their remarks set apart.

A remark with mathematics in it is kept as a condition, so nothing is dropped.
"""

import re
from bisect import bisect
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from derivations.latex.parse import ADDITIVE, MULTIPLICATIVE, SIGNS
from derivations.latex.pieces import ARROWS, JOINS, Piece, is_prose, pieces
from derivations.latex.punctuation import MARKS
from derivations.latex.tokens import Token, Tokens, outermost, texts
from derivations.latex.typography import CONDITION, REFERENCE, STANDARD, is_name, word, wording

_OPERATORS = ADDITIVE | MULTIPLICATIVE
_CONSEQUENCE = re.compile(r"(and,? )?(so( that)?|then|hence|thus|therefore|i\.e)\W*", re.I)
_ALSO = re.compile(
    r"(and,? (also|analogously|finally)|(and,? )?(similarly|likewise)|but|while|whereas|vs|versus)\W*", re.I
)
_REASON = re.compile(r"\W*(since|because|by|using|as|from)\b(?!.*[,:]$)", re.I)


class Aside(NamedTuple):
    """A statement in a remark, which may be a claim too."""

    words: str  # before it
    tokens: Tokens
    sign: Token


class Statement(Struct):
    """A chain of sides, while it is being collected."""

    joint: Token | None = None  # the arrow, "and" or "or" before it
    row: int = 0
    last_row: int = 0
    sides: list[list[Token]] = field(default_factory=lambda: [[]])
    signs: list[Token] = field(default_factory=list)
    reasons: dict[int, str] = field(default_factory=dict)  # by the sign's position
    conditions: list[Tokens] = field(default_factory=list)
    concluded: Token | None = None  # the joint that it had in an earlier display
    asserted: bool = False  # the words before its consequence make it a claim of its own
    asides: list[Aside] = field(default_factory=list)

    @property
    def tokens(self) -> Tokens:
        rest = (token for sign, side in zip(self.signs, self.sides[1:], strict=True) for token in (sign, *side))
        return (*self.sides[0], *rest)

    @property
    def unfinished(self) -> bool:
        return not self.sides[-1] or self.sides[-1][-1].text in _OPERATORS - {"*"}

    def explain(self, position: int, reason: str) -> None:
        self.reasons[position] = f"{self.reasons.get(position, '')} {reason}".strip()


def statements(tokens: Sequence[Token]) -> list[Statement]:
    found = _collected(pieces([token for token in tokens if not token.text.startswith(r"\tag{")]))
    _explain_by_tags(found, tokens)
    return found


def _collected(parts: list[Piece]) -> list[Statement]:
    found: list[Statement] = []
    joint: Token | None = None
    remark: Piece | None = None  # it runs to the end of its row, or to an arrow
    openings: list[tuple[int, Piece]] = []  # conditions, each with the number of statements before it
    for piece, following in zip_longest(parts, parts[1:]):
        premise = following and following.tokens[0].text in ARROWS and piece.signs and piece.tokens[0].text != "("
        awaited = bool(openings) and openings[-1][0] == len(found)
        first, last = piece.tokens[0], found[-1] if found else None
        if remark and piece.row == remark.row and not (first.text in ARROWS or first.text in SIGNS or piece.restricts):
            if last and (words := _unclear_words(remark, piece, last)):
                last.asides.append(Aside(words, tuple(piece.tokens), piece.tokens[piece.signs[0]]))
            remark.tokens += piece.tokens
            continue
        if remark and last:
            _annotate(last, remark.tokens)
        remark = None
        if piece.restricts:
            openings.append((len(found), piece))
        elif first.text in ARROWS or first.text in JOINS:
            joint = first if first.text in ARROWS else joint or first.spelt(JOINS[first.text])
        elif first.text in MARKS and len(piece.tokens) == 1:
            continue
        elif last and _CONSEQUENCE.fullmatch(word(first.text)) and len(piece.tokens) == 1:
            joint, last.asserted = first.spelt(r"\therefore"), word(first.text).lower().startswith(("and", "so that"))
        elif _ALSO.fullmatch(word(first.text)) and len(piece.tokens) == 1:
            joint = first.spelt(r"\land")
        elif following and _labels_row(piece, following):
            following.starts_row, following.aligned = True, False
        elif last and last.signs and not (joint or premise or awaited) and _is_remark(piece, last):
            remark = piece
        elif last and not joint and (first.text in SIGNS or not awaited) and _continues(piece, last):
            _extend(last, piece)
        elif not (len(piece.tokens) == 1 and is_prose(first.text)):
            found.append(Statement(joint, piece.row))
            _extend(found[-1], piece)
            joint = None
    if remark and found:
        _annotate(found[-1], remark.tokens)
    if joint and joint.text in ARROWS:
        found.append(Statement(joint))
    _restrict(found, openings)
    return found


def _restrict(found: list[Statement], openings: list[tuple[int, Piece]]) -> None:
    """A condition holds for the statements that are joined to the next, or for all below if it has its own row."""
    for start, piece in openings:
        condition = tuple(piece.tokens)
        if start == len(found) and found:
            found[-1].conditions.append(condition)
        end = next((later for later, _ in openings if later > start), len(found))
        for number in range(start, len(found)):
            statement = found[number]
            follows = statement.joint is not None and statement.joint.text in ARROWS
            joined = number == start or statement.joint or statement.row == found[number - 1].last_row
            if (number >= end and not follows) or not (joined or piece.row < found[start].row):
                break
            statement.conditions.append(condition)


def _explain_by_tags(found: list[Statement], tokens: Sequence[Token]) -> None:
    r"""A \tag is the reason for the last sign up to the end of its row."""
    signs = {sign: (statement, position) for statement in found for position, sign in enumerate(statement.signs)}
    places = [number for number, token in enumerate(tokens) if token in signs]
    ends = [*(number for number, token in enumerate(tokens) if token.text == "\\\\"), len(tokens)]
    for number, token in enumerate(tokens):
        if token.text.startswith(r"\tag{") and (count := bisect(places, ends[bisect(ends, number)])):
            statement, position = signs[tokens[places[count - 1]]]
            statement.explain(position, token.text[5:-1])


def _labels_row(piece: Piece, following: Piece) -> bool:
    """Whether this is only words that open a row with a statement of its own, and give no condition or reason."""
    text = piece.tokens[0].text
    stated = following.row == piece.row and following.signs
    opens = piece.starts_row and len(piece.tokens) == 1 and is_prose(text)
    return bool(opens and stated and not (CONDITION.match(word(text)) or _REASON.match(word(text))))


def _unclear_words(remark: Piece, piece: Piece, last: Statement) -> str:
    """The words that alone stand between two statements, unless they are known to bring in a condition or a reason."""
    said = word(remark.tokens[0].text).strip() if len(remark.tokens) == 1 else ""
    stated = piece.signs and piece.signs[0] > 1 and not _is_remark(piece, last)  # a lone name is only being set
    return said if stated and said[:1].isalpha() and not (CONDITION.match(said) or _REASON.match(said)) else ""


def _is_remark(piece: Piece, last: Statement) -> bool:
    said = texts(piece.tokens)
    if is_prose(said[0]) or said[0] in (r"\forall", r"\because"):
        return not piece.starts_row or not last.unfinished
    if last.unfinished or said[0] in SIGNS or said[0] in _OPERATORS:
        return False
    if not piece.signs and piece.aligned and not piece.starts_row:  # the mark only aligns, unless a note follows
        return _is_note(piece.tokens) or bool(re.fullmatch(r"\(\w{1,4}\)", "".join(said)))
    if not piece.signs:
        return not piece.starts_row or all(word(text) or text in "()" for text in said)
    if piece.starts_row:
        return False
    signs = {said[position] for position in piece.signs}
    simple = all(is_name(text) or text.isdigit() or text in signs or text in "-.,|" for text in said)
    listed = any(text in (r"\dots", "..") for _, text in outermost(piece.tokens)) and "," in said
    return listed or r"\in" in signs or (simple and signs <= {"<", ">", r"\le", r"\ge", r"\ne"} and len(said) < 9)


def _continues(piece: Piece, last: Statement) -> bool:
    first = piece.tokens[0].text
    if first in SIGNS or last.unfinished or (not last.signs and (piece.row == last.last_row or first in _OPERATORS)):
        return True
    if first == "-" and piece.signs:
        return piece.starts_row and piece.indented and not last.joint and last.row < last.last_row
    return first in _OPERATORS or (piece.indented and not piece.signs)


def _extend(statement: Statement, piece: Piece) -> None:
    statement.last_row = piece.row
    for position, token in enumerate(piece.tokens):
        side = statement.sides[-1]
        if position in piece.signs:
            if side or not statement.signs or token.text != statement.signs[-1].text:  # not repeated after a break
                statement.signs.append(token)
                statement.sides.append([])
        elif token.text.startswith(r"\because{"):
            statement.explain(len(statement.signs) - 1, token.text[9:-1])
        elif position or not side or token.text not in ("+", "-") or token.text != side[-1].text:
            side.append(token)


def _annotate(statement: Statement, remark: list[Token]) -> None:
    said = wording(remark)
    statement.explain(len(statement.signs) - 1, said)
    if CONDITION.match(said) or not _is_note(remark):
        statement.conditions.append(tuple(remark))


def _is_note(remark: list[Token]) -> bool:
    """Whether it is a label or a reference, or opens with words that are not the name of a function."""
    bare = [token.text for token in remark if token.text not in ("(", ")", "[", "]")]
    if all(text.isdigit() or text in ".*" for text in bare):
        return len(bare) < len(remark)
    if REFERENCE.fullmatch(bare[0]):
        return True
    called = remark[0].text.startswith(r"\mathrm") and any(t.text in "([" and not t.space for t in remark[1:2])
    return bare[0] == r"\because" or (bool(word(bare[0])) and not called and f"\\{word(bare[0])}" not in STANDARD)


def continued(found: list[Statement], previous: Statement | None) -> list[Statement]:
    """The statements of a display, with what the first takes from the last statement of the display before.

    Tokens from there have the position -1.
    """
    if not found or not previous or not previous.tokens:
        return found
    first, opening = found[0], texts(found[0].sides[0])
    sides = [_moved(side) for side in previous.sides]
    conditions = [*(tuple(_moved(condition)) for condition in previous.conditions), *first.conditions]
    if first.joint and first.joint.text in ARROWS:
        premise = Statement(None, -1, -1, sides, previous.signs, concluded=previous.joint)
        return [premise, *found] if previous.signs else found
    if first.signs and opening in ((), (r"\dots",)):
        left = next((side for side in reversed(sides) if side), [])
        return [replace(first, sides=[left, *first.sides[1:]], conditions=conditions), *found[1:]]
    if not opening or not _completes(first, previous):
        return found
    repeated = opening[0] in _OPERATORS and texts(sides[-1][-1:]) == opening[:1]
    signs = [first.sides[0][0].spelt(sign.text) for sign in previous.signs[-1:]]
    whole = replace(
        first,
        sides=[*sides[-2:-1], sides[-1] + first.sides[0][repeated:], *first.sides[1:]],
        signs=signs + first.signs,
        reasons={position + len(signs): reason for position, reason in first.reasons.items()},
        conditions=conditions,
    )
    return [whole, *found[1:]]


def _completes(first: Statement, previous: Statement) -> bool:
    """Whether a display opens with the rest of the side on which the one before ended."""
    opening = first.sides[0][0].text
    if previous.unfinished:
        return opening in _OPERATORS or not first.signs
    return opening == "+" and not first.signs


def _moved(tokens: Sequence[Token]) -> list[Token]:
    return [Token(token.text, -1, -1, token.space) for token in tokens]

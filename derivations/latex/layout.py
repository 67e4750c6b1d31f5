"""A display as links, one for each step: rows are joined into statements, and remarks are set apart from them.

This needs no declarations. A remark with mathematics in it is kept as a condition, so nothing is dropped.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import zip_longest

from msgspec import Struct, field
from msgspec.structs import replace

from derivations.latex.parse import ADDITIVE, MULTIPLICATIVE, SIGNS, parse
from derivations.latex.syntax import Syntax
from derivations.latex.tokens import Token, Tokens, depth_change, outermost, spell, split, texts
from derivations.latex.typography import CONDITION, CONNECTIVE, STANDARD, is_name, word

ARROWS = frozenset((r"\implies", r"\impliedby", r"\iff", r"\therefore"))
_FRAMES = "align aligned alignat alignedat flalign split gather gathered multline multlined equation eqnarray"
_ROWS = frozenset((*_FRAMES.split(), "displaymath", "subequations", "dmath"))
_OPERATORS = ADDITIVE | MULTIPLICATIVE
_PUNCTUATION = frozenset((".", ",", ";", r"\square", r"\blacksquare", r"\Box", r"\qed", r"\checkmark"))
_JOINS = {r"\text{and}": r"\land", r"\land": r"\land", r"\text{or}": r"\lor", r"\lor": r"\lor"}
_CONSEQUENCE = re.compile(r"(and,? )?(so( that)?|then|hence|thus|therefore|i\.e)\W*", re.I)
_ALSO = re.compile(r"(and,? (also|analogously|finally)|(and,? )?(similarly|likewise)|but|while|whereas)\W*", re.I)
_REASON = re.compile(r"\W*(since|because|by|using|as|from)\b(?!.*[,:]$)", re.I)


class Side(Struct, frozen=True, dict=True):
    tokens: Tokens

    @cached_property
    def text(self) -> str:
        return spell(self.tokens)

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

    @property
    def is_arrow(self) -> bool:
        return self.sign.text in ARROWS

    @property
    def written(self) -> str:
        return self.source or self.expanded

    @property
    def expanded(self) -> str:
        return f"{self.left.text} {self.sign.text} {self.right.text}".strip()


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
    asides: list[Link] = field(default_factory=list)  # statements in its remarks that may be claims too

    @property
    def tokens(self) -> Tokens:
        rest = (token for sign, side in zip(self.signs, self.sides[1:], strict=True) for token in (sign, *side))
        return (*self.sides[0], *rest)

    @property
    def unfinished(self) -> bool:
        return not self.sides[-1] or self.sides[-1][-1].text in _OPERATORS - {"*"}


class _Piece(Struct):
    """What lies between two gaps of a row."""

    row: int
    tokens: list[Token] = field(default_factory=list)
    signs: list[int] = field(default_factory=list)  # the positions of its outermost signs
    starts_row: bool = False
    indented: bool = False  # it stands after an alignment mark
    aligned: bool = False  # it stands just after the first such mark of its row


def statements(tokens: Sequence[Token]) -> list[Statement]:
    found: list[Statement] = []
    joint: Token | None = None
    remark: _Piece | None = None  # it runs to the end of its row, or to an arrow
    pieces = list(_pieces(_with_arrows(_unframed(tokens))))
    for piece, following in zip_longest(pieces, pieces[1:]):
        premise = following and following.tokens[0].text in ARROWS and piece.signs and piece.tokens[0].text != "("
        first, last = piece.tokens[0], found[-1] if found else None
        if remark and piece.row == remark.row and first.text not in ARROWS and first.text not in SIGNS:
            if last and (words := _unclear_words(remark, piece, last)):
                sign = piece.tokens[piece.signs[0]].spelt("")
                last.asides.append(Link(Side(tuple(piece.tokens)), sign, Side(()), after=words))
            remark.tokens += piece.tokens
            continue
        if remark and last:
            _annotate(last, remark.tokens)
        remark = None
        if first.text in ARROWS or first.text in _JOINS:
            joint = first if first.text in ARROWS else joint or first.spelt(_JOINS[first.text])
        elif first.text in _PUNCTUATION and len(piece.tokens) == 1:
            continue
        elif last and _CONSEQUENCE.fullmatch(word(first.text)) and len(piece.tokens) == 1:
            joint, last.asserted = first.spelt(r"\therefore"), word(first.text).lower().startswith(("and", "so that"))
        elif _ALSO.fullmatch(word(first.text)) and len(piece.tokens) == 1:
            joint = first.spelt(r"\land")
        elif following and _labels_row(piece, following):
            following.starts_row, following.aligned = True, False
        elif last and last.signs and not joint and not premise and _is_remark(piece, last):
            remark = piece
        elif last and not joint and _continues(piece, last):
            _extend(last, piece)
        elif not (len(piece.tokens) == 1 and _is_prose(first.text)):
            found.append(Statement(joint, piece.row))
            _extend(found[-1], piece)
            joint = None
    if remark and found:
        _annotate(found[-1], remark.tokens)
    if joint and joint.text in ARROWS:
        found.append(Statement(joint))
    return found


def _with_arrows(tokens: list[Token]) -> list[Token]:
    r"""Between two equations, \to is an arrow of inference."""
    marks = [(position, text) for position, text in outermost(tokens) if text in SIGNS or text in (",", r"\quad")]
    for (_, before), (position, text), (end, after) in zip(marks, marks[1:], marks[2:], strict=False):
        if (before, text, after) == ("=", r"\to", "=") and "\\\\" not in texts(tokens[position:end]):
            tokens[position] = tokens[position].spelt(r"\implies")
    return tokens


def _unframed(tokens: Sequence[Token]) -> list[Token]:
    """The tokens without the environments that only arrange rows, nor the brace of a system of equations."""
    result: list[Token] = []
    dropped: list[bool] = []
    for position, token in enumerate(tokens):
        text = token.text
        if text.startswith(r"\begin{"):
            alone = texts(result[-1:]) in ((), ("\\\\",)) or texts(result) == (r"\{",) or result[-1].text in ARROWS
            system = text[7:-1] in ("array", "cases") and alone and not SIGNS.isdisjoint(texts(tokens[position:]))
            dropped.append(system or (text[7:-1] in _ROWS and all(dropped)))
            if dropped[-1] and texts(result[-1:]) == (r"\{",):
                result.pop()
            if dropped[-1]:
                continue
        elif text.startswith(r"\end{") and dropped and dropped.pop():
            result.append(token.spelt("\\\\"))
            continue
        elif text == "}" and texts(result[-1:]) == ("{",) and texts(result[-2:-1]) not in (("_",), ("^",)):
            result.pop()
            continue
        result.append(token)
    return result


def _pieces(tokens: list[Token]) -> Iterator[_Piece]:
    piece, depth, grids, marks = _Piece(0, starts_row=True), 0, 0, 0
    following = (*texts(tokens[1:]), "")
    for position, token in enumerate(tokens):
        text, after = token.text, following[position]
        grids += text.startswith(r"\begin{") - (grids > 0 and text.startswith(r"\end{"))
        if not grids and text in ("&", "\\\\", r"\quad"):
            marks = 0 if text == "\\\\" else marks + (text == "&")
            if after in SIGNS and text != r"\quad":
                depth = 0  # an unbalanced bracket spoils only its own side
            if depth or (text == "&" and after in SIGNS and piece.tokens):
                continue
            yield from _finished(piece)
            fresh = text == "\\\\"
            starts_row = fresh or (piece.starts_row and not piece.tokens)
            aligned = text == "&" and marks == 1
            piece = _Piece(piece.row + fresh, starts_row=starts_row, indented=not fresh, aligned=aligned)
            continue
        if not depth and (text in ARROWS or text in _JOINS or (text in ",;" and _separates(piece, tokens, position))):
            yield from _finished(piece)
            yield _Piece(piece.row, [token])
            piece = _Piece(piece.row)
            continue
        if not depth and piece.tokens and (text in (r"\forall", r"\because") or _is_prose(text)):
            yield from _finished(piece)
            piece = _Piece(piece.row)
        if not depth and text in SIGNS:
            piece.signs.append(len(piece.tokens))
        piece.tokens.append(token)
        if not depth and len(piece.tokens) == 1 and _is_prose(text):
            yield piece
            piece = _Piece(piece.row)
        depth = max(0, depth + depth_change(text))
    yield from _finished(piece)


def _finished(piece: _Piece) -> Iterator[_Piece]:
    while piece.tokens and piece.tokens[-1].text in _PUNCTUATION:
        piece.tokens.pop()
    if piece.tokens:
        yield piece


def _separates(piece: _Piece, tokens: list[Token], comma: int) -> bool:
    """Whether a comma stands between two statements, rather than within a list."""
    if not piece.signs:
        return False
    rest = split(tokens[comma + 1 : comma + 200], {",", ";", "\\\\", r"\quad"})[0]
    return any(text in SIGNS or text == r"\forall" or _is_prose(text) for _, text in outermost(rest))


def _is_prose(text: str) -> bool:
    said = word(text)
    return text.startswith(r"\text{") and (not said[0].isalnum() or bool(CONNECTIVE.match(said)))


def _labels_row(piece: _Piece, following: _Piece) -> bool:
    """Whether this is only words that open a row with a statement of its own, and give no condition or reason."""
    text = piece.tokens[0].text
    stated = following.row == piece.row and following.signs
    opens = piece.starts_row and len(piece.tokens) == 1 and _is_prose(text)
    return bool(opens and stated and not (CONDITION.match(word(text)) or _REASON.match(word(text))))


def _unclear_words(remark: _Piece, piece: _Piece, last: Statement) -> str:
    """The words that alone stand between two statements, unless they are known to bring in a condition or a reason."""
    said = word(remark.tokens[0].text).strip() if len(remark.tokens) == 1 else ""
    stated = piece.signs and piece.signs[0] > 1 and not _is_remark(piece, last)  # a lone name is only being set
    return said if stated and said[:1].isalpha() and not (CONDITION.match(said) or _REASON.match(said)) else ""


def _is_remark(piece: _Piece, last: Statement) -> bool:
    said = texts(piece.tokens)
    if _is_prose(said[0]) or said[0] in (r"\forall", r"\because"):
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


def _continues(piece: _Piece, last: Statement) -> bool:
    first = piece.tokens[0].text
    if first in SIGNS or last.unfinished or (not last.signs and (piece.row == last.last_row or first in _OPERATORS)):
        return True
    if first == "-" and piece.signs:
        return piece.starts_row and piece.indented and not last.joint and last.row < last.last_row
    return first in _OPERATORS or (piece.indented and not piece.signs)


def _extend(statement: Statement, piece: _Piece) -> None:
    statement.last_row = piece.row
    for position, token in enumerate(piece.tokens):
        side = statement.sides[-1]
        if position in piece.signs:
            if side or not statement.signs or token.text != statement.signs[-1].text:  # not repeated after a break
                statement.signs.append(token)
                statement.sides.append([])
        elif token.text.startswith(r"\because{"):
            statement.reasons[len(statement.signs) - 1] = token.text[9:-1]
        elif position or not side or token.text not in ("+", "-") or token.text != side[-1].text:
            side.append(token)


def _annotate(statement: Statement, remark: list[Token]) -> None:
    said = "".join((" " if token.space else "") + (word(token.text) or token.text) for token in remark).strip()
    statement.reasons[len(statement.signs) - 1] = said
    if CONDITION.match(said) or not _is_note(remark):
        statement.conditions.append(tuple(remark))


def _is_note(remark: list[Token]) -> bool:
    """Whether it is a label, or opens with words that are not the name of a function."""
    bare = [token.text for token in remark if token.text not in ("(", ")", "[", "]")]
    if all(text.isdigit() or text in ".*" for text in bare):
        return len(bare) < len(remark)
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


def links(found: list[Statement], tex: str, *, suppose: bool = False) -> list[Link]:
    """The steps of the statements. Under `suppose`, each row follows from the one before."""
    groups: list[list[Statement]] = []  # the statements that an arrow takes together
    for statement in found:
        arrow = statement.joint is not None and statement.joint.text in ARROWS
        if groups and not arrow and (statement.joint or statement.row == groups[-1][-1].last_row):
            groups[-1].append(statement)
            continue
        if suppose and groups and not arrow:
            statement.joint = (statement.signs or statement.sides[0])[0].spelt(r"\implies")
        groups.append([statement])
    arrows = [group[0].joint if group[0].joint and group[0].joint.text in ARROWS else None for group in groups]
    result: list[Link] = []
    for number, (group, before, after) in enumerate(zip(groups, arrows, [*arrows[1:], None], strict=False)):
        if before:
            premise = groups[number - 1] if number else []
            left, right = _clause(premise), _clause(group)
            conditions = tuple(condition for statement in (*premise, *group) for condition in statement.conditions)
            because = " ".join(group[-1].reasons.values())
            source, earlier = (
                _source(tex, left, before, right),
                premise[0].joint or premise[0].concluded if premise else None,
            )
            both = {earlier.text if earlier else "", before.text}
            continues = both <= ARROWS and (r"\impliedby" not in both or len(both) == 1)
            result.append(Link(left, before, right, 0, 1, because, conditions, source, continues))
        elif suppose:
            continue
        elif not after or (
            after.text == r"\therefore" and (group[0].last_row - group[0].row > 1 or group[-1].asserted)
        ):
            disjoint = any(statement.joint and statement.joint.text == r"\lor" for statement in group)
            result += [link for item in ([] if disjoint else group) for link in _chain(item, group[-1], tex)]
            if disjoint:
                result.append(Link(_clause(group), group[0].tokens[0].spelt(""), Side(())))
    return result + [link for statement in found if not suppose for link in statement.asides]


def _clause(group: list[Statement]) -> Side:
    tokens: list[Token] = []
    for statement in group:
        if tokens:
            tokens.append(statement.joint or tokens[-1].spelt(r"\land"))
        tokens += statement.tokens
    return Side(tuple(tokens))


def _chain(statement: Statement, last: Statement, tex: str) -> Iterator[Link]:
    sides = [Side(tuple(side)) for side in statement.sides]
    conditions = (*statement.conditions, *(last.conditions if last is not statement else ()))
    if not statement.signs and sides[0].tokens:
        yield Link(sides[0], sides[0].tokens[0].spelt(""), Side(()))
    typed = len(sides) > 2 and statement.signs[-1].text == r"\in" and sides[-1].text.startswith(r"\mathbb")
    signs = statement.signs[: -1 if typed else None]  # a closing "in R^n" only names the shape
    for position, sign in enumerate(signs):
        left, right, because = sides[position], sides[position + 1], statement.reasons.get(position, "")
        source = _source(tex, left, sign, right)
        continues = bool(position) or any(token.start < 0 for token in left.tokens[:1])
        yield Link(left, sign, right, position, len(signs), because, conditions, source, continues)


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

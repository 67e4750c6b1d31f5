"""A display cut at its gaps: row breaks, alignment marks, wide spaces, arrows, words and commas between statements."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from msgspec import Struct, field

from derivations.latex.openings import GAPS, Opening, label_length, opening
from derivations.latex.parse import DIFFERENTIALS, SIGNS, SUBJECT_TO
from derivations.latex.punctuation import unpunctuated
from derivations.latex.tokens import Token, depth_change, outermost, split, texts
from derivations.latex.typography import CONNECTIVE, word

ARROWS = frozenset((r"\implies", r"\impliedby", r"\iff", r"\therefore"))
JOINS = {r"\text{and}": r"\land", r"\land": r"\land", r"\text{or}": r"\lor", r"\lor": r"\lor"}
_FRAMES = "align aligned alignat alignedat flalign split gather gathered multline multlined equation eqnarray"
_ROWS = frozenset((*_FRAMES.split(), "displaymath", "subequations", "dmath"))
# An array has lost its columns by now. If it were spelt and read again, its first cell could be taken for them.
_MATRIX = {r"\begin{array}": r"\begin{matrix}", r"\end{array}": r"\end{matrix}"}
_REACH = 400  # tokens that are looked ahead at


class Piece(Struct):
    """What lies between two gaps of a row."""

    row: int
    tokens: list[Token] = field(default_factory=list)
    signs: list[int] = field(default_factory=list)  # the positions of its outermost signs
    starts_row: bool = False
    indented: bool = False  # it stands after an alignment mark
    aligned: bool = False  # it stands just after the first such mark of its row
    restricts: bool = False  # it is a condition on what follows


def pieces(tokens: Sequence[Token]) -> list[Piece]:
    """Without labels and closing punctuation."""
    return list(_pieces(_with_arrows(_with_constraints(_unframed(tokens)))))


def is_prose(text: str) -> bool:
    said = word(text)
    return text.startswith(r"\text{") and (not said[0].isalnum() or bool(CONNECTIVE.match(said)))


def _with_constraints(tokens: list[Token]) -> list[Token]:
    r"""In `c = \min_x f(x) \text{ s.t. } Ax = b` the constraints belong to the minimum, so brackets go around both."""
    marks = [(place, text) for place, text in outermost(tokens) if text in SIGNS or text in SUBJECT_TO]
    for (start, sign), (place, text) in pairwise(marks):
        opening = next((each for each in tokens[start + 1 : place] if each.text not in GAPS), tokens[place])
        if sign in SIGNS and text in SUBJECT_TO and word(opening.text).startswith(("arg", "min", "max", "inf", "sup")):
            end = next((n for n in range(place, len(tokens)) if tokens[n].text == "\\\\"), len(tokens))
            inside = unpunctuated([each for each in tokens[start + 1 : end] if each.text not in (*GAPS, "\\\\")])
            grouped = [inside[0].spelt("("), *inside, inside[-1].spelt(")")]
            return _with_constraints([*tokens[: start + 1], *grouped, *tokens[end:]])
    return tokens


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
        result.append(token.spelt(_MATRIX[text]) if text in _MATRIX else token)
    return result


def _pieces(tokens: list[Token]) -> Iterator[Piece]:
    piece, depth, grids, marks = Piece(0, starts_row=True), 0, 0, 0
    said = ("", *texts(tokens), "")
    resume, restricted, latest = 0, -1, ""  # after an opening; the row of the last one; the last token that is no gap
    for position, token in enumerate(tokens):
        if position < resume:
            continue
        text, after = token.text, said[position + 2]
        grids += text.startswith(r"\begin{") - (grids > 0 and text.startswith(r"\end{"))
        if not grids and text in ("\\\\", *GAPS):
            marks = 0 if text == "\\\\" else marks + (text == "&")
            if after in SIGNS and text != r"\quad":
                depth = 0  # an unbalanced bracket spoils only its own side
            if depth or (text == "&" and after in SIGNS and piece.tokens):
                continue
            yield from _finished(piece)
            fresh = text == "\\\\"
            starts_row = fresh or (piece.starts_row and not piece.tokens)
            aligned = text == "&" and marks == 1
            piece = Piece(piece.row + fresh, starts_row=starts_row, indented=not fresh, aligned=aligned)
            continue
        if depth and text == latest == "-" and said[position] in ("\\\\", *GAPS) and not grids:
            continue  # repeated after a break
        if not piece.tokens and (not is_prose(latest) or piece.starts_row or latest in JOINS):
            leads = piece.starts_row or latest in ARROWS
            rest = tokens[position : position + _REACH]
            if found := _opening(rest, leads=leads, restricts=leads or restricted == piece.row, first=not latest):
                if found.condition:
                    restricted = piece.row
                    yield Piece(piece.row, list(found.condition), restricts=True)
                resume = position + found.length
                marks += texts(rest[: found.length]).count("&")
                piece = Piece(piece.row, starts_row=True)
                continue
        latest = text
        if not depth and (text in ARROWS or text in JOINS or (text in ",;." and _separates(piece, tokens, position))):
            yield from _finished(piece)
            yield Piece(piece.row, [token])
            piece = Piece(piece.row)
            continue
        if not depth and piece.tokens and (text in (r"\forall", r"\because") or is_prose(text)):
            yield from _finished(piece)
            piece = Piece(piece.row)
        if not depth and text in SIGNS and not _is_given(piece, said[position + 1 : position + _REACH]):
            piece.signs.append(len(piece.tokens))
        piece.tokens.append(token)
        if not depth and len(piece.tokens) == 1 and is_prose(text):
            yield piece
            piece = Piece(piece.row)
        depth = max(0, depth + depth_change(text))
    yield from _finished(piece)


def _is_given(piece: Piece, ahead: Sequence[str]) -> bool:
    r"""Whether a sign is part of the condition in `Y \mid X = x \sim`."""
    bars = [text for _, text in outermost(piece.tokens) if text in ("|", r"\mid")]
    row = takewhile(lambda text: text not in ("\\\\", r"\quad", *ARROWS) and not is_prose(text), ahead)
    return len(bars) == 1 and not piece.signs and ahead[0] != r"\sim" and r"\sim" in row


def _opening(rest: list[Token], *, leads: bool, restricts: bool, first: bool) -> Opening | None:
    """The label or the condition with which the rest of a display starts."""
    row, *later = split(rest, {"\\\\", *ARROWS})
    if not row:
        return None
    if restricts and (found := opening(row, first=first)):
        return found
    if length := label_length(row, starts_row=leads):
        return Opening((), length)
    below = [token for token in later[0] if token.text not in GAPS] if later else []
    if first and below and rest[len(row)].text == "\\\\" and below[0].text not in SIGNS:
        heading = opening([*row, row[-1].spelt(":")], first=True)  # a first row may be only a condition
        return heading and heading._replace(length=len(row))
    return None


def _finished(piece: Piece) -> Iterator[Piece]:
    piece.tokens = unpunctuated(piece.tokens)
    if piece.tokens:
        yield piece


def _separates(piece: Piece, tokens: list[Token], mark: int) -> bool:
    """Whether a comma or a full stop stands between two statements, rather than within a list or a number."""
    if not piece.signs:
        return False
    rest = split(tokens[mark + 1 : mark + 200], {",", ";", "\\\\", r"\quad"})[0]
    if not rest or (tokens[mark - 1].text == r"\dots" and rest[0].text in DIFFERENTIALS and _integrates(piece)):
        return False
    if tokens[mark].text == "." and (not rest[0].space or rest[0].text.isdigit() or tokens[mark - 2].text == "."):
        return False
    return any(text in SIGNS or text == r"\forall" or is_prose(text) for _, text in outermost(rest))


def _integrates(piece: Piece) -> bool:
    return any(token.text.endswith("int") for token in piece.tokens[piece.signs[-1] :])

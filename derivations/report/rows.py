"""Cuts a display into the rows and cells that its author aligned."""

from collections.abc import Sequence

from msgspec import Struct, field

from derivations.documents.references import plain
from derivations.latex.expansion.definitions import DISPLAYS
from derivations.latex.spacing import row_break
from derivations.latex.tokens import Token, spell
from derivations.report.spelling import ARRAY, starred_argument, unframed

MAX_COLUMNS = 12  # further cells join the last
_ALIGNING = (*DISPLAYS, "aligned", "alignedat", "split", "gathered", "multlined")
_ALIGNMENTS = {r"\begin{eqnarray}": "rcl"}


class Row(Struct):
    start: int  # in the display's text
    cells: list[list[Token]] = field(default_factory=lambda: [[]])
    labels: list[str] = field(default_factory=list)
    tag: Sequence[Token] = ()
    aside: Sequence[Token] = ()  # the words of an \intertext before it


def rows_of(given: Sequence[Token]) -> tuple[list[Row], str]:
    """With a letter for the alignment of each column. Raises `Unreadable` if the tokens are malformed."""
    tokens, rows, pattern = unframed(given), [Row(0)], "rl"
    opened: list[bool] = []  # for each group that is open, whether its rows are the display's own
    position = 0
    while position < len(tokens):
        token, position, row = tokens[position], position + 1, rows[-1]
        text, outermost = token.text, all(opened)
        if text == r"\label":
            label, position = starred_argument(tokens, position)
            row.labels.append(plain(spell(label)))
        elif text == r"\tag":
            row.tag, position = starred_argument(tokens, position)
        elif text in (r"\eqno", r"\leqno") and outermost:
            row.tag = [each for each in tokens[position:] if each.text not in "()" and "\\end{" not in each.text]
            break
        elif text == r"\intertext":
            rows += [Row(token.start)] * any(row.cells)
            rows[-1].aside, position = starred_argument(tokens, position)
        elif text in ("\\\\", r"\cr", r"\newline") and outermost:
            position = row_break(tokens, position)
            rows.append(Row(token.end))
        elif text == "&" and outermost:
            row.cells += [[]] * (len(row.cells) < MAX_COLUMNS)
        elif text.startswith(r"\begin{") and outermost and _aligns(text, rows):
            opened.append(True)
            pattern = text[len(ARRAY) : -1] if text.startswith(ARRAY) else _ALIGNMENTS.get(text, pattern)
        elif nesting(text) < 0:
            row.cells[-1] += [token] * (not (opened and opened.pop()))
        else:
            opened += [False] * nesting(text)
            row.cells[-1] += [token] * (text != r"\hline" or not outermost)
    rows = _tidied(rows)
    columns = max(len(row.cells) for row in rows)
    return rows, (pattern * columns)[:columns] if columns > 1 else "c"


def nesting(text: str) -> int:
    """How a token changes the depth of groups. Plain brackets need not pair up, so they do not count."""
    if text in ("{", r"\left") or text.startswith(r"\begin{"):
        return 1
    return -1 if text in ("}", r"\right") or text.startswith(r"\end{") else 0


def _aligns(opening: str, rows: list[Row]) -> bool:
    """An array does only if it starts the display."""
    if opening.startswith(ARRAY):
        return not rows[1:] and not any(rows[0].cells)
    return opening.removeprefix(r"\begin{")[:-1] in _ALIGNING


def _tidied(rows: list[Row]) -> list[Row]:
    """An empty row hands its label to the one before."""
    kept = rows[:1]
    for row in rows[1:]:
        if any(row.cells) or row.aside:
            kept.append(row)
        else:
            kept[-1].labels += row.labels
            kept[-1].tag = kept[-1].tag or row.tag
    return kept

"""Answers as labelled rows, which print as text in a terminal and as mathematics in a notebook."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from msgspec import Struct
from msgspec.structs import replace

from derivations.lessons.cases import written_out
from derivations.present.safe import printable
from derivations.printing import latex, plain, text
from derivations.printing.plain import MARK, UNMARK
from derivations.results import Result
from derivations.terms import Hypothesis, Node

REPR_WIDTH = 100
HANG = "    "  # before the later lines of a formula
ASIDE_COLUMN = 32  # of a row, where its aside starts if there is room
DEEPEST_BREAK = 3  # brackets; past that, a formula breaks at any space
BADGES = {
    "proved": "✓",
    "tested": "≈",
    "conditional": "◐",
    "refuted": "✗",
    "suspect": "!",
    "open": "?",
    "given": "▹",
    "definition": "≔",
    "assumed": "○",
}

_SPACED_SIGN = re.compile(" ([+−=<>≤≥]) ")  # where words quote a formula
_BEFORE_SIGN = re.compile(rf" (?={MARK}?(?:[+−=≤≥⇒]|and|for all) )")


class Row(Struct, frozen=True):
    """Words, a formula, or both. A row labelled None is a heading."""

    label: str | None
    words: str = ""
    formula: str = ""  # as terminal text
    tex: str = ""  # the same formula
    style: str = ""  # a verdict, or "faint"
    aside: str = ""  # words after the formula, such as the reason for it

    @property
    def text(self) -> str:
        return "\n".join(map(printable, (printable(self.words) + self.formula).split("\n")))


def formula(label: str, node: Node | str, words: str = "", aside: str = "") -> Row:
    """A row for a node, or for a string of LaTeX."""
    shown, tex = (plain(node), node) if isinstance(node, str) else (text(node), latex(node))
    return Row(label, words, shown, tex, aside=aside)


def note(words: str) -> Row:
    return Row("", words, style="faint")


def stated(hypothesis: Hypothesis) -> Row:
    """A hypothesis with its label, unless that only repeats it."""
    return formula("", hypothesis.claim, "" if hypothesis.label == text(hypothesis.claim) else f"{hypothesis.label}: ")


def listed(label: str, rows: list[Row]) -> list[Row]:
    """Rows under one label."""
    return [replace(row, label="" if n else label) for n, row in enumerate(rows)]


def assignments(label: str, values: dict[str, object]) -> list[Row]:
    return listed(label, [Row("", line) for line in written_out(values)])


def evidence(result: Result) -> Iterator[Row]:
    """The conditions of a step or its counterexample, if it has any, and the hint."""
    yield from listed("holds if", [Row("", condition) for condition in result.conditions])
    yield from assignments("counterexample", result.counterexample or {})
    if result.values:
        yield from (Row("left side", result.values[0]), Row("right side", result.values[1]))
    if result.hint:
        yield Row("hint", result.hint)


def verdict_row(result: Result) -> Row:
    on_purpose = " on purpose" if result.expected and result.verdict == "refuted" else ""
    said = result.verdict in ("proved", "refuted") or result.reason in ("", result.because)
    words = f"{BADGES[result.verdict]} {result.verdict}{on_purpose}" + ("" if said else f": {result.reason}")
    return Row("", words, style=result.verdict)


class Sheet(Struct, frozen=True):
    """Something that has rows to show."""

    @property
    def rows(self) -> list[Row]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n".join("".join(words for _, words in line) for line in lay_out(self.rows, REPR_WIDTH))

    def _repr_markdown_(self) -> str:
        return "\n\n".join(map(_markdown, self.rows))


class Answer(Sheet, frozen=True):
    content: list[Row]

    @property
    def rows(self) -> list[Row]:
        return self.content


def lay_out(rows: Sequence[Row], width: int) -> Iterator[list[tuple[str, str]]]:
    """Lines of (style, text). Under each heading the labels share a column."""
    starts = [n for n, row in enumerate(rows) if row.label is None or not n]
    for start, end in pairwise([*starts, len(rows)]):
        column = max(len(printable(row.label or "")) for row in rows[start:end])
        for row in rows[start:end]:
            if row.label is None:
                yield from [[]] if start else []
                yield from ([("heading", line)] for line in textwrap.wrap(row.text, width))
                continue
            label, marked = printable(row.label), False
            room = max(width - column - 4, 20)
            *lines, last = _wrapped(row, room)
            beside, below = _aside(row, last, room)
            for n, line in enumerate([*lines, last]):
                margin = f"  {label:>{column}}  " + " " * (len(line) - len(line.lstrip()))
                pieces = [("label", margin if line else margin.rstrip())]
                for part in re.split(f"([{MARK}{UNMARK}])", line.lstrip()):
                    if part in (MARK, UNMARK):
                        marked = part == MARK
                    elif part:
                        pieces.append(("changed" if marked else row.style, part))
                yield pieces + [("faint", beside)] * (bool(beside) and n == len(lines))
                label = ""
            yield from ([("label", " " * (column + 4)), ("faint", line)] for line in below)


def _aside(row: Row, last: str, width: int) -> tuple[str, list[str]]:
    """What follows the last line of a row, or else the lines that go below it."""
    words, used = printable(row.aside), sum(not unicodedata.combining(character) for character in last)
    beside = " " * max(ASIDE_COLUMN - used, len(HANG)) + words
    if words and used + len(beside) <= width:
        return beside, []
    indent = " " * min(ASIDE_COLUMN, max(width - len(words), 2 * len(HANG)))
    return "", textwrap.wrap(words, width, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)


def _wrapped(row: Row, width: int) -> Iterator[str]:
    for line in row.text.split("\n"):
        glued = _glued(line, width - len(HANG)) if row.formula else _SPACED_SIGN.sub("\xa0\\1\xa0", line)
        parts = textwrap.wrap(glued, width, subsequent_indent=HANG if row.formula else "", break_on_hyphens=False)
        yield from (part.replace("\xa0", " ") for part in parts or [""])


def _glued(formula: str, width: int, level: int = 0) -> str:
    """With unbreakable spaces, so that it breaks before a sign, inside as few brackets as will make it fit."""
    if len(formula) <= width:
        return formula.replace(" ", "\xa0")
    if level > DEEPEST_BREAK:
        return formula
    depths = list(accumulate((character in "([{") - (character in ")]}") for character in formula))
    cuts = [sign.start() for sign in _BEFORE_SIGN.finditer(formula) if depths[sign.start()] <= level]
    return " ".join(_glued(formula[a + 1 : b], width, level + 1) for a, b in pairwise([-1, *cuts, len(formula)]))


def _markdown(row: Row) -> str:
    """Words are escaped, and a formula can neither end its own dollars nor open a tag."""
    tex = printable(row.tex).replace("$", "").replace("<", r"\lt ").replace(">", r"\gt ").rstrip("\\ ")
    parts = row.words, row.label or "", row.aside
    words, label, aside = (re.sub(r"[][\\`*_<>&$~|#!]", r"\\\g<0>", printable(part)) for part in parts)
    body = words + (rf"$\displaystyle {tex}$" if tex else "") + (f" &emsp; ({aside})" if aside else "")
    return f"**{body}**" if row.label is None else f"*{label}:* {body}" if label else body

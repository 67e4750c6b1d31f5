"""What every format is cut into. A piece keeps the length of its source, so offsets within it stay exact."""

import re
from bisect import bisect_right
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from msgspec import Struct

if TYPE_CHECKING:
    from derivations.latex.expansion.formulas import Formula

Kind: TypeAlias = Literal[
    "prose",
    "inline",
    "heading",
    "open",  # of a theorem, a proof or the like; its text is a `Division`
    "close",
    "display",
    "equations",  # a display in which a blank line starts a new equation
    "stray",  # mathematics that stands in no display that is known
    "directive",
    "macros",  # LaTeX that is not shown, and may hold definitions
    "script",
    "input",  # the name of a file that must be there
    "include",  # the name of one that a site's theme may supply
    "error",
]
Division: TypeAlias = Literal["theorem", "proof", "example", "solution", "definition", "remark"]

ROWS = ("aligned", "alignedat", "gathered", "split")  # with these, even inline mathematics is a display
_KEYWORD = (  # and enough after it to tell a directive from a remark
    r"(?:(?:let|define|assume) [^\n]*(?:[\\=<>]|distribution of)|(?:suppose|reset|skip|trust|wrong|given|claim)[ \t]*$"
    r"|(?:independent|vary|forget|notation|macros|include) [\w\\./-]+[ \t]*(?:,|$)|(?<=\n)(?:skip|trust|wrong)\b)"
)
# Each line of a LaTeX comment needs its own `derive`.
BARE_DERIVE = re.compile(rf"%+[ \t]*derive:?[ \t]*\n[ \t]*%+[ \t]*{_KEYWORD}", re.MULTILINE)
_NEAR_DIRECTIVE = re.compile(rf"[\s-]*@?(derivations?(?!:)|[A-Za-z]{{5,7}}):?\s+{_KEYWORD}", re.MULTILINE)


class Piece(NamedTuple):
    kind: Kind
    text: str
    offset: int
    formula: "Formula | None" = None  # if it is expanded already
    opening: int | None = None  # the offset of its opening delimiter, if its text leaves that out
    level: int = 0  # of a heading; a deeper one has a larger number
    labels: tuple[str, ...] = ()  # by which a display or a division is cited
    cites: tuple[str, ...] = ()  # the labels that prose refers to, or that a proof says it is of


class Stretch(NamedTuple):
    """Of Markdown: a formula with its delimiters, or what a page does not show, such as a comment."""

    start: int
    end: int
    formula: int | None = None  # the offset of its piece


class Source(Struct, frozen=True, dict=True):
    """The text of a file, or of one cell of a notebook."""

    text: str
    cell: int | None = None
    bare: bool = False  # it is LaTeX for MathJax, with no Markdown around it

    @cached_property
    def starts(self) -> list[int]:
        """The offset of each line, and then of the end."""
        return [0, *(match.end() for match in re.finditer("\n", self.text)), len(self.text) + 1]

    def position(self, offset: int) -> tuple[int, int]:
        """Line and column, from 1."""
        line = bisect_right(self.starts, offset)
        return line, offset - self.starts[line - 1] + 1


def blank(match: re.Match[str]) -> str:
    """Spaces in place of a match, keeping its line ends."""
    return re.sub(r"[^\n]", " ", match[0])


def unclosed(opener: str, offset: int) -> Piece:
    return Piece("error", f"this {opener} is never closed, which hides the mathematics after it", offset)


def unopened(closer: str, offset: int) -> Piece:
    return Piece("error", f"nothing opens this {closer}, so the mathematics before it is not read", offset)


def lines(text: str, offset: int) -> list[Piece]:
    """One directive for each line that is not empty."""
    return [Piece("directive", line[0].rstrip(), offset + line.start()) for line in re.finditer(r"\S.*", text)]


def in_comment(text: str, offset: int) -> list[Piece]:
    """The directives in the text of a comment, or an error if it was plainly meant to hold some."""
    if opening := re.match(r"-*\s*derive(?![\w-]):?", text):
        return lines(text[opening.end() :], offset + opening.end())
    if near := _NEAR_DIRECTIVE.match(text):
        from difflib import SequenceMatcher

        if near[1].startswith("derivation") or SequenceMatcher(None, near[1].lower(), "derive").ratio() > 0.8:
            return [Piece("error", f"`{near[1]}` opens no directive; write `derive`", offset + near.start(1))]
    return []

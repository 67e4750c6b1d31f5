"""Where directives can be put before a display, and in which comment, so that the rendered page stays as it is."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from derivations.documents.contents import Contents
from derivations.documents.files import LATEX
from derivations.documents.pieces import Piece, Source

_CONTAINERS = re.compile(r"[ \t>]*")
_ITEM = re.compile(r"[ \t>]*(?:(?:[-+*:]|\d+[.)])[ \t]+[ \t>]*)+")
_TARGET = re.compile(r"[ \t>]*\(\S+\)=[ \t]*")  # MyST's label for what comes next
_FENCE = re.compile(r"```|~~~|:::|\.\. math::")
# A line after which a comment on a line of its own splits no paragraph of text.
_BREAK = re.compile(
    r"[ \t>]*(?:#|```|~~~|:::|:[\w-]+:|%|<|[-=*_]{3,}\s*$)"
    r"|.*(?:\$\$|\\\]|\\end\{\S+\})\s*(?:[({].*[)}])?\s*$"  # the end of a display, with any label
)
_CLOSERS = re.compile(r"--|\*/")


class Insertion(NamedTuple):
    source: Source
    offset: int  # in its text
    text: str


def insertion(contents: Contents, display: int, directives: Sequence[str]) -> Insertion | None:
    """Before a display, which counts from 1. Nothing, if no comment there would be invisible."""
    source, piece = contents.displays[display - 1]
    suffix = Path(contents.origins.file).suffix.lower()
    if source.bare or piece.kind == "stray":
        return None
    if suffix in LATEX:
        return _in_latex(source, piece, directives)
    if any(map(_CLOSERS.search, directives)):
        return None
    return _in_markdown(source, piece, directives, *(("{/*", "*/}") if suffix == ".mdx" else ("<!--", "-->")))


def _in_latex(source: Source, piece: Piece, directives: Sequence[str]) -> Insertion:
    """A comment takes its line's end with it, so TeX sees the same text wherever one stands."""
    before = source.text[_line_start(source, piece.offset) : piece.offset]
    indent = before if before.isspace() else ""
    return Insertion(source, piece.offset, "".join(f"% derive {line}\n{indent}" for line in directives))


def _in_markdown(source: Source, piece: Piece, directives: Sequence[str], opener: str, closer: str) -> Insertion | None:
    text, opening = source.text, piece.offset if piece.opening is None else piece.opening
    start = _line_start(source, opening)
    margin = next(iter(_CONTAINERS.findall(text, start)))
    before, line = text[start + len(margin) : opening], text[start + len(margin) :].partition("\n")[0]
    inline = "".join(f"{opener} derive {each} {closer}" for each in directives)
    if line.startswith(".. math::") or _ITEM.fullmatch(margin + before) or (before and "|" in before and "|" in inline):
        return None
    if before.strip():
        return Insertion(source, opening, inline)
    while start and _TARGET.fullmatch(_line_above(source, start)):
        start = _line_start(source, start - 1)
    above = _line_above(source, start) if start else ""
    apart = bool(_CONTAINERS.fullmatch(above))
    if not (apart or _BREAK.match(above) or _FENCE.match(line)):  # the display goes on with a paragraph
        return Insertion(source, start - 1 - len(above) + len(above.rstrip(" \t\\")), inline)
    comment = [f"{opener} derive", *directives, closer] if directives[1:] else [inline]
    return Insertion(source, start, "".join(f"{margin}{each}\n" for each in comment) + f"{margin.rstrip()}\n" * apart)


def _line_start(source: Source, offset: int) -> int:
    return source.text.rfind("\n", 0, offset) + 1


def _line_above(source: Source, start: int) -> str:
    return source.text[_line_start(source, start - 1) : start - 1]

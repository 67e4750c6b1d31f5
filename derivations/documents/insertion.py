"""Where directives can be put before a display, and in which comment, so that the rendered page stays as it is."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from derivations.documents.contents import Contents
from derivations.documents.files import LATEX
from derivations.documents.pieces import Piece, Source

_CONTAINERS = re.compile(r"[ \t>]*")
_ITEM = re.compile(r"[ \t>]*(?:(?:[-+*:]|\d+[.)]|\[\^.*\]:)[ \t]+[ \t>]*)*")  # also a footnote's
_TARGET = re.compile(r"[ \t>]*(?:\(\S+\)=|\{[#.:].*\})[ \t]*")  # MyST's label, or attributes, for what comes next
_FENCE = re.compile(r"```|~~~|:::")
# A line after which a comment on a line of its own splits no paragraph of text.
_BREAK = re.compile(
    r"[ \t>]*(?:#{1,6} |```|~~~|:::|:[\w-]+:|%|!!! |\?\?\?|\+\+\+|\[!\w+\]|(?:[-=*_]{3,}|<[^<>]*>|-->)\s*$)"
    r"|.*(?:\$\$|\\\]|\\end\{\S+\})\s*(?:[({].*[)}])?\s*$"  # the end of a display, with any label
)
_TEXT = re.compile(r"(?![ \t>]*(?:[{|]|\[[^\]]*\]:)).*[^\s{}\\|][ \t\\]*")  # a line to which a comment can be added
_TABLE = re.compile(r"^[ \t>]*(?:\||\+[-=]|:?-{2,}:? *[ |][ :|-]*-)", re.MULTILINE)  # in which a row's width counts
_RAW = re.compile(r"^[ \t]*\\(begin|end)\{", re.MULTILINE)  # Pandoc hands such an environment on as it stands
_CLOSERS = re.compile(r"--|\*/")


class Insertion(NamedTuple):
    source: Source
    offset: int  # in its text
    text: str


def insertion(contents: Contents, display: int, directives: Sequence[str]) -> Insertion | None:
    """Before a display, which counts from 1. Nothing, if no comment there would be invisible."""
    source, piece = contents.displays[display - 1]
    suffix = Path(contents.origins.file).suffix.lower()
    repeated = (other for other in contents.displays[max(display - 2, 0) : display + 1] if other[1] is not piece)
    if source.bare or piece.kind == "stray" or (source, piece.offset) in ((each, x.offset) for each, x in repeated):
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
    paragraph = text[text.rfind("\n\n", 0, start) + 1 : opening] + text[opening:].partition("\n\n")[0]
    edges = _RAW.findall(text, 0, start)
    if line.startswith(".. math::") or _TABLE.search(paragraph) or 2 * edges.count("begin") > len(edges):
        return None
    inline = "".join(f"{opener} derive {each} {closer}" for each in directives)
    if before:
        return None if _ITEM.fullmatch(margin + before) else Insertion(source, opening, inline)
    while start and _TARGET.fullmatch(_line_above(source, start)):
        start = _line_start(source, start - 1)
    above = _line_above(source, start) if start else ""
    apart = bool(_CONTAINERS.fullmatch(above))
    comment = f"\n{margin}".join([f"{opener} derive", *directives, closer]) if directives[1:] else inline
    if apart or _BREAK.match(above) or _FENCE.match(line):
        return Insertion(source, start, f"{margin}{comment}\n" + f"{margin.rstrip()}\n" * apart)
    end = start - 1 - len(above) + len(above.rstrip(" \t\\"))  # the display goes on with a paragraph
    return Insertion(source, end, comment) if _TEXT.fullmatch(above) else None


def _line_start(source: Source, offset: int) -> int:
    return source.text.rfind("\n", 0, offset) + 1


def _line_above(source: Source, start: int) -> str:
    return source.text[_line_start(source, start - 1) : start - 1]

"""A likely scan of an edit within one row, made without a look at the rest of the document.

Only that display is expanded again, and the one before it, which may look ahead to it, is left as it was. So the
edit's verdict comes at a cost that does not grow with the document. A real scan always follows, and has the last word.
"""

import re
from bisect import bisect_left

from msgspec.structs import replace

from derivations.documents import tex
from derivations.documents.contents import Contents
from derivations.documents.files import LATEX
from derivations.documents.pieces import Piece, Source
from derivations.latex.expansion.formulas import Formula, expand
from derivations.reading.blocks import Display
from derivations.server.scans import Scan

_MARKUP = re.compile(r"[\n$`%\ud800-\udfff]")  # which may change more than a formula


def preview(scan: Scan, source: Source) -> Scan | None:
    """Of a new text, from the scan of an earlier one."""
    old, new, contents = scan.source.text, source.text, scan.contents
    start = _shared(old, new)
    end = len(old) - _shared(old[start:][::-1], new[start:][::-1])
    typed = new[start : end + len(new) - len(old)]
    if old == new or _MARKUP.search(old[start:end] + typed):
        return None
    for number, block in enumerate(contents.blocks):
        if isinstance(block, Display) and (offset := contents.origins.offset(block.origin)) <= start:
            text = block.formula.text
            if end > offset + len(text) or _spelt(_expanded(text, block, contents)) != _spelt(block.formula):
                continue
            formula = _expanded(text[: start - offset] + typed + text[end - offset :], block, contents)
            origins, origin = contents.origins.edited(block.origin, Piece("display", formula.text, offset), source)
            blocks = [*contents.blocks[:number], replace(block, formula=formula, origin=origin)]
            blocks += contents.blocks[number + 1 :]
            edited = Contents(origins, blocks, contents.sites, contents.errors, macros=contents.macros)
            return None if formula.error else replace(scan, source=source, contents=edited)
    return None


def _shared(first: str, second: str) -> int:
    """The length of their common start."""
    return bisect_left(range(min(len(first), len(second))), True, key=lambda n: first[: n + 1] != second[: n + 1])


def _expanded(text: str, like: Display, contents: Contents) -> Formula:
    """Under the macros of the document's end, which are nearly always those of the display too."""
    expander = contents.macros.expander()
    if not contents.origins.file.lower().endswith(LATEX):
        breaks = (like.formula.text[token.start] for token in like.formula.tokens if token.text == "\\\\")
        return expand(text, expander, paragraphs=any(map(str.isspace, breaks)))
    match [piece for piece in tex.scan(text, expander) if piece.kind != "prose"]:
        case [Piece(kind="display", formula=Formula() as formula)] if formula.text == text:
            return formula
    return Formula(text, error="it is no longer one display")


def _spelt(formula: Formula) -> list[tuple[str, int]]:
    return [(token.text, token.start) for token in formula.tokens]

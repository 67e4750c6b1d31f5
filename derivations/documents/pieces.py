"""What every format is cut into. A piece keeps the length of its source, so offsets within it stay exact."""

import re
from bisect import bisect_right
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct

Kind: TypeAlias = Literal["prose", "inline", "heading", "display", "unclosed", "directive", "macros", "input", "error"]

MAX_LENGTH = 20_000  # of a definition, or of what a bracket that may be a citation holds
ENVIRONMENT = (
    r"(?:equation|align|alignat|aligned|flalign|gather|gathered|multline|eqnarray|displaymath|split|dmath|"
    r"IEEEeqnarray|empheq)\*?"
)
_COMMENT = re.compile(r"\\.|%.*")
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)


class Piece(NamedTuple):
    kind: Kind
    text: str
    offset: int


class Source(Struct, frozen=True, dict=True):
    """The text of a file, or of one cell of a notebook."""

    text: str
    cell: int | None = None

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


def without_comments(tex: str) -> str:
    return _COMMENT.sub(lambda match: blank(match) if match[0][0] == "%" else match[0], tex) if "%" in tex else tex


def group_end(text: str, start: int) -> int:
    """The offset just past the brace that closes the one at `start`, or the end of the text if none does in time."""
    depth = 0
    for match in _BRACE.finditer(text, start, start + MAX_LENGTH):
        depth += {"{": 1, "}": -1}.get(match[0], 0)
        if depth == 0:
            return match.end()
    return len(text)


def directives(text: str, offset: int) -> list[Piece]:
    """One piece for each line that is not empty."""
    return [Piece("directive", line[0].rstrip(), offset + line.start()) for line in re.finditer(r"\S.*", text)]

"""Between the checker's columns and the editor's.

The editor counts a byte order mark, and counts in the units that were negotiated. Both end a line only at a line feed
or a carriage return. pygls also ends one at a form feed or U+2028, so only its count of units is used.
"""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from lsprotocol.types import Position, Range
from pygls.workspace import PositionCodec

from derivations.server.messages import Point, Span

_LINE_END = re.compile(r"\r\n?|\n")


class Positions:
    def __init__(self, text: str, codec: PositionCodec) -> None:
        self.text, self.units = text, codec.client_num_units

    @cached_property
    def lines(self) -> list[str]:
        return _LINE_END.split(self.text)

    @property
    def line_end(self) -> str:
        first = _LINE_END.search(self.text)
        return first[0] if first else "\n"

    def position(self, point: Point) -> Position:
        line, column = point
        return Position(line, self.units(self.lines[line][: column + self._hidden(line)]))

    def range(self, span: Span) -> Range:
        return Range(*map(self.position, span))

    def point(self, position: Position) -> Point:
        """One past the end of a line, or of the text, stands for that end."""
        line = min(position.line, len(self.lines) - 1)
        ends = list(accumulate(map(self.units, self.lines[line])))
        column = bisect_right(ends, position.character) if line == position.line else len(ends)
        return line, max(0, column - self._hidden(line))

    def span(self, range: Range) -> Span:
        return self.point(range.start), self.point(range.end)

    def _hidden(self, line: int) -> int:
        return line == 0 and self.text.startswith("\ufeff")

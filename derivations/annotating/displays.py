"""A document's displays, which count from 1, and what stands between them."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.expansion.library import MEANINGS
from derivations.latex.expansion.snapshots import Macros
from derivations.latex.grouping import printed
from derivations.latex.parse import SIGNS
from derivations.latex.tokens import spell, texts
from derivations.reading.blocks import Block, Closing, Directive, Display, Heading, Opening

_BOUNDS = ("begin", "end", "reset", "local")
_MACROS = Macros(MEANINGS)


class Displays:
    def __init__(self, blocks: Sequence[Block]) -> None:
        found = [(position, block) for position, block in enumerate(blocks) if isinstance(block, Display)]
        self.blocks = blocks
        self.positions = {number: position for number, (position, _) in enumerate(found, 1)}  # among the blocks
        self.displays = {number: block for number, (_, block) in enumerate(found, 1)}

    def text(self, display: int) -> str:
        return spell(self.displays[display].formula.tokens)

    def is_attached(self, display: int) -> bool:
        """Whether it may explain or finish the display before it, so that nothing may come between them."""
        if not ((earlier := self.displays.get(display - 1)) and earlier.following):
            return False
        try:
            return earlier.after.leads_on or SIGNS.isdisjoint(texts(printed(self.displays[display].formula.tokens)))
        except Unreadable:
            return False

    def starts_scope(self, display: int) -> bool:
        """Whether a local set would end before it."""
        return any(
            isinstance(block, Heading | Opening | Closing)
            or (isinstance(block, Directive) and block.text.split()[0] in _BOUNDS)
            for block in self.blocks[self.positions[display - 1] : self.positions[display]]
        )

    def with_directives(self, plan: Mapping[int, Sequence[str]]) -> Iterator[tuple[Block, int, int | None]]:
        """Each block, with the number of the latest display and with its own position, unless it is new."""
        display = 0
        for position, block in enumerate(self.blocks):
            if isinstance(block, Display):
                display += 1
                yield from ((Directive(line, _MACROS), display, None) for line in plan.get(display, ()))
                block = replace(block, following=None) if display + 1 in plan else block
            yield block, display, position

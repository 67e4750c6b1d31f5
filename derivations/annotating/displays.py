"""A document's displays, which count from 1, and what stands between them."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.expansion.library import MEANINGS
from derivations.latex.expansion.snapshots import Macros
from derivations.latex.grouping import printed
from derivations.latex.marks import MARKS
from derivations.latex.parse import SIGNS
from derivations.latex.tokens import spell, texts
from derivations.reading.blocks import Block, Closing, Directive, Display, Heading, Opening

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
        """A theorem and its proof are one scope. An author's lasting directive starts another."""
        between = self._between(display - 1, display)
        opened = {block.division for block in between if isinstance(block, Opening)}
        edged = any(isinstance(block, Heading | Opening | Closing) for block in between)
        resumed = opened & {"proof", "solution"} and not opened & {"theorem", "example"}
        return bool(self.authored(display - 1, display)) or (edged and not resumed)

    def authored(self, first: int, last: int) -> list[str]:
        """The keywords of the lasting directives between two displays."""
        words = (block.text.split()[0] for block in self._between(first, last) if isinstance(block, Directive))
        return [word for word in words if word not in MARKS]

    def with_directives(self, plan: Mapping[int, Sequence[str]]) -> Iterator[tuple[Block, int, int | None]]:
        """Each block, with the number of the latest display and with its own position, unless it is new."""
        display = 0
        for position, block in enumerate(self.blocks):
            if isinstance(block, Display):
                display += 1
                yield from ((Directive(line, _MACROS), display, None) for line in plan.get(display, ()))
                block = replace(block, following=None) if display + 1 in plan else block
            yield block, display, position

    def _between(self, first: int, last: int) -> Sequence[Block]:
        return self.blocks[self.positions[first] : self.positions[last]]

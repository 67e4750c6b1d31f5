"""The display of a step, ready to be read again with an edit. The reader is pure, so that changes nothing."""

from msgspec import Struct
from msgspec.structs import replace

from derivations.documents.origins import formula_of
from derivations.documents.read import Bookmarks, steps_of
from derivations.latex.expansion.formulas import Formula
from derivations.latex.layout import Link
from derivations.reading.blocks import Display
from derivations.reading.context.environment import Environment
from derivations.results import origin_within
from derivations.steps import Step

MAX_STEPS = 120  # that are read again for the sake of one


class Reopened(Struct, frozen=True):
    bookmarks: Bookmarks
    origin: str  # of the step
    blocks: range  # from the display to the block that gave the step, which for a theorem is the end of its proof
    display: Display
    environment: Environment
    link: Link
    readings: int  # how often it may be read again

    @property
    def beside(self) -> tuple[Step | None, Step | None]:
        """The links before and after it in its chain."""
        steps = self.bookmarks.taken[self.blocks.start].steps
        number = next(n for n, step in enumerate(steps) if step.origin == self.origin)
        before = steps[number - 1] if self.link.position and number else None
        after = steps[number + 1] if self.link.position + 1 < self.link.length and steps[number + 1 :] else None
        return before, after

    def is_typed(self, start: int, end: int) -> bool:
        """Whether the source has this text, and no markup within it that the formula lacks."""
        source, offset, _ = self.bookmarks.contents.origins.formulas[self.display.origin[1:-1]]
        return source.text[offset + start : offset + end] == self.display.formula.text[start:end]

    def read(self, formula: Formula) -> Step | None:
        """The step as it would be with this formula."""
        later = self.bookmarks.contents.blocks[self.blocks.start + 1 : self.blocks.stop]
        steps = steps_of([replace(self.display, formula=formula), *later], self.environment)
        return next((step for step in steps if step.origin == self.origin), None)


def reopened(step: Step, bookmarks: Bookmarks) -> Reopened | None:
    """None if the step is no link of a display, or that is too long."""
    contents = bookmarks.contents
    number = contents.numbers.get(formula_of(step.origin))
    if number is None or not isinstance(display := contents.blocks[number], Display):
        return None
    last = number
    if step.failure:
        later = range(number + 1, len(bookmarks.taken))
        last = next((n for n in later if any(each.origin == step.origin for each in bookmarks.taken[n].steps)), last)
    blocks = range(number, last + 1)
    if not (readings := MAX_STEPS // sum(len(bookmarks.taken[n].steps) for n in blocks)):
        return None
    environment, sign = bookmarks.environment_before(number), step.origin.rpartition(" ")[0]
    for link in environment.declared.copy(scope=False).links(display.formula):
        if link.sign.text and origin_within(display.origin, link.sign.start, 0).rpartition(" ")[0] == sign:
            return Reopened(bookmarks, step.origin, blocks, display, environment, link, readings)
    return None

"""A lesson's main line, as a teacher would write it out: each step after the names and hypotheses that it needs.

The stepper, the notebook and the report all follow this order.
"""

from collections.abc import Iterator

from msgspec import Struct

from derivations.lessons.line import Line
from derivations.lessons.material import Material, Position
from derivations.lessons.outline import Fold
from derivations.lessons.sheets import Row, listed, stated
from derivations.proofs.outline import Part
from derivations.terms import Hypothesis, Name


class Entry(Struct, frozen=True):
    """A step of the main line, with what stands before it."""

    line: Line
    part: Part | None  # that it opens
    setting: list[Row]  # the names and the hypotheses that are new
    folds: tuple[Fold, ...]

    @property
    def opening(self) -> list[Row]:
        if self.part is None:
            return self.setting
        remark = [Row("", self.part.remark)] if self.part.remark else []
        return [Row(None, f"Part {self.part.number}. {self.part.title}"), *remark, *self.setting]

    @property
    def folded(self) -> list[Row]:
        return listed("folded", [Row("", str(fold), style="faint") for fold in self.folds])

    @property
    def brief(self) -> Row:
        return self.line.brief(self.line.continues and not (self.part or self.folds))


def main_line(lesson: Material) -> Iterator[Entry]:
    """Folded steps are checked as they are reached, and a fold stays open unless all its steps are proved."""
    outline, names, hypotheses = lesson.outline, set[Name](), set[Hypothesis]()
    number, part, folds = 1, None, list[Fold]()
    starts = {fold.numbers[0]: fold for fold in outline.folds}
    while number <= len(lesson):
        if (fold := starts.get(number)) and all(_is_settled(Position(lesson, n)) for n in fold.numbers):
            number, folds = fold.numbers.stop, [*folds, fold]
            continue
        line, own = Line(lesson, number), outline.parts.get(number)
        since = folds[0].numbers[0] if folds else number
        setting = _newcomers(line, since, names, hypotheses) if outline.parts else []
        yield Entry(line, None if own == part else own, setting, tuple(folds))
        number, part, folds = number + 1, own, []


def _is_settled(step: Position) -> bool:
    return step.verdict in ("proved", "definition")


def _newcomers(line: Line, since: int, names: set[Name], hypotheses: set[Hypothesis]) -> list[Row]:
    """Introduces what the line and the steps `since` need, beyond the `names` and the `hypotheses`, and adds it."""
    outline = line.lesson.outline
    glossary = outline.glossary.in_words
    assumed = [item for item in outline.assumed[line.number] if item not in hypotheses]
    claims = [*(item.claim for item in assumed), *(item.claim for item in line.step.readings)]
    names.update(filter(None, [outline.defined.get(line.number)]))
    announced = (name for number in range(since, line.number + 1) for name in outline.announced[number])
    fresh = glossary.behind([*announced, *claims], names)
    names.update(fresh)
    own = [item for item in outline.declared if item not in hypotheses and item.claim.free.keys() <= names]
    assumed = list(dict.fromkeys([*own, *assumed]))
    hypotheses.update(assumed)
    return [*listed("names", glossary.explaining(fresh)), *listed("hypotheses", list(map(stated, assumed)))]

"""A document's formulas on its page: the steps at their rows, numbers for labels, and anchors for lines."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import count, pairwise

from markupsafe import Markup
from msgspec import Struct

from derivations.documents.pieces import Piece, Source
from derivations.documents.references import plain
from derivations.latex.errors import Unreadable
from derivations.latex.expansion.stream import tokenise
from derivations.latex.tokens import Token, spell
from derivations.report import mathml
from derivations.report.flow import Flow, Urgency, escaped
from derivations.report.pages import Item
from derivations.report.rows import Row, nesting, rows_of
from derivations.report.spelling import spelt, unframed

Spot = tuple[int | None, int]  # a cell, and a line or an offset in it


class ShownRow(Struct, frozen=True):
    cells: list[Markup]
    items: list[Item]
    anchors: list[str]
    tag: Markup = Markup()
    aside: Markup = Markup()

    @property
    def urgency(self) -> Urgency:
        return min((item.urgency for item in self.items), default=Urgency.calm)


class ShownDisplay(Struct, frozen=True):
    rows: list[ShownRow]
    columns: str  # a letter for the alignment of each

    @property
    def urgency(self) -> Urgency:
        return min(row.urgency for row in self.rows)


def typeset(tokens: Sequence[Token], source: str, numbers: Mapping[str, str] = {}) -> str:
    """Within a sentence."""
    return "<wbr>".join(_pieces(tokens, source, numbers, display=False))


def _pieces(tokens: Sequence[Token], source: str, numbers: Mapping[str, str], display: bool) -> Sequence[str]:
    with suppress(Unreadable, RecursionError):
        tex = spelt(unframed(tokens), numbers)
        if not tex.strip():
            return ()
        if found := mathml.pieces(tex, display):
            return found
    return [_source(source)]


def _source(tex: str) -> Markup:
    return Markup(f"<code>{escaped(tex)}</code>")


class Formulas:
    def __init__(self, displays: Sequence[Piece], items: Iterable[Item], cited: set[Spot]) -> None:
        """From all the displays in order, and the lines that remarks name."""
        self.waiting: dict[int, list[Item]] = defaultdict(list)  # the steps that are not shown yet, by display
        for item in items:
            self.waiting[item.result.place.display].append(item)
        self.cited, self.anchored = cited, set[Spot]()
        self.numbers: dict[str, str] = {}  # by label
        self.titles: dict[str, str] = {}  # of those that are no equations
        self.targets: dict[str, str] = {}  # the anchor of each label
        self.displays: dict[int, tuple[int, list[Row], str]] = {}  # by the identity of their formulas
        cut = [_cut(piece) for piece in displays]
        tags = {plain(spell(row.tag)) for rows, _ in cut for row in rows}
        free = (str(number) for number in count(1) if str(number) not in tags)
        for number, (piece, (rows, columns)) in enumerate(zip(displays, cut, strict=True), 1):
            self.displays[_identity(piece)] = number, rows, columns
            for position, row in enumerate(rows):
                if row.labels:
                    row.tag = row.tag or [Token(next(free))]
                    self.numbers |= dict.fromkeys(row.labels, plain(spell(row.tag)))
                    self.targets |= dict.fromkeys(row.labels, _row_anchor(number, position))

    def link(self, cell: int | None, line: int) -> str:
        """Of a line that has been put on the page."""
        return f"#{_line_anchor(cell, line)}" if (cell, line) in self.anchored else ""

    def name(self, label: str, title: str, number: int, anchor: str) -> None:
        """Makes a theorem or the like known."""
        self.titles[label], self.numbers[label], self.targets[label] = title, str(number), anchor

    def reference(self, label: str, bare: bool = False) -> str:
        """What this page has numbered, by its number, with brackets or a title unless `bare`; or else the label."""
        if (label := plain(label)) not in self.targets:
            return f'<span class="label">{escaped(label)}</span>'
        number = self.numbers[label]
        words = number if bare else f"{self.titles[label]} {number}" if label in self.titles else f"({number})"
        return f'<a href="#{self.targets[label]}">{escaped(words)}</a>'

    def step(self, item: Item) -> Markup:
        """By itself, with both its sides."""
        tex = item.tex
        return Markup("<wbr>".join(_pieces(tokenise(tex), tex, self.numbers, display=True)))

    def put(self, piece: Piece, source: Source, flow: Flow) -> None:
        if piece.kind != "inline":
            flow.block(self._display(piece, source))
            return
        formula = piece.formula
        shown = (
            typeset(formula.tokens, piece.text, self.numbers) if formula and not formula.error else _source(piece.text)
        )
        for anchor in self._anchors(source, piece.offset, piece.offset):
            shown = f'<span id="{anchor}">{shown}</span>'
        flow.inline(shown)

    def _anchors(self, source: Source, start: int, end: int) -> list[str]:
        """For the cited lines of a stretch, unless they have one."""
        lines = range(source.position(start)[0], source.position(end)[0] + 1)
        new = [spot for line in lines if (spot := (source.cell, line)) in self.cited and spot not in self.anchored]
        self.anchored.update(new)
        return [_line_anchor(*spot) for spot in new]

    def _display(self, piece: Piece, source: Source) -> ShownDisplay:
        number, rows, columns = self.displays[_identity(piece)]
        starts, steps = [row.start for row in rows], defaultdict[int, list[tuple[int, Item]]](list)
        for item in self.waiting.pop(number, ()):
            place = item.result.place
            offset = source.starts[place.line - 1] + place.column - 1 - piece.offset
            steps[max(bisect_right(starts, offset) - 1, 0)].append((offset, item))
        shown = []
        for position, row in enumerate(rows):
            tokens, own = [token for cell in row.cells for token in cell], steps[position]
            end = max((token.start for token in tokens), default=len(piece.text))
            anchors = self._anchors(source, piece.offset + row.start, piece.offset + max(end, row.start))
            differ = len({item.kind for _, item in own}) > 1
            signs = {offset: item for offset, item in own if differ and not item.result.witness}
            cells = [self._cell(cell, signs) for cell in row.cells] if columns else [_source(piece.text)]
            anchors += [_row_anchor(number, position)] * bool(row.labels)
            shown.append(
                ShownRow(cells, [item for _, item in own], anchors, self._words(row.tag), self._words(row.aside))
            )
        return ShownDisplay(shown, columns or "c")

    def _cell(self, tokens: list[Token], signs: dict[int, Item]) -> Markup:
        """Where the verdicts of a row differ, each sign carries its own."""
        marked, depth = {}, 0
        for position, token in enumerate(tokens if signs else ()):
            if not depth and token.start in signs:
                marked[position] = signs.pop(token.start)
            depth += nesting(token.text)
        pieces: list[str] = []
        for start, end in pairwise(sorted({0, *marked, len(tokens)})):
            found = list(_pieces(tokens[start:end], spell(tokens[start:end]), self.numbers, display=True))
            if found and start in marked:
                item = marked[start]
                found[0] = (
                    f'<span class="signed"><b class="{item.kind}" aria-hidden="true">{item.sign}</b>{found[0]}</span>'
                )
            pieces += found
        return Markup("<wbr>".join(pieces))

    def _words(self, tokens: Sequence[Token]) -> Markup:
        """Text that stands in a display."""
        if not tokens:
            return Markup()
        if all(token.text[0] not in "\\${}" for token in tokens):
            return Markup(escaped(spell(tokens)))
        return Markup(typeset([Token(r"\text"), Token("{"), *tokens, Token("}")], spell(tokens), self.numbers))


def _identity(piece: Piece) -> int:
    """A scan may copy a piece, but keeps its formula. A stray has none, and is never copied."""
    return id(piece.formula or piece)


def _cut(piece: Piece) -> tuple[list[Row], str]:
    """A display that cannot be cut has no columns."""
    rows, columns = [Row(0)], ""
    if piece.formula and not piece.formula.error:
        with suppress(Unreadable):
            rows, columns = rows_of(piece.formula.tokens)
    own = {label for row in rows for label in (*row.labels, plain(spell(row.tag)))}
    rows[-1].labels += (label for label in piece.labels if label not in own)
    return rows, columns


def _row_anchor(display: int, row: int) -> str:
    return f"equation-{display}-{row + 1}"


def _line_anchor(cell: int | None, line: int) -> str:
    return f"cell-{cell}-line-{line}" if cell else f"line-{line}"

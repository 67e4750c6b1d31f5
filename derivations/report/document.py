"""The page of a document: its text as it is now, if that is still the text that was checked."""

import re
from pathlib import Path

from markupsafe import Markup
from msgspec import Struct
from msgspec.structs import replace

from derivations.documents.contents import Contents, scan_document
from derivations.documents.files import LATEX, Problem, Unreadable, load
from derivations.documents.notebook import code_cells
from derivations.documents.pieces import Source
from derivations.documents.roots import shared_books
from derivations.documents.walk import root_of
from derivations.report import latex, markdown
from derivations.report.flow import Block, Flow
from derivations.report.formulas import Formulas, Spot
from derivations.report.pages import Item, Page
from derivations.report.remarks import LINE
from derivations.results import Result, origin
from derivations.settings import Settings, SettingsError, load_settings

_SCRIPTS = {"ja": "[\u3040-\u30ff]", "ko": "[\uac00-\ud7a3]", "zh": "[\u4e00-\u9fff]"}  # they choose a font


class Changed(Exception):
    """The text that was checked is not there. The message says why."""


class Document(Struct, frozen=True):
    parts: list[Markup | Block]
    formulas: Formulas
    language: str  # nothing, if it is not known
    sources: dict[int | None, Source]  # by cell

    @property
    def unplaced(self) -> list[Item]:
        """The steps whose displays stand where no text is shown."""
        return [item for items in self.formulas.waiting.values() for item in items]

    def quoted(self, problem: Problem) -> str:
        source = self.sources.get(problem.cell)
        if not source or not 0 < problem.line < len(source.starts):
            return ""
        return source.text[source.starts[problem.line - 1] : source.starts[problem.line]]


def document_of(page: Page, side_files: Path | None) -> Document:
    path, flow = Path(page.title), Flow()
    try:
        settings, text = load_settings(path.parent), load(path)
        code = code_cells(text) if path.suffix.lower() == ".ipynb" else {}
    except (SettingsError, Unreadable) as error:
        raise Changed(f"The file cannot be read now: {error}.") from error
    contents = _scanned(page.title, replace(settings, side_files=side_files or settings.side_files))
    if not all(_stands(result, contents) for result in page.results):
        raise Changed("The file has changed since it was checked.")
    displays = [piece for _, pieces in contents.pieces for piece in pieces if piece.kind in ("display", "stray")]
    formulas = Formulas(displays, page.items, {spot for result in page.results for spot in _cited(result)})
    scanned = {source.cell: (source, pieces) for source, pieces in contents.pieces}
    for cell in sorted({*scanned, *code}, key=lambda cell: cell or 0):
        if cell is not None and cell not in scanned:
            flow.code(code[cell])
        elif path.suffix.lower() in LATEX:
            latex.add(scanned[cell][0], contents.printed, formulas, flow)
        else:
            markdown.add(*scanned[cell], contents.stretches[cell], formulas, flow, mdx=path.suffix.lower() == ".mdx")
    sources = {cell: source for cell, (source, _) in scanned.items()}
    return Document(flow.parts(), formulas, _language("".join(each.text for each in sources.values())), sources)


def _scanned(name: str, settings: Settings) -> Contents:
    """The chapters of a book share one reading of its root."""
    path = Path(name).parent.resolve() / Path(name).name
    preamble = shared_books().digest(path, root_of(path.parent, settings)) if path.suffix.lower() in LATEX else ""
    return scan_document(name, settings, preamble=preamble)


def _stands(result: Result, contents: Contents) -> bool:
    """Whether its display has the same text in the same place."""
    place = result.place
    known = place.formula.partition(" ")[0] in contents.origins.formulas
    return known and contents.origins.place(origin(place.formula)) == replace(place, cited=())


def _cited(result: Result) -> list[Spot]:
    said = "\n".join((result.reason, *result.guesses, *result.hypotheses, *result.assumed, *result.conditions))
    return [(int(cell) if cell else None, int(line)) for line, cell in LINE.findall(said)]


def _language(text: str) -> str:
    return next((name for name, letters in _SCRIPTS.items() if re.search(letters + "{3}", text)), "")

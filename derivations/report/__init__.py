"""A run as static pages that work offline. They hold no script, and whatever a document says stays text."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from derivations.catalogue import ENTRIES
from derivations.causes import blocked
from derivations.documents.roots import shared_books
from derivations.lessons.cases import written_out
from derivations.lessons.sheets import BADGES
from derivations.present import wording
from derivations.present.safe import printable
from derivations.printing import plain
from derivations.report import mathml, plots
from derivations.report.document import Changed, document_of
from derivations.report.pages import pages_of, shared_folder
from derivations.report.remarks import assignments, remark
from derivations.running.outcome import Run

_TEMPLATES = Environment(
    loader=PackageLoader(__name__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.finalize = lambda value: printable(value) if type(value) is str else value
_TEMPLATES.filters.update(
    formula=mathml.formula, plain=plain, written_out=written_out, cell=plots.cell, lay_out=plots.lay_out
)
_TEMPLATES.globals.update(wording=wording, frame=plots, signs=BADGES, remark=remark, assignments=assignments)


def write(run: Run, directory: Path, side_files: Path | None = None) -> None:
    """Write `index.html`, and a page for each derivation or document. `side_files` is as in the run's options."""
    pages = pages_of(run)
    links = {page.title: page for page in pages if page.entry}
    unrun = [name for name, entry in ENTRIES.items() if links and entry.slow and name not in links]
    directory.mkdir(parents=True, exist_ok=True)

    def save(file: str, template: str, **values: Any) -> None:
        (directory / file).write_text(_TEMPLATES.get_template(template).render(values), encoding="utf-8")

    addresses = {item.result.place: f"{page.file}#step-{item.number}" for page in pages for item in page.items}
    causes = blocked(result for result in run.results if not result.place.derivation)
    on_pages = {problem for page in pages for problem in page.errors}
    errors = [problem for problem in run.errors if problem not in on_pages]
    overview = {"errors": errors, "causes": causes, "addresses": addresses, "folder": shared_folder(pages)}
    save("index.html", "index.html", run=run, pages=pages, unrun=unrun, **overview)
    shared_books.cache_clear()  # it may be from an earlier run
    for page in pages:
        try:
            document, notice = document_of(page, side_files) if page.is_document else None, ""
        except Changed as change:
            document, notice = None, str(change)
        template = "document.html" if document else "page.html"
        save(page.file, template, page=page, links=links, document=document, notice=notice)

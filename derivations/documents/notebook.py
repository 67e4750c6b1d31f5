"""The Markdown cells of a Jupyter notebook. Cells count from 1, code cells included."""

import json

from derivations.documents.files import MAX_BYTES, Unreadable, plain_lines
from derivations.documents.pieces import Source


def cells(text: str) -> list[Source]:
    try:
        notebook = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"a broken notebook: {error}") from error
    listed = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(listed, list):
        raise Unreadable("not a notebook of format 4: it has no list of cells")
    sources = [source for number, cell in enumerate(listed, 1) if (source := _markdown(cell, number))]
    if sum(len(source.text) for source in sources) > MAX_BYTES:
        raise Unreadable(f"its Markdown is larger than the limit of {MAX_BYTES // 1_000_000} MB")
    return sources


def _markdown(cell: object, number: int) -> Source | None:
    match cell:
        case {"cell_type": "markdown", "source": str() | list() as lines} if all(isinstance(s, str) for s in lines):
            return Source(plain_lines("".join(lines)).encode(errors="replace").decode(), number)
        case {"cell_type": str(kind)} if kind != "markdown":
            return None
    raise Unreadable(f"a broken notebook: cell {number} has no type or no text")

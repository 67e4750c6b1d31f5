"""The cells of a Jupyter notebook that are typeset: Markdown, %%latex and raw LaTeX. All cells count, from 1."""

import json
import re

from derivations.documents.files import MAX_BYTES, Unreadable, plain_lines
from derivations.documents.pieces import Source, blank

_MAGIC = re.compile(r"\A\s*%%(latex|markdown)\b.*")


def cells(text: str) -> list[Source]:
    sources = [source for number, cell in enumerate(_listed(text), 1) if (source := _typeset(cell, number))]
    if sum(len(source.text) for source in sources) > MAX_BYTES:
        raise Unreadable(f"its Markdown is larger than the limit of {MAX_BYTES // 1_000_000} MB")
    return sources


def code_cells(text: str) -> dict[int, str]:
    """The source of each, by its number."""
    found = {}
    for number, cell in enumerate(_listed(text), 1):
        match cell:
            case {"cell_type": "code", "source": str() | list() as lines}:
                found[number] = plain_lines("".join(map(str, lines)))
    return found


def _listed(text: str) -> list[object]:
    try:
        notebook = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"a broken notebook: {error}") from error
    listed = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(listed, list):
        raise Unreadable("not a notebook of format 4: it has no list of cells")
    return listed


def _typeset(cell: object, number: int) -> Source | None:
    match cell:
        case {"cell_type": str(kind), "source": str() | list() as lines, **rest} if all(
            isinstance(s, str) for s in lines
        ):
            text = plain_lines("".join(lines)).encode(errors="replace").decode()
            if kind == "markdown":
                return Source(text, number)
            magic = _MAGIC.match(text) if kind == "code" else None
            if magic or (kind == "raw" and "latex" in str(rest.get("metadata")).lower()):
                return Source(_MAGIC.sub(blank, text), number, bare=not magic or magic[1] == "latex")
            return None
        case {"cell_type": str(kind)} if kind != "markdown":
            return None
    raise Unreadable(f"a broken notebook: cell {number} has no type or no text")

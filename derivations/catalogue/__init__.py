"""The built-in derivations. Listing them reads their source and imports nothing heavy."""

from __future__ import annotations

import ast
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from msgspec import Struct

if TYPE_CHECKING:
    from derivations.proofs import Derivation


class Entry(Struct, frozen=True):
    name: str
    summary: str
    source: str
    slow: bool
    module: str
    path: Path


def _entry(path: Path) -> Entry | None:
    """Parses only the decorator, the signature and the docstring."""
    _, mark, rest = path.read_text(encoding="utf-8").partition("\n@derivation(")
    if not mark:
        return None
    function = cast(ast.FunctionDef, ast.parse(mark + '"""'.join([*rest.split('"""', 2)[:2], ""])).body[0])
    options = {item.arg: ast.literal_eval(item.value) for item in cast(ast.Call, function.decorator_list[0]).keywords}
    summary = (ast.get_docstring(function) or "").partition("\n")[0]
    module = ".".join((__name__, *path.relative_to(_FOLDER).with_suffix("").parts))
    return Entry(function.name.replace("_", "-"), summary, options["source"], options.get("slow", False), module, path)


_FOLDER = Path(__file__).parent
_FOUND = sorted(
    filter(None, map(_entry, _FOLDER.rglob("*.py"))),
    key=lambda entry: (entry.source.startswith("DMFT"), entry.source, entry.name),  # the hardest text last
)
ENTRIES = {entry.name: entry for entry in _FOUND}


def load(name: str) -> Derivation[Any]:
    return cast("Derivation[Any]", getattr(import_module(ENTRIES[name].module), name.replace("-", "_")))

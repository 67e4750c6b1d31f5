"""Gathers the macros that a document gets from other files, always as LaTeX definitions.

Configuration is only ever parsed. No file is read twice for one document, so none can loop.
"""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from msgspec import Struct, field

from derivations.documents import tex
from derivations.documents.files import Project
from derivations.documents.pieces import Source, group_end

MAX_DEPTH = 30  # of files that read files
CONFIGURATIONS = ("_quarto.yml", "_quarto.yaml", "_metadata.yml", "_config.yml", "myst.yml", "mkdocs.yml", "conf.py")
LAYOUTS = ("_layouts", "_includes", "layouts/partials")
_STRING = r"""(?:String\.raw`[^`]*`|r?"(?:[^"\\\n]|\\.)*"|r?'(?:[^'\\\n]|\\.)*')"""
_ENTRY = re.compile(rf"""["']?\\*(\w+)["']?\s*:\s*\[?\s*({_STRING})""")
_NAMED_FILE = re.compile(r"[\w./-]+\.(?:tex|sty|html|js|q?md|ya?ml)")


@lru_cache(maxsize=256)
def _within(folder: Path, names: tuple[str, ...]) -> list[Path]:
    return [folder / name for name in names]


class Gatherer(Struct):
    project: Project
    seen: set[str] = field(default_factory=set)

    def around_markdown(self, path: Path) -> Iterator[str]:
        """From the site's or the book's configuration, outermost first."""
        for folder in self.project.folders(path):
            layouts = [file for inner in _within(folder, LAYOUTS) for file in self.project.listing(inner, ".html")]
            for file in (*_within(folder, CONFIGURATIONS), *layouts):
                yield from self.optional(file, folder)

    def around_latex(self, path: Path, text: str) -> tuple[Path, list[str]]:
        """The folder of the root document that inputs this file, and what is defined there before it."""
        named = re.search(r"%\s*!\s*TEX\s+root\s*=\s*(.*\S)|\\documentclass\[([^\]]*)\]\{subfiles\}", text, re.I)
        if not named and "\\documentclass" in text:
            return path.parent, []
        nearby = (file for folder in self.project.folders(path)[::-1] for file in self.project.listing(folder, ".tex"))
        for root in [_with_suffix(path.parent / (named[1] or named[2]))] if named else nearby:
            if root != path and "\\documentclass" in (self.project.look(root) or ""):
                trial, before = Gatherer(self.project), []
                for definitions in trial.optional(root, root.parent):
                    if os.path.realpath(path) in trial.seen:
                        break
                    before.append(definitions)
                if named or os.path.realpath(path) in trial.seen:
                    return root.parent, before
        return path.parent, []

    def input(self, name: str, *folders: Path, depth: int = 0) -> Iterator[str]:
        r"""From the target of an \input, which may stand in any of the folders."""
        for folder in folders:
            yield from self.optional(_with_suffix(folder / name), folders[0], depth)

    def optional(self, path: Path, base: Path, depth: int = 0) -> Iterator[str]:
        text = self.project.look(path) if depth < MAX_DEPTH else None
        if text is not None and (real := os.path.realpath(path)) not in self.seen:
            self.seen.add(real)
            yield from self.within(path, text, base, depth + 1)

    def within(self, path: Path, text: str, base: Path, depth: int = 0) -> Iterator[str]:
        r"""From the text of a file of any kind. Its \inputs are relative to `base`."""
        if path.suffix in (".yml", ".yaml"):
            yield from self.yaml(text, path.parent, depth)
        elif path.suffix in (".html", ".js", ".json", ".py"):
            yield from scripted(text)
        else:
            yield ""  # marks that this file has begun
            for piece in tex.scan(Source(text), {}):
                if piece.kind == "input":
                    yield from self.input(piece.text, base, path.parent, depth=depth)
                elif piece.kind in ("macros", "inline", "display"):
                    yield piece.text

    def yaml(self, text: str, folder: Path, depth: int = 0) -> Iterator[str]:
        """From tables of macros, LaTeX or scripts in strings, and the files that header options name."""
        if not re.search(r"(?i)macro|math|include|header|javascript|\\", text):
            return
        for key, value in _yaml_entries(text):
            if key.lower() in ("macros", "math") and isinstance(value, dict):
                for name, body in value.items():
                    first = (
                        body.get("macro")
                        if isinstance(body, dict)
                        else body[0]
                        if body and isinstance(body, list)
                        else body
                    )
                    yield _definition(name, first) if isinstance(first, str) else ""
            elif isinstance(value, str) and _NAMED_FILE.fullmatch(value):
                if re.search(r"include|header|macro|javascript|^file$", key):
                    yield from self.input(value, folder, folder / "docs", depth=depth)
            elif isinstance(value, str) and "\\" in value:
                yield from scripted(value)


def scripted(text: str) -> Iterator[str]:
    """From MathJax or KaTeX settings in JavaScript, JSON or Python, and from LaTeX in a page."""
    yield text
    for table in re.finditer(r"""(?i)macros["']?\s*[:=]\s*(?=\{)""", text):
        for name, quoted in _ENTRY.findall(text, table.end(), group_end(text, table.end())):
            body = quoted.removeprefix("String.raw").removeprefix("r")[1:-1]
            yield _definition(name, re.sub(r"\\([\\\"'])", r"\1", body) if quoted[0] in "\"'" else body)


def _definition(name: str, body: str) -> str:
    count = max(map(int, re.findall(r"#(\d)", body)), default=0)
    return "\\newcommand{\\" + name.lstrip("\\") + "}" + (f"[{count}]" if count else "") + "{" + body + "}"


def _yaml_entries(text: str) -> Iterator[tuple[str, object]]:
    """Every value, with the key that it stands under. What several aliases share is visited once."""
    import yaml

    try:
        pending = [("", yaml.load(text, yaml.BaseLoader))]
    except (yaml.YAMLError, RecursionError):
        return
    visited: set[int] = set()
    while pending:
        key, value = pending.pop()
        if id(value) not in visited:
            visited.add(id(value))
            yield key, value
            if isinstance(value, dict | list):
                pending += reversed(value.items() if isinstance(value, dict) else [(key, item) for item in value])


def _with_suffix(path: Path) -> Path:
    return path if path.suffix[1:].isalpha() else Path(f"{path}.tex")

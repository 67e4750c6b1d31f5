"""Finds and runs the function of a `code` step. Only the user's own option leads here, and nothing here is cached."""

import os
import runpy
import sys
from collections.abc import Callable
from functools import reduce
from pathlib import Path

from msgspec.structs import replace

from derivations.code import compare
from derivations.code.binding import Misfit
from derivations.code.calls import described, quietly
from derivations.results import Result
from derivations.running import imports
from derivations.running.targets import Target
from derivations.steps import Code


def run_code(code: Code, blank: Result, target: Target, seed: int) -> tuple[Result, tuple[str, ...]]:
    """The result, and the files to watch."""
    assert target.settings
    path, _, name = code.target.rpartition(":")
    folders = filter(None, (Path(target.path).parent, target.settings.side_files))
    files = [os.path.abspath(folder / path.strip()) for folder in folders]
    try:
        with imports.beside(file := next(filter(os.path.isfile, files), files[0])):
            result = compare(_function(Path(file), name, target.settings.root), code, blank, seed)
    except Misfit as misfit:
        result = replace(blank, reason=str(misfit), broken=True)
    watched = (*files, *imports.own_files())
    imports.forget()
    return result, watched


def _function(file: Path, name: str, root: Path) -> Callable[..., object]:
    """The file runs as a module would: beside its neighbours, or within its package."""
    shown = os.path.relpath(file)
    if file.suffix != ".py" or not os.path.isfile(file):
        raise Misfit(f"there is no Python file {shown}; the path is relative to the document")
    top = next(folder for folder in file.parents if not (folder / "__init__.py").exists() or folder == folder.parent)
    sys.path[:0] = [str(top)]
    sys.path += [folder for folder in map(str, (file.parent, root)) if folder not in sys.path]
    try:
        with quietly():
            defined = runpy.run_path(str(file), run_name=".".join(file.relative_to(top).with_suffix("").parts))
    except (Exception, SystemExit) as error:  # the author's code may raise anything
        raise Misfit(f"{shown} does not load: {described(error)}") from error
    first, *attributes = name.split(".")
    try:
        function: Callable[..., object] = reduce(getattr, attributes, defined[first])
    except (KeyError, AttributeError) as error:
        from difflib import get_close_matches

        advice = "".join(f"; did you mean {word}?" for word in get_close_matches(name, defined, n=1))
        raise Misfit(f"{shown} has no function {name}{advice}") from error
    return function

"""Loads the derivations in an author's Python file, which runs like any script."""

import runpy
import sys
import traceback
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from derivations.proofs.substitution import ProofError
from derivations.proofs.writing import Derivation


class LoadError(ValueError):
    """A file that does not run, or has no derivation. The message starts with the file and line."""


def load_file(path: str | PathLike[str]) -> list[Derivation[Any]]:
    """The derivations that the file itself defines, in order."""
    file = fspath(path)
    if (folder := str(Path(file).resolve().parent)) not in sys.path:
        sys.path.insert(0, folder)  # and it stays, because a witness may import a neighbour later
    try:
        values = runpy.run_path(file, run_name="derivations_file").values()
        found = list({value: None for value in values if isinstance(value, Derivation) and value.file == file})
        for derivation in found:
            _ = derivation.written
    except SyntaxError as error:
        raise LoadError(f"{error.filename or file}:{error.lineno or 1}: {error.msg}") from error
    except (Exception, SystemExit) as error:  # the author's code may raise anything
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
        kind = "" if isinstance(error, ProofError) else f"{type(error).__name__}: "
        raise LoadError(f"{file}:{lines[-1] if lines else 1}: {kind}{error}") from error
    if not found:
        raise LoadError(f"{file}:1: no function here is marked with @derivation(...)")
    return found

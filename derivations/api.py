"""The checker from Python and Jupyter. What these functions return prints as text, and typesets in a notebook."""

from os import PathLike, fspath
from pathlib import Path
from typing import Any

from derivations import report as pages
from derivations.catalogue import ENTRIES
from derivations.documents.read import read_text
from derivations.lessons.lesson import Lesson
from derivations.lessons.opening import of_derivation, of_document, open_lesson
from derivations.lessons.scope import LessonError
from derivations.proofs import Derivation
from derivations.running.run import Options, run

__all__ = ["LessonError", "check", "entries", "load", "write_report"]


def entries() -> dict[str, str]:
    """The summary of each catalogue entry, by name."""
    return {name: entry.summary for name, entry in ENTRIES.items()}


def load(target: str | PathLike[str] | Derivation[Any], seed: int = 0) -> Lesson:
    """The steps of a catalogue entry, a file, one display (`"notes.md:40"`) or a function marked `@derivation`."""
    return of_derivation(target, seed) if isinstance(target, Derivation) else open_lesson(fspath(target), seed)


def check(latex: str, *directives: str, seed: int = 0) -> Lesson:
    """The steps of one display, read under the given directives."""
    lines = [f"% derive {line}" for directive in directives for line in directive.splitlines() if line.strip()]
    source = "\n".join([*lines, r"\begin{equation*}", latex.strip().strip("$"), r"\end{equation*}"])
    return of_document("", read_text(source, ".tex", "directives"), seed)


def write_report(directory: str | PathLike[str], *targets: str | PathLike[str], seed: int = 0) -> Path:
    """Check the targets, or else the catalogue, and write the report. Returns its index page."""
    pages.write(run([fspath(target) for target in targets], Options(seed=seed)), Path(directory))
    return Path(directory, "index.html")

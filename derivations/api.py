"""The checker from Python and Jupyter. What these functions return prints as text, and typesets in a notebook."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from derivations import report as pages
from derivations.catalogue import ENTRIES
from derivations.documents.read import read_document, read_text
from derivations.lessons.lesson import Lesson
from derivations.lessons.opening import of_derivation, of_document, open_lesson
from derivations.lessons.scope import LessonError
from derivations.present import wording
from derivations.proofs import Derivation
from derivations.results import Result
from derivations.running.run import Options, run
from derivations.running.units import check_step

__all__ = ["LessonError", "assert_computes", "check", "entries", "load", "write_report"]


def entries() -> dict[str, str]:
    """The summary of each catalogue entry, by name."""
    return {name: entry.summary for name, entry in ENTRIES.items()}


def load(target: str | PathLike[str] | Derivation[Any], seed: int = 0) -> Lesson:
    """The steps of a catalogue entry, a file, one display (`"notes.md:40"`) or a function marked `@derivation`."""
    return of_derivation(target, seed) if isinstance(target, Derivation) else open_lesson(fspath(target), seed)


def check(latex: Any, *directives: Any, seed: int = 0) -> Lesson:
    """The steps of one display under the given directives, or of sympy relations under hypotheses in sympy."""
    if len({isinstance(item, str) for item in (latex, *directives)}) > 1:
        raise LessonError("give LaTeX with directives, or sympy with hypotheses in sympy, but not some of each")
    if not isinstance(latex, str):
        return _of_sympy(latex, directives, seed)
    lines = [f"% derive {line}" for directive in directives for line in directive.splitlines() if line.strip()]
    source = "\n".join([*lines, r"\begin{equation*}", latex.strip().strip("$"), r"\end{equation*}"])
    return of_document("", read_text(source, ".tex", "directives"), seed)


def _of_sympy(claims: object, hypotheses: Sequence[object], seed: int) -> Lesson:
    from derivations.stock import Untranslatable  # sympy takes time to load
    from derivations.stock.problems import steps_for

    try:
        steps = steps_for(claims, hypotheses)
    except Untranslatable as error:
        raise LessonError(str(error)) from None
    return of_document("", replace(read_text("", ".tex", "sympy"), steps=tuple(steps)), seed)


def assert_computes(
    function: Callable[..., object],
    document: str | PathLike[str],
    label: str,
    *,
    names: Mapping[str, str] = {},
    seed: int = 0,
) -> Result:
    """Raises `AssertionError` unless the function agrees with the last side of the equation or row that has this label.

    `names` gives the LaTeX for each parameter that does not spell its symbol. No code that the document names is run.
    """
    from derivations.code import compare

    __tracebackhide__ = True  # from pytest
    target = "the caller:function"
    read = read_document(fspath(document), more=f"at {' '.join(str(label).split())}\ncode {target}")
    steps = [(step, step.code) for step in read.steps if step.code and step.code.target == target]
    if read.errors or not steps:
        raise LessonError("; ".join(map(wording.problem_line, read.errors)) or f"the display {label} is skipped")
    step, code = steps[0]
    written = step.written.replace(target, getattr(function, "__name__", type(function).__name__), 1)
    result = compare(function, code, replace(check_step(step, seed), written=written), seed, names).located()
    if result.verdict != "tested":
        raise AssertionError(f"{wording.where(result)}: {result.verdict}: {wording.explanation(result)}")
    return result


def write_report(directory: str | PathLike[str], *targets: str | PathLike[str], seed: int = 0) -> Path:
    """Check the targets, or else the catalogue, and write the report. Returns its index page."""
    pages.write(run([fspath(target) for target in targets], Options(seed=seed)), Path(directory))
    return Path(directory, "index.html")

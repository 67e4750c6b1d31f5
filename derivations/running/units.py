"""Reading a target into units of work, and checking them. Only here does an unexpected exception become a result.

A unit is one step of a document or one whole Python derivation. Everything heavy is imported on first use.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from derivations.documents.files import Problem
from derivations.results import FLAGGED, Place, Result, origin
from derivations.running.outcome import excusable
from derivations.running.targets import Target

if TYPE_CHECKING:
    from derivations.documents.read import Bookmarks
    from derivations.proofs import Derivation
    from derivations.steps import Step

T = TypeVar("T")
AT_FAULT = "the checker is at fault"


class Unit(Struct, frozen=True):
    place: Place
    written: str
    fingerprint: str = ""  # equal only for steps that differ in nothing but their place
    runs_code: bool = False

    def left_open(self, reason: str, timed_out: bool = False) -> Result:
        """The result of a check that was cut short: by the deadline, or else by a fault."""
        result = Result(self.place, self.written, "open", reason, witness=self.runs_code)
        return replace(result, fault=not timed_out, timed_out=timed_out)


class Outline(Struct, frozen=True):
    units: tuple[Unit, ...] = ()
    errors: tuple[Problem, ...] = ()
    dependencies: tuple[str, ...] = ()
    digest: str = ""  # of all that the reader is given


class Checked(Struct, frozen=True):
    results: list[Result]
    dependencies: tuple[str, ...] = ()
    lasting: bool = True


class Source(Struct, frozen=True):
    """A target that has been read. Its outline is plain data; its terms stay in this process."""

    target: Target
    outline: Outline
    contents: Sequence[Step] | Sequence[Derivation[Any]] = ()
    bookmarks: Bookmarks | None = None  # of a document whose false steps are to get repairs

    def check(self, number: int, seed: int, tell: Callable[[float], None] = lambda share: None) -> Checked:
        """A long experiment calls `tell` with the share of it that is done."""
        from derivations.steps import Step

        def faulted(reason: str) -> Checked:
            return Checked([self.outline.units[number].left_open(reason)], lasting=False)

        content = self.contents[number]
        if isinstance(content, Step) and self.outline.units[number].runs_code:
            return guarded(lambda: _check_code(content, self.target, seed), faulted)
        if isinstance(content, Step):
            result = with_repair(check_step(content, seed), content, self.bookmarks, seed)
            return Checked([result], lasting=not result.fault)
        return guarded(lambda: _check_derivation(content, seed, tell, bool(self.target.path)), faulted)


def _check_derivation(derivation: Derivation[Any], seed: int, tell: Callable[[float], None], users: bool) -> Checked:
    from derivations.catalogue.experiments.progress import listener
    from derivations.proofs.run import check_derivation
    from derivations.running import imports

    listener.set(tell)
    with imports.noted():
        results = check_derivation(derivation, seed)
    # An open result may come of the surroundings, such as a missing library or file.
    return Checked(results, imports.files() if users else (), all(result.verdict != "open" for result in results))


def _check_code(step: Step, target: Target, seed: int) -> Checked:
    """The result is never kept, since code may depend on anything."""
    from derivations.running.code import run_code

    assert step.code
    result, files = run_code(step.code, check_step(step, seed), target, seed)
    return Checked([result], files, lasting=False)


def check_step(step: Step, seed: int) -> Result:
    """The checker's result, or an `open` step with `fault` if the checker raised."""

    def checked() -> Result:
        from derivations.citing import check
        from derivations.running.fingerprints import meaning

        result = check(step, seed)
        unread = result.verdict == "open" and all(each.opaque for each in step.readings[:1])
        doubted = result.verdict == "open" and result.counterexample  # declaring its symbols would only refute it
        result = replace(result, witness=bool(step.code), unread=unread, advice="" if doubted else result.advice)
        return replace(result, meaning=meaning(step)) if step.readings and excusable(result) else result

    return guarded(checked, lambda reason: Unit(step.place, step.written).left_open(reason))


def with_repair(result: Result, step: Step, bookmarks: Bookmarks | None, seed: int) -> Result:
    """The result of a step that `bookmarks` has read. A failure to find its repair changes no verdict."""
    if result.verdict not in FLAGGED:
        return result
    if bookmarks is None:
        return replace(result, repair_due=True)
    from derivations.corrections import find_repair

    return guarded(lambda: replace(result, repair=find_repair(step, result, bookmarks, seed)), lambda reason: result)


class Request(Struct, frozen=True):
    """A target to read."""

    target: Target
    preamble: str = ""  # the digest of what a LaTeX chapter gets from its book
    repairs: bool = True
    fingerprints: bool = False  # whether its steps need them
    known: Outline = Outline()  # of an earlier version, if all of its results are at hand


def read(request: Request) -> Source:
    def faulted(reason: str) -> Source:
        return Source(target, Outline(errors=(Problem(target.name, reason),)))

    target = request.target
    return guarded(lambda: _document(request) if target.settings else _derivations(target), faulted)


def _document(request: Request) -> Source:
    """If only its wording or its layout has changed, it is not read again, and has nothing to check."""
    from derivations.documents.contents import scan_document

    target, known = request.target, request.known
    contents = scan_document(target.name, target.settings, preamble=request.preamble)
    dependencies = tuple(str(path.absolute()) for path in contents.dependencies)
    digest = contents.digest if request.fingerprints else ""
    if digest and digest == known.digest and not contents.errors:
        places = (contents.origins.place(origin(each.place.formula), dict(each.place.cited)) for each in known.units)
        moved = tuple(replace(unit, place=place) for unit, place in zip(known.units, places, strict=True))
        return Source(target, Outline(moved, (), dependencies, digest))

    from derivations.documents.read import Bookmarks
    from derivations.running.fingerprints import fingerprint

    document = (bookmarks := Bookmarks()).read(contents)
    units = tuple(
        Unit(step.place, step.written, runs_code=True)
        if step.code and target.run_code
        else Unit(step.place, step.written, fingerprint(step) if request.fingerprints else "")
        for step in document.steps
    )
    return Source(
        target,
        Outline(units, document.errors, dependencies, digest),
        document.steps,
        bookmarks if request.repairs else None,
    )


def _derivations(target: Target) -> Source:
    from derivations import catalogue
    from derivations.proofs.load import LoadError
    from derivations.running import imports

    imports.forget()
    try:
        found = imports.load(target.name) if target.path else [catalogue.load(target.name)]
    except LoadError as error:
        located = re.fullmatch(r"(.+?):(\d+): (.*)", str(error), re.DOTALL)
        problem = Problem(located[1], located[3], int(located[2])) if located else Problem(target.name, str(error))
        return Source(target, Outline((), (problem,), (os.path.abspath(problem.file), *imports.files())))
    found = [item for item in found if target.only in (None, item.name)]
    units = tuple(
        Unit(Place(item.file, item.write.__code__.co_firstlineno, derivation=item.name), item.summary) for item in found
    )
    dependencies = (*imports.files(), *imports.own_numeric(target.path)) if target.path else ()
    return Source(target, Outline(units, (), dependencies), found)


def guarded(action: Callable[[], T], faulted: Callable[[str], T]) -> T:
    """The one catch-all: `action()`, or else `faulted` of a reason that names the exception."""
    try:
        return action()
    except (Exception, SystemExit) as error:
        import traceback

        if os.environ.get("DERIVATIONS_TRACEBACK"):
            traceback.print_exc(file=sys.stderr)
        frame = traceback.extract_tb(error.__traceback__, limit=-1)[0]
        cause = f"{type(error).__name__}: {str(error)[:300]}"
        return faulted(f"{AT_FAULT}: {cause} ({os.path.basename(frame.filename)}:{frame.lineno})")

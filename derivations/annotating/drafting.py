"""Annotates one document, in rounds: each plan is written out, and the result is read and checked as any text is."""

from collections.abc import Callable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from derivations.annotating.needs import is_guessed
from derivations.annotating.planning import Check, Plan, Planner, is_kept
from derivations.documents.contents import Contents
from derivations.documents.files import Problem
from derivations.documents.insertion import insertion
from derivations.documents.read import Bookmarks
from derivations.results import Result
from derivations.running.fingerprints import fingerprint
from derivations.running.units import check_step
from derivations.steps import Step


class Annotated(Struct, frozen=True):
    text: str
    added: list[str]  # the directives
    before: list[Result]
    after: list[Result]  # of the same steps
    errors: tuple[Problem, ...]  # that the document had


def remembering(seed: int, known: Mapping[str, Result] = {}) -> Check:
    """Checks each step once, and leaves its origins in its result. `known` has results by fingerprint."""
    results = dict(known)

    def check(step: Step) -> Result:
        place = replace(step.place, cited=tuple((origin, origin) for origin in step.quoted))
        if (key := fingerprint(step)) not in results:
            results[key] = check_step(replace(step, place=place), seed)
        return results[key].moved(place).located()

    return check


def commentable(contents: Contents) -> set[int]:
    """The displays before which a comment can stand."""
    return {display for display in range(1, len(contents.displays) + 1) if insertion(contents, display, ["end"])}


def annotated(
    text: str,
    scan: Callable[[str], Contents],
    write: Callable[[str, Contents, Plan], str],
    places: Callable[[Contents], set[int]],
    check: Check,
) -> Annotated:
    """`text` is a document's or a side file's. It ends with a round that adds nothing, as any later run then does."""
    bookmarks, added, barred = _read(scan(text)), list[str](), set[int]()
    before = results = _results(bookmarks, check)
    errors = bookmarks.errors()
    while plan := Planner(bookmarks, check, (allowed := places(bookmarks.contents)), allowed - barred).plan():
        written = _read(scan(new := write(text, bookmarks.contents, plan)))
        now = _results(written, check)
        harmed = [old for old, new in zip(results, now, strict=False) if not is_kept(old, new)]
        gained = sum(map(is_guessed, now)) < sum(map(is_guessed, results))
        if gained and not harmed and len(now) == len(results) and len(written.errors()) == len(errors):
            text, bookmarks, results, barred = new, written, now, set()
            added += (line for lines in plan.values() for line in lines)
        elif culprits := [each for each in plan if harmed and each <= harmed[0].place.display and each not in barred]:
            barred.add(max(culprits))  # the document's macros, say, have given a directive another meaning
        else:
            break
    return Annotated(text, added, before, results, errors)


def _read(contents: Contents) -> Bookmarks:
    bookmarks = Bookmarks()
    bookmarks.read(contents)
    return bookmarks


def _results(bookmarks: Bookmarks, check: Check) -> list[Result]:
    return [replace(check(step), place=step.place).located() for step in bookmarks.document().steps]

"""Where shapes do not fit, the weaker evidence gives way. What is still not read gets a stand-in."""

from collections.abc import Iterator

from msgspec.structs import replace

from derivations.reading.evidence.notes import Note
from derivations.reading.inference.elaborate import Elaborated, Refusal, elaborate
from derivations.reading.inference.problems import Problem
from derivations.reading.names.families import typeset_rank
from derivations.reading.names.mentions import variables

_ABOUT_SHAPES = ("cannot", "entry", "index")


def fitted(problem: Problem) -> Elaborated | Refusal:
    first = elaborate(problem)
    refused = isinstance(first, Refusal)
    if isinstance(first, Elaborated) and not first.misshapen:
        return first
    about_shapes = not isinstance(first, Refusal) or any(text in first.reason for text in _ABOUT_SHAPES)
    others = list(_weaker(problem)) if about_shapes else []
    if refused and not problem.tolerant:
        others += [replace(each, tolerant=True) for each in (problem, *others[:1])]
    found = next((each for each in map(elaborate, others) if isinstance(each, Elaborated) and not each.misshapen), None)
    if found and found.opaque and isinstance(first, Refusal):
        return replace(found, blocked=first.reason)
    return found or first


def _weaker(problem: Problem) -> Iterator[Problem]:
    """Without habits, and then against the usual typography."""
    uses = variables(problem.link.left, problem.link.right)
    yield replace(problem, notes=tuple((key, _if_sized(note)) for key, note in problem.notes), ranks=(), evidence=())
    if any(use.has("moving") for use in uses):
        yield replace(problem, extras=(*problem.extras, "notation row-gradients"))
    if columns := [(use.key, Note(rank=1)) for use in uses if use.key.parts == (None,) and typeset_rank(use.key) == 2]:
        yield replace(problem, notes=(*problem.notes, *columns))  # a bold X_i may be one observation


def _if_sized(note: Note) -> Note:
    stated = note.binding and (note.sizes or note.signature)
    return note if stated else replace(note, rank=None, sizes=(), signature="")

"""Where shapes do not fit, the weaker evidence gives way. What is still not read gets a stand-in."""

from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from derivations.reading.evidence.notes import Note
from derivations.reading.inference.elaborate import Elaborated, Refusal, elaborate, planned
from derivations.reading.inference.plans import Plan
from derivations.reading.inference.problems import Problem
from derivations.reading.names.families import typeset_rank
from derivations.reading.names.mentions import variables

_ABOUT_SHAPES = ("cannot", "entry", "index")


@lru_cache(maxsize=4096)
def fitted(problem: Problem) -> Elaborated | Refusal:
    plan = planned(problem)
    first = elaborate(plan)
    if fits(first):
        return first
    found = next(filter(fits, _second_tries(problem, plan, first)), first)
    if isinstance(found, Elaborated) and found.opaque and isinstance(first, Refusal):
        return replace(found, blocked=first.reason)
    return found


def fits(found: Elaborated | Refusal) -> bool:
    return isinstance(found, Elaborated) and not found.misshapen


def _second_tries(
    problem: Problem, plan: Plan | Refusal, first: Elaborated | Refusal
) -> Iterator[Elaborated | Refusal]:
    """With weaker evidence, where that changes a symbol, and then with stand-ins."""
    about_shapes = not isinstance(first, Refusal) or any(text in first.reason for text in _ABOUT_SHAPES)
    plans = [plan]
    for number, weaker in enumerate(_weaker(problem) if about_shapes else ()):
        other = plan if weaker == problem else planned(weaker)
        if isinstance(other, Plan) and not (isinstance(plan, Plan) and other.outline == plan.outline):
            plans += [other] * (not number)
            yield elaborate(other)
    if isinstance(first, Refusal) and not (problem.tolerant or problem.abstract):
        yield from (elaborate(each, tolerant=True) for each in plans)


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

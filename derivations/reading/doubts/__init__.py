"""Why a link that fails as read may be true all the same. With no such reason it is flagged.

A doubt gives way if one small edit makes the link true, unless the doubt explains that very kind of edit.
"""

from collections.abc import Callable, Iterable

from derivations.reading.doubts import balance, limits, methods, notation, shapes, standing, symbols
from derivations.reading.doubts.case import Case
from derivations.reading.links.survey import Survey
from derivations.steps import Doubt


def doubts(survey: Survey) -> tuple[Doubt, ...]:
    case = Case(survey)
    if case.is_of_method:
        return _by(case, methods.of_method, standing.of_form, standing.of_words, standing.of_facts, limits.of_limit)
    by_fit = (shapes.of_shapes,) if case.found.misshapen else (symbols.of_symbols, symbols.of_terms, balance.of_balance)
    by_standing = standing.of_form, standing.of_lone_equation, standing.of_words, standing.of_facts
    return _by(case, *by_standing, limits.of_limit, *by_fit, notation.of_notation)


def _by(case: Case, *rules: Callable[[Case], Iterable[Doubt]]) -> tuple[Doubt, ...]:
    return tuple(dict.fromkeys(doubt for rule in rules for doubt in rule(case)))

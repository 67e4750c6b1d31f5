"""Compares an author's function with a display's last side. Nothing imports this unless the user asks to run code."""

from collections.abc import Callable, Mapping

import numpy as np
from msgspec.structs import replace

from derivations.code.binding import Binding, Misfit, bindings
from derivations.code.calls import signature_of
from derivations.code.comparison import Comparison
from derivations.code.verdicts import verdict
from derivations.falsify import Unevaluable
from derivations.results import Result
from derivations.steps import Code

_AGREED = ("tested", "conditional")
_MILDNESS = {verdict: rank for rank, verdict in enumerate((*_AGREED, "open"))}


def compare(
    function: Callable[..., object], code: Code, blank: Result, seed: int, names: Mapping[str, str] = {}
) -> Result:
    """`blank` is the step's `open` result. `names` gives the LaTeX for parameters that do not spell it."""
    if not code.readings:
        return replace(blank, reason=f"the formula is not read: {code.unread}")
    results = []
    try:
        with np.errstate(all="ignore"):
            for ways in bindings(code, signature_of(function), names):
                results.append(_routinely(function, ways, blank, seed))
                if results[-1].verdict == "tested":  # in one meaning of its notations
                    break
    except Misfit as misfit:
        return replace(blank, reason=f"the code does not fit: {misfit}", broken=True)
    except Unevaluable as error:
        return replace(blank, reason=str(error))
    return min(results, key=lambda result: _MILDNESS.get(result.verdict, len(_MILDNESS)))


def _routinely(function: Callable[..., object], ways: list[Binding], blank: Result, seed: int) -> Result:
    """Code may rely on a routine condition that the text leaves out, such as a width being positive."""
    result, reading = _result(function, ways, blank, seed), ways[0].reading
    if result.verdict in _AGREED:
        return result
    for conditions in dict.fromkeys(filter(None, [*zip(reading.routine), reading.routine])):
        labels = (*reading.conditions, *(each.label for each in conditions))
        narrower = replace(reading, context=(*reading.context, *conditions), conditions=labels)
        other = _result(function, [replace(way, reading=narrower) for way in ways], blank, seed)
        if other.verdict in _AGREED:
            return other
        if (
            other.verdict == "open" and other.counterexample and result.verdict == "suspect"
        ):  # it may need a little more
            result = replace(other, guesses=(*other.guesses, *labels))
    return result


def _result(function: Callable[..., object], ways: list[Binding], blank: Result, seed: int) -> Result:
    comparisons = [Comparison(function, signature_of(function), binding, seed) for binding in ways]
    comparison = next((each for each in comparisons if not comparisons[1:] or each.fits(each.judge)), comparisons[0])
    result = verdict(comparison, comparison.judge, blank)
    if result.verdict not in _AGREED and comparison.binding.positions:
        literal = comparison.judge_with(replace(comparison.judge.caller.convention, first_index=1))
        return other if (other := verdict(comparison, literal, blank)).verdict in _AGREED else result
    return result

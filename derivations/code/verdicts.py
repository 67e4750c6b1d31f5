"""The verdict that a comparison's trials support, and what to tell the author."""

import math

import numpy as np
from msgspec.structs import replace

from derivations.code.binding import is_vector, latex, spelt
from derivations.code.calls import Failure
from derivations.code.cases import written
from derivations.code.comparison import Comparison, Trials
from derivations.code.spelling import spells
from derivations.code.trials import Judge, Trial
from derivations.falsify.survey import is_kinked
from derivations.results import Result

ENOUGH = 8  # telling cases
UNSURE = 0.25  # the share of cases that may be left undecided


def verdict(comparison: Comparison, judge: Judge, blank: Result) -> Result:
    trials = comparison.trials(judge)
    blank = replace(blank, guesses=comparison.binding.reading.guesses)
    agreed, slight = trials["agrees"], trials["slight"]
    void = [each for each in trials["not finite"] if not (agreed and _is_degenerate(each))]
    if wrong := trials["differs"] or trials["misshapen"] or void or slight * (len(slight) > len(agreed)):
        return _mismatch(comparison, judge, comparison.smallest(judge, wrong[0]), blank)
    if lacking := trials["fails"] + trials["not finite"] + trials["not finite here"]:
        return _without_value(comparison, lacking, bool(agreed), blank)
    if why := _doubt(comparison, judge, trials):
        failed = [each for each in trials["extreme"] if isinstance(each.returned, Failure)]
        return _without_value(comparison, failed, False, blank) if failed and not agreed else replace(blank, reason=why)
    remarks = " and ".join(judge.caller.convention.remarks)
    reason = f"the code agreed with the formula on {len(agreed)} inputs" + f", with {remarks}" * bool(remarks)
    conditions = comparison.binding.reading.conditions
    result = replace(blank, reason=reason, samples=len(agreed), conditions=conditions)
    return replace(result, verdict="conditional" if conditions else "tested")


def _is_degenerate(trial: Trial) -> bool:
    return 1 in trial.case.point.sizes


def _shown(comparison: Comparison, trial: Trial, result: Result) -> Result:
    result = replace(result, counterexample=comparison.cases.shown(trial.case))
    if isinstance(trial.returned, Failure):
        return result
    digits = max(6, 2 - int(math.log10(trial.error))) if 0 < trial.error < 1 else 6
    return replace(result, values=(written(trial.returned * 1, digits), written(trial.case.value, digits)))


def _mismatch(comparison: Comparison, judge: Judge, trial: Trial, blank: Result) -> Result:
    binding = comparison.binding
    assert not isinstance(trial.returned, Failure)
    reason = {
        "misshapen": f"the code returns {_shape(trial.returned)}, and the formula is {_shape(trial.case.value)}",
        "not finite": "the code returns NaN or an infinity where the formula has a value",
    }.get(trial.kind, "the code and the formula differ")
    result = replace(_shown(comparison, trial, blank), hint="; ".join(_hints(comparison, judge, trial)))
    if binding.untaken:
        tabulates = trial.kind == "misshapen" and all(name.within for name in binding.untaken)  # and may be right
        reason = f"{reason}, but it has no parameter {spelt(binding.untaken)}"
        return replace(result, reason=reason, broken=not tabulates)
    if doubt := binding.reading.inexact:
        return replace(result, reason=f"{reason}, but {doubt}")
    if binding.reading.guesses:
        return replace(result, verdict="suspect", reason=f"as read, {reason}")
    return replace(result, verdict="refuted", reason=reason)


def _shape(array: np.ndarray) -> str:
    return f"an array of shape {array.shape}" if array.ndim else "a scalar"


def _hints(comparison: Comparison, judge: Judge, trial: Trial) -> list[str]:
    binding, hints = comparison.binding, list[str]()
    if ratio := _ratio(judge, comparison):
        hints.append(f"the code gives {ratio} times the formula")
    if (vectors := judge.caller.convention.vectors) != "flat":
        hints.append(f"vectors were passed as {vectors}, since it refuses flat ones")
    elif any(map(is_vector, binding.arguments.values())) and _agrees_in_columns(comparison, trial):
        hints.append(r"it agrees if vectors are columns; if they are, declare them as in \mathbb{R}^{n \times 1}")
    if binding.positions:
        hints.append("indices were passed counting from 0, and it differs too if they count from 1")
    counts = (name.latex for name in binding.untaken if name.within)
    hints += (f"if it returns the values for all {k}, give their range, as in `for {k} = 1..n`" for k in counts)
    loose = ((key, latex(each)) for key, each in binding.arguments.items())
    return hints + [f"`{key}` was taken for {name}" for key, name in loose if not spells(key, name)]


def _agrees_in_columns(comparison: Comparison, trial: Trial) -> bool:
    judge = comparison.agreeing("columns")
    return judge is not None and judge(trial.case).kind == "agrees"


def _ratio(judge: Judge, comparison: Comparison) -> str:
    """Of the code to the formula, if it is the same throughout."""
    pairs = [(judge.caller(case.inputs), case.value) for case in comparison.probes[::2]]
    ratios = [
        (ours.ravel() / value.ravel())[value.ravel() != 0]
        if not isinstance(ours, Failure) and np.squeeze(ours).shape == np.squeeze(value).shape
        else np.array([np.nan])
        for ours, value in pairs
    ]
    every = np.concatenate([*ratios, []])
    constant = len(every) > 1 and np.allclose(every, every[0], 1e-4, 0) and not np.isclose(every[0], 1, 1e-3)
    return f"{every[0]:.4g}" if constant and every[0] else ""


def _without_value(comparison: Comparison, lacking: list[Trial], works: bool, blank: Result) -> Result:
    """Code may fairly refuse a size of 1 or a special value. Anywhere else, it does not fit."""
    usual = [each for each in lacking if each.kind != "not finite here" and not _is_degenerate(each)]
    trial = min(usual or lacking, key=lambda each: each.case.point.space.length)
    what = trial.returned.what if isinstance(trial.returned, Failure) else "returns NaN or an infinity"
    shapes = (f"{key} {x.shape}" for key, x in trial.case.inputs.items() if isinstance(x, np.ndarray) and x.ndim)
    given = f", given the shapes {listed}" if (listed := ", ".join(shapes)) and "raises" in what else ""
    some = "on some inputs " * works
    hint = "if such inputs are not meant, exclude them with `assume`" * works
    result = replace(blank, reason=f"{some}the code {what}{given}", hint=hint, broken=bool(usual) or not works)
    return _shown(comparison, trial, result)


def _doubt(comparison: Comparison, judge: Judge, trials: Trials) -> str:
    """Why the cases that agreed are too little evidence, if they are."""
    agreed, unsure = trials["agrees"], trials["erratic"] + trials["slight"]
    if not any(trials.values()):
        return comparison.cases.limit or "no input was found that meets the assumptions and gives the formula a value"
    if len(unsure) > UNSURE * len(agreed):
        counts = f"{len(unsure)} of {len(unsure) + len(agreed)} inputs"
        return f"on {counts} the code differs in a way that rounding, a small constant or randomness may explain"
    everything = [each for kind in trials.values() for each in kind]
    vanishes = not any(judge.is_telling(each.case) for each in everything)
    if vanishes and is_kinked(comparison.binding.term):
        return "the formula was 0 on every input, although it has other branches"
    telling = [each for each in agreed if vanishes or judge.is_telling(each.case)]
    if len(telling) < min(ENOUGH, len(everything) / 2) or len(trials["extreme"]) > len(agreed):
        return f"only {len(telling)} of {len(everything)} inputs were fit to compare the code on"
    if all(map(_is_degenerate, telling)) and any(1 not in space.sizes.values() for space in comparison.spaces):
        return "the code could be compared only where a size is 1"
    return comparison.binding.reading.weaker

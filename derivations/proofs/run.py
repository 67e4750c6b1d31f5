"""Checks a derivation. A step stays `proved` only if every goal that it rests on is proved too. Trusted for that."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from functools import cache, lru_cache
from importlib.util import find_spec
from typing import Any

from msgspec.structs import replace

from derivations import checker, printing, search
from derivations.falsify import Undecided, falsify
from derivations.kernel.lemmas import LEMMAS
from derivations.proofs.facts import Fact, Goal
from derivations.proofs.witness import run_all
from derivations.proofs.writing import Derivation, Row
from derivations.results import Place, Result
from derivations.steps import Reading, Step
from derivations.terms import ONE, ZERO, Context, Hypothesis, Relation

# Several derivations may cite one, whose steps are then checked once.
_check = lru_cache(maxsize=256)(checker.check)


def steps_of(derivation: Derivation[Any], without: Collection[str] = ()) -> list[Step]:
    """One step for each line of the proof, with the hypotheses labelled in `without` left out."""
    rows = derivation.written[0].rows
    needed = {goal for row in rows for goal in _support(row)}
    return [
        Step(
            Place(
                row.file, row.line, number, display=row.display, derivation=derivation.name, printed_at=row.printed_at
            ),
            row.shown if isinstance(row.shown, str) else printing.latex(row.shown),
            () if isinstance(row.shown, str) else (Reading(row.shown, _context(row.cited, without)),),
            settled=row.kind if row.kind in ("definition", "assumed") else None,
            reason=row.because if row.kind == "assumed" else "",
            because=row.because,
            expected=row.expected,
            allowed=row.goal.allowed if row.goal else None,
            total=row.goal in needed,
            rule=row.rule,
        )
        for number, row in enumerate(rows, 1)
    ]


def _context(cited: Iterable[Fact], without: Collection[str]) -> Context:
    """The cited facts. One that is, or is an instance of, a dropped hypothesis carries its label."""
    return tuple(
        Hypothesis(fact.label, fact.claim, "; ".join(_labels(fact, "trusted")))
        for fact in cited
        if fact.label not in without
    )


def _labels(fact: Fact, kind: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item.label for item in fact.hypotheses if item.kind == kind))


def _support(row: Row) -> list[Goal]:
    return [goal for goal in row.fact.goals if goal is not row.goal] if row.fact else []


def check_steps(derivation: Derivation[Any], seed: int = 0, without: Collection[str] = ()) -> list[Result]:
    """The verdict on each of `steps_of(derivation, without)`."""
    return list(map(judge_steps(derivation, seed, without), range(len(derivation.written[0].rows))))


def judge_steps(derivation: Derivation[Any], seed: int = 0, without: Collection[str] = ()) -> Callable[[int], Result]:
    """The verdict on the step at a position from 0, which checks only that step and what it rests on."""
    proof = derivation.written[0]
    steps = {entry: steps_of(entry, without) for entry in dict.fromkeys((*proof.cited, derivation))}
    homes = {
        row.goal: step
        for entry in steps
        for row, step in zip(entry.written[0].rows, steps[entry], strict=True)
        if row.goal
    }
    own = {row.goal for row in proof.rows}

    @cache
    def gap(goal: Goal) -> tuple[bool, str] | None:
        """If the goal is not proved and defined: whether it at least held numerically, and what to say of it."""
        step = homes.get(goal)  # or else it is a side condition: a term is defined, or an index is in range
        if step and (verdict := _check(step, seed).verdict) != "proved":
            where = f"step {step.place.step}" + ("" if goal in own else f" of {step.place.derivation}")
            held = verdict == "tested"
            return held, f"{where}, which is {'only ' * held}{verdict}"
        if (step and step.total) or search.prove(goal.claim, _context(goal.cited, without), goal.allowed, total=True):
            return None
        return False, f"{printing.text(goal.claim)}, which is not shown to be defined and true"

    @cache
    def contradictory(context: Context) -> bool:
        """Each step has met its own context, but the hypotheses of several may still exclude each other."""
        unmet = len(context) > 1 and isinstance(falsify(ZERO < ONE, context, seed, explain=False), Undecided)
        return unmet and search.prove(ZERO > ONE, context) is not None

    everything = _conditions([row.fact for row in proof.rows if row.fact], without)

    @cache
    def judge(position: int) -> Result:
        row, step = proof.rows[position], steps[derivation][position]
        if row.goal and (unknown := sorted(row.goal.allowed - LEMMAS.keys())):
            reason = f"the kernel has no lemma '{unknown[0]}'; it has {', '.join(sorted(LEMMAS))}"
            return Result(step.place, step.written, "open", reason, step.because)
        if row.kind == "rule":
            result = Result(step.place, step.written, "proved", "by a rule, from proved premises", step.because)
        else:
            result = _check(step, seed)
        if row.fact is None or result.verdict not in ("proved", "tested"):
            return result
        entries = [homes[goal].place.derivation or "" for goal in _support(row) if goal in homes and goal not in own]
        result = replace(
            result,
            hypotheses=tuple(label for label in _hypotheses(row.fact) if label not in without),
            lemmas=tuple(dict.fromkeys((*row.fact.lemmas, *result.lemmas, *entries))),
            assumed=_labels(row.fact, "trusted"),
        )
        gaps = list(filter(None, map(gap, _support(row))))
        lost = {fact.label for rule in proof.rows[: position + 1] if not rule.goal for fact in rule.cited} & {*without}
        gaps += [(False, f"'{label}', which was dropped") for label in _hypotheses(row.fact) if label in lost]
        if contradictory(everything) and contradictory(conditions := _conditions([row.fact], without)):
            gaps.append((False, "hypotheses that contradict each other: " + ", ".join(x.label for x in conditions)))
        if not gaps:
            return result
        held, what = min(gaps, key=lambda item: item[0])
        return replace(result, verdict="tested" if held else "open", reason=f"it rests on {what}")

    return judge


def _conditions(facts: Iterable[Fact], without: Collection[str]) -> Context:
    """The plain relations that the facts assume."""
    assumed = dict.fromkeys(
        item for fact in facts for item in fact.hypotheses if item.kind in ("hypothesis", "trusted")
    )
    return tuple(
        Hypothesis(item.label, item.claim)
        for item in assumed
        if isinstance(item.claim, Relation) and item.label not in without
    )


def _hypotheses(fact: Fact) -> tuple[str, ...]:
    """The hypotheses, and the range of each index that has left the claim."""
    gone = [
        item.label
        for item in fact.hypotheses
        if item.kind == "range" and not item.claim.free.keys() <= fact.claim.free.keys()
    ]
    return (*_labels(fact, "hypothesis"), *gone)


def check_derivation(derivation: Derivation[Any], seed: int = 0) -> list[Result]:
    """The results of `check_steps`, then one for each witness and for each claim that an experiment measures."""
    place = Place(derivation.file, derivation.write.__code__.co_firstlineno, derivation=derivation.name)
    if missing := [module for module in derivation.requires if find_spec(module) is None]:
        reason = f'it needs {missing[0]}; in a clone of the project, run: pip install ".[experiments]"'
        return [Result(place, derivation.summary, "open", reason, witness=True)]
    proof = derivation.written[0]
    results = check_steps(derivation, seed)
    results += run_all(derivation.name, proof.witnesses, proof.experiments, len(results) + 1, seed)
    return results or [Result(place, derivation.summary, "open", "it has no step and no witness", witness=True)]

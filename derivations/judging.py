"""One reading to one result. `proved` needs both engines: a proof, and samples on which the claim held."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeGuard

from msgspec.structs import replace

from derivations import search
from derivations.falsify import Counterexample, Failed, Held, Undecided, falsify, glance
from derivations.kernel.sequent import Proof
from derivations.results import Result
from derivations.steps import Reading, Step
from derivations.terms import (
    ONE,
    ZERO,
    BigO,
    Claim,
    Context,
    Derivative,
    Distributed,
    Implies,
    Misshapen,
    Relation,
    bare_random,
    free_names,
    relevant,
    unfolds,
    walk,
)

Cited = Callable[[Claim, Context], Proof | None]
CONDITION_HINT = "if this is a model or a condition rather than a claim, mark it with `given`, `define` or `suppose`"
RARE = "as read, it fails only at special values, which the text may well exclude"
UNCONFIRMED = "it seems to fail"  # and is checked again before anything is reported
BRIEF_PROOF = search.WORK // 16


class Judge:
    """Of the readings of one step. A `hasty` one only glances at each, so its failures are not confirmed."""

    def __init__(self, step: Step, blank: Result, seed: int, cited: Cited | None, work: int, hasty: bool) -> None:
        self.step, self.blank, self.seed, self.cited, self.hasty = step, blank, seed, cited, hasty
        self.exact, self.work = not step.readings[0].guesses, work

    def holds(self, reading: Reading) -> bool:
        return holds(reading, self.seed, self.hasty)

    def checked(self, reading: Reading, *, accuse: bool = False, work: int = search.WORK) -> Result:
        """Only to `accuse` is a failure cross-checked and explained."""
        step, seed, cited, claim = self.step, self.seed, self.cited, reading.claim
        blank, work = replace(self.blank, guesses=reading.guesses), min(work, self.work)
        context = relevant(reading.context, claim)
        claim = claim.conclusion if _restates_motion(claim, context) else claim
        outcome = falsify(claim, context, seed) if accuse else sampled(claim, context, seed, self.hasty)
        proof = search.prove(claim, context, step.allowed, step.total, work=work) if isinstance(outcome, Held) else None
        beyond = isinstance(outcome, Undecided) and outcome.exhausted and not outcome.doubted  # the numerics' reach
        if cited and proof is None and (isinstance(outcome, Held) or beyond):
            proof = cited(claim, context)
            outcome = Held(0) if proof and beyond and not search.prove(ZERO > ONE, context) else outcome
        if isinstance(outcome, Held) and proof is None:  # the samples are all the evidence, so they must be good ones
            outcome = _thoroughly(claim, context, seed, accuse)
            if isinstance(outcome, Counterexample) and reading.guesses and is_equation(claim):
                return replace(blank, reason=RARE, counterexample=outcome.values, values=outcome.sides)
        if isinstance(outcome, Counterexample | Failed) and reading.inexact:
            return replace(blank, reason=reading.inexact)
        if isinstance(outcome, Failed):
            return replace(blank, verdict="suspect", reason=UNCONFIRMED)
        if isinstance(outcome, Counterexample) and outcome.absent:  # no clash with a proof, which takes limits to exist
            verdict = "refuted" if not reading.guesses else "suspect" if outcome.absent == "wholly" else "open"
            reason = {"refuted": "", "suspect": "as read, ", "open": "as read, in some cases "}[verdict] + outcome.hint
            return replace(blank, verdict=verdict, reason=reason, counterexample=outcome.values)
        if isinstance(outcome, Counterexample):
            if accuse and search.prove(claim, context, step.allowed, step.total, quickly=True):
                reason = "the checker is at fault: it found both a proof and a counterexample"
                return replace(blank, reason=reason, fault=True, counterexample=outcome.values, values=outcome.sides)
            return _falsified(
                step, reading, replace(blank, counterexample=outcome.values, values=outcome.sides, hint=outcome.hint)
            )
        if not isinstance(outcome, Held):
            if (needed := _without_identities(context)) != context:  # no sample can be shown to meet them exactly
                return self.checked(replace(reading, context=needed), accuse=accuse, work=work)
            return replace(blank, reason=outcome.reason)
        equation = claim.having(sign="=") if isinstance(claim, Relation) and claim.sign in ("!=", "<", ">") else None
        if not proof and equation is not None and holds(replace(reading, claim=equation), seed):
            return replace(blank, reason="no sample tells its sides apart")
        if not proof and outcome.samples < 2 and _has_many_cases(claim, context):
            return replace(blank, reason="it held on the only sample at which it had a value")
        used = proof.hypotheses if proof else context
        assumed = dict.fromkeys((*step.assumed, *(each.trust for each in used if each.trust)))
        blank = replace(blank, samples=outcome.samples, assumed=tuple(assumed))
        if proof is None:
            return replace(blank, verdict="tested", reason=f"no proof found; it held on {outcome.samples} samples")
        return replace(
            blank,
            verdict="proved",
            reason="shown for all sizes and values",
            hypotheses=tuple({each.label: None for each in used}),
            lemmas=proof.lemmas,
        )


def holds(reading: Reading, seed: int, hasty: bool = False) -> bool:
    return isinstance(sampled(reading.claim, relevant(reading.context, reading.claim), seed, hasty), Held)


def surely_holds(reading: Reading, seed: int, hasty: bool) -> bool:
    """On samples that would reject nearby false claims."""
    context = relevant(reading.context, reading.claim)
    return holds(reading, seed, hasty) and isinstance(_thoroughly(reading.claim, context, seed, False), Held)


@lru_cache(maxsize=1024)
def sampled(claim: Claim, context: Context, seed: int, hasty: bool) -> Counterexample | Failed | Held | Undecided:
    return glance(claim, context, seed) if hasty else falsify(claim, context, seed, explain=False)


@lru_cache(maxsize=16)
def _thoroughly(claim: Claim, context: Context, seed: int, explain: bool) -> Counterexample | Held | Undecided:
    return falsify(claim, context, seed, explain, thorough=True)


def is_equation(claim: Claim) -> bool:
    return isinstance(claim, Relation) and claim.sign == "="


def _has_many_cases(claim: Claim, context: Context) -> bool:
    """Whether it bounds every outcome, or has a real name that no law fixes."""
    if isinstance(claim, Relation) and claim.sign != "=" and bare_random(claim):
        return True
    laws = [each.claim for each in context if isinstance(each.claim, Distributed)]
    fixed = {law.name for law in laws} | {part.variable for part in walk(claim) if isinstance(part, BigO)}
    return any(name.field == "real" for name in free_names(claim, *laws).keys() - fixed)


def _without_identities(context: Context) -> Context:
    """Without the equations that only repeat a definition."""
    plain = tuple(each for each in context if not (is_equation(each.claim) and unfolds(each.claim)))
    return tuple(each for each in context if each in plain or not search.prove(each.claim, plain, work=BRIEF_PROOF))


def _restates_motion(claim: Claim, context: Context) -> TypeGuard[Implies]:
    """Whether its premise follows from an assumed differential equation. No sample could be shown to meet both."""
    if not isinstance(claim, Implies):
        return False
    rates = (Derivative in map(type, walk(*claims)) for claims in ([claim.premise], [each.claim for each in context]))
    return all(rates) and search.prove(claim.premise, context) is not None


def _falsified(step: Step, reading: Reading, result: Result) -> Result:
    claim = reading.claim
    reason = claim.message if isinstance(claim, Misshapen) else step.failure or "it fails on a counterexample"
    if not reading.guesses:
        hint = "; ".join(filter(None, [result.hint, CONDITION_HINT if step.doubts else ""]))
        return replace(result, verdict="refuted", reason=reason, hint=hint)
    return replace(result, verdict="suspect", reason=f"as read, {reason}")

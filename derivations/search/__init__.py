"""Finds proofs for the kernel to check. Every fact here comes from one of the kernel's rules."""

from collections.abc import Callable
from contextlib import nullcontext

from derivations.kernel import facts as rules
from derivations.kernel.classes import described
from derivations.kernel.extremes import for_all_points
from derivations.kernel.facts import Fact
from derivations.kernel.forms.poly import Poly, Stuck
from derivations.kernel.forms.signs import Sign, evident
from derivations.kernel.forms.workspace import spend, within_share
from derivations.kernel.lemmas import LEMMAS
from derivations.kernel.proof import Prover
from derivations.kernel.sequent import Proof
from derivations.kernel.settlement import Given
from derivations.search import (
    candidates,
    cases,
    constancy,
    convergence,
    convexity,
    equations,
    extremes,
    inequalities,
    rewriting,
    spectra,
    squares,
    stationary,
)
from derivations.search.consequences import consequences, rates
from derivations.search.goals import DeadEnd, Goal
from derivations.search.points import orderings
from derivations.terms import Claim, Context

WORK, QUICK_WORK = 160_000, 3_000  # a unit is some microseconds
DEPTH = 3

# Each tactic, the signs that it serves, and the least depth at which it runs.
TACTICS: list[tuple[Callable[[Goal], Fact | None], tuple[Sign, ...], int]] = [
    (cases.by_telescoping, ("=",), DEPTH),
    (constancy.by_constancy, ("=",), 0),
    (equations.by_clearing, ("=",), -1),
    (equations.by_combination, ("=",), -1),
    (equations.by_identities, ("=",), 1),
    (equations.by_cancelling, ("=",), 2),
    (inequalities.by_monomial, (">=", ">", "!="), -1),
    (inequalities.by_equal_nonzero, ("!=",), DEPTH),
    (inequalities.by_either_sign, ("!=",), -1),
    (spectra.by_chaining, ("=", ">=", ">"), -1),
    (spectra.by_spectral_form, ("=", ">=", ">"), 1),
    (spectra.by_dominant_end, ("=", ">=", ">"), DEPTH),
    (inequalities.by_ratio, (">=", ">"), 1),
    (extremes.by_suprema, (">=", ">"), 1),
    (inequalities.by_written_sums, (">=",), DEPTH),
    (cases.by_recurrence, (">=",), DEPTH),
    (extremes.by_largest_term, (">=", ">"), 1),
    (extremes.by_both_bounds, ("=",), 1),
    (extremes.by_optimality, (">=",), 2),
    (convergence.by_classes, (">=",), 2),
    (stationary.by_stationary_point, (">=",), 2),
    (rewriting.by_known_signs, ("=", ">=", ">", "!="), 1),
    (candidates.by_positive_combination, (">=", ">"), -1),
    (convergence.by_elimination, (">=",), 1),
    (rewriting.by_substitution, ("=", ">=", ">", "!="), 0),
    (inequalities.by_factors, (">=", ">", "!="), 0),
    (inequalities.by_change_of_vector, (">=",), 2),
    (equations.by_clearing, (">=", ">", "!="), 0),
    (cases.by_cases, ("=", ">=", ">", "!="), 1),
    (rewriting.by_reducing_arguments, ("=", ">=", ">"), 2),
    (rewriting.by_congruence, ("=",), 2),
    (squares.by_completing, (">=", ">"), 1),
    (inequalities.by_squaring, ("=", ">=", ">"), 1),
    (inequalities.by_coefficients, (">=",), 2),
    (convexity.by_taylor, (">=",), 2),
    (inequalities.by_logarithms, ("=", ">=", ">"), 2),
    (inequalities.by_weights, (">=",), 2),
    (inequalities.by_summands, (">=", ">"), 2),
    (inequalities.by_subtracting, (">=", ">"), 2),
    (inequalities.by_contradiction, (">=", ">"), 3),
    (cases.by_induction, ("=", ">=", ">"), 3),
    (inequalities.by_vanishing, ("=",), 3),
]
# The tactics that come early and may be dear, and how much of the remaining work each may take.
SHARES = {
    inequalities.by_written_sums: 0.4,
    cases.by_recurrence: 0.5,
    cases.by_telescoping: 0.3,
    constancy.by_constancy: 0.5,
    inequalities.by_ratio: 0.3,
    extremes.by_optimality: 0.3,
    convergence.by_classes: 0.4,
    stationary.by_stationary_point: 0.8,
    inequalities.by_coefficients: 0.3,
}


def prove(
    claim: Claim,
    context: Context,
    allowed: frozenset[str] | None = None,
    total: bool = False,
    quickly: bool = False,
    work: int = WORK,
) -> Proof | None:
    """A proof of the claim from the context, by the `allowed` lemmas alone. With `total`, its terms are defined too.

    Done `quickly`, it only compares normal forms.
    """
    lemmas = frozenset(LEMMAS) if allowed is None else allowed
    prover = Prover(None, frozenset(), total, QUICK_WORK) if quickly else Prover(solve, lemmas, total, work)
    return prover.prove(claim, context)


def solve(poly: Poly, sign: Sign, given: Given) -> Fact | None:
    """The solver that the kernel is handed."""
    answers: dict[object, Fact | None] = {}

    def subgoal(goal: Goal) -> Fact | None:
        """Side conditions recur, so each answer is remembered."""
        spend(10)
        if (
            key := (goal.poly, goal.sign, goal.facts, goal.depth, goal.rivals, goal.classed, goal.termwise)
        ) not in answers:
            answers[key] = _by_tactics(goal)
        return answers[key]

    useful = [
        fact
        for fact in spectra.near(poly, given.facts)
        if not evident(fact.poly, fact.sign) and not (described(fact) or for_all_points(fact))
    ]
    facts = [each for fact in useful for each in consequences(fact, given.facts)]
    facts += rates(poly, facts) + orderings(given.facts)
    return subgoal(Goal(poly, sign, tuple(facts), given, 0 if given.hasty else DEPTH, subgoal))


def _by_tactics(goal: Goal) -> Fact | None:
    poly, sign = goal.poly, goal.sign
    known = (each for each in goal.facts if not each.variables and each.shows(poly, sign))
    if fact := rules.by_intervals(poly, sign) or next(known, None):
        return fact
    for tactic, signs, depth in TACTICS:
        if sign in signs and goal.depth >= depth:
            try:
                with within_share(SHARES[tactic]) if tactic in SHARES else nullcontext():
                    if fact := tactic(goal):
                        return fact
            except Stuck:
                continue
            except DeadEnd:
                break
    return None

"""From a claim to its proof. Trusted: it breaks a claim into relations, and has each of them closed."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from derivations import terms as t
from derivations.kernel.bounds import declared_bounds, implied_bounds
from derivations.kernel.forms.poly import Stuck
from derivations.kernel.forms.workspace import Exhausted, Workspace
from derivations.kernel.identification import identified
from derivations.kernel.lemmas import LEMMAS
from derivations.kernel.lowering.state import Lowering
from derivations.kernel.sequent import Proof, Sequent
from derivations.kernel.settlement import Solver


class Prover(Struct, frozen=True):
    solve: Solver | None  # without one, only normal forms are compared
    allowed: frozenset[str] = frozenset(LEMMAS)
    total: bool = False  # also show that the claim's terms are defined
    work: float = math.inf  # the most that one proof may take

    def prove(self, claim: t.Claim, context: t.Context) -> Proof | None:
        """A proof of the claim from the context, made in a workspace of its own."""
        with Workspace(self.work) as workspace, suppress(Exhausted, RecursionError, Stuck):
            proof = self._prove(claim, context)
            return proof and replace(proof, work=workspace.work)
        return None

    def _prove(self, claim: t.Claim, context: t.Context) -> Proof | None:
        match claim:
            case t.And(claims):
                return self._all([(each, context) for each in claims])
            case t.Iff(left, right):
                return self._all([(t.Implies(left, right), context), (t.Implies(right, left), context)])
            case t.Implies(premise, conclusion):
                proof = self._prove(conclusion, (*context, t.Hypothesis("", premise)))
                return proof and replace(proof, hypotheses=tuple(each for each in proof.hypotheses if each in context))
            case t.ForAll(variables, inner):
                if all(hypothesis.claim.free.keys().isdisjoint(variables) for hypothesis in context):
                    return self._prove(inner, context)
                return self._prove(
                    inner, tuple(each for each in context if each.claim.free.keys().isdisjoint(variables))
                )
            case t.Follows():
                found = identified(claim) if "transform" in self.allowed and not self.total else None
                proof = self._prove(found[0], (*context, *found[1])) if found else None
                own = tuple(each for each in proof.hypotheses if each in context) if proof else ()
                return proof and Proof(own, (*proof.lemmas, "transform"))
            case t.Trait() | t.Independent() | t.IndependentGiven() | t.Distributed():
                return next((Proof((each,)) for each in context if each.claim == claim), None)
        cleared = None if self.total else _without_block_inverse(claim)
        if cleared is not None and (proof := self._prove(cleared, context)):
            return proof
        return self._leaf(claim, context) or self._by_alternatives(claim, context)

    def _all(self, goals: Sequence[tuple[t.Claim, t.Context]]) -> Proof | None:
        proof = Proof()
        for goal in goals:
            if (part := self._prove(*goal)) is None:
                return None
            proof += part
        return proof

    def _by_alternatives(self, claim: t.Claim, context: t.Context) -> Proof | None:
        for hypothesis in context:
            if isinstance(hypothesis.claim, t.Or) and not any(name.random for name in hypothesis.claim.free):
                rest = tuple(each for each in context if each is not hypothesis)
                proof = self._all(
                    [(claim, (*rest, replace(hypothesis, claim=case))) for case in hypothesis.claim.claims]
                )
                return proof and replace(
                    proof, hypotheses=(*(each for each in proof.hypotheses if each in rest), hypothesis)
                )
        if isinstance(claim, t.Relation) and claim.sign == "=":
            for side, other in ((claim.left, claim.right), (claim.right, claim.left)):
                if (
                    isinstance(side, t.Pow)
                    and side.exponent in (-t.ONE, t.term(-1))
                    and side.is_square
                    and not side.is_scalar
                ):
                    return self._prove(t.Relation(side.base * other, "=", t.Identity(side.shape[0])), context)
        if not self.total and (same := _of_equal_arrays(claim)) is not None and (proof := self._prove(same, context)):
            return proof
        for hypothesis in context:  # as a plain symmetric matrix, a diagonal one can be a letter in a word
            if (
                isinstance(trait := hypothesis.claim, t.Trait)
                and trait.adjective == "diagonal"
                and len(set(trait.name.shape)) == 1
            ):
                weaker = replace(hypothesis, claim=t.Trait(trait.name, "symmetric"))
                proof = self._prove(claim, tuple(weaker if each is hypothesis else each for each in context))
                return proof and replace(
                    proof, hypotheses=tuple(hypothesis if h is weaker else h for h in proof.hypotheses)
                )
        if isinstance(claim, t.Or) and not self.total:
            return next(filter(None, (self._prove(each, context) for each in claim.claims)), None)
        return None

    def _leaf(self, claim: t.Claim, context: t.Context) -> Proof | None:
        """Try without lemmas, then with them."""
        narrowed, cited = declared_bounds(context), set[t.Hypothesis | None]()
        for allowed in dict.fromkeys([frozenset[str](), self.allowed]):
            low = Lowering(context, narrowed, allowed, self.total)
            try:
                sequent = Sequent(low, claim, context, self.solve is not None)
                if sequent.unsettled and self.solve and (more := implied_bounds(sequent, cited)):
                    narrowed = narrowed | more
                    low = Lowering(context, narrowed, allowed, self.total)
                    sequent = Sequent(low, claim, context, self.solve is not None)
                hasty = low.unevaluated and allowed != self.allowed
                if proof := sequent.close(self.solve, hasty, cited):
                    return proof
            except Stuck:
                pass
            if not low.unevaluated:
                break
        return None


def _without_block_inverse(claim: t.Claim) -> t.Claim | None:
    """M X = B for M⁻¹ B = X, where M is made of blocks. Multiplying out is cheaper than inverting."""
    if isinstance(claim, t.Relation) and claim.sign == "=":
        for side, other in ((claim.left, claim.right), (claim.right, claim.left)):
            first, rest = (side.left, side.right) if isinstance(side, t.Mul) else (side, t.Identity(side.shape[0]))
            if isinstance(first, t.Pow) and first.exponent in (-t.ONE, t.term(-1)) and not rest.is_scalar:
                blocks = isinstance(t.unwritten(first.base), t.Blocks) and first.is_square and first.shape[0].free
                return t.Relation(first.base * other, "=", rest) if blocks else None
    return None


def _of_equal_arrays(claim: t.Claim) -> t.Claim | None:
    """A = B, where the claim is that one measure of both is the same. No rule rewrites inside an array."""
    if isinstance(claim, t.Relation) and claim.sign == "=":
        left, right = claim.left, claim.right
        if isinstance(left, t.Spectral | t.Norm) and type(left) is type(right) and left.parts[1:] == right.parts[1:]:
            first, second = left.args[0], right.args[0]
            return t.Relation(first, "=", second) if first.shape == second.shape and not first.is_vector else None
    return None

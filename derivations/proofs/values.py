"""A derivation's own terms and claims, evaluated on given numbers. An undefined value agrees with nothing."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from derivations import printing
from derivations.falsify import FiniteLaw, evaluate
from derivations.falsify.data import by_name
from derivations.falsify.evaluation.truth import spelt
from derivations.proofs.arguments import require_in_range
from derivations.proofs.facts import Fact
from derivations.terms import INFINITY, And, Claim, ForAll, Implies, Name, Or, Relation, Term, Trait

TOLERANCE = 1e-9


class Mismatch(AssertionError):
    """The derivation and the computation disagree."""

    def __init__(self, message: str, values: tuple[str, str] | None = None) -> None:
        super().__init__(message)
        self.values = values


class Values:
    """Values for a derivation's names, at which its terms are evaluated."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.rng = np.random.default_rng(seed)
        self.comparisons = 0
        self._values: dict[Name, Any] = {}
        self._laws: Sequence[FiniteLaw] = ()

    def let(self, values: Mapping[Any, Any]) -> None:
        """Numbers or arrays for names, sequences for families, and callables of (indices, arguments) for functions."""
        self._values |= by_name(values)

    def sample(self, *laws: Mapping[Any, Any], weights: Sequence[ArrayLike] = ()) -> None:
        """Independent finite laws. Each lists its names' outcomes, which are equally likely unless weighted."""
        counts = [len(next(iter(law.values()))) for law in laws]
        self._laws = [
            FiniteLaw(np.asarray(chances).tolist(), by_name(law))
            for law, chances in zip(laws, weights or [np.full(count, 1 / count) for count in counts], strict=True)
        ]

    def value(self, term: Term) -> NDArray[Any]:
        """The term's value: a scalar has no axis, and a column one."""
        array: NDArray[Any] = evaluate(term, self._values, laws=self._laws)
        return array[0, 0] if term.is_scalar else array.ravel() if term.is_vector else array

    def require(self, condition: object, message: str) -> None:
        self.comparisons += 1
        if not condition:
            raise Mismatch(message)

    def agree(self, term: Term, outcome: ArrayLike, tolerance: float = TOLERANCE) -> None:
        """The term's value is the outcome, within a tolerance relative to the outcome's size, or to 1 if larger."""
        self.comparisons += 1
        if not _related(value := self.value(term), "=", np.asarray(outcome), tolerance):
            require_in_range(term, self.value)
            raise Mismatch(f"{printing.text(term)} differs from the computed outcome", _shown(value, outcome))

    def holds(self, *claims: Fact | Claim, tolerance: float = TOLERANCE) -> None:
        """Each claim is true. "For all" covers every value of a finite index, and the given value of the rest."""
        for item in claims:
            self.comparisons += 1
            if mismatch := self._broken(claim := item.claim if isinstance(item, Fact) else item, tolerance):
                require_in_range(claim, self.value)
                raise mismatch

    def _broken(self, claim: Claim, tolerance: float) -> Mismatch | None:
        match claim:
            case Relation(left, sign, right):
                sides = self.value(left), self.value(right)
                holds = _related(sides[0], sign, sides[1], tolerance)
                return None if holds else Mismatch(f"{printing.text(claim)} does not hold", _shown(*sides))
            case And(claims):
                return next(filter(None, (self._broken(item, tolerance) for item in claims)), None)
            case Or(claims):
                mismatches = [self._broken(item, tolerance) for item in claims]
                return mismatches[0] if all(mismatches) else None
            case Trait(_, adjective) if adjective != "iid":
                return self._broken(spelt(claim), tolerance)
            case Implies(premise, conclusion):
                return None if self._broken(premise, tolerance) else self._broken(conclusion, tolerance)
            case ForAll(variables, body):
                given = self._values
                try:
                    return next(filter(None, (self._broken(body, tolerance) for _ in self._sweep(variables))), None)
                finally:
                    self._values = given
        raise TypeError(f"a witness evaluates relations, not {type(claim).__name__}")

    def _sweep(self, variables: Sequence[Name]) -> Iterator[None]:
        spans = {name: name.within for name in variables if name.within and name.within[1] != INFINITY}
        values = [range(int(self.value(lower)), int(self.value(upper)) + 1) for lower, upper in spans.values()]
        for point in itertools.product(*values):
            self._values = self._values | dict(zip(spans, point, strict=True))
            yield


def _related(left: NDArray[Any], sign: str, right: NDArray[Any], tolerance: float) -> bool:
    left, right = np.squeeze(left), np.squeeze(right)
    if left.shape != right.shape or not (np.isfinite(left).all() and np.isfinite(right).all()):
        return False
    slack = tolerance * np.abs(right).max(initial=1.0)
    if sign in ("=", "!="):
        return bool((np.abs(left - right) <= slack).all()) == (sign == "=")
    excess = left - right if "<" in sign else right - left
    return bool((excess <= slack if "=" in sign else excess < 0).all())


def _shown(left: ArrayLike, right: ArrayLike) -> tuple[str, str]:
    first, second = (
        " ".join(np.array2string(np.squeeze(x), separator=", ", threshold=12).split()) for x in (left, right)
    )
    return first, second

"""A small concrete case of a whole derivation, for a reader who wants to see its steps in numbers.

An author gives the values, and nothing takes their word that a hypothesis holds there: `meets` evaluates it.
"""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from derivations.falsify import Unevaluable, evaluate
from derivations.falsify.data import by_name, inferred_sizes
from derivations.proofs.facts import Fact
from derivations.proofs.values import Mismatch, Values
from derivations.terms import (
    INFINITY,
    SCALAR,
    Claim,
    Distributed,
    ForAll,
    Independent,
    Name,
    Relation,
    Term,
    Trait,
    Use,
    bare_random,
)

TOLERANCE = 1e-6  # relative, or absolute below 1; derivatives are differences, and flows are integrated
ENDLESS = 6  # the values at which an index without an end is tried


class Example(Values):
    """Values for a derivation's names. Those that a student has `chosen` take the place of the author's."""

    def __init__(self, seed: int = 0, chosen: Mapping[Name, Any] = {}, dropped: Collection[Claim] = ()) -> None:
        super().__init__(seed)
        self.descriptions: list[tuple[str, list[Name]]] = []
        self._chosen, self._dropped = chosen, dropped
        self._values = {name: value for name, value in chosen.items() if not name.random}
        self._met: dict[Claim, bool] = {}

    # What an author calls

    def let(self, values: Mapping[Any, Any]) -> None:
        super().let({name: value for name, value in by_name(values).items() if name not in self._chosen})

    def sample(self, *laws: Mapping[Any, Any], weights: Sequence[ArrayLike] = ()) -> None:
        tables = [{name: self._chosen.get(name, x) for name, x in by_name(law).items()} for law in laws]
        super().sample(*tables, weights=weights if self._chosen.keys().isdisjoint(itertools.chain(*tables)) else ())

    def vary(self, usual: ArrayLike, by: float = 1) -> Any:
        """The usual numbers. For a student who asks for new ones, each moves up or down `by` this much, or stays."""
        value = np.array(usual, float)
        moves = self.rng.choice([-1, 1, 0] if value.size > 2 else [-1, 1], value.shape) * bool(self.seed)
        return value + by * moves

    def choose(self, named: Any, usual: ArrayLike, by: float = 1) -> Any:
        """Gives a name a value that may `vary` or be the student's, and returns it, so that others can follow it."""
        value = self.vary(usual, by)
        self.let({named: value})
        return np.array(self._values[named.name], float)[()]

    def drops(self, *hypotheses: Fact | Claim) -> bool:
        """Whether a student has dropped one of these, so that the example should break it and nothing else."""
        return any((item.claim if isinstance(item, Fact) else item) in self._dropped for item in hypotheses)

    def describe(self, words: str, *named: Any) -> None:
        """Says where the values of some names come from. It is shown with the steps that depend on them."""
        self.descriptions.append((words, [item.name for item in named]))

    # What a lesson calls

    @property
    def given(self) -> dict[Name, Any]:
        """The value of each name, or its outcomes."""
        return self._values | {name: x for law in self._laws for name, x in law.outcomes.items()}

    @property
    def chances(self) -> dict[tuple[Name, ...], Sequence[float]]:
        """For each group of random names, the probabilities of their outcomes."""
        return {tuple(law.outcomes): law.weights for law in self._laws}

    def matrix(self, term: Term) -> NDArray[Any]:
        """The term's value, at the first outcome if it is random."""
        with self._at(next(self._outcomes(bare_random(term)))):
            return evaluate(term, self._values, self._laws)

    def complete(self, variables: Iterable[Name], claims: Iterable[Claim]) -> None:
        """Gives values to variables that have none, and to each name or function that a claim defines."""
        for name in variables:
            if name not in self._values and not (name.ranges or name.inputs or name.random):
                self._values[name] = self._some(name)
        for claim in claims:
            bound, body = (claim.variables, claim.claim) if isinstance(claim, ForAll) else ((), claim)
            match body:
                case Relation(Use(name) as left, "=", right) if left.args == tuple(map(Use, bound)):
                    unknown = name.body is None and not name.random and name not in self._values
                    if unknown and not self.lacks(right.free.keys() - bound):
                        self._values[name] = partial(self._through, right, bound) if bound else self.value(right)

    def _through(self, body: Term, variables: Sequence[Name], *point: Any) -> NDArray[Any]:
        with self._at(dict(zip(variables, point, strict=True))):
            return self.value(body)

    def lacks(self, names: Iterable[Name]) -> list[Name]:
        """Those that have no value. A size has one if an array shows it, and all the arrays must agree on that."""
        first = self._values | {name: x[0] for law in self._laws for name, x in law.outcomes.items()}
        sizes: dict[Name, int] = {}
        for name, value in first.items():
            for size, length in inferred_sizes({name: value}).items():
                if sizes.setdefault(size, first.get(size, length)) != length:
                    raise Unevaluable(f"{name.latex} does not have the size {size.latex} = {sizes[size]}")
        return [name for name in names if name not in first and name not in sizes]

    def meets(self, claim: Claim) -> bool:
        """Whether the claim holds at every outcome. "For all" is tried at every finite index, and at a few numbers."""
        if claim not in self._met:
            self._met[claim] = all(self._meets_at(claim, outcome) for outcome in self._outcomes(bare_random(claim)))
        return self._met[claim]

    def _meets_at(self, claim: Claim, outcome: Mapping[Name, Any]) -> bool:
        with self._at(outcome):
            return self._broken(claim, TOLERANCE) is None

    def _broken(self, claim: Claim, tolerance: float) -> Mismatch | None:
        match claim:
            case Independent(names):
                met = _is_product(self._joint(names))
            case Trait(name, "iid"):
                members = [(_keys(outcome[0]), chance) for outcome, chance in self._weighted([name])]
                marginals = _marginals(members)
                met = _is_product(members) and all(_alike(marginals[0], other) for other in marginals)
            case Distributed():
                raise Unevaluable("an example has only finite laws")
            case _:
                return super()._broken(claim, tolerance)
        return None if met else Mismatch(f"{claim} does not hold")

    @contextmanager
    def _at(self, values: Mapping[Name, Any]) -> Iterator[None]:
        before, self._values = self._values, {**self._values, **values}
        try:
            yield
        finally:
            self._values = before

    def _weighted(self, names: Sequence[Name]) -> Iterator[tuple[list[Any], float]]:
        """The joint outcomes of some random names, with their probabilities."""
        laws = [law for law in self._laws if any(name in law.outcomes for name in names)]
        for picks in itertools.product(*(range(len(law.weights)) for law in laws)):
            pairs = list(zip(laws, picks, strict=True))
            outcome = {name: x[k] for law, k in pairs for name, x in law.outcomes.items()}
            yield [outcome[name] for name in names], math.prod(law.weights[k] for law, k in pairs)

    def _outcomes(self, names: Sequence[Name]) -> Iterator[dict[Name, Any]]:
        return (dict(zip(names, outcome, strict=True)) for outcome, _ in self._weighted(names))

    def _joint(self, names: Sequence[Name]) -> list[tuple[tuple[bytes, ...], float]]:
        return [(_keys(outcome), chance) for outcome, chance in self._weighted(names)]

    def _span(self, index: Name) -> range:
        lower, upper = index.within or (-INFINITY, INFINITY)
        first = -ENDLESS // 2 if lower == -INFINITY else int(self.value(lower))
        return range(first, first + ENDLESS if upper == INFINITY else int(self.value(upper)) + 1)

    def _some(self, name: Name) -> Any:
        """The second value of an index, or the numbers 2, −1, 3, … in the name's shape."""
        if name.field == "integer":
            return self._span(name)[:2][-1]
        return np.resize([2.0, -1.0, 3.0, 1.0, -2.0], [int(self.value(size)) for size in name.shape])

    def _probes(self, name: Name) -> list[Any]:
        """For a number, from just below 0 to twice its value. For an array, also on each side of those like it."""
        own = np.asarray(self._values[name] if name in self._values else self._some(name), float).squeeze()
        if name.shape == SCALAR:
            return [own, 0, own / 2, 2 * own, -1 / 8]
        alike = [x for other, x in self._values.items() if other.shape == name.shape and not other.ranges]
        centres = [np.reshape(x, own.shape) for x in alike if not callable(x)]
        nudge = np.random.default_rng(0).standard_normal(own.shape) / 100
        return [own, 0 * own, 200 * nudge, *(x + sign * nudge for x in centres for sign in (1, -1))]

    def _sweep(self, variables: Sequence[Name]) -> Iterator[None]:
        indices = [name for name in variables if name.field == "integer"]
        probes = {name: self._probes(name) for name in variables if name.field != "integer"}
        for point in itertools.product(*map(self._span, indices)):
            for turn in range(max(map(len, probes.values()), default=1)):
                reals = {name: values[turn % len(values)] for name, values in probes.items()}
                self._values = self._values | dict(zip(indices, point, strict=True)) | reals
                yield


Law = Sequence[tuple[tuple[bytes, ...], float]]  # each outcome of some variables, and its probability


def _keys(values: Iterable[Any]) -> tuple[bytes, ...]:
    return tuple(np.asarray(value, float).tobytes() for value in values)


def _marginals(law: Law) -> list[dict[bytes, float]]:
    return [_totals((outcome[n], chance) for outcome, chance in law) for n in range(len(law[0][0]))]


def _totals(pairs: Iterable[tuple[Any, float]]) -> dict[Any, float]:
    totals: dict[Any, float] = defaultdict(float)
    for key, chance in pairs:
        totals[key] += chance
    return totals


def _alike(first: Mapping[Any, float], second: Mapping[Any, float]) -> bool:
    return all(abs(first.get(key, 0) - second.get(key, 0)) < 1e-12 for key in {*first, *second})


def _is_product(law: Law) -> bool:
    choices = itertools.product(*(marginal.items() for marginal in _marginals(law)))
    return _alike(_totals(law), {tuple(x for x, _ in picks): math.prod(p for _, p in picks) for picks in choices})

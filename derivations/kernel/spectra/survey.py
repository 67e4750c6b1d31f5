"""What a step writes, which decides the instances of a lemma that are worth stating.

Only `splits`, `orders` and `dominates` are trusted. The rest can lose a proof, but not make a false one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import permutations

from msgspec import Struct

from derivations import terms as t
from derivations.kernel.forms.frozen import cached
from derivations.kernel.forms.matrices import split_scale
from derivations.kernel.forms.poly import Poly
from derivations.kernel.lowering.structure import Structure, sum_of

MAX_SUMMANDS, MAX_ARRAYS = 4, 6


def kind(term: t.Term) -> str:
    """The word for what a term measures, or for how a step may use a measure."""
    match term:
        case t.Eigenvalue() | t.SingularValue() | t.Rank() | t.Trace() | t.Det():
            return type(term).__name__.lower()
        case t.Norm(operand, "2"):
            return "length" if t.ONE in operand.shape else "frobenius"
        case t.Norm(_, order):
            return "singularvalue" if order == "spectral" else order
        case t.Pow(base) if base.is_square and not base.is_scalar:
            return "power"
        case t.Pow() if t.as_p_norm(term):
            return "p"
        case t.Reduce(operation):
            return f"finite {operation}"
        case t.Apply("log" | "min" as function):
            return function
        case t.Mul(left, right) if term.is_scalar and not (left.is_scalar or right.is_scalar):
            return "form"
        case t.Entry():
            return "entry"
    return ""


def measured(term: t.Term) -> t.Term | None:
    """The array that a norm, a spectral value or a rank is of."""
    if isinstance(term, t.Spectral | t.Norm):
        return term.args[0]
    return found[0] if (found := t.as_p_norm(term)) else None


class Survey(Struct, frozen=True, dict=True):
    structure: Structure
    terms: Sequence[t.Term]
    kinds: frozenset[str]

    def has(self, *kinds: str) -> bool:
        return not self.kinds.isdisjoint(kinds)

    @cached
    def spectral(self) -> bool:
        return self.has("eigenvalue", "singularvalue", "nuclear", "order")

    @cached
    def indices(self) -> list[t.Term]:
        return list(dict.fromkeys(x.index for x in self.terms if isinstance(x, t.Eigenvalue | t.SingularValue)))

    @cached
    def two_sided(self) -> bool:
        """Whether a least eigenvalue or singular value may be in play."""
        return self.has("order", "power") or any(index != t.ONE for index in self.indices)

    @cached
    def exponents(self) -> list[t.Term]:
        """Of the norms of entries."""
        named = {"1": t.ONE, "length": t.term(2), "frobenius": t.term(2), "max": t.INFINITY}
        own = [found[1] for term in self.terms if (found := t.as_p_norm(term))]
        return list(dict.fromkeys([*(p for word, p in named.items() if self.has(word)), *own]))

    @cached
    def arrays(self) -> list[t.Term]:
        return list(dict.fromkeys(array for term in self.terms if (array := measured(term)) is not None))[:MAX_ARRAYS]

    def _direction(self, array: t.Term) -> Poly | None:
        value = None if array.is_scalar else self.structure.value(array)
        return value and split_scale(value)[1]

    @cached
    def _directions(self) -> set[Poly | None]:
        return set(map(self._direction, self.arrays)) - {None}

    def splits(self, whole: t.Term) -> Iterator[tuple[t.Term, t.Term]]:
        """Pairs of arrays that add up to this one: a summand and the rest, or two others that the step measures."""
        summands = self.structure.summands(whole)
        for n in range(len(summands) - (len(summands) == 2)) if 1 < len(summands) <= MAX_SUMMANDS else ():
            yield sum_of(summands[:n] + summands[n + 1 :]), sum_of(summands[n : n + 1])
        others = [each for each in self.arrays if each.shape == whole.shape and each != whole]
        for other in others if others[1:] and whole in self.arrays else ():
            signs = (each for each in (other, -other) if self._direction(whole - each) in self._directions)
            yield from ((each, whole - each) for each in signs)

    def dominates(self, larger: t.Term, smaller: t.Term) -> bool:
        """Whether one square matrix is evidently at least another, perhaps by a hypothesis."""
        if larger.shape != smaller.shape:
            return False
        stated = (each.larger - each.smaller for each in self._stated if each.larger.shape == larger.shape)
        return any(map(self._is_positive, (larger - smaller, *(larger - smaller - gap for gap in stated))))

    def _is_positive(self, matrix: t.Term) -> bool:
        scales: dict[t.Term, t.Term] = {}
        for scale, array in self.structure.summands(matrix):
            scales[array] = scales[array] + scale if array in scales else scale
        structure = self.structure
        return all(structure.has_sign(scale, "=") or structure.level(scale * array) for array, scale in scales.items())

    @cached
    def _stated(self) -> list[t.Order]:
        return self.structure.orders()

    @cached
    def orders(self) -> list[t.Order]:
        """Those of the hypotheses, and by the theorem of Loewner and Heinz those between powers from -1 to 1."""
        found, structure = list(self._stated), self.structure
        powers = [x for x in self.terms if isinstance(x, t.Pow) and kind(x) == "power"][:MAX_ARRAYS]
        for first, second in permutations(powers, 2):
            values = {
                None if (value := structure.value(each.exponent)) is None else value.number for each in (first, second)
            }
            degree = values.pop() if len(values) == 1 else None
            monotone = degree is not None and -1 <= degree <= 1 and structure.level(second.base)
            if monotone and degree and structure.symmetric(first.base) and self.dominates(first.base, second.base):
                found.append(t.Order(first, second) if degree > 0 else t.Order(second, first))
        return found

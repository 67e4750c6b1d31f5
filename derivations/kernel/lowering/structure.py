"""What a matrix is, by the way it is written, wherever it is defined. Trusted: False and 0 only mean "not evident"."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import accumulate

from msgspec import Struct
from msgspec.structs import replace

from derivations import terms as t
from derivations.kernel.forms import matrices
from derivations.kernel.forms.poly import ONE, ZERO, Poly, Stuck, Symbol, total
from derivations.kernel.forms.scalars import index, step
from derivations.kernel.forms.signs import Sign, evident, safe
from derivations.kernel.lowering.state import Lowering, Scope
from derivations.kernel.lowering.symbols import INVERTIBLE, SYMMETRIC

SEMIDEFINITE, DEFINITE = 1, 2


def product_of(factors: Sequence[t.Term]) -> t.Term:
    return reduce(t.Mul, factors)


def times(scale: t.Term, term: t.Term) -> t.Term:
    return term if scale == t.ONE else scale if term == t.ONE else scale * term


def sum_of(summands: Sequence[tuple[t.Term, t.Term]]) -> t.Term:
    terms = tuple(times(*pair) for pair in summands)
    return t.Add(terms) if terms[1:] else terms[0]


def flipped(term: t.Term) -> t.Term:
    return term.operand if isinstance(term, t.Transpose) else term if isinstance(term, t.Identity) else term.T


class Structure(Struct, frozen=True):
    low: Lowering
    scope: Scope
    pending: tuple[t.Term, ...] = ()  # the matrices whose definiteness is being sought among the hypotheses

    # Hypotheses

    def stated(self) -> Iterator[tuple[t.Hypothesis, t.Claim]]:
        """Each part of a hypothesis whose names mean here what they do at the top."""
        parts = [(hypothesis, hypothesis.claim) for hypothesis in self.low.context]
        for hypothesis, claim in parts:
            if isinstance(claim, t.And):
                parts += [(hypothesis, each) for each in claim.claims]
            elif self.scope.values.keys().isdisjoint(claim.free):
                yield hypothesis, claim

    def orders(self) -> list[t.Order]:
        found = [(hypothesis, order) for hypothesis, claim in self.stated() if (order := t.as_order(claim))]
        self.low.cited.update(hypothesis for hypothesis, _ in found)
        return [order for _, order in found if not (order.larger.complex_valued or order.smaller.complex_valued)]

    # Taking terms apart

    def unfolded(self, term: t.Term) -> t.Term:
        match term:
            case t.Written(_, body):
                return self.unfolded(body)
            case t.Use(t.Name(body=t.Term() as body, parameters=()) as name) if name not in self.scope.values:
                return self.unfolded(body)
        return term

    def factors(self, term: t.Term) -> tuple[t.Term, list[t.Term]]:
        """A scalar and the arrays, in order, whose product it is."""
        if term.is_scalar:
            return term, []
        match term := self.unfolded(term):
            case t.Mul(left, right):
                (first, before), (second, after) = self.factors(left), self.factors(right)
                return times(first, second), before + after
            case t.Neg(operand):
                scale, arrays = self.factors(operand)
                return -scale, arrays
            case t.Div(above, below) if below.is_scalar:
                scale, arrays = self.factors(above)
                return scale / below, arrays
            case t.Transpose(operand):
                scale, arrays = self.factors(operand)
                return scale, [flipped(array) for array in reversed(arrays)]
            case t.Pow(base, t.Number(2)) if base.is_square:
                return self.factors(base * base)
            case t.Filled(value, rows, columns) if not term.is_vector:
                return value, [t.Filled(t.ONE, rows, t.ONE), t.Filled(t.ONE, columns, t.ONE).T]
        return t.ONE, [term]

    def summands(self, term: t.Term) -> list[tuple[t.Term, t.Term]]:
        """The multiples of products whose sum an array is."""
        scale, arrays = self.factors(term)
        match arrays:
            case [t.Add(terms)]:
                parts = [pair for each in terms for pair in self.summands(each)]
            case [t.Transpose(t.Add(terms))]:
                parts = [pair for each in terms for pair in self.summands(each.T)]
            case _:
                return [(scale, product_of(arrays) if arrays else t.ONE)]
        return [(times(scale, own), array) for own, array in parts]

    def congruence(self, arrays: Sequence[t.Term]) -> int:
        """How many factors at the end of a product have their transposes at its start."""
        pairs = zip(arrays[: len(arrays) // 2], reversed(arrays), strict=False)
        return next((n for n, pair in enumerate(pairs) if not self.mirrors(*pair)), len(arrays) // 2)

    # Forms

    def scalar(self, term: t.Term) -> Poly:
        return self.low.scalar(term, self.scope)

    def array(self, term: t.Term) -> Poly:
        """Indicators choose among the blocks of a matrix, where `Lowering` would have an index cut into pieces."""
        if not isinstance(whole := self.unfolded(term), t.Blocks) or all(block.is_scalar for block in whole.args):
            return self.low.array(term, self.scope)
        tops = [*accumulate((self.scalar(row[0].shape[0]) for row in whole.rows), initial=ZERO)]
        lefts = [*accumulate((self.scalar(block.shape[1]) for block in whole.rows[0]), initial=ZERO)]
        blocks = [(self.array(x), m, n) for m, row in enumerate(whole.rows) for n, x in enumerate(row)]

        def entries(i: Poly, j: Poly) -> Poly:
            parts = []
            for block, m, n in blocks:
                inside = step(i - tops[m] - 1) * step(tops[m + 1] - i) * step(j - lefts[n] - 1) * step(lefts[n + 1] - j)
                parts.append(inside * matrices.at(block, i - tops[m], j - lefts[n]))
                if not all(safe(parts[-1], place) for place in i.free | j.free):
                    raise Stuck("a block that may be undefined outside its place")
            return total(parts)

        return matrices.array(tops[-1], lefts[-1], entries)

    # Forms that leave no trace in the lowering

    def _aside(self, lower: Callable[[], Poly]) -> Poly | None:
        """Nothing, if there is no form or it would be right only once a debt is paid."""
        low = self.low
        conditions, owed, low.conditions, low.owed = low.conditions, low.owed, [], []
        try:
            with low.guarded(ONE):
                poly = lower()
            return None if low.owed else poly
        except Stuck:
            return None
        finally:
            low.conditions, low.owed = conditions, owed

    def value(self, term: t.Term) -> Poly | None:
        return self._aside(lambda: self.scalar(term) if term.is_scalar else self.array(term))

    def has_sign(self, scalar: t.Term, sign: Sign) -> bool:
        return (value := ONE if scalar == t.ONE else self.value(scalar)) is not None and evident(value, sign)

    def at_most(self, small: t.Term, large: t.Term) -> bool:
        """Of two integers."""
        said = (small <= large, small < large, large >= small, large > small)
        self.low.cited.update(found := [hypothesis for hypothesis, claim in self.stated() if claim in said])
        return small == large or bool(found) or self.has_sign(large - small, ">=")

    # Adjectives

    def has(self, term: t.Term, *adjectives: str) -> bool:
        named = isinstance(term, t.Use) and term.shape == term.name.shape and term.name not in self.scope.values
        return named and isinstance(term, t.Use) and self.low.symbols.has(term.name, *adjectives)

    def symmetric(self, term: t.Term) -> bool:
        if not term.is_square or term.complex_valued or self.scope.complex:
            return False
        if term.is_scalar or self.has(term, *SYMMETRIC, "diagonal"):
            return True
        return (value := self.value(term)) is not None and matrices.transposed(value) == value

    def mirrors(self, left: t.Term, right: t.Term) -> bool:
        return flipped(left) == right or (left == right and self.symmetric(left))

    def isometric(self, array: t.Term) -> bool:
        """Whether a factor has orthonormal columns."""
        turned = array.is_square and self.has(flipped(array), "orthogonal")
        return isinstance(array, t.Identity) or self.has(array, "orthogonal") or turned

    def injective(self, term: t.Term) -> bool:
        """Whether its columns are independent."""
        scale, arrays = self.factors(term)
        if len(arrays) != 1 or scale != t.ONE:
            each = self.has_sign(scale, "!=") and all(map(self.injective, arrays))
            return each or (term.is_square and self.level(term) == DEFINITE)
        [array] = arrays
        if self.has(array, "full-column-rank", "orthogonal") or self.has(flipped(array), "full-row-rank"):
            return True
        match array.operand if isinstance(array, t.Transpose) else array:
            case _ if not array.is_square:
                return False
            case t.Pow(base, exponent):
                return self.has_sign(-exponent, ">") or self.injective(base)
            case t.MatrixExp():
                return True
            case plain:
                return (
                    self.has(plain, *INVERTIBLE, "full-column-rank", "full-row-rank") or self.level(plain) == DEFINITE
                )

    def level(self, matrix: t.Term) -> int:
        """`DEFINITE` or `SEMIDEFINITE` if it is symmetric and positive so, else 0."""
        if matrix.is_scalar:
            return DEFINITE if self.has_sign(matrix, ">") else int(self.has_sign(matrix, ">="))
        if matrix.complex_valued or self.scope.complex or not matrix.is_square:
            return 0
        level = self._level_of_product(matrix)
        return level if level == DEFINITE else max(level, self._level_by_order(matrix))

    def _level_of_product(self, matrix: t.Term) -> int:
        scale, arrays = self.factors(matrix)
        count = self.congruence(arrays)
        if len(middle := arrays[count : len(arrays) - count]) > 1:
            return 0
        level = self._level_of_factor(middle[0]) if middle else DEFINITE
        if level == DEFINITE and not all(map(self.injective, arrays[len(arrays) - count :])):
            level = SEMIDEFINITE
        return level and min(level, self.level(scale))

    def _level_of_factor(self, matrix: t.Term) -> int:
        match matrix:
            case t.Identity():
                return DEFINITE
            case t.Use() if self.has(matrix, *SYMMETRIC):
                own = DEFINITE if self.has(matrix, "positive-definite") else self.has(matrix, "positive-semidefinite")
                return own if own == DEFINITE else max(own, self._level_by_order(matrix))
            case t.Add(terms):
                return max(levels) if min(levels := [self.level(part) for part in terms]) else 0
            case t.Transpose(inner):
                return self.level(inner)
            case t.Pow(base, exponent):
                even = isinstance(exponent, t.Number) and exponent.value % 2 == 0
                return self.level(base) or int(even and self.symmetric(base))
            case t.MatrixExp(inner):
                return DEFINITE * self.symmetric(inner)
            case t.Kronecker(left, right):
                return min(self.level(left), self.level(right))
            case t.Reduce("sum", name, lower, upper, body) if (last := self.value(upper)) is not None:
                variable = Symbol(name.latex, integer=True) if lower != t.ONE else index(last)
                return min(replace(self, scope=self.scope.ranging(name, variable.poly)).level(body), SEMIDEFINITE)
        return 0

    def _level_by_order(self, matrix: t.Term) -> int:
        """Of a symmetric matrix that a hypothesis puts above another."""
        inner, orders = replace(self, pending=(*self.pending, matrix)), [] if matrix in self.pending else self.orders()
        below = [(inner.level(each.smaller), each.strict) for each in orders if each.larger == matrix]
        if not (below and self.symmetric(matrix)):
            return 0
        return max((level and max(level, DEFINITE * strict) for level, strict in below), default=0)

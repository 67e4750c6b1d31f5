"""The normal forms of eigenvalues, singular values and rank. Trusted.

Shifts by cI, scales, orthogonal factors and powers of definite matrices are taken out, and the eigenvalues of AᵀA are
the squares of the singular values of A. What is left is one of three atoms, each of which has a value for every array:

- "eigenvalue", of the symmetric part of a square array. At an index out of range it is any number.
- "singular", which is 0 at an index past the lesser size, and any number that is not negative at one below 1.
- "rank".

The data "nonnegative" and "positive" give an atom that sign by definition: where the eigenvalue or the singular value
lacks the sign, the atom is 1. So search can build no atom whose bounds are wrong, and lowering marks only true signs.
"""

from collections.abc import Callable
from functools import partial, reduce

from derivations import terms as t
from derivations.kernel.forms import matrices
from derivations.kernel.forms.poly import ONE, ZERO, Poly, Stuck, atom, total
from derivations.kernel.forms.scalars import HALF, absolute, delta, exp, general_power, index, power, step
from derivations.kernel.forms.signs import counts, evident
from derivations.kernel.forms.sums import summation
from derivations.kernel.lowering.state import Lowering, Scope, lowers
from derivations.kernel.lowering.structure import DEFINITE, Structure, flipped, product_of, sum_of
from derivations.terms.build import apply, sqrt

SIGNS = (None, "nonnegative", "positive")  # by the level of definiteness


class _Spectrum(Structure, frozen=True):
    def real_array(self, matrix: t.Term) -> Poly:
        """Lowering the whole gathers its conditions, whichever parts are used afterwards."""
        if matrix.complex_valued or self.scope.complex or not (value := self.array(matrix)).real:
            raise Stuck("the spectrum of a matrix that may be complex")
        return value

    def eigenvalue(self, matrix: t.Term, place: Poly) -> Poly:
        if matrix.is_scalar:
            return self.scalar(matrix)
        summands = self.summands(matrix)
        shift = total([self.scalar(scale) for scale, array in summands if isinstance(array, t.Identity)])
        match [pair for pair in summands if not isinstance(pair[1], t.Identity)]:
            case []:
                return shift
            case [(scale, array)]:
                return shift + self._scaled(self.scalar(scale), array, place, lambda at: self._of_product(array, at))
            case rest:
                return shift + self._irreducible(sum_of(rest), place)

    def _opposite(self, matrix: t.Term, place: Poly) -> Poly:
        """The same place, counted from the other end."""
        return self.scalar(matrix.shape[0]) + 1 - place

    def _scaled(self, scale: Poly, matrix: t.Term, place: Poly, unscaled: Callable[[Poly], Poly]) -> Poly:
        """A negative scale reverses the order."""
        if evident(scale, ">="):
            return scale and scale * unscaled(place)
        reverse = unscaled(self._opposite(matrix, place))
        return scale * (reverse if evident(-scale, ">=") else reverse + step(scale) * (unscaled(place) - reverse))

    def _of_product(self, matrix: t.Term, place: Poly) -> Poly:
        _, arrays = self.factors(matrix)
        if count := self.congruence(arrays):
            if 2 * count == len(arrays):
                return self.singular(product_of(arrays[count:]), place, matrix.shape[:1]) ** 2
            if arrays[-1].is_square and self.isometric(arrays[-1]):
                return self.eigenvalue(product_of(arrays[1:-1]), place)
        ends = {self.scalar(matrix.shape[0]): "min", ONE: "max"}
        match matrix:
            case t.Transpose(inner):
                return self.eigenvalue(inner, place)
            case t.Pow(base, exponent) if self.level(base) and evident(degree := self.scalar(exponent), ">="):
                return general_power(self.eigenvalue(base, place), degree)
            case t.Pow(base, exponent) if self.level(base) and evident(-(degree := self.scalar(exponent)), ">"):
                return general_power(self.eigenvalue(base, self._opposite(base, place)), degree)
            case t.Pow(base, t.Number(even)) if even > 0 and even % 2 == 0 and self.symmetric(base):
                return self.singular(base, place, base.shape) ** int(even)
            case t.MatrixExp(inner) if self.symmetric(inner):
                return exp(self.eigenvalue(inner, place))
            case t.Diag(vector) if place in ends:
                k = t.Name("k", field="integer")
                return self.scalar(t.Reduce(ends[place], k, t.ONE, matrix.shape[0], vector[k.use]))  # type: ignore[arg-type]
            case t.Blocks(((a, b), (c, d))) if a.is_scalar and d.is_scalar and place in ends:
                spread = power(self.scalar((a - d) ** 2 + (b + c) ** 2), HALF)
                return (self.scalar(a + d) + spread * (1 if place == ONE else -1)) * HALF
        return self._irreducible(matrix, place)

    def _irreducible(self, matrix: t.Term, place: Poly) -> Poly:
        scale, value = matrices.split_scale(self.array(matrix))
        level, side = self.level(matrix), 1
        if not level and (level := self.level(sum_of([(-own, array) for own, array in self.summands(matrix)]))):
            side = -1
        if level and evident(scale * -side, ">"):  # keep the array that is positive
            negative = value
            scale, value = -scale, matrices.array(*matrices.shape(value), lambda i, j: -matrices.at(negative, i, j))
        sign = SIGNS[level if evident(scale * side, ">") else 0]
        return self._scaled(scale, matrix, place, lambda at: atom("eigenvalue", value, at, data=sign))

    def singular(self, matrix: t.Term, place: Poly, limits: tuple[t.Term, ...]) -> Poly:
        """The place is at least 1, and at most each of the `limits`."""
        if t.ONE in matrix.shape:
            return self.scalar(t.Norm(matrix)) * delta(place - 1)

        def within(size: t.Term) -> bool:
            return size in limits or evident(self.scalar(size) - place, ">=")

        scale, arrays = self.factors(matrix)
        if scale != t.ONE:
            return absolute(self.scalar(scale)) * self.singular(product_of(arrays), place, limits)
        if self.isometric(arrays[0]) and (arrays[1:] or within(matrix.shape[1])):
            return self.singular(product_of(arrays[1:]), place, limits) if arrays[1:] else ONE
        if self.isometric(flipped(arrays[-1])) and (arrays[1:] or within(matrix.shape[0])):
            return self.singular(product_of(arrays[:-1]), place, limits) if arrays[1:] else ONE
        for cut in (n for n in range(1, len(arrays)) if arrays[n].shape[0] == t.ONE):
            return self.scalar(t.Norm(product_of(arrays[:cut])) * t.Norm(product_of(arrays[cut:]))) * delta(place - 1)
        if matrix.is_square and within(matrix.shape[0]) and (found := self._of_square(product_of(arrays), place)):
            return found
        full = any(within(each.shape[1]) and self.injective(each) for each in (matrix, matrix.T))
        size, value = _unoriented(self.array(matrix))
        return size and absolute(size) * atom("singular", value, place, data="positive" if full else None)

    def _of_square(self, matrix: t.Term, place: Poly) -> Poly | None:
        if self.level(matrix):
            return self.eigenvalue(matrix, place)
        match flipped(matrix) if isinstance(matrix, t.Transpose) else matrix:
            case t.Pow(base, exponent) if self.scalar(exponent) == -ONE:
                return power(self.singular(base, self._opposite(base, place), base.shape), -1)
            case t.Pow(base, exponent) if counts(self.scalar(exponent)) and self.symmetric(base):
                return general_power(self.singular(base, place, base.shape), self.scalar(exponent))
            case t.Diag(vector) if place == ONE:
                return self.scalar(t.Norm(vector, "max"))
        return None

    def lesser_size(self, matrix: t.Term) -> t.Term:
        for each in (matrix, matrix.T):
            if self.at_most(each.shape[1], each.shape[0]) or self.injective(each):
                return each.shape[1]
        return t.lesser_size(matrix)

    def rank(self, matrix: t.Term) -> Poly:
        if matrix.is_scalar:
            return ONE - delta(self.scalar(matrix))
        for each in (matrix, matrix.T):
            if self.injective(each):
                return self.scalar(each.shape[1])
        scale, arrays = self.factors(matrix)
        if scale != t.ONE:
            return self.rank(scale) * self.rank(product_of(arrays))
        count = self.congruence(arrays)
        middle = arrays[count : len(arrays) - count]
        if count and (not middle or self.level(product_of(middle)) == DEFINITE):
            return self.rank(product_of(arrays[-count:]))
        if arrays[1:] and self.injective(arrays[0]):
            return self.rank(product_of(arrays[1:]))
        if arrays[1:] and self.injective(flipped(arrays[-1])):
            return self.rank(product_of(arrays[:-1]))
        size, value = _unoriented(self.array(matrix))
        return (ONE - delta(size)) * atom("rank", value)


def _unoriented(value: Poly) -> tuple[Poly, Poly]:
    """A scalar and an array whose product is this array or its transpose, the same for both."""
    return min(map(matrices.split_scale, (value, matrices.transposed(value))), key=lambda pair: pair[1].key)


def _place(spectrum: _Spectrum, term: t.Eigenvalue | t.SingularValue) -> Poly:
    if term.index == t.lesser_size(term.matrix):
        return spectrum.scalar(spectrum.lesser_size(term.matrix))
    if not (place := spectrum.scalar(term.index)).integer:
        raise Stuck("an index that may not be an integer")
    for size in dict.fromkeys(term.matrix.shape):
        spectrum.low.require_within(place, ONE, spectrum.scalar(size))
    return place


def _by_blocks(spectrum: _Spectrum, term: t.Spectral) -> t.Term | None:
    """The same value from the blocks of a stack, a diagonal or a Kronecker product."""
    match matrix := spectrum.unfolded(term.matrix):
        case t.Blocks(rows) if not all(block.is_scalar for block in matrix.args):
            pass
        case t.Kronecker(left, right) if isinstance(term, t.Rank) or term == t.SingularValue(term.matrix, t.ONE):
            return term.having(matrix=left) * term.having(matrix=right)
        case _:
            return None
    if not isinstance(term, t.Eigenvalue) and 1 in (len(rows), len(rows[0])):
        gram = t.Add(tuple(block.T * block if rows[1:] else block * block.T for block in matrix.args))
        if not isinstance(term, t.SingularValue):
            return t.Rank(gram)
        last = term.index == t.lesser_size(matrix)
        if not last and term.index != t.ONE:
            return None
        return sqrt(t.Eigenvalue(gram, spectrum.lesser_size(matrix) if last else t.ONE))
    others = [block for m, row in enumerate(rows) for n, block in enumerate(row) if m != n]
    if len(rows) != len(rows[0]) or not all(isinstance(each, t.Filled) and each.value == t.ZERO for each in others):
        return None
    blocks = [row[n] for n, row in enumerate(rows)]
    if not isinstance(term, t.Eigenvalue | t.SingularValue):
        return t.Add(tuple(map(t.Rank, blocks)))
    if not all(block.is_square for block in blocks) and (type(term), term.index) != (t.SingularValue, t.ONE):
        return None
    first = term.index == t.ONE
    ends: list[t.Term] = [term.having(matrix=block, index=t.ONE if first else block.shape[0]) for block in blocks]
    return reduce(partial(apply, "max" if first else "min"), ends) if first or term.index == matrix.shape[0] else None


@lowers(t.Eigenvalue)
@lowers(t.SingularValue)
@lowers(t.Rank)
def _spectral(low: Lowering, term: t.Spectral, scope: Scope, i: Poly, j: Poly) -> Poly:
    spectrum = _Spectrum(low, scope)
    if not term.matrix.complex_valued and (simpler := _by_blocks(spectrum, term)) is not None:
        return spectrum.scalar(simpler)
    value = spectrum.real_array(term.matrix)
    if isinstance(term, t.SingularValue):
        return spectrum.singular(term.matrix, _place(spectrum, term), term.matrix.shape)
    if not isinstance(term, t.Eigenvalue):
        return spectrum.rank(term.matrix)
    if matrices.transposed(value) != value:
        low.require(ZERO, "!=", certain=False)
    return spectrum.eigenvalue(term.matrix, _place(spectrum, term))


def nuclear_norm(low: Lowering, matrix: t.Term, scope: Scope) -> Poly:
    spectrum = _Spectrum(low, scope)
    spectrum.real_array(matrix)
    size = spectrum.lesser_size(matrix)
    size = size if size in matrix.shape else min(matrix.shape, key=t.structure)
    place = index(spectrum.scalar(size))
    return summation([place], spectrum.singular(matrix, place.poly, (size,)))


def over_all_columns(term: t.Reduce) -> t.Reduce:
    """A sum of powers of singular values that stops at the rank or the lesser size, with the zeros after it put in."""
    match term.body:
        case t.Pow(t.SingularValue(matrix, place), t.Number(degree)):
            pass
        case t.SingularValue(matrix, place):
            degree = t.ONE.value
        case _:
            return term
    ends: list[t.Term] = [t.Rank(matrix), *(t.Apply("min", shape) for shape in (matrix.shape, matrix.shape[::-1]))]
    plain = (term.operation, term.lower, term.where, place) == ("sum", t.ONE, None, term.variable.use)
    if not plain or degree <= 0 or t.unwritten(term.upper) not in ends or term.variable in matrix.free:
        return term
    return term.having(upper=matrix.shape[1], body=t.Eigenvalue(matrix.T * matrix, place) ** (degree / 2))

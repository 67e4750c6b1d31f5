"""The lemmas on eigenvalues, traces, determinants and quadratic forms. Trusted.

Each function states instances about one term, or names other terms that deserve theirs. An instance must be true
wherever it is defined. So one with an eigenvalue may take the matrix to be symmetric and the index to be in range.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import permutations
from typing import Literal, TypeAlias

from derivations import terms as t
from derivations.kernel.lowering.structure import DEFINITE, Structure, product_of, sum_of
from derivations.kernel.spectra.survey import Survey
from derivations.terms.build import equal, exp, log

Instances: TypeAlias = Iterator[t.Claim | t.Term]


def largest(matrix: t.Term) -> t.Term:
    return t.Eigenvalue(matrix, t.ONE)


def least(matrix: t.Term) -> t.Term:
    return t.Eigenvalue(matrix, matrix.shape[0])


def opposite(matrix: t.Term, index: t.Term) -> t.Term:
    return t.dimension(matrix.shape[0] + 1 - index)


def over(operation: Literal["sum", "product", "max"], size: t.Term, body: Callable[[t.Term], t.Term]) -> t.Term:
    index = t.Name("i", field="integer")
    return t.Reduce(operation, index, t.ONE, size, body(index.use))


def between(low: t.Term, middle: t.Term, high: t.Term) -> Instances:
    yield from (low <= middle, middle <= high)


def cuts(arrays: Sequence[t.Term]) -> Iterator[tuple[t.Term, t.Term]]:
    return ((product_of(arrays[:n]), product_of(arrays[n:])) for n in range(1, len(arrays)) if len(arrays) <= 5)


def factorings(structure: Structure, array: t.Term) -> Iterator[tuple[t.Term, t.Term]]:
    """Pairs whose product is a multiple of the array: its cuts, or a factor that all its summands start or end with."""
    summands = [(scale, structure.factors(each)[1]) for scale, each in structure.summands(array)]
    if len(summands) == 1 or len(structure.factors(array)[1]) > 1:
        yield from cuts(structure.factors(array)[1])
        return
    for n in range(1, min(len(arrays) for _, arrays in summands)):
        if len({tuple(arrays[:n]) for _, arrays in summands}) == 1:
            yield (
                product_of(summands[0][1][:n]),
                sum_of([(scale, product_of(arrays[n:])) for scale, arrays in summands]),
            )
        if len({tuple(arrays[-n:]) for _, arrays in summands}) == 1:
            yield (
                sum_of([(scale, product_of(arrays[:-n])) for scale, arrays in summands]),
                product_of(summands[0][1][-n:]),
            )


def rotations(arrays: Sequence[t.Term]) -> Iterator[list[t.Term]]:
    return ([*arrays[n:], *arrays[:n]] for n in range(len(arrays)))


def chain(structure: Structure, form: t.Mul) -> list[t.Term]:
    """The arrays of a row times a column, whose product is a multiple of it."""
    return structure.factors(form.left)[1] + structure.factors(form.right)[1]


def _views(survey: Survey, form: t.Mul) -> Iterator[tuple[t.Term, t.Term]]:
    """Each way to read the form as xᵀMx."""
    arrays = chain(survey.structure, form)
    for n in range(1, min(survey.structure.congruence(arrays), (len(arrays) - 1) // 2) + 1):
        yield product_of(arrays[-n:]), product_of(arrays[n:-n])


def rayleigh(survey: Survey, form: t.Mul) -> Instances:
    structure, arrays = survey.structure, chain(survey.structure, form)
    if 2 * structure.congruence(arrays) == len(arrays) > 2:
        yield t.Norm(product_of(arrays[len(arrays) // 2 :]))
    for x, matrix in _views(survey, form) if survey.spectral else ():
        if len(summands := structure.summands(matrix)) > 1:
            yield from (x.T * array * x for _, array in summands if not isinstance(array, t.Identity))
        if not isinstance(matrix, t.Identity) and structure.symmetric(matrix):
            yield from between(least(matrix) * (x.T * x), x.T * matrix * x, largest(matrix) * (x.T * x))


def diagonal_entry(survey: Survey, entry: t.Entry) -> Instances:
    if survey.has("eigenvalue") and entry.row == entry.column and survey.structure.symmetric(entry.array):
        yield from between(least(entry.array), entry, largest(entry.array))


def _inner(structure: Structure, value: t.Eigenvalue) -> list[t.Term]:
    """The values that its normal form is made of, if it is not an atom."""
    matrix, index = value.matrix, value.index
    rest = [pair for pair in structure.summands(matrix) if not isinstance(pair[1], t.Identity)]
    core = sum_of(rest) if rest[1:] else rest[0][1] if rest else None
    if core is None or core.is_scalar:
        return [t.ZERO]
    if len(structure.summands(matrix)) == len(rest) and (rest[1:] or rest[0][0] == t.ONE):
        arrays = structure.factors(core)[1]
        if 2 * structure.congruence(arrays) == len(arrays):
            return [t.SingularValue(product_of(arrays[len(arrays) // 2 :]), index)]
        if not (isinstance(core, t.Pow) and structure.level(core.base)):
            return []
        core = core.base
    return [t.Eigenvalue(core, index), t.Eigenvalue(core, opposite(matrix, index))]


def in_order(survey: Survey, value: t.Eigenvalue) -> Instances:
    structure, matrix, index = survey.structure, value.matrix, value.index
    yield from (inner := _inner(structure, value))
    if not inner or isinstance(inner[0], t.SingularValue):
        yield from between(least(matrix), value, largest(matrix))
        for other in (each for each in survey.indices if each not in (index, t.ONE, matrix.shape[0])):
            yield t.Implies(index <= other, t.Eigenvalue(matrix, other) <= value)
    if structure.level(matrix):
        yield from [t.SingularValue(matrix, index)] * (not inner and len(structure.factors(matrix)[1]) > 1)
    elif survey.has("singularvalue", "frobenius"):
        yield from between(-t.SingularValue(matrix, t.ONE), value, t.SingularValue(matrix, t.ONE))


def symmetric_norm(survey: Survey, value: t.SingularValue) -> Instances:
    structure, matrix = survey.structure, value.matrix
    if structure.level(matrix) and not matrix.is_scalar:
        yield t.Eigenvalue(matrix, value.index)
    elif value.index == t.ONE and survey.has("eigenvalue", "order", "form") and structure.symmetric(matrix):
        yield from (largest(matrix) <= value, -least(matrix) <= value)
        yield t.Implies(largest(matrix) >= -least(matrix), equal(value, largest(matrix)))
        yield t.Implies(largest(matrix) <= -least(matrix), equal(value, -least(matrix)))


def weyl(survey: Survey, value: t.Eigenvalue) -> Instances:
    k, size = value.index, value.matrix.shape[0]
    for pair in survey.splits(value.matrix):
        for a, b in permutations(pair) if not any(isinstance(each, t.Identity) for each in pair) else ():
            yield from between(t.Eigenvalue(a, k) + least(b), value, t.Eigenvalue(a, k) + largest(b))
            for i in (each for each in survey.indices if each not in (k, t.ONE, size)):
                yield value <= t.Eigenvalue(a, i) + t.Eigenvalue(b, k - i + 1)
                yield value >= t.Eigenvalue(a, i) + t.Eigenvalue(b, k - i + size)


def _as_scalar(structure: Structure, arrays: Sequence[t.Term], base: Sequence[t.Term], x: t.Term) -> t.Term | None:
    """f(x), if the product of the arrays is a function f of the product of those in `base`."""
    if not arrays:
        return t.ONE

    def of(matrix: t.Term) -> t.Term | None:
        scale, own = structure.factors(matrix)
        return None if (inner := _as_scalar(structure, own, base, x)) is None else scale * inner

    first, used = None, 1
    match arrays[0]:
        case _ if list(arrays[: len(base)]) == list(base):
            first, used = x, len(base)
        case t.Identity():
            first = t.ONE
        case t.Transpose(inner) if inner.is_square:
            first = of(inner)
        case t.Add(terms) if len(parts := [part for part in map(of, terms) if part is not None]) == len(terms):
            first = t.Add(tuple(parts))
        case t.Pow(inner, exponent) if inner.is_square and (part := of(inner)) is not None:
            first = part**exponent
        case t.MatrixExp(inner) if (part := of(inner)) is not None:
            first = exp(part)
    rest = None if first is None else _as_scalar(structure, arrays[used:], base, x)
    return None if first is None or rest is None else first * rest


def _bases(survey: Survey) -> Iterator[list[t.Term]]:
    """The symmetric products whose eigenvalues the step may sum over."""
    structure = survey.structure
    for term in survey.terms if survey.has("finite sum", "finite product", "nuclear") else ():
        if isinstance(term, t.Eigenvalue):
            yield structure.factors(term.matrix)[1]
        elif isinstance(term, t.SingularValue) or (isinstance(term, t.Norm) and term.order == "nuclear"):
            matrix = term.args[0]
            grams = [matrix] * bool(structure.level(matrix)) + [matrix.T * matrix, matrix * matrix.T]
            yield from (structure.factors(gram)[1] for gram in grams)


def spectral_sums(survey: Survey, whole: t.Trace | t.Det) -> Instances:
    """tr f(A) = Σ f(λ) and det f(A) = Π f(λ). A trace may be rotated to show its f."""
    structure, is_trace = survey.structure, isinstance(whole, t.Trace)
    scale, arrays = structure.factors(whole.operand)
    index = t.Name("i", field="integer")
    for base in dict.fromkeys(tuple(base) for base in _bases(survey) if base):
        value = t.Eigenvalue(matrix := product_of(base), index.use)
        for turned in rotations(arrays) if is_trace else [arrays]:
            fits = bool(turned) and turned[0].shape[0] == matrix.shape[0]
            if fits and (body := _as_scalar(structure, turned, base, value)) is not None:
                yield equal(
                    whole, t.Reduce("sum" if is_trace else "product", index, t.ONE, matrix.shape[0], scale * body)
                )
                break


def extreme_function(survey: Survey, value: t.Eigenvalue | t.SingularValue) -> Instances:
    """The eigenvalues of f(A) are the f(λ), so their extremes are maxima over the spectrum of A."""
    structure, matrix = survey.structure, value.matrix
    scale, arrays = structure.factors(matrix)
    inner = (structure.factors(each)[1] for part in t.walk(matrix) if isinstance(part, t.Add) for each in part.terms)
    bases = dict.fromkeys(tuple(base) for base in inner if base and not isinstance(base[0], t.Identity))
    singular, first = isinstance(value, t.SingularValue), value.index == t.ONE
    for base in bases if arrays[1:] and matrix.is_square and (first or value.index == matrix.shape[0]) else ():
        index = t.Name("i", field="integer")
        if product_of(base).shape == matrix.shape:
            body = _as_scalar(structure, arrays, base, t.Eigenvalue(product_of(base), index.use))
            if body is not None:
                size = abs(scale * body) if singular else scale * body
                yield equal(value, t.Reduce("max" if first else "min", index, t.ONE, matrix.shape[0], size))


def interlacing(survey: Survey, value: t.Eigenvalue) -> Instances:
    """For a block on the diagonal."""
    if isinstance(whole := survey.structure.unfolded(value.matrix), t.Blocks):
        sizes = [row[0].shape[0] for row in whole.rows]
        for n, row in enumerate(whole.rows if sizes == [block.shape[1] for block in whole.rows[0]] else ()):
            yield from (largest(row[n]) <= largest(whole), least(whole) <= least(row[n]))


def summed_spectrum(survey: Survey, value: t.Eigenvalue | t.SingularValue) -> Instances:
    """The traces that sums of powers of these values are."""
    matrix = value.matrix
    if survey.has("finite sum") and isinstance(value, t.Eigenvalue):
        yield from [t.Trace(matrix)] * survey.has("trace", "entry") + [t.Trace(matrix * matrix)] * survey.has(
            "frobenius"
        )
    elif survey.has("finite sum") and survey.has("frobenius", "trace", "entry"):
        yield from (t.Trace(matrix.T * matrix), t.Trace(matrix * matrix.T))
    if survey.has("finite product") and isinstance(value, t.SingularValue) and matrix.is_square:
        yield t.Det(matrix)
        yield equal(abs(t.Det(matrix)), over("product", matrix.shape[0], lambda i: t.SingularValue(matrix, i)))


def trace_bounds(survey: Survey, trace: t.Trace) -> Instances:
    structure, matrix = survey.structure, trace.operand
    if level := structure.level(matrix):
        yield trace > 0 if level == DEFINITE else trace >= 0
    if survey.spectral and structure.symmetric(matrix):
        yield from between(matrix.shape[0] * least(matrix), trace, matrix.shape[0] * largest(matrix))
        yield from [largest(matrix) <= trace] * bool(level)
        yield from [trace <= t.Rank(matrix) * largest(matrix)] * bool(level and survey.has("rank"))
    if len(summands := structure.summands(matrix)) > 1:
        yield from (t.Trace(array) for _, array in summands)
    for a, b in (pair for arrays in rotations(structure.factors(matrix)[1]) for pair in cuts(arrays)):
        if structure.level(b) and structure.symmetric(a):
            yield from between(least(a) * t.Trace(b), t.Trace(a * b), largest(a) * t.Trace(b))
            yield from [largest(a) <= t.Trace(a)] * bool(structure.level(a))
        if survey.has("finite sum") and survey.has("eigenvalue") and structure.symmetric(a) and structure.symmetric(b):
            yield t.Trace(a * b) <= over("sum", a.shape[0], lambda i: t.Eigenvalue(a, i) * t.Eigenvalue(b, i))  # noqa: B023


def determinant_bounds(survey: Survey, det: t.Det) -> Instances:
    matrix, size = det.operand, det.operand.shape[0]
    if not (level := survey.structure.level(matrix)):
        yield from [abs(det) <= t.SingularValue(matrix, t.ONE) ** size] * survey.has("singularvalue")
        return
    bounds: list[tuple[t.Term, t.Term]] = []
    bounds += [(det, (t.Trace(matrix) / size) ** size)] * survey.has("trace")
    bounds += [(least(matrix) ** size, det), (det, largest(matrix) ** size)] * survey.spectral
    bounds += [(det, over("product", size, lambda i: matrix[i, i]))] * survey.has("entry")
    others = [x.operand for x in survey.terms if isinstance(x, t.Det) and x != det]
    larger = [x for x in others if survey.structure.symmetric(x) and survey.dominates(x, matrix)]
    bounds += [(det, t.Det(other)) for other in larger]
    yield from [t.Trace(matrix)] * survey.has("trace")
    for low, high in bounds:
        yield log(low) <= log(high) if level == DEFINITE and survey.has("log") else low <= high


def ordered_forms(survey: Survey, form: t.Mul) -> Instances:
    for x, _ in _views(survey, form):
        for order in (each for each in survey.orders if each.larger.shape[0] == x.shape[0]):
            yield order._replace(strict=False).at(x)
            yield from [t.Implies(x.T * x > 0, order.at(x))] * order.strict


def ordered_values(survey: Survey, value: t.Eigenvalue) -> Instances:
    for larger, smaller, strict in survey.orders:
        if larger.shape == value.matrix.shape:
            above, below = (t.Eigenvalue(each, value.index) for each in (larger, smaller))
            yield above > below if strict else above >= below


def ordered_traces(survey: Survey, trace: t.Trace) -> Instances:
    structure = survey.structure
    pairs = (pair for arrays in rotations(structure.factors(trace.operand)[1]) for pair in cuts(arrays))
    weights = [t.Identity(trace.operand.shape[0]), *(b for _, b in pairs if survey.orders and structure.level(b))]
    for weight in weights:
        for larger, smaller, _ in (each for each in survey.orders if each.larger.shape == weight.shape):
            yield t.Trace(larger * weight) >= t.Trace(smaller * weight)

"""The lemmas on norms, singular values and rank. Trusted: each instance is true wherever it is defined."""

from collections.abc import Callable
from itertools import permutations, product

from derivations import terms as t
from derivations.kernel.lowering.structure import product_of
from derivations.kernel.spectra.eigenvalues import Instances, between, chain, cuts, factorings, least, opposite, over
from derivations.kernel.spectra.survey import Survey, measured
from derivations.terms.build import equal, sqrt

TWO = t.term(2)


def operator(matrix: t.Term) -> t.Term:
    return t.Norm(matrix) if t.ONE in matrix.shape else t.SingularValue(matrix, t.ONE)


def gain(matrix: t.Term) -> t.Term:
    """The least factor by which it stretches a vector, which is 0 if it is wide."""
    return t.SingularValue(matrix, matrix.shape[0]) if matrix.is_square else sqrt(least(matrix.T * matrix))


def of_entries(array: t.Term, p: t.Term) -> t.Term:
    if p in (t.ONE, TWO, t.INFINITY):
        return t.Norm(array, "1" if p == t.ONE else "2" if p == TWO else "max")
    return t.p_norm(array, p)


def _reciprocal(p: t.Term) -> t.Term:
    return t.ZERO if p == t.INFINITY else 1 / p


def _idempotent(matrix: t.Term) -> t.Claim:
    return equal(t.Norm(matrix * matrix - matrix) ** 2, 0)


def _parts(norm: t.Term) -> tuple[t.Term, Callable[[t.Term], t.Term], t.Claim]:
    """Its array, the same norm of another, and the condition under which it is a norm."""
    if isinstance(norm, t.Norm):
        return norm.operand, lambda other: t.Norm(other, norm.order), t.And(())
    found = t.as_p_norm(norm)
    assert found is not None
    return found[0], lambda other: t.p_norm(other, found[1]), found[1] >= 1


def triangle(survey: Survey, norm: t.Term) -> Instances:
    array, same, proper = _parts(norm)
    scale, arrays = survey.structure.factors(array)
    if scale != t.ONE and arrays:
        yield t.Implies(proper, equal(norm, abs(scale) * same(product_of(arrays))))
        return
    for a, b in survey.splits(array):
        for one, *others in ((norm, same(a), same(b)), (same(a), norm, same(b)), (same(b), norm, same(a))):
            yield t.Implies(proper, one <= t.Add(tuple(others)))
    match arrays:
        case [t.Reduce("sum") as total] if t.INFINITY not in t.walk(total.lower, total.upper):
            yield t.Implies(proper, norm <= total.having(body=same(total.body)))


def singular_order(survey: Survey, value: t.SingularValue) -> Instances:
    matrix, index = value.matrix, value.index
    scale, arrays = survey.structure.factors(matrix)
    match arrays:
        case [t.Pow(base)] if base.is_square:
            yield from (t.SingularValue(base, each) for each in (index, opposite(base, index)))
        case [_, *_] if scale != t.ONE:
            yield t.SingularValue(product_of(arrays), index)
    if t.ONE not in matrix.shape and index != t.ONE:
        yield value <= operator(matrix)
        for other in (each for each in survey.indices if each not in (index, t.ONE)):
            last = other == t.lesser_size(matrix)
            yield t.Implies(t.And(()) if last else index <= other, t.SingularValue(matrix, other) <= value)


def singular_weyl(survey: Survey, value: t.SingularValue) -> Instances:
    for pair in survey.splits(value.matrix) if t.ONE not in value.matrix.shape else ():
        for a, b in permutations(pair):
            own = t.SingularValue(a, value.index)
            yield from between(own - operator(b), value, own + operator(b))
            for index in survey.indices if survey.has("rank") and value.index == t.ONE else ():
                yield t.Implies(t.Rank(b) + 1 <= index, t.SingularValue(a, index) <= value)
    match survey.structure.factors(value.matrix):
        case t.ONE, [t.Reduce("sum") as total] if t.INFINITY not in t.walk(total.lower, total.upper):
            yield value <= total.having(body=operator(total.body))


def norm_of_product(survey: Survey, norm: t.Norm) -> Instances:
    """For the norms that orthogonal factors leave unchanged."""
    if norm.order not in ("2", "nuclear") or not (survey.spectral or survey.has("frobenius")):
        return
    for a, b in factorings(survey.structure, norm.operand):
        whole = t.Norm(a * b, norm.order)
        for outer, inner in ((a, b), (b.T, a.T))[: 1 if b.shape[1] == t.ONE else 2]:
            yield whole <= operator(outer) * t.Norm(inner, norm.order)
            yield from [whole >= gain(outer) * t.Norm(inner, norm.order)] * survey.two_sided
        if norm.order == "2" and b.shape[1] == t.ONE and survey.has("form") and survey.structure.level(a):
            yield from between(least(a) * (b.T * a * b), whole**2, operator(a) * (b.T * a * b))
        yield from [whole <= t.Norm(a) * t.Norm(b)] * (norm.order == "nuclear")


def singular_of_product(survey: Survey, value: t.SingularValue) -> Instances:
    arrays = survey.structure.factors(value.matrix)[1]
    for a, b in factorings(survey.structure, value.matrix) if t.ONE not in value.matrix.shape else ():
        whole = t.SingularValue(a * b, value.index)
        for outer, inner in ((a, b), (b.T, a.T)):
            yield whole <= operator(outer) * t.SingularValue(inner, value.index)
            yield from [whole >= gain(outer) * t.SingularValue(inner, value.index)] * survey.two_sided
    match arrays:
        case [t.Blocks() as blocks]:
            sizes = tuple(map(operator, blocks.args))
            yield from (size <= operator(blocks) for size in sizes)
            yield operator(blocks) ** 2 <= t.Add(tuple(size**2 for size in sizes))
        case [_, _, *_] if survey.has("power") and survey.structure.symmetric(value.matrix):
            yield t.Implies(_idempotent(value.matrix), value <= 1)
        case [t.Pow(base, count) as power] if base.is_square and all(x.field == "integer" for x in count.free):
            if (times := survey.structure.value(count)) is not None and times.integer and times.number != -1:
                yield t.Implies(count >= 0, operator(power) <= operator(base) ** count)


def entry_norms(survey: Survey, norm: t.Term) -> Instances:
    """Between the p-norms of the entries."""
    array = measured(norm)
    if array is None or (isinstance(norm, t.Norm) and norm.order in ("spectral", "nuclear")):
        return
    count = t.dimension(t.Mul(*array.shape))
    exponents = [p for p in survey.exponents if array.is_vector or p in (t.ONE, TWO, t.INFINITY)]
    for p, q in permutations(exponents, 2):
        if p != t.INFINITY:
            rising = t.And((p > 0, *([] if q == t.INFINITY else [p <= q])))
            low, high = of_entries(array, q), of_entries(array, p)
            yield t.Implies(rising, low <= high)
            yield t.Implies(rising, high <= count ** (_reciprocal(p) - _reciprocal(q)) * low)
    if survey.has("1") and survey.has("max"):
        yield t.Norm(array) ** 2 <= t.Norm(array, "1") * t.Norm(array, "max")
    if survey.has("max") and survey.has("finite max") and array.is_vector:
        yield equal(t.Norm(array, "max"), over("max", count, lambda i: abs(array[i])))


def entry_bounds(survey: Survey, entry: t.Entry) -> Instances:
    if entry.array in survey.arrays:
        yield from [abs(entry) <= t.Norm(entry.array, "max")] * survey.has("max")
        yield from [abs(entry) <= operator(entry.array)] * survey.has("singularvalue")


def matrix_norms(survey: Survey, term: t.Term) -> Instances:
    """Between the operator, Frobenius and nuclear norms."""
    matrix = measured(term)
    if matrix is None or t.ONE in matrix.shape or not survey.has("frobenius", "nuclear", "max"):
        return
    top, square, total = operator(matrix), t.Norm(matrix), t.Norm(matrix, "nuclear")
    counts = [*matrix.shape, *[t.Rank(matrix)] * survey.has("rank"), *[t.lesser_size(matrix)] * survey.has("min")]
    if survey.has("frobenius"):
        yield top <= square
        yield from (square <= sqrt(count) * top for count in counts if survey.spectral)
    if survey.has("max"):
        yield from between(t.Norm(matrix, "max"), top, sqrt(t.Mul(*matrix.shape)) * t.Norm(matrix, "max"))
    if survey.has("nuclear"):
        yield from (*between(top, square, total), square**2 <= top * total)
        yield from (total <= bound for count in counts for bound in (sqrt(count) * square, count * top))
        for gram in (matrix.T * matrix, matrix * matrix.T) if survey.has("finite sum") else ():
            yield equal(total, over("sum", gram.shape[0], lambda i: sqrt(t.Eigenvalue(gram, i))))  # noqa: B023


def holder(survey: Survey, form: t.Mul) -> Instances:
    arrays = chain(survey.structure, form)
    for row, column in cuts(arrays) if survey.has("singularvalue", "frobenius", "1", "max", "p") else ():
        size = abs(row * column)
        if row.shape[0] != t.ONE or not column.is_vector or column == row.T:
            continue
        for p, q in product(dict.fromkeys([TWO, *survey.exponents]), repeat=2):
            if bool(p.free) != bool(q.free) or (p.free and p == q):
                continue
            conjugate = [equal(_reciprocal(p) + _reciprocal(q), 1), *(x >= 1 for x in (p, q) if x != t.INFINITY)]
            yield t.Implies(t.And(tuple(conjugate)), size <= of_entries(row.T, p) * of_entries(column, q))


def holder_of_trace(survey: Survey, trace: t.Trace) -> Instances:
    """With von Neumann's inequality, from which the others follow."""
    yield from [abs(trace) <= t.Norm(trace.operand, "nuclear")] * survey.has("nuclear")
    for a, b in cuts(survey.structure.factors(trace.operand)[1]):
        size = abs(t.Trace(a * b))
        yield from [size <= t.Norm(a) * t.Norm(b)] * survey.has("frobenius")
        for first, second in permutations((a, b)):
            yield from [size <= operator(first) * t.Norm(second, "nuclear")] * survey.has("nuclear")
            yield from [size <= t.Norm(first, "max") * t.Norm(second, "1")] * survey.has("max")
        if survey.has("finite sum") and survey.has("singularvalue") and a.is_square:
            yield size <= over("sum", a.shape[0], lambda i: t.SingularValue(a, i) * t.SingularValue(b, i))  # noqa: B023


def rank_bounds(survey: Survey, rank: t.Rank) -> Instances:
    matrix = rank.matrix
    yield from (rank <= size for size in (*matrix.shape, *[t.lesser_size(matrix)] * survey.has("min")))
    arrays = survey.structure.factors(matrix)[1]
    for a, b in cuts(arrays):
        yield from (rank <= t.Rank(a), rank <= t.Rank(b), t.Rank(a * b) >= t.Rank(a) + t.Rank(b) - a.shape[1])
    for a, b in survey.splits(matrix):
        yield from (rank <= t.Rank(a) + t.Rank(b), abs(t.Rank(a) - t.Rank(b)) <= rank)
        if survey.structure.level(a) and survey.structure.level(b):
            yield from (t.Rank(a) <= rank, t.Rank(b) <= rank)
    match arrays:
        case [t.Reduce("sum") as total] if t.INFINITY not in t.walk(total.lower, total.upper):
            inner = survey.structure.factors(total.body)[1]
            yield rank <= total.having(body=t.Rank(total.body))
            yield from (rank <= total.having(body=each.shape[0]) for each in inner[1:])
        case [t.Blocks() as whole]:
            yield from (t.Rank(block) <= t.Rank(whole) for block in whole.args)
            yield rank <= t.Add(tuple(map(t.Rank, whole.args)))
    shifted = any(isinstance(array, t.Identity) for _, array in survey.structure.summands(matrix))
    if matrix.is_square and not matrix.is_scalar and (shifted or survey.has("trace", "power")):
        yield t.Implies(_idempotent(matrix), equal(rank, t.Trace(matrix)))

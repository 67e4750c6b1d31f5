"""Whether some numbers meet a claim, judged apart from the code that found them, and at other points."""

import numpy as np

from derivations import terms as t
from derivations.falsify.evaluation.truth import each_value
from derivations.terms.build import apply, equal, index

TOLERANCE = 1e-6


def points(name, claim, value):
    """Terms for a variable's values: every index, a few numbers, and waves around 0 and the claim's other arrays."""
    if name.field == "integer":
        lower, upper = name.within
        first = int(value(lower).item())
        return [t.term(n) for n in range(first, first + 8 if upper == t.INFINITY else int(value(upper).item()) + 1)]
    if name.shape == t.SCALAR:
        return [t.term(0.1), t.term(0.7)]
    i, j = (index(letter, 1, size) for letter, size in zip("ij", name.shape, strict=True))
    waves = [t.Tabulate(i.name, j.name, *name.shape, apply("sin", n * i + j)) for n in (1, 3)]
    alike = [t.Use(other) for other in claim.free if other.shape == name.shape and not (other.ranges or other.inputs)]
    return [*waves, *(array + wave / sign for array in alike for wave in waves for sign in (20, -20))]


def meets(claim, value):
    match claim:
        case t.Relation(left, sign, right):
            a, b = value(left), value(right)
            slack = TOLERANCE * max(1, abs(b).max())
            close = abs(a - b) <= slack
            if sign in ("=", "!="):
                return np.isfinite(a - b).all() and close.all() == (sign == "=")
            return ((a < b if "<" in sign else a > b) | (close & ("=" in sign))).all()
        case t.Implies(premise, conclusion):
            return not meets(premise, value) or meets(conclusion, value)
        case t.ForAll((), body):
            return meets(body, value)
        case t.ForAll((name, *rest), body):
            inner = t.ForAll(tuple(rest), body)
            return all(meets(inner, lambda x, at=at: value(t.At(name, at, x))) for at in points(name, claim, value))
        case t.Independent((a, b)):
            return _uncorrelated(t.Use(a), t.Use(b), value)
        case t.Trait(name, "iid"):
            a, b = (t.Use(name, (t.term(n),))[1] for n in (1, 2))
            return _uncorrelated(a, b, value) and meets(equal(t.Expectation(a**3 + a), t.Expectation(b**3 + b)), value)
        case t.Trait(name, "positive-definite"):
            matrix = value(each_value(name)[1])
            return np.allclose(matrix, matrix.T) and np.linalg.eigvalsh(matrix).min() > 0
        case t.Trait(name, "simplex"):
            return value(t.Use(name)).min() > 0 and np.isclose(value(t.Use(name)).sum(), 1)
        case t.Distributed(name, "normal", (_, spread)):
            x = t.Use(name) if name.shape == t.SCALAR else t.Use(name)[1, 1]
            return np.isclose(value(t.Expectation(x**4)).item(), 3 * value(spread)[0, 0] ** 2)
    raise NotImplementedError(claim)


def _uncorrelated(a, b, value):
    mean = t.Expectation
    return all(meets(equal(mean(a**m * b**n), mean(a**m) * mean(b**n)), value) for m in (1, 2) for n in (1, 2))


def standing(line):
    """The lesson's hypotheses and whatever else the step may use, less what is only taken on trust later."""
    later = {other.statement for other in line.lesson if other.number > line.number and other.verdict == "assumed"}
    context = dict.fromkeys((*line.lesson.hypotheses, *line.lesson.standing(line.number - 1)))
    claim = line.statement
    while isinstance(claim, t.ForAll):
        claim = claim.claim
    return t.relevant((item for item in context if item.claim not in later), claim)

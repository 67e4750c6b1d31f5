"""Claims in sympy: their verdicts, what is refused, and random ones against sympy's own arithmetic."""

import itertools
import random
import re

import pytest
import sympy
from sympy import (
    Abs,
    Derivative,
    Integral,
    Limit,
    Piecewise,
    Product,
    Q,
    Rational,
    Sum,
    Trace,
    exp,
    log,
    oo,
    sqrt,
    stats,
)

import derivations
from derivations import LessonError, ProofError, derivation

n, m = sympy.symbols("n m", positive=True, integer=True)
N, i, j, z, w = sympy.symbols("N i j z w")
x, y = sympy.symbols("x y", real=True)
p, q = sympy.Symbol("p", positive=True), sympy.Symbol("q", integer=True)
A, B, X, v = (sympy.MatrixSymbol(*given) for given in (("A", N, N), ("B", N, N), ("X", m, n), ("v", n, 1)))
a, b, f, g = sympy.IndexedBase("a"), sympy.IndexedBase("b", real=True), sympy.Function("f"), sympy.Function("g")
Z = stats.Normal("Z", z, w)


def Eq(left, right):
    return sympy.Eq(left, right, evaluate=False)


VERDICTS = [
    ("proved", Eq((z + w) ** 2, z**2 + 2 * z * w + w**2)),
    ("refuted", Eq((A + B) ** 2, A**2 + 2 * A * B + B**2)),
    ("proved", Eq((A + B) ** 2, A**2 + 2 * A * B + B**2), Eq(A * B, B * A)),
    ("proved", Eq(A.T * A, A * A), Q.symmetric(A)),
    ("proved", Eq(sqrt(A).T, sqrt(A)), Q.positive_definite(A)),
    ("proved", Trace(A.T * A) >= 0),
    # Symbols without assumptions
    ("refuted", Eq(sqrt(z**2), Abs(z))),
    ("refuted", Eq(Abs(z) ** 2, z**2)),
    ("refuted", Eq(z, 0), Eq(z**2 + w**2, 0)),
    ("refuted", Eq(sympy.Adjoint(A), A.T)),
    ("proved", Eq(sympy.Adjoint(A), A.T), Q.real_elements(A)),
    ("conditional", z**2 >= 0),
    ("conditional", Eq(Abs(f(x)) ** 2, f(x) ** 2)),
    ("proved", z**2 > z, z > 1),
    # Branches
    ("refuted", Eq(log(x * y), log(x) + log(y))),
    ("proved", Eq(log(x * y), log(x) + log(y)), x > 0, y > 0),
    ("refuted", Eq((x**3) ** Rational(1, 3), x)),
    ("refuted", Eq(log(exp(z)), z)),
    ("refuted", Eq(sympy.arg(x), 0)),
    ("conditional", sqrt(x) * sqrt(y) >= 0),
    ("proved", log(p) <= p - 1),
    # Sums and indices
    ("proved", Eq(Sum(i**2, (i, 1, n)), n * (n + 1) * (2 * n + 1) / 6)),
    ("proved", Eq(Sum(i, (i, 5, 2)), -7)),
    ("refuted", Eq(Sum(1, (i, 1, q)), sympy.Max(q, 0))),
    ("refuted", Eq(Product(2, (i, 3, 1)), 1)),
    ("proved", Eq(Sum(A[i, i], (i, 0, N - 1)), Trace(A))),
    ("refuted", Eq(Sum(A[i, i], (i, 1, N - 1)), Trace(A))),
    ("proved", Eq(A[-1, -1], A[N - 1, N - 1])),
    ("proved", Eq(Sum(a[i + 1] - a[i], (i, 1, n)), a[n + 1] - a[1])),
    ("proved", Eq(Sum(a[i, j], (j, 1, i), (i, 1, n)), Sum(a[i, j], (i, j, n), (j, 1, n)))),
    ("refuted", Eq(a[q], a[Abs(q)])),
    ("proved", Sum(b[i], (i, 1, n)) ** 2 <= n * Sum(b[i] ** 2, (i, 1, n))),
    ("proved", Sum(a[i], (i, 1, n)) > 0, a[i] > 0),
    ("open", Sum(b[m], (m, 0, n)) > 0, b[m] > 0),
    # Calculus
    ("proved", Eq(Derivative(f(g(z)), z), f(g(z)).diff(z))),
    ("refuted", Eq(Derivative(f(z) * g(z), z), f(z).diff(z) * g(z).diff(z))),
    ("proved", Eq(Derivative(Trace(v.T * X.T * X * v), v), 2 * X.T * X * v)),
    ("proved", Eq(Derivative(X * v, v), (X * v).diff(v))),
    ("proved", Eq(Integral(exp(-p * x**2), (x, -oo, oo)), sqrt(sympy.pi / p))),
    ("proved", Eq(Integral(x, (x, 2, 0)), -2)),
    ("proved", Eq(Limit(Abs(x) / x, x, 0), 1)),
    ("refuted", Eq(Limit(Abs(x) / x, x, 0, "-"), 1)),
    ("proved", Eq(Piecewise((x, x > 0), (-x, True)), Abs(x))),
    # Chance
    ("proved", Eq(stats.Expectation(Z**2), z**2 + w**2)),
    ("refuted", Eq(stats.Variance(Z), w)),
    ("proved", Eq(stats.Variance(stats.Gamma("G", p, 3)), 9 * p)),
    ("proved", Eq(stats.Probability(stats.Exponential("T", p) > 1), exp(-p))),
    # Numbers
    ("proved", Eq(0.1 * x * (y + 1), x * (y + 1) / 10)),
    ("refuted", Eq(0.333 * x, x / 3)),
    ("refuted", Eq(x * (1 + sympy.Float("1e-11")), x)),
]


@pytest.mark.parametrize("case", VERDICTS, ids=str)
def test_verdict(case):
    assert derivations.check(*case[1:]).verdicts == [case[0]]


@pytest.mark.parametrize(
    ("claim", "words"),
    [
        (sympy.Eq(x + x, 2 * x), "already True"),
        (x + y == y, "already False"),
        (x, "give a relation"),
        ([], "give a relation"),
        (Eq(Sum(A[i, i], (i, 1, N)), Trace(A)), "runs from 0 to N − 1"),
        (Eq(x / 3.0, x / 3), "0.3333333333333333 looks rounded"),
        (Eq(sympy.Symbol("c", commutative=False) * x, x), "c does not commute"),
        (Eq(sympy.Symbol("x") * y, x * y), "two different symbols are called x"),
        (Eq(sympy.Dummy("d"), sympy.Dummy("d")), "two different symbols are called d"),
        (Eq(sympy.Symbol("r", prime=True), 2), "prime=True on r"),
        (Eq(Integral(x, x), x**2 / 2), "needs both limits"),
        (Eq(sympy.besselj(1, x), x), "besselj"),
        (Eq(sqrt(A).T, sqrt(A)), "Q.positive_definite"),
        (Eq(A * B, X), "cannot compare"),
        (Eq(stats.Expectation(stats.Die("d")), 3), "DieDistribution"),
        (Eq(Sum(i, (i, 0, sympy.pi)), 6), "must be an integer"),
        (sympy.Le(sympy.I * x, 1, evaluate=False), "must be real"),
        (Eq(f(x), f(x, y)), "f takes 1 argument"),
        (object(), "is not read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_has_no_faithful_meaning_is_refused(claim, words):
    with pytest.raises(LessonError, match=re.escape(words)):
        derivations.check(claim)


def test_latex_and_sympy_do_not_mix():
    with pytest.raises(LessonError, match="not some of each"):
        derivations.check(Eq(x, y), "let x > 0")


def test_a_chain_is_a_lesson_in_the_users_own_symbols():
    lesson = derivations.check(
        [Sum(a[i], (i, 1, n)) ** 2, Sum(a[i] * a[j], (i, 1, n), (j, 1, n)), Sum(a[i] ** 2, (i, 1, n))]
    )
    assert lesson.verdicts == ["proved", "refuted"]
    assert lesson.step(2).result.counterexample == {"n": 2, "a": [1, 1]}
    assert lesson.step(1).sides[0].subs(n, 2).doit() == (a[1] + a[2]) ** 2
    assert derivations.check(Eq(sqrt(x**2), x), x > 0).drop("x").broken[0][1].verdict == "refuted"


def test_an_attempt_may_be_made_of_the_symbols_of_sides():
    line = derivations.check(r"(a + b)^2 = a^2 + 2ab + b^2", r"let a, b \in \mathbb{R}").step(1)
    left, right = line.sides
    assert line.attempt(right.factor() + 0).correct and line.extend(left.expand()).correct
    assert not line.attempt(right + 1).correct


def test_an_attempt_keeps_sympys_meaning():
    assert not derivations.check(Eq(log(x * y), log(y * x))).step(1).attempt(log(x) + log(y)).correct
    with pytest.raises(LessonError, match="so far been read as real"):
        derivations.check(Eq(z * (z + 1), z**2 + z)).step(1).attempt(Abs(z) ** 2 + z)


def verdicts(write):
    return derivations.load(derivation()(write)).verdicts


def test_a_derivation_may_be_written_in_sympy():
    def write(d):
        symmetric, large = d.assume("symmetric", Eq(A, A.T)), d.assume("large", z > 1)
        d.calc(A * A.T).eq(A**2, "it is its own transpose", by=symmetric)
        d.show(Eq(A * A.T, A**2), "without the hypothesis")
        d.show(log(z) > 0, "above 1", by=large)
        d.define("g", p**2, p)
        d.calc(g(p + 1)).eq(p**2 + 2 * p + 1, "expand").gt(1, "p is positive")
        d.show(d.term(p) * d.real("r") ** 2 >= 0, "terms mix with what d.term gives")

    assert verdicts(write) == ["proved", "refuted", "proved", "definition", "proved", "proved", "proved"]


def test_for_all_covers_only_what_the_symbols_assumptions_allow():
    def write(d):
        h = sympy.Function("h", real=True)
        positive = d.assume("positive", h(p) > 0, for_all=[p])
        d.show(h(2) > 0, "inside", by=positive)
        d.show(h(-2) > 0, "outside", by=positive)

    inside, outside = verdicts(write)
    assert inside == "proved" and outside in ("refuted", "open")


@pytest.mark.parametrize(
    ("write", "words"),
    [
        (lambda d: d.show(z**2 >= 0, "a square"), "real=True"),
        (lambda d: d.calc(z**2).ge(0, "a square"), "real=True"),
        (lambda d: d.show(sqrt(x) * sqrt(y) >= 0, "roots"), "cite a fact"),
        (lambda d: (d.term(x), d.term(sympy.Symbol("x", positive=True))), "two different symbols"),
        (lambda d: (d.term(A), d.term(sympy.Adjoint(A))), "so far been read as real"),
    ],
)
def test_a_derivation_never_takes_a_symbol_to_be_real_unasked(write, words):
    with pytest.raises(ProofError, match=words):
        verdicts(write)


# Random claims

GRID = {
    x: (Rational(-3, 2), Rational(1, 2)),
    y: (-2, 3),
    p: (Rational(1, 3), 2),
    q: (-3, 0, 2),
    z: (2, -1 + 4 * sympy.I),
}
REWRITES = (
    *(
        sympy.expand,
        sympy.together,
        lambda e: e.doit(),
        lambda e: e.subs(x, Abs(x)),
        lambda e: e.subs(z, z.conjugate()),
    ),
    *(
        lambda e, rule=rule: rule(e, force=True)
        for rule in (sympy.expand, sympy.powsimp, sympy.powdenest, sympy.logcombine)
    ),
)


def scalar(draw, depth):
    if depth == 0:
        return draw.choice([*GRID, x, y, sympy.S(2)])
    u, w = scalar(draw, depth - 1), scalar(draw, draw.randrange(depth))
    forms = (
        *(lambda: u + w, lambda: u * w, lambda: u / (1 + y**2) - w, lambda: (u + w) ** 2, lambda: Abs(u)),
        *(lambda: log(u * w), lambda: sqrt(u * w), lambda: (u**2) ** Rational(3, 2), lambda: log(exp(u))),
        *(lambda: Sum(u.subs(q, 1) * i, (i, 1, q)), lambda: Piecewise((u, x > y), (w, True)), lambda: u**x * w**x),
    )
    return draw.choice(forms)()


def differs(claim, values):
    left, right = (side.subs(values).doit().evalf(30) for side in claim.args)
    return bool(left.is_finite and right.is_finite and abs(left - right) > 1e-12 * (1 + abs(left)))


def exact(value):
    return sympy.nsimplify(complex(value.replace("i", "j")) if isinstance(value, str) else value, rational=True)


def test_random_scalar_claims_agree_with_sympys_arithmetic():
    draw, seen = random.Random(0), []
    while len(seen) < 120:
        left = scalar(draw, 2)
        if left.has(sympy.zoo, sympy.nan) or (right := draw.choice(REWRITES)(left)) == left:
            continue
        claim, symbols = Eq(left, right), sorted(left.free_symbols | right.free_symbols, key=str)
        if right.has(sympy.atan2):
            continue
        result = derivations.check(claim).step(1).result
        seen.append(result.verdict)
        if result.verdict == "refuted":
            assert differs(claim, {s: exact(result.counterexample.get(s.name, 1)) for s in symbols}), claim
        elif result.verdict in ("proved", "tested"):
            points = itertools.product(*(GRID[symbol] for symbol in symbols))
            assert not any(differs(claim, dict(zip(symbols, point, strict=True))) for point in points), claim
    assert seen.count("refuted") > 20 and seen.count("proved") + seen.count("tested") > 20 and seen.count("open") < 12


def matrix(draw, depth):
    if depth == 0:
        return draw.choice([A, B])
    U, V = matrix(draw, depth - 1), matrix(draw, draw.randrange(depth))
    forms = (U * V, U + 2 * V, sympy.Transpose(U * V), Trace(U) * V, U[0, N - 1] * V, sympy.HadamardProduct(U, V))
    return draw.choice(forms)


def test_random_matrix_claims_agree_with_sympys_arithmetic():
    draw, seen = random.Random(0), []
    numbers = {N: sympy.S(3), **{M: sympy.ImmutableMatrix(3, 3, lambda *_: draw.randint(-9, 9)) for M in (A, B)}}
    for _ in range(40):
        left = matrix(draw, 2)
        right = draw.choice([left.doit().expand(), left.T.doit(), left.xreplace({A: B, B: A}), left.xreplace({A: A.T})])
        difference = left.xreplace(numbers).doit().as_explicit() - right.xreplace(numbers).doit().as_explicit()
        seen += derivations.check(Eq(left, right)).verdicts
        assert seen[-1] == ("proved" if difference.doit().is_zero_matrix else "refuted"), (left, right)
    assert 8 < seen.count("proved") < 32

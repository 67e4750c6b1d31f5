"""Random well-typed terms and claims over one small cast of names, whose binders keep reusing a few variables."""

from fractions import Fraction

from derivations import terms as t
from derivations.terms.build import Function, apply, define, exp, index, shape, size, total, variable

ONE, HALF = t.ONE, t.term(Fraction(1, 2))
m, n = size("m"), size("n")
i, j, k = index("i", 1, n), index("j", 1, n), index("k", 1, m)
whole = t.Use(t.Name("l", field="integer"))
a, b, c, p, q = map(variable, "abcpq")
z = t.Use(t.Name("z", field="complex"))
x, y, u, w, s = variable("x", n), variable("y", n), variable("u", m), variable("w", n), variable("s", n)
A, B, S, P, Q, D, R = (variable(letter, n, n) for letter in "ABSPQDR")
C, M, v = variable("C", m, n), variable("M", 2, 2), variable("v", 2)
X, Y, Z, G, H, U, V, N = (variable(letter, random=True) for letter in "XYZGHUVN")
r, g = variable("r", n, random=True), variable("g", 2, random=True)
copies = Function(t.Name("T", ranges=((ONE, n),), random=True))
noise = Function(t.Name("\\xi", ranges=((ONE, n),), random=True))
sequence = Function(t.Name("h", ranges=((t.ZERO, n + 1),)))
columns = Function(t.Name("e", shape(m), ranges=((ONE, n),)))
f = Function(t.Name("f", inputs=(t.SCALAR,)))
F = Function(t.Name("F", inputs=(shape(n),)))
region = t.Name("K", shape(n), inputs=(shape(n),))
path = Function(t.Name("W", shape(n, n), inputs=(t.SCALAR,)))

# Definitions whose bodies use the very names that binders and derivatives move.
d = t.Use(define("d", a * b + x[i]))
image = t.Use(define("o", A * x + y * a))
spread = t.Use(define("\\tau", p * p + 1))
bump = Function(define("\\sigma", a * a * b + apply("abs", a), (a.name,)))
partial = Function(define("\\rho", t.Reduce("sum", j.name, ONE, i, x[j] * y[i]), (i.name,), ((ONE, n),)))

# Every other law, and small networks: conjugate pairs, a mixture, a collider, a moving support and a lawless parent.
rate, share, label, side, count, echo, mixed, effect, below, near, left_, right_ = (
    variable(name, random=True) for name in (r"\lambda", r"\theta", *"KERLOJ", "U'", "X'", "Y_1", "Y_2")
)
tosses = Function(t.Name("\\zeta", ranges=((ONE, n),), random=True))
means = Function(t.Name("\\eta", ranges=((ONE, n),), random=True))
states = Function(t.Name("\\kappa", field="integer", within=(ONE, m), ranges=((ONE, n),)))
shares, counts, scatter = (variable(name, *sizes, random=True) for name, *sizes in (("\\pi", n), ("c", n), ("W", 2, 2)))
CHANCE = q / (q + 1)
PARAMETERS = {
    "normal": (a, q),
    "uniform": (b, b + p),
    "exponential": (p,),
    "gamma": (p + HALF, p + 1),
    "inverse-gamma": (p + 2, p),
    "chi-squared": (n,),
    "beta": (p + HALF, n),
    "student-t": (n + 1,),
    "laplace": (a, p),
    "log-normal": (a, 1 / (p + 2)),
    "cauchy": (a, p),
    "bernoulli": (1 - CHANCE,),
    "rademacher": (),
    "binomial": (n - 1, 1 - CHANCE),
    "poisson": (q,),
    "geometric": (1 - CHANCE / 2,),
    "failures": (1 - CHANCE / 2,),
    "categorical": (s,),
}
LONE = {variable(f"X_{{{law}}}", random=True): (law, *parameters) for law, parameters in PARAMETERS.items()}
LAWS = LONE | {
    shares: ("dirichlet", w),
    counts: ("multinomial", m, s),
    scatter: ("wishart", M * M.T + t.Identity(t.term(2)), p + 2),
    rate: ("gamma", p + 1, t.term(2)),
    count: ("poisson", rate / 4),
    share: ("beta", p + 1, t.term(2)),
    tosses[i]: ("bernoulli", share),
    label: ("categorical", s),
    means[i]: ("normal", x[i], ONE),
    mixed: ("normal", x[label], p),
    side: ("rademacher",),
    effect: ("binomial", t.term(2), (2 + side * H) / 4),
    echo: ("normal", b * G, p + 1),
    below: ("uniform", t.ZERO, H + 1),
    near: ("bernoulli", 1 / (1 + X * X)),
}
NETWORKS = [
    *([lone, Y] for lone in LONE),
    *([joint, H] for joint in (shares, counts, scatter)),
    *[[rate, count], [share, tosses], [label, mixed], [label, means], [G, echo], [H, below], [X, near, Y]] * 2,
    *[[H, side, effect], [left_, right_, Y], [X, Y, Z], [copies, X], [noise, H]] * 3,
]

TRAITS = {w: "positive", s: "simplex", S: "symmetric", P: "positive-definite", Q: "orthogonal", D: "diagonal"}
CONTEXT = tuple(
    t.Hypothesis(str(number), claim)
    for number, claim in enumerate(
        [
            p > 0,
            q >= 0,
            *(t.Trait(use.name, adjective) for use, adjective in TRAITS.items()),
            t.Trait(R.name, "positive-semidefinite"),
            t.Trait(copies.name, "iid"),
            t.Independent((X.name, Z.name, copies.name)),
            t.Distributed(G.name, "normal", (a, spread)),
            t.Distributed(H.name, "bernoulli", (p / (p + 1),)),
            t.Distributed(U.name, "uniform", (b, b + p)),
            t.Distributed(V.name, "exponential", (p + 1,)),
            t.Distributed(N.name, "poisson", (q / (q + 1),)),
            t.Distributed(g.name, "normal", (v, M * M.T + t.Identity(t.term(2)))),
            t.Distributed(noise.name, "bernoulli", (s[i],), (i.name,)),
            t.IndependentGiven((left_.name, right_.name), (Y.name,)),
            *(
                t.Distributed(use.name, law, tuple(parameters), tuple(each.name for each in use.indices))
                for use, (law, *parameters) in LAWS.items()
            ),
        ]
    )
)
ARRAYS = (x, x, y, y, u, w, s, A, A, B, B, S, P, Q, D, R, C, M, v, image)
SIZES = (n, n, n, n, m, t.term(2))
UNARY = [name for name, each in t.FUNCTIONS.items() if each.arity == 1] + ["abs", "sqrt", "log", "exp"] * 4
EXPONENTS = [*map(t.term, (2, 2, 2, 3, -1, -1, -2, 0, 0.5, 0.5, 1.5, -0.5, Fraction(1, 3))), n, n - 1, whole, i, a, q]
SIGNS = ("=", "!=", "<", "<=", ">", ">=")


class Generator:
    """Each term draws on a few of the names, so that they meet and cancel."""

    def __init__(self, random):
        self.random, self.pick, self.chance = random, random.choice, 0
        self.scalars = random.sample([a, a, b, c, p, q, d, spread, n, whole, i, z], 3)
        self.arrays = random.sample(ARRAYS, 6)
        self.randoms = random.sample([X, X, Y, Z, G, G, H, U, V, N, copies, copies, noise, r, g], 2)
        self.randoms = self.pick((self.randoms, self.pick(NETWORKS)))
        self.made = []

    def among(self, *makers):
        return self.pick(makers)()

    def index(self, length):
        own = (i, j, i, j) if length == n else (k, k) if length == m else (t.term(2),)
        base = self.pick((*own, *own, ONE, length))
        return self.pick((base,) * 9 + (base + 1, base - 1, length + 1 - base))

    def entry(self, array):
        return t.Entry(array, *(ONE if each == ONE else self.index(each) for each in array.shape))

    def outcome(self, source):
        if isinstance(source, Function):
            return source[label if label in self.randoms and self.random.random() < 0.5 else self.index(n)]
        return source if source.is_scalar else self.entry(source)

    def atom(self):
        if (self.chance and self.random.random() < 0.6) or self.random.random() < 0.01:
            return self.outcome(self.pick(self.randoms))
        array = self.pick(self.arrays)
        return self.among(
            *[lambda: self.pick(self.scalars)] * 6,
            *[lambda: self.entry(array)] * 3,
            *[lambda: t.term(self.pick((0, 1, 1, 2, 2, 3, -1, -2, 0.5)))] * 2,
            lambda: self.pick((t.PI, t.E, t.IMAGINARY, sequence[self.index(n)], partial[self.index(n)], j)),
        )

    def leaf(self, rows, columns_):
        if rows == columns_ == ONE:
            return self.atom()
        for pool in (self.arrays, ARRAYS):
            fits = [each for array in pool for each in (array, array, array.T) if each.shape == (rows, columns_)]
            if fits and self.random.random() < 0.9:
                return self.pick(fits)
        if (rows, columns_) == (m, ONE):
            return columns[self.index(n)]
        return t.Identity(rows) if rows == columns_ else t.Filled(self.atom(), rows, columns_)

    def term(self, depth, rows=ONE, columns=ONE):
        again = [each for each in self.made if each.shape == (rows, columns)]
        if again and self.random.random() < 0.12:
            return self.pick(again)
        if depth <= 0 or self.random.random() < 0.12:
            return self.leaf(rows, columns)
        made = self.pick(self._makers(depth - 1, rows, columns))()
        self.made.append(made)
        return made

    def scoped(self, variable, make):
        """A term in which the variable is common."""
        self.scalars += [variable] * 3
        made = make()
        del self.scalars[-3:]
        return made

    def averaged(self, make):
        self.chance += 1
        made = make()
        self.chance -= 1
        return made

    def condition(self, depth):
        def comparison():
            if self.random.random() < 0.5:
                return t.Relation(self.index(n), self.pick(SIGNS), self.index(n))
            return t.Relation(self.term(depth), self.pick(SIGNS), self.pick((t.ZERO, self.atom())))

        return self.among(*[comparison] * 5, lambda: self.pick((t.And, t.Or))((comparison(), comparison())))

    def reduction(self, operation, make):
        variable = self.pick((i, i, j, j, k))
        top, other = variable.name.within[1], self.pick((i, j))
        lower = self.pick((ONE,) * 8 + (t.ZERO, t.term(2), t.term(3), other, other + 1, top, m))
        upper = self.pick((top,) * 8 + (top - 1, top + 1, other, other - 1, t.term(2), top - other, 2 * top))
        where = self.condition(0) if self.random.random() < 0.15 else None
        return t.Reduce(operation, variable.name, lower, upper, self.scoped(variable, make), where)

    def integral(self, make):
        variable = self.pick((a, b, c))
        body = self.scoped(variable, make)
        if self.random.random() < 0.3:
            lower, weight = self.pick(
                ((t.ZERO, -variable * self.pick((ONE, p + 1))), (-t.INFINITY, -(variable**2) / self.pick((2, p + 1))))
            )
            return t.Integral(variable.name, lower, t.INFINITY, exp(weight) * body)
        ends = [self.pick((t.ZERO, ONE, -ONE, p, q, self.atom())) for _ in "ab"]
        return t.Integral(variable.name, *ends, body)

    def series(self, make):
        weight = self.pick((HALF**whole, (-1 / (p + 2)) ** whole, exp(-whole), b**whole / apply("factorial", whole)))
        lower = self.pick((t.ZERO, ONE, t.term(2), n))
        return t.Reduce("sum", whole.name, lower, t.INFINITY, weight * self.scoped(whole, make))

    def limit(self, make):
        point, body = self.pick((t.ZERO, t.ZERO, ONE, b, t.INFINITY, -t.INFINITY)), self.scoped(c, make)
        if point in (t.INFINITY, -t.INFINITY):
            return t.Limit(c.name, point, body / self.pick((ONE, c, self.scoped(c, lambda: self.term(1)))))
        body = self.pick((body, (body - t.At(c.name, point, body)) / (c - point)))
        return t.Limit(c.name, point, body, self.pick(("", "+", "-")))

    def enumeration(self, make):
        first = self.index(n)
        body = self.scoped(states[first], lambda: self.scoped(states[self.index(n)], make))
        return t.Enumerate(states.name, first, self.pick((first, first, first, n)), body)

    def observed(self, source):
        """A random name, some of a family or a function of them, as it is or at a value."""
        whole = self.outcome(source) if isinstance(source, Function) else source
        if isinstance(source, Function) and self.random.random() < 0.5:
            return t.Observed(source[j], source[j], ((j.name, ONE, self.pick((n, n, i, i - 1))),))
        if self.random.random() < 0.2:
            one, other = self.outcome(source), self.outcome(self.pick(self.randoms))
            whole = self.pick((one + other, one * other, a * one, t.Indicator(one > 0)))
        value = self.pick((t.ZERO, ONE, ONE, HALF, t.term(2), n + 1, i, a, p))
        return t.Observed(whole, value if whole.is_scalar and self.random.random() < 0.4 else whole)

    def observations(self):
        return tuple(map(self.observed, self.random.sample(self.randoms, self.pick((1, 1, 2)))))

    def draw(self, make):
        law, variable = self.pick([*PARAMETERS]), self.pick((a, b, c))
        parameters = PARAMETERS[law]
        if law in ("normal", "laplace") and self.random.random() < 0.5:
            parameters = self.averaged(self.atom), parameters[1]
        return t.Draw(variable.name, law, parameters, self.scoped(variable, make))

    def probability(self, depth):
        """A mean, a conditional mean or a density, of a body that is simple enough to have a closed form."""

        def factor():
            one = self.outcome(self.pick(self.randoms))
            return self.among(
                *[lambda: one] * 5,
                lambda: one ** self.pick((2, 2, 3, -1, 0.5)),
                lambda: self.pick((exp(-one), apply("log", one), abs(one))),
                lambda: t.Indicator(t.Relation(one, self.pick(SIGNS), self.pick((t.ZERO, ONE, n)))),
                lambda: self.averaged(lambda: self.term(depth)),
                lambda: self.probability(depth - 1) if depth > 0 else one,
            )

        def body():
            return self.among(factor, lambda: factor() * factor(), lambda: factor() * (factor() + self.atom()))

        def density():
            first, *given = self.observations()
            return t.Density(*self.pick((((first,), tuple(given)), ((first, *given), ()))))

        return self.among(
            *[lambda: t.Expectation(body())] * 2,
            *[lambda: t.Conditional(body(), self.observations())] * 4,
            *[density] * 2,
            lambda: t.Covariance(factor(), factor()),
            lambda: self.draw(lambda: self.term(min(depth, 1))),
        )

    def derivative(self, depth, rows, columns):
        fits = [each for each in (*self.arrays, A, x, u, C, M, v) if each.shape == (rows, columns)]
        if fits and self.random.random() < 0.7:
            self.arrays += [by := self.pick(fits)] * 3
            return t.Derivative(self.term(depth), by)
        if (rows, columns) == (m, n):
            return t.Derivative(self.term(depth, m), x)
        entry = A[self.index(n), self.index(n)]
        by = self.pick((a, a, b, p, q, d, spread, x[self.index(n)], entry, sequence[self.index(n)], f(a)))
        return t.Derivative(self.scoped(by, lambda: self.term(depth, rows, columns)), by)

    def _makers(self, depth, rows, columns):
        pick, inner = self.pick, self.pick(SIZES)

        def same():
            return self.term(depth, rows, columns)

        def scalar():
            return self.term(depth)

        def of(*sizes):
            return self.term(depth, *sizes)

        def small():
            return self.term(min(depth, 1), rows, columns)

        def substituted():
            variable = pick((a, b, p, x, A, i))
            return t.At(variable.name, self.index(n) if variable is i else of(*variable.shape), same())

        makers = [
            *[lambda: same() + same(), lambda: same() - same(), lambda: scalar() * same()] * 3,
            *[lambda: of(rows, inner) * of(inner, columns), lambda: self.reduction("sum", same)] * 4,
            *[lambda: same() / scalar(), lambda: self.derivative(depth, rows, columns)] * 2,
            *[lambda: apply(pick(UNARY), same()), lambda: t.Expectation(self.averaged(same))] * 2,
            lambda: pick((t.Hadamard, t.Div))(same(), same()),
            lambda: apply(pick(("max", "min", "max", "min", "binomial")), same(), same()),
            lambda: pick((f, bump, f.prime()))(same()),
            lambda: of(columns, rows).T,
            lambda: t.Cases(((self.condition(depth), same()),), pick((same(), same(), None))),
            substituted,
            lambda: self.among(
                *[lambda: self.integral(small)] * 2,
                lambda: self.series(small),
                lambda: self.limit(same),
                lambda: t.Written("w", same()),
                lambda: self.enumeration(same),
                lambda: self.draw(small),
                lambda: t.Conditional(self.averaged(same), self.observations()),
                lambda: t.Expectation(self.averaged(same), (pick((X, Z, copies)).name,)),
            ),
        ]
        if rows == columns or ONE in (rows, columns):
            makers += [lambda: same() ** pick(EXPONENTS)] * 4
        if rows == columns == ONE:
            return [
                *makers,
                *[lambda: t.Entry(of(inner, n), self.index(inner), self.index(n))] * 2,
                lambda: t.Trace(of(inner, inner)),
                *[lambda: t.Det(of(inner, inner))] * 2,
                lambda: t.Norm(of(inner, pick((ONE, ONE, n))), pick(("2", "2", "2", "1", "max", "spectral"))),
                *[lambda: self.spectral(of, inner, pick((inner, n)))] * 3,
                lambda: t.Indicator(self.condition(depth)) * scalar(),
                lambda: self.reduction(pick(("product", "product", "max", "min")), same),
                lambda: t.Covariance(self.averaged(scalar), self.averaged(scalar)),
                lambda: self.probability(depth - 1),
                lambda: F(of(n)),
                lambda: self.optimum(depth),
                lambda: self.assembled(depth - 1),
            ]
        if rows == columns:
            makers += [lambda: t.MatrixExp(same()), lambda: t.Diag(of(rows)), *[lambda: same() ** -1] * 2]
        if columns == ONE:
            makers.append(lambda: t.Diag(of(rows, rows)))
        if (rows, columns) == (n, ONE):
            makers.append(lambda: t.Projection(region, same()))
        if rows == columns == n:
            makers += [lambda: path(scalar()), lambda: t.Covariance(of(n, n) * r, r)]
        return [*makers, lambda: t.Tabulate(i.name, j.name, rows, columns, scalar())]

    def assembled(self, depth):
        """A scalar made of Kronecker products, stacked columns or blocks."""
        e, h = self.pick(SIZES), self.pick(SIZES)

        def of(*sizes):
            return self.term(depth, *sizes)

        def column():
            return self.among(lambda: t.Vec(of(h, e)), lambda: t.Kronecker(of(e), of(h)), lambda: t.Vec(of(e, h)))

        def kronecker():
            return t.Kronecker(of(e, e), of(h, h))

        def blocks():
            return t.Blocks(((of(e, e), of(e, h)), (of(h, e), of(h, h))))

        def stack():
            return t.Blocks(((of(e),), (of(h),)))

        return self.among(
            lambda: column().T * column(),
            lambda: column().T * self.pick((kronecker(), kronecker() ** -1)) * column(),
            lambda: self.pick((t.Trace, t.Det))(self.among(kronecker, blocks)),
            lambda: stack().T * blocks() * stack(),
            lambda: t.Det(t.Blocks(((of(), of()), (of(), of())))),
        )

    def spectral(self, of, rows, columns):
        """An eigenvalue, a singular value or a rank, of the kinds of matrix that the normal form takes apart."""
        pick, whole, scale = self.pick, of(rows, columns), self.pick((a, p, -p, ONE, -ONE))
        square = self.among(
            lambda: pick((S, P, R, D, P - S, P + S * S, x * x.T, t.Diag(x), t.MatrixExp(S), Q.T * S * Q, A.T * P * A)),
            lambda: pick((S, P, P + A * A.T)) ** pick((2, -1, 3, HALF)),
            lambda: pick((whole.T * whole, whole * whole.T, M + M.T)),
        )
        square = pick((square, scale * square, scale * square + b * t.Identity(square.shape[0])))
        matrix = pick((whole, square, scale * whole.T, Q * A, P * A, A**-1, C * P * C.T, x * u.T, t.Diag(x) * Q))
        return self.among(
            lambda: t.Eigenvalue(square, pick((ONE, square.shape[0], self.index(square.shape[0])))),
            lambda: t.SingularValue(matrix, pick((ONE, t.lesser_size(matrix), self.index(matrix.shape[1])))),
            lambda: pick((t.Rank(matrix), t.Norm(matrix, "nuclear"))),
        )

    def optimum(self, depth):
        """An optimum or an optimiser over a number or an index. Most have a value, by a range or by a penalty."""
        pick, variable, operation = self.pick, self.pick((a, a, b, c, c, i)), self.pick(("min", "max"))
        body = self.scoped(variable, lambda: self.term(min(depth, 2)))
        body = pick((a, variable)) if body.complex_valued else body
        ends = [t.Relation(variable, pick((">=", ">")), pick((t.ZERO, -ONE, -p, b))), variable <= pick((ONE, p, q + 2))]
        other = t.Relation(self.scoped(variable, lambda: self.term(1)), pick(SIGNS[1:]), self.atom())
        constraints = pick(([], ends[:1], ends, ends, [*ends, other], [variable**2 <= p])) if variable is not i else []
        if len(constraints) < 2 and variable is not i:
            body += variable ** pick((2, 4)) * (1 if operation == "min" else -1)
        problem = t.Optimum(operation, (variable.name,), body, tuple(constraints))
        return pick((problem, problem, t.Optimiser(problem)))

    def any_term(self):
        if self.random.random() < 0.2:
            made = self.probability(1)
            return self.pick(
                (*[made] * 5, t.Derivative(made, self.pick((a, p))), total(i, made), t.At(a.name, b, made))
            )
        rows, columns = self.pick([(ONE, ONE)] * 6 + [(n, ONE), (n, n), (n, n), (m, n), (t.term(2), t.term(2))])
        return self.term(self.pick((2, 2, 3, 3, 4)), rows, columns)

    # Claims

    def inference(self):
        """Random premises, and what a careless reader might conclude from them."""
        pick, sign = self.pick, self.pick(SIGNS)
        self.chance = self.random.random() < 0.15
        rows = pick((ONE,) * 5 + (n,))
        left, right = self.term(pick((0, 1, 1, 2)), rows), self.term(pick((0, 0, 1)), rows)
        right = pick((right, right, t.Filled(t.ZERO, rows, ONE) if rows != ONE else t.ZERO))
        premises = [t.Relation(left, sign, right)]
        if self.random.random() < 0.3:
            premises[0] = t.ForAll((pick((i, j, a if sign == "=" else i)).name,), premises[0])
        for _ in range(pick((1, 1, 2))):
            other, exponent, function = self.term(pick((0, 0, 1))), pick(EXPONENTS), pick(UNARY)
            given = self.observations()
            change = pick(
                (
                    *[lambda side, other=other: other * side, lambda side, other=other: side / other] * 2,
                    *[lambda side, exponent=exponent: side**exponent] * 2,
                    *[lambda side, function=function: apply(function, side)] * 2,
                    lambda side, other=other: apply("max", side, other),
                    lambda side: f(side),
                    lambda side: total(i, side),
                    lambda side: t.Reduce("sum", i.name, t.term(2), n, side),
                    lambda side: t.Derivative(side, a),
                    lambda side: t.Expectation(X * side),
                    lambda side: t.Expectation(side),
                    lambda side, given=given: t.Conditional(side, given),
                    lambda side: t.Integral(a.name, t.ZERO, b, side),
                    lambda side: side.T * side,
                    lambda side: t.Norm(side),
                    lambda side: A * side if side.shape == (n, ONE) else side * side,
                )
            )
            left, right = change(left), change(right)
            if self.random.random() < 0.4:
                premises.append(t.Relation(other, pick(SIGNS), pick((t.ZERO, t.ZERO, ONE, self.atom()))))
        goal = t.Relation(left, pick((sign, sign, sign, pick(SIGNS))), right)
        if not isinstance(premises[0], t.ForAll) and self.random.random() < 0.35:
            goal, premises[0] = premises[0], goal
        return goal, premises

    def inequality(self):
        term = self.among(*[lambda: self.term(self.pick((1, 2, 2, 3)))] * 4, lambda: self.probability(1))
        other = self.pick((t.ZERO, t.ZERO, ONE, self.pick([each for each in (*self.made, a) if each.is_scalar])))
        return t.Relation(term, self.pick((">", ">=", ">=", "!=", "<=")), other), []

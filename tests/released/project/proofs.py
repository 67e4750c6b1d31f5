import numpy as np

from derivations.catalogue.bias_variance import bias_variance
from derivations.proofs import derivation
from derivations.proofs.lemmas import ode_uniqueness, row_space_split, zero_norm
from derivations.terms import INFINITY, ZERO, Derivative, Expectation, Norm
from derivations.terms.build import equal, exp, total
from numeric.regression import ridge


@derivation(source="notes")
def ridge_minimiser(d):
    M, P = d.sizes("M P")
    X, y, lam = d.matrix("X", M, P), d.vector("y", M), d.positive(r"\lambda")
    w, u = d.vector("w", P), d.vector("u", P)
    J = d.define("J", Norm(X @ u - y) ** 2 + lam * Norm(u) ** 2, u)
    normal = d.assume("normal-equations", equal(X.T @ X @ w + lam * w, X.T @ y))
    least = d.calc(J(w + u)).eq(J(w) + Norm(X @ u) ** 2 + lam * Norm(u) ** 2, "expand", by=normal).ge(J(w), "squares")
    d.conclude(least, "w is a minimiser")

    @d.witness("The solver agrees", examples=3)
    def _(trial):
        inputs = trial.rng.standard_normal((trial.integer("M", 1, 4), trial.choice("P", [1, 3])))
        targets, penalty = trial.rng.standard_normal(len(inputs)), trial.real("lambda", 0.1, 2)
        weights = ridge(inputs, targets, penalty)
        trial.let({X: inputs, y: targets, lam: penalty, w: weights, u: trial.rng.standard_normal(len(weights))})
        trial.holds(normal, least.fact)
        trial.agree(X @ w, inputs @ weights, tolerance=1e-8)
        trial.require(trial.value(J(w)) >= 0, "the objective is negative")

    return X, w


@derivation()
def lemmas(d):
    X, w = d.cite(ridge_minimiser)
    (_, v), (_, unseen) = d.obtain(row_space_split(X, w), "split")
    d.show(equal(X @ (2 * v), 0), "double it", by=unseen)
    d.apply(zero_norm(w), "it has no length", by=d.assume("short", equal(Norm(w), 0)))
    t, x, f = d.real("t"), d.real("x"), d.function("f")
    decays = d.assume("start", equal(Derivative(f(t), t), -f(t)), for_all=[t])
    d.apply(ode_uniqueness(t, x, -x, f(t), f(0) * exp(-t)), "one solution", by=decays.at())
    rest = d.show(equal(Derivative(ZERO, t), -ZERO), "zero solves it")
    d.apply(ode_uniqueness(t, x, -x, f(t), ZERO), "it rests", by=[decays.at(), rest, d.assume("start", equal(f(0), 0))])


@derivation()
def logic(d):
    d.cite(bias_variance)
    k, x = d.index("k", 0, INFINITY), d.real("x")
    a = d.family("a", over=[k])
    grows, start = d.assume("grows", equal(a[k + 1], a[k] + 2), for_all=[k]), d.assume("start", equal(a[0], 0))
    given = d.assume("so-far", equal(a[k], 2 * k))
    onward = d.show(equal(a[k + 1], 2 * (k + 1)), "add 2", by=[grows.at(), given])
    d.induct(given.claim, k, "count", base=start, given=given, step=onward).at(3)
    above, below = d.assume("above", x >= 1), d.assume("below", x < 1)
    first, second = (d.show(x**2 + 1 >= x, "compare", by=case) for case in (above, below))
    d.generalise(d.cases("either way", (above, first), (below, second)), x)
    d.conclude(d.discharge(first, above), "an implication")
    r, meaning = d.name("r", x + 1)
    d.show(equal(r, 3), "from the trusted value", by=[meaning, d.trust(equal(x, 2), "measured")])
    with d.erratum("the cross term is missing"):
        d.show(equal((x + 1) ** 2, x**2 + 1), "as printed")


@derivation()
def chance(d):
    (n,) = d.sizes("n")
    i, t, A = d.index("i", 1, n), d.real("t"), d.matrix("A", n, n, "symmetric")
    z, e, copies, h = (
        d.random("z", 1, "normal", 0, 1),
        d.random("e"),
        d.copies("c", over=[i]),
        d.functions("h", over=[i]),
    )
    d.show(equal(Expectation(z**4), 3), "the fourth moment", by="gaussian-moments")
    d.show(equal(Expectation(total(i, copies[i])), n * Expectation(copies[1])), "linearity")
    g, meaning = d.name_functions("g", 2 * h[i](t), t, over=[i])
    d.show(equal(g[i](t) * A, 2 * h[i](t) * A.T), "symmetry", by=meaning.at())

    @d.experiment
    def _(experiment):
        experiment.sample({e: [1, 3]})
        mean = float(experiment.value(Expectation(e)))
        experiment.claim("The mean is 2", np.isclose(mean, 2), f"{mean:g}", 2, {"mean": mean})
        experiment.erratum("The mean is 3", np.isclose(mean, 3), f"{mean:g}", right="It is 2")

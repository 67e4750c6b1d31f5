"""The representer theorem, for any loss, any feature map and any λ > 0."""

import numpy as np

from derivations.catalogue.audits import audit, linear_models
from derivations.catalogue.library import kernel_ridge, logistic_fit, minimum_norm, ridge
from derivations.catalogue.trajectories import FLOW_TOLERANCE
from derivations.proofs import Example, Proof, Trial, derivation
from derivations.proofs.lemmas import row_space_split, zero_norm
from derivations.terms import Derivative, Norm, Tabulate
from derivations.terms.build import equal, total


@derivation(source="generalisation chapter, section 4")
def representer_theorem(d: Proof) -> None:
    """A minimiser lies in the span of the training features, so f = Σ αᵢ K(xᵢ, ·)."""
    d.part(
        "The problem",
        "A model f(x) = wᵀϕ(x) is linear in its features. It is fitted with any loss, and a penalty on the size of w.",
    )
    M, D, n = d.sizes("M D n")
    i, a = d.index("i", 1, M), d.index("a", 1, D)
    x, other, xs = d.vector("x", n), d.vector("x'", n), d.family("x", n, over=[i])
    y, w, u, lam = d.vector("y", M), d.vector("w", D), d.vector("u", D), d.positive(r"\lambda")
    phi, loss = d.function(r"\phi", x, shape=D), d.function(r"\mathcal{L}", lam, lam)
    d.describe({(M, D, n): "the numbers of samples, features and inputs", i: "a sample", phi: "the features"})
    d.describe({xs: "the training inputs", y: "their targets", loss: "the loss of one prediction"})
    d.describe({u: "any weights", lam: "the strength of the penalty"})
    Phi = d.define(r"\Phi", Tabulate(i.name, a.name, M, D, phi(xs[i])[a]), because="one row for each sample")
    R = d.define("R", total(i, loss((Phi @ u)[i], y[i])), u, because="the training loss")
    J = d.define("J", R(u) + lam * Norm(u) ** 2, u, because="the objective")
    d.printed_at("generalisation-chapter.md:206")

    d.part(
        "What the samples do not see only costs",
        """Split the best weights into a mixture of the training features, and a part v that is orthogonal to them
        all. That part changes no prediction on the samples and adds to the penalty, so it must be zero.""",
    )
    best = d.assume("minimiser", J(w) <= J(u), for_all=[u])
    (alpha, v), (split, unseen) = d.obtain(row_space_split(Phi, w), "w is a mixture Φᵀα plus an orthogonal part v")
    d.describe({w: "the best weights", alpha: "how much of each sample w holds", v: "the orthogonal part"})
    span = Phi.T @ alpha
    outputs = d.show(equal(Phi @ w, Phi @ span), "the orthogonal part changes no prediction", by=[split, unseen])
    same_loss = d.show(equal(R(w), R(span)), "so it leaves the loss unchanged", by=outputs)
    longer = d.show(
        equal(Norm(w) ** 2, Norm(span) ** 2 + Norm(v) ** 2),
        "but it adds to the norm, by Pythagoras",
        by=[split, unseen],
    )
    cost = (
        d.calc(J(span))
        .ge(J(w), "w is a minimiser", by=best.at(span))
        .eq(J(span) + lam * Norm(v) ** 2, "the same loss and a larger norm", by=[same_loss, longer])
    )
    small = d.show(Norm(v) ** 2 <= 0, "cancel J(Φᵀα) and divide by λ > 0", by=cost)
    nothing = d.apply(zero_norm(v), "so the orthogonal part is zero", by=small)

    d.part("So the kernel is all that is needed")
    combination = d.show(equal(w, total(i, alpha[i] * phi(xs[i]))), "w lies in the span", by=[split, nothing])
    d.printed_at("generalisation-chapter.md:212")
    d.describe({(x, other): "any two inputs"})
    K = d.define("K", phi(x).T @ phi(other), x, other, because="the kernel")
    d.printed_at("generalisation-chapter.md:194")
    prediction = total(i, alpha[i] * K(xs[i], x))
    expansion = d.show(equal(w.T @ phi(x), prediction), "substitute it into f(x) = wᵀφ(x)", by=combination)
    d.printed_at("generalisation-chapter.md:224")

    @d.example
    def _(t: Example) -> None:
        points = np.ravel(t.choose(xs, [-1, 1], by=0))
        features, labels = np.vander(points, 3, increasing=True), t.choose(y, np.resize([7, 11], len(points)))
        penalty = t.choose(lam, 0 if t.drops(lam > 0) else 2, by=0)
        seen = np.linalg.pinv(features) @ features
        fit = features.T @ kernel_ridge(features @ features.T, labels, penalty)
        weights = t.choose(w, fit + t.drops(best, lam > 0) * 2 * (np.eye(3) - seen)[0], by=0)
        t.let({n: 1, alpha: minimum_norm(features.T, weights), v: weights - seen @ weights, u: [1, 2, -1]})
        t.let({phi: lambda point: np.ravel(point) ** np.arange(3), loss: lambda f, target: (f - target) ** 2})
        t.let({x: t.vary(2), other: t.vary(3)})
        t.describe("ridge regression on ϕ(x) = [1, x, x²], with ℒ(f, y) = (f − y)²", phi, loss, w, v)

    def problem(t: Trial) -> tuple[np.ndarray, np.ndarray, float]:
        samples, inputs = t.integer("M", 1, 5), t.integer("n", 1, 3)
        mixing = t.rng.standard_normal((t.integer("D", 1, 8), inputs))
        points, labels = t.rng.standard_normal((samples, inputs)), t.rng.choice([-1.0, 1.0], samples)
        penalty = t.real("lambda", 0.05, 2)
        t.let({M: samples, D: len(mixing), n: inputs, xs: points, y: labels, lam: penalty})
        t.let({phi: lambda point: np.tanh(mixing @ np.atleast_1d(point)), x: t.rng.standard_normal(inputs)})
        return np.tanh(points @ mixing.T), labels, penalty

    @d.witness("The primal ridge solution is the kernel expansion with the dual coefficients")
    def _(t: Trial) -> None:
        features, labels, penalty = problem(t)
        weights = ridge(features, labels, penalty)
        t.let({w: weights, alpha: kernel_ridge(features @ features.T, labels, penalty)})
        t.let({loss: lambda f, target: (f - target) ** 2, u: weights + 0.1 * t.rng.standard_normal(len(weights))})
        t.holds(best, combination, expansion)
        t.holds(equal(Derivative(J(w), w), 0), tolerance=FLOW_TOLERANCE)

    @d.witness("A logistic fit from a random start ends in the span")
    def _(t: Trial) -> None:
        features, labels, penalty = problem(t)
        weights = logistic_fit(features, labels, penalty, t.rng.standard_normal(features.shape[1:]))
        # With these coefficients, lying in the span is the same as being stationary.
        t.let({w: weights, alpha: labels / (1 + np.exp(labels * (features @ weights))) / (2 * penalty)})
        t.holds(combination, expansion)

    audit(d, linear_models.least_squares, linear_models.logistic)

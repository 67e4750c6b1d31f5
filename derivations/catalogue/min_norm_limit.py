"""The implicit bias of gradient flow and gradient descent in linear regression."""

import numpy as np

from derivations.catalogue.audits import audit, linear_models, networks, training
from derivations.catalogue.experiments.figures import measured, plot, theory
from derivations.catalogue.library import from_weights, gradient_descent, gradient_flow, last, minimum_norm, ridge
from derivations.catalogue.trajectories import FLOW_TOLERANCE, flow
from derivations.proofs import Experiment, Fact, Proof, Trial, derivation
from derivations.proofs.lemmas import (
    discrete_gronwall,
    fundamental_theorem,
    gronwall,
    operator_norm,
    row_space_split,
    spectral_gap,
    squeeze,
)
from derivations.terms import INFINITY, ZERO, Derivative, Integral, Norm, Reduce, Term
from derivations.terms.build import equal, exp


def square(vector: Term) -> Term:
    return Norm(vector) ** 2


@derivation(source="generalisation chapter, section 3")
def min_norm_limit(d: Proof) -> None:
    """From zero, gradient flow and gradient descent with 0 < η < 2/λmax converge to the minimum-norm solution."""
    M, P = d.sizes("M P")
    X, y, u, some = d.matrix("X", M, P), d.vector("y", M), d.vector("u", P), d.vector(r"\theta^\circ", P)
    loss = d.define(r"\mathcal{L}", square(X @ u - y) / 2, u, because="half the sum of squared errors")
    slope = loss.prime(latex=r"\nabla\mathcal{L}")
    solvable = d.assume("solvable", equal(X @ some, y))

    # The solution in the row space is the shortest.
    (alpha, _v), split = d.obtain(row_space_split(X, some), "split one solution along the row space")
    best, spanned = d.name(r"\hat\theta", X.T @ alpha, "its part in the row space")
    fits = d.show(equal(X @ best, y), "the other part changes no prediction", by=[solvable, spanned, *split])
    rival = d.assume("rival", equal(X @ u, y))
    chain = (
        d.calc(square(u))
        .eq(square(best) + square(u - best) + 2 * alpha.T @ (X @ u - X @ best), "expand around θ̂", by=spanned)
        .eq(square(best) + square(u - best), "any other solution u makes the same predictions", by=[rival, fits])
        .ge(square(best), "a square is not negative")
    )
    shortest = d.conclude(chain, "no solution is shorter than θ̂")
    (c,), (gap_positive, gap) = d.obtain(spectral_gap(X), "X is bounded below on its row space")

    def seen(error: Term, coefficients: Term, inside: Fact) -> Fact:
        """X cannot hide an error that lies in its row space."""
        rows = X.T @ (coefficients - alpha)
        return (
            d.calc(square(X @ error))
            .eq(square(X @ rows), "the error lies in the row space", by=[inside, spanned])
            .ge(c * square(rows), "the spectral gap", by=gap.at(coefficients - alpha))
            .eq(c * square(error), "back to the error", by=[inside, spanned])
        ).fact

    # Gradient flow.
    t, s, theta = d.real("t"), d.real("s"), d.function(r"\theta", shape=P)
    flows = d.assume("flow", equal(Derivative(theta(t), t), -slope(theta(t))), for_all=[t])
    start = d.assume("zero-start", equal(theta(0), 0))
    pull = X.T @ (y - X @ theta(t))
    velocity = d.show(equal(Derivative(theta(t), t), pull), "the gradient of the loss", by=flows.at())
    path = d.apply(fundamental_theorem(theta(t), pull, t, s), "integrate the flow", by=velocity)
    a = d.define("a", Integral(s.name, ZERO, t, y - X @ theta(s)), t, because="the residual so far")
    inside = d.show(equal(theta(t), X.T @ a(t)), "the flow stays in the row space", by=[path.at(), start])
    error = theta(t) - best
    visible = seen(error, a(t), inside)
    shrinks = (
        d.calc(Derivative(square(error), t))
        .eq(2 * error.T @ pull, "the chain rule", by=velocity)
        .eq(-2 * square(X @ error), "y is Xθ̂", by=fits)
        .le(-(2 * c) * square(error), "X sees the whole error", by=visible)
    )
    decay = d.apply(gronwall(square(error), 2 * c, t), "so the error decays exponentially", by=shrinks)
    bound = square(theta(0) - best) * exp(-(2 * c) * t)
    d.apply(squeeze(theta(t), best, bound, t), "the flow converges to θ̂", by=[decay, gap_positive, "taylor"])
    d.printed_at("generalisation-chapter.md:146")

    # Gradient descent.
    k, j, eta = d.index("k", 0, INFINITY), d.index("j", 0, INFINITY), d.positive(r"\eta")
    iterate = d.family(r"\theta^{(\bullet)}", P, over=[k])
    top = d.define(r"\lambda_{\max}", Norm(X, "spectral") ** 2, because="the largest eigenvalue of XᵀX")
    descends = d.assume("descent", equal(iterate[k + 1], iterate[k] - eta * slope(iterate[k])), for_all=[k])
    origin, small = d.assume("zero-iterate", equal(iterate[0], 0)), d.assume("small-step", eta * top < 2)
    b = d.define("b", eta * Reduce("sum", j.name, ZERO, k - 1, y - X @ iterate[j]), over=[k], because="the residuals")
    so_far = d.assume("induction", equal(iterate[k], X.T @ b[k]))
    next_one = d.show(equal(iterate[k + 1], X.T @ b[k + 1]), "each step adds rows of X", by=[descends.at(), so_far])
    within = d.induct(so_far.claim, k, "descent stays in the row space", base=origin, given=so_far, step=next_one)
    e = iterate[k] - best
    visible = seen(e, b[k], within.at())
    r, rate = d.name("r", eta * (2 - eta * top))
    r_positive = d.show(r > 0, "the step is small", by=[rate, small])
    stretch = d.apply(operator_norm(X, X @ e), "Xᵀ stretches by at most its largest singular value")
    contracts = (
        d.calc(square(iterate[k + 1] - best))
        .eq(square(e + eta * X.T @ (y - X @ iterate[k])), "one step of descent", by=descends.at())
        .eq(square(e) - 2 * eta * square(X @ e) + eta**2 * square(X.T @ (X @ e)), "y is Xθ̂; expand", by=fits)
        .le(square(e) - eta * (2 - eta * top) * square(X @ e), "bound the last term", by=stretch)
        .eq(square(e) - r * square(X @ e), "the definition of r", by=rate)
        .le((1 - r * c) * square(e), "X sees the whole error", by=[visible, r_positive])
    )
    geometric = d.apply(discrete_gronwall(square(e), r * c, k), "so the error decays geometrically", by=contracts)
    bound = square(iterate[0] - best) * exp(-(r * c) * k)
    d.apply(
        squeeze(iterate[k], best, bound, k),
        "descent converges to θ̂",
        by=[geometric, r_positive, gap_positive, "taylor"],
    )
    d.printed_at("generalisation-chapter.md:146")

    # The worked case, and the factor ½.
    p, q = d.real(r"\theta_1"), d.real(r"\theta_2")
    d.show(equal(p**2 + (2 - p) ** 2, 2 * (p - 1) ** 2 + 2), "on θ₁ + θ₂ = 2 the norm is least at (1, 1)")
    d.printed_at("generalisation-chapter.md:143")
    stepped = d.define(r"\theta_1^+", p - Derivative((p + q - 2) ** 2 / 2, p) / 2, p, q, because="one step of size ½")
    d.show(equal(stepped(0, 0), 1), "from (0, 0) each weight lands on 1")
    d.printed_at("generalisation-chapter.md:143")
    x = d.positive("x")
    short = d.assume("small-step", eta * x**2 < 2)
    with d.erratum("the bound 2/λmax needs the factor ½ in the loss"):
        d.show((p - eta * Derivative((x * p) ** 2, p)) ** 2 <= p**2, "one weight, and a plain squared error", by=short)
        d.printed_at("generalisation-chapter.md:143")
    d.show((p - eta * Derivative((x * p) ** 2 / 2, p)) ** 2 <= p**2, "with the ½, the error never grows", by=short)

    def problem(w: Trial) -> tuple[np.ndarray, np.ndarray]:
        """A solvable problem of any rank, whose non-zero singular values lie between 0.7 and 1.5."""
        samples, weights = w.integer("M", 1, 5), w.integer("P", 1, 7)
        rank = w.integer("rank", 1, min(samples, weights))
        left, right = (np.linalg.qr(w.rng.standard_normal((rows, rank))).Q for rows in (samples, weights))
        values, teacher = w.rng.uniform(0.7, 1.5, rank), w.rng.standard_normal(weights)
        inputs = left * values @ right.T
        w.let({X: inputs, y: inputs @ teacher, u: teacher, c: values.min() ** 2})
        w.let({alpha: left @ (teacher @ right / values)})
        w.let({best: w.value(X.T @ alpha)})
        return inputs, (inputs @ teacher)[:, None]

    @d.witness("Gradient flow stays in the row space, decays at the spectral gap and ends at θ̂", examples=6)
    def _(w: Trial) -> None:
        inputs, targets = problem(w)
        network = from_weights([np.zeros((1, inputs.shape[1]))])
        at = flow(network, inputs, targets, 1)
        w.let({theta: lambda time: at(time).theta, t: w.real("t", 0.1, 0.9)})
        w.holds(flows, start, inside, decay, tolerance=FLOW_TOLERANCE)
        w.agree(best, last(gradient_flow(network, inputs, targets, [40], step=0.5)).theta, FLOW_TOLERANCE)

    @d.witness("Gradient descent, the pseudo-inverse and ridge with λ → 0 all reach θ̂", examples=6)
    def _(w: Trial) -> None:
        inputs, targets = problem(w)
        pace = w.real("eta lambda_max", 0.8, 1.8) / float(w.value(top))
        iterates = [n.theta for n in gradient_descent(from_weights([0 * inputs[:1]]), inputs, targets, pace, 120)]
        w.let({eta: pace, iterate: iterates.__getitem__, k: w.integer("k", 0, 8)})
        w.let({r: w.value(eta * (2 - eta * top))})
        w.holds(descends, origin, small, within, geometric, fits, shortest)
        for outcome in iterates[-1], minimum_norm(inputs, targets[:, 0]), ridge(inputs, targets[:, 0], 1e-8):
            w.agree(best, outcome, FLOW_TOLERANCE)

    @d.experiment
    def _(w: Experiment) -> None:
        inputs, targets, origin_network = np.ones((1, 2)), np.full((1, 1), 2.0), from_weights([np.zeros((1, 2))])
        w.let({X: inputs, alpha: np.ones(1)})
        end = w.value(X.T @ alpha)
        jump = last(gradient_descent(origin_network, inputs, targets, 0.5, 1)).theta
        walk = np.array([n.theta for n in gradient_descent(origin_network, inputs, targets, 0.1, 30)])
        lines = [
            theory("the solutions", [0, 2], [2, 0]),
            theory("the row space", [0, end[0]], [0, end[1]]),
            measured("the row space", walk[:, 0], walk[:, 1]),
        ]
        caption = "Descent with η = 0.1 keeps to the row space, and meets θ₁ + θ₂ = 2 at its shortest point."
        w.claim(
            "On θ₁ + θ₂ = 2, one step of size ½ reaches θ̂",
            np.allclose(jump, end),
            "it lands on ({:g}, {:g})".format(*jump),
            figures={"The path to the minimum-norm solution": plot("θ₁", "θ₂", lines, caption)},
        )

    audit(d, networks.outputs, networks.gradients, training.descent, training.flow, linear_models.least_squares)

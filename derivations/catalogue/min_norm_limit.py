"""The implicit bias of gradient flow and gradient descent in linear regression."""

import numpy as np

from derivations.catalogue.audits import audit, linear_models, networks, training
from derivations.catalogue.experiments.figures import measured, plot, theory
from derivations.catalogue.library import (
    Network,
    from_weights,
    gradient_descent,
    gradient_flow,
    last,
    minimum_norm,
    ridge,
)
from derivations.catalogue.trajectories import FLOW_TOLERANCE, flow, trajectory
from derivations.proofs import Example, Experiment, Fact, Proof, Trial, derivation
from derivations.proofs.lemmas import (
    discrete_gronwall,
    fundamental_theorem,
    gronwall,
    operator_norm,
    row_space_split,
    spectral_gap,
    squeeze,
)
from derivations.terms import INFINITY, ONE, ZERO, Derivative, Integral, Limit, Norm, Reduce, Term
from derivations.terms.build import Function, equal, exp


def square(vector: Term) -> Term:
    return Norm(vector) ** 2


@derivation(source="generalisation chapter, section 3")
def min_norm_limit(d: Proof) -> None:
    """From zero, gradient flow and gradient descent with 0 < η < 2/λmax converge to the minimum-norm solution."""
    d.part(
        "A simple case: one equation, two weights",
        "Every point of the line θ₁ + θ₂ = 2 fits the one sample. Descent from zero picks the nearest.",
    )
    p, q = d.real(r"\theta_1"), d.real(r"\theta_2")
    d.describe({(p, q): "the two weights"})
    d.show(equal(p**2 + (2 - p) ** 2, 2 * (p - 1) ** 2 + 2), "on θ₁ + θ₂ = 2 the norm is least at (1, 1)")
    d.printed_at("generalisation-chapter.md:143")
    downhill = p - ONE / 2 * Derivative((p + q - 2) ** 2 / 2, p)
    stepped = d.define(r"\theta_1^+", downhill, p, q, because="one step of size ½ down the loss (θ₁ + θ₂ − 2)²/2")
    d.show(equal(stepped(0, 0), 1), "from (0, 0) each weight lands on 1")
    d.printed_at("generalisation-chapter.md:143")

    d.part(
        "The shortest solution lies in the row space",
        """The row space holds the mixtures Xᵀα of the inputs. Any solution θ° is such a mixture plus a part v that
        no input sees: θ° = Xᵀα + v, with Xv = 0. That part adds length and changes no prediction.""",
    )
    M, P = d.sizes("M P")
    X, y, u, some = d.matrix("X", M, P), d.vector("y", M), d.vector("u", P), d.vector(r"\theta^\circ", P)
    d.describe({(M, P): "the numbers of samples and of weights", X: "the inputs, one in each row", y: "the targets"})
    d.describe({some: "one solution"})
    solvable = d.assume("solvable", equal(X @ some, y))
    with d.details("split a solution along the row space"):
        (alpha, v), split = d.obtain(row_space_split(X, some), "every vector splits in this way")
        d.describe({alpha: "how much of each input θ° holds", v: "the part of θ° that no input sees"})
    best, spanned = d.name(r"\hat\theta", X.T @ alpha, "the part of a solution that lies in the row space")
    fits = d.show(equal(X @ best, y), "it is a solution too, since Xv = 0", by=[solvable, spanned, *split])
    d.describe({u: "any other solution"})
    rival = d.assume("other-solution", equal(X @ u, y))
    with d.details("expand ‖u‖² around θ̂"):
        chain = (
            d.calc(square(u))
            .eq(square(best) + square(u - best) + 2 * alpha.T @ (X @ u - X @ best), "expand, with θ̂ = Xᵀα", by=spanned)
            .eq(square(best) + square(u - best), "u and θ̂ make the same predictions", by=[rival, fits])
        )
    pythagoras = d.conclude(chain, "Pythagoras: u − θ̂ is orthogonal to the row space")
    shortest = d.show(square(u) >= square(best), "so no solution is shorter than θ̂", by=pythagoras)

    d.part(
        "Gradient flow converges to it",
        """The gradient is a mixture of the inputs, so from zero the weights never leave the row space. There X hides
        no error, so the flow shrinks the distance to θ̂ at a steady rate.""",
    )
    point, t, s, theta = d.vector("w", P), d.real("t"), d.real("s"), d.function(r"\theta", shape=P)
    d.describe({point: "any weights", t: "the time", theta: "the weights, as they move"})
    loss = d.define(r"\mathcal{L}", square(X @ point - y) / 2, point, because="half the sum of squared errors")
    slope = loss.prime(latex=r"\nabla\mathcal{L}")
    flows = d.assume("flow", equal(Derivative(theta(t), t), -slope(theta(t))), for_all=[t])
    start = d.assume("zero-start", equal(theta(0), 0))
    pull = X.T @ (y - X @ theta(t))
    velocity = d.show(equal(Derivative(theta(t), t), pull), "work out the gradient of the loss", by=flows.at())
    with d.details("integrate the flow"):
        path = d.apply(fundamental_theorem(theta(t), pull, t, s), "integrate both sides from 0 to t", by=velocity)
        a = d.define("a", Integral(s.name, ZERO, t, y - X @ theta(s)), t, because="the residuals so far")
    inside = d.show(equal(theta(t), X.T @ a(t)), "integrate: the flow stays in the row space", by=[path.at(), start])

    def seen(error: Term, coefficients: Term, inside: Fact) -> Fact:
        """X cannot hide an error that lies in its row space."""
        rows = X.T @ (coefficients - alpha)
        return (
            d.calc(square(X @ error))
            .eq(square(X @ rows), "the error lies in the row space", by=[inside, spanned])
            .ge(c * square(rows), "there X shrinks no vector by more than √c", by=gap.at(coefficients - alpha))
            .eq(c * square(error), "back to the error", by=[inside, spanned])
        ).fact

    errors_at = d.define("e", theta(t) - best, t, because="the error in the weights")
    error = errors_at(t)
    with d.details("differentiate ‖e‖²"):
        shrinks = (
            d.calc(Derivative(square(error), t))
            .eq(2 * error.T @ pull, "the chain rule", by=velocity)
            .eq(-2 * square(X @ error), "y is Xθ̂", by=fits)
        )
    d.conclude(shrinks, "the error shrinks as fast as X sees it")
    with d.details("bound ‖Xe‖² from below"):
        (c,), (gap_positive, gap) = d.obtain(spectral_gap(X), "c is the least non-zero eigenvalue of XᵀX")
        d.describe({c: "the least non-zero eigenvalue of XᵀX, so c > 0"})
        visible = seen(error, a(t), inside)
        shrinks = shrinks.le(-(2 * c) * square(error), "put in that bound", by=visible)
    steady = d.conclude(shrinks, "and in the row space, ‖Xe‖² ≥ c ‖e‖²")
    decay = d.apply(gronwall(square(error), 2 * c, t), "so the error decays exponentially", by=steady)
    with d.details("the bound tends to 0"):
        bound = square(errors_at(0)) * exp(-(2 * c) * t)
        vanishes = d.show(equal(Limit(t.name, INFINITY, bound), 0), "c is positive", by=[gap_positive, "taylor"])
    d.apply(squeeze(theta(t), best, bound, t), "the flow converges to θ̂", by=[decay, vanishes])
    d.printed_at("generalisation-chapter.md:146")

    d.part(
        "So does gradient descent",
        "The argument is the same, step by step. A step must now be short enough not to overshoot.",
    )
    k, j, eta = d.index("k", 0, INFINITY), d.index("j", 0, INFINITY), d.positive(r"\eta")
    iterate = d.family(r"\theta^{(\bullet)}", P, over=[k])
    d.describe({k: "the number of steps", eta: "the step size", iterate: "the weights after k steps"})
    descends = d.assume("descent", equal(iterate[k + 1], iterate[k] - eta * slope(iterate[k])), for_all=[k])
    origin = d.assume("zero-iterate", equal(iterate[0], 0))
    with d.details("an induction on k"):
        residuals = eta * Reduce("sum", j.name, ZERO, k - 1, y - X @ iterate[j])
        b = d.define("b", residuals, over=[k], because="the residuals so far")
        so_far = d.assume("induction", equal(iterate[k], X.T @ b[k]))
        onward = d.show(equal(iterate[k + 1], X.T @ b[k + 1]), "each step adds rows of X", by=[descends.at(), so_far])
        zero = d.show(equal(iterate[0], X.T @ b[0]), "at the start, the sum is empty", by=origin)
    within = d.induct(so_far.claim, k, "descent stays in the row space", base=zero, given=so_far, step=onward)
    with d.details("bound the error after one step"):
        errors = d.define(r"\epsilon", iterate[k] - best, over=[k], because="the error after k steps")
        top = d.define(r"\lambda_{\max}", Norm(X, "spectral") ** 2, because="the largest eigenvalue of XᵀX")
        small, e = d.assume("small-step", eta * top < 2), errors[k]
        r, rate = d.name("r", eta * (2 - eta * top), "what a step gains, which is positive if η λmax < 2")
        r_positive = d.show(r > 0, "the step is small", by=[rate, small])
        visible = seen(e, b[k], within.at())
        stretch = d.apply(operator_norm(X, X @ e), "Xᵀ stretches by at most its largest singular value")
        chain = (
            d.calc(square(errors[k + 1]))
            .eq(square(e + eta * X.T @ (y - X @ iterate[k])), "one step of descent", by=descends.at())
            .eq(square(e) - 2 * eta * square(X @ e) + eta**2 * square(X.T @ (X @ e)), "y is Xθ̂; expand", by=fits)
            .le(square(e) - eta * (2 - eta * top) * square(X @ e), "bound the last term", by=stretch)
            .eq(square(e) - r * square(X @ e), "the definition of r", by=rate)
            .le((1 - r * c) * square(e), "X sees the whole error", by=[visible, r_positive])
        )
    contracts = d.conclude(chain, "each step shrinks the error by a fixed factor")
    with d.details("the error decays geometrically"):
        geometric = d.apply(discrete_gronwall(square(e), r * c, k), "repeat that k times", by=contracts)
        bound = square(errors[0]) * exp(-(r * c) * k)
        vanishes = d.show(equal(Limit(k.name, INFINITY, bound), 0), "rc > 0", by=[r_positive, gap_positive, "taylor"])
    d.apply(squeeze(iterate[k], best, bound, k), "descent converges to θ̂", by=[geometric, vanishes])
    d.printed_at("generalisation-chapter.md:146")

    d.part("An erratum: the bound on η needs the ½", "Take one weight θ₁, one input x and the target 0.")
    x = d.positive("x")
    d.describe({x: "the one input, so that λmax = x²"})
    short = d.assume("one-weight-step", eta * x**2 < 2)
    d.show((p - eta * Derivative((x * p) ** 2 / 2, p)) ** 2 <= p**2, "with the ½, the error never grows", by=short)
    with d.erratum("the bound 2/λmax needs the factor ½ in the loss"):
        d.show((p - eta * Derivative((x * p) ** 2, p)) ** 2 <= p**2, "as printed, a plain squared error", by=short)
        d.printed_at("generalisation-chapter.md:143")

    @d.example
    def _(w: Example) -> None:
        inputs = np.atleast_2d(w.choose(X, [[1, 1, 1], [1, -1, 1]], by=0))
        targets = w.choose(y, np.resize([5, 7], len(inputs)))
        values = np.linalg.svd(inputs, compute_uv=False) ** 2
        seen_part = np.linalg.pinv(inputs) @ inputs
        fit, unseen = minimum_norm(inputs, targets), 2 * (np.eye(len(seen_part)) - seen_part)[0]
        solution = w.choose(some, fit + unseen + w.drops(solvable) * inputs[0], by=0)
        w.let({alpha: minimum_norm(inputs.T, solution), v: solution - seen_part @ solution})
        w.let({c: values[values > 1e-9].min(), u: fit / 2 if w.drops(rival) else fit + 2 * unseen})
        w.choose(t, 0.25, by=0.15)
        w.choose(p, 3)

        def network(from_zero: Fact) -> Network:
            return from_weights([unseen[None] * w.drops(from_zero)])

        def rates(rule: Fact, *moved: Function) -> np.ndarray:
            w.describe("but its first weight is held still" * w.drops(rule), *moved)
            return np.arange(len(fit)) >= w.drops(rule)

        w.describe("a linear model under gradient flow", theta)
        at = trajectory(network(start), inputs, targets[:, None], 1.0 * rates(flows, theta))
        w.let({theta: lambda time: at(time).theta})
        w.describe("a linear model under gradient descent", iterate)
        share = 3 if w.drops(small) else -0.8 if w.drops(eta > 0) else 0.8
        pace, steps = w.choose(eta, share / values[0], by=0), int(w.choose(k, 2))
        walk = gradient_descent(network(origin), inputs, targets[:, None], pace * rates(descends, iterate), steps + 250)
        w.let({iterate: [each.theta for each in walk].__getitem__})
        w.let({x: float(f"{(2 if w.drops(short) else 1.25) / abs(pace) ** 0.5:.2g}")})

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
        w.holds(descends, origin, small, within, geometric, fits, pythagoras, shortest)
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

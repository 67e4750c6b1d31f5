"""Why a wide network trains like its own linearisation."""

import numpy as np

from derivations.catalogue.experiments.figures import measured, plot, power
from derivations.catalogue.library import (
    Array,
    fields,
    gradient_descent,
    jacobian,
    last,
    ntk_by_layers,
    ntk_network,
    power_law,
)
from derivations.proofs import Experiment, Proof, Trial, derivation
from derivations.terms import BigO, Derivative
from derivations.terms.build import equal, sqrt, total

WIDTHS = (32, 128, 512, 2048)
SAMPLES, INPUTS, TRIALS = 4, 8, 24


@derivation(source="generalisation chapter, section 5")
def lazy_limit(d: Proof) -> None:
    """Near its start a network is linear in its weights; a wide one stays near, and its kernel freezes."""
    P, N = d.sizes("P N")
    theta, v, epsilon = d.vector(r"\theta_0", P), d.vector("v", P), d.real(r"\varepsilon")
    f = d.function("f", theta)
    linear = f(theta) + epsilon * f.prime(latex=r"\nabla f")(theta).T @ v
    d.show(
        BigO(f(theta + epsilon * v), linear, epsilon**2, epsilon.name),
        "Taylor's theorem along the direction v",
        by="taylor",
    )
    d.printed_at("generalisation-chapter.md:240")

    w, h, phi, i, j = d.vector("w", N), d.vector("h", N), d.function(r"\phi"), d.index("i", 1, N), d.index("j", 1, N)
    slope = phi(h[i]) / sqrt(N)
    d.show(
        equal(Derivative(w.T @ phi(h) / sqrt(N), w[i]), slope),
        "the gradient by one weight, and so the speed of that weight, is of order 1/√N",
    )
    d.show(
        equal(total(i, slope**2), total(j, phi(h[j]) ** 2) / N),
        "yet all N together give the kernel a mean of order 1, so the output does move",
    )

    @d.witness("The linear model is the one that a real network's Jacobian gives", examples=6)
    def _(t: Trial) -> None:
        network = ntk_network((2, *[t.integer("N", 1, 3)] * t.integer("L", 1, 2), 1), t.rng)
        x, direction = t.rng.standard_normal((1, 2)), t.rng.standard_normal(network.theta.shape)
        t.let({theta: network.theta, v: direction, epsilon: 0.5, f: lambda point: network.at(point.ravel())(x)})
        t.agree(linear, network(x) + 0.5 * jacobian(network, x) @ direction, tolerance=1e-6)

    @d.witness("The gradient by each output weight of a real network is φ(h)/√N")
    def _(t: Trial) -> None:
        width = t.integer("N", 1, 8)
        network, x = ntk_network((3, width, 1), t.rng), t.rng.standard_normal((1, 3))
        unit = t.integer("i", 1, width)
        t.let({N: width, h: fields(network, x).h[1][0], phi: np.tanh, i: unit})
        t.agree(slope, network.at(jacobian(network, x)[0]).weights[1][0, unit - 1])

    @d.experiment
    def _(e: Experiment) -> None:
        network, x = ntk_network((INPUTS, 16, 16, 1), e.rng), e.rng.standard_normal((32, INPUTS))
        direction, steps = e.rng.standard_normal(network.theta.shape), np.logspace(-5, -3, 5)
        start, rate = network(x)[:, 0], jacobian(network, x) @ direction
        moved = network.at(network.theta + steps[:, None] * direction)(x)[..., 0]
        order = power_law(steps, np.linalg.norm(moved - start - steps[:, None] * rate, axis=1))
        e.claim(
            "The error of the linearisation has slope 2 ± 0.05 in the size of the step",
            abs(order - 2) <= 0.05,
            measured=f"slope {order:.2f}",
            samples=len(steps),
        )

    @d.experiment
    def _(e: Experiment) -> None:
        x, y = e.rng.standard_normal((TRIALS, SAMPLES, INPUTS)), e.rng.choice([-1.0, 1.0], (TRIALS, SAMPLES, 1))
        moves, drifts = np.transpose([_changes(x, y, width, 1, e.rng) for width in WIDTHS])
        _, rich = _changes(x, y, WIDTHS[2], WIDTHS[2] ** 0.5, e.rng)
        move, drift, count = power_law(WIDTHS, moves), power_law(WIDTHS, drifts), TRIALS * len(WIDTHS)
        series = [
            *(measured("each weight", WIDTHS, moves), power("each weight", WIDTHS, moves, -0.5)),
            *(measured("the kernel", WIDTHS, drifts), power("the kernel", WIDTHS, drifts, -1)),
        ]
        figure = plot("width N", "change in training", series, "The lines have slopes −1/2 and −1.", log="xy")
        e.claim(
            "At γ = 1 the movement of a weight has slope −0.5 ± 0.1 in the width",
            abs(move + 0.5) <= 0.1,
            measured=f"slope {move:.2f}",
            samples=count,
            figures={"Lazy training": figure},
        )
        e.claim(
            "The kernel freezes: its drift has slope −1 ± 0.25",
            abs(drift + 1) <= 0.25,
            measured=f"slope {drift:.2f}",
            samples=count,
        )
        e.claim(
            f"At γ = √N it does not: at width {WIDTHS[2]} it drifts over ten times as far",
            rich > 10 * drifts[2],
            measured=f"{rich:.1%} against {drifts[2]:.1%}",
            samples=TRIALS,
        )


def _changes(x: Array, y: Array, width: int, gamma: float, rng: np.random.Generator) -> tuple[float, float]:
    """How far training moves a weight (root mean square) and the kernel (relative), as geometric means over trials."""
    start = ntk_network((INPUTS, width, 1), rng, gamma=gamma, trials=(TRIALS,))
    end = last(gradient_descent(start, x, y, 0.4 * gamma**2, 12))
    before, after = (ntk_by_layers(signals, signals) for signals in (fields(start, x), fields(end, x)))
    move = np.sqrt(np.mean((end.theta - start.theta) ** 2, axis=-1))
    drift = np.linalg.matrix_norm(after - before) / np.linalg.matrix_norm(before)
    return np.exp(np.log(move).mean()), np.exp(np.log(drift).mean())

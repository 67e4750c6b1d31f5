"""How the outputs of any model move under gradient flow on any loss."""

from dataclasses import replace

import numpy as np

from derivations.catalogue.library import (
    LOGISTIC,
    MEAN_SQUARED,
    SOFTPLUS,
    SQUARED,
    TANH,
    from_weights,
    ntk_by_jacobians,
    ntk_network,
)
from derivations.catalogue.trajectories import FLOW_TOLERANCE, flow, trajectory
from derivations.proofs import Example, Proof, Trial, derivation
from derivations.terms import Derivative, Norm
from derivations.terms.build import equal, total


@derivation(source="DMFT post, the NTK")
def output_dynamics(d: Proof) -> None:
    """The outputs move by df/dt = (η/γ²) K(t, t) Δ, where K = γ² ∇f·∇f."""
    d.part("How the outputs move", "The weights follow the gradient, and the outputs follow the weights.")
    P, n = d.sizes("P n")
    mu, alpha = d.index(r"\mu", 1, P), d.index(r"\alpha", 1, P)
    t, s, eta, gamma = d.real("t"), d.real("s"), d.positive(r"\eta"), d.positive(r"\gamma")
    u, v, y = d.vector("u", n), d.vector("v", P), d.vector("y", P)
    theta, f, loss = d.function(r"\theta", shape=n), d.function("f", u, shape=P), d.function(r"\mathcal{L}", v)
    d.describe({(P, n): "the numbers of samples and of weights", (mu, alpha): "samples", (t, s): "times"})
    d.describe({theta: "the weights, as they move", u: "any weights", f: "the outputs on all the samples"})
    d.describe({loss: "any loss of the outputs", eta: "the learning rate", gamma: "the scale of the output"})
    grad = d.define(r"\nabla f", Derivative(f(u)[mu], u), u, over=[mu], because="one output's gradient")
    K = d.define(
        "K", gamma**2 * grad[mu](theta(t)).T @ grad[alpha](theta(s)), t, s, over=[mu, alpha], because="the NTK"
    )
    d.printed_at("dmft-post.md:3")
    Delta = d.define(r"\Delta", -loss.prime(latex=r"\nabla\mathcal{L}")(f(theta(t))), t, because="the error signal")
    downhill = -eta * Derivative(loss(f(theta(t))), theta(t))
    flows = d.assume("flow", equal(Derivative(theta(t), t), downhill), for_all=[t])

    row = grad[mu](theta(t)).T
    law = eta / gamma**2 * total(alpha, K[mu, alpha](t, t) * Delta(t)[alpha])
    chain = (
        d.calc(Derivative(f(theta(t))[mu], t))
        .eq(row @ Derivative(theta(t), t), "the chain rule")
        .eq(row @ downhill, "gradient flow", by=flows.at())
        .eq(eta * row @ total(alpha, grad[alpha](theta(t)) * Delta(t)[alpha]), "the loss sees θ only through f")
        .eq(law, "the definition of K")
    )
    d.printed_at("dmft-post.md:5")
    dynamics = d.conclude(chain, "the outputs move by the NTK")
    d.printed_at("dmft-post.md:5")

    d.part("An erratum: which squared error")
    d.describe({v: "any outputs", y: "the targets"})
    d.show(equal(-Derivative(Norm(v - y) ** 2 / 2, v), y - v), "Δ = y − f for half the sum of squares")
    with d.erratum("the mean squared error gives 2/P times as much"):
        d.show(equal(-Derivative(Norm(v - y) ** 2 / P, v), y - v), "as printed, Δ = y − f for the MSE loss")
        d.printed_at("dmft-post.md:5")

    @d.example
    def _(w: Example) -> None:
        x, targets = np.array([[1.0], [-0.5], [2]]), w.choose(y, [1, -1, 2])[:, None]
        network = from_weights([np.array([[1], [-0.5]]), np.array([[0.5, 1]])], TANH)
        network = replace(network, gamma=w.choose(gamma, 2, by=0.5))
        at = trajectory(network, x, targets, w.choose(eta, 0.5, by=0.25))
        w.let({n: len(network.theta), t: 0.5, s: 0.25, mu: 1, alpha: 2, v: w.vary([2, 1, -1]), u: network.theta})
        w.let({theta: lambda time: at(time).theta, f: lambda point: network.at(point)(x)[:, 0]})
        w.let({loss: lambda out: SQUARED.value(out[:, None], targets)})
        w.describe("two tanh units on three samples, under gradient flow on the squared error", theta, f)

    @d.witness("The outputs of a network under gradient flow move as K Δ, for three losses", examples=6)
    def _(w: Trial) -> None:
        sizes = (w.integer("D", 1, 3), *[w.integer("N", 1, 3)] * w.integer("L", 1, 2), 1)
        scale, rate = w.real("gamma", 0.7, 2), w.real("eta", 0.5, 1.5)
        network = ntk_network(sizes, w.rng, w.choice("phi", [TANH, SOFTPLUS]), scale)
        x = w.rng.standard_normal((w.integer("P", 1, 3), sizes[0]))
        targets = w.rng.choice([-1.0, 1.0], (len(x), 1))
        objective = (SQUARED, MEAN_SQUARED, LOGISTIC)[w.integer("loss", 0, 2)]
        at = flow(network, x, targets, 0.02, rate, objective)
        w.let({P: len(x), n: len(network.theta), gamma: scale, eta: rate, t: 0.01, s: 0.02})
        w.let({mu: w.integer("mu", 1, len(x)), alpha: 1, theta: lambda time: at(time).theta})
        w.let(
            {
                f: lambda point: network.at(point)(x)[:, 0],
                loss: lambda out: objective.value(np.reshape(out, (-1, 1)), targets),
            }
        )
        w.agree(K[mu, alpha](t, s), ntk_by_jacobians(at(0.01), at(0.02), x)[int(w.value(mu)) - 1, 0], FLOW_TOLERANCE)
        w.holds(flows, dynamics, tolerance=FLOW_TOLERANCE)

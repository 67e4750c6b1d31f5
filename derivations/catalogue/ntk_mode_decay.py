"""Squared-error gradient flow in the space of outputs, and its solution when the kernel does not move."""

import numpy as np

from derivations.catalogue.library import Network, from_weights, jacobian, ntk_network
from derivations.catalogue.trajectories import FLOW_TOLERANCE, flow, trajectory
from derivations.proofs import Example, Proof, Trial, derivation
from derivations.proofs.lemmas import ode_uniqueness
from derivations.terms import Derivative, Norm
from derivations.terms.build import equal, exp


@derivation(source="generalisation chapter, section 5")
def ntk_mode_decay(d: Proof) -> None:
    """df/dt = −Θ(f − y) with Θ = JJᵀ; if Θ is fixed, each eigendirection's error is e(0) exp(−λt)."""
    d.part("How the outputs move", "The weights follow the gradient, and the outputs follow the weights.")
    M, P = d.sizes("M P")
    t, y, u, z = d.real("t"), d.vector("y", M), d.vector("u", P), d.real("z")
    theta, model = d.function(r"\theta", shape=P), d.function("f", u, shape=M)
    d.describe({(M, P): "the numbers of samples and of weights", t: "the time", y: "the targets"})
    d.describe({theta: "the weights, as they move", model: "the outputs on all the samples"})
    f = model(theta(t))
    J = d.define("J", Derivative(f, theta(t)), t, because="the Jacobian, with one row for each sample")
    Theta = d.define(r"\Theta", J(t) @ J(t).T, t, because="the NTK, M by M")
    d.printed_at("generalisation-chapter.md:295")
    flows = d.assume("flow", equal(Derivative(theta(t), t), -Derivative(Norm(f - y) ** 2 / 2, theta(t))), for_all=[t])

    dynamics = (
        d.calc(Derivative(f, t))
        .eq(J(t) @ Derivative(theta(t), t), "the chain rule")
        .eq(-Theta(t) @ (f - y), "the gradient of ½‖f − y‖² is Jᵀ(f − y)", by=flows.at())
    ).fact
    d.printed_at("generalisation-chapter.md:270")

    d.part("With a fixed kernel, each mode decays alone", "Along an eigenvector, the kernel acts as one number.")
    fixed, v, lam = d.matrix(r"\Theta_0", M, M), d.vector("v", M), d.real(r"\lambda")
    d.describe({fixed: "the kernel at the start", v: "one of its eigenvectors", lam: "the eigenvalue"})
    frozen = d.assume("frozen", equal(Theta(t), fixed), for_all=[t])
    eigen = d.assume("eigenvector", equal(v.T @ fixed, lam * v.T))
    e = d.define("e", v.T @ (f - y), t, because="the error along one eigenvector")
    relaxes = (
        d.calc(Derivative(e(t), t))
        .eq(-v.T @ Theta(t) @ (f - y), "the outputs' equation", by=dynamics)
        .eq(-v.T @ fixed @ (f - y), "the kernel does not move", by=frozen.at())
        .eq(-lam * e(t), "v is an eigenvector", by=eigen)
    )
    d.printed_at("generalisation-chapter.md:276")
    solution = ode_uniqueness(t, z, -lam * z, e(t), e(0) * exp(-lam * t))
    decay = d.apply(solution, "the exponential solves the same equation from the same start", by=relaxes)
    d.printed_at("generalisation-chapter.md:276")
    (
        d.calc(lam * Norm(v) ** 2)
        .eq(v.T @ fixed @ v, "v is an eigenvector", by=eigen)
        .eq(Norm(J(t).T @ v) ** 2, "Θ is JJᵀ", by=frozen.at())
        .ge(0, "so no mode grows")
    )

    d.part("An erratum: which squared error")
    with d.erratum("the mean loss of section 1 runs 2/M times as fast"):
        mean_flow = -J(t) @ Derivative(Norm(f - y) ** 2 / M, theta(t))
        d.show(equal(mean_flow, -Theta(t) @ (f - y)), "as printed, for 'the squared error'")
        d.printed_at("generalisation-chapter.md:270")

    @d.example
    def _(w: Example) -> None:
        x, targets = np.array([[1.0, 0], [0, 1], [1, 1]]), w.choose(y, [2, -1, 3])
        at = trajectory(from_weights([np.array([[1, -0.5]])]), x, targets[:, None])
        w.let({P: 2, t: w.vary(0.5, by=0.25), fixed: x @ x.T, lam: 3, v: w.vary(1, by=0.5) * np.array([1, 1, 2])})
        w.let({theta: lambda time: at(time).theta, model: lambda point: x @ point})
        w.describe("a linear model of two weights on three samples, under gradient flow", theta, model)

    def train(w: Trial, network: Network, end: float) -> np.ndarray:
        x = w.rng.standard_normal((w.integer("M", 1, 4), network.sizes[0])) / 2
        targets = w.rng.standard_normal(len(x))
        at = flow(network, x, targets[:, None], end)
        w.let({P: len(network.theta), y: targets, t: end / 2, theta: lambda time: at(time).theta})
        w.let({model: lambda point: network.at(np.atleast_1d(point))(x)[:, 0]})
        return jacobian(network, x)

    @d.witness("The outputs of a network under gradient flow move by −Θ(f − y)", examples=6)
    def _(w: Trial) -> None:
        train(w, ntk_network((2, *[w.integer("N", 1, 3)] * w.integer("L", 1, 2), 1), w.rng), 0.02)
        w.holds(flows, dynamics, tolerance=FLOW_TOLERANCE)

    @d.witness("In a linear model, with Θ singular too, every mode decays at its eigenvalue", examples=6)
    def _(w: Trial) -> None:
        rows = train(w, from_weights([w.rng.standard_normal((1, w.integer("P", 1, 4)))]), 0.2)
        values, vectors = np.linalg.eigh(rows @ rows.T)
        for value, vector in zip(values, vectors.T, strict=True):
            w.let({fixed: rows @ rows.T, lam: value, v: vector})
            w.holds(frozen, eigen, decay, tolerance=FLOW_TOLERANCE)

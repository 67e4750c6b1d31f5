"""The average over the initial weights, which leaves only the input kernel."""

import numpy as np

from derivations.catalogue.library import forward, ntk_network
from derivations.proofs import Example, Proof, Trial, derivation
from derivations.terms import IMAGINARY, Expectation, Norm, Trace
from derivations.terms.build import equal, exp, sqrt, total

NETWORKS = 20_000


@derivation(source="DMFT post, the Gaussian integral")
def weight_average(d: Proof) -> None:
    """Averaging over N(0, 1) weights gives exp(−½ Σ χ̂·χ̂ Kˣ) for the first layer and exp(−½ ξ̂·ξ̂) for the readout."""
    d.part(
        "Average over the initial weights",
        "The exponent is linear in Gaussian weights, so its mean is a Gaussian MGF at an imaginary argument.",
    )
    N, D, P = d.sizes("N D P")
    mu, alpha, i = d.index(r"\mu", 1, P), d.index(r"\alpha", 1, P), IMAGINARY
    x, chi, xi = d.family("x", D, over=[mu]), d.family(r"\hat\chi", N, over=[mu]), d.vector(r"\hat\xi", N)
    W, w = d.random("W", (N, D), "normal", 0, 1), d.random("w", N, "normal", 0, 1)
    d.describe({(N, D, P): "the numbers of units, inputs and samples", (mu, alpha): "samples", x: "the inputs"})
    d.describe({(W, w): "the first layer and the readout", (chi, xi): "the conjugates of their fields"})
    Kx = d.define("K^{x}", x[mu].T @ x[alpha] / D, over=[mu, alpha], because="the input kernel")
    A = d.define("A", total(mu, chi[mu] @ x[mu].T) / sqrt(D), because="the coefficient of each weight")

    first = exp(-i * total(mu, chi[mu].T @ W @ x[mu]) / sqrt(D))
    closed = exp(-total(mu, total(alpha, chi[mu].T @ chi[alpha] * Kx[mu, alpha])) / 2)
    chain = (
        d.calc(Expectation(first))
        .eq(Expectation(exp(-i * Trace(A.T @ W))), "the exponent is linear in the weights")
        .eq(exp(-(Norm(A) ** 2) / 2), "each weight is an independent Gaussian", by="gaussian-mgf")
        .eq(closed, "the sums over units and inputs are inner products")
    )
    d.printed_at("dmft-post.md:55")
    d.conclude(chain, "only the input kernel is left")
    d.printed_at("dmft-post.md:55")
    readout = exp(-(Norm(xi) ** 2) / 2)
    d.show(equal(Expectation(exp(-i * xi.T @ w)), readout), "likewise for the readout", by="gaussian-mgf")
    d.printed_at("dmft-post.md:55")

    @d.example
    def _(t: Example) -> None:
        t.let(
            {x: t.vary([[1, 0], [1, 2]]), chi: [[0.5, -1], [0.5, 0.5]], xi: t.vary([1, -0.5], by=0.25), mu: 1, alpha: 2}
        )

    @d.witness("The mean over freshly drawn networks is the closed form, within five standard errors", examples=8)
    def _(t: Trial) -> None:
        units, inputs, samples = t.integer("N", 1, 4), t.integer("D", 1, 4), t.integer("P", 1, 3)
        networks = ntk_network((inputs, units, 1), t.rng, trials=(NETWORKS,))
        points, conjugates = t.rng.standard_normal((samples, inputs)), t.rng.standard_normal((samples + 1, units))
        conjugates /= np.sqrt(conjugates.size / 2)
        t.let({N: units, D: inputs, P: samples, x: points, chi: conjugates[1:], xi: conjugates[0]})
        phases = (forward(networks, points).h[1] * conjugates[1:]).sum(axis=(1, 2))
        for term, phase in (closed, phases), (readout, networks.weights[1][:, 0] @ conjugates[0]):
            t.agree(term, np.cos(phase).mean(), 5 * np.sqrt(0.5 / NETWORKS))

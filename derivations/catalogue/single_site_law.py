"""The law of one hidden unit at initialisation, read off its moment generating function."""

import numpy as np

from derivations.catalogue.library import fields, ntk_network
from derivations.proofs import Example, Proof, Trial, derivation
from derivations.terms import ONE, ZERO, Covariance, Expectation, Filled
from derivations.terms.build import equal, exp, sqrt

UNITS = 40_000


@derivation(source="DMFT post, the one-body problem")
def single_site_law(d: Proof) -> None:
    """Z₁ = exp(½ jᵀKˣj + v²/2), which is the MGF of independent χ ~ N(0, Kˣ) and ξ ~ N(0, 1)."""
    d.part(
        "The MGF of one hidden unit", "Its fields are linear in its Gaussian weights, and independent of its readout."
    )
    P, D = d.sizes("P D")
    X, j, v = d.matrix("X", P, D), d.vector("j", P), d.real("v")
    row, xi = d.random(r"\omega", D, "normal", 0, 1), d.random(r"\xi", 1, "normal", 0, 1)
    d.describe({(P, D): "the numbers of samples and of inputs", X: "the inputs, one in each row"})
    d.describe({row: "one unit's row of W⁰", xi: "its readout weight", (j, v): "the arguments of the MGF"})
    chi = d.define(r"\chi", X @ row / sqrt(D), because="one unit's field on every sample, from its row of W⁰")
    Kx = d.define("K^{x}", X @ X.T / D, because="the input kernel")
    Z = d.define("Z_1", Expectation(exp(j.T @ chi + v * xi)), because="the one-body MGF")

    closed = exp(j.T @ Kx @ j / 2 + v**2 / 2)
    chain = (
        d.calc(Z)
        .eq(Expectation(exp(j.T @ chi)) * Expectation(exp(v * xi)), "the two layers are independent")
        .eq(exp(j.T @ Kx @ j / 2) * exp(v**2 / 2), "each factor is a Gaussian MGF", by="gaussian-mgf")
        .eq(closed, "add the exponents")
    )
    d.printed_at("dmft-post.md:86")
    d.conclude(chain, "the one-body MGF in closed form")
    d.printed_at("dmft-post.md:88")
    d.show(equal(Covariance(chi, chi), Kx), "χ has covariance Kˣ", by="gaussian-moments")
    d.show(equal(Expectation(chi * xi), 0), "and is uncorrelated with ξ", by="gaussian-moments")

    d.part("It is the MGF of a Gaussian")
    K = d.matrix("K", P, P, "positive-definite")
    site = d.random(r"\chi'", P, "normal", Filled(ZERO, P, ONE), K)
    d.describe({K: "any covariance", site: "a Gaussian vector with that covariance"})
    gaussian = Expectation(exp(j.T @ site + v * xi))
    d.show(equal(gaussian, exp(j.T @ K @ j / 2 + v**2 / 2)), "a N(0, K) vector has the same MGF", by="gaussian-mgf")

    @d.example
    def _(w: Example) -> None:
        inputs = w.choose(X, [[1, 1], [0, 2]], by=0.5)
        w.let({j: w.vary(np.resize([1, -0.5], len(inputs)), by=0.25), v: w.vary(0.5, by=0.25), K: w.value(Kx)})

    @d.witness("The units of a wide network have this covariance and this MGF, within six standard errors", examples=8)
    def _(w: Trial) -> None:
        x = w.rng.standard_normal((w.integer("P", 1, 4), w.integer("D", 1, 5)))
        x *= np.sqrt(x.shape[1]) / np.linalg.norm(x, axis=1, keepdims=True)
        units = fields(ntk_network((x.shape[1], UNITS, 1), w.rng), x)
        sources = w.rng.uniform(-1, 1, len(x) + 1) / (len(x) + 1)
        w.let({X: x, j: sources[1:], v: sources[0]})
        w.agree(Kx, units.h[1] @ units.h[1].T / UNITS, 6 * np.sqrt(2 / UNITS))
        tilted = np.exp(sources[1:] @ units.h[1] + sources[0] * units.z[1][0])
        w.agree(closed, tilted.mean(), 6 * tilted.std() / np.sqrt(UNITS))

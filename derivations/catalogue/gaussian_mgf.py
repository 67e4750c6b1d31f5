"""The moment generating function of a Gaussian, by completing the square."""

import numpy as np

from derivations.catalogue.audits import audit, networks
from derivations.catalogue.library import forward, ntk_network
from derivations.proofs import Example, Experiment, Proof, Trial, derivation
from derivations.proofs.lemmas import bell, normal_density, normaliser
from derivations.terms import INFINITY, ONE, PI, ZERO, At, Derivative, Expectation, Filled, Integral, Term, term
from derivations.terms.build import equal, exp, sqrt

UNITS = 40_000


@derivation(source="DMFT post, the MGF and the Gaussian integral")
def gaussian_mgf(d: Proof) -> None:
    """⟨exp(jx)⟩ = exp(j²σ²/2), and exp(JᵀΣJ/2) for a vector; the derivatives at 0 are the moments."""
    d.part(
        "One variable",
        """The moment generating function (MGF) of x is the mean of exp(jx). For a Gaussian, the two exponents add up to
        another Gaussian, with a shifted centre. It still has area 1, so only a constant factor is left.""",
    )
    j, u, sigma = d.real("j"), d.real("u"), d.positive(r"\sigma")
    x = d.random("x", 1, "normal", 0, sigma**2)
    d.describe({x: "a Gaussian with mean 0", sigma: "its standard deviation", j: "the argument of the MGF"})
    d.describe({u: "a value of x"})

    def everywhere(body: Term) -> Term:
        return Integral(u.name, -INFINITY, INFINITY, body)

    mgf, closed, area = Expectation(exp(j * x)), exp(j**2 * sigma**2 / 2), sqrt(2 * PI * sigma**2)
    raw = everywhere(exp(-(u**2) / (2 * sigma**2) + j * u))
    square = -((u - j * sigma**2) ** 2) / (2 * sigma**2)
    completed = everywhere(exp(square + j**2 * sigma**2 / 2))
    gauss = "translation", "gaussian-integral"  # they also show that each integral converges
    chain = (
        d.calc(mgf)
        .eq(raw / area, "a mean is an integral against the density", by=["density", *gauss])
        .eq(completed / area, "complete the square", by=gauss)
        .eq(closed * everywhere(exp(square)) / area, "take out the factor that is free of u", by=gauss)
        .eq(closed, "the integral that is left is √(2πσ²), wherever its centre is", by=gauss)
    )
    d.conclude(chain, "the MGF of a Gaussian")
    d.printed_at("dmft-post.md:53")

    d.part("Its derivatives are the moments", "Each derivative by j brings one factor x down into the mean.")
    slope = closed
    for order, power in enumerate((x, x**2, x**3, x**4), 1):
        slope = Derivative(slope, j)
        moment = equal(At(j.name, ZERO, slope), Expectation(power))
        d.show(moment, f"derivative {order} at 0 is moment {order}", by="gaussian-moments")

    d.part("Many variables", "The same square is completed, with Σ in the place of σ².")
    (n,) = d.sizes("n")
    J, U, Sigma = d.vector("J", n), d.vector("U", n), d.matrix(r"\Sigma", n, n, "positive-definite")
    origin, gain = Filled(ZERO, n, ONE), J.T @ Sigma @ J / 2
    X, tilted = d.random("X", n, "normal", origin, Sigma), J.T @ U + bell(U, origin, Sigma)
    d.describe({n: "the number of variables", X: "a Gaussian vector with mean 0", Sigma: "its covariance"})
    d.describe({J: "the argument of the MGF", U: "a value of X"})
    shifted = d.show(equal(tilted, gain + bell(U, Sigma @ J, Sigma)), "complete the square in n dimensions")
    mass = d.apply(normaliser(tilted, gain, U, Sigma @ J, Sigma), "the shifted density has mass 1", by=shifted)
    with d.details("the mean is that integral"):
        mean = d.apply(normal_density(J.T @ U, exp(gain), U, X, origin, Sigma), "integrate against the density", mass)
    d.show(equal(Expectation(exp(J.T @ X)), exp(gain)), "the MGF of a Gaussian vector", by=mean)

    d.part("An erratum: the missing normaliser", "The text's result is right, since its two slips cancel.")
    with d.erratum("the integral lacks the factor 1/√(2πσ²)"):
        (
            d.calc(mgf)
            .eq(raw, "as printed", by="density")
            .eq(completed, "complete the square")
            .eq(closed, "as printed", by=gauss)
        )
        d.printed_at("dmft-post.md:53")

    @d.example
    def _(w: Example) -> None:
        inputs = w.vary([[1, 1], [0, 2]])
        w.let({j: w.vary(0.5, by=0.25), sigma: w.vary(2, by=0.5), J: [1, -0.5], U: w.vary([2, 1])})
        w.let({Sigma: inputs @ inputs.T / 2})
        w.describe("the fields of a random layer on two inputs", Sigma)

    @d.witness("Quadrature of each line gives the closed form")
    def _(w: Trial) -> None:
        source, width = w.real("j", -1.5, 1.5), w.real("sigma", 0.3, 2)
        nodes, weights = np.polynomial.hermite_e.hermegauss(60)
        w.let({j: source, sigma: width})
        w.sample({x: width * nodes}, weights=[weights / weights.sum()])
        for line in mgf, raw / area, completed / area:
            w.agree(line, w.value(closed), 1e-8)

    @d.witness("The fields of a wide random layer have the multivariate MGF, within six standard errors", examples=6)
    def _(w: Trial) -> None:
        inputs = w.rng.standard_normal((w.integer("n", 1, 3), w.integer("D", 3, 5)))
        sources = w.rng.standard_normal(len(inputs))
        sources *= np.sqrt(inputs.shape[1]) * w.real("spread", 0.3, 1) / np.linalg.norm(sources @ inputs)
        samples = np.exp(sources @ forward(ntk_network((inputs.shape[1], UNITS, 1), w.rng), inputs).h[1])
        w.let({J: sources, Sigma: inputs @ inputs.T / inputs.shape[1]})
        w.agree(exp(gain), samples.mean(), 6 * samples.std() / np.sqrt(UNITS))

    @d.experiment
    def _(e: Experiment) -> None:
        e.let({j: 0.1})
        lognormal = exp(j * exp(u) - u**2 / 2) / sqrt(2 * PI)
        cut = [float(e.value(Integral(u.name, term(-8), term(top), lognormal))) for top in (4, 6, 7)]
        e.erratum(
            "Every law has an MGF that fixes it",
            np.isclose(cut[1], cut[2]),
            "for a lognormal at j = 0.1, the integral up to ln x = 4, 6, 7 is {:.3g}, {:.3g}, {:.3g}".format(*cut),
            right="The MGF fixes the law if it is finite near 0",
        )

    audit(d, networks.outputs)

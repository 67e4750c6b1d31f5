"""What the saddle-point method keeps of y = ∫ exp(N g(x)) dx, and what it drops."""

import numpy as np

from derivations.catalogue.experiments.figures import listed, measured, plot, theory
from derivations.catalogue.library import power_law
from derivations.proofs import Example, Experiment, Proof, derivation
from derivations.terms import INFINITY, ONE, PI, BigO, Integral, Limit, UpTo
from derivations.terms.build import apply, equal, exp, log, sqrt

SIZES = (10, 100, 1000)


@derivation(source="DMFT post, the saddle point")
def laplace_method(d: Proof) -> None:
    """An integral of exp(Ng) is ruled by the maximum of g, up to a factor that shrinks like 1/√N."""
    (N,) = d.sizes("N")
    x, peak, top, c = d.real("x"), d.real("x^*"), d.real("g^*"), d.positive("c")

    # Near a single interior maximum g is this parabola, with c = −g″, and for a parabola the method is exact.
    y = Integral(x.name, -INFINITY, INFINITY, exp(N * (top - c * (x - peak) ** 2 / 2)))
    factor = sqrt(2 * PI / (N * c))
    estimate = exp(N * top) * factor
    with d.erratum("the factor that is dropped is not a constant; it shrinks like 1/√N"):
        d.show(UpTo(y, "factor", exp(N * top), (N.name,)), "as printed, y is exp(Ng*) up to a constant factor")
        d.printed_at("dmft-post.md:76")
    d.show(equal(y, estimate), "a Gaussian integral", by=["translation", "gaussian-integral"])
    d.show(equal(Limit(N.name, INFINITY, log(estimate) / N), top), "only (log y)/N converges", by="taylor")
    d.show(
        BigO(ONE - apply("cosh", x), -(x**2) / 2, x**4, x.name),
        "the example g = 1 − cosh x has g* = 0 and c = 1",
        by="taylor",
    )

    @d.example
    def _(e: Example) -> None:
        e.let({N: e.vary(4), top: 0.5, c: e.vary(2), peak: 3})

    @d.experiment
    def _(e: Experiment) -> None:
        # The trapezoid rule converges geometrically for a smooth integrand that vanishes at both ends.
        grid = np.linspace(-3, 3, 1201)
        integrals = np.trapezoid(np.exp(np.outer(SIZES, 1 - np.cosh(grid))), grid)
        estimates = []
        for size in SIZES:
            e.let({N: size, top: 0, c: 1})
            estimates.append(e.value(estimate))
        errors = np.abs(integrals / estimates - 1)
        series = [theory("g = 1 − cosh x", SIZES, estimates), measured("g = 1 − cosh x", SIZES, integrals)]
        e.claim(
            "For g = 1 − cosh x the estimate's relative error is below 1/N, and falls with slope −1",
            (errors * SIZES < 1).all() and abs(power_law(SIZES, errors) + 1) < 0.05,
            measured=f"errors {listed(errors, '.1e')} at N = {listed(SIZES, 'd')}",
            samples=len(SIZES),
            figures={"The dropped factor": plot("N", "y / exp(Ng*)", series, "Quadrature and estimate.", log="xy")},
        )
        e.erratum(
            "For g = 1 − cosh x, y is exp(Ng*) up to a constant factor",
            integrals.max() < 2 * integrals.min(),
            measured=f"the factor is {listed(integrals)} at N = {listed(SIZES, 'd')}",
            right="It scales as 1/√N",
        )

"""The bias-variance decomposition at one input, for any laws of the training set and of the noise."""

import numpy as np

from derivations.catalogue.audits import audit, linear_models, reference
from derivations.catalogue.library import ridge
from derivations.proofs import Example, Experiment, Proof, Trial, derivation
from derivations.terms import Expectation as E
from derivations.terms import Independent, term
from derivations.terms.build import equal


@derivation(source="generalisation chapter, section 1")
def bias_variance(d: Proof) -> None:
    """The expected squared error is bias² + variance + σ²."""
    d.part(
        "Three sources of error",
        """Fix one input. The error y − f̂ is a sum of three things: the bias g − f̄, the spread f̄ − f̂ and the noise ε.
        Squaring that sum gives three cross terms, so first see that each has mean 0.""",
    )
    g, sigma = d.real("g"), d.real(r"\sigma")
    f, eps = d.random(r"\hat{f}"), d.random(r"\varepsilon")
    d.describe({g: "the truth", eps: "the noise", f: "the prediction, which varies with the training set"})
    y = d.define("y", g + eps, because="the observation is the truth plus noise")
    d.printed_at("generalisation-chapter.md:53")
    mean = d.define(r"\bar{f}", E(f), because="the mean prediction over training sets")
    d.printed_at("generalisation-chapter.md:53")
    centred = d.assume("zero-mean", equal(E(eps), 0))
    noise = d.assume("noise-variance", equal(E(eps**2), sigma**2))
    independent = d.assume("independence", Independent((f.name, eps.name)))

    bias, spread = g - mean, mean - f
    crosses = E(bias * spread), E(bias * eps), E(spread * eps)
    vanishing = [
        d.show(equal(crosses[0], 0), "the prediction is centred on its own mean"),
        d.show(equal(crosses[1], 0), "the noise has mean zero", by=centred),
        d.show(equal(crosses[2], 0), "the noise is independent of the training set", by=independent),
    ]

    d.part("Expand the squared error")
    d.describe({sigma: "the size of the noise"})
    error, variance = E((y - f) ** 2), E((f - mean) ** 2)
    squares = bias**2 + variance + E(eps**2)
    chain = (
        d.calc(error)
        .eq(E((bias + spread + eps) ** 2), "add and subtract the mean prediction")
        .eq(squares + 2 * (crosses[0] + crosses[1] + crosses[2]), "expand the square")
        .eq(squares, "the three cross terms vanish", by=vanishing)
        .eq(bias**2 + variance + sigma**2, "the noise has variance σ²", by=noise)
    )
    d.printed_at("generalisation-chapter.md:58")
    decomposition = d.conclude(chain, "the error is bias² + variance + noise")
    d.printed_at("generalisation-chapter.md:58")

    d.part("A worked case")
    one, two, three, four = map(term, (1, 2, 3, 4))
    (
        d.calc((four - two) ** 2 + ((one - two) ** 2 + (three - two) ** 2) / 2 + 1)
        .eq(four + 1 + 1, "truth 4, predictions 1 or 3, noise ±1")
        .eq((four + 0 + 16 + 4) / 4, "its four squared errors, counted directly")
        .eq(6, "both come to 6")
    )
    d.printed_at("generalisation-chapter.md:69")

    @d.example
    def _(w: Example) -> None:
        predictions = ridge(np.ones((2, 1, 1)), w.vary([[2], [6]], by=2), 1)[:, 0].round(9)
        shocks = w.choose(sigma, 2) * np.array([-1, 1, 1] if w.drops(centred) else [-1, 1])
        w.choose(g, 5)
        w.describe("ridge fits to two training sets of one sample", f)
        if w.drops(independent):
            w.sample({f: np.resize(predictions, len(shocks)), eps: shocks})
        else:
            w.sample({f: predictions}, {eps: shocks})
        w.let({sigma: np.sqrt(w.value(E(eps**2))) / (2 if w.drops(noise) else 1)})

    @d.witness("Ridge fits on resampled training sets have the decomposed error, under skewed noise")
    def _(w: Trial) -> None:
        sets, samples, inputs = w.integer("sets", 2, 6), w.integer("samples", 1, 6), w.integer("inputs", 1, 4)
        teacher, point = w.rng.standard_normal((2, inputs))
        x = w.rng.standard_normal((sets, samples, inputs))
        targets = x @ teacher + w.rng.standard_normal((sets, samples))
        predictions = np.array([reference.ridge(*data, 0.5) @ point for data in zip(x, targets, strict=True)])
        shocks = w.rng.exponential(size=3)
        shocks -= shocks.mean()
        w.let({g: teacher @ point, sigma: shocks.std()})
        w.sample({f: ridge(x, targets, 0.5) @ point}, {eps: shocks})
        w.holds(centred, noise, *vanishing, decomposition)
        w.agree(bias**2 + variance + sigma**2, np.mean((teacher @ point + shocks[:, None] - predictions) ** 2))

    @d.experiment
    def _(e: Experiment) -> None:
        e.let({g: 4, sigma: 1})
        e.sample({f: [1, 3]}, {eps: [-1, 1]})
        parts = [float(e.value(part)) for part in (bias**2, variance, sigma**2, error)]
        e.claim("The worked case, by enumeration", parts == [4, 1, 1, 6], "{:g} + {:g} + {:g} = {:g}".format(*parts), 4)

    audit(d, linear_models.least_squares)

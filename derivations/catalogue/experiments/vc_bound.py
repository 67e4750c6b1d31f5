"""The classical bound on the gap between test and training error, and what it rests on."""

from itertools import permutations

import numpy as np

from derivations.catalogue.audits import audit, measures, same
from derivations.catalogue.experiments.figures import listed, measured, plot, power
from derivations.catalogue.library import line_labellings, power_law, threshold_gap
from derivations.proofs import Example, Experiment, Proof, Trial, derivation
from derivations.terms.build import equal, relate, sqrt, total

SAMPLES = (16, 64, 256, 1024)
TRIALS = 300
NOISE = 0.1


@derivation(source="generalisation chapter, section 1")
def vc_bound(d: Proof) -> None:
    """The test error exceeds the training error by O(√(d/M)), with high probability."""
    M, d_vc = d.sizes(r"M d_{\mathrm{VC}}")
    R, R_hat, C, epsilon = d.real("R"), d.real(r"\hat{R}"), d.positive("C"), d.positive(r"\varepsilon")
    margin = C * sqrt(d_vc / M)
    bound = d.trust(
        relate(R, "<=", R_hat + margin),
        "the Vapnik-Chervonenkis theorem: for iid samples and the 0-1 loss, with high probability, "
        "one constant C serves every classifier of the family",
    )
    d.printed_at("generalisation-chapter.md:80")
    enough = d.assume("enough-samples", equal(M, C**2 * d_vc / epsilon**2))
    d.calc(R).le(R_hat + margin, "the bound", by=bound).eq(R_hat + epsilon, "samples in proportion to d", by=enough)

    # Radon's argument. Among D + 2 points there is always such a dependence c, and then no hyperplane is positive
    # exactly where c is, for the sum below would be positive.
    K, D = d.sizes("K D")
    X, c, w, b, i = d.matrix("X", K, D), d.vector("c", K), d.vector("w", D), d.real("b"), d.index("i", 1, K)
    dependent, affine = d.assume("dependent", equal(X.T @ c, 0)), d.assume("affine", equal(total(i, c[i]), 0))
    radon = (
        d.calc(total(i, c[i] * ((X @ w)[i] + b)))
        .eq(w.T @ (X.T @ c) + b * total(i, c[i]), "collect the terms in w and in b")
        .eq(0, "the points are affinely dependent", by=[dependent, affine])
    )

    @d.example
    def _(e: Example) -> None:
        dimension, constant, slack = e.choose(d_vc, 3), e.choose(C, 2, by=0), e.choose(epsilon, 0.1, by=0)
        e.let({M: round(constant**2 * dimension / slack**2), R: e.choose(R_hat, 0.05, by=0.02) + 0.6 * slack})
        e.let({X: [[0, 0], [1, 0], [0, 1], [1, 1]], c: [1, -1, -1, 1], w: e.vary([2, -1]), b: e.vary(0.5)})
        e.describe("the corners of a square, with the signs of XOR", X)

    @d.witness("Lines shatter three points of the plane, and never give four the signs of their dependence")
    def _(t: Trial) -> None:
        points = t.rng.standard_normal((4, 2))
        dependence = np.linalg.svd(np.vstack([points.T, np.ones(4)])).Vh[-1]
        t.let({K: 4, D: 2, X: points, c: dependence, w: t.rng.standard_normal(2), b: t.real("b", -2, 2)})
        t.holds(radon.fact)
        t.require(len(line_labellings(points[:3])) == 2**3, "three points were not shattered")
        forbidden = frozenset(np.flatnonzero(dependence > 0).tolist())
        t.require(forbidden not in line_labellings(points), "a line gave four points the forbidden signs")

    @d.witness("The labellings by lines are those of a line through two of the points, moved a little")
    def _(t: Trial) -> None:
        points = t.rng.standard_normal((t.integer("K", 2, 7), 2))
        expected = set()
        for p, q in permutations(range(len(points)), 2):
            left = {
                r for r, point in enumerate(points) if np.linalg.det([points[q] - points[p], point - points[p]]) > 0
            }
            expected |= {frozenset(left - {p, q} | set(ends)) for ends in ([], [p], [q], [p, q])}
        t.require(line_labellings(points) == expected, "a labelling is missing, or no line gives it")

    @d.witness("The worst gap is the one found by trying a threshold on each side of every sample")
    def _(t: Trial) -> None:
        x, noise = t.rng.random((4, 5, t.integer("M", 1, 9))), t.real("noise", 0.05, 0.4)
        y = t.rng.random(x.shape) < 0.5
        cuts = np.concatenate([x, np.nextafter(x, 0), np.tile([0, 1], (4, 5, 1))], axis=-1)
        wrong = np.abs(cuts - 0.5)  # the share of inputs on which the classifier departs from the rule
        risks = wrong * (1 - noise) + (1 - wrong) * noise
        errors = ((x[..., None, :] > cuts[..., None]) != y[..., None, :]).mean(axis=-1)
        same(t, "the worst gap", threshold_gap(x, y, noise), (risks - errors).max(axis=-1))

    @d.experiment
    def _(e: Experiment) -> None:
        gaps, margins = [], []
        for samples in SAMPLES:
            x = e.rng.random((TRIALS, samples))
            gaps.append(threshold_gap(x, (x > 0.5) ^ (e.rng.random(x.shape) < NOISE), NOISE))
            e.let({C: 2, d_vc: 1, M: samples})
            margins.append(e.value(margin))
        means = np.mean(gaps, axis=1)
        slope = power_law(SAMPLES, means)
        series = [measured("thresholds", SAMPLES, means), power("slope −1/2", SAMPLES, means, -0.5)]
        figure = plot("samples M", "largest R − R̂", series, "The mean over data sets of the worst gap.", log="xy")
        e.claim(
            "The worst gap among thresholds (d = 1) falls like the bound, with slope −0.5 ± 0.1",
            abs(slope - power_law(SAMPLES, margins)) <= 0.1,
            measured=f"slope {slope:.2f}",
            samples=TRIALS * len(SAMPLES),
            figures={"Generalisation gap": figure, "slope": slope},
        )
        covered = (np.array(gaps) <= np.array(margins)[:, None]).mean(axis=1)
        e.claim(
            "One constant serves every M: with C = 2 the bound holds on at least 95% of data sets",
            covered.min() >= 0.95,
            measured=f"on {listed(covered, '.0%')} at M = {listed(SAMPLES, 'd')}",
            samples=TRIALS * len(SAMPLES),
        )

    audit(d, measures.errors_and_slopes)

"""Whether a new Gaussian point lies among 100 earlier ones."""

import numpy as np

from derivations.catalogue.experiments.figures import listed, measured, plot
from derivations.catalogue.experiments.progress import track
from derivations.catalogue.library import hull_weights
from derivations.proofs import Experiment, Proof, Trial, derivation
from derivations.terms import Expectation, Norm
from derivations.terms.build import equal, total

POINTS, TRIALS = 100, 1000
DIMENSIONS = (2, 3, 5, 7, 10, 15)


@derivation(source="generalisation chapter, section 8", slow=True)
def convex_hull(d: Proof) -> None:
    """As the dimension grows, a new point almost never lies in the convex hull of the training set."""
    M, D = d.sizes("M D")
    X, weights, v, c = d.matrix("X", M, D), d.vector(r"\lambda", M, "simplex"), d.vector("v", D), d.real("c")
    i = d.index("i", 1, M)
    side = d.assume("one-side", (X @ v)[i] <= c, for_all=[i])
    mixture = X.T @ weights
    confined = (
        d.calc(v.T @ mixture)
        .eq(total(i, weights[i] * (X @ v)[i]), "a point of the hull is a mean of training points")
        .le(total(i, weights[i] * c), "they all lie on one side of a hyperplane", by=side)
        .eq(c, "and so does the whole hull")
    )
    # Take v = z, the new point. It is outside as soon as z·z exceeds every z·x, and D outgrows √D.
    z, x = d.random("z", D, "normal", 0, 1), d.random("x", D, "normal", 0, 1)
    d.show(equal(Expectation(Norm(z) ** 2), D), "along its own direction, a new point reaches D", by="gaussian-moments")
    d.show(equal(Expectation((z.T @ x) ** 2), D), "and a training point only about √D", by="gaussian-moments")

    @d.witness("The solver's weights rebuild a point of the hull, and a point beyond a hyperplane gets none")
    def _(t: Trial) -> None:
        count, size = t.integer("M", 1, 12), t.integer("D", 1, 5)
        points, direction = t.rng.standard_normal((count, size)), t.rng.standard_normal(size)
        inner, edge = t.rng.dirichlet(np.ones(count)) @ points, points[(points @ direction).argmax()]
        found = hull_weights(points, inner)
        t.require(found is not None, "a mean of the points was judged to be outside")
        t.let({M: count, D: size, X: points, weights: found, v: direction, c: edge @ direction + 1e-9})
        t.agree(mixture, inner)
        t.holds(confined.fact, equal(total(i, weights[i]), 1))
        t.require(found is not None and found.min() >= 0, "a weight is negative")
        beyond = edge + 1e-6 * direction / np.linalg.norm(direction)
        t.require(hull_weights(points, beyond) is None, "a point beyond the edge was judged inside")

    @d.experiment
    def _(e: Experiment) -> None:
        inside = {}
        for size in track(DIMENSIONS):
            clouds = e.rng.standard_normal((TRIALS, POINTS + 1, size))
            inside[size] = float(np.mean([hull_weights(cloud[1:], cloud[0]) is not None for cloud in clouds]))
        series = [measured(f"{POINTS} Gaussian points", DIMENSIONS, list(inside.values()), joined=True)]
        caption = "In ten dimensions nearly every prediction is an extrapolation."
        e.claim(
            "The share of new points inside the hull falls from over 0.8 in 2 dimensions to under 0.05 in 10",
            inside[2] > 0.8 > inside[5] > 0.05 > inside[10],
            measured=f"{listed(inside.values())} at D = {listed(DIMENSIONS, 'd')}",
            samples=TRIALS * len(DIMENSIONS),
            figures={"Inside the hull": plot("dimension D", "share inside", series, caption)},
        )

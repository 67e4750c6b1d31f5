"""The geometry that neural collapse ends in: class means at the corners of a regular simplex."""

import numpy as np

from derivations.catalogue.library import from_weights
from derivations.proofs import Example, Proof, Trial, derivation
from derivations.terms import ONE, Filled, Identity, Norm, Trace
from derivations.terms.build import equal, relate, sqrt


@derivation(source="generalisation chapter, section 7")
def simplex_etf(d: Proof) -> None:
    """Simplex class means have cosine −1/(C − 1) and rank C − 1, and self-dual weights pick the nearest mean."""
    d.part(
        "The corners of a simplex",
        "Take one unit vector for each class, at right angles, and subtract their mean. Then scale them to length r.",
    )
    C, D = d.sizes("C D")
    a, b = d.index("a", 1, C), d.index("b", 1, C)
    U, h, radius = d.matrix("U", D, C), d.vector("h", D), d.positive("r")
    d.describe({(C, D): "the numbers of classes and of features", (a, b): "classes"})
    d.describe({U: "the unit vectors, one in each column", radius: "the length of a class mean"})
    several, apart = d.assume("two-classes", C >= 2), d.assume("distinct", relate(a, "!=", b))
    frame = d.assume("orthonormal", equal(U.T @ U, Identity(C)))
    H = d.define("H", Identity(C) - Filled(ONE, C, C) / C, because="subtracting the mean over classes")
    projects = d.show(equal(H.T @ H, H), "H is an orthogonal projection")
    d.show(equal(Trace(H), C - 1), "whose rank, being its trace, is C − 1")
    M = d.define("M", radius * sqrt(C / (C - 1)) * U @ H, because="the class means, one in each column")
    d.show(equal(M @ Filled(ONE, C, ONE), 0), "they are centred", by=several)
    scale, G = radius**2 * C / (C - 1), M.T @ M
    gram = (
        d.calc(G)
        .eq(scale * H.T @ H, "U keeps lengths and angles", by=[frame, several])
        .eq(scale * H, "so the means' inner products are a multiple of H, of the same rank", by=[projects, several])
    ).fact
    length = d.show(equal(G[a, a], radius**2), "every mean has length r", by=[gram, several])
    d.printed_at("generalisation-chapter.md:341")
    cosine = (
        d.calc(G[a, b] / radius**2)
        .eq(scale * H[a, b] / radius**2, "the cosine between two means", by=[gram, several])
        .eq(-1 / (C - 1), "is the same for every pair", by=[several, apart])
    ).fact
    d.printed_at("generalisation-chapter.md:341")

    d.part("The classifier picks the nearest mean", "Self-dual weights are the class means themselves.")
    first, second = d.vector("m_a", D), d.vector("m_b", D)
    d.describe({(first, second): "two class means", h: "the features of a new point"})
    alike = d.assume("equal-length", equal(Norm(first) ** 2, Norm(second) ** 2))
    closer = Norm(h - second) ** 2 - Norm(h - first) ** 2
    nearest = d.show(equal(first.T @ h - second.T @ h, closer / 2), "the larger score has the nearer mean", by=alike)
    d.printed_at("generalisation-chapter.md:343")

    @d.example
    def _(w: Example) -> None:
        classes = int(w.choose(C, 3, by=0))
        w.let({U: np.eye(classes) - 2 / classes, radius: w.vary(2), a: 1, b: 2})
        means = w.value(M).T
        w.let({h: w.vary(np.resize([1, 2, -1], classes)), first: means[0], second: means[1]})
        w.describe("the means of the first two classes", first, second)

    @d.witness("A classifier whose weights are the class means picks the nearest one")
    def _(w: Trial) -> None:
        classes = w.choice("C", [2, 3, 4, 10])
        basis = np.linalg.qr(w.rng.standard_normal((classes + w.integer("D - C", 0, 3), classes))).Q
        w.let({U: basis, radius: w.real("r", 0.5, 2), a: 1, b: w.integer("b", 2, classes)})
        w.holds(frame, gram, length, cosine)
        means, points = w.value(M).T, w.rng.standard_normal((20, len(basis)))
        w.agree(Trace(H), np.linalg.matrix_rank(means, 1e-9))
        scores = from_weights([means])(points)
        distances = np.linalg.norm(points[:, None] - means, axis=-1)
        w.require((scores.argmax(axis=1) == distances.argmin(axis=1)).all(), "the classifier chose a farther mean")
        w.let({h: points[0], first: means[0], second: means[1]})
        w.holds(alike, nearest)
        w.agree(closer / 2, scores[0, 0] - scores[0, 1])

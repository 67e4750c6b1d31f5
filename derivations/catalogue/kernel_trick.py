"""An inner product of features, computed without the features."""

import numpy as np

from derivations.catalogue.audits import reference
from derivations.catalogue.library import kernel_ridge
from derivations.proofs import Proof, Trial, derivation
from derivations.terms import ONE, Blocks
from derivations.terms.build import equal


@derivation(source="generalisation chapter, section 4")
def kernel_trick(d: Proof) -> None:
    """The features (1, x, x²) have the kernel 1 + xx′ + (xx′)²."""
    x, other = d.real("x"), d.real("x'")
    d.describe({(x, other): "any two inputs"})
    phi = d.define(r"\phi", Blocks(((ONE,), (x,), (x**2,))), x, because="the feature map")
    d.printed_at("generalisation-chapter.md:181")
    K = d.define("K", phi(x).T @ phi(other), x, other, because="a kernel is an inner product of features")
    d.printed_at("generalisation-chapter.md:194")
    closed = ONE + x * other + (x * other) ** 2
    d.show(equal(K(x, other), closed), "multiply out the inner product")
    d.printed_at("generalisation-chapter.md:181")
    d.show(equal(K(2, 3), 43), "the worked case")
    d.printed_at("generalisation-chapter.md:181")

    @d.witness("Ridge regression with this kernel predicts what ridge regression on the features does")
    def _(w: Trial) -> None:
        points = w.rng.standard_normal(w.integer("samples", 1, 5) + 1)
        y, features = w.rng.standard_normal(len(points) - 1), np.vander(points, 3, increasing=True)

        def kernel(a: float, b: float) -> float:
            w.let({x: a, other: b})
            return float(w.value(closed))

        gram = np.array([[kernel(a, b) for b in points[1:]] for a in points])
        dual, primal = gram[0] @ kernel_ridge(gram[1:], y, 0.5), features[0] @ reference.ridge(features[1:], y, 0.5)
        w.require(np.isclose(dual, primal), f"the kernel predicts {dual:.6g} and the features {primal:.6g}")

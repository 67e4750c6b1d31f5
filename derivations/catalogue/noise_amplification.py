"""Why a small singular value turns a little noise into a large change of the weights."""

import numpy as np

from derivations.catalogue.library import minimum_norm
from derivations.proofs import Example, Proof, Trial, derivation
from derivations.terms import term
from derivations.terms.build import equal


@derivation(source="generalisation chapter, section 3")
def noise_amplification(d: Proof) -> None:
    """Noise δ along a direction with singular value s moves the fitted weights by δ/s."""
    d.part(
        "How far the fit moves",
        "Fit least squares twice, the second time with noise δu on the targets. Then compare the two fits along v.",
    )
    M, P = d.sizes("M P")
    X, y, s, delta = d.matrix("X", M, P), d.vector("y", M), d.positive("s"), d.real(r"\delta")
    u, v = d.vector("u", M), d.vector("v", P)
    clean, noisy = d.vector(r"\theta", P), d.vector(r"\theta'", P)
    d.describe({(M, P): "the numbers of samples and of weights", X: "the inputs, one in each row", y: "the targets"})
    d.describe({s: "a singular value of X", (u, v): "its directions", delta: "the size of the noise"})
    d.describe({(clean, noisy): "the fitted weights, without the noise and with it"})
    right, left = d.assume("right-singular", equal(X @ v, s * u)), d.assume("left-singular", equal(X.T @ u, s * v))
    unit = d.assume("unit", equal(u.T @ u, 1))
    fits = d.assume("clean-fit", equal(X.T @ (X @ clean - y), 0))
    refits = d.assume("noisy-fit", equal(X.T @ (X @ noisy - (y + delta * u)), 0))

    shift = noisy - clean
    chain = (
        d.calc(v.T @ shift)
        .eq((X.T @ u).T @ shift / s, "v is Xᵀu / s", by=left)
        .eq((X @ v).T @ X @ shift / s**2, "u is Xv / s", by=right)
        .eq(delta * (X @ v).T @ u / s**2, "subtract the two normal equations", by=[fits, refits])
        .eq(delta * u.T @ u / s, "Xv is su", by=right)
        .eq(delta / s, "u has length 1", by=unit)
    )
    moved = d.conclude(chain, "the noise is divided by the singular value")
    d.show(equal(term(0.01) / 0.01, 1), "the worked case: δ = s = 0.01")
    d.printed_at("generalisation-chapter.md:135")

    @d.example
    def _(w: Example) -> None:
        turn, noise = np.array([[0.6, -0.8], [0.8, 0.6]]), w.choose(delta, 0.5, by=0.25)
        x, targets = turn * [w.choose(s, 0.1, by=0.05), 2] @ turn[::-1].T, w.choose(y, [1, 2])
        w.let({X: x, u: turn[:, 0], v: turn[::-1, 0]})
        w.let({clean: minimum_norm(x, targets), noisy: minimum_norm(x, targets + noise * turn[:, 0])})
        w.describe("least-squares fits before and after the noise", clean, noisy)

    @d.witness("The pseudo-inverse fit moves by δ/s along each singular direction")
    def _(w: Trial) -> None:
        x = w.rng.standard_normal((w.integer("M", 1, 6), w.integer("P", 1, 6)))
        lefts, _, rights = np.linalg.svd(x, full_matrices=False)
        values = np.sort(10 ** w.rng.uniform(-2, 1, len(rights)))
        x, targets, noise = lefts * values @ rights, w.rng.standard_normal(len(x)), w.real("delta", 0.01, 1)
        for value, a, b in zip(values, lefts.T, rights, strict=True):
            before, after = minimum_norm(x, targets), minimum_norm(x, targets + noise * a)
            w.let({X: x, y: targets, s: value, delta: noise, u: a, v: b, clean: before, noisy: after})
            w.holds(right, left, unit, fits, refits, moved)

"""The stationary point of the mean-field action, on a grid of T pairs of a sample and a time, with no sources."""

from functools import partial

import numpy as np

from derivations.catalogue.audits import audit, mean_field, measures
from derivations.catalogue.library import Array, History, Problem, relative_error, solve, train_finite
from derivations.catalogue.trajectories import FLOW_TOLERANCE
from derivations.proofs import Example, Experiment, Proof, Trial, derivation
from derivations.proofs.values import Values
from derivations.terms import Derivative, Expectation, Trace
from derivations.terms.build import equal, exp, log

LIMIT = "as N → ∞ the integral of exp(NS) concentrates at a stationary point of S; mean-field-limit tests this"


@derivation(source="DMFT post, the saddle point")
def dmft_saddle(d: Proof) -> None:
    """At the saddle point Φ̂ = Ĝ = 0, Φ = ⟨φφ⟩ and G = ⟨gg⟩."""
    d.part(
        "Vary the kernels",
        "For a wide network, the integral of exp(NS) is ruled by the point where every derivative of S vanishes.",
    )
    (T,) = d.sizes("T")
    phi, g = d.random(r"\phi", T), d.random("g", T)
    Phi, Phi_hat, G, G_hat = (d.matrix(name, T, T) for name in (r"\Phi", r"\hat\Phi", "G", r"\hat{G}"))
    d.describe({T: "the number of pairs of a sample and a time", (phi, g): "one site's activities and gradients"})
    d.describe({(Phi, G): "the two kernels", (Phi_hat, G_hat): "their conjugates"})
    weight = exp(-phi.T @ Phi_hat @ phi - g.T @ G_hat @ g)
    Z = d.define(r"\mathcal{Z}_1", Expectation(weight), because="one site's tilted MGF")
    S = d.define("S", Trace(Phi_hat.T @ Phi) + Trace(G_hat.T @ G) + log(Z), because="the action of dmft-action")
    d.printed_at("dmft-post.md:65")

    pairs = (Phi, Phi_hat, phi), (G, G_hat, g)
    slopes, untilted = [], []
    for kernel, hat, _field in pairs:
        slopes.append(d.show(equal(Derivative(S, kernel), hat), "the kernel enters only beside its conjugate"))
        stationary = d.trust(equal(Derivative(S, kernel), 0), LIMIT)
        untilted.append(d.show(equal(hat, 0), "so the conjugate vanishes", by=stationary))
        d.printed_at("dmft-post.md:78")

    d.part("Vary their conjugates")
    for kernel, hat, field in pairs:
        tilted = Expectation(field @ field.T * weight) / Z
        slopes.append(d.show(equal(Derivative(log(Z), hat), -tilted), "differentiate under the mean"))
        d.printed_at("dmft-post.md:80")
        stationary = d.trust(equal(Derivative(S, hat), 0), LIMIT)
        with d.details("put in the two stationary conditions"):
            chain = (
                d.calc(kernel)
                .eq(tilted, "stationarity in the conjugate", by=stationary)
                .eq(Expectation(field @ field.T), "with both conjugates zero, the tilt is gone", by=untilted)
            )
            d.printed_at("dmft-post.md:80")
        d.conclude(chain, "the kernel is a mean over one site")
        d.printed_at("dmft-post.md:80")

    d.part("What kind of point it is", "One entry of Φ and of Φ̂ is enough to see.")
    a, b, c = d.real(r"\Phi_{11}"), d.real(r"\hat\Phi_{11}"), d.function("c")
    kappa = d.function(r"\kappa", b, a)
    d.describe({(a, b): "those entries", c: "ln 𝒵₁, as a function of Φ̂"})
    toy = b * a + c(b)
    hessian = Derivative(Derivative(toy, a), a) * Derivative(Derivative(toy, b), b)
    hessian -= Derivative(Derivative(toy, a), b) ** 2
    d.show(equal(hessian, -1), "the Hessian has one eigenvalue of each sign, whatever ln 𝒵₁ = c(Φ̂) is")
    d.describe({kappa: "the site's own kernel, which depends on both through the errors Δ"})
    coupled = Derivative(b * a - b * kappa(b, a), a)
    d.show(equal(coupled, b * (1 - Derivative(kappa(b, a), a))), "with ln 𝒵₁ = −Φ̂ κ, Φ̂ = 0 still makes ∂S/∂Φ vanish")

    d.part("Three errata")
    with d.erratum("it is a true saddle"):
        d.show(hessian >= 0, "as printed, an extremum, whose Hessian has no negative determinant")
        d.printed_at("dmft-post.md:82")
    with d.erratum("h and g depend on the kernels through Δ, so ln 𝒵₁ = −Φ̂ κ(Φ̂, Φ)"):
        d.show(equal(coupled, b), "as printed, with h and g held fixed")
        d.printed_at("dmft-post.md:78")
    with d.erratum("the untilted MGF does not contain Φ̂; the derivative is that of −ln 𝒵₁"):
        j, chi = d.vector("j", T), d.random(r"\chi", T)
        d.describe({chi: "one site's initial fields", j: "their sources"})
        d.show(equal(Derivative(log(Expectation(exp(j.T @ chi))), Phi_hat), -Expectation(phi @ phi.T)), "as printed")
        d.printed_at("dmft-post.md:88")

    def sites(w: Example, tilted: int) -> None:
        """The conjugates vanish one after the other, as the derivation goes on."""
        problem = Problem(np.array([[1.0], [-0.5]]), np.array([1.0, -1.0]), steps=5)
        units = train_finite(problem, 3, w.rng)
        w.sample({phi: units.phi[-1].T.round(1), g: units.g[-1].T.round(1), chi: units.phi[0].T.round(1)})
        w.let({Phi: w.value(Expectation(phi @ phi.T)), G: w.value(Expectation(g @ g.T)), j: [1, -0.5]})
        tilt = np.array([[0.5, 0.1], [0.1, 0.2]])
        w.let({Phi_hat: tilt * (tilted > 1), G_hat: tilt * (tilted > 0)})
        w.describe("the three tanh units of a trained network, on two samples, rounded", phi, g)

    for conjugates in 2, 1, 0:
        d.example(partial(sites, tilted=conjugates))

    def task(w: Values, samples: int, steps: int) -> Problem:
        x = w.rng.standard_normal((samples, 8))
        x *= np.sqrt(8) / np.linalg.norm(x, axis=1, keepdims=True)
        return Problem(x, w.rng.choice([-1.0, 1.0], samples), steps=steps)

    def observe(w: Values, history: History, times: list[int]) -> Array:
        """Makes the sites the law of φ and g at those times, and returns the solver's Φ and G there."""
        sites = history.phi.shape[-1]
        w.sample({phi: history.phi[times].reshape(-1, sites).T, g: history.g[times].reshape(-1, sites).T})
        return kernels(history, times)

    def kernels(history: History, times: list[int]) -> Array:
        both = np.array([history.feature_kernel, history.gradient_kernel])[:, times][:, :, :, times]
        return both.reshape(2, len(times) * history.f.shape[1], -1)

    @d.witness("The solver's kernels are a stationary point of S", examples=6)
    def _(w: Trial) -> None:
        problem = task(w, w.integer("P", 1, 2), w.integer("steps", 1, 10))
        history = solve(problem, w.rng.standard_normal((8, len(problem.y) + 1)))
        features, gradients = observe(w, history, [0, problem.steps])
        w.let({Phi: features, G: gradients, Phi_hat: 0 * features, G_hat: 0 * features})
        w.holds(*(equal(Derivative(S, name), 0) for name in (Phi, G, Phi_hat, G_hat)), tolerance=FLOW_TOLERANCE)
        w.let({Phi_hat: 0.1 * w.rng.random(features.shape), G_hat: 0.1 * w.rng.random(features.shape)})
        w.holds(*slopes, tolerance=FLOW_TOLERANCE)

    @d.experiment
    def _(e: Experiment) -> None:
        problem, times = task(e, 3, 20), [0, 10, 20]
        observe(e, solve(problem, e.rng.standard_normal((4096, 4))), times)
        finite = kernels(train_finite(problem, 8192, e.rng), times)
        errors = [
            relative_error(e.value(Expectation(v @ v.T)), kernel) for v, kernel in zip((phi, g), finite, strict=True)
        ]
        measured = "Φ is off by {:.1%} and G by {:.1%}".format(*errors)
        e.claim(
            "A trained network of width 8192 has the kernels ⟨φφ⟩ and ⟨gg⟩, within 12%", max(errors) < 0.12, measured
        )

    audit(d, mean_field.solvers, measures.errors_and_slopes)

"""The neural tangent kernel as a sum over layers, at two different times."""

import numpy as np
from msgspec import Struct

from derivations.catalogue.audits import audit, measures, networks, reference, training
from derivations.catalogue.backprop_recursion import backprop_recursion
from derivations.catalogue.experiments.figures import measured, plot, theory
from derivations.catalogue.library import Array, Network, gradient_descent, ntk_network, relative_error
from derivations.catalogue.perceptron import draw
from derivations.proofs import Experiment, Family, Proof, Trial, derivation
from derivations.proofs.values import Values
from derivations.terms import ONE, Cases, Term, Trace
from derivations.terms.build import Function, equal, total


class Kernels(Struct, frozen=True):
    Kx: Function
    Phi: Family
    G: Family


@derivation(source="DMFT post, the kernels")
def ntk_decomposition(d: Proof) -> Kernels:
    """K(t, s) = Σ Φˡ Gˡ⁺¹ over l = 0..L, for any depth, width and activation, with Φ⁰ = x·x′/D and Gᴸ⁺¹ = 1."""
    backprop = d.cite(backprop_recursion)
    net = backprop.net
    N, D, L, l, k, mu, alpha, t, s = net.N, net.D, net.L, net.l, net.k, net.mu, net.alpha, net.t, net.s
    gamma, x, phi, h, g, pair = net.gamma, net.x, net.phi, net.h, net.g, [mu, alpha]

    d.part(
        "Each layer's gradient is an outer product",
        """The network has h¹ = W⁰x/√D, hˡ⁺¹ = Wˡϕ(hˡ)/√N and the output f = wᵀϕ(hᴸ)/(γ√N). A weight acts on f only
        through the field that it feeds. So its gradient is the signal g from above, times the activity below.
        backprop-recursion derives these three lines.""",
    )
    d.describe({g: "the signal from above, γ√N ∂f/∂hˡ"})
    d.describe({layer.slope: f"the gradient of f by {layer.name}" for layer in backprop.layers})
    formulas = [d.conclude(layer.formula, f"backpropagation, for {layer.name}") for layer in backprop.layers]

    d.part(
        "So each layer gives a product of two kernels",
        """The NTK is γ² ∇f·∇f between two samples at two times, summed over every weight. For matrices that inner
        product is tr(AᵀB), and for outer products it splits: tr((abᵀ)ᵀ cdᵀ) = (aᵀc)(bᵀd).""",
    )
    Kx = d.define("K^{x}", x[mu].T @ x[alpha] / D, over=pair, because="the input kernel")
    features, gradients = phi(h[l, mu](t)).T @ phi(h[l, alpha](s)), g[l, mu](t).T @ g[l, alpha](s)
    Phi = d.define(r"\Phi^{\bullet}", features / N, t, s, over=[l, *pair], because="the feature kernel")
    d.printed_at("dmft-post.md:13")
    G = d.define(r"G^{\bullet}", gradients / N, t, s, over=[l, *pair], because="the gradient kernel")
    d.printed_at("dmft-post.md:13")

    def now(kernel: Family, level: Term) -> Term:
        return kernel[level, mu, alpha](t, s)

    products = Kx[mu, alpha] * now(G, ONE), now(Phi, k) * now(G, k + 1), now(Phi, L)
    shares, facts = [], []
    for layer, formula, product in zip(backprop.layers, formulas, products, strict=True):
        share = gamma**2 * Trace(layer.slope[*layer.indices, mu](t).T @ layer.slope[*layer.indices, alpha](s))
        claim = equal(total(k, share), total(k, product)) if layer.indices else equal(share, product)
        facts.append(d.show(claim, f"the share of {layer.name}: put in its gradient, and split", by=formula))
        shares.append(claim.left)

    d.part("Add up the layers", "Two conventions at the edges give the first layer and the readout the same form.")
    every_weight = shares[0] + shares[1] + shares[2]
    K = d.define("K", every_weight, t, s, over=pair, because="the NTK: γ² ∇f·∇f, summed over every weight")
    d.printed_at("dmft-post.md:17")
    m, n = d.index("l", 0, L), d.index("l", 1, L + 1)
    first, last = Cases(((equal(m, 0), Kx[mu, alpha]),), now(Phi, m)), Cases(((equal(n, L + 1), ONE),), now(G, n))
    Phi_edged = d.define(r"\bar\Phi^{\bullet}", first, t, s, over=[m, *pair], because="Φ with the edge Φ⁰ = Kˣ")
    G_edged = d.define(r"\bar{G}^{\bullet}", last, t, s, over=[n, *pair], because="G with the edge Gᴸ⁺¹ = 1")
    by_layers = total(m, now(Phi_edged, m) * now(G_edged, m + 1))
    chain = (
        d.calc(K[mu, alpha](t, s))
        .eq(products[0] + total(k, products[1]) + products[2], "each layer gives a product of two kernels", by=facts)
        .eq(by_layers, "the first layer and the readout are the terms l = 0 and l = L")
    )
    d.printed_at("dmft-post.md:21")
    d.conclude(chain, "the NTK is a sum over layers")
    d.printed_at("dmft-post.md:21")

    d.part("Two errata: the edge layers")
    with d.erratum("the first layer is N by D, so Φ⁰ divides by D"):
        d.show(equal(products[0], x[mu].T @ x[alpha] / N * now(G, ONE)), "as printed, every layer is N by N")
        d.printed_at("dmft-post.md:21")
    with d.erratum("the readout is one row, so Gᴸ⁺¹ is 1"):
        d.show(equal(products[2], now(Phi, L) / N), "as printed, every G divides by N")
        d.printed_at("dmft-post.md:21")

    def table(w: Values, path: list[Network], inputs: Array) -> Array:
        """The sum over layers for each pair of samples, between the last network and the first."""
        backprop.bind(w, lambda time: path[round(time)], inputs)
        entries = np.empty((len(inputs), len(inputs)))
        for row, column in np.ndindex(entries.shape):
            w.let({t: len(path) - 1, s: 0, mu: row + 1, alpha: column + 1})
            entries[row, column] = w.value(by_layers)
        return entries

    @d.witness("The sum over layers is the NTK from derivatives of the forward pass, at two times of training")
    def _(w: Trial) -> None:
        network, inputs, targets = draw(w, smooth=False, depths=(1, 4))
        path = list(gradient_descent(network, inputs, targets, 0.01, w.integer("steps", 1, 5)))
        entries, explicit = table(w, path, inputs), reference.tangent_kernel(path[-1], path[0], inputs)
        w.require(np.allclose(entries, explicit, 1e-12, 1e-12), f"ΣΦG is {entries}, and the Jacobians give {explicit}")
        w.agree(K[mu, alpha](t, s), explicit[-1, -1], 1e-12)

    @d.experiment
    def _(e: Experiment) -> None:
        inputs, targets = e.rng.standard_normal((5, 4)), e.rng.choice([-1.0, 1.0], (5, 1))
        path = list(gradient_descent(ntk_network((4, 32, 32, 32, 1), e.rng, gamma=4), inputs, targets, 2, 30))
        entries = table(e, path, inputs).ravel()
        explicit = reference.tangent_kernel(path[-1], path[0], inputs).ravel()
        order = np.argsort(explicit)
        pairs, error = range(1, 26), relative_error(entries, explicit)
        lines = [theory("K", pairs, entries[order]), measured("K", pairs, explicit[order])]
        caption = "Three hidden layers of 32 units, between steps 30 and 0: ΣΦG (line) and Jacobians (markers)."
        figures = {"The NTK beside ΣΦG": plot("pair of samples, by size of entry", "K(t, s)", lines, caption)}
        e.claim("The two agree on a trained deep network", error < 1e-12, f"relative error {error:.0e}", 25, figures)

    audit(d, networks.outputs, networks.gradients, networks.kernels, training.descent, measures.errors_and_slopes)
    return Kernels(Kx, Phi, G)

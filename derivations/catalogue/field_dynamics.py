"""The forward and backward fields, with the trained part of the weights replaced by kernels."""

from derivations.catalogue.backprop_recursion import backprop_recursion
from derivations.catalogue.ntk_decomposition import ntk_decomposition
from derivations.catalogue.weight_integral import weight_integral
from derivations.proofs import Proof, Trial, derivation
from derivations.terms import ZERO, Integral, Term
from derivations.terms.build import equal, sqrt, total


@derivation(source="DMFT post, the features and gradients")
def field_dynamics(d: Proof) -> None:
    """Each field is its value under the initial weights, plus γ₀ ∫ Σ Δ times a kernel times the opposite field."""
    training, kernels, z = d.cite(weight_integral), d.cite(ntk_decomposition), d.cite(backprop_recursion).z
    net, (first, inner, readout) = training.net, training.integrals
    N, D, L, k, mu, alpha, t, s = net.N, net.D, net.L, net.k, net.mu, net.alpha, net.t, net.s
    x, phi, W0, W, h, g = net.x, net.phi, net.W0, net.W, net.h, net.g
    d.part(
        "The inner layers",
        """weight-integral gives each layer's weights as their start plus an integral of outer products. Multiplying one
        of those by a field makes an inner product, which is a kernel.""",
    )
    gamma0 = d.define(r"\gamma_0", net.gamma / sqrt(N), because="the strength of feature learning")

    def learnt(term: Term) -> Term:
        return gamma0 * Integral(s.name, ZERO, t, total(alpha, training.Delta[alpha](s) * term))

    activity, signal = phi(h[k, mu](t)), g[k + 1, mu](t)
    upward = W[k](0) @ activity / sqrt(N) + learnt(kernels.Phi[k, mu, alpha](t, s) * g[k + 1, alpha](s))
    forward = (
        d.calc(h[k + 1, mu](t))
        .eq(W[k](t) @ activity / sqrt(N), "the forward pass", by=net.forward.at())
        .eq(upward, "substitute W(t); the two activities make Φ", by=inner.at())
    ).fact
    downward = W[k](0).T @ signal / sqrt(N) + learnt(kernels.G[k + 1, mu, alpha](t, s) * phi(h[k, alpha](s)))
    backward = d.show(equal(z[k, mu](t), downward), "substitute W(t); the two gradients make G", by=inner.at())

    d.part("The edge layers")
    bottom = (
        d.calc(h[1, mu](t))
        .eq(W0(t) @ x[mu] / sqrt(D), "the first layer", by=net.first.at())
        .eq(W0(0) @ x[mu] / sqrt(D) + learnt(kernels.Kx[mu, alpha] * g[1, alpha](s)), "has Kˣ for Φ", by=first.at())
    ).fact
    top = d.show(equal(net.w(t), net.w(0) + learnt(phi(h[L, alpha](s)))), "and zᴸ = w has 1 for G", by=readout.at())

    @d.witness("Under gradient flow, the fields of every layer obey these equations", examples=5)
    def _(w: Trial) -> None:
        for level in training.run(w):
            w.let({k: level})
            w.holds(forward, backward, tolerance=1e-8)
        w.holds(bottom, top, tolerance=1e-8)

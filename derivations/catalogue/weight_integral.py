"""The weights as their initial values plus all the updates so far."""

from msgspec import Struct

from derivations.catalogue.backprop_recursion import backprop_recursion
from derivations.catalogue.perceptron import Perceptron, draw
from derivations.catalogue.trajectories import FLOW_TOLERANCE, flow
from derivations.proofs import Example, Fact, Family, Proof, Trial, derivation
from derivations.proofs.lemmas import fundamental_theorem
from derivations.terms import Derivative, Use
from derivations.terms.build import equal, sqrt, total

END = 0.02


class Training(Struct, frozen=True):
    net: Perceptron
    y: Use
    Delta: Family
    integrals: list[Fact]  # of the first layer, an inner layer and the readout, for all t

    def run(self, w: Trial) -> range:
        """Gives the names the values of a drawn network under gradient flow. Returns its inner layers."""
        network, inputs, targets = draw(w, depths=(2, 3))
        at = flow(network, inputs, targets, END, network.gamma**2)
        self.net.bind(w, at, inputs)
        w.let({self.y: targets, self.net.t: 0.75 * END, self.net.mu: w.integer("mu", 1, len(inputs))})
        return range(1, network.depth)


@derivation(source="DMFT post, the features")
def weight_integral(d: Proof) -> Training:
    """Wˡ(t) = Wˡ(0) + (γ/N) ∫ Σ Δ gˡ⁺¹ φ(hˡ)ᵀ for 0 < l < L; the edge layers have γ/√(ND) and γ/√N."""
    backprop = d.cite(backprop_recursion)
    net = backprop.net
    N, D, L, k, mu, t, s, gamma = net.N, net.D, net.L, net.k, net.mu, net.t, net.s, net.gamma
    x, phi, h, g, y = net.x, net.phi, net.h, net.g, d.vector("y", net.P)
    d.part(
        "Integrate each layer's flow",
        """The network has h¹ = W⁰x/√D, hˡ⁺¹ = Wˡϕ(hˡ)/√N and the output f = wᵀϕ(hᴸ)/(γ√N). Each layer moves by the
        errors times its gradient, which backprop-recursion gives as an outer product.""",
    )
    d.describe({y: "the targets"})
    Delta = d.define(r"\Delta", y[mu] - net.f[mu](t), t, over=[mu], because="the error")

    first, last = total(mu, Delta[mu](t) * g[1, mu](t) @ x[mu].T), total(mu, Delta[mu](t) * phi(h[L, mu](t)))
    rates = (
        gamma / (sqrt(N) * sqrt(D)) * first,
        gamma / N * total(mu, Delta[mu](t) * g[k + 1, mu](t) @ phi(h[k, mu](t)).T),
        gamma / sqrt(N) * last,
    )
    flows, integrals = [], []
    for label, layer, rate in zip(("first-layer", "inner-layers", "readout"), backprop.layers, rates, strict=True):
        own, W = layer.indices, layer.weights
        slope, loss = layer.slope[*own, mu](t), total(mu, (layer.output - y[mu]) ** 2) / 2
        flows.append(
            d.assume(f"flow-of-{label}", equal(Derivative(W, t), -(gamma**2) * Derivative(loss, W)), for_all=[*own, t])
        )
        pulls = total(mu, Delta[mu](t) * Derivative(layer.output, W))
        with d.details("the chain rule, and backpropagation"):
            chain = (
                d.calc(Derivative(W, t))
                .eq(-(gamma**2) * Derivative(loss, W), f"the flow of {layer.name}", by=flows[-1].at())
                .eq(gamma**2 * pulls, "the chain rule through the outputs", by=layer.is_output)
                .eq(gamma**2 * total(mu, Delta[mu](t) * slope), "the definition of the gradient", by=layer.slope_is)
                .eq(rate, "its value from backpropagation", by=layer.formula)
            )
        velocity = d.conclude(chain, f"how {layer.name} moves")
        d.printed_at("dmft-post.md:31")
        integrals.append(d.apply(fundamental_theorem(W, rate, t, s), "integrate over time", by=velocity))
        d.printed_at("dmft-post.md:31")

    d.part("Two errata: the edge layers")
    with d.erratum("γ/N holds only for 0 < l < L"):
        d.show(equal(rates[0], gamma / N * first), "as printed, the first layer's factor is γ/N too")
        d.printed_at("dmft-post.md:31")
    with d.erratum("the readout's factor is γ/√N"):
        d.show(equal(rates[2], gamma / N * last), "as printed, with gᴸ⁺¹ = 1")
        d.printed_at("dmft-post.md:31")

    training = Training(net, y, Delta, integrals)

    @d.example
    def _(w: Example) -> None:
        backprop.example(w, y)

    @d.witness("Under gradient flow, each layer's weights are their start plus the integral", examples=5)
    def _(w: Trial) -> None:
        for level in training.run(w):
            w.let({k: level})
            w.holds(integrals[1], tolerance=1e-8)
        w.holds(integrals[0], integrals[2], tolerance=1e-8)
        w.holds(*flows, tolerance=FLOW_TOLERANCE)

    return training

"""Backpropagation, and the gradient of the output by each layer's weights."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
from msgspec import Struct

from derivations.catalogue.experiments.kernel_cost import kernel_cost
from derivations.catalogue.library import TANH, Array, Network, fields, from_weights, jacobian
from derivations.catalogue.perceptron import Perceptron, draw
from derivations.catalogue.trajectories import FLOW_TOLERANCE, trajectory
from derivations.proofs import Example, Fact, Family, Proof, Trial, derivation
from derivations.proofs.lemmas import equal_derivatives
from derivations.proofs.values import Values
from derivations.terms import ONE, Derivative, Hadamard, Term, Use
from derivations.terms.build import equal, sqrt

LARGEST = 6  # size of the example
WEIGHTS = (1, -1, 0.5, 1, 0.5, -0.5, -1)  # which it repeats


class Layer(Struct, frozen=True):
    """One set of weights at time t, and how the output for sample μ depends on it."""

    name: str
    weights: Term
    indices: tuple[Use, ...]  # none, or the number k of an inner layer
    output: Term  # f, written through these weights
    is_output: Fact
    slope: Family  # ∂f/∂weights, over the indices and μ
    slope_is: Fact  # that definition
    formula: Fact  # the slope in terms of g and φ(h), for all indices, μ and t


class Backprop(Struct, frozen=True):
    net: Perceptron
    layers: tuple[Layer, Layer, Layer]
    z: Family

    def bind(self, w: Values, at: Callable[[float], Network], x: Array) -> None:
        """Gives the names the values of a network in training. The slopes are the rows of its explicit Jacobian."""
        self.net.bind(w, at, x)
        rows = cache(lambda t: at(t).at(jacobian(at(t), x)).weights)
        first, inner, readout = (layer.slope for layer in self.layers)
        w.let({first: lambda mu, t: rows(t)[0][mu - 1], readout: lambda mu, t: rows(t)[-1][mu - 1, 0]})
        w.let({inner: lambda k, mu, t: rows(t)[k][mu - 1]})

    def example(self, w: Example, y: Use | None = None) -> None:
        """A small network in training. Without a rule of its forward pass, what that rule gives is of other inputs."""
        net = self.net
        width, depth, *shape = (int(w.choose(*pair, by=0)) for pair in ((net.N, 2), (net.L, 2), (net.P, 2), (net.D, 3)))
        if max(width, depth, *shape) > LARGEST:
            raise ValueError(f"the sizes of this network go up to {LARGEST}")
        inputs, scale = w.choose(net.x, np.resize([1, -1, 2, 2, 0, 2, -1], shape)), w.choose(net.gamma, 2, by=0.5)
        sizes = inputs.shape[1], *[width] * depth, 1
        network = from_weights([np.resize(WEIGHTS[n % 3 :], (b, a)) for n, (a, b) in enumerate(pairwise(sizes))], TANH)
        network = replace(network, scales=tuple(size**-0.5 for size in network.sizes[:-1]), gamma=scale)
        targets = np.resize([1.0, -1.0], len(inputs))
        at = trajectory(network, inputs, (targets if y is None else w.choose(y, targets, by=0.5))[:, None], scale**2)
        (net if w.drops(net.first, net.forward) else self).bind(w, at, inputs)
        if w.drops(net.first):
            w.let({net.x: 2 * inputs})
        if w.drops(net.forward):
            w.let({net.h: lambda l, mu, t: fields(at(t), l * inputs).h[l][mu - 1]})
            w.let({net.g: lambda l, mu, t: fields(at(t), l * inputs).g[l][mu - 1]})
        w.let({net.t: w.vary(0.5, by=0.25), net.s: 0.25, net.mu: 1, net.alpha: len(inputs), net.k: 1, net.l: 1})
        fitted = net.phi, net.h, net.f, net.g, net.F, *(layer.slope for layer in self.layers)
        w.describe(f"a tanh network with L = {depth} and N = {width}, under gradient flow", *fitted)


@derivation(source="DMFT post, the gradients")
def backprop_recursion(d: Proof) -> Backprop:
    """gˡ = φ′(hˡ) ⊙ zˡ, where zˡ = Wˡᵀgˡ⁺¹/√N below the top and zᴸ = w."""
    d.part(
        "The network, seen from each layer",
        "Fˡ stands for all the layers above l, so that the depth is never unfolded. Every Fˡ gives the same output.",
    )
    net = Perceptron(d)
    N, D, L, l, k, mu, t, gamma = net.N, net.D, net.L, net.l, net.k, net.mu, net.t, net.gamma
    x, phi, W0, W, w, h, F, f, g = net.x, net.phi, net.W0, net.W, net.w, net.h, net.F, net.f, net.g

    below, inner = h[k, mu](t), W[k](t) @ phi(h[k, mu](t)) / sqrt(N)
    so_far = d.assume("induction", equal(F[k](below, t), f[mu](t)))
    with d.details("an induction on l"):
        climbs = (
            d.calc(F[k + 1](h[k + 1, mu](t), t))
            .eq(F[k + 1](inner, t), "the forward pass", by=net.forward.at())
            .eq(F[k](below, t), "which is what Fᵏ does", by=net.above.at(k, t, below))
            .eq(f[mu](t), "the inductive hypothesis", by=so_far)
        )
    same = equal(F[l](h[l, mu](t), t), f[mu](t))
    outputs = d.induct(
        same, l, "the output is the same from every layer", base=net.f_is.at(), given=so_far, step=climbs
    )

    d.part("The backward recursion", "Differentiate one layer at a time, from the readout down.")
    z = d.define(
        r"z^{\bullet}", W[k](t).T @ g[k + 1, mu](t) / sqrt(N), t, over=[k, mu], because="the signal from above"
    )
    d.printed_at("dmft-post.md:37")
    rise, u = phi.prime(), net.u
    with d.details("the chain rule through one layer"):
        one_layer = equal_derivatives(F[k](u, t), F[k + 1](W[k](t) @ phi(u) / sqrt(N), t), u)
        rule = d.apply(one_layer, "differentiate one layer", by=net.above.at(k, t))
        chain = (
            d.calc(g[k, mu](t))
            .eq(gamma * sqrt(N) * Derivative(F[k](below, t), below), "the definition of g", by=net.g_is.at(k))
            .eq(gamma * sqrt(N) * Derivative(F[k + 1](inner, t), below), "go up one layer", by=rule.at(below))
            .eq(Hadamard(rise(below), z[k, mu](t)), "the chain rule", by=[net.g_is.at(k + 1), net.forward.at()])
        )
        d.printed_at("dmft-post.md:37")
    recursion = d.conclude(chain, "the backward recursion")
    d.printed_at("dmft-post.md:37")
    with d.details("differentiate the readout"):
        readout = equal_derivatives(F[L](u, t), w(t).T @ phi(u) / (gamma * sqrt(N)), u)
        rule = d.apply(readout, "differentiate the readout", by=net.readout.at(t))
    highest = equal(g[L, mu](t), Hadamard(rise(h[L, mu](t)), w(t)))
    top = d.show(highest, "at the top, z is w", by=[net.g_is.at(L), rule.at(h[L, mu](t))])

    d.part("The gradient by the weights", "A layer's weights reach the output only through the fields that they feed.")

    def layer(name: str, weights: Use, output: Term, level: Term, feeds: Fact, slope: Term, *uses: Fact) -> Layer:
        indices = (k,) if k.name in weights.free else ()
        with d.details(f"the chain rule for {name}"):
            is_output = (
                d.calc(output)
                .eq(F[level](h[level, mu](t), t), f"the output, written through {name}", by=feeds)
                .eq(f[mu](t), "is the output from that layer", by=outputs.at(level))
            )
            symbol, derivative = rf"\nabla_{{{weights.name.latex}}} f", Derivative(output, weights)
            gradient, meaning = d.name_functions(symbol, derivative, t, over=[*indices, mu], because=f"∂f by {name}")
            formula = (
                d.calc(gradient[*indices, mu](t))
                .eq(derivative, "by definition", by=meaning.at())
                .eq(slope, f"the chain rule for {name}", by=uses)
            )
        outer = d.conclude(formula, f"the gradient by {name} is an outer product")
        d.printed_at("dmft-post.md:19")
        everywhere = d.generalise(outer, *indices, mu, t)
        return Layer(name, weights, indices, output, d.generalise(is_output, mu, t), gradient, meaning, everywhere)

    feeds, slope = net.first.at(), g[1, mu](t) @ x[mu].T / (gamma * sqrt(N) * sqrt(D))
    first = layer("the first layer", W0(t), F[1](W0(t) @ x[mu] / sqrt(D), t), ONE, feeds, slope, feeds, net.g_is.at(1))
    feeds, slope = net.forward.at(), g[k + 1, mu](t) @ phi(below).T / (gamma * N)
    middle = layer("an inner layer", W[k](t), F[k + 1](inner, t), k + 1, feeds, slope, feeds, net.g_is.at(k + 1))
    feeds, slope = net.readout.at(t, h[L, mu](t)), phi(h[L, mu](t)) / (gamma * sqrt(N))
    layers = first, middle, layer("the readout", w(t), w(t).T @ slope, L, feeds, slope)

    @d.example
    def _(w: Example) -> None:
        Backprop(net, layers, z).example(w)

    @d.witness("Backpropagation gives the derivatives by every layer's field and weights", examples=8)
    def _(w: Trial) -> None:
        network, inputs, _ = draw(w)
        sample = w.integer("mu", 1, len(inputs))
        w.let({t: 0, mu: sample, net.u: w.rng.standard_normal(network.sizes[1])})
        Backprop(net, layers, z).bind(w, lambda time: network, inputs)
        w.holds(net.first, net.forward, net.above, net.readout, net.f_is, outputs, *(item.formula for item in layers))
        w.holds(net.g_is, top, *(item.slope_is for item in layers), tolerance=FLOW_TOLERANCE)
        for level in range(1, network.depth):
            w.let({k: level})
            w.holds(recursion, tolerance=FLOW_TOLERANCE)
            w.agree(z[k, mu](t), fields(network, inputs).z[level][sample - 1])

    kernel_cost(d)
    return Backprop(net, layers, z)

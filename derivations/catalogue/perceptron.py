"""The network of the DMFT post, at any depth L and width N, as names and hypotheses.

Depth is never unfolded. Fˡ(u, t) is the output when layer l's pre-activations are u: it stands for all the layers
above, and the weights Wˡ reach the output only through Fˡ⁺¹.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from derivations.catalogue.audits import reference
from derivations.catalogue.library import RELU, SOFTPLUS, TANH, Array, Network, fields, ntk_network
from derivations.proofs import Proof, Trial
from derivations.proofs.values import Values
from derivations.terms.build import equal, sqrt


class Perceptron:
    def __init__(self, d: Proof) -> None:
        self.N, self.D, self.L, self.P = N, D, L, P = d.sizes("N D L P")
        self.l, self.k = l, k = d.index("l", 1, L), d.index("k", 1, L - 1)
        self.mu, self.alpha = mu, _ = d.index(r"\mu", 1, P), d.index(r"\alpha", 1, P)
        self.t, self.s, self.u = t, _, u = d.real("t"), d.real("s"), d.vector("u", N)
        self.gamma = gamma = d.positive(r"\gamma")
        self.x = x = d.family("x", D, over=[mu])
        self.phi = phi = d.function(r"\phi")
        self.W0 = W0 = d.function("W^{0}", shape=(N, D))
        self.W = W = d.functions(r"W^{\bullet}", shape=(N, N), over=[k])
        self.w = w = d.function("w", shape=N)
        self.h = h = d.functions(r"h^{\bullet}", shape=N, over=[l, mu])
        self.F = F = d.functions(r"F^{\bullet}", u, t, over=[l])
        d.describe({D: "the number of inputs", N: "the width", L: "the number of hidden layers"})
        d.describe({P: "the number of samples", (mu, self.alpha): "any sample", l: "a hidden layer"})
        d.describe({k: "a hidden layer below the top", (t, self.s): "any time in training", x: "the inputs"})
        d.describe({phi: "the activation", gamma: "the scale of the output", W0: "the first layer's weights"})
        d.describe({W: "the weights from layer k to k + 1", w: "the readout's weights"})
        d.describe({h: "the fields of layer l, before ϕ", u: "any fields"})
        d.describe({F: "the output, as a function of the fields of layer l"})

        self.first = d.assume("first-layer", equal(h[1, mu](t), W0(t) @ x[mu] / sqrt(D)), for_all=[mu, t])
        self.forward = d.assume(
            "forward", equal(h[k + 1, mu](t), W[k](t) @ phi(h[k, mu](t)) / sqrt(N)), for_all=[k, mu, t]
        )
        self.above = d.assume("layers", equal(F[k](u, t), F[k + 1](W[k](t) @ phi(u) / sqrt(N), t)), for_all=[k, t, u])
        self.readout = d.assume("readout", equal(F[L](u, t), w(t).T @ phi(u) / (gamma * sqrt(N))), for_all=[t, u])

        self.f, self.f_is = d.name_functions("f", F[1](h[1, mu](t), t), t, over=[mu], because="the output")
        slope = F[l].prime(latex=r"\nabla F^{\bullet}")
        self.g, self.g_is = d.name_functions(
            r"g^{\bullet}",
            gamma * sqrt(N) * slope(h[l, mu](t), t),
            t,
            over=[l, mu],
            because="γ√N ∂f/∂hˡ",
        )
        d.printed_at("dmft-post.md:13")

    def bind(self, w: Values, at: Callable[[float], Network], x: Array) -> None:
        """Gives the names the values of a network in training. h, g and f are from `numeric`; φ and F are not."""
        network, seen = at(0), cache(lambda time: fields(at(time), x))
        phi = reference.ACTIVATIONS[network.activation.name]
        w.let({self.L: network.depth, self.D: network.sizes[0], self.N: network.sizes[1], self.P: len(x)})
        w.let({self.gamma: network.gamma, self.x: x, self.phi: phi})
        w.let({self.W0: lambda t: at(t).weights[0], self.w: lambda t: at(t).weights[-1][0]})
        w.let({self.W: lambda k, t: at(t).weights[k], self.h: lambda l, mu, t: seen(t).h[l][mu - 1]})
        w.let({self.F: lambda l, u, t: reference.outputs(network, at(t).theta, phi(np.reshape(u, (1, -1))), l)[0, 0]})
        w.let({self.f: lambda mu, t: seen(t).f[mu - 1], self.g: lambda l, mu, t: seen(t).g[l][mu - 1]})


def draw(w: Trial, smooth: bool = True, depths: tuple[int, int] = (1, 3)) -> tuple[Network, Array, Array]:
    """A small network with inputs and targets."""
    sizes = (w.integer("D", 1, 3), *[w.integer("N", 1, 4)] * w.integer("L", *depths), 1)
    activation = w.choice("phi", [TANH, SOFTPLUS] if smooth else [TANH, SOFTPLUS, RELU])
    x = w.rng.standard_normal((w.integer("P", 1, 3), sizes[0]))
    return ntk_network(sizes, w.rng, activation, w.real("gamma", 0.7, 2)), x, w.rng.standard_normal((len(x), 1))

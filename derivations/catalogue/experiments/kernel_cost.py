"""What the tangent kernel costs, in multiplications: a part of `backprop-recursion`."""

from derivations.catalogue.library import count_products, fields, ntk_by_layers, ntk_network
from derivations.proofs import Proof, Trial
from derivations.terms import BigO, term


def kernel_cost(d: Proof) -> None:
    d.part("What the kernel costs, and an erratum", "Count the multiplications in the two passes and in Σ Φ G.")
    N, L, D = d.sizes("N L D")
    passes = d.define(
        r"C_{\mathrm{fields}}", D * N + 2 * (L - 1) * N**2 + 2 * N, because="the cost of h and g, for one sample"
    )
    contraction = d.define(r"C_{\mathrm{sum}}", D + 2 * L * N + 1, because="the cost of Σ Φ G, for one pair of samples")
    d.show(BigO(contraction, term(0), N * L, N.name), "given h and g, the kernel costs O(NL)", by="taylor")
    d.show(BigO(passes + contraction, term(0), N**2 * L, N.name), "from the weights, it costs O(N²L)", by="taylor")
    with d.erratum("O(NL) holds only once h and g are known, and they cost O(N²L)"):
        d.show(BigO(passes + contraction, term(0), N * L, N.name), "as printed, the kernel costs O(NL)")
        d.printed_at("dmft-post.md:25")

    @d.witness("These costs are the multiplications counted in a real network's matrix products")
    def _(t: Trial) -> None:
        width, depth, inputs = t.integer("N", 1, 16), t.integer("L", 1, 4), t.integer("D", 1, 5)
        network, x = ntk_network((inputs, *[width] * depth, 1), t.rng), t.rng.standard_normal((1, inputs))
        t.let({N: width, L: depth, D: inputs})
        t.agree(passes, count_products(lambda watch: fields(network, watch(x))))
        t.agree(passes + contraction, count_products(lambda watch: ntk_by_layers(*[fields(network, watch(x))] * 2)))

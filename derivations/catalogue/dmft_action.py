"""The mean-field action for one hidden layer, on a grid of T pairs of a sample and a time.

Site i has its own initial values ωᵢ = (χᵢ, ξᵢ). Given the errors Δ, they fix its activities φ(ωᵢ) and gradients g(ωᵢ).
"""

import itertools

import numpy as np

from derivations.catalogue.audits import audit, mean_field
from derivations.catalogue.library import Problem, draw_sites, overlap, solve
from derivations.proofs import Example, Proof, Trial, derivation
from derivations.proofs.lemmas import independent_sum
from derivations.terms import At, Expectation, Term, Trace
from derivations.terms.build import exp, log, total


@derivation(source="DMFT post, the delta functions and the action")
def dmft_action(d: Proof) -> None:
    """Once the kernels are fixed by delta functions, the sites factorise and the integrand is exp(NS)."""
    d.part(
        "Three formal steps, taken on trust",
        """Delta functions fix each field χ and each kernel Φ or G to its value in the network. Writing one as a Fourier
        integral brings in a conjugate, which wears a hat.""",
    )
    d.trust(
        r"1 = \int \frac{d\chi \, d\hat\chi}{(2\pi)^N} \exp\left(i \hat\chi \cdot (\chi - W^0 x / \sqrt{D})\right)",
        "the Fourier form of a delta function is an identity of distributions; single-site-law proves its result",
    )
    d.printed_at("dmft-post.md:45")
    d.trust(
        r"\delta(\hat\chi - i j) = \int \frac{d\chi}{(2\pi)^P} \exp\left(\chi \cdot (i \hat\chi + j)\right)",
        "a delta function of an imaginary argument is formal; single-site-law proves its result",
    )
    d.printed_at("dmft-post.md:88")
    d.trust(
        r"Z \propto \int \prod_{\mu, \alpha, t, s} d\Phi \, d\hat\Phi \, dG \, d\hat{G} \, \exp(N S)",
        "the measure over kernels at all pairs of times is formal; dmft-saddle tests its consequences",
    )
    d.printed_at("dmft-post.md:65")

    d.part("The sites factorise", "With the kernels fixed, the exponent is a sum with one term for each hidden unit.")
    N, T, n = d.sizes("N T n")
    i, u = d.index("i", 1, N), d.vector("u", n)
    omega, j = d.copies(r"\omega", n, over=[i]), d.family("j", n, over=[i])
    phi, g = d.function(r"\phi", u, shape=T), d.function("g", u, shape=T)
    Phi, Phi_hat, G, G_hat = (d.matrix(name, T, T) for name in (r"\Phi", r"\hat\Phi", "G", r"\hat{G}"))
    d.describe(
        {N: "the number of sites, or hidden units", i: "a site", T: "the number of pairs of a sample and a time"}
    )
    d.describe({n: "the number of initial values of a site", omega: "those values", u: "any such values"})
    d.describe({j: "their sources", (phi, g): "the activities and the gradients that they lead to"})
    d.describe({(Phi, G): "the two kernels", (Phi_hat, G_hat): "their conjugates"})

    def pairing(hat: Term, kernel: Term) -> Term:
        return Trace(hat.T @ kernel)

    tilt = j[i].T @ u - phi(u).T @ Phi_hat @ phi(u) - g(u).T @ G_hat @ g(u)
    own = At(u.name, omega[i], tilt)
    Z1 = d.define(r"\mathcal{Z}", Expectation(exp(own)), over=[i], because="one site's tilted MGF")
    d.printed_at("dmft-post.md:65")
    finite = d.assume("finite", Expectation(exp(own)) > 0, for_all=[i])
    kernels = pairing(Phi_hat, Phi) + pairing(G_hat, G)
    S = d.define("S", kernels + total(i, log(Z1[i])) / N, because="the action")
    d.printed_at("dmft-post.md:65")

    features, gradients = (total(i, field(omega[i]) @ field(omega[i]).T) for field in (phi, g))
    exponent = total(i, j[i].T @ omega[i]) - pairing(Phi_hat, features) - pairing(G_hat, gradients)
    with d.details("the mean of a product of independent factors"):
        sites = d.apply(independent_sum(tilt, u, omega[i]), "the sites are independent", by=finite)
    chain = (
        d.calc(exp(N * kernels) * Expectation(exp(exponent)))
        .eq(exp(N * kernels) * Expectation(exp(total(i, own))), "each kernel is a sum over sites")
        .eq(exp(N * kernels) * exp(total(i, log(Z1[i]))), "so the average factorises", by=sites)
        .eq(exp(N * S), "the definition of S")
    )
    d.conclude(chain, "the integrand is exp(NS)")

    @d.example
    def _(w: Example) -> None:
        inputs, starts = np.array([1, -0.5]), w.vary([[1, 2], [-1, 1]], by=0.5)
        w.let(
            {phi: lambda start: np.tanh(start[0] * inputs), g: lambda start: start[1] / np.cosh(start[0] * inputs) ** 2}
        )
        w.let({j: [[0.5, 0], [0.2, -0.1]], Phi: [[0.6, -0.4], [-0.4, 0.2]], G: [[0.4, 0.8], [0.8, 1.5]]})
        w.let({Phi_hat: [[0.5, 0.1], [0.1, 0.2]], G_hat: [[0.2, -0.1], [-0.1, 0.1]]})
        w.sample({omega: [list(pair) for pair in itertools.product(starts, repeat=2)]})
        w.describe("two tanh sites at their start, on the inputs 1 and −0.5", phi, g)

    @d.witness("Enumerating every choice of N sites from the solver gives exp(NS)", examples=6)
    def _(w: Trial) -> None:
        samples, width = w.integer("P", 1, 2), w.integer("N", 1, 3)
        problem = Problem(w.rng.standard_normal((samples, 3)), w.rng.choice([-1.0, 1.0], samples), steps=2)
        normals = w.rng.standard_normal((2, samples + 1))
        starts, history = np.vstack(draw_sites(problem, normals)).T, solve(problem, normals)
        paths = [field.reshape(-1, len(starts)) for field in (history.phi, history.g)]
        fixed, sources = 0.1 * w.rng.standard_normal((4, 3 * samples, 3 * samples)), w.rng.random((width, samples + 1))

        def site(start: np.ndarray) -> int:
            return int(np.abs(starts - start).sum(axis=1).argmin())

        def weight(chosen: list[int]) -> float:
            measured = [overlap(path[:, chosen], path[:, chosen]) for path in paths]
            return float(np.exp(width * (fixed[2:] * (fixed[:2] - measured)).sum() + (sources * starts[chosen]).sum()))

        w.let({N: width, n: samples + 1, j: sources, Phi: fixed[0], G: fixed[1], Phi_hat: fixed[2], G_hat: fixed[3]})
        w.let({phi: lambda start: paths[0][:, site(start)], g: lambda start: paths[1][:, site(start)]})
        choices = [list(chosen) for chosen in itertools.product(range(len(starts)), repeat=width)]
        w.sample({omega: [starts[chosen] for chosen in choices]})
        w.agree(exp(N * S), np.mean([weight(chosen) for chosen in choices]))

    audit(d, mean_field.solvers)

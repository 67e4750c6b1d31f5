"""The audit of the mean field, against the equations of one site."""

import numpy as np

from derivations.catalogue import library
from derivations.catalogue.audits import defines, reference, same, twins
from derivations.catalogue.library import Array, History, Problem
from derivations.proofs import Trial


@defines("Both solvers, and a finite network, follow the equations of a site", examples=2)
def solvers(w: Trial) -> None:
    samples, gamma0, dt = w.integer("P", 3, 4), w.real("gamma_0", 1.2, 2), w.real("dt", 0.02, 0.08)
    for inputs, options in (5, ()), (2, (gamma0, dt, 3, library.SOFTPLUS)):
        x, y = w.rng.uniform(-1, 1, (samples, inputs)), w.rng.standard_normal(samples)
        problem, kernel = Problem(x, y, *options), x @ x.T / inputs
        settings = problem.gamma0, problem.dt, problem.steps, problem.activation
        w.require(settings == (options or (1, 0.1, 40, library.TANH)), "the problem has other settings than stated")
        normals = np.sqrt(7) * np.linalg.qr(w.rng.standard_normal((7, samples + 1))).Q  # of unit covariance exactly
        chi, xi = library.draw_sites(problem, normals)
        same(w, "the covariance of χ", chi @ chi.T / 14, kernel)
        same(w, "the pairs of sites", [*chi[:, 7:], xi[:7], -xi[7:]], [*chi[:, :7], normals[:, 0], normals[:, 0]])
        same(w, "the covariance of χ and ξ", chi[:, :7] @ xi[:7], np.zeros(samples))
        _follows(w, "the solver", library.solve(problem, normals), _sites(problem, chi, xi))
        iterated = _sites(problem, chi, xi, by_kernel=True)
        _follows(w, "the fixed point", library.solve_by_iteration(problem, normals), iterated, 1e-5)
        rng, twin = twins(w)
        h, z = x @ twin.standard_normal((6, inputs)).T / np.sqrt(inputs), twin.standard_normal(6)
        _follows(w, "the finite network", library.train_finite(problem, 6, rng), _sites(problem, h, z))


def _sites(problem: Problem, h: Array, z: Array, by_kernel: bool = False) -> list[Array]:
    """φ, g and f by Euler's method. The output is ⟨zφ⟩/γ₀, or else follows df/dt = (Φ + G ⊙ Kˣ)Δ from 0."""
    x, y, gamma0, dt, name = problem.x, problem.y, problem.gamma0, problem.dt, problem.activation.name
    moments, f, kernel = [], np.zeros(len(y)), x @ x.T / x.shape[1]
    for _ in range(problem.steps + 1):
        phi, g = reference.ACTIVATIONS[name](h), reference.slope(name, h) * z
        f = f if by_kernel else (z * phi).mean(axis=1) / gamma0
        moments.append((phi, g, f))
        h, z = h + dt * gamma0 * np.einsum("pq,q,qi->pi", kernel, y - f, g), z + dt * gamma0 * (y - f) @ phi
        f = f + dt * (phi @ phi.T + g @ g.T * kernel) @ (y - f) / len(z)
    return [np.array(field) for field in zip(*moments, strict=True)]


def _follows(w: Trial, what: str, history: History, fields: list[Array], tolerance: float = 1e-9) -> None:
    kernels = [np.einsum("tpi,sqi->tpsq", field, field) / field.shape[-1] for field in fields[:2]]
    found = history.phi, history.g, history.f, history.feature_kernel, history.gradient_kernel
    for name, ours, expected in zip("φgfΦG", found, fields + kernels, strict=True):
        same(w, f"{name} of {what}", ours, expected, tolerance)

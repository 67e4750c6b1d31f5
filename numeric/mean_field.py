"""The infinite-width limit of a network with one hidden layer, at γ = γ₀√N and η = γ².

A hidden unit becomes a *site*, which starts at h = χ ~ N(0, Kˣ) and z = ξ ~ N(0, 1) and feels the others only through
the errors Δ = y − f:

    dh/dt = γ₀ Kˣ (Δ ⊙ g),      dz/dt = γ₀ Δ·φ(h),      g = φ′(h) z

Kernels are averages over sites. The two solvers close these equations in different ways, and agree to O(dt).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from numeric.activations import TANH, Activation
from numeric.arrays import Array
from numeric.kernels import fields, overlap
from numeric.network import ntk_network
from numeric.training import gradient_descent


@dataclass(frozen=True, eq=False)
class Problem:
    x: Array  # (samples, inputs)
    y: Array  # (samples,)
    gamma0: float = 1.0
    dt: float = 0.1
    steps: int = 40
    activation: Activation = TANH

    @property
    def input_kernel(self) -> Array:
        return overlap(self.x, self.x)


@dataclass(frozen=True, eq=False)
class History:
    """The sites of the mean field, or the hidden units of a network, at the times 0, dt, ..., steps·dt."""

    phi: Array  # (times, samples, sites)
    g: Array  # (times, samples, sites)
    f: Array  # (times, samples)

    @property
    def feature_kernel(self) -> Array:
        """Φ[t, μ, s, α] = ⟨φ_μ(t) φ_α(s)⟩."""
        return _two_time(self.phi)

    @property
    def gradient_kernel(self) -> Array:
        """G[t, μ, s, α] = ⟨g_μ(t) g_α(s)⟩."""
        return _two_time(self.g)


def draw_sites(problem: Problem, normals: Array) -> tuple[Array, Array]:
    """χ (samples, sites) and ξ (sites,) from standard normals (pairs, samples + 1).

    Each χ is used with both ξ and −ξ, so that the output starts at exactly 0, as it does at infinite width.
    """
    variances, directions = np.linalg.eigh(problem.input_kernel)
    chi = directions * np.sqrt(variances.clip(0)) @ normals[:, 1:].T
    return np.hstack([chi, chi]), np.hstack([normals[:, 0], -normals[:, 0]])


def solve(problem: Problem, normals: Array) -> History:
    """Go forward in time once, reading the output off the sites: f = ⟨z φ(h)⟩ / γ₀."""
    return _follow_sites(problem, normals, lambda t, phi, z: phi @ z / (problem.gamma0 * len(z)))


def solve_by_iteration(problem: Problem, normals: Array, tolerance: float = 1e-6) -> History:
    """Alternate between the sites and df/dt = (Φ + G ⊙ Kˣ) Δ, until each reproduces the other."""
    f = np.zeros((problem.steps + 1, len(problem.y)))

    def guess(t: int, phi: Array, z: Array) -> Array:
        return np.asarray(f[t])

    # The output at one time depends only on earlier times, so each round settles at least one more of them.
    for _ in range(problem.steps + 1):
        history = _follow_sites(problem, normals, guess)
        kernels = overlap(history.phi, history.phi) + overlap(history.g, history.g) * problem.input_kernel
        for t in range(problem.steps):
            f[t + 1] = f[t] + problem.dt * kernels[t] @ (problem.y - f[t])
        if np.abs(f - history.f).max() <= tolerance:
            break
    return history


def train_finite(problem: Problem, width: int, rng: np.random.Generator) -> History:
    """What the theory is about: a real network of this width, trained by gradient descent."""
    gamma = problem.gamma0 * width**0.5
    network = ntk_network((problem.x.shape[1], width, 1), rng, problem.activation, gamma)
    trajectory = gradient_descent(network, problem.x, problem.y[:, None], gamma**2 * problem.dt, problem.steps)
    moments = [fields(network, problem.x) for network in trajectory]
    return History(
        np.stack([moment.phi[1] for moment in moments]),
        np.stack([moment.g[1] for moment in moments]),
        np.stack([moment.f for moment in moments]),
    )


def _follow_sites(problem: Problem, normals: Array, output: Callable[[int, Array, Array], Array]) -> History:
    """Euler steps of the site equations, where `output(t, φ, z)` says what f is."""
    h, z = draw_sites(problem, normals)
    times, pace = problem.steps + 1, problem.gamma0 * problem.dt
    phi, g, f = np.empty((times, *h.shape)), np.empty((times, *h.shape)), np.empty((times, len(h)))
    for t in range(times):
        phi[t] = problem.activation.value(h)
        g[t] = problem.activation.slope_from_value(phi[t]) * z
        f[t] = output(t, phi[t], z)
        delta = problem.y - f[t]
        h = h + pace * problem.input_kernel * delta @ g[t]
        z = z + pace * delta @ phi[t]
    return History(phi, g, f)


def _two_time(field: Array) -> Array:
    rows = field.reshape(-1, field.shape[-1])
    return overlap(rows, rows).reshape(field.shape[:2] * 2)

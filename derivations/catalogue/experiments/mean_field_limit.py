"""The test of what `dmft-saddle` takes on trust: finite networks approach the mean field, at the rate 1/√N."""

from dataclasses import replace

import numpy as np

from derivations.catalogue.audits import audit, mean_field, measures
from derivations.catalogue.experiments.figures import listed, measured, plot, power
from derivations.catalogue.experiments.progress import track
from derivations.catalogue.library import (
    Array,
    History,
    Problem,
    power_law,
    relative_error,
    solve,
    solve_by_iteration,
    train_finite,
)
from derivations.proofs import Experiment, Proof, derivation

SAMPLES, INPUTS = 4, 8
WIDTHS = (64, 256, 1024, 4096)
NETWORKS = 40  # of each width
PAIRS = 2**15  # of sites
NAMES = ("Φ", "G", "f")


@derivation(source="DMFT post, the saddle point", slow=True)
def mean_field_limit(d: Proof) -> None:
    """Finite networks approach the mean-field solution like 1/√N, and a lazy kernel in its place fails."""
    d.trust(
        r"\lim_{N \to \infty} \Phi_{\mu\alpha}(t, s) = \langle \phi(h_\mu(t)) \, \phi(h_\alpha(s)) \rangle",
        "the infinite-width limit of dmft-saddle, and likewise for G; its consequences are tested here",
    )
    d.printed_at("dmft-post.md:80")
    d.experiment(_compare_widths)
    audit(d, mean_field.solvers, measures.errors_and_slopes)


def _compare_widths(e: Experiment) -> None:
    # Sobol points make the solver's own noise far smaller than that of the widest network.
    from scipy.stats import qmc

    x = e.rng.standard_normal((SAMPLES, INPUTS))
    problem = Problem(x * np.sqrt(INPUTS) / np.linalg.norm(x, axis=1, keepdims=True), np.resize([1.0, -1.0], SAMPLES))
    normals = qmc.MultivariateNormalQMC(np.zeros(SAMPLES + 1), seed=e.rng).random(PAIRS)
    limit = _observables(solve(problem, normals))
    lazy = _observables(solve(replace(problem, gamma0=0.01), normals))[0]

    squares = np.zeros((len(NAMES) + 1, len(WIDTHS)))
    for _ in track(range(NETWORKS)):
        for column, width in enumerate(WIDTHS):
            found = _observables(train_finite(problem, width, e.rng))
            squares[:, column] += np.square([*map(relative_error, found, limit), relative_error(lazy, found[0])])
    *errors, misses = np.sqrt(squares / NETWORKS)

    slopes = [power_law(WIDTHS, error) for error in errors]
    series = [
        *(measured(name, WIDTHS, error) for name, error in zip(NAMES, errors, strict=True)),
        *(power(name, WIDTHS, error, -0.5) for name, error in zip(NAMES, errors, strict=True)),
        measured("Φ against a lazy kernel", WIDTHS, misses, joined=True),
    ]
    caption = f"Root mean square over {NETWORKS} networks of each width. The lines have slope −1/2."
    e.claim(
        "Finite networks approach the mean-field Φ, G and f with slope −0.5 ± 0.1 in the width",
        all(abs(slope + 0.5) <= 0.1 for slope in slopes),
        measured=f"slopes {listed(slopes, '.2f')}",
        samples=NETWORKS * len(WIDTHS),
        figures={
            "Convergence to the mean field": plot("width N", "relative error", series, caption, log="xy"),
            "slopes": dict(zip(NAMES, slopes, strict=True)),
        },
    )
    e.claim(
        "A lazy kernel (γ₀ = 0.01) in its place fails: it stays over five times as far from the widest networks",
        power_law(WIDTHS, misses) > -0.1 and misses[-1] > 5 * errors[0][-1],
        measured=f"it misses Φ by {misses[-1]:.0%}, with slope {power_law(WIDTHS, misses):.2f}",
        samples=NETWORKS * len(WIDTHS),
    )
    _compare_solvers(e, problem, normals[:1024])


def _compare_solvers(e: Experiment, problem: Problem, normals: Array) -> None:
    """The first solver is, algebraically, one very wide network. The second goes through the kernel equation."""
    grids = [replace(problem, dt=problem.dt / split, steps=problem.steps * split) for split in (1, 2, 4)]
    gaps = [relative_error(*(f(grid, normals).feature_kernel for f in (solve_by_iteration, solve))) for grid in grids]
    steps = [grid.dt for grid in grids]
    e.claim(
        "The fixed point of df/dt = (Φ + G ⊙ Kˣ)Δ agrees with the solver to O(dt)",
        gaps[0] < 0.02 and abs(power_law(steps[1:], gaps[1:]) - 1) <= 0.3,
        measured=f"Φ differs by {listed(gaps, '.1e')} at dt = {listed(steps, 'g')}",
        samples=len(grids),
    )


def _observables(history: History) -> tuple[Array, Array, Array]:
    return history.feature_kernel, history.gradient_kernel, history.f

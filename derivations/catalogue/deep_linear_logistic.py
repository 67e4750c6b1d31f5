"""A two-layer linear network learns each mode along a logistic curve.

Only the start is assumed aligned and balanced. Three vectors measure the departure from that state, and they obey a
linear equation, so they stay at zero.
"""

import numpy as np

from derivations.catalogue.audits import audit, linear_models, networks, training
from derivations.catalogue.experiments.figures import measured, plot, theory
from derivations.catalogue.library import aligned_network, gradient_flow, mode_strengths, white_task
from derivations.catalogue.trajectories import FLOW_TOLERANCE, flow
from derivations.proofs import Experiment, Proof, Trial, derivation
from derivations.proofs.lemmas import ode_uniqueness, zero_derivative
from derivations.terms import INFINITY, ZERO, Derivative, Filled, Identity, Limit, Norm, Term, Use
from derivations.terms.build import Function, equal, exp


@derivation(source="generalisation chapter, section 6")
def deep_linear_logistic(d: Proof) -> tuple[Use, Use, Use, Function]:
    """From an aligned, balanced start, each mode obeys τ da/dt = 2a(s − a) and follows the logistic curve."""
    n, H, C, M = d.sizes("n H C M")
    t, tau, s, a0 = d.real("t"), d.positive(r"\tau"), d.positive("s"), d.positive("a_0")
    X, Y, Sigma = d.matrix("X", n, M), d.matrix("Y", C, M), d.matrix(r"\Sigma", C, n)
    first, second = d.function("W_1", shape=(H, n)), d.function("W_2", shape=(C, H))
    W1, W2 = first(t), second(t)
    loss, E = Norm(Y - W2 @ W1 @ X) ** 2 / 2, Sigma - W2 @ W1

    def dot(value: Term) -> Term:
        return Derivative(value, t)

    data = [d.assume("white", equal(X @ X.T, Identity(n))), d.assume("correlation", equal(Sigma, Y @ X.T))]
    flows = [d.assume("flow", equal(dot(W), -Derivative(loss, W) / tau), for_all=[t]) for W in (W1, W2)]
    lower = d.show(equal(dot(W1), W2.T @ E / tau), "the first layer's gradient", by=[flows[0].at(), *data])
    upper = d.show(equal(dot(W2), E @ W1.T / tau), "the second layer's gradient", by=[flows[1].at(), *data])
    imbalance = W2.T @ W2 - W1 @ W1.T
    still = d.show(equal(dot(imbalance), 0), "the two layers grow alike", by=[lower, upper])
    conserved = d.apply(zero_derivative(imbalance, t), "so their balance is conserved", by=still)

    # One mode: a singular value s of Σ, with its unit vectors u and v.
    u, v = d.vector("u", C), d.vector("v", n)
    right, left = d.assume("singular", equal(Sigma @ v, s * u)), d.assume("singular", equal(Sigma.T @ u, s * v))
    unit_u, unit_v = d.assume("unit", equal(u.T @ u, 1)), d.assume("unit", equal(v.T @ v, 1))
    a = d.define("a", u.T @ W2 @ W1 @ v, t, because="the strength that the network has learnt")
    p = d.define("p", W1 @ v - W2.T @ u, t, because="the mode's imbalance")
    q = d.define("q", W1.T @ W2.T @ u - a(t) * v, t, because="its misalignment at the input")
    m = d.define("m", W2 @ W1 @ v - a(t) * u, t, because="its misalignment at the output")
    starts = [d.assume(name, equal(f(0), 0)) for name, f in (("balanced", p), ("aligned", q), ("aligned", m))]

    gap, P, Q, R = s - a(t), d.vector("p", H), d.vector("q", n), d.vector("m", C)

    def rates(p: Term, q: Term, m: Term) -> tuple[Term, Term, Term]:
        into = E.T @ (m - W2 @ p) - a(t) * q + gap * (q + W1.T @ p) - W1.T @ W1 @ q
        out = E @ (q + W1.T @ p) - a(t) * m + gap * (m - W2 @ p) - W2 @ W2.T @ m
        return (W1 @ q - W2.T @ m - gap * p) / tau, (into - v @ (v.T @ into)) / tau, (out - u @ (u.T @ out)) / tau

    now, moving = (p(t), q(t), m(t)), [lower, upper]
    linear = [
        d.show(equal(dot(p(t)), rates(*now)[0]), "the imbalance moves linearly", by=[*moving, right, left]),
        d.show(equal(dot(q(t)), rates(*now)[1]), "so does one misalignment", by=[*moving, left, unit_v]),
        d.show(equal(dot(m(t)), rates(*now)[2]), "and the other", by=[*moving, right, unit_u]),
    ]
    parts = zip((P, Q, R), rates(P, Q, R), now, (Filled(ZERO, *part.shape) for part in now), strict=True)
    system = ode_uniqueness(t, *(item for part in parts for item in part))
    kept = d.obtain(system, "zero solves the same equation from the same start", by=[*linear, *starts])[1]

    departure = gap * Norm(p(t)) ** 2 - u.T @ W2 @ W2.T @ m(t) - v.T @ W1.T @ W1 @ q(t)
    chain = (
        d.calc(dot(a(t)))
        .eq((u.T @ E @ W1.T @ W1 @ v + u.T @ W2 @ W2.T @ E @ v) / tau, "the product rule", by=moving)
        .eq((2 * a(t) * gap + departure) / tau, "Σ acts on the mode by s", by=[right, left])
        .eq(2 * a(t) * (s - a(t)) / tau, "the mode stays aligned and balanced", by=[fact.at() for fact in kept])
    )
    equation = d.conclude(chain, "the logistic equation")
    d.printed_at("generalisation-chapter.md:321")

    # The closed form.
    initial, small = d.assume("start", equal(a(0), a0)), d.assume("small-start", a0 < s)
    curve, x = d.define(r"\ell", s / (1 + (s / a0 - 1) * exp(-2 * s * t / tau)), t, because="the logistic"), d.real("x")
    solves = d.show(equal(dot(curve(t)), 2 * curve(t) * (s - curve(t)) / tau), "it solves the equation", by=small)
    begins = d.calc(a(0)).eq(a0, "the starting strength", by=initial).eq(curve(0), "is its initial value")
    logistic = d.apply(
        ode_uniqueness(t, x, 2 * x * (s - x) / tau, a(t), curve(t)),
        "so it is the solution",
        by=[equation, solves, begins],
    )
    d.show(equal(Limit(t.name, INFINITY, curve(t)), s), "and it tends to s", by=[small, "taylor"])

    # One layer, for contrast.
    single = d.function("W", shape=(C, n))
    falls = d.assume("flow", equal(dot(single(t)), (Sigma - single(t)) / tau), for_all=[t])
    b = d.define("b", u.T @ single(t) @ v, t, because="the mode's strength in one layer")
    relaxes = d.show(equal(dot(b(t)), (s - b(t)) / tau), "one layer has no factor a", by=[falls.at(), right, unit_u])
    relaxation = s + (b(0) - s) * exp(-t / tau)
    exponential = d.apply(ode_uniqueness(t, x, (s - x) / tau, b(t), relaxation), "so it is exponential", by=relaxes)

    @d.witness("A trained two-layer network meets the hypotheses and follows the curve; one layer relaxes", examples=6)
    def _(w: Trial) -> None:
        task = white_task(w.rng.standard_normal((w.integer("C", 1, 3), w.integer("n", 1, 4))))
        start, pace = task.s * w.rng.uniform(0.05, 0.9, len(task.s)), w.real("tau", 0.5, 2)
        end, mode = pace / task.s[0], w.integer("mode", 0, len(task.s) - 1)
        deep = flow(aligned_network(task, start, w.rng, spare=w.integer("spare", 0, 2)), task.x, task.y, end, 1 / pace)
        flat = flow(aligned_network(task, start, w.rng, layers=1), task.x, task.y, min(end, pace), 1 / pace)
        w.let({X: task.x.T, Y: task.y.T, Sigma: task.y.T @ task.x, tau: pace, t: end / 2, H: deep(0).sizes[1]})
        w.let({s: task.s[mode], u: task.u[:, mode], v: task.v[:, mode], a0: start[mode]})
        w.let({first: lambda time: deep(time).weights[0], second: lambda time: deep(time).weights[1]})
        w.holds(*data, *flows, right, left, *starts, initial, conserved, equation, logistic, tolerance=FLOW_TOLERANCE)
        w.let({single: lambda time: flat(time).weights[0], t: min(end, pace) / 2})
        w.holds(falls, exponential, tolerance=FLOW_TOLERANCE)

    @d.experiment
    def _(e: Experiment) -> None:
        rotation = np.linalg.qr(e.rng.standard_normal((3, 3))).Q
        task, times = white_task(rotation * [3, 2, 1]), np.linspace(0, 6, 31)
        path = gradient_flow(aligned_network(task, np.full(3, 1e-3), e.rng), task.x, task.y, times, step=0.02)
        learnt = np.array([mode_strengths(network, task) for network in path]).T
        fine, lines, worst = np.linspace(0, 6, 91), [], 0.0
        for value, marks in zip(task.s, learnt, strict=True):
            e.let({s: value, a0: 1e-3, tau: 1})
            line = np.array([e.value(curve(time)) for time in fine.tolist()])
            lines += [theory(f"s = {value:.0f}", fine, line), measured(f"s = {value:.0f}", times, marks)]
            worst = max(worst, np.abs(line[::3] - marks).max())
        caption = "The full matrix flow from a₀ = 0.001 (markers) and the closed form (lines)."
        figures = {"Each mode follows its logistic curve": plot("time t", "strength a(t)", lines, caption)}
        e.claim("Three modes rise along their curves", worst < 1e-4, f"off by {worst:.0e}", learnt.size, figures)

    audit(d, networks.outputs, networks.gradients, training.flow, linear_models.modes)
    return s, a0, tau, curve

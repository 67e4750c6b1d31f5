"""A two-layer linear network learns each mode along a logistic curve.

Only the start is assumed aligned and balanced. Three vectors measure the departure from that state, and they obey a
linear equation, so they stay at zero. A network of two scalars shows the same argument first.
"""

from collections.abc import Callable

import numpy as np

from derivations.catalogue.audits import audit, linear_models, networks, training
from derivations.catalogue.experiments.figures import measured, plot, theory
from derivations.catalogue.library import (
    Array,
    Network,
    aligned_network,
    from_weights,
    gradient_flow,
    mode_strengths,
    white_task,
)
from derivations.catalogue.trajectories import FLOW_TOLERANCE, flow, trajectory
from derivations.proofs import Example, Experiment, Fact, Proof, Trial, derivation
from derivations.proofs.lemmas import fundamental_theorem, ode_uniqueness, zero_derivative
from derivations.terms import INFINITY, ZERO, Derivative, Filled, Identity, Limit, Norm, Term, Use
from derivations.terms.build import Function, equal, exp, log


@derivation(source="generalisation chapter, section 6")
def deep_linear_logistic(d: Proof) -> tuple[Use, Use, Use, Function]:
    """From an aligned, balanced start, each mode obeys τ da/dt = 2a(s − a) and follows the logistic curve."""
    t, tau, s, a0 = d.real("t"), d.positive(r"\tau"), d.positive("s"), d.positive("a_0")
    d.describe({t: "the time", tau: "the time constant", s: "the strength to be learnt"})
    small, x = d.assume("small-start", a0 < s), d.real("x")

    def dot(value: Term) -> Term:
        return Derivative(value, t)

    d.part(
        "A simple case: two scalars",
        """The network multiplies its input by w₁ and then by w₂, and should multiply it by s. Each weight's gradient
        is the error times the other weight. So equal weights stay equal, and a small product grows slowly.""",
    )
    inner, outer = d.function("w_1"), d.function("w_2")
    d.describe({(inner, outer): "the two weights"})
    w1, w2 = inner(t), outer(t)
    product, meaning = d.name_functions(r"\alpha", w2 * w1, t, over=[], because="the strength that the network has")
    alpha, cost = product[()](t), (s - w2 * w1) ** 2 / 2
    pulls = [d.assume(f"flow-of-w{n}", equal(dot(w), -Derivative(cost, w) / tau), [t]) for n, w in ((1, w1), (2, w2))]
    even = d.assume("equal-weights", equal(inner(0), outer(0)))
    rates = [
        d.show(equal(dot(w1), w2 * (s - alpha) / tau), "work out the gradient", by=[pulls[0].at(), meaning]),
        d.show(
            equal(dot(w2), w1 * (s - alpha) / tau), "and likewise for the other weight", by=[pulls[1].at(), meaning]
        ),
    ]
    with d.details("w₁ − w₂ changes in proportion to itself, and starts at 0"):
        drifts = d.show(equal(dot(w1 - w2), -(s - alpha) * (w1 - w2) / tau), "subtract the two rates", by=rates)
        rest = ode_uniqueness(t, x, -(s - alpha) * x / tau, w1 - w2, ZERO)
        level = d.apply(rest, "0 solves the same equation from the same start", by=[drifts, even])
    alike = d.show(equal(w1, w2), "the weights stay equal", by=level.at())
    with d.details("the product rule"):
        chain = (
            d.calc(dot(alpha))
            .eq((w1**2 + w2**2) * (s - alpha) / tau, "the product rule, with the two rates", by=[meaning, *rates])
            .eq(2 * alpha * (s - alpha) / tau, "w₁² and w₂² both equal α", by=[meaning, alike])
        )
    grows = d.conclude(chain, "the logistic equation, since w₁² = w₂² = α")

    d.part(
        "Solve it by separating the variables",
        """While 0 < α < s, move all that has α to one side: s dα/(α (s − α)) = 2s dt/τ. By partial fractions the left
        side is dα/α + dα/(s − α), which is the change in log(α/(s − α)).""",
    )
    d.describe({a0: "the starting strength"})
    between = [d.assume("above-zero", alpha > 0, [t]), d.assume("below-s", alpha < s, [t])]
    opening, inside = d.assume("starting-product", equal(product[()](0), a0)), [fact.at() for fact in between]
    odds, earlier = log(alpha / (s - alpha)), d.real("t'")
    steady = (
        d.calc(dot(odds))
        .eq(s / (alpha * (s - alpha)) * dot(alpha), "the chain rule, with 1/α + 1/(s − α) = s/(α (s − α))", by=inside)
        .eq(2 * s / tau, "by the logistic equation, this rate is constant", by=[grows, *inside])
    )
    with d.details("integrate a constant"):
        integral = d.apply(fundamental_theorem(odds, 2 * s / tau, t, earlier), "integrate from 0 to t", by=steady)
    line = log(a0 / (s - a0)) + 2 * s * t / tau
    integrated = d.show(
        equal(odds, line), "integrate both sides from 0 to t", by=[integral.at(), opening, small, *inside]
    )
    closed = s / (1 + (s / a0 - 1) * exp(-2 * s * t / tau))
    with d.details("take exponentials"):
        ratio = (
            d.calc((s - alpha) / alpha)
            .eq(exp(-odds), "exp undoes log", by=inside)
            .eq(exp(-line), "the integrated equation", by=[integrated, small, *inside])
            .eq((s / a0 - 1) * exp(-2 * s * t / tau), "exp undoes log", by=small)
        )
    solved = d.show(equal(alpha, closed), "take exponentials and solve for α", by=[ratio, small, *inside])
    curve = d.define(r"\ell", closed, t, because="the logistic curve: slow, then fast, then slow again")
    d.show(equal(Limit(t.name, INFINITY, curve(t)), s), "the exponential dies away", by=[small, "taylor"])

    d.part(
        "Matrices: each mode is such a pair",
        """Let u and v be the unit vectors of a singular value s of Σ. The vectors W₁v and W₂ᵀu play the parts of w₁ and
        w₂, if the mode is balanced (they are equal) and aligned (W₂W₁ maps v to a multiple of u, and back).""",
    )
    n, H, C, M = d.sizes("n H C M")
    X, Y, Sigma = d.matrix("X", n, M), d.matrix("Y", C, M), d.matrix(r"\Sigma", C, n)
    first, second = d.function("W_1", shape=(H, n)), d.function("W_2", shape=(C, H))
    u, v = d.vector("u", C), d.vector("v", n)
    d.describe({(n, H, C, M): "the numbers of inputs, hidden units, outputs and samples"})
    d.describe({(X, Y): "the inputs and the targets, one in each column", Sigma: "their correlation"})
    d.describe({(first, second): "the two layers", (u, v): "the mode's directions, at the output and the input"})
    W1, W2 = first(t), second(t)
    loss = Norm(Y - W2 @ W1 @ X) ** 2 / 2
    data = [d.assume("white", equal(X @ X.T, Identity(n))), d.assume("correlation", equal(Sigma, Y @ X.T))]
    flows = [d.assume(f"flow-of-W{n}", equal(dot(W), -Derivative(loss, W) / tau), [t]) for n, W in ((1, W1), (2, W2))]
    E = d.define("E", Sigma - W2 @ W1, t, because="what is left to learn")(t)
    lower = d.show(equal(dot(W1), W2.T @ E / tau), "the first layer's gradient", by=[flows[0].at(), *data])
    upper = d.show(equal(dot(W2), E @ W1.T / tau), "the second layer's gradient", by=[flows[1].at(), *data])
    right = d.assume("right-singular", equal(Sigma @ v, s * u))
    left = d.assume("left-singular", equal(Sigma.T @ u, s * v))
    unit_u, unit_v = d.assume("unit-u", equal(u.T @ u, 1)), d.assume("unit-v", equal(v.T @ v, 1))
    a = d.define("a", u.T @ W2 @ W1 @ v, t, because="the mode's strength, which takes the place of α")
    gap, moving = s - a(t), [lower, upper]

    with d.details("the departures p, q and m obey a linear equation, and start at 0"):
        p = d.define("p", W1 @ v - W2.T @ u, t, because="the mode's imbalance, like w₁ − w₂")
        q = d.define("q", W1.T @ W2.T @ u - a(t) * v, t, because="its misalignment at the input")
        m = d.define("m", W2 @ W1 @ v - a(t) * u, t, because="its misalignment at the output")
        labels = "balanced", "aligned-input", "aligned-output"
        starts = [d.assume(label, equal(f(0), 0)) for label, f in zip(labels, (p, q, m), strict=True)]
        state = P, Q, R = d.vector(r"\tilde{p}", H), d.vector(r"\tilde{q}", n), d.vector(r"\tilde{m}", C)
        d.describe({state: "any values of p, q and m"})
        forward, backward = Q + W1.T @ P, R - W2 @ P
        into = (Identity(n) - v @ v.T) @ (E.T @ backward - a(t) * Q + gap * forward - W1.T @ W1 @ Q)
        out = (Identity(C) - u @ u.T) @ (E @ forward - a(t) * R + gap * backward - W2 @ W2.T @ R)
        reasons = [right, left], [left, unit_v], [right, unit_u]
        system, linear = [], []
        for f, part, rate, by in zip((p, q, m), state, (W1 @ Q - W2.T @ R - gap * P, into, out), reasons, strict=True):
            letter = f.name.latex
            F = d.define(f"F_{letter}", rate / tau, *state, t, because=f"the rate of {letter}, linear in the three")
            claim = equal(dot(f(t)), F(p(t), q(t), m(t), t))
            linear.append(d.show(claim, "the product rule, with the two gradients", by=[*moving, *by]))
            system += [part, F(*state, t), f(t), Filled(ZERO, *part.shape)]
        kept = d.obtain(
            ode_uniqueness(t, *system), "0 solves the same equation from the same start", [*linear, *starts]
        )[1]
        departure = gap * Norm(p(t)) ** 2 - u.T @ W2 @ W2.T @ m(t) - v.T @ W1.T @ W1 @ q(t)
    zero = [fact.at() for fact in kept]
    d.conclude(kept[0], "the mode stays balanced; so too q = m = 0, and it stays aligned")
    with d.details("the product rule"):
        chain = (
            d.calc(dot(a(t)))
            .eq((u.T @ E @ W1.T @ W1 @ v + u.T @ W2 @ W2.T @ E @ v) / tau, "the product rule", by=moving)
            .eq((2 * a(t) * gap + departure) / tau, "Σ acts on the mode by s", by=[right, left])
            .eq(2 * a(t) * (s - a(t)) / tau, "the departures are 0", by=zero)
        )
    equation = d.conclude(chain, "so it obeys the same logistic equation")
    d.printed_at("generalisation-chapter.md:321")
    initial = d.assume("starting-strength", equal(a(0), a0))
    with d.details("ℓ solves that equation at every time, from the same start"):
        solves = d.show(equal(dot(curve(t)), 2 * curve(t) * (s - curve(t)) / tau), "differentiate the curve", by=small)
        begins = d.calc(a(0)).eq(a0, "the starting strength", by=initial).eq(curve(0), "put t = 0 in the curve")
    unique = ode_uniqueness(t, x, 2 * x * (s - x) / tau, a(t), curve(t))
    logistic = d.apply(unique, "and follows the same curve, as there is only one solution", [equation, solves, begins])

    d.part(
        "Two remarks",
        """From any start at all, the two layers grow alike. And the slow start comes from depth: with one layer the
        rate has no factor a, so each mode relaxes at once, and all at the same pace.""",
    )
    imbalance = W2.T @ W2 - W1 @ W1.T
    with d.details("its derivative is 0"):
        still = d.show(equal(dot(imbalance), 0), "the product rule, with the two gradients", by=moving)
    conserved = d.apply(zero_derivative(imbalance, t), "the balance of the layers is conserved", by=still)
    single = d.function("W", shape=(C, n))
    d.describe({single: "a network of one layer"})
    falls = d.assume("one-layer-flow", equal(dot(single(t)), (Sigma - single(t)) / tau), for_all=[t])
    with d.details("b obeys τ db/dt = s − b"):
        b = d.define("b", u.T @ single(t) @ v, t, because="the mode's strength in one layer")
        relaxes = d.show(equal(dot(b(t)), (s - b(t)) / tau), "there is no factor b", by=[falls.at(), right, unit_u])
    relaxation = s + (b(0) - s) * exp(-t / tau)
    exponential = d.apply(ode_uniqueness(t, x, (s - x) / tau, b(t), relaxation), "one layer is exponential", by=relaxes)

    @d.example
    def _(w: Example) -> None:
        pace, start = w.choose(tau, -5 if w.drops(tau > 0) else 5), w.choose(a0, 0.25, by=0.1)
        turn = np.array([[0.6, -0.8], [0.8, 0.6]])
        task = white_task(np.atleast_2d(w.choose(Sigma, turn * [1, 1 / 3] * w.choose(s, 3) @ turn[::-1].T, by=0)))
        outputs, inputs = (side * np.sign(task.u[0] + 1e-9) for side in (task.u, task.v))
        w.let({s: task.s[0], u: outputs[:, 0], v: inputs[:, 0], H: len(task.s)})
        w.choose(t, 2, by=0.5)
        w.let({Q: np.resize([1, 2], len(inputs)), R: np.resize([-1, 3], len(outputs))})

        def trained(
            layers: list[Array], points: Array, targets: Array, rules: list[Fact]
        ) -> Callable[[float], Network]:
            """A layer whose flow is dropped stays still."""
            rates = [
                np.full(layer.size, 0 if w.drops(rule) else 1 / pace) for layer, rule in zip(layers, rules, strict=True)
            ]
            return trajectory(from_weights(layers), points, targets, np.concatenate(rates))

        root, skew = start**0.5 * (2 if w.drops(opening) else 1), 2 if w.drops(even) else 1
        scalars = [np.full((1, 1), root * skew), np.full((1, 1), root / skew)]
        pair = trained(scalars, np.ones((1, 1)), np.full((1, 1), w.value(s)), pulls)
        w.let({inner: lambda time: pair(time).theta[0], outer: lambda time: pair(time).theta[1]})
        w.describe("two scalar weights under gradient flow", inner, outer, product)

        root, skew = start**0.5 * (2 if w.drops(initial) else 1), 2 if w.drops(starts[0]) else 1
        below, above = root * skew * inputs.T, root / skew * outputs
        below[1:] *= 2  # the other modes need not be balanced
        below[0] += w.drops(starts[1]) * inputs[:, -1]
        above[:, 0] += w.drops(starts[2]) * outputs[:, -1]
        target = task.y.T + w.drops(right) * np.outer(outputs[:, -1], inputs[:, 0])
        target += w.drops(left) * np.outer(outputs[:, 0], inputs[:, -1])
        points = w.choose(X, task.x * (2 if w.drops(data[0]) else 1), by=0)
        targets = w.choose(Y, target @ np.linalg.pinv(points).T * (2 if w.drops(data[1]) else 1), by=0)
        deep, flat = (
            trained([below, above], points.T, targets.T, flows),
            trained([above @ below], task.x, target.T, [falls]),
        )
        w.let({first: lambda time: deep(time).weights[0], second: lambda time: deep(time).weights[1]})
        w.let({Sigma: target, single: lambda time: flat(time).weights[0]})
        w.describe("a linear network of two layers under gradient flow", first, second)
        w.describe("a linear network of one layer under gradient flow", single)
        for rule, layer in zip((*pulls, *flows, falls), (inner, outer, first, second, single), strict=True):
            w.describe(f"but {layer(t)} is held still" * w.drops(rule), layer)

    @d.witness("A trained network of two scalars keeps its weights equal, and follows the curve", examples=4)
    def _(w: Trial) -> None:
        strength, pace = w.real("s", 0.5, 3), w.real("tau", 0.5, 2)
        start, end = strength * w.real("a0 / s", 0.05, 0.9), pace / strength
        at = flow(
            from_weights([np.full((1, 1), start**0.5)] * 2), np.ones((1, 1)), np.full((1, 1), strength), end, 1 / pace
        )
        w.let({s: strength, tau: pace, a0: start, t: end / 2})
        w.let({inner: lambda time: at(time).theta[0], outer: lambda time: at(time).theta[1]})
        w.let({product: lambda time: at(time).theta.prod()})
        w.holds(meaning, *pulls, even, opening, *between, alike, grows, integrated, solved, tolerance=FLOW_TOLERANCE)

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

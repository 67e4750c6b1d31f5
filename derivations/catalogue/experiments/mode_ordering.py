"""When each mode of a deep linear network is half learnt, and what that means for a hierarchy of concepts."""

import numpy as np

from derivations.catalogue.audits import audit, linear_models, same
from derivations.catalogue.deep_linear_logistic import deep_linear_logistic
from derivations.catalogue.experiments.figures import listed, measured, plot, theory
from derivations.catalogue.library import (
    aligned_network,
    from_weights,
    gradient_flow,
    mode_strengths,
    tree_features,
    white_task,
)
from derivations.proofs import Experiment, Proof, Trial, derivation
from derivations.terms import Derivative
from derivations.terms.build import equal, log

START = 1e-4
TIMES = np.linspace(0, 7, 141)


@derivation(source="generalisation chapter, section 6")
def mode_ordering(d: Proof) -> None:
    """From a small start, stronger modes are learnt sooner, so coarse classes come before fine ones."""
    s, a0, tau, a = d.cite(deep_linear_logistic)
    half = d.define(r"t_{1/2}", tau * log(s / a0 - 1) / (2 * s))
    below = d.assume("below-half", s > 2 * a0)
    d.show(equal(a(half), s / 2), "at this time the mode is half learnt", by=below)

    small = d.assume("small-start", s > 4.6 * a0)
    factor = tau / (2 * s**2)
    ratio = d.show(s / (s - a0) < 1.28, "s/(s − a₀) is below 4.6/3.6", by=small)
    logarithm = d.calc(log(s / a0 - 1)).gt(log(3.6), "the logarithm increases", by=small).gt(1.28, "log 3.6 is 1.2809")
    (
        d.calc(Derivative(half, s))
        .eq(factor * (s / (s - a0) - log(s / a0 - 1)), "differentiate", by=small)
        .lt(0, "so a stronger mode is half learnt sooner", by=[ratio, logarithm])
    )
    with d.erratum("a start that is not small: between 2a₀ and 4.59a₀ the stronger mode is the later"):
        d.show(Derivative(half, s) < 0, "a stronger mode is always half learnt sooner", by=below)
        d.printed_at("generalisation-chapter.md:326")

    @d.witness("Each leaf of the tree has the features of its ancestors, and no others", examples=3)
    def _(t: Trial) -> None:
        levels = t.integer("levels", 2, 4)
        # In a heap the leaves are the last nodes, and halving a node's number gives its parent's.
        nodes, leaves = range(1, 2 ** (levels + 1)), range(2**levels, 2 ** (levels + 1))
        ancestry = [[node in (leaf >> up for up in range(levels + 1)) for leaf in leaves] for node in nodes]
        same(t, "the features", tree_features(levels), ancestry)

    @d.experiment
    def _(e: Experiment) -> None:
        task = white_task(tree_features(3))
        aligned = aligned_network(task, np.full(8, START), e.rng)
        curves = np.array(
            [mode_strengths(net, task) for net in gradient_flow(aligned, task.x, task.y, TIMES, step=0.03)]
        )
        predicted, series = [], []
        for strength in task.s:
            e.let({s: strength, a0: START, tau: 1})
            predicted.append(e.value(half))
        for mode in (0, 1, 2, 4):
            e.let({s: task.s[mode]})
            label, values = f"s² = {task.s[mode] ** 2:.0f}", [e.value(a(time)) for time in TIMES[::2].tolist()]
            series += [theory(label, TIMES[::2], values), measured(label, TIMES[::5], curves[::5, mode])]
        reached = np.array([np.interp(0.5, share, TIMES) for share in (curves / task.s).T])
        caption = "A tree of 8 leaves: the shared mean, then the two halves, then the pairs, then the single leaves."
        e.claim(
            "From an aligned start, each mode of an 8-leaf tree is half learnt at the predicted time",
            np.allclose(reached, predicted, rtol=1e-3),
            measured=f"t = {listed(reached, '.2f')} for s² = {listed(task.s**2, '.0f')}",
            samples=len(task.s),
            figures={"Coarse before fine": plot("time t", "strength a(t)", series, caption)},
        )

        # Theory needs the aligned start, but the order does not. Modes of one level share s, so they count as one.
        unaligned = from_weights([1e-3 * e.rng.standard_normal((10, *shape)) for shape in [(32, 8), (15, 32)]])
        flow = gradient_flow(unaligned, task.x, task.y, np.linspace(0, 9, 91), step=0.11)
        learnt = np.array([mode_strengths(net, task) / task.s for net in flow])
        levels = np.array([(level.mean(axis=-1) < 0.5).sum(axis=0) / 10 for level in np.split(learnt, [1, 2, 4], -1)])
        e.claim(
            "From small random weights too, the levels of the tree are learnt from coarse to fine",
            (np.diff(levels, axis=0) > 0).all(),
            measured=f"half learnt at t = {listed(levels.mean(axis=1), '.1f')}",
            samples=10,
        )

    audit(d, linear_models.modes)

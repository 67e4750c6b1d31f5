"""The transfer post's diagnosis: its counts replicate, but as an explanation they do not."""

import numpy as np

from derivations.catalogue.audits import audit, transfer_study
from derivations.catalogue.experiments.figures import listed, table
from derivations.catalogue.experiments.progress import track
from derivations.catalogue.experiments.transfer_post import BATCH, DEAD, PRETRAINED, RANDOM, SOURCES, printed, spread
from derivations.catalogue.library import RELU, Network, from_weights, gradient, images_of, transfer
from derivations.proofs import Experiment, Proof, Trial, derivation
from derivations.terms import Derivative
from derivations.terms.build import apply, equal, total

BATCHES = 5


@derivation(source="transfer post, diagnosis", slow=True, requires=("sklearn",))
def dead_units(d: Proof) -> None:
    """Pretraining silences hidden units early on, but the size of its weights matters more."""
    (M,) = d.sizes("M")
    h, error, b, c, mu = d.vector("h", M), d.vector("e", M), d.real("b"), d.positive("c"), d.index(r"\mu", 1, M)
    response = apply("max", h[mu] + b, 0)
    silent = d.assume("silent", h[mu] + b < 0, for_all=[mu])
    pull = Derivative(total(mu, error[mu] * response), b)
    d.show(equal(pull, 0), "a unit that is silent on all the training data gets no gradient", by=silent)
    d.printed_at("transfer-post.md:42")
    with d.erratum("dead on the target data is reversible, since the source data still moves the unit"):
        d.show(printed(DEAD[50]) >= DEAD[20], "as printed, dead units never revive, so their share cannot fall")
        d.printed_at("transfer-post.md:42")
    d.show(equal(64 * printed(DEAD[50]), 8), "in its own table the count falls from 9 to 8")
    d.show(
        equal(apply("max", c * (h[mu] + b), 0), c * response), "rescaling a unit leaves it as dead or alive as it was"
    )

    @d.witness("A real unit's gradient is that derivative: zero if it is silent on the training data, else not")
    def _(t: Trial) -> None:
        count, offset = t.integer("M", 1, 6), t.choice("b", [-100.0, 0.0, 100.0])
        x, y, w = t.rng.standard_normal((count, 3)), t.rng.standard_normal((count, 1)), t.rng.standard_normal((1, 3))
        network = from_weights([w, np.ones((1, 1))], RELU, [np.array([offset]), np.zeros(1)])
        t.let({M: count, h: x @ w[0], b: offset, error: (network(x) - y)[:, 0]})
        t.agree(pull, network.at(gradient(network, x, y)).biases[0][0], tolerance=1e-6)

    @d.experiment
    def _(e: Experiment) -> None:
        data, trajectory = transfer.pretrain(e.rng, SOURCES)
        stages = transfer.at_epochs(trajectory, [0, *DEAD])
        score = data.score(stages[400]).mean()
        e.claim("The source models reach a test accuracy of 0.97", score >= 0.97, f"{score:.3f}", samples=SOURCES)
        _count(e, stages)
        _intervene(e, spread(stages[400]), spread(stages[20]))

    audit(d, *transfer_study.ALL)


def _count(e: Experiment, stages: dict[int, Network]) -> None:
    images = images_of(transfer.TARGET)
    dead = {epoch: transfer.dead_units(network, images).sum(axis=-1) for epoch, network in stages.items()}
    e.claim(
        "Pretraining adds units that are dead on the target images",
        dead[400].mean() > dead[0].mean(),
        measured=f"{listed(dead[400], 'd')} of 64, against {listed(dead[0], 'd')} at the start; "
        "the printed ratio of 9 is not asserted",
        samples=SOURCES,
    )
    moves = np.max([np.abs(dead[epoch] - dead[20]) for epoch in DEAD], axis=0)
    e.claim(
        "After epoch 20 their count moves by at most 1, on average",
        moves.mean() <= 1,
        measured=f"by {listed(moves, 'd')}",
        samples=SOURCES,
    )
    ours = np.array(
        [
            [transfer.weight_size(stages[at]).mean(), dead[at].mean() / 64, transfer.firing(stages[at], images).mean()]
            for at in (400, 0)
        ]
    )
    columns = ["weights", "mean |w|", "dead share", "active rate"]
    rows = [("pretrained", *ours[0]), ("as printed", *PRETRAINED), ("random", *ours[1]), ("as printed", *RANDOM)]
    size, _, rate = np.abs(ours - [PRETRAINED, RANDOM]).max(axis=0)
    e.claim(
        "The weights' sizes (± 0.03) and the active rates (± 0.15) are as printed",
        size <= 0.03 and rate <= 0.15,
        measured=f"sizes {listed(ours[:, 0])} and rates {listed(ours[:, 2], '.2f')}, pretrained and random",
        samples=SOURCES,
        figures={"The hidden layer": table(columns, rows, "On the images of the digits 5 to 9.")},
    )


def _intervene(e: Experiment, sources: Network, early: Network) -> None:
    """Change one thing about the pretrained layer, and see how much of fine-tuning's deficit at n = 1 goes away."""
    dead = transfer.dead_units(sources, images_of(transfer.TARGET))
    gains: dict[str, list[float]] = {}
    for _ in track(range(BATCHES)):
        data, fresh = transfer.draw_trials(e.rng, BATCH, 1)
        tuned = transfer.graft(sources, fresh)
        starts = {
            "start from scratch": fresh,
            "redraw the dead units": transfer.redraw(tuned, dead, fresh),
            "rescale to the initial size": transfer.rescale(tuned, fresh),
            "stop pretraining at epoch 20": transfer.graft(early, fresh),
        }
        baseline = transfer.final_accuracy(tuned, data)
        for name, start in starts.items():
            gains.setdefault(name, []).extend(transfer.final_accuracy(start, data) - baseline)
    count = BATCHES * BATCH
    rows = [(name, np.mean(gain), np.std(gain, ddof=1) / np.sqrt(count)) for name, gain in gains.items()]
    deficit, redrawn, rescaled, stopped = (mean for _, mean, _ in rows)
    e.erratum(
        "Dead units explain the deficit, so redrawing them recovers at least half of it",
        redrawn >= deficit / 2,
        measured=f"it recovers {redrawn:.3f} of {deficit:.3f}",
        right="The size of the weights matters more",
    )
    e.claim(
        "Rescaling the weights to their initial size recovers more than redrawing the dead units",
        rescaled > redrawn,
        measured=f"{rescaled:.3f} against {redrawn:.3f}, of {deficit:.3f}",
        samples=count,
        figures={"Interventions": table(["change", "gain", "standard error"], rows, "Over fine-tuning, at n = 1.")},
    )
    e.erratum(
        "Stopping pretraining early is no help",
        stopped <= 0,
        measured=f"stopping at epoch 20 gains {stopped:.3f} ± {rows[-1][2]:.3f}",
        right="It gives a small gain",
    )
    e.claim("Stopping at epoch 20 gives a small gain", 0 < stopped < 0.05, f"{stopped:.3f} at n = 1", samples=count)

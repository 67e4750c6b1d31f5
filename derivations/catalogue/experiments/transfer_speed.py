"""The transfer post's learning curves from one image of each class."""

import numpy as np

from derivations.catalogue.audits import audit, transfer_study
from derivations.catalogue.experiments.figures import listed, measured, plot, theory
from derivations.catalogue.experiments.progress import track
from derivations.catalogue.experiments.transfer_post import BATCH, CURVES, SOURCES, spread
from derivations.catalogue.library import last, transfer
from derivations.proofs import Experiment, Proof, derivation
from derivations.terms import And, term

EPOCHS = tuple(CURVES)
BATCHES = 3


@derivation(source="transfer post, speed", slow=True, requires=("sklearn",))
def transfer_speed(d: Proof) -> None:
    """From one image of each class, scratch leads fine-tuning at every logged epoch, by less and less."""
    gap = {epoch: term(scratch) - tuned for epoch, (scratch, tuned) in CURVES.items()}
    d.show(And(tuple(lead > 0 for lead in gap.values())), "scratch leads at each epoch of its table")
    with d.erratum("in its own table the gap shrinks from 0.1117 to 0.0306"):
        d.show(gap[300] >= gap[5], "as printed, the gap does not shrink")
        d.printed_at("transfer-post.md:37")
    d.calc(term(0)).lt(gap[300], "the gap never closes").lt(gap[5] / 3, "but it shrinks to under a third")

    @d.experiment
    def _(e: Experiment) -> None:
        sources = spread(last(transfer.pretrain(e.rng, SOURCES)[1]))
        curves = np.zeros((2, len(EPOCHS)))
        for _ in track(range(BATCHES)):
            data, fresh = transfer.draw_trials(e.rng, BATCH, 1)
            for curve, start in zip(curves, (fresh, transfer.graft(sources, fresh)), strict=True):
                logged = transfer.at_epochs(transfer.train(start, data), EPOCHS)
                curve += [data.score(network).mean() / BATCHES for network in logged.values()]
        lead, printed = curves[0] - curves[1], np.transpose(list(CURVES.values()))
        series = [
            draw(method, EPOCHS, values[row])
            for row, method in enumerate(["scratch", "fine-tune"])
            for draw, values in ((theory, printed), (measured, curves))
        ]
        caption = "Lines are the post's; markers are this run's."
        e.claim(
            "Scratch leads at every logged epoch",
            (lead > 0).all(),
            measured=f"by {listed(lead)} at epochs {listed(EPOCHS, 'd')}",
            samples=BATCHES * BATCH,
            figures={"Learning curves": plot("epoch", "test accuracy", series, caption, log="x")},
        )
        e.claim("Its lead shrinks", lead[-1] < lead[0], f"from {lead[0]:.3f} to {lead[-1]:.3f}", BATCHES * BATCH)

    audit(d, *transfer_study.ALL)

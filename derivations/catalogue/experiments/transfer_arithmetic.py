"""The transfer post's counts and ratios, against the data set and against its own tables."""

import numpy as np

from derivations.catalogue.audits import audit, transfer_study
from derivations.catalogue.experiments.progress import track
from derivations.catalogue.experiments.transfer_post import (
    ACCURACY,
    BATCH,
    CURVES,
    DEAD,
    PRETRAINED,
    RANDOM,
    printed,
    rounds,
)
from derivations.catalogue.library import draw_split, load_digits, transfer
from derivations.proofs import Experiment, Proof, derivation
from derivations.terms import term
from derivations.terms.build import equal


@derivation(source="transfer post, throughout", slow=True, requires=("sklearn",))
def transfer_arithmetic(d: Proof) -> None:
    """The post's counts, percentages and ratios add up; two of its figures are printed twice, differently."""
    train, test = term(751), term(150)
    source = d.calc(train + test).eq(901, "the training and test images of the digits 0 to 4")
    d.printed_at("transfer-post.md:14")
    d.show(rounds(100 * term(9) / 64, 14.1, 1), "9 dead units of 64, as a percentage")
    d.printed_at("transfer-post.md:45")
    d.show(rounds(100 * term(1) / 64, 1.6, 1), "1 dead unit of 64, as a percentage")
    d.printed_at("transfer-post.md:45")
    d.show(rounds(term(PRETRAINED[1]) / RANDOM[1], 9, 0), "nine times as many dead units")
    d.printed_at("transfer-post.md:45")
    d.show(rounds(term(PRETRAINED[0]) / RANDOM[0], 1.9, 1), "weights 1.9 times as large")
    d.printed_at("transfer-post.md:45")
    d.show(rounds(term(ACCURACY[1][2]) - ACCURACY[1][0], -0.037, 3), "fine-tuning against scratch, at n = 1")
    d.printed_at("transfer-post.md:39")
    d.show(equal(100 * term(1) / 5, 20), "chance among five classes, as a percentage")
    d.printed_at("transfer-post.md:55")

    with d.erratum("the two tables presumably come from separate runs"):
        d.show(equal(PRETRAINED[1], printed(DEAD[400])), "both are printed as the share of dead units after 400 epochs")
        d.printed_at("transfer-post.md:53")
    d.show(rounds(64 * (term(PRETRAINED[1]) - printed(DEAD[400])), 1, 2), "they differ by one unit")
    with d.erratum("the two tables come from separate trials"):
        d.show(equal(ACCURACY[1][0], CURVES[300][0]), "both are printed as the accuracy from scratch at n = 1")
        d.printed_at("transfer-post.md:37")

    @d.experiment
    def _(e: Experiment) -> None:
        images, _ = load_digits()
        data = draw_split(transfer.SOURCE, e.rng)
        sizes = len(data.x), len(data.test_x), len(data.x) + len(data.test_x)
        e.claim(
            "The data set has 1797 images of 64 pixels, and the source task splits as printed",
            images.shape == (1797, 64) and sizes == tuple(int(e.value(count)) for count in (train, test, source.last)),
            measured=f"{len(images)} images; {sizes[0]} + {sizes[1]} = {sizes[2]} of the digits 0 to 4",
            samples=len(images),
        )
        batches = [transfer.draw_trials(e.rng, BATCH, 1) for _ in range(4)]
        deviation = np.std([transfer.final_accuracy(fresh, data) for data, fresh in track(batches)], ddof=1)
        apart = (ACCURACY[1][0] - CURVES[300][0]) / (deviation * np.sqrt(1 / 40 + 1 / 30))
        e.claim(
            "The two printed accuracies are within three standard errors, as means of 40 and 30 trials may be",
            apart < 3,
            measured=f"{apart:.1f} standard errors apart; that of 40 trials is {deviation / np.sqrt(40):.3f}",
            samples=4 * BATCH,
        )

    audit(d, *transfer_study.ALL)

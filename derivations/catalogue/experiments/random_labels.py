"""Zhang and others' random-label experiment, on the handwritten digits."""

from dataclasses import replace

import numpy as np

from derivations.catalogue.audits import audit, digits
from derivations.catalogue.experiments.figures import table
from derivations.catalogue.experiments.progress import track
from derivations.catalogue.library import CROSS_ENTROPY, accuracy, adam, draw_split, he_network, last
from derivations.proofs import Experiment, Proof, derivation
from derivations.terms.build import sqrt, total

CLASSES, PER_CLASS, TRIALS = 5, 40, 20


@derivation(source="generalisation chapter, section 2", slow=True, requires=("sklearn",))
def random_labels(d: Proof) -> None:
    """One network both memorises random labels and generalises from true ones."""
    C, M, d_vc = d.sizes(r"C M d_{\mathrm{VC}}")
    c, p = d.index("c", 1, C), d.vector("p", C, "simplex")
    chance = d.calc(total(c, p[c] / C)).eq(1 / C, "guesses with any frequencies p meet an independent uniform label")
    shatters = d.assume("memorises", d_vc >= M)
    d.show(sqrt(d_vc / M) >= 1, "a family that fits any labels of M points has a bound that says nothing", by=shatters)

    @d.experiment
    def _(e: Experiment) -> None:
        true = draw_split(range(CLASSES), e.rng, (TRIALS,), PER_CLASS)
        random = replace(true, y=np.eye(CLASSES, dtype=np.float32)[e.rng.integers(CLASSES, size=true.y.shape[:-1])])
        start = he_network((64, 64, CLASSES), e.rng, (TRIALS,))
        train, test = {}, {}
        for labels, data in track([("true", true), ("random", random)]):
            network = last(adam(start, data.x, data.y, 0.02, 400, CROSS_ENTROPY))
            train[labels], test[labels] = accuracy(network(data.x), data.y).mean(), data.score(network).mean()
        e.let({C: CLASSES})
        rows = [(labels, train[labels], test[labels]) for labels in train]
        caption = "The same images, initial weights and optimiser; only the labels differ."
        e.claim(
            "It fits random labels, and tests within 0.07 of chance",
            train["random"] >= 0.99 and abs(test["random"] - e.value(chance.last)) <= 0.07,
            measured=f"train {train['random']:.3f}, test {test['random']:.3f}",
            samples=TRIALS,
            figures={"Accuracy": table(["labels", "train", "test"], rows, caption)},
        )
        e.claim(
            "From the true labels it reaches a test accuracy of at least 0.95",
            test["true"] >= 0.95,
            measured=f"train {train['true']:.3f}, test {test['true']:.3f}",
            samples=TRIALS,
        )

    audit(d, *digits.ALL)

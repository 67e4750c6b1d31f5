"""The transfer post's main table, checked against its prose and run again."""

import numpy as np

from derivations.catalogue.audits import audit, transfer_study
from derivations.catalogue.experiments.figures import listed, measured, plot, table, theory
from derivations.catalogue.experiments.progress import track
from derivations.catalogue.experiments.transfer_post import ACCURACY, BATCH, SOURCES, spread
from derivations.catalogue.library import Array, Network, last, transfer
from derivations.proofs import Experiment, Proof, derivation
from derivations.terms import And, term

METHODS = ("scratch", "frozen", "fine-tune")
SIZES = tuple(ACCURACY)
FEW = np.array(SIZES) <= 5
TOLERANCE = np.where(FEW[:, None], [0.05, 0.08, 0.05], [0.02, 0.035, 0.02])


@derivation(source="transfer post, results", slow=True, requires=("sklearn",))
def transfer_accuracy(d: Proof) -> None:
    """With few examples, training from scratch beats fine-tuning, and frozen features come last."""
    scratch, frozen, tuned = ({n: term(row[method]) for n, row in ACCURACY.items()} for method in range(3))
    d.show(And(tuple(frozen[n] < other[n] for n in SIZES for other in (scratch, tuned))), "frozen is last in its table")
    d.printed_at("transfer-post.md:29")
    with d.erratum("its own table has fine-tuning ahead at n = 40, by a margin that is a tie"):
        d.show(scratch[40] >= tuned[40], "as printed, scratch is best at every n and never beaten")
        d.printed_at("transfer-post.md:29")
    d.show(And(tuple(scratch[n] > tuned[n] for n in SIZES[:-1])), "scratch is best up to n = 20")
    d.show(abs(scratch[40] - tuned[40]) < 0.001, "and the two tie at n = 40")

    @d.experiment
    def _(e: Experiment) -> None:
        trials = _rerun(e.rng)
        means = np.array([scores.mean(axis=1) for scores in trials])
        printed, count = np.array(list(ACCURACY.values())), sum(scores.shape[1] for scores in trials)
        lead = means[:, 0] - means[:, 2]
        noise = np.array([np.std(scores[0] - scores[2], ddof=1) / np.sqrt(scores.shape[1]) for scores in trials])
        errors = np.abs(means - printed)
        e.claim(
            "The rerun lands on the printed table: every cell within its tolerance, and 0.02 on average",
            (errors <= TOLERANCE).all() and errors.mean() <= 0.02,
            measured=f"mean difference {errors.mean():.3f}, largest {errors.max():.3f}",
            samples=count,
            figures=_figures(means, printed),
        )
        behind = means[:, [0, 2]].min(axis=1) - means[:, 1]
        e.claim("Frozen features come last at every n", (behind > 0).all(), f"by {listed(behind)}", samples=count)
        rises = np.diff(means, axis=0)
        e.claim("Every method gains with n", (rises > 0).all(), f"by at least {rises.min():.3f}", samples=count)
        e.claim(
            "Scratch beats fine-tuning for n ≤ 5",
            (lead[FEW] > 0).all(),
            measured=f"by {listed(lead[FEW])}; not asserted for n = 10, 20, 40, where it leads by "
            f"{listed(lead[~FEW], '+.3f')} with standard errors {listed(noise[~FEW])}",
            samples=count,
        )
        e.claim(
            "Its lead is smaller at n = 40 than at n = 1",
            lead[-1] < lead[0],
            measured=f"{lead[-1]:+.3f} against {lead[0]:+.3f}",
            samples=count,
        )

    audit(d, *transfer_study.ALL)


def _rerun(rng: np.random.Generator) -> list[Array]:
    """For each n, the accuracies (methods, trials). Where trials are noisy and cheap there are twice as many."""
    sources = spread(last(transfer.pretrain(rng, SOURCES)[1]))
    # A batch repeats its draws at every n, so that a larger training set extends a smaller one.
    seeds = rng.integers(2**63, size=2)
    batches = [(n, seed) for n, few in zip(SIZES, FEW, strict=True) for seed in seeds[: 2 if few else 1]]
    scores: dict[int, list[Array]] = {n: [] for n in SIZES}
    for n, seed in track(batches):
        scores[n].append(_compare(sources, n, np.random.default_rng(seed)))
    return [np.hstack(parts) for parts in scores.values()]


def _compare(sources: Network, n: int, rng: np.random.Generator) -> Array:
    data, fresh = transfer.draw_trials(rng, BATCH, n)
    grafted = transfer.graft(sources, fresh)
    return np.array(
        [
            transfer.final_accuracy(fresh, data),
            transfer.frozen_accuracy(grafted, data),
            transfer.final_accuracy(grafted, data),
        ]
    )


def _figures(means: Array, printed: Array) -> dict[str, object]:
    columns = ["n", *METHODS, *(f"{method}, printed" for method in METHODS)]
    rows = [(n, *ours, *theirs) for n, ours, theirs in zip(SIZES, means, printed, strict=True)]
    series = [
        draw(method, SIZES, values[:, column])
        for column, method in enumerate(METHODS)
        for draw, values in ((theory, printed), (measured, means))
    ]
    return {
        "Transfer table": table(columns, rows, "Test accuracy on the digits 5 to 9, from n images of each."),
        "Transfer accuracy": plot(
            "images of each class n", "test accuracy", series, "Lines are the post's; markers are this run's.", log="x"
        ),
    }

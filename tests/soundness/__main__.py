"""The long campaigns: `python -m soundness [NAME ...]`, from the folder `tests`. It exits with 1 on any fault."""

import argparse
import sys
import time
import traceback
from collections import Counter
from functools import partial
from multiprocessing import Pool

from soundness import random_optima, random_orders, random_rules, random_terms, real_steps, sources
from soundness.random_terms import FAULT

import derivations.printing  # noqa: F401  (faults are shown as mathematics)

# Each campaign's trial, and how many there are.
CAMPAIGNS = {
    "forms": (random_terms.normal_form, lambda: 113_000),
    "pairs": (random_terms.pair, lambda: 4_000),
    "inequalities": (random_terms.inequality, lambda: 2_000),
    "inferences": (random_terms.inference, lambda: 2_000),
    "expansions": (random_orders.expansion, lambda: 20_000),
    "rules": (random_rules.trial, lambda: 4_000),
    "optimum-forms": (random_optima.form, lambda: 3_000),
    "optimum-rules": (partial(random_rules.trial, optima=True), lambda: 500),
    "methods": (random_optima.method, lambda: 1_000),
    "mutants": (real_steps.mutant, lambda: len(sources.true_steps())),
    "rewordings": (real_steps.rewording, lambda: len(sources.true_steps())),
    "wrong": (real_steps.wrong, lambda: len(sources.cases())),
    "seeds": (real_steps.seeds, lambda: len(sources.cases())),
}


def attempt(name, number):
    start = time.process_time()
    try:
        findings = list(CAMPAIGNS[name][0](number))
    except Exception:  # a crash is a finding, and must not end the campaign
        findings = [(FAULT, traceback.format_exc(limit=-3))]
    return number, findings, time.process_time() - start


def main():
    parser = argparse.ArgumentParser(prog="python -m soundness", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(CAMPAIGNS))
    parser.add_argument("--trials", nargs="+", type=int, metavar="N", help="the arguments of a range of trials")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    if unknown := set(options.names) - CAMPAIGNS.keys():
        parser.error(f"no campaign {min(unknown)}")
    faults = 0
    for name in options.names or CAMPAIGNS:
        trials, counts, seconds = range(*options.trials or [CAMPAIGNS[name][1]()]), Counter(), 0.0
        with Pool(options.jobs) as pool:
            for number, findings, spent in pool.imap(partial(attempt, name), trials, 1 + len(trials) // 500):
                counts.update(kind for kind, _ in findings)
                seconds += spent
                for kind, detail in findings:
                    if detail:
                        print(f"{name} {number}: {kind}: {detail}", flush=True)
        print(f"{name}: {len(trials):,} trials in {seconds:.0f} s of CPU")
        print(*(f"{count:>9,}  {kind}" for kind, count in counts.most_common()), sep="\n", flush=True)
        faults += counts[FAULT]
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())

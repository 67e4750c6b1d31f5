"""The edit loop: when is a run out of date?"""

import time
from collections.abc import Callable

from derivations.running.files import stamp
from derivations.running.run import Runner
from derivations.running.targets import Listing

POLL_SECONDS = 0.05
POLLS_FOR_A_LISTING = 20  # walking folders costs more than looking at known files


def wait_for_change(runner: Runner, listing: Listing, relist: Callable[[], Listing]) -> None:
    """Return once a file that the last run used has changed, or the arguments name other files or settings."""
    baseline = runner.options.baseline
    accepted = baseline and stamp(baseline)
    polls = 0
    while not runner.outdated and accepted == (baseline and stamp(baseline)):
        time.sleep(POLL_SECONDS)
        polls += 1
        if polls % POLLS_FOR_A_LISTING == 0 and relist() != listing:
            return
    time.sleep(POLL_SECONDS)  # an editor may save in several moves

"""The kernel alone proves none of the false steps that are aimed at its side conditions."""

import pytest
from soundness import sources

from derivations import search


@pytest.mark.parametrize("line", sources.lines("traps.txt"))
def test_a_trap_is_not_proved(line):
    [step] = sources.read_line(line)
    trap = sources.sample(line, step)
    assert search.prove(trap.claim, trap.context) is None

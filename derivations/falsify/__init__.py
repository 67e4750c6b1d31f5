"""Decides claims numerically, with no rule in common with the kernel.

A `Counterexample` meets every hypothesis and is confirmed in ball arithmetic. `Held` is evidence, not proof.
"""

from derivations.falsify.data import FiniteLaw, evaluate
from derivations.falsify.decide import falsify, glance
from derivations.falsify.instances import instance
from derivations.falsify.outcomes import Counterexample, Failed, Held, Instance, Undecided, Unevaluable

__all__ = [
    "Counterexample",
    "Failed",
    "FiniteLaw",
    "Held",
    "Instance",
    "Undecided",
    "Unevaluable",
    "evaluate",
    "falsify",
    "glance",
    "instance",
]

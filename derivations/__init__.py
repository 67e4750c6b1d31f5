"""A symbolic-numeric derivation checker. Importing it is instant: each public name loads on first use.

PYTEST_DONT_REWRITE, since a test run may find this package already imported.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Derivation",
    "Experiment",
    "Fact",
    "LessonError",
    "Proof",
    "ProofError",
    "Trial",
    "assert_computes",
    "check",
    "derivation",
    "entries",
    "load",
    "write_report",
]

if TYPE_CHECKING:
    from derivations.api import LessonError, assert_computes, check, entries, load, write_report
    from derivations.proofs import Derivation, Experiment, Fact, Proof, ProofError, Trial, derivation
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'derivations' has no attribute {name!r}")
        proofs = import_module("derivations.proofs")
        return getattr(proofs if name in proofs.__all__ else import_module("derivations.api"), name)

    def __dir__():
        return __all__

"""Derivations written in Python: steps for the checker, the rules that join them, and tests against real networks."""

from derivations.proofs.examples import Example
from derivations.proofs.facts import Fact
from derivations.proofs.names import Family
from derivations.proofs.substitution import ProofError
from derivations.proofs.witness import Experiment, Trial
from derivations.proofs.writing import Derivation, Proof, derivation

__all__ = ["Derivation", "Example", "Experiment", "Fact", "Family", "Proof", "ProofError", "Trial", "derivation"]
